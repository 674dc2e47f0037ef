"""Converting and planning small files that declare enormous sizes, or whose calls never fit."""

import os
import subprocess
import sys

import numpy as np
import pytest
from judge import assert_refused, graft, graft_run, parsed, run_arguments
from test_limits import capped, layer, net_of, onnx_of
from tflite_graphs import call, graph, saved, tensor, weights

HUGE = 2**33
ONE = np.ones((1, 1, 1, 1), np.float32)
GATES = np.ones((1, 4, 4), np.float32)

# Each needs a constant, a list or a number of calls in proportion to a size that the file only declares.
DEAR_CONVERSIONS = {
    "Atan": ("(x)", f"float[{HUGE}] x", {}),
    "AveragePool": ("<kernel_shape=[2,2], dilations=[2,2]>(x)", f"float[1,{HUGE},4,4] x", {}),
    "Conv": ("(x, w)", f"float[1,1,2,2] x, float[{2**30},1,1,1] w", {}),
    "ConvTranspose": ('<auto_pad="SAME_UPPER", strides=[2,2]>(x, w)', f"float[1,1,3,{2**61}] x", {"w": ONE}),
    "CumSum": ("(x, axis)", f"double[{2**63 - 1}] x", {"axis": 0}),
    "Expand": ("(x, shape)", "double[1] x", {"shape": [HUGE]}),
    "MatMulInteger": ("(a, b)", f"uint8[4,{2**40}] a, uint8[{2**40},2] b", {}),
    "Pad": ("(x, pads)", "double[2] x", {"pads": [0, HUGE]}),
    "ReduceSum": ("(x)", f"double[{HUGE}] x", {}),
    "Reshape": ("(x, shape)", f"float[2] x, int64[{HUGE}] shape", {}),
    "RNN": ("<hidden_size=4>(x, w, w)", f"float[2,{HUGE},4] x", {"w": GATES}),
    "ScatterND": ("(x, at, new)", f"float[{2**29}] x, int64[1,1] at, float[1] new", {}),
    "Slice": ("(x, a, a)", f"float[2,3] x, int64[{HUGE}] a", {}),
    "Trilu": ("(x)", f"float[{2**17},{2**17}] x", {}),
}


def assert_readable_or_refused(source, output):
    result = capped("convert", source, "-o", output)
    if result.returncode == 0:
        assert output.stat().st_size < 2**23 and capped("show", output).returncode == 0
    else:
        assert_refused(result, 1)
        assert "memory" not in result.stderr and "vector" not in result.stderr and not output.exists()


@pytest.mark.parametrize("extension", ["tflite", "xml"])
@pytest.mark.parametrize("kind", DEAR_CONVERSIONS)
def test_a_conversion_makes_nothing_enormous(tmp_path, kind, extension):
    text, inputs, constants = DEAR_CONVERSIONS[kind]
    source = onnx_of(tmp_path, f"y = {kind}{text}", inputs, constants)
    assert_readable_or_refused(source, tmp_path / f"out.{extension}")


def test_an_enormous_variable_is_not_filled(tmp_path):
    model = graph(
        tensor("x", [2, 5]),
        weights("features", [6, 5]),
        weights("time", [6, 1]),
        tensor("state", [2, 6 * 2**27], more="is_variable: true"),
        tensor("y"),
        call("SVDF", "x features time - state", "y", "svdf_options { rank: 1 }"),
    )
    assert_refused(capped("convert", saved(tmp_path, model), "-o", tmp_path / "out.onnx"), 1, "256 MiB")


def test_openvino_is_given_no_model_without_outputs(tmp_path):
    source = parsed(tmp_path, 20, "g (float[2] x) => () { y = Relu(x) }")
    assert_refused(graft("convert", source, "-o", tmp_path / "out.xml"), 1, "at least one output")
    assert not (tmp_path / "out.xml").exists()


@pytest.mark.parametrize("extension", ["onnx", "tflite", "xml"])
def test_a_call_that_folding_shows_not_to_fit_is_refused(tmp_path, extension):
    first = "a () => (float[] p) { s = ReduceProd(sizes) p = Reshape(x, s) }"
    second = "b () => (float[] q) { q = Identity(x) }"
    nodes = f"n = Size(x) c = Equal(n, six) y = If<then_branch={first}, else_branch={second}>(c)"
    source = onnx_of(tmp_path, nodes, "float[2,3] x", {"sizes": [5, 7], "six": 6})
    assert_refused(graft("convert", source, "-o", tmp_path / f"out.{extension}"), 1, "cannot be reshaped")


def peak_megabytes(*arguments):
    """A process starts with its parent's peak, so a small one runs the command and reports on it."""
    report = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", report, os.environ["GRAFT"], *map(str, arguments)]
    return int(subprocess.check_output(command)) / (2**20 if sys.platform == "darwin" else 2**10)


@pytest.mark.parametrize("node", ["Pad(x, sizes)", 'Resize(x, "", "", sizes)'], ids=["Pad", "Resize"])
def test_planning_makes_no_table_along_an_enormous_axis(tmp_path, node):
    def peak(length):
        # The loop makes no step, so its body is planned but never run.
        steps = f"on = Identity(go) t = {node} z = ReduceMax(t)"
        body = f"b (int64 i, bool go, float[1] a) => (bool on, float[1] z) {{ {steps} }}"
        sizes = {"sizes": [0, length] if node.startswith("Pad") else [length]}
        source = onnx_of(tmp_path, f'y = Loop<body={body}>(n, "", x)', "float[1] x, int64 n", sizes)
        return peak_megabytes("run", source, *run_arguments({"n": np.array(0)}, tmp_path))

    assert peak(2**26) < peak(2) + 200


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
@pytest.mark.parametrize(("before", "after"), [(3, 4), (-2, 3), (3, -2), (0, 2**20 + 1)])
def test_pads_of_any_length_agree_with_numpy(tmp_path, mode, before, after):
    x = np.arange(200, dtype=np.float32).reshape(2, 100)
    source = onnx_of(
        tmp_path, f'y = Pad<mode="{mode}">(x, p)', "float[2,100] x", {"p": [0, before, 0, after]}
    )
    kept = x[:, max(-before, 0) : 100 + min(after, 0)]
    (y,) = graft_run(source, {"x": x}, tmp_path)
    np.testing.assert_array_equal(y, np.pad(kept, [(0, 0), (max(before, 0), max(after, 0))], mode))


def test_the_largest_index_is_out_of_range_for_a_strided_slice(tmp_path):
    masks = 'begin_mask="0" end_mask="0" new_axis_mask="0" shrink_axis_mask="1" ellipsis_mask="0"'
    layers = (
        layer(0, "Parameter", 0, 'element_type="f32" shape="4"')
        + layer(1, "Const", 0, 'element_type="i64" shape="1" offset="0" size="8"')
        + layer(2, "StridedSlice", 3, masks)
        + layer(3, "Result", 1)
    ).replace("opset11", "opset1")
    (tmp_path / "model.bin").write_bytes(np.array([2**63 - 1], "<i8").tobytes())
    source = net_of(tmp_path, layers, [(0, 0, 2, 0), (1, 0, 2, 1), (1, 0, 2, 2), (2, 3, 3, 0)])
    assert_refused(graft("run", source), 1, "out of range for an axis of size 4")

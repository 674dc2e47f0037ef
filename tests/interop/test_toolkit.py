"""A program of three lines does what `graft opt` does, and a vendor's `main` is the whole command."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from judge import assert_close, graft, graft_json, operators, parsed, reference, run_arguments
from openvino import convert_model, save_model
from rewriting import noise
from tflite_graphs import call, graph, integers, saved, session_for, tensor

EXAMPLES = Path(os.environ["GRAFT"]).parents[1]

SQUASHED = """g (float[n,4] x) => (float[n,4] y) <float gain = {1.5}> {
    i = Identity(x) s = Mul(i, gain) y = Tanh(s) }"""
WITH_FUNCTION = """g (float[4] x) => (float[4] y) { y = acme.Twice(x) }
    <domain: "acme", opset_import: ["": 17]> Twice (p) => (q) { i = Identity(p) q = Add(i, i) }"""


def as_onnx(folder):
    return parsed(folder, 17, SQUASHED)


def as_openvino(folder):
    save_model(convert_model(as_onnx(folder)), folder / "model.xml", compress_to_fp16=False)
    return folder / "model.xml"


def as_tflite(folder):
    tensors = [tensor(name, [2, 4]) for name in "xsy"] + [tensor("gain", [], values=1.5)]
    product = call("Mul", "x gain", "s", "mul_options { activation: NONE }")
    return saved(folder, "".join(tensors) + product + call("Tanh", "s", "y") + 'input: "x" output: "y"')


def with_function(folder):
    return parsed(folder, 17, WITH_FUNCTION)


@pytest.mark.parametrize("make", [as_onnx, as_openvino, as_tflite, with_function])
def test_three_lines_give_the_bytes_of_the_command(make, tmp_path):
    source = make(tmp_path)
    for name in ["library", "command"]:
        (tmp_path / name).mkdir()
    subprocess.run([EXAMPLES / "three_lines", source, tmp_path / "library" / source.name], check=True)
    graft_json("opt", source, "-o", tmp_path / "command" / source.name)
    library, command = (
        {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()}
        for name in ["library", "command"]
    )
    assert library == command and source.name in library


def counting_loop():
    """Doubles x three times. Its body computes the 2 from constants."""
    count, x, multiply = tensor("i", [1], "INT32"), tensor("x", [2]), "mul_options { activation: NONE }"
    add = "add_options { activation: NONE }"
    main = graph(
        *[x, integers("i", [0]), tensor("n", [1], "INT32"), tensor("y", [2])],
        call("While", "i x", "n y", "while_options { cond_subgraph_index: 1 body_subgraph_index: 2 }"),
    )
    less = [integers("end", [3]), tensor("y", [1], "BOOL"), call("Less", "i end")]
    body = graph(
        *[count, x, integers("step", [1]), tensor("one", [1], values=1), tensor("n", [1], "INT32")],
        *[tensor("two"), tensor("y", [2]), call("Add", "i step", "n", add)],
        *[call("Add", "one one", "two", add), call("Mul", "x two", "y", multiply)],
        inputs="i x",
        outputs="n y",
    )
    return f"{main} graph {{ {graph(count, x, *less, inputs='i x')} }} graph {{ {body} }}"


def test_the_body_of_a_tflite_loop_is_simplified(tmp_path):
    source, target = saved(tmp_path, counting_loop()), tmp_path / "out.tflite"
    summary = graft_json("opt", source, "-o", target)
    assert (summary["nodes_before"], summary["nodes_after"]) == (5, 4)
    session = session_for(target)
    session.set_tensor(session.get_input_details()[0]["index"], np.float32([1, -3]))
    session.invoke()
    assert list(session.get_tensor(session.get_output_details()[0]["index"])) == [8, -24]


def acme(*arguments):
    line = [EXAMPLES / "vendor_command", *map(str, arguments), "--json"]
    result = subprocess.run(line, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("make", [as_onnx, as_openvino, as_tflite])
def test_a_vendors_node_is_made_checked_shown_and_run(make, tmp_path):
    source = make(tmp_path)
    fused = source.with_stem("fused")
    summary = acme("opt", source, "-o", fused, "--check")
    assert (summary["passes"]["FuseSquash"], summary["nodes_after"]) == (1, 1)
    assert summary["check"]["complete"] and "seeded" not in summary["check"]["message"]
    assert "gain=1.5" in acme("show", fused)["graph"].replace(" ", "")
    feed = {"x": noise(2, 4)}
    acme("run", fused, *run_arguments(feed, tmp_path))
    assert_close([np.load(tmp_path / "outputs" / "0.npy")], [np.tanh(1.5 * feed["x"])], 1e-6)
    assert graft("run", fused).returncode == 1


def test_a_vendors_passes_go_by_name(tmp_path):
    source, fused, plain = as_onnx(tmp_path), tmp_path / "fused.onnx", tmp_path / "plain.onnx"
    known = acme("passes")
    assert "FuseSquash" in known["default"] and "ExpandSquash" in known["passes"].keys() - known["default"]
    assert known["passes"].keys() > graft_json("passes")["passes"].keys()
    assert "FuseSquash" not in acme("opt", source, "-o", plain, "--disable", "FuseSquash")["passes"]
    acme("opt", source, "-o", fused, "--passes", "EliminateIdentity,FuseSquash")
    acme("opt", fused, "-o", plain, "--passes", "ExpandSquash", "--check")
    feed = {"x": noise(3, 4)}
    assert_close(reference(plain, feed), reference(source, feed), 1e-6)


def test_a_vendors_rule_is_explained_and_their_node_is_folded(tmp_path):
    source = parsed(
        tmp_path,
        17,
        """g (float[4] x) => (float[4] y, float[2] z) <float[4] gains = {1, 2, 3, 4}, float[2] c = {1, 2}> {
            s = Mul(x, gains) y = Tanh(s) z = com.acme.Squash<gain = 2.0>(c) }""",
    )
    model = onnx.load(source)
    model.opset_import.add(domain="com.acme", version=1)
    onnx.save(model, source)
    (miss,) = acme("opt", source, "-o", tmp_path / "out.onnx", "--explain", "FuseSquash")["near_misses"]
    assert "FuseSquash at Tanh 'y'" in miss and "not one number" in miss
    assert "Squash" not in operators(onnx.load(tmp_path / "out.onnx").graph)
    assert_close(reference(tmp_path / "out.onnx", {"x": noise(4)})[1:], [np.tanh(np.float32([2, 4]))], 1e-6)

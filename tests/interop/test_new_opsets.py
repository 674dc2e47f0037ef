"""Opsets 27 to 29: what they change, and why a node is opaque."""

import numpy as np
import onnx
import pytest
from judge import assert_close, assert_refused, graft, graft_json, graft_run, operators, parsed
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from rewriting import noise


def by_definition(path, feed):
    return ReferenceEvaluator(str(path)).run(None, feed)


@pytest.mark.parametrize("opset", [27, 28, 29])
def test_a_model_is_simplified(opset, tmp_path):
    graph = "g (float[2,3] x) => (float[2,4] y) { i = Identity(x) m = MatMul(i, w) y = Add(m, b) }"
    path = parsed(tmp_path, opset, graph, {"w": noise(3, 4), "b": noise(4)})
    result = graft("opt", path, "-o", tmp_path / "out.onnx", "--check")
    assert (result.returncode, result.stderr) == (0, "")
    assert operators(onnx.load(tmp_path / "out.onnx").graph) == {"Gemm": 1}


@pytest.mark.parametrize("opset", range(24, 30))
def test_the_ir_version_rises_with_the_opset(opset, tmp_path):
    path = parsed(tmp_path, 17, "g (float[2] x) => (float[2] y) { y = Relu(x) }")
    graft_json("opt", path, "-o", path, "--opset", opset)
    model = onnx.load(path)
    assert model.ir_version == helper.find_min_ir_version_for(model.opset_import[:1])


@pytest.mark.parametrize("shape", [(3,), (3, 3), (5, 3, 3)])
def test_a_gemm_of_any_rank_runs_and_is_kept(shape, tmp_path):
    graph = f"g (float{list(shape)} x) => (float[] y) {{ y = Gemm<transA = 1, beta = 2.0>(x, w, b) }}"
    path, feed = parsed(tmp_path, 29, graph, {"w": noise(3, 4), "b": noise(4)}), {"x": noise(*shape)}
    assert_close(graft_run(path, feed, tmp_path), by_definition(path, feed), 1e-6)
    graft_json("opt", path, "-o", tmp_path / "out.onnx")
    assert onnx.load(tmp_path / "out.onnx") == onnx.load(path)


def test_a_zero_remainder_has_the_sign_of_the_divisor(tmp_path):
    feed = {"a": np.float32([0, -0.0, 4, -4]), "b": np.float32([-2, 2, -2, 2])}
    path = parsed(tmp_path, 28, "g (float[4] a, float[4] b) => (float[4] y) { y = Mod(a, b) }")
    assert graft_run(path, feed, tmp_path)[0].tobytes() == by_definition(path, feed)[0].tobytes()


def test_six_bit_weights_are_packed_when_they_are_written_anew(tmp_path):
    path = parsed(tmp_path, 28, "g (float[2000] x) => (float[2000] y) { c = Cast<to=1>(w) y = Add(x, c) }")
    model = onnx.load(path)
    weights = model.graph.initializer.add(name="w", data_type=TensorProto.FLOAT6E2M3, dims=[2000])
    weights.int32_data.extend(index * 7 % 64 for index in range(2000))
    model.graph.initializer.append(numpy_helper.from_array(noise(999), "outside"))
    onnx.save(model, path, save_as_external_data=True)
    graft_json("opt", path, "-o", tmp_path / "out.onnx", "--passes", "none")
    written = onnx.load(tmp_path / "out.onnx").graph.initializer[0]
    assert len(written.raw_data) == 1500
    assert numpy_helper.to_array(written).tobytes() == numpy_helper.to_array(weights).tobytes()


def test_a_hamming_window_keeps_its_coefficients(tmp_path):
    path = parsed(tmp_path, 17, "g (int64 n) => (float[?] y) { y = HammingWindow(n) }")
    graft_json("opt", path, "-o", tmp_path / "out.onnx", "--opset", 29)
    feed = {"n": np.array(9)}
    np.testing.assert_allclose(
        by_definition(tmp_path / "out.onnx", feed), by_definition(path, feed), atol=1e-6
    )


@pytest.mark.parametrize("operator", ["ReduceLogSum", "ReduceLogSumExp"])
def test_integers_are_not_raised_past_the_last_opset_that_takes_them(operator, tmp_path):
    path = parsed(tmp_path, 18, f"g (int32[2] x) => (int32[1] y) {{ y = {operator}(x) }}")
    graft_json("opt", path, "-o", path, "--opset", 27)
    assert_refused(graft("opt", path, "-o", path, "--opset", 28), 1, operator, "opset 28")


@pytest.mark.parametrize(
    ("opset", "nodes", "causes"),
    [
        (6, "r = Dropout(x) y = Gelu(r)", ["'Dropout' at opset 6", "'Gelu' at opset 6"]),
        (30, "y = Relu(x)", ["'Relu' at opset 30"]),
        (19, "y = Gelu(x)", ["'Gelu' at opset 19"]),
        (17, "a, y = Relu(x)", ["'Relu' with 2 results"]),
        (17, "y = Relu<slope=2>(x)", ["'Relu' with attribute 'slope' = 2"]),
        (17, "y = Concat(x, x)", ["'Concat' without attribute 'axis'"]),
        (
            9,
            "i = Cast<to=6>(x) c = Clip<min=0.5>(i) y = Cast<to=1>(c)",
            ["'min' = 0.5 on elements of type i32"],
        ),
        (
            15,
            "d = Det(x) y = BatchNormalization<training_mode=1>(d, x, x, x, x)",
            ["'Det' (", "'BatchNormalization' with attribute 'training_mode' = 1"],
        ),
    ],
)
def test_a_refusal_says_why_a_node_is_opaque(opset, nodes, causes, tmp_path):
    result = graft("run", parsed(tmp_path, opset, f"g (float[2,2,2] x) => (float[] y) {{ {nodes} }}"))
    assert result.returncode == 1
    assert [cause for cause in causes if cause not in result.stderr] == [], result.stderr

"""Quantised ONNX models keep the form that runtimes fuse: DequantizeLinear, operator, QuantizeLinear."""

from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest
from judge import graft_json, operators, parsed, reference
from onnxruntime import quantization
from rewriting import left, noise

WEIGHTS = {"q": (noise(4, 4) * 40).astype(np.int8), "s": np.float32(0.01), "bias": noise(4)}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("p = MatMul(x, w) y = Add(p, bias)", "Add DequantizeLinear MatMul"),
        ("t = Transpose(w) y = MatMul(x, t)", "DequantizeLinear MatMul Transpose"),
    ],
)
def test_a_quantised_product_stays_a_matmul(body, expected, tmp_path):
    graph = f"g (float[n,4] x) => (float[n,4] y) {{ w = DequantizeLinear(q, s) {body} }}"
    assert left(tmp_path, graph, WEIGHTS) == expected


@pytest.mark.parametrize(("key", "value"), [("w", "z"), ("z", "w"), ("z", "z")])
def test_a_quantised_product_is_no_part_of_attention(key, value, tmp_path):
    graph = f"""g (float[2,4,4] x, float[2,4,4] z, int8[2,4,4] k) => (float[2,4,4] y) {{
        w = DequantizeLinear(k, s) a = MatMul(x, {key}) p = Softmax(a) y = MatMul(p, {value}) }}"""
    assert ("Attention" in left(tmp_path, graph, WEIGHTS, opset=23)) == (key == value)


def integer_kernels(path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path.with_name("fused.onnx"))
    onnxruntime.InferenceSession(path, options)
    counts = operators(onnx.load(options.optimized_model_filepath).graph)
    return {name: count for name, count in counts.items() if name.startswith(("QLinear", "QGemm"))}


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("settings", [{}, {"DedicatedQDQPair": True}, {"AddQDQPairToWeight": True}])
def test_onnx_runtime_finds_the_same_integer_kernels(per_channel, settings, tmp_path):
    graph = """g (float[n,4,4,4] x) => (float[n,16,4] y) <int64[3] rows = {0,16,4}> {
        a = Conv(x, k, bias) r = Relu(a) b = Conv(r, l) sum = Add(r, b) gate = Sigmoid(sum) z = Mul(sum, gate)
        t = Transpose<perm = [0,2,3,1]>(z) f = Reshape(t, rows) p = MatMul(f, w) y = Add(p, last) }"""
    weights = {
        "k": noise(4, 4, 1, 1),
        "l": -noise(4, 4, 1, 1),
        "w": noise(4, 4),
        "bias": noise(4),
        "last": -noise(4),
    }
    feed, source, target = {"x": noise(2, 4, 4, 4)}, tmp_path / "qdq.onnx", tmp_path / "out.onnx"
    samples = SimpleNamespace(get_next=iter([feed, None]).__next__)
    quantization.quantize_static(
        parsed(tmp_path, 17, graph, weights), source, samples, per_channel=per_channel,
        activation_type=quantization.QuantType.QUInt8, extra_options=settings,
    )  # fmt: skip
    graft_json("opt", source, "-o", target, "--opset", 24)
    np.testing.assert_array_equal(reference(target, feed), reference(source, feed))
    before, after = integer_kernels(source), integer_kernels(target)
    assert before
    assert all(after.get(name, 0) >= count for name, count in before.items()), (before, after)

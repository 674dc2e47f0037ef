"""Quantised ONNX models, as ONNX Runtime's own tool writes them, run on the 8-bit kernels."""

from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from judge import assert_close, graft_json, parsed, profiled_calls, reference
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from rewriting import noise

I8, U8 = QuantType.QInt8, QuantType.QUInt8

# The average is of an odd number of levels: on halves, runtimes differ by the rounding of their floats.
CNN = """g (float[n,3,13,11] x) => (float[n,10] y, float[n,26,4,3] z) {
    a = Conv<pads = [1,1,1,1]>(x, first, bias) b = Relu(a)
    c = MaxPool<kernel_shape = [3,3], strides = [2,2], pads = [1,1,1,1]>(b)
    d = Conv<group = 20, pads = [1,1,1,1]>(c, taps, bias) e = Clip(d, zero, six)
    f = Conv<group = 2>(e, grouped) sum = Add(f, c)
    mean = GlobalAveragePool(sum) gate = Sigmoid(mean) gated = Mul(gate, sum)
    side = Conv(c, narrow) both = Concat<axis = 1>(gated, side)
    z = AveragePool<kernel_shape = [3,3], strides = [2,2], pads = [1,1,1,0], count_include_pad = 1>(both)
    flat = Flatten(z) y = Gemm<transB = 1>(flat, dense, last) }"""

CHAIN = """g (float[n,3,13,11] x) => (float[n,20,7,9] y) {
    a = Conv<pads = [1,1,1,1]>(x, first, bias) b = Relu(a)
    c = MaxPool<kernel_shape = [3,3], strides = [2,2], pads = [1,1,1,1]>(b)
    d = Conv<group = 20, pads = [1,1,1,1]>(c, taps, bias) y = MatMul(d, columns) }"""

ATTENTION = """g (float[n,7,20] x) => (float[n,7,20] y) {
    p = MatMul(x, square) q = Add(p, bias) k = Transpose<perm = [0,2,1]>(x)
    scores = MatMul(q, k) shares = Softmax(scores) mixed = MatMul(shares, x)
    wide = MatMul(mixed, up) active = Relu(wide) back = MatMul(active, down) y = Add(back, x) }"""

SHAPES = {
    "first": (20, 3, 3, 3), "taps": (20, 1, 3, 3), "grouped": (20, 10, 1, 1), "narrow": (6, 20, 1, 1),
    "dense": (10, 312), "columns": (6, 9), "square": (20, 20), "up": (20, 70), "down": (70, 20),
    "bias": (20,), "last": (10,),
}  # fmt: skip
WEIGHTS = {name: noise(*shape) / 4 for name, shape in SHAPES.items()}
WEIGHTS |= {"zero": np.float32(0), "six": np.float32(6)}
IMAGES, TOKENS = {"x": noise(3, 3, 13, 11)}, {"x": noise(3, 7, 20)}


def source_of(folder, graph):
    return parsed(folder, 17, graph, {name: value for name, value in WEIGHTS.items() if name in graph})


def calibrated(folder, graph, feed, **settings):
    samples = SimpleNamespace(get_next=iter([feed, None]).__next__)
    quantization.quantize_static(source_of(folder, graph), folder / "quantized.onnx", samples, **settings)
    return folder / "quantized.onnx"


def judged(path, feed, folder, tolerance):
    """The calls, once the results agree with ONNX Runtime's on the best kernels and on the portable ones."""
    expected = reference(path, feed)
    for options in (["--isa", "portable", "--threads", 3], []):
        outputs, calls = profiled_calls(path, feed, folder, *options)
        assert_close(outputs, expected, tolerance)
        for got, wanted in zip(outputs, expected, strict=True):
            assert np.isclose(got, wanted, rtol=1e-3, atol=1e-5).mean() > 0.9
    return calls


def assert_on_bytes(calls, *, layers):
    assert not [call for call in calls if call[1] == "plain"], calls
    assert sum(op.startswith(("Conv", "MatMul")) and "8-bit" in kernel for op, kernel in calls) == layers, (
        calls
    )


def count(calls, operator):
    return sum(op == operator for op, _ in calls)


# A difference of one level in a layer may grow in the next.
FEW_LEVELS = 2.1 / 127


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"per_channel": True, "activation_type": U8},
        {"per_channel": True, "activation_type": U8, "weight_type": U8},
        {
            "extra_options": {
                "ActivationSymmetric": True,
                "AddQDQPairToWeight": True,
                "DedicatedQDQPair": True,
            }
        },
        {"extra_options": {"QuantizeBias": False, "QDQKeepRemovableActivations": True}},
    ],
)
def test_a_qdq_network_stays_in_bytes_with_its_channels_last(settings, tmp_path):
    calls = judged(calibrated(tmp_path, CNN, IMAGES, **settings), IMAGES, tmp_path, FEW_LEVELS)
    assert_on_bytes(calls, layers=5)
    assert ("MaxPool", "pool 8-bit") in calls
    assert any(kernel.endswith("depthwise 8-bit") for _, kernel in calls)
    assert all(op.endswith("+QuantizeLinear") for op, _ in calls if op.startswith(("Conv", "MatMul", "Add")))
    assert count(calls, "Transpose") <= 3  # of x, and for z and its Flatten


def test_qdq_attention(tmp_path):
    calls = judged(calibrated(tmp_path, ATTENTION, TOKENS, per_channel=True), TOKENS, tmp_path, FEW_LEVELS)
    assert_on_bytes(calls, layers=3)


# Without VNNI, ONNX Runtime's sums of u8 times s8 saturate unless the weights have 7 bits.
@pytest.mark.parametrize(
    "settings",
    [
        {"activation_type": U8, "per_channel": True, "reduce_range": True},
        {"activation_type": U8, "weight_type": U8},
    ],
)
def test_qlinear_layers(settings, tmp_path):
    path = calibrated(tmp_path, CHAIN, IMAGES, quant_format=QuantFormat.QOperator, **settings)
    assert {"QLinearConv", "QLinearMatMul"} <= {node.op_type for node in onnx.load(path).graph.node}
    calls = judged(path, IMAGES, tmp_path, FEW_LEVELS)
    assert_on_bytes(calls, layers=3)
    assert ("MaxPool", "pool 8-bit") in calls
    assert graft_json("opt", path, "-o", tmp_path / "out.onnx", "--check", "--opset", 21)["check"]["complete"]
    assert_close(reference(tmp_path / "out.onnx", IMAGES), reference(path, IMAGES), 0)


@pytest.mark.parametrize("dtype", [U8, I8])
def test_the_form_with_microsofts_operators(dtype, tmp_path):
    settings = {"quant_format": QuantFormat.QOperator, "activation_type": dtype, "reduce_range": True}
    path = calibrated(tmp_path, CNN, IMAGES, **settings)
    assert {"QLinearAdd", "QLinearConcat", "QGemm"} <= {node.op_type for node in onnx.load(path).graph.node}
    assert_on_bytes(judged(path, IMAGES, tmp_path, FEW_LEVELS), layers=5)


@pytest.mark.parametrize(
    ("graph", "feed", "layers", "settings"),
    [
        (ATTENTION, TOKENS, 3, {"per_channel": True, "reduce_range": True}),
        (ATTENTION, TOKENS, 3, {"weight_type": U8, "extra_options": {"MatMulConstBOnly": False}}),
        (ATTENTION, TOKENS, 3, {"weight_type": U8, "per_channel": True}),
        (CNN, IMAGES, 5, {"weight_type": U8}),
    ],
    ids=["signed", "two activations", "zero point for each column", "convolutions"],
)
def test_dynamic_quantization(graph, feed, layers, settings, tmp_path):
    path = tmp_path / "quantized.onnx"
    quantization.quantize_dynamic(source_of(tmp_path, graph), path, **settings)
    calls = judged(path, feed, tmp_path, FEW_LEVELS)
    assert_on_bytes(calls, layers=layers)
    assert all("+Mul" in op for op, _ in calls if op.startswith(("ConvInteger", "MatMulInteger")))
    assert count(calls, "Transpose") <= 3
    assert graft_json("opt", path, "-o", tmp_path / "out.onnx", "--check")["check"]["complete"]


def levels(dtype, *shape):
    limits = np.iinfo(dtype)
    return np.random.default_rng([2, *shape]).integers(limits.min, limits.max, shape, dtype, endpoint=True)


@pytest.mark.parametrize(("x_type", "w_type"), [(np.uint8, np.int8), (np.int8, np.uint8)])
@pytest.mark.parametrize(
    ("attributes", "image", "weights"),
    [
        ("<pads = [2,0,1,1], strides = [2,1], group = 2>", (2, 6, 7, 5), (10, 3, 3, 2)),
        ("<pads = [1,1,1,1], dilations = [1,2], group = 5>", (2, 5, 9, 8), (5, 1, 3, 2)),
        ("<pads = [1,2], group = 261>", (1, 261, 60), (261, 1, 3)),
        ("<pads = [1,0,0,0,0,1]>", (1, 2, 3, 4, 5), (3, 2, 2, 2, 2)),
    ],
)
def test_integer_sums_are_exact(x_type, w_type, attributes, image, weights, tmp_path):
    """ONNX Runtime takes no zero point for each filter, so it convolves the differences in floats."""
    x, w, zeros = levels(x_type, *image), levels(w_type, *weights), levels(w_type, weights[0])
    axes = ",".join("?" * len(image))
    in_floats = f"g (float[{axes}] x) => (float[{axes}] y) {{ y = Conv{attributes}(x, w) }}"
    steps = {"w": (w.T.astype(np.float32) - zeros).T}
    expected = reference(parsed(tmp_path, 17, in_floats, steps), {"x": x.astype(np.float32) - 77})[0]
    graph = f"""g ({x.dtype}[{axes}] x, {x.dtype} zero) => (int32[{axes}] y) {{
        y = ConvInteger{attributes}(x, w, zero, zeros) }}"""
    feed = {"x": x, "zero": x_type(77)}
    for constants in ({"w": w, "zeros": zeros}, {"w": w}):
        is_plain = "zeros" not in constants
        given = {"zeros": zeros} if is_plain else {}
        text = graph.replace(" zero)", f" zero, {w.dtype}[?] zeros)", 1) if is_plain else graph
        outputs, calls = profiled_calls(
            parsed(tmp_path, 17, text, constants), feed | given, tmp_path, "--threads", 2
        )
        np.testing.assert_array_equal(outputs[0], expected.astype(np.int32), strict=True)
        assert (dict(calls)["ConvInteger"] == "plain") == is_plain


@pytest.mark.parametrize("zero", [np.int8(-3), np.uint8(131)])
def test_halves_round_to_even_and_the_rest_saturates(zero, tmp_path):
    x = np.append(np.arange(-700, 701) / 8, [np.inf, -np.inf]).astype(np.float32)[:, None]
    graph = f"""g (float[n,1] x) => ({zero.dtype}[n,1] q, {zero.dtype}[n,1] y) {{
        q = QuantizeLinear(x, half, zero) a = DequantizeLinear(q, half, zero) w = DequantizeLinear(one, half)
        p = MatMul(a, w) y = QuantizeLinear(p, half, zero) }}"""
    path = parsed(tmp_path, 17, graph, {"half": np.float32(0.5), "zero": zero, "one": np.int8([[1]])})
    assert_on_bytes(judged(path, {"x": x}, tmp_path, 0), layers=1)


@pytest.mark.parametrize(
    ("weights", "scales"),
    [
        ("DequantizeLinear<axis = 0>(q, s)", (20,)),
        ("DequantizeLinear<axis = 0, block_size = 10>(q, s)", (2, 20)),
    ],
)
def test_scales_that_vary_along_a_sum_get_the_float_kernels(weights, scales, tmp_path):
    graph = f"""g (float[n,7,20] x) => (float[n,7,20] y) {{
        b = QuantizeLinear(x, step) a = DequantizeLinear(b, step) w = {weights} y = MatMul(a, w) }}"""
    constants = {"step": np.float32(0.02), "q": levels(np.int8, 20, 20), "s": np.abs(noise(*scales)) / 100}
    assert_on_bytes(judged(parsed(tmp_path, 21, graph, constants), TOKENS, tmp_path, 1e-5), layers=0)

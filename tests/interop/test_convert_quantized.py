"""Quantised layers keep their integer weights and scales in each format, and their results to one level."""

import numpy as np
import onnx
import pytest
from ai_edge_litert.interpreter import OpResolverType
from conversion import converted, in_litert, run, tflite_operators
from judge import graft_run, parsed, reference

STEP = np.float32(0.25)

# The operator, the shapes of the input and the weights, the axis of the filters, and TFLite's operator.
LAYERS = {
    "convolution": ("Conv<pads = [1,1,1,1]>(a, w, b)", (1, 4, 6, 6), (8, 4, 3, 3), 0, "CONV_2D"),
    "depthwise": (
        "Conv<group = 8, strides = [2,2]>(a, w, b)",
        (1, 8, 7, 7),
        (8, 1, 3, 3),
        0,
        "DEPTHWISE_CONV_2D",
    ),
    "dense": ("Gemm<transB = 1>(a, w, b)", (3, 20), (8, 20), 0, "FULLY_CONNECTED"),
    "product": ("MatMul(a, w)", (2, 3, 20), (20, 8), 1, "FULLY_CONNECTED"),
}


def quantized_layer(folder, name, kind, per_channel, takes_levels):
    """Its file, an input, its integer weights and their scales."""
    call, shape, sizes, axis, _ = LAYERS[name]
    random = np.random.default_rng(1)
    levels = random.integers(-127, 128, sizes, np.int8)
    scales = random.uniform(0.005, 0.02, 8 if per_channel else ()).astype(np.float32)
    zero = np.array(-9 if kind == "int8" else 119, kind)
    weights = {"levels": levels, "scales": scales, "zeros": np.zeros_like(scales, np.int8), "zero": zero}
    weights |= {"sums": random.integers(-999, 999, 8, np.int32), "steps": scales * np.float32(0.03)}
    weights |= {"fine": np.float32(0.03), "coarse": STEP}
    middle = f"""a = DequantizeLinear({"x" if takes_levels else "q"}, fine, zero)
        w = DequantizeLinear<axis = {axis}>(levels, scales, zeros) b = DequantizeLinear<axis = 0>(sums, steps)
        c = {call} {"y" if takes_levels else "r"} = QuantizeLinear(c, coarse, zero)"""
    if not takes_levels:
        middle = f"q = QuantizeLinear(x, fine, zero) {middle} y = DequantizeLinear(r, coarse, zero)"
    port = kind if takes_levels else "float"
    graph = f"g ({port}{list(shape)} x) => ({port}[{','.join('?' * len(shape))}] y) {{ {middle} }}"
    x = (
        random.integers(0, 256, shape).astype(kind)
        if takes_levels
        else random.standard_normal(shape, np.float32)
    )
    return parsed(folder, 17, graph, weights), {"x": x}, levels, scales


@pytest.mark.parametrize("extension", ["tflite", "xml"])
@pytest.mark.parametrize("takes_levels", [False, True])
@pytest.mark.parametrize(("kind", "per_channel"), [("int8", False), ("int8", True), ("uint8", True)])
@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_goes_there_and_back(name, kind, per_channel, takes_levels, extension, tmp_path):
    path, feed, levels, scales = quantized_layer(tmp_path, name, kind, per_channel, takes_levels)
    (expected,) = reference(path, feed)
    other, summary = converted(path, extension, "--check")
    back, _ = converted(other, "onnx", "--check")
    assert summary["check"]["complete"]
    for got in [*run(other, feed).values(), *run(back, feed).values(), *graft_run(other, feed, tmp_path)]:
        assert got.dtype == expected.dtype
        np.testing.assert_allclose(got.astype(float), expected, 0, 1 if takes_levels else 1.001 * STEP)
    stored = [onnx.numpy_helper.to_array(each) for each in onnx.load(back).graph.initializer]
    assert any(
        each.dtype == np.int8 and np.array_equal(np.sort(each, None), np.sort(levels, None))
        for each in stored
    )
    assert any(np.array_equal(each.ravel(), scales.ravel()) for each in stored)
    if extension == "tflite":
        assert tflite_operators(other)[LAYERS[name][4]] == 1
        assert tflite_operators(other)["DEQUANTIZE"] == (0 if takes_levels else 1)


@pytest.mark.parametrize("extension", ["tflite", "xml"])
def test_a_product_of_bytes_is_exact_beyond_what_f32_counts(extension, tmp_path):
    graph = "g (uint8[n,600] x) => (int32[n,4] y) { y = MatMulInteger(x, w) }"
    weights = np.random.default_rng(2).integers(240, 256, (600, 4), np.uint8)
    path = parsed(tmp_path, 17, graph, {"w": weights})
    x = np.random.default_rng(3).integers(240, 256, (3, 600), np.uint8)
    (got,) = run(converted(path, extension)[0], {"x": x}).values()
    # OpenVINO adds integers in f32.
    np.testing.assert_allclose(got, x.astype(int) @ weights.astype(int), 1e-6 if extension == "xml" else 0)


@pytest.mark.parametrize("call", ["Softmax", "Sigmoid"])
def test_a_scale_that_a_kernel_of_fixed_levels_refuses(call, tmp_path):
    graph = f"""g (float[2,8] x) => (float[2,8] y) {{ q = QuantizeLinear(x, step, zero)
        a = DequantizeLinear(q, step, zero) b = {call}(a)
        r = QuantizeLinear(b, fine, low) y = DequantizeLinear(r, fine, low) }}"""
    weights = {"step": STEP, "fine": np.float32(1 / 255), "zero": np.int8(0), "low": np.int8(-128)}
    path, feed = parsed(tmp_path, 17, graph, weights), {"x": np.float32([range(-8, 0), range(8)]) / 2}
    (got,) = in_litert(
        converted(path, "tflite")[0], feed, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    ).values()
    np.testing.assert_allclose(got, reference(path, feed)[0], 0, 1.001 / 255)


@pytest.mark.parametrize("extension", ["tflite", "xml"])
def test_operators_on_levels_with_a_scale_for_each_column(extension, tmp_path):
    graph = """g (float[1,2,6,16] x) => (float[6,4] y) {
        q = QuantizeLinear(x, step, zero) m = MaxPool<kernel_shape = [2,2], strides = [2,2]>(q)
        f = Flatten<axis = 3>(m) p = QLinearMatMul(f, step, zero, w, scales, zeros, step, zero)
        y = DequantizeLinear(p, step, zero) }"""
    random = np.random.default_rng(4)
    weights = {"w": random.integers(-127, 128, (8, 4), np.int8), "zeros": np.zeros(4, np.int8), "step": STEP}
    weights |= {"scales": np.float32([1e-3, 2e-3, 3e-3, 4e-3]), "zero": np.uint8(128)}
    path, feed = (
        parsed(tmp_path, 17, graph, weights),
        {"x": 9 * random.standard_normal((1, 2, 6, 16), np.float32)},
    )
    (got,) = run(converted(path, extension, "--check")[0], feed).values()
    np.testing.assert_allclose(got, reference(path, feed)[0], 0, 1.001 * STEP)


def test_a_convolution_of_bytes_is_exact_in_tflite(tmp_path):
    graph = "g (uint8[n,64,4,4] x) => (int32[n,2,4,4] y) { y = ConvInteger<pads = [1,1,1,1]>(x, w, zero) }"
    random = np.random.default_rng(5)
    path = parsed(
        tmp_path, 17, graph, {"w": random.integers(240, 256, (2, 64, 3, 3), np.uint8), "zero": np.uint8(3)}
    )
    feed = {"x": random.integers(240, 256, (2, 64, 4, 4), np.uint8)}
    np.testing.assert_array_equal(run(converted(path, "tflite")[0], feed)["y"], reference(path, feed)[0])

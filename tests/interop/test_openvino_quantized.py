"""Quantised and compressed IRs run on the kernels for 8 bits and for small weights."""

import numpy as np
import openvino as ov
import openvino.passes
import pytest
from judge import assert_close, reference
from openvino import opset13 as ops
from runtime_operators import integers, profiled, reals
from test_quantized_run import CNN, FEW_LEVELS, IMAGES, calibrated


def judged(model, feed, folder, tolerance):
    ov.save_model(model, folder / "model.xml", compress_to_fp16=False)
    # OpenVINO's kernels for compressed weights misread scales that vary along a block.
    folding = ov.passes.Manager()
    folding.register_pass(ov.passes.ConstantFolding())
    folding.run_passes(model)
    expected = ov.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(feed).to_tuple()
    outputs, kernels = profiled(folder / "model.xml", feed, folder)
    assert_close(outputs, expected, tolerance)
    return kernels


@pytest.mark.parametrize("per_channel", [False, True])
def test_a_converted_qdq_model(per_channel, tmp_path):
    source = calibrated(tmp_path, CNN, IMAGES, per_channel=per_channel, reduce_range=True)
    ov.save_model(ov.convert_model(source), tmp_path / "model.xml", compress_to_fp16=False)
    outputs, kernels = profiled(tmp_path / "model.xml", IMAGES, tmp_path)
    # OpenVINO's own 8-bit kernels are far from the source model here.
    assert_close(outputs, reference(source, IMAGES), FEW_LEVELS)
    assert "plain" not in kernels.values()
    layers = [kernel for operators, kernel in kernels.items() if operators.startswith(("Conv", "MatMul"))]
    assert layers and all("8-bit" in kernel for kernel in layers), kernels


@pytest.mark.parametrize(
    ("limits", "has_kernel"),
    [
        ((-1, 1.55, -1, 1.55), True),
        ((0, 2, -128, 127), True),
        ((-1, 1, -1, 1), False),
        ((0.5, 2, 0, 1), False),
    ],
)
def test_fake_quantization_is_on_bytes_only_if_zero_is_a_level(limits, has_kernel, tmp_path):
    x = ops.parameter([5, 40], np.float32, name="x")
    model = ov.Model([ops.fake_quantize(x, *map(np.float32, limits), 256)], [x])
    kernels = judged(model, {"x": reals(5, 40)}, tmp_path, 1e-5)
    assert ("plain" not in kernels.values()) == has_kernel


@pytest.mark.parametrize("zero_point", [2, 3])
def test_exact_ties_go_to_the_even_level(zero_point, tmp_path):
    x = ops.parameter([40], np.float32, name="x")
    limits = [np.float32(end - zero_point) for end in (0, 255, 0, 255)]
    model = ov.Model([ops.fake_quantize(x, *limits, 256)], [x])
    judged(model, {"x": np.arange(40, dtype=np.float32) - 1.5}, tmp_path, 1e-6)


@pytest.mark.parametrize("wide", [np.float32, np.float16])
@pytest.mark.parametrize(
    ("element", "sizes", "scales", "zeros", "bits"),
    [
        ("i8", (7, 64), (7, 1), None, 8),
        ("u8", (7, 64), (7, 1), (7, 1), 8),
        ("u4", (7, 2, 32), (7, 2, 1), (7, 2, 1), 4),
        ("u4", (7, 4, 16), (7, 4, 1), (1,), 4),
        ("i4", (7, 2, 32), (7, 2, 1), None, 4),
        ("u8", (7, 2, 32), (7, 1, 32), None, None),
        ("u8", (7, 2, 32), (1, 2, 1), None, None),
        ("u8", (7, 64), (7, 1), (1, 64), None),
    ],
)
def test_compressed_weights(element, sizes, scales, zeros, bits, wide, tmp_path):
    def widened(shape):
        levels = integers(0, 16, *shape) - (8 if element[0] == "i" else 0)
        stored = ov.op.Constant(getattr(ov.Type, element), ov.Shape(shape), levels.ravel().tolist())
        return ops.convert(stored, wide)

    steps = widened(sizes) if zeros is None else ops.subtract(widened(sizes), widened(zeros))
    weights = ops.multiply(steps, reals(*scales).astype(wide))
    weights = ops.reshape(weights, [7, 64], False) if len(sizes) == 3 else weights
    x = ops.parameter([-1, 3, 64], np.float32, name="x")
    product = ops.matmul(x, weights if wide == np.float32 else ops.convert(weights, np.float32), False, True)
    tolerance = 1e-5 if wide == np.float32 else 2e-3
    kernels = judged(ov.Model([product], [x]), {"x": reals(2, 3, 64)}, tmp_path, tolerance)
    bits = bits or (16 if wide == np.float16 else None)
    assert kernels["MatMul"].endswith(f"weights of {bits} bits") if bits else "bits" not in kernels["MatMul"]

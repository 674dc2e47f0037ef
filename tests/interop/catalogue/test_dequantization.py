"""Between a FakeQuantize and the casts and arithmetic that spell the same thing."""

import numpy as np
import openvino as ov
import pytest
from harness import Case, Onnx, assert_same, constant, declines, fires, optimised, parameter, saved
from openvino import opset1 as ops
from openvino import opset5
from quantizers import limits_of, quantized, ramp

IMAGE = [2, 3, 4, 5]
MARK = "DISABLED_CONSTANT_FOLDING"


def round_trip(x, zero_point, scale, byte=np.int8, outputs=None, levels=256, real=np.float32):
    """The result, then each value on the way to it."""
    outputs = outputs or (np.iinfo(byte).min, np.iinfo(byte).max)
    stored = ops.convert(quantized(x, -3, 3, *outputs, levels=levels), byte)
    restored = ops.convert(stored, real)
    shifted = ops.subtract(restored, zero_point)
    return ops.multiply(shifted, scale), stored, restored, shifted


@fires("ConvertQuantizeDequantize", layers=["FakeQuantize"])
@pytest.mark.parametrize("byte", [np.int8, np.uint8])
@pytest.mark.parametrize("scale", [0.1, ramp(1, 3, 1, 1, start=0.1, stop=0.3)])
def test_a_round_trip_through_bytes(byte, scale):
    zero_point = ops.convert(constant(7, byte), np.float32)
    return round_trip(parameter(IMAGE), zero_point, constant(scale), byte)[0]


@fires("ConvertQuantizeDequantize", layers=["FakeQuantize", "Subtract", "Subtract", "Multiply", "Multiply"])
def test_a_computed_zero_point_and_scale():
    return round_trip(parameter(IMAGE), parameter([1, 3, 1, 1]), parameter([]))[0]


@declines("ConvertQuantizeDequantize")
@pytest.mark.parametrize(
    "fault",
    [
        {"levels": 255},
        {"outputs": (-127, 127)},
        {"outputs": (0, 255)},
        {"outputs": (-128, [[[127]], [[126]], [[127]]])},
        {"byte": np.uint8, "outputs": (-128, 127)},
        {"byte": np.int16, "outputs": (-128, 127)},
    ],
)
def test_levels_that_are_not_the_values_of_a_byte(fault):
    return round_trip(parameter(IMAGE), constant(7), constant(0.1), **fault)[0]


@declines("ConvertQuantizeDequantize")
@pytest.mark.parametrize("shared", [1, 2, 3])
def test_a_round_trip_with_another_user(shared):
    values = round_trip(parameter(IMAGE), constant(7), constant(0.1))
    return [values[0], values[shared]]


@declines("ConvertQuantizeDequantize")
@pytest.mark.parametrize("fault", ["SR", "f16 input", "f16 result", "B on z", "B on s"])
def test_a_round_trip_that_changes_type_or_shape(fault):
    real = np.float16 if fault == "f16 result" else np.float32
    shape = ov.PartialShape.dynamic() if fault == "SR" else [1, 3]
    x = parameter(shape, np.float16 if fault == "f16 input" else np.float32)
    zero_point = constant([[7], [8]] if fault == "B on z" else 7, real)
    return round_trip(x, zero_point, constant([[[0.1]]] if fault == "B on s" else 0.1, real), real=real)[0]


def stored_weights(lowest=-127, dtype=np.int8):
    return ops.convert(constant(ramp(4, 6, start=lowest, stop=127).round(), dtype), np.float32)


@fires("WeightsDequantizeToFakeQuantize", layers=["Convert", "FakeQuantize"])
@pytest.mark.parametrize(("lowest", "levels"), [(-128, 256), (-127, 255), (-5, 255)])
@pytest.mark.parametrize("has_zero_point", [True, False])
def test_dequantised_weights(lowest, levels, has_zero_point):
    def inspect(file):
        assert file.attributes("FakeQuantize")["levels"] == str(levels)
        assert limits_of(file)[:2] == [128 - levels, 127]

    value = stored_weights(lowest)
    if has_zero_point:
        value = ops.subtract(value, ops.convert(constant([[1], [2], [3], [4]], np.int8), np.float32))
    return Case(ops.multiply(value, constant(ramp(4, 1, start=0.1, stop=0.4))), inspect=inspect)


@fires(
    "WeightsDequantizeToFakeQuantize",
    first=["DisableConvertConstantFoldingOnConstPath"],
    layers=["Convert", "FakeQuantize"],
)
def test_the_mark_against_folding_is_cleared():
    return Case(ops.multiply(stored_weights(), constant(0.1)), inspect=has_marks(0))


@declines("WeightsDequantizeToFakeQuantize")
@pytest.mark.parametrize(
    "fault", ["u8", "empty", "F", "N", "B on z", "B on s", "computed W", "computed z", "computed s"]
)
def test_weights_that_stay_as_they_are(fault):
    real = np.int32 if fault == "F" else np.float32

    def operand(letter):
        if fault == f"computed {letter}":
            return parameter([])
        return constant([[[2]]] if fault == f"B on {letter}" else 2, real)

    stored = constant(np.ones((0 if fault == "empty" else 4, 6)), np.uint8 if fault == "u8" else np.int8)
    value = ops.convert(parameter([4, 6], np.int8) if fault == "computed W" else stored, real)
    broadcast = "pdpd" if fault == "N" else "numpy"
    return ops.multiply(ops.subtract(value, operand("z")), operand("s"), auto_broadcast=broadcast)


def has_marks(count):
    def inspect(file):
        marks = [layer.find(f"rt_info/*[@name='{MARK}']") for layer in file.layers("Convert")]
        assert sum(mark is not None for mark in marks) == count

    return inspect


@fires("DisableConvertConstantFoldingOnConstPath", count=1, inspect=has_marks(1), tolerance=0)
@pytest.mark.parametrize("user", [ops.subtract, ops.multiply])
def test_a_cast_of_weights_is_marked(user):
    result = user(stored_weights(dtype=np.int16), parameter([4, 6]))
    return Case(result, layers=["Convert", result.get_type_name()])


@fires("DisableConvertConstantFoldingOnConstPath", layers=["Cast", "Mul"])
def test_an_onnx_cast_is_marked():
    def inspect(file):
        assert [entry.key for entry in file.model().graph.node[0].metadata_props] == [MARK]

    text = "g (float[3] x) => (float[3] y) { real = Cast<to=1>(w) y = Mul(real, x) }"
    return Case(Onnx(text, weights={"w": np.array([1, 2, 3], np.int16)}), inspect=inspect)


def test_a_mark_is_set_once_and_keeps_a_cast_from_being_folded(tmp_path):
    name = "DisableConvertConstantFoldingOnConstPath"
    before = saved(ops.multiply(stored_weights(dtype=np.int16), parameter([4, 6])), tmp_path)
    assert "ConstantFolding" in optimised(before, ["ConstantFolding"], [])[1]["passes"]
    marked, _ = optimised(before, [name], [])
    for suffix in (".xml", ".bin"):
        marked.path.with_suffix(suffix).replace(before.path.with_suffix(suffix))
    assert optimised(before, [name, "ConstantFolding"], [])[1]["passes"] == {}


@declines("DisableConvertConstantFoldingOnConstPath", inspect=has_marks(0))
@pytest.mark.parametrize("fault", ["1u", "another user", "computed"])
def test_a_cast_that_is_not_marked(fault):
    value = ops.convert(parameter([4, 6], np.int8), np.float32) if fault == "computed" else stored_weights()
    result = (ops.add if fault == "another user" else ops.multiply)(value, parameter([4, 6]))
    return [result, value] if fault == "1u" else result


SPELLED_OUT = ["Maximum", "Minimum", "Subtract", "Multiply", "Round", "Multiply", "Add"]


@fires("FakeQuantizeDecomposition", layers=SPELLED_OUT)
@pytest.mark.parametrize("levels", [2, 255, 256])
@pytest.mark.parametrize("low", [-3, ramp(3, 1, 1, start=-3, stop=1)])
def test_a_fake_quantize_is_spelled_out(levels, low):
    outputs = ramp(1, 3, 1, 1, start=2, stop=1), ramp(1, 3, 1, 1, start=-1, stop=5)
    return quantized(parameter([-1, 3, 4, 5]), low, 3, *outputs, levels=levels)


@fires("FakeQuantizeDecomposition", layers=SPELLED_OUT, inputs=[[0.5, 1.5, 2.5, 3.5]], tolerance=0)
def test_ties_go_to_the_even_level():
    return quantized(parameter([4]), 0, 8, 0, 8, levels=9)


@fires("FakeQuantizeDecomposition", layers=[*SPELLED_OUT, "Convert", "Convert"], tolerance=1e-3)
def test_halves_with_limits_in_single_precision():
    return quantized(parameter(IMAGE, np.float16), dtype=np.float32)


@declines("FakeQuantizeDecomposition")
@pytest.mark.parametrize(
    ("dtype", "fault"),
    [
        (np.float32, {"low": 3}),
        (np.float32, {"low": [[[-3]], [[4]], [[-3]]]}),
        (np.float32, {"levels": 1}),
        (np.float32, {"auto_broadcast": "pdpd"}),
        (np.float16, {"levels": 65536}),
        (np.float16, {"low": 0, "high": 1e-4}),
        (np.int32, {}),
    ],
)
def test_a_fake_quantize_that_arithmetic_cannot_spell(dtype, fault):
    return quantized(parameter(IMAGE, dtype), **fault)


@declines("FakeQuantizeDecomposition")
@pytest.mark.parametrize("limit", ["low", "high", "out_low", "out_high"])
def test_a_computed_limit(limit):
    return quantized(parameter(IMAGE), **{limit: parameter([])})


@pytest.mark.parametrize(
    ("mode", "wanted"), [("half_to_even", [0, 2, -2]), ("half_away_from_zero", [1, 3, -3])]
)
def test_both_kinds_of_round_are_read_and_computed(tmp_path, mode, wanted):
    ties = [0.5, 2.5, -2.5]
    before = saved([opset5.round(constant(ties), mode), opset5.round(parameter([3]), mode)], tmp_path)
    after, _ = optimised(before, ["ConstantFolding"], [])
    assert after.attributes("Round")["mode"] == mode
    assert_same(after.run([ties]), [np.array(wanted, np.float32)] * 2, 0)


@pytest.mark.parametrize("dtype", [ov.Type.i8, ov.Type.u8, ov.Type.i4, ov.Type.u4])
def test_compressed_weights_are_not_folded_and_can_be_checked(tmp_path, dtype):
    stored = ov.op.Constant(dtype, ov.Shape([2, 3]), [1, 2, 3, 4, 5, 7])
    weights = ops.multiply(ops.subtract(ops.convert(stored, np.float32), constant(3)), constant(0.1))
    before = saved(ops.matmul(parameter([4, 2]), weights, False, False), tmp_path)
    after, summary = optimised(before, ["ConstantFolding"], ["--check"])
    assert after.census() == before.census()
    assert summary["check"]["complete"], summary["check"]["message"]

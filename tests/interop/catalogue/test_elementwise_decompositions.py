"""Arithmetic and activations, spelled with other operators."""

import numpy as np
import pytest
from harness import Case, constant, declines, fires, integers, parameter
from one_operator import onnx_call, tflite_call
from openvino import opset1 as ops
from openvino import opset2, opset4, opset5, opset7

SHAPE = [4, 6]
BINARY = {
    "ConvertDivide": ops.divide,
    "ConvertMinimum": ops.minimum,
    "ConvertMod": ops.mod,
    "ConvertSubtract": ops.subtract,
}
UNARY = {
    "ConvertNegative": ops.negative,
    "ConvertGELU": opset2.gelu,
    "HSigmoidDecomposition": opset5.hsigmoid,
    "HSwishDecomposition": opset4.hswish,
    "SoftPlusDecomposition": opset4.softplus,
}
OPENVINO_LAYERS = {
    "ConvertDivide": "Power Multiply",
    "ConvertMinimum": "Multiply Multiply Maximum Multiply",
    "ConvertMod": "Abs Abs Divide Convert Convert Multiply Subtract Sign Multiply",
    "ConvertSubtract": "Multiply Add",
    "ConvertNegative": "Multiply",
    "ConvertGELU": "Multiply Divide Erf Add Multiply",
    "HSigmoidDecomposition": "Add ReLU Minimum Multiply",
    "HSwishDecomposition": "Add ReLU Minimum Multiply Multiply",
    "SoftPlusDecomposition": "Maximum Abs Multiply Exp Add Log Add",
}
ON_ONNX = {
    "ConvertDivide": ("Div(x, y)", "Pow Mul"),
    "ConvertMinimum": ("Min(x, y)", "Mul Mul Max Mul"),
    "ConvertMod": ("Mod<fmod=1>(x, y)", "Abs Abs Div Cast Cast Mul Sub Sign Mul"),
    "ConvertSubtract": ("Sub(x, y)", "Mul Add"),
    "ConvertNegative": ("Neg(x)", "Mul"),
    "ConvertGELU": ("Gelu(x)", "Mul Div Erf Add Mul"),
    "HSigmoidDecomposition": ("HardSigmoid<alpha=0.16666667>(x)", "Add Relu Min Mul"),
    "HSwishDecomposition": ("HardSwish(x)", "Add Relu Min Mul Mul"),
    "SoftPlusDecomposition": ("Softplus(x)", "Max Abs Mul Exp Add Log Add"),
}
ON_TFLITE = {
    "ConvertDivide": ("Div", "div_options {}", "POW MUL"),
    "ConvertMinimum": ("Minimum", "", "MUL MUL MAXIMUM MUL"),
    "ConvertSubtract": ("Sub", "sub_options {}", "MUL ADD"),
    "ConvertNegative": ("Neg", "", "MUL"),
    "HSwishDecomposition": ("HardSwish", "", "ADD RELU MINIMUM MUL MUL"),
}


@fires(list(OPENVINO_LAYERS), count=1)
@pytest.mark.parametrize("shape", [[-1, 6], []])
def test_an_openvino_layer_of_any_rank(name, shape):
    x = parameter(shape)
    result = UNARY[name](x) if name in UNARY else BINARY[name](x, parameter(shape[1:]))
    return Case(result, layers=OPENVINO_LAYERS[name].split())


@fires(list(ON_ONNX))
def test_an_onnx_node(name):
    call, layers = ON_ONNX[name]
    return Case(onnx_call(call, [SHAPE] * (1 if name in UNARY else 2), SHAPE), layers=layers.split())


@fires(list(ON_TFLITE))
def test_a_tflite_operator(name):
    kind, options, layers = ON_TFLITE[name]
    shapes = [SHAPE] * (1 if name in UNARY else 2)
    return Case(tflite_call(kind, shapes, SHAPE, options=options), layers=layers.split())


@declines(list(BINARY))
def test_another_kind_of_broadcasting(name):
    return BINARY[name](parameter(SHAPE), parameter(SHAPE), auto_broadcast="pdpd")


@declines(["ConvertMinimum", "ConvertSubtract", "ConvertNegative"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint32])
def test_a_type_without_minus_one(name, dtype):
    x = parameter(SHAPE, dtype)
    return ops.negative(x) if name in UNARY else BINARY[name](x, constant(2, dtype))


@fires(["ConvertSubtract", "ConvertNegative"])
def test_signed_integers(name):
    x = parameter(SHAPE, np.int32)
    result = ops.negative(x) if name in UNARY else ops.subtract(x, parameter(SHAPE, np.int32))
    return Case(result, layers=OPENVINO_LAYERS[name].split())


@declines(["ConvertGELU", "HSigmoidDecomposition", "HSwishDecomposition", "SoftPlusDecomposition"])
def test_an_activation_of_integers(name):
    return onnx_call(ON_ONNX[name][0], [SHAPE], SHAPE, kind="int32")


@declines("ConvertDivide")
def test_a_quotient_of_integers():
    return onnx_call("Div(x, y)", [SHAPE, SHAPE], SHAPE, kind="int32")


@declines("ConvertDivide")
@pytest.mark.parametrize(("divisor", "dtype"), [(1e-5, np.float16), (1e-39, np.float32)])
def test_a_divisor_whose_reciprocal_overflows(divisor, dtype):
    return ops.divide(parameter(SHAPE, dtype), constant(divisor, dtype))


@fires("ConvertMinimum", layers=["Convert", *OPENVINO_LAYERS["ConvertMinimum"].split()])
def test_integers_that_cannot_be_the_lowest():
    widened = ops.convert(parameter([3], np.int8), np.int32)
    return Case(ops.minimum(widened, constant(2, np.int32)), inputs=[[-128, 1, 127]])


@declines("ConvertMinimum")
@pytest.mark.parametrize("is_constant", [True, False])
def test_integers_that_may_be_the_lowest(is_constant):
    other = constant(-(2**31), np.int32) if is_constant else parameter(SHAPE, np.int32)
    return ops.minimum(ops.relu(parameter(SHAPE, np.int32)), other)


@fires("ConvertMod", layers=["Divide", "Multiply", "Subtract"], inputs=[[7, -7, 7, -7]])
def test_a_remainder_of_integers_keeps_the_sign_of_the_dividend():
    return ops.mod(parameter([4], np.int32), constant([3, 3, -3, -3], np.int32))


@fires("ConvertMod", layers=["Div", "Mul", "Sub"], inputs=[[-(2**31), 2**31 - 1]])
def test_a_remainder_of_the_lowest_integer():
    return onnx_call("Mod<fmod=1>(x, w)", [[2]], [2], kind="int32", w=np.array(7, np.int32))


@declines("ConvertMod")
def test_a_remainder_with_the_sign_of_the_divisor():
    return onnx_call("Mod(x, y)", [SHAPE, SHAPE], SHAPE, kind="int32")


@declines("ConvertMod")
def test_an_infinite_divisor():
    return ops.mod(parameter(SHAPE), constant(np.inf))


def consumer_of_bytes(kind, value):
    window = [1, 1], [0, 0], [0, 0], [1, 1]
    other = parameter([2, 2, 2, 2], np.int8)
    if kind == "grouped":
        weights = ops.reshape(value, integers([2, 2, 1, 2, 2]), False)
        return ops.group_convolution(other, weights, *window)
    if kind == "backward":
        return ops.convolution_backprop_data(value, other, [1, 1])
    return (
        ops.convolution(value, other, *window) if kind == "forward" else ops.matmul(value, other, False, kind)
    )


@declines("ConvertSubtract")
@pytest.mark.parametrize("kind", ["forward", "backward", "grouped", True, False])
def test_a_zero_point_before_a_product(kind):
    return consumer_of_bytes(kind, ops.subtract(parameter([2, 2, 2, 2], np.int8), constant(1, np.int8)))


@declines("ConvertSubtract")
def test_a_zero_point_of_compressed_weights():
    stored = ops.convert(constant([1, 2, 3], np.uint8), np.float32)
    return ops.multiply(ops.subtract(stored, constant(2)), parameter([3]))


@declines("ConvertDivide")
@pytest.mark.parametrize("cut", [ops.floor, ops.ceiling, lambda value: ops.convert(value, np.int64)])
def test_a_quotient_that_is_cut_to_a_whole_number(cut):
    return cut(ops.divide(parameter(SHAPE), constant(41)))


@fires("ConvertSubtract", layers=["Multiply", "Add"])
def test_bytes_that_go_into_no_product():
    return ops.subtract(parameter(SHAPE, np.int8), constant(3, np.int8))


@declines("ConvertGELU")
def test_the_tanh_approximation():
    return opset7.gelu(parameter(SHAPE), "TANH")


@declines("HSigmoidDecomposition")
def test_another_slope():
    return onnx_call("HardSigmoid(x)", [SHAPE], SHAPE)


@fires(
    "SoftPlusDecomposition",
    layers=OPENVINO_LAYERS["SoftPlusDecomposition"].split(),
    inputs=[[-200, -20, 0, 89, 200]],
    tolerance=1e-7,
)
def test_softplus_does_not_overflow():
    return opset4.softplus(parameter([5]))

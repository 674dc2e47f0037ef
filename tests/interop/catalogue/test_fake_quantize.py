"""What is fused into a FakeQuantize, or moved across one."""

import numpy as np
import openvino as ov
import pytest
from harness import Case, constant, declines, fires, integers, parameter, weights
from openvino import opset1 as ops
from openvino import opset4
from quantizers import limits_of, quantized, ramp

IMAGE = [2, 3, 4, 5]
BEFORE = {"AddFakeQuantizeFusion": ops.add, "MulFakeQuantizeFusion": ops.multiply}


@fires(list(BEFORE), layers=["FakeQuantize"])
@pytest.mark.parametrize("shape", [(), (1, 3, 1, 1), (3, 1, 1), (2, 1, 1, 1)])
def test_a_constant_goes_into_the_input_limits(name, shape):
    operand = constant(ramp(*shape, start=0.5, stop=2))
    return quantized(BEFORE[name](operand, parameter(IMAGE)), ramp(1, 3, 1, 1, start=-3, stop=-1))


@fires(list(BEFORE), layers=["FakeQuantize"])
def test_a_compressed_constant_and_a_dynamic_batch(name):
    operand = ops.convert(constant(1.5, np.float16), np.float32)
    return quantized(BEFORE[name](parameter([-1, 8]), operand))


@fires(list(BEFORE), layers=["FakeQuantize", "Convolution"], tolerance=0)
def test_a_threshold_stays_a_threshold(name):
    """The CPU plugin computes one only as bits for a convolution."""
    bits = quantized(BEFORE[name](parameter([1, 8, 4, 4]), constant(2)), 1, 1, 0, 1, levels=2)
    return ops.convolution(bits, constant(np.ones((2, 8, 1, 1))), [1, 1], [0, 0], [0, 0], [1, 1])


@declines(list(BEFORE))
@pytest.mark.parametrize(
    "fault", ["1u", "B", "F", "N", "N on the FakeQuantize", "inner axis", "computed", "computed limit"]
)
def test_an_operand_that_cannot_go_into_the_input_limits(name, fault):
    dtype = np.int32 if fault == "F" else np.float32
    shape = {"B": (1, 1, 1, 1, 1), "inner axis": (1, 1, 4, 1)}.get(fault, ())
    x = parameter(IMAGE, dtype)
    operand = parameter([]) if fault == "computed" else constant(np.full(shape, 2), dtype)
    inner = BEFORE[name](x, operand, auto_broadcast="pdpd" if fault == "N" else "numpy")
    low = parameter([]) if fault == "computed limit" else -3
    result = quantized(inner, low, auto_broadcast="pdpd" if fault == "N on the FakeQuantize" else "numpy")
    return [result, inner] if fault == "1u" else result


@declines("AddFakeQuantizeFusion")
def test_shifted_limits_that_would_meet():
    return quantized(ops.add(parameter(IMAGE), constant(1e9)))


@declines("MulFakeQuantizeFusion")
@pytest.mark.parametrize("factor", [-2, 0, [[[2]], [[-1]], [[3]]], 1e-39])
def test_a_factor_that_would_mirror_or_overflow_the_limits(factor):
    return quantized(ops.multiply(parameter(IMAGE), constant(factor)))


@declines("MulFakeQuantizeFusion")
def test_a_factor_in_half_precision():
    return quantized(ops.multiply(parameter(IMAGE, np.float16), constant(3, np.float16)))


@fires("ReluFakeQuantizeFusion", layers=["FakeQuantize"], tolerance=0)
@pytest.mark.parametrize("low", [0, ramp(3, 1, 1, start=0, stop=1)])
def test_a_relu_below_the_input_range(low):
    return quantized(ops.relu(parameter(IMAGE)), low)


@declines("ReluFakeQuantizeFusion")
@pytest.mark.parametrize(("low", "high"), [(-1, 3), (ramp(3, 1, 1, start=-1, stop=1), 3), (2, -2)])
def test_a_range_that_reaches_below_zero_even_if_inverted(low, high):
    return quantized(ops.relu(parameter(IMAGE)), low, high)


@declines("ReluFakeQuantizeFusion")
@pytest.mark.parametrize("fault", ["1u", "F", "computed limit"])
def test_a_relu_that_must_stay(fault):
    inner = ops.relu(parameter(IMAGE, np.int32 if fault == "F" else np.float32))
    result = quantized(inner, 0, parameter([]) if fault == "computed limit" else 3)
    return [result, inner] if fault == "1u" else result


def is_named_product(file):
    assert [layer.get("name") for layer in file.layers("FakeQuantize")] == ["product"]


@fires("FakeQuantizeMulFusion", layers=["FakeQuantize"], inspect=is_named_product)
@pytest.mark.parametrize("factor", [3, -2, ramp(3, 1, 1, start=-1, stop=2)])
def test_a_factor_goes_into_the_output_limits(factor):
    return ops.multiply(constant(factor), quantized(parameter(IMAGE)), name="product")


@fires("FakeQuantizeMulFusion", layers=["FakeQuantize", "Multiply"])
def test_a_computed_output_limit_is_multiplied():
    return ops.multiply(quantized(parameter(IMAGE), out_high=parameter([1, 3, 1, 1])), constant(2))


@declines("FakeQuantizeMulFusion")
@pytest.mark.parametrize("fault", ["1u", "1u on the product", "B", "F", "N", "computed", "overflow"])
def test_a_factor_that_cannot_go_into_the_output_limits(fault):
    dtype = np.int32 if fault == "F" else np.float32
    inner = quantized(parameter([1, 3], dtype))
    value = {"B": [[2], [3]], "overflow": 3e38}.get(fault, 2)
    factor = parameter([]) if fault == "computed" else constant(value, dtype)
    result = ops.multiply(inner, factor, auto_broadcast="pdpd" if fault == "N" else "numpy")
    return {"1u": [result, inner], "1u on the product": [result, ops.relu(result)]}.get(fault, result)


def reshaped_weights(shape, limit_shape, target, dtype=np.float32):
    inner = quantized(
        weights(*shape, low=-3, high=3, dtype=dtype), out_high=ramp(*limit_shape, start=1, stop=5)
    )
    return ops.reshape(inner, target if isinstance(target, ov.Node) else integers(target), False), inner


@fires("FakeQuantizeReshapeFusion", layers=["FakeQuantize"])
@pytest.mark.parametrize(
    ("shape", "limit_shape", "target", "limit_after"),
    [
        ((4, 3, 2, 2), (4, 1, 1, 1), [4, -1], (4, 1)),
        ((2, 3, 4), (4,), [6, 4, 1], (1, 4, 1)),
        ((3, 3), (3,), [3, 1, 3], (1, 1, 3)),
        ((2, 3, 2), (1, 1, 1), [12], ()),
    ],
)
def test_quantised_weights_are_reshaped(shape, limit_shape, target, limit_after):
    def inspect(file):
        assert limits_of(file)[3].shape == limit_after

    return Case(reshaped_weights(shape, limit_shape, target)[0], inspect=inspect)


@declines("FakeQuantizeReshapeFusion")
@pytest.mark.parametrize(
    ("shape", "limit_shape", "target"),
    [((2, 3), (2, 1), [3, 2]), ((4, 3), (4, 1), [2, 2, 3]), ((2, 3, 4), (2, 3, 1), [2, 3, 2, 2])],
)
def test_a_limit_whose_axis_does_not_survive(shape, limit_shape, target):
    return reshaped_weights(shape, limit_shape, target)[0]


@declines("FakeQuantizeReshapeFusion")
@pytest.mark.parametrize("fault", ["1u", "F", "S", "computed"])
def test_a_reshape_that_must_stay(fault):
    if fault == "computed":
        return ops.reshape(quantized(parameter([4, 6])), integers([24]), False)
    target = parameter([2], np.int64) if fault == "S" else [6, 4]
    result, inner = reshaped_weights((4, 6), (), target, np.int32 if fault == "F" else np.float32)
    return [result, inner] if fault == "1u" else result


@declines("FakeQuantizeReshapeFusion")
@pytest.mark.parametrize("groups", [1, 2])
@pytest.mark.parametrize("is_reshaped", [True, False])
def test_the_weights_of_a_group_convolution(groups, is_reshaped):
    result, inner = reshaped_weights(
        (groups * 2, 3, 1, 1) if is_reshaped else (groups, 2, 3, 1, 1), (), [groups, 2, 3, 1, 1]
    )
    x = parameter([1, groups * 3, 4, 4])
    return ops.group_convolution(x, result if is_reshaped else inner, [1, 1], [0, 0], [0, 0], [1, 1])


def ends_with(*kinds):
    def inspect(file):
        node = file.model().get_result()
        for kind in reversed(kinds):
            node = node.input_value(0).get_node()
            assert node.get_type_name() == kind

    return inspect


@fires(
    "PullTransposeThroughFQUp",
    layers=["Transpose", "FakeQuantize"],
    inspect=ends_with("Transpose", "FakeQuantize"),
)
@pytest.mark.parametrize("limit_shape", [(), (3, 1, 1), (1, 3, 1, 1), (5,)])
@pytest.mark.parametrize("order", [[0, 2, 3, 1], []])
def test_a_transpose_goes_before_the_quantisation(limit_shape, order):
    inner = quantized(parameter(IMAGE), ramp(*limit_shape, start=-3, stop=-1))
    return ops.transpose(inner, integers(order))


@fires("PullTransposeThroughFQUp", layers=["Transpose", "Unsqueeze", "Transpose", "FakeQuantize"])
def test_a_computed_limit_is_aligned_and_transposed():
    return ops.transpose(quantized(parameter(IMAGE), out_high=parameter([3, 1, 1])), integers([0, 2, 3, 1]))


@fires("PullTransposeThroughFQUp", layers=["FakeQuantize"], inspect=is_named_product)
def test_quantised_weights_are_transposed():
    inner = quantized(weights(4, 6), out_high=ramp(4, 1, start=1, stop=5))
    return ops.transpose(inner, integers([1, 0]), name="product")


@fires("PullTransposeThroughFQUp", layers=["Transpose", "FakeQuantize"])
def test_a_dynamic_batch_goes_channels_last():
    inner = quantized(parameter([-1, 3, 4, 5]), ramp(3, 1, 1, start=-3, stop=-1))
    return ops.transpose(inner, integers([0, 2, 3, 1]))


@declines(["PullTransposeThroughFQUp", "TransposeFQReduction"])
def test_a_limit_that_would_vary_on_a_middle_axis_of_a_dynamic_shape(name):
    x, order, low = parameter([-1, 3, 3, 5]), integers([0, 2, 1, 3]), ramp(3, 1, 1, start=-3, stop=-1)
    if name == "PullTransposeThroughFQUp":
        return ops.transpose(quantized(x, low), order)
    return ops.reduce_mean(quantized(ops.transpose(x, order), low), integers([1]))


def parts_of_a_near_miss(fault):
    """The data, the order and the low limit."""
    unranked = ov.PartialShape.dynamic()
    x = parameter(unranked if fault == "SR" else [2, 3], np.int32 if fault == "F" else np.float32)
    order = parameter([2], np.int64) if fault == "computed order" else integers([1, 0])
    return x, order, parameter(unranked) if fault == "SR on a limit" else -3


@declines("PullTransposeThroughFQUp")
@pytest.mark.parametrize("fault", ["1u", "F", "SR", "SR on a limit", "computed order"])
def test_a_transpose_that_must_stay_after(fault):
    x, order, low = parts_of_a_near_miss(fault)
    inner = quantized(x, low)
    result = ops.transpose(inner, order)
    return [result, inner] if fault == "1u" else result


@fires("TransposeFQReduction")
@pytest.mark.parametrize(
    "reduce",
    [ops.reduce_mean, ops.reduce_sum, ops.reduce_max, ops.reduce_min, ops.reduce_prod]
    + [opset4.reduce_l1, opset4.reduce_l2, ops.squeeze],
)
def test_a_transpose_goes_next_to_the_reduction(reduce):
    moved = ops.transpose(parameter([2, 4, 1 if reduce is ops.squeeze else 5, 3]), integers([0, 3, 1, 2]))
    result = reduce(quantized(moved, ramp(3, 1, 1, start=-3, stop=-1)), integers([3]))
    layers = ["FakeQuantize", "Transpose", result.get_type_name()]
    return Case(result, layers=layers, inspect=ends_with(*layers))


@declines("TransposeFQReduction")
@pytest.mark.parametrize("fault", ["F", "SR", "SR on a limit", "computed order", "computed axes"])
def test_a_transpose_that_must_stay_before(fault):
    x, order, low = parts_of_a_near_miss(fault)
    axes = parameter([1], np.int64) if fault == "computed axes" else integers([1])
    return ops.reduce_mean(quantized(ops.transpose(x, order), low), axes)

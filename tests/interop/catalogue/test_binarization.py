"""From a convolution of two-level values to one on single bits.

OpenVINO's CPU plugin makes a BinaryConvolution of such a convolution by itself, and computes it wrongly
unless the channels are a multiple of 8 and the activations are 0 or 1. So NumPy has the last word here.
"""

import numpy as np
import openvino as ov
import pytest
from harness import Case, assert_same, constant, declines, fires, optimised, parameter, saved
from numpy.lib.stride_tricks import sliding_window_view
from openvino import opset1 as ops
from quantizers import limits_of, quantized, ramp

RANDOM = np.random.default_rng(1)
X = RANDOM.uniform(-1, 1, (1, 8, 6, 6)).astype(np.float32)
W = RANDOM.uniform(-1, 1, (4, 8, 3, 3)).astype(np.float32)
FILTER_SCALES = ramp(4, 1, 1, 1, start=0.5, stop=2)


def binary(x, low, high, levels=2):
    return quantized(x, 0, 0, low, high, levels=levels)


def binary_weights(values, scales):
    """The plugin crashes on limits of rank 0 here."""
    return quantized(constant(values), -scales, scales, -scales, scales, levels=2)


def convolved(x, weights, stride=1, dilation=1):
    axes = len(weights.get_output_partial_shape(0)) - 2
    return ops.convolution(x, weights, [stride] * axes, [1] * axes, [1] * axes, [dilation] * axes)


def equal_to(x, weights, stride=1, dilation=1):
    reach = 2 * dilation + 1
    windows = sliding_window_view(np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)]), (reach, reach), (2, 3))
    taken = windows[:, :, ::stride, ::stride, ::dilation, ::dilation]
    wanted = np.einsum("nchwij,ocij->nohw", taken, weights).astype(np.float32)
    return lambda after, _: assert_same(after, [wanted], 1e-6)


@fires("BinarizeWeights", layers=["FakeQuantize", "Convolution", "Multiply", "Multiply"], inputs=[X])
@pytest.mark.parametrize("scales", [np.full((1, 1, 1, 1), 0.3), FILTER_SCALES])
@pytest.mark.parametrize("high", [0.7, -0.7])
def test_magnitudes_move_behind_the_convolution(scales, high):
    def inspect(file):
        assert limits_of(file)[2:] == [0, 1]

    result = convolved(binary(parameter(X.shape), 0, high), binary_weights(W, scales))
    return Case(result, inspect=inspect, compare=equal_to((X > 0) * high, np.sign(W) * scales))


@fires(
    "BinarizeWeights",
    then=["ConvToBinaryConv"],
    layers=["FakeQuantize", "BinaryConvolution", "Multiply", "Multiply"],
    inputs=[X],
    compare=equal_to(np.sign(X) * 0.7, np.sign(W) * FILTER_SCALES),
)
def test_signed_activations_go_all_the_way_to_bits():
    weights = binary_weights(W, FILTER_SCALES)
    return convolved(binary(parameter(X.shape), -0.7, 0.7), weights)


def test_one_spatial_axis_and_scalar_limits(tmp_path):
    """The plugin compiles neither, so graft's evaluators judge."""
    result = convolved(binary(parameter([1, 8, 6]), -0.7, 0.7), binary(constant(W[:, :, 0]), -0.3, 0.3))
    _, summary = optimised(saved(result, tmp_path), ["BinarizeWeights", "ConvToBinaryConv"], ["--check"])
    assert summary["passes"] == {"BinarizeWeights": 1}
    assert summary["check"]["complete"]


BY_CHANNEL = ramp(1, 4, 1, 1, start=1, stop=2)


@declines("BinarizeWeights")
@pytest.mark.parametrize(
    ("activations", "weights"),
    [
        ((0, 2, 3), (-1, 1)),
        ((0, 2), (-1, 1, 3)),
        ((1, 2), (-1, 1)),
        ((0, 0), (-1, 1)),
        ((0, BY_CHANNEL), (-1, 1)),
        (([[[0]], [[-2]], [[0]], [[0]]], 2), (-1, 1)),
        ((0, 2), (0, 1)),
        ((0, 2), (0, 0)),
        ((0, 2), (-BY_CHANNEL, BY_CHANNEL)),
    ],
)
def test_levels_whose_magnitudes_do_not_factor_out(activations, weights):
    """With as many channels as filters, a scale for each channel could pass for one for each filter."""
    return convolved(binary(parameter([1, 4, 6, 6]), *activations), binary(constant(W[:, :4]), *weights))


@declines("BinarizeWeights")
@pytest.mark.parametrize(
    "fault", ["1u on x", "1u on W", "F", "computed W", "computed limit of x", "computed limit of W"]
)
def test_quantisers_that_must_stay(fault):
    dtype = np.int32 if fault == "F" else np.float32
    x = binary(parameter(X.shape, dtype), 0, parameter([]) if fault == "computed limit of x" else 2)
    stored = parameter(W.shape) if fault == "computed W" else constant(W, dtype)
    weights = quantized(stored, parameter([]) if fault == "computed limit of W" else 0, 1, -1, 1, levels=2)
    return [convolved(x, weights), *{"1u on x": [x], "1u on W": [weights]}.get(fault, [])]


@declines(["BinarizeWeights", "ConvToBinaryConv"])
def test_a_group_convolution(name):
    signs = constant(np.sign(W).reshape(2, 2, 8, 3, 3))
    weights = binary(signs, -1, 1) if name == "BinarizeWeights" else signs
    x = binary(parameter([1, 16, 6, 6]), 0, 1)
    return ops.group_convolution(x, weights, [1, 1], [0, 0], [0, 0], [1, 1])


@fires("ConvToBinaryConv", inputs=[X])
@pytest.mark.parametrize(("stride", "dilation"), [(1, 1), (2, 1), (1, 2)])
@pytest.mark.parametrize(("low", "pad_value", "more"), [(0, -1, ["Add", "Multiply"]), (-1, 0, [])])
def test_a_convolution_of_signs(stride, dilation, low, pad_value, more):
    def inspect(file):
        assert float(file.attributes("BinaryConvolution")["pad_value"]) == pad_value

    return Case(
        convolved(binary(parameter(X.shape), low, 1), constant(np.sign(W)), stride, dilation),
        layers=["FakeQuantize", "BinaryConvolution", *more],
        inspect=inspect,
        compare=equal_to(np.where(X > 0, 1, low), np.sign(W), stride, dilation),
    )


@fires("ConvToBinaryConv", layers=["FakeQuantize", "BinaryConvolution", "Add", "Multiply"], tolerance=0)
def test_the_plugin_agrees_on_both_sides_where_it_computes_rightly():
    return convolved(binary(parameter([2, 8, 6, 6]), 0, 1), constant(np.sign(W)))


@declines("ConvToBinaryConv")
@pytest.mark.parametrize(
    "activations", [(0, 1, 3), (0.5, 1), (0, 2), (-2, 2), (np.arange(8).reshape(8, 1, 1) % 2 - 1, 1)]
)
def test_activations_that_are_not_bits(activations):
    return convolved(binary(parameter(X.shape), *activations), constant(np.sign(W)))


@declines("ConvToBinaryConv")
@pytest.mark.parametrize("fault", ["1u", "F", "one axis", "a zero weight", "computed W"])
def test_a_convolution_that_stays(fault):
    dtype = np.int32 if fault == "F" else np.float32
    x = binary(parameter([1, 8, 6] if fault == "one axis" else X.shape, dtype), 0, 1)
    signs = np.sign({"one axis": W[:, :, 0], "a zero weight": W - W.max()}.get(fault, W))
    result = convolved(x, parameter(W.shape) if fault == "computed W" else constant(signs, dtype))
    return [result, x] if fault == "1u" else result


@pytest.mark.parametrize("pad_value", [-1, 0, 1])
def test_graft_and_the_plugin_read_the_bits_of_a_file_alike(tmp_path, pad_value):
    bits = ov.Tensor(ov.Type.u1, W.shape)
    bits.data[:] = np.packbits(W > 0, bitorder="little")

    def binary_convolution(x):
        window = [1, 1], [1, 1], [1, 1], [1, 1]
        return ops.binary_convolution(x, ov.op.Constant(bits), *window, "xnor-popcount", pad_value)

    before = saved([binary_convolution(constant(X)), binary_convolution(parameter(X.shape))], tmp_path)
    after, summary = optimised(before, ["ConstantFolding"], [])
    assert summary["passes"] == {"ConstantFolding": 1}
    by_graft, by_the_plugin = after.run([X])
    np.testing.assert_array_equal(by_graft, by_the_plugin)

"""Each rule on TFLite and Circle, with its near misses. LiteRT judges the results."""

import math

import numpy as np
import pytest
from judge import assert_close
from nets import litert
from tflite_trial import Trial, block

each = pytest.mark.parametrize


@pytest.fixture
def net(tmp_path):
    return Trial(tmp_path)


def conv(net, x, size=3, **options):
    weights = net.weights(6, size, size, x.shape[3])
    return net.call("Conv2D", x, weights, net.weights(6), shape=(*x.shape[:3], 6), padding="SAME", **options)


def depthwise(net, x):
    operands = x, net.weights(1, 3, 3, 6), net.weights(6)
    return net.call("DepthwiseConv2D", *operands, shape=(*x.shape[:3], 6), padding="SAME", depth_multiplier=2)


def transposed(net, x, padding="SAME", size=3, **options):
    side = 2 * x.shape[1] + (size - 2 if padding == "VALID" else 0)
    shape = 1, side, side, 6
    operands = net.integers(shape), net.weights(6, size, size, 3), x, net.weights(6)
    return net.call(
        "TransposeConv", *operands, shape=shape, padding=padding, stride_w=2, stride_h=2, **options
    )


def dense(net, x, weights=None, bias=True, **options):
    weights = weights or net.weights(6, x.shape[-1])
    bias = net.weights(6) if bias is True else bias
    return net.call(
        "FullyConnected", x, weights, bias, shape=(*x.shape[:-1], 6), keep_num_dims="true", **options
    )


def unbiased(net, x):
    return dense(net, x, bias=None)


LAYERS = {
    conv: "CONV_2D",
    depthwise: "DEPTHWISE_CONV_2D",
    transposed: "TRANSPOSE_CONV",
    dense: "FULLY_CONNECTED",
    unbiased: "FULLY_CONNECTED",
}


@each("layer", LAYERS)
def test_scales_shifts_and_an_activation_go_into_the_layer_before_them(net, layer):
    y = net.weights(6) * layer(net, net.input(1, 6, 6, 3)) - net.weights(1, 1, 1, 6)
    net.becomes(net.call("ReLU6", y / 3 + net.weights(1)), LAYERS[layer])


@each("layer", [conv, depthwise, dense])
@each("shape", [(6, 1), (6, 1, 1), (1, 6, 6, 6), (2, 1, 1, 6), (1, 1, 1, 1, 6)])
def test_a_constant_that_is_not_one_for_each_channel_stays_out(net, layer, shape):
    x = net.input(1, 6, 6, 3)
    net.stays(
        (layer(net, x) * net.weights(*shape), layer(net, x) + net.weights(*shape)), "FoldScale,FoldBias"
    )


def test_arithmetic_does_not_pass_a_fused_activation(net):
    y = dense(net, net.input(2, 4), activation="RELU")
    net.becomes(y + net.weights(6), "FULLY_CONNECTED ADD")


def test_the_layer_takes_over_the_activation_of_what_it_absorbs(net):
    y = net.binary("Add", dense(net, net.input(2, 4)), net.weights(6), activation="RELU")
    net.becomes(y, "FULLY_CONNECTED", "FoldBias")


@each("bias", [True, None])
@each("shape", [(), (4,), (1, 1, 4)])
def test_arithmetic_goes_into_the_dense_layer_after_it(net, bias, shape):
    x = (net.input(3, 2, 4) * net.weights(*shape) + net.weights(*shape)) / net.weights(*shape) - 2
    net.becomes(dense(net, x, bias=bias, activation="RELU"), "FULLY_CONNECTED")


@each("operator", ["Mul", "Add"])
@each("miss", ["by row", "widens", "activated", "other user", "cut into other rows"])
def test_other_arithmetic_stays_before_a_dense_layer(net, operator, miss):
    x = net.input(4, 1 if miss == "widens" else 4)
    operand = net.weights(4, 1) if miss == "by row" else net.weights(4)
    y = net.binary(operator, x, operand, activation="RELU" if miss == "activated" else "NONE")
    cut = miss == "cut into other rows"
    z = net.call("FullyConnected", y, net.weights(6, 8), None, shape=(2, 6)) if cut else dense(net, y)
    net.stays((z, y) if miss == "other user" else z, "FoldInputScale,FoldInputBias")


def test_shared_weights_do_not_take_an_input_scale(net):
    x, weights = net.input(2, 4), net.weights(6, 4)
    net.stays((dense(net, x * 3, weights), dense(net, x, weights)), "FoldInputScale")


@each("layers", [(conv, conv), (depthwise, depthwise), (dense, unbiased)])
def test_parallel_layers_merge(net, layers):
    x = net.input(1, 6, 6, 3)
    net.becomes(layers[0](net, x) + layers[1](net, x), LAYERS[layers[0]], "MergeParallelLayers")


@each("options", [{"size": 1}, {"dilation_w_factor": 2}, {"activation": "RELU"}])
def test_unlike_parallel_layers_stay(net, options):
    x = net.input(1, 6, 6, 3)
    net.stays(conv(net, x) + conv(net, x, **options), "MergeParallelLayers")


def test_layers_of_two_inputs_stay(net):
    net.stays(dense(net, net.input(2, 4)) + dense(net, net.input(2, 4)), "MergeParallelLayers")


@each("operator", ["Add", "Sub", "Mul", "Div"])
@each("activation", ["ReLU", "ReLU6", "ReLUN1To1"])
def test_an_activation_fuses(net, operator, activation):
    y = net.binary(operator, net.input(4, 8), net.weights(8))
    net.becomes(net.call(activation, y), operator.upper(), "FuseActivation")


def test_an_activation_stays_where_no_kernel_would_apply_it(net):
    x = net.input(2, 4)
    shared = x + x
    joined = net.call("Concatenation", x, x, shape=(4, 4), axis=0)
    twice = net.call("ReLUN1To1", dense(net, x, activation="RELU6"))
    outputs = net.call("ReLU", shared), shared, net.call("ReLU", joined), net.call("Tanh", x * x), twice
    net.stays(outputs, "FuseActivation")


def test_an_activation_unfuses(net):
    net.becomes(dense(net, net.input(2, 4), activation="RELU6"), "FULLY_CONNECTED RELU6", "UnfuseActivation")


@each(("low", "high", "left"), [(0, 6, "RELU6"), (-1, 1, "RELU_N1_TO_1"), (0, 5, "MINIMUM MAXIMUM")])
def test_a_minimum_and_a_maximum_fuse_where_the_format_has_that_range(net, low, high, left):
    y = net.call("Maximum", net.call("Minimum", net.input(4, 8) * 3, high), low)
    net.becomes(y, f"MUL {left}", "FuseClip")


def test_a_minimum_joins_a_fused_relu(net):
    net.becomes(net.call("Minimum", conv(net, net.input(1, 4, 4, 3), activation="RELU"), 6), "CONV_2D")


def test_prelu_fuses(net):
    x = net.input(1, 3, 3, 4)
    net.becomes(net.call("ReLU", x) + (x - net.call("Abs", x)) * net.weights(1, 1, 4) * 0.5, "PRELU")


def erf_gate(net, x):
    return net.call("Custom", x, more='custom_code: "Erf"') + 1


def gelu(x):
    return x * (1 + np.vectorize(math.erf, otypes=[x.dtype])(x / np.float32(2**0.5))) / 2


def test_gelu_fuses_round_a_custom_erf(net):
    x = net.input(2, 8)
    net.becomes(x * 0.5 * erf_gate(net, x * 0.5**0.5), "GELU", expected=gelu)


@each(("weight_ratio", "bias_ratio"), [(0.5**0.5, 0.5**0.5), (0.707, 0.5**0.5), (0.5**0.5, 1)])
def test_gelu_fuses_from_two_copies_of_a_layer(net, weight_ratio, bias_ratio):
    x, weights, bias = net.input(2, 4), np.float32(net.random.normal(size=(6, 4))), np.float32(range(6))
    layer = dense(net, x, net.constant(weights), net.constant(bias))
    y = layer * erf_gate(
        net, dense(net, x, net.constant(weights * weight_ratio), net.constant(bias * bias_ratio))
    )
    if weight_ratio == bias_ratio:
        net.becomes(y, "FULLY_CONNECTED GELU MUL", expected=lambda x: 2 * gelu(x @ weights.T + bias))
    else:
        net.stays(y, "FuseFoldedGelu")


@each(
    ("padding", "start", "shape"),
    [
        ("SAME", (0, 1, 1, 0), (1, 7, 7, 6)),
        ("SAME", (0, 0, 0, 2), (1, 8, 8, 3)),
        ("VALID", (0, 0, 1, 0), (1, 8, 7, 6)),
        ("VALID", (0, 0, 0, 1), (1, 9, 9, 2)),
    ],
)
def test_a_slice_goes_into_a_transposed_convolution(net, padding, start, shape):
    y = block(net, transposed(net, net.input(1, 4, 4, 3), padding, activation="RELU"), start, shape, "Slice")
    net.becomes(y, "TRANSPOSE_CONV", "FoldSliceIntoConvTranspose,ConstantFolding")


@each(("start", "shape"), [((0, 1, 1, 0), (1, 8, 8, 6)), ((0, 0, 0, 0), (1, 5, 5, 6))])
def test_a_slice_that_no_padding_gives_stays(net, start, shape):
    y = block(net, transposed(net, net.input(1, 4, 4, 3), "VALID"), start, shape)
    net.stays(y, "FoldSliceIntoConvTranspose")


@each(("stride", "left"), [(1, "NEG"), (-1, "STRIDED_SLICE NEG")])
def test_a_strided_slice_goes_only_if_it_moves_nothing(net, stride, left):
    bounds = map(net.integers, ([0], [0], [stride]))
    y = net.call("StridedSlice", net.input(3, 4), *bounds, begin_mask=1, end_mask=1)
    net.becomes(net.call("Neg", y), left)


@each(("dividend", "left"), [(1, "RSQRT"), (2, "RSQRT MUL")])
def test_dividing_by_a_root_becomes_rsqrt(net, dividend, left):
    y = net.binary("Div", dividend, net.call("Sqrt", net.input(2, 4) + 5))
    net.becomes(y, f"ADD {left}", "FuseRsqrt")


def test_a_root_with_another_user_stays(net):
    x = net.input(2, 4)
    root = net.call("Sqrt", x)
    net.stays((x / root, root), "FuseRsqrt")


@each(
    ("passes", "left"),
    [
        (None, "DENSIFY DEQUANTIZE ADD"),
        ("FoldDequantize", "DENSIFY DEQUANTIZE ADD"),
        ("FoldDensify", "DEQUANTIZE ADD"),
        ("FoldDensify,FoldDequantize", "ADD"),
    ],
)
def test_compressed_weights_expand_only_on_request(net, passes, left):
    sparse = net.constant([[0, 1.5, 0], [2, 0, -3]], "FLOAT16", "make_sparse: true")
    whole = net.call("Densify", sparse, result=net.operand((2, 3), "FLOAT16"))
    net.becomes(net.input(2, 3) + net.call("Dequantize", whole), left, passes)


def fake_quant(net, x):
    return net.call("FakeQuant", x, min=0, max=1, num_bits=8)


def round_trip(net, x):
    stored = net.operand(x.shape, "UINT8", "quant { scale: 0.25 zero_point: 128 }")
    return net.call("Dequantize", net.call("Quantize", x, result=stored))


@each("rounded", [fake_quant, round_trip])
def test_fake_quantisation_goes_only_on_request(net, rounded):
    y = net.call("Neg", rounded(net, net.input(2, 4)))
    net.stays(y, None)
    after, _ = net.optimised(y, "EliminateFakeQuantization", "tflite")
    feed, results = litert(after)
    assert_close(results, [-x for x in feed.values()], 0)


@each(("addend", "modulus", "axis"), [(5, 5, 0), (4, 5, 0), (5, 4, 0), (5, 5, 1)])
def test_the_guard_of_a_gather_goes_only_on_request(net, addend, modulus, axis):
    def integer(operator, x, number):
        return net.call(operator, x, net.integers(number), result=net.operand(x.shape, "INT32"))

    index = integer("FloorMod", integer("Add", net.input(3, kind="INT32"), addend), modulus)
    y = net.call("Gather", net.input(5, 6), index, shape=[(3, 6), (5, 3)][axis], axis=axis)
    net.stays(y, None)
    if (addend, modulus, axis) == (5, 5, 0):
        net.becomes(y, "GATHER", "EliminateGatherGuard")
    else:
        net.stays(y, "EliminateGatherGuard")


def custom(net, code, *operands, **result):
    return net.call("Custom", *operands, more=f'custom_code: "{code}"', **result)


def test_custom_operators_resolve(net):
    wide = custom(net, "BroadcastTo", net.input(3), net.integers([2, 3]), shape=(2, 3))
    after, _ = net.optimised(custom(net, "AddV2", wide, net.input(2, 3)), "ResolveCustomOps", "tflite")
    feed, results = litert(after)
    assert_close(results, [sum(feed.values())], 0)


@each(("code", "sizes"), [("MatMul", (3, 3)), ("AddV2", (2, 2))])
def test_a_custom_operator_that_is_unknown_or_does_not_fit_stays(net, code, sizes):
    net.stays(custom(net, code, net.input(3, 3), net.input(*sizes)), "ResolveCustomOps")

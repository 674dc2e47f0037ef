import numpy as np
import pytest
from convolutions import KINDS, LEGACY_CONVERSIONS, WEIGHT_SHAPES, Chain, convolution, image, onnx_convolution
from harness import Case, declines, fires, integers, parameter, weights
from openvino import opset7 as ops

DILATE = "DilatedConvolutionConverter"
KIND = {name: kind for kind, name in LEGACY_CONVERSIONS.items()}


def in_blocks(kind="Convolution", channels=4, window=None, **changes):
    """A convolution between SpaceToBatch and BatchToSpace. A list may be given as a node."""
    lists = {
        "blocks": [1, 1, 2, 3],
        "pads_begin": [0, 0, 2, 3],
        "pads_end": [0, 0, 3, 3],
        "second_blocks": [1, 1, 2, 3],
        "crops_begin": [0, 0, 0, 1],
        "crops_end": [0, 0, 1, 0],
    } | changes
    operands = [integers(entries) if isinstance(entries, list) else entries for entries in lists.values()]
    batched = ops.space_to_batch(parameter([2, channels, 7, 6]), *operands[:3])
    return ops.batch_to_space(convolution(kind, batched, **(window or {})), *operands[3:])


@fires(DILATE, count=1)
@pytest.mark.parametrize("kind", KINDS[:2])
@pytest.mark.parametrize("auto_pad", ["explicit", "valid"])
def test_blocks_become_dilations(kind, auto_pad):
    def inspect(file):
        saved = {key: text.replace(" ", "") for key, text in file.attributes(kind).items()}
        assert (saved["dilations"], saved["pads_begin"], saved["pads_end"]) == ("2,3", "2,2", "2,3")

    return Case(in_blocks(kind, window={"auto_pad": auto_pad}), layers=[kind], inspect=inspect)


@declines(DILATE)
@pytest.mark.parametrize(
    "spoilt",
    [
        {"window": {"strides": (2, 1)}},
        {"window": {"dilations": (2, 1)}},
        {"window": {"pads": (0, 0, 1, 0)}},
        {"window": {"auto_pad": "same_upper"}},
        {"second_blocks": [1, 1, 3, 2]},
        {"channels": 8, "blocks": [1, 2, 2, 3], "second_blocks": [1, 2, 2, 3]},
        {"channels": 3, "pads_end": [0, 1, 3, 3]},
        {"crops_end": [0, 1, 1, 0]},
        {"crops_begin": [0, 0, 3, 0]},
    ],
    ids=str,
)
def test_what_is_no_dilated_convolution(spoilt):
    return in_blocks(**spoilt)


@declines(DILATE)
@pytest.mark.parametrize(
    "computed", ["blocks", "pads_begin", "pads_end", "second_blocks", "crops_begin", "crops_end"]
)
def test_a_computed_list(computed):
    return in_blocks(**{computed: parameter([4], np.int64)})


def blocks_in_tflite(operator, pad):
    size = (8 + 2 * pad) // 2
    chain = Chain(1, 8, 8, 4).then("SpaceToBatchND", [2, 2], [[pad, pad]] * 2, shape=(4, size, size, 4))
    chain.convolved(operator, size - 2)
    return chain.then(
        "BatchToSpaceND", [2, 2], [[0, 0]] * 2, shape=(1, 2 * size - 4, 2 * size - 4, 8)
    ).recipe()


@fires(DILATE)
@pytest.mark.parametrize("operator", ["CONV_2D", "DEPTHWISE_CONV_2D"])
@pytest.mark.parametrize("pad", [0, 2], ids=["valid", "same"])
def test_dilations_in_tflite(operator, pad):
    return Case(blocks_in_tflite(operator, pad), layers=[operator])


@declines(DILATE)
def test_pads_that_tflite_cannot_spell():
    return blocks_in_tflite("CONV_2D", 1)


def with_bias(name, layer, **expectations):
    """Only a legacy layer takes a bias, so two addends become one where the conversion has happened."""
    twice = ops.add(ops.add(layer, weights(6, 1, 1)), weights(1))
    fusion = "DeconvAddFusion" if "Deconvolution" in name else "ConvAddFusion"
    return Case(twice, then=[fusion], layers=[KIND[name], "Add"], **expectations)


@fires(list(KIND), count=1)
@pytest.mark.parametrize(
    "window", [{"pads": (1, 0, 2, 1), "dilations": (1, 2)}, {"auto_pad": "same_lower"}], ids=str
)
def test_a_legacy_layer_keeps_the_window(name, window):
    return with_bias(name, convolution(KIND[name], strides=(2, 1), **window))


@fires(list(KIND), count=1)
def test_computed_weights(name):
    return with_bias(name, convolution(KIND[name], image(), parameter(WEIGHT_SHAPES[KIND[name]])))


@fires("ConvertGroupConvolution", layers=["Reshape", "GroupConvolution"])
def test_weights_that_were_reshaped_into_groups():
    filters = ops.reshape(parameter([6, 2, 3, 3]), integers([2, 3, 2, 3, 3]), False)
    return convolution("GroupConvolution", image(), filters)


@fires(["ConvertDeconvolution", "ConvertGroupDeconvolution"], count=1)
@pytest.mark.parametrize("sized", [False, True])
def test_a_legacy_layer_keeps_the_size_of_its_result(name, sized):
    more = (
        {"output_shape": integers([14, 12]), "auto_pad": "same_upper"}
        if sized
        else {"output_padding": (1, 0)}
    )
    return with_bias(name, convolution(KIND[name], strides=(2, 2), **more))


@declines(["ConvertDeconvolution", "ConvertGroupDeconvolution"])
def test_a_computed_output_shape(name):
    return convolution(KIND[name], strides=(2, 2), output_shape=parameter([2], np.int64))


@declines(["ConvertGroupConvolution", "ConvertGroupDeconvolution"])
def test_weights_of_a_dynamic_shape(name):
    return convolution(KIND[name], image(), parameter([*WEIGHT_SHAPES[KIND[name]][:3], -1, 3]))


@declines(list(KIND))
def test_the_other_kinds(name):
    return [convolution(kind) for kind in KINDS if kind != KIND[name]]


@declines(list(KIND))
def test_onnx_has_no_legacy_layers(name):
    return onnx_convolution(KIND[name], "y = CONV(x, w, b)")


@fires(list(KIND), count=1)
def test_a_legacy_layer_is_not_converted_again(name):
    return Case(convolution(KIND[name]), then=[name], layers=[KIND[name]])

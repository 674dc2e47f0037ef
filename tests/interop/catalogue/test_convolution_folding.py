import numpy as np
import pytest
from convolutions import (
    KINDS,
    LEGACY_CONVERSIONS,
    WEIGHT_SHAPES,
    Chain,
    convolution,
    image,
    onnx_convolution,
    onnx_operator,
    reals,
)
from harness import Case, constant, declines, fires, integers, parameter, weights
from openvino import PartialShape
from openvino import opset7 as ops

SCALING = {f"{kind}MultiplyFusion": kind for kind in KINDS}
LEGACY = {
    "ConvMultiplyFusion": "Convolution",
    "ConvAddFusion": "Convolution",
    "DeconvAddFusion": "ConvolutionBackpropData",
}
KIND = SCALING | LEGACY
ADDING = ["ConvAddFusion", "DeconvAddFusion"]
MULTIPLYING = [name for name in KIND if name not in ADDING]


def followed(name, layer=None, by=None, **attributes):
    """The pass's convolution, or `layer`, and then its arithmetic."""
    layer = convolution(KIND[name]) if layer is None else layer
    by = weights(6, 1, 1, dtype=layer.get_element_type().to_dtype()) if by is None else by
    return (ops.add if name in ADDING else ops.multiply)(layer, by, **attributes)


def prepared(name, graph, **expectations):
    return Case(graph, first=[LEGACY_CONVERSIONS[KIND[name]]] if name in LEGACY else [], **expectations)


@fires(MULTIPLYING, count=1)
@pytest.mark.parametrize("shape", [(), (1,), (6, 1, 1), (1, 6, 1, 1)])
def test_a_factor_moves_into_the_weights(name, shape):
    return prepared(name, followed(name, by=weights(*shape)), layers=[KIND[name]])


@fires(ADDING, count=2)
@pytest.mark.parametrize("group", ["", "Group"])
def test_two_addends_become_one_bias(name, group):
    """The file spells a legacy layer's bias as an Add."""
    kind = group + KIND[name]
    twice = followed(name, followed(name, convolution(kind), constant(0.5)))
    return Case(twice, first=[LEGACY_CONVERSIONS[kind]], layers=[kind, "Add"])


@fires("ConvMultiplyFusion", count=1)
@pytest.mark.parametrize("kind", KINDS[:2])
def test_the_bias_is_scaled_and_not_the_factor_squared(kind):
    biased = ops.add(convolution(kind), weights(6, 1, 1, low=5, high=9))
    return Case(
        followed("ConvMultiplyFusion", biased),
        first=[LEGACY_CONVERSIONS[kind], "ConvAddFusion"],
        layers=[kind, "Add"],
    )


@fires("DeconvAddFusion", first=["ConvertDeconvolution"], layers=["ConvolutionBackpropData", "Add"])
def test_a_bias_after_an_output_shape():
    return followed(
        "DeconvAddFusion",
        convolution(KINDS[2], strides=(2, 2), output_shape=integers([14, 12]), auto_pad="same_upper"),
    )


@declines(ADDING)
def test_a_public_layer_has_no_bias(name):
    return followed(name)


def scales_weights_of(kind, shape):
    def inspect(file):
        (product,) = [node for node in file.model().get_ops() if node.get_type_name() == "Multiply"]
        assert product.output(0).shape == shape
        assert file.model().get_result().input_value(0).get_node().get_type_name() == kind

    return inspect


@fires(list(SCALING))
def test_computed_weights_are_multiplied(name):
    kind = KIND[name]
    layer = convolution(kind, image(), parameter(WEIGHT_SHAPES[kind]))
    return Case(
        followed(name, layer), layers=["Multiply", kind], inspect=scales_weights_of(kind, WEIGHT_SHAPES[kind])
    )


@fires("ConvolutionMultiplyFusion", layers=["Convert", "Multiply", "Convolution"])
def test_compressed_weights():
    filters = ops.convert(weights(6, 4, 3, 3, dtype=np.float16), "f32")
    return followed("ConvolutionMultiplyFusion", convolution("Convolution", image(), filters))


def regrouped(x, *shape):
    return ops.reshape(x, integers(shape), False)


@fires("GroupConvolutionMultiplyFusion", layers=["Multiply", "Reshape", "GroupConvolution"])
@pytest.mark.parametrize(
    ("source", "scaled"), [((6, 2, 3, 3), (6, 2, 3, 3)), ((4, 3, 3, 3), (2, 3, 2, 3, 3))]
)
def test_the_factor_goes_before_a_reshape_that_keeps_the_filters(source, scaled):
    layer = convolution("GroupConvolution", image(), regrouped(parameter(source), 2, 3, 2, 3, 3))
    return Case(
        followed("GroupConvolutionMultiplyFusion", layer),
        inspect=scales_weights_of("GroupConvolution", scaled),
    )


@fires("GroupConvolutionMultiplyFusion", layers=["Multiply", *["Reshape", "GroupConvolution"] * 2])
def test_another_user_of_the_reshape_keeps_its_weights():
    x, filters = image(), regrouped(parameter([6, 2, 3, 3]), 2, 3, 2, 3, 3)
    first, second = (convolution("GroupConvolution", x, filters) for _ in range(2))
    return [followed("GroupConvolutionMultiplyFusion", first), second]


@fires("GroupConvolutionMultiplyFusion", layers=["GroupConvolution"])
def test_a_single_group():
    layer = convolution("GroupConvolution", image(), weights(1, 6, 4, 3, 3))
    return followed("GroupConvolutionMultiplyFusion", layer)


@fires(list(KIND), count=1)
@pytest.mark.parametrize("bias", ["", ", b"])
def test_in_onnx(name, bias):
    body = f"z = CONV(x, w{bias}) y = {'Add' if name in ADDING else 'Mul'}(c, z)"
    return Case(onnx_convolution(KIND[name], body, c=reals(6, 1, 1)), layers=[onnx_operator(KIND[name])])


@fires(list(KIND), count=1)
def test_computed_weights_and_bias_in_onnx(name):
    operator = "Add" if name in ADDING else "Mul"
    body = f"v = Neg(w) a = Neg(b) z = CONV(x, v, a) y = {operator}(z, c)"
    layers = ["Neg", "Neg", onnx_operator(KIND[name]), *(["Add"] if name in ADDING else ["Mul", "Mul"])]
    return Case(onnx_convolution(KIND[name], body, c=reals(6, 1, 1)), layers=layers)


def in_tflite(operator, arithmetic, shape=(8,)):
    layer = Chain(1, 8, 8, 4).convolved(operator, 8, "SAME")
    options = f"{arithmetic.lower()}_options {{ activation: NONE }}"
    return layer.then(arithmetic, reals(*shape), options=options).recipe()


@fires(["ConvolutionMultiplyFusion", "ConvMultiplyFusion", "ConvAddFusion"], layers=["CONV_2D"])
def test_channels_last(name):
    return in_tflite("CONV_2D", "Add" if name in ADDING else "Mul")


@fires(
    ["GroupConvolutionMultiplyFusion", "ConvMultiplyFusion", "ConvAddFusion"], layers=["DEPTHWISE_CONV_2D"]
)
def test_depthwise(name):
    return in_tflite("DEPTHWISE_CONV_2D", "Add" if name in ADDING else "Mul")


@fires(["ConvolutionBackpropDataMultiplyFusion", "DeconvAddFusion"], layers=["TRANSPOSE_CONV"])
def test_transposed_channels_last(name):
    return in_tflite("TRANSPOSE_CONV", "Add" if name in ADDING else "Mul")


@declines("ConvolutionMultiplyFusion")
def test_axis_1_of_a_channels_last_image():
    return in_tflite("CONV_2D", "Mul", (8, 1, 1))


@declines(list(KIND))
@pytest.mark.parametrize("shape", [(6,), (6, 1), (2, 6, 1, 1), (1, 1, 6, 1, 1)])
def test_a_constant_that_is_not_for_the_channels(name, shape):
    layer = convolution(KIND[name], parameter([1, 4, 6, 6]), pads=(1, 1, 1, 1))
    return prepared(name, followed(name, layer, weights(*shape)))


@declines(list(KIND))
def test_a_convolution_with_another_user(name):
    layer = convolution(KIND[name])
    return prepared(name, [followed(name, layer), layer])


@declines(list(KIND))
def test_a_computed_operand(name):
    return prepared(name, followed(name, by=parameter([6, 1, 1])))


@declines(list(KIND))
def test_another_kind_of_broadcasting(name):
    return prepared(name, followed(name, by=weights(1, 6, 1, 1), auto_broadcast="pdpd"))


@declines(list(KIND))
@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32])
def test_integers(name, dtype):
    filters = constant(np.ones(WEIGHT_SHAPES[KIND[name]]), dtype)
    return prepared(name, followed(name, convolution(KIND[name], image(dtype), filters), constant(2, dtype)))


@declines(list(KIND))
@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_a_constant_that_is_not_finite(name, value):
    return prepared(name, followed(name, by=constant(value)))


@declines(MULTIPLYING)
def test_weights_that_would_overflow(name):
    filters = weights(*WEIGHT_SHAPES[KIND[name]], low=200, high=300, dtype=np.float16)
    return prepared(
        name, followed(name, convolution(KIND[name], image(np.float16), filters), constant(1000, np.float16))
    )


@declines(list(KIND))
def test_a_dynamic_number_of_channels(name):
    kind = KIND[name]
    shape = list(WEIGHT_SHAPES[kind])
    shape[KINDS.index(kind) // 2 + KINDS.index(kind) % 2] = -1
    return prepared(name, followed(name, convolution(kind, image(), parameter(shape)), constant(2)))


@declines(MULTIPLYING)
def test_weights_of_unknown_rank(name):
    return prepared(name, followed(name, convolution(KIND[name], image(), parameter(PartialShape.dynamic()))))


@declines("ConvMultiplyFusion")
def test_legacy_weights_of_a_dynamic_shape():
    layer = convolution("Convolution", image(), parameter([6, 4, -1, -1]))
    return prepared("ConvMultiplyFusion", followed("ConvMultiplyFusion", layer))


@declines([name for name in SCALING if "Backprop" in name])
def test_an_output_shape(name):
    return followed(
        name, convolution(KIND[name], strides=(2, 2), output_shape=integers([14, 12]), auto_pad="same_upper")
    )


@declines(list(SCALING))
def test_the_other_grouping(name):
    return followed(name, convolution(KINDS[KINDS.index(KIND[name]) ^ 1]))

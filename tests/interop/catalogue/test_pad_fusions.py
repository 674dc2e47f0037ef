import numpy as np
import pytest
from convolutions import KINDS, Chain, convolution, image, onnx_convolution, onnx_operator, reals
from harness import (
    CORE,
    CPU_SETTINGS,
    Case,
    Onnx,
    assert_same,
    constant,
    declines,
    fires,
    integers,
    model_of,
    parameter,
)
from openvino import opset7 as ops
from openvino import opset12

CONVOLUTIONS = [f"PadFusion{kind}" for kind in KINDS]
FORWARD, BACKWARD = CONVOLUTIONS[:2], CONVOLUTIONS[2:]
AVERAGE, MAXIMUM = POOLS = ["PadFusionAvgPool", "PadFusionMaxPool"]
FUSIONS = CONVOLUTIONS + POOLS
TO_CONVOLUTION = "ConvertPadToGroupConvolution"


def kind_of(name):
    return name.removeprefix("PadFusion")


def padded(x=None, before=(0, 0, 1, 0), after=(0, 0, 0, 1), mode="constant", value=0):
    x = image() if x is None else x
    if isinstance(value, int | float):
        value = constant(value, x.get_element_type().to_dtype())
    return ops.pad(x, integers(before), integers(after), mode, value)


def pool(
    name, x, kernel=(3, 3), strides=(1, 1), pads=(0, 0, 0, 0), exclude=False, rounding="floor", auto_pad=None
):
    if name == AVERAGE:
        return ops.avg_pool(x, strides, pads[:2], pads[2:], kernel, exclude, rounding, auto_pad)
    return ops.max_pool(x, strides, pads[:2], pads[2:], kernel, rounding, auto_pad)


def after(name, x, **window):
    """The layer that the pass moves a Pad into, with pads of its own that leave room for that."""
    if name == TO_CONVOLUTION:
        return x
    window = {"pads": (2, 3, 2, 3) if name in BACKWARD else (0, 1, 1, 0)} | window
    return pool(name, x, **window) if name in POOLS else convolution(kind_of(name), x, **window)


def source(name, x=None):
    x = image() if x is None else x
    return ops.relu(x) if name == MAXIMUM else x


def layers(name):
    return [kind_of(name), *(["ReLU"] if name == MAXIMUM else [])]


def has_pads(kind, *pads):
    def inspect(file):
        saved = file.attributes(kind)
        assert tuple(map(int, f"{saved['pads_begin']},{saved['pads_end']}".split(","))) == pads
        assert saved["auto_pad"] == "explicit"

    return inspect


@fires(FORWARD + POOLS, count=1)
@pytest.mark.parametrize("strides", [(1, 1), (2, 3)])
@pytest.mark.parametrize("value", [0, None])
def test_the_pads_add_up(name, strides, value):
    layer = after(name, padded(source(name, parameter([-1, 4, 7, 6])), value=value), strides=strides)
    return Case(layer, layers=layers(name), inspect=has_pads(kind_of(name), 1, 1, 1, 1))


@fires(BACKWARD, count=1)
@pytest.mark.parametrize(("strides", "left"), [((1, 1), (1, 3, 2, 2)), ((2, 3), (0, 3, 2, 0))])
def test_a_transposed_convolution_crops_a_stride_less_for_each_pad(name, strides, left):
    """OpenVINO's own fusion forgets the stride, so it gets the original with the padding done beforehand."""
    window = {"strides": strides, "output_padding": (strides[0] - 1, 0)}
    x = reals(1, 4, 7, 6)
    original = model_of(after(name, parameter([1, 4, 8, 7]), **window))
    wanted = CORE.compile_model(original, "CPU", CPU_SETTINGS)(np.pad(x, [(0, 0), (0, 0), (1, 0), (0, 1)]))
    return Case(
        after(name, padded(), **window),
        layers=layers(name),
        inspect=has_pads(kind_of(name), *left),
        inputs=[x],
        compare=lambda results, _: assert_same(results, [wanted[0]], 1e-5),
    )


@declines(BACKWARD)
def test_more_padding_than_is_cropped(name):
    return after(name, padded(), strides=(2, 2), pads=(1, 1, 1, 1))


@declines(BACKWARD)
def test_an_output_shape(name):
    return after(name, padded(), output_shape=integers([6, 5]), auto_pad="same_upper")


@fires(FORWARD + POOLS)
@pytest.mark.parametrize("auto_pad", ["same_upper", "same_lower", "valid"])
def test_automatic_pads_are_resolved(name, auto_pad):
    return Case(after(name, padded(source(name)), strides=(2, 2), auto_pad=auto_pad), layers=layers(name))


@fires(FORWARD)
def test_a_dilated_convolution_with_automatic_pads(name):
    return Case(
        after(name, padded(), strides=(2, 1), dilations=(2, 3), auto_pad="same_lower"), layers=layers(name)
    )


@declines(FORWARD + POOLS)
def test_automatic_pads_of_a_dynamic_size(name):
    return after(name, padded(source(name, parameter([1, 4, -1, 6]))), strides=(2, 2), auto_pad="same_upper")


@declines([*FUSIONS, TO_CONVOLUTION])
@pytest.mark.parametrize(
    "spoilt",
    [
        {"mode": "reflect", "value": None},
        {"mode": "edge", "value": None},
        {"value": 1},
        {"before": (1, 0, 1, 0)},
    ],
    ids=str,
)
def test_a_pad_of_another_kind(name, spoilt):
    return after(name, padded(source(name), **spoilt))


@declines([*FUSIONS, TO_CONVOLUTION])
def test_padded_channels(name):
    return after(name, padded(source(name, parameter([1, 3, 7, 6])), after=(0, 1, 0, 1)))


@declines([*FUSIONS, TO_CONVOLUTION])
def test_a_computed_fill_value(name):
    return after(name, padded(source(name), value=parameter([])))


@declines([*FUSIONS, TO_CONVOLUTION])
def test_computed_pads(name):
    return after(name, ops.pad(source(name), parameter([4], np.int64), integers([0, 0, 1, 1]), "constant"))


@declines([*FUSIONS, TO_CONVOLUTION])
def test_a_negative_pad(name):
    return after(name, opset12.pad(source(name), integers([0, 0, 0, -1]), integers([0, 0, 0, 1]), "constant"))


@declines(FUSIONS)
def test_a_pad_with_another_user(name):
    pad = padded(source(name))
    return [after(name, pad), pad]


@fires(AVERAGE, layers=["AvgPool"])
def test_an_average_without_pads_starts_to_count_them():
    def counts_pads(file):
        assert file.attributes("AvgPool")["exclude-pad"] == "false"

    return Case(pool(AVERAGE, padded(), exclude=True), inspect=counts_pads)


@declines(AVERAGE)
def test_an_average_that_leaves_out_pads_of_its_own():
    return after(AVERAGE, padded(), exclude=True)


@fires(POOLS)
def test_rounding_up_that_adds_no_window(name):
    return Case(after(name, padded(source(name)), strides=(2, 1), rounding="ceil"), layers=layers(name))


@declines(AVERAGE)
def test_an_average_that_overhangs():
    return pool(AVERAGE, padded(), strides=(2, 2), rounding="ceil")


@fires(MAXIMUM, layers=layers(MAXIMUM))
def test_a_maximum_that_overhangs():
    return pool(MAXIMUM, padded(source(MAXIMUM)), strides=(2, 2), rounding="ceil")


@declines(MAXIMUM)
def test_a_last_window_that_starts_in_the_pad():
    return pool(MAXIMUM, padded(source(MAXIMUM), (0, 0, 0, 0), (0, 0, 0, 1)), strides=(1, 3), rounding="ceil")


@declines(POOLS)
def test_pads_as_large_as_the_kernel(name):
    return after(name, padded(source(name), before=(0, 0, 0, 2)))


@declines(MAXIMUM)
@pytest.mark.parametrize(
    "data", [lambda x: x, lambda x: ops.clamp(x, -1, 6)], ids=["any", "clamped below zero"]
)
def test_zeros_can_win_a_maximum(data):
    return after(MAXIMUM, padded(data(image())))


@fires(MAXIMUM, layers=["MaxPool"], inputs=[-np.arange(1, 169).reshape(1, 4, 7, 6)])
@pytest.mark.parametrize("value", [-np.inf, float(np.finfo(np.float32).min)])
def test_a_fill_value_that_never_wins(value):
    return after(MAXIMUM, padded(value=value))


@fires(MAXIMUM, layers=["Clamp", "MaxPool"])
def test_zeros_around_clamped_data():
    return after(MAXIMUM, padded(ops.clamp(image(), 0, 6)))


@fires(MAXIMUM, layers=["MaxPool"])
def test_zeros_around_unsigned_data():
    return after(MAXIMUM, padded(image(np.uint8)))


@fires(TO_CONVOLUTION, layers=["GroupConvolution"])
@pytest.mark.parametrize("shape", [(-1, 4, 7, 6), (2, 1, 5, 5), (1, 2, 3, 4, 5)])
@pytest.mark.parametrize("value", [0, None])
def test_a_pad_becomes_a_convolution(shape, value):
    spatial = len(shape) - 2
    return padded(parameter(list(shape)), (0, 0, *range(spatial, 0, -1)), (0, 0, *[1] * spatial), value=value)


@declines(TO_CONVOLUTION)
@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((1, 4, 7), np.float32),
        ((1, -1, 7, 6), np.float32),
        ((1, 4, 7, 6), np.int32),
        ((1, 2) * 3, np.float32),
    ],
)
def test_what_no_convolution_takes(shape, dtype):
    pads = (0, 0, *[1] * (len(shape) - 2))
    return padded(parameter(list(shape), dtype), pads, pads)


@fires(CONVOLUTIONS, count=1)
@pytest.mark.parametrize(
    "window", ["pads = [2, 2, 2, 2], strides = [2, 1]", 'auto_pad = "SAME_UPPER"', 'auto_pad = "SAME_LOWER"']
)
def test_convolutions_in_onnx(name, window):
    kind = kind_of(name)
    graph = onnx_convolution(
        kind,
        'z = Pad(x, pads, "", axes) y = CONV(z, w, b)',
        window,
        pads=np.array([1, 0, 0, 1]),
        axes=np.array([-1, 2]),
    )
    return Case(graph, layers=[onnx_operator(kind)])


def padded_in_onnx(last, width=6):
    text = (
        f"g (float[1,4,7,{width}] x) => (float[1,4,?,?] y) {{ r = Relu(x) z = Pad(r, pads) y = {last}(z) }}"
    )
    return Onnx(text, weights={"pads": np.array([0, 0, 1, 1, 0, 0, 0, 1])})


@fires([*POOLS, TO_CONVOLUTION])
def test_pools_and_lone_pads_in_onnx(name):
    last = {AVERAGE: "AveragePool", MAXIMUM: "MaxPool"}.get(name)
    if last is None:
        return Case(padded_in_onnx("Neg"), layers=["Relu", "Conv", "Neg"])
    return Case(padded_in_onnx(f"{last}<kernel_shape = [2, 2], dilations = [1, 2]>"), layers=["Relu", last])


@declines(MAXIMUM)
def test_a_dilated_window_that_steps_over_the_data():
    return padded_in_onnx("MaxPool<kernel_shape = [2, 2], dilations = [1, 2]>", width=1)


def padded_in_tflite(before, after, chain=None):
    size = 8 + before + after
    pads = [[0, 0], [before, after], [before, after], [0, 0]]
    return (chain or Chain(1, 8, 8, 4)).then("Pad", pads, shape=(1, size, size, 4))


TFLITE_OPERATORS = dict(zip(FORWARD, ["CONV_2D", "DEPTHWISE_CONV_2D"], strict=True))


@fires(FORWARD)
@pytest.mark.parametrize(("before", "stride"), [(1, 1), (0, 2)])
def test_pads_that_tflite_calls_same(name, before, stride):
    operator = TFLITE_OPERATORS[name]
    return Case(
        padded_in_tflite(before, 1).convolved(operator, 8 // stride, stride=stride).recipe(),
        layers=[operator],
    )


@declines(FORWARD)
def test_pads_that_tflite_cannot_spell(name):
    return padded_in_tflite(1, 1).convolved(TFLITE_OPERATORS[name], 4, stride=2).recipe()


@fires("PadFusionConvolutionBackpropData", layers=["TRANSPOSE_CONV"])
def test_a_transposed_convolution_in_tflite():
    return padded_in_tflite(1, 1).convolved("TRANSPOSE_CONV", 10, "SAME").recipe()


@fires(MAXIMUM, layers=["RELU", "MAX_POOL_2D"])
def test_a_maximum_in_tflite():
    window = "padding: VALID stride_w: 2 stride_h: 2 filter_width: 3 filter_height: 3"
    pad = padded_in_tflite(0, 1, Chain(1, 8, 8, 4).then("ReLU"))
    return pad.then("MaxPool2D", options=f"maxpool2d_options {{ {window} }}", shape=(1, 4, 4, 4)).recipe()

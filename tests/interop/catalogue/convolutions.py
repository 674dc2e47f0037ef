"""Each kind of convolution, in each format, from four channels to six."""

import numpy as np
from formulas import operand_text, operation_text
from harness import Onnx, Recipe, parameter, weights
from openvino import opset7 as ops

WEIGHT_SHAPES = {
    "Convolution": (6, 4, 3, 3),
    "GroupConvolution": (2, 3, 2, 3, 3),
    "ConvolutionBackpropData": (4, 6, 3, 3),
    "GroupConvolutionBackpropData": (2, 2, 3, 3, 3),
}
KINDS = list(WEIGHT_SHAPES)
LEGACY_CONVERSIONS = dict(
    zip(
        KINDS,
        [
            "ConvertConvolution",
            "ConvertGroupConvolution",
            "ConvertDeconvolution",
            "ConvertGroupDeconvolution",
        ],
        strict=True,
    )
)


def image(dtype=np.float32):
    return parameter([1, 4, 7, 6], dtype)


def convolution(kind, x=None, filters=None, strides=(1, 1), pads=(0, 0, 0, 0), dilations=(1, 1), **more):
    make = {
        "Convolution": ops.convolution,
        "GroupConvolution": ops.group_convolution,
        "ConvolutionBackpropData": ops.convolution_backprop_data,
        "GroupConvolutionBackpropData": ops.group_convolution_backprop_data,
    }[kind]
    x = image() if x is None else x
    if filters is None:
        filters = weights(*WEIGHT_SHAPES[kind], dtype=x.get_element_type().to_dtype())
    return make(x, filters, strides, pads_begin=pads[:2], pads_end=pads[2:], dilations=dilations, **more)


def reals(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(np.float32)


def onnx_operator(kind):
    return "ConvTranspose" if "Backprop" in kind else "Conv"


def onnx_convolution(kind, body, attributes="", **constants):
    """`body` goes from x to y, and has CONV for the operator and w and b for its weights and bias."""
    shape = WEIGHT_SHAPES[kind]
    grouped = kind.startswith("Group")
    listed = ", ".join(filter(None, [f"group = {2 if grouped else 1}", attributes]))
    body = body.replace("CONV", f"{onnx_operator(kind)}<{listed}>")
    filters = reals(*((shape[0] * shape[1], *shape[2:]) if grouped else shape))
    return Onnx(
        f"g (float[1,4,7,6] x) => (float[1,6,?,?] y) {{ {body} }}",
        weights={"w": filters, "b": reals(6), **constants},
    )


class Chain:
    """A recipe whose operators follow one another, from one image."""

    def __init__(self, *shape):
        self.shape, self.last, self.count = shape, "input", 0
        self.text = operand_text("input", shape)

    def named(self, shape, values=None):
        self.count += 1
        self.text += operand_text(f"t{self.count}", shape, values)
        return f"t{self.count}"

    def then(self, kind, *operands, options="", shape=None):
        """An operand of None is the result so far. Without one, that comes first."""
        if all(operand is not None for operand in operands):
            operands = (None, *operands)
        names = [self.last if o is None else self.named(np.shape(o), np.array(o)) for o in operands]
        self.shape = shape or self.shape
        self.last = self.named(self.shape)
        self.text += operation_text(kind, names, self.last, options)
        return self

    def convolved(self, operator, size, padding="VALID", stride=1, groups=1):
        """`size` is the result's height and width."""
        window = f"padding: {padding} stride_w: {stride} stride_h: {stride} activation: NONE"
        shape = (self.shape[0], size, size, 8)
        if operator == "CONV_2D":
            return self.then(
                "Conv2D",
                reals(8, 3, 3, 4 // groups),
                reals(8),
                options=f"conv2d_options {{ {window} }}",
                shape=shape,
            )
        if operator == "DEPTHWISE_CONV_2D":
            options = f"depthwiseconv2d_options {{ {window} depth_multiplier: 2 }}"
            return self.then("DepthwiseConv2D", reals(1, 3, 3, 8), reals(8), options=options, shape=shape)
        options = f"transpose_conv_options {{ {window} }}"
        return self.then("TransposeConv", shape, reals(8, 3, 3, 4), None, options=options, shape=shape)

    def recipe(self):
        return Recipe(f'{self.text}input: "input" output: "{self.last}"')

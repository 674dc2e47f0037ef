"""Each row of the OpenVINO format: a round trip keeps the layer, and graft computes what OpenVINO does."""

import numpy as np
import openvino as ov
import pytest
from catalogue.harness import assert_same, constant, integers, parameter, saved, weights
from judge import graft
from openvino import opset1 as v1
from openvino import opset3 as v3
from openvino import opset4 as v4
from openvino import opset5 as v5
from openvino import opset7 as v7
from openvino import opset8 as v8
from openvino import opset12 as v12
from openvino import opset14 as v14
from openvino import opset15 as v15
from openvino import opset16 as v16
from openvino.utils.node_factory import NodeFactory
from openvino_judge import assert_graft_computes, copied


def x(*shape, dtype=np.float32):
    return parameter(shape or [2, 3, 4], dtype)


def image():
    return x(2, 4, 7, 6)


def whole(*shape):
    """Integers of both signs."""
    return v1.subtract(parameter(shape or [2, 3, 4], np.int32), constant(3, np.int32))


def nothing():
    return ov.op.Constant(ov.Type.i64, ov.Shape([0]), [])


def flags():
    return parameter([2, 3, 4], bool)


def positive():
    return v1.abs(x())


def computed(*values):
    """Integers that are known only when the model runs."""
    return v1.add(v1.minimum(parameter([len(values)], np.int64), integers(0)), integers(values))


def layer(opset, kind, *inputs, **attributes):
    return NodeFactory(f"opset{opset}").create(kind, [node.output(0) for node in inputs], attributes)


def compressed(*shape):
    return v1.convert(weights(*shape, dtype=np.float16), np.float32)


def window(rank=2, **settings):
    return {"strides": [2] * rank, "pads_begin": [1] * rank, "pads_end": [0] * rank} | settings


def dilated(rank=2, **settings):
    return window(rank, **({"dilations": [1] * (rank - 1) + [2]} | settings))


def backprop(*inputs, **settings):
    kind = "GroupConvolution" if len(inputs[1].shape) == 5 else "Convolution"
    return layer(1, kind + "BackpropData", *inputs, **dilated(**({"output_padding": [0, 0]} | settings)))


def pool(opset, kind, data=None, **settings):
    extra = {"exclude-pad": True} if kind == "AvgPool" else {}
    return layer(opset, kind, data or image(), **window(**({"kernel": [3, 2]} | extra | settings))).output(0)


def attention(*more, causal=False):
    heads = [x(2, 3, 5, 4) for _ in range(3)]
    return layer(13, "ScaledDotProductAttention", *heads, *more, causal=causal)


def statistics():
    return weights(4), weights(4, seed=1), weights(4, seed=2), weights(4, low=0.5)


def strided(data, begin, end, strides, **masks):
    lists = map(integers, (begin, end, strides))
    return v1.strided_slice(data, *lists, **({"begin_mask": [0] * 3, "end_mask": [0] * 3} | masks))


UNARY = ["Abs", "Negative", "Sign", "Exp", "Erf", "Sin", "Cos", "Floor"]
UNARY += ["Ceiling", "Relu", "Sigmoid", "Tanh", "HSwish", "SoftPlus", "Mish", "HSigmoid"]
UNARY += ["Tan", "Atan", "Sinh", "Cosh", "Asinh", "SoftSign", "IsNaN", "IsInf"]
BINARY = ["Add", "Subtract", "Multiply", "Divide", "SquaredDifference", "Minimum", "Maximum"]
BINARY += ["Mod", "FloorMod", "Equal", "Less", "LessEqual", "Greater", "GreaterEqual"]
REDUCTIONS = ["ReduceMean", "ReduceSum", "ReduceProd", "ReduceMin", "ReduceMax", "ReduceL1", "ReduceL2"]
AUTO_PADS = ["explicit", "same_upper", "same_lower", "valid"]

HELD = {
    **{kind: lambda kind=kind: layer(10, kind, x()) for kind in UNARY},
    **{kind: lambda kind=kind: layer(1, kind, x(), x(3, 1)) for kind in BINARY},
    **{kind: lambda kind=kind: layer(4, kind, x(), integers([0, -1])) for kind in REDUCTIONS},
    **{kind: lambda kind=kind: layer(1, kind, positive()) for kind in ("Sqrt", "Log")},
    **{kind: lambda kind=kind: layer(4, kind, v1.sigmoid(x())) for kind in ("Asin", "Acos", "Atanh")},
    **{
        kind: lambda kind=kind: layer(13, kind, whole(), whole(4))
        for kind in ("BitwiseAnd", "BitwiseOr", "BitwiseXor")
    },
    "BitwiseNot": lambda: layer(13, "BitwiseNot", whole()),
    **{
        f"{kind} of booleans": lambda kind=kind: layer(13, kind, flags(), v1.less(x(4), constant(0)))
        for kind in ("BitwiseAnd", "BitwiseOr", "BitwiseXor")
    },
    "BitwiseNot of booleans": lambda: layer(13, "BitwiseNot", flags()),
    "Acosh": lambda: v4.acosh(v1.cosh(x())),
    "Selu": lambda: v1.selu(x(), constant([1.5]), constant([1.1])),
    "ConvertLike": lambda: v1.convert_like(whole(), x()),
    "CumSum": lambda: v3.cum_sum(x(), integers(-1), True, True),
    "GroupNormalization": lambda: v12.group_normalization(image(), weights(4), weights(4, seed=1), 2, 0.01),
    "Attention": lambda: [
        attention(),
        attention(causal=True),
        attention(x(5, 5)),
        attention(constant(0), constant(0.2)),
        attention(constant(0), x(1)),
        attention(x(5, 5), x(1)),
    ],
    **{
        kind: lambda kind=kind: layer(1, kind, flags(), v1.less(x(), constant(0)))
        for kind in ("LogicalAnd", "LogicalOr", "LogicalXor")
    },
    "LogicalNot": lambda: v1.logical_not(flags()),
    "Identity": lambda: v16.identity(x()),
    "Power": lambda: v1.power(positive(), x()),
    "no broadcasting": lambda: v1.add(x(), x(), auto_broadcast="none"),
    "Select": lambda: v1.select(flags(), x(), x(4)),
    "Round": lambda: v5.round(v1.divide(v1.floor(x()), constant(2))),
    # The CPU plugin truncates whatever the layer says, so this is judged by its constant folding.
    "Divide floors integers": lambda: v1.add(
        x(3, dtype=np.int32), v1.divide(*(constant(n, np.int32) for n in ([-3, 3, -4], 2)))
    ),
    "Divide truncates": lambda: layer(1, "Divide", whole(), constant(2, np.int32), m_pythondiv=False),
    "Mod of integers": lambda: v1.mod(whole(), constant(2, np.int32)),
    "FloorMod of integers": lambda: v1.floor_mod(whole(), constant(2, np.int32)),
    "Convert": lambda: [v1.convert(x(), np.int32), v1.convert(whole(), bool)],
    "Elu": lambda: v1.elu(x(), 0.3),
    "HardSigmoid": lambda: v1.hard_sigmoid(x(), constant(1 / 6), constant(0.5)),
    "Swish": lambda: [v4.swish(x()), v4.swish(x(), constant(1.5))],
    "Gelu": lambda: [v3.gelu(x()), v7.gelu(x(), "erf"), v7.gelu(x(), "tanh")],
    "Clamp": lambda: [v1.clamp(x(), -0.1, 2.5), v1.clamp(x(), 0, np.inf)],
    "Clamp of integers": lambda: v1.clamp(whole(), -1.5, 0.5),
    "PReLU by channel": lambda: [v1.prelu(x(2, 3, 3), weights(3)), v1.prelu(x(2, 3, 3), compressed(3))],
    "PReLU by NumPy": lambda: [v1.prelu(x(), weights(*shape)) for shape in ([4], [1], [3, 1])],
    "ReduceSum keeps axes": lambda: v1.reduce_sum(x(), integers(1), True),
    "ReduceSum of no axes": lambda: v1.reduce_sum(v1.add(x(), weights(4)), nothing()),
    "ReduceLogical": lambda: [v1.reduce_logical_and(flags(), [0]), v1.reduce_logical_or(flags(), [0])],
    "MatMul": lambda: [v1.matmul(x(2, 4, 4), x(4, 4), a, b) for a in (False, True) for b in (False, True)],
    "MatMul of a list": lambda: v1.matmul(x(4), x(3, 4), True, True),
    "Einsum": lambda: v7.einsum([x(), x(4, 5)], "abc,cd->dba"),
    "SoftMax": lambda: [v1.softmax(x(), 1), v8.softmax(x(), -2), v5.log_softmax(x(), -1)],
    "BatchNormInference-1": lambda: v1.batch_norm_inference(image(), *statistics(), 0.01),
    "BatchNormInference-5": lambda: v5.batch_norm_inference(image(), *statistics(), 0.01),
    "ShapeOf": lambda: [v1.shape_of(x(-1, 2)), v3.shape_of(x())],
    "Reshape": lambda: [v1.reshape(x(), [0, -1], True), v1.reshape(x(-1, 6), [-1, 2], False)],
    "Squeeze": lambda: [v1.squeeze(x(1, 3, 1), [-1]), layer(1, "Squeeze", x(1, 3, 1)), v15.squeeze(x(1, 3))],
    "Unsqueeze": lambda: [v1.unsqueeze(x(), [0, -1]), v1.unsqueeze(x(), integers(1))],
    "Range-1": lambda: v1.range(parameter([], np.int64), integers(9), integers(2)),
    "Range-4": lambda: layer(
        4, "Range", constant(-3, np.int32), parameter([], np.int64), integers(2), output_type="i64"
    ),
    "Concat": lambda: v1.concat([x(), x(2, 1, 4), x()], -2),
    "Transpose": lambda: [v1.transpose(x(), [1, 2, 0]), v1.transpose(x(), nothing())],
    "Broadcast": lambda: v3.broadcast(x(3, 1), [2, 1, 4], broadcast_spec="bidirectional"),
    "Tile": lambda: [v1.tile(x(), [1, 2, 2]), v1.tile(x(), [2])],
    **{
        f"Pad {mode}": lambda mode=mode: v1.pad(x(), [0, 1, 2], [1, 2, 0], mode)
        for mode in ("constant", "edge", "reflect", "symmetric")
    },
    "Pad-12 crops": lambda: v12.pad(x(), [0, -1, 2], [1, 2, -1], "constant", constant(7)),
    "Pad by computed amounts": lambda: v1.pad(x(), computed(0, 1, 2), integers([1, 0, 0]), "edge"),
    "DepthToSpace": lambda: [v1.depth_to_space(x(1, 8, 2, 3), m, 2) for m in ("blocks_first", "depth_first")],
    "SpaceToDepth": lambda: v1.space_to_depth(x(1, 3, 4, 6), "blocks_first", 2),
    "ReverseSequence": lambda: v1.reverse_sequence(x(), integers([4, 2]), 0, 2),
    "Split": lambda: v1.split(x(), integers(-1), 2),
    "Split with an unused part": lambda: v1.split(x(), integers(1), 3).output(2),
    "VariadicSplit": lambda: [v1.variadic_split(x(), integers(2), sizes) for sizes in ([1, 3], [1, -1, 1])],
    "Slice": lambda: [v8.slice(x(), [-1, 0], [-9, 9], [-2, 2], [2, 1]), v8.slice(x(), [1], [2], [1])],
    "StridedSlice": lambda: strided(
        x(), [1, 2, -1], [0, 0, 0], [1, 1, -2], end_mask=[1, 1, 0], begin_mask=[0, 1, 0]
    ),
    "StridedSlice changes rank": lambda: strided(
        x(),
        [0, 0, 1],
        [0, 0, 2],
        [1, 1, 1],
        new_axis_mask=[1, 0, 0],
        ellipsis_mask=[0, 1, 0],
        shrink_axis_mask=[0, 0, 1],
    ),
    "Gather": lambda: [opset.gather(x(), computed(2, 0), integers(1)) for opset in (v1, v7, v8)],
    "Gather-8 from the end": lambda: v8.gather(x(), integers([[-1, 0]]), integers(-1)),
    "GatherElements": lambda: v8.gather_elements(x(2, 3), integers([[2, 0], [1, 1]]), 1),
    "GatherND": lambda: [v5.gather_nd(x(), integers([[1, 2]])), v8.gather_nd(x(), integers([[1], [2]]), 1)],
    "ScatterElementsUpdate-3": lambda: v3.scatter_elements_update(x(4), computed(3, 1), x(2), integers(0)),
    "ScatterElementsUpdate-12": lambda: v12.scatter_elements_update(x(4), [-1, 3], x(2), integers(0), "sum"),
    "ScatterNDUpdate-3": lambda: v4.scatter_nd_update(x(), integers([[1, 2]]), x(1, 4)),
    "ScatterNDUpdate-15": lambda: v15.scatter_nd_update(x(), integers([[1, -1]]), x(1, 4), "prod"),
    "NonZero": lambda: v3.non_zero(whole()),
    **{
        f"Convolution {mode}": lambda mode=mode: v1.convolution(
            image(), weights(3, 4, 2, 2), **dilated(auto_pad=mode)
        )
        for mode in AUTO_PADS
    },
    "Convolution in one axis": lambda: v1.convolution(x(1, 4, 9), weights(3, 4, 2), **dilated(1)),
    "GroupConvolution": lambda: v1.group_convolution(image(), weights(2, 3, 2, 3, 2), **dilated()),
    "GroupConvolution of one": lambda: v1.group_convolution(image(), weights(1, 3, 4, 3, 2), **dilated()),
    "GroupConvolution compressed": lambda: v1.group_convolution(
        image(), compressed(4, 1, 1, 3, 2), **dilated()
    ),
    **{
        f"Backprop {mode}": lambda mode=mode: backprop(image(), weights(4, 3, 3, 3), auto_pad=mode)
        for mode in AUTO_PADS
    },
    **{
        f"Backprop {mode} to a shape": lambda mode=mode: backprop(
            image(), weights(4, 3, 3, 3), integers([14, 12]), auto_pad=mode
        )
        for mode in AUTO_PADS
    },
    "Backprop output_padding": lambda: backprop(image(), weights(4, 3, 3, 3), output_padding=[1, 0]),
    "GroupBackprop": lambda: [backprop(image(), made(2, 2, 3, 3, 2)) for made in (weights, compressed)],
    **{
        f"{kind} {mode}": lambda kind=kind, mode=mode: pool(1, kind, auto_pad=mode)
        for kind in ("MaxPool", "AvgPool")
        for mode in AUTO_PADS
    },
    "MaxPool ceil": lambda: pool(1, "MaxPool", x(1, 2, -1, 6), rounding_type="ceil"),
    "MaxPool-8": lambda: pool(8, "MaxPool", dilations=[1, 2]),
    "MaxPool-14": lambda: pool(14, "MaxPool", dilations=[1, 1], pads_end=[2, 1], rounding_type="ceil_torch"),
    "AvgPool counts pads": lambda: pool(1, "AvgPool", **{"exclude-pad": False}),
    "AvgPool ceil": lambda: pool(1, "AvgPool", rounding_type="ceil"),
    "AvgPool ceil without pads": lambda: v1.avg_pool(image(), [2, 2], [0, 0], [0, 0], [2, 2], False, "ceil"),
    "AvgPool-14": lambda: v14.avg_pool(image(), [2, 2], [1, 1], [1, 1], [2, 2], True, "ceil_torch"),
    "AvgPool-16": lambda: pool(16, "AvgPool", dilations=[2, 1]),
}

PASSED_THROUGH = {
    "unknown layer": lambda: v1.grn(image(), 0.5),
    "pdpd broadcasting": lambda: v1.add(x(), x(2, 3, 1), auto_broadcast="pdpd"),
    "computed order": lambda: v1.transpose(x(), computed(2, 0, 1)),
    "cells past the pad": lambda: pool(1, "AvgPool", rounding_type="ceil", **{"exclude-pad": False}),
    "Tile raises the rank": lambda: v1.tile(x(), [2, 1, 1, 1]),
    "open length": lambda: v1.variadic_split(x(-1, 2), integers(0), [1, -1]),
    "skipped axis": lambda: v15.squeeze(x(2, 1), [0, 1], True),
    "pool indices": lambda: v8.max_pool(image(), [1, 1], [1, 1], [0, 0], [0, 0], [2, 2]),
    "window in the pad": lambda: pool(1, "MaxPool", kernel=[2, 2], pads_end=[1, 0], rounding_type="ceil"),
    "negative pads": lambda: v1.convolution(image(), weights(3, 4, 2, 2), **dilated(pads_begin=[-1, 0])),
    "GatherND-5 merges batches": lambda: v5.gather_nd(x(), integers(np.ones((2, 3, 1))), 2),
}


def named(graph, folder):
    file = saved(graph, folder)
    model = file.model()
    for index, port in enumerate(model.inputs):
        port.set_names({f"in{index}"})
    ov.serialize(model, folder / "named.xml")
    return type(file)(folder / "named.xml")


@pytest.mark.parametrize("name", HELD)
def test_a_layer_that_a_node_type_holds(name, tmp_path):
    before = named(HELD[name](), tmp_path)
    expected = before.run()
    assert_same(copied(before).run(), expected, 1e-6)
    assert_graft_computes(before, expected, tolerance=1e-4)


@pytest.mark.parametrize("name", PASSED_THROUGH)
def test_a_layer_that_fits_no_row_is_kept_whole(name, tmp_path):
    before = named(PASSED_THROUGH[name](), tmp_path)
    after = copied(before)
    kind = next(found for found in reversed(before.layers()) if found.get("type") != "Result").get("type")
    assert after.attributes(kind) == before.attributes(kind)
    assert f"{kind} " in graft("run", before.path).stderr
    if name != "negative pads":
        assert_same(after.run(), before.run(), 0)

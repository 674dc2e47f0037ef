"""A Session runs builtins that have no node type, or whose sizes are computed, as LiteRT does."""

import numpy as np
import pytest
import tflite_graphs
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import OpResolverType
from judge import assert_refused, graft
from tflite_builder import BOOL, F32, I8, I32, Subgraph, judged, levels
from tflite_graphs import saved

I64, COMPLEX = schema.TensorType.INT64, schema.TensorType.COMPLEX64
SAME, VALID = schema.Padding.SAME, schema.Padding.VALID
RELU6 = schema.ActivationFunctionType.RELU6
KINDS = pytest.mark.parametrize("kind", [F32, I8], ids=["floats", "bytes"])


def scaled(kind, scale, zero=0):
    return {"quantization": levels(scale, zero)} if kind == I8 else {}


def on_sizes(g, name, inputs, shape=(), *options, **settings):
    return g.call(name, inputs, [g.tensor(shape, I32)], *options, **settings)


def shape_of(g, x):
    return on_sizes(g, "SHAPE", [x], [4], "Shape", outType=I32)


def size_of(g, x, axis):
    bounds = [g.constant([bound]) for bound in (axis, axis + 1, 1)]
    return on_sizes(g, "STRIDED_SLICE", [shape_of(g, x), *bounds], (), "StridedSlice", shrinkAxisMask=1)


def packed(g, parts, shape):
    return on_sizes(g, "PACK", parts, shape, "Pack", valuesCount=len(parts))


def transposed(g, shape, x, kind, kernel, padding):
    weights = g.weights(8, kernel, kernel, 4, hybrid=kind == I8)
    bias = g.constant(range(-900, 700, 200), **scaled(I8, 0.02 / 127)) if kind == I8 else g.weights(8)
    y = g.tensor([1, 1, 1, 8], kind, **scaled(kind, 0.05, -20))
    settings = {"padding": padding, "strideH": 2, "strideW": 2, "fusedActivationFunction": RELU6}
    return g.call("TRANSPOSE_CONV", [shape, weights, x, bias], [y], "TransposeConv", **settings)


@KINDS
@pytest.mark.parametrize("signature", [[-1, 5, 6, 4], [-1, -1, -1, 4]], ids=["batch", "image"])
@pytest.mark.parametrize(
    ("padding", "kernel", "more"),
    [(SAME, 3, 0), (VALID, 3, 1), (SAME, 4, -1), (SAME, 5, -1), (VALID, 3, 2), (SAME, 1, 0), (VALID, 1, 0)],
)
def test_a_transposed_convolution_to_a_computed_shape(padding, kernel, more, signature, kind, tmp_path):
    g = Subgraph()
    x = g.input([3, 5, 6, 4], kind, shapeSignature=signature, **scaled(kind, 0.02, 3))
    doubled = [on_sizes(g, "MUL", [size_of(g, x, axis), g.constant(2)], (), "Mul") for axis in (1, 2)]
    sizes = [on_sizes(g, "ADD", [size, g.constant(more)], (), "Add") for size in doubled]
    shape = packed(g, [size_of(g, x, 0), *sizes, g.constant(8)], [4])
    calls = judged(g.gives(transposed(g, shape, x, kind, kernel, padding)), tmp_path, levels=1)
    if kernel == 3 and more < 2:
        assert not any("Slice" in name or how == "plain" for name, how in calls), calls


def test_a_transposed_convolution_to_a_shape_that_is_an_input(tmp_path):
    g = Subgraph()
    g.gives(transposed(g, g.input([4], I32), g.input([1, 5, 6, 4]), F32, 3, SAME))
    judged(g, tmp_path, [np.int32([1, 9, 12, 8])])


@KINDS
def test_a_grouped_convolution_whose_channels_an_opaque_hides(kind, tmp_path):
    g = Subgraph()
    x = g.input([2, 5, 6, 4], kind, **scaled(kind, 0.02, 3))
    shape = packed(g, [size_of(g, x, 0), *map(g.constant, [10, 12, 8])], [4])
    bias = g.constant(range(6), **scaled(I8, 0.05 / 127)) if kind == I8 else g.weights(6)
    operands = [transposed(g, shape, x, kind, 3, SAME), g.weights(6, 1, 1, 4, hybrid=kind == I8), bias]
    y = g.tensor([2, 10, 12, 6], kind, **scaled(kind, 0.2))
    judged(g.gives(g.call("CONV_2D", operands, [y], "Conv2D", strideH=1, strideW=1)), tmp_path, levels=1)


@KINDS
def test_blocks_with_computed_pads_and_crops(kind, tmp_path):
    g = Subgraph()
    fields = scaled(kind, 0.1, 7)
    x = g.input([2, 7, 8, 3], kind, shapeSignature=[-1, -1, -1, 3], **fields)
    rests = [on_sizes(g, "FLOOR_MOD", [size_of(g, x, axis), g.constant(axis + 1)]) for axis in (1, 2)]
    margins = packed(g, [packed(g, [g.constant(2), rest], [2]) for rest in rests], [2, 2])
    blocks = g.constant([2, 3])
    apart = g.call("SPACE_TO_BATCH_ND", [x, blocks, margins], [g.tensor([1, 1, 1, 3], kind, **fields)])
    again = g.call("BATCH_TO_SPACE_ND", [apart, blocks, margins], [g.tensor([1, 1, 1, 3], kind, **fields)])
    judged(g.gives(apart, again), tmp_path)


@pytest.mark.parametrize(("padding", "has_bias"), [(SAME, True), (VALID, False)])
def test_a_convolution_of_three_axes(padding, has_bias, tmp_path):
    g = Subgraph()
    operands = [g.input([2, 7, 8, 9, 3]), g.weights(2, 3, 4, 3, 5), g.weights(5) if has_bias else None]
    window = {"strideD": 2, "strideH": 1, "strideW": 3, "dilationDFactor": 3, "dilationHFactor": 2}
    y = g.call("CONV_3D", operands, None, "Conv3D", padding=padding, fusedActivationFunction=RELU6, **window)
    judged(g.gives(y), tmp_path)


@pytest.mark.parametrize("radius", [0, 2, 9])
def test_local_response_normalization(radius, tmp_path, monkeypatch):
    # The reference kernel leaves out the last channel of each window.
    monkeypatch.setattr(tflite_graphs, "KERNELS", OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    g = Subgraph()
    names = "LOCAL_RESPONSE_NORMALIZATION", [g.input([2, 3, 4, 7])], None, "LocalResponseNormalization"
    judged(g.gives(g.call(*names, radius=radius, bias=1.5, alpha=0.3, beta=0.6)), tmp_path)


@pytest.mark.parametrize(
    ("axis", "dtype", "kind"), [(-1, "float32", F32), (0, "int32", I32), (1, "bool", BOOL)]
)
def test_one_hot_is_off_for_an_index_out_of_range(axis, dtype, kind, tmp_path):
    g = Subgraph()
    operands = [g.input([2, 3], I32), g.constant(4), g.constant(5, dtype), g.constant(0, dtype)]
    y = g.call("ONE_HOT", operands, [g.tensor((), kind)], "OneHot", axis=axis)
    judged(g.gives(y), tmp_path, [np.int32([[0, 3, -1], [4, 2, 1]])])


@pytest.mark.parametrize(("dtype", "kind"), [("bool", BOOL), ("float32", F32)])
def test_the_coordinates_of_what_is_not_zero(dtype, kind, tmp_path):
    g = Subgraph()
    y = g.call("WHERE", [g.input([2, 3, 4], kind)], [g.tensor((), I64)])
    judged(g.gives(y), tmp_path, [g.random.integers(-1, 2, [2, 3, 4]).astype(dtype)])


def test_angles_in_each_quadrant_and_on_the_axes(tmp_path):
    g = Subgraph()
    values = np.float32([0, 1e-30, 0.3, 2, 1e30, np.inf])
    grids = np.meshgrid(*[np.concatenate([values, -values, np.float32([np.nan])])] * 2)
    judged(g.gives(g.call("ATAN2", [g.input([13, 13]), g.input([13, 13])])), tmp_path, grids)


def spectrum(g, shape, lengths):
    return g.call("RFFT2D", [g.input(shape), g.constant(lengths)], [g.tensor((), COMPLEX)])


@pytest.mark.parametrize(("rows", "lengths"), [(1, [1, 16]), (1, [1, 32]), (3, [4, 8]), (3, [2, 16])])
def test_the_parts_and_magnitude_of_a_spectrum(rows, lengths, tmp_path):
    g = Subgraph()
    flat = g.call(
        "RESHAPE", [spectrum(g, [2, rows, 16], lengths), g.constant([2, -1])], [g.tensor((), COMPLEX)]
    )
    judged(g.gives(*[g.call(name, [flat]) for name in ("REAL", "IMAG", "COMPLEX_ABS")]), tmp_path)


def test_what_is_not_covered_is_refused_with_the_cause(tmp_path):
    g = Subgraph()
    g.gives(spectrum(g, [1, 16], [1, 16]))
    assert_refused(graft("run", saved(tmp_path, g.model)), 1, "'RFFT2D' with a result that stays complex")

    g = Subgraph()
    x = g.input([1, 5, 6, 4])
    g.gives(transposed(g, shape_of(g, x), x, F32, 3, SAME))
    assert_refused(graft("run", saved(tmp_path, g.model)), 1, "with an output shape that does not fit")

"""Block moves, broadcasts and Einsum, spelled with Reshape, Transpose and the like."""

import numpy as np
import openvino as ov
import pytest
from harness import Case, Xml, declines, fires, integers, parameter, saved
from one_operator import onnx_call, tflite_call
from openvino import opset1 as ops
from openvino import opset2, opset3, opset7

MOVE = ["Reshape", "Transpose", "Reshape"]
TO_SPACE, TO_BATCH = "ConvertBatchToSpace", "ConvertSpaceToBatch"
BATCH_MOVES = {TO_SPACE: opset2.batch_to_space, TO_BATCH: opset2.space_to_batch}


@fires(list(BATCH_MOVES), tolerance=0)
@pytest.mark.parametrize(
    ("blocks", "before", "after"),
    [
        ([1, 1, 2, 3], [0, 0, 1, 2], [0, 0, 1, 1]),
        ([1, 2, 2, 3], [0, 0, 0, 0], [0, 0, 0, 0]),
        ([1, 2, 1, 1], [0, 0, 0, 1], [0, 0, 1, 0]),
    ],
)
def test_a_batch_move_goes_axis_by_axis(name, blocks, before, after):
    margins = ["StridedSlice" if name == TO_SPACE else "Pad"] if any(before + after) else []
    result = BATCH_MOVES[name](parameter([24, 2, 4, 6]), *map(integers, (blocks, before, after)))
    return Case(result, layers=MOVE * sum(size > 1 for size in blocks) + margins)


@fires(list(BATCH_MOVES), tolerance=0)
def test_a_tflite_batch_move(name):
    space, batch = [2, 3, 4, 5], [12, 2, 2, 5]
    kind, shape, result, margins = (
        ("BatchToSpaceND", batch, space, "STRIDED_SLICE")
        if name == TO_SPACE
        else ("SpaceToBatchND", space, batch, "PAD")
    )
    recipe = tflite_call(kind, [shape], result, [2, 3], [[1, 0], [1, 1]])
    return Case(recipe, layers=[layer.upper() for layer in MOVE * 2] + [margins])


@declines(list(BATCH_MOVES))
@pytest.mark.parametrize("computed", [None, 0, 1, 2])
def test_a_batch_move_that_is_not_static(name, computed):
    x = parameter([-1 if computed is None else 4, 2, 4, 6])
    lists = [integers(values) for values in ([1, 1, 2, 2], [0] * 4, [0] * 4)]
    if computed is not None:
        lists[computed] = parameter([4], np.int64)
    return BATCH_MOVES[name](x, *lists)


DEPTH_MOVES = {"ConvertDepthToSpace": ops.depth_to_space, "ConvertSpaceToDepth": ops.space_to_depth}


@fires(list(DEPTH_MOVES), layers=MOVE, tolerance=0)
@pytest.mark.parametrize("mode", ["blocks_first", "depth_first"])
@pytest.mark.parametrize("shape", [[2, 6, 4], [2, 12, 4, 6], [1, 16, 2, 4, 6]])
def test_a_depth_move(name, mode, shape):
    return DEPTH_MOVES[name](parameter(shape), mode, 2)


@fires("ConvertDepthToSpace", layers=MOVE, tolerance=0)
@pytest.mark.parametrize("mode", ["DCR", "CRD"])
def test_an_onnx_depth_to_space(mode):
    return onnx_call(f'DepthToSpace<blocksize=2, mode="{mode}">(x)', [[2, 12, 2, 3]], [2, 3, 4, 6], 13)


@fires("ConvertSpaceToDepth", layers=MOVE, tolerance=0)
def test_an_onnx_space_to_depth():
    return onnx_call("SpaceToDepth<blocksize=2>(x)", [[2, 3, 4, 6]], [2, 12, 2, 3])


@fires(list(DEPTH_MOVES), layers=[layer.upper() for layer in MOVE], tolerance=0)
def test_a_tflite_depth_move(name):
    deep, wide = [2, 3, 5, 12], [2, 6, 10, 3]
    if name == "ConvertDepthToSpace":
        return tflite_call("DepthToSpace", [deep], wide, options="depth_to_space_options { block_size: 2 }")
    return tflite_call("SpaceToDepth", [wide], deep, options="space_to_depth_options { block_size: 2 }")


@declines(list(DEPTH_MOVES))
def test_a_depth_move_of_a_dynamic_shape(name):
    return DEPTH_MOVES[name](parameter([-1, 12, 4, 6]), "blocks_first", 2)


@fires("ConvertBroadcastToTiles", tolerance=0)
@pytest.mark.parametrize(
    ("shape", "axes", "mode", "layers"),
    [
        ([3, 1], None, "NUMPY", ["Reshape", "Tile"]),
        ([], None, "NUMPY", ["Reshape", "Tile"]),
        ([1, 3, 1], None, "NUMPY", ["Tile"]),
        ([3], [1], "EXPLICIT", ["Reshape", "Tile"]),
        ([2, 3], [0, 2], "EXPLICIT", ["Reshape", "Tile"]),
    ],
)
def test_a_broadcast(shape, axes, mode, layers):
    mapping = integers(axes) if axes else None
    return Case(ops.broadcast(parameter(shape), integers([2, 3, 3]), mapping, mode), layers=layers)


@fires("ConvertBroadcastToTiles", layers=["Reshape", "Tile"], tolerance=0)
def test_a_broadcast_in_both_directions():
    return opset3.broadcast(parameter([3, 1]), integers([2, 1, 4]), broadcast_spec="BIDIRECTIONAL")


@fires("ConvertBroadcastToTiles", layers=["Reshape", "Tile"], tolerance=0)
def test_an_onnx_expand():
    return onnx_call("Expand(x, shape)", [[3, 1]], [2, 3, 4], shape=[2, 1, 4])


@fires("ConvertBroadcastToTiles", layers=["RESHAPE", "TILE"], tolerance=0)
def test_a_tflite_broadcast():
    return tflite_call("BroadcastTo", [[3, 1]], [2, 3, 4], [2, 3, 4], options="version: 2")


@declines("ConvertBroadcastToTiles")
@pytest.mark.parametrize("fault", ["S", "computed shape", "computed axes"])
def test_a_broadcast_that_stays(fault):
    x = parameter([-1 if fault == "S" else 3])
    shape = ops.shape_of(parameter([3, 3])) if fault == "computed shape" else integers([3, 3])
    if fault == "computed axes":
        return ops.broadcast(x, shape, parameter([1], np.int64), "EXPLICIT")
    return ops.broadcast(x, shape)


@declines("ConvertBroadcastToTiles")
def test_the_pdpd_mode_at_another_rank(tmp_path):
    path = saved(opset3.broadcast(parameter([3]), integers([3, 3])), tmp_path).path
    assert 'mode="numpy"' in path.read_text()
    return Xml(path.read_text().replace('mode="numpy"', 'mode="pdpd"'), path.with_suffix(".bin").read_bytes())


SIZES = dict(zip("abcde", range(2, 7), strict=True))


def shapes_of(equation, dynamic=""):
    terms = equation.split("->")[0].split(",")
    return [[-1 if label in dynamic else SIZES[label] for label in term] for term in terms]


@fires("EinsumDecomposition")
@pytest.mark.parametrize(
    ("equation", "layers"),
    [
        ("ab,bc->ac", "MatMul"),
        ("ab,cb", "Transpose MatMul"),
        ("abc->ca", "ReduceSum Transpose"),
        ("a,b->ba", "Unsqueeze Unsqueeze Multiply Transpose"),
        ("ab,ba->ab", "Transpose Multiply"),
        ("a,a->", "Reshape Reshape MatMul Reshape"),
        ("abc,d->a", "ReduceSum ReduceSum Unsqueeze Multiply"),
        ("abcd,abed->abce", "Transpose MatMul"),
        ("abcd,dce->eab", "Reshape Transpose Reshape MatMul Reshape Transpose"),
        ("ab,bc,cd->ad", "Unsqueeze Unsqueeze Multiply Transpose Reshape Reshape MatMul Reshape"),
    ],
)
def test_an_einsum(equation, layers):
    result = opset7.einsum([parameter(shape) for shape in shapes_of(equation)], equation)
    return Case(result, layers=layers.split())


@fires("EinsumDecomposition", layers=["MatMul"])
def test_batch_axes_broadcast():
    return opset7.einsum([parameter([1, 3, 4]), parameter([2, 4, 5])], "abc,acd->abd")


@fires("EinsumDecomposition")
def test_dynamic_sizes_are_measured():
    result = opset7.einsum([parameter(shape) for shape in shapes_of("abc,cd", "a")], "abc,cd->abd")
    measuring = "ShapeOf Gather ReduceProd Concat ShapeOf Gather Concat"
    return Case(result, layers=f"{measuring} Reshape MatMul Reshape".split())


@fires("EinsumDecomposition")
@pytest.mark.parametrize("size", [1, 3])
def test_a_summed_axis_that_may_be_broadcast(size):
    result = opset7.einsum([parameter([-1, 2]), parameter([-1, 4])], "ab,ac->bc")
    layers = ["ShapeOf", "Gather", "Concat", "Broadcast"] * 2 + ["Transpose", "MatMul"]
    return Case(result, layers=layers, inputs=[np.arange(size * 2).reshape(size, 2)])


@fires("EinsumDecomposition", layers=["Transpose", "MatMul"])
def test_an_onnx_einsum_with_named_sizes():
    shapes = [["n", "s", 4], ["n", "t", 4]]
    return onnx_call('Einsum<equation="nsd,ntd->nst">(x, y)', shapes, ["n", "s", "t"], 13)


@fires("EinsumDecomposition", layers=["ReLU"], tolerance=0)
def test_an_identity_leaves_the_name_of_the_input():
    def inspect(file):
        assert [layer.get("name") for layer in file.layers("Parameter")] == ["x"]

    return Case(ops.relu(opset7.einsum([parameter([2, 3], name="x")], "ab->ab")), inspect=inspect)


@declines("EinsumDecomposition")
@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("...a,ab->...b", [[2, 3], [3, 4]]),
        ("aa->a", [[3, 3]]),
        ("ab,bc->ac", [[2, 1], [3, 4]]),
        ("ab->a", [ov.PartialShape.dynamic()]),
    ],
)
def test_an_einsum_that_stays(equation, shapes):
    return opset7.einsum([parameter(shape) for shape in shapes], equation)

"""The passes that change a layer's version. The versions are those of the saved file."""

import numpy as np
import pytest
from harness import Case, Onnx, constant, declines, fires, integers, parameter
from layouts import computed, has_attributes, operand_is
from openvino import PartialShape, opset1, opset2, opset3, opset6, opset7, opset8, opset11
from openvino.utils.node_factory import NodeFactory

UNRANKED = PartialShape.dynamic()


@pytest.mark.parametrize(
    ("shape", "axes", "mode"),
    [([3, 1], None, "NUMPY"), ([2, 4], [0, 2], "EXPLICIT"), ([2, 1, 1], None, "PDPD")],
)
@fires("ConvertBroadcast3", layers=["Broadcast-1"], count=1, tolerance=0)
def test_a_broadcast_in_one_direction(shape, axes, mode):
    return opset3.broadcast(parameter(shape), integers([2, 3, 4]), axes and integers(axes), mode)


@pytest.mark.parametrize(
    ("shape", "target", "merged"),
    [([2, 1, 4], [3, 1], [2, 3, 4]), ([-1, 1], [3, 2], [3, 2]), ([0, 1], [1, 2], [0, 2])],
)
@fires("ConvertBroadcast3", layers=["Broadcast-1"], tolerance=0)
def test_a_broadcast_in_both_directions(shape, target, merged):
    graph = opset3.broadcast(parameter(shape), integers(target), broadcast_spec="BIDIRECTIONAL")
    unjudged = "the CPU plugin divides by an empty axis" if 0 in shape else None
    return Case(graph, inspect=operand_is("Broadcast", 1, merged), unjudged=unjudged)


@pytest.mark.parametrize(
    ("dtype", "product"), [(np.float32, "Multiply"), (np.int32, "Multiply"), (np.bool_, "LogicalAnd")]
)
@fires("ConvertBroadcast3", tolerance=0)
def test_a_broadcast_whose_result_is_not_static(dtype, product):
    graph = opset3.broadcast(parameter([-1, 1], dtype), integers([1, 4]), broadcast_spec="BIDIRECTIONAL")
    return Case(graph, layers=["Broadcast-1", product], inputs=[[[1], [0], [1]]])


@fires("ConvertBroadcast3", layers=["ShapeOf", "Broadcast-1", "Multiply"], tolerance=0)
def test_a_broadcast_to_a_computed_shape():
    return opset3.broadcast(parameter([3, 1]), opset1.shape_of(parameter([1, -1])), None, "BIDIRECTIONAL")


def gather(opset, indices=((2, 0), (1, 1)), **options):
    return opset.gather(parameter([2, 3, 4]), integers(indices), integers(-2), **options)


@fires("ConvertGather1ToGather7", layers=["Gather-7"], inspect=has_attributes("Gather", batch_dims="0"))
def test_gather_1():
    return gather(opset1)


@fires("ConvertGather7ToGather1", layers=["Gather-1"], count=1, tolerance=0)
def test_gather_7():
    return gather(opset7)


@fires("ConvertGather7ToGather1", layers=["Gather-1"], tolerance=0)
def test_gather_7_with_computed_indices():
    return opset7.gather(parameter([9, 2]), computed(3), integers(0))


@pytest.mark.parametrize("batch_dims", [1, -1])
@declines("ConvertGather7ToGather1")
def test_gather_7_with_batch_dims(batch_dims):
    return gather(opset7, batch_dims=batch_dims)


def interpolate(shape=(1, 2, 4, 6), sizes=(7, 4), axes=(2, 3), mode="linear", **attributes):
    sizes = integers(sizes) if isinstance(sizes, tuple) else sizes
    attributes = {"axes": list(axes), "mode": mode, "align_corners": False, **attributes}
    return opset1.interpolate(parameter(list(shape)), sizes, attributes)


@pytest.mark.parametrize(
    ("case", "mode", "coordinates"),
    [
        ({"mode": "nearest"}, "nearest", "asymmetric"),
        ({"mode": "cubic"}, "cubic", "asymmetric"),
        ({}, "linear_onnx", "asymmetric"),
        ({"align_corners": True}, "linear_onnx", "align_corners"),
        ({"shape": (4, 6), "axes": (0, 1)}, "linear_onnx", "half_pixel"),
        ({"shape": (1, 2, 3, 4, 6), "sizes": (5, 7, 4), "axes": (2, 3, 4)}, "linear", "half_pixel"),
        ({"pads_begin": [0, 0, 1, 0], "pads_end": [0, 0, 0, 2]}, "linear_onnx", "asymmetric"),
    ],
)
@fires("ConvertInterpolate1ToInterpolate4", layers=["Interpolate-4"])
def test_interpolate_1(case, mode, coordinates):
    inspect = has_attributes("Interpolate", mode=mode, coordinate_transformation_mode=coordinates)
    return Case(interpolate(**case), inspect=inspect)


@pytest.mark.parametrize(
    "build",
    [
        lambda: interpolate(shape=(-1, 2, 4, 6)),
        lambda: interpolate(sizes=computed(2)),
        lambda: interpolate(mode="area"),
        lambda: interpolate(shape=(1, 2, 4, 6, 2, 2)),
    ],
)
@declines("ConvertInterpolate1ToInterpolate4")
def test_interpolate_1_without_a_successor(build):
    return build()


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize(("across", "axes"), [(False, [2, 3]), (True, [1, 2, 3])])
@fires("ConvertMVN1ToMVN6", layers=["MVN-6"])
def test_mvn_2_with_an_eps_as_large_as_the_variance(across, axes, normalize):
    graph = opset2.mvn(parameter([-1, 3, 4, 5]), across, normalize, 4.0)
    return Case(graph, inspect=operand_is("MVN", 1, axes))


def mvn_over(axes):
    attributes = {"eps": 4.0, "across_channels": False, "normalize_variance": True, "reduction_axes": axes}
    return NodeFactory("opset2").create("MVN", parameter([2, 3, 4, 5]).outputs(), attributes)


@fires("ConvertMVN1ToMVN6", layers=["MVN-6"], inspect=operand_is("MVN", 1, [1, 2, 3]))
def test_mvn_2_whose_axes_override_across_channels():
    return mvn_over([1, 2, 3])


@declines("ConvertMVN1ToMVN6")
def test_mvn_2_with_axes_that_the_runtime_ignores():
    return mvn_over([3])


@pytest.mark.parametrize("shape", [UNRANKED, [2, 3]])
@declines("ConvertMVN1ToMVN6")
def test_mvn_2_without_known_axes(shape):
    return opset2.mvn(parameter(shape), False, True, 1e-5)


@pytest.mark.parametrize(("kind", "layers"), [("i64", ["ShapeOf-1"]), ("i32", ["ShapeOf-1", "Convert"])])
@fires("ConvertShapeOf3", count=1)
def test_shape_of_3(kind, layers):
    return Case(opset3.shape_of(parameter([2, -1]), kind), layers=layers)


@pytest.mark.parametrize(
    ("shape", "axis", "sides"),
    [
        ([2, 6, 4, 5], 1, 2),
        ([-1, -1, 6, -1], -2, 2),
        ([6, -1], 0, 1),
        ([-1, 6], -1, 1),
        ([6], 0, 0),
        ([2, -1], 1, 1),
    ],
)
@fires("ConvertShuffleChannels3", tolerance=0)
def test_shuffle_channels(shape, axis, sides):
    sizes = ["VariadicSplit", "Concat", *["ReduceProd"] * sides] if sides else []
    graph = opset3.shuffle_channels(parameter(shape), axis, 3 if shape[axis] > 0 else 1)
    return Case(graph, layers=["ShapeOf", *sizes, "Reshape", "Transpose", "Reshape"])


@pytest.mark.parametrize("shape", [UNRANKED, [2, 6, 0]])
@declines("ConvertShuffleChannels3")
def test_shuffle_channels_of_an_unknown_rank_or_no_elements(shape):
    return opset3.shuffle_channels(parameter(shape), 1, 3)


def top_k(shape=(-1, 7), mode="max", sort="value", kind="i64", k=None):
    return opset3.topk(parameter(shape), k or integers(3), -1, mode, sort, kind)


@pytest.mark.parametrize(("mode", "sort"), [("max", "value"), ("min", "value"), ("max", "index")])
@pytest.mark.parametrize(("kind", "layers"), [("i64", ["TopK-1", "Convert"]), ("i32", ["TopK-1"])])
@fires("ConvertTopK3", count=1, tolerance=0)
def test_top_k_3(mode, sort, kind, layers):
    inspect = has_attributes("TopK", mode=mode, sort=sort, index_element_type="i32")
    return Case(top_k(mode=mode, sort=sort, kind=kind), layers=layers, inspect=inspect)


@fires("ConvertTopK3", layers=["TopK-1"], tolerance=0)
def test_top_k_3_whose_indices_nobody_uses():
    return top_k().output(0)


@fires("ConvertTopK3", layers=["TopK-1"], tolerance=0)
def test_top_k_3_with_a_k_that_version_1_does_not_take():
    return top_k(kind="i32", k=constant(3, np.uint16))


@pytest.mark.parametrize("shape", [UNRANKED, [2, -1], [1, 2**31]])
@declines("ConvertTopK3")
def test_top_k_3_whose_indices_may_not_fit(shape):
    return top_k(shape)


@fires("Gelu7Downgrade", layers=["Gelu-2"], count=1)
def test_gelu_7():
    return opset7.gelu(parameter([2, 9]), "erf")


@declines("Gelu7Downgrade")
def test_gelu_7_in_tanh_mode():
    return opset7.gelu(parameter([2, 9]), "tanh")


OTHER_VERSIONS = {
    "ConvertBroadcast3": lambda: opset1.broadcast(parameter([3]), integers([2, 3])),
    "ConvertGather1ToGather7": lambda: [gather(opset7), gather(opset8)],
    "ConvertGather7ToGather1": lambda: [gather(opset1), gather(opset8, [-1])],
    "ConvertInterpolate1ToInterpolate4": lambda: opset11.interpolate(
        parameter([1, 2]), integers([2, 4]), "nearest", "sizes"
    ),
    "ConvertMVN1ToMVN6": lambda: opset6.mvn(parameter([2, 3]), integers([1]), True, 1e-5, "inside_sqrt"),
    "ConvertShapeOf3": lambda: opset1.shape_of(parameter([-1])),
    "ConvertTopK3": lambda: [
        opset1.topk(parameter([7]), integers(3), 0, "max", "value"),
        opset11.topk(parameter([7]), integers(3), 0, "max", "value", "i64", True),
    ],
    "Gelu7Downgrade": lambda: opset2.gelu(parameter([3])),
}


@declines(list(OTHER_VERSIONS))
def test_another_version(name):
    return OTHER_VERSIONS[name]()


@declines(["ConvertBroadcast3", "ConvertGather1ToGather7", "ConvertShapeOf3"])
def test_the_versions_of_onnx_are_not_those_of_openvino(name):
    text = """g (float[3] x, float[2,3] z) => (float[1,3] y) <int64[1] first = {0}> {
        sizes = Shape(z)  spread = Expand(x, sizes)  y = Gather(spread, first) }"""
    return Onnx(text, 9)

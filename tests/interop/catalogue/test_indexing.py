"""The passes on broadcasts, gathers and scatters."""

import numpy as np
import pytest
from harness import Case, Onnx, constant, declines, fires, integers, parameter
from layouts import computed, has_attributes, operand_is, recipe, reshape
from openvino import PartialShape, opset1, opset3, opset7, opset8, opset12

ARITHMETIC = {
    "add": "Add",
    "subtract": "Subtract",
    "multiply": "Multiply",
    "divide": "Divide",
    "power": "Power",
    "maximum": "Maximum",
    "minimum": "Minimum",
    "squared_difference": "SquaredDifference",
    "mod": "Mod",
}


def broadcast(shape, target, mode="NUMPY"):
    return opset3.broadcast(parameter(shape), integers(target), broadcast_spec=mode)


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("kind", ARITHMETIC)
@fires("BroadcastElementwiseFusion", count=1)
def test_arithmetic_broadcasts_by_itself(kind, side):
    operands = [broadcast([3, 1], [3, 4], ["NUMPY", "BIDIRECTIONAL"][side]), parameter([2, 3, 4])]
    graph = getattr(opset3, kind)(operands[side], operands[1 - side])
    inputs = [np.full((3, 1), 1.75), np.arange(1, 25).reshape(2, 3, 4) / 9]
    return Case(graph, layers=[ARITHMETIC[kind]], inputs=inputs)


@fires("BroadcastElementwiseFusion", layers=["Add"], inputs=[None, [3, 1]], evaluated=False)
def test_a_broadcast_to_computed_sizes():
    return opset3.add(opset3.broadcast(parameter([1]), computed(2)), parameter([3, 4]))


@fires("BroadcastElementwiseFusion", layers=["Add", "Broadcast"], count=1)
def test_the_broadcast_stays_for_its_other_users():
    spread = broadcast([4], [3, 4])
    return [opset3.add(parameter([3, 4]), spread), spread]


@pytest.mark.parametrize(
    "build",
    [
        lambda: opset3.add(parameter([3, 1]), broadcast([1], [3, 4])),
        lambda: opset3.add(parameter([3, 4]), broadcast([1], [1, 3, 4])),
        lambda: opset3.add(parameter([-1, 4]), broadcast([1], [3, 4])),
        lambda: opset3.add(parameter([1, 4]), opset3.broadcast(parameter([1]), computed(2))),
        lambda: opset3.add(parameter([3, 4]), opset3.broadcast(parameter([1]), computed(-1))),
        lambda: opset3.add(parameter(PartialShape.dynamic()), broadcast([1], [3, 4])),
        lambda: opset3.add(parameter([3, 3]), broadcast([3], [3, 3]), auto_broadcast="PDPD"),
        lambda: opset3.add(
            parameter([3, 3]), opset3.broadcast(parameter([3]), integers([3, 3]), integers([0]), "EXPLICIT")
        ),
    ],
)
@declines("BroadcastElementwiseFusion")
def test_a_broadcast_that_matters(build):
    return build()


@fires("BroadcastElementwiseFusion", layers=["Add"])
def test_arithmetic_that_did_not_broadcast_before():
    return opset3.add(parameter([3, 4]), broadcast([4], [3, 4]), auto_broadcast="NONE")


@fires("BroadcastElementwiseFusion", layers=["Mul"])
def test_an_expand_to_the_other_operands_symbolic_shape_in_onnx():
    return Onnx("""g (float[n,m] x, float[n,1] s) => (float[n,m] y) {
        sizes = Shape(x)  spread = Expand(s, sizes)  y = Mul(spread, x) }""")


@fires("BroadcastElementwiseFusion", layers=["SUB"])
def test_a_broadcast_in_tflite():
    return recipe(
        {"x": [3, 4], "s": [4]},
        {"sizes": [3, 4]},
        ("BroadcastTo", "s sizes", {"spread": [3, 4]}, "version: 2"),
        ("Sub", "x spread", {"y": [3, 4]}, "sub_options { activation: NONE }"),
    )


def unsqueezed(axes=(1,)):
    return opset1.unsqueeze(opset1.relu(parameter([1, -1, 4])), integers(axes))


@pytest.mark.parametrize(("opset", "added", "axis"), [(opset1, 1, 1), (opset7, -1, 3), (opset8, 2, -2)])
@fires("EliminateUnsqueezeGather", layers=["ReLU"], tolerance=0)
def test_a_gather_that_takes_the_new_axis_away(opset, added, axis):
    return opset.gather(unsqueezed([added]), integers(0), integers(axis))


@pytest.mark.parametrize(
    "build",
    [
        lambda: opset7.gather(unsqueezed(), integers([0]), integers(1)),
        lambda: opset7.gather(unsqueezed(), parameter([], np.int64), integers(1)),
        lambda: opset7.gather(unsqueezed(), integers(1), integers(1)),
        lambda: opset7.gather(unsqueezed(), integers(0), integers(3)),
        lambda: opset7.gather(unsqueezed([1, 2]), integers(0), integers(1)),
        lambda: opset7.gather(unsqueezed(), integers([0]), integers(1), batch_dims=1),
        lambda: opset7.gather(opset1.unsqueeze(parameter([2]), computed(1)), integers(0), integers(0)),
        lambda: [opset7.gather(shared := unsqueezed(), integers(0), integers(1)), shared],
    ],
)
@declines("EliminateUnsqueezeGather")
def test_a_gather_that_does_more(build):
    return build()


@fires("EliminateUnsqueezeGather", layers=["Relu"], tolerance=0)
def test_a_gather_of_the_new_axis_in_onnx():
    return Onnx("""g (float[n,4] x) => (float[n,4] y) <int64[1] axes = {1}, int64 zero = {0}> {
        a = Unsqueeze(x, axes)  b = Gather<axis = 1>(a, zero)  y = Relu(b) }""")


def scatter(indices, updates=(2, 2, 4), axis=1, data=(2, 5, 4), opset=opset3, **reduction):
    indices = integers(indices) if isinstance(indices, list) else indices
    spread = opset3.broadcast(indices, integers(updates))
    operands = parameter(list(data)), spread, parameter(list(updates)), integers(axis)
    return opset.scatter_elements_update(*operands, **reduction)


@pytest.mark.parametrize(
    "case",
    [
        {"indices": [[3], [1]]},
        {"indices": [[[3], [1]]], "axis": -2},
        {"indices": [3, 0], "updates": (2, 5, 2), "axis": 2},
        {"indices": [1], "updates": (1, 5, 4), "axis": 0},
    ],
)
@fires("ConvertScatterElementsToScatter", layers=["ScatterUpdate"], tolerance=0)
def test_a_scatter_of_whole_slices(case):
    return scatter(**case)


@fires("ConvertScatterElementsToScatter", layers=["Range", "Reshape", "Reshape", "ScatterUpdate"])
def test_a_scatter_at_a_range_of_indices():
    return scatter(reshape(opset1.range(*map(integers, (1, 5, 2))), [2, 1]))


@pytest.mark.parametrize(
    "build",
    [
        lambda: scatter([[[0]], [[1]]]),
        lambda: scatter([[3]]),
        lambda: scatter([[3], [1]], updates=(2, 2, 3)),
        lambda: scatter([[3], [1]], data=(-1, 5, 4)),
        lambda: scatter([[3], [1]], data=(2, 5, 4), opset=opset12, reduction="sum"),
        lambda: scatter([[3], [-1]]),
        lambda: scatter(parameter([2, 1], np.int64)),
        lambda: scatter(parameter(PartialShape.dynamic(), np.uint32)),
        lambda: opset3.scatter_elements_update(
            parameter([2, 2]),
            opset3.broadcast(integers([1, 0]), integers([2, 2])),
            parameter([2, 2]),
            computed(1),
        ),
    ],
)
@declines("ConvertScatterElementsToScatter")
def test_a_scatter_of_single_elements(build):
    return build()


def onnx_scatter(axis, kind="int64"):
    return Onnx(f"""g (float[2,2] x, float[2,2] updates) => (float[2,2] y)
        <{kind}[{"1,2" if axis else "2,1"}] list = {{1, 0}}, int64[2] sizes = {{2, 2}}> {{
        indices = Expand(list, sizes)  y = ScatterElements<axis = {axis}>(x, indices, updates) }}""")


@pytest.mark.parametrize("kind", ["int64", "int32"])
@fires("ConvertScatterElementsToScatter", layers=["ScatterND"], tolerance=0)
def test_a_scatter_of_rows_in_onnx(kind):
    return onnx_scatter(0, kind)


@declines("ConvertScatterElementsToScatter")
def test_onnx_has_no_scatter_of_columns():
    return onnx_scatter(1)


@pytest.mark.parametrize("axis", [0, 1, -1])
@fires("ConvertGather0D", layers=["Gather-1", "Squeeze"], count=1, tolerance=0)
def test_a_scalar_index(axis):
    return opset1.gather(parameter([3, -1, 4]), integers(2), integers(axis))


@fires("ConvertGather0D", layers=["Unsqueeze", "Gather-7", "Squeeze"], tolerance=0)
def test_a_computed_scalar_index():
    return opset7.gather(parameter([1, 9]), parameter([], np.int32), integers(1))


@pytest.mark.parametrize(
    "build",
    [
        lambda: opset1.gather(parameter([3, 4]), integers([2]), integers(0)),
        lambda: opset1.gather(parameter([3, 4]), parameter(PartialShape.dynamic(), np.int64), integers(0)),
        lambda: opset1.gather(parameter([3, 4]), integers(2), computed(1)),
    ],
)
@declines("ConvertGather0D")
def test_an_index_that_may_be_no_scalar(build):
    return build()


def onnx_last_column():
    return Onnx("g (float[n,4] x) => (float[n] y) <int64 last = {-1}> { y = Gather<axis = 1>(x, last) }")


def tflite_column():
    return recipe({"x": [3, 4]}, {"i": 2}, ("Gather", "x i", {"y": [3]}, "gather_options { axis: 1 }"))


@pytest.mark.parametrize(
    ("build", "layers"), [(onnx_last_column, ["Gather", "Squeeze"]), (tflite_column, ["GATHER", "SQUEEZE"])]
)
@fires("ConvertGather0D", tolerance=0)
def test_a_scalar_index_in_other_formats(build, layers):
    return Case(build(), layers=layers)


@pytest.mark.parametrize(("index", "axis", "wanted"), [(-1, 1, 199), ([-200], -1, [0]), ([[-2]], 1, [[198]])])
@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
@fires("GatherNegativeConstIndicesNormalize", layers=["Gather-8"], count=1, tolerance=0)
def test_a_negative_index(index, axis, wanted, dtype):
    if np.min(index) < np.iinfo(dtype).min:
        index, wanted = [-128], [72]
    graph = opset8.gather(parameter([-1, 200]), constant(index, dtype), integers(axis))
    return Case(graph, inspect=operand_is("Gather", 1, wanted))


@fires("GatherNegativeConstIndicesNormalize", layers=["Gather-7"], inputs=[[4, 5, 6]])
def test_a_negative_index_gets_its_meaning_in_version_7():
    graph = opset7.gather(parameter([3]), integers([-1]), integers(0))
    return Case(graph, inspect=operand_is("Gather", 1, [2]))


@fires(
    "GatherNegativeConstIndicesNormalize", layers=["Gather"], inspect=has_attributes("Gather", batch_dims="1")
)
def test_a_negative_index_with_batch_dims():
    return Case(
        opset8.gather(parameter([1, 3, 4]), integers([[-1]]), integers(2), batch_dims=1), as_written=True
    )


@pytest.mark.parametrize(
    "build",
    [
        lambda: opset8.gather(parameter([3, 4]), integers(0), integers(1)),
        lambda: opset8.gather(parameter([3, 4]), integers(-5), integers(1)),
        lambda: opset8.gather(parameter([3, 4]), integers([-1, -2]), integers(1)),
        lambda: opset8.gather(parameter([3, 4]), computed(1), integers(1)),
        lambda: opset8.gather(parameter([3, 4]), integers(-1), computed(1)),
        lambda: opset8.gather(parameter([3, -1]), integers(-1), integers(1)),
        lambda: opset8.gather(parameter(PartialShape.dynamic()), integers(-1), integers(1)),
    ],
)
@declines("GatherNegativeConstIndicesNormalize")
def test_an_index_that_stays(build):
    return build()


@fires("GatherNegativeConstIndicesNormalize", layers=["Gather"], tolerance=0)
def test_a_negative_index_in_onnx():
    return onnx_last_column()


@fires("GatherNegativeConstIndicesNormalize", layers=["GATHER"], unjudged="LiteRT refuses the original")
def test_a_negative_index_in_tflite():
    def is_last_column(file):
        assert file.run([np.arange(12).reshape(3, 4)])[0].tolist() == [3, 7, 11]

    gather = ("Gather", "x i", {"y": [3]}, "gather_options { axis: 1 }")
    return Case(recipe({"x": [3, 4]}, {"i": -1}, gather), inspect=is_last_column)


@fires("EliminateUnsqueezeGather", layers=["RELU"], tolerance=0)
def test_a_gather_of_the_new_axis_in_tflite():
    return recipe(
        {"x": [3, 4]},
        {"axis": 1, "i": 0},
        ("ExpandDims", "x axis", {"wide": [3, 1, 4]}, ""),
        ("Gather", "wide i", {"same": [3, 4]}, "gather_options { axis: 1 }"),
        ("ReLU", "same", {"y": [3, 4]}, ""),
    )

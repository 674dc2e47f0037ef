"""SplitSqueezeConcatFusion, TransposeFuse, TransposeReduction and TransposeToReshape."""

import numpy as np
import pytest
from harness import Case, Onnx, declines, fires, integers, parameter
from layouts import computed, listed, operand_is, recipe, squeeze, transpose
from openvino import opset1, opset4


def slices(shape=(2, 3, 4), axis=1, count=3):
    return opset1.split(parameter(list(shape)), integers(axis), count).outputs()


def joined(parts, squeezed=1, axis=1):
    return opset1.concat([squeeze(part, [squeezed]) for part in parts], axis)


@pytest.mark.parametrize(("split", "concat"), [(1, 0), (-2, 0), (0, 1), (0, -1), (2, -2), (-1, -1)])
@fires("SplitSqueezeConcatFusion", layers=["Transpose", "Reshape"], tolerance=0, as_written=True)
def test_slices_joined_again(split, concat):
    return joined(slices(axis=split, count=(2, 3, 4)[split]), split, concat)


@fires("SplitSqueezeConcatFusion", layers=["Reshape"], tolerance=0)
def test_slices_joined_along_the_next_axis():
    return joined(slices())


def with_a_shared_slice():
    parts = slices()
    return [joined(parts), parts[1]]


@pytest.mark.parametrize(
    "build",
    [
        lambda: joined(slices((-1, 3, 4))),
        lambda: joined(slices()[:2]),
        lambda: joined([(parts := slices())[0], parts[2], parts[1]]),
        lambda: joined(slices()[:2] + slices()[2:]),
        lambda: joined(slices((1, 6, 4)), 0),
        lambda: joined(slices((2, 3, 4, 1)), squeezed=3),
        with_a_shared_slice,
    ],
)
@declines("SplitSqueezeConcatFusion")
def test_slices_that_are_no_transpose(build):
    return build()


@fires("SplitSqueezeConcatFusion", layers=["Transpose", "Reshape"], tolerance=0)
def test_slices_joined_again_in_onnx():
    return Onnx("""g (float[3,4,2] x) => (float[6,4] y) <int64[1] last = {-1}> {
        a, b = Split<axis = 2, num_outputs = 2>(x)  c = Squeeze(a, last)  d = Squeeze(b, last)
        y = Concat<axis = 0>(c, d) }""")


@fires("SplitSqueezeConcatFusion", layers=["TRANSPOSE", "RESHAPE"], tolerance=0)
def test_slices_joined_again_in_tflite():
    return recipe(
        {"x": [3, 4, 2]},
        {"axis": 2},
        ("Split", "axis x", {"a": [3, 4, 1], "b": [3, 4, 1]}, "split_options { num_splits: 2 }"),
        ("Squeeze", "a", {"c": [3, 4]}, "squeeze_options { squeeze_dim: 2 }"),
        ("Squeeze", "b", {"d": [3, 4]}, "squeeze_options { squeeze_dim: 2 }"),
        ("Concatenation", "c d", {"y": [6, 4]}, "concatenation_options { axis: 0 activation: NONE }"),
    )


@pytest.mark.parametrize(
    ("first", "second", "order"), [([1, 2, 0], [0, 2, 1], [1, 0, 2]), ([], [0, 2, 1], [2, 0, 1])]
)
@fires("TransposeFuse", layers=["Transpose"], tolerance=0)
def test_two_transposes(first, second, order):
    graph = transpose(transpose(parameter([2, -1, 4]), first), second)
    return Case(graph, inspect=operand_is("Transpose", 1, order))


@fires("TransposeFuse", layers=["ReLU"], tolerance=0)
def test_transposes_that_cancel_keep_the_outputs_name():
    result = transpose(transpose(opset1.relu(parameter([2, 3, 4])), [1, 2, 0]), [2, 0, 1])
    result.output(0).set_names({"answer"})

    def inspect(file):
        assert "answer" in file.model().output().names

    return Case(result, inspect=inspect)


@declines("TransposeFuse")
def test_a_transpose_with_another_user():
    inner = transpose(parameter([2, 3, 4]), [1, 2, 0])
    return [transpose(inner, [0, 2, 1]), inner]


@declines("TransposeFuse")
def test_a_transpose_of_a_computed_order():
    return transpose(opset1.transpose(parameter([2, 3, 4]), computed(3)), [0, 2, 1])


@fires("TransposeFuse", layers=["Transpose"], tolerance=0)
def test_two_transposes_in_onnx():
    return Onnx(
        "g (float[2,3,4] x) => (float[4,2,3] y) { a = Transpose(x)  y = Transpose<perm = [0,2,1]>(a) }"
    )


@fires("TransposeFuse", layers=["TRANSPOSE"], tolerance=0)
def test_two_transposes_in_tflite():
    return recipe(
        {"x": [2, 3, 4]},
        {"order": [1, 2, 0]},
        ("Transpose", "x order", {"a": [3, 4, 2]}, ""),
        ("Transpose", "a order", {"y": [4, 2, 3]}, ""),
    )


REDUCTIONS = ["Mean", "Sum", "Max", "Min", "Prod", "L1", "L2", "LogicalAnd", "LogicalOr"]


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("kind", REDUCTIONS)
@fires("TransposeReduction")
def test_a_reduction_of_a_transpose(kind, keep):
    reduce = getattr(opset4, "reduce_" + kind.lower().replace("logical", "logical_"))
    x = parameter([2, -1, 4, 5], np.bool_ if kind.startswith("Logical") else np.float32)
    graph = reduce(transpose(x, [2, 3, 1, 0]), integers([-2]), keep)
    inspect = operand_is("Transpose", 1, [2, 3, 1, 0] if keep else [1, 2, 0])
    return Case(graph, layers=[f"Reduce{kind}", "Transpose"], inspect=inspect)


@fires("TransposeReduction", layers=["ReduceMean"], inspect=operand_is("ReduceMean", 1, [1, 2]))
def test_a_reduction_that_leaves_the_axes_in_order():
    return opset1.reduce_mean(transpose(parameter([2, 3, 4, 5]), [0, 3, 1, 2]), integers([3, 2]), False)


@pytest.mark.parametrize("axes", [[1, -1], []])
@fires("TransposeReduction", layers=["Squeeze", "Transpose"], inspect=operand_is("Transpose", 1, [1, 0]))
def test_a_squeeze_of_a_transpose(axes):
    return squeeze(transpose(parameter([1, 3, 1, 3]), [3, 0, 1, 2]), axes)


@pytest.mark.parametrize(
    "build",
    [
        lambda: opset1.reduce_sum(transpose(parameter([2, 3]), [1, 0]), computed(1), True),
        lambda: opset1.reduce_sum(transpose(parameter([2, 3]), [1, 0]), integers([0, -2]), True),
        lambda: opset1.reduce_sum(transpose(parameter([2, 3]), [1, 0]), listed([]), True),
        lambda: opset1.reduce_sum(opset1.transpose(parameter([2, 3]), computed(2)), integers([0]), True),
        lambda: Onnx("g (float[] x) => (float[] y) { a = Transpose(x)  y = ReduceMax<axes = [0]>(a) }", 13),
        lambda: squeeze(transpose(parameter([1, -1, 3]), [2, 0, 1]), []),
    ],
)
@declines("TransposeReduction")
def test_a_reduction_that_stays_behind(build):
    return build()


@fires("TransposeReduction", layers=["ReduceMax"], tolerance=0)
def test_a_reduction_of_all_axes_in_onnx():
    return Onnx("g (float[2,3] x) => (float y) { a = Transpose(x)  y = ReduceMax<keepdims = 0>(a) }")


@fires("TransposeReduction", layers=["ReduceMean", "Transpose"])
def test_a_reduction_whose_axes_are_an_attribute_in_onnx():
    text = """g (float[2,3,4] x) => (float[3,2] y) {
        a = Transpose(x)  y = ReduceMean<keepdims = 0, axes = [0]>(a) }"""
    return Onnx(text, 13)


@fires("TransposeReduction", layers=["MEAN"])
def test_a_reduction_of_a_transpose_in_tflite():
    return recipe(
        {"x": [2, 3, 4, 5]},
        {"order": [0, 2, 3, 1], "axes": [1, 2]},
        ("Transpose", "x order", {"a": [2, 4, 5, 3]}, ""),
        ("Mean", "a axes", {"y": [2, 3]}, "mean_options { keep_dims: false }"),
    )


@pytest.mark.parametrize(
    ("shape", "order", "target"),
    [
        ([2, 1, 3, 4], [0, 2, 1, 3], [0, 3, 1, 0]),
        ([2, 1, -1, 4], [0, 2, 3, 1], [0, -1, 4, 1]),
        ([-1, 1, 3, -1], [0, 2, 1, 3], [0, 3, 1, 0]),
        ([1, 1, 3], [], [3, 0, 1]),
    ],
)
@fires("TransposeToReshape", layers=["Reshape"], tolerance=0)
def test_a_transpose_that_moves_no_element(shape, order, target):
    return Case(transpose(parameter(shape), order), inspect=operand_is("Reshape", 1, target))


@fires("TransposeToReshape", layers=["ReLU"], tolerance=0)
def test_a_transpose_of_ones_alone():
    return opset1.relu(transpose(parameter([1, -1, 1, 4]), [2, 1, 0, 3]))


@fires("TransposeToReshape", layers=["ShapeOf", "Gather", "Reshape"], tolerance=0)
def test_a_transpose_that_moves_two_dynamic_axes():
    return Case(transpose(parameter([1, -1, -1]), [1, 2, 0]), inputs=[np.arange(6).reshape(1, 2, 3)])


@pytest.mark.parametrize(
    "build",
    [
        lambda: transpose(parameter([1, 2, 3]), [0, 2, 1]),
        lambda: transpose(parameter([-1, 3]), [1, 0]),
        lambda: transpose(parameter([1, 0, 3]), [1, 0, 2]),
        lambda: Onnx("g (float[] x) => (float[] y) { y = Transpose(x) }"),
        lambda: opset1.transpose(parameter([1, 3]), computed(2)),
    ],
)
@declines("TransposeToReshape")
def test_a_transpose_that_is_no_reshape(build):
    return build()


@pytest.mark.parametrize("shape", [(0, 1, 3), (2, 1, 0)])
@fires("TransposeToReshape", layers=["Shape", "Gather", "Reshape"])
def test_dynamic_axes_that_turn_out_empty_in_onnx(shape):
    text = "g (float[n,1,m] x) => (float[n,m,1] y) { y = Transpose<perm = [0,2,1]>(x) }"
    return Case(Onnx(text), inputs=[np.zeros(shape)])


@fires("TransposeToReshape", layers=["RESHAPE"], tolerance=0)
def test_a_transpose_that_moves_no_element_in_tflite():
    return recipe(
        {"x": [2, 1, 1, 5]}, {"order": [0, 3, 1, 2]}, ("Transpose", "x order", {"y": [2, 5, 1, 1]}, "")
    )

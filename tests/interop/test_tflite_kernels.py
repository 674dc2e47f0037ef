"""Where LiteRT's kernels do other than a file's types and shapes suggest, graft follows the kernels."""

import numpy as np
import pytest
from judge import assert_refused, graft, graft_run
from tflite_graphs import (
    IMAGE,
    WINDOW,
    Y,
    assert_same,
    call,
    checked,
    feed_for,
    graph,
    integers,
    litert,
    operators,
    optimized,
    saved,
    tensor,
    unpacked,
    weights,
)

SHAPE = [2, 4, 6, 4]
PADS = integers("p", [[0, 0], [1, 2], [0, 1], [0, 0]])
OTHER = weights("k", SHAPE, "INT8", scale=0.3, zero=-20)
POOL = f"{{ {WINDOW} filter_height: 2 filter_width: 3 }}"
# The operator, its inputs, its options and its constants.
IGNORING_SCALES = [
    ("Reshape", "x s", "", integers("s", [-1])),
    ("Squeeze", "x", "squeeze_options {}", ""),
    ("Transpose", "x s", "", integers("s", [3, 0, 2, 1])),
    ("Slice", "x b s", "", integers("b", [0, 1, 0, 0]) + integers("s", [2, 3, 6, 4])),
    (
        "StridedSlice",
        "x b e s",
        "strided_slice_options {}",
        "".join(map(integers, "bes", [[0] * 4, [9] * 4, [2] * 4])),
    ),
    ("Gather", "x i", "gather_options {}", integers("i", [1, 1, 0])),
    ("GatherNd", "x i", "", integers("i", [[1, 2]])),
    ("Tile", "x s", "", integers("s", [1, 2, 1, 1])),
    ("ReverseV2", "x a", "", integers("a", [1])),
    ("Pad", "x p", "", PADS),
    ("PadV2", "x p k", "", PADS + tensor("k", [], "INT8", 9, scale=1, zero=10)),
    ("DepthToSpace", "x", "depth_to_space_options { block_size: 2 }", ""),
    ("SpaceToDepth", "x", "space_to_depth_options { block_size: 2 }", ""),
    ("Split", "a x", "split_options { num_splits: 1 }", integers("a", 1)),
    ("Maximum", "x k", "", OTHER),
    ("Minimum", "x k", "", OTHER),
    ("SelectV2", "c x k", "", OTHER + tensor("c", [4], "BOOL", [1, 0, 0, 1])),
    ("MaxPool2D", "x", f"maxpool2d_options {POOL}", ""),
    ("AveragePool2D", "x", f"averagepool2d_options {POOL.replace('{', '{ activation: RELU6')}", ""),
    ("ResizeNearestNeighbor", "x s", "resize_nearest_neighbor_options {}", integers("s", [5, 3])),
    ("ResizeBilinear", "x s", "resize_bilinear_options {}", integers("s", [8, 6])),
]


def assert_runs_and_folds_as_litert(folder, x, rest, levels=0):
    """`x(values)` is the operand, which is an input and then a constant."""
    path = saved(folder, graph(x(None), rest))
    feed = {"x": np.random.default_rng(1).integers(-128, 128, SHAPE)}
    dtype = feed_for(path)["x"].dtype
    feed["x"] = (feed["x"] * (2**24 - 1 if dtype == np.int32 else 1)).astype(dtype)
    expected = list(litert(path, feed).values())
    assert_same(graft_run(path, feed, folder), expected, levels)
    folded = optimized(saved(folder, graph(x(feed["x"]), rest, inputs="")))
    assert operators(folded) == []
    assert_same(litert(folded, {}).values(), expected, levels)


@pytest.mark.parametrize(
    ("kind", "inputs", "options", "constants"), IGNORING_SCALES, ids=lambda text: text[:12]
)
def test_stored_integers_are_copied_whatever_the_scales(tmp_path, kind, inputs, options, constants):
    rest = constants + tensor("y", [2, 3, 6, 4], "INT8", scale=1, zero=10) + call(kind, inputs, "y", options)
    assert_runs_and_folds_as_litert(
        tmp_path,
        lambda values: tensor("x", SHAPE, "INT8", values, 0.5, 3),
        rest,
        levels=kind == "ResizeBilinear",
    )


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        ("INT8", None, 0.5),
        ("INT8", 0.5, None),
        ("INT8", 0.0, 0.0),
        ("INT8", [0.5, 2], 0.5),
        ("INT32", 0.3, 0.3),
    ],
)
def test_a_reshape_copies_whatever_the_integers_stand_for(tmp_path, kind, before, after):
    rest = integers("s", [-1]) + tensor("y", kind=kind, scale=after) + call("Reshape", "x s")
    assert_runs_and_folds_as_litert(tmp_path, lambda values: tensor("x", SHAPE, kind, values, before), rest)


def branch(*parts):
    return f"graph {{ {graph(*parts)} }}"


DOUBLING = tensor("x", [3]), integers("s", [2, 1]), integers("row", [1, 3]), tensor("t"), tensor("y", [3])
MATRIX = branch(*DOUBLING, call("Reshape", "x row", "t"), call("Tile", "t s"))
# Each gives a `t` that is not the [3] that it declares.
STALE = {
    "builtin": (tensor("x", [2, 3]) + call("Softmax", "x", "t", "softmax_options { beta: 2 }"), ""),
    "unknown builtin": (
        tensor("x", [2], "INT32")
        + integers("depth", 3)
        + "".join(tensor(name, [], values=value) for name, value in [("on", 1), ("off", 0)])
        + call("OneHot", "x depth on off", "t", "onehot_options {}"),
        "",
    ),
    "branch": (
        tensor("x", [3])
        + tensor("c", [1], "BOOL", [1])
        + call("If", "c x", "t", "if_options { then_subgraph_index: 1 else_subgraph_index: 2 }"),
        MATRIX * 2,
    ),
}


@pytest.mark.parametrize("signature", ["", "shape_signature { dim: 3 } has_rank: true"])
@pytest.mark.parametrize("case", STALE)
def test_the_declared_shape_of_an_opaque_result_proves_nothing(tmp_path, case, signature):
    start, subgraphs = STALE[case]
    users = (
        call("Shape", "t", "y", "shape_options {}"),
        call("Reshape", "t s", "flat"),
        call("Neg", "flat", "z"),
    )
    results = tensor("t", [3], more=signature), tensor("y", kind="INT32"), tensor("flat"), tensor("z")
    path = saved(tmp_path, graph(start, *results, integers("s", [-1]), *users, outputs="y z") + subgraphs)
    feed = feed_for(path)
    assert litert(path, feed)["y"].tolist() == [2, 3]
    assert_same(litert(optimized(path), feed).values(), litert(path, feed).values())


def test_tensors_after_an_opaque_operator_are_still_declared_with_their_sizes(tmp_path):
    """Runtimes for microcontrollers, and many custom kernels, take sizes from the file."""
    shape = [2, 7, 6, 4]
    recipe = graph(
        *(tensor(name, shape) for name in "xtruz"),
        tensor("one", [], values=1),
        Y,
        call("L2Pool2D", "x", "t", "l2pool2d_options {}"),
        call("Sqrt", "t", "r"),
        call("Div", "x r", "z", "div_options {}"),
        call("Custom", "x", "u", 'custom_code: "acme" custom_options: ""'),
        call("Mul", "u one"),
        outputs="y z",
    )
    path = optimized(saved(tmp_path, recipe), "--passes", "FuseRsqrt,EliminateNeutralArithmetic")
    assert sorted(name for name, _, _ in operators(path)) == ["CUSTOM", "L2_POOL_2D", "MUL", "RSQRT"]
    tensors = unpacked(path).subgraphs[0].tensors
    assert [(list(each.shape), each.shapeSignature) for each in tensors] == [(shape, None)] * 5


def test_opaque_operators_with_other_options_do_not_compare_equal(tmp_path):
    recipes = [
        graph(IMAGE, Y, call("Softmax", "x", "y", f"softmax_options {{ beta: {beta} }}")) for beta in (2, 3)
    ]
    first, second = (saved(tmp_path, recipe, f"{number}.tflite") for number, recipe in enumerate(recipes))
    assert graft("compare", first, first).returncode == 0
    result = graft("compare", first, second)
    assert (result.returncode, "other attributes" in result.stdout) == (1, True)


@pytest.mark.parametrize("last", ["Mul v k", "Sub k v", "Softmax v"])
@pytest.mark.parametrize("first", ["Add r k", "Reshape r s"])
def test_litert_is_not_led_to_overwrite_a_value_that_is_still_needed(tmp_path, first, last):
    """`m` lies in the memory of `r`, and `v` in that of `m` once the product between them is gone."""

    def step(text, result):
        kind, inputs = text.split(" ", 1)
        return call(kind, inputs, result, "softmax_options { beta: 1 }" * (kind == "Softmax"))

    recipe = graph(
        *(tensor(name, [2, 4]) for name in "xr"),
        *(tensor(name, [2, 4] if first[0] == "A" else [8]) for name in "mtz"),
        *(tensor(name, [4, 2]) for name in "vuy"),
        weights("k", [1]),
        tensor("one", values=1),
        integers("s", [8]),
        integers("pairs", [4, 2]),
        step("Sin x", "r"),
        step(first, "m"),
        step("Mul m one", "t"),
        step("Reshape t pairs", "v"),
        step(last, "u"),
        step("Cos u", "y"),
        step("Cos m", "z"),
        outputs="y z",
    )
    result = checked(saved(tmp_path, recipe))
    assert len(operators(checked(result.rename(tmp_path / "again.tflite")))) <= 7


def test_a_refusal_says_why_each_operator_is_opaque(tmp_path):
    recipe = graph(
        IMAGE,
        tensor("w", [2, 4], "INT4", range(8), scale=1, zero=1),
        tensor("order", [4], "INT32"),
        *map(tensor, "abc"),
        Y,
        call("Softmax", "x", "a", "softmax_options { beta: 2 }"),
        call("Transpose", "a order", "b"),
        call("FullyConnected", "b w -", "c", "fullyconnected_options {}"),
        call("MatrixDiag", "c"),
        inputs="x order",
    )
    assert_refused(
        graft("run", saved(tmp_path, recipe)),
        1,
        "'SOFTMAX' with a beta other than 1",
        "'TRANSPOSE' with input 1 not a constant",
        "'FULLY_CONNECTED' with weights of 4 bits that have zero points",
        "'MATRIX_DIAG' (at 'y')",
    )

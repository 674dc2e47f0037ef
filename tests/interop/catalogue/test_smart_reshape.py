"""The passes that let a graph take other input shapes, at today's shapes and at a larger batch."""

import numpy as np
import pytest
from harness import Case, Onnx, assert_same, declines, fires, integers, optimised, parameter, saved, weights
from layouts import computed, has_attributes, operand_is, recipe, reshape, squeeze, strided_slice, transpose
from openvino import PartialShape, opset1, opset4, opset8

PROPOSALS = {"Proposal1Scales": opset1, "Proposal4Scales": opset4}
SIZES = {"base_size": 16, "feat_stride": 16, "min_size": 4, "pre_nms_topn": 12, "post_nms_topn": 5}


def proposal(name, info, batch=1):
    scores, deltas = parameter([batch, 4, 3, 3], name="scores"), parameter([batch, 8, 3, 3], name="deltas")
    sizes = {key: np.uint32(size) for key, size in SIZES.items()}
    reals = {"nms_thresh": 0.7, "ratio": [0.5, 2.0], "scale": [2.0]}
    return PROPOSALS[name].proposal(scores, deltas, info(), sizes | reals)


def proposal_inputs(batch, length=3):
    random = np.random.default_rng(3)
    scores, deltas = random.random((batch, 4, 3, 3)), random.random((batch, 8, 3, 3)) / 2
    return [scores, deltas, np.tile([48, 48, 1, 1][:length], (batch, 1))]


@pytest.mark.parametrize("length", [3, 4])
@fires(list(PROPOSALS), layers=["Reshape", "StridedSlice", "Proposal"], count=1)
def test_image_info_from_a_table(name, length):
    graph = proposal(name, lambda: reshape(parameter([1, length]), [length]))
    return Case(graph, inputs=proposal_inputs(1, length), inspect=operand_is("StridedSlice", 2, [length]))


@pytest.mark.parametrize(
    "info",
    [
        lambda: parameter([3]),
        lambda: reshape(parameter([1, -1]), [3]),
        lambda: reshape(parameter([2, 2]), [4]),
        lambda: reshape(parameter([1, 1, 3]), [3]),
        lambda: reshape(opset1.relu(parameter([1, 3])), [3]),
        lambda: opset1.reshape(parameter([1, 3]), computed(1), False),
    ],
)
@declines(list(PROPOSALS))
def test_image_info_from_elsewhere(name, info):
    return proposal(name, info)


@declines(list(PROPOSALS))
def test_the_other_version_of_proposal(name):
    (other,) = set(PROPOSALS) - {name}
    return proposal(other, lambda: reshape(parameter([1, 3]), [3]))


@pytest.mark.parametrize("name", PROPOSALS)
def test_proposals_for_a_larger_batch(name, tmp_path):
    wanted = saved(proposal(name, lambda: parameter([3]), 2), tmp_path)
    scores, deltas, info = proposal_inputs(2)
    expected = wanted.run([scores, deltas, info[0]])
    before = saved(proposal(name, lambda: reshape(parameter([1, 3], name="info"), [3])), tmp_path)
    after = reshaped(name, before, "scores=2,4,3,3", "deltas=2,8,3,3", "info=2,3")
    assert_same(after.run([scores, deltas, info]), expected, 1e-5)


def reshaped(name, before, *shapes):
    after, summary = optimised(
        before, ["none"], [word for shape in shapes for word in ("--input-shape", shape)]
    )
    assert name in summary["passes"]
    return after


FACTORS = ["ReshapeAMatMul", "ReshapeBMatMul"]


def product(name, other, target=None, flags=(False, False), batch=2):
    """The reshaped factor has `batch` rows or columns, and 12 elements are summed."""
    side = FACTORS.index(name)
    target = target or ([batch, 12] if flags[side] == side else [12, batch])
    factors = [reshape(parameter([batch, 3, 4], name="x"), target), other]
    return opset1.matmul(factors[side], factors[1 - side], *flags)


def other_shape(name, flags=(False, False)):
    other_side = 1 - FACTORS.index(name)
    return [5, 12] if flags[other_side] == other_side else [12, 5]


@pytest.mark.parametrize("flags", [(False, False), (False, True), (True, False), (True, True)])
@fires(FACTORS, layers=["Reshape", "MatMul"], count=1)
def test_a_reshaped_factor_beside_weights(name, flags):
    side = FACTORS.index(name)
    inspect = operand_is("Reshape", 1, [-1, 12] if flags[side] == side else [12, -1])
    return Case(product(name, weights(*other_shape(name, flags)), flags=flags), inspect=inspect)


@pytest.mark.parametrize("leading", [[], [7]])
@fires(FACTORS, layers=["ShapeOf", "Gather", "Concat", "Reshape", "MatMul"], count=1)
def test_a_reshaped_factor_beside_an_input(name, leading):
    return product(name, parameter(leading + other_shape(name)))


@fires(FACTORS, layers=["Reshape", "Reshape", "Reshape", "MatMul"], count=1)
def test_other_users_keep_the_old_target(name):
    result = product(name, weights(*other_shape(name)))
    old = result.input_value(FACTORS.index(name))
    return [result, old, opset1.reshape(parameter([24]), old.get_node().input_value(1), False)]


@pytest.mark.parametrize(
    "build",
    [
        lambda name: product(name, reshape(parameter([60]), other_shape(name))),
        lambda name: product(name, transpose(parameter(other_shape(name)[::-1]), [1, 0])),
        lambda name: product(name, parameter([12])),
        lambda name: product(name, parameter(PartialShape.dynamic())),
        lambda name: product(name, weights(2, 2), [6, 2, 2]),
        lambda name: product(name, weights(2, 2), [-1, 2] if name == FACTORS[0] else [2, -1]),
    ],
)
@declines(FACTORS)
def test_a_factor_that_keeps_its_target(name, build):
    return build(name)


@declines(FACTORS)
def test_the_other_factor_follows_from_the_reshape(name):
    square = reshape(parameter([9]), [3, 3])
    factors = [square, opset1.relu(square)]
    return opset1.matmul(*(factors if name == FACTORS[0] else factors[::-1]), False, False)


@declines(FACTORS)
def test_a_product_that_sums_nothing(name):
    empty = opset1.reshape(parameter([0]), integers([3, 0] if name == FACTORS[0] else [0, 3]), False)
    factors = [empty, parameter([0, 2])] if name == FACTORS[0] else [parameter([2, 0]), empty]
    return opset1.matmul(*factors, False, False)


def onnx_classifier(batch):
    text = f"""g (float[{batch},3,4] x) => (float[{batch},5] y) <int64[2] rows = {{{batch}, 12}}> {{
        flat = Reshape(x, rows)  y = Gemm<transB = 1>(flat, w) }}"""
    return Onnx(text, weights={"w": np.arange(60, dtype=np.float32).reshape(5, 12)})


def tflite_classifier(batch):
    return recipe(
        {"x": [batch, 3, 4]},
        {"rows": [batch, 12], "w": np.arange(60.0).reshape(5, 12), "bias": np.ones(5)},
        ("Reshape", "x rows", {"flat": [batch, 12]}, ""),
        ("FullyConnected", "flat w bias", {"y": [batch, 5]}, "fullyconnected_options { activation: NONE }"),
    )


@pytest.mark.parametrize(
    ("build", "layers"),
    [(onnx_classifier, ["Reshape", "Gemm"]), (tflite_classifier, ["RESHAPE", "FULLY_CONNECTED"])],
)
@fires("ReshapeAMatMul", count=1)
def test_a_classifier_in_other_formats(build, layers):
    return Case(build(2), layers=layers)


@fires("ReshapeBMatMul", layers=["Shape", "Gather", "Concat", "Reshape", "MatMul"], count=1)
def test_a_reshaped_right_factor_in_onnx():
    return Onnx("""g (float[n,6] a, float[3,4] x) => (float[n,2] y) <int64[2] sizes = {6, 2}> {
        b = Reshape(x, sizes)  y = MatMul(a, b) }""")


@fires("ReshapeBMatMul", layers=["SHAPE", "GATHER", "CONCATENATION", "RESHAPE", "BATCH_MATMUL"], count=1)
def test_a_reshaped_right_factor_in_tflite():
    return recipe(
        {"a": [5, 12], "b": [3, 4, 2]},
        {"target": [12, 2]},
        ("Reshape", "b target", {"matrix": [12, 2]}, ""),
        ("BatchMatMul", "a matrix", {"y": [5, 2]}, "batch_matmul_options { }"),
    )


@fires("ReshapeTo1D", layers=["Reshape"], count=1, inspect=operand_is("Reshape", 1, [-1]))
def test_a_reshape_to_a_list():
    return reshape(parameter([2, 3]), [6])


@pytest.mark.parametrize("target", [lambda: integers([-1]), lambda: integers([1, 6]), lambda: computed(1)])
@declines("ReshapeTo1D")
def test_a_reshape_that_keeps_its_target(target):
    return opset1.reshape(parameter([2, 3]), target(), False)


def onnx_list(batch):
    text = f"g (float[{batch},3,4] x) => (float[{12 * batch}] y) {{ y = Reshape(x, length) }}"
    return Onnx(text, weights={"length": np.array([12 * batch])})


def tflite_list(batch):
    return recipe(
        {"x": [batch, 3, 4]}, {"length": [12 * batch]}, ("Reshape", "x length", {"y": [12 * batch]}, "")
    )


@pytest.mark.parametrize(("build", "layers"), [(onnx_list, ["Reshape"]), (tflite_list, ["RESHAPE"])])
@fires("ReshapeTo1D", count=1, tolerance=0)
def test_a_reshape_to_a_list_in_other_formats(build, layers):
    return Case(build(2), layers=layers)


def slice_of_squeeze(begin=(1, 0), end=(3, -1), axes=(0, 2), shape=(1, 4, 1, 5), **options):
    return strided_slice(squeeze(parameter(shape), axes), list(begin), list(end), **options)


@pytest.mark.parametrize(
    "build",
    [
        slice_of_squeeze,
        lambda: slice_of_squeeze(axes=(-2, 0)),
        lambda: slice_of_squeeze([1], [3], axes=[2]),
        lambda: slice_of_squeeze([1], [3], axes=[-1], shape=(4, 5, 2, 1)),
        lambda: slice_of_squeeze([2, 1], [0, 3], begin_mask=[0, 1], end_mask=[1], shape=(1, -1, 1, 5)),
        lambda: opset8.slice(
            squeeze(parameter([4, 1, 5]), [1]), *map(integers, ([2], [2**63 - 1], [1], [-1]))
        ),
    ],
)
@fires("SqueezeStridedSlice", layers=["StridedSlice"], count=1, tolerance=0)
def test_a_slice_of_a_squeeze(build):
    return build()


NOT_PLAIN = [
    {"strides": [1, 2]},
    {"new_axis_mask": [0, 1]},
    {"shrink_axis_mask": [0, 1]},
    {"ellipsis_mask": [0, 1]},
]


@pytest.mark.parametrize(
    "build",
    [
        *(lambda options=options: slice_of_squeeze(**options) for options in NOT_PLAIN),
        lambda: slice_of_squeeze(axes=[]),
        lambda: slice_of_squeeze(shape=PartialShape.dynamic()),
        lambda: strided_slice(squeeze(parameter([1, 4]), [0]), computed(1), [3]),
        lambda: strided_slice(opset1.squeeze(parameter([1, 4]), computed(1)), [1], [3]),
        lambda: [result := slice_of_squeeze(), result.input_value(0)],
    ],
)
@declines("SqueezeStridedSlice")
def test_a_squeeze_that_stays_before_its_slice(build):
    return build()


def squeeze_of_slice(begin=(2, 1), end=(3, 4), axes=(0,), shape=(4, 5, 1), **options):
    return squeeze(strided_slice(parameter(shape), list(begin), list(end), **options), axes)


@pytest.mark.parametrize(
    "case",
    [
        {},
        {"axes": (-1, 0)},
        {"begin": (-1, 1), "end": (99, 4), "shape": (-1, 5, 1)},
        {"begin": (-4, 1), "end": (1, 4)},
        {"begin": (2, 1), "end": (1, 4), "begin_mask": [1]},
        {"begin": (3, 1), "end": (0, 4), "end_mask": [1]},
    ],
)
@fires("StridedSliceSqueeze", layers=["StridedSlice"], count=1, tolerance=0)
def test_a_squeeze_of_a_slice(case):
    return squeeze_of_slice(**case)


@pytest.mark.parametrize(
    "build",
    [
        *(lambda options=options: squeeze_of_slice(**options) for options in NOT_PLAIN),
        lambda: squeeze_of_slice(axes=[]),
        lambda: squeeze_of_slice(shape=PartialShape.dynamic()),
        lambda: squeeze_of_slice((-9, 1), (1, 4)),
        lambda: squeeze_of_slice((-2, 1), (1, 4), shape=(-1, 5, 1)),
        lambda: squeeze(strided_slice(parameter([4]), computed(1), [3]), [0]),
        lambda: opset1.squeeze(strided_slice(parameter([4]), [2], [3]), computed(1)),
        lambda: [result := squeeze_of_slice(), result.input_value(0)],
    ],
)
@declines("StridedSliceSqueeze")
def test_a_squeeze_that_stays_behind_its_slice(build):
    return build()


def tflite_slice_and_squeeze(name):
    squeezing = "Squeeze", "squeeze_options { squeeze_dim: 0 }"
    slicing = "StridedSlice", "strided_slice_options { }"
    if name == "SqueezeStridedSlice":
        steps = (squeezing[0], "x", {"a": [5]}, squeezing[1]), (slicing[0], "a b e s", {"y": [3]}, slicing[1])
        return recipe({"x": [1, 5]}, {"b": [1], "e": [4], "s": [1]}, *steps)
    steps = (slicing[0], "x b e s", {"a": [1, 3]}, slicing[1]), (squeezing[0], "a", {"y": [3]}, squeezing[1])
    return recipe({"x": [4, 5]}, {"b": [-1, 1], "e": [4, 4], "s": [1, 1]}, *steps)


@fires(["SqueezeStridedSlice", "StridedSliceSqueeze"], layers=["STRIDED_SLICE"], tolerance=0)
def test_a_slice_and_a_squeeze_in_tflite(name):
    return tflite_slice_and_squeeze(name)


@pytest.mark.parametrize("flags", [(False, False), (True, False), (True, True)])
@pytest.mark.parametrize("swapped", [(True, False), (False, True), (True, True)])
@fires("TransposeMatMul", layers=["MatMul"], count=1)
def test_a_transposed_factor(swapped, flags):
    factors = [parameter([2, 3, 3]) for _ in swapped]
    factors = [transpose(x, [0, 2, 1]) if swap else x for x, swap in zip(factors, swapped, strict=True)]
    a, b = (str(flag != swap).lower() for flag, swap in zip(flags, swapped, strict=True))
    return Case(
        opset1.matmul(*factors, *flags), inspect=has_attributes("MatMul", transpose_a=a, transpose_b=b)
    )


@fires("TransposeMatMul", layers=["Split", "MatMul"])
def test_factors_from_one_split():
    first, second = opset1.split(parameter([6, 4]), integers(0), 2).outputs()
    return opset1.matmul(second, transpose(first, []), False, False)


@fires("TransposeMatMul", layers=["MatMul"])
def test_a_transposed_matrix_times_a_list():
    return opset1.matmul(transpose(parameter([3, 4]), [1, 0]), parameter([3]), False, False)


@pytest.mark.parametrize(
    "factor",
    [
        lambda: transpose(parameter([3, 3, 3]), [1, 0, 2]),
        lambda: transpose(parameter([3, 3, 3, 3]), [1, 0, 3, 2]),
        lambda: transpose(parameter([3]), [0]),
        lambda: opset1.transpose(parameter([3, 3]), computed(2)),
    ],
)
@declines("TransposeMatMul")
def test_a_transpose_that_no_flag_expresses(factor):
    return opset1.matmul(factor(), parameter([3, 3]), False, False)


@pytest.mark.parametrize("call", ["MatMul(t, b)", "Gemm<alpha = 2.0>(t, b)"])
@fires("TransposeMatMul", layers=["Gemm"], count=1)
def test_a_transposed_matrix_in_onnx(call):
    return Onnx(f"g (float[3,2] a, float[3,4] b) => (float[2,4] y) {{ t = Transpose(a)  y = {call} }}")


@declines("TransposeMatMul")
def test_onnx_has_no_flags_for_a_batch_of_matrices():
    return Onnx("""g (float[5,3,2] a, float[3,4] b) => (float[5,2,4] y) {
        t = Transpose<perm = [0,2,1]>(a)  y = MatMul(t, b) }""")


@declines("TransposeMatMul")
def test_all_axes_reversed_at_an_unknown_rank():
    return Onnx("g (float[] a, float[3,4] b) => (float[] y) { t = Transpose(a)  y = MatMul(t, b) }")


@fires("TransposeMatMul", layers=["BATCH_MATMUL"])
def test_a_transposed_factor_in_tflite():
    return recipe(
        {"a": [5, 2, 3], "b": [5, 4, 3]},
        {"order": [0, 2, 1]},
        ("Transpose", "b order", {"t": [5, 3, 4]}, ""),
        ("BatchMatMul", "a t", {"y": [5, 2, 4]}, "batch_matmul_options { }"),
    )


def batch_of(batch):
    return parameter([batch, 3, 4], name="x")


# Each builds the graph as an exporter would for that batch size.
FOR_A_BATCH = [
    ("ReshapeAMatMul", lambda batch: product("ReshapeAMatMul", weights(12, 5), batch=batch)),
    ("ReshapeAMatMul", lambda batch: product("ReshapeAMatMul", parameter([7, 12, 5]), batch=batch)),
    ("ReshapeAMatMul", onnx_classifier),
    ("ReshapeAMatMul", tflite_classifier),
    ("ReshapeBMatMul", lambda batch: product("ReshapeBMatMul", weights(5, 12), None, (False, True), batch)),
    ("ReshapeTo1D", lambda batch: reshape(batch_of(batch), [12 * batch])),
    ("ReshapeTo1D", onnx_list),
    ("ReshapeTo1D", tflite_list),
    (
        "SqueezeStridedSlice",
        lambda batch: strided_slice(
            squeeze(batch_of(1), [0])
            if batch == 1
            else opset1.gather(batch_of(batch), integers(0), integers(0)),
            [1],
            [3],
        ),
    ),
    (
        "StridedSliceSqueeze",
        lambda batch: squeeze(strided_slice(batch_of(batch), [0, 1], [1, 3], end_mask=[batch == 1]), [0]),
    ),
    (
        "TransposeMatMul",
        lambda batch: opset1.matmul(
            reshape(batch_of(batch), [batch, 12]), transpose(parameter([5, 12]), [1, 0]), False, False
        ),
    ),
]


@pytest.mark.parametrize(("name", "build"), FOR_A_BATCH)
def test_a_larger_batch(name, build, tmp_path):
    expected = saved(build(4), tmp_path).run()
    assert_same(reshaped(name, saved(build(1), tmp_path), "x=4,3,4").run(), expected, 1e-5)

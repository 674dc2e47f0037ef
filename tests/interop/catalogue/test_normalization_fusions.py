import numpy as np
import pytest
from formulas import (
    Term,
    declines_each,
    exp,
    in_onnx,
    in_openvino,
    in_tflite,
    largest,
    maximum,
    mean,
    number,
    sqrt,
    swapped,
    total,
    variable,
    with_operand,
    with_pdpd_broadcasting,
)
from harness import Case, declines, fires, model_of, parameter
from openvino import PartialShape
from openvino import opset7 as ops

# Large enough for it to matter on which side of the root it is.
EPS = 0.75
PLAIN, INSIDE = "MVNFusionWithoutConstants", "MVNFusionWithConstantsInside"
WITH_MAX, WITH_ADD = "NormalizeL2FusionWithMax", "NormalizeL2FusionWithAdd"


def mvn(x, axes=(1,), outside=False, root=sqrt, divide=lambda a, b: a / b, again=lambda x, d: d):
    centred = x - mean(x, axes)
    variance = mean(again(x, centred) ** 2, axes)
    return divide(centred, root(variance) + EPS if outside else root(variance + EPS))


def mvn_with_constants(x, axes=(1,), gamma=1.5, beta=-2):
    centre = mean(x, axes)
    factor = (mean(Term("SquaredDifference", x, centre), axes) + EPS) ** -0.5 * gamma
    return x * factor + (number(beta) - factor * centre)


def softmax(x, axes=(1,), sum_axes=None):
    powers = exp(x - largest(x, axes))
    return powers / total(powers, sum_axes or axes)


FORMS = {
    PLAIN: mvn,
    INSIDE: mvn_with_constants,
    WITH_MAX: lambda x, axes=(1,): x / sqrt(maximum(total(x**2, axes), 20)),
    WITH_ADD: lambda x, axes=(1,): x / sqrt(total(x**2, axes) + EPS),
    "SoftmaxFusion": softmax,
}
LAYERS = {
    PLAIN: ["MVN-6"],
    INSIDE: ["MVN-6", "Multiply", "Add"],
    WITH_MAX: ["NormalizeL2"],
    WITH_ADD: ["NormalizeL2"],
    "SoftmaxFusion": ["SoftMax-1"],
}


def square(name):
    """On a square input a reduction that drops its axis still broadcasts, along the wrong one."""
    return FORMS[name](variable(4, 4))


def each_slot(kind, wanted=lambda name, user: True):
    slots = [(name, *entry) for name in FORMS for entry in enumerate(square(name).slots(kind))]
    return declines_each([(name, index) for name, index, (user, _) in slots if wanted(name, user)], "index")


def has(layer, **attributes):
    def inspect(file):
        saved = file.attributes(layer)
        for key, value in attributes.items():
            assert saved[key].lower() == value if isinstance(value, str) else float(saved[key]) == value

    return inspect


@fires(list(FORMS), count=1)
@pytest.mark.parametrize("axes", [[1], [-1]])
@pytest.mark.parametrize("order", [lambda term: term, swapped], ids=["as written", "swapped"])
def test_each_form(name, axes, order):
    return Case(in_openvino(order(FORMS[name](variable(-1, 4, 5), axes))), layers=LAYERS[name])


@fires([PLAIN, INSIDE, WITH_MAX, WITH_ADD])
def test_several_axes(name):
    return Case(in_openvino(FORMS[name](variable(2, 3, 2, 2), [3, 1, -2])), layers=LAYERS[name])


@fires(PLAIN, layers=["MVN-6"])
@pytest.mark.parametrize("outside", [False, True])
@pytest.mark.parametrize("root", [sqrt, lambda v: v**0.5], ids=["sqrt", "power"])
@pytest.mark.parametrize("divide", [lambda a, b: a / b, lambda a, b: a * b**-1], ids=["divide", "power"])
def test_each_spelling_of_the_deviation(outside, root, divide):
    mode = "outside_sqrt" if outside else "inside_sqrt"
    return Case(
        in_openvino(mvn(variable(3, 5), [1], outside, root, divide)),
        inspect=has("MVN", eps_mode=mode, eps=EPS),
    )


def converted(term, to):
    return Term("Convert", term, destination_type=to)


@fires(PLAIN, layers=["MVN-6"])
@pytest.mark.parametrize(
    "again", [lambda x, d: x - mean(x, [-1]), lambda x, d: converted(d, "f32")], ids=["copy", "convert"]
)
def test_a_variance_of_another_node(again):
    return in_openvino(mvn(variable(3, 5), again=again))


@declines(PLAIN)
def test_a_convert_that_changes_the_type():
    x = parameter([3, 5])
    centred = ops.subtract(x, ops.reduce_mean(x, [1], True))
    squares = ops.power(ops.convert(centred, "i32"), np.int32(2))
    variance = ops.convert(ops.reduce_mean(squares, [1], True), "f32")
    return ops.divide(centred, ops.sqrt(ops.add(variance, np.float32(EPS))))


@declines(PLAIN)
def test_a_copy_over_other_axes():
    return in_openvino(mvn(variable(4, 4), again=lambda x, d: x - mean(x, [0])))


@declines(PLAIN)
@pytest.mark.parametrize(
    "spoilt", [{"root": lambda v: v**0.51}, {"divide": lambda a, b: a * b**-1.1}], ids=["root", "reciprocal"]
)
def test_other_exponents(spoilt):
    return in_openvino(mvn(variable(3, 5), **spoilt))


@fires(INSIDE, layers=LAYERS[INSIDE])
def test_a_scale_and_a_shift_of_any_shape():
    return in_openvino(mvn_with_constants(variable(3, 4), gamma=[1, -2, 3, 4], beta=[[[1]], [[2]]]))


@fires(WITH_MAX, layers=["NormalizeL2"], inspect=has("NormalizeL2", eps=25, eps_mode="max"))
def test_an_epsilon_outside_the_root_is_squared():
    x = variable(8, 4)
    return in_openvino(x / maximum(sqrt(total(x**2, [1])), 5))


def tensorflows_l2_normalize(epsilon):
    x = variable(8, 4)
    return in_tflite(x * Term("Rsqrt", maximum(total(x * x, [1]), epsilon)))


@fires(WITH_MAX, layers=["L2_NORMALIZATION"])
def test_the_epsilon_of_tflites_kernel():
    return tensorflows_l2_normalize(1e-12)


@declines(WITH_MAX)
def test_another_epsilon_in_tflite():
    return tensorflows_l2_normalize(1e-6)


@declines(WITH_MAX)
@pytest.mark.parametrize(
    ("epsilon", "dtype"),
    [(0, np.float32), (-1, np.float32), (1e-30, np.float32), (1e30, np.float32), (1e-4, np.float16)],
)
def test_an_epsilon_that_has_no_square(epsilon, dtype):
    x = variable(8, 4)
    return in_openvino(x / maximum(sqrt(total(x**2, [1])), epsilon), dtype=dtype)


@fires(WITH_ADD, layers=["NormalizeL2"], inspect=has("NormalizeL2", eps=EPS, eps_mode="add"))
def test_the_epsilon_is_kept():
    x = variable(8, 4)
    return in_openvino(x / sqrt(total(x * x, [1]) + EPS))


@declines(WITH_ADD)
def test_an_addend_outside_the_root():
    x = variable(8, 4)
    return in_openvino(x / (sqrt(total(x**2, [1])) + EPS))


@fires(WITH_ADD, layers=["NormalizeL2"])
def test_a_zero_outside_the_root():
    x = variable(8, 4)
    return in_openvino(x / (sqrt(total(x**2, [1])) + 0))


@fires("SoftmaxFusion", layers=["SoftMax-1"], inspect=has("SoftMax", axis=2))
def test_one_axis_spelled_in_two_ways():
    return in_openvino(softmax(variable(2, 3, 4), [-1], [2]))


@fires("SoftmaxFusion")
@pytest.mark.parametrize(("save", "layer"), [(in_onnx, "Softmax"), (in_tflite, "SOFTMAX")])
def test_softmax_in_other_formats(save, layer):
    return Case(save(softmax(variable(3, 4))), layers=[layer])


@declines("SoftmaxFusion")
def test_an_axis_that_tflite_lacks():
    return in_tflite(softmax(variable(3, 4), [0]))


@declines("SoftmaxFusion")
def test_softmax_over_two_axes():
    return in_openvino(softmax(variable(2, 3, 4), [1, 2]))


@declines("SoftmaxFusion")
def test_softmax_without_the_maximum():
    powers = exp(variable(3, 4))
    return in_openvino(powers / total(powers, [1]))


@declines("SoftmaxFusion")
def test_softmax_of_unknown_rank():
    model = model_of(in_openvino(square("SoftmaxFusion")))
    model.reshape(PartialShape.dynamic())
    return model


@each_slot("Axes")
def test_a_reduction_that_drops_its_axis(name, index):
    formula = square(name)
    formula.slots("Axes")[index][0].attributes["keep_dims"] = False
    return in_openvino(formula)


@each_slot("Axes", lambda name, user: not name.startswith("NormalizeL2"))
def test_reductions_over_different_axes(name, index):
    return in_openvino(
        with_operand(square(name), "Axes", index, lambda old: Term("Axes", value=np.array([0])))
    )


@declines(list(FORMS))
def test_no_axes(name):
    return in_openvino(FORMS[name](variable(4, 4), []))


@declines(list(FORMS))
def test_computed_axes(name):
    model = model_of(in_openvino(square(name)))
    axes = parameter([1], np.int64)
    for node in model.get_ops():
        if node.get_type_name().startswith("Reduce"):
            node.input(1).replace_source_output(axes.output(0))
    model.add_parameters([axes])
    return model


@each_slot("Number", lambda name, user: user.kind == "Pow")
def test_an_exponent_that_truncates_to_the_right_one(name, index):
    return in_openvino(with_operand(square(name), "Number", index, lambda old: number(old.value * 1.25)))


@each_slot("Number", lambda name, user: user.kind in ("Pow", "Add", "Max"))
def test_a_constant_that_raises_the_rank(name, index):
    return in_openvino(with_operand(square(name), "Number", index, lambda old: number([[[old.value]]])))


@each_slot("Number", lambda name, user: user.kind in ("Add", "Max"))
def test_an_epsilon_that_varies(name, index):
    return in_openvino(with_operand(square(name), "Number", index, lambda old: number([[1], [2], [3], [4]])))


@each_slot("Input")
def test_two_different_values(name, index):
    return in_openvino(with_operand(square(name), "Input", index, lambda old: variable(4, 4)))


@declines(list(FORMS))
def test_integers(name):
    return in_openvino(square(name), dtype=np.int32)


@declines(list(FORMS))
def test_another_kind_of_broadcasting(name):
    return in_openvino(with_pdpd_broadcasting(square(name)))

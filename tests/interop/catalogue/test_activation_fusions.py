import numpy as np
import pytest
from formulas import (
    clamp,
    declines_each,
    erf,
    exp,
    hsigmoid,
    in_onnx,
    in_openvino,
    in_tflite,
    log,
    maximum,
    minimum,
    number,
    relu,
    sigmoid,
    softplus,
    swapped,
    tanh,
    variable,
    with_operand,
    with_pdpd_broadcasting,
)
from harness import Case, Onnx, assert_same, declines, fires


def gate(x):
    return erf(x / 2**0.5) + 1


# For each pass, the layer that it makes and what it makes it of.
FORMS = {
    "ClampFusion": ("Clamp", lambda x: minimum(maximum(x, -1), 2)),
    "GeluFusionWithErfOne": ("Gelu-7", lambda x: (x * 0.5) * gate(x)),
    "GeluFusionWithErfTwo": ("Gelu-7", lambda x: (x * gate(x)) * 0.5),
    "GeluFusionWithErfThree": ("Gelu-7", lambda x: x * (gate(x) * 0.5)),
    "HSigmoidFusionWithReluDiv": ("HSigmoid", lambda x: minimum(relu(x + 3), 6) / 6),
    "HSigmoidFusionWithReluMul": ("HSigmoid", lambda x: minimum(relu(x + 3), 6) * (1 / 6)),
    "HSigmoidFusionWithoutRelu": ("HSigmoid", lambda x: minimum(maximum(x + 3, 0), 6) / 6),
    "HSigmoidFusionWithClamp": ("HSigmoid", lambda x: clamp(x + 3, 0, 6) * (1 / 6)),
    "HSwishFusionWithReluDiv": ("HSwish", lambda x: x * minimum(relu(x + 3), 6) / 6),
    "HSwishFusionWithReluMul": ("HSwish", lambda x: x * minimum(relu(x + 3), 6) * (1 / 6)),
    "HSwishFusionWithoutRelu": ("HSwish", lambda x: x * (minimum(maximum(x + 3, 0), 6) / 6)),
    "HSwishFusionWithClampMul": ("HSwish", lambda x: x * (clamp(x + 3, 0, 6) * (1 / 6))),
    "HSwishFusionWithClampDiv": ("HSwish", lambda x: x * (clamp(x + 3, 0, 6) / 6)),
    "HSwishFusionWithHSigmoidMul": ("HSwish", lambda x: x * hsigmoid(x)),
    "MishFusion": ("Mish", lambda x: x * tanh(log(exp(x) + 1))),
    "SoftPlusFusion": ("SoftPlus", lambda x: log(exp(x) + 1)),
    "SoftPlusToMishFusion": ("Mish", lambda x: x * tanh(softplus(x))),
    "SwishFusionWithSigmoid": ("Swish", lambda x: x * sigmoid(x)),
    "SwishFusionWithSigmoidWithBeta": ("Swish", lambda x: x * sigmoid(x * 1.7)),
    "SwishFusionWithBeta": ("Swish", lambda x: x / (exp(-(x * 1.7)) + 1)),
    "SwishFusionWithoutBeta": ("Swish", lambda x: x / (exp(-x) + 1)),
}
ONNX_NAMES = {
    "Clamp": "Clip",
    "Gelu-7": "Gelu",
    "HSigmoid": "HardSigmoid",
    "HSwish": "HardSwish",
    "SoftPlus": "Softplus",
}
WITH_BETA = {
    "SwishFusionWithSigmoidWithBeta": lambda x, beta: x * sigmoid(x * beta),
    "SwishFusionWithBeta": lambda x, beta: x / (exp(-(x * beta)) + 1),
}
# OpenVINO has their inner layers for real numbers alone.
NEVER_INTEGER = {"HSwishFusionWithHSigmoidMul", "SoftPlusToMishFusion"}


def formula(name, *shape):
    return FORMS[name][1](variable(*(shape or (4, 8))))


def slots(name, kind):
    return list(enumerate(formula(name).slots(kind)))


@fires(list(FORMS), count=1)
@pytest.mark.parametrize("order", [lambda term: term, swapped], ids=["as written", "swapped"])
def test_each_form_becomes_one_layer(name, order):
    return Case(in_openvino(order(formula(name, -1, 8))), layers=[FORMS[name][0]])


@fires(list(FORMS), count=1)
def test_each_form_in_onnx(name):
    layer = FORMS[name][0]
    return Case(in_onnx(formula(name)), layers=[ONNX_NAMES.get(layer, layer)])


@fires(
    [name for name in FORMS if name.startswith("HSwish") and "HSigmoid" not in name], layers=["HARD_SWISH"]
)
def test_hard_swish_in_tflite(name):
    return in_tflite(formula(name))


@fires("ClampFusion", layers=["RELU6"])
def test_a_clamp_that_tflite_has():
    return in_tflite(minimum(maximum(variable(4, 8), 0), 6))


@declines(["ClampFusion", "HSigmoidFusionWithClamp"])
def test_results_that_tflite_lacks(name):
    return in_tflite(formula(name))


@declines(["GeluFusionWithErfOne", "HSwishFusionWithReluDiv", "MishFusion", "SwishFusionWithSigmoid"])
def test_results_that_an_old_opset_lacks(name):
    return in_onnx(formula(name), opset=13)


@fires("HSwishFusionWithClampMul", layers=["HARD_SWISH"])
def test_tensorflows_grouping():
    x = variable(4, 8)
    return in_tflite(x * clamp(x + 3, 0, 6) * (1 / 6))


@fires("HSwishFusionWithClampDiv", layers=["HardSwish"])
def test_pytorchs_grouping():
    x = variable(4, 8)
    return in_onnx(x * clamp(x + 3, 0, 6) / 6)


@fires(["GeluFusionWithErfOne", "HSwishFusionWithReluMul"], tolerance=2e-3)
def test_constants_rounded_to_f16(name):
    return Case(in_openvino(formula(name), dtype=np.float16), layers=[FORMS[name][0]])


@fires("HSwishFusionWithReluDiv", layers=["Add", "ReLU", "HSwish"])
def test_an_inner_value_with_another_user_stays():
    whole = formula("HSwishFusionWithReluDiv")
    return in_openvino(whole, *whole.find("Relu"))


def is_fixed(name, user, position):
    """Whether the pass wants one particular number there."""
    return name != "ClampFusion" and user.operands[position].value != 1.7


def near_misses(kind, wanted):
    """Runs a test for each wanted operand of that kind in each form, as `name` and `index`."""
    cases = [(name, index) for name in FORMS for index, slot in slots(name, kind) if wanted(name, *slot)]
    return declines_each(cases, "index")


@near_misses("Number", is_fixed)
def test_a_constant_that_is_slightly_off(name, index):
    """This takes in a Clamp's bounds and the 1 of Mish, which nGraph does not look at."""
    return in_openvino(with_operand(formula(name), "Number", index, lambda old: number(old.value + 9e-5)))


@near_misses("Number", lambda name, user, position: user.kind != "Clip")
def test_a_constant_that_raises_the_rank(name, index):
    return in_openvino(with_operand(formula(name), "Number", index, lambda old: number([[[old.value]]])))


@near_misses("Number", lambda name, user, position: user.kind != "Clip")
def test_a_constant_that_varies(name, index):
    return in_openvino(
        with_operand(formula(name), "Number", index, lambda old: number(old.value + np.arange(8)))
    )


@near_misses(
    "Input",
    lambda name, user, position: (
        position == 0 and user.kind in ("Mul", "Div") and len(slots(name, "Input")) > 1
    ),
)
def test_two_different_values(name, index):
    return in_openvino(with_operand(formula(name), "Input", index, lambda old: variable(4, 8)))


@declines([name for name in FORMS if name not in {"ClampFusion", *NEVER_INTEGER}])
def test_integers(name):
    return in_openvino(formula(name), dtype=np.int32)


@declines(list(FORMS))
def test_another_kind_of_broadcasting(name):
    return in_openvino(with_pdpd_broadcasting(formula(name)))


@declines_each(
    [
        ("ClampFusion", "Max"),
        ("HSwishFusionWithHSigmoidMul", "HSigmoid"),
        ("SoftPlusToMishFusion", "Softplus"),
        ("SoftPlusToMishFusion", "Tanh"),
    ],
    "inner",
)
def test_an_inner_value_that_has_to_be_used_once(name, inner):
    whole = formula(name)
    return in_openvino(whole, *whole.find(inner))


@declines("HSwishFusionWithHSigmoidMul")
def test_the_default_slope_of_onnx():
    return Onnx("g (float[4] x) => (float[4] y) { h = HardSigmoid(x) y = Mul(x, h) }")


@declines("GeluFusionWithErfOne")
def test_a_product_in_place_of_the_division():
    x = variable(4, 8)
    return in_openvino((x * 0.5) * (erf(x * 0.5**0.5) + 1))


@declines("SwishFusionWithoutBeta")
def test_a_product_in_place_of_the_negation():
    x = variable(4, 8)
    return in_openvino(x / (exp(x * -1) + 1))


@fires("SoftPlusFusion", layers=["SoftPlus"], inputs=[[-1, 0, 200]])
def test_softplus_no_longer_overflows():
    def is_finite(after, before):
        np.testing.assert_allclose(after[0], np.logaddexp([-1, 0, 200], 0), rtol=1e-5)

    return Case(in_openvino(formula("SoftPlusFusion", 3)), compare=is_finite)


@fires("ClampFusion", layers=["Clamp"])
def test_a_clamp_of_integers():
    return in_openvino(minimum(maximum(variable(4, 8), [2]), 3), dtype=np.int32)


@declines("ClampFusion")
@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [
        (2, -1, np.float32),
        (np.nan, 1, np.float32),
        (0, np.nan, np.float32),
        (0, 2**53 + 1, np.int64),
        (0, 2**63 - 1, np.int64),
    ],
)
def test_bounds_that_no_clamp_has(low, high, dtype):
    return in_openvino(minimum(maximum(variable(4, 8), low), high), dtype=dtype)


@declines("ClampFusion")
def test_the_other_nesting():
    return in_openvino(maximum(minimum(variable(4, 8), 2), -1))


def swish_case(name, beta, **expectations):
    """OpenVINO's own fusion throws on a beta that is no scalar, so NumPy stands in for the original."""
    x = np.linspace(-4, 4, 32, dtype=np.float32).reshape(4, 8)

    def is_swish(file):
        assert_same(file.run([x, np.full(beta.shape(), 0.75)]), [x / (1 + np.exp(-0.75 * x))], 1e-5)

    graph = in_openvino(WITH_BETA[name](variable(4, 8), beta))
    return Case(graph, inspect=is_swish, unjudged="the original does not compile", **expectations)


@fires(list(WITH_BETA), layers=["Swish"])
def test_a_beta_of_equal_elements(name):
    return swish_case(name, number([0.75] * 8))


@fires(list(WITH_BETA), layers=["Swish"])
def test_a_computed_beta(name):
    return in_openvino(WITH_BETA[name](variable(4, 8), variable()))


@fires(list(WITH_BETA), layers=["Reshape", "Swish"])
@pytest.mark.parametrize("shape", [(1,), (1, 1)])
def test_a_computed_beta_becomes_a_scalar(name, shape):
    return swish_case(name, variable(*shape))


@declines(list(WITH_BETA))
@pytest.mark.parametrize("shape", [(8,), (-1,), (1, 1, 1)])
def test_a_computed_beta_that_is_no_scalar(name, shape):
    return in_openvino(WITH_BETA[name](variable(4, 8), variable(*shape)))

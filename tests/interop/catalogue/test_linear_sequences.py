import numpy as np
import pytest
from formulas import in_onnx, in_openvino, in_tflite, swapped, variable, with_pdpd_broadcasting
from harness import Case, declines, fires

FORMS = {
    "AddAddFusion": lambda x, a, b: (x + a) + b,
    "AddMultiplyFusion": lambda x, a, b: (x + a) * b,
    "MultiplyMultiplyFusion": lambda x, a, b: (x * a) * b,
}
RESULTS = {"AddAddFusion": ["Add"], "AddMultiplyFusion": ["Mul", "Add"], "MultiplyMultiplyFusion": ["Mul"]}
ROW, COLUMN = [1, -2, 0, 4], [[2], [3], [-5]]


def formula(name, a=ROW, b=COLUMN):
    return FORMS[name](variable(3, 4), a, b)


def layers(name):
    return [{"Mul": "Multiply"}.get(layer, layer) for layer in RESULTS[name]]


@fires(list(FORMS), count=1)
@pytest.mark.parametrize("dtype", [np.float32, np.int32])
@pytest.mark.parametrize("order", [lambda term: term, swapped], ids=["as written", "swapped"])
def test_constants_that_broadcast_against_each_other(name, dtype, order):
    return Case(in_openvino(order(formula(name)), dtype=dtype), layers=layers(name))


@fires(list(FORMS), count=1)
def test_in_onnx(name):
    return Case(in_onnx(formula(name)), layers=RESULTS[name])


@fires(list(FORMS), count=1)
def test_in_tflite(name):
    return Case(in_tflite(formula(name)), layers=[layer.upper() for layer in RESULTS[name]])


@fires("AddMultiplyFusion", layers=["Multiply", "Add"])
def test_the_addition_comes_last():
    def ends_in_add(file):
        assert file.model().get_result().input_value(0).get_node().get_type_name() == "Add"

    return Case(in_openvino(formula("AddMultiplyFusion")), inspect=ends_in_add)


@fires("AddAddFusion", layers=["Add"], count=3)
def test_a_long_chain():
    return in_openvino(variable(3, 4) + 1 + ROW + COLUMN + 0.5)


@declines(list(FORMS))
def test_an_inner_value_with_another_user(name):
    whole = formula(name)
    return in_openvino(whole, whole.operands[0])


@declines(list(FORMS))
def test_a_computed_operand(name):
    return in_openvino(formula(name, a=variable(4)))


@declines(list(FORMS))
def test_another_kind_of_broadcasting(name):
    return in_openvino(with_pdpd_broadcasting(formula(name, b=2)))


@declines(list(FORMS))
@pytest.mark.parametrize(
    ("large", "dtype"), [(3e38, np.float32), (40000, np.float16), (100, np.int8), (2**62, np.int64)]
)
def test_a_fold_that_overflows(name, large, dtype):
    return in_openvino(formula(name, large, large), dtype=dtype)


@declines("MultiplyMultiplyFusion")
@pytest.mark.parametrize(("small", "dtype"), [(1e-3, np.float16), (1e-30, np.float32), (1e-200, np.float64)])
def test_a_fold_that_underflows(small, dtype):
    return in_openvino(formula("MultiplyMultiplyFusion", [1, 1, 0, small], small), dtype=dtype)


@declines(list(FORMS))
def test_a_fold_far_larger_than_its_parts(name):
    return in_openvino(FORMS[name](variable(512, 512), np.full(512, 2), np.full((512, 1), 3)))

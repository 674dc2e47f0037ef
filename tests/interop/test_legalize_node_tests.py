"""Each ONNX operator is legalised for a device that lacks it, and judged by the onnx package's tests."""

from collections import defaultdict

import numpy as np
import onnx
import pytest
from judge import graft_run, operators, reference
from node_tests import node_tests, tensors
from onnx import numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as runtime_errors
from rule_driver import drive, node_types
from test_conformance import FAULTY

# Their rules are for other operands or formats than the tests have, or the writer needs them for an output.
STAYING = {"Add", "Cast", "Concat", "Identity", "Mul", "Not", "Reshape", "Sqrt"}
STAYING |= {"Erf", "Loop", "NonMaxSuppression", "Range", "TopK", "Where"}

# Integers, booleans, f16, f32 and f64.
USUAL = {*range(1, 8), *range(9, 14)}

UNSUPPORTED = (runtime_errors.Fail, runtime_errors.NotImplemented, runtime_errors.InvalidGraph)


@pytest.fixture(scope="module")
def tests_by_operator():
    found = defaultdict(list)
    for test in node_tests():
        graph = onnx.load(test / "model.onnx").graph
        values = [*graph.input, *graph.output]
        if (
            len(graph.node) == 1
            and test.name not in FAULTY
            and graph.input
            and all(value.type.tensor_type.elem_type in USUAL for value in values)
        ):
            found[graph.node[0].op_type].append(test)
    return found


def with_constant_settings(test, folder):
    """Only the first input stays one, as in real models. Gives the file and that input."""
    model = onnx.load(test / "model.onnx")
    (name, first), *others = zip(
        [value.name for value in model.graph.input],
        tensors(test, "input", len(model.graph.input)),
        strict=True,
    )
    model.graph.initializer.extend(numpy_helper.from_array(value, key) for key, value in others)
    del model.graph.input[1:]
    if model.graph.node[0].op_type == "LayerNormalization":  # whose statistics no model uses
        del model.graph.output[1:], model.graph.node[0].output[1:]
    model.ir_version = max(model.ir_version, 4)
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx", {name: first}


def results(path, feed, folder):
    try:
        return reference(path, feed)
    except UNSUPPORTED:
        return graft_run(path, feed, folder)


def is_legalised_rightly(test, operator, folder):
    """False if no rule is for this form of the operator."""
    path, feed = with_constant_settings(test, folder)
    drive("without", path, folder / "legal.onnx", operator)
    legal = onnx.load(folder / "legal.onnx").graph
    if operator in operators(legal):
        return False
    expected = tensors(test, "output", len(legal.output))
    for got, wanted in zip(results(folder / "legal.onnx", feed, folder), expected, strict=True):
        tolerance = {np.float16: 1e-2, np.float32: 1e-3, np.float64: 1e-3}.get(wanted.dtype.type, 0)
        np.testing.assert_allclose(
            got, wanted, rtol=tolerance, atol=tolerance / 100, strict=True, err_msg=test.name
        )
    return True


def test_each_operator_with_a_rule_is_said_in_others(tests_by_operator, tmp_path):
    with_rules = {name for name, has_rule in node_types().items() if has_rule} & set(tests_by_operator)
    judged = {
        operator
        for operator in with_rules
        for test in tests_by_operator[operator]
        if is_legalised_rightly(test, operator, tmp_path)
    }
    assert len(judged) > 100
    assert with_rules - judged == STAYING

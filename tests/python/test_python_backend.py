"""ONNX's own test runner passes as many node tests through the module as the command does."""

import unittest
import warnings

import graft.backend
import numpy as np
import onnx
import onnx.backend.test
from judge import operators
from node_tests import node_tests
from samples import proto
from test_conformance import FAULTY, FEWEST_PASSES, NOISY, RANDOM, is_in_scope

# Each expands an operator into steps that round more than the test of the whole operator allows. They
# get the command's tolerances. ONNX Runtime too gives 0 for their logarithms of nearly 1.
EXPANDED = {
    f"test_logsoftmax_small_log_probability_float{bits}_axis_{axis}_expanded{version}": {"atol": 1e-7}
    for bits in (32, 64)
    for axis in (-1, 0, 1)
    for version in ("", "_ver18")
} | {"test_attention_4d_causal_fp16_expanded": {"rtol": 2e-3}}


def test_the_runner_passes_what_the_command_does():
    graphs = {test.name: onnx.load(test / "model.onnx").graph for test in node_tests()}
    with warnings.catch_warnings(action="ignore"):
        runner = onnx.backend.test.BackendTest(graft.backend, test_kwargs=EXPANDED)
    cases = runner.test_cases["OnnxBackendNodeModelTest"]
    passed, wrong = set(), set()
    for name in graphs:
        result = cases(f"{name}_cpu").run(unittest.TestResult())
        if result.wasSuccessful():
            passed.add(name)
        elif result.failures or "\ngraft.Error: " not in result.errors[0][1]:
            wrong.add(name)
    assert {name for name in wrong - FAULTY - NOISY if not RANDOM & set(operators(graphs[name]))} == set()
    assert sum(is_in_scope(graphs[name]) for name in passed - FAULTY - NOISY) == FEWEST_PASSES


def test_one_array_goes_in_and_results_have_names():
    model = proto("g (float[2] x) => (float[2] y) { y = Neg(x) }")
    assert graft.backend.run_model(model, np.ones(2, np.float32))["y"].tolist() == [-1, -1]

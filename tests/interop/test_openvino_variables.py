"""A Session runs ReadValue and Assign as OpenVINO does."""

import numpy as np
import openvino as ov
import pytest
from catalogue.harness import CORE
from judge import assert_close, assert_refused, graft, graft_run
from openvino import opset3
from openvino import opset13 as ops
from openvino.op.util import Variable, VariableInfo

# How many runs in a row are compared.
RUNS = 3
X = np.float32(np.random.default_rng(2).normal(size=[2, 3, 4]))


def variable(shape, name="memory"):
    info = VariableInfo()
    info.data_shape, info.data_type, info.variable_id = ov.PartialShape(shape), ov.Type.f32, name
    return Variable(info)


def judge(results, sinks, x, folder):
    path = folder / "model.xml"
    ov.save_model(ov.Model([ops.result(one) for one in results], sinks, [x]), path, compress_to_fp16=False)
    request = CORE.compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"}).create_infer_request()
    for _ in range(RUNS):
        expected = list(request.infer([X]).values())
    assert_close(graft_run(path, {"x": X}, folder, "--keep-state", "--repeat", RUNS), expected, 1e-6)


@pytest.mark.parametrize("start", ["none", "constant", "input"])
def test_a_running_sum(start, tmp_path):
    x, memory = ops.parameter(X.shape, name="x"), variable(X.shape)
    initial = {"none": [], "constant": [ops.constant(X[::-1] * 3)], "input": [ops.tanh(x)]}[start]
    before = ops.read_value(*initial, memory)
    after = ops.add(before, x)
    judge([after, ops.relu(before)], [ops.assign(after, memory)], x, tmp_path)


def test_a_cache_that_starts_empty_with_the_batch_of_the_input(tmp_path):
    x = ops.parameter([-1, -1, 4], name="x")
    batch = ops.gather(ops.shape_of(x), [0], 0)
    empty = ops.broadcast(np.float32(0), ops.concat([batch, ops.constant(np.int64([0, 4]))], 0))
    caches = [variable([-1, -1, 4], name) for name in ("x", "values")]
    keys = ops.concat([ops.read_value(empty, caches[0]), x], 1)
    values = ops.concat([ops.read_value(empty, caches[1]), ops.tanh(x)], 1)
    y = ops.matmul(ops.softmax(ops.matmul(x, keys, False, True), 2), values, False, False)
    judge([y, keys], [ops.assign(keys, caches[0]), ops.assign(values, caches[1])], x, tmp_path)


def test_variables_that_swap_their_values(tmp_path):
    x, first, second = ops.parameter(X.shape, name="x"), variable([4], "a"), variable([4], "b")
    a, b = (ops.read_value(ops.constant(X[0, row]), one) for row, one in enumerate([first, second]))
    sinks = [ops.assign(ops.negative(b), first), ops.assign(ops.relu(a), second)]
    judge([ops.add(ops.multiply(x, a), b)], sinks, x, tmp_path)


def test_the_layers_of_opset_3(tmp_path):
    x = ops.parameter(X.shape, name="x")
    after = ops.add(opset3.read_value(ops.constant(X * 2), "memory"), x)
    judge([after], [opset3.assign(after, "memory")], x, tmp_path)


def test_a_variable_that_nothing_reads_is_refused(tmp_path):
    test_a_running_sum("constant", tmp_path)
    path = tmp_path / "model.xml"
    path.write_text(path.read_text().replace('variable_id="memory"', 'variable_id="other"', 1))
    assert_refused(graft("run", path), 1, "'ReadValue'", "'Assign'")

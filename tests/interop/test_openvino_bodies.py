"""The bodies of If and Loop in IR files, judged by the `openvino` package."""

import numpy as np
import openvino as ov
import pytest
from catalogue.harness import (
    assert_same,
    constant,
    parameter,
    saved,
)
from openvino import opset13 as ops
from openvino_judge import assert_graft_computes, copied, element, hard_swish, rewritten, versioned_layers


def branching(condition, value, other):
    first, second, third = (parameter([1, 2]) for _ in range(3))
    then_body = ov.Model([hard_swish(first), ops.abs(first)], [first])
    else_body = ov.Model([ops.subtract(second, third), ops.exp(third)], [third, second])
    node = ov.op.if_op(condition.output(0))
    node.set_then_body(then_body)
    node.set_else_body(else_body)
    node.set_input(value.output(0), first, second)
    node.set_input(other.output(0), None, third)
    return [node.set_output(then_body.results[i], else_body.results[1 - i]) for i in (0, 1)]


@pytest.mark.parametrize("flag", [True, False])
def test_passes_reach_into_an_if(flag, tmp_path):
    inputs = parameter([], bool, "flag"), parameter([1, 2], name="a"), parameter([1, 2], name="b")
    before = saved(ov.Model(branching(*inputs), list(inputs)), tmp_path)
    expected = before.run([flag])
    assert_same(copied(before).run([flag]), expected, 0)
    after, _ = rewritten(before, "--check")
    assert versioned_layers(after)["HSwish-4"] == 1
    assert_same(after.run([flag]), expected, 1e-6)
    assert_graft_computes(before, expected, [flag])


def looping(is_sliced, counter=np.int64):
    """It stops after three iterations at most, and has an If inside."""
    step, carried, part = parameter([], counter), parameter([1, 2]), parameter([1, 2])
    chosen, _ = branching(ops.less(step, constant(1, counter)), ops.add(carried, part), part)
    body = ov.Model(
        [ops.less(step, constant(2, counter)).output(0), chosen, ops.sin(carried).output(0)],
        [part, step, carried],
    )
    inputs = (
        parameter([], np.int64, "trips"),
        parameter([1, 2], name="a"),
        parameter([3 if is_sliced else 1, 2], name="b"),
    )
    loop = ops.loop(inputs[0], constant(True, bool))
    loop.set_function(body)
    loop.set_special_body_ports([1, 0])
    loop.set_merged_input(carried, inputs[1].output(0), chosen)
    if is_sliced:
        loop.set_sliced_input(part, inputs[2].output(0), 0, 1, 1, -1, 0)
    else:
        loop.set_invariant_input(part, inputs[2].output(0))
    outputs = [
        loop.get_concatenated_slices(body.results[2].output(0), 0, 1, 1, -1, 0),
        loop.get_iter_value(chosen, -1),
    ]
    loop.validate_and_infer_types()
    return ov.Model(outputs, list(inputs))


@pytest.mark.parametrize(("trips", "counter"), [(2, np.int64), (-1, np.int64), (9, np.int32)])
def test_passes_reach_into_a_loop(trips, counter, tmp_path):
    before = saved(looping(False, counter), tmp_path)
    expected = before.run([trips])
    after, _ = rewritten(before)
    assert versioned_layers(after)["HSwish-4"] == 1
    assert_same(after.run([trips]), expected, 1e-6)
    assert_graft_computes(before, expected, [trips])


def test_a_loop_takes_other_input_shapes(tmp_path):
    before = saved(looping(False, np.int64), tmp_path)
    a, b = np.float32([[1, -2], [3, 0.5]])[:, None]
    expected = [np.tile(result, 2) for result in before.run([2, a, b])]
    after, _ = rewritten(before, "--input-shape=a=1,4", "--input-shape=b=1,4")
    assert_same(after.run([2, np.tile(a, 2), np.tile(b, 2)]), expected, 1e-6)


def test_a_loop_is_copied_as_it_is(tmp_path):
    before = saved(looping(False), tmp_path)
    after, _ = rewritten(before, "--passes", "none")
    assert versioned_layers(after) - versioned_layers(before) == {}
    assert_same(after.run([2]), before.run([2]), 0)


def test_passes_reach_into_the_body_of_a_layer_that_is_passed_through(tmp_path):
    before = saved(looping(True), tmp_path)
    after, _ = rewritten(before)
    assert versioned_layers(after)["HSwish-4"] == 1
    assert element(after, "layers/layer/port_map") == element(before, "layers/layer/port_map")
    assert_same(after.run([3]), before.run([3]), 1e-6)

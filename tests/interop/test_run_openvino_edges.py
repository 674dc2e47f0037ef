"""`graft run` on OpenVINO's layers where an axis is empty, or is spread over another."""

import numpy as np
import openvino as ov
import pytest
from catalogue.harness import constant, parameter, saved
from judge import assert_close, profiled_calls
from openvino import opset13 as ops
from openvino_judge import assert_graft_computes, copied, rewritten
from rewriting import noise


def test_a_tensor_iterator_over_an_empty_axis(tmp_path):
    """OpenVINO crashes on it, so the other sizes are those that it gives for one iteration."""
    part, carried = parameter([1, 2]), parameter([1, 2])
    total = ops.add(part, carried)
    body = ov.Model([total, ops.concat([total, part], 1)], [part, carried])
    sequence, start = parameter([-1, 2], name="sequence"), parameter([1, 2], name="start")
    iterator = ov.op.tensor_iterator()
    iterator.set_body(body)
    iterator.set_sliced_input(part, sequence.output(0), 0, 1, 1, -1, 0)
    iterator.set_merged_input(carried, start.output(0), body.results[0].output(0))
    joined = iterator.get_concatenated_slices(body.results[1].output(0), 0, 1, 1, -1, 0)
    last = iterator.get_iter_value(body.results[0].output(0), -1)
    model = saved(ov.Model([joined, last], [sequence, start]), tmp_path)
    state = np.float32([[1, 2]])
    expected = [model.run([state, state])[0][:0], state]
    assert_graft_computes(model, expected, [state[:0], state])


def test_a_loop_of_no_trips(tmp_path):
    carried = parameter([1, 2])
    following = ops.negative(carried)
    body = ov.Model([constant(True, bool), following, ops.concat([carried, carried], 1)], [carried])
    trips, start = parameter([], np.int64, "trips"), parameter([1, 2], name="start")
    loop = ops.loop(trips, constant(True, bool))
    loop.set_function(body)
    loop.set_special_body_ports([-1, 0])
    loop.set_merged_input(carried, start.output(0), following.output(0))
    joined = loop.get_concatenated_slices(body.results[2].output(0), 0, 1, 1, -1, 0)
    last = loop.get_iter_value(following.output(0), -1)
    loop.validate_and_infer_types()
    model = saved(ov.Model([joined, last], [trips, start]), tmp_path)
    feed = [0, np.float32([[1, 2]])]
    assert_graft_computes(model, model.run(feed), feed)


def test_an_attention_mask_of_one_column_covers_every_key(tmp_path):
    inputs = [parameter([1, 2, 3, 4], name=name) for name in "qkv"] + [parameter([1, 1, 3, 1], name="mask")]
    model = saved(ov.Model([ops.scaled_dot_product_attention(*inputs)], inputs), tmp_path)
    assert_graft_computes(model, model.run())


ATTENTION_SHAPES = [
    [(2, 5, 4), (2, 6, 4), (2, 6, 3)],
    [(2, 5, 4), (1, 6, 4), (2, 6, 3), (2, 5, 6)],
    [(2, 3, 5, 4), (2, 3, 6, 4), (2, 3, 6, 4), (5, 6)],
    [(2, 3, 5, 4), (2, 1, 6, 4), (1, 3, 6, 4), (2, 1, 5, 1)],
    [(1, 1, 5, 4), (2, 3, 6, 4), (2, 3, 6, 4)],
    [(1, 1, 5, 4), (1, 1, 6, 4), (1, 1, 6, 4), (2, 3, 5, 6)],
    [(2, 3, 5, 4), (3, 6, 4), (1, 6, 4), (1, 6)],
    [(2, 2, 3, 5, 4), (2, 1, 3, 6, 4), (1, 2, 1, 6, 3), (2, 1, 5, 6)],
]
ATTENTION_OPTIONS = [{}, {"causal": True}, {"scale": 0.3}]


def attention_feed(shapes):
    return {f"in{index}": noise(*shape) + index for index, shape in enumerate(shapes)}


def attention(operands, causal=False, scale=None):
    more = [] if scale is None else [constant(0)][: 4 - len(operands)] + [constant(scale)]
    return ops.scaled_dot_product_attention(*operands, *more, causal=causal)


@pytest.mark.parametrize("options", ATTENTION_OPTIONS)
@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("shapes", ATTENTION_SHAPES)
def test_attention_of_any_rank_broadcasts_on_its_kernel(shapes, is_open, options, tmp_path):
    feed = attention_feed(shapes)
    inputs = [
        parameter([-1] * (value.ndim - 1) + [value.shape[-1]] if is_open else value.shape, name=name)
        for name, value in feed.items()
    ]
    model = saved(ov.Model([attention(inputs, **options)], inputs), tmp_path)
    expected = model.run(list(feed.values()))
    outputs, calls = profiled_calls(model.path, feed, tmp_path)
    assert_close(outputs, expected, 1e-5)
    assert dict(calls)["Attention"].endswith(" attention")
    assert_close(copied(model).run(list(feed.values())), expected, 1e-6)


@pytest.mark.parametrize("options", ATTENTION_OPTIONS)
@pytest.mark.parametrize("shapes", ATTENTION_SHAPES)
def test_attention_of_any_rank_is_folded(shapes, options, tmp_path):
    operands = [constant(value) for value in attention_feed(shapes).values()]
    model = saved(ops.add(attention(operands, **options), parameter([1])), tmp_path)
    folded, _ = rewritten(model)
    assert not folded.layers("ScaledDotProductAttention")
    assert_close(folded.run(), model.run(), 1e-5)

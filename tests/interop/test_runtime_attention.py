"""ONNX Runtime's own operators for attention."""

import numpy as np
import pytest
from judge import assert_close, assert_refused, graft, reference, run_arguments
from runtime_operators import Given, integers, judged, one_call, profiled, reals

HEADS, SHARED, SIZE = 4, 2, 16


def tokens(count, width=HEADS * SIZE, name="length"):
    return Given(reals(2, count, width), "n", name)


def cache(rows, heads=HEADS, name="past"):
    return Given(reals(2, heads, rows, SIZE), "n", heads, name)


def tables(pairs):
    angles = reals(20, pairs)
    return [np.cos(angles), np.sin(angles)]


def positions(*sizes):
    return Given(integers(0, 15, *sizes, dtype=np.int64))


@pytest.mark.parametrize(
    ("operands", "settings"),
    [
        ([tokens(3), positions(2, 3), *tables(8)], {}),
        ([tokens(3), positions(1), *tables(8)], {"interleaved": 1}),
        ([tokens(3), positions(2, 3), *tables(4)], {"num_heads": HEADS, "rotary_embedding_dim": 8}),
        ([cache(3), positions(2, 3), *tables(8)], {"num_heads": 0, "rotary_embedding_dim": 0}),
    ],
)
def test_rotary_embedding(operands, settings, tmp_path):
    judged(*one_call(tmp_path, "RotaryEmbedding", operands, **settings), tmp_path)


def masks(queries, keys):
    flags = [integers(0, 2, 2, keys), integers(0, 2, 2, queries, keys)]
    for mask in flags:
        mask[..., 0] = 1
    return [None, *(Given(mask, "n") for mask in [np.int32([keys - 2, keys]), *flags])]


def assert_fused(kernels, operator="Attention"):
    assert kernels[operator].endswith(" attention")


@pytest.mark.parametrize("mask", range(4))
@pytest.mark.parametrize(("past", "is_causal"), [(None, 0), (None, 1), (0, 1), (4, 1), (4, 0)])
def test_multi_head_attention(mask, past, is_causal, tmp_path):
    keys = 3 + (past or 0)
    operands = [tokens(3), tokens(3), tokens(3), reals(3 * HEADS * SIZE), masks(3, keys)[mask]]
    operands += [reals(1, HEADS, 3, keys) if mask % 2 else None]
    operands += [] if past is None else [cache(past), cache(past)]
    settings = {
        "num_heads": HEADS,
        "unidirectional": is_causal,
        "results": (0,) if past is None else (0, 1, 2),
    }
    assert_fused(judged(*one_call(tmp_path, "MultiHeadAttention", operands, **settings), tmp_path))


@pytest.mark.parametrize(
    ("others", "results"),
    [
        ([tokens(5, name="keys"), tokens(5, name="keys")], (0, 1, 2)),
        ([tokens(5, name="keys"), tokens(5, 8, name="keys"), reals(2 * HEADS * SIZE + 8)], (0,)),
        ([cache(5), cache(5), reals(3 * HEADS * SIZE)], (0,)),
    ],
)
def test_cross_attention(others, results, tmp_path):
    settings = {"num_heads": HEADS, "scale": 0.1, "results": results}
    judged(*one_call(tmp_path, "MultiHeadAttention", [tokens(3), *others], **settings), tmp_path)


@pytest.mark.parametrize("mask", range(4))
@pytest.mark.parametrize("past", [0, 4])
def test_attention_with_its_projection(mask, past, tmp_path):
    operands = [
        tokens(3, 8),
        reals(8, 3 * HEADS * SIZE) / 3,
        reals(3 * HEADS * SIZE),
        masks(3, 3 + past)[mask],
    ]
    operands += [Given(reals(2, 2, HEADS, past, SIZE), 2, "n")] if past else []
    settings = {"num_heads": HEADS, "unidirectional": int(past > 0), "results": (0, 1) if past else (0,)}
    assert_fused(judged(*one_call(tmp_path, "Attention", operands, **settings), tmp_path))


def test_attention_with_narrower_values_a_bias_and_a_mild_mask(tmp_path):
    operands = [tokens(3, 8), reals(8, 40) / 3, reals(40), masks(3, 3)[1], None, reals(2, 1, 3, 3)]
    settings = {"num_heads": 2, "qkv_hidden_sizes": [16, 16, 8], "mask_filter_value": -1.0}
    judged(*one_call(tmp_path, "Attention", operands, **settings), tmp_path)


def test_quantised_attention(tmp_path):
    x, weights = (
        Given(integers(0, 256, 2, 3, 8, dtype=np.uint8), "n"),
        integers(-64, 64, 8, 24, dtype=np.int8),
    )
    operands = [x, weights, reals(24), np.float32(0.01), np.abs(reals(24)) / 99, masks(3, 3)[1], np.uint8(99)]
    judged(*one_call(tmp_path, "QAttention", operands, num_heads=2), tmp_path)


def grouped(count, room, lengths, is_packed=False, more=()):
    """`count` new tokens for a cache of `room` rows, after which the samples have these lengths."""
    new = [tokens(count), tokens(count, SHARED * SIZE), tokens(count, SHARED * SIZE)]
    if is_packed:
        new = [tokens(count, (HEADS + 2 * SHARED) * SIZE), None, None]
    past = [None, None] if room is None else [cache(room, SHARED), cache(room, SHARED)]
    return [*new, *past, Given(np.int32(lengths) - 1, "n"), np.int32(max(lengths)), *more]


GROUPED = {"num_heads": HEADS, "kv_num_heads": SHARED, "results": (0, 1, 2)}
STEPS = {
    "prompt": (5, 0, [5, 5]),
    "prompt without a past": (5, None, [5, 5]),
    "padded prompt": (5, 0, [3, 5]),
    "prompt into spare room": (5, 9, [5, 5]),
    "token": (1, 6, [7, 7]),
    "token after unequal pasts": (1, 6, [4, 7]),
    "token into spare room": (1, 9, [7, 3]),
}


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize(
    ("is_packed", "more", "settings"),
    [
        (False, [], {}),
        (True, tables(8), {"do_rotary": 1, "scale": 0.2, "softcap": 0.0, "local_window_size": -1}),
        (False, tables(8), {"do_rotary": 1, "rotary_interleaved": 1, "local_window_size": 3, "softcap": 1.5}),
    ],
)
def test_group_query_attention(step, is_packed, more, settings, tmp_path):
    operands = grouped(*STEPS[step], is_packed, more)
    assert_fused(
        judged(*one_call(tmp_path, "GroupQueryAttention", operands, **GROUPED, **settings), tmp_path),
        "GroupQueryAttention",
    )


def test_group_query_attention_on_a_later_prompt_with_a_bias(tmp_path):
    operands = grouped(3, 9, [7], more=[None] * 3 + [reals(1, HEADS, 3, 7)])
    for operand in operands[:5]:
        operand.value = operand.value[:1]
    judged(*one_call(tmp_path, "GroupQueryAttention", operands, **GROUPED), tmp_path)


def test_what_the_spare_room_of_a_cache_holds_is_not_read(tmp_path):
    path, feed = one_call(tmp_path, "GroupQueryAttention", grouped(1, 9, [7, 3]), **GROUPED)
    expected = reference(path, feed)
    for past in (feed["x3"], feed["x4"]):
        past[0, :, 6:] = past[1, :, 2:] = np.nan
    assert_close(profiled(path, feed, tmp_path)[0], expected, 1e-5)


@pytest.mark.parametrize(
    ("count", "room", "lengths"),
    [(2, 3, [2, 2]), (9, 3, [9, 9]), (9, 5, [9, 9]), (1, 3, [2, 12]), (1, 5, [6, 11]), (1, 6, [7, 10])],
)
def test_a_sliding_cache(count, room, lengths, tmp_path):
    settings = {"sliding_window_cache": 1, "local_window_size": 3, "do_rotary": 1}
    operands = grouped(count, room, lengths, more=tables(8))
    path, feed = one_call(tmp_path, "GroupQueryAttention", operands, **GROUPED, **settings)
    actual, expected = profiled(path, feed, tmp_path)[0], reference(path, feed)
    for sample, length in enumerate(lengths):
        held = length
        while held > room:
            held -= room - 2
        assert_close([actual[0][sample, :length]], [expected[0][sample, :length]], 1e-5)
        assert_close(*([x[sample, :, :held] for x in results[1:]] for results in (actual, expected)), 1e-5)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "6 earlier tokens do not fit a past of 2"),
        ({"sliding_window_cache": 1, "local_window_size": 3}, "out of range"),
    ],
)
def test_a_cache_that_is_too_small_is_an_error_that_names_the_call(settings, cause, tmp_path):
    operands = grouped(1, 2, [7, 7])
    path, feed = one_call(tmp_path, "GroupQueryAttention", operands, name="layer", **GROUPED, **settings)
    assert_refused(graft("run", path, *run_arguments(feed, tmp_path)), 1, "layer", cause)

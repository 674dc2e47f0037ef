"""The Attention operator in each of its forms, judged by ONNX Runtime and by onnx's reference."""

import itertools

import numpy as np
import onnx
import pytest
from judge import assert_refused, graft, graft_json, graft_run, operators, parsed, reference
from onnx import helper
from onnx.reference import ReferenceEvaluator
from rewriting import noise, rewritten

BATCH, HEADS, QUERIES, KEYS, SIZE = 2, 4, 3, 5, 4
INPUTS = ["q", "k", "v", "mask", "past_k", "past_v", "lengths"]


def feed_for(mask=None, cache=None, kv_heads=HEADS, merged=False):
    """A mask hides every key from the second query."""
    random = np.random.default_rng(0)

    def drawn(heads, length, is_merged=merged):
        shape = (BATCH, length, heads * SIZE) if is_merged else (BATCH, heads, length, SIZE)
        return (2 * random.normal(size=shape)).astype(np.float32)

    feed = {"q": drawn(HEADS, QUERIES), "k": drawn(kv_heads, KEYS), "v": drawn(kv_heads, KEYS)}
    if cache == "past":
        feed |= {"past_k": drawn(kv_heads, 2, False), "past_v": drawn(kv_heads, 2, False)}
    if cache == "static":
        feed["lengths"] = np.array([4, 2])
    if mask:
        shape = (BATCH, 1, QUERIES, KEYS + 2 * (cache == "past") - (mask == "short"))
        seen = random.random(shape) < 0.8
        seen[:, :, 1] = False
        bias = np.where(seen, random.normal(size=shape), -np.inf).astype(np.float32)
        feed["mask"] = seen if mask == "bool" else bias
    return feed


def saved(folder, opset, feed, scores=False, **attributes):
    inputs = [name if name in feed else "" for name in INPUTS]
    while not inputs[-1]:
        inputs.pop()
    outputs = ["y"] + (["all_k", "all_v"] if "past_k" in feed else ["", ""] * scores) + ["scores"] * scores
    if feed["q"].ndim == 3:
        attributes |= {"q_num_heads": HEADS, "kv_num_heads": feed["k"].shape[2] // SIZE}
    graph = helper.make_graph(
        [helper.make_node("Attention", inputs, outputs, **attributes)],
        "g",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
            for name, value in feed.items()
        ],
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs if name],
    )
    model = helper.make_model(graph, ir_version=13, opset_imports=[helper.make_opsetid("", opset)])
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def by_definition(path, feed):
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(str(path)).run(None, feed)


def assert_same(actual, expected):
    for got, wanted in zip(actual, expected, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5, strict=True)


FORMS = list(
    itertools.product([None, "bool", "float", "short"], [None, "past", "static"], [0, 1], [0.0, 2.0])
)


@pytest.mark.parametrize(("mask", "cache", "is_causal", "softcap"), FORMS)
def test_each_form(mask, cache, is_causal, softcap, tmp_path):
    for kv_heads, merged in (HEADS, False), (2, True):
        feed = feed_for(mask, cache, kv_heads, merged)
        path = saved(tmp_path, 24, feed, is_causal=is_causal, softcap=softcap)
        results = graft_run(path, feed, tmp_path)
        assert_same(results, by_definition(path, feed))
        # ONNX Runtime takes no short mask.
        if mask != "short":
            assert_same(results, reference(path, feed))


@pytest.mark.parametrize("mode", range(4))
@pytest.mark.parametrize("softcap", [0.0, 2.0])
def test_the_scores_at_each_stage(mode, softcap, tmp_path):
    feed = feed_for("float", "past")
    path = saved(tmp_path, 23, feed, scores=True, softcap=softcap, qk_matmul_output_mode=mode)
    assert_same(graft_run(path, feed, tmp_path), reference(path, feed))


@pytest.mark.parametrize(
    ("left", "right", "is_causal"), [(0, 0, 0), (1, -1, 1), (-1, 1, 0), (1, 2, 0), (1, 2, 1)]
)
@pytest.mark.parametrize(
    ("mask", "cache"), [(None, None), ("bool", None), ("float", "past"), (None, "static")]
)
def test_windows(left, right, is_causal, mask, cache, tmp_path):
    feed = feed_for(mask, cache, kv_heads=2)
    path = saved(tmp_path, 25, feed, left_window_size=left, right_window_size=right, is_causal=is_causal)
    results = graft_run(path, feed, tmp_path)
    assert_same(results, by_definition(path, feed))
    assert_same(results, reference(path, feed))


def test_a_window_over_several_blocks_of_queries(tmp_path):
    feed = {"q": noise(1, 1, 400, 4), "k": noise(1, 1, 300, 4), "v": noise(1, 1, 300, 2)}
    for sizes in (20, 7), (2**63 - 1, 2**63 - 1):
        path = saved(tmp_path, 25, feed, left_window_size=sizes[0], right_window_size=sizes[1])
        assert_same(graft_run(path, feed, tmp_path), by_definition(path, feed))


@pytest.mark.parametrize("softcap", [0.0, 2.0], ids=["fast", "evaluated"])
def test_nan_reaches_a_query_unless_it_sees_no_key(softcap, tmp_path):
    feed = feed_for("bool")
    feed["q"][:, :, :2, 0] = np.nan
    path = saved(tmp_path, 23, feed, softcap=softcap)
    assert_same(graft_run(path, feed, tmp_path), reference(path, feed))


def test_a_window_of_negative_size_is_refused(tmp_path):
    assert_refused(graft("run", saved(tmp_path, 25, feed_for(), left_window_size=-2)), 1, "window", -2)


def test_raising_drops_head_counts_that_the_operands_give(tmp_path):
    graph = (
        "g (float[1,2,3,4] x) => (float[1,2,3,4] y) { y = Attention<q_num_heads=2, kv_num_heads=2>(x, x, x) }"
    )
    assert not rewritten(tmp_path, graph, opset=23, options=["--opset", 25]).graph.node[0].attribute


@pytest.mark.parametrize("attributes", ["", "<q_num_heads = 4, kv_num_heads = 4, is_causal = 1>"])
def test_shared_heads_leave_no_stale_count(attributes, tmp_path):
    graph = f"""g (float[1,4,3,4] q, float[1,2,3,4] k, float[1,2,3,4] v) => (float[1,4,3,4] y)
        <int64[1] two = {{2}}, int64[5] times = {{1,1,2,1,1}}, int64[4] heads = {{1,4,3,4}}> {{
        k5 = Unsqueeze(k, two)  ke = Expand(k5, times)  kr = Reshape(ke, heads)
        v5 = Unsqueeze(v, two)  ve = Expand(v5, times)  vr = Reshape(ve, heads)
        y = Attention{attributes}(q, kr, vr)
    }}"""
    assert operators(rewritten(tmp_path, graph, opset=23).graph) == {"Attention": 1}


def spelled_out(weights):
    return f"""g (float[1,1,4,2] q, float[1,1,2,2] k, float[1,1,2,2] v, float[4,2] mask) => (float[1,1,4,2] y)
        <float half = {{0.5}}, float zero = {{0}}> {{
        kt = Transpose<perm = [0,1,3,2]>(k)  s = MatMul(q, kt)  t = Mul(s, half)  m = Add(t, mask)
        p = Softmax(m)  nan = IsNaN(p)  w = {weights}  y = MatMul(w, v)
    }}"""


# The queries overflow, are NaN, see no key, and are ordinary.
TROUBLE = {
    "q": np.float32([[[[3e38, 3e38], [np.nan, 1], [1, 1], [1, 2]]]]),
    "k": np.float32([[[[2, 2], [1, 3]]]]),
    "v": noise(1, 1, 2, 2),
    "mask": np.float32([[0, 0], [0, 0], [-np.inf, -np.inf], [0, 1]]),
}


@pytest.mark.parametrize("weights", ["Identity(p)", "Where(nan, zero, p)"])
def test_the_fast_attention_has_nan_just_where_the_model_has(weights, tmp_path):
    path = parsed(tmp_path, 17, spelled_out(weights))
    assert_same(graft_run(path, TROUBLE, tmp_path), reference(path, TROUBLE))
    profile = str(graft_json("run", path, "--profile"))
    assert " attention" in profile and "IsNaN" not in profile


def test_a_saved_attention_keeps_the_guard(tmp_path):
    model = rewritten(tmp_path, spelled_out("Where(nan, zero, p)"), opset=23, feeds=[TROUBLE])
    assert "Attention" in operators(model.graph)

"""Attention and rotary embeddings, as exporters spell them, become the standard operators at opset 23."""

import numpy as np
import pytest
from judge import graft_json, parsed
from rewriting import left, noise

HALF = noise(5, 2)
WEIGHTS = {
    "heads": np.array([0, 0, -1, 4]),
    "merged": np.array([0, 0, -1]),
    "scale": np.float32(0.5),
    "zero": np.float32(0),
    "lowest": np.finfo(np.float32).min,
    "hidden": np.float32(-np.inf),
    "cos": np.cos(np.concatenate([HALF, HALF], 1)),
    "sin": np.sin(np.concatenate([HALF, HALF], 1)),
    "l0": np.array([0]),
    "l2": np.array([2]),
    "l3": np.array([3]),
    "l4": np.array([4]),
}


def attention(
    mask="bool[b,1,s,s] m", scores="Add(scaled, bias)", fill="lowest", weights="Identity(p)", axis=-1
):
    return f"""g (float[b,s,8] x, float[b,s,8] z, float[b,s,8] u, {mask}) => (float[b,s,8] y) {{
        xs = Reshape(x, heads)  q = Transpose<perm = [0,2,1,3]>(xs)
        zs = Reshape(z, heads)  k = Transpose<perm = [0,2,3,1]>(zs)
        us = Reshape(u, heads)  v = Transpose<perm = [0,2,1,3]>(us)
        product = MatMul(q, k)  scaled = Mul(product, scale)  bias = Where(m, zero, {fill})
        scores = {scores}  p = Softmax<axis = {axis}>(scores)  nan = IsNaN(p)  w = {weights}
        o = MatMul(w, v)  t = Transpose<perm = [0,2,1,3]>(o)  y = Reshape(t, merged)
    }}"""


def rotary(table="sin", parts="minus, first"):
    return f"""g (float[b,2,5,4] x) => (float[b,2,5,4] y) {{
        first = Slice(x, l0, l2, l3)  second = Slice(x, l2, l4, l3)  minus = Neg(second)
        turned = Concat<axis = -1>({parts})  a = Mul(x, cos)  b = Mul(turned, {table})  y = Add(a, b)
    }}"""


def at_23(folder, graph, **keywords):
    return left(folder, graph, WEIGHTS | {"uneven": noise(5, 4)}, options=["--opset", 23], **keywords)


def test_attention_takes_over_its_heads(tmp_path):
    assert at_23(tmp_path, attention(scores="Identity(scaled)")) == "Attention"
    assert at_23(tmp_path, attention()) == "Attention Where"


@pytest.mark.parametrize(
    ("spelling", "guard"), [({}, ""), ({"fill": "hidden", "weights": "Where(nan, zero, p)"}, "IsNaN Where ")]
)
def test_a_row_that_is_masked_throughout_keeps_its_value(spelling, guard, tmp_path):
    feed = {
        "x": noise(2, 3, 8),
        "z": noise(2, 3, 8) / 2,
        "u": noise(2, 3, 8),
        "m": np.zeros((2, 1, 3, 3), bool),
    }
    assert at_23(tmp_path, attention(**spelling), feeds=[feed]) == f"Attention {guard}Where"
    assert graft_json("opt", tmp_path / "model.onnx", "-o", tmp_path / "o.onnx", "--opset", 23, "--check")[
        "check"
    ]["complete"]


@pytest.mark.parametrize("mask", ["bool[b,1,1,s] m", "bool[s] m", "bool[b,1,s,1] m"])
def test_a_mask_that_broadcasts_is_expanded(mask, tmp_path):
    assert {"Attention", "Expand"} <= set(at_23(tmp_path, attention(mask)).split())


@pytest.mark.parametrize(
    "flaw",
    [
        {"axis": 2},
        {"scores": "Sub(bias, scaled)"},
        {"weights": "Where(nan, scale, p)"},
        {"scores": "Mul(scaled, product)"},
    ],
)
def test_other_arithmetic_is_not_attention(flaw, tmp_path):
    assert "Attention" not in at_23(tmp_path, attention(**flaw))


def test_the_summary_names_the_opset_that_attention_needs(tmp_path):
    summary = graft_json("opt", parsed(tmp_path, 17, attention(), WEIGHTS), "-o", tmp_path / "out.onnx")
    assert summary["needs_opset"]["FuseAttention"] == 23


def test_rotary_tables_are_expanded_to_the_batch(tmp_path):
    assert at_23(tmp_path, rotary()) == "Concat Expand Expand Gather RotaryEmbedding Shape"


@pytest.mark.parametrize("flaw", [{"table": "uneven"}, {"parts": "first, minus"}, {"parts": "minus, second"}])
def test_other_rotations_are_left(flaw, tmp_path):
    assert "RotaryEmbedding" not in at_23(tmp_path, rotary(**flaw))


@pytest.mark.parametrize("weights", ["Identity(p)", "Where(nan, zero, p)"])
def test_weights_that_are_an_output_are_not_computed_twice(weights, tmp_path):
    graph = attention(weights=weights).replace("(float[b,s,8] y)", "(float[b,s,8] y, float[b,2,s,s] p)")
    assert "Attention" not in at_23(tmp_path, graph)

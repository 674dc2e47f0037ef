"""Rewrites that are right for ordinary numbers, on the numbers for which they are not."""

import numpy as np
import pytest
from judge import graft_json, parsed, reference
from rewriting import left, noise

EDGES = np.float32([-0.0, 0.0, -np.inf, np.inf, -3, 9])


def assert_same(folder, graph, feed, weights=None):
    source, target = parsed(folder, 17, graph, weights), folder / "out.onnx"
    summary = graft_json("opt", source, "-o", target)
    for got, wanted in zip(reference(target, feed), reference(source, feed), strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True)
    return summary["nodes_after"]


@pytest.mark.parametrize(
    ("nodes", "count"),
    [
        ("s = Add(x, zero) y = Div(one, s)", 2),
        ("s = Add(zero, x) y = Reciprocal(s)", 2),
        ("s = Sub(x, minus_zero) t = Tanh(s) y = Pow(t, minus_one)", 3),
        ("r = Add(x, zero) s = Add(r, zero) y = Reciprocal(s)", 2),
        ("s = Sub(x, zero) y = Reciprocal(s)", 1),
        ("s = Add(x, zero) t = Add(s, one) y = Reciprocal(t)", 2),
        ("s = Add(x, zero) y = Div(s, minus_one)", 1),
    ],
)
def test_adding_zero_stays_where_the_sign_of_a_zero_matters(nodes, count, tmp_path):
    numbers = {"zero": 0.0, "minus_zero": -0.0, "one": 1, "minus_one": -1}
    weights = {name: np.float32(number) for name, number in numbers.items()}
    assert (
        assert_same(tmp_path, f"g (float[6] x) => (float[6] y) {{ {nodes} }}", {"x": EDGES}, weights) == count
    )


@pytest.mark.parametrize(
    "nodes",
    [
        "a = Relu(x) y = Clip(a, low)",
        "a = Clip(x, low) y = Relu(a)",
        "a = Clip(x, high) y = Clip(a, low)",
        'a = Clip(x, "", high) y = Clip(a, "", endless)',
        'a = Clip(x, low, endless) y = Clip(a, low, "")',
        "a = Max(x, low) y = Min(a, endless)",
    ],
)
def test_a_clip_without_a_bound_stops_infinities(nodes, tmp_path):
    weights = {"low": np.float32(-1), "high": np.float32(2), "endless": np.float32(np.inf)}
    assert assert_same(tmp_path, f"g (float[6] x) => (float[6] y) {{ {nodes} }}", {"x": EDGES}, weights) == 1


@pytest.mark.parametrize("layer", ["Gemm", "MatMul"])
def test_adding_a_large_number_and_taking_it_away_rounds(layer, tmp_path):
    graph = f"g (float[3,4] x) => (float[3,2] y) {{ p = {layer}(x, w) a = Add(p, k) y = Sub(a, k) }}"
    assert_same(tmp_path, graph, {"x": noise(3, 4)}, {"w": noise(4, 2), "k": np.float32(1.5 * 2**23)})


@pytest.mark.parametrize(
    ("name", "number"), [("uint8", 2), ("int8", 3), ("uint32", 12), ("uint64", 13), ("int32", 6)]
)
@pytest.mark.parametrize("value", [-200, 1e20, np.nan])
def test_a_cast_out_of_range_is_left_to_the_runtime(name, number, value, tmp_path):
    graph = f"g () => ({name}[2] y) {{ y = Cast<to = {number}>(k) }}"
    assert_same(tmp_path, graph, {}, {"k": np.float32([value, 1])})


def test_a_size_that_stands_twice_in_a_target_may_be_zero_twice(tmp_path):
    graph = """g (float[N,3] x) => (int64[3] y) <int64[1] three = {3}, int64[1] last = {2}> {
        u = Unsqueeze(x, last) v = Transpose<perm = [2,0,1]>(u) r = Transpose<perm = [0,2,1]>(u) p = Mul(r, v)
        n = Shape<end = 1>(x) t = Concat<axis = 0>(three, n, n) q = Reshape(p, t) y = Shape(q) }"""
    assert_same(tmp_path, graph, {"x": noise(0, 3)})


REGROUPED = "s = Shape(x) flat = Flatten<axis = 2>(x) a = Relu(flat) back = Reshape(a, s) y = Shape(back)"


def test_an_empty_batch_still_runs_through_a_minus_one_under_allowzero(tmp_path):
    graph = """g (float[N,3,3] x) => (float[N,9] y) <int64[1] rest = {-1}> {
        n = Shape<end = 1>(x) t = Concat<axis = 0>(n, rest) y = Reshape<allowzero = 1>(x, t) }"""
    assert left(tmp_path, graph, feeds=[{"x": noise(0, 3, 3)}, {"x": noise(2, 3, 3)}]) == "Reshape"


def test_two_sizes_in_a_target_may_both_be_zero(tmp_path):
    graph = f"g (float[B,S,4] x) => (int64[3] y) {{ {REGROUPED} }}"
    assert "Reshape" in left(tmp_path, graph, feeds=[{"x": noise(0, 0, 4)}, {"x": noise(2, 3, 4)}])


@pytest.mark.parametrize(
    ("other_way", "is_proven"), [("q = Reshape(x, heads)", True), ("q = Unsqueeze(x, last)", False)]
)
def test_sizes_beside_a_minus_one_are_not_zero_if_every_way_has_one(other_way, is_proven, tmp_path):
    graph = f"""g (float[B,S,4] x, bool c) => (int64[3] y, float[B,S,?,?] z)
        <int64[4] heads = {{0,0,-1,2}}, int64[1] last = {{3}}> {{ {REGROUPED}
        z = If(c) <then_branch = t () => (float[B,S,?,?] p) {{ p = Reshape(x, heads) }},
                   else_branch = e () => (float[B,S,?,?] q) {{ {other_way} }}> }}"""
    feeds = [{"x": noise(2, 3, 4), "c": np.array(True)}]
    feeds += [] if is_proven else [{"x": noise(0, 0, 4), "c": np.array(False)}]
    assert ("Relu" not in left(tmp_path, graph, feeds=feeds)) == is_proven


@pytest.mark.parametrize(
    "layer",
    [
        'AveragePool<auto_pad = "SAME_UPPER", kernel_shape = [3], dilations = [2], count_include_pad = 1>(p)',
        'Conv<auto_pad = "SAME_UPPER", strides = [5]>(p, w)',
    ],
    ids=["dilated pool", "long stride"],
)
def test_same_padding_that_runtimes_dispute_is_not_spelled_out(layer, tmp_path):
    graph = f"""g (float[1,1,8] x) => (float[1,1,?] y)
        <int64[6] pads = {{0,0,1,0,0,1}}, float[1,1,2] w = {{1,2}}> {{ p = Pad(x, pads) y = {layer} }}"""
    assert "Pad" in left(tmp_path, graph, opset=19)


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("a = Relu(t) y = Transpose<perm = [2,0,1]>(a)", "Relu"),
        ("a = Add(t, k) y = Transpose<perm = [2,0,1]>(a)", "Add"),
        ("s = Transpose<perm = [1,2,0]>(u) a = Mul(t, s) y = Transpose<perm = [2,0,1]>(a)", "Mul"),
        ("a = PRelu(t, k) y = Transpose<perm = [2,0,1]>(a)", "PRelu"),
        (
            "s = Transpose<perm = [2,1,0]>(u) a = Sub(t, s) y = Transpose<perm = [2,0,1]>(a)",
            "Sub Transpose Transpose Transpose",
        ),
    ],
)
def test_a_transpose_sinks_past_elementwise_calls(nodes, expected, tmp_path):
    graph = f"""g (float[2,3,3] x, float[2,3,3] u) => (float[2,3,3] y) {{
        t = Transpose<perm = [1,2,0]>(x) {nodes} }}"""
    options = ["--passes", "SinkTranspose,MergeTransposes"]
    assert left(tmp_path, graph, {"k": noise(3, 2)}, options=options) == expected

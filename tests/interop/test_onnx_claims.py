"""What an ONNX file only claims is no proof: declared ranks, and the names of axes."""

import numpy as np
import onnx
import pytest
from judge import assert_close, graft_json, graft_run, operators, parsed, reference
from rewriting import left, noise, rewritten


def optimised(folder, graph, feeds):
    """Like `rewritten`, for a model whose declarations ONNX's checker would refuse."""
    source, target = folder / "in.onnx", folder / "out.onnx"
    onnx.save(
        onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]> {graph}'),
        source,
    )
    graft_json("opt", source, "-o", target)
    for feed in feeds:
        assert_close(reference(target, feed), reference(source, feed), 1e-6)
    return onnx.load(target).graph


def loop(states, trip):
    return f"""g (float[2,2] x) => (float[?,?] y) <int64 trips = {{3}}, float[2] start = {{1,-2}}> {{
        y, other = Loop(trips, "", {states}) <body = b (int64 i, bool go, float[2] u, float[2] v)
            => (bool again, float[] p, float[] q) {{ again = Identity(go) {trip} }}> }}"""


@pytest.mark.parametrize(
    ("states", "trip"),
    [
        ("start, start", "t = Transpose(u) p = Add(t, x) q = Neg(v)"),
        ("start, start", "t = Transpose(u) p = Add(t, v) q = Add(v, x)"),
        ("x, x", "p = Transpose(u) q = Neg(v)"),
    ],
    ids=["grows", "grows through another state", "starts with another"],
)
def test_a_loop_state_may_have_another_rank_than_it_declares(states, trip, tmp_path):
    graph = optimised(tmp_path, loop(states, trip), [{"x": noise(2, 2)}])
    assert operators(graph)["Transpose"] == 1


def test_a_rank_that_every_trip_keeps_is_proven(tmp_path):
    trip = "t = Transpose(v) q = Neg(t) p = Add(u, x)"
    feed = {"x": noise(2, 2)}
    assert "Transpose" not in operators(optimised(tmp_path, loop("start, start", trip), [feed]))
    assert_close(graft_run(tmp_path / "in.onnx", feed, tmp_path), reference(tmp_path / "in.onnx", feed), 1e-6)


def test_loops_within_loops_are_not_read_again_without_end(tmp_path):
    count = 24
    inner = f"s{count} = Neg(k)"
    for depth in reversed(range(count)):
        inner = f"""s{depth} = Loop(n, "", k) <body = b (int64 i{depth}, bool c{depth}, float[2] u{depth})
            => (bool c{depth}, float[] r{depth}) {{ {inner} r{depth} = Add(s{depth + 1}, x) }}>"""
    source = parsed(tmp_path, 17, f"g (float[2,2] x, float[2] k, int64 n) => (float[?,?] s0) {{ {inner} }}")
    assert graft_json("opt", source, "-o", tmp_path / "out.onnx")["nodes_after"] == 2 * count + 1


def test_a_scans_body_gets_the_rank_of_its_operand(tmp_path):
    graph = """g (float[N,3,1,4] x) => (float[?,?,?] y) { rows = Squeeze(x)
        y = Scan(rows) <num_scan_inputs = 1,
            body = b (float[4] row) => (float[] t) { t = Transpose(row) }> }"""
    assert "Transpose" in operators(optimised(tmp_path, graph, [{"x": noise(1, 3, 1, 4)}]))


@pytest.mark.parametrize(
    "nodes",
    [
        "act = com.microsoft.Gelu(row)",
        "act = Bernoulli<seed = 1.0>(row)",
    ],
    ids=["vendor", "standard"],
)
def test_a_declared_rank_may_date_from_another_batch(nodes, tmp_path):
    graph = (
        f"g (float[N,4] x) => (float[?,?] y) <float[4] act> {{ row = Squeeze(x) {nodes} y = Transpose(act) }}"
    )
    optimised(tmp_path, graph, [{"x": np.ones((batch, 4), np.float32)} for batch in (1, 3)])


def test_a_function_does_not_give_the_rank_that_its_call_declares(tmp_path):
    graph = """g (float[N,4] x) => (float[?,?] y) <float[4] row> { row = acme.Thin(x) y = Transpose(row) }
        <domain: "acme", opset_import: ["": 17]> Thin (p) => (q) { q = Squeeze(p) }"""
    source, target, feed = parsed(tmp_path, 17, graph), tmp_path / "out.onnx", {"x": noise(3, 4)}
    graft_json("opt", source, "-o", target, "--passes", "Simplify")
    assert_close(reference(target, feed), reference(source, feed), 0)


SWAP = """<int64[1] zero = {0}, int64[1] one = {1}> { s = Shape(x) r = Gather(s, zero) c = Gather(s, one)
    t = Concat<axis = 0>(c, r) y = Reshape(x, t) }"""
PLACEHOLDERS = ["*", "?", "??", "-1", "None", "unk", "UNKNOWN", "dynamic", "N/A", "<any>", "_", "any size"]


@pytest.mark.parametrize("name", [*PLACEHOLDERS, "N"])
def test_a_name_that_stands_twice_in_an_input(name, tmp_path):
    graph = f'g (float["{name}","{name}"] x) => (float[?,?] y) {SWAP}'
    saved = rewritten(tmp_path, graph, feeds=[{"x": noise(2, 5)}]).graph
    assert saved.input == onnx.load(tmp_path / "model.onnx").graph.input


@pytest.mark.parametrize("name", PLACEHOLDERS)
def test_axes_with_a_placeholder_may_broadcast(name, tmp_path):
    graph = f"""g (float["{name}"] a, float["{name}"] b) => (int64[1] s, int64[1] t) {{
        c = Add(a, b) s = Shape(a) t = Shape(c) }}"""
    rewritten(tmp_path, graph, feeds=[{"a": noise(1), "b": noise(3)}])


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Shape(b)",
        "e = Expand(a, s) f = Expand(e, t) y = Shape(f)",
        "c = Concat<axis = 0>(a, b) y = Shape(c)",
        "k = Transpose(b) p = MatMul(a, k) y = Shape(p)",
        "d = Sub(t, s) y = Abs(d)",
    ],
)
def test_namesakes_that_the_graph_never_lines_up_may_differ(nodes, tmp_path):
    graph = f"""g (float[N,2] a, float[N,2] b) => (int64[2] s, int64[2] y) {{
        s = Shape(a) t = Shape(b) {nodes} }}"""
    rewritten(tmp_path, graph, feeds=[{"a": noise(1, 2), "b": noise(3, 2)}])


@pytest.mark.parametrize("cached", ["Identity(past)", "Add(past, h)"])
def test_a_merged_decoders_first_step_has_an_empty_past(cached, tmp_path):
    graph = f"""g (float[B,E,2] h, float[B,E,2] past, bool[1] use) => (int64[3] before, int64[3] after) {{
        before = Shape(past)
        y = If(use) <then_branch = a () => (float[B,?,2] p) {{ p = {cached} }},
                     else_branch = b () => (float[B,?,2] q) {{ q = Relu(h) }}>
        after = Shape(y) }}"""
    first = {"h": noise(1, 3, 2), "past": noise(1, 0, 2), "use": np.array([False])}
    rewritten(tmp_path, graph, feeds=[first, first | {"past": noise(1, 3, 2), "use": np.array([True])}])


def test_namesakes_that_the_graph_lines_up_are_equal(tmp_path):
    graph = """g (float[B,S] a, float[B,S] b) => (float[B,S] y) {
        c = Add(a, b) s = Shape(b) y = Reshape(c, s) }"""
    assert left(tmp_path, graph) == "Add"


def test_an_axis_without_a_name_is_equal_to_itself(tmp_path):
    graph = 'g (float[?,"*"] x) => (float[?,"*"] y) { s = Shape(x) r = Relu(x) y = Reshape(r, s) }'
    assert left(tmp_path, graph, feeds=[{"x": noise(2, 3)}]) == "Relu"

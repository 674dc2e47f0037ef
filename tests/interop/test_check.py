"""`graft opt --check` calls a check complete only if it ran all that may have changed."""

import pytest
from judge import graft_json, parsed
from rewriting import noise


def checked(folder, graph, *options, opset=17, weights=None):
    source = parsed(folder, opset, graph, weights)
    return graft_json("opt", source, "-o", folder / "out.onnx", "--check", *options)["check"]


@pytest.mark.parametrize("branch", ["Neg(x)", "Mul(x, one)"])
@pytest.mark.parametrize(
    ("condition", "is_reached"),
    [("Identity(flag)", True), ("Equal(n, unit)", True), ("Equal(n, rate)", False)],
)
def test_a_branch_counts_only_if_it_ran(branch, condition, is_reached, tmp_path):
    graph = f"""g (float[n] x, bool flag) => (float[n] y)
        <int64 rate = {{16000}}, int64 unit = {{1}}, float one = {{1}}> {{
        n = Size(x) c = {condition}
        y = If(c) <then_branch = a () => (float[n] rare) {{ rare = {branch} }},
                   else_branch = b () => (float[n] usual) {{ usual = Abs(x) }}> }}"""
    check = checked(tmp_path, graph)
    assert (check["complete"], "'rare'" in check["message"]) == (is_reached, not is_reached)


@pytest.mark.parametrize("rounds", [0, 2])
def test_a_loop_counts_only_if_it_went_round(rounds, tmp_path):
    graph = f"""g (float[2] x) => (float[2] y) <int64 n = {{{rounds}}}> {{
        y = Loop(n, "", x) <body = b (int64 i, bool c, float[2] v) => (bool d, float[2] w) {{
            d = Identity(c) w = Neg(v) }}> }}"""
    assert checked(tmp_path, graph)["complete"] == (rounds > 0)


def test_raising_the_opset_is_checked_too(tmp_path):
    graph = "g (float[n,3,4] x) => (float[n,3,4] y) { y = Softmax<axis = 1>(x) }"
    assert checked(tmp_path, graph, "--opset", 18, opset=11)["complete"]


def test_inlining_is_mentioned(tmp_path):
    graph = """g (float[4] x) => (float[4] y) { y = acme.Twice(x) }
        <domain: "acme", opset_import: ["": 17]> Twice (p) => (q) { q = Add(p, p) }"""
    assert "functions inlined" in checked(tmp_path, graph)["message"]


def test_loosened_sizes_go_unchecked(tmp_path):
    graph = """g (float[1,2,3] x) => (float[1,4] y) <int64[2] flat = {1,6}> {
        r = Reshape(x, flat) y = MatMul(r, w) }"""
    check = checked(tmp_path, graph, "--input-shape", "x=3,2,3", weights={"w": noise(6, 4)})
    assert (check["complete"], "--input-shape" in check["message"]) == (False, True)

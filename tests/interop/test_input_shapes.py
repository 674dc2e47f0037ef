"""`graft opt --input-shape`."""

import numpy as np
import onnx
import pytest
from judge import assert_close, graft, graft_json, operators, parsed, reference
from rewriting import noise


def sizes(value):
    return [dim.dim_value or dim.dim_param for dim in value.type.tensor_type.shape.dim]


def test_fixing_a_named_size_fixes_it_everywhere_and_folds_its_arithmetic(tmp_path):
    graph = """g (float[n,3] x, float[n] z) => (float[n,3] y) {
        s = Shape(x) c = Cast<to = 1>(s) m = ReduceMax(c) y = Mul(x, m) }"""
    source, target = parsed(tmp_path, 17, graph), tmp_path / "out.onnx"
    assert graft_json("opt", source, "-o", target, "--input-shape", "x=5,3", "--check")["check"]["complete"]
    saved = onnx.load(target).graph
    assert [sizes(value) for value in [*saved.input, *saved.output]] == [[5, 3], [5], [5, 3]]
    assert operators(saved) == {"Mul": 1}
    feed = {"x": noise(5, 3), "z": noise(5)}
    assert_close(reference(target, feed), reference(source, feed), 1e-6)


def test_a_built_in_batch_size_is_loosened(tmp_path):
    graph = """g (float[1,2,3] x) => (float[1,4] y) <int64[2] flat = {1,6}> {
        r = Reshape(x, flat) y = MatMul(r, w) }"""
    source, target = parsed(tmp_path, 17, graph, {"w": noise(6, 4)}), tmp_path / "out.onnx"
    graft_json("opt", source, "-o", target, "--input-shape", "x=3,2,3")
    onnx.checker.check_model(target, full_check=True)
    x = noise(3, 2, 3)
    rows = np.concatenate([reference(source, {"x": row[None]})[0] for row in x])
    assert_close(reference(target, {"x": x}), [rows], 1e-6)


@pytest.mark.parametrize(
    ("shape", "status", "part"),
    [
        ("z=1,2", 1, "the inputs are: x, u"),
        ("x=2,4", 1, "Add"),
        ("u=3", 1, "Twist"),
        ("k=3", 1, "has a default"),
        ("x", 2, "NAME="),
        ("x=2,", 2, "NAME="),
        ("x=2,-3", 2, "NAME="),
        ("x=2x3", 2, "NAME="),
    ],
)
def test_a_shape_that_does_not_fit_is_refused(shape, status, part, tmp_path):
    graph = """g (float[n,3] x, float[2] u, float[2] k = {1,2})
        => (float[n,3] y, float[2] t) <float[3] c = {1,2,3}> {
        y = Add(x, c) t = acme.Twist(u) }"""
    result = graft("opt", parsed(tmp_path, 17, graph), "-o", tmp_path / "out.onnx", "--input-shape", shape)
    assert (result.returncode, part in result.stderr) == (status, True), result.stderr
    assert not (tmp_path / "out.onnx").exists()


LOOP = """g (float[2,3] x) => (float[2,3] y) <int64 trips = {2}> {
    y = Loop(trips, , x) <body = b (int64 i, bool go, float[2,3] v) => (bool on, float[2,3] next) {
        on = Identity(go) s = Shape(v) c = Cast<to = 1>(s) m = ReduceMax(c) next = Mul(v, m) }> }"""


def test_a_loops_body_follows_its_operands(tmp_path):
    source, target = parsed(tmp_path, 17, LOOP), tmp_path / "out.onnx"
    graft_json("opt", source, "-o", target, "--input-shape", "x=5,3")
    onnx.checker.check_model(target, full_check=True)
    x = noise(5, 3)
    assert_close(reference(target, {"x": x}), [x * 25], 1e-6)

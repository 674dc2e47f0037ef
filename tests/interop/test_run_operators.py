"""Scan, random operators, f16 and grouped transposed convolutions in `graft run`."""

import numpy as np
import onnx
import pytest
from judge import assert_close, graft_json, graft_run, parsed, reference

SCAN = """g (float[3,4] start, float[t,3,4] a, float[3,t,4] b)
    => (float[3,4] last, float[?,?,?] y, float[?,?,?] z) {{
    last, y, z = Scan(start, a, b) <num_scan_inputs = 2, scan_input_axes = [0, -2], {attributes} body = step
        (float[3,4] state, float[3,4] p, float[3,4] q) => (float[3,4] next, float[3,4] u, float[3,4] v) {{
            product = MatMul(state, w)
            next = Add(product, p)
            u = Mul(next, q)
            v = Sub(state, start)
        }}>
}}"""


def reals(*shape, dtype=np.float32):
    return np.random.default_rng(shape).normal(0, 0.5, shape).astype(dtype)


def kernels(model):
    return {layer["kernel"] for layer in graft_json("run", model, "--profile")["profile"]}


@pytest.mark.parametrize(
    "attributes",
    ["", "scan_input_directions = [1, 0], scan_output_axes = [2, -2], scan_output_directions = [0, 1],"],
)
def test_scan_runs_and_is_checked(tmp_path, attributes):
    model = parsed(tmp_path, 17, SCAN.format(attributes=attributes), {"w": reals(4, 4)})
    feed = {"start": reals(3, 4), "a": reals(5, 3, 4), "b": reals(3, 5, 4)}
    expected = reference(model, feed)
    assert_close(graft_run(model, feed, tmp_path), expected, 1e-5)
    shapes = ["--input-shape", "a=5,3,4", "--input-shape", "b=3,5,4"]
    assert graft_json("opt", model, "-o", tmp_path / "out.onnx", "--check", *shapes)["check"]["complete"]
    onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)
    assert_close(reference(tmp_path / "out.onnx", feed), expected, 1e-5)


@pytest.mark.parametrize(
    ("node", "dtype", "mean", "deviation"),
    [
        ("RandomNormal<shape = [200, 100], mean = 3.0, scale = 2.0, seed = 1.0>()", np.float32, 3, 2),
        ("RandomNormalLike<dtype = 11, seed = 2.0>(x)", np.float64, 0, 1),
        ("RandomUniform<shape = [200, 100], low = -1.0, high = 5.0, seed = 3.0>()", np.float32, 2, 3**0.5),
        ("RandomUniformLike<dtype = 10, seed = 4.0>(x)", np.float16, 0.5, 12**-0.5),
        ("Bernoulli<dtype = 6, seed = 5.0>(x)", np.int32, 0.2, 0.4),
    ],
)
def test_random_numbers_have_their_distribution(tmp_path, node, dtype, mean, deviation):
    name = {np.float32: "float", np.float64: "double"}.get(dtype, dtype.__name__)
    model = parsed(tmp_path, 17, f"g (float[n,100] x) => ({name}[?,100] y) {{ y = {node} }}")
    (y,) = graft_run(model, {"x": np.full((200, 100), 0.2, np.float32)}, tmp_path)
    assert (y.dtype, y.shape) == (dtype, (200, 100))
    y = y.astype(np.float64).ravel()
    assert [y.mean(), y.std()] == pytest.approx([mean, deviation], abs=0.03 * deviation)
    assert abs(np.corrcoef(y[1:], y[:-1])[0, 1]) < 0.03
    assert (
        "were seeded" in graft_json("opt", model, "-o", tmp_path / "out.onnx", "--check")["check"]["message"]
    )


def test_f16_runs_on_the_kernels(tmp_path):
    graph = """g (float16[2,4,6,6] x) => (float16[2,5] y) {
        image = Conv(x, filters)
        first, second = Split<axis = 1>(image)
        gated = Mul(first, second)
        flat = Flatten(gated)
        y = Gemm<transB = 1>(flat, dense)
    }"""
    weights = {"filters": reals(8, 4, 3, 3, dtype=np.float16), "dense": reals(5, 64, dtype=np.float16)}
    model, feed = parsed(tmp_path, 17, graph, weights), {"x": reals(2, 4, 6, 6, dtype=np.float16)}
    assert_close(graft_run(model, feed, tmp_path), reference(model, feed), 2e-3)
    assert "plain" not in kernels(model)


@pytest.mark.parametrize(("group", "filters"), [(2, 5), (6, 1)])
def test_a_transposed_convolution_may_have_groups(tmp_path, group, filters):
    node = f"ConvTranspose<group = {group}, strides = [2, 3], pads = [1, 0, 0, 1]>(x, w, b)"
    weights = {"w": reals(6, filters, 3, 2), "b": reals(group * filters)}
    model = parsed(tmp_path, 17, f"g (float[2,6,4,5] x) => (float[?,?,?,?] y) {{ y = {node} }}", weights)
    feed = {"x": reals(2, 6, 4, 5)}
    assert_close(graft_run(model, feed, tmp_path), reference(model, feed), 1e-5)
    assert "plain" not in kernels(model)

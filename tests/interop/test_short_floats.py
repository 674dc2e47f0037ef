"""Weights of 16 bits stay that small, and products run in bf16 on request."""

import ml_dtypes
import numpy as np
import pytest
from judge import assert_close, graft, graft_json, parsed, profiled_calls, reference, run_arguments
from runtime_operators import integers, reals

PRODUCTS = {
    "MatMul": "y = MatMul(x, w)",
    "turned": "t = Transpose(v) y = MatMul(x, t)",
    "Gemm": "y = Gemm<transB = 1>(x, v)",
}


def small_kernels(calls):
    return sum("weights of 16 bits" in kernel for _, kernel in calls)


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize("product", PRODUCTS)
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_widened_weights(dtype, product, rows, tmp_path):
    text = f"""g (float[n,37] x) => (float[n,21] y) {{
        w = Cast<to = 1>(a) v = Cast<to = 1>(b) {PRODUCTS[product]} }}"""
    path = parsed(tmp_path, 21, text, {"a": reals(37, 21).astype(dtype), "b": reals(21, 37).astype(dtype)})
    feed = {"x": reals(rows, 37)}
    outputs, calls = profiled_calls(path, feed, tmp_path)
    assert_close(outputs, reference(path, feed), 1e-5)
    assert small_kernels(calls) == len(calls) == 1


@pytest.mark.parametrize("product", PRODUCTS)
def test_a_model_in_f16(product, tmp_path):
    text = f"g (float16[n,37] x) => (float16[n,21] y) {{ {PRODUCTS[product]} }}"
    path = parsed(tmp_path, 21, text, {"w": np.float16(reals(37, 21)), "v": np.float16(reals(21, 37))})
    feed = {"x": np.float16(reals(3, 37))}
    outputs, calls = profiled_calls(path, feed, tmp_path)
    assert_close(outputs, reference(path, feed), 2e-3)
    assert small_kernels(calls) == 1


@pytest.mark.parametrize(
    ("widening", "constants"),
    [
        ("Cast<to = 1>(w)", {"w": np.float16(reals(9, 32))}),
        ("DequantizeLinear(w, s)", {"w": integers(-99, 99, 9, 32, dtype=np.int8), "s": np.float32(0.1)}),
        (
            "DequantizeLinear<axis = 0>(w, s, z)",
            {
                "w": integers(0, 256, 9, 32, dtype=np.uint8),
                "s": reals(9),
                "z": integers(0, 256, 9, dtype=np.uint8),
            },
        ),
    ],
)
def test_an_embedding_that_is_the_last_layer_too(widening, constants, tmp_path):
    text = f"""g (int64[n,3] ids) => (float[n,3,32] x, float[n,3,9] y) {{
        table = {widening} x = Gather(table, ids) t = Transpose(table) y = MatMul(x, t) }}"""
    path, feed = parsed(tmp_path, 21, text, constants), {"ids": integers(-9, 9, 2, 3, dtype=np.int64)}
    outputs, calls = profiled_calls(path, feed, tmp_path)
    assert_close(outputs, reference(path, feed), 1e-5)
    assert "on weights of" in calls[-1][1] and any(name == "Cast" for name, _ in calls)


NETWORK = """g (float[n,8,9,9] x) => (float[n,40] y, float[n,24,9,9] sum) {{
    {0}
    a = Conv<pads = [1, 1, 1, 1], group = 2>({1}, wa, ba) ra = Relu(a) {2}
    b = Conv({3}, wb) sb = Sigmoid(b) c = Conv({1}, wc) sum = Add(sb, c)
    flat = Flatten(sum) {4} y = MatMul({5}, wy) }}"""


def rounding(name):
    return f"{name}_16 = Cast<to = 16>({name}) {name}_r = Cast<to = 1>({name}_16)", f"{name}_r"


def network(folder, is_rounded):
    random = np.random.default_rng(16)
    sizes = {"wa": (70, 4, 3, 3), "wb": (24, 70, 1, 1), "wc": (24, 8, 1, 1), "wy": (24 * 81, 40), "ba": (70,)}
    weights = {name: np.float32(random.normal(size=size) / 5) for name, size in sizes.items()}
    for name in weights.keys() - {"ba"} if is_rounded else ():
        weights[name] = np.float32(weights[name].astype(ml_dtypes.bfloat16))
    parts = [part for name in ("x", "ra", "flat") for part in (rounding(name) if is_rounded else ("", name))]
    return parsed(folder, 21, NETWORK.format(*parts), weights)


@pytest.mark.parametrize("options", [[], ["--isa", "portable"]])
def test_products_in_bf16_round_their_factors_and_say_how_far_that_goes(options, tmp_path):
    feed = {"x": reals(3, 8, 9, 9)}
    rounded = reference(network(tmp_path, True), feed)
    path = network(tmp_path, False)
    exact = reference(path, feed)
    options = ["--precision", "bf16", "--threads", 2, *options]
    outputs, calls = profiled_calls(path, feed, tmp_path, *options)
    report = graft_json("run", path, *run_arguments(feed, tmp_path), *options)
    in_bf16 = sum(kernel.endswith("in bf16") for _, kernel in calls)
    if in_bf16 == 0:
        assert "--isa" not in options and "gains nothing" in graft("run", path, *options).stderr
    else:
        assert in_bf16 == 4 and sum(name == "Cast" for name, _ in calls) == 2
    assert_close(outputs, rounded if in_bf16 else exact, 1e-3)
    distances = [
        np.abs(got - wanted).max() / np.abs(wanted).max() for got, wanted in zip(outputs, exact, strict=True)
    ]
    np.testing.assert_allclose(report["difference_from_f32"], distances, atol=1e-5)
    assert (min(distances) > 1e-3) == (in_bf16 > 0)

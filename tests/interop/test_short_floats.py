"""Weights of 16 bits stay that small."""

import ml_dtypes
import numpy as np
import pytest
from judge import assert_close, parsed, profiled_calls, reference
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

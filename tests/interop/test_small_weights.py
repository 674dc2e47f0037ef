"""Weights of a few bits stay that small, in ONNX Runtime's operators and behind a DequantizeLinear."""

import ml_dtypes
import numpy as np
import pytest
from judge import assert_close, parsed, reference
from runtime_operators import Given, integers, judged, one_call, profiled, reals


def packed(*sizes):
    return integers(0, 256, *sizes, dtype=np.uint8)


def n_bits(rows, k, n, bits, block_size, zeros, dtype=np.float32):
    blocks = -(-k // block_size)
    points = {"none": None, "packed": packed(n, -(-blocks * bits // 8)), "real": reals(n, blocks) + 7}[zeros]
    x, scales = (
        Given(reals(2, rows, k).astype(dtype), "n", "length"),
        (reals(n, blocks) / 2**bits).astype(dtype),
    )
    operands = [x, packed(n, blocks, block_size * bits // 8), scales, points, None, reals(n).astype(dtype)]
    return operands, {"K": k, "N": n, "bits": bits, "block_size": block_size, "types": [dtype]}


def product_kernel(kernels):
    (kernel,) = (kernel for operators, kernel in kernels.items() if operators.startswith("MatMul"))
    return kernel


@pytest.mark.parametrize("zeros", ["none", "packed"])
@pytest.mark.parametrize("bits", [2, 4, 8])
@pytest.mark.parametrize(
    ("rows", "k", "n", "block_size"), [(1, 128, 150, 32), (20, 96, 7, 32), (3, 37, 70, 16)]
)
def test_mat_mul_n_bits(rows, k, n, block_size, bits, zeros, tmp_path):
    operands, settings = n_bits(rows, k, n, bits, block_size, zeros)
    kernels = judged(*one_call(tmp_path, "MatMulNBits", operands, **settings), tmp_path)
    assert f"weights of {max(bits, 4)} bits" in product_kernel(kernels)


def test_zero_points_that_are_reals(tmp_path):
    operands, settings = n_bits(2, 40, 9, 4, 16, "real")
    judged(*one_call(tmp_path, "MatMulNBits", operands, **settings), tmp_path)


def test_halves(tmp_path):
    operands, settings = n_bits(2, 64, 9, 4, 32, "packed", np.float16)
    assert "weights of 4 bits" in product_kernel(
        judged(*one_call(tmp_path, "MatMulNBits", operands, **settings), tmp_path, 3e-3)
    )


@pytest.mark.parametrize("level", [0, 1, 4])
def test_the_input_is_rounded_only_if_the_model_allows_it(level, tmp_path):
    operands, settings = n_bits(2, 128, 40, 4, 32, "none")
    (exact,) = reference(*one_call(tmp_path, "MatMulNBits", operands, accuracy_level=1, **settings))
    (result,), _ = profiled(
        *one_call(tmp_path, "MatMulNBits", operands, accuracy_level=level, **settings), tmp_path
    )
    error = np.abs(result - exact).max() / np.abs(exact).max()
    assert 1e-4 < error < 1e-2 if level == 4 else error < 1e-5


IDS = Given(integers(-9, 9, 2, 3, dtype=np.int64), "n", "length")


@pytest.mark.parametrize("has_zeros", [False, True])
@pytest.mark.parametrize("bits", [2, 4, 8])
def test_rows_of_a_table_of_bytes(bits, has_zeros, tmp_path):
    operands = [packed(9, 6 * bits), IDS, reals(9, 3), packed(9, -(-3 * bits // 8)) if has_zeros else None]
    judged(*one_call(tmp_path, "GatherBlockQuantized", operands, bits=bits, block_size=16), tmp_path)


def narrow(dtype, *sizes):
    limits = ml_dtypes.iinfo(dtype)
    return integers(limits.min, limits.max + 1, *sizes).astype(dtype)


@pytest.mark.parametrize("has_zeros", [False, True])
@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4])
def test_rows_of_a_table_of_nibbles(dtype, has_zeros, tmp_path):
    operands = [narrow(dtype, 9, 40), IDS, reals(9, 3), narrow(dtype, 9, 3) if has_zeros else None]
    judged(*one_call(tmp_path, "GatherBlockQuantized", operands, at=21, block_size=16), tmp_path)


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4, np.int8, np.uint8])
@pytest.mark.parametrize(
    ("product", "sizes", "attributes", "scales", "stays_small"),
    [
        ("y = MatMul(x, w)", (40, 7), "axis = 0, block_size = 16", (3, 7), True),
        ("y = MatMul(x, w)", (40, 7), "axis = -1", (7,), True),
        ("y = MatMul(x, w)", (40, 7), "axis = 0", (), True),
        ("t = Transpose(w) y = MatMul(x, t)", (7, 40), "axis = 1, block_size = 32", (7, 2), True),
        ("y = Gemm<transB = 1, alpha = 2.0>(x, w, bias)", (7, 40), "axis = 0", (7,), True),
        ("y = MatMul(x, w)", (40, 7), "axis = 0", (40,), False),
        ("y = MatMul(x, w)", (40, 7), "axis = 0, block_size = 8", (5, 7), False),
        ("y = MatMul(x, w)", (40, 7), "axis = 1, block_size = 16", (40, 1), False),
    ],
)
def test_dequantised_weights(dtype, product, sizes, attributes, scales, stays_small, tmp_path):
    graph = f"""g (float[n,40] x) => (float[n,7] y) {{
        w = DequantizeLinear<{attributes}>(levels, scales, zeros) {product} }}"""
    weights = {"levels": narrow(dtype, *sizes), "scales": reals(*scales), "zeros": narrow(dtype, *scales)}
    path = parsed(tmp_path, 21, graph, weights | {"bias": reals(7)})
    feed = {"x": reals(3, 40)}
    outputs, kernels = profiled(path, feed, tmp_path)
    assert_close(outputs, reference(path, feed), 1e-5)
    assert (f"of {ml_dtypes.iinfo(dtype).bits} bits" in product_kernel(kernels)) == stays_small

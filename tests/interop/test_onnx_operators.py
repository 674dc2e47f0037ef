"""Forms of operators that the standard's node tests leave out, and the shapes inferred for symbolic sizes."""

import itertools

import numpy as np
import onnx
import pytest
from judge import assert_close, graft, graft_json, graft_run, operators, parsed, reference

IMAGE = np.random.default_rng(0).normal(size=(2, 4, 6, 5)).astype(np.float32)


def assert_runs_as_in_onnx_runtime(folder, opset, nodes, **weights):
    path = parsed(folder, opset, f"g (float[2,4,6,5] x) => (float[] y) {{ {nodes} }}", weights)
    assert_close(graft_run(path, {"x": IMAGE}, folder), reference(path, {"x": IMAGE}), 1e-5)


def floats(*values):
    return np.array(values, np.float32)


ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
FILTERS = [f'nearest_mode="{rounding}"' for rounding in ROUNDINGS] + [
    'mode="linear"',
    'mode="cubic"',
    'mode="cubic", exclude_outside=1, cubic_coeff_a=-0.5',
    'mode="linear", antialias=1',
]
COORDINATES = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]


@pytest.mark.parametrize(("how", "coordinates"), list(itertools.product(FILTERS, COORDINATES)))
def test_resize(tmp_path, how, coordinates):
    call = f'y = Resize<{how}, coordinate_transformation_mode="{coordinates}">'
    assert_runs_as_in_onnx_runtime(tmp_path, 19, call + '(x, "", "", s)', s=np.array([2, 4, 4, 12]))
    assert_runs_as_in_onnx_runtime(tmp_path, 19, call + '(x, "", s)', s=floats(1, 1, 0.5, 3))


@pytest.mark.parametrize(
    ("opset", "nodes", "weights"),
    [
        (7, "y = Upsample<scales=[1.0,1.0,2.0,1.5]>(x)", {}),
        (9, 'y = Upsample<mode="linear">(x, s)', {"s": floats(1, 1, 2, 3)}),
        (10, "y = Resize(x, s)", {"s": floats(1, 1, 0.7, 2.5)}),
        (
            11,
            'y = Resize<coordinate_transformation_mode="tf_half_pixel_for_nn">(x, e, e, s)',
            {"e": floats(), "s": np.array([2, 4, 9, 3])},
        ),
        (9, "y, i = TopK<k=2, axis=1>(x)", {}),
        (11, "v, i = TopK<axis=-2, largest=0>(x, k) y = Cast<to=1>(i)", {"k": np.array([3])}),
        (12, 'y = Einsum<equation="b...h,b...w,cw->c...">(x, x, w)', {"w": np.ones((3, 5), np.float32)}),
        (12, 'y = Einsum<equation="dacb">(x)', {}),
        (14, "y = CumSum<exclusive=1, reverse=1>(x, a)", {"a": np.array(-3, np.int32)}),
        (13, "k = Mul(x, w) y = ReduceLogSumExp<axes=[1,3]>(k)", {"w": floats(500)}),
        (13, "y = ReverseSequence<batch_axis=0, time_axis=1>(x, n)", {"n": np.array([3, 1])}),
        (13, "y = LRN<size=3, alpha=0.5>(x)", {}),
    ],
)
def test_other_forms(tmp_path, opset, nodes, weights):
    assert_runs_as_in_onnx_runtime(tmp_path, opset, nodes, **weights)


@pytest.mark.parametrize(
    ("nodes", "weights", "inferred"),
    [
        ('y = Resize(x, "", s)', {"s": floats(1, 1, 2, 0.5)}, "f32[n,8,2*h,8]"),
        ('y = Resize<axes=[3]>(x, "", "", s)', {"s": np.array([5])}, "f32[n,8,h,5]"),
        ("y = DepthToSpace<blocksize=2>(x)", {}, "f32[n,2,2*h,32]"),
        ('y = Einsum<equation="abcd,abed->abce">(x, x)', {}, "f32[n,8,h,h]"),
        ("y, i = TopK(x, k)", {"k": np.array([3])}, "f32[n,8,h,3]"),
        ("y = NonZero(x)", {}, "i64[4,?]"),
        ("y = OneHot<axis=0>(x, d, v)", {"d": floats(7), "v": np.array([0, 1])}, "i64[7,n,8,h,16]"),
        ("y = RandomNormalLike<dtype=10>(x)", {}, "f16[n,8,h,16]"),
        ("y = QuantizeLinear(x, s)", {"s": floats(2)}, "u8[n,8,h,16]"),
        ('o, y = Attention(x, x, x, "", x, x)', {}, "f32[n,8,2*h,16]"),
        (
            "r = Reshape(x, s) y = Attention<q_num_heads=4, kv_num_heads=4>(r, r, r)",
            {"s": np.array([0, -1, 16])},
            "f32[n,8*h,16]",
        ),
    ],
)
def test_inferred_type(tmp_path, nodes, weights, inferred):
    result = graft(
        "show", parsed(tmp_path, 24, f"g (float[n,8,h,16] x) => (float[] y) {{ {nodes} }}", weights)
    )
    assert result.returncode == 0, result.stderr
    assert any(line.strip().startswith("%y") and inferred in line for line in result.stdout.splitlines()), (
        result.stdout
    )


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ('y = Einsum<equation="ab->a">(x)', "does not fit an operand of rank 4"),
        ('y = Einsum<equation="abcd,abcd">(x)', "does not fit 1 operands"),
        ('y = Einsum<equation="abcd->z">(x)', "one that no operand has"),
        ("y = DepthToSpace<blocksize=3>(x)", "not a multiple of 9"),
        ("y = Resize(x)", "either scales or sizes"),
        ("k = Constant<value=int64[1]{9}>() y, i = TopK(x, k)", "cannot take 9 of 5"),
        ("y = Det(x)", "no evaluator for operator 'Det'"),
    ],
)
def test_refusal(tmp_path, nodes, cause):
    result = graft("run", parsed(tmp_path, 21, f"g (float[2,4,6,5] x) => (float[] y) {{ {nodes} }}"))
    assert result.returncode == 1
    assert cause in result.stderr


def test_attention_with_a_past_keeps_its_unused_present(tmp_path):
    graph = 'g (float[2,4,6,5] x) => (float[] y) { y, k, v = Attention(x, x, x, "", x, x) }'
    source, target = parsed(tmp_path, 23, graph), tmp_path / "out.onnx"
    graft_json("opt", source, "-o", target)
    assert_close(reference(target, {"x": IMAGE}), reference(source, {"x": IMAGE}), 0)


def test_a_quantised_weight_is_not_folded_to_floats(tmp_path):
    nodes = "q = QuantizeLinear(w, s) d = DequantizeLinear(q, s) y = MatMul(x, d)"
    graph = f"g (float[2,4,6,5] x) => (float[] y) {{ {nodes} }}"
    source = parsed(tmp_path, 13, graph, {"w": np.abs(IMAGE[0, 0].T), "s": np.array(0.02, np.float32)})
    target = tmp_path / "out.onnx"
    assert graft_json("opt", source, "-o", target, "--check")["check"]["complete"]
    assert operators(onnx.load(target).graph) == {"DequantizeLinear": 1, "MatMul": 1}
    assert_close(reference(target, {"x": IMAGE}), reference(source, {"x": IMAGE}), 1e-6)

"""Operators of early opsets, through `graft run`. ONNX Runtime judges them, or else their later spelling."""

import numpy as np
import onnx
import pytest
from judge import assert_close, assert_refused, graft, graft_json, graft_run, parsed, reference

RANDOM = np.random.default_rng(6)
FEED = {"x": RANDOM.normal(size=(2, 3, 4, 3)).astype(np.float32)}
WEIGHTS = {
    "c": np.float32([0.5, 2, 3]),
    "column": np.float32([0.5, 2, 3]).reshape(3, 1, 1),
    "plane": RANDOM.uniform(1, 2, (3, 4)).astype(np.float32),
    "sample": RANDOM.uniform(1, 2, (3, 4, 3)).astype(np.float32),
    "filters": RANDOM.normal(size=(2, 3, 2, 2)).astype(np.float32),
    "w": RANDOM.normal(size=(1, 2, 3)).astype(np.float32),
    "r": RANDOM.normal(size=(1, 2, 2)).astype(np.float32),
    "dense": RANDOM.normal(size=(36, 3)).astype(np.float32),
    "sizes": np.int64([6, 4, 3]),
}
IS_LARGE = "t = ReduceSum<keepdims=0>(x) u = Neg(t) large = Greater(t, u)"
BRANCHES = f"""{IS_LARGE} y = If(large) <else_branch = no () => (float[] q) {{ q = Neg(x) }},
    then_branch = yes () => (float[] p) {{ p = Abs(x) }}>"""
LOOP = """n = Constant<value = int64 {3}>() go = Constant<value = bool {1}>()
    y = Loop(n, go, x) <body = trip (int64 i, bool a, float[] v) => (bool b, float[] z) {
        b = Identity(a) z = Add(v, x) }>"""
LAYERS = """a = Conv(x, filters) b = MaxPool<kernel_shape=[2,1]>(a) d = Softmax(b)
    e = Pad<pads=[0,0,1,0,0,0,0,1], value=2.0>(d) f = Slice<starts=[1], ends=[3], axes=[2]>(e)
    g, h = Split<axis=1>(f) i, j = TopK<k=2>(g) y = Clip<max=1.5>(i)"""

# The old opset and nodes, and the same at opset 7.
RESPELLED = [
    (1, "y = Relu<consumed_inputs=[0]>(x)", "y = Relu(x)"),
    (6, "y = Add<broadcast=1>(x, c)", "y = Add(x, c)"),
    (6, "a = Relu(x) y = Div<broadcast=1, axis=1>(a, c)", "a = Relu(x) y = Div(a, column)"),
    (1, "y = Mul<broadcast=1, axis=1>(x, plane)", "p = Unsqueeze<axes=[2]>(plane) y = Mul(x, p)"),
    (
        1,
        'l = Less<broadcast=1, axis=1>(x, c) y = Cast<to="FLOAT">(l)',
        "l = Less(x, column) y = Cast<to=1>(l)",
    ),
    (6, "y = PRelu(x, c)", "y = PRelu(x, column)"),
    (6, "f = Flatten(x) y = Gemm<broadcast=1>(f, dense, c)", "f = Flatten(x) y = Gemm(f, dense, c)"),
    (6, "y = BatchNormalization<is_test=1>(x, c, c, c, c)", "y = BatchNormalization(x, c, c, c, c)"),
    (6, "y, mask = Dropout<is_test=1, ratio=0.2>(x)", "y = Identity(x)"),
    (6, "y = Dropout<is_test=1>(x)", "y = Identity(x)"),
    (1, "y = Concat(x, x)", "y = Concat<axis=1>(x, x)"),
    (1, "y = Reshape<shape=[0,-1]>(x)", "y = Flatten(x)"),
    (1, "y = Selu(x)", "y = Selu<alpha=1.6732, gamma=1.0507>(x)"),
    (1, "y = Upsample<height_scale=2.0, width_scale=3.0>(x)", "y = Upsample<scales=[1.0,1.0,2.0,3.0]>(x)"),
    (
        6,
        "s = Reshape(x, sizes) y = RNN<hidden_size=2, output_sequence=1>(s, w, r)",
        "s = Reshape(x, sizes) y = RNN<hidden_size=2>(s, w, r)",
    ),
    (6, "s = Shape(x) y = ConstantFill<input_as_shape=1, value=1.0>(s)", "y = Div(x, x)"),
    *[(6, nodes, nodes) for nodes in (BRANCHES, LOOP, LAYERS)],
]


def saved(folder, opset, nodes):
    folder.mkdir(exist_ok=True)
    return parsed(folder, opset, f"g (float[n,3,4,3] x) => (float[] y) {{ {nodes} }}", WEIGHTS)


@pytest.mark.parametrize(("opset", "old", "new"), RESPELLED)
def test_opsets_before_7(opset, old, new, tmp_path):
    expected = reference(saved(tmp_path / "new", 7, new), FEED)
    assert_close(graft_run(saved(tmp_path, opset, old), FEED, tmp_path), expected, 1e-6)


@pytest.mark.parametrize(
    ("opset", "nodes"),
    [
        (7, "y = BatchNormalization<spatial=0>(x, sample, sample, sample, sample)"),
        (8, "a = ImageScaler<scale=2.0, bias=[1.0,2.0,3.0]>(x) y = ScaledTanh<alpha=2.0, beta=0.5>(a)"),
        (8, "a = Affine<alpha=2.0, beta=0.5>(x) y = Crop<border=[1,0,0,1]>(a)"),
        (9, "y = ThresholdedRelu<alpha=0.5>(x)"),
        (11, "y = Hardmax<axis=2>(x)"),
        (
            8,
            """s = ReduceSum<axes=[1], keepdims=0>(x)
            t, y = Scan<num_scan_inputs=1, directions=[1], body = step (float[4,3] a, float[4,3] b)
                => (float[4,3] p, float[4,3] q) { p = Add(a, b) q = Mul(p, c) }>("", s, x)""",
        ),
    ],
)
def test_later_forms_that_no_node_type_holds(opset, nodes, tmp_path):
    path = saved(tmp_path, opset, nodes)
    assert_close(graft_run(path, FEED, tmp_path), reference(path, FEED), 1e-5)


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ("y = Dropout(x)", "'Dropout' at opset 6"),
        ("y = BatchNormalization<is_test=0>(x, c, c, c, c)", "'BatchNormalization' at opset 6"),
        ("y = Add<broadcast=1, axis=3>(x, plane)", "'Add' at opset 6"),
        ("y = Add<broadcast=1, axis=2>(x, c)", "Add 'y'"),
    ],
)
def test_training_and_misfits_are_refused(nodes, cause, tmp_path):
    assert_refused(graft("run", saved(tmp_path, 6, nodes)), 1, cause)


def test_opt_keeps_an_old_file_and_compare_evaluates_it(tmp_path):
    old = saved(tmp_path, 6, "y = Add<broadcast=1, axis=1>(x, c)")
    graft_json("opt", old, "-o", tmp_path / "out.onnx")
    assert onnx.load(tmp_path / "out.onnx").graph.node == onnx.load(old).graph.node
    assert graft_json("compare", old, saved(tmp_path / "same", 13, "y = Add(x, column)"))["complete"]
    assert graft("compare", old, saved(tmp_path / "other", 13, "y = Add(x, c)")).returncode == 1

"""`graft run` against ONNX Runtime where sizes are 0, places tie, or axes of one name differ."""

import numpy as np
import pytest
from judge import assert_close, assert_refused, graft, graft_json, graft_run, parsed, reference, run_arguments


def noise(*shape):
    return np.random.default_rng(len(shape)).standard_normal(shape).astype(np.float32)


def assert_as_reference(path, feed, folder):
    for got, wanted in zip(graft_run(path, feed, folder), reference(path, feed), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5, strict=True)


BRANCHES = """step = If(go) <then_branch = t () => (float[] a) { a = Neg(state) },
    else_branch = e () => (float[] b) { b = Abs(state) }>"""


@pytest.mark.parametrize("trips", ["given", "constant", "condition"])
@pytest.mark.parametrize(
    ("step", "declared"),
    [
        ("step = Relu(state)", "[2,3]"),
        ("step = Transpose(state)", "[]"),
        ("step = Concat<axis=0>(state, x)", "[]"),
        ("step = Gather(none, i)", "[5]"),  # which could not run
        (BRANCHES, "[2,3]"),
        ("kept = Cast<to=9>(ones) step = Compress<axis=0>(state, kept)", "[2,3]"),  # only the file tells
    ],
)
def test_a_loop_of_no_trips_stacks_the_sizes_of_its_body(tmp_path, trips, step, declared):
    limits = {"given": "n, yes", "constant": "zero, yes", "condition": '"", no'}[trips]
    graph = f"""g (float[2,3] x, int64 n, float[0,5] none, float[2] ones)
        => (float[] last, float[] steps, float[] y) {{
        last, steps = Loop({limits}, x) <body = b (int64 i, bool go, float[2,3] state)
            => (bool again, float[2,3] next, float{declared} step) {{
            again = Identity(go) next = Neg(state) {step} }}>
        y = ReduceSum<keepdims=0>(steps, first) }}"""
    weights = {"yes": np.array(True), "no": np.array(False), "zero": np.array(0), "first": np.array([0])}
    feed = {"x": noise(2, 3), "n": np.array(0), "none": noise(0, 5), "ones": np.ones(2, np.float32)}
    assert_as_reference(parsed(tmp_path, 17, graph, weights), feed, tmp_path)


def test_a_scan_of_nothing_has_the_other_sizes_of_a_scan_of_something(tmp_path):
    """ONNX Runtime refuses the empty sequence itself."""
    graph = """g (float[3] s, float[T,3] x) => (float[] last, float[] all) {
        last, all = Scan<num_scan_inputs=1, scan_output_axes=[1], body = b (float[3] p, float[3] e)
            => (float[3] q, float[] r) { q = Add(p, e) r = Concat<axis=0>(q, s) }>(s, x) }"""
    path, state = parsed(tmp_path, 17, graph), noise(3)
    last, stacked = graft_run(path, {"s": state, "x": noise(0, 3)}, tmp_path)
    assert (last == state).all()
    assert stacked.shape == reference(path, {"s": state, "x": noise(1, 3)})[1][:, :0].shape


COORDINATES = ["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners", "half_pixel_symmetric"]
ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]


def resizes(folder, attributes, cases, element="float"):
    """A model that resizes lists of each size to a size or by a scale, and its inputs."""
    kind = np.float32 if element == "float" else np.int32
    feed = {f"x{size}": (np.arange(size) ** 2).astype(kind).reshape(1, size) for size, _ in cases}
    weights, nodes = {}, []
    for index, (size, to) in enumerate(cases):
        is_scale = isinstance(to, float)
        weights[f"to{index}"] = np.array([1, to], np.float32 if is_scale else np.int64)
        omitted = '"", ' * (1 if is_scale else 2)
        nodes.append(f"y{index} = Resize<{attributes}>(x{size}, {omitted} to{index})")
    inputs = ", ".join(f"{element}[1,{x.size}] {name}" for name, x in feed.items())
    outputs = ", ".join(f"{element}[] y{index}" for index in range(len(cases)))
    return parsed(folder, 19, f"g ({inputs}) => ({outputs}) {{ {' '.join(nodes)} }}", weights), feed


@pytest.mark.parametrize("element", ["float", "int32"])  # a kernel, and the evaluator
@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("coordinates", [*COORDINATES, "tf_half_pixel_for_nn"])
def test_nearest_places_that_tie(tmp_path, coordinates, rounding, element):
    targets = [1, 2, 6, 19, 29, 38, 39, 0.6, 1.1, 1.2, 1.3, 1.5, 1.6, 2.3, 2.6, 2.9, 3.7]
    cases = [(size, to) for size in (3, 6, 7, 9, 11, 14, 16, 20) for to in targets]
    attributes = f'coordinate_transformation_mode="{coordinates}", nearest_mode="{rounding}"'
    assert_as_reference(*resizes(tmp_path, attributes, cases, element), tmp_path)


@pytest.mark.parametrize("mode", ["linear", "cubic"])
@pytest.mark.parametrize("coordinates", COORDINATES)
def test_scales_that_give_no_whole_size(tmp_path, coordinates, mode):
    cases = [(size, to) for size in (4, 5, 7) for to in (0.3, 0.6, 0.75, 1.1, 1.5, 2.3)]
    path, feed = resizes(tmp_path, f'coordinate_transformation_mode="{coordinates}", mode="{mode}"', cases)
    for got, wanted in zip(graft_run(path, feed, tmp_path), reference(path, feed), strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-4, strict=True)


MERGED = """g (float[B,E,2] h, float[B,E,2] past, bool[1] use) => (float[] y, int64[] sizes, float[] both) {
    y = If(use) <then_branch = a () => (float[] p) { p = Identity(past) },
        else_branch = b () => (float[] q) { s = Shape(h) r = Relu(h) q = Reshape(r, s) }>
    sizes = Shape(past) both = Concat<axis=1>(h, past) }"""


@pytest.mark.parametrize(("length", "use"), [(0, False), (3, True), (5, True)])
def test_axes_of_one_name_may_differ(tmp_path, length, use):
    feed = {"h": noise(1, 5, 2), "past": noise(1, length, 2), "use": np.array([use])}
    assert_as_reference(parsed(tmp_path, 17, MERGED), feed, tmp_path)


def test_no_rewrite_relies_on_a_name_whose_axes_differ(tmp_path):
    graph = """g (float[N,N] x, float[N] b) => (float[] turned, float[] grown) {
        t = Transpose(x) s = Shape(t) turned = Reshape(x, s) n = Shape<end=1>(x) grown = Expand(b, n) }"""
    assert_as_reference(parsed(tmp_path, 17, graph), {"x": noise(2, 5), "b": noise(1)}, tmp_path)


def test_sizes_that_differ_and_do_not_fit_are_named(tmp_path):
    path = parsed(tmp_path, 17, "g (float[N] a, float[N] b) => (float[] y) { y = Add(a, b) }")
    result = graft("run", path, *run_arguments({"a": noise(2), "b": noise(3)}, tmp_path))
    assert_refused(result, 1, "input 'b': dimension 'N' is 3, but 2 in input 'a'", "Add")


def test_attention_stays_fused_while_names_agree_and_beside_one_that_does_not(tmp_path):
    graph = """g (float[B,2,S,8] q, float[B,2,S,8] k, float[B,2,S,8] v, float[E] a, float[E] b)
        => (float[] y) {
        t = Transpose<perm=[0,1,3,2]>(k) s = MatMul(q, t) p = Softmax(s) y = MatMul(p, v) }"""
    path = parsed(tmp_path, 17, graph)
    for length in (4, 0):
        feed = {name: noise(1, 2, 6, 8) for name in "qkv"} | {"a": noise(4), "b": noise(length)}
        assert "Attention" in str(graft_json("run", path, *run_arguments(feed, tmp_path), "--profile"))
        assert_close(graft_run(path, feed, tmp_path), reference(path, feed), 1e-5)


POOL = "MaxPool<kernel_shape=[3,2], pads=[1,0,1,1], strides=[2,1], dilations=[1,2], ceil_mode=1"
FURTHER = [
    (17, "y, a, b = LayerNormalization(x, five)", "y a b"),
    (17, "y, a = LayerNormalization<axis=1, epsilon=0.5>(x, all, all)", "y a"),
    (17, 'y, "", b = LayerNormalization<axis=-3>(x, all)', "y b"),
    (17, f"y, i = {POOL}>(x)", "y i"),
    (17, f"r = Round(x) y, i = {POOL}, storage_order=1>(r)", "y i"),
    (8, "y, i = MaxPool<kernel_shape=[2,2]>(x)", "y i"),
    (15, "y, a, b = BatchNormalization<training_mode=1, momentum=0.7>(x, c, c, mean, variance)", "y a b"),
    (9, "y, a, b, d, e = BatchNormalization(x, c, c, mean, variance)", "y a b d e"),
    (13, "y, m = Dropout(x) a = Cast<to=1>(m)", "y a"),
]


@pytest.mark.parametrize("are_used", [True, False])
@pytest.mark.parametrize(("opset", "nodes", "results"), FURTHER)
def test_further_results(tmp_path, opset, nodes, results, are_used):
    names = results.split() if are_used else ["y"]
    outputs = ", ".join(f"{'int64' if name == 'i' else 'float'}[] {name}" for name in names)
    weights = {
        "five": noise(5),
        "all": noise(3, 4, 5),
        "c": noise(3),
        "mean": -noise(3),
        "variance": noise(3) ** 2,
    }
    path = parsed(tmp_path, opset, f"g (float[2,3,4,5] x) => ({outputs}) {{ {nodes} }}", weights)
    feed, target = {"x": noise(2, 3, 4, 5)}, tmp_path / "out.onnx"
    assert_as_reference(path, feed, tmp_path)
    assert graft_json("opt", path, "-o", target, "--check")["check"]["complete"]
    assert_close(reference(target, feed), reference(path, feed), 1e-6)
    if not are_used and "Batch" not in nodes:
        assert "plain" not in str(graft_json("run", path, "--profile"))


def test_the_mask_of_an_old_dropout_keeps_everything(tmp_path):
    """As in ONNX's reference. Before opset 12 ONNX Runtime fills the mask with zeros."""
    path = parsed(tmp_path, 7, "g (float[4] x) => (float[4] y, float[4] m) { y, m = Dropout(x) }")
    assert_close(graft_run(path, {"x": noise(4)}, tmp_path), [noise(4), np.ones(4, np.float32)], 0)


def test_one_refusal_lists_every_cause_in_bodies_too(tmp_path):
    graph = """g (float[2,2] x, bool c) => (float[] y, float[] z, float[] w) {
        a = Det(x) b = Det(x) d = Add(a, b) e, more = acme.Plug(d)
        y = If(c) <then_branch = t () => (float[] p) { p = acme.Socket(e) },
            else_branch = f () => (float[] q) { q = Det(x) }>
        small = Cast<to=17>(x) z = Cast<to=1>(small) w = Dropout(x, "", yes) }"""
    path = parsed(tmp_path, 21, graph, {"yes": np.array(True)})
    parts = ["'Det' (3 times, first at 'a')", "'acme.Plug' (at 'e')", "'acme.Socket' (at 'p')"]
    parts += ["'Cast' with elements of type f8e4m3fn (2 times", "'Dropout' in training mode"]
    assert_refused(graft("run", path), 1, *parts)

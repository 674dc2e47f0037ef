"""`graft convert`, with each file judged by its own runtime."""

import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from ai_edge_litert.interpreter import Interpreter
from catalogue.harness import CORE, CPU_SETTINGS
from conversion import converted, run, tflite_operators
from judge import assert_close, assert_refused, graft, graft_json, operators, parsed, reference
from test_tflite_recurrent import lstm
from tflite_graphs import feed_for, litert, saved

OTHERS = ["tflite", "circle", "xml"]
RANDOM = np.random.default_rng(0)


def reals(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def outputs_of(path, feed):
    return list(run(path, feed).values())


def there_and_back(path, extension, *feeds):
    """Gives the file in the other format."""
    other, _ = converted(path, extension)
    back, _ = converted(other, "onnx")
    for feed in feeds:
        for each in (other, back):
            for got, wanted in zip(run(each, feed).values(), reference(path, feed), strict=True):
                atol = 1e-4 * np.abs(wanted).max(initial=0) if wanted.dtype.kind == "f" else 0
                np.testing.assert_allclose(got, wanted, 0, atol, strict=True, err_msg=each.name)
                assert wanted.dtype.kind == "f" or np.array_equal(got, wanted)
    return other


@pytest.fixture
def network(tmp_path):
    """A stem, a channel shuffle, squeeze and excitation, and a classifier."""
    graph = """g (float[n,3,16,16] image) => (float[n,40] logits) {
        a = Conv<pads = [1,1,1,1], strides = [2,2]>(image, stem) b = Relu(a)
        c = MaxPool<kernel_shape = [3,3], pads = [1,1,1,1], strides = [2,2]>(b)
        d = Reshape(c, groups) e = Transpose<perm = [0,2,1,3,4]>(d) f = Reshape(e, whole)
        h = GlobalAveragePool(f) i = Conv(h, gate) j = Sigmoid(i) k = Mul(f, j)
        l = Conv(k, gate) m = GlobalAveragePool(l) o = Flatten(m) logits = MatMul(o, classes) }"""
    weights = {"stem": reals(64, 3, 3, 3), "gate": reals(64, 64, 1, 1) / 30, "classes": reals(64, 40)}
    shapes = {"groups": np.array([0, 2, 32, 4, 4]), "whole": np.array([0, 64, 4, 4])}
    return parsed(tmp_path, 17, graph, weights | shapes)


@pytest.mark.parametrize("extension", OTHERS)
def test_the_batch_stays_dynamic(network, extension):
    there_and_back(network, extension, {"image": reals(1, 3, 16, 16)}, {"image": reals(3, 3, 16, 16)})


def test_channels_last_inputs_leave_only_the_shuffle(network):
    path, summary = converted(network, "tflite", "--image-inputs", "channels-last", "--check")
    assert summary["check"]["complete"]
    counts = tflite_operators(path)
    assert (counts["TRANSPOSE"], counts["RESHAPE"] <= 3, counts["STRIDED_SLICE"]) == (1, True, 0)
    feed = {"image": reals(2, 3, 16, 16)}
    turned = {"image": np.ascontiguousarray(feed["image"].transpose(0, 2, 3, 1))}
    assert_close(run(path, turned).values(), reference(network, feed), 1e-4)
    back, _ = converted(path, "onnx", "--image-inputs", "channels-first")
    assert operators(onnx.load(back).graph)["Transpose"] == 1
    assert_close(run(back, feed).values(), reference(network, feed), 1e-4)


@pytest.mark.parametrize("extension", ["tflite", "xml"])
def test_inputs_and_outputs_keep_their_names_order_and_types(extension, tmp_path):
    graph = """g (int64[n] z, bool[2] unused, float[n] a)
        => (float[n] y, int64[n] same, float[n] twin, float[2] k) {
        f = Cast<to = 1>(z) y = Add(f, a) same = Identity(z) twin = Identity(y) k = Identity(known) }"""
    path = parsed(tmp_path, 17, graph, {"known": reals(2)})
    feed = {"z": np.arange(3), "unused": np.ones(2, bool), "a": reals(3)}
    other = there_and_back(path, extension, feed)
    assert (
        list(run(other, feed)) == list(run(converted(other, "onnx")[0], feed)) == ["y", "same", "twin", "k"]
    )
    if extension == "tflite":
        by_name = Interpreter(model_path=str(other)).get_signature_runner()(**feed)
        np.testing.assert_array_equal(by_name["twin"], feed["z"].astype(np.float32) + feed["a"])


INTEGERS = np.array([-7, 7, -8, 0, 5, -1], np.int32)
DIVISORS = np.array([2, -2, 4, 3, -7, 5], np.int32)
EDGES = {
    "negative indices": (
        "float[6] x, int32[6] i) => (float[6] y",
        "y = Gather(x, i)",
        [reals(6), INTEGERS % 6 - 3],
    ),
    "quotients": ("int32[6] x, int32[6] i) => (int32[6] y", "y = Div(x, i)", [INTEGERS, DIVISORS]),
    "floored remainders": ("int32[6] x, int32[6] i) => (int32[6] y", "y = Mod(x, i)", [INTEGERS, DIVISORS]),
    "truncated remainders": (
        "int32[6] x, int32[6] i) => (int32[6] y",
        "y = Mod<fmod = 1>(x, i)",
        [INTEGERS, DIVISORS],
    ),
    "ties": ("float[6] x) => (float[6] y", "y = Round(x)", [INTEGERS.astype(np.float32) + 0.5]),
    "casts": ("float[6] x) => (int32[6] y", "y = Cast<to = 6>(x)", [INTEGERS.astype(np.float32) / 4]),
    "equal maxima": ("float[6] x) => (int64[1] y", "y = ArgMax(x)", [np.float32([1, 3, 3, 0, 3, 2])]),
    "pads of a pool": (
        "float[1,2,5,5] x) => (float[1,2,?,?] y",
        "y = MaxPool<kernel_shape = [3,3], pads = [1,0,0,1], strides = [2,2], ceil_mode = 1>(x)",
        [-np.abs(reals(1, 2, 5, 5))],
    ),
    "pads of a mean": (
        "float[1,2,6,6] x) => (float[1,2,?,?] y",
        "y = AveragePool<kernel_shape = [3,3], pads = [1,1,1,1], strides = [2,2]>(x)",
        [reals(1, 2, 6, 6)],
    ),
    "a transposed convolution of any size": (
        "float[n,2,h,w] x, float[2,3,3,4] i) => (float[n,3,?,?] y",
        "y = ConvTranspose<strides = [2,2], pads = [1,0,1,2], output_padding = [1,0]>(x, i)",
        [reals(2, 2, 3, 5), reals(2, 3, 3, 4)],
    ),
    "a transposed convolution of any length": (
        "float[n,2,t] x, float[2,3,7] i) => (float[n,3,?] y",
        "y = ConvTranspose<strides = [3], pads = [2,2]>(x, i)",
        [reals(2, 2, 5), reals(2, 3, 7)],
    ),
    "a pool that rounds up any size": (
        "float[1,2,h,w] x) => (float[1,2,?,?] y",
        "y = MaxPool<kernel_shape = [3,3], strides = [2,2], ceil_mode = 1>(x)",
        [-np.abs(reals(1, 2, 6, 7))],
    ),
    "a computed count": (
        "float[n] x, int64[1] i) => (float[?] y",
        "y, places = TopK(x, i)",
        [reals(6), np.array([4])],
    ),
    "a place that is written twice": (
        "float[4,2] x, int64[4,1] i) => (float[4,2] y",
        "u = Neg(x) y = ScatterND(x, i, u)",
        [reals(4, 2), np.array([[2], [0], [-2], [2]])],
    ),
    "computed sizes": (
        "float[1,2,h,w] x, int64[2] i) => (float[1,2,?,?] y",
        """y = Resize<axes = [2,3], coordinate_transformation_mode = "asymmetric",
                      nearest_mode = "floor">(x, , , i)""",
        [reals(1, 2, 4, 6), np.array([8, 9])],
    ),
}


@pytest.mark.parametrize("extension", ["tflite", "xml"])
@pytest.mark.parametrize("name", EDGES)
def test_an_edge_keeps_its_meaning(name, extension, tmp_path):
    ports, body, values = EDGES[name]
    there_and_back(
        parsed(tmp_path, 18, f"g ({ports}) {{ {body} }}"), extension, dict(zip("xi", values, strict=False))
    )


def test_suppression_and_a_scan_go_to_openvino_and_back(tmp_path):
    graph = """g (float[1,6,4] boxes, float[1,1,6] scores, float[t,4] x)
        => (int64[?,3] y, float[4] z, float[t,4] all) {
        y = NonMaxSuppression(boxes, scores, most, overlap)
        z, all = Scan(start, x) <num_scan_inputs = 1,
            body = b (float[4] s, float[4] v) => (float[4] n, float[4] o) {
            n = Add(s, v) o = Tanh(n) }> }"""
    weights = {"most": np.array([4]), "overlap": np.float32([0.2]), "start": reals(4)}
    feed = {"boxes": reals(1, 6, 4), "scores": np.abs(reals(1, 1, 6)), "x": reals(5, 4)}
    there_and_back(parsed(tmp_path, 17, graph, weights), "xml", feed)


def test_tflite_halves_all_64_bits(tmp_path):
    path = parsed(tmp_path, 17, "g (int64[n] x) => (int64[n] y) { y = Div(x, four) }", {"four": np.array(4)})
    x = np.array([-(2**63), 2**63 - 1, -(2**53) - 3, 2**40 + 7, -5, -4, -1, 0, 3])
    there_and_back(path, "tflite", {"x": x})


@pytest.mark.parametrize("extension", OTHERS)
def test_a_branch_in_a_loop(extension, tmp_path):
    graph = """g (float[n,3] x, int64 count) => (float[n,3] y) {
        y = Loop(count, , x) <body = b (int64 i, bool going, float[n,3] v) => (bool again, float[n,3] w) {
            again = Identity(going) s = ReduceSum<keepdims = 0>(v) c = Greater(s, zero)
            w = If(c) <then_branch = t () => (float[n,3] p) { p = Sub(v, x) },
                       else_branch = e () => (float[n,3] q) { q = Exp(v) }> }> }"""
    path = parsed(tmp_path, 17, graph, {"zero": np.float32(0)})
    x = -np.abs(reals(2, 3))
    there_and_back(path, extension, *({"x": x, "count": np.array(count)} for count in (0, 1, 3)))


@pytest.mark.parametrize("extension", OTHERS)
@pytest.mark.parametrize(("kind", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
def test_a_recurrent_layer_of_any_length(kind, gates, extension, tmp_path):
    graph = f"""g (float[t,n,4] x) => (float[t,2,n,5] y, float[2,n,5] h) {{
        y, h = {kind}<hidden_size = 5, direction = "bidirectional">(x, w, r, b) }}"""
    weights = {"w": reals(2, gates * 5, 4), "r": reals(2, gates * 5, 5) / 2, "b": reals(2, gates * 10)}
    path = parsed(tmp_path, 17, graph, weights)
    other = there_and_back(path, extension, {"x": reals(6, 2, 4)}, {"x": reals(1, 3, 4)})
    if extension == "xml":
        kernels = CORE.compile_model(other, "CPU", CPU_SETTINGS).get_runtime_model().get_ops()
        assert {each.rt_info["layerType"].astype(str) for each in kernels} & {"RNNSeq", "TensorIterator"} == {
            "RNNSeq"
        }


@pytest.mark.parametrize("opset", [11, 13, 17])
def test_a_lower_opset(opset, tmp_path):
    graph = """g (float[n,4,6] x) => (float[n,1,6] y) {
        a = LayerNormalization(x, gain) b = Gelu(a) c = HardSwish(b) d = Softmax<axis = 1>(c)
        e = Mul(d, a) y = ReduceMean(e, axes) }"""
    path = parsed(tmp_path, 20, graph, {"gain": reals(6), "axes": np.array([1])})
    lowered, _ = converted(path, "onnx", "--opset", opset)
    assert [(each.domain, each.version) for each in onnx.load(lowered).opset_import if not each.domain] == [
        ("", opset)
    ]
    feed = {"x": reals(2, 4, 6)}
    assert_close(run(lowered, feed).values(), reference(path, feed), 1e-4)


@pytest.mark.parametrize("options", [[], ["--opset", 13]])
def test_only_operators_of_the_opset_are_written(options, tmp_path):
    graph = """g (float[1,2,4,4] x, float[1,3,3,2] grid) => (float[1,2,2,2] y) {
        a = GridSample(x, grid) b = com.microsoft.QuickGelu(a) y = CenterCropPad(b, sizes) }"""
    path = parsed(tmp_path, 18, graph, {"sizes": np.array([1, 2, 2, 2])})
    model = onnx.load(path)
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    onnx.save(model, path)
    plain, _ = converted(path, "onnx", *options)
    assert {node.domain for node in onnx.load(plain).graph.node} == {""}
    feed = {"x": reals(1, 2, 4, 4), "grid": reals(1, 3, 3, 2)}
    assert_close(run(plain, feed).values(), reference(path, feed), 1e-4)


@pytest.mark.parametrize("extension", ["onnx", "xml"])
def test_the_state_of_a_tflite_lstm_goes_in_and_out(extension, tmp_path):
    path = saved(tmp_path, lstm("", False).model)
    feed = feed_for(path)
    other, _ = converted(path, extension, "--check")
    if extension == "onnx":
        assert_close(reference(other, feed)[:3], litert(path, feed).values(), 1e-4)
    names = [*feed, *[port["name"] for port in graft_json("show", other)["inputs"]][1:]]
    state = [np.zeros((2, 6), np.float32)] * 2
    for _ in range(2):
        *results, hidden, cell = (reference if extension == "onnx" else outputs_of)(
            other, dict(zip(names, [*feed.values(), *state], strict=True))
        )
        state = [hidden, cell]
    assert_close(results, litert(path, feed, 2).values(), 1e-4)


def test_every_obstacle_is_named_and_nothing_is_written(tmp_path):
    graph = """g (float[4] x, double[4] d) => (float[4] y, double[4] z) {
        [first] a = acme.Secret(x) y = Relu(a) [second] z = Sin(d) }"""
    output = tmp_path / "kept.tflite"
    output.write_bytes(b"older")
    result = graft("convert", parsed(tmp_path, 17, graph), "-o", output)
    assert_refused(result, 1, "cannot express 2 nodes", "'first'", "no definition", "'second'", "f64")
    assert output.read_bytes() == b"older"


def test_a_program_does_as_the_command(network, tmp_path):
    program = Path(os.environ["GRAFT"]).parents[1] / "to_tflite"
    subprocess.run([program, network, tmp_path / "own.tflite"], check=True)
    assert (tmp_path / "own.tflite").read_bytes() == converted(network, "tflite", "--weights", "int8")[
        0
    ].read_bytes()
    wide = parsed(tmp_path, 17, "g (double[2] x) => (double[2] y) { [a] s = Sin(x) [b] y = Cos(s) }")
    result = subprocess.run([program, wide, tmp_path / "no.tflite"], capture_output=True, text=True)
    assert [line.split(":")[0] for line in result.stderr.splitlines()] == ["Sin 'a'", "Cos 'b'"]


def test_options_that_cannot_apply_are_refused(network, tmp_path):
    assert_refused(graft("convert", network, "-o", tmp_path / "a.xml", "--opset", 13), 2, "--opset")
    result = graft("convert", network, "-o", tmp_path / "a.onnx", "--opset", 13, "--weights", "int4")
    assert_refused(result, 1, "opset 21")
    flat = parsed(tmp_path, 17, "g (float[2,3] x) => (float[2,3] y) { y = Relu(x) }")
    assert_refused(
        graft("convert", flat, "-o", tmp_path / "a.xml", "--image-inputs", "channels-last"), 1, "image"
    )


@pytest.mark.parametrize("extension", ["onnx", "tflite", "xml"])
@pytest.mark.parametrize(
    ("kind", "share", "most_error"), [("f16", 0.5, 2e-3), ("int8", 0.28, 5e-2), ("int4", 0.17, 0.5)]
)
def test_smaller_weights(kind, share, most_error, extension, network):
    def size_of(path):
        return path.with_suffix(".bin").stat().st_size if extension == "xml" else path.stat().st_size

    plain, _ = converted(network, extension)
    for source in (network, plain):
        size = size_of(plain)
        small = source.with_name(f"small_{source.stem}.{extension}")
        savings = graft_json("convert", source, "-o", small, "--weights", kind)["weights"]
        assert savings["bytes_after"] <= share * savings["bytes_before"]
        assert size - size_of(small) > 0.8 * (savings["bytes_before"] - savings["bytes_after"])
        assert 0 < savings["error"] < most_error
        feed = {"image": reals(2, 3, 16, 16)}
        assert_close(run(small, feed).values(), reference(network, feed), 3 * savings["error"])
        other, _ = converted(small, "tflite" if extension == "onnx" else "onnx", "--check")
        assert_close(run(other, feed).values(), reference(network, feed), 3 * savings["error"])

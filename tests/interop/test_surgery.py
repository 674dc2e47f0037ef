"""Cutting a model, writing its shapes, counting its layers and saving outputs by name."""

import numpy as np
import onnx
import pytest
from ai_edge_litert.interpreter import Interpreter
from judge import assert_close, assert_refused, graft, graft_json, operators, parsed, reference
from openvino import Core, convert_model, save_model
from rewriting import noise
from tflite_graphs import call, saved, tensor

CHAIN = """g (float[n,4] x, float[n,4] k) => (float[n,4] y) {
    a = Sin(x) b = Cos(a) c = Add(b, k) y = Tanh(c) }"""
X, K = noise(2, 4), noise(2, 4) + 1
VALUES = {"x": X, "k": K, "a": np.sin(X), "b": np.cos(np.sin(X)), "c": np.cos(np.sin(X)) + K}
VALUES["y"] = np.tanh(VALUES["c"])


def run_onnx(path):
    onnx.checker.check_model(path, full_check=True)
    graph = onnx.load(path).graph
    inputs = [value.name for value in graph.input]
    results = reference(path, {name: VALUES[name] for name in inputs})
    return inputs, dict(zip((value.name for value in graph.output), results, strict=True))


def run_openvino(path):
    model = Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    inputs = [port.any_name for port in model.inputs]
    results = model({name: VALUES[name] for name in inputs})
    return inputs, {port.any_name: results[port] for port in model.outputs}


def run_tflite(path):
    interpreter = Interpreter(model_path=str(path))
    inputs = [port["name"] for port in interpreter.get_input_details()]
    results = interpreter.get_signature_runner()(**{name: VALUES[name] for name in inputs})
    return inputs, {port["name"]: results[port["name"]] for port in interpreter.get_output_details()}


def as_onnx(folder):
    return parsed(folder, 17, CHAIN), run_onnx


def as_openvino(folder):
    save_model(convert_model(parsed(folder, 17, CHAIN)), folder / "model.xml")
    return folder / "model.xml", run_openvino


def as_tflite(folder):
    calls = [call("Sin", "x", "a"), call("Cos", "a", "b"), call("Tanh", "c", "y")]
    calls.insert(2, call("Add", "b k", "c", "add_options { activation: NONE }"))
    signature = """signature_def { signature_key: "main" subgraph_index: 0
        inputs { name: "x" tensor_index: 0 } inputs { name: "k" tensor_index: 1 }
        outputs { name: "y" tensor_index: 5 } }"""
    ends = 'input: "x" input: "k" output: "y" '
    return saved(
        folder, "".join([*(tensor(name, [2, 4]) for name in "xkabcy"), *calls, ends, signature])
    ), run_tflite


@pytest.mark.parametrize("make", [as_onnx, as_openvino, as_tflite])
@pytest.mark.parametrize(
    ("options", "inputs", "outputs", "count"),
    [
        (["--to", "b"], "x", "b", 2),
        (["--from", "b"], "bk", "y", 2),
        (["--from", "k,a", "--to", "c", "--to", "b"], "ka", "cb", 2),
        (["--to", "y,a"], "xk", "ya", 4),
    ],
)
def test_a_part_computes_what_it_did_in_the_whole(make, options, inputs, outputs, count, tmp_path):
    source, run = make(tmp_path)
    part = source.with_stem("part")
    assert graft_json("opt", source, "-o", part, "--check", *options)["nodes_after"] == count
    names, results = run(part)
    assert (names, list(results)) == (list(inputs), list(outputs))
    assert_close(results.values(), [VALUES[name] for name in outputs], 1e-5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--to", "q"], "there is no value 'q'"),
        (["--from", "c", "--to", "b"], "no output depends on 'c'"),
        (["--to", "b,b"], "'b' is named twice"),
    ],
)
def test_a_cut_that_makes_no_sense_is_refused(options, cause, tmp_path):
    assert_refused(
        graft("opt", parsed(tmp_path, 17, CHAIN), "-o", tmp_path / "part.onnx", *options), 1, cause
    )
    assert not (tmp_path / "part.onnx").exists()


def test_sizes_that_become_an_input_are_no_longer_known(tmp_path):
    graph = """g (float[2,6] x, float[3,4] like) => (int64[2] y) {
        s = Shape(like) r = Reshape(x, s) y = Shape(r) }"""
    graft_json("opt", parsed(tmp_path, 17, graph), "-o", tmp_path / "part.onnx", "--from", "s")
    (sizes,) = reference(tmp_path / "part.onnx", {"s": np.array([12, 1]), "x": noise(2, 6)})
    assert list(sizes) == [12, 1]


def test_a_part_keeps_what_its_bodies_use(tmp_path):
    graph = """g (float[2] x, bool flag) => (float[2] y) { a = Sin(x) b = Cos(a)
        c = If(flag) <then_branch = t () => (float[2] p) { p = Neg(b) },
                      else_branch = e () => (float[2] q) { q = Abs(a) }> y = Tanh(c) }"""
    graft_json("opt", parsed(tmp_path, 17, graph), "-o", tmp_path / "part.onnx", "--from", "a", "--to", "c")
    assert operators(onnx.load(tmp_path / "part.onnx").graph).keys() == {"Cos", "If", "Neg", "Abs"}
    assert_close(
        reference(tmp_path / "part.onnx", {"a": X[0, :2], "flag": np.array(True)}), [-np.cos(X[0, :2])], 1e-6
    )


LAYERS = """g (float[n,3,8,8] x) => (float[n,?] y) <int64[2] flat = {0,-1}> {
    c = Conv(x, k, bias) p = MaxPool<kernel_shape = [2,2], strides = [2,2]>(c)
    r = Reshape(p, flat) y = MatMul(r, w) }"""
WEIGHTS = {"k": noise(4, 3, 3, 3), "bias": noise(4), "w": noise(36, 5)}


def declared(path):
    graph = onnx.load(path).graph
    return {
        value.name: [size.dim_param or size.dim_value for size in value.type.tensor_type.shape.dim]
        for value in [*graph.value_info, *graph.output]
    }


def test_each_values_shape_is_written_on_request(tmp_path):
    source, target = parsed(tmp_path, 17, LAYERS, WEIGHTS), tmp_path / "out.onnx"
    graft_json("opt", source, "-o", target, "--passes", "none", "--write-shapes")
    onnx.checker.check_model(target, full_check=True)
    assert declared(target) == {"c": ["n", 4, 6, 6], "p": ["n", 4, 3, 3], "r": ["n", 36], "y": ["n", 5]}


def test_written_shapes_leave_a_disputed_pool_loadable(tmp_path):
    graph = """g (float[1,1,6,5] x) => (float[1,1,?,?] y) {
        p = MaxPool<kernel_shape = [2,2], strides = [3,2], ceil_mode = 1>(x) y = Sin(p) }"""
    source, target = parsed(tmp_path, 17, graph), tmp_path / "out.onnx"
    graft_json("opt", source, "-o", target, "--write-shapes")
    onnx.checker.check_model(target, full_check=True)
    feed = {"x": noise(1, 1, 6, 5)}
    assert_close(reference(target, feed), reference(source, feed), 0)


def test_show_counts_parameters_and_multiply_adds(tmp_path):
    source = parsed(tmp_path, 17, LAYERS, WEIGHTS)
    shown = graft_json("show", source, "--dim", "n=2")
    assert [(one["op"], one["type"], one["parameters"], one["multiply_adds"]) for one in shown["layers"]] == [
        ("Conv", "f32[2,4,6,6]", 112, 2 * 4 * 6 * 6 * 27),
        ("MaxPool", "f32[2,4,3,3]", 0, 0),
        ("Reshape", "f32[2,36]", 0, 0),
        ("MatMul", "f32[2,5]", 180, 2 * 36 * 5),
    ]
    assert shown["totals"] == {"parameters": 292, "multiply_adds": 8136, "exact": True}
    assert graft_json("show", source)["totals"] == {"parameters": 292, "multiply_adds": 4068, "exact": False}
    assert "4068+  total" in graft("show", source).stdout


def test_run_saves_an_output_by_its_name(tmp_path):
    source = parsed(
        tmp_path, 17, "g (float[2,4] x) => (float[2,4] a, float[2,4] b) { a = Sin(x) b = Cos(a) }"
    )
    np.save(tmp_path / "x.npy", X)
    graft_json("run", source, "--input", f"x={tmp_path / 'x.npy'}", "--output", f"b={tmp_path / 'b=1.npy'}")
    assert_close([np.load(tmp_path / "b=1.npy")], [VALUES["b"]], 1e-6)
    assert_refused(graft("run", source, "--output", "c=c.npy"), 1, "no output 'c'", "a, b")
    assert_refused(graft("run", source, "--output", f"a={source}"), 2, "would replace the input")


def test_two_outputs_cannot_go_to_one_file(tmp_path):
    model = parsed(tmp_path, 17, "g (float[2] x) => (float[2] y, float[2] z) { y = Relu(x) z = Neg(x) }")
    result = graft("run", model, "--output", f"y={tmp_path}/q.npy", "--output", f"z={tmp_path}/./q.npy")
    assert_refused(result, 2, "two outputs")
    assert not (tmp_path / "q.npy").exists()

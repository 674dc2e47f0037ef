"""`graft compare`: its verdicts, the node at which two files part, and calls that it cannot evaluate."""

import json

import numpy as np
import onnx
import pytest
from catalogue.harness import constant
from judge import assert_refused, graft, graft_json, parsed, reference
from openvino import Model, save_model
from openvino import opset13 as ops
from rewriting import noise
from tflite_graphs import call, graph, saved, tensor


def named(folder, name, text, weights=None, opset=17):
    return parsed(folder, opset, text, weights).rename(folder / f"{name}.onnx")


def differing(*arguments):
    result = graft("compare", *arguments, "--json")
    assert result.returncode == 1, result.stderr
    report = json.loads(result.stdout)
    assert not report["agree"]
    return report


def layers(folder, name, prefix="", second=None, activation="Tanh"):
    text = """g (float[n,8] x) => (float[n,8] y) {
        $a = MatMul(x, u) $b = Relu($a) $c = MatMul($b, v) $d = ACTIVATION($c)
        $e = Add($d, $b) y = Neg($e) }"""
    weights = {"u": noise(8, 8), "v": noise(8, 8).T.copy() if second is None else second}
    return named(folder, name, text.replace("$", prefix).replace("ACTIVATION", activation), weights)


def test_equal_models_agree_and_the_sizes_are_printed(tmp_path):
    files = layers(tmp_path, "a"), layers(tmp_path, "b", "other_")
    report = graft_json("compare", *files)
    assert (report["agree"], report["complete"]) == (True, True)
    assert report["sizes"] == [{"x": [3, 8]}, {"x": [2, 8]}]
    assert "sizes: x=3,8\nsizes: x=2,8\n" in graft("compare", *files).stdout


@pytest.mark.parametrize("prefix", ["", "other_"])
def test_the_first_node_that_differs_is_named(prefix, tmp_path):
    first = layers(tmp_path, "a")
    changed = noise(8, 8).T.copy()
    changed[3, 4] += 0.5
    second = layers(tmp_path, "b", prefix, second=changed)
    feed = {"x": noise(3, 8)}
    assert not np.allclose(reference(first, feed), reference(second, feed), atol=1e-3)
    assert differing(first, second)["first_difference"] == {
        "first": "MatMul 'c'",
        "second": f"MatMul '{prefix}c'",
    }
    text = graft("compare", first, layers(tmp_path, "c", prefix, activation="Sigmoid")).stdout
    assert f"They first part at Tanh 'd' of the first model, and Sigmoid '{prefix}d' of the second." in text


def test_another_way_to_the_same_value_is_no_parting(tmp_path):
    first = named(tmp_path, "a", "g (float[9] x) => (float[9] y) { a = Add(x, x) b = Tanh(a) y = Sin(b) }")
    second = """g (float[9] x) => (float[9] y) {
        m = Neg(x) k = Add(m, m) l = Neg(k) t = Tanh(l) w = Cos(t) y = Identity(w) }"""
    assert differing(first, named(tmp_path, "b", second))["first_difference"]["first"] == "Sin 'y'"


def test_the_tolerance_may_be_set(tmp_path):
    text = "g (float[9] x) => (float[9] y) { y = Mul(x, k) }"
    files = [named(tmp_path, str(k), text, {"k": np.array(k, np.float32)}) for k in (1, 1.01)]
    assert differing(*files)["largest_difference"] == pytest.approx(0.01, rel=1e-3)
    assert graft_json("compare", *files, "--tolerance", 0.02)["agree"]


def test_inputs_and_outputs_are_paired_by_name_or_else_in_order(tmp_path):
    body = "{ d = Sub(p, q) s = Add(p, q) }"
    first = named(tmp_path, "a", f"g (float[4] p, float[4] q) => (float[4] d, float[4] s) {body}")
    shuffled = named(tmp_path, "b", f"g (float[4] q, float[4] p) => (float[4] s, float[4] d) {body}")
    renamed = "g (float[4] i, float[4] j) => (float[4] k, float[4] l) { k = Sub(i, j) l = Add(i, j) }"
    fewer = named(tmp_path, "d", "g (float[4] p) => (float[4] d, float[4] s) { d = Neg(p) s = Abs(p) }")
    assert graft_json("compare", first, shuffled)["complete"]
    assert graft_json("compare", first, named(tmp_path, "c", renamed))["complete"]
    assert differing(first, fewer)["message"] == "the number of inputs changed from 2 to 1"


def test_sizes_that_only_one_file_fixes_serve_both(tmp_path):
    dynamic, fixed = layers(tmp_path, "a"), tmp_path / "fixed.onnx"
    graft_json("opt", dynamic, "-o", fixed, "--dim", "n=7")
    for files in [(dynamic, fixed), (fixed, dynamic)]:
        assert graft_json("compare", *files)["sizes"] == [{"x": [7, 8]}]


def test_formats_may_differ(tmp_path):
    source = named(tmp_path, "a", "g (float[2,5] x) => (float[2,5] y) { t = Tanh(x) y = Mul(t, t) }")
    parts = tensor("x", [2, 5]), tensor("t"), tensor("y"), call("Tanh", "x", "t")
    saved(tmp_path, graph(*parts, call("Square", "t")), "a.tflite")
    x = ops.parameter([2, 5], np.float32)
    for name, power in [("same", 2), ("other", 3)]:
        result = ops.power(ops.tanh(x), constant(power), name="raised")
        save_model(Model([result], [x]), tmp_path / f"{name}.xml", compress_to_fp16=False)
    assert graft_json("compare", source, tmp_path / "a.tflite")["complete"]
    assert graft_json("compare", tmp_path / "a.tflite", tmp_path / "same.xml")["complete"]
    parting = differing(source, tmp_path / "other.xml")["first_difference"]
    assert parting == {"first": "Mul 'y'", "second": "Pow 'raised'"}


def around_unknown(folder, name, before="Relu", middle="acme.Twist<turns = 1>", after="Tanh"):
    text = f"""g (float[n,8] x) => (float[n,3] y) {{
        a = {before}(x) t = {middle}(a) b = {after}(t) y = MatMul(b, w) }}"""
    return named(folder, name, text, {"w": noise(5, 3)})


def test_what_enters_an_unknown_operator_and_what_follows_it_are_compared(tmp_path):
    first = around_unknown(tmp_path, "a")
    report = graft_json("compare", first, around_unknown(tmp_path, "b"))
    assert report["complete"] and "'acme.Twist' were seeded" in report["message"]
    report = differing(first, around_unknown(tmp_path, "c", before="Abs"))
    assert "operand 0 of acme.Twist 't' differs" in report["message"]
    assert report["first_difference"] == {"first": "Relu 'a'", "second": "Abs 'a'"}
    assert (
        differing(first, around_unknown(tmp_path, "d", after="Sin"))["first_difference"]["second"]
        == "Sin 'b'"
    )
    assert (
        "attributes"
        in differing(first, around_unknown(tmp_path, "e", middle="acme.Twist<turns = 2>"))["message"]
    )


def test_an_unknown_operators_declared_result_is_used(tmp_path):
    text = """g (float[n,8] x) => (float[n,2,6] y) <float[n,12] t, int64[3] s = {0, 2, 6}> {
        t, u = acme.Twist(x) y = Reshape(t, s) }"""
    path = named(tmp_path, "a", text)
    assert graft_json("compare", path, path)["complete"]


def test_tflite_options_of_an_unknown_operator_count(tmp_path):
    for beta in (2, 3):
        layer = call("Softmax", "x", "y", f"softmax_options {{ beta: {beta} }}")
        saved(tmp_path, graph(tensor("x", [2, 5]), tensor("y", [2, 5]), layer), f"{beta}.tflite")
    assert graft_json("compare", tmp_path / "2.tflite", tmp_path / "2.tflite")["complete"]
    differing(tmp_path / "2.tflite", tmp_path / "3.tflite")


def test_openvino_attributes_of_an_unknown_layer_count(tmp_path):
    x = ops.parameter([1, 2, 4, 4], np.float32)
    grid = ops.parameter([1, 3, 3, 2], np.float32)
    for name, mode, image in [
        ("a", "zeros", x),
        ("b", "zeros", ops.negative(ops.negative(x))),
        ("c", "border", x),
    ]:
        sampled = ops.grid_sample(image, grid, {"padding_mode": mode})
        save_model(Model([sampled], [x, grid]), tmp_path / f"{name}.xml")
    assert graft_json("compare", tmp_path / "a.xml", tmp_path / "b.xml")["complete"]
    differing(tmp_path / "a.xml", tmp_path / "c.xml")


def test_two_draws_keep_their_own_numbers(tmp_path):
    text = "g (float[9] x) => (float[9] y) { p = RandomNormalLike(x) q = RandomNormalLike(x) y = Sub(p, q) }"
    first = named(tmp_path, "a", text)
    model = onnx.load(first)
    model.graph.node.insert(1, model.graph.node.pop(0))
    onnx.save(model, tmp_path / "b.onnx")
    assert graft_json("compare", first, tmp_path / "b.onnx")["complete"]
    differing(first, named(tmp_path, "c", text.replace("Sub(p, q)", "Sub(q, p)")))


def test_comparing_nothing_is_a_failure(tmp_path):
    known = named(tmp_path, "a", "g (float[4] x) => (float[4] y) { y = Relu(x) }")
    unknown = named(tmp_path, "b", "g (float[4] x) => (float[4] y) { y = acme.Relu(x) }")
    assert_refused(graft("compare", known, unknown), 1, "nothing could be compared", "acme.Relu")

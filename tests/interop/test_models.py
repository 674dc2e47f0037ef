"""Whole models through `graft opt` and `graft run`, judged by ONNX Runtime."""

import os
import subprocess
from pathlib import Path

import huggingface_hub
import numpy as np
import onnx
import pytest
from judge import assert_close, graft, graft_run, parsed, reference, simplified

RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


@pytest.fixture(scope="module")
def minilm():
    try:
        return huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    except OSError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"MiniLM could not be downloaded: {error}")


def sentences(batch, length):
    mask = np.ones((batch, length), np.int64)
    mask[-1, length // 2 :] = 0
    ids = RANDOM.integers(0, 30522, mask.shape)
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def test_minilm_at_its_own_opset(minilm, tmp_path):
    left = simplified(minilm, [sentences(1, 7), sentences(3, 40)], tmp_path)
    assert left["Constant"] == left["Gelu"] == left["LayerNormalization"] == 0


def test_minilm_at_opset_20_has_one_node_for_each_gelu_and_layer_norm(minilm, tmp_path):
    left = simplified(minilm, [sentences(1, 7), sentences(3, 40)], tmp_path, "--opset", 20)
    assert (left["Gelu"], left["LayerNormalization"]) == (6, 13)
    assert left["Erf"] == left["ReduceMean"] == 0


@pytest.mark.parametrize("opset", [13, 14, 17, 20])
def test_the_built_in_model_gains_each_fusion_at_the_opset_that_has_it(opset, tmp_path):
    path = tmp_path / "small.onnx"
    subprocess.run([Path(os.environ["GRAFT"]).parents[1] / "small_model", path], check=True)
    feeds = [{"image": floats(batch, 3, 64, 64)} for batch in (1, 3)]
    left = simplified(path, feeds, tmp_path, "--opset", opset)
    assert (left["BatchNormalization"], left["Gemm"]) == (0, 2)
    assert left["HardSwish"] == 2 * (opset >= 14)
    assert left["LayerNormalization"] == (opset >= 17)
    assert left["Gelu"] == (opset >= 20)


@pytest.mark.parametrize("opset", [7, 9, 11, 15, 22])
def test_a_residual_block(opset, tmp_path):
    graph = """block (float[n,4,9,9] x) => (float[n,5] y) {
        a = Conv<group=2, pads=[1,1,1,1]>(x, w1)
        b = BatchNormalization<epsilon=0.01>(a, scale, bias, mean, variance)
        c = Relu(b)
        d = ConvTranspose<group=2, pads=[1,1,1,1]>(c, w1, bias)
        e = BatchNormalization(d, variance, mean, bias, scale)
        f = Mul(gain, e)
        g = Add(f, x)
        h = MaxPool<kernel_shape=[3,3], strides=[3,3]>(g)
        i = Flatten(h)
        j = Dropout(i)
        k = Gemm<transB=1, beta=0.5>(j, w2, shift)
        y = Sub(k, shift)
    }"""
    weights = {"w1": floats(4, 2, 3, 3), "w2": floats(5, 36), "gain": floats(4, 1, 1), "shift": floats(5)}
    weights |= {"scale": floats(4) ** 2, "bias": floats(4), "mean": floats(4), "variance": floats(4) ** 2}
    left = simplified(parsed(tmp_path, opset, graph, weights), [{"x": floats(2, 4, 9, 9)}], tmp_path)
    assert sorted(left.elements()) == ["Add", "Conv", "ConvTranspose", "Flatten", "Gemm", "MaxPool", "Relu"]


def test_rules_reach_into_a_branch_inside_a_loop(tmp_path):
    graph = """nested (float[4] x, bool flag) => (float[4] y, float[3,4] history)
        <float three = {3}, float zero = {0}, float six = {6}, int64 count = {3}> {
        outer = Identity(x)
        y, history = Loop(count, , x) <body = step (int64 i, bool go, float[4] v)
                                                => (bool again, float[4] next, float[4] seen) {
            again = Identity(go)
            seen = Identity(v)
            next = If(flag) <then_branch = yes () => (float[4] swish) {
                sum = Add(v, outer)
                shifted = Add(sum, three)
                gate = Clip(shifted, zero, six)
                gated = Mul(sum, gate)
                swish = Div(gated, six)
            }, else_branch = no () => (float[4] other) {
                eighteen = Mul(three, six)
                other = Sub(v, eighteen)
            }>
        }>
    }"""
    feeds = [{"x": floats(4), "flag": np.array(flag)} for flag in (True, False)]
    left = simplified(parsed(tmp_path, 16, graph), feeds, tmp_path)
    assert (left["HardSwish"], left["Clip"], left["Mul"]) == (1, 0, 0)


def test_the_interface_survives_outputs_that_simplify_to_nothing(tmp_path):
    graph = """g (float[2] x) => (float[2] z, float[2] a, float[2] m, float[2] b) <float[2] k = {1, 1}> {
        z = Neg(k)
        same = Mul(x, k)
        a = Identity(same)
        m = Relu(x)
        b = Relu(same)
    }"""
    assert simplified(parsed(tmp_path, 13, graph), [{"x": floats(2)}], tmp_path)["Relu"] == 1


def test_a_fused_node_inherits_name_and_notes(tmp_path):
    graph = """g (float[1,2,3] x) => (float[1,2,3] y) { c = Conv(x, w) y = Mul(c, s) }"""
    path = parsed(tmp_path, 13, graph, {"w": floats(2, 2, 1), "s": floats(2, 1)})
    model = onnx.load(path)
    model.graph.node[0].doc_string = "from the Conv"
    model.graph.node[1].name = "scaled"
    model.graph.node[1].metadata_props.add(key="origin", value="model.py:3")
    onnx.save(model, path)
    simplified(path, [], tmp_path)
    (node,) = onnx.load(tmp_path / "simplified.onnx").graph.node
    assert (node.name, node.doc_string, node.metadata_props[0].value) == (
        "scaled",
        "from the Conv",
        "model.py:3",
    )


@pytest.mark.parametrize("opset", [13, 17])
@pytest.mark.parametrize("width", [1, 3])
def test_a_squeeze_that_is_guarded_by_its_size(opset, width, tmp_path):
    """Once the shape folds, the branch that is not taken no longer fits, and runtimes would refuse it."""
    graph = """g (float[WIDTH,4] x) => (float[n] y)
        <int64[1] zero = {0}, int64[1] one = {1}, int64[1] flat = {-1}, int64[2] tail = {2, 2}> {
        shape = Shape(x)
        rows = Slice(shape, zero, one)
        hidden = Div(rows, one)
        target = Concat<axis=0>(hidden, tail)
        cube = Reshape(x, target)
        single = Equal(hidden, one)
        picked = If(single) <then_branch = yes () => (tmp) { tmp = Squeeze(cube, zero) },
                             else_branch = no () => (tmp) { tmp = Relu(cube) }>
        y = Reshape(picked, flat)
    }""".replace("WIDTH", str(width))
    assert simplified(parsed(tmp_path, opset, graph), [{"x": floats(width, 4)}], tmp_path)["If"] == 0


@pytest.mark.parametrize("hidden", ["Abs(sizes)", "Concat<axis = 0>(sizes)"])
def test_folding_does_not_expose_a_branch_that_cannot_be_taken(hidden, tmp_path):
    graph = """g (float[2,6] x, bool c) => (float[a,b] y) <int64[2] sizes = {3, 4}> {
        hidden = HIDDEN
        same = Identity(x)
        u = Reshape(same, hidden)
        y = If(c) <then_branch = yes () => (p) { p = MatMul(u, w) },
                   else_branch = no () => (q) { q = Neg(u) }>
    }""".replace("HIDDEN", hidden)
    path = parsed(tmp_path, 13, graph, {"w": floats(5, 2)})
    result = graft("opt", path, "-o", tmp_path / "out.onnx")
    assert "MatMul 'p' would fail" in result.stderr
    feed = {"x": floats(2, 6), "c": np.array(False)}
    assert_close(reference(tmp_path / "out.onnx", feed), reference(path, feed), 0)
    assert_close(graft_run(path, feed, tmp_path), reference(path, feed), 0)


@pytest.mark.parametrize("value", ["Neg(k)", "Constant<value = float[2] {3, 4}>()"])
def test_a_branch_whose_untyped_output_becomes_an_initializer(value, tmp_path):
    graph = """g (bool c, float[2] x) => (float[2] y) <float[2] k = {1, 2}> {
        y = If(c) <then_branch = yes () => (p) { p = VALUE }, else_branch = no () => (q) { q = Mul(x, k) }>
    }""".replace("VALUE", value)
    simplified(parsed(tmp_path, 16, graph), [{"c": np.array(True), "x": floats(2)}], tmp_path)


def test_a_backward_slice_to_the_largest_integer(tmp_path):
    graph = """g (float[4] x) => (float[n] y) <int64[1] last = {-1}, int64[1] end = {9223372036854775807},
                                               int64[1] axis = {0}> {
        same = Identity(x)
        y = Slice(same, last, end, axis, last)
    }"""
    simplified(parsed(tmp_path, 13, graph), [{"x": floats(4)}], tmp_path)

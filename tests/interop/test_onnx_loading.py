"""A file that loads and passes ONNX's checker still does once `opt` has let shape inference see further."""

import numpy as np
import onnx
import pytest
from judge import graft_json, operators, parsed
from rewriting import left, noise, rewritten


def sizes(value):
    return [dim.dim_value or dim.dim_param or None for dim in value.type.tensor_type.shape.dim]


def with_dense_layer(folder, layer, shape, features, *options, opset=17):
    graph = f"g (float[N,1,H,W] x) => (float[N,2] y) {{ p = {layer} f = Flatten(p) y = Gemm(f, w) }}"
    weights = {"w": noise(features, 2), "k": noise(1, 1, 3, 3)}
    options = ["--input-shape", "x=" + ",".join(map(str, shape)), *options]
    return left(folder, graph, weights, opset=opset, options=options, feeds=[{"x": noise(*shape)}])


@pytest.mark.parametrize("pool", ["MaxPool<", "AveragePool<", "AveragePool<count_include_pad = 1, "])
@pytest.mark.parametrize(
    ("padding", "shape", "features", "more"),
    [
        ("", (1, 1, 6, 6), 4, False),
        ("", (1, 1, 6, 7), 6, True),
        (", pads = [1,1,1,1]", (1, 1, 5, 5), 4, False),
        ("", (1, 1, 7, 7), 9, False),
    ],
)
def test_a_ceil_mode_pool_gets_a_fixed_input(pool, padding, shape, features, more, tmp_path):
    layer = f"{pool}kernel_shape = [2,2], strides = [3,3], ceil_mode = 1{padding}>(x)"
    assert ("Slice" in with_dense_layer(tmp_path, layer, shape, features)) == more


@pytest.mark.parametrize("options", [[], ["--passes", "none"]])
def test_a_transposed_convolution_with_same_and_output_padding_gets_a_fixed_input(options, tmp_path):
    layer = 'ConvTranspose<auto_pad = "SAME_UPPER", strides = [2,2], output_padding = [1,1]>(x, k)'
    with_dense_layer(tmp_path, layer, (1, 1, 2, 2), 16, *options)


@pytest.mark.parametrize(
    ("opset", "call", "factor", "size"),
    [(17, 'Resize(x, "", s)', 0.7, 7), (10, "Resize(x, s)", 0.7, 7), (9, "Upsample(x, s)", 1.3, 13)],
)
def test_a_scale_is_folded_that_inference_rounds_the_other_way(opset, call, factor, size, tmp_path):
    graph = f"""g (float[1,1,1,10] x) => (float[1,1,1,{size}] y)
        <float[3] ones = {{1,1,1}}, float[1] f = {{{factor}}}> {{
        s = Concat<axis = 0>(ones, f) r = {call} y = Add(r, b) }}"""
    assert "Concat" not in left(tmp_path, graph, {"b": noise(size)}, opset=opset)
    summary = graft_json("opt", tmp_path / "model.onnx", "-o", tmp_path / "out.onnx")
    assert summary["nodes_after"] == operators(onnx.load(tmp_path / "out.onnx").graph).total()


@pytest.mark.parametrize(
    ("constants", "nodes"),
    [
        (
            "int64[1] a = {-1}, int64[1] e = {-2147483647}, int64[1] z = {0}",
            "end = Neg(e) m = Slice(x, a, end, z, a) y = Concat<axis = 1>(m, x)",
        ),
        (
            "int64[1] a = {1}, int64[0] none = {}",
            "k = Neg(none) u = Unsqueeze(x, a) m = Squeeze(u, k) y = Concat<axis = 1>(m, x)",
        ),
        ("int64[1,4] p = {0,-1,0,-1}", "k = Neg(p) y = Pad(x, k)"),
    ],
    ids=["Slice", "Squeeze", "Pad"],
)
def test_an_operand_is_folded_that_inference_reads_unlike_the_runtime(constants, nodes, tmp_path):
    assert "Neg" not in left(tmp_path, f"g (float[3,2] x) => (float[3,4] y) <{constants}> {{ {nodes} }}")


def test_a_range_that_stays_gets_scalars(tmp_path):
    graph = """g (int64 x) => (int64[?] y) <int64[1] a = {0}, int64[1] b = {-300}, int64[1] c = {1}> {
        n = Neg(b) r = Range(a, n, c) y = Add(r, x) }"""
    assert left(tmp_path, graph, options=["--max-growth", 8]) == "Add Range"


def test_a_range_whose_length_depends_on_how_its_runtime_subtracts(tmp_path):
    graph = """g (float[6] x) => (float[6] y) <float a = {0.4}, float b = {-1}, float c = {0.1}> {
        n = Neg(b) r = Range(a, n, c) y = Add(r, x) }"""
    rewritten(tmp_path, graph)


HALVED = "s = Shape(x) h = Div(s, d) t = Concat<axis = 0>(h, two)"
DIVISORS = {"d": np.int64([1, 2]), "two": np.int64([2])}


@pytest.mark.parametrize("declared", ["2,6,2", "2,6"])
def test_a_stale_output_is_brought_up_to_date(declared, tmp_path):
    graph = f"g (float[2,6] x) => (float[{declared}] y) {{ {HALVED} y = Reshape(x, t) }}"
    assert sizes(rewritten(tmp_path, graph, DIVISORS).graph.output[0]) == [2, 3, 2]


def test_stale_declarations_within_are_brought_up_to_date(tmp_path):
    graph = (
        f"g (float[2,6] x) => (float[2,?,2] y) <float[2,6,2] r> {{ {HALVED} r = Reshape(x, t) y = Neg(r) }}"
    )
    (declared,) = rewritten(tmp_path, graph, DIVISORS).graph.value_info
    assert sizes(declared) == [2, 3, 2]


@pytest.mark.parametrize(
    "graph",
    [
        """g (float[N,4] x) => (float[?,8] y) <float[1,4] r, float[1,4] m> {
            r = Relu(x) m = Bernoulli(r) y = Concat<axis = 1>(m, x) }""",
        """g (float[N,4] x) => (float[?,4] y) <float[2,4] rows = {1,2,3,4,5,6,7,8}> {
            y = Scan(x, rows) <num_scan_inputs = 1,
                body = b (float[1,4] state, float[4] row) => (float[1,4] next) {
                    next = Add(state, row) }> }""",
    ],
    ids=["unknown operator", "Scan"],
)
def test_a_fixed_batch_outdates_declarations_from_another(graph, tmp_path):
    target = tmp_path / "out.onnx"
    source = parsed(tmp_path, 17, graph)
    onnx.checker.check_model(source, full_check=True)
    graft_json("opt", source, "-o", target, "--input-shape", "x=3,4")
    onnx.checker.check_model(target, full_check=True)


def test_a_restated_type_keeps_its_denotations_and_placeholders(tmp_path):
    source = parsed(tmp_path, 17, 'g (float[N] x, float["*",1] u) => (float["*",N] y) { y = Add(x, u) }')
    model = onnx.load(source)
    model.graph.output[0].type.denotation = "TENSOR"
    model.graph.output[0].type.tensor_type.shape.dim[1].denotation = "DATA_BATCH"
    onnx.save(model, source)
    graft_json("opt", source, "-o", tmp_path / "out.onnx", "--input-shape", "x=3")
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = 3
    assert onnx.load(tmp_path / "out.onnx").graph.output == model.graph.output


def test_an_lp_pool_that_rounds_up_stays_loadable_at_a_fixed_size(tmp_path):
    graph = """g (float[1,1,h,w] x) => (float[1,3] y) {
        p = LpPool<kernel_shape = [2,2], strides = [3,3], ceil_mode = 1, p = 3>(x)
        f = Flatten(p) y = MatMul(f, k) }"""
    feeds = [{"x": noise(1, 1, 6, 6)}]
    rewritten(
        tmp_path, graph, {"k": noise(4, 3)}, opset=19, options=["--input-shape", "x=1,1,6,6"], feeds=feeds
    )

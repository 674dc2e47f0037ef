"""Ways in which graph optimisers have been seen to break models, each on its smallest graph.

Attention's masks and rotary tables are in test_attention.py, the interface, notes and nested bodies in
test_models.py, and arithmetic after a fused activation in test_tflite_passes.py.
"""

import os
import subprocess

import numpy as np
import onnx
import pytest
from judge import graft_json, operators, parsed, reference
from rewriting import left, noise, rewritten

NORM = {"s": noise(4), "b": noise(4) / 2, "m": noise(4) / 3, "v": np.float32([1, 2, 3, 4])}
IMAGE = "float[1,4,5,5]"


def test_a_shared_weight_is_not_changed_in_place(tmp_path):
    graph = f"""g ({IMAGE} x, {IMAGE} u) => ({IMAGE} y, {IMAGE} z) {{
        c = Conv(x, w) y = BatchNormalization(c, s, b, m, v) z = Conv(u, w) }}"""
    assert left(tmp_path, graph, NORM | {"w": noise(4, 4, 1, 1)}) == "Conv Conv"


def test_an_intermediate_that_is_an_output_survives(tmp_path):
    graph = (
        f"g ({IMAGE} x) => ({IMAGE} y, {IMAGE} c) {{ c = Conv(x, w) y = BatchNormalization(c, s, b, m, v) }}"
    )
    assert left(tmp_path, graph, NORM | {"w": noise(4, 4, 1, 1)}) == "BatchNormalization Conv"


def test_inlined_branches_keep_their_names_apart(tmp_path):
    def branch(operator):
        return f"t () => (float[2] out) <float[2] k = {{2,3}}> {{ tmp = {operator}(x, k) out = Relu(tmp) }}"

    graph = f"""g (float[2] x) => (float[2] y) <bool yes = {{1}}> {{
        a = If(yes) <then_branch = {branch("Add")}, else_branch = {branch("Sub")}>
        b = If(yes) <then_branch = {branch("Mul")}, else_branch = {branch("Sub")}>
        y = Sub(a, b) }}"""
    assert left(tmp_path, graph) == "Add Mul Relu Relu Sub"


def test_over_two_gigabytes_of_external_weights_take_little_memory(tmp_path):
    """The side file is all holes. The output goes through the page cache, which is not graft's memory."""
    count, side = 9, 8192
    nodes = " ".join(f"i{i} = Identity(x{i}) x{i + 1} = MatMul(i{i}, w{i})" for i in range(count))
    path = parsed(tmp_path, 17, f"g (float[1,{side}] x0) => (float[1,{side}] x{count}) {{ {nodes} }}")
    model, size = onnx.load(path), side * side * 4
    with (tmp_path / "weights").open("wb") as weights:
        weights.truncate(count * size)
        for i in range(count):
            os.pwrite(weights.fileno(), np.float32(i).tobytes(), i * size)
            weight = model.graph.initializer.add(
                name=f"w{i}", data_type=1, dims=[side, side], data_location=1
            )
            for key, value in {"location": "weights", "offset": i * size, "length": size}.items():
                weight.external_data.add(key=key, value=str(value))
    path.write_bytes(model.SerializeToString())
    target = tmp_path / "out.onnx"
    try:
        # AddressSanitizer cannot start under such a limit.
        limit = [] if "ASAN_OPTIONS" in os.environ else ["prlimit", f"--data={100 << 20}"]
        command = [*limit, os.environ["GRAFT"], "opt", path, "-o", target]
        subprocess.run(command, check=True, capture_output=True)
        saved = onnx.load(target, load_external_data=False).graph
        assert operators(saved) == {"MatMul": count}
        for weight in saved.initializer:
            place = {entry.key: entry.value for entry in weight.external_data}
            first = np.fromfile(tmp_path / place["location"], np.float32, 1, offset=int(place["offset"]))
            assert (f"w{first[0]:.0f}", int(place["length"])) == (weight.name, size)
    finally:
        for file in tmp_path.iterdir():
            file.unlink()


@pytest.mark.parametrize(("ir_version", "expected"), [(8, {"Mul": 1, "Relu": 1}), (3, {"Relu": 1})])
def test_an_initializer_that_is_an_input_is_a_default_from_ir_version_4(ir_version, expected, tmp_path):
    graph = "g (float[2] x, float[2] k = {1,1}) => (float[2] y) { a = Mul(x, k) y = Relu(a) }"
    model = onnx.parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["": 8]> {graph}')
    onnx.save(model, tmp_path / "in.onnx")
    graft_json("opt", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx")
    assert operators(onnx.load(tmp_path / "out.onnx").graph) == expected


@pytest.mark.parametrize(("options", "expected"), [([], "Max Tile"), (["--max-growth", 5 << 20], "Max")])
def test_folding_has_a_size_budget(options, expected, tmp_path):
    graph = """g (float[1024] x) => (float[1024,1024] y) <float[1,2] k = {1,2}, int64[2] r = {1024,512}> {
        t = Tile(k, r) y = Max(x, t) }"""
    assert left(tmp_path, graph, options=options) == expected
    assert len(onnx.load(tmp_path / "rewritten.onnx").graph.initializer) == len(expected.split())


def test_random_operators_are_neither_folded_nor_merged(tmp_path):
    graph = """g () => (float[9] y) {
        a = RandomUniform<shape = [9]>() b = RandomUniform<shape = [9]>() y = Sub(a, b) }"""
    graft_json("opt", parsed(tmp_path, 17, graph), "-o", tmp_path / "out.onnx")
    assert operators(onnx.load(tmp_path / "out.onnx").graph) == {"RandomUniform": 2, "Sub": 1}
    assert reference(tmp_path / "out.onnx", {})[0].any()


def test_a_zero_in_a_target_copies_from_its_own_operand(tmp_path):
    graph = """g (float[2,12] x) => (float[6,4] y) <int64[3] s = {6,2,2}, int64[2] t = {0,-1}> {
        a = Reshape(x, s) y = Reshape(a, t) }"""
    assert left(tmp_path, graph) == "Reshape"


@pytest.mark.parametrize("product", ["MatMul", "Gemm"])
def test_a_scale_does_not_overflow_half_precision_weights(product, tmp_path):
    graph = f"g (float16[2,2] x) => (float16[2,2] y) {{ a = {product}(x, w) y = Mul(a, k) }}"
    weights = {"w": np.full((2, 2), 400, np.float16), "k": np.float16(256)}
    feeds = [{"x": np.full((2, 2), 0.01, np.float16)}]
    assert left(tmp_path, graph, weights, feeds=feeds) == f"{product} Mul"


def test_a_local_function_is_inlined_with_each_calls_attribute(tmp_path):
    graph = """g (float[4] x) => (float[4] y) { a = acme.Leak<slope = 0.5>(x) y = acme.Leak<slope = 0.1>(a) }
        <domain: "acme", opset_import: ["": 17]>
        Leak <slope> (p) => (q) { q = LeakyRelu<alpha: float = @slope>(p) }"""
    assert left(tmp_path, graph) == "LeakyRelu LeakyRelu"


def test_an_omitted_operand_keeps_its_place(tmp_path):
    graph = 'g (float[9] x) => (float[9] y) <float top = {0.5}> { a = Relu(x) y = Clip(a, "", top) }'
    assert "Clip" in left(tmp_path, graph)


def test_quantised_weights_stay_quantised(tmp_path):
    graph = (
        f"g ({IMAGE} x) => ({IMAGE} y) <float k = {{0.1}}> {{ w = DequantizeLinear(q, k) y = Conv(x, w) }}"
    )
    weights = {"q": (noise(4, 4, 1, 1) * 40).astype(np.int8)}
    assert left(tmp_path, graph, weights) == "Conv DequantizeLinear"


def test_a_grouped_transposed_convolution_takes_its_normalisation(tmp_path):
    graph = f"""g ({IMAGE} x) => ({IMAGE} y) {{
        c = ConvTranspose<group = 2>(x, w) y = BatchNormalization(c, s, b, m, v) }}"""
    assert left(tmp_path, graph, NORM | {"w": noise(4, 2, 1, 1)}) == "ConvTranspose"


@pytest.mark.parametrize(("before", "expected"), [("Neg", "MaxPool Neg Pad"), ("Relu", "MaxPool Relu")])
def test_zeros_join_a_max_pool_only_around_what_is_not_negative(before, expected, tmp_path):
    graph = f"""g ({IMAGE} x) => ({IMAGE} y) <int64[8] p = {{0,0,1,1,0,0,1,1}}> {{
        a = {before}(x) b = Pad(a, p) y = MaxPool<kernel_shape = [3,3]>(b) }}"""
    assert left(tmp_path, graph) == expected


def test_a_dynamic_size_stays_dynamic(tmp_path):
    graph = """g (float[n,3,4] x) => (float[n,12] y) <int64[1] first = {0}, int64[1] rest = {12}> {
        s = Shape(x) n = Gather(s, first) t = Concat<axis = 0>(n, rest) y = Reshape(x, t) }"""
    assert left(tmp_path, graph) == "Reshape"


def test_the_rest_is_simplified_around_an_unknown_operator(tmp_path):
    graph = f"""g ({IMAGE} x) => ({IMAGE} y) {{
        c = Conv(x, w) n = BatchNormalization(c, s, b, m, v) p = acme.Plug<depth = 3>(n) y = Relu(p) }}"""
    graft_json(
        "opt", parsed(tmp_path, 17, graph, NORM | {"w": noise(4, 4, 1, 1)}), "-o", tmp_path / "out.onnx"
    )
    _, plug, _ = onnx.load(tmp_path / "out.onnx").graph.node
    assert (plug.domain, plug.op_type, plug.attribute[0].i) == ("acme", "Plug", 3)


def test_a_long_chain_in_which_each_rewrite_enables_the_next_is_finished(tmp_path):
    count = 5000
    nodes = " ".join(f"x{i + 1} = Transpose(x{i})" for i in range(count))
    source = parsed(tmp_path, 17, f"g (float[2,3] x0) => (float[2,3] y) {{ {nodes} y = Relu(x{count}) }}")
    summary = graft_json("opt", source, "-o", tmp_path / "out.onnx")
    assert summary["nodes_after"] == 1
    assert sum(summary["passes"].values()) <= count


def test_competing_rules_give_the_same_bytes_every_time(tmp_path):
    graph = f"""g ({IMAGE} x) => ({IMAGE} y) <float k = {{3}}> {{
        c = Conv(x, w) d = Conv(x, w) a = Mul(c, k) t = Transpose(d) u = Transpose(t) y = Add(a, u) }}"""
    source, outputs = parsed(tmp_path, 17, graph, {"w": noise(4, 4, 1, 1)}), set()
    for _ in range(20):
        graft_json("opt", source, "-o", tmp_path / "out.onnx")
        outputs.add((tmp_path / "out.onnx").read_bytes())
    assert len(outputs) == 1


def test_an_addend_that_is_no_bias_stays(tmp_path):
    product = "g (float[2,3] x) => (float[2,1,1,2,4] y) { p = MatMul(x, w) y = Add(p, k) }"
    assert left(tmp_path, product, {"w": noise(3, 4), "k": noise(2, 1, 1, 1, 4)}) == "Add MatMul"
    convolution = f"g ({IMAGE} x) => ({IMAGE} y) {{ c = Conv(x, w) y = Add(c, k) }}"
    assert left(tmp_path, convolution, {"w": noise(4, 4, 1, 1), "k": noise(5, 5)}) == "Add Conv"


@pytest.mark.parametrize(("middle", "result", "last"), [(6, "bool", 9), (10, "float", 1)])
def test_a_lossy_cast_stays_in_its_chain(middle, result, last, tmp_path):
    graph = f"g (float[1] x) => ({result}[1] y) {{ a = Cast<to = {middle}>(x) y = Cast<to = {last}>(a) }}"
    assert left(tmp_path, graph, feeds=[{"x": np.float32([0.4])}], tolerance=0) == "Cast Cast"


@pytest.mark.parametrize("first", ["EliminateIdentity", "ConstantFolding", "EliminateNeutralArithmetic"])
def test_no_order_of_rules_leaves_a_value_dangling(first, tmp_path):
    graph = "g (float[2] x) => (float[2] y) <float k = {1}> { i = Identity(x) d = Div(k, k) y = Mul(i, d) }"
    rewritten(tmp_path, graph, options=["--passes", first])
    assert left(tmp_path, graph, options=["--passes", f"{first},Simplify"]) == "Identity"


@pytest.mark.parametrize("opset", [11, 13])
@pytest.mark.parametrize("options", [[], ["--opset", 18]])
def test_softmax_means_what_its_opset_says(opset, options, tmp_path):
    graph = """g (float[2,4,3] x) => (float[2,4,3] y) {
        a = Transpose<perm = [0,2,1]>(x) b = Softmax<axis = 1>(a) y = Transpose<perm = [0,2,1]>(b) }"""
    assert "Softmax" in left(tmp_path, graph, opset=opset, options=options)


def test_arithmetic_that_also_broadcasts_stays(tmp_path):
    zeros = "g (float[4] x) => (float[3,4] y) { y = Add(x, k) }"
    assert left(tmp_path, zeros, {"k": np.zeros((3, 4), np.float32)}) == "Add"
    factor = "g (float[2,1] x) => (float[2,3] y) { a = Mul(x, k) y = MatMul(a, w) }"
    assert left(tmp_path, factor, {"k": noise(8), "w": noise(8, 3)}) == "MatMul Mul"


def test_a_folded_view_outlives_the_weight_and_the_file(tmp_path):
    graph = "g (float[2,3] x) => (float[2,3] y) <int64[2] s = {2,3}> { r = Reshape(w, s) y = Add(x, r) }"
    path = parsed(tmp_path, 17, graph, {"w": noise(6)})
    graft_json("opt", path, "-o", path)
    assert operators(onnx.load(path).graph) == {"Add": 1}
    np.testing.assert_array_equal(reference(path, {"x": np.zeros((2, 3), np.float32)})[0].ravel(), noise(6))


@pytest.mark.parametrize(("opset", "expected"), [(24, "Swish"), (25, "Mul Sigmoid"), (26, "Mul Sigmoid")])
def test_swish_is_made_only_where_onnx_runtime_loads_it(opset, expected, tmp_path):
    graph = "g (float[4] x) => (float[4] y) { s = Sigmoid(x) y = Mul(x, s) }"
    assert left(tmp_path, graph, opset=opset) == expected


@pytest.mark.parametrize(("layer", "step"), [("Gemm", "Mul"), ("MatMul", "Add")])
def test_a_layer_does_not_move_into_a_loop(layer, step, tmp_path):
    graph = f"""g (float[2,4] x) => (float[2,4] y) <int64 n = {{3}}> {{ p = {layer}(x, w)
        y = Loop(n, "", x) <body = b (int64 i, bool c, float[2,4] v) => (bool d, float[2,4] u) {{
            d = Identity(c) q = {step}(p, k) u = Sub(q, v) }}> }}"""
    model = rewritten(tmp_path, graph, {"w": noise(4, 4), "k": noise(4)})
    assert [node.op_type for node in model.graph.node] == [layer, "Loop"]


@pytest.mark.parametrize(("kernel", "size"), [(2, 1), (3, 1), (4, 1), (5, 0)])
def test_a_pool_that_is_longer_than_its_axis(kernel, size, tmp_path):
    graph = f"""g (float[1,1,2] x) => (int64[3] y) {{
        p = MaxPool<kernel_shape = [{kernel}], strides = [3]>(x) y = Shape(p) }}"""
    saved = rewritten(tmp_path, graph).graph
    assert onnx.numpy_helper.to_array(saved.initializer[0]).tolist() == [1, 1, size]

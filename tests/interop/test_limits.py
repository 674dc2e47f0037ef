"""Small files that describe something enormous: each is refused or left alone, within 2 GB of memory."""

import json
import os
import resource
import struct
import subprocess

import flatbuffers
import numpy as np
import onnx
import pytest
from ai_edge_litert import schema_py_generated as schema
from judge import operators, parsed
from tflite_graphs import call, graph, integers, saved, tensor


def capped(*arguments):
    # AddressSanitizer reserves terabytes of addresses, so it has to keep the limit itself.
    if options := os.environ.get("ASAN_OPTIONS"):
        cap = {"env": os.environ | {"ASAN_OPTIONS": f"{options}:hard_rss_limit_mb=2048"}}
    else:
        cap = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))}
    return subprocess.run([os.environ["GRAFT"], *map(str, arguments)], capture_output=True, text=True, **cap)


def refusal(path):
    result = capped("opt", path, "-o", path.with_stem("out"))
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    assert str(path) in result.stderr and not path.with_stem("out").exists()
    return result.stderr


def optimized(path, *options):
    result = capped("opt", path, "-o", path.with_stem("out"), "--json", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def onnx_of(folder, nodes, inputs="", constants=None):
    arrays = {name: np.array(value) for name, value in (constants or {}).items()}
    return parsed(folder, 23, f"g ({inputs}) => (float[] y) {{ {nodes} }}", arrays)


def net_of(folder, layers, edges=()):
    """Each edge is (from layer, from port, to layer, to port)."""
    wires = "".join(
        '<edge from-layer="{}" from-port="{}" to-layer="{}" to-port="{}"/>'.format(*e) for e in edges
    )
    (folder / "model.xml").write_text(
        f'<net version="11"><layers>{layers}</layers><edges>{wires}</edges></net>'
    )
    return folder / "model.xml"


def layer(number, kind, inputs, data="", more=""):
    ports = "".join(f'<port id="{port}"/>' for port in range(inputs))
    output = "" if kind == "Result" else f'<output><port id="{inputs}" precision="FP32"/></output>'
    return f"""<layer id="{number}" name="l{number}" type="{kind}" version="opset11">
        <data {data}/><input>{ports}</input>{output}{more}</layer>"""


def ones(rank):
    return ",".join("1" * rank)


def test_a_tensor_may_have_64_axes(tmp_path):
    assert optimized(onnx_of(tmp_path, "y = Relu(x)", f"float[{ones(64)}] x"))["nodes_after"] == 1


def test_a_declared_rank_of_65_is_refused_in_each_format(tmp_path):
    cause = "a tensor may have at most 64 axes, but this has 65"
    assert f"input 'x': {cause}" in refusal(onnx_of(tmp_path, "y = Relu(x)", f"float[{ones(65)}] x"))
    model = saved(tmp_path, graph(tensor("x", [1] * 65), tensor("y"), call("ReLU", "x")))
    assert f"'x': {cause}" in refusal(model)
    layers = layer(0, "Parameter", 0, f'element_type="f32" shape="{ones(65)}"') + layer(1, "Result", 1)
    assert f"'l0': {cause}" in refusal(net_of(tmp_path, layers, [(0, 0, 1, 0)]))


@pytest.mark.parametrize(
    ("shape", "cause"),
    [(ones(65), "at most 64 axes"), ("4294967296, 4294967296", "no tensor can have shape")],
)
def test_an_array_of_no_possible_shape_is_refused(tmp_path, shape, cause):
    header = f"{{'descr': '<f4', 'fortran_order': True, 'shape': ({shape})}}".encode()
    (tmp_path / "x.npy").write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(4))
    result = capped(
        "run", onnx_of(tmp_path, "y = Relu(x)", "float[1] x"), "--input", f"x={tmp_path / 'x.npy'}"
    )
    assert result.returncode == 1 and cause in result.stderr


def test_a_rank_that_doubles_at_each_node_is_refused(tmp_path):
    nodes = " ".join(f"x{i + 1} = Gather(x{i}, x{i})" for i in range(60))
    cause = refusal(onnx_of(tmp_path, nodes + " y = Cast<to=1>(x60)", "int64[1,1] x0"))
    assert "Gather 'x6': a tensor may have at most 64 axes" in cause


def test_sizes_that_overflow_become_unknown(tmp_path):
    source = onnx_of(
        tmp_path, "t = Tile(x, r) y = Flatten<axis=0>(t)", f"float[{2**62},4] x", {"r": [4, 2**62]}
    )
    assert "f32[1,?]" in capped("show", source).stdout


def test_deep_xml_is_refused(tmp_path):
    notes = "<rt_info>" + "<a>" * 200_000 + "</a>" * 200_000 + "</rt_info>"
    layers = layer(0, "Parameter", 0, 'element_type="f32" shape="1"', notes) + layer(1, "Result", 1)
    assert "nested more than 256 deep" in refusal(net_of(tmp_path, layers, [(0, 0, 1, 0)]))


@pytest.mark.parametrize(("kind", "inputs"), [("StridedSlice", 3), ("Interpolate", 2)])
def test_a_list_of_a_huge_declared_length_is_not_written_out(tmp_path, kind, inputs):
    layers = (
        layer(0, "Parameter", 0, 'element_type="f32" shape="..."')
        + layer(1, "Parameter", 0, f'element_type="i64" shape="{2**40}"')
        + layer(2, kind, inputs).replace("opset11", "opset4")
        + layer(3, "Result", 1)
    )
    edges = [(min(port, 1), 0, 2, port) for port in range(inputs)] + [(2, inputs, 3, 0)]
    assert optimized(net_of(tmp_path, layers, edges))["nodes_after"] == 1


def test_a_deep_recipe_is_refused(tmp_path):
    (tmp_path / "deep.recipe").write_text("graph {" * 200_000)
    result = capped("cook", tmp_path / "deep.recipe", "-o", tmp_path / "out.tflite")
    assert result.returncode == 1 and "deep.recipe:1:8: unknown graph field 'graph'" in result.stderr


def test_a_recipe_cannot_fill_more_than_a_file_holds(tmp_path):
    operand = tensor("w", [65536, 65536], more='filler { tag: "constant" arg: "1" }')
    (tmp_path / "huge.recipe").write_text(operand)
    result = capped("cook", tmp_path / "huge.recipe", "-o", tmp_path / "out.tflite")
    assert result.returncode == 1 and "'w' is too large to fill" in result.stderr


def test_a_table_that_is_listed_again_and_again_is_refused(tmp_path):
    builder = flatbuffers.Builder()

    def listed(table, count):
        builder.StartVector(4, count, 4)
        for _ in range(count):
            builder.PrependUOffsetTRelative(table)
        return builder.EndVector()

    def holding(start, add, value):
        start(builder)
        add(builder, value)
        return builder.EndObject()

    one = holding(schema.TensorStart, schema.TensorAddName, builder.CreateString("x" * 500_000))
    subgraph = holding(schema.SubGraphStart, schema.SubGraphAddTensors, listed(one, 10_000))
    builder.Finish(holding(schema.ModelStart, schema.ModelAddSubgraphs, listed(subgraph, 1)), b"TFL3")
    (tmp_path / "model.tflite").write_bytes(builder.Output())
    assert "more than 16 times as many bytes" in refusal(tmp_path / "model.tflite")


def test_a_split_makes_no_more_results_than_the_file_lists(tmp_path):
    options = f"split_options {{ num_splits: {2**20} }}"
    splits = [tensor(f"y{i}") + call("Split", "axis x", f"y{i}", options) for i in range(1000)]
    source = saved(
        tmp_path, graph(tensor("x", [2**20] + [1] * 63), integers("axis", 0), *splits, outputs="y0")
    )
    assert optimized(source)["nodes_after"] == 1


def chain(link, length=60_000):
    return " ".join(f"t{i + 1} = {link.format(f't{i}')}" for i in range(length)) + f" t = Identity(t{length})"


def test_a_long_chain_of_concats_is_merged_in_parts(tmp_path):
    source = onnx_of(tmp_path, chain("Concat<axis=0>({}, t0)") + " y = Relu(t)", "float[2] t0")
    assert optimized(source)["nodes_after"] < 500


def test_a_long_chain_before_attention_does_not_exhaust_the_stack(tmp_path):
    nodes = chain("RotaryEmbedding({}, c, c)") + " a = Attention(t, t0, t0) y = Transpose<perm=[0,2,1,3]>(a)"
    assert optimized(onnx_of(tmp_path, nodes, "float[1,2,3,4] t0, float[1,3,2] c"))["nodes_after"] == 60_002


def with_functions(folder, call_of_f0, functions):
    head = '<domain: "acme", opset_import: ["": 23, "acme": 1]>'
    text = f"g (float[2] x) => (float[2] y) {{ {call_of_f0} }}" + "".join(head + one for one in functions)
    return parsed(folder, 23, text)


@pytest.mark.parametrize("name", ["", "n" * 100_000], ids=["short", "long"])
def test_functions_that_double_at_each_level_are_refused(tmp_path, name):
    levels = [
        f"F{i}(p) => (q) {{ t{name} = acme.F{i + 1}(p) q = acme.F{i + 1}(t{name}) }}" for i in range(40)
    ]
    chain = " ".join(f"t{i + 1} = Neg(t{i})" for i in range(200))
    source = with_functions(tmp_path, "y = acme.F0(x)", [*levels, f"F40(t0) => (t200) {{ {chain} }}"])
    assert "its functions are too large to inline" in refusal(source)


def test_an_attribute_that_a_function_repeats_is_refused(tmp_path):
    uses = " ".join(f"t{i} = acme.Use<a: string=@a>(p)" for i in range(5000))
    source = with_functions(
        tmp_path, f'y = acme.F0<a="{"a" * 1_000_000}">(x)', [f"F0<a>(p) => (t0) {{ {uses} }}"]
    )
    assert "its functions are too large to inline" in refusal(source)


def test_all_folds_together_add_at_most_512_mib(tmp_path):
    fills = " ".join(f"c{i} = Expand(row, shape)" for i in range(4000))
    total = ", ".join(f"c{i}" for i in range(4000))
    constants = {"row": np.ones(1024, np.float32), "shape": [256, 1024]}
    source = onnx_of(tmp_path, f"{fills} y = acme.Use({total})", constants=constants)
    assert (
        optimized(source, "--passes", "ConstantFolding,EliminateDuplicates")["passes"]["ConstantFolding"]
        == 512
    )


ONE = np.ones((1, 1, 1, 1), np.float32)
WIDE = np.ones((1, 1, 1, 100_000), np.float32)
MOST = 2**31 - 1
DEAR_CALLS = {
    "MaxPool": (f"<kernel_shape=[{MOST},{MOST}], pads=[{MOST - 1},{MOST - 1},0,0]>(a)", {"a": ONE}),
    "Conv": ("<pads=[0,99999,0,99999]>(a, a)", {"a": WIDE}),
    "ConvTranspose": ("(a, a)", {"a": WIDE}),
    "Einsum": ('<equation="i,j,k,i,j,k->">(a, a, a, a, a, a)', {"a": np.ones(4000, np.float32)}),
    "LRN": ("<size=200000>(a)", {"a": np.ones((1, 200_000), np.float32)}),
    "Pad": ("(a, pads)", {"a": WIDE, "pads": [0, 0, 99_999, -99_999, 0, 0, 0, 0]}),
    "Resize": ('(a, "", "", sizes)', {"a": WIDE, "sizes": [1, 1, 100_000, 1]}),
    "Attention": ("(a, a, a)", {"a": np.ones((0, 2**40, 1, 1), np.float32)}),
    "OneHot": ("(a, depth, words)", {"a": [0], "depth": 2**40, "words": np.array(["no", "yes"], object)}),
}


@pytest.mark.parametrize("kind", DEAR_CALLS)
def test_a_dear_call_is_not_folded(tmp_path, kind):
    text, constants = DEAR_CALLS[kind]
    source = onnx_of(tmp_path, f"y = {kind}{text}", constants=constants)
    (reason,) = optimized(source, "--explain", "ConstantFolding")["near_misses"]
    assert "computing it would" in reason or "may add more than" in reason
    assert operators(onnx.load(source.with_stem("out")).graph) == {kind: 1}

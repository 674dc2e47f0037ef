"""Whole models go to a made-up chip, to another layout and into parts. Their own runtimes judge them."""

import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import openvino as ov
import pytest
from catalogue.architectures import ARCHITECTURES, weights_of
from judge import assert_close, operators, parsed, reference
from rewriting import noise
from rule_driver import drive, node_types

ROOT = Path(__file__).parents[2]
CHIP = {
    "Conv",
    "MatMul",
    "Add",
    "Mul",
    "Div",
    "Max",
    "Pow",
    "Exp",
    "Erf",
    "Reshape",
    "Transpose",
    "Slice",
    "Concat",
}


def resnet18(folder):
    random, weights, lines = np.random.default_rng(0), {}, []

    def layer(x, inputs, outputs, kernel, stride):
        name = f"c{len(lines)}"
        weights[f"{name}w"] = random.normal(
            0, (inputs * kernel**2) ** -0.5, (outputs, inputs, kernel, kernel)
        )
        weights.update({name + part: random.uniform(0.5, 1.5, outputs) for part in "sbmv"})
        window = f"strides=[{stride},{stride}], pads={[kernel // 2] * 4}"
        lines.append(f"{name}c = Conv<{window}>({x}, {name}w) ")
        lines[-1] += f"{name} = BatchNormalization({name}c, {name}s, {name}b, {name}m, {name}v)"
        return name

    def call(operator, *operands):
        lines.append(f"v{len(lines)} = {operator}({', '.join(operands)})")
        return f"v{len(lines) - 1}"

    x = call(
        "MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>", call("Relu", layer("x", 3, 64, 7, 2))
    )
    channels = 64
    for width in [64, 64, 128, 128, 256, 256, 512, 512]:
        stride = width // channels
        inner = layer(call("Relu", layer(x, channels, width, 3, stride)), width, width, 3, 1)
        x = call("Relu", call("Add", inner, x if stride == 1 else layer(x, channels, width, 1, stride)))
        channels = width
    weights |= {"head": random.normal(0, 0.05, (1000, 512)), "shift": random.normal(0, 1, 1000)}
    lines.append(f"y = Gemm<transB=1>({call('Flatten', call('GlobalAveragePool', x))}, head, shift)")
    graph = f"resnet18 (float[1,3,64,64] x) => (float[1,1000] y) {{ {' '.join(lines)} }}"
    return parsed(folder, 17, graph, {name: value.astype(np.float32) for name, value in weights.items()})


def transformer(folder):
    graph = """encoder (float[2,6,16] x) => (float[2,6,16] y) <int64[3] thirds = {16, 16, 16}> {
        normal = LayerNormalization(x, scale, bias)
        projected = MatMul(normal, qkv)
        q, k, v = Split<axis=2>(projected, thirds)
        mixed = Attention<q_num_heads=4, kv_num_heads=4, is_causal=1>(q, k, v)
        sum = Add(x, mixed)
        again = RMSNormalization(sum, scale)
        wide = MatMul(again, up)
        gated = Gelu(wide)
        narrow = MatMul(gated, down)
        y = Add(sum, narrow) }"""
    shapes = {"scale": [16], "bias": [16], "qkv": [16, 48], "up": [16, 64], "down": [64, 16]}
    return parsed(folder, 23, graph, {name: noise(*shape) / 3 for name, shape in shapes.items()})


def feed_for(path):
    inputs = onnx.load(path).graph.input
    return {x.name: noise(*(d.dim_value or 2 for d in x.type.tensor_type.shape.dim)) for x in inputs}


def new_chip(source, result):
    program = Path(os.environ["GRAFT"]).parents[1] / "new_chip"
    return subprocess.run([program, source, result], capture_output=True, text=True)


@pytest.mark.parametrize("make", [resnet18, transformer])
def test_a_model_reaches_the_made_up_chip(make, tmp_path):
    source, result = make(tmp_path), tmp_path / "chip.onnx"
    outcome = new_chip(source, result)
    assert (outcome.returncode, outcome.stderr) == (0, "")
    graph = onnx.load(result).graph
    assert set(operators(graph)) <= CHIP
    kernels = {node.input[1] for node in graph.node if node.op_type == "Conv"}
    assert all(max(weights.dims[2:]) <= 3 for weights in graph.initializer if weights.name in kernels)
    assert {n for node in graph.node for a in node.attribute if a.name == "strides" for n in a.ints} <= {1}
    assert max(len(node.input) for node in graph.node if node.op_type == "Slice") <= 4
    feed = feed_for(source)
    assert_close(reference(result, feed), reference(source, feed), 1e-5)


def test_what_the_chip_cannot_run_is_named_with_the_reason(tmp_path):
    source = parsed(tmp_path, 17, "g (float[4] x) => (float[4] y) { s = Tan(x) y = Relu(s) }")
    outcome = new_chip(source, tmp_path / "chip.onnx")
    assert outcome.returncode == 1
    assert outcome.stderr.startswith(
        "Tan 's': acme has no Tan; TanAsSinCos leads to Cos, but acme has no Cos"
    )
    assert operators(onnx.load(tmp_path / "chip.onnx").graph) == {"Tan": 1, "Max": 1}


def test_the_reason_follows_the_rules_to_what_is_lacking(tmp_path):
    outcome = new_chip(
        parsed(tmp_path, 18, "g (float[n] x) => (float[n] y) { y = Mish(x) }"), tmp_path / "chip.onnx"
    )
    assert "leads to Softplus, which leads to Log, but acme has no Log" in outcome.stderr
    assert "some rules need static sizes, and an operand has [n]" in outcome.stderr


def test_the_example_is_short():
    assert len((ROOT / "examples/new_chip.cpp").read_text().splitlines()) < 80


@pytest.mark.parametrize("name", ["resnet", "mobilenet"])
def test_a_model_goes_to_channels_last_and_back(name, tmp_path):
    source = parsed(tmp_path, 17, ARCHITECTURES[name], weights_of(ARCHITECTURES[name]))
    last, first = map(str.split, drive("layout", source, tmp_path / "back.onnx").stdout.splitlines())
    assert "Transpose=1" in last and not any(count.startswith("Conv=") for count in last)
    assert not any(count.startswith("Transpose=") for count in first)
    feed = feed_for(source)
    assert_close(reference(tmp_path / "back.onnx", feed), reference(source, feed), 1e-5)


def test_the_parts_of_a_model_run_in_place_of_their_calls(tmp_path):
    graph = ARCHITECTURES["mobilenet"]
    source = parsed(tmp_path, 17, graph, weights_of(graph))
    drive("parts", source, tmp_path, "HardSwish", "HardSigmoid")
    host = onnx.load(tmp_path / "host.onnx")
    assert [node.op_type for node in host.graph.node] == [
        "part0",
        "HardSwish",
        "part1",
        "HardSigmoid",
        "part2",
    ]
    for node in host.graph.node[::2]:
        part = onnx.load(tmp_path / f"{node.op_type}.onnx")
        onnx.checker.check_model(part, full_check=True)
        constants = [
            onnx.helper.make_node("Constant", [], [each.name], value=each) for each in part.graph.initializer
        ]
        function = [node.domain, node.op_type, node.input, node.output, [*constants, *part.graph.node]]
        host.functions.append(onnx.helper.make_function(*function, part.opset_import))
    onnx.save(host, tmp_path / "joined.onnx")
    feed = feed_for(source)
    assert_close(reference(tmp_path / "joined.onnx", feed), reference(source, feed), 1e-6)


def test_a_part_of_an_openvino_model_is_one_too(tmp_path):
    graph = ARCHITECTURES["resnet"]
    source = parsed(tmp_path, 17, graph, weights_of(graph))
    ov.save_model(ov.convert_model(source), tmp_path / "model.xml", compress_to_fp16=False)
    drive("parts", tmp_path / "model.xml", tmp_path)
    feed = feed_for(source)
    compiled = ov.compile_model(tmp_path / "part0.xml", "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    assert_close(compiled(feed).to_tuple(), reference(source, feed), 1e-5)


def test_the_manual_lists_the_node_types_without_a_rule():
    section = (ROOT / "docs/new-chip.md").read_text().split("## What has no rule")[1].split("\n## ")[0]
    listed = set(section.replace(",", " ").replace(".", " ").split())
    without = {name for name, has_rule in node_types().items() if not has_rule}
    assert without - listed == set()
    assert (set(node_types()) - without) & listed == set()

"""What an ONNX file says of its values by name stays true: sharding, annotations and training steps."""

import numpy as np
import onnx
import pytest
from judge import assert_close, graft_json, graft_run, operators, parsed, reference
from rewriting import noise

WEIGHTS = {"w": noise(2, 2), "b": noise(2), "one": np.float32(1), "scale": np.float32(0.5)}
FEED = {"x": noise(2, 2)}


def model_of(folder, nodes):
    return onnx.load(parsed(folder, 23, f"g (float[2,2] x) => (float[2,2] y) {{ {nodes} }}", WEIGHTS))


def optimised(model, folder):
    source, target = folder / "in.onnx", folder / "out.onnx"
    model.ir_version = 11
    onnx.save(model, source)
    graft_json("opt", source, "-o", target)
    onnx.checker.check_model(target, full_check=True)
    assert_close(reference(target, FEED), reference(source, FEED), 1e-6)
    return onnx.load(target)


def names(graph):
    return {name for node in graph.node for name in node.output} | {one.name for one in graph.initializer}


def shard(model, node, *values):
    if not model.configuration:
        model.configuration.add(name="two", num_devices=2)
    configuration = node.device_configurations.add(configuration_id="two", pipeline_stage=1)
    for value in values:
        spec = configuration.sharding_spec.add(tensor_name=value, device=[0, 1])
        spec.sharded_dim.add(axis=0).simple_sharding.add(num_shards=2)


def sharded(graph):
    return {
        node.op_type: [spec.tensor_name for one in node.device_configurations for spec in one.sharding_spec]
        for node in graph.node
    }


@pytest.mark.parametrize("layer", [2, 3])
def test_a_sharded_node_stays_and_its_specs_follow_their_values(layer, tmp_path):
    model = model_of(tmp_path, "i = Identity(x) t = Tanh(i) p = MatMul(t, w) a = Add(p, b) y = Identity(a)")
    shard(model, model.graph.node[1], "i", "t")
    shard(model, model.graph.node[layer], "p")
    saved = optimised(model, tmp_path)
    assert saved.configuration == model.configuration
    found = sharded(saved.graph)
    assert (found["Tanh"], found["MatMul"] + found["Add"]) == (["x", "t"], ["p"])
    assert_close(graft_run(tmp_path / "in.onnx", FEED, tmp_path), reference(tmp_path / "in.onnx", FEED), 1e-5)


def test_twins_on_different_devices_are_not_merged(tmp_path):
    model = model_of(
        tmp_path, "i = Identity(x) a = Tanh(i) c = Tanh(i) m = Det(i) s = Sub(a, c) y = Add(s, m)"
    )
    shard(model, model.graph.node[2], "c")
    shard(model, model.graph.node[3], "i")
    saved = optimised(model, tmp_path).graph
    assert (operators(saved)["Tanh"], sharded(saved)["Det"]) == (2, ["x"])


@pytest.mark.parametrize("value", ["i", "p", "w", "m"])
def test_an_annotated_value_keeps_its_name_and_its_numbers(value, tmp_path):
    model = model_of(tmp_path, "i = Identity(x) p = Gemm(i, w) m = Mul(p, b) k = Mul(m, one) y = Identity(k)")
    annotation = model.graph.quantization_annotation.add(tensor_name=value)
    annotation.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="scale")
    saved = optimised(model, tmp_path)
    assert saved.graph.quantization_annotation == model.graph.quantization_annotation
    assert len(saved.graph.node) < len(model.graph.node)
    results = []
    for one in (model, saved):
        one.graph.output.add(name=value)
        onnx.save(one, tmp_path / "probe.onnx")
        results.append(reference(tmp_path / "probe.onnx", FEED))
    assert_close(*results, 1e-6)


def test_training_steps_keep_what_they_update_and_what_they_use(tmp_path):
    model = model_of(
        tmp_path,
        "i = Identity(x) t = Transpose(w) p = MatMul(i, t) a = Add(p, b) "
        "m = Mul(a, one) y = Identity(m) spare = Neg(p)",
    )
    step = model.training_info.add()
    step.algorithm.CopyFrom(
        onnx.parser.parse_graph(
            """step () => (float[2,2] next_w, float next_one) {
                d = Add(p, spare) e = Mul(d, m) next_w = Sub(w, e) next_one = Mul(one, scale) }"""
        )
    )
    step.update_binding.add(key="w", value="next_w")
    step.update_binding.add(key="one", value="next_one")
    saved = optimised(model, tmp_path)
    assert (saved.training_info, saved.graph.input) == (model.training_info, model.graph.input)
    assert {"w", "one", "scale", "p", "spare", "m"} <= names(saved.graph) and "i" not in names(saved.graph)
    results = []
    for one in (model, saved):
        for weight in one.graph.initializer:
            if weight.name in ("w", "one"):
                weight.CopyFrom(
                    onnx.numpy_helper.from_array(np.asarray(WEIGHTS[weight.name] + 1), weight.name)
                )
        onnx.save(one, tmp_path / "trained.onnx")
        results.append(reference(tmp_path / "trained.onnx", FEED))
    assert_close(*results, 1e-6)

"""Well-formed files that no exporter writes."""

import onnx
from judge import parsed
from test_limits import onnx_of, optimized
from tflite_graphs import call, graph, saved, tensor


def test_an_import_without_a_version_is_not_given_one(tmp_path):
    source = parsed(tmp_path, 0, "g (float[2] x) => (float[2] y) { y = Relu(x) }")
    optimized(source)
    assert [entry.domain for entry in onnx.load(source.with_stem("out")).opset_import] == ["acme"]


def test_a_surplus_input_keeps_its_producer(tmp_path):
    parts = [tensor("x"), tensor("t"), tensor("y"), call("Neg", "x", "t"), call("ReLU6", "x t")]
    assert optimized(saved(tmp_path, graph(*parts)))["nodes_after"] == 2


def test_an_index_on_the_longest_axis_does_not_overflow(tmp_path):
    nodes = "t = Gather(x, last) u = Transpose(t) y = Unsqueeze(u, first)"
    source = onnx_of(tmp_path, nodes, f"float[{2**63 - 1},1,1] x", {"last": 2**63 - 2, "first": [0]})
    optimized(source)
    kept = {
        value
        for one in onnx.load(source.with_stem("out")).graph.initializer
        for value in onnx.numpy_helper.to_array(one).flat
    }
    assert 2**63 - 2 in kept and min(kept) >= 0

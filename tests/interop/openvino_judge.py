"""Has the `openvino` package judge what graft makes of an IR file."""

from collections import Counter
from xml.etree import ElementTree

from catalogue.harness import OpenvinoFile, assert_same, constant, seeded
from judge import graft_json, graft_run
from openvino import opset13 as ops


def versioned_layers(file):
    """Such as "Gather-8", with those of bodies."""
    return Counter(
        f"{layer.get('type')}-{layer.get('version').removeprefix('opset')}"
        for layer in ElementTree.parse(file.path).iter("layer")
        if layer.get("type") not in ("Parameter", "Const", "Result")
    )


def interface(file):
    model = file.model()
    return [
        [(port.names, port.element_type, str(port.partial_shape)) for port in ports]
        for ports in (model.inputs, model.outputs)
    ]


def rewritten(before, *options):
    after = OpenvinoFile(before.path.with_stem("after"))
    summary = graft_json("opt", before.path, "-o", after.path, *options)
    assert summary["nodes_after"] == versioned_layers(after).total()
    return after, summary


def copied(before):
    """Reads and writes a file, which must keep its layers and its interface."""
    after, _ = rewritten(before, "--passes", "none")
    assert versioned_layers(after) == versioned_layers(before)
    assert interface(after) == interface(before)
    return after


def assert_graft_computes(file, expected, given=(), tolerance=1e-5):
    inputs = file.model().inputs
    ports = [
        ([d.get_length() if d.is_static else -1 for d in port.partial_shape], port.element_type.to_dtype())
        for port in inputs
    ]
    feed = dict(zip((port.any_name for port in inputs), seeded(ports, given), strict=True))
    assert_same(graft_run(file.path, feed, file.path.parent), expected, tolerance)


def hard_swish(x):
    gate = ops.clamp(ops.add(x, constant(3)), 0, 6)
    return ops.divide(ops.multiply(x, gate), constant(6))


def element(file, path):
    return ElementTree.canonicalize(
        ElementTree.tostring(ElementTree.parse(file.path).find(path)), strip_text=True
    )

"""Runs the graft command, and ONNX Runtime to judge it."""

import json
import os
import subprocess
from collections import Counter

import numpy as np
import onnx
import onnxruntime


def graft(*arguments):
    return subprocess.run([os.environ["GRAFT"], *map(str, arguments)], capture_output=True, text=True)


def graft_json(*arguments):
    result = graft(*arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def assert_refused(result, status, *parts):
    assert (result.returncode, result.stdout) == (status, "")
    (line,) = result.stderr.splitlines()
    for part in parts:
        assert str(part) in line


def parsed(folder, opset, graph, weights=None):
    """Saves a graph in ONNX's text syntax, with an initializer for each entry of `weights`."""
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}, "acme": 1]> {graph}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in (weights or {}).items())
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def reference(path, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(str(path), options).run(None, feed)


def run_arguments(feed, folder):
    arguments = ["--output-dir", folder / "outputs"]
    for index, (name, value) in enumerate(feed.items()):
        np.save(folder / f"input{index}.npy", value)
        arguments += ["--input", f"{name}={folder / f'input{index}.npy'}"]
    return arguments


def graft_run(path, feed, folder, *options):
    count = len(graft_json("run", path, *run_arguments(feed, folder), *options)["outputs"])
    return [np.load(folder / "outputs" / f"{index}.npy") for index in range(count)]


def profiled_calls(path, feed, folder, *options):
    """The outputs, and the operators and kernel of each call."""
    report = graft_json("run", path, *run_arguments(feed, folder), "--profile", *options)
    outputs = [np.load(folder / "outputs" / f"{index}.npy") for index in range(len(report["outputs"]))]
    return outputs, [(call["op"], call["kernel"]) for call in report["profile"]]


def assert_close(actual, expected, tolerance):
    """To within `tolerance` of each output's largest element."""
    for got, wanted in zip(actual, expected, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance * np.abs(wanted).max(), strict=True)


def operators(graph):
    counts = Counter(node.op_type for node in graph.node)
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        if attribute.HasField("g"):
            counts += operators(attribute.g)
    return counts


def simplified(path, feeds, folder, *options):
    """Judges `graft opt --check` and `graft run` on a model, and gives the operators that are left."""
    target = folder / "simplified.onnx"
    summary = graft_json("opt", path, "-o", target, "--check", *options)
    assert summary["check"]["complete"], summary["check"]["message"]
    onnx.checker.check_model(target, full_check=True)
    before, after = onnx.load(path).graph, onnx.load(target).graph
    assert summary["nodes_before"] == operators(before).total()
    assert summary["nodes_after"] == operators(after).total() < summary["nodes_before"]
    assert (before.input, before.output) == (after.input, after.output)
    for feed in feeds:
        expected = reference(path, feed)
        assert_close(reference(target, feed), expected, 1e-4)
        assert_close(graft_run(path, feed, folder), expected, 1e-3)
        assert_close(graft_run(target, feed, folder, "--threads", 2), expected, 1e-3)
    return operators(after)

"""Converts a model, and runs each format in its own runtime."""

import functools
import multiprocessing
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import numpy as np
import onnx
import onnxruntime
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from catalogue.harness import CORE, CPU_SETTINGS
from judge import graft_json, graft_run
from test_conformance import agrees
from tflite_graphs import operators


def converted(path, extension, *options):
    """The new file, and the summary."""
    output = path.with_name(f"{path.name.replace('.', '_')}.{extension}")
    return output, graft_json("convert", path, "-o", output, *options)


def tflite_operators(path):
    return Counter(name for name, *_ in operators(path))


def in_onnx_runtime(path, feed):
    onnx.checker.check_model(str(path))
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(str(path), options)
    assert [port.name for port in session.get_inputs()] == list(feed)
    return dict(zip((port.name for port in session.get_outputs()), session.run(None, feed), strict=True))


def in_litert(path, feed, resolver=OpResolverType.AUTO):
    session = Interpreter(model_path=str(path), experimental_op_resolver_type=resolver)
    inputs = session.get_input_details()
    assert [port["name"] for port in inputs] == list(feed)
    for port in inputs:
        if feed[port["name"]].shape != tuple(port["shape"]):
            session.resize_tensor_input(port["index"], feed[port["name"]].shape, strict=True)
    session.allocate_tensors()
    for port in inputs:
        session.set_tensor(port["index"], feed[port["name"]])
    session.invoke()
    return {port["name"]: fetched(session, port) for port in session.get_output_details()}


def fetched(session, port):
    """LiteRT gives no view of an empty tensor."""
    return (
        session.get_tensor(port["index"]) if port["shape"].all() else np.zeros(port["shape"], port["dtype"])
    )


def in_openvino(path, feed):
    model = CORE.compile_model(str(path), "CPU", CPU_SETTINGS)
    assert all(name in port.names for name, port in zip(feed, model.inputs, strict=True))
    results = model(list(feed.values()))
    return {port.any_name if port.names else index: results[port] for index, port in enumerate(model.outputs)}


def run(path, feed):
    """The outputs by name. Circle has no runtime here, so graft runs it."""
    if path.suffix == ".circle":
        return dict(enumerate(graft_run(path, feed, path.parent)))
    return {".onnx": in_onnx_runtime, ".tflite": in_litert, ".xml": in_openvino}[path.suffix](path, feed)


@functools.cache
def other_process():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def run_apart(runtime, path, feed):
    """The outputs in order, or None if the runtime fails. OpenVINO may crash, so this is another process."""
    try:
        return list(other_process().submit(runtime, path, feed).result().values())
    except BrokenProcessPool:
        other_process.cache_clear()
    except (RuntimeError, AssertionError):
        pass
    return None


def same_result(got, wanted):
    """By the tolerances of ONNX's runner, or to 1e-4 of the largest finite float, and two steps of f16."""
    if (
        agrees(got, wanted)
        or (got.shape, got.dtype) != (wanted.shape, wanted.dtype)
        or wanted.dtype.kind != "f"
    ):
        return agrees(got, wanted)
    largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    return np.allclose(got, wanted, 0, (1e-4 if wanted.itemsize > 2 else 2e-3) * largest, equal_nan=True)

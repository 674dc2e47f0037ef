"""The node tests of the onnx package, through `graft run`: each passes, or is refused by name."""

from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnxruntime
from judge import graft, operators, reference, run_arguments
from manual import assert_table
from node_tests import node_tests, tensors
from onnx import TensorProto

TYPE_NAMES = "BOOL INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 FLOAT16 FLOAT DOUBLE"
PLAIN_TYPES = {TensorProto.DataType.Value(name) for name in TYPE_NAMES.split()}
RANDOM = {"Bernoulli", "RandomUniformLike"}
FEWEST_PASSES = 1876
# Their stored results wrap where the operator's definition saturates. ONNX Runtime judges them instead.
FAULTY = {f"test_qlinearmatmul_{rank}D_int8_float{bits}" for rank in (2, 3) for bits in (16, 32)}
# This one counts as padding what a window has beyond the pads.
FAULTY.add("test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True")
# Their stored results have more rounding noise than the tolerance where the answer is 0. NumPy judges in f64.
NOISY = {"test_dft_inverse", "test_dft_inverse_opset19"}


def is_in_scope(graph):
    types = {value.type.tensor_type.elem_type for value in [*graph.input, *graph.output]}
    return types <= PLAIN_TYPES and not RANDOM & set(operators(graph))


def agrees(actual, expected):
    """With the tolerances of ONNX's own runner, but two steps of f16."""
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return False
    if expected.dtype.kind != "f":
        return np.array_equal(actual, expected)
    return np.allclose(actual, expected, 2e-3 if expected.dtype == np.float16 else 1e-3, 1e-7, equal_nan=True)


def feed_of(test, graph):
    names = [value.name for value in graph.input]
    return dict(zip(names, tensors(test, "input", len(names)), strict=True))


def onnx_runtime_passes(test):
    """It is credited with each test out of scope that it can open."""
    graph = onnx.load(test / "model.onnx").graph
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        session = onnxruntime.InferenceSession(str(test / "model.onnx"), options)
        if not is_in_scope(graph):
            return True
        results = session.run(None, feed_of(test, graph))
    except Exception:
        return False
    return all(map(agrees, results, tensors(test, "output", len(graph.output))))


def outcome(test, scratch):
    graph = onnx.load(test / "model.onnx").graph
    if not is_in_scope(graph):
        return "out of scope"
    folder = scratch / test.name
    folder.mkdir()
    feed = feed_of(test, graph)
    result = graft("run", test / "model.onnx", *run_arguments(feed, folder))
    if result.returncode != 0:
        message = result.stderr.replace(str(test), "")
        is_named = message.count("\n") == 1 and any(name in message for name in operators(graph))
        return "refused" if result.returncode == 1 and is_named else f"status {result.returncode}: {message}"
    is_faulty = test.name in FAULTY
    results = (
        reference(test / "model.onnx", feed) if is_faulty else tensors(test, "output", len(graph.output))
    )
    if test.name in NOISY:
        numbers = np.fft.ifft(feed["x"] @ [1, 1j], axis=1)
        results = [np.stack([numbers.real, numbers.imag], -1).astype(np.float32)]
    for index, expected in enumerate(results):
        if not agrees(np.load(folder / "outputs" / f"{index}.npy"), expected):
            return f"output {index} is wrong"
    return "out of scope" if is_faulty or test.name in NOISY else "passed"


def test_no_answer_is_wrong_and_enough_are_given(tmp_path):
    tests = node_tests()
    with ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(lambda test: outcome(test, tmp_path), tests))
    fine = ["passed", "refused", "out of scope"]
    assert {test.name: text for test, text in zip(tests, outcomes, strict=True) if text not in fine} == {}
    assert outcomes.count("passed") >= FEWEST_PASSES
    rival_passes = sum(map(onnx_runtime_passes, tests))
    print(f"Of {len(tests)} tests graft passes {outcomes.count('passed')}, and ONNX Runtime {rival_passes}")
    assert outcomes.count("passed") > rival_passes > len(tests) / 2

    counts = defaultdict(Counter)
    for test, text in zip(tests, outcomes, strict=True):
        nodes = onnx.load(test / "model.onnx").graph.node
        for row in [nodes[0].op_type if len(nodes) == 1 else "several", "total"] * (text != "out of scope"):
            counts[row][text] += 1
    rows = [[name, count["passed"], count["refused"]] for name, count in sorted(counts.items())]
    assert_table("conformance.md", "ONNX's tests by operator", ["Operator", "Passed", "Refused"], rows)

"""Models of one of ONNX Runtime's own operators, which that runtime judges."""

import numpy as np
import onnx
from judge import assert_close, graft_json, profiled_calls, reference
from onnx import helper, numpy_helper

RANDOM = np.random.default_rng(18)


class Given:
    """An operand that is an input of the model. Its first axes get the names."""

    def __init__(self, value, *names):
        self.value, self.names = np.asarray(value), names


def reals(*sizes):
    return RANDOM.normal(size=sizes).astype(np.float32)


def integers(low, high, *sizes, dtype=np.int32):
    return RANDOM.integers(low, high, sizes).astype(dtype)


def one_call(folder, operator, operands, results=(0,), at=17, types=None, **attributes):
    """The path and the feed, `at` an opset. An operand is Given, an array for a constant, or None."""
    names = ["" if operand is None else f"x{index}" for index, operand in enumerate(operands)]
    inputs, constants, feed = [], [], {}
    for name, operand in zip(names, operands, strict=True):
        if isinstance(operand, Given):
            feed[name] = operand.value
            shape = [*operand.names, *operand.value.shape[len(operand.names) :]]
            element = helper.np_dtype_to_tensor_dtype(operand.value.dtype)
            inputs.append(helper.make_tensor_value_info(name, element, shape))
        elif operand is not None:
            constants.append(numpy_helper.from_array(np.asarray(operand), name))
    outputs = [f"y{index}" if index in results else "" for index in range(max(results) + 1)]
    domain = "" if operator in ("LayerNormalization", "SimplifiedLayerNormalization") else "com.microsoft"
    node = helper.make_node(operator, names, outputs, domain=domain, **attributes)
    declared = [
        helper.make_tensor_value_info(f"y{index}", helper.np_dtype_to_tensor_dtype(np.dtype(element)), None)
        for index, element in zip(results, types or [np.float32] * len(results), strict=True)
    ]
    imports = [helper.make_opsetid("", at), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph([node], "g", inputs, declared, constants)
    onnx.save(helper.make_model(graph, opset_imports=imports, ir_version=10), folder / "model.onnx")
    return folder / "model.onnx", feed


def profiled(path, feed, folder, *options):
    """The outputs, and the kernel of each call by its operators."""
    outputs, calls = profiled_calls(path, feed, folder, *options)
    return outputs, dict(calls)


def assert_agree(actual, expected, tolerance):
    """Bytes may be on the next level."""
    for got, wanted in zip(actual, expected, strict=True):
        if wanted.dtype.itemsize == 1:
            assert got.dtype == wanted.dtype and len(np.unique(wanted)) > 3
            np.testing.assert_allclose(got.astype(int), wanted.astype(int), rtol=0, atol=1, strict=True)
        else:
            assert_close([got], [wanted], tolerance)


def judged(path, feed, folder, tolerance=1e-5):
    """Runs a model, and what ExpandOperators makes of it. Gives the first run's kernels."""
    expected = reference(path, feed)
    outputs, kernels = profiled(path, feed, folder, "--threads", 2)
    assert_agree(outputs, expected, tolerance)
    target = folder / "expanded.onnx"
    graft_json("opt", path, "-o", target, "--opset", 23, "--passes", "ExpandOperators,Simplify")
    nodes = onnx.load(target).graph.node
    assert all(node.domain == "" and onnx.defs.has(node.op_type) for node in nodes)
    assert_agree(reference(target, feed), expected, tolerance)
    return kernels

"""Runs `graft opt` on a graph in ONNX's text syntax, and has ONNX Runtime compare the results."""

import numpy as np
import onnx
from judge import graft_json, operators, parsed, reference


def noise(*shape, dtype=np.float32):
    return np.random.default_rng([1, *shape]).normal(size=shape).astype(dtype)


def feeds_for(model):
    """Two sets of inputs, with other sizes for each named dimension. Integers are 0 or 1."""
    defaults = {weight.name for weight in model.graph.initializer}
    for seed in range(2):
        random, sizes, feed = np.random.default_rng(seed), {}, {}
        for value in (value for value in model.graph.input if value.name not in defaults):
            kind = value.type.tensor_type
            shape = [
                d.dim_value or sizes.setdefault(d.dim_param, 2 + seed + len(sizes)) for d in kind.shape.dim
            ]
            dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)
            drawn = random.normal(size=shape) if dtype.kind == "f" else random.integers(2, size=shape)
            feed[value.name] = np.array(drawn, dtype)
        yield feed


def rewritten(folder, graph, weights=None, *, opset=17, options=(), feeds=(), tolerance=1e-5):
    """The saved model, once it has passed the checker and matched the original."""
    source, target = parsed(folder, opset, graph, weights), folder / "rewritten.onnx"
    graft_json("opt", source, "-o", target, *options)
    onnx.checker.check_model(target, full_check=True)
    for feed in feeds or feeds_for(onnx.load(source)):
        for got, wanted in zip(reference(target, feed), reference(source, feed), strict=True):
            scale = float(np.abs(wanted).max(initial=0)) if wanted.dtype.kind == "f" else 0
            np.testing.assert_allclose(got, wanted, 0, tolerance * scale, equal_nan=False, strict=True)
    return onnx.load(target)


def left(*arguments, **keywords):
    """The operators that `rewritten` leaves, in alphabetical order: "Add Relu Relu"."""
    return " ".join(sorted(operators(rewritten(*arguments, **keywords).graph).elements()))

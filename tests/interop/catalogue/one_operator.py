"""ONNX graphs and recipes of a single operator."""

import numpy as np
from harness import Onnx, Recipe


def onnx_call(call, shapes, result, opset=21, kind="float", **weights):
    """`call` reads inputs x, y and z, and the weights, which are i64 unless given as arrays."""
    inputs = ", ".join(f"{kind}{list(shape)} {name}" for name, shape in zip("xyz", shapes, strict=False))
    arrays = {name: np.asarray(value, getattr(value, "dtype", np.int64)) for name, value in weights.items()}
    text = f"g ({inputs}) => ({kind}{list(result)} result) {{ result = {call} }}"
    return Onnx(text.replace("'", ""), opset, arrays)


def tflite_call(kind, shapes, result, *lists, options=""):
    """Its operands are inputs of those shapes, and then constant integers."""

    def operand(name, shape, element="FLOAT32", filler=""):
        dims = " ".join(f"dim: {size}" for size in shape)
        return f'operand {{ name: "{name}" type: {element} shape {{ {dims} }} {filler} }}'

    def filler(values):
        return 'filler { tag: "explicit" ' + " ".join(f'arg: "{v}"' for v in np.ravel(values)) + " }"

    inputs = [f'input: "in{i}"' for i in range(len(shapes) + len(lists))]
    lines = [operand(f"in{i}", shape) for i, shape in enumerate(shapes)]
    lines += [operand(f"in{i}", np.shape(v), "INT32", filler(v)) for i, v in enumerate(lists, len(shapes))]
    lines += [operand("out", result)]
    lines += [f'operation {{ type: "{kind}" {options} {" ".join(inputs)} output: "out" }}']
    return Recipe("\n".join([*lines, *inputs[: len(shapes)], 'output: "out"']))

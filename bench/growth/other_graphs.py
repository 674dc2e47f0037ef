"""Graphs that repeat something `n` times, as TFLite and OpenVINO files."""

import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx_graphs import repeated


def operand(name: str, shape: list[int], filler: str = "", kind: str = "FLOAT32") -> str:
    return f'operand {{ name: "{name}" type: {kind} shape {{ dim: {shape} }} {filler} }}\n'


def operation(kind: str, inputs: str, outputs: str, options: str = "") -> str:
    ports = [f'input: "{name}"' for name in inputs.split()] + [
        f'output: "{name}"' for name in outputs.split()
    ]
    return f'operation {{ type: "{kind}" {" ".join(ports)} {options} }}\n'


def tflite_chain_of_add_and_tanh(n: int) -> str:
    constant = operand("c#", [256], 'filler { tag: "explicit" arg: ["#e-5", "0.5"] }')
    link = constant + operand("a#", [1, 256]) + operand("x@", [1, 256])
    link += operation("Add", "x# c#", "a#", "add_options {}") + operation("Tanh", "a#", "x@")
    return operand("x0", [1, 256]) + repeated(link, n) + f'input: "x0" output: "x{n}"'


def tflite_wide_unpack(n: int) -> str:
    text = operand("x", [n, 8]) + repeated(operand("p#", [8]) + operand("y#", [8]), n)
    text += operation("Unpack", "x", repeated("p#", n), f"unpack_options {{ num: {n} }}")
    return text + repeated(operation("Tanh", "p#", "y#"), n) + 'input: "x" ' + repeated('output: "y#"', n)


def tflite_fan_of_slices(n: int) -> str:
    def pair(name: str, first: str, second: int) -> str:
        return operand(name, [2], f'filler {{ tag: "explicit" arg: ["{first}", "{second}"] }}', "INT32")

    row = pair("b#", "#", 0) + operand("t#", [1, 8]) + operand("y#", [1, 8])
    row += operation("Slice", "x b# size", "t#") + operation("Tanh", "t#", "y#") + 'output: "y#"'
    return operand("x", [n, 8]) + pair("size", "1", 8) + repeated(row, n) + 'input: "x"'


def cook(graft: str, recipe: str, path: Path) -> None:
    path.with_suffix(".recipe").write_text(recipe)
    subprocess.run([graft, "cook", path.with_suffix(".recipe"), "-o", path], check=True, capture_output=True)


#: A layer's number, and one of its output ports.
Port = tuple[int, int]


class Ir:
    """An OpenVINO IR, written as text because that is quick."""

    def __init__(self) -> None:
        self.layers: list[str] = []
        self.edges: list[str] = []
        self.ports: dict[Port, str] = {}
        self.weights = bytearray()

    def layer(
        self,
        kind: str,
        inputs: list[Port],
        shapes: list[Sequence[int]],
        data: str = "",
        precision: str = "FP32",
    ) -> list[Port]:
        number = len(self.layers)
        outputs = [(number, len(inputs) + i) for i in range(len(shapes))]
        for port, shape in zip(outputs, shapes, strict=True):
            self.ports[port] = f'precision="{precision}">' + "".join(f"<dim>{size}</dim>" for size in shape)
        for i, (layer, port_id) in enumerate(inputs):
            self.edges.append(
                f'<edge from-layer="{layer}" from-port="{port_id}" to-layer="{number}" to-port="{i}"/>'
            )
        taken = "".join(f'<port id="{i}" {self.ports[port]}</port>' for i, port in enumerate(inputs))
        given = "".join(f'<port id="{p[1]}" names="v{p[0]}_{p[1]}" {self.ports[p]}</port>' for p in outputs)
        self.layers.append(
            f'<layer id="{number}" name="n{number}" type="{kind}" version="opset1">'
            + (data and f"<data {data}/>")
            + (taken and f"<input>{taken}</input>")
            + (given and f"<output>{given}</output>")
            + "</layer>"
        )
        return outputs

    def parameter(self, *shape: int) -> Port:
        data = f'element_type="f32" shape="{",".join(map(str, shape))}"'
        return self.layer("Parameter", [], [shape], data)[0]

    def constant(self, value: NDArray[np.float32] | NDArray[np.int64]) -> Port:
        kind, precision = ("f32", "FP32") if value.dtype == np.float32 else ("i64", "I64")
        data = f'element_type="{kind}" shape="{",".join(map(str, value.shape))}"'
        data += f' offset="{len(self.weights)}" size="{value.nbytes}"'
        self.weights += value.tobytes()
        return self.layer("Const", [], [value.shape], data, precision)[0]

    def save(self, path: Path) -> None:
        parts = f"<layers>{''.join(self.layers)}</layers><edges>{''.join(self.edges)}</edges>"
        path.write_text(f'<?xml version="1.0"?><net name="growth" version="11">{parts}</net>')
        path.with_suffix(".bin").write_bytes(self.weights)


def openvino_chain_of_add_and_tanh(n: int) -> Ir:
    ir = Ir()
    x = ir.parameter(1, 256)
    for row in np.random.default_rng(0).random((n, 256), np.float32):
        (x,) = ir.layer("Tanh", ir.layer("Add", [x, ir.constant(row)], [(1, 256)]), [(1, 256)])
    ir.layer("Result", [x], [])
    return ir


def openvino_wide_split(n: int) -> Ir:
    ir = Ir()
    operands = [ir.parameter(n, 8), ir.constant(np.array(0, np.int64))]
    parts = ir.layer("Split", operands, [(1, 8)] * n, f'num_splits="{n}"')
    rows = [ir.layer("Tanh", [part], [(1, 8)])[0] for part in parts]
    for output in rows + ir.layer("Concat", rows, [(n, 8)], 'axis="0"'):
        ir.layer("Result", [output], [])
    return ir


RECIPES: dict[str, Callable[[int], str]] = {
    make.__name__: make for make in (tflite_chain_of_add_and_tanh, tflite_wide_unpack, tflite_fan_of_slices)
}
IRS: dict[str, Callable[[int], Ir]] = {
    make.__name__: make for make in (openvino_chain_of_add_and_tanh, openvino_wide_split)
}

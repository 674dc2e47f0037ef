"""What the tests of layout, version and smart-reshape passes build their graphs with."""

import numpy as np
from formulas import operand_text
from harness import Recipe, integers, parameter
from openvino import Shape, Type, op, opset1


def listed(values):
    """A constant list of integers, which may be empty."""
    return integers(values) if len(values) else op.Constant(Type.i64, Shape([0]), [])


def reshape(x, target):
    return opset1.reshape(x, integers(target), True)


def transpose(x, order):
    return opset1.transpose(x, listed(order))


def squeeze(x, axes):
    return opset1.squeeze(x, listed(axes))


def computed(length):
    """A list of integers that is known only when the graph runs."""
    return parameter([length], np.int64)


def strided_slice(x, begin, end, strides=None, **masks):
    bounds = [
        integers(bound) if isinstance(bound, list) else bound
        for bound in (begin, end, strides or [1] * len(end))
    ]
    masks = {"begin_mask": [], "end_mask": [], **masks}
    masks = {kind: ([*mask] + [0] * len(end))[: len(end)] for kind, mask in masks.items()}
    return opset1.strided_slice(x, *bounds, **masks)


def constant_operand(file, kind, index):
    """The values of one operand of the only layer of this type."""
    (node,) = [node for node in file.model().get_ops() if node.get_type_name() == kind]
    return node.input_value(index).get_node().get_data().tolist()


def operand_is(kind, index, values):
    def inspect(file):
        assert constant_operand(file, kind, index) == values

    return inspect


def has_attributes(kind, **wanted):
    def inspect(file):
        assert wanted.items() <= file.attributes(kind).items()

    return inspect


def recipe(inputs, constants, *steps):
    """
    inputs: a shape for each name
    constants: a list of integers, or an array, for each name
    steps: the type, the operands' names, a shape for each result's name, and the options
    """
    results = {name: shape for _, _, outputs, _ in steps for name, shape in outputs.items()}
    lines = [operand_text(name, shape) for name, shape in (inputs | results).items()]
    lines += [operand_text(name, np.shape(values), np.array(values)) for name, values in constants.items()]
    for kind, operands, outputs, options in steps:
        ends = f"{fields('input', operands.split())} {fields('output', outputs)}"
        lines.append(f'operation {{ type: "{kind}" {ends} {options} }}')
    return Recipe("\n".join([*lines, fields("input", inputs), fields("output", steps[-1][2])]))


def fields(key, values):
    return " ".join(f'{key}: "{value}"' for value in values)

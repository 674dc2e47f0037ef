"""Formulas in Python's own arithmetic, which a test can spoil in one place and save in any format."""

import functools

import numpy as np
import pytest
from harness import Onnx, Recipe, declines, parameter
from openvino import opset7
from openvino.op import Constant

OPENVINO_NAMES = {
    "Sub": "subtract",
    "Mul": "multiply",
    "Div": "divide",
    "Pow": "power",
    "Min": "minimum",
    "Max": "maximum",
    "Neg": "negative",
    "SquaredDifference": "squared_difference",
    "ReduceMean": "reduce_mean",
    "ReduceSum": "reduce_sum",
    "ReduceMax": "reduce_max",
}
RECIPE_NAMES = {"Min": "Minimum", "Max": "Maximum", "Relu": "ReLU", "Clip": "ReLU6", "ReduceSum": "Sum"}
RECIPE_OPTIONS = {
    **{kind: f"{kind.lower()}_options {{ activation: NONE }}" for kind in ("Add", "Sub", "Mul", "Div")},
    "ReduceMax": "reduce_max_options { keep_dims: true }",
    "ReduceSum": "sum_options { keep_dims: true }",
}


class Term:
    """An operator by its ONNX name, or a leaf: an Input, a Number, or the Axes of a reduction."""

    def __init__(self, kind, *operands, value=None, **attributes):
        self.kind, self.value, self.attributes = kind, value, attributes
        self.operands = [o if isinstance(o, Term) else number(o) for o in operands]

    def __add__(self, other):
        return Term("Add", self, other)

    def __sub__(self, other):
        return Term("Sub", self, other)

    def __mul__(self, other):
        return Term("Mul", self, other)

    def __truediv__(self, other):
        return Term("Div", self, other)

    def __pow__(self, other):
        return Term("Pow", self, other)

    def __neg__(self):
        return Term("Neg", self)

    def terms(self):
        """Each once, operands first."""
        return [*dict.fromkeys(term for operand in self.operands for term in operand.terms()), self]

    def find(self, kind):
        return [term for term in self.terms() if term.kind == kind]

    def slots(self, kind):
        """(user, position) for each operand of that kind."""
        return [(t, i) for t in self.terms() for i, operand in enumerate(t.operands) if operand.kind == kind]

    def shape(self):
        if not self.operands:
            return self.value if self.kind == "Input" else self.value.shape
        if self.kind.startswith("Reduce"):
            return np.zeros(self.operands[0].shape()).sum(tuple(self.operands[1].value), keepdims=True).shape
        return np.broadcast_shapes(*(operand.shape() for operand in self.operands))


def variable(*shape):
    return Term("Input", value=shape)


def number(value):
    return Term("Number", value=np.array(value))


def function(kind):
    return lambda *operands: Term(kind, *operands)


def reduction(kind):
    return lambda x, axes, keep=True: Term(
        kind, x, Term("Axes", value=np.array(axes, np.int64)), keep_dims=keep
    )


minimum, maximum, relu, clamp = map(function, ("Min", "Max", "Relu", "Clip"))
exp, log, erf, tanh, sqrt = map(function, ("Exp", "Log", "Erf", "Tanh", "Sqrt"))
sigmoid, hsigmoid, softplus = map(function, ("Sigmoid", "HSigmoid", "Softplus"))
mean, total, largest = map(reduction, ("ReduceMean", "ReduceSum", "ReduceMax"))


def in_openvino(*outputs, dtype=np.float32):
    nodes = {}
    for term in dict.fromkeys(term for output in outputs for term in output.terms()):
        operands = [nodes[operand] for operand in term.operands]
        if term.kind == "Input":
            nodes[term] = parameter(list(term.value), dtype)
        elif not operands:
            nodes[term] = Constant(term.value if term.kind == "Axes" else term.value.astype(dtype))
        elif term.kind == "Clip":
            nodes[term] = opset7.clamp(operands[0], *(bound.value.item() for bound in term.operands[1:]))
        else:
            make = getattr(opset7, OPENVINO_NAMES.get(term.kind, term.kind.lower()))
            nodes[term] = make(*operands, **term.attributes)
    return [nodes[output] for output in outputs]


def names_in(formula):
    return {term: f"t{index}" for index, term in enumerate(formula.terms())}


def stored(leaf):
    return leaf.value if leaf.kind == "Axes" else leaf.value.astype(np.float32)


def in_onnx(formula, opset=24):
    names = names_in(formula)
    kinds = {"HSigmoid": "HardSigmoid<alpha = 0.16666667>"}
    lines = [
        f"{name} = {kinds.get(term.kind, term.kind)}({', '.join(names[o] for o in term.operands)})"
        for term, name in names.items()
        if term.operands
    ]

    def declared(terms):
        return ", ".join(f"float{list(term.shape()) or ''} {names[term]}" for term in terms)

    text = f"g ({declared(formula.find('Input'))}) => ({declared([formula])}) {{ {' '.join(lines)} }}"
    return Onnx(text, opset, {names[t]: stored(t) for t in formula.find("Number") + formula.find("Axes")})


def operand_text(name, shape, values=None):
    """A recipe's operand: real unless its values are integers."""
    kind = "INT32" if values is not None and np.issubdtype(values.dtype, np.integer) else "FLOAT32"
    dims = " ".join(f"dim: {size}" for size in shape)
    listed = "" if values is None else " ".join(f'arg: "{value}"' for value in values.flat)
    filler = listed and f'filler {{ tag: "explicit" {listed} }}'
    return f'operand {{ name: "{name}" type: {kind} shape {{ {dims} }} {filler} }}\n'


def operation_text(kind, inputs, output, options=""):
    listed = " ".join(f'input: "{name}"' for name in inputs)
    return f'operation {{ type: "{kind}" {options} {listed} output: "{output}" }}\n'


def in_tflite(formula):
    """A clamp has to be from 0 to 6."""
    names, text = names_in(formula), ""
    for term, name in names.items():
        text += operand_text(name, term.shape(), stored(term) if term.kind in ("Number", "Axes") else None)
        if term.operands:
            inputs = [names[operand] for operand in term.operands[: 1 if term.kind == "Clip" else None]]
            kind = RECIPE_NAMES.get(term.kind, term.kind)
            text += operation_text(kind, inputs, name, RECIPE_OPTIONS.get(term.kind, ""))
    text += "".join(f'input: "{names[term]}"\n' for term in formula.find("Input"))
    return Recipe(f'{text}output: "{names[formula]}"')


def with_pdpd_broadcasting(formula):
    """In the last operator that has two operands and could have it."""
    binary = [t for t in formula.terms() if t.kind in ("Add", "Sub", "Mul", "Div", "Min", "Max")]
    binary[-1].attributes["auto_broadcast"] = "pdpd"
    return formula


def swapped(formula):
    """With the operands of each commutative operator in the other order."""
    for term in formula.terms():
        if term.kind in ("Add", "Mul", "Min", "Max", "SquaredDifference"):
            term.operands.reverse()
    return formula


def with_operand(formula, kind, index, change):
    """The formula with `change(operand)` in one of its slots of that kind."""
    user, position = formula.slots(kind)[index]
    user.operands[position] = change(user.operands[position])
    return formula


def declines_each(cases, argument):
    """`declines` for pairs of a pass and one more argument, which the test takes after `name`."""

    def decorate(build):
        tests = {
            name: declines(name)(functools.update_wrapper(functools.partial(build, name), build))
            for name in dict(cases)
        }

        @pytest.mark.parametrize(("name", "value"), cases)
        def test(name, value):
            tests[name](**{argument: value})

        return test

    return decorate

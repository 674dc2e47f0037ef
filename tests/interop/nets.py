"""Writes small recipes, and reads and runs the TFLite and Circle files that come of them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

OPERATOR_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
OPERATOR_NAMES |= {-2: "INSTANCE_NORM", -6: "RMS_NORM", -7: "ROPE"}
OPTION_BLOCKS = {"TransposeConv": "transpose_conv", "StridedSlice": "strided_slice"}


@dataclass
class Value:
    net: "Net"
    name: str
    shape: tuple

    def __add__(self, other):
        return self.net.binary("Add", self, other)

    def __sub__(self, other):
        return self.net.binary("Sub", self, other)

    def __mul__(self, other):
        return self.net.binary("Mul", self, other)

    def __truediv__(self, other):
        return self.net.binary("Div", self, other)


class Net:
    """A recipe, built a call at a time. A number where a value is expected is a float constant."""

    def __init__(self):
        self.lines, self.random = [], np.random.default_rng(3)

    def operand(self, shape, kind="FLOAT32", more=""):
        name = f"t{len(self.lines)}"
        sizes = " ".join(f"dim: {size}" for size in shape)
        self.lines.append(f'operand {{ name: "{name}" type: {kind} shape {{ {sizes} }} {more} }}')
        return Value(self, name, tuple(shape))

    def input(self, *shape, kind="FLOAT32"):
        value = self.operand(shape, kind)
        self.lines.append(f'input: "{value.name}"')
        return value

    def constant(self, values, kind="FLOAT32", more=""):
        arguments = " ".join(f'arg: "{value}"' for value in np.ravel(values))
        return self.operand(np.shape(values), kind, f'filler {{ tag: "explicit" {arguments} }} {more}')

    def integers(self, values):
        return self.constant(values, "INT32")

    def weights(self, *shape):
        return self.constant(self.random.uniform(0.5, 1.5, shape) * self.random.choice([-1, 1], shape))

    def value(self, given):
        return given if isinstance(given, Value) else self.constant(given)

    def call(self, operator, *operands, shape=None, result=None, more="", **options):
        """The result has the first operand's shape, unless `shape` or `result` says otherwise."""
        operands = [None if given is None else self.value(given) for given in operands]
        result = result or self.operand(operands[0].shape if shape is None else shape)
        inputs = " ".join(f'input: "{operand.name if operand else ""}"' for operand in operands)
        if options:
            fields = " ".join(f"{key}: {value}" for key, value in options.items())
            more += f" {OPTION_BLOCKS.get(operator, operator.lower())}_options {{ {fields} }}"
        self.lines.append(f'operation {{ type: "{operator}" {inputs} output: "{result.name}" {more} }}')
        return result

    def binary(self, operator, a, b, **options):
        a, b = self.value(a), self.value(b)
        return self.call(operator, a, b, shape=np.broadcast_shapes(a.shape, b.shape), **options)

    def mean(self, x, axes):
        shape = np.zeros(x.shape).mean(tuple(axes), keepdims=True).shape
        return self.call("Mean", x, self.integers(axes), shape=shape, keep_dims="true")

    def text(self, outputs):
        outputs = outputs if isinstance(outputs, tuple) else (outputs,)
        return "\n".join([*self.lines, *(f'output: "{value.name}"' for value in outputs)])


def unpacked(path):
    """Circle's tables are laid out as TFLite's, as far as these tests read them."""
    return schema.Model.GetRootAs(path.read_bytes())


def subgraphs(model):
    return [model.Subgraphs(index) for index in range(model.SubgraphsLength())]


def operators(path):
    """How often each operator occurs, with a custom one as `CUSTOM(code)`."""
    model, counts = unpacked(path), Counter()
    for graph in subgraphs(model):
        for index in range(graph.OperatorsLength()):
            code = model.OperatorCodes(graph.Operators(index).OpcodeIndex())
            name = OPERATOR_NAMES[code.BuiltinCode() or code.DeprecatedBuiltinCode()]
            counts[f"CUSTOM({code.CustomCode().decode()})" if name == "CUSTOM" else name] += 1
    return counts


def constant_names(path):
    model = unpacked(path)
    tensors = [graph.Tensors(index) for graph in subgraphs(model) for index in range(graph.TensorsLength())]
    return [
        tensor.Name().decode()
        for tensor in tensors
        if not tensor.IsVariable() and model.Buffers(tensor.Buffer()).DataLength() > 0
    ]


def litert(path):
    """LiteRT's inputs by name and its outputs. Reals are in -4..4, and integers in 0..3."""
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    session = Interpreter(model_path=str(path), experimental_op_resolver_type=resolver)
    session.allocate_tensors()
    random, feed = np.random.default_rng(1), {}
    for port in session.get_input_details():
        values = random.uniform(-4 if port["dtype"] == np.float32 else 0, 4, port["shape"])
        feed[port["name"]] = values.astype(port["dtype"])
        session.set_tensor(port["index"], feed[port["name"]])
    session.invoke()
    return feed, [session.get_tensor(port["index"]) for port in session.get_output_details()]

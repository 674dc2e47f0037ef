"""Grows a random ONNX graph, keeping each addition only if ONNX Runtime can run it at two batch sizes."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

BATCHES = (2, 3)
ARGUMENT_BECAME_OPERAND = {"Squeeze": 13, "Unsqueeze": 13, "Split": 13, "ReduceSum": 13}


def session(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def names_read(nodes):
    names = {name for node in nodes for name in node.input}
    return names.union(*(names_read(attribute.g.node) for node in nodes for attribute in node.attribute))


class Value:
    """A name, and what it holds at each batch size."""

    def __init__(self, name, samples):
        self.name, self.samples = name, samples
        self.shape, self.rank, self.dtype = samples[0].shape, samples[0].ndim, samples[0].dtype

    def declared(self):
        sizes = [a if a == b else None for a, b in zip(self.shape, self.samples[1].shape, strict=True)]
        return helper.make_tensor_value_info(self.name, helper.np_dtype_to_tensor_dtype(self.dtype), sizes)


class RandomGraph:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.opset = self.pick(*range(7, 27), 13, 17, 18, 23)
        self.dtype = self.pick(*[np.float32] * 10, np.float16, np.float16, np.float64, np.int32, np.int64)
        self.is_static = self.chance(0.4)
        self.nodes, self.weights, self.inputs, self.values, self.outputs = [], [], [], [], []
        self.names = 0

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def chance(self, probability):
        return self.random.random() < probability

    def axis(self, rank):
        """Counting from the end came with opset 11."""
        return int(self.random.integers(-rank if self.opset >= 11 else 0, rank))

    def name(self):
        self.names += 1
        return f"v{self.names}"

    def input(self, *sizes):
        """With a batch axis before the sizes."""
        batches = BATCHES[:1] * 2 if self.is_static else BATCHES
        spread = 3 if np.issubdtype(self.dtype, np.integer) else 1
        value = Value(
            self.name(), [self.random.normal(0, spread, (n, *sizes)).astype(self.dtype) for n in batches]
        )
        self.inputs.append(value)
        return value

    def constant(self, value, dtype=None):
        constant = Value(self.name(), [np.array(value, dtype or self.dtype)] * 2)
        self.weights.append(numpy_helper.from_array(constant.samples[0], constant.name))
        return constant

    def integers(self, value):
        return self.constant(value, np.int64)

    def noise(self, *shape):
        limits = (1, 4) if np.issubdtype(self.dtype, np.integer) else (0.5, 1.5)
        return self.constant(self.random.uniform(*limits, shape) * self.random.choice([-1, 1], shape))

    def call(self, kind, *operands, results=1, may_be_nan=False, captured=(), **attributes):
        """A number among the operands is a constant of the first one's type, and None is omitted."""
        operands = [self.constant(x, operands[0].dtype) if np.isscalar(x) else x for x in operands]
        names = [self.name() for _ in range(results)]
        node = helper.make_node(kind, [x.name if x else "" for x in operands], names, **attributes)
        given = {x.name: x for x in [*operands, *captured] if x}
        alone = self.model_of(
            [node], [x.declared() for x in given.values()], map(helper.make_empty_tensor_value_info, names)
        )
        runner = session(alone)
        samples = [runner.run(None, {name: x.samples[i] for name, x in given.items()}) for i in range(2)]
        values = [Value(name, pair) for name, *pair in zip(names, *samples, strict=True)]
        for sample in (sample for value in values for sample in value.samples):
            if not 0 < sample.size < 20000 or sample.ndim > 6 or (np.isnan(sample).any() and not may_be_nan):
                raise ValueError("unfit for comparing")
        self.nodes.append(node)
        self.values += values
        return values[0] if results == 1 else values

    def listed(self, kind, x, attribute, values, *more, **attributes):
        """For an operator whose list was an attribute in older opsets."""
        values = [int(value) for value in values]
        if self.opset >= ARGUMENT_BECAME_OPERAND.get(kind, 18):
            return self.call(kind, x, self.integers(values), *more, **attributes)
        return self.call(kind, x, **attributes, **{attribute: values})

    def body(self, inputs, build):
        """The graph whose outputs `build()` gives, and the values around it that it may read."""
        outer = self.nodes, self.values, self.inputs
        self.nodes, self.values, self.inputs = [], list(self.values), list(self.inputs)
        first_weight = len(self.weights)
        try:
            outputs = [self.call("Identity", value).declared() for value in build()]
            if len(self.inputs) != len(outer[2]):
                raise ValueError("a body cannot add an input")
            declared = [value.declared() for value in inputs]
            graph = helper.make_graph(self.nodes, self.name(), declared, outputs, self.weights[first_weight:])
        finally:
            self.nodes, self.values, self.inputs = outer
            del self.weights[first_weight:]
        read = names_read(graph.node)
        return graph, [value for value in self.values + self.inputs if value.name in read]

    def grow(self, motif, x):
        """The motif's result, or None with the graph as it was."""
        counts = len(self.nodes), len(self.values)
        try:
            result = motif(self, x)
            if result.dtype == self.dtype and np.abs(result.samples[1]).max() < 1e3:
                return result
        except Exception:  # most random choices do not fit, in many ways
            pass
        del self.nodes[counts[0] :], self.values[counts[1] :]
        return None

    def model_of(self, nodes, inputs, outputs, weights=()):
        graph = helper.make_graph(nodes, "random", inputs, list(outputs), weights)
        return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", self.opset)])

    def model(self):
        inputs = [value.declared() for value in self.inputs]
        for declared in inputs if not self.is_static and self.chance(0.7) else []:
            declared.type.tensor_type.shape.dim[0].dim_param = "batch"
        used = names_read(self.nodes)
        outputs = {value.name: value.declared() for value in self.outputs}
        model = self.model_of(
            self.nodes, inputs, outputs.values(), [w for w in self.weights if w.name in used]
        )
        if self.chance(0.3):  # exporters declare every value, weights too
            graph = model.graph
            graph.value_info.extend(v.declared() for v in self.values if v.name not in outputs)
            graph.value_info.extend(
                helper.make_tensor_value_info(w.name, w.data_type, w.dims) for w in graph.initializer
            )
        onnx.checker.check_model(model)
        return model

    def feeds(self):
        return [{value.name: value.samples[i] for value in self.inputs} for i in range(2)]

    def small_feeds(self):
        """Batches of one and of none, which the graph need not take."""
        # ONNX Runtime lets a 0 stand beside a -1 under allowzero, which the specification forbids.
        allows_zero = any("allowzero" in str(node) for node in self.nodes)
        return [{value.name: value.samples[0][:n] for value in self.inputs} for n in range(allows_zero, 2)]

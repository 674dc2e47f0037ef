"""Grows a random ONNX graph, keeping each addition only if ONNX Runtime can run it at two batch sizes."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

BATCHES = (2, 3)
ARGUMENT_BECAME_OPERAND = {"Squeeze": 13, "Unsqueeze": 13, "Split": 13, "ReduceSum": 13, "Pad": 11}


def session(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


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
        self.opset = self.pick(11, 12, 13, 14, 15, 17, 18, 20, 21, 23, 24)
        self.is_static = self.chance(0.4)
        self.nodes, self.weights, self.inputs, self.values, self.outputs = [], [], [], [], []
        self.names = 0

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def chance(self, probability):
        return self.random.random() < probability

    def axis(self, rank):
        return int(self.random.integers(-rank, rank))

    def name(self):
        self.names += 1
        return f"v{self.names}"

    def input(self, *sizes):
        """With a batch axis before the sizes."""
        batches = BATCHES[:1] * 2 if self.is_static else BATCHES
        value = Value(self.name(), [self.random.normal(size=(n, *sizes)).astype(np.float32) for n in batches])
        self.inputs.append(value)
        return value

    def constant(self, value, dtype=np.float32):
        constant = Value(self.name(), [np.array(value, dtype)] * 2)
        self.weights.append(numpy_helper.from_array(constant.samples[0], constant.name))
        return constant

    def integers(self, value):
        return self.constant(value, np.int64)

    def noise(self, *shape):
        return self.constant(self.random.uniform(0.5, 1.5, shape) * self.random.choice([-1, 1], shape))

    def call(self, kind, *operands, results=1, may_be_nan=False, **attributes):
        """A number among the operands is a constant of the first one's type, and None is omitted."""
        operands = [self.constant(x, operands[0].dtype) if np.isscalar(x) else x for x in operands]
        names = [self.name() for _ in range(results)]
        node = helper.make_node(kind, [x.name if x else "" for x in operands], names, **attributes)
        given = {x.name: x for x in operands if x}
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

    def grow(self, motif, x):
        """The motif's result, or None with the graph as it was."""
        counts = len(self.nodes), len(self.values)
        try:
            result = motif(self, x)
            if result.dtype == np.float32 and np.abs(result.samples[1]).max() < 1e3:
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
        for declared in inputs if not self.is_static else []:
            declared.type.tensor_type.shape.dim[0].dim_param = "batch"
        used = {name for node in self.nodes for name in node.input}
        outputs = {value.name: value.declared() for value in self.outputs}
        model = self.model_of(
            self.nodes, inputs, outputs.values(), [w for w in self.weights if w.name in used]
        )
        onnx.checker.check_model(model)
        return model

    def feeds(self):
        return [{value.name: value.samples[i] for value in self.inputs} for i in range(2)]

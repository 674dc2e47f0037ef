"""Builds TFLite models operator by operator, for what recipes say awkwardly or not at all."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from judge import profiled_calls
from tflite_graphs import assert_same, feed_for, litert, saved

F32, I32, BOOL = schema.TensorType.FLOAT32, schema.TensorType.INT32, schema.TensorType.BOOL
I4, I8, RESOURCE = schema.TensorType.INT4, schema.TensorType.INT8, schema.TensorType.RESOURCE
KINDS = {"float32": F32, "int32": I32, "bool": BOOL, "int8": I8}
KINDS |= {"uint8": schema.TensorType.UINT8, "float16": schema.TensorType.FLOAT16}
# How many runs in a row are compared.
RUNS = 3


def levels(scale, zero=0):
    scales = np.ravel(scale).tolist()
    return schema.QuantizationParametersT(scale=scales, zeroPoint=[zero] * len(scales))


class Subgraph:
    """The first of a new model, or a further one of `other`'s. Tensors are their numbers."""

    def __init__(self, other=None):
        fresh = schema.ModelT(version=3, operatorCodes=[], subgraphs=[], buffers=[schema.BufferT()])
        self.model = other.model if other else fresh
        self.random = other.random if other else np.random.default_rng(5)
        self.number = len(self.model.subgraphs)
        self.table = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
        self.model.subgraphs.append(self.table)

    def tensor(self, shape=(), kind=F32, **fields):
        name = f"t{self.number}_{len(self.table.tensors)}"
        self.table.tensors.append(schema.TensorT(name=name, shape=list(shape), type=kind, **fields))
        return len(self.table.tensors) - 1

    def input(self, shape=(), kind=F32, **fields):
        self.table.inputs.append(self.tensor(shape, kind, **fields))
        return self.table.inputs[-1]

    def stored(self, data, shape, kind, **fields):
        self.model.buffers.append(schema.BufferT(data=np.frombuffer(data.tobytes(), np.uint8)))
        return self.tensor(shape, kind, buffer=len(self.model.buffers) - 1, **fields)

    def constant(self, values, dtype="int32", **fields):
        return self.stored(np.asarray(values, dtype), np.shape(values), KINDS[dtype], **fields)

    def weights(self, *shape, hybrid=False):
        values = self.random.uniform(-1, 1, shape)
        if hybrid:
            return self.constant(values * 127, "int8", quantization=levels(1 / 127))
        return self.constant(values, "float32")

    def call(self, name, inputs, outputs=None, options=None, **settings):
        """Gives the first output, which by default is a new one of floats. None is an omitted input."""
        outputs = [self.tensor()] if outputs is None else outputs
        code, codes = getattr(schema.BuiltinOperator, name), self.model.operatorCodes
        listed = [-1 if tensor is None else tensor for tensor in inputs]
        operator = schema.OperatorT(opcodeIndex=len(codes), inputs=listed, outputs=outputs)
        codes.append(schema.OperatorCodeT(deprecatedBuiltinCode=min(code, 127), builtinCode=code))
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            operator.builtinOptions = getattr(schema, f"{options}OptionsT")(**settings)
        self.table.operators.append(operator)
        return outputs[0] if outputs else None

    def gives(self, *outputs):
        self.table.outputs = list(outputs)
        return self


def run_by_both(main, folder, given=()):
    """graft's outputs and LiteRT's, and graft's calls. `given` are the first inputs."""
    path = saved(folder, main.model)
    feed = feed_for(path)
    feed |= zip(list(feed), given, strict=False)
    expected = list(litert(path, feed, RUNS).values())
    actual, calls = profiled_calls(path, feed, folder, "--keep-state", "--repeat", RUNS)
    return actual, expected, calls


def judged(main, folder, given=(), levels=0):
    """Gives graft's calls."""
    actual, expected, calls = run_by_both(main, folder, given)
    assert_same(actual, expected, levels)
    return calls

"""Writes small TFLite recipes, and has LiteRT and its schema's own reader judge what graft makes of them."""

from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from judge import graft_json
from test_recipes import cook

BUILTINS = {number: name for name, number in vars(schema.BuiltinOperator).items() if name.isupper()}


def tensor(name, shape=(1,), kind="FLOAT32", values=None, scale=None, zero=0, axis=0, more=""):
    """An operand. A result's shape may be left at the default, since runtimes infer it."""
    text = f'operand {{ name: "{name}" type: {kind} shape {{ dim: {list(shape)} }} {more}'
    if values is not None:
        arguments = ", ".join(f'"{value}"' for value in np.ravel(values))
        text += f' filler {{ tag: "explicit" arg: [{arguments}] }}'
    if scale is not None:
        scales = np.ravel(scale).tolist()
        text += f" quant {{ scale: {scales} zero_point: {[zero] * len(scales)} quantized_dimension: {axis} }}"
    return text + " }\n"


def integers(name, values):
    return tensor(name, np.shape(values), "INT32", values)


def weights(name, shape, kind="FLOAT32", **quantization):
    random = np.random.default_rng(len(name) + sum(shape))
    low, high = {"FLOAT32": (-1, 1), "INT8": (-127, 127), "UINT8": (0, 255), "INT32": (-900, 900)}[kind]
    values = random.uniform(low, high, shape)
    return tensor(name, shape, kind, values if kind == "FLOAT32" else values.astype(int), **quantization)


def names(field, listed):
    return "".join(f' {field}: "{name.strip("-")}"' for name in listed.split())


def call(kind, inputs, outputs="y", options=""):
    """An operation. The input "-" is omitted."""
    return f'operation {{ type: "{kind}"{names("input", inputs)}{names("output", outputs)} {options} }}\n'


def graph(*parts, inputs="x", outputs="y"):
    return "".join(parts) + names("input", inputs) + names("output", outputs) + "\n"


IMAGE = tensor("x", [2, 7, 6, 4])
Y = tensor("y")
WINDOW = "stride_h: 2 stride_w: 1 padding: SAME"


def on_image(kind, inputs="x", options="", *constants, result=Y):
    return graph(IMAGE, *constants, result, call(kind, inputs, "y", options))


def transposed_convolution(height, width, options):
    constants = integers("s", [2, height, width, 3]), weights("w", [3, 3, 2, 4]), weights("b", [3])
    return on_image("TransposeConv", "s w x b", f"transpose_conv_options {{ {options} }}", *constants)


def quantized(kind, inputs, options, *constants, element="INT8", scale=0.11, zero=-7):
    shift = 128 if element == "UINT8" else 0
    x = tensor("x", [2, 7, 6, 4], element, scale=0.043, zero=5 + shift)
    y = tensor("y", kind=element, scale=scale, zero=zero + shift)
    return graph(x, *constants, y, call(kind, inputs, "y", options))


def per_channel(shape, axis):
    scales = np.linspace(0.002, 0.005, shape[axis])
    return (
        weights("w", shape, "INT8", scale=scales, axis=axis),
        weights("b", [shape[axis]], "INT32", scale=scales * 0.043),
    )


KERNELS = OpResolverType.BUILTIN_REF


def session_for(path):
    session = Interpreter(model_path=str(path), experimental_op_resolver_type=KERNELS)
    session.allocate_tensors()
    return session


def feed_for(path):
    """Plain integers are 1, which suits a size, an index or a divisor."""
    random = np.random.default_rng(1)
    feed = {}
    for port in session_for(path).get_input_details():
        values = np.ones(port["shape"])
        if port["dtype"] == np.float32:
            values = random.uniform(-3, 7, port["shape"])
        elif port["quantization"][0] != 0:
            values = random.integers(np.iinfo(port["dtype"]).min, np.iinfo(port["dtype"]).max, port["shape"])
        feed[port["name"]] = np.asarray(values).astype(port["dtype"])
    return feed


def litert(path, feed, runs=1):
    """The outputs of the last run, by name."""
    session = session_for(path)
    for port in session.get_input_details():
        if feed[port["name"]].shape != tuple(port["shape"]):
            session.resize_tensor_input(port["index"], feed[port["name"]].shape, strict=True)
            session.allocate_tensors()
    for _ in range(runs):
        for port in session.get_input_details():
            session.set_tensor(port["index"], feed[port["name"]])
        session.invoke()
    return {port["name"]: session.get_tensor(port["index"]) for port in session.get_output_details()}


def assert_same(actual, expected, levels=0, message=""):
    for got, wanted in zip(actual, expected, strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), message
        if wanted.dtype.kind == "f":
            largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
            np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-4 * largest, err_msg=message)
        else:
            np.testing.assert_allclose(
                got.astype(int), wanted.astype(int), atol=levels, rtol=0, err_msg=message
            )


def packed(model):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def saved(folder, model, name="model.tflite"):
    """`model` is a recipe, bytes or an unpacked model."""
    if isinstance(model, schema.ModelT):
        model = packed(model)
    (folder / name).write_bytes(cook(model, Path(name).suffix[1:]) if isinstance(model, str) else model)
    return folder / name


def unpacked(source):
    return schema.ModelT.InitFromPackedBuf(
        source.read_bytes() if isinstance(source, Path) else cook(source), 0
    )


def add_operator(model, name, inputs, outputs):
    """To the first subgraph of an unpacked model, for what recipes cannot say."""
    code = getattr(schema.BuiltinOperator, name)
    operator = schema.OperatorT(opcodeIndex=len(model.operatorCodes), inputs=inputs, outputs=outputs)
    model.operatorCodes.append(schema.OperatorCodeT(deprecatedBuiltinCode=min(code, 127), builtinCode=code))
    model.subgraphs[0].operators.append(operator)
    return operator


def with_metadata(recipe, **entries):
    model = unpacked(recipe)
    model.metadata = []
    for name, data in entries.items():
        model.metadata.append(schema.MetadataT(name=name, buffer=len(model.buffers)))
        model.buffers.append(schema.BufferT(data=list(data)))
    return model


def metadata_of(path):
    model = unpacked(path)
    return {entry.name.decode(): bytes(model.buffers[entry.buffer].data) for entry in model.metadata or []}


def contents(value):
    """Plain lists and dictionaries. Absent and empty are alike."""
    if isinstance(value, list | np.ndarray):
        return [contents(item) for item in value] or None
    return {key: contents(item) for key, item in vars(value).items()} if hasattr(value, "__dict__") else value


def operators(path):
    """Name, version and fused activation of each operator of the first subgraph."""
    model = unpacked(path)
    codes = [(model.operatorCodes[op.opcodeIndex], op.builtinOptions) for op in model.subgraphs[0].operators]
    return [
        (BUILTINS.get(code.builtinCode), code.version, getattr(options, "fusedActivationFunction", 0))
        for code, options in codes
    ]


def optimized(path, *options, name="out.tflite"):
    graft_json("opt", path, "-o", path.with_name(name), *options)
    return path.with_name(name)


def checked(path, *options, feed=None, runs=1):
    """Runs `graft opt`, and has LiteRT confirm the names and values of the outputs."""
    result = optimized(path, "--check", *options)
    feed = feed or feed_for(path)
    before, after = litert(path, feed, runs), litert(result, feed, runs)
    assert list(before) == list(after)
    assert_same(after.values(), before.values())
    return result


def assert_survives(path):
    assert contents(unpacked(optimized(path, "--passes", "none"))) == contents(unpacked(path))


def convolution(result, activation="NONE"):
    return call("Conv2D", "x w b", result, f"conv2d_options {{ activation: {activation} }}")


LAYER = IMAGE + weights("w", [3, 1, 1, 4]) + weights("b", [3])
NEEDLESS = graph(LAYER, tensor("one", values=1), tensor("t"), Y, convolution("t"), call("Mul", "t one"))
RELU = schema.ActivationFunctionType.RELU

"""TFLite and Circle models as graphs, judged by LiteRT and by its schema's own reader."""

import io
import zipfile
from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from judge import assert_close, graft, graft_json, graft_run
from test_recipes import MODELS, RECIPES, cook, dump, needs_corpus  # noqa: F401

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


FLOAT_CASES = {
    "conv": on_image(
        "Conv2D",
        "x w b",
        f"conv2d_options {{ {WINDOW} dilation_w_factor: 2 activation: RELU6 }}",
        weights("w", [5, 3, 2, 4]),
        weights("b", [5]),
    ),
    "grouped conv": on_image(
        "Conv2D", "x w b", "conv2d_options {}", weights("w", [6, 2, 3, 2]), weights("b", [6])
    ),
    "depthwise": on_image(
        "DepthwiseConv2D",
        "x w b",
        f"depthwiseconv2d_options {{ {WINDOW} depth_multiplier: 2 activation: RELU_N1_TO_1 }}",
        weights("w", [1, 3, 2, 8]),
        weights("b", [8]),
    ),
    "transposed same": transposed_convolution(14, 17, "padding: SAME stride_h: 2 stride_w: 3"),
    "transposed valid": transposed_convolution(16, 7, "padding: VALID stride_h: 2 activation: RELU"),
    "max pool": on_image(
        "MaxPool2D", "x", f"maxpool2d_options {{ {WINDOW} filter_height: 3 filter_width: 2 }}"
    ),
    "average pool": on_image(
        "AveragePool2D", "x", f"averagepool2d_options {{ {WINDOW} filter_height: 2 filter_width: 3 }}"
    ),
    "dense in rows": on_image("FullyConnected", "x w -", "fullyconnected_options {}", weights("w", [3, 12])),
    "dense keeping axes": on_image(
        "FullyConnected",
        "x w b",
        "fullyconnected_options { keep_num_dims: true activation: RELU }",
        weights("w", [3, 4]),
        weights("b", [3]),
    ),
    "matmul": on_image("BatchMatMul", "x w", "batch_matmul_options { adj_x: true }", weights("w", [6, 5])),
    "floor mod": on_image("FloorMod", "x k", "", weights("k", [4])),
    "mean": on_image("Mean", "x a", "mean_options { keep_dims: true }", integers("a", [1, -2, 1])),
    "l2": on_image("L2Normalize", "x", "l2norm_options {}"),
    "fake quant": on_image("FakeQuant", "x", "fakequant_options { min: -1.3 max: 5 num_bits: 5 }"),
    "mirror": on_image(
        "MirrorPad",
        "x p",
        "mirrorpad_options { mode: SYMMETRIC }",
        integers("p", [[0, 1], [2, 0], [1, 3], [0, 0]]),
    ),
    "slice": on_image(
        "Slice",
        "x b s",
        "",
        integers("b", [1, 2, 0, 1]),
        integers("s", [1, -1, 3, 2]),
        result=tensor("y", [1, 5, 3, 2]),
    ),
    "strided slice": on_image(
        "StridedSlice",
        "x b e s",
        "strided_slice_options { end_mask: 2 shrink_axis_mask: 1 }",
        integers("b", [1, -2, 0]),
        integers("e", [2, 0, 5]),
        integers("s", [1, -2, 3]),
    ),
    "reverse": on_image("ReverseV2", "x a", "", integers("a", [2])),
    "space to batch": on_image(
        "SpaceToBatchND", "x b p", "", integers("b", [2, 3]), integers("p", [[1, 0], [1, 2]])
    ),
    "depth to space": on_image("DepthToSpace", "x", "depth_to_space_options { block_size: 2 }"),
    "pack": on_image("Pack", "x x", "pack_options { values_count: 2 axis: -2 }"),
    "split": graph(
        IMAGE,
        integers("s", [2, -1, 1]),
        integers("a", 1),
        *map(tensor, ["unused", "y", "z"]),
        call("SplitV", "x s a", "unused y z", "split_v_options { num_splits: 3 }"),
        outputs="z y",
    ),
    "unpack": graph(
        IMAGE, Y, tensor("z"), call("Unpack", "x", "y z", "unpack_options { num: 2 axis: 0 }"), outputs="y z"
    ),
    **{
        f"{kind} {option}": on_image(kind, "x s", f"{block} {{ {option} }}", integers("s", [12, 4]))
        for kind, block, options in [
            ("ResizeBilinear", "resize_bilinear_options", ["", "align_corners", "half_pixel_centers"]),
            (
                "ResizeNearestNeighbor",
                "resize_nearest_neighbor_options",
                ["", "align_corners", "half_pixel_centers"],
            ),
        ]
        for option in [name and f"{name}: true" for name in options]
    },
}

SAME_SCALE = {"scale": 0.043, "zero": 5}
INTEGER_CASES = {
    "conv": quantized(
        "Conv2D", "x w b", f"conv2d_options {{ {WINDOW} activation: RELU6 }}", *per_channel([5, 3, 3, 4], 0)
    ),
    "u8 conv": quantized(
        "Conv2D",
        "x w b",
        f"conv2d_options {{ {WINDOW} activation: RELU }}",
        weights("w", [5, 3, 3, 4], "UINT8", scale=0.004, zero=120),
        weights("b", [5], "INT32", scale=0.004 * 0.043),
        element="UINT8",
    ),
    "depthwise": quantized(
        "DepthwiseConv2D",
        "x w b",
        f"depthwiseconv2d_options {{ {WINDOW} depth_multiplier: 2 }}",
        *per_channel([1, 3, 3, 8], 3),
    ),
    "transposed": quantized(
        "TransposeConv",
        "s w x b",
        f"transpose_conv_options {{ {WINDOW} }}",
        integers("s", [2, 14, 6, 3]),
        *per_channel([3, 3, 3, 4], 0),
    ),
    "dense": quantized("FullyConnected", "x w b", "fullyconnected_options {}", *per_channel([9, 24], 0)),
    "add": quantized("Add", "x k", "add_options {}", weights("k", [6, 4], "INT8", scale=0.07, zero=-3)),
    "sub": quantized("Sub", "k x", "sub_options {}", weights("k", [6, 4], "INT8", scale=0.07, zero=-3)),
    "mul": quantized("Mul", "x k", "mul_options {}", weights("k", [4], "INT8", scale=0.02, zero=9)),
    "average pool": quantized(
        "AveragePool2D",
        "x",
        f"averagepool2d_options {{ {WINDOW} filter_height: 2 filter_width: 3 }}",
        **SAME_SCALE,
    ),
    "pad": quantized("Pad", "x p", "", integers("p", [[0, 0], [1, 2], [0, 1], [0, 0]]), **SAME_SCALE),
    "requantize": quantized("Quantize", "x", ""),
}

# LiteRT's kernels for these approximate in ways of their own.
NEARLY_INTEGER_CASES = {
    "softmax": quantized("Softmax", "x", "softmax_options { beta: 1 }", scale=1 / 256, zero=-128),
    "logistic": quantized("Logistic", "x", "", scale=1 / 256, zero=-128),
    "mean": quantized("Mean", "x a", "mean_options {}", integers("a", [1, 2]), scale=0.01),
    "hard swish": quantized("HardSwish", "x", ""),
}


def session_for(path):
    session = Interpreter(model_path=str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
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


def saved(folder, model, name="model.tflite"):
    """`model` is a recipe, bytes or an unpacked model."""
    if isinstance(model, schema.ModelT):
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        model = bytes(builder.Output())
    (folder / name).write_bytes(cook(model, Path(name).suffix[1:]) if isinstance(model, str) else model)
    return folder / name


def unpacked(source):
    return schema.ModelT.InitFromPackedBuf(
        source.read_bytes() if isinstance(source, Path) else cook(source), 0
    )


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


@pytest.mark.parametrize(
    ("recipe", "levels"),
    [
        pytest.param(recipe, levels, id=f"{family} {name}")
        for family, cases, levels in [
            ("f32", FLOAT_CASES, 0),
            ("int", INTEGER_CASES, 0),
            ("int", NEARLY_INTEGER_CASES, 1),
        ]
        for name, recipe in cases.items()
    ],
)
def test_an_operator_is_read_with_the_meaning_that_litert_gives_it(tmp_path, recipe, levels):
    path = saved(tmp_path, recipe)
    feed = feed_for(path)
    expected = list(litert(path, feed).values())
    assert len(np.unique(expected[0])) > 7
    assert_same(graft_run(path, feed, tmp_path), expected, levels)
    assert_survives(path)
    assert graft_json("opt", path, "-o", tmp_path / "out.tflite", "--check")["check"]["complete"]
    assert_same(litert(tmp_path / "out.tflite", feed).values(), expected)


def convolution(result, activation="NONE"):
    return call("Conv2D", "x w b", result, f"conv2d_options {{ activation: {activation} }}")


LAYER = IMAGE + weights("w", [3, 1, 1, 4]) + weights("b", [3])
RELU = schema.ActivationFunctionType.RELU


def test_an_activation_is_parted_from_a_producer_that_gains_users(tmp_path):
    recipe = graph(LAYER, Y, tensor("z"), convolution("y", "RELU6"), convolution("z"), outputs="y z")
    result = checked(saved(tmp_path, recipe), "--passes", "EliminateDuplicates")
    assert operators(result) == [("CONV_2D", 1, 0), ("RELU6", 1, 0)]


def test_an_activation_outlives_its_producer(tmp_path):
    recipe = on_image("Add", "x k", "add_options { activation: RELU }", tensor("k", values=0))
    result = checked(saved(tmp_path, recipe))
    assert operators(result) == [("RELU", 1, 0)]
    model = unpacked(result)
    assert [entry.name for entry in model.subgraphs[0].tensors] == [b"x", b"y"]
    assert all(buffer.data is None for buffer in model.buffers)


def test_a_fused_tanh_is_left_alone(tmp_path):
    """LiteRT ignores it, so neither reading of the file may be built in."""
    path = saved(tmp_path, on_image("Add", "x k", "add_options { activation: TANH }", tensor("k", values=0)))
    feed = feed_for(path)
    assert_same(litert(path, feed).values(), feed.values())
    assert contents(unpacked(optimized(path))) == contents(unpacked(path))


def test_new_operators_have_the_version_that_their_features_need(tmp_path):
    recipe = graph(
        IMAGE,
        integers("s", [2, 7, 6, 3]),
        weights("w", [3, 1, 1, 4]),
        weights("k", [3]),
        *map(tensor, "tuy"),
        call("TransposeConv", "s w x", "t", "transpose_conv_options {}"),
        call("Add", "t k", "u", "add_options {}"),
        call("ReLU", "u"),
    )
    path = saved(tmp_path, recipe)
    assert operators(checked(path, "--disable", "FuseActivation")) == [
        ("TRANSPOSE_CONV", 3, 0),
        ("RELU", 1, 0),
    ]
    assert operators(checked(path)) == [("TRANSPOSE_CONV", 4, RELU)]


def test_a_convolution_without_a_bias_gets_one_when_it_is_rewritten(tmp_path):
    def scaled(bias):
        layer = call("Conv2D", f"x w {bias}", "t", "conv2d_options {}")
        constants = weights("w", [3, 1, 1, 4]), tensor("b", [3], values=0), weights("k", [3])
        return graph(IMAGE, *constants, tensor("t"), Y, layer, call("Mul", "t k", "y", "mul_options {}"))

    with_zeros = saved(tmp_path, scaled("b"), "zeros.tflite")
    result = optimized(saved(tmp_path, scaled("-")))
    assert operators(result) == [("CONV_2D", 1, 0)]
    feed = feed_for(with_zeros)
    assert_same(litert(result, feed).values(), litert(with_zeros, feed).values())


@pytest.mark.parametrize("signature", ["", "shape_signature { dim: [-1, -1, 6, 4] }"])
def test_outputs_keep_their_names_and_signatures(tmp_path, signature):
    """One becomes the input, one a constant, and two the same value."""
    recipe = graph(
        tensor("x", [2, 7, 6, 4], more=signature),
        tensor("one", values=1),
        *map(tensor, ["same", "fixed", "first", "second"]),
        call("Mul", "x one", "same", "mul_options {}"),
        call("Neg", "one", "fixed"),
        call("Abs", "x", "first"),
        call("Abs", "x", "second"),
        'signature_def { signature_key: "serve" inputs { name: "in" tensor: "x" }',
        *(f'outputs {{ name: "{name.upper()}" tensor: "{name}" }}' for name in ["second", "same", "fixed"]),
        "}",
        outputs="same fixed first second",
    )
    result = checked(saved(tmp_path, recipe))
    assert not {"MUL", "NEG"} & {name for name, _, _ in operators(result)}
    x = np.random.default_rng(1).normal(size=[3, 2, 6, 4] if signature else [2, 7, 6, 4]).astype(np.float32)
    outputs = session_for(result).get_signature_runner("serve")(**{"in": x})
    assert_same([outputs[name] for name in ["SAME", "SECOND", "FIXED"]], [x, abs(x), np.float32([-1])])


def test_a_dynamic_size_is_not_folded(tmp_path):
    recipe = graph(
        tensor("x", [1, 6, 4], more="shape_signature { dim: [-1, 6, 4] }"),
        *(tensor(name, shape, "INT32") for name, shape in [("shape", [3]), ("batch", []), ("target", [2])]),
        *(integers(name, value) for name, value in [("0", [0]), ("1", [1]), ("rest", 24)]),
        tensor("y", [1, 24], more="shape_signature { dim: [-1, 24] }"),
        call("Shape", "x", "shape", "shape_options {}"),
        call("StridedSlice", "shape 0 1 1", "batch", "strided_slice_options { shrink_axis_mask: 1 }"),
        call("Pack", "batch rest", "target", "pack_options { values_count: 2 }"),
        call("Reshape", "x target"),
    )
    path = saved(tmp_path, recipe)
    feed = {"x": np.arange(120, dtype=np.float32).reshape(5, 6, 4)}
    result = checked(path, feed=feed)
    assert [name for name, _, _ in operators(result)] == ["RESHAPE"]
    assert list(session_for(result).get_output_details()[0]["shape_signature"]) == [-1, 24]
    assert_same(graft_run(path, feed, tmp_path), [feed["x"].reshape(5, 24)])


def test_a_fixed_input_shape_reaches_every_tensor(tmp_path):
    def batched(name, channels):
        return tensor(name, [1, 7, 6, channels], more=f"shape_signature {{ dim: [-1, 7, 6, {channels}] }}")

    layer = weights("w", [3, 1, 1, 4]), weights("b", [3]), convolution("y", "RELU")
    path = saved(tmp_path, graph(batched("x", 4), batched("y", 3), *layer))
    tensors = unpacked(optimized(path, "--input-shape", "x=5,7,6,4")).subgraphs[0].tensors
    assert [(list(entry.shape), entry.shapeSignature) for entry in tensors[:2]] == [
        ([5, 7, 6, 4], None),
        ([5, 7, 6, 3], None),
    ]


def test_8_bit_weights_on_floats_differ_from_litert_only_by_its_rounding_of_the_input(tmp_path):
    constants = weights("w", [9, 24], "INT8", scale=0.01), weights("b", [9])
    path = saved(tmp_path, on_image("FullyConnected", "x w b", "fullyconnected_options {}", *constants))
    feed = feed_for(path)
    assert_close(graft_run(path, feed, tmp_path), litert(path, feed).values(), 0.02)
    assert contents(unpacked(checked(path))) == contents(unpacked(path))


def test_the_stand_in_size_of_an_unknown_operator_is_not_believed(tmp_path):
    recipe = graph(
        tensor("x", [5], "BOOL"),
        tensor("places", [1, 1], "INT64"),
        tensor("y", [2], "INT32"),
        call("Where", "x", "places"),
        call("Shape", "places", "y", "shape_options {}"),
    )
    checked(saved(tmp_path, recipe))


def test_no_rule_for_integers_touches_a_quantised_operator(tmp_path):
    """A stored 0 is not zero here, and equal bytes under two scales are two constants."""
    constants = [
        tensor(name, [4], "INT8", 0, scale=scale, zero=-20) for name, scale in [("k", 0.1), ("l", 0.03)]
    ]
    middle = tensor("t", kind="INT8", scale=0.043, zero=5)
    recipe = quantized(
        "Add", "t l", "add_options {}", *constants, middle, call("Add", "x k", "t", "add_options {}")
    )
    path = saved(tmp_path, recipe)
    assert contents(unpacked(checked(path))) == contents(unpacked(path))


def test_a_folded_quantised_constant_keeps_its_scale(tmp_path):
    constants = weights("k", [4, 6], "INT8", scale=0.07, zero=3), integers("order", [1, 0])
    turned = tensor("t", [6, 4], "INT8", scale=0.07, zero=3), call("Transpose", "k order", "t")
    result = checked(saved(tmp_path, quantized("Add", "x t", "add_options {}", *constants, *turned)))
    assert [name for name, _, _ in operators(result)] == ["ADD"]


def test_block_sparse_weights_are_made_whole_as_litert_does(tmp_path):
    rows = "dim_metadata { dense_size: 2 }"
    columns = """dim_metadata { format: SPARSE_CSR array_segments { dim: [0, 2, 3] type: INT32VEC }
                                array_indices { dim: [0, 2, 1] type: UINT8VEC } }"""
    levels = "traversal_order { dim: [0, 1, 2, 3] } block_map { dim: [0, 1] }"
    sparsity = f"sparsity {{ {levels} {rows} {columns} {rows} {rows} }}"
    recipe = graph(
        tensor("x", [4, 6]),
        tensor("s", [4, 6], values=range(1, 13), more=sparsity),
        tensor("d", [4, 6]),
        Y,
        call("Densify", "s", "d"),
        call("Add", "x d", "y", "add_options {}"),
    )
    path = saved(tmp_path, recipe)
    feed = feed_for(path)
    assert_same(graft_run(path, feed, tmp_path), litert(path, feed).values())
    assert_survives(path)


def test_a_transposed_convolution_may_ask_for_any_size(tmp_path):
    """Circle's runtimes allow what LiteRT does not: the result is cut off, or filled up with the bias."""
    recipe = graph(
        tensor("x", [1, 2, 2, 1]),
        integers("s", [1, 3, 5, 1]),
        tensor("w", [1, 2, 2, 1], values=[1, 2, 3, 4]),
        Y,
        call("TransposeConv", "s w x", "y", "transpose_conv_options { stride_h: 2 stride_w: 2 }"),
    )
    x = np.float32([[1, 10], [100, 1000]])
    expected = np.pad(np.kron(x, np.float32([[1, 2], [3, 4]]))[:3], [(0, 0), (0, 1)])
    actual = graft_run(saved(tmp_path, recipe, "model.circle"), {"x": x.reshape(1, 2, 2, 1)}, tmp_path)
    assert_same(actual, [expected.reshape(1, 3, 5, 1)])


def counter_model():
    """Gives a variable's value, and then adds the input to it. No output depends on the assignments."""
    adding = call("Mul", "x one", "same", "mul_options {}") + call("Add", "y same", "sum", "add_options {}")
    main = graph(*map(tensor, ["x", "handle", "y", "same", "sum"]), tensor("one", values=1), adding)
    start = f"graph {{ {tensor('handle')} {tensor('first', values=10)} }}"
    model = unpacked(main + start)

    def operator(name, inputs, outputs, options=None):
        code, result = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode, code.deprecatedBuiltinCode = getattr(schema.BuiltinOperator, name), 127
        result.opcodeIndex, result.inputs, result.outputs = len(model.operatorCodes), inputs, outputs
        if options:
            result.builtinOptions = options
            result.builtinOptionsType = getattr(schema.BuiltinOptions, type(options).__name__[:-1])
        model.operatorCodes.append(code)
        return result

    once, variable = schema.CallOnceOptionsT(), schema.VarHandleOptionsT()
    once.initSubgraphIndex, variable.sharedName = 1, "total"
    first, second = model.subgraphs
    first.tensors[1].type = second.tensors[0].type = schema.TensorType.RESOURCE
    first.operators = [
        operator("CALL_ONCE", [], [], once),
        operator("VAR_HANDLE", [], [1], variable),
        operator("READ_VARIABLE", [1], [2]),
        *first.operators,
        operator("ASSIGN_VARIABLE", [1, 4], []),
    ]
    second.operators = [operator("VAR_HANDLE", [], [0], variable), operator("ASSIGN_VARIABLE", [0, 1], [])]
    return model


def test_stateful_operators_stay_in_their_order(tmp_path):
    path = saved(tmp_path, counter_model())
    assert_survives(path)
    result = checked(path, runs=3)
    kept = ["CALL_ONCE", "VAR_HANDLE", "READ_VARIABLE", "ADD", "ASSIGN_VARIABLE"]
    assert [name for name, _, _ in operators(result)] == kept
    assert litert(result, {"x": np.float32([2])}, runs=3) == {"y": 14}


def test_subgraphs_custom_operators_and_odd_tensors_survive(tmp_path):
    branches = [
        f"graph {{ {graph(tensor('x', [3]), weights('k', [3]), Y, call(kind, 'x k'))} }}"
        for kind in ["Add", "Mul"]
    ]
    recipe = graph(
        tensor("unused", [2], values=[1, 2]),
        tensor("state", [3], more="is_variable: true"),
        tensor("words", [2], "STRING", ["a", "bc"]),
        tensor("flat", [1, 2], "STRING"),
        tensor("c", kind="BOOL"),
        *(tensor(name, [3]) for name in "xtuy"),
        call("If", "c u", "y", "if_options { then_subgraph_index: 1 else_subgraph_index: 2 }"),
        call("Reshape", "words", "flat", "reshape_options { new_shape: [1, 2] }"),
        call("Add", "x state", "t", "add_options {}"),
        call("Custom", "t t", "u", 'custom_code: "AddV2"'),
        inputs="x c",
        outputs="y flat x y",
    )
    path = saved(tmp_path, recipe + "".join(branches))
    assert_survives(path)
    counts = graft_json("opt", path, "-o", tmp_path / "out.tflite")
    assert (counts["nodes_before"], counts["nodes_after"]) == (6, 6)
    assert b"unused" not in [entry.name for entry in unpacked(tmp_path / "out.tflite").subgraphs[0].tensors]


def with_metadata(recipe, *keys):
    model = unpacked(recipe)
    model.metadata = []
    for key in keys:
        entry, buffer = schema.MetadataT(), schema.BufferT()
        entry.name, entry.buffer, buffer.data = key, len(model.buffers), list(key.encode())
        model.metadata.append(entry)
        model.buffers.append(buffer)
    return model


NEEDLESS = graph(LAYER, tensor("one", values=1), tensor("t"), Y, convolution("t"), call("Mul", "t one"))


def test_metadata_and_attached_files_survive_unless_they_number_tensors(tmp_path):
    path = saved(tmp_path, with_metadata(NEEDLESS, "OfflineMemoryAllocation", "TFLITE_METADATA"))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
        archive.writestr("vocabulary.txt", "a")
    assert_survives(path)
    result = checked(path)
    model = unpacked(result)
    kept = [(entry.name, bytes(model.buffers[entry.buffer].data)) for entry in model.metadata]
    assert kept == [(b"TFLITE_METADATA", b"TFLITE_METADATA")]
    with zipfile.ZipFile(io.BytesIO(result.read_bytes())) as archive:
        assert (archive.read("labels.txt"), archive.read("vocabulary.txt")) == (b"cat\ndog\n", b"a")


def test_weights_outside_the_flatbuffer_are_read_and_written(tmp_path):
    result = checked(saved(tmp_path, NEEDLESS + "ext_offset: true"))
    assert operators(result) == [("CONV_2D", 1, 0)]


def test_tflite_becomes_the_circle_that_cooking_gives(tmp_path):
    recipe = INTEGER_CASES["conv"]
    result = optimized(saved(tmp_path, recipe), "--passes", "none", name="out.circle")
    assert result.read_bytes()[4:8] == b"CIR0"
    direct = unpacked(saved(tmp_path, recipe, "direct.circle"))
    assert contents(unpacked(result).subgraphs) == contents(direct.subgraphs)


def test_circle_s_own_operators_compute_their_definitions(tmp_path):
    x = np.random.default_rng(1).normal(size=[2, 7, 6, 4]).astype(np.float32)
    a, b = np.float32([1, -2, 3, 0.5]), np.float32([4, 0, -1, 2])
    centred = x - x.mean((1, 2), keepdims=True)
    for kind, inputs, options, expected in [
        (
            "InstanceNorm",
            "x a b",
            "instance_norm_options { epsilon: 0.25 }",
            centred / np.sqrt(x.var((1, 2), keepdims=True) + 0.25) * a + b,
        ),
        (
            "RmsNorm",
            "x a",
            "rms_norm_options { epsilon: 0.25 }",
            x / np.sqrt((x * x).mean(-1, keepdims=True) + 0.25) * a,
        ),
        ("RoPE", "x a b", "rope_options {}", x * b + np.concatenate([-x[..., 2:], x[..., :2]], -1) * a),
    ]:
        recipe = on_image(kind, inputs, options, tensor("a", [4], values=a), tensor("b", [4], values=b))
        assert_same(
            graft_run(saved(tmp_path, recipe, "model.circle"), {"x": x}, tmp_path), [expected], message=kind
        )


def short_weights():
    model = unpacked(NEEDLESS)
    buffer = model.buffers[model.subgraphs[0].tensors[1].buffer]
    buffer.data = buffer.data[:-4]
    return model


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"", "the file is empty"),
        (lambda: b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        (lambda: cook(NEEDLESS)[:200], "damaged or cut short"),
        (schema.ModelT, "the model has no subgraph"),
        (short_weights, "tensor 1 'w': a tensor of f32[3,1,1,4] takes 48 bytes, but has 44"),
        (lambda: graph(IMAGE, Y, tensor("t"), call("Neg", "t"), call("Abs", "y", "t")), "its own result"),
    ],
)
def test_a_bad_file_gets_one_line(tmp_path, make, message):
    result = graft("opt", saved(tmp_path, make()), "-o", tmp_path / "out.tflite")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "model.tflite: " in result.stderr
    assert message in result.stderr
    assert not (tmp_path / "out.tflite").exists()


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """The public recipes, cooked, and the real models."""
    folder = tmp_path_factory.mktemp("corpus")
    recipes = sorted(RECIPES.glob("*/*/test.recipe"))
    cooked = [
        saved(folder, cook(p.read_bytes(), p.parts[-3]), f"{p.parent.name}.{p.parts[-3]}") for p in recipes
    ]
    return cooked + sorted(MODELS.glob("*.tflite"))


@pytest.fixture(scope="module")
def runnable(corpus):
    """Path, inputs and outputs of each model that LiteRT runs."""
    runs = []
    for path in (path for path in corpus if path.suffix == ".tflite"):
        try:
            feed = feed_for(path)
            runs.append((path, feed, litert(path, feed)))
        except (RuntimeError, ValueError):
            continue
    assert len(runs) > 300
    return runs


@needs_corpus
def test_public_models_survive_a_round_trip(corpus, dump, tmp_path):  # noqa: F811
    for path in corpus:
        result = tmp_path / f"out{path.suffix}"
        graft_json("opt", path, "-o", result, "--passes", "none")
        assert dump.listing(result.read_bytes()) == dump.listing(path.read_bytes()), path.name


@needs_corpus
def test_litert_gets_the_same_from_optimized_public_models(runnable, tmp_path):
    for path, feed, expected in runnable:
        graft_json("opt", path, "-o", tmp_path / "out.tflite", "--check")
        actual = litert(tmp_path / "out.tflite", feed)
        assert list(actual) == list(expected), path.name
        assert_same(actual.values(), expected.values(), message=path.name)


@needs_corpus
def test_graft_runs_public_models_as_litert_does(runnable, tmp_path):
    compared = set()
    for path, feed, expected in runnable:
        try:
            actual = graft_run(path, feed, tmp_path)
        except AssertionError as error:
            assert "there is no evaluator" in str(error), path.name
            continue
        assert_same(actual, expected.values(), 1, path.name)
        compared.add(path.stem)
    assert {"hello_world_float", "pretrainedResnet"} < compared
    assert len(compared) > 300


@needs_corpus
def test_person_detect_runs_exactly_as_in_litert(tmp_path):
    """LiteRT takes it only once its biases name an axis that they have. The copy outputs every layer."""
    model = unpacked(MODELS / "person_detect.tflite")
    (main,) = model.subgraphs
    for bias in (entry for entry in main.tensors if len(entry.shape) == 1 and entry.quantization):
        bias.quantization.quantizedDimension = 0
    main.outputs = [operator.outputs[0] for operator in main.operators]
    mended = saved(tmp_path, model)
    feed = feed_for(mended)
    *layers, scores = litert(mended, feed).values()
    assert_same(graft_run(mended, feed, tmp_path)[:-1], layers)
    assert_same(graft_run(MODELS / "person_detect.tflite", feed, tmp_path), [scores], 1)
    checked(mended)

"""graft's tables of the TFLite schema, against the schema of the installed LiteRT."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from judge import assert_refused, graft
from tflite_graphs import (
    BUILTINS,
    NEEDLESS,
    Y,
    add_operator,
    assert_same,
    call,
    contents,
    feed_for,
    graph,
    litert,
    operators,
    optimized,
    saved,
    tensor,
    unpacked,
    weights,
)

UNIONS = {
    "builtinOptions": schema.BuiltinOptions,
    "builtinOptions2": schema.BuiltinOptions2,
    "details": schema.QuantizationDetails,
    "arraySegments": schema.SparseIndexVector,
    "arrayIndices": schema.SparseIndexVector,
}
# A field that graft takes to be narrower loses the upper bytes of these.
SCALARS = {
    "Bool": True,
    "Int8": -77,
    "Uint8": 177,
    "Uint16": 0x8102,
    "Int32": -0x1020304,
    "Uint32": 0x81020304,
    "Int64": -0x102030405060708,
    "Uint64": 0x102030405060708,
    "Float32": 1.25,
}


def members(enum):
    return {name: number for name, number in vars(enum).items() if name[0] != "_" and name != "NONE"}


def filled(name, variant=0):
    """The table with a value in every field, its own tables' too. `variant` picks the unions' members."""
    table = getattr(schema, name + "T")()
    unpacking = inspect.getsource(type(table)._UnPack)
    for number, field in enumerate(vars(table)):
        accessor = field[0].upper() + field[1:]
        if field in UNIONS:
            choices = list(members(UNIONS[field]).items())
            member, tag = choices[variant % len(choices)]
            setattr(table, field, filled(member, variant))
            setattr(table, field + "Type", tag)
            continue
        is_vector = hasattr(getattr(schema, name), accessor + "Length")
        child = re.search(rf"(\w+)T\.InitFromObj\(\w+\.{accessor}\(", unpacking)
        reading = inspect.getsource(getattr(getattr(schema, name), accessor))
        kind = re.search(r"Get\(flatbuffers.number_types.(\w+)Flags", reading)
        if child:
            value = filled(child[1], variant)
        elif not kind:
            value = field.encode()
        elif kind[1] == "Bool":
            value = not getattr(table, field)
        else:
            value = SCALARS[kind[1]] + number
        setattr(table, field, [value] * 3 if is_vector else value)
    return table


def full_model():
    """Every table and field, in a subgraph that graft only copies. Only indices are kept in range."""
    model, needless = filled("Model"), unpacked(NEEDLESS)
    extra = model.subgraphs[0]
    extra.inputs, extra.outputs = [0], [1]
    extra.tensors = [filled("Tensor", variant) for variant in range(len(members(UNIONS["details"])))]
    extra.operators = [filled("Operator", variant) for variant in range(len(members(schema.BuiltinOptions)))]
    for operator in extra.operators:
        operator.inputs, operator.outputs, operator.intermediates = [0], [1], [2]
        operator.opcodeIndex = len(needless.operatorCodes)
        operator.largeCustomOptionsOffset = 1
    for user in extra.tensors + model.metadata:
        user.buffer = len(needless.buffers)
    model.buffers[0].offset = 1
    model.metadataBuffer = [1]
    model.subgraphs = [*needless.subgraphs, extra]
    model.buffers = needless.buffers + model.buffers
    model.operatorCodes = needless.operatorCodes + model.operatorCodes
    return model


def tables_in(value):
    if isinstance(value, list):
        return {name for item in value for name in tables_in(item)}
    return {type(value).__name__, *tables_in(list(vars(value).values()))} if hasattr(value, "Pack") else set()


def test_every_field_of_every_table_survives(tmp_path):
    model = full_model()
    assert tables_in(model) == {name for name, kind in vars(schema).items() if hasattr(kind, "Pack")}
    # graft copies a file with fields that it lacks only if nothing changes, and here the weights are dropped.
    model.subgraphs[0].tensors.append(model.subgraphs[0].tensors[1])
    path = saved(tmp_path, model)
    before, after = unpacked(path), unpacked(optimized(path))
    assert len(after.subgraphs[0].operators) == 1
    for each in before, after:
        for user in each.subgraphs[1].tensors + each.metadata:
            user.buffer = each.buffers[user.buffer]
        for operator in each.subgraphs[1].operators:
            operator.opcodeIndex = each.operatorCodes[operator.opcodeIndex]
        each.subgraphs[0] = each.buffers = each.operatorCodes = each.metadataBuffer = None
    assert contents(after) == contents(before)


def test_every_default_and_name_of_a_field_is_the_schema_s():
    """No file can show these, so this reads the descriptions themselves."""
    folder = Path(__file__).parents[2] / "include/graft/formats/tflite/detail"
    text = "".join(path.read_text() for path in sorted(folder.glob("*.hpp")))
    text = text.replace("int32_type", str(schema.TensorType.INT32))
    shared = dict(re.findall(r"constexpr Field (\w+) =\s*([^;]+);", text))
    lists = dict(re.findall(r"constexpr Field (\w+)\[\d*\] =\s*\{([^;]+)\};", text))
    described = {name: lists.get(fields) for name, fields in re.findall(r'"([A-Z]\w+)", (\w+)[<}]', text)}
    for name in tables_in(full_model()):
        fields = re.sub(
            r'(?<!")\b\w+\b', lambda word: shared.get(word[0], word[0]), described.get(name[:-1], "")
        )
        found = re.findall(r'(?<!recipes)\("(\w+)"(?:, Names::\w+)?(?:, (-?\d+)\))?', fields)
        defaults = {field.replace("_", ""): int(default or 0) for field, default in found}
        expected = {field.lower(): value or 0 for field, value in vars(getattr(schema, name)()).items()}
        assert [item for item in defaults.items() if item[0] in expected] == list(expected.items()), name


def test_every_operator_has_the_schema_s_name(tmp_path):
    model = unpacked(graph(tensor("x"), outputs="x"))
    for name in BUILTINS.values():
        add_operator(model, name, [], [])
    model.operatorCodes[schema.BuiltinOperator.CUSTOM].customCode = "acme"
    shown = graft("show", saved(tmp_path, model)).stdout
    expected = ["acme" if name == "CUSTOM" else name for name in BUILTINS.values()]
    assert [word for word in re.findall(r"\w+", shown) if word in expected][-len(expected) :] == expected


@pytest.mark.parametrize("name", members(schema.TensorType))
def test_every_element_type_is_read_as_itself_or_as_unknown(tmp_path, name):
    model = unpacked(graph(tensor("x"), outputs="x"))
    model.subgraphs[0].tensors[0].type = getattr(schema.TensorType, name)
    if name in {"RESOURCE", "VARIANT", "INT2", "UINT4", "FLOAT8_E4M3FN", "FLOAT8_E5M2"}:
        short = "?"
    else:
        short = name.lower().replace("float", "f").replace("uint", "u").replace("int", "i")
    assert f" {short}[1]" in graft("show", saved(tmp_path, model)).stdout


def test_the_values_that_graft_acts_on_are_the_schema_s():
    for enum, field, names in [
        (schema.Padding, "conv2d_options { padding", "Conv2D"),
        (schema.ActivationFunctionType, "add_options { activation", "Add"),
        (schema.MirrorPadMode, "mirrorpad_options { mode", "MirrorPad"),
    ]:
        for name, number in members(enum).items():
            options = (
                unpacked(call(names, "", "", f"{field}: {name} }}")).subgraphs[0].operators[0].builtinOptions
            )
            assert next(iter(vars(options).values())) == number


def blockwise_model():
    parts = tensor("x", [1, 64]), tensor("w", [2, 64], "INT4", np.arange(128) % 7), tensor("one", values=1)
    scales = tensor("s", [2, 2], "FLOAT16", [1, 2, 3, 4])
    calls = call("Mul", "x one", "t"), call("FullyConnected", "t w -", "y", "fullyconnected_options {}")
    model = unpacked(graph(*parts, scales, tensor("t", [1, 64]), Y, *calls))
    levels = model.subgraphs[0].tensors[1].quantization = schema.QuantizationParametersT()
    levels.detailsType = schema.QuantizationDetails.BlockwiseQuantization
    levels.details = schema.BlockwiseQuantizationT(scales=3, zeroPoints=-1, blockSize=32, blockShape=[1, 32])
    return model


def test_a_block_shape_survives_and_circle_refuses_it(tmp_path):
    path = saved(tmp_path, blockwise_model())
    result = optimized(path)
    feed = feed_for(path)
    assert_same(litert(result, feed).values(), litert(path, feed).values())
    assert [name for name, _, _ in operators(result)] == ["FULLY_CONNECTED"]
    assert list(unpacked(result).subgraphs[0].tensors[1].quantization.details.blockShape) == [1, 32]
    refusal = graft("opt", path, "-o", tmp_path / "out.circle")
    assert_refused(refusal, 1, "circle has no BlockwiseQuantization.block_shape")


@pytest.mark.parametrize("slot", [1, 200])
def test_a_field_from_a_newer_schema_is_copied_or_refused(tmp_path, slot):
    class NewerOptions:
        def Pack(self, builder):
            builder.StartObject(slot + 1)
            builder.PrependInt32Slot(slot, 5, 0)
            return builder.EndObject()

    model = unpacked(graph(tensor("x"), weights("unused", [2]), Y, call("Mul", "x x", "y", "mul_options {}")))
    model.subgraphs[0].operators[0].builtinOptions = NewerOptions()
    path = saved(tmp_path, model)
    assert optimized(path, "--passes", "none").read_bytes() == path.read_bytes()
    assert_refused(graft("opt", path, "-o", path), 1, "of MulOptions, which is from a newer schema")
    assert_refused(graft("run", path), 1, "'MUL' with fields from a newer schema")
    assert "of MulOptions, which is from a newer schema" in graft("uncook", path, "-o", "-").stderr

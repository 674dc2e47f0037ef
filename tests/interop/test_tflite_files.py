"""What TFLite and Circle files hold besides their graphs survives, and bad files are refused."""

import io
import zipfile

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from judge import graft, graft_json, graft_run
from test_recipes import cook
from test_tflite_operators import INTEGER_CASES
from tflite_graphs import (
    IMAGE,
    NEEDLESS,
    Y,
    assert_same,
    assert_survives,
    call,
    checked,
    contents,
    graph,
    litert,
    metadata_of,
    on_image,
    operators,
    optimized,
    saved,
    tensor,
    unpacked,
    weights,
    with_metadata,
)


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


def test_metadata_and_attached_files_survive_unless_they_number_tensors(tmp_path):
    path = saved(tmp_path, with_metadata(NEEDLESS, OfflineMemoryAllocation=b"plan", TFLITE_METADATA=b"notes"))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
        archive.writestr("vocabulary.txt", "a")
    assert_survives(path)
    result = checked(path)
    assert metadata_of(result) == {"TFLITE_METADATA": b"notes"}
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

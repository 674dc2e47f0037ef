"""Metadata that speaks of a TFLite or Circle model's tensors and operators stays true when they change."""

import numpy as np
import pytest
from judge import assert_refused, graft
from tflite_graphs import (
    LAYER,
    NEEDLESS,
    add_operator,
    call,
    checked,
    contents,
    convolution,
    graph,
    metadata_of,
    operators,
    optimized,
    packed,
    saved,
    tensor,
    unpacked,
    with_metadata,
)


def words(*numbers):
    return np.int32(numbers).tobytes()


PLAN = words(1, 0, 3, 0, 16, 32)
PLANNED = graph(
    *(tensor(name, [1, 4]) for name in "xty"),
    call("Tanh", "x", "t"),
    call("Add", "x t", "y", "add_options {}"),
)


@pytest.mark.parametrize("name", ["OfflineMemoryAllocation", "ONE_execution_plan_table"])
def test_a_plan_of_memory_lasts_only_while_the_sizes_do(tmp_path, name):
    path = saved(tmp_path, with_metadata(PLANNED, **{name: PLAN}))
    assert metadata_of(optimized(path)) == {name: PLAN}
    assert metadata_of(optimized(path, "--input-shape", "x=1,4")) == {name: PLAN}
    assert metadata_of(optimized(path, "--input-shape", "x=1,64")) == {}


@pytest.mark.parametrize(
    ("name", "cause"),
    [("OfflineMemoryAllocation", "'ethos-u' may rely on its"), ("COMPRESSION_METADATA", "compressed")],
)
def test_a_model_that_was_compiled_against_its_tensors_stays_as_it_is(tmp_path, name, cause):
    model = with_metadata(NEEDLESS + tensor("twin", values=1) + tensor("z") + 'output: "z"', **{name: PLAN})
    add_operator(model, "CUSTOM", [5, 6], [7])
    model.operatorCodes[-1].customCode = "ethos-u"
    model.subgraphs[0].tensors[0].shapeSignature = [-1, 7, 6, 4]
    path = saved(tmp_path, model)
    assert contents(unpacked(optimized(path))) == contents(unpacked(path))
    assert_refused(
        graft("opt", path, "-o", path, "--input-shape", "x=8,7,6,4"), 1, cause, "cannot be changed"
    )


HARD_SWISH = graph(
    *(tensor(name, [1, 4]) for name in "xabcy"),
    tensor("three", [], values=3),
    tensor("sixth", [], values=1 / 6),
    call("Add", "x three", "a", "add_options {}"),
    call("ReLU6", "a", "b"),
    call("Mul", "x b", "c", "mul_options {}"),
    call("Mul", "c sixth", "y", "mul_options {}"),
)


@pytest.mark.parametrize(("before", "after"), [("1.5.0", "1.15.0"), ("1.14.9", "1.15.0"), ("2.3.0", "2.3.0")])
def test_the_runtime_version_rises_to_what_new_operators_need(tmp_path, before, after):
    result = checked(
        saved(tmp_path, with_metadata(HARD_SWISH, min_runtime_version=before.encode().ljust(16, b"\0")))
    )
    assert operators(result) == [("HARD_SWISH", 1, 0)]
    assert metadata_of(result) == {"min_runtime_version": after.encode().ljust(16, b"\0")}


# Operator 0 goes, 2 to 4 become one new convolution, and 1 and 5 stay.
CHAIN = graph(
    LAYER.replace('"x"', '"in"'),
    tensor("one", values=1),
    tensor("two", values=2),
    *map(tensor, ["same", "x", "c", "d", "e", "y"]),
    call("Mul", "in one", "same", "mul_options {}"),
    call("Sin", "same", "x"),
    convolution("c"),
    call("Mul", "c two", "d", "mul_options {}"),
    call("ReLU", "d", "e"),
    call("Cos", "e"),
    inputs="in",
)


def test_tables_that_number_operators_get_the_new_numbers(tmp_path):
    sources = words(1, 10, 2) + b"a\0"
    model = with_metadata(
        CHAIN,
        ONE_source_table=sources,
        ONE_op_table=words(6, *(word for number in range(6) for word in (number, 1, 10 + number))),
        # Version, subgraphs, edges, and their doubled ends: 0 before 1, 1 before 3, 3 before 5.
        model_control_dependencies=bytes([1, 1, 3, 0, 2, 2, 6, 6, 10]),
    )
    for number, operator in enumerate(model.subgraphs[0].operators):
        operator.debugMetadataIndex = 20 + number
    data = packed(model)
    for name, identifier in ("model.tflite", b"TFL3"), ("model.circle", b"CIR0"):
        result = optimized(saved(tmp_path, data[:4] + identifier + data[8:], name), name="out" + name[5:])
        assert [name for name, _, _ in operators(result)] == ["SIN", "CONV_2D", "COS"]
        assert metadata_of(result) == {
            "ONE_source_table": sources,
            "ONE_op_table": words(3, 0, 1, 11, 1, 3, 12, 13, 14, 2, 1, 15),
            "model_control_dependencies": bytes([1, 1, 1, 0, 4]),
        }
        assert [each.debugMetadataIndex for each in unpacked(result).subgraphs[0].operators] == [21, 24, 25]

"""A Session runs TFLite's variables, IF and WHILE as LiteRT does."""

import numpy as np
import pytest
from judge import assert_refused, graft
from tflite_builder import BOOL, F32, I8, I32, RESOURCE, Subgraph, judged, levels
from tflite_graphs import assert_survives, saved


def handle(g, name="memory"):
    return g.call("VAR_HANDLE", [], [g.tensor((), RESOURCE)], "VarHandle", container="", sharedName=name)


def read(g, variable, *kind, **fields):
    return g.call("READ_VARIABLE", [variable], [g.tensor(*kind, **fields)])


def assign(g, variable, value):
    g.call("ASSIGN_VARIABLE", [variable, value], [])


def start_with(main, make):
    once = Subgraph(main)
    assign(once, handle(once), make(once))
    main.call("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=once.number)


def joined(g, parts, axis=0, result=None):
    return g.call("CONCATENATION", parts, result, "Concatenation", axis=axis)


def added(g, a, b, kind=F32):
    return g.call("ADD", [a, b], [g.tensor((), kind)], "Add")


def counting_to(main, limit, ports):
    """A condition on the first of a loop's values."""
    g = Subgraph(main)
    count, *_ = [g.input(*port) for port in ports]
    return g.gives(g.call("LESS", [count, g.constant(limit)], [g.tensor((), BOOL)]))


def repeated(g, condition, body, operands, ports):
    results = [g.tensor(*port) for port in ports]
    g.call(
        "WHILE", operands, results, "While", condSubgraphIndex=condition.number, bodySubgraphIndex=body.number
    )
    return results


def chosen(g, then, otherwise, operands, results=None):
    return g.call(
        "IF", operands, results, "If", thenSubgraphIndex=then.number, elseSubgraphIndex=otherwise.number
    )


@pytest.mark.parametrize("start", ["constant", "computed"])
def test_a_streaming_window(start, tmp_path):
    g = Subgraph()
    start_with(
        g, lambda once: once.weights(3, 4) if start == "constant" else once.call("NEG", [once.weights(3, 4)])
    )
    memory = handle(g)
    window = joined(g, [read(g, memory, [3, 4]), g.input([1, 4])])
    assign(g, memory, g.call("SLICE", [window, g.constant([1, 0]), g.constant([3, 4])]))
    y = g.call("FULLY_CONNECTED", [window, g.weights(2, 4), None], None, "FullyConnected")
    judged(g.gives(y, read(g, handle(g), [3, 4])), tmp_path)
    assert_survives(tmp_path / "model.tflite")


@pytest.mark.parametrize(
    "start",
    [
        lambda g: g.constant([[5, -7, 90]], "int8", quantization=levels(0.1)),
        lambda g: g.constant([[5, -7, 90]], "int8", quantization=levels(0.3)),
        lambda g: g.call("QUANTIZE", [g.weights(1, 3)], [g.tensor([1, 3], I8, quantization=levels(0.1))]),
    ],
    ids=["same scale", "other scale", "computed"],
)
def test_a_variable_of_8_bits_keeps_its_bytes(start, tmp_path):
    g = Subgraph()
    start_with(g, start)
    memory, scale = handle(g), {"quantization": levels(0.1)}
    y = g.tensor([1, 3], I8, **scale)
    g.call("ADD", [read(g, memory, [1, 3], I8, **scale), g.input([1, 3], I8, **scale)], [y], "Add")
    assign(g, memory, y)
    judged(g.gives(y), tmp_path)


def test_a_variable_that_grows(tmp_path):
    g = Subgraph()
    start_with(g, lambda once: once.weights(1, 4))
    memory = handle(g)
    longer = joined(g, [read(g, memory), g.input([2, 4])])
    assign(g, memory, longer)
    judged(g.gives(longer), tmp_path)


@pytest.mark.parametrize("condition", [False, True])
def test_a_branch_that_changes_a_variable(condition, tmp_path):
    g = Subgraph()
    start_with(g, lambda once: once.weights(4))
    then, otherwise = Subgraph(g), Subgraph(g)
    x = then.input([4])
    assign(then, handle(then), added(then, read(then, handle(then), [4]), x))
    then.gives(then.call("NEG", [x]))
    otherwise.gives(joined(otherwise, [otherwise.input([4])] * 2))
    y = chosen(g, then, otherwise, [g.input([1], BOOL), g.input([4])])
    judged(g.gives(y, read(g, handle(g), [4])), tmp_path, [np.array([condition])])


@pytest.mark.parametrize("first", [0, 9])
def test_a_loop_that_changes_a_variable(first, tmp_path):
    g = Subgraph()
    start_with(g, lambda once: once.weights(4))
    ports = [((), I32), ([4], F32)]
    body = Subgraph(g)
    count, x = (body.input(*port) for port in ports)
    assign(body, handle(body), added(body, read(body, handle(body), [4]), x))
    body.gives(added(body, count, body.constant(1), I32), body.call("TANH", [x]))
    results = repeated(g, counting_to(g, 3, ports), body, [g.input((), I32), g.input([4])], ports)
    judged(g.gives(*results, read(g, handle(g), [4])), tmp_path, [np.int32(first)])


def put_by_slices(g, table, row, count):
    """As the converter writes TensorListSetItem."""
    listed = g.call("RESHAPE", [count, g.constant([1])], [g.tensor([1], I32)])
    sizes = joined(g, [listed, g.constant([-1, -1])], 0, [g.tensor([3], I32)])
    starts = joined(g, [added(g, listed, g.constant(1), I32), g.constant([0, 0])], 0, [g.tensor([3], I32)])
    before = g.call("SLICE", [table, g.constant([0, 0, 0]), sizes])
    return joined(g, [before, row, g.call("SLICE", [table, starts, g.constant([-1] * 3)])])


def put_by_update(g, table, row, count):
    zero = g.constant(0)
    starts = g.call("PACK", [count, zero, zero], [g.tensor([3], I32)], "Pack", valuesCount=3)
    return g.call("DYNAMIC_UPDATE_SLICE", [table, row, starts])


@pytest.mark.parametrize("put", [put_by_slices, put_by_update])
def test_a_recurrent_layer_as_a_loop(put, tmp_path):
    g = Subgraph()
    ports = [((), I32), ([2, 4], F32), ([5, 2, 4], F32), ([5, 2, 4], F32), ([4, 4], F32)]
    body = Subgraph(g)
    count, state, table, steps, weights = (body.input(*port) for port in ports)
    product = body.call("FULLY_CONNECTED", [state, weights, None], None, "FullyConnected")
    state = body.call("TANH", [added(body, product, body.call("GATHER", [steps, count], None, "Gather"))])
    table = put(body, table, body.call("EXPAND_DIMS", [state, body.constant(0)]), count)
    body.gives(added(body, count, body.constant(1), I32), state, table, steps, weights)
    x = g.input([5, 2, 4])
    operands = [g.constant(0), g.weights(2, 4), g.call("ZEROS_LIKE", [x]), x, g.weights(4, 4)]
    calls = judged(g.gives(*repeated(g, counting_to(g, 5, ports), body, operands, ports)[:3]), tmp_path)
    assert put is put_by_slices or "plain" not in dict(calls).values()


def test_a_branch_in_a_loop_whose_value_grows(tmp_path):
    g = Subgraph()
    ports = [((), I32), ([2], F32)]
    then, otherwise, body = Subgraph(g), Subgraph(g), Subgraph(g)
    then.gives(joined(then, [then.input([2]), then.weights(1)]))
    otherwise.gives(otherwise.call("NEG", [otherwise.input([2])]))
    count, x = (body.input(*port) for port in ports)
    is_early = body.call("LESS", [count, body.constant(2)], [body.tensor((), BOOL)])
    body.gives(added(body, count, body.constant(1), I32), chosen(body, then, otherwise, [is_early, x]))
    judged(
        g.gives(*repeated(g, counting_to(g, 5, ports), body, [g.constant(0), g.input([2])], ports)), tmp_path
    )


def test_a_greedy_decoder_whose_variable_goes_round_the_loop_as_a_handle(tmp_path):
    g = Subgraph()
    start_with(g, lambda once: once.constant([2]))
    ports = [((), I32), ((), RESOURCE), ([6, 6], F32)]
    body = Subgraph(g)
    count, memory, table = (body.input(*port) for port in ports)
    scores = body.call("GATHER", [table, read(body, memory, [1], I32)], None, "Gather")
    best = body.call("ARG_MAX", [scores, body.constant(1)], [body.tensor([1], I32)], "ArgMax", outputType=I32)
    assign(body, memory, best)
    body.gives(added(body, count, body.constant(1), I32), memory, table)
    repeated(g, counting_to(g, 3, ports), body, [g.constant(0), handle(g), g.input([6, 6])], ports)
    judged(g.gives(read(g, handle(g), [1], I32)), tmp_path)


@pytest.mark.parametrize("starts", [[1, 2, 0], [7, -3, 1]])
@pytest.mark.parametrize("sizes", [[2, 2, 4], [1, 3, 2]])
def test_an_update_is_moved_until_it_fits(sizes, starts, tmp_path):
    g = Subgraph()
    where = g.input([3], I32)
    y = g.call("DYNAMIC_UPDATE_SLICE", [g.input([4, 5, 4]), g.input(sizes), where])
    judged(g.gives(y), tmp_path, [np.int32(starts)])


def test_what_cannot_run_is_refused_with_the_cause(tmp_path):
    def refusal(g):
        return graft("run", saved(tmp_path, g.model))

    g = Subgraph()
    g.gives(added(g, read(g, handle(g)), g.input([1])))
    assert_refused(refusal(g), 1, "'READ_VARIABLE' on a variable that may have no value yet")

    g = Subgraph()
    g.gives(chosen(g, g, g, [g.input([1], BOOL)] * 2))
    assert_refused(refusal(g), 1, "'IF' with a subgraph that calls itself")

    g = Subgraph()
    branch = Subgraph(g)
    branch.gives(branch.call("MATRIX_DIAG", [branch.input([2])]))
    g.gives(chosen(g, branch, branch, [g.input([1], BOOL), g.input([2])]))
    assert_refused(refusal(g), 1, "'MATRIX_DIAG'")

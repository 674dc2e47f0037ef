"""A Session runs TFLite's recurrent layers as LiteRT does."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from judge import assert_close, assert_refused, graft
from tflite_builder import I8, I32, Subgraph, judged, levels, run_by_both
from tflite_graphs import assert_same, assert_survives, saved

NONE, RELU, RELU6, TANH = 0, 1, 3, 4
BATCH, STEPS, DEPTH, CELLS, PROJECTED = 2, 7, 5, 6, 3


def sequence(g, time_major, depth=DEPTH):
    return g.input([STEPS, BATCH, depth] if time_major else [BATCH, STEPS, depth])


def state(g, size):
    return g.tensor([BATCH, size], isVariable=True)


def for_gates(parts, make, count=4):
    return [None if gate == 0 and "coupled" in parts else make() for gate in range(count)]


def lstm_operands(g, parts, depth=DEPTH):
    """The weights, and the states."""
    hybrid, size = "hybrid" in parts, PROJECTED if "projection" in parts else CELLS
    operands = for_gates(parts, lambda: g.weights(CELLS, depth, hybrid=hybrid))
    operands += for_gates(parts, lambda: g.weights(CELLS, size, hybrid=hybrid))
    operands += for_gates(parts, lambda: g.weights(CELLS, hybrid=hybrid) if "peepholes" in parts else None, 3)
    operands += for_gates(parts, lambda: g.weights(CELLS))
    operands += [g.weights(size, CELLS, hybrid=hybrid), g.weights(size)] if size != CELLS else [None, None]
    return operands, [state(g, size), state(g, CELLS)]


def lstm(parts, time_major=None, **settings):
    """Of one step if `time_major` is None. The states are outputs too."""
    g = Subgraph()
    x = g.input([BATCH, DEPTH]) if time_major is None else sequence(g, time_major)
    operands, states = lstm_operands(g, parts)
    operands += states + (for_gates(parts, lambda: g.weights(CELLS)) if "norms" in parts else [])
    settings = {"fusedActivationFunction": TANH} | settings
    if time_major is None:
        y = g.call("LSTM", [x, *operands], options="LSTM", **settings)
    else:
        names = "UNIDIRECTIONAL_SEQUENCE_LSTM", [x, *operands], None, "UnidirectionalSequenceLSTM"
        y = g.call(*names, timeMajor=time_major, **settings)
    return g.gives(y, *(g.call("NEG", [one]) for one in states))


def is_on_the_recurrent_kernel(calls):
    return any("recurrent" in kernel for _, kernel in calls)


@pytest.mark.parametrize("time_major", [False, True])
@pytest.mark.parametrize(("parts", "clip"), [("", 0), ("", 0.7), ("", 10), ("coupled", 0)])
def test_a_usual_lstm_is_on_the_recurrent_kernel(parts, clip, time_major, tmp_path):
    calls = judged(lstm(parts, time_major, cellClip=clip), tmp_path)
    assert is_on_the_recurrent_kernel(calls)
    assert_survives(tmp_path / "model.tflite")


@pytest.mark.parametrize("time_major", [None, False, True])
@pytest.mark.parametrize(
    ("parts", "settings"),
    [
        ("", {"cellClip": 0.7}),
        ("", {"fusedActivationFunction": RELU6}),
        ("peepholes", {"cellClip": 0.7}),
        ("projection", {"projClip": 0.6}),
        ("norms", {}),
        ("coupled peepholes projection norms", {}),
    ],
    ids=str,
)
def test_each_part_of_an_lstm(parts, settings, time_major, tmp_path):
    calls = judged(lstm(parts, time_major, **settings), tmp_path)
    assert "plain" not in dict(calls).values()


@pytest.mark.parametrize("parts", ["hybrid", "hybrid peepholes projection"])
def test_a_hybrid_lstm_differs_only_by_litert_s_rounding(parts, tmp_path):
    assert_close(*run_by_both(lstm(parts, False, cellClip=10), tmp_path)[:2], 0.06)


@pytest.mark.parametrize("source", ["halves", "input"])
def test_a_clipped_lstm_whose_weights_are_no_plain_constants(source, tmp_path):
    g = lstm("", False, cellClip=0.7)
    layer = g.table.operators[0]
    if source == "input":
        layer.inputs[6] = g.input([CELLS, CELLS])
    else:
        halves = g.constant(g.random.normal(size=[CELLS, CELLS]), "float16")
        layer.inputs[6] = g.call("DEQUANTIZE", [halves], [g.tensor([CELLS, CELLS])])
        g.table.operators.insert(0, g.table.operators.pop())
    assert is_on_the_recurrent_kernel(judged(g, tmp_path)) == (source == "halves")


def test_a_state_that_is_dequantised_lasts_from_run_to_run(tmp_path):
    g = lstm("", False)
    for state in g.table.operators[0].inputs[18:20]:
        g.call("DEQUANTIZE", [g.constant(g.random.normal(size=[BATCH, CELLS]), "float16")], [state])
        g.table.operators.insert(0, g.table.operators.pop())
    judged(g, tmp_path)


@pytest.mark.parametrize(
    ("state", "output"), [((1 / 128, -3), (1 / 128, -3)), ((1 / 150, 9), (1 / 100, -12))]
)
def test_an_lstm_of_8_bits(state, output, tmp_path):
    g = Subgraph()
    hidden = levels(1 / 128, -3)
    x = g.input([BATCH, STEPS, DEPTH], I8, quantization=levels(0.02, 4))
    operands = [g.weights(CELLS, size, hybrid=True) for size in [DEPTH] * 4 + [CELLS] * 4] + [None] * 3
    biases = g.random.integers(-4000, 4000, (4, CELLS))
    operands += [g.constant(bias, quantization=levels(0.02 / 127)) for bias in biases] + [None] * 2
    operands.append(g.tensor([BATCH, CELLS], I8, isVariable=True, quantization=levels(*state)))
    operands.append(
        g.tensor([BATCH, CELLS], schema.TensorType.INT16, isVariable=True, quantization=levels(2**-12))
    )
    y = g.tensor([BATCH, STEPS, CELLS], I8, quantization=levels(*output))
    names = "UNIDIRECTIONAL_SEQUENCE_LSTM", [x, *operands, *[None] * 4], [y], "UnidirectionalSequenceLSTM"
    g.call(*names, fusedActivationFunction=TANH, cellClip=10)
    g.table.operators[0].intermediates = [g.tensor([0], I8, quantization=hidden) for _ in range(5)]
    actual, expected, _ = run_by_both(g.gives(y), tmp_path)
    assert len(np.unique(expected[0])) > 30
    assert_same(actual, expected, 2)


BOTH_WAYS = pytest.mark.parametrize(
    ("time_major", "merges", "further"),
    [(True, True, ""), (False, False, ""), (False, False, "weights"), (True, False, "input")],
)


@BOTH_WAYS
@pytest.mark.parametrize("parts", ["", "coupled peepholes projection"])
def test_an_lstm_in_both_directions(parts, time_major, merges, further, tmp_path):
    g = Subgraph()
    x = sequence(g, time_major)
    (forward, first), (backward, second) = lstm_operands(g, parts), lstm_operands(g, parts)
    more = [sequence(g, time_major) if further else None]
    for _ in range(2):
        more += for_gates(parts, lambda: g.weights(CELLS, DEPTH) if further == "weights" else None)
    outputs = [g.tensor() for _ in range(1 if merges else 2)]
    g.call(
        "BIDIRECTIONAL_SEQUENCE_LSTM",
        [x, *forward, *backward, *first, *second, *more],
        outputs,
        "BidirectionalSequenceLSTM",
        fusedActivationFunction=TANH,
        timeMajor=time_major,
        mergeOutputs=merges,
    )
    assert is_on_the_recurrent_kernel(judged(g.gives(*outputs), tmp_path)) == (not parts)


def rnn_operands(g, hybrid=False):
    matrices = [g.weights(CELLS, size, hybrid=hybrid) for size in (DEPTH, CELLS)]
    return [*matrices, g.weights(CELLS), state(g, CELLS)]


@pytest.mark.parametrize("hybrid", [False, True])
@pytest.mark.parametrize(("time_major", "activation"), [(None, TANH), (True, RELU), (False, NONE)])
def test_an_rnn(time_major, activation, hybrid, tmp_path):
    g = Subgraph()
    if time_major is None:
        operands = [g.input([BATCH, DEPTH]), *rnn_operands(g, hybrid)]
        y = g.call("RNN", operands, None, "RNN", fusedActivationFunction=activation)
    else:
        names = "UNIDIRECTIONAL_SEQUENCE_RNN", [sequence(g, time_major), *rnn_operands(g, hybrid)], None
        y = g.call(*names, "SequenceRNN", fusedActivationFunction=activation, timeMajor=time_major)
    assert_close(*run_by_both(g.gives(y), tmp_path)[:2], 0.05 if hybrid else 1e-5)


@BOTH_WAYS
def test_an_rnn_in_both_directions(time_major, merges, further, tmp_path):
    g = Subgraph()
    operands = [sequence(g, time_major), *rnn_operands(g), *rnn_operands(g)]
    operands.append(sequence(g, time_major) if further else None)
    operands += [g.weights(CELLS, DEPTH) if further == "weights" else None for _ in range(2)]
    outputs = [g.tensor() for _ in range(1 if merges else 2)]
    names = "BIDIRECTIONAL_SEQUENCE_RNN", operands, outputs, "BidirectionalSequenceRNN"
    g.call(*names, fusedActivationFunction=TANH, timeMajor=time_major, mergeOutputs=merges)
    judged(g.gives(*outputs), tmp_path)


@pytest.mark.parametrize("hybrid", [False, True])
@pytest.mark.parametrize(("rank", "memory"), [(1, 1), (2, 4)])
def test_svdf_layers_that_share_their_memory(rank, memory, hybrid, tmp_path):
    g = Subgraph()
    filters = rank * CELLS
    operands = [g.weights(filters, size, hybrid=hybrid) for size in (DEPTH, memory)]
    operands += [g.weights(CELLS) if rank > 1 else None, state(g, filters * memory)]
    outputs = [
        g.call(
            "SVDF",
            [g.input([BATCH, DEPTH]), *operands],
            None,
            "SVDF",
            rank=rank,
            fusedActivationFunction=RELU,
        )
        for _ in range(3)
    ]
    assert_close(*run_by_both(g.gives(*outputs), tmp_path)[:2], 0.03 if hybrid else 1e-5)


def test_what_follows_a_layer_is_read_with_its_real_sizes(tmp_path):
    g = lstm("", False)
    y = g.table.outputs[0]
    parts = [g.tensor(), g.tensor()]
    g.call("SPLIT_V", [y, g.constant([2, -1]), g.constant(2)], parts, "SplitV", numSplits=2)
    judged(g.gives(*parts), tmp_path)


def test_a_layer_that_has_no_definition_is_refused_with_the_cause(tmp_path):
    g = lstm("", False, diagonalRecurrentTensors=True)
    cause = "'UNIDIRECTIONAL_SEQUENCE_LSTM' with diagonal_recurrent_tensors 1"
    assert_refused(graft("run", saved(tmp_path, g.model)), 1, cause)
    g = lstm("", False)
    g.table.operators[0].inputs[13] = g.tensor([CELLS], I32, isVariable=True)
    assert_refused(graft("run", saved(tmp_path, g.model)), 1, "with elements of type i32")
    g.table.operators[0].inputs[13] = g.weights(1)
    assert_refused(graft("run", saved(tmp_path, g.model)), 1, "with f32[1] as input 13")

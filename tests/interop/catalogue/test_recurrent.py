"""The rules for cells, sequences and TensorIterator."""

import numpy as np
import pytest
from harness import Case, Xml, declines, fires, model_of
from openvino import PartialShape, save_model
from openvino import opset5 as ops
from recurrent_graphs import (
    BACKWARDS,
    FORWARDS,
    GATES,
    HIDDEN,
    STEPS,
    cell,
    cell_with_peepholes,
    edited,
    iterator,
    kind_in,
    onnx_layer,
    sequence,
    state_count,
)

CELLS = [f"{kind}CellDecomposition" for kind in GATES]
BIDIRECTIONAL = [f"Bidirectional{kind}SequenceDecomposition" for kind in GATES]
TO_ITERATOR = [f"Convert{kind}SequenceToTensorIterator" for kind in GATES]
TO_SEQUENCE = [f"ConvertTensorIteratorTo{kind}Sequence" for kind in GATES]

UNUSUAL = {
    "RNN": {"activations": ["relu"], "clip": 1.5},
    "GRU": {"activations": ["tanh", "relu"], "clip": 1.5, "linear_before_reset": True},
    "LSTM": {"activations": ["tanh", "relu", "sigmoid"], "clip": 1.5},
}

# Cells

ARITHMETIC = {
    "RNN": ["MatMul", "Add"] * 2,
    "GRU": ["MatMul"] * 4 + ["Split"] * 3 + ["Add"] * 7 + ["Multiply"] * 3 + ["Subtract"],
    "LSTM": ["MatMul"] * 2 + ["Split"] + ["Add"] * 3 + ["Multiply"] * 3,
}
USUAL_GATES = {"RNN": ["Tanh"], "GRU": ["Sigmoid"] * 2 + ["Tanh"], "LSTM": ["Sigmoid"] * 3 + ["Tanh"] * 2}
UNUSUAL_GATES = {"RNN": ["ReLU"], "GRU": ["Tanh"] * 2 + ["ReLU"], "LSTM": ["Tanh"] * 3 + ["ReLU", "Sigmoid"]}


@fires(CELLS)
@pytest.mark.parametrize("batch", [2, -1])
def test_a_cell(name, batch):
    kind = kind_in(name)
    return Case(cell(kind, batch=batch), layers=ARITHMETIC[kind] + USUAL_GATES[kind])


@fires(CELLS)
def test_a_cell_with_a_clip_and_other_activations(name):
    kind = kind_in(name)
    layers = ARITHMETIC[kind] + UNUSUAL_GATES[kind] + ["Clamp"] * GATES[kind] + ["Add"] * (kind == "GRU")
    return Case(cell(kind, **UNUSUAL[kind]), layers=layers)


@declines(CELLS)
def test_a_cell_with_an_activation_that_has_parameters(name):
    return edited(cell(kind_in(name)), lambda text: text.replace('tanh"', 'hardsigmoid"'))


@declines(CELLS)
def test_a_cell_of_integers(name):
    return cell(kind_in(name), dtype=np.int32)


@fires("LSTMCellDecomposition", layers=ARITHMETIC["LSTM"] + USUAL_GATES["LSTM"])
def test_the_first_lstm_cell():
    return cell("LSTM", opset=1)


@fires("LSTMCellDecomposition", layers=ARITHMETIC["LSTM"] + USUAL_GATES["LSTM"])
def test_the_first_lstm_cell_with_peepholes_of_zero():
    return cell_with_peepholes(0)


@declines("LSTMCellDecomposition")
def test_the_first_lstm_cell_with_peepholes():
    return cell_with_peepholes(1)


FIRST_LSTM_VARIANTS = [{"weights_format": "iofc"}, {"input_forget": True}]


@declines("LSTMCellDecomposition")
@pytest.mark.parametrize("variant", FIRST_LSTM_VARIANTS)
def test_the_first_lstm_cell_with_other_gates(variant):
    return cell("LSTM", opset=1, **variant)


# Two directions


@fires(BIDIRECTIONAL)
@pytest.mark.parametrize("unusual", [False, True])
def test_a_bidirectional_sequence(name, unusual):
    kind = kind_in(name)
    states = state_count(kind)
    graph = sequence(kind, "bidirectional", [2, STEPS], **(UNUSUAL[kind] if unusual else {}))
    graph.friendly_name = "both"

    def inspect(after):
        halves = after.layers(f"{kind}Sequence")
        assert sorted(half.find("data").get("direction") for half in halves) == ["forward", "reverse"]
        assert {join.get("name") for join in after.layers("Concat")} == {
            f"both.{i}" for i in range(1 + states)
        }

    layers = ["Split"] * (3 + states) + [f"{kind}Sequence"] * 2 + ["Concat"] * (1 + states)
    return Case(graph, layers=layers, inspect=inspect)


@fires("BidirectionalRNNSequenceDecomposition", inputs=[None, np.ones([2, 2, HIDDEN])])
def test_a_state_whose_number_of_directions_is_unknown():
    graph = sequence("RNN", "bidirectional")
    graph.input_value(1).get_node().set_partial_shape(PartialShape([2, -1, HIDDEN]))
    layers = ["VariadicSplit"] + ["Split"] * 3 + ["RNNSequence", "Concat"] * 2
    return Case(graph, layers=layers)


@declines(BIDIRECTIONAL)
@pytest.mark.parametrize("direction", ["forward", "reverse"])
def test_a_sequence_of_one_direction(name, direction):
    return sequence(kind_in(name), direction)


@declines(BIDIRECTIONAL)
def test_a_bidirectional_sequence_of_integers(name):
    return sequence(kind_in(name), "bidirectional", dtype=np.int32)


def onnx_halves(kind, split):
    return ["Split"] * split + [kind] * 2 + ["Concat"] * (1 + state_count(kind))


@fires(BIDIRECTIONAL)
@pytest.mark.parametrize(("full", "opset"), [(True, 21), (False, 9)])
def test_a_bidirectional_onnx_layer(name, full, opset):
    kind = kind_in(name)
    split = 2 if not full else 6 if kind == "LSTM" else 4
    return Case(onnx_layer(kind, full=full, opset=opset), layers=onnx_halves(kind, split))


@fires("BidirectionalGRUSequenceDecomposition", layers=onnx_halves("GRU", 4))
def test_onnx_activations_are_shared_out_with_their_parameters():
    names = 'activations=["HardSigmoid", "Tanh", "HardSigmoid", "LeakyRelu"]'
    return onnx_layer("GRU", f"{names}, activation_alpha=[0.1, 0.3, 0.5], activation_beta=[0.4, 0.6]")


@declines("BidirectionalRNNSequenceDecomposition")
def test_onnx_parameters_that_no_activation_takes():
    return onnx_layer("RNN", 'activations=["Tanh", "LeakyRelu"], activation_alpha=[0.0, 0.5]')


@declines(BIDIRECTIONAL)
def test_an_onnx_layer_of_one_direction(name):
    return onnx_layer(kind_in(name), bidirectional=False)


# From a sequence to a TensorIterator


def around_iterator(kind):
    return ["TensorIterator", "Unsqueeze"] + ["Squeeze", "Unsqueeze"] * state_count(kind)


def has_body_with(kind, selects):
    def inspect(after):
        inside = [
            layer.get("type") for layer in after.layers("TensorIterator")[0].findall("body/layers/layer")
        ]
        assert (inside.count(f"{kind}Cell"), inside.count("Select")) == (1, selects)

    return inspect


@fires(TO_ITERATOR)
@pytest.mark.parametrize(
    ("direction", "unusual"), [("forward", False), ("reverse", False), ("reverse", True)]
)
def test_full_rows_need_no_mask(name, direction, unusual):
    kind = kind_in(name)
    graph = sequence(kind, direction, **(UNUSUAL[kind] if unusual else {}))
    return Case(graph, layers=around_iterator(kind), inspect=has_body_with(kind, 0))


def masked(kind, direction, graph, more=(), **expectations):
    layers = [*around_iterator(kind), "Unsqueeze", *more] + ["ReverseSequence"] * 2 * (direction == "reverse")
    return Case(graph, layers=layers, inspect=has_body_with(kind, 1 + state_count(kind)), **expectations)


@fires(TO_ITERATOR)
@pytest.mark.parametrize("direction", ["forward", "reverse"])
def test_short_rows_are_masked(name, direction):
    return masked(kind_in(name), direction, sequence(kind_in(name), direction, [1, STEPS]))


@fires("ConvertGRUSequenceToTensorIterator")
@pytest.mark.parametrize(("dtype", "more"), [(np.int64, []), (np.uint8, ["Convert"])])
def test_computed_lengths_are_masked(dtype, more):
    graph = sequence("GRU", "reverse", dtype, shape=(3, 16))
    return masked("GRU", "reverse", graph, more, inputs=[None, None, [0, 7, 16]])


@fires(TO_ITERATOR, tolerance=1e-4)
def test_computed_weights_become_inputs_of_the_body(name):
    kind = kind_in(name)
    return Case(sequence(kind, constant_weights=False), layers=around_iterator(kind) + ["Squeeze"] * 3)


@declines(TO_ITERATOR)
@pytest.mark.parametrize(
    "variant",
    [
        {"direction": "bidirectional"},
        {"shape": (2, -1)},
        {"shape": (-1, STEPS), "lengths": np.int32},
        {"lengths": [0, STEPS]},
        {"lengths": [1, STEPS + 1]},
        {"dtype": np.int32},
    ],
    ids=str,
)
def test_a_sequence_that_stays(name, variant):
    return sequence(kind_in(name), **variant)


# From a TensorIterator to a sequence


def around_sequence(kind, outputs=None):
    states = state_count(kind)
    return [f"{kind}Sequence"] + ["Unsqueeze"] * states + ["Squeeze"] * (outputs or 1 + states)


@fires(TO_SEQUENCE)
@pytest.mark.parametrize(("axis", "walk"), [(0, FORWARDS), (1, FORWARDS), (0, BACKWARDS), (1, BACKWARDS)])
def test_an_iterator_around_a_cell(name, axis, walk):
    kind = kind_in(name)

    def inspect(after):
        assert after.attributes(f"{kind}Sequence")["direction"] == (
            "forward" if walk == FORWARDS else "reverse"
        )

    layers = around_sequence(kind) + ["Transpose"] * 2 * (axis == 0)
    return Case(iterator(kind, axis, walk), layers=layers, inspect=inspect)


@fires(TO_SEQUENCE)
def test_the_sequence_keeps_the_settings_of_the_cell(name):
    kind = kind_in(name)
    return Case(iterator(kind, **UNUSUAL[kind]), layers=around_sequence(kind))


@fires("ConvertTensorIteratorToRNNSequence", layers=around_sequence("RNN") + ["Convert"] * 3)
def test_compressed_weights_stay_compressed(tmp_path):
    path = tmp_path / "compressed.xml"
    save_model(model_of(iterator("RNN")), path, compress_to_fp16=True)
    return Xml(path.read_text(), path.with_suffix(".bin").read_bytes())


@fires("ConvertTensorIteratorToLSTMSequence")
@pytest.mark.parametrize("outputs", [(0,), (2,), (2, 0)])
def test_an_iterator_with_some_outputs(outputs):
    return Case(iterator("LSTM", outputs=outputs), layers=around_sequence("LSTM", len(outputs)))


@fires("ConvertTensorIteratorToGRUSequence", layers=[*around_sequence("GRU"), "ShapeOf", "Gather"])
def test_an_iterator_over_a_dynamic_axis():
    return iterator("GRU", steps=-1)


@fires("ConvertTensorIteratorToLSTMSequence", layers=around_sequence("LSTM"))
def test_an_iterator_around_the_first_lstm_cell():
    return iterator("LSTM", opset=1)


@declines("ConvertTensorIteratorToLSTMSequence")
@pytest.mark.parametrize("variant", FIRST_LSTM_VARIANTS)
def test_an_iterator_around_the_first_lstm_cell_with_other_gates(variant):
    return iterator("LSTM", opset=1, **variant)


@fires(TO_SEQUENCE)
def test_there_and_back(name):
    kind = kind_in(name)
    layers = around_sequence(kind) + around_iterator(kind)[1:]
    return Case(sequence(kind, "reverse"), layers=layers, first=[f"Convert{kind}SequenceToTensorIterator"])


@declines(TO_SEQUENCE)
def test_a_masked_iterator(name):
    kind = kind_in(name)
    return Case(sequence(kind, lengths=[1, 2]), first=[f"Convert{kind}SequenceToTensorIterator"])


NO_SEQUENCE = {
    "a state without a back edge": {"back_edges": (None, 1)},
    "two steps at a time": {"walk": (0, 2, 2, -1), "steps": 4},
    "a stride of two": {"walk": (0, 2, 1, -1), "steps": 4},
    "a late start": {"walk": (1, 1, 1, -1), "joined_walk": FORWARDS},
    "an early end": {"walk": (0, 1, 1, 1), "joined_walk": FORWARDS},
    "joined backwards": {"joined_walk": BACKWARDS},
    "joined on another axis": {"joined_axis": 0},
    "a Reshape that mixes the rows": {"restored": [HIDDEN, 1, 2]},
    "more in the body": {"before_cell": ops.relu},
    "computed weights": {"constant_weights": False},
    "a dynamic slice": {"batch": -1},
    "integers": {"dtype": np.int32},
}


@declines(TO_SEQUENCE)
@pytest.mark.parametrize("fault", NO_SEQUENCE)
def test_an_iterator_that_is_no_sequence(name, fault):
    return iterator(kind_in(name), **NO_SEQUENCE[fault])


@declines("ConvertTensorIteratorToLSTMSequence")
@pytest.mark.parametrize(
    "variant", [{"back_edges": (1, 0)}, {"back_edges": (0, 0)}, {"joined_state": 1}], ids=str
)
def test_an_iterator_that_confuses_the_states(variant):
    return iterator("LSTM", **variant)


@declines(TO_SEQUENCE)
def test_an_iterator_that_joins_a_state_without_a_time_axis(name):
    steps = iterator(kind_in(name))
    loop = steps[0].get_node()
    state = loop.get_function().get_results()[1].output(0)
    return model_of([*steps, loop.get_concatenated_slices(state, *FORWARDS, 0)])


@declines(TO_SEQUENCE)
def test_an_iterator_around_another_cell(name):
    return iterator("GRU" if kind_in(name) == "RNN" else "RNN")

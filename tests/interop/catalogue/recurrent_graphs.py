"""Small recurrent graphs, for the tests of their rules and evaluators."""

import re
import tempfile
from pathlib import Path

import numpy as np
import openvino as ov
from harness import Onnx, Xml, constant, integers, model_of, parameter, weights
from openvino import opset5 as ops
from openvino.utils.node_factory import NodeFactory

BATCH, STEPS, WIDTH, HIDDEN = 2, 3, 5, 4
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
ACTIVATIONS = {"RNN": ["tanh"], "GRU": ["sigmoid", "tanh"], "LSTM": ["sigmoid", "tanh", "tanh"]}


def kind_in(name):
    return re.search("LSTM|GRU|RNN", name).group()


def state_count(kind):
    return 2 if kind == "LSTM" else 1


def layer(opset, kind, operands, **attributes):
    ports = [operand.output(0) if isinstance(operand, ov.Node) else operand for operand in operands]
    return NodeFactory(f"opset{opset}").create(kind, ports, attributes)


def settings(kind, attributes):
    usual = {"activations": ACTIVATIONS[kind], "activations_alpha": [], "activations_beta": [], "clip": 0.0}
    return {"hidden_size": HIDDEN} | usual | attributes


def weight_shapes(kind, attributes, *leading):
    rows = GATES[kind] * HIDDEN
    bias = rows + (HIDDEN if attributes.get("linear_before_reset") else 0)
    return [[*leading, rows, WIDTH], [*leading, rows, HIDDEN], [*leading, bias]]


def cell(
    kind, x=None, states=None, given=None, *, opset=4, holes=None, dtype=np.float32, batch=BATCH, **attributes
):
    """`given` stands for the three weights. The first version of LSTMCell has peepholes too."""
    x = parameter([batch, WIDTH], dtype) if x is None else x
    states = states or [parameter([batch, HIDDEN], dtype) for _ in range(state_count(kind))]
    given = given or [weights(*shape, dtype=dtype) for shape in weight_shapes(kind, attributes)]
    if opset == 1:
        given = [*given, constant(np.zeros(3 * HIDDEN)) if holes is None else holes]
        attributes = {"weights_format": "fico", "input_forget": False} | attributes
    return layer(opset, f"{kind}Cell", [x, *states, *given], **settings(kind, attributes))


def sequence(
    kind,
    direction="forward",
    lengths=(STEPS,) * BATCH,
    shape=(BATCH, STEPS),
    constant_weights=True,
    dtype=np.float32,
    **attributes,
):
    """`lengths` may be an element type, for a parameter."""
    directions = 2 if direction == "bidirectional" else 1
    x = parameter([*shape, WIDTH], dtype)
    states = [parameter([shape[0], directions, HIDDEN], dtype) for _ in range(state_count(kind))]
    lengths = parameter([shape[0]], lengths) if isinstance(lengths, type) else constant(lengths, np.int32)
    given = [
        weights(*sizes, dtype=dtype) if constant_weights else parameter(sizes, dtype)
        for sizes in weight_shapes(kind, attributes, directions)
    ]
    operands = [x, *states, lengths, *given]
    return layer(5, f"{kind}Sequence", operands, direction=direction, **settings(kind, attributes))


FORWARDS, BACKWARDS = (0, 1, 1, -1), (-1, -1, 1, 0)


def iterator(
    kind,
    axis=1,
    walk=FORWARDS,
    *,
    steps=STEPS,
    batch=BATCH,
    joined_walk=None,
    joined_axis=None,
    restored=None,
    back_edges=(0, 1),
    joined_state=0,
    outputs=(0, 1, 2),
    before_cell=lambda x: x,
    constant_weights=True,
    dtype=np.float32,
    **attributes,
):
    """A TensorIterator around a cell. A walk is start, stride, part size and end."""

    def timed(time, rows, width):
        return [time, rows, width] if axis == 0 else [rows, time, width]

    part, count = walk[2], state_count(kind)
    rows = -1 if batch < 0 else batch * part
    piece = parameter(timed(part, batch, WIDTH), dtype)
    states = [parameter([rows, HIDDEN], dtype) for _ in range(count)]
    shapes = weight_shapes(kind, attributes)
    given = [] if constant_weights else [parameter(shape) for shape in shapes]
    x = before_cell(ops.reshape(piece, integers([rows, WIDTH]), False))
    results = cell(kind, x, states, given, dtype=dtype, **attributes).outputs()
    step = ops.reshape(results[joined_state], integers(restored or timed(part, batch, HIDDEN)), False)
    body = ov.Model([step.output(0), *results], [piece, *states, *given])
    ends = [result.output(0) for result in body.get_results()]

    loop = ops.tensor_iterator()
    loop.set_body(body)
    loop.set_sliced_input(piece, parameter(timed(steps, batch, WIDTH), dtype).output(0), *walk, axis)
    for state, source in zip(states, back_edges, strict=False):
        first = parameter([rows, HIDDEN], dtype).output(0)
        if source is None:
            loop.set_invariant_input(state, first)
        else:
            loop.set_merged_input(state, first, ends[1 + source])
    for inside in given:
        loop.set_invariant_input(inside, parameter(inside.partial_shape).output(0))
    joining = *(joined_walk or walk), axis if joined_axis is None else joined_axis
    return [
        loop.get_iter_value(ends[index], -1) if index else loop.get_concatenated_slices(ends[0], *joining)
        for index in outputs
        if index <= count
    ]


def edited(outputs, change):
    """The graph's IR, with `change` applied to its text."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.xml"
        ov.serialize(model_of(outputs), path)
        text = path.read_text()
        assert change(text) != text
        return Xml(change(text), path.with_suffix(".bin").read_bytes())


def cell_with_peepholes(value):
    """OpenVINO's writer keeps the constant, but leaves out the edge."""

    def connect(text):
        ids = {name: number for number, name in re.findall(r'<layer id="(\d+)" name="(holes|cell)"', text)}
        port = '<port id="6"><dim>12</dim></port>'
        text = re.sub(r'(type="LSTMCell".*?)</input>', rf"\1{port}</input>", text, flags=re.DOTALL)
        edge = f'<edge from-layer="{ids["holes"]}" from-port="0" to-layer="{ids["cell"]}" to-port="6"/>'
        return text.replace("</edges>", edge + "</edges>")

    holes = constant(np.full(3 * HIDDEN, value))
    node = cell("LSTM", opset=1, holes=holes)
    holes.friendly_name, node.friendly_name = "holes", "cell"
    return edited(node, connect)


def onnx_layer(kind, attributes="", *, bidirectional=True, full=True, layout=0, opset=21):
    """With every operand if `full`, or else x, w and r alone."""
    directions, rows = 1 + bidirectional, GATES[kind] * HIDDEN
    shapes = {"w": [directions, rows, WIDTH], "r": [directions, rows, HIDDEN]}
    state = [BATCH, directions, HIDDEN] if layout else [directions, BATCH, HIDDEN]
    if full:
        shapes |= {"b": [directions, 2 * rows], "lengths": None, "h": state}
        shapes |= {"c": state, "p": [directions, 3 * HIDDEN]} if kind == "LSTM" else {}
    random = np.random.default_rng(3)
    values = {
        name: random.uniform(-1, 1, shape).astype(np.float32) if shape else np.array([STEPS, 2], np.int32)
        for name, shape in shapes.items()
    }
    x = [BATCH, STEPS, WIDTH] if layout else [STEPS, BATCH, WIDTH]
    every = [BATCH, STEPS, directions, HIDDEN] if layout else [STEPS, directions, BATCH, HIDDEN]
    results = dict(
        zip(["y", "last_h", "last_c"][: 1 + state_count(kind)], [every, state, state], strict=False)
    )
    listed = [
        f"hidden_size={HIDDEN}",
        attributes,
        'direction="bidirectional"' * bidirectional,
        "layout=1" * layout,
    ]
    text = f"""g (float{x} x) => ({", ".join(f"float{shape} {name}" for name, shape in results.items())}) {{
        {", ".join(results)} = {kind}<{", ".join(filter(None, listed))}>(x, {", ".join(values)})
    }}"""
    return Onnx(text, opset, values)

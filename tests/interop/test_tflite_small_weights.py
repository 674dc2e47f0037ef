"""A Session keeps TFLite's weights of 4 bits that small."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from judge import assert_close, assert_refused, graft, profiled_calls
from tflite_builder import I4, I32, Subgraph, judged, levels
from tflite_graphs import saved

ROWS, DEPTH = 8, 64


def nibbles(g, layout, depth=DEPTH):
    """The tensor, and the reals that it stands for."""
    steps = g.random.integers(-7, 8, [ROWS, depth])
    scales = np.float16(
        g.random.uniform(0.1, 0.3, {"one": (1, 1), "rows": (ROWS, 1), "blocks": (ROWS, 2)}[layout])
    )
    quantization = levels(scales)
    if layout == "blocks":
        blocks = schema.BlockwiseQuantizationT(g.constant(scales, "float16"), -1, depth // 2)
        kind = schema.QuantizationDetails.BlockwiseQuantization
        quantization = schema.QuantizationParametersT(detailsType=kind, details=blocks)
    fields = np.uint8(steps.ravel() & 15)
    tensor = g.stored(fields[::2] | fields[1::2] << 4, steps.shape, I4, quantization=quantization)
    return tensor, np.float32(steps * np.repeat(np.float32(scales), depth // scales.shape[1], 1))


@pytest.mark.parametrize("layout", ["one", "rows", "blocks"])
def test_a_dense_layer_differs_from_litert_only_by_its_rounding_of_the_input(layout, tmp_path):
    g = Subgraph()
    x, (weights, reals) = g.input([3, DEPTH]), nibbles(g, layout)
    bias = np.float32(g.random.normal(size=ROWS))
    operands = [x, weights, g.constant(bias, "float32")]
    y = g.call("FULLY_CONNECTED", operands, None, "FullyConnected", fusedActivationFunction=1)
    given = np.float32(g.random.normal(size=[3, DEPTH]))
    path = saved(tmp_path, g.gives(y).model)
    actual, calls = profiled_calls(path, {"t0_0": given}, tmp_path)
    # The reference kernel does not take blocks.
    judge = Interpreter(
        str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    )
    judge.allocate_tensors()
    judge.set_tensor(x, given)
    judge.invoke()
    assert_close(actual, [judge.get_tensor(y)], 0.02)
    assert_close(actual, [np.maximum(given @ reals.T + bias, 0)], 1e-5)
    assert any("weights of 4 bits" in kernel for _, kernel in calls)


@pytest.mark.parametrize(
    ("layout", "depth"), [("one", DEPTH), ("rows", DEPTH), ("blocks", DEPTH), ("rows", 5)]
)
def test_rows_of_a_table(layout, depth, tmp_path):
    """LiteRT misreads a row that starts within a byte."""
    g = Subgraph()
    y = g.call("EMBEDDING_LOOKUP", [g.input([4], I32), nibbles(g, layout, depth)[0]])
    judged(g.gives(y), tmp_path, [np.int32([6, 0, 2, 2] if depth % 2 else [7, 0, 3, 3])])


def test_blocks_without_their_scales_are_refused(tmp_path):
    g = Subgraph()
    table = nibbles(g, "blocks")[0]
    g.table.tensors[table].quantization.details.blockSize = 16
    g.gives(g.call("EMBEDDING_LOOKUP", [g.input([4], I32), table]))
    assert_refused(graft("run", saved(tmp_path, g.model)), 1, "without a constant scale for each block")

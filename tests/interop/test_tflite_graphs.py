"""TFLite models still load and agree in LiteRT once they have been rewritten."""

import numpy as np
import pytest
from judge import assert_close, graft_run
from tflite_graphs import (
    IMAGE,
    LAYER,
    RELU,
    Y,
    assert_same,
    assert_survives,
    call,
    checked,
    contents,
    convolution,
    feed_for,
    graph,
    integers,
    litert,
    on_image,
    operators,
    optimized,
    quantized,
    saved,
    session_for,
    tensor,
    unpacked,
    weights,
)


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

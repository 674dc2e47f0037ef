"""Signatures and new input shapes in TFLite models, judged by LiteRT."""

import numpy as np
import pytest
from judge import graft, graft_json, graft_run
from test_tflite_operators import FLOAT_CASES
from tflite_graphs import (
    Y,
    assert_same,
    assert_survives,
    call,
    feed_for,
    graph,
    litert,
    optimized,
    saved,
    session_for,
    tensor,
    transposed_convolution,
    unpacked,
    weights,
)


def signature(key, subgraph=0, output="y"):
    ports = f'inputs {{ name: "x" tensor: "x" }} outputs {{ name: "y" tensor: "{output}" }}'
    return f'signature_def {{ signature_key: "{key}" subgraph_index: {subgraph} {ports} }}'


def served(path, key, x):
    return session_for(path).get_signature_runner(key)(x=x)["y"]


def scaled_layer(rows, *more, outputs="y"):
    constants = weights("w", [3, 4]), weights("k", [3])
    layer = call("FullyConnected", "x w -", "t", "fullyconnected_options {}")
    scaling = call("Mul", "t k", "y", "mul_options {}")
    return graph(tensor("x", [rows, 4]), *constants, tensor("t"), Y, layer, scaling, *more, outputs=outputs)


@pytest.mark.parametrize("name", ["out.tflite", "out.circle"])
def test_every_signature_is_optimized_and_they_share_their_new_weights(tmp_path, name):
    """No signature names subgraph 1, so it stays as it is."""
    further = "".join(f"graph {{ {scaled_layer(rows)} }}" for rows in (2, 1))
    path = saved(tmp_path, scaled_layer(5) + further + signature("prefill") + signature("decode", 2))
    assert_survives(path)
    report = graft_json("opt", path, "-o", tmp_path / name, "--check")
    assert (report["nodes_before"], report["nodes_after"], report["check"]["complete"]) == (6, 4, True)
    first, _, last = unpacked(tmp_path / name).subgraphs
    assert len({each.tensors[each.operators[0].inputs[1]].buffer for each in (first, last)}) == 1
    if name == "out.tflite":
        for key, rows in [("prefill", 5), ("decode", 1)]:
            x = np.random.default_rng(1).normal(size=[rows, 4]).astype(np.float32)
            assert_same([served(tmp_path / name, key, x)], [served(path, key, x)])


def test_the_check_is_incomplete_if_that_of_any_signature_is(tmp_path):
    roots = [call("Exp", "y", "e"), call("Neg", "e", "n"), call("Sqrt", "n", "z")]
    only_nan = scaled_layer(1, tensor("e"), tensor("n"), tensor("z"), *roots, outputs="z")
    further = f"graph {{ {only_nan} }} graph {{ {scaled_layer(2)} }}"
    path = saved(tmp_path, scaled_layer(5) + further + signature("a", 1, "z") + signature("b", 2))
    result = graft("opt", path, "-o", tmp_path / "out.tflite", "--check")
    assert result.returncode == 0
    assert "incomplete" in result.stderr and "'z' (the original gives only NaN)" in result.stderr


def test_a_tensor_that_only_a_signature_gives_out_is_still_computed(tmp_path):
    recipe = scaled_layer(2, tensor("z"), call("Abs", "t", "z")) + signature("serve", output="z")
    path = saved(tmp_path, recipe)
    assert_survives(path)
    result = optimized(path)
    assert len(unpacked(result).subgraphs[0].outputs) == 1
    x = feed_for(path)["x"]
    assert_same([served(result, "serve", x)], [served(path, "serve", x)])


SAME = "padding: SAME stride_h: 2 stride_w: 2"


@pytest.mark.parametrize(
    ("recipe", "sizes", "expected"),
    [
        (FLOAT_CASES["transposed same"], "3,7,6,4", (3, 14, 17, 3)),
        (transposed_convolution(14, 12, SAME), "1,9,5,4", (1, 18, 10, 3)),
        (transposed_convolution(15, 7, "stride_h: 2 activation: RELU"), "1,9,5,4", (1, 19, 6, 3)),
        (FLOAT_CASES["slice"], "2,7,2,4", (1, 5, 2, 2)),
    ],
    ids=["batch", "same", "valid", "slice"],
)
def test_sizes_that_an_operator_lists_follow_a_new_input_shape(tmp_path, recipe, sizes, expected):
    result = optimized(saved(tmp_path, recipe), "--input-shape", f"x={sizes}")
    feed = feed_for(result)
    outputs = litert(result, feed)
    assert outputs["y"].shape == expected
    assert_same(graft_run(result, feed, tmp_path), outputs.values())


def test_a_new_input_shape_that_a_transposed_convolution_cannot_follow_is_refused(tmp_path):
    path = saved(tmp_path, FLOAT_CASES["transposed same"])
    result = graft("opt", path, "-o", tmp_path / "out.tflite", "--input-shape", "x=2,9,6,4")
    assert result.returncode == 1
    assert "ChannelsLastConvTranspose 'y'" in result.stderr
    assert not (tmp_path / "out.tflite").exists()

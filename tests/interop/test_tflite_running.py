"""Quantised TFLite operators other than layers have kernels in a Session, and hybrid layers do too."""

from pathlib import Path

import numpy as np
import pytest
from judge import assert_close
from runtime_operators import profiled
from tflite_graphs import (
    WINDOW,
    Y,
    assert_same,
    call,
    feed_for,
    graph,
    integers,
    litert,
    on_image,
    quantized,
    saved,
    tensor,
    weights,
)

PUBLIC_MODELS = Path(__file__).resolve().parents[3] / "shared/data/tflite-8bit"


def on_kernels(path, folder, feed=None):
    """graft's outputs and LiteRT's, and graft's kernels."""
    feed = feed or feed_for(path)
    outputs, kernels = profiled(path, feed, folder, "--threads", 2)
    assert "plain" not in kernels.values()
    return outputs, list(litert(path, feed).values()), kernels


def resizing(kind, options):
    return kind, "x s", f"{options} }}", integers("s", [17, 5])


@pytest.mark.parametrize("element", ["INT8", "UINT8"])
@pytest.mark.parametrize(
    ("kind", "inputs", "options", "constants"),
    [
        ("Pad", "x p", "", integers("p", [[0, 0], [1, 2], [0, 1], [0, 0]])),
        ("Transpose", "x s", "", integers("s", [0, 3, 1, 2])),
        ("Concatenation", "x x", "concatenation_options { axis: 3 }", ""),
        ("Pack", "x x", "pack_options { values_count: 2 axis: 1 }", ""),
        ("GatherNd", "x i", "", integers("i", [[1, 2], [0, 6]])),
        ("Tile", "x s", "", integers("s", [1, 2, 1, 3])),
        resizing("ResizeBilinear", "resize_bilinear_options { align_corners: true"),
        resizing("ResizeBilinear", "resize_bilinear_options { half_pixel_centers: true"),
        resizing("ResizeNearestNeighbor", "resize_nearest_neighbor_options {"),
    ],
    ids=lambda text: text[:12],
)
def test_bytes_are_moved_and_blended_as_they_are(kind, inputs, options, constants, element, tmp_path):
    path = saved(tmp_path, quantized(kind, inputs, options, constants, element=element, scale=0.043, zero=5))
    actual, expected, _ = on_kernels(path, tmp_path)
    assert_same(actual, expected, levels=kind == "ResizeBilinear")


@pytest.mark.parametrize("index", ["INT32", "INT64"])
@pytest.mark.parametrize("axis", [1, 3])
@pytest.mark.parametrize(
    ("kind", "element"),
    [("ArgMax", "INT8"), ("ArgMax", "UINT8"), ("ArgMax", "FLOAT32"), ("ArgMin", "INT8")],
)
def test_the_first_extreme_in_either_type_of_index(kind, element, axis, index, tmp_path):
    x = tensor("x", [2, 7, 6, 4], element, scale=None if element == "FLOAT32" else 0.5)
    options = f"{kind.lower()}_options {{ output_type: {index} }}"
    path = saved(
        tmp_path, graph(x, integers("a", axis), tensor("y", kind=index), call(kind, "x a", "y", options))
    )
    feed = {"x": feed_for(path)["x"] // 64}  # with many ties
    assert_same(*on_kernels(path, tmp_path, feed)[:2])


@pytest.mark.parametrize("length", [8, 21, 256, 257])
@pytest.mark.parametrize(("kind", "element"), [("ArgMax", "INT8"), ("ArgMax", "UINT8"), ("ArgMin", "UINT8")])
def test_the_first_extreme_of_long_rows(kind, element, length, tmp_path):
    x, options = (
        tensor("x", [50, length], element, scale=0.5),
        f"{kind.lower()}_options {{ output_type: INT64 }}",
    )
    path = saved(
        tmp_path, graph(x, integers("a", 1), tensor("y", kind="INT64"), call(kind, "x a", "y", options))
    )
    assert_same(*on_kernels(path, tmp_path)[:2])


@pytest.mark.parametrize("element", ["INT8", "UINT8"])
def test_a_mean_of_bytes(element, tmp_path):
    path = saved(
        tmp_path, quantized("Mean", "x a", "mean_options {}", integers("a", [1, 2]), element=element, zero=9)
    )
    assert_same(*on_kernels(path, tmp_path)[:2], levels=1)


@pytest.mark.parametrize("element", ["INT8", "UINT8"])
def test_floats_become_levels_and_floats_again(element, tmp_path):
    levels = tensor("q", kind=element, scale=0.03, zero=40)
    parts = tensor("x", [2, 7, 6, 4]), levels, Y, call("Quantize", "x", "q"), call("Dequantize", "q")
    assert_same(*on_kernels(saved(tmp_path, graph(*parts)), tmp_path)[:2])


@pytest.mark.parametrize(
    ("kind", "options", "sizes", "scale"),
    [
        ("FullyConnected", "fullyconnected_options {}", [9, 24], 0.01),
        (
            "FullyConnected",
            "fullyconnected_options { activation: RELU }",
            [9, 24],
            np.linspace(0.01, 0.02, 9),
        ),
        ("Conv2D", f"conv2d_options {{ {WINDOW} }}", [9, 3, 3, 4], np.linspace(0.01, 0.02, 9)),
    ],
)
def test_hybrid_layers_differ_from_litert_only_by_its_rounding_of_the_input(
    kind, options, sizes, scale, tmp_path
):
    constants = weights("w", sizes, "INT8", scale=scale), weights("b", [9])
    actual, expected, kernels = on_kernels(
        saved(tmp_path, on_image(kind, "x w b", options, *constants)), tmp_path
    )
    assert_close(actual, expected, 0.02)
    assert any("weights of 8 bits" in kernel for kernel in kernels.values()) == (kind == "FullyConnected")


@pytest.mark.skipif(not PUBLIC_MODELS.exists(), reason="the public 8-bit models are missing")
@pytest.mark.parametrize(
    ("name", "share"),
    [("mobilenet_v2_quantized_1x3x224x224", 0.99), ("movenet_single_pose_lightning_ptq", 0.9)],
)
def test_public_models_agree_on_most_elements(name, share, tmp_path):
    path = PUBLIC_MODELS / f"{name}.tflite"
    feed = {
        key: np.random.default_rng(1).integers(0, 127, x.shape, x.dtype) for key, x in feed_for(path).items()
    }
    (actual,), (expected,) = profiled(path, feed, tmp_path)[0], litert(path, feed).values()
    step = 0.02 if expected.dtype == np.float32 else 1
    assert np.isclose(actual, expected, rtol=0, atol=step).mean() >= share

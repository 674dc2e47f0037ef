"""Each TFLite operator is read with the meaning that LiteRT gives it."""

import numpy as np
import pytest
from judge import graft_json, graft_run
from tflite_graphs import (
    IMAGE,
    WINDOW,
    Y,
    assert_same,
    assert_survives,
    call,
    feed_for,
    graph,
    integers,
    litert,
    on_image,
    per_channel,
    quantized,
    saved,
    tensor,
    transposed_convolution,
    weights,
)

FLOAT_CASES = {
    "conv": on_image(
        "Conv2D",
        "x w b",
        f"conv2d_options {{ {WINDOW} dilation_w_factor: 2 activation: RELU6 }}",
        weights("w", [5, 3, 2, 4]),
        weights("b", [5]),
    ),
    "grouped conv": on_image(
        "Conv2D", "x w b", "conv2d_options {}", weights("w", [6, 2, 3, 2]), weights("b", [6])
    ),
    "depthwise": on_image(
        "DepthwiseConv2D",
        "x w b",
        f"depthwiseconv2d_options {{ {WINDOW} depth_multiplier: 2 activation: RELU_N1_TO_1 }}",
        weights("w", [1, 3, 2, 8]),
        weights("b", [8]),
    ),
    "transposed same": transposed_convolution(14, 17, "padding: SAME stride_h: 2 stride_w: 3"),
    "transposed valid": transposed_convolution(16, 7, "padding: VALID stride_h: 2 activation: RELU"),
    "max pool": on_image(
        "MaxPool2D", "x", f"maxpool2d_options {{ {WINDOW} filter_height: 3 filter_width: 2 }}"
    ),
    "average pool": on_image(
        "AveragePool2D", "x", f"averagepool2d_options {{ {WINDOW} filter_height: 2 filter_width: 3 }}"
    ),
    "dense in rows": on_image("FullyConnected", "x w -", "fullyconnected_options {}", weights("w", [3, 12])),
    "dense keeping axes": on_image(
        "FullyConnected",
        "x w b",
        "fullyconnected_options { keep_num_dims: true activation: RELU }",
        weights("w", [3, 4]),
        weights("b", [3]),
    ),
    "matmul": on_image("BatchMatMul", "x w", "batch_matmul_options { adj_x: true }", weights("w", [6, 5])),
    "floor mod": on_image("FloorMod", "x k", "", weights("k", [4])),
    "mean": on_image("Mean", "x a", "mean_options { keep_dims: true }", integers("a", [1, -2, 1])),
    "l2": on_image("L2Normalize", "x", "l2norm_options {}"),
    "fake quant": on_image("FakeQuant", "x", "fakequant_options { min: -1.3 max: 5 num_bits: 5 }"),
    "mirror": on_image(
        "MirrorPad",
        "x p",
        "mirrorpad_options { mode: SYMMETRIC }",
        integers("p", [[0, 1], [2, 0], [1, 3], [0, 0]]),
    ),
    "slice": on_image(
        "Slice",
        "x b s",
        "",
        integers("b", [1, 2, 0, 1]),
        integers("s", [1, -1, 3, 2]),
        result=tensor("y", [1, 5, 3, 2]),
    ),
    "strided slice": on_image(
        "StridedSlice",
        "x b e s",
        "strided_slice_options { end_mask: 2 shrink_axis_mask: 1 }",
        integers("b", [1, -2, 0]),
        integers("e", [2, 0, 5]),
        integers("s", [1, -2, 3]),
    ),
    "reverse": on_image("ReverseV2", "x a", "", integers("a", [2])),
    "space to batch": on_image(
        "SpaceToBatchND", "x b p", "", integers("b", [2, 3]), integers("p", [[1, 0], [1, 2]])
    ),
    "depth to space": on_image("DepthToSpace", "x", "depth_to_space_options { block_size: 2 }"),
    "pack": on_image("Pack", "x x", "pack_options { values_count: 2 axis: -2 }"),
    "split": graph(
        IMAGE,
        integers("s", [2, -1, 1]),
        integers("a", 1),
        *map(tensor, ["unused", "y", "z"]),
        call("SplitV", "x s a", "unused y z", "split_v_options { num_splits: 3 }"),
        outputs="z y",
    ),
    "unpack": graph(
        IMAGE, Y, tensor("z"), call("Unpack", "x", "y z", "unpack_options { num: 2 axis: 0 }"), outputs="y z"
    ),
    **{
        f"{kind} {option}": on_image(kind, "x s", f"{block} {{ {option} }}", integers("s", [12, 4]))
        for kind, block, options in [
            ("ResizeBilinear", "resize_bilinear_options", ["", "align_corners", "half_pixel_centers"]),
            (
                "ResizeNearestNeighbor",
                "resize_nearest_neighbor_options",
                ["", "align_corners", "half_pixel_centers"],
            ),
        ]
        for option in [name and f"{name}: true" for name in options]
    },
}

SAME_SCALE = {"scale": 0.043, "zero": 5}
INTEGER_CASES = {
    "conv": quantized(
        "Conv2D", "x w b", f"conv2d_options {{ {WINDOW} activation: RELU6 }}", *per_channel([5, 3, 3, 4], 0)
    ),
    "u8 conv": quantized(
        "Conv2D",
        "x w b",
        f"conv2d_options {{ {WINDOW} activation: RELU }}",
        weights("w", [5, 3, 3, 4], "UINT8", scale=0.004, zero=120),
        weights("b", [5], "INT32", scale=0.004 * 0.043),
        element="UINT8",
    ),
    "depthwise": quantized(
        "DepthwiseConv2D",
        "x w b",
        f"depthwiseconv2d_options {{ {WINDOW} depth_multiplier: 2 }}",
        *per_channel([1, 3, 3, 8], 3),
    ),
    "transposed": quantized(
        "TransposeConv",
        "s w x b",
        f"transpose_conv_options {{ {WINDOW} }}",
        integers("s", [2, 14, 6, 3]),
        *per_channel([3, 3, 3, 4], 0),
    ),
    "dense": quantized("FullyConnected", "x w b", "fullyconnected_options {}", *per_channel([9, 24], 0)),
    "add": quantized("Add", "x k", "add_options {}", weights("k", [6, 4], "INT8", scale=0.07, zero=-3)),
    "sub": quantized("Sub", "k x", "sub_options {}", weights("k", [6, 4], "INT8", scale=0.07, zero=-3)),
    "mul": quantized("Mul", "x k", "mul_options {}", weights("k", [4], "INT8", scale=0.02, zero=9)),
    "average pool": quantized(
        "AveragePool2D",
        "x",
        f"averagepool2d_options {{ {WINDOW} filter_height: 2 filter_width: 3 }}",
        **SAME_SCALE,
    ),
    "pad": quantized("Pad", "x p", "", integers("p", [[0, 0], [1, 2], [0, 1], [0, 0]]), **SAME_SCALE),
    "requantize": quantized("Quantize", "x", ""),
}

# LiteRT's kernels for these approximate in ways of their own.
NEARLY_INTEGER_CASES = {
    "softmax": quantized("Softmax", "x", "softmax_options { beta: 1 }", scale=1 / 256, zero=-128),
    "logistic": quantized("Logistic", "x", "", scale=1 / 256, zero=-128),
    "mean": quantized("Mean", "x a", "mean_options {}", integers("a", [1, 2]), scale=0.01),
    "hard swish": quantized("HardSwish", "x", ""),
}


@pytest.mark.parametrize(
    ("recipe", "levels"),
    [
        pytest.param(recipe, levels, id=f"{family} {name}")
        for family, cases, levels in [
            ("f32", FLOAT_CASES, 0),
            ("int", INTEGER_CASES, 0),
            ("int", NEARLY_INTEGER_CASES, 1),
        ]
        for name, recipe in cases.items()
    ],
)
def test_an_operator_is_read_with_the_meaning_that_litert_gives_it(tmp_path, recipe, levels):
    path = saved(tmp_path, recipe)
    feed = feed_for(path)
    expected = list(litert(path, feed).values())
    assert len(np.unique(expected[0])) > 7
    assert_same(graft_run(path, feed, tmp_path), expected, levels)
    assert_survives(path)
    assert graft_json("opt", path, "-o", tmp_path / "out.tflite", "--check")["check"]["complete"]
    assert_same(litert(tmp_path / "out.tflite", feed).values(), expected)

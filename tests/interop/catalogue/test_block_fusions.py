"""BatchToSpaceFusion, SpaceToBatchFusion, DepthToSpaceFusion and ShuffleChannelsFusion."""

import pytest
from harness import Case, Onnx, constant, declines, fires, integers, parameter
from layouts import computed, has_attributes, operand_is, recipe, reshape, strided_slice, transpose
from openvino import opset1, opset8, opset12

SWAP = [1, 0, 2, 3]


def swapped(x):
    return transpose(x, SWAP)


def swapped_by_reshape(x):
    return reshape(x, [x.shape[axis] for axis in SWAP])


def cropped(x):
    return strided_slice(x, [0, 0, 1, 0], [9, 9, 5, -2])


def batch_to_space(shape=(8, 3, 3, 4), first=swapped, crop=cropped, last=swapped, mode="blocks_first"):
    return last(crop(opset1.depth_to_space(first(parameter(list(shape))), mode, 2)))


CROPS = {
    "plain": (cropped, [1, 0], [1, 2]),
    "negative begins": (lambda x: strided_slice(x, [0, 0, -4, -7], [9, 9, 9, 9]), [2, 1], [0, 0]),
    "clamped": (lambda x: strided_slice(x, [-9, 0, -99, 1], [9, 9, 99, 8]), [0, 1], [0, 0]),
    "masked": (
        lambda x: strided_slice(x, [1, 1, 2, 2], [1, 1, 3, 3], begin_mask=[1, 1, 1], end_mask=[1, 1, 0, 1]),
        [0, 2],
        [3, 0],
    ),
    "short": (lambda x: strided_slice(x, [0, 0, 2], [3, 2, 5]), [2, 0], [1, 0]),
    "Slice": (lambda x: opset8.slice(x, *map(integers, ([1], [-3], [1], [-1]))), [0, 1], [0, 3]),
}


@pytest.mark.parametrize("kind", CROPS)
@fires("BatchToSpaceFusion", layers=["BatchToSpace"], tolerance=0, as_written=True)
def test_batch_to_space(kind):
    crop, before, after = CROPS[kind]

    def inspect(file):
        operand_is("BatchToSpace", 2, [0, 0, *before])(file)
        operand_is("BatchToSpace", 3, [0, 0, *after])(file)

    return Case(batch_to_space(crop=crop), inspect=inspect)


@pytest.mark.parametrize("shape", [(8, 1, 3, 4), (4, 3, 3, 4)])
@fires("BatchToSpaceFusion", layers=["BatchToSpace"], tolerance=0)
def test_batch_to_space_whose_swap_is_a_reshape(shape):
    return batch_to_space(shape, **{"first" if shape[1] == 1 else "last": swapped_by_reshape})


@pytest.mark.parametrize(
    "change",
    [
        {"shape": (8, 3, -1, 4)},
        {"first": swapped_by_reshape},
        {"last": swapped_by_reshape},
        {"shape": (8, 3, 4, 4), "first": lambda x: transpose(x, [1, 0, 3, 2])},
        {"mode": "depth_first"},
        {"crop": lambda x: strided_slice(x, [0, 0, 0, 0], [9, 9, 9, 9], [1, 1, 2, 1])},
        {"crop": lambda x: strided_slice(x, computed(4), [9, 9, 9, 9])},
        {"crop": lambda x: strided_slice(x, [1, 0], [9, 9])},
        {"crop": lambda x: strided_slice(x, [0, 0], [9, 1])},
        {"crop": lambda x: strided_slice(x, [0, 1], [9, 9], ellipsis_mask=[1, 0])},
        {
            "crop": lambda x: strided_slice(
                x, [0, 0, 0, 0], [9, 9, 9, 9], new_axis_mask=[0, 0, 1, 0], shrink_axis_mask=[0, 0, 0, 1]
            )
        },
        {
            "shape": (8, 3, 4),
            "first": lambda x: transpose(x, [1, 0, 2]),
            "crop": lambda x: strided_slice(x, [0, 0, 1], [9, 9, 9]),
            "last": lambda x: transpose(x, [1, 0, 2]),
        },
    ],
)
@declines("BatchToSpaceFusion")
def test_not_batch_to_space(change):
    return batch_to_space(**change)


def padded(before=(0, 0, 1, 0), after=(0, 0, 1, 2), mode="constant", value=None, opset=opset1):
    return lambda x: opset.pad(x, integers(before), integers(after), mode, value)


def space_to_batch(shape=(2, 3, 4, 4), first=swapped, pad=None, last=swapped, mode="blocks_first"):
    return last(opset1.space_to_depth((pad or padded())(first(parameter(list(shape)))), mode, 2))


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"pad": padded(value=constant(0))},
        {"shape": (1, 3, 4, 4), "first": swapped_by_reshape},
        {"shape": (2, 1, 4, 4), "last": swapped_by_reshape},
    ],
)
@fires("SpaceToBatchFusion", layers=["SpaceToBatch"], tolerance=0)
def test_space_to_batch(change):
    return Case(space_to_batch(**change), inspect=operand_is("SpaceToBatch", 1, [1, 1, 2, 2]))


@pytest.mark.parametrize(
    "change",
    [
        {"shape": (-1, 3, 4, 4)},
        {"first": swapped_by_reshape},
        {"last": swapped_by_reshape},
        {"last": lambda x: transpose(x, [1, 0, 3, 2])},
        {"mode": "depth_first"},
        {"pad": padded(mode="edge")},
        {"pad": padded(value=constant(1))},
        {"pad": padded(before=(1, 0, 1, 0))},
        {"pad": padded(after=(0, 1, 1, 2))},
        {"pad": padded(before=(0, 0, -1, 0), opset=opset12)},
        {"pad": lambda x: opset1.pad(x, computed(4), integers([0] * 4), "constant")},
        {"pad": lambda x: padded(value=parameter([]))(x)},
        {
            "shape": (2, 3, 4),
            "first": lambda x: transpose(x, [1, 0, 2]),
            "pad": padded((0, 0, 1), (0, 0, 1)),
            "last": lambda x: transpose(x, [1, 0, 2]),
        },
    ],
)
@declines("SpaceToBatchFusion")
def test_not_space_to_batch(change):
    return space_to_batch(**change)


def tflite_blocks(name, order=(3, 1, 2, 0)):
    """Either chain, on images whose channels are last."""
    if name == "BatchToSpaceFusion":
        shapes = [4, 3, 5, 4], [4, 3, 5, 4], [4, 6, 10, 1], [4, 5, 8, 1], [1, 5, 8, 4]
        constants = {"begin": [0, 1, 0, 0], "end": [4, 6, -2, 1], "strides": [1, 1, 1, 1]}
        second = "DepthToSpace", "a", "depth_to_space_options { block_size: 2 }"
        third = "StridedSlice", "b begin end strides", "strided_slice_options { }"
    else:
        shapes = [3, 3, 4, 3], [3, 3, 4, 3], [3, 4, 6, 3], [3, 2, 3, 12], [12, 2, 3, 3]
        constants = {"pads": [[0, 0], [1, 0], [0, 2], [0, 0]]}
        second = "Pad", "a pads", ""
        third = "SpaceToDepth", "b", "space_to_depth_options { block_size: 2 }"
    steps = [("Transpose", "x first", ""), second, third, ("Transpose", "c last", "")]
    return recipe(
        {"x": shapes[0]},
        constants | {"first": order, "last": [3, 1, 2, 0]},
        *(
            (kind, operands, {result: shape}, options)
            for (kind, operands, options), result, shape in zip(steps, "abcy", shapes[1:], strict=True)
        ),
    )


TFLITE_OPERATORS = {"BatchToSpaceFusion": "BATCH_TO_SPACE_ND", "SpaceToBatchFusion": "SPACE_TO_BATCH_ND"}


@fires(list(TFLITE_OPERATORS), tolerance=0)
def test_batch_blocks_in_tflite(name):
    return Case(tflite_blocks(name), layers=[TFLITE_OPERATORS[name]])


@declines(list(TFLITE_OPERATORS))
def test_batch_blocks_without_the_first_exchange_in_tflite(name):
    return tflite_blocks(name, (0, 1, 2, 3))


def regrouping(shape, view, order, result):
    """The Reshape, the Transpose and the Reshape."""
    first = reshape(parameter(shape), view)
    moved = transpose(first, order)
    return first, moved, reshape(moved, result)


DEPTH_FIRST = [2, 12, 4, 5], [2, 3, 2, 2, 4, 5], [0, 1, 4, 2, 5, 3], [2, 3, 8, 10]


@pytest.mark.parametrize(
    ("mode", "steps"),
    [
        ("depth_first", DEPTH_FIRST),
        ("blocks_first", ([2, 12, 4, 5], [0, 2, 2, -1, 4, 5], [0, 3, 4, 1, 5, 2], [2, 3, -1, 10])),
        ("depth_first", ([2, 6, 4], [2, 3, 2, 4], [0, 1, 3, 2], [2, 3, 8])),
        ("blocks_first", ([2, 6, 4], [2, 2, 3, 4], [0, 2, 3, 1], [2, 3, 8])),
        (
            "blocks_first",
            ([1, 16, 2, 3, 2], [1, 2, 2, 2, 2, 2, 3, 2], [0, 4, 5, 1, 6, 2, 7, 3], [1, 2, 4, 6, 4]),
        ),
    ],
)
@fires("DepthToSpaceFusion", layers=["DepthToSpace"], tolerance=0)
def test_depth_to_space(mode, steps):
    return Case(regrouping(*steps)[2], inspect=has_attributes("DepthToSpace", mode=mode, block_size="2"))


@pytest.mark.parametrize(
    "steps",
    [
        ([-1, 12, 4, 5], [-1, 3, 2, 2, 4, 5], [0, 1, 4, 2, 5, 3], [-1, 3, 8, 10]),
        ([2, 12, 4, 5], [2, 3, 2, 2, 4, 5], [0, 1, 4, 3, 5, 2], [2, 3, 8, 10]),
        ([2, 12, 4, 5], [2, 3, 2, 2, 5, 4], [0, 1, 4, 2, 5, 3], [2, 3, 8, 10]),
        ([2, 12, 4, 5], [2, 3, 2, 2, 4, 5], [0, 1, 4, 2, 5, 3], [2, 3, 10, 8]),
        ([2, 18, 4, 5], [2, 3, 2, 3, 4, 5], [0, 1, 4, 2, 5, 3], [2, 3, 8, 15]),
        ([2, 6], [3, 4], [1, 0], [2, 6]),
    ],
)
@declines("DepthToSpaceFusion")
def test_not_depth_to_space(steps):
    return regrouping(*steps)[2]


def onnx_pixel_shuffle(opset):
    return Onnx(
        """g (float[2,12,4,5] x) => (float[2,3,8,10] y)
           <int64[6] view = {2,3,2,2,4,5}, int64[4] result = {2,3,8,10}> {
             a = Reshape(x, view)  b = Transpose<perm = [0,1,4,2,5,3]>(a)  y = Reshape(b, result) }""",
        opset,
    )


@fires("DepthToSpaceFusion", layers=["DepthToSpace"], tolerance=0)
def test_pixel_shuffle_in_onnx():
    return onnx_pixel_shuffle(11)


@declines("DepthToSpaceFusion")
def test_pixel_shuffle_in_an_opset_that_lacks_its_mode():
    return onnx_pixel_shuffle(10)


def tflite_pixel_shuffle(order):
    return recipe(
        {"x": [2, 4, 5, 12]},
        {"view": [2, 4, 5, 2, 2, 3], "order": order, "result": [2, 8, 10, 3]},
        ("Reshape", "x view", {"a": [2, 4, 5, 2, 2, 3]}, ""),
        ("Transpose", "a order", {"b": [2, 4, 2, 5, 2, 3]}, ""),
        ("Reshape", "b result", {"y": [2, 8, 10, 3]}, ""),
    )


@fires("DepthToSpaceFusion", layers=["DEPTH_TO_SPACE"], tolerance=0)
def test_depth_to_space_with_channels_last():
    return tflite_pixel_shuffle([0, 1, 3, 2, 4, 5])


@declines("DepthToSpaceFusion")
def test_channels_last_blocks_that_are_transposed():
    return tflite_pixel_shuffle([0, 1, 4, 2, 3, 5])


SHUFFLE = [2, 6, 4, 5], [2, 2, 3, 20], [0, 2, 1, 3], [2, 6, 4, 5]


@pytest.mark.parametrize("steps", [SHUFFLE, ([2, 6, 4, 5], [2, 2, -1, 4, 5], [0, 2, 1, 3, 4], [2, -1, 4, 5])])
@fires("ShuffleChannelsFusion", layers=["ShuffleChannels"], tolerance=0)
def test_channel_shuffle(steps):
    return Case(regrouping(*steps)[2], inspect=has_attributes("ShuffleChannels", axis="1", group="2"))


@pytest.mark.parametrize(
    "steps",
    [
        ([-1, 6, 4, 5], [-1, 2, 3, 20], [0, 2, 1, 3], [-1, 6, 4, 5]),
        ([2, 6, 20], [2, 2, 3, 20], [0, 2, 1, 3], [2, 6, 20]),
        ([2, 6, 4, 5], [2, 2, 6, 10], [0, 2, 1, 3], [2, 6, 4, 5]),
        ([2, 6, 4, 5], [2, 2, 3, 20], [1, 0, 2, 3], [2, 6, 4, 5]),
        ([2, 6, 4, 5], [2, 2, 3, 20], [0, 2, 1, 3], [2, 6, 5, 4]),
    ],
)
@declines("ShuffleChannelsFusion")
def test_not_a_channel_shuffle(steps):
    return regrouping(*steps)[2]


@declines("ShuffleChannelsFusion")
def test_a_shuffle_whose_target_is_computed():
    first, moved, _ = regrouping(*SHUFFLE)
    return opset1.reshape(moved, opset1.shape_of(first.input_value(0)), False)


@pytest.mark.parametrize("shared", [0, 1])
@declines(["DepthToSpaceFusion", "ShuffleChannelsFusion"])
def test_a_regrouping_whose_step_has_another_user(name, shared):
    steps = regrouping(*(DEPTH_FIRST if name == "DepthToSpaceFusion" else SHUFFLE))
    return [steps[2], steps[shared]]


@declines(["DepthToSpaceFusion", "ShuffleChannelsFusion"])
def test_a_regrouping_whose_order_is_computed(name):
    shape, view, _, result = DEPTH_FIRST if name == "DepthToSpaceFusion" else SHUFFLE
    return reshape(opset1.transpose(reshape(parameter(shape), view), computed(len(view))), result)

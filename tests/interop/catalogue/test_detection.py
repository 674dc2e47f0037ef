"""The rules for the layers that select boxes."""

import numpy as np
import pytest
from detection_graphs import suppression
from harness import Case, Onnx, constant, declines, fires, integers, parameter
from openvino import opset5 as ops

UPGRADES = [f"ConvertNMS{version}ToNMS5" for version in (1, 3, 4)]


def version_in(name):
    return int(name.removeprefix("ConvertNMS")[0])


@fires(UPGRADES, layers=["NonMaxSuppression-5"])
@pytest.mark.parametrize(
    "attributes", [{}, {"box_encoding": "center", "sort_result_descending": False}], ids=str
)
def test_an_old_suppression(name, attributes):
    return suppression(version_in(name), **attributes)


@fires(UPGRADES, layers=["NonMaxSuppression-5"])
@pytest.mark.parametrize("limits", [(), (3,), (3, 0.4)], ids=str)
def test_omitted_limits_are_zero(name, limits):
    # Without a count nothing is selected, which leaves `--check` nothing to compare.
    return Case(suppression(version_in(name), limits), evaluated=bool(limits))


@fires(UPGRADES[1:], layers=["NonMaxSuppression-5"])
def test_the_type_of_the_indices_is_kept(name):
    return suppression(version_in(name), output_type="i32")


@declines(UPGRADES)
@pytest.mark.parametrize("later", [1, 2, 3])
def test_a_suppression_of_another_version(name, later):
    versions = [1, 3, 4, 5] * 2
    return suppression(versions[versions.index(version_in(name)) + later])


@declines(UPGRADES)
@pytest.mark.parametrize("between", [lambda rows: rows, ops.abs], ids=["directly", "further on"])
def test_the_fixed_number_of_rows_is_read(name, between):
    return ops.shape_of(between(suppression(version_in(name))))


# The writer gives NonMaxSuppression-5, and a Pad and a StridedSlice to fill up each of its two tables.
PADDED = ["NonMaxSuppression"] + ["Pad", "StridedSlice"] * 2
CUT = PADDED + ["StridedSlice"] * 2


@fires("ConvertNMSToNMSIEInternal")
@pytest.mark.parametrize("limits", [(3, 0.4, 0.5), (3, 0.4, 0.5, 0.0), (9, 0.4, 0.5, 0.5)], ids=str)
@pytest.mark.parametrize(("kind", "more"), [("i32", []), ("i64", ["Convert"] * 2)])
def test_a_suppression_with_a_static_bound(limits, kind, more):
    def inspect(after):
        assert len(after.layers("NonMaxSuppression")[0].find("input")) == (6 if limits[3:] > (0,) else 5)
        assert after.attributes("NonMaxSuppression")["output_type"] == "i32"

    return Case(
        suppression(5, limits, output_type=kind, box_encoding="center"), layers=CUT + more, inspect=inspect
    )


@fires("ConvertNMSToNMSIEInternal", layers=[*CUT, "Reshape"], inputs=[None, None, 0.4])
def test_a_computed_threshold_becomes_a_list():
    return suppression(5, (3, None), output_type="i32")


@fires("ConvertNMSToNMSIEInternal", layers=CUT, inputs=[None, np.zeros([2, 3, 12])])
def test_a_suppression_that_selects_nothing():
    return suppression(5, output_type="i32")


@declines("ConvertNMSToNMSIEInternal")
@pytest.mark.parametrize(
    "variant", [{"boxes": [2, -1, 4]}, {"scores": [2, -1, 12]}, {"limits": (None, 0.4)}], ids=str
)
def test_a_suppression_without_a_static_bound(variant):
    return suppression(5, **variant)


def box_filter(
    *, thresholds=(0, 0), term=1, sides=((2, 0), (3, 1)), tested=(2, 3), shape=(-1, 4), end=np.int64
):
    def columns(value):
        return ops.variadic_split(value, integers(1), integers([1, 1, 1, 1])).outputs()

    def is_kept(column, threshold):
        small = ops.less(ops.squeeze(column, integers([1])), constant([threshold]))
        return ops.convert(ops.convert(ops.logical_not(small), np.uint8), bool)

    corners = columns(parameter(list(shape)))
    sizes = [ops.add(ops.subtract(corners[high], corners[low]), constant([term])) for high, low in sides]
    sized = columns(ops.concat([*corners[:2], *sizes], 1))
    kept = ops.logical_and(
        *(is_kept(sized[index], least) for index, least in zip(tested, thresholds, strict=True))
    )
    found = ops.non_zero(ops.convert(ops.convert(kept, np.uint8), np.float32))
    return ops.convert(ops.squeeze(ops.transpose(found, integers([1, 0])), integers([1])), end)


PROPER_BOXES = [[0, 0, 2, 3], [1, 1, 1, 1], [-4, 2, 0, 5]]
# Random boxes have negative sizes, so only the runtime judges these.
KEEPS_ALL = {"inputs": [PROPER_BOXES], "evaluated": False}


@fires("RemoveFilteringBoxesBySize", **KEEPS_ALL)
@pytest.mark.parametrize("rows", [3, -1])
def test_the_filter_goes(rows):
    return Case(box_filter(shape=(rows, 4)), layers=["ShapeOf", "Gather", "Range"])


def keeps_a_box_that_was_filtered(after, before):
    assert (after[0].tolist(), before[0].tolist()) == ([0, 1], [1])


@fires("RemoveFilteringBoxesBySize", layers=["ShapeOf", "Gather", "Range"], evaluated=False)
def test_a_box_of_negative_size_shows_the_loss():
    return Case(box_filter(), inputs=[[[5, 0, 0, 1], [0, 0, 1, 1]]], compare=keeps_a_box_that_was_filtered)


@declines("RemoveFilteringBoxesBySize")
@pytest.mark.parametrize(
    "variant",
    [
        {"thresholds": (2, 0)},
        {"thresholds": (0, 2)},
        {"term": -1},
        {"sides": ((0, 2), (3, 1))},
        {"sides": ((2, 0), (3, 0))},
        {"tested": (0, 3)},
        {"shape": (3, 4, 1)},
        {"end": np.int32},
    ],
    ids=str,
)
def test_another_filter(variant):
    return box_filter(**variant)


def onnx_box_filter(axis, rows):
    """On axis 0 it splits a matrix of four rows, and the sizes that it tests are no box's."""
    return Onnx(f"""g (float[{rows},{4 if axis else 3}] boxes) => (int64[m] indices) {{
        axis = Constant<value_ints=[{axis}]>()
        last = Constant<value_ints=[1]>()
        one = Constant<value_float=1.0>()
        zero = Constant<value_float=0.0>()
        x0, y0, x1, y1 = Split<axis={axis}, num_outputs=4>(boxes)
        dx = Sub(x1, x0)
        dy = Sub(y1, y0)
        w = Add(dx, one)
        h = Add(one, dy)
        sized = Concat<axis={axis}>(x0, y0, w, h)
        a, b, c, d = Split<axis={axis}, num_outputs=4>(sized)
        widths = Squeeze(c, axis)
        heights = Squeeze(d, axis)
        narrow = Less(widths, zero)
        low = Less(heights, zero)
        wide = Not(narrow)
        high = Not(low)
        wide_byte = Cast<to=2>(wide)
        high_byte = Cast<to=2>(high)
        is_wide = Cast<to=9>(wide_byte)
        is_high = Cast<to=9>(high_byte)
        kept = And(is_high, is_wide)
        kept_byte = Cast<to=2>(kept)
        kept_real = Cast<to=1>(kept_byte)
        found = NonZero(kept_real)
        column = Transpose<perm=[1,0]>(found)
        flat = Squeeze(column, last)
        indices = Cast<to=7>(flat)
    }}""")


@fires(
    "RemoveFilteringBoxesBySize",
    layers=["Shape", "Gather", "Range"],
    then=["EliminateDeadNodes"],
    **KEEPS_ALL,
)
def test_the_filter_goes_from_onnx():
    return onnx_box_filter(1, "n")


@declines("RemoveFilteringBoxesBySize")
def test_a_filter_on_the_other_axis():
    return onnx_box_filter(0, 4)

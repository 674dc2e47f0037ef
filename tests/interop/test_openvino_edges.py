"""Slices, gathers and pads past the edge of an axis mean what they do in OpenVINO, run or folded."""

import numpy as np
import openvino as ov
import pytest
from catalogue.harness import assert_same, constant, integers, parameter, saved
from openvino import opset1 as v1
from openvino import opset13 as ops
from openvino_judge import assert_graft_computes, copied, rewritten, versioned_layers

MOST, LEAST = 2**63 - 1, -(2**63)
VALUES = [1, 2, 3, 4, 5]


def fed(values):
    """Integers that are known only when the model runs. Made-up inputs are positive."""
    offset = parameter(np.shape(values), np.int64)
    return ops.add(ops.minimum(offset, integers(0)), integers(values))


def folded(values):
    """Integers that inference does not know, and constant folding does."""
    return ops.convert(ops.floor(constant(np.float32(values) + 0.5)), np.int64)


DATA = {
    "fixed": lambda: parameter([5]),
    "open": lambda: parameter([-1]),
    "constant": lambda: constant(VALUES),
}


def assert_agrees(outputs, folder, given=(), tolerance=0):
    """With an input that is used as it is, since a model of constants alone has nothing to feed."""
    model = saved([*outputs, ops.abs(parameter([1]))], folder).model()
    for index, port in enumerate(model.inputs):
        port.set_names({f"in{index}"})
    (folder / "named").mkdir()
    before = saved(model, folder / "named")
    expected = before.run(given)
    assert_graft_computes(before, expected, given)
    assert_same(copied(before).run(given), expected, tolerance)
    after, _ = rewritten(before)
    assert_same(after.run(given), expected, tolerance)
    return versioned_layers(after)


def plain_slice(x, begin, end, step):
    return ops.slice(x, begin, end, step, integers([0]))


def strided_slice(x, begin, end, step):
    return ops.strided_slice(x, begin, end, step, [0], [0])


@pytest.mark.parametrize("data", DATA)
@pytest.mark.parametrize("layer", [plain_slice, strided_slice])
def test_constant_bounds(layer, data, tmp_path):
    x = DATA[data]()
    bounds = [
        (-1, MOST),
        (-1, 2**31 - 1),
        (MOST, LEAST),
        (9, 5),
        (-7, LEAST),
        (LEAST, LEAST),
        (-7, 2),
        (-2, -9),
    ]
    outputs = [
        layer(x, integers([a]), integers([b]), integers([step])) for a, b in bounds for step in (-1, 2)
    ]
    layers = assert_agrees(outputs, tmp_path, [VALUES] if data != "constant" else [])
    assert data != "constant" or not any("Slice" in kind for kind in layers)


@pytest.mark.parametrize("layer", [plain_slice, strided_slice])
def test_computed_bounds(layer, tmp_path):
    x = parameter([5])
    outputs = [
        layer(x, integers([-1]), fed([2**31 - 1]), integers([-1])),
        layer(x, integers([-1]), integers([MOST]), fed([-1])),
        layer(x, integers([-1]), integers([MOST]), folded([-1])),
        layer(x, fed([3]), fed([0]), fed([-2])),
        layer(x, folded([-2]), folded([-5]), integers([-1])),
    ]
    assert_agrees(outputs, tmp_path)


def test_a_begin_before_the_axis_behind_an_ellipsis(tmp_path):
    begin, end, step = integers([0, 0, -4]), integers([0, 0, 0]), integers([1, 1, -1])
    sliced = ops.strided_slice(
        parameter([6, 5, 2]), begin, end, step, [0, 0, 0], [0, 0, 1], [1, 0, 0], [0, 0, 0], [0, 1, 0]
    )
    assert_agrees([sliced], tmp_path)


@pytest.mark.parametrize("data", ["fixed", "open"])
@pytest.mark.parametrize("opset", [ov.opset1, ov.opset7, ov.opset8])
def test_indices_outside_the_axis(opset, data, tmp_path):
    x = DATA[data]()
    lists = [integers(-1), integers([-2]), integers([-1, 1]), fed([-1, 1]), folded([-3, 0])]
    if data == "fixed":
        lists += [integers([5, 1]), integers([-6, -1]), integers(7)]
    assert_agrees([opset.gather(x, indices, integers(0)) for indices in lists], tmp_path, [VALUES])


@pytest.mark.parametrize("opset", [ov.opset7, ov.opset8])
def test_indices_outside_the_axis_in_a_batch(opset, tmp_path):
    assert_agrees([opset.gather(parameter([2, 3, 2]), integers([[-1, 0], [3, 2]]), integers(1), 1)], tmp_path)


def test_the_oldest_gather_counts_from_the_end_of_what_is_folded(tmp_path):
    tables = constant(VALUES), v1.shape_of(parameter([2, 3, 4]))
    assert_agrees([v1.gather(table, integers([-1, 1]), integers(0)) for table in tables], tmp_path)


@pytest.mark.parametrize("given", [integers, fed, folded])
@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric"])
def test_a_pad_mirrors_before_it_crops(mode, given, tmp_path):
    x = parameter([5])
    assert_agrees([ops.pad(x, given([a]), given([b]), mode) for a, b in ((-3, 3), (3, -3), (1, 2))], tmp_path)


def test_lists_that_openvino_takes_leniently(tmp_path):
    x = parameter([2, 3])
    assert_agrees([ops.unsqueeze(x, integers([0, 0])), ops.tile(x, integers([-1, 2]))], tmp_path)


def test_computed_axes_that_cannot_be_squeezed_are_written_back(tmp_path):
    before = saved(ops.squeeze(parameter([2, 1]), folded([0, 1])), tmp_path)
    assert_same(rewritten(before)[0].run(), before.run(), 0)


@pytest.mark.parametrize("columns", [1, -1])
@pytest.mark.parametrize(
    "scale", [lambda: constant(0.5), lambda: parameter([])], ids=["constant", "computed"]
)
def test_a_mask_of_one_column_covers_every_key(scale, columns, tmp_path):
    mask = parameter([4, columns])
    heads = [parameter([1, 2, 4, 3]) for _ in range(3)]
    attended = ops.scaled_dot_product_attention(*heads, mask, scale())
    assert_agrees([attended], tmp_path, [np.ones((4, 1))], 1e-5)


def halves(pads):
    return ops.split(pads, integers(0), 2).outputs()


def joined(*lists):
    return ops.concat(list(lists), 0)


@pytest.mark.parametrize("mode", ["constant", "reflect"])
@pytest.mark.parametrize(
    "lists",
    [
        lambda: halves(fed([0, 1, 1, 2])),
        lambda: halves(fed([0, 1, 1, 2]))[::-1],
        lambda: [fed([1, 1])] * 2,
        lambda: [joined(integers([0]), fed([1])), joined(fed([1]), integers([2]))],
        lambda: [integers([0, 1]), joined(integers([0]), fed([2]))],
        lambda: [folded([0, 1]), fed([1, 2])],
    ],
    ids=["split", "swapped", "shared", "joined", "one joined", "one folded"],
)
def test_computed_pads_are_written_back(lists, mode, tmp_path):
    x = parameter([2, 4])
    assert_agrees([ops.pad(x, *lists(), mode)], tmp_path)

"""The layers that move blocks, broadcast, gather, scatter and sort: copied, and computed by graft."""

import numpy as np
import pytest
from catalogue.harness import assert_same, constant, integers, model_of, parameter, saved
from openvino import opset1, opset2, opset3, opset7, opset8, opset11
from openvino_judge import assert_graft_computes, copied


def x(*shape):
    return parameter(list(shape), name="x")


def lists(*values):
    return map(integers, values)


def scatter_update(indices, axis, updates):
    return opset3.scatter_update(x(3, 5, 2), integers(indices), parameter(updates, name="u"), integers(axis))


LAYERS = {
    "space to batch": lambda: opset2.space_to_batch(
        x(2, 3, 5, 4), *lists([1, 1, 2, 3], [0, 0, 1, 0], [0, 0, 0, 2])
    ),
    "space to batch on every axis": lambda: opset2.space_to_batch(
        x(-1, 4, 3), *lists([1, 2, 2], [0, 0, 1], [0, 2, 0])
    ),
    "batch to space": lambda: opset2.batch_to_space(
        x(12, 2, 3, 2), *lists([1, 2, 1, 3], [0, 1, 0, 2], [0, 0, 1, 1])
    ),
    "depth to space of a signal": lambda: opset1.depth_to_space(x(2, 6, -1), "blocks_first", 3),
    "depth to space of a volume": lambda: opset1.depth_to_space(x(1, 16, 2, 3, 2), "depth_first", 2),
    "space to depth of a volume": lambda: opset1.space_to_depth(x(1, 2, 4, 2, 6), "blocks_first", 2),
    "space to depth, depth first": lambda: opset1.space_to_depth(x(2, 3, 4, 6), "depth_first", 2),
    "shuffle": lambda: opset3.shuffle_channels(x(2, -1, 6, 2), -2, 3),
    "shape as i32": lambda: opset3.shape_of(x(2, -1), "i32"),
    "broadcast 1": lambda: opset1.broadcast(x(3, 1), integers([2, 3, 4])),
    "broadcast 1 by axes": lambda: opset1.broadcast(x(2, 1), *lists([2, 3, 4], [0, 2]), "EXPLICIT"),
    "broadcast 3": lambda: opset3.broadcast(x(), integers([2, 3])),
    "broadcast 3 by axes": lambda: opset3.broadcast(x(3), *lists([3, 3], [0]), "EXPLICIT"),
    "broadcast 3 pdpd": lambda: opset3.broadcast(x(2, 1), integers([2, 3]), broadcast_spec="PDPD"),
    "gather in batches": lambda: opset7.gather(x(2, 3, 4, 2), *lists([[3, 0, 1], [2, 2, 0]], 2), 1),
    "gather from the end": lambda: opset8.gather(x(2, 2, 4), *lists([[[-1], [0]], [[1], [-3]]], -1), -1),
    "scatter update": lambda: scatter_update([[4, 0], [1, 2]], -2, [3, 2, 2, 2]),
    "scatter one slice": lambda: scatter_update([1], 0, [1, 5, 2]),
    "top k 1": lambda: opset1.topk(x(2, 7, 3), integers(3), 1, "max", "index"),
    "top k 3": lambda: opset3.topk(x(2, 7), constant(4, np.uint8), -1, "min", "value", "i64"),
    "top k with ties": lambda: opset11.topk(
        opset1.floor(x(3, 20)), integers(9), 1, "max", "value", "i32", True
    ),
}


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer(name, tmp_path):
    before = saved(model_of(LAYERS[name]()), tmp_path)
    expected = before.run()
    assert_same(copied(before).run(), expected, 0)
    assert_graft_computes(before, expected, tolerance=0)

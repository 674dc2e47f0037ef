"""Seeded random graphs, rich in near misses, give the same in ONNX Runtime before and after `graft opt`.

GRAFT_SEEDS=FIRST:END runs other seeds.
"""

import os

import numpy as np
import onnx
import pytest
from judge import graft_json
from motifs import MOTIFS
from random_graph import RandomGraph, session


def random_graph(seed):
    g = RandomGraph(seed)
    x = g.input(*g.pick([6], [4, 6], [1, 4], [4, 4], [4, 6, 6], [2, 1, 4], [4, 4, 4]))
    grown = 0
    while grown < 8:
        y = g.grow(g.pick(*MOTIFS), x)
        if y is None or y in g.inputs:
            continue
        grown += 1
        x = y
        if g.chance(0.3):
            g.outputs.append(
                y if g.chance(0.7) else g.pick(*[v for v in g.values[-8:] if v.dtype == np.float32])
            )
        if y.rank < 2 or g.chance(0.1):
            g.outputs.append(y)
            x = g.inputs[0]
    g.outputs.append(y)
    return g


def is_fully_valid(model):
    try:
        onnx.checker.check_model(model, full_check=True)
    except onnx.shape_inference.InferenceError:
        return False
    return True


@pytest.mark.parametrize("seed", range(*map(int, os.environ.get("GRAFT_SEEDS", "0:150").split(":"))))
def test_a_random_graph_keeps_its_results(seed, tmp_path):
    g = random_graph(seed)
    before = g.model()
    onnx.save(before, tmp_path / "before.onnx")
    options = ["--opset", max(g.opset, 23)] if g.chance(0.5) else []
    summary = graft_json("opt", tmp_path / "before.onnx", "-o", tmp_path / "after.onnx", *options)
    after = onnx.load(tmp_path / "after.onnx")
    assert is_fully_valid(after) or not is_fully_valid(before)
    assert options or summary["nodes_after"] <= summary["nodes_before"]
    original, simplified = session(before), session(after)
    for feed in g.feeds():
        for got, wanted in zip(simplified.run(None, feed), original.run(None, feed), strict=True):
            scale = np.abs(wanted[np.abs(wanted) < 1e30]).max(initial=1)
            np.testing.assert_allclose(got, wanted, rtol=1e-6, atol=2e-4 * scale, strict=True)

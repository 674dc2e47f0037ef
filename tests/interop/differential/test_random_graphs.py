"""Seeded random graphs, rich in near misses, give the same in ONNX Runtime before and after `graft opt`.

GRAFT_SEEDS=FIRST:END runs other seeds.
"""

import contextlib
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
    while grown < (3 if g.dtype == np.float16 else 8):
        y = g.grow(g.pick(*MOTIFS), x)
        if y is None or y in g.inputs:
            continue
        grown += 1
        x = y
        if g.chance(0.3):
            g.outputs.append(
                y if g.chance(0.7) else g.pick(*[v for v in g.values[-8:] if v.dtype == g.dtype])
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
    runs = [(feed, original.run(None, feed)) for feed in g.feeds()]
    for feed in g.small_feeds():
        with contextlib.suppress(Exception):
            runs.append((feed, original.run(None, feed)))
    tolerance = {np.float16: 2e-2, np.float32: 2e-4, np.float64: 1e-6}.get(g.dtype, 0)
    for feed, results in runs:
        for got, wanted in zip(simplified.run(None, feed), results, strict=True):
            scale = float(np.abs(wanted[np.abs(wanted) < 6e4]).max(initial=1))
            np.testing.assert_allclose(got, wanted, rtol=1e-6, atol=tolerance * scale, strict=True)

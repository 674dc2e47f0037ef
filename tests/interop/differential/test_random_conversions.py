"""Seeded random models go to each format and back, and each file gives the same in its own runtime.

GRAFT_SEEDS=FIRST:END runs other seeds.
"""

import os

import numpy as np
import onnx
import pytest
from conversion import converted, in_openvino, run, run_apart
from judge import assert_close, assert_refused, graft, reference
from test_random_graphs import random_graph
from test_random_networks import random_network

SEEDS = range(*map(int, os.environ.get("GRAFT_SEEDS", "0:50").split(":")))


@pytest.mark.parametrize("extension", ["tflite", "xml"])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_network_goes_there_and_back(seed, extension, tmp_path):
    path, feed, _ = random_network(seed, tmp_path)
    expected = reference(path, feed)
    for step in (extension, "onnx"):
        path, _ = converted(path, step)
        assert_close(run(path, feed).values(), expected, 1e-4)


def agrees(g, source, path, runtime=run):
    tolerance = 2e-2 if g.dtype == np.float16 else 2e-4

    def is_close(got, wanted):
        scale = float(np.abs(wanted[np.abs(wanted) < 6e4]).max(initial=1)) if wanted.dtype.kind == "f" else 0
        is_alike = (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
        return is_alike and np.allclose(got, wanted, 1e-6, tolerance * scale, equal_nan=True)

    for feed in g.feeds():
        outputs = run_apart(runtime, path, feed)
        if outputs is None or not all(map(is_close, outputs, reference(source, feed))):
            return False
    return True


@pytest.mark.parametrize("extension", ["tflite", "xml"])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_graph_keeps_its_results_or_is_refused(seed, extension, tmp_path):
    g = random_graph(seed)
    source, output = tmp_path / "model.onnx", tmp_path / f"model.{extension}"
    onnx.save(g.model(), source)
    result = graft("convert", source, "-o", output)
    if result.returncode:
        assert_refused(result, 1, "cannot express")
        assert not output.exists()
        return
    back, _ = converted(output, "onnx")
    assert agrees(g, source, back)
    if not agrees(g, source, output):
        assert extension == "xml"
        assert not agrees(g, source, source, in_openvino)
        pytest.skip("OpenVINO gets the ONNX file wrong too")

"""Col2Im, MaxUnpool and Unique at open sizes, which ONNX Runtime judges."""

import numpy as np
import pytest
from judge import graft_run, parsed, reference

RANDOM = np.random.default_rng(3)


def assert_as_onnx_runtime(folder, graph, x, weights=None):
    path = parsed(folder, 18, graph, weights)
    for actual, expected in zip(graft_run(path, {"x": x}, folder), reference(path, {"x": x}), strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-5, strict=True)


def test_columns_that_overlap_are_added(tmp_path):
    graph = """g (float[n,c,l] x) => (float[] y) {
        y = Col2Im<strides=[2,1], dilations=[1,2], pads=[1,0,2,1]>(x, image, block) }"""
    sizes = {"image": np.int64([6, 5]), "block": np.int64([3, 2])}
    assert_as_onnx_runtime(tmp_path, graph, RANDOM.normal(size=(2, 18, 16)).astype(np.float32), sizes)


def test_maxima_go_back_to_their_places(tmp_path):
    graph = """g (float[n,3,h,w] x) => (float[] y) {
        m, i = MaxPool<kernel_shape=[3,2], strides=[2,2]>(x)
        y = MaxUnpool<kernel_shape=[3,2], strides=[2,2]>(m, i) }"""
    assert_as_onnx_runtime(tmp_path, graph, RANDOM.normal(size=(2, 3, 7, 4)).astype(np.float32))


@pytest.mark.parametrize("is_sorted", [0, 1])
@pytest.mark.parametrize("rows", [0, 1, 40])
def test_unique_elements(rows, is_sorted, tmp_path):
    graph = f"""g (int64[n,3] x) => (int64[] y, int64[] first, int64[] inverse, int64[] counts) {{
        y, first, inverse, counts = Unique<sorted={is_sorted}>(x) }}"""
    assert_as_onnx_runtime(tmp_path, graph, RANDOM.integers(-9, 9, (rows, 3)))

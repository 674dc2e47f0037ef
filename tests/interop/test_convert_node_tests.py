"""Each of ONNX's node tests is refused with a reason, or gives its expected outputs in LiteRT."""

import onnx
import pytest
from conversion import run, same_result
from judge import graft
from node_tests import node_tests, tensors
from test_conformance import FAULTY, NOISY, feed_of, is_in_scope

SHARDS = 4

# LiteRT's exp and maximum lose a NaN, its reductions of nothing are finite, and its log of 1 + 2e-7 is 0.
LITERT_DIFFERS = (
    "test_expm1_special",
    "test_logcumsumexp_special",
    "test_reduce_max_empty",
    "test_reduce_min_empty",
    "test_sce_small_loss_float32",
)


@pytest.mark.parametrize("shard", range(SHARDS))
def test_node_tests_in_litert(shard, tmp_path):
    matched, differing = 0, []
    for test in node_tests()[shard::SHARDS]:
        graph = onnx.load(test / "model.onnx").graph
        if not is_in_scope(graph) or test.name in FAULTY | NOISY or test.name.startswith(LITERT_DIFFERS):
            continue
        result = graft("convert", test / "model.onnx", "-o", tmp_path / "model.tflite")
        if result.returncode:
            assert result.returncode == 1 and "cannot express" in result.stderr, result.stderr
            continue
        outputs = run(tmp_path / "model.tflite", feed_of(test, graph)).values()
        matched += 1
        if not all(map(same_result, outputs, tensors(test, "output", len(graph.output)))):
            differing.append(test.name)
    assert differing == []
    assert matched > 1500 / SHARDS

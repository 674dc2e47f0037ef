"""The layers that the normalisation and activation fusions make, read back from OpenVINO's own files."""

import numpy as np
import pytest
from harness import assert_same, integers, optimised, parameter, saved
from openvino import opset2
from openvino import opset7 as ops
from openvino.op import Constant


def data():
    return parameter([2, 3, 2, 4])


def round_trip(before):
    """Whether graft could compute the layer, which it cannot where it only passes it through."""
    after, summary = optimised(before, ["none"], ["--check"])
    assert after.census(["MVN-"]) == before.census(["MVN-"])
    assert_same(after.run(), before.run(), 0)
    assert summary["check"]["complete"]
    return "seeded" not in summary["check"]["message"]


@pytest.mark.parametrize(
    "layer",
    [
        lambda: opset2.mvn(data(), False, True, 0.5),
        lambda: opset2.mvn(data(), True, False, 0.5),
        lambda: ops.mvn(data(), integers([-1, 1]), True, 0.5, "outside_sqrt"),
        lambda: ops.normalize_l2(data(), integers(1), 20, "max"),
        lambda: ops.swish(data(), parameter([])),
    ],
)
def test_a_layer_is_understood_and_kept(layer, tmp_path):
    assert round_trip(saved(layer(), tmp_path))


def test_a_mean_over_no_axes_is_passed_through(tmp_path):
    layer = ops.mvn(parameter([2, 3]), Constant(np.array([], np.int64)), True, 0.5, "inside_sqrt")
    assert not round_trip(saved(layer, tmp_path))


def test_axes_that_the_runtime_overrules_are_passed_through(tmp_path):
    file = saved(opset2.mvn(data(), False, True, 0.5), tmp_path)
    file.path.write_text(file.path.read_text().replace('reduction_axes="2, 3"', 'reduction_axes="3"'))
    assert not round_trip(file)

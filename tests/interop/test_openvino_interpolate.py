"""Interpolate layers: what graft computes for them, and what it writes, judged by OpenVINO."""

import itertools
from xml.etree import ElementTree

import numpy as np
import openvino as ov
import pytest
from judge import assert_close, graft, graft_json, graft_run
from openvino import opset1, opset11
from openvino.passes import ConstantFolding, Manager
from openvino.utils.node_factory import NodeFactory

IMAGE = np.random.default_rng(0).normal(size=(2, 3, 6, 5)).astype(np.float32)
CORE = ov.Core()
SPATIAL = np.array([2, 3])


def saved(folder, interpolate):
    x = opset1.parameter(IMAGE.shape, np.float32, name="x")
    ov.serialize(ov.Model([interpolate(x)], [x]), folder / "in.xml")
    return folder / "in.xml"


def in_openvino(path):
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    return [CORE.compile_model(path, "CPU", settings)(IMAGE)[0]]


def version_of(path):
    return ElementTree.parse(path).find("layers/layer[@type='Interpolate']").get("version")


def assert_understood(folder, interpolate):
    source, target = saved(folder, interpolate), folder / "out.xml"
    expected = in_openvino(source)
    assert_close(graft_run(source, {"x": IMAGE}, folder), expected, 1e-5)
    graft_json("opt", source, "-o", target, "--passes", "none")
    assert version_of(target) == version_of(source)
    assert_close(in_openvino(target), expected, 0)


ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "simple"]
FILTERS = [{"mode": "nearest", "nearest_mode": rounding} for rounding in ROUNDINGS] + [
    {"mode": "linear"},
    {"mode": "linear_onnx", "pads_begin": [0, 0, 1, 0], "pads_end": [0, 0, 0, 2]},
    {"mode": "cubic", "cube_coeff": -0.5},
]
COORDINATES = ["half_pixel", "pytorch_half_pixel", "asymmetric", "tf_half_pixel_for_nn", "align_corners"]
FORMS = zip(itertools.product(FILTERS, COORDINATES), itertools.cycle(["sizes", "scales"]))


@pytest.mark.parametrize(("how", "coordinates", "decides"), [(*form, decides) for form, decides in FORMS])
def test_version_4(tmp_path, how, coordinates, decides):
    lists = [opset1.constant(one) for one in [np.array([4, 9]), np.float32([0.7, 1.7]), SPATIAL]]
    data = {"pads_begin": [0] * 4, "pads_end": [0] * 4, "shape_calculation_mode": decides}
    data |= how | {"coordinate_transformation_mode": coordinates}
    assert_understood(tmp_path, lambda x: NodeFactory("opset4").create("Interpolate", [x, *lists], data))


@pytest.mark.parametrize("sizes", [[3, 2], [4, 5], [9, 8]])
def test_antialiasing(tmp_path, sizes):
    """The CPU plugin ignores the attribute, so the judge is the kernel that folds constants."""

    def interpolate(x):
        return opset11.interpolate(x, np.array(sizes), "linear", "sizes", antialias=True, axes=SPATIAL)

    folded = ov.Model([interpolate(opset1.constant(IMAGE))], [])
    passes = Manager()
    passes.register_pass(ConstantFolding())
    passes.run_passes(folded)
    expected = folded.get_result().input_value(0).get_node().get_data()
    assert_close(graft_run(saved(tmp_path, interpolate), {"x": IMAGE}, tmp_path), [expected], 1e-5)


def test_version_11_with_scales_for_all_axes(tmp_path):
    scales = np.float32([1, 1, 1 / 3, 2.5])
    assert_understood(tmp_path, lambda x: opset11.interpolate(x, scales, "linear_onnx", "scales"))


@pytest.mark.parametrize(
    ("mode", "align_corners"), list(itertools.product(["nearest", "linear", "cubic"], [True, False]))
)
def test_version_1(tmp_path, mode, align_corners):
    settings = {"axes": [2, 3], "mode": mode, "align_corners": align_corners}
    assert_understood(tmp_path, lambda x: opset1.interpolate(x, np.array([4, 9]), settings))


def test_a_pillow_mode_is_kept_but_not_run(tmp_path):
    source = saved(
        tmp_path, lambda x: opset11.interpolate(x, np.array([4, 9]), "bilinear_pillow", "sizes", axes=SPATIAL)
    )
    graft_json("opt", source, "-o", tmp_path / "out.xml")
    assert_close(in_openvino(tmp_path / "out.xml"), in_openvino(source), 0)
    assert "no evaluator for operator" in graft("run", source).stderr


def test_antialiasing_in_both_directions_is_refused(tmp_path):
    settings = {"mode": "linear", "shape_calculation_mode": "sizes", "antialias": True, "axes": SPATIAL}
    source = saved(tmp_path, lambda x: opset11.interpolate(x, np.array([3, 9]), **settings))
    assert "one axis shrinks and another grows" in graft("run", source).stderr

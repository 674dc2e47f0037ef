"""`--opset` on operators that have ended, and on those whose operands must be folded first."""

import numpy as np
import pytest
from judge import assert_refused, graft, operators, parsed
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema
from rewriting import rewritten

CONVERTED = {
    "Affine": "Affine<alpha = 2.0, beta = -1.0>(x)",
    "Crop": "Crop<border = [1, 2, 1, 0]>(x)",
    "Crop to a size": "Crop<border = [1, 0, 0, 0], scale = [2, 3]>(x)",
    "DynamicSlice": "DynamicSlice(x, one, three, three)",
    "ImageScaler": "ImageScaler<scale = 0.5, bias = [1.0, 2.0, 3.0]>(x)",
    "ParametricSoftplus": "ParametricSoftplus<alpha = 2.0, beta = 60.0>(x)",
    "Scale": "Scale<scale = 3.0>(x)",
    "ScaledTanh": "ScaledTanh<alpha = 2.0, beta = 0.5>(x)",
    "ThresholdedRelu": "ThresholdedRelu<alpha = 0.5>(x)",
}
REFUSED = ["GRUUnit", "GivenTensorFill", "ConstantFill", "MeanVarianceNormalization"]


def image_graph(nodes):
    return f"""g (float[2,3,4,5] x) => (float[?,?,?,?] y)
        <int64[1] one = {{1}}, int64[1] three = {{3}}, bool yes = {{1}}> {{ {nodes} }}"""


def test_every_operator_that_has_ended_is_tried():
    ended = {schema.name for schema in get_all_operator_schema() if schema.deprecated and not schema.domain}
    assert ended <= {*CONVERTED, *REFUSED, "Scatter", "Upsample"}


@pytest.mark.parametrize("call", CONVERTED.values(), ids=CONVERTED)
@pytest.mark.parametrize("opset", [10, 23])
def test_an_experimental_operator_is_converted(call, opset, tmp_path):
    rewritten(tmp_path, image_graph(f"y = {call}"), opset=8, options=["--opset", opset, "--passes", "none"])


def test_experimental_operators_are_converted_in_chains_and_bodies(tmp_path):
    nodes = f"""a = {CONVERTED["ImageScaler"]}  r = Relu(a)  c = Crop<border = [1, 1, 1, 1]>(r)
        y = If(yes) <then_branch = t () => (float[?,?,?,?] p) {{ p = Scale<scale = 2.0>(c) }},
                     else_branch = e () => (float[?,?,?,?] q) {{ q = Affine(c) }}>"""
    rewritten(tmp_path, image_graph(nodes), opset=9, options=["--opset", 13])


def test_an_unknown_element_type_takes_a_cast_like(tmp_path):
    graph = image_graph("p = MeanVarianceNormalization<axes=[2,3]>(x) y = Affine<alpha = 2.0>(p)")
    assert "CastLike" in operators(rewritten(tmp_path, graph, opset=9, options=["--opset", 15]).graph)
    assert_refused(
        graft("opt", tmp_path / "model.onnx", "-o", tmp_path / "o.onnx", "--opset", 14), 1, "Affine"
    )


@pytest.mark.parametrize("operator", REFUSED)
def test_another_is_refused(operator, tmp_path):
    path = parsed(tmp_path, 8, image_graph(f"y = {operator}(x)"))
    assert_refused(graft("opt", path, "-o", tmp_path / "out.onnx", "--opset", 13), 1, f"{operator} 'y'")


SCALES = {
    "joined": "s = Concat<axis = 0>(ones, twos)",
    "from sizes": "z = Shape(x)  f = Cast<to = 1>(z)  s = Div(wanted, f)",
}


@pytest.mark.parametrize("scales", SCALES.values(), ids=SCALES)
def test_scales_are_folded_first_and_nothing_else_is(scales, tmp_path):
    weights = {"ones": np.float32([1, 1]), "twos": np.float32([2, 1.5]), "wanted": np.float32([2, 3, 2, 2.5])}
    graph = image_graph(f"{scales}  r = Resize(x, s)  n = Neg(twos)  m = ReduceSum(n)  y = Add(r, m)")
    model = rewritten(tmp_path, graph, weights, opset=10, options=["--opset", 23, "--passes", "none"])
    assert sorted(operators(model.graph)) == ["Add", "Neg", "ReduceSum", "Resize"]

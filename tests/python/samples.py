"""Small models for the module's tests."""

import numpy as np
import onnx

LAYERS = """g (float[n,3,8,8] x) => (float[n,10] y) <float half = {0.5}, int64[2] flat = {0,-1}> {
  c = Conv<pads = [1,1,1,1]>(x, kernel) m = Mul(c, half) same = Identity(m) r = Relu(same)
  f = Reshape(r, flat) y = MatMul(f, dense)
}"""

RUNNING_SUM = """g (float[2] x, float[2] past_sum) => (float[2] y, float[2] present_sum) {
  present_sum = Add(past_sum, x) y = Neg(present_sum)
}"""

RECIPE = """
operand { name: "x" type: FLOAT32 shape { dim: 1 dim: 4 } }
operand { name: "b" type: FLOAT32 shape { dim: 4 } filler { tag: "gaussian" arg: "0" arg: "1" } }
operand { name: "y" type: FLOAT32 shape { dim: 1 dim: 4 } }
operation { type: "Add" input: "x" input: "b" output: "y" add_options { activation: RELU } }
input: "x"
output: "y"
"""


def reals(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


def proto(graph, opset=17, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}, "acme": 1]> {graph}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in weights.items())
    return model


def layers():
    return proto(LAYERS, kernel=reals(4, 3, 3, 3), dense=reals(256, 10))


def saved(model, folder):
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"

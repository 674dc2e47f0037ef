"""Without -march graft runs on any x86-64 processor, and with -march=native it gives the same answers."""

import json
import platform

import numpy as np
import onnx
import onnxruntime
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from toolchain import INCLUDE, ROOT, STRICT, built_command, run, run_quietly

# No SSE3 or later, so any newer instruction ends the program.
BASELINE = ["qemu-x86_64", "-cpu", "qemu64,-sse3,-cx16,-lahf-lm"]
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 build")

NETWORK = """<ir_version: 8, opset_import: ["": 17]> g (float[1,18,9,9] x) => (float[1,18,7,20] y) {
    a = Conv<pads = [1,1,1,1]>(x, dense) b = Mul(a, scale) c = Sigmoid(b)
    d = Conv<group = 18>(c, depthwise) e = MatMul(d, matrix) y = Softmax(e) }"""
WEIGHTS = {"dense": (18, 18, 3, 3), "scale": (), "depthwise": (18, 1, 3, 3), "matrix": (7, 20)}

BYTE_NETWORK = """
operand { name: "x" type: INT8 shape { dim: [1, 9, 9, 8] } quant { scale: 0.04 zero_point: 5 } }
operand { name: "w" type: INT8 shape { dim: [20, 3, 3, 8] } quant { scale: 0.003 zero_point: 0 }
          filler { tag: "gaussian" arg: ["0", "30"] } }
operand { name: "v" type: INT8 shape { dim: [1, 3, 3, 20] } quant { scale: 0.003 zero_point: 0 }
          filler { tag: "gaussian" arg: ["0", "30"] } }
operand { name: "b" type: INT32 shape { dim: 20 } quant { scale: 0.00012 zero_point: 0 }
          filler { tag: "constant" arg: "77" } }
operand { name: "h" type: INT8 shape { dim: [1, 9, 9, 20] } quant { scale: 0.04 zero_point: -7 } }
operand { name: "y" type: INT8 shape { dim: [1, 9, 9, 20] } quant { scale: 0.02 zero_point: 3 } }
operation { type: "Conv2D" input: ["x", "w", "b"] output: "h"
            conv2d_options { padding: SAME stride_h: 1 stride_w: 1 } }
operation { type: "DepthwiseConv2D" input: ["h", "v", "b"] output: "y"
            depthwiseconv2d_options { padding: SAME stride_h: 1 stride_w: 1 depth_multiplier: 1 } }
input: "x" output: "y"
"""


def result_on_baseline(model, x):
    def graft(*arguments):
        return run(*BASELINE, built_command(), *arguments, "--json", cwd=model.parent)

    simplified = model.with_stem("simplified")
    assert json.loads(graft("opt", model, "-o", simplified, "--check"))["check"]["complete"]
    np.save(model.parent / "x.npy", x)
    assert "portable" in graft("run", simplified, "--input", "x=x.npy", "--output-dir", "out", "--profile")
    return np.load(model.parent / "out" / "0.npy")


@on_x86
def test_floats_on_a_baseline_processor(tmp_path):
    random = np.random.default_rng(0)
    model = onnx.parser.parse_model(NETWORK)
    for name, shape in WEIGHTS.items():
        values = np.asarray(random.normal(0, 0.3, shape), np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    onnx.save(model, tmp_path / "model.onnx")
    x = random.normal(size=(1, 18, 9, 9)).astype(np.float32)
    [expected] = onnxruntime.InferenceSession(str(tmp_path / "model.onnx")).run(None, {"x": x})
    np.testing.assert_allclose(result_on_baseline(tmp_path / "model.onnx", x), expected, rtol=1e-4)


@on_x86
def test_bytes_on_a_baseline_processor(tmp_path):
    (tmp_path / "model.recipe").write_text(BYTE_NETWORK)
    model = tmp_path / "model.tflite"
    run(*BASELINE, built_command(), "cook", tmp_path / "model.recipe", "-o", model)
    x = np.random.default_rng(0).integers(-128, 128, (1, 9, 9, 8), np.int8)
    judge = Interpreter(model_path=str(model), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    judge.allocate_tensors()
    judge.set_tensor(judge.get_input_details()[0]["index"], x)
    judge.invoke()
    expected = judge.get_tensor(judge.get_output_details()[0]["index"])
    assert len(np.unique(expected)) > 50
    np.testing.assert_array_equal(result_on_baseline(model, x), expected)


def test_a_program_built_for_this_processor_is_right(tmp_path):
    source, program = ROOT / "tests" / "project" / "native.cpp", tmp_path / "native"
    run_quietly(
        "g++", *STRICT, "-O2", "-march=native", f"-I{INCLUDE}", f"-I{ROOT}/tests", source, "-o", program
    )
    run(program)

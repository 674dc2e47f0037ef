"""The ready pipelines, on small converted models and on graphs that need several of their passes in turn."""

import numpy as np
import openvino as ov
import pytest
from architectures import ARCHITECTURES, converted, inputs_for, weights_of
from harness import Onnx, OpenvinoFile, assert_same, constant, integers, optimised, parameter, saved, weights
from judge import graft
from layouts import reshape, transpose
from openvino import opset1 as ops
from openvino import opset2, opset3, opset4, opset5, opset7
from quantizers import quantized, ramp
from recurrent_graphs import BATCH, STEPS, cell, iterator, sequence
from test_detection import box_filter

PIPELINES = [
    "CommonOptimizations",
    "Decompositions",
    "OpsetDowngrades",
    "QuantizationCleanup",
    "SmartReshape",
]
COMPOUND = {"MVN", "HSwish", "Gelu", "Subtract", "Divide", "BatchNormalization", "HardSwish", "Sub"}


def settled(before, pipeline, *options, inputs=()):
    """The result is right, and a second run finds nothing more to do."""
    after, summary = optimised(before, [pipeline], ["--check", *options])
    assert summary["check"]["complete"] and "warnings" not in summary
    assert_same(after.run(inputs), before.run(inputs), 1e-5)
    assert optimised(after, [pipeline], options)[1]["passes"] == {}
    return after


def left_by(pipeline, graph, folder, *options, inputs=()):
    return sorted(settled(saved(graph, folder), pipeline, *options, inputs=inputs).census().elements())


@pytest.mark.parametrize("pipeline", PIPELINES)
@pytest.mark.parametrize("graph", ARCHITECTURES.values(), ids=ARCHITECTURES)
@pytest.mark.parametrize("is_converted", [False, True], ids=["onnx", "ir"])
def test_a_model_gives_the_same_results(pipeline, graph, is_converted, tmp_path):
    before = saved(Onnx(graph, 17, weights_of(graph)), tmp_path)
    if is_converted:
        before = OpenvinoFile(converted(before.path, True))
    after = settled(before, pipeline, inputs=inputs_for(graph))
    assert pipeline != "Decompositions" or not COMPOUND & set(after.census())


def ramp_of(x):
    return ops.minimum(ops.maximum(ops.add(x, constant(3)), constant(0)), constant(6))


def exported_block():
    padded = ops.pad(parameter([1, 2, 5, 5]), integers([0, 0, 1, 1]), integers([0, 0, 1, 1]), "constant")
    convolved = ops.convolution(padded, weights(4, 2, 3, 3), [1, 1], [0, 0], [0, 0], [1, 1])
    x = ops.multiply(ops.add(convolved, weights(4, 1, 1)), weights(4, 1, 1, seed=1))
    activated = ops.divide(ops.multiply(x, ramp_of(x)), constant(6))
    return ops.reduce_mean(transpose(activated, [0, 2, 3, 1]), integers([1, 2]))


@pytest.mark.parametrize(
    ("disabled", "more"),
    [
        ([], []),
        (["--disable", "PadFusionConvolution"], ["Pad"]),
        (["--disable", "ConvolutionMultiplyFusion,TransposeReduction"], ["Multiply", "Transpose"]),
    ],
)
def test_common_optimizations_leave_the_layers_that_were_meant(disabled, more, tmp_path):
    left = left_by("CommonOptimizations", exported_block(), tmp_path, *disabled)
    assert left == sorted(["Convolution", "Add", "HSwish", "ReduceMean", *more])


def test_a_clamp_is_not_taken_out_of_an_hsigmoid(tmp_path):
    assert left_by("CommonOptimizations", ops.divide(ramp_of(parameter([9])), constant(6)), tmp_path) == [
        "HSigmoid"
    ]


def test_common_optimizations_find_a_dilated_convolution(tmp_path):
    blocks, none = integers([1, 1, 2, 2]), integers([0] * 4)
    packed = opset2.space_to_batch(parameter([1, 2, 8, 8]), blocks, none, none)
    convolved = ops.convolution(packed, weights(3, 2, 3, 3), [1, 1], [0, 0], [0, 0], [1, 1])
    assert left_by("CommonOptimizations", opset2.batch_to_space(convolved, blocks, none, none), tmp_path) == [
        "Convolution"
    ]


def test_the_lossy_pass_stays_off(tmp_path):
    boxes = [[[5, 0, 0, 1], [0, 0, 1, 1]]]
    assert "NonZero" in left_by("CommonOptimizations", box_filter(), tmp_path, inputs=boxes)


@pytest.mark.parametrize("kept", [[], ["HSwish"]])
def test_decompositions_leave_what_a_back_end_has_a_kernel_for(kept, tmp_path):
    x = parameter([2, 4])
    graph = [
        opset4.hswish(x),
        opset7.gelu(x, "erf"),
        opset5.log_softmax(x, 1),
        opset4.reduce_l2(x, integers([1])),
    ]
    options = [f"--disable={layer}Decomposition" for layer in kept]
    left = left_by("Decompositions", [*graph, cell("GRU").output(0)], tmp_path, *options)
    plain = [
        "Add",
        "AvgPool",
        "Erf",
        "Exp",
        "Log",
        "MatMul",
        "MaxPool",
        "Multiply",
        "Power",
        "Reshape",
        "Sigmoid",
        "Split",
        "Sqrt",
        "Tanh",
    ]
    assert set(left) == {*plain, *(kept or ["Maximum", "ReLU"])}


def test_a_remainder_of_a_multiple_stays_zero(tmp_path):
    """The CPU plugin would take the reciprocal by itself, so OpenVINO's reference kernels judge this."""
    after = settled(saved(ops.mod(parameter([3]), parameter([3])), tmp_path), "Decompositions")
    assert "Mod" not in after.census()
    assert after.run([[41, 47, 7], [41, 47, 4]], as_written=True)[0].tolist() == [0, 0, 3]


def test_opset_downgrades_reach_opset_1(tmp_path):
    x, blocks, none = parameter([1, 4, 2, 2]), integers([1, 1, 2, 2]), integers([0] * 4)
    graph = [
        opset7.gather(opset7.gelu(opset4.softplus(x), "erf"), integers([1]), integers(1)),
        opset3.broadcast(constant(1), opset3.shape_of(parameter([-1]), "i32")),
        opset3.topk(opset3.shuffle_channels(x, 1, 2), integers(2), 1, "max", "value", "i64"),
        opset2.space_to_batch(x, blocks, none, none),
    ]
    after = settled(saved(graph, tmp_path), "OpsetDowngrades")
    assert {layer.get("version") for layer in after.layers()} == {"opset1"}


def test_quantization_cleanup_leaves_one_quantiser(tmp_path):
    x = ops.relu(ops.multiply(ops.add(parameter([2, 3]), constant(1)), constant(2)))
    small = ops.convert(quantized(x, 0, 7, 0, 255, levels=256), np.uint8)
    graph = ops.multiply(ops.subtract(ops.convert(small, np.float32), constant(3)), constant(0.5))
    assert left_by("QuantizationCleanup", ops.multiply(graph, constant(3)), tmp_path) == ["FakeQuantize"]


@pytest.mark.parametrize("pipeline", [*PIPELINES, "Simplify"])
@pytest.mark.parametrize("kind", ["i8", "u8", "u4"])
def test_compressed_weights_stay_small(pipeline, kind, tmp_path):
    """They are spelled as NNCF spells them."""

    def stored(*shape):
        values = np.random.default_rng(0).integers(0, 16, shape)
        return ops.convert(
            ov.op.Constant(getattr(ov.Type, kind), ov.Shape(shape), values.ravel().tolist()), np.float32
        )

    scaled = ops.multiply(
        ops.subtract(stored(8, 256), stored(8, 1)), constant(ramp(8, 1, start=0.1, stop=0.2))
    )
    before = saved(ops.matmul(parameter([2, 256]), scaled, False, True), tmp_path)
    assert settled(before, pipeline).path.with_suffix(".bin").stat().st_size < 8 * 256 + 256


def test_smart_reshape_lets_openvino_change_the_batch(tmp_path):
    def classifier(batch):
        flat = reshape(parameter([batch, 3, 4]), [batch, 12])
        return reshape(ops.matmul(flat, transpose(weights(5, 12), [1, 0]), False, False), [batch * 5])

    after = settled(saved(classifier(1), tmp_path), "SmartReshape")
    assert after.census() == {"Reshape": 2, "MatMul": 1}
    model = after.model()
    model.reshape([4, 3, 4])
    assert_same(saved(model, tmp_path).run(), saved(classifier(4), tmp_path).run(), 1e-6)


def new_batch(file, batch):
    return [
        f"--input-shape={port.node.friendly_name}={','.join(map(str, [batch, *list(port.shape)[1:]]))}"
        for port in file.model().inputs
    ]


def test_a_tensor_iterator_takes_another_batch_size(tmp_path):
    expected = saved(sequence("LSTM", shape=(5, STEPS), lengths=[STEPS] * 5), tmp_path).run()
    before = saved(sequence("LSTM", shape=(BATCH, STEPS), lengths=[STEPS] * BATCH), tmp_path)
    looped, _ = optimised(before, ["ConvertLSTMSequenceToTensorIterator"], [])
    after, _ = optimised(looped, ["Simplify"], new_batch(looped, 5))
    assert after.census()["TensorIterator"] == 1
    assert_same(after.run(), expected, 1e-5)


def test_a_body_with_the_batch_size_built_in_is_refused(tmp_path):
    before = saved(iterator("GRU"), tmp_path)
    result = graft("opt", before.path, "-o", tmp_path / "out.xml", *new_batch(before, 5))
    assert result.returncode == 1 and "Reshape" in result.stderr

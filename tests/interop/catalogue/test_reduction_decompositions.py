"""Reductions as pools, and normalisations and norms as plain reductions."""

import numpy as np
import openvino as ov
import pytest
from harness import Case, constant, declines, fires, integers, parameter, weights
from one_operator import onnx_call, tflite_call
from openvino import opset1 as ops
from openvino import opset4, opset5, opset6

IMAGE = [2, 3, 4, 5]
MEAN, MAX, SUM = (f"ConvertReduce{kind}ToPooling" for kind in ("Mean", "Max", "Sum"))
REDUCE = {MEAN: ops.reduce_mean, MAX: ops.reduce_max, SUM: ops.reduce_sum}
POOLS = {MEAN: ["AvgPool"], MAX: ["MaxPool"], SUM: ["AvgPool", "Multiply"]}


@fires(list(REDUCE))
@pytest.mark.parametrize(
    ("shape", "axes", "keep", "kernel", "reshapes"),
    [
        (IMAGE, [2, 3], True, "4,5", 0),
        (IMAGE, [-1], True, "1,5", 0),
        (IMAGE, [2], False, "4,1", 1),
        (IMAGE, [1, 0], True, "6,1", 2),
        ([2, 3, 4], [0], False, "2,1", 2),
        ([2, 3], [0, 1], False, "6,1", 2),
    ],
)
def test_a_reduction_becomes_a_pool(name, shape, axes, keep, kernel, reshapes):
    """The last case has a result of rank 0."""

    def inspect(file):
        assert file.attributes(POOLS[name][0])["kernel"].replace(" ", "") == kernel

    result = REDUCE[name](parameter(shape), integers(axes), keep)
    return Case(result, layers=POOLS[name] + ["Reshape"] * reshapes, inspect=inspect)


def shifted(shape):
    """OpenVINO reads no empty axes from a file that has no other constant."""
    return ops.add(parameter(shape), constant(1))


@fires(list(REDUCE), tolerance=0)
@pytest.mark.parametrize(("axes", "layers"), [([], ["Add"]), ([1, 2], ["Add", "Reshape"])])
def test_a_reduction_of_nothing(name, axes, layers):
    return Case(REDUCE[name](shifted([2, 1, 1, 5]), integers(axes)), layers=layers)


@fires(MAX, layers=["MaxPool"])
def test_the_largest_byte():
    return ops.reduce_max(parameter(IMAGE, np.int8), integers([2, 3]), True)


@declines(list(REDUCE))
@pytest.mark.parametrize(
    ("shape", "axes", "dtype"),
    [
        ([-1, 3, 4, 5], [2, 3], np.float32),
        (IMAGE, None, np.float32),
        (IMAGE, [1, 3], np.float32),
        (IMAGE, [2, -2], np.float32),
        ([0, 3, 4, 5], [2, 3], np.float32),
        (IMAGE, [2, 3], np.int32),
    ],
)
def test_a_reduction_that_no_pool_does(name, shape, axes, dtype):
    return REDUCE[name](parameter(shape, dtype), integers(axes) if axes else parameter([2], np.int64), True)


@declines([MEAN, SUM])
def test_a_mean_or_sum_of_bytes(name):
    return REDUCE[name](parameter(IMAGE, np.int8), integers([2, 3]), True)


@declines(MAX)
def test_a_reduction_of_booleans():
    return ops.reduce_logical_or(parameter(IMAGE, bool), integers([2, 3]), True)


@declines(SUM)
def test_a_count_that_a_half_cannot_hold():
    return ops.reduce_sum(parameter([1, 1, 300, 300], np.float16), integers([2, 3]), True)


@fires(list(REDUCE))
def test_an_onnx_reduction_of_all_axes(name):
    kind = name.removeprefix("Convert").removesuffix("ToPooling")
    layers = {MEAN: ["AveragePool"], MAX: ["MaxPool"], SUM: ["AveragePool", "Mul"]}[name]
    return Case(onnx_call(f"{kind}(x)", [[3, 4]], [1, 1]), layers=[*layers, "Reshape", "Reshape"])


@fires(list(REDUCE))
@pytest.mark.parametrize(("axes", "result", "reshapes"), [([1, 2], [2, 1, 1, 5], 0), ([3], [2, 3, 4, 1], 2)])
def test_a_tflite_reduction_pools_channels_last(name, axes, result, reshapes):
    kind, options, layers = {
        MEAN: ("Mean", "mean", ["AVERAGE_POOL_2D"]),
        MAX: ("ReduceMax", "reduce_max", ["MAX_POOL_2D"]),
        SUM: ("Sum", "sum", ["AVERAGE_POOL_2D", "MUL"]),
    }[name]
    recipe = tflite_call(kind, [IMAGE], result, axes, options=f"{options}_options {{ keep_dims: true }}")
    return Case(recipe, layers=layers + ["RESHAPE"] * reshapes)


def statistics(channels=3):
    """Scale, bias, mean and variance."""
    return [weights(channels, seed=seed, low=0.1 if seed == 3 else -1) for seed in range(4)]


@fires("BatchNormDecomposition", layers=["Subtract", "Multiply", "Add"])
@pytest.mark.parametrize("opset", [ops, opset5])
@pytest.mark.parametrize("shape", [[-1, 3, 4, 5], [3, 3]])
def test_a_batch_norm_of_either_version(opset, shape):
    return opset.batch_norm_inference(parameter(shape), *statistics(), 0.01)


@fires(
    "BatchNormDecomposition",
    layers=["Add", "Sqrt", "Divide", "Reshape", "Reshape", "Subtract", "Multiply", "Add"],
)
def test_a_batch_norm_with_a_computed_scale_and_mean():
    x, scale, mean = parameter(IMAGE), parameter([3]), parameter([3])
    _, bias, _, variance = statistics()
    return opset5.batch_norm_inference(x, scale, bias, mean, variance, 0.01)


def onnx_batch_norm(shape, kind="float"):
    channels = shape[1] if shape[1:] else 1
    lists = {name: np.linspace(0.5, 2 + i, channels, dtype=np.float32) for i, name in enumerate("sbmv")}
    return onnx_call("BatchNormalization(x, s, b, m, v)", [shape], shape, kind=kind, **lists)


@fires("BatchNormDecomposition", layers=["Sub", "Mul", "Add"])
def test_an_onnx_batch_norm():
    return onnx_batch_norm(IMAGE)


@declines("BatchNormDecomposition")
@pytest.mark.parametrize("fault", ["F", "rank 1", "SR", "dynamic list"])
def test_a_batch_norm_that_stays(fault):
    if fault in ("F", "rank 1"):
        return onnx_batch_norm(IMAGE, "int32") if fault == "F" else onnx_batch_norm([4])
    x = parameter(ov.PartialShape.dynamic() if fault == "SR" else IMAGE)
    scale = parameter([-1 if fault == "dynamic list" else 3])
    return opset5.batch_norm_inference(x, scale, *statistics()[1:], 0.01)


@fires("LogSoftmaxDecomposition", layers=["ReduceMax", "Subtract", "Exp", "ReduceSum", "Log", "Subtract"])
@pytest.mark.parametrize("axis", [0, -1])
def test_a_log_softmax_of_large_numbers(axis):
    return Case(opset5.log_softmax(parameter([-1, 2]), axis), inputs=[[[500, 501], [-3, 2], [499, 0]]])


@fires("LogSoftmaxDecomposition", layers=["ReduceMax", "Sub", "Exp", "ReduceSum", "Log", "Sub"])
@pytest.mark.parametrize("opset", [11, 13, 21])
def test_an_onnx_log_softmax_is_flat_before_opset_13(opset):
    return onnx_call("LogSoftmax<axis=1>(x)", [IMAGE], IMAGE, opset)


@fires("LogSoftmaxDecomposition", layers=["REDUCE_MAX", "SUB", "EXP", "SUM", "LOG", "SUB"])
def test_a_tflite_log_softmax():
    return tflite_call("LogSoftmax", [IMAGE], IMAGE)


@declines("LogSoftmaxDecomposition")
def test_a_log_softmax_of_integers():
    return opset5.log_softmax(parameter(IMAGE, np.int32), 1)


NORMALISING = ["ReduceMean", "Subtract", "Power", "ReduceMean", "Add", "Sqrt", "Divide"]


@fires("MVN6Decomposition")
@pytest.mark.parametrize("mode", ["INSIDE_SQRT", "OUTSIDE_SQRT"])
@pytest.mark.parametrize(("normalize", "layers"), [(True, NORMALISING), (False, NORMALISING[:2])])
def test_an_mvn(mode, normalize, layers):
    return Case(opset6.mvn(parameter([-1, 3, 4, 5]), integers([2, 3]), normalize, 0.5, mode), layers=layers)


@fires("MVN6Decomposition", layers=["Negative", *NORMALISING])
def test_an_mvn_with_computed_axes():
    axes = ops.negative(integers([1]))
    return opset6.mvn(parameter(IMAGE), axes, True, 0.5, "INSIDE_SQRT")


@declines("MVN6Decomposition")
@pytest.mark.parametrize(("dtype", "eps"), [(np.int32, 1.0), (np.float16, 1e-9)])
def test_an_mvn_of_integers_or_with_a_vanishing_eps(dtype, eps):
    return opset6.mvn(parameter(IMAGE, dtype), integers([2, 3]), True, eps, "INSIDE_SQRT")


L1, L2 = "ReduceL1Decomposition", "ReduceL2Decomposition"
NORMS = {L1: opset4.reduce_l1, L2: opset4.reduce_l2}


@fires(list(NORMS))
@pytest.mark.parametrize("keep", [True, False])
@pytest.mark.parametrize("axes", [[1, -1], 2, []])
def test_a_norm(name, keep, axes):
    layers = ["Abs", "ReduceSum"] if name == L1 else ["Power", "ReduceSum", "Sqrt"]
    return Case(NORMS[name](shifted([-1, 3, 4, 5]), integers(axes), keep), layers=["Add", *layers])


@fires(list(NORMS))
@pytest.mark.parametrize(("opset", "rest", "result"), [(13, "<axes=[1]>(x)", [3, 1]), (21, "(x)", [1, 1])])
def test_an_onnx_norm(name, opset, rest, result):
    layers = ["Abs", "ReduceSum"] if name == L1 else ["Pow", "ReduceSum", "Sqrt"]
    return Case(onnx_call(name.removesuffix("Decomposition") + rest, [[3, 4]], result, opset), layers=layers)


@fires(L1, layers=["Abs", "ReduceSum"], inputs=[[-3, 4]])
def test_an_l1_norm_of_integers():
    return opset4.reduce_l1(parameter([2], np.int32), integers([0]))


@declines(L1)
def test_another_norm_than_l1():
    return opset4.reduce_l2(parameter(IMAGE), integers([1]))


@declines(L2)
def test_an_l2_norm_of_integers():
    return opset4.reduce_l2(parameter(IMAGE, np.int32), constant([1], np.int32))

"""The rules that ONNX shares with TFLite, with their near misses. ONNX Runtime judges the results."""

from collections import Counter

import numpy as np
import onnx
import pytest
from judge import assert_close, graft_json, operators, parsed, reference

each = pytest.mark.parametrize


def weights(*shape):
    return np.random.default_rng([1, *shape]).uniform(0.5, 1.5, shape).astype(np.float32)


class Trial:
    """A graph from `x` to `y`. Numbers among the constants take x's element type, and lists are int64."""

    def __init__(self, folder):
        self.folder = folder

    def optimised(
        self, shape, body, passes, constants, *, dtype=np.float32, result=None, opset=23, check=True
    ):
        kind = {np.float32: "float", np.float16: "float16", np.float64: "double"}[dtype]
        header = f"g ({kind}[{shape}] x) => ({kind}[{result or shape}] y)"
        arrays = {
            name: np.array(value, dtype if np.isscalar(value) else None) for name, value in constants.items()
        }
        self.before = parsed(self.folder, opset, f"{header} {{ {body.replace(';', ' ')} }}", arrays)
        self.after = self.folder / "after.onnx"
        sizes = [int(size) if size.isdigit() else 3 for size in shape.split(",")]
        self.feed = {"x": np.random.default_rng(2).uniform(-4, 4, sizes).astype(dtype)}
        options = [*(["--passes", passes] if passes else []), *(["--check"] if check else [])]
        return graft_json("opt", self.before, "-o", self.after, *options)

    def becomes(self, left, shape, body, constants, passes=None, **settings):
        self.optimised(shape, body, passes, constants, **settings)
        onnx.checker.check_model(self.after, full_check=True)
        assert operators(onnx.load(self.after).graph) == Counter(left.split())
        tolerance = 2e-3 if self.feed["x"].dtype == np.float16 else 1e-5
        assert_close(reference(self.after, self.feed), reference(self.before, self.feed), tolerance)

    def stays(self, passes, shape, body, constants, **settings):
        assert not self.optimised(shape, body, passes, constants, check=False, **settings)["passes"]


@pytest.fixture
def trial(tmp_path):
    return Trial(tmp_path)


RMS = {"two": 2, "one": 1, "last": [-1], "epsilon": 0.01, "w": weights(8)}
MEAN_SQUARE = "s = Pow(x, two); m = ReduceMean(s, last); e = Add(m, epsilon); r = Sqrt(e);"


@each(
    "quotient",
    ["i = Div(one, r); n = Mul(x, i)", "i = Reciprocal(r); n = Mul(i, x)", "n = Div(x, r)"],
    ids=["torchscript", "dynamo", "plain"],
)
def test_rms_norm_fuses(trial, quotient):
    trial.becomes("RMSNormalization", "b,t,8", f"{MEAN_SQUARE} {quotient}; y = Mul(w, n)", RMS)


CAST_RMS = """f = Cast <to = 1> (x); s = Mul(f, f); m = ReduceMean(s, last); e = Add(m, epsilon); r = Sqrt(e);
              n = Div(f, r);"""


@each(("dtype", "code"), [(np.float32, 1), (np.float16, 10)])
def test_rms_norm_fuses_with_its_casts(trial, dtype, code):
    constants = {"last": [-1], "epsilon": np.float32([0.01]), "w": weights(8).astype(dtype)}
    body = f"{CAST_RMS} c = Cast <to = {code}> (n); y = Mul(w, c)"
    trial.becomes("RMSNormalization", "b,8", body, constants, dtype=dtype)


def test_casts_stay_round_a_scale_that_needs_f32(trial):
    constants = {"last": [-1], "epsilon": np.float32([0.01]), "w": weights(8)}
    body = f"{CAST_RMS} c = Mul(w, n); y = Cast <to = 10> (c)"
    trial.becomes("Cast RMSNormalization Cast", "b,8", body, constants, dtype=np.float16)


@each(
    ("constants", "settings"),
    [
        ({"two": 4}, {}),
        ({"last": [0]}, {}),
        ({"epsilon": weights(8)}, {}),
        ({}, {"opset": 22}),
        ({}, {"dtype": np.float64}),
    ],
)
def test_what_is_nearly_rms_norm_stays(trial, constants, settings):
    trial.stays("FuseRMSNorm", "8,8", f"{MEAN_SQUARE} y = Div(x, r)", RMS | constants, **settings)


NORMALISED = """m = ReduceMean(x, axes); c = Sub(x, m); s = Mul(c, c); v = ReduceMean(s, axes);
                e = Add(v, epsilon); r = Sqrt(e); n = Div(c, r); k = Mul(n, w); y = Add(k, b)"""


def test_a_layer_norm_is_no_rms_norm(trial):
    trial.stays("FuseRMSNorm", "n,8", NORMALISED, {"axes": [1], "epsilon": 0.01, "w": 2, "b": 3})


def test_instance_norm_fuses_and_takes_its_scale_and_bias(trial):
    constants = {"axes": [2, 3], "epsilon": 0.01, "w": weights(4, 1, 1), "b": weights(1, 4, 1, 1)}
    trial.becomes("InstanceNormalization", "n,4,h,w", NORMALISED, constants)


@each(("shape", "axes"), [("2,4,4", [2]), ("2,4,4,4", [1, 2]), ("2,c,4,4", [2, 3])])
def test_other_norms_are_no_instance_norm(trial, shape, axes):
    trial.stays("FuseInstanceNorm", shape, NORMALISED, {"axes": axes, "epsilon": 0.01, "w": 2, "b": 3})


@each(
    "body",
    [
        "a = Min(x, high); y = Max(low, a)",
        "a = Max(x, low); y = Min(a, high)",
        "a = Relu(x); y = Min(high, a)",
        "a = Min(x, high); y = Relu(a)",
    ],
)
@each("opset", [10, 23])
def test_clip_fuses(trial, body, opset):
    trial.becomes("Clip", "n,8", body, {"low": -1.5, "high": np.float32([[2]])}, opset=opset)


@each(
    ("outer", "high", "result"),
    [("Max", -2, None), ("Min", 2, None), ("Max", weights(8), None), ("Max", weights(1, 1, 1), "1,n,8")],
    ids=["crossed", "one side", "several bounds", "adds an axis"],
)
def test_what_is_nearly_clip_stays(trial, outer, high, result):
    trial.stays(
        "FuseClip", "n,8", f"a = Min(x, high); y = {outer}(a, low)", {"low": -1, "high": high}, result=result
    )


@each(
    "negative",
    [
        "m = Min(x, zero); s = Mul(m, slope); y = Add(r, s)",
        "n = Neg(x); m = Relu(n); s = Mul(slope, m); y = Add(s, r)",
        "n = Neg(x); m = Relu(n); s = Mul(slope, m); y = Sub(r, s)",
        "a = Abs(x); m = Sub(x, a); h = Mul(m, half); s = Mul(h, slope); y = Add(r, s)",
        "a = Abs(x); m = Sub(x, a); s = Mul(m, slope); y = Add(r, s)",
    ],
)
def test_prelu_fuses(trial, negative):
    trial.becomes(
        "PRelu", "n,4,5", f"r = Relu(x); {negative}", {"zero": 0, "half": 0.5, "slope": weights(4, 1)}
    )


@each(
    ("negative", "slope", "result"),
    [
        ("m = Min(x, one); s = Mul(m, slope); y = Add(r, s)", 0.5, None),
        ("a = Abs(x); m = Sub(a, x); s = Mul(m, slope); y = Add(r, s)", 0.5, None),
        ("m = Min(x, zero); s = Mul(m, slope); y = Sub(s, r)", 0.5, None),
        ("m = Min(x, zero); s = Mul(m, slope); y = Add(r, s)", weights(4), "n,4"),
    ],
)
def test_what_is_nearly_prelu_stays(trial, negative, slope, result):
    trial.stays(
        "FusePRelu", "n,1", f"r = Relu(x); {negative}", {"zero": 0, "one": 1, "slope": slope}, result=result
    )


@each("first", ["Mul(a, x)", "Div(x, a)"])
@each(("second", "left"), [("Mul(b, t)", "Mul"), ("Div(t, b)", "Mul"), ("Div(b, t)", "Div")])
def test_factors_merge(trial, first, second, left):
    trial.becomes(left, "n,8", f"t = {first}; y = {second}", {"a": weights(8), "b": 3}, "MergeFactors")


def test_factors_stay_by_default_since_a_floor_would_show_the_rounding(trial):
    trial.stays(None, "n,8", "t = Mul(x, a); u = Div(t, b); y = Floor(u)", {"a": 7, "b": 3})


@each(
    ("a", "b", "dtype"),
    [
        (weights(8), weights(8, 1), np.float32),
        (300, 300, np.float16),
        (1e-3, 1e-3, np.float16),
        (1e-30, 1e-30, np.float32),
    ],
)
def test_factors_stay_if_their_product_is_larger_or_out_of_range(trial, a, b, dtype):
    trial.stays("MergeFactors", "8,8", "t = Mul(x, a); y = Mul(t, b)", {"a": a, "b": b}, dtype=dtype)


@each("layer", ["Gemm <alpha = 2.0, beta = 0.5, transB = 1> (x, {}, c)", "MatMul(x, {})"])
def test_parallel_products_merge(trial, layer):
    body = f"a = {layer.format('v')}; b = {layer.format('w')}; y = Add(a, b)"
    constants = {"v": weights(8, 8), "w": -3 * weights(8, 8).T, "c": weights(8)}
    trial.becomes(layer.split("(")[0].split()[0], "n,8", body, constants)


def test_an_activation_is_not_fused(trial):
    trial.stays("FuseActivation", "n,8", "a = Add(x, x); y = Relu(a)", {})


SLICED = "c = ConvTranspose <strides = [2, 2], {}> (x, w, b); y = Slice(c, starts, ends, axes, steps)"
SLICE = {
    "w": weights(2, 4, 3, 3),
    "b": weights(4),
    "starts": [1, 2, 1],
    "ends": [3, -1, 6],
    "axes": [1, 2, 3],
}


@each(
    ("attributes", "result"),
    [("pads = [1, 0, 0, 1], output_padding = [1, 0]", "n,2,6,5"), ('auto_pad = "SAME_LOWER"', "n,2,5,5")],
)
def test_a_slice_goes_into_a_transposed_convolution(trial, attributes, result):
    passes = "FoldSliceIntoConvTranspose,ConstantFolding"
    trial.becomes(
        "ConvTranspose",
        "n,2,4,4",
        SLICED.format(attributes),
        SLICE | {"steps": [1, 1, 1]},
        passes,
        result=result,
    )


@each(
    ("attributes", "constants"),
    [("group = 1", {"steps": [1, 1, 2]}), ("group = 2", {"steps": [1, 1, 1], "w": weights(2, 2, 3, 3)})],
)
def test_a_slice_that_skips_or_cuts_into_groups_stays(trial, attributes, constants):
    trial.stays(
        "FoldSliceIntoConvTranspose",
        "n,2,4,4",
        SLICED.format(attributes),
        SLICE | constants,
        result="n,c,h,w",
    )


@each(("passes", "left"), [(None, "DequantizeLinear Add"), ("FoldDequantize", "Add")])
def test_quantised_weights_expand_only_on_request(trial, passes, left):
    constants = {"q": np.int8([1, -2, 3, 100]), "scale": 0.5}
    trial.becomes(left, "n,4", "w = DequantizeLinear(q, scale); y = Add(x, w)", constants, passes)


def test_a_round_trip_through_integers_goes_only_on_request_and_at_one_scale(trial):
    body = "q = QuantizeLinear(x, there); d = DequantizeLinear(q, back); y = Neg(d)"
    trial.stays(None, "n,4", body.replace("back", "there"), {"there": 0.5})
    trial.stays("EliminateFakeQuantization", "n,4", body, {"there": 0.5, "back": 0.25})
    trial.optimised("n,4", body, "EliminateFakeQuantization", {"there": 0.5, "back": 0.5}, check=False)
    assert_close(reference(trial.after, trial.feed), [-trial.feed["x"]], 0)

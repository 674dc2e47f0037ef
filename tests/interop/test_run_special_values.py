"""`graft run` against ONNX Runtime on NaN, infinities and numbers that overflow."""

import numpy as np
import pytest
from judge import graft_json, graft_run, parsed, reference

SPECIAL = [np.nan, np.inf, -np.inf, 0, -0.0, 1, -1, 3e38, -3e38, 1e20, -1e20, 100, -100, 60000, 300, 0.5, 2]
NUMBERS = {"zero": 0, "one": 1, "three": 3, "six": 6, "half": 0.5, "root": 2**0.5, "small": 1e-5}
NUMBERS |= {"missing": np.nan, "top": np.inf, "bottom": -np.inf}
TYPES = {"float": np.float32, "float16": np.float16, "double": np.float64}


def assert_as_reference(folder, cases, x, element="float", opset=21, **weights):
    """Each case is some nodes that give `@y`. An @ stands for the case's number."""
    with np.errstate(over="ignore"):
        feed = {"x": np.array(x).astype(TYPES[element])}
    weights = {name: np.array(value, TYPES[element]) for name, value in (NUMBERS | weights).items()}
    nodes = " ".join(case.replace("@", f"v{index}") for index, case in enumerate(cases))
    outputs = ", ".join(f"{'int64' if 'Arg' in c else element}[] v{index}y" for index, c in enumerate(cases))
    graph = f"g ({element}{list(feed['x'].shape)} x) => ({outputs}) {{ {nodes} }}"
    path = parsed(folder, opset, graph, weights | {"last": np.array([-1])})
    for case, got, wanted in zip(cases, graft_run(path, feed, folder), reference(path, feed), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=2e-3, atol=1e-4, err_msg=case, strict=True)
    return path


@pytest.mark.parametrize("element", TYPES)
def test_an_omitted_bound_is_finite_and_other_limits_are_not(tmp_path, element):
    bounds = ["", ", zero", ', "", one', ", bottom, top", ", missing, one", ", zero, missing", ", one, zero"]
    cases = [f"@y = Clip(x{given})" for given in bounds]
    cases += ["@y = Relu(x)", "@y = Max(x, zero)", "@y = Min(x, one)", "@y = Max(x, missing)"]
    cases += ['@a = Log(x) @b = Clip(@a, "", zero) @y = Mul(zero, @b)', "@a = Max(x, zero) @y = Min(@a, six)"]
    cases += ["@a = Relu(x) @y = Clip(@a, zero)", "@a = Clip(x, zero) @y = Relu(@a)", "@y = Clip(top, zero)"]
    cases += ["@a = Neg(x) @b = Relu(@a) @y = Clip(@b, one)"]
    assert_as_reference(tmp_path, cases, SPECIAL, element)


def test_a_bound_that_was_an_attribute_is_finite_too(tmp_path):
    assert_as_reference(tmp_path, ["@y = Clip<max=1.0>(x)", "@y = Clip<min=1.0>(x)"], SPECIAL, opset=9)


def test_activations(tmp_path):
    names = (
        "LeakyRelu Sigmoid Tanh HardSigmoid HardSwish Softplus Mish Elu Selu Softsign Gelu Erf Exp Sqrt Sign"
    )
    cases = [f"@y = {name}(x)" for name in [*names.split(), 'Gelu<approximate="tanh">']]
    assert_as_reference(tmp_path, cases, SPECIAL)


def test_the_places_of_extremes_pass_over_nan(tmp_path):
    rows = np.tile(np.arange(20.0) % 7, (5, 1))
    rows[0, 0] = rows[1, 9] = rows[2, 19] = rows[3] = np.nan
    cases = [
        f"@y = Arg{end}<axis=1, select_last_index={last}>(x)" for end in ("Max", "Min") for last in (0, 1)
    ]
    assert_as_reference(tmp_path, cases, rows)
    assert_as_reference(tmp_path, [case.replace("(x)", "(rows)") for case in cases], rows, rows=rows)


def test_reductions_of_nothing(tmp_path):
    names = "Sum Mean Max Min Prod L1 L2 LogSum LogSumExp SumSquare"
    assert_as_reference(tmp_path, [f"@y = Reduce{name}(x, last)" for name in names.split()], np.ones((2, 0)))


@pytest.mark.parametrize(
    "guard",
    [
        "@n = IsNaN(@f) @i = IsInf(@f) @bad = Or(@n, @i) @y = Where(@bad, one, @f)",
        "@d = Sub(@f, @f) @good = Equal(@d, @d) @y = Where(@good, @f, one)",
    ],
)
def test_a_guard_sees_what_the_model_computes(tmp_path, guard):
    spelled = [
        "@a = Div(x, root) @b = Erf(@a) @c = Add(@b, one) @e = Mul(x, @c) @f = Mul(@e, half)",
        "@a = Add(x, three) @b = Clip(@a, zero, six) @c = Mul(x, @b) @f = Div(@c, six)",
        "@a = Relu(x) @b = Abs(x) @c = Sub(x, @b) @e = Mul(@c, half) @f = Add(@a, @e)",
        "@a = MatMul(x, w) @f = Mul(@a, small)",
    ]
    column = np.array(SPECIAL).reshape(-1, 1)
    assert_as_reference(tmp_path, [f"{nodes} {guard}" for nodes in spelled], column, w=np.full((1, 4), 4))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 3e37, 1e25])
def test_winograd_keeps_a_special_pixel_within_its_windows(tmp_path, value, threads):
    random = np.random.default_rng(0)
    x = random.standard_normal((2, 16, 22, 25)).astype(np.float32)
    x[1, 3, 9, 14] = x[1, 15, 21, 24] = value
    weights = {"w": random.uniform(-1, 1, (20, 16, 3, 3)).astype(np.float32)}
    weights |= {"b": np.ones(20, np.float32), "six": np.array(6, np.float32), "zero": np.array(0, np.float32)}
    graph = """g (float[2,16,22,25] x) => (float[] y, float[] z) {
        y = Conv<pads=[1,1,1,1]>(x, w, b) c = Conv(x, w) z = Clip(c, zero, six) }"""
    path = parsed(tmp_path, 17, graph, weights)
    assert str(graft_json("run", path, "--profile")).count("winograd") == 2
    actual = graft_run(path, {"x": x}, tmp_path, "--threads", threads)
    for got, wanted in zip(actual, reference(path, {"x": x}), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-3)

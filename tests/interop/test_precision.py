"""Products run in bf16 on request."""

import ml_dtypes
import numpy as np
import pytest
from judge import assert_close, graft, graft_json, parsed, profiled_calls, reference, run_arguments
from runtime_operators import integers, reals

# Forcing a set makes it use bf16 on any processor.
SETS = [[], ["--isa", "portable"]]

# The layer of `wc` is too shallow to gain.
NETWORK = """g (float[n,8,9,9] x) => (float[n,40] y, float[n,24,9,9] sum) {{
    {0}
    a = Conv<pads = [1, 1, 1, 1], group = 2>({1}, wa, ba) ra = Relu(a) {2}
    b = Conv({3}, wb) sb = Sigmoid(b) c = Conv(x, wc) sum = Add(sb, c)
    flat = Flatten(sum) {4} y = MatMul({5}, wy) }}"""


def rounding(name):
    return f"{name}_16 = Cast<to = 16>({name}) {name}_r = Cast<to = 1>({name}_16)", f"{name}_r"


def network(folder, is_rounded):
    random = np.random.default_rng(16)
    sizes = {"wa": (70, 4, 3, 3), "wb": (24, 70, 1, 1), "wc": (24, 8, 1, 1), "wy": (24 * 81, 40), "ba": (70,)}
    weights = {name: np.float32(random.normal(size=size) / 5) for name, size in sizes.items()}
    for name in weights.keys() - {"ba", "wc"} if is_rounded else ():
        weights[name] = np.float32(weights[name].astype(ml_dtypes.bfloat16))
    parts = [part for name in ("x", "ra", "flat") for part in (rounding(name) if is_rounded else ("", name))]
    return parsed(folder, 21, NETWORK.format(*parts), weights)


@pytest.mark.parametrize("options", SETS)
def test_products_in_bf16_round_their_factors_and_say_how_far_that_goes(options, tmp_path):
    feed = {"x": reals(3, 8, 9, 9)}
    rounded = reference(network(tmp_path, True), feed)
    path = network(tmp_path, False)
    exact = reference(path, feed)
    options = ["--precision", "bf16", "--threads", 2, *options]
    outputs, calls = profiled_calls(path, feed, tmp_path, *options)
    report = graft_json("run", path, *run_arguments(feed, tmp_path), *options)
    in_bf16 = sum(kernel.endswith("in bf16") for _, kernel in calls)
    if in_bf16 == 0:
        assert "--isa" not in options and "gains nothing" in graft("run", path, *options).stderr
    else:
        assert in_bf16 == 3 and sum(name == "Cast" for name, _ in calls) == 1
    assert_close(outputs, rounded if in_bf16 else exact, 1e-3)
    distances = [
        np.abs(got - wanted).max() / np.abs(wanted).max() for got, wanted in zip(outputs, exact, strict=True)
    ]
    np.testing.assert_allclose(report["difference_from_f32"], distances, atol=1e-5)
    assert (min(distances) > 1e-4) == (in_bf16 > 0)


def in_bf16(path, feed, folder, threads, options):
    """The outputs, and how many calls were in bf16."""
    outputs, calls = profiled_calls(path, feed, folder, "--precision", "bf16", "--threads", threads, *options)
    count = sum(kernel.endswith("in bf16") for _, kernel in calls)
    if count == 0 and not options:
        pytest.skip("this processor has no bf16")
    return outputs, count


@pytest.mark.parametrize("options", SETS)
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("rows", "width", "inner"), [(1, 200, 75), (300, 33, 41), (9, 1100, 1201)])
def test_residual_blocks_of_each_shape(rows, width, inner, threads, options, tmp_path):
    """Whole numbers make each sum exact, and the biases are too fine for bf16."""
    text = """g (float[n,{width}] x) => (float[n,{width}] y) {{
        r = Abs(x) {0} u = Gemm({1}, up, b) h = Relu(u)
        {2} d = Gemm({3}, down, c) s = Add(d, r) y = Relu(s) }}"""
    sizes = {"up": (width, inner), "down": (inner, width)}
    weights = {name: integers(-1, 2, *size, dtype=np.float32) for name, size in sizes.items()}
    weights |= {
        "b": integers(257, 300, inner, dtype=np.float32),
        "c": integers(257, 300, width, dtype=np.float32),
    }
    feed = {"x": integers(-600, 600, rows, width, dtype=np.float32)}
    rounded = parsed(tmp_path, 21, text.format(*rounding("r"), *rounding("h"), width=width), weights)
    expected = reference(rounded, feed)
    path = parsed(tmp_path, 21, text.format("", "r", "", "h", width=width), weights)
    outputs, count = in_bf16(path, feed, tmp_path, threads, options)
    assert count == 2
    assert_close(outputs, expected, 1e-7)


@pytest.mark.parametrize("options", SETS)
@pytest.mark.parametrize(
    ("settings", "mask", "past"),
    [("", "", 0), ("<is_causal = 1>", "", 0), ("<softcap = 2.0>", "mask", 0), ("", "mask", 38)],
)
def test_long_attention(settings, mask, past, options, tmp_path):
    shapes = {"q": (2, 4, 131, 22), "k": (2, 2, 131, 22), "v": (2, 2, 131, 37)}
    shapes |= {"mask": (131, 131 + past)} if mask else {}
    shapes |= {"pk": (2, 2, past, 22), "pv": (2, 2, past, 37)} if past else {}
    inputs = ", ".join(f"float{list(shape)} {name}" for name, shape in shapes.items())
    results = "y, nk, nv" if past else "y"
    text = f"g ({inputs}) => (float[2,4,131,37] y) {{ {results} = Attention{settings}({', '.join(shapes)}) }}"
    path, feed = parsed(tmp_path, 23, text), {name: reals(*shape) for name, shape in shapes.items()}
    outputs, count = in_bf16(path, feed, tmp_path, 2, options)
    assert count == 1
    assert_close(outputs, reference(path, feed), 2e-2)

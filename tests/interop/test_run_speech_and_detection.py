"""What speech and detection models need runs on kernels, and agrees with the format's own runtime."""

import numpy as np
import openvino as ov
import pytest
from catalogue.harness import OpenvinoFile
from judge import (
    assert_close,
    assert_refused,
    graft,
    graft_json,
    graft_run,
    parsed,
    profiled_calls,
    reference,
    run_arguments,
)
from openvino import opset1, opset11
from openvino import opset13 as ops
from openvino_judge import copied
from runtime_operators import integers, reals
from test_openvino_quantized import judged as judged_by_openvino
from test_spectra_and_warps import in_parts, one_call

WAYS = [[], ["--isa", "portable", "--threads", "3"]]


def on_kernels(path, feed, folder, expected=None, tolerance=1e-5):
    for options in WAYS:
        outputs, calls = profiled_calls(path, feed, folder, *options)
        assert_close(outputs, expected or reference(path, feed), tolerance)
        assert "plain" not in dict(calls).values(), calls
    return dict(calls)


@pytest.mark.parametrize(("name", "function"), [("Sin", np.sin), ("Cos", np.cos)])
def test_waves_are_precise_at_any_angle(name, function, tmp_path):
    sizes = np.geomspace(1e-30, 2**15, 4096), np.arange(20480) * np.pi / 2, np.geomspace(1, 1e38, 999)
    x = np.concatenate([*sizes, [0, np.inf, np.nan]]).astype(np.float32)
    feed = {"x": np.concatenate([x, -x])}
    with np.errstate(invalid="ignore"):
        expected = function(feed["x"].astype(np.float64))
    for options in WAYS:
        (y,) = graft_run(one_call(tmp_path, 17, f"{name}(x)", feed), feed, tmp_path, *options)
        np.testing.assert_allclose(y, expected, rtol=3e-7, atol=1e-12)


def test_logarithms_are_precise_for_any_number(tmp_path):
    odd = [0, -0.0, -1, np.inf, -np.inf, np.nan]
    x = np.concatenate([np.linspace(0.5, 2, 6145), np.geomspace(1e-45, 3e38, 9000), odd]).astype(np.float32)
    with np.errstate(invalid="ignore", divide="ignore"):
        expected = np.log(x.astype(np.float64))
    for options in WAYS:
        (y,) = graft_run(one_call(tmp_path, 17, "Log(x)", {"x": x}), {"x": x}, tmp_path, *options)
        np.testing.assert_allclose(y, expected, rtol=3e-7)


@pytest.mark.parametrize("length", [2, 15, 20, 122, 400, 512])
def test_spectrograms(length, tmp_path):
    feed = {"x": reals(2, length + 7 * 20, 1), "window": reals(length)}
    path = one_call(tmp_path, 17, "STFT(x, step, window)", feed, {"step": np.int64(7)})
    frames = np.lib.stride_tricks.sliding_window_view(feed["x"][..., 0], length, 1)[:, ::7]
    on_kernels(path, feed, tmp_path, [in_parts(np.fft.rfft(frames * feed["window"]))], 1e-6)
    (y,) = graft_run(path, feed, tmp_path)
    assert not y[:, :, [0] if length % 2 else [0, -1], 1].any()


def test_a_steady_signal_has_a_phase_and_a_power(tmp_path):
    graph = """g (float[9,60,1] x) => (float[] phase, float[] power) {
        spectrum = STFT(x, step, window)
        by_bin = Transpose<perm = [0, 2, 1, 3]>(spectrum)
        real, imaginary = Split<axis = 3>(by_bin)
        slope = Div(imaginary, real)
        phase = Atan(slope)
        squares = Mul(by_bin, by_bin)
        power = ReduceSum(squares, last)
    }"""
    constants = {"step": np.int64(5), "window": np.float32(np.hanning(21)[:20]), "last": np.array([-1])}
    path, feed = parsed(tmp_path, 17, graph, constants), {"x": reals(9, 1, 1).repeat(60, 1)}
    for options in WAYS:
        phase, power = graft_run(path, feed, tmp_path, *options)
        assert np.isfinite(phase).all()
        assert_close([power], reference(path, feed)[1:], 1e-5)


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize(("mode", "channels"), [("linear", 83), ("nearest", 1), ("cubic", 3)])
def test_grid_samples(mode, channels, padding, tmp_path):
    feed = {"x": reals(2, channels, 6, 7), "grid": np.tanh(reals(2, 9, 11, 2)) * 1.2}
    call = f'GridSample<mode = "{mode}", padding_mode = "{padding}">(x, grid)'
    on_kernels(one_call(tmp_path, 20, call, feed), feed, tmp_path)


@pytest.mark.parametrize("ratio", [0, 2])
def test_aligned_regions(ratio, tmp_path):
    corners = np.sort(reals(9, 2, 2) * 15 + 12, 1).reshape(9, 4)
    corners[0] = 5
    feed = {"x": reals(2, 70, 12, 13), "regions": corners, "images": integers(0, 2, 9, dtype=np.int64)}
    attributes = f"output_height = 9, output_width = 8, sampling_ratio = {ratio}, spatial_scale = 0.5"
    on_kernels(one_call(tmp_path, 16, f"RoiAlign<{attributes}>(x, regions, images)", feed), feed, tmp_path)


@pytest.mark.parametrize("largest", [0, 1])
@pytest.mark.parametrize(("axis", "count"), [(0, 3), (1, 4), (1, 90), (2, 2)])
def test_top_elements_with_ties(axis, count, largest, tmp_path):
    call = f"y, z = TopK<axis = {axis}, largest = {largest}>(x, k)"
    path = parsed(
        tmp_path, 17, f"g (float[3,200,5] x) => (float[] y, int64[] z) {{ {call} }}", {"k": np.array([count])}
    )
    on_kernels(path, {"x": np.round(reals(3, 200, 5) * 3)}, tmp_path, tolerance=0)


@pytest.mark.parametrize("order", ["value", "index"])
def test_openvinos_top_elements(order, tmp_path):
    x = ops.parameter([3, 70], np.float32, name="x")
    model = ov.Model(opset11.topk(x, 5, 1, "max", order, "i32").outputs(), [x])
    assert "plain" not in judged_by_openvino(model, {"x": reals(3, 70)}, tmp_path, 0).values()


@pytest.mark.parametrize("reduction", ["none", "add", "mul", "max", "min"])
@pytest.mark.parametrize("axis", [0, -1])
def test_scattered_elements(axis, reduction, tmp_path):
    indices = np.argsort(reals(4, 3, 4), axis) - 2 if reduction == "none" else integers(-5, 5, 4, 3, 4)
    feed = {"x": reals(5, 4, 6), "indices": indices.astype(np.int64), "updates": reals(4, 3, 4)}
    call = f'ScatterElements<axis = {axis}, reduction = "{reduction}">(x, indices, updates)'
    path = one_call(tmp_path, 18, call, feed)
    on_kernels(path, feed, tmp_path)
    feed["indices"][1, 1, 1] = 6
    assert_refused(graft("run", path, *run_arguments(feed, tmp_path)), 1, "index 6 is out of range")


@pytest.mark.parametrize(("columns", "operator"), [(4, "ScatterND"), (3, "ScatterElements")])
@pytest.mark.parametrize("rows", [[3, -1, 0], [2], []])
def test_whole_rows_are_scattered_by_one_index(rows, columns, operator, tmp_path):
    graph = f"""g (float[5,4] x, int64[m,1] rows, float[n,{columns}] updates) => (float[5,4] y) {{
        sizes = Shape(updates)
        indices = Expand(rows, sizes)
        y = ScatterElements(x, indices, updates)
    }}"""
    feed = {
        "x": reals(5, 4),
        "rows": np.int64(rows).reshape(-1, 1),
        "updates": reals(3 if rows else 0, columns),
    }
    path = parsed(tmp_path, 17, graph)
    outputs, calls = profiled_calls(path, feed, tmp_path)
    assert_close(outputs, reference(path, feed), 0)
    assert operator in dict(calls)


@pytest.mark.parametrize("decides", ["sizes", "scales"])
@pytest.mark.parametrize("mode", ["nearest", "linear", "linear_onnx", "version 1"])
def test_interpolation_between_layers_keeps_the_channels_last(mode, decides, tmp_path):
    def layer(image):
        return ops.convolution(image, reals(8, 8, 1, 1), [1, 1], [0, 0], [0, 0], [1, 1])

    x = ops.parameter([1, 8, 6, 5], np.float32, name="x")
    sizes = np.array([12, 8])
    if mode == "version 1":
        resized = opset1.interpolate(layer(x), sizes, {"axes": [2, 3], "mode": "linear"})
    else:
        target = sizes if decides == "sizes" else np.float32([2, 1.7])
        resized = opset11.interpolate(layer(x), target, mode, decides, axes=np.array([2, 3]))
    feed = {"x": reals(1, 8, 6, 5)}
    assert "plain" not in judged_by_openvino(ov.Model([layer(resized)], [x]), feed, tmp_path, 1e-5).values()
    _, calls = profiled_calls(tmp_path / "model.xml", feed, tmp_path)
    assert mode == "version 1" or [operators for operators, _ in calls].count("Transpose") == 2


def drawn(folder, dtype, low, high, seed):
    x = ops.parameter([-1, 100], np.float32, name="x")
    name = ov.Type(dtype).get_type_name()
    draw = ops.random_uniform(ops.shape_of(x), dtype([low]), dtype([high]), name, seed, 0)
    ov.save_model(ov.Model([draw], [x]), folder / "model.xml", compress_to_fp16=False)
    return graft_run(folder / "model.xml", {"x": reals(200, 100)}, folder)[0]


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int32, np.int64])
def test_openvinos_draws_have_its_distribution(dtype, tmp_path):
    y = drawn(tmp_path, dtype, -3, 5, 7)
    expected = ov.compile_model(tmp_path / "model.xml", "CPU")(reals(200, 100))[0]
    assert (y.dtype, y.shape) == (expected.dtype, expected.shape)
    for measure in np.mean, np.std, np.min, np.max:
        assert measure(y.astype(float)) == pytest.approx(measure(expected.astype(float)), abs=0.1)
    after = copied(OpenvinoFile(tmp_path / "model.xml"))
    assert 'global_seed="7"' in after.path.read_text()
    assert (
        "were seeded"
        in graft_json("opt", after.path, "-o", tmp_path / "out.xml", "--check")["check"]["message"]
    )


@pytest.mark.parametrize("seed", [0, 7])
def test_openvinos_draws_repeat_only_with_a_seed(seed, tmp_path):
    first, second = (drawn(tmp_path, np.float32, 0, 1, seed) for _ in range(2))
    assert np.array_equal(first, second) == (seed != 0)


DYNAMIC = """g (float[n,8,6,16] x) => (float[?,?,?,?] y) {{
    levels, scale, zero = DynamicQuantizeLinear(x)
    sums = {layer}(levels, w, zero, w_zero)
    {cast}
    y = Mul(steps, scale)
}}"""
LAYERS = [("MatMulInteger", (16, 24)), ("ConvInteger", (5, 8, 3, 3))]


@pytest.mark.parametrize(("dtype", "zero_point"), [(np.int8, 0), (np.uint8, 100)])
@pytest.mark.parametrize(("layer", "sizes"), LAYERS)
def test_dynamic_quantization_converted_to_ir(layer, sizes, dtype, zero_point, tmp_path):
    # Without VNNI, ONNX Runtime's sums of larger signed weights saturate.
    weights = integers(*((-64, 64) if dtype == np.int8 else (0, 256)), *sizes, dtype=dtype)
    graph = DYNAMIC.format(layer=layer, cast="steps = Cast<to = 1>(sums)")
    source = parsed(tmp_path, 17, graph, {"w": weights, "w_zero": dtype(zero_point)})
    ov.save_model(ov.convert_model(source), tmp_path / "model.xml", compress_to_fp16=False)
    feed = {"x": reals(2, 8, 6, 16)}
    kernels = on_kernels(tmp_path / "model.xml", feed, tmp_path, reference(source, feed))
    assert sum("8-bit" in kernel for kernel in kernels.values()) == 2, kernels
    assert not {"ReduceMax", "Cast"} & set(kernels)


@pytest.mark.parametrize(
    ("largest", "top", "is_8_bit"), [(155, 255, True), (156, 255, False), (1, 200, True)]
)
def test_other_ranges_of_levels_keep_their_meaning(largest, top, is_8_bit, tmp_path):
    x, span = (ops.parameter(sizes, np.float32, name=name) for name, sizes in (("x", [3, 16]), ("span", [])))
    zero = ops.constant(np.uint8(9))
    steps = ops.round(ops.divide(ops.multiply(x, np.float32(255)), span), "half_to_even")
    levels = ops.convert(ops.clamp(ops.add(steps, ops.convert(zero, np.float32)), 0, top), np.uint8)
    weights = integers(-100, largest, 16, 4)
    weights[0, :2] = -100, largest
    sums = ops.matmul(
        ops.subtract(ops.convert(levels, np.int32), ops.convert(zero, np.int32)), weights, False, False
    )
    feed = {"x": reals(3, 16), "span": np.float32(3)}
    ov.save_model(ov.Model([sums], [x, span]), tmp_path / "model.xml", compress_to_fp16=False)
    outputs, calls = profiled_calls(tmp_path / "model.xml", feed, tmp_path)
    expected = (np.clip(np.round(feed["x"] * 255 / 3) + 9, 0, top).astype(np.int32) - 9) @ weights
    assert_close(outputs, [expected], 0)
    assert any("8-bit" in kernel for _, kernel in calls) == is_8_bit


def test_a_bias_of_integers_is_a_stage_of_its_layer(tmp_path):
    cast = """real = Div(b, scale) bias = Cast<to = 6>(real) biased = Add(sums, bias)
        steps = Cast<to = 1>(biased)"""
    weights = {
        "w": integers(0, 256, 5, 8, 3, 3, dtype=np.uint8),
        "w_zero": np.uint8(128),
        "b": reals(1, 5, 1, 1) * 99,
    }
    path = parsed(tmp_path, 17, DYNAMIC.format(layer="ConvInteger", cast=cast), weights)
    assert "ConvInteger+Add+Mul" in on_kernels(path, {"x": reals(2, 8, 6, 16)}, tmp_path)

"""Fourier transforms, sampling at computed places, and the standard operators that have definitions."""

import numpy as np
import pytest
from judge import assert_close, assert_refused, graft, graft_json, graft_run, parsed, reference, run_arguments
from runtime_operators import integers, reals


def one_call(folder, opset, call, feed, constants=None):
    """Every size of the inputs is open."""
    inputs = []
    for name, value in feed.items():
        sizes = ",".join(f"{name}{axis}" for axis in range(value.ndim))
        inputs.append(f"{'int64' if value.dtype == np.int64 else 'float'}[{sizes}] {name}")
    return parsed(folder, opset, f"g ({', '.join(inputs)}) => (float[] y) {{ y = {call} }}", constants)


def judged(folder, opset, call, feed, constants=None, tolerance=1e-5):
    path = one_call(folder, opset, call, feed, constants)
    expected = reference(path, feed)
    assert_close(graft_run(path, feed, folder), expected, tolerance)
    graft_json("opt", path, "-o", folder / "out.onnx", "--opset", max(opset, 20))
    assert_close(graft_run(folder / "out.onnx", feed, folder), expected, tolerance)


def in_parts(numbers):
    return np.stack([numbers.real, numbers.imag], -1).astype(np.float32)


@pytest.mark.parametrize("length", [1, 2, 7, 16, 20, 401])
@pytest.mark.parametrize(
    ("attributes", "parts", "transform"),
    [
        ("", 1, np.fft.fft),
        ("", 2, np.fft.fft),
        ("<inverse = 1>", 2, np.fft.ifft),
        ("<onesided = 1>", 1, np.fft.rfft),
        ("<inverse = 1, onesided = 1>", 2, np.fft.irfft),
    ],
)
def test_transforms_agree_with_numpy(length, attributes, parts, transform, tmp_path):
    feed = {"x": reals(2, 16, 3, parts)}
    constants = {"length": np.int64(length), "axis": np.int64(-3)}
    path = one_call(tmp_path, 20, f"DFT{attributes}(x, length, axis)", feed, constants)
    expected = in_parts(transform(feed["x"] @ [1, 1j][:parts], length, axis=1))
    assert_close(
        graft_run(path, feed, tmp_path), [expected[..., :1] if transform is np.fft.irfft else expected], 1e-6
    )


@pytest.mark.parametrize(("opset", "attributes"), [(17, ""), (17, "<axis = 2, onesided = 1>"), (20, "")])
def test_the_axis_of_a_transform_by_opset(opset, attributes, tmp_path):
    judged(tmp_path, opset, f"DFT{attributes}(x)", {"x": reals(2, 6, 5, 1)})


@pytest.mark.parametrize(
    ("call", "sizes"),
    [
        ("STFT(x, step, window, length)", (2, 77, 1)),
        ("STFT(x, step, window, length)", (2, 77)),
        ("STFT(x, step, window)", (1, 20, 1)),
        ('STFT<onesided = 0>(x, step, "", length)', (1, 77, 2)),
    ],
)
def test_short_time_transforms(call, sizes, tmp_path):
    constants = {"step": np.int64(5), "window": reals(20), "length": np.int64(20)}
    judged(tmp_path, 17, call, {"x": reals(*sizes)}, constants)


@pytest.mark.parametrize("corners", [0, 1])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize(
    ("opset", "mode", "sizes"),
    [
        (16, "bilinear", (4, 5)),
        (16, "bicubic", (4, 5)),
        (20, "nearest", (4, 5)),
        (20, "cubic", (6, 3)),
        (20, "linear", (3, 2, 4)),
    ],
)
def test_grid_sample(opset, mode, sizes, padding, corners, tmp_path):
    call = f'GridSample<mode = "{mode}", padding_mode = "{padding}", align_corners = {corners}>(x, grid)'
    feed = {"x": reals(2, 3, *sizes), "grid": 1.5 * reals(2, *(size + 2 for size in sizes), len(sizes))}
    judged(tmp_path, opset, call, feed)


@pytest.mark.parametrize("opset", [11, 16])
@pytest.mark.parametrize(
    "attributes", ["spatial_scale = 0.5", "sampling_ratio = 2", 'mode = "max", sampling_ratio = 1']
)
def test_roi_align(opset, attributes, tmp_path):
    corners = np.float32([[0, 0, 8, 6], [1.3, 2.1, 1.5, 2.2], [-4, -3, 5, 5], [3, 2, 25, 20], [2, 2, 2, 2]])
    feed = {"x": reals(2, 3, 7, 9), "regions": corners, "samples": integers(0, 2, 5, dtype=np.int64)}
    call = f"RoiAlign<output_height = 2, output_width = 3, {attributes}>(x, regions, samples)"
    judged(tmp_path, opset, call, feed)


@pytest.mark.parametrize(
    ("corners", "sample", "cause"), [([0, 0, 1, 1], 2, "no sample 2"), ([0, 0, 1e30, 1], 0, "samples across")]
)
def test_a_region_that_cannot_be_sampled_is_an_error(corners, sample, cause, tmp_path):
    feed = {"x": reals(2, 3, 7, 9), "regions": np.float32([corners]), "samples": np.int64([sample])}
    path = one_call(tmp_path, 16, "RoiAlign(x, regions, samples)", feed)
    assert_refused(graft("run", path, *run_arguments(feed, tmp_path)), 1, "RoiAlign", cause)


@pytest.mark.parametrize(
    ("opset", "call", "sizes", "constants"),
    [
        (13, "MeanVarianceNormalization<axes = [1, 3]>(x)", (2, 3, 4, 5), {}),
        (13, "GlobalLpPool<p = 3>(x)", (2, 3, 4, 5), {}),
        (18, "CenterCropPad<axes = [-1, 1]>(x, sizes)", (2, 3, 8), {"sizes": np.int64([3, 6])}),
        (20, "AffineGrid(x, sizes)", (2, 2, 3), {"sizes": np.int64([2, 3, 1, 5])}),
        (20, "AffineGrid<align_corners = 1>(x, sizes)", (2, 3, 4), {"sizes": np.int64([2, 3, 4, 2, 5])}),
    ],
)
def test_defined_operators_on_open_sizes(opset, call, sizes, constants, tmp_path):
    judged(tmp_path, opset, call, {"x": reals(*sizes)}, constants)

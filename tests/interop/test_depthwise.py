"""Square depthwise windows, whose kernels slide along each line."""

import numpy as np
import pytest
from judge import parsed, profiled_calls, reference
from runtime_operators import integers

WINDOWS = [
    (3, "pads = [1, 1, 1, 1]", (2, 17, 5, 150)),
    (3, "pads = [0, 0, 1, 1], strides = [2, 2]", (2, 16, 8, 140)),
    (3, "pads = [4, 5, 3, 6], strides = [3, 2]", (1, 33, 2, 1)),
    (3, "pads = [2, 3, 2, 3], dilations = [2, 3]", (2, 20, 6, 200)),
    (3, "pads = [9, 9, 9, 9], dilations = [9, 9]", (1, 20, 4, 5)),
    (5, "pads = [2, 2, 2, 2]", (3, 40, 7, 7)),
    (5, "pads = [1, 2, 2, 1], strides = [1, 2]", (1, 19, 9, 131)),
    (5, "dilations = [1, 2]", (1, 16, 5, 9)),
]


@pytest.mark.parametrize("options", [["--threads", 2], ["--isa", "portable"]])
@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.uint8])
@pytest.mark.parametrize(("side", "settings", "image"), WINDOWS)
def test_sums_of_whole_numbers_are_exact(side, settings, image, dtype, options, tmp_path):
    lowest = 0 if dtype == np.uint8 else -128
    x = integers(lowest, lowest + 256, *image, dtype=dtype)
    w = integers(-128, 128, image[1], 1, side, side, dtype=np.int8)
    attributes = f"<group = {image[1]}, {settings}>"
    text = f"g (float{list(image)} x) => (float[?,?,?,?] y) {{ y = Conv{attributes}(x, w) }}"
    path, feed = parsed(tmp_path, 17, text, {"w": np.float32(w)}), {"x": np.float32(x) - 7}
    expected = reference(path, feed)[0]
    if dtype != np.float32:
        text = (
            f"g ({x.dtype}{list(image)} x) => (int32[?,?,?,?] y) {{ y = ConvInteger{attributes}(x, w, z) }}"
        )
        path, feed = parsed(tmp_path, 17, text, {"w": w, "z": dtype(7)}), {"x": x}
    outputs, calls = profiled_calls(path, feed, tmp_path, *options)
    assert any("depthwise" in kernel for _, kernel in calls)
    np.testing.assert_array_equal(outputs[0], expected)

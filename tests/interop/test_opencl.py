"""Whole models run on an OpenCL device. Oclgrind checks the kernels, in the shape that a GPU gets."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from judge import assert_close, assert_refused, graft, graft_json, reference, run_arguments
from runtime_operators import integers, reals
from test_generate import DECODER, decoder_constants

HEADER = '<ir_version: 10, opset_import: ["": 23, "com.microsoft": 1]>'


def longs(*values):
    return np.array(values, np.int64)


def scaled(**sizes):
    return {name: reals(*size) / np.float32(np.sqrt(np.prod(size[1:]) + 4)) for name, size in sizes.items()}


def convolutions():
    text = """g (float[2,3,13,11] x) => (float[2,10] y, float[?,?,?,?] large) {
        a = Conv<pads = [2,1,0,1], strides = [2,1]>(x, first, bias) b = HardSwish(a)
        c = Conv<group = 21, pads = [2,2,2,2], dilations = [2,1]>(b, taps) d = Relu(c)
        mean = GlobalAveragePool(d) e = Conv(mean, squeeze) gate = Sigmoid(e) f = Mul(d, gate)
        g = Conv<group = 3, pads = [1,1,1,1], dilations = [2,1]>(f, grouped)
        h = MaxPool<kernel_shape = [2,3], pads = [0,1,1,1], strides = [1,2]>(g)
        i = AveragePool<kernel_shape = [3,3], pads = [1,1,1,1], strides = [2,2], ceil_mode = 1,
                        count_include_pad = 1>(h)
        large = Resize<mode = "linear">(i, "", scales)
        flat = ReduceMax<keepdims = 0>(i, axes) y = Gemm<transB = 1>(flat, last) }"""
    weights = scaled(first=(21, 3, 3, 3), bias=(21,), taps=(21, 1, 3, 5), squeeze=(21, 21, 1, 1))
    weights |= scaled(grouped=(69, 7, 2, 3), last=(10, 69))
    return (
        text,
        weights | {"axes": longs(2, 3), "scales": np.float32([1, 1, 2.5, 2])},
        {"x": reals(2, 3, 13, 11)},
    )


def volumes():
    text = """g (float[2,2,4,5,3] x) => (float[?,?,?,?,?] y) {
        y = Conv<pads = [1,0,1,0,1,1], strides = [2,1,1]>(x, w) }"""
    return text, scaled(w=(5, 2, 2, 3, 2)), {"x": reals(2, 2, 4, 5, 3)}


def encoder():
    text = """g (int64[n,t] ids, int64[n,t] mask) => (float[n,t,24] y, float[n,t,t] scores) {
        e = Gather(table, ids) x = LayerNormalization(e, gain, shift)
        all = MatMul(x, projection) q, k, v = Split<axis = -1, num_outputs = 3>(all)
        flags = Cast<to = 9>(mask) wide = Unsqueeze(flags, axes) rows = Transpose<perm = [0,1,3,2]>(wide)
        later = Not(rows) seen = Or(wide, later)
        a = Attention<q_num_heads = 3, kv_num_heads = 3, softcap = 3.0>(q, k, v, seen)
        h = MatMul(a, dense) b = Add(h, shift) g = Gelu(b) y = Add(g, x)
        turned = Transpose<perm = [0,2,1]>(x) products = MatMul(y, turned) scores = LogSoftmax(products) }"""
    weights = scaled(table=(50, 24), gain=(24,), shift=(24,), projection=(24, 72), dense=(24, 24))
    feed = {"ids": integers(-50, 50, 2, 19, dtype=np.int64), "mask": integers(0, 2, 2, 19, dtype=np.int64)}
    return text, weights | {"axes": longs(1, 2)}, feed


def decoder():
    """The second sample has less of a past than the first."""
    feed = {"input_ids": longs([5], [70]), "attention_mask": longs([1] * 7, [1] * 4 + [0] * 3)}
    feed |= {f"past_key_values.0.{side}": reals(2, 2, 6, 16) for side in ("key", "value")}
    for side in ("key", "value"):
        feed[f"past_key_values.0.{side}"][1, :, 3:] = 0
    return DECODER.partition(">")[2], decoder_constants(), feed


def small_weights():
    text = """g (float[5,43] x) => (float[5,70] y) {
        w = DequantizeLinear<axis = 0, block_size = 16>(levels, scales, zeros)
        p = MatMul(x, w) y = Tanh(p) }"""
    weights = {"levels": integers(-128, 128, 43, 70, dtype=np.int8), "scales": reals(3, 70) / 500}
    return text, weights | {"zeros": integers(-9, 9, 3, 70, dtype=np.int8)}, {"x": reals(5, 43)}


def movement():
    text = """g (float[3,4,5] x, int32[2,2] pairs) => (float[?,?,?] y, float[2,5] picked, float[3,5] total,
        int64[3,1,8] first, int64[3,4] last) {
        a = Slice(x, starts, ends, axes, steps) b = Concat<axis = 2>(a, x) y = Pad(b, pads, filler)
        wide = Cast<to = 7>(pairs) picked = GatherND(x, wide)
        total = ReduceSum<keepdims = 0>(x, middle) first = ArgMax<axis = 1>(b)
        last = ArgMin<axis = 2, keepdims = 0, select_last_index = 1>(b) }"""
    weights = {
        "starts": longs(4),
        "ends": longs(-9),
        "axes": longs(2),
        "steps": longs(-2),
        "middle": longs(1),
    }
    weights |= {"pads": longs(1, 0, 2, 0, 3, 1), "filler": np.float32(7)}
    return text, weights, {"x": reals(3, 4, 5), "pairs": np.int32([[2, -1], [-3, 0]])}


def deep():
    """A GPU splits these sums."""
    text = """g (float[1,70,3,2] x, float[420,6] m) => (float[?,?,?,?] y, float[1,6] z) {
        y = Conv<pads = [1,1,1,1]>(x, w) flat = Flatten(x) z = MatMul(flat, m) }"""
    return text, scaled(w=(5, 70, 3, 3)), {"x": reals(1, 70, 3, 2), "m": reals(420, 6)}


def upsampling():
    text = """g (float[2,4,3,5] x) => (float[?,?,?,?] y, float[?,?,?,?] z) {
        y = ConvTranspose<strides = [2,3], pads = [1,0,0,2], dilations = [2,1],
                          output_padding = [1,0]>(x, w, b)
        z = ConvTranspose<strides = [2,2], group = 2, auto_pad = "SAME_UPPER">(x, w) }"""
    return text, scaled(w=(4, 5, 3, 4), b=(5,)), {"x": reals(2, 4, 3, 5)}


def recurrent():
    text = """g (float[5,3,4] x, int32[3] lengths, float[2,3,37] h, float[2,3,37] c)
        => (float[?,?,?,?] y, float[?,?,?] last, float[?,?,?] cell, float[?,?,?,?] z, float[?,?,?] end) {
        y, last, cell = LSTM<hidden_size = 37, direction = "bidirectional">(x, w, r, b, lengths, h, c)
        z, end = GRU<hidden_size = 6, direction = "reverse", linear_before_reset = 1>(x, gw, gr, gb) }"""
    weights = scaled(w=(2, 148, 4), r=(2, 148, 37), b=(2, 296), gw=(1, 18, 4), gr=(1, 18, 6), gb=(1, 36))
    feed = {"x": reals(5, 3, 4), "lengths": np.int32([5, 1, 3]), "h": reals(2, 3, 37), "c": reals(2, 3, 37)}
    return text, {name: 4 * value for name, value in weights.items()}, feed


def short_weights():
    text = """g (float[3,9] x) => (float[3,9] y) {
        w = Cast<to = 1>(halves) a = MatMul(x, w) y = MatMul(a, wide) }"""
    wide = ((reals(21, 9) * 1e6).view(np.uint32) & 0xFFFF0000).view(np.float32)
    return text, {"halves": reals(9, 21).astype(np.float16) / 4096, "wide": wide}, {"x": reals(3, 9)}


def levels():
    """The scales are powers of two, so all is exact."""
    text = """g (float[2,5,7,6] x) => (float[?,?,?,?] y, float[?,?,?,?] sums, float[?,?,?,?] dynamic) {
        q = QuantizeLinear(x, fine, zero) a = DequantizeLinear(q, fine, zero)
        w = DequantizeLinear<axis = 0>(filters, scales) b = Conv<pads = [1,0,2,1]>(a, w) c = Relu(b)
        cq = QuantizeLinear(c, coarse, zero) d = DequantizeLinear(cq, coarse, zero)
        t = DequantizeLinear(taps, fine, zero) e = Conv<group = 19, pads = [1,1,1,1]>(d, t) f = Add(e, d)
        fq = QuantizeLinear(f, one, signed) pooled = MaxPool<kernel_shape = [2,2], pads = [1,0,0,1]>(fq)
        y = DequantizeLinear(pooled, one, signed)
        whole = ConvInteger<pads = [1,1,1,1]>(q, unsigned, zero, zero) less = Sub(whole, offset)
        sums = Cast<to = 1>(less)
        dq, scale, dzero = DynamicQuantizeLinear(x)
        product = MatMulInteger(dq, matrix, dzero) wide = Cast<to = 1>(product)
        dynamic = Mul(wide, scale) }"""
    weights = {"fine": np.float32(2**-6), "coarse": np.float32(2**-3), "one": np.float32(1)}
    weights |= {"zero": np.uint8(90), "signed": np.int8(-20), "offset": np.int32(3)}
    weights["scales"] = np.float32(2.0 ** integers(-8, -5, 19))
    weights["filters"] = integers(-64, 64, 19, 5, 3, 2, dtype=np.int8)
    weights["taps"] = integers(0, 256, 19, 1, 3, 3, dtype=np.uint8)
    weights["unsigned"] = integers(0, 256, 3, 5, 3, 3, dtype=np.uint8)
    weights["matrix"] = integers(-64, 64, 6, 3, dtype=np.int8)
    return text, weights, {"x": reals(2, 5, 7, 6)}


MODELS = [convolutions, volumes, encoder, decoder, small_weights, movement]
MODELS += [deep, upsampling, recurrent, short_weights, levels]


def saved(text, weights, folder):
    model = onnx.parser.parse_model(HEADER + text)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(np.asarray(v), k) for k, v in weights.items())
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def driver_named(name):
    """The start of a command line, and its environment."""
    if name == "oclgrind":
        if not shutil.which("oclgrind"):
            pytest.skip("needs oclgrind")
        return ["oclgrind", "--check-api", "--data-races", "--uniform-writes"], {}
    if name == "intel":
        found = sorted((Path(__file__).parents[2] / ".cache/intel-opencl").glob("lib/*/libintelocl.so"))
        if not found:
            pytest.skip("needs Intel's CPU runtime, which .ci/setup gets from conda-forge")
        return [], {"OCL_ICD_VENDORS": str(found[0]), "LD_LIBRARY_PATH": str(found[0].parents[1])}
    return [], {}


def run_on(driver, path, feed, folder, *options):
    """The outputs, and the operators that ran on the CPU."""
    start, variables = driver_named(driver)
    command = [*start, os.environ["GRAFT"], "run", path, *run_arguments(feed, folder), *options]
    result = subprocess.run(
        [*map(str, command), "--device", "opencl", "--profile", "--json"],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (0, "")
    report = json.loads(result.stdout)
    outputs = [np.load(folder / "outputs" / f"{index}.npy") for index in range(len(report["outputs"]))]
    return outputs, [call["op"] for call in report["profile"] if not call["kernel"].startswith("opencl ")]


@pytest.fixture(autouse=True)
def devices():
    listed = graft_json("devices")["devices"]
    if len(listed) == 1:
        pytest.skip("needs an OpenCL device")
    return listed


@pytest.mark.parametrize("driver", ["default", "oclgrind", "intel"])
@pytest.mark.parametrize("make", MODELS)
def test_no_layer_is_left_on_the_cpu(make, driver, tmp_path):
    text, weights, feed = make()
    path = saved(text, weights, tmp_path)
    outputs, on_cpu = run_on(driver, path, feed, tmp_path)
    assert on_cpu == []
    assert_close(outputs, reference(path, feed), 2e-5)


def test_a_gpu_with_local_memory_gets_work_groups_and_splits_deep_sums(tmp_path):
    text, weights, feed = deep()
    start, _ = driver_named("oclgrind")
    arguments = [
        saved(text, weights, tmp_path),
        *run_arguments(feed, tmp_path),
        "--device",
        "opencl",
        "--profile",
    ]
    printed = subprocess.check_output([*start, os.environ["GRAFT"], "run", *arguments], text=True)
    assert len(re.findall(r"opencl work-group \S+ in \d parts", printed)) == 2


@pytest.mark.parametrize("driver", ["default", "oclgrind"])
def test_special_values_pass_through_each_stage(driver, tmp_path):
    names = ["Sigmoid", "Tanh", "Erf", "Exp", "Sqrt", "Log", "Abs", "Reciprocal", "LeakyRelu", "Relu", "Gelu"]
    names += ["Selu", "Softplus", "Shrink", "Round", "Sign", "Atan"]
    calls = " ".join(f"{name}_y = {name}(x)" for name in names)
    text = f"g (float[n] x) => (float[?] y) {{ {calls} y = Concat<axis = 0>({'_y, '.join(names)}_y) }}"
    x = np.float32([*np.linspace(-9, 9, 73), 1e-6, -100, 100, 1e30, -1e30, np.inf, np.nan])
    path = saved(text, {}, tmp_path)
    outputs, on_cpu = run_on(driver, path, {"x": x}, tmp_path)
    assert on_cpu == []
    np.testing.assert_allclose(outputs[0], reference(path, {"x": x})[0], rtol=1e-5, atol=1e-6)


def test_a_large_element_spoils_no_other(tmp_path):
    text = """g (float[8] x) => (float[8] s, float[8] t, float[8] g, float[8] p, float sum) {
        s = Sin(x) t = Tan(x) g = Gelu<approximate = "tanh">(x)
        p = Pow(x, three) sum = ReduceSum<keepdims = 0>(s) }"""
    path, x = (
        saved(text, {"three": np.float32(3)}, tmp_path),
        np.float32([1e-8, 1e-3, 1e7, -1e4, -20, 1, 2, -1e9]),
    )
    outputs, on_cpu = run_on("default", path, {"x": x}, tmp_path)
    assert on_cpu == []
    for got, wanted in zip(outputs, reference(path, {"x": x}), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-30)


def test_the_logarithm_of_a_near_certainty(tmp_path):
    path = saved("g (float[2,3] x) => (float[2,3] y) { y = LogSoftmax(x) }", {}, tmp_path)
    x = np.float32([[20, 0, 1], [3, 3, -np.inf]])
    expected = x - np.log(np.exp(np.float64(x)).sum(-1, keepdims=True))
    np.testing.assert_allclose(run_on("default", path, {"x": x}, tmp_path)[0][0], expected, rtol=1e-5)


def test_the_cpu_runs_what_the_device_lacks(tmp_path):
    text = """g (float[n,8] x, int64 count) => (float[n,8] y) {
        a = MatMul(x, w) b = CumSum(a, axis) d = MatMul(b, w)
        y = Loop(count, "", d) <body = step (int64 i, bool goes, float[n,8] h)
                                    => (bool again, float[n,8] next) {
            again = Identity(goes) next = MatMul(h, w) }> }"""
    path = saved(text, scaled(w=(8, 8)) | {"axis": np.int64(1)}, tmp_path)
    feed = {"x": reals(3, 8), "count": np.array(3)}
    outputs, on_cpu = run_on("default", path, feed, tmp_path)
    assert on_cpu == ["CumSum"]
    assert_close(outputs, reference(path, feed), 1e-5)


@pytest.mark.parametrize("config", ["[3,3,2,2,1,1,0]", "[4,4,4,2,0,0,1]", "[1,1,1,1,0,0,0]"])
def test_a_table_picks_the_tiles(config, devices, tmp_path):
    row = f"{devices[1]['table_name']}, 1, f32, best-performance, static"
    (tmp_path / "table.mlgo").write_text(f"""<header>, gemm-version, [1,0,0], ip-type, gpu, </header>
        <heuristics-table>, 0, {row}, gemm-type, [m]
        1, {row}, gemm-config-reshaped-only-rhs, [m], </heuristics-table>
        <heuristic, 0>, l, 0, gemm-type, reshaped-only-rhs, </heuristic>
        <heuristic, 1>, l, 0, gemm-config-reshaped-only-rhs, {config}, </heuristic>""")
    text = "g (float[1,10,5,4] x) => (float[?,?,?,?] y) { y = Conv<pads = [1,1,1,1], group = 2>(x, w) }"
    path, feed = saved(text, scaled(w=(38, 5, 3, 2)), tmp_path), {"x": reals(1, 10, 5, 4)}
    options = [*run_arguments(feed, tmp_path), "--mlgo", tmp_path / "table.mlgo", "--profile"]
    report = graft_json("run", path, "--device", "opencl:0", *options)
    assert f"opencl reshaped-only-rhs {config}" in [call["kernel"] for call in report["profile"]]
    assert_close([np.load(tmp_path / "outputs/0.npy")], reference(path, feed), 1e-5)


def test_devices_are_listed_and_picked_by_number(devices, tmp_path, monkeypatch):
    assert [device["device"] for device in devices[:2]] == ["cpu", "opencl:0"]
    assert devices[1]["name"] in graft("devices").stdout
    path = saved("g (float[2] x) => (float[2] y) { y = Neg(x) }", {}, tmp_path)
    assert_refused(graft("run", path, "--device", "opencl:99"), 1, "there is no device opencl:99")
    assert_refused(graft("run", path, "--device", "opencl:x"), 2, "opencl:N")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    assert len(graft_json("devices")["devices"]) == 1
    assert_refused(graft("run", path, "--device", "opencl"), 1, "there is no OpenCL device")

"""`graft opt --check` finds a changed result, and is complete only if it ran all that may have changed."""

import os
import subprocess

import numpy as np
import onnx
import pytest
from judge import assert_close, assert_refused, graft, graft_json, parsed, reference
from rewriting import noise

SPOILER = """
#define _GNU_SOURCE
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int file, const void* bytes, size_t count) {
  char copy[4096];
  if (file <= 2 || count > sizeof copy) return syscall(SYS_write, file, bytes, count);
  char* name = memmem(memcpy(copy, bytes, count), count, "Sin", 3);
  if (name) memcpy(name, "Cos", 3);
  return syscall(SYS_write, file, copy, count);
}
"""


def checked(folder, graph, *options, opset=17, weights=None):
    source = parsed(folder, opset, graph, weights)
    return graft_json("opt", source, "-o", folder / "out.onnx", "--check", *options)["check"]


@pytest.mark.parametrize("branch", ["Neg(x)", "Mul(x, one)"])
@pytest.mark.parametrize(
    ("condition", "is_reached"),
    [("Identity(flag)", True), ("Equal(n, unit)", True), ("Equal(n, rate)", False)],
)
def test_a_branch_counts_only_if_it_ran(branch, condition, is_reached, tmp_path):
    graph = f"""g (float[n] x, bool flag) => (float[n] y)
        <int64 rate = {{16000}}, int64 unit = {{1}}, float one = {{1}}> {{
        n = Size(x) c = {condition}
        y = If(c) <then_branch = a () => (float[n] rare) {{ rare = {branch} }},
                   else_branch = b () => (float[n] usual) {{ usual = Abs(x) }}> }}"""
    check = checked(tmp_path, graph)
    assert (check["complete"], "'rare'" in check["message"]) == (is_reached, not is_reached)


@pytest.mark.parametrize("rounds", [0, 2])
def test_a_loop_counts_only_if_it_went_round(rounds, tmp_path):
    graph = f"""g (float[2] x) => (float[2] y) <int64 n = {{{rounds}}}> {{
        y = Loop(n, "", x) <body = b (int64 i, bool c, float[2] v) => (bool d, float[2] w) {{
            d = Identity(c) w = Neg(v) }}> }}"""
    assert checked(tmp_path, graph)["complete"] == (rounds > 0)


def test_raising_the_opset_is_checked_too(tmp_path):
    graph = "g (float[n,3,4] x) => (float[n,3,4] y) { y = Softmax<axis = 1>(x) }"
    assert checked(tmp_path, graph, "--opset", 18, opset=11)["complete"]


def test_the_passes_are_checked_where_only_the_raised_model_can_be_evaluated(tmp_path):
    graph = """g (float[1,2,3,3] x) => (float[1,2,3,3] y) {
        i = Identity(x) y = ImageScaler<scale = 2.0, bias = [1.0, 2.0]>(i) }"""
    check = checked(tmp_path, graph, "--opset", 18, opset=8)
    assert (check["complete"], "not checked: raising the opset" in check["message"]) == (False, True)


def test_inlining_is_mentioned(tmp_path):
    graph = """g (float[4] x) => (float[4] y) { y = acme.Twice(x) }
        <domain: "acme", opset_import: ["": 17]> Twice (p) => (q) { q = Add(p, p) }"""
    assert "functions inlined" in checked(tmp_path, graph)["message"]


def test_loosened_sizes_go_unchecked(tmp_path):
    graph = """g (float[1,2,3] x) => (float[1,4] y) <int64[2] flat = {1,6}> {
        r = Reshape(x, flat) y = MatMul(r, w) }"""
    check = checked(tmp_path, graph, "--input-shape", "x=3,2,3", weights={"w": noise(6, 4)})
    assert (check["complete"], "--input-shape" in check["message"]) == (False, True)


def rounded_then(rest, shape):
    return f"""g (float[{shape}] x) => (float[?,?] y) <float step = {{4}}, int8 zero = {{0}}> {{
        q = QuantizeLinear(x, step, zero) r = DequantizeLinear(q, step, zero) {rest} }}"""


def lossy(folder, graph, weights, *options):
    source = parsed(folder, 17, graph, weights)
    return graft("opt", source, "-o", folder / "out.onnx", "--passes", "EliminateFakeQuantization", *options)


@pytest.mark.parametrize(
    ("shape", "layer", "filters"),
    [
        ("n,c,h,w", "Conv(r, k)", (2, 3, 11, 11)),
        ("n,1,samples", "Conv<strides = [320]>(r, k)", (2, 1, 400)),
        ("n,1,samples", "Slice(r, far, end, last)", (1,)),
    ],
)
def test_sizes_grow_until_no_value_is_empty(shape, layer, filters, tmp_path):
    axes = "[2, 3]" if len(filters) == 4 else "[2]"
    rest = f"""far = Constant<value_ints = [100]>() end = Constant<value_ints = [9999]>()
        last = Constant<value_ints = [2]>() axes = Constant<value_ints = {axes}>()
        c = {layer} y = ReduceSum<keepdims = 0>(c, axes)"""
    result = lossy(tmp_path, rounded_then(rest, shape), {"k": noise(*filters)}, "--check")
    assert_refused(result, 1, "the check failed", ", with x=", "EliminateFakeQuantization")
    assert not (tmp_path / "out.onnx").exists()


def test_a_value_that_is_always_empty_leaves_the_check_incomplete(tmp_path):
    graph = """g (float[n,4] x) => (float y) <float far = {99}> {
        r = Relu(x) c = Greater(r, far) i = NonZero(c) f = Cast<to = 1>(i) y = ReduceSum<keepdims = 0>(f) }"""
    check = checked(tmp_path, graph)
    assert (check["complete"], "NonZero 'i' (it is empty" in check["message"]) == (False, True)


@pytest.mark.parametrize("place", ["before", "after"])
def test_an_unknown_operator_hides_no_fault(place, tmp_path):
    graph = rounded_then("y = acme.Twist(r)", "n,9")
    if place == "after":
        graph = rounded_then("y = Tanh(r)", "n,9").replace("<float step", "<float[n,9] t, float step")
        graph = graph.replace("q = QuantizeLinear(x", "t = acme.Twist(x) q = QuantizeLinear(t")
    assert_refused(lossy(tmp_path, graph, {}, "--check"), 1, "the check failed", "EliminateFakeQuantization")


def test_a_check_that_compared_nothing_fails_until_it_is_given_inputs(tmp_path):
    graph = "g (float[n] x) => (float[7,11] y) <int64[2] s = {7,11}> { i = Identity(x) y = Reshape(i, s) }"
    arguments = ["opt", parsed(tmp_path, 17, graph), "-o", tmp_path / "out.onnx", "--check"]
    assert_refused(graft(*arguments), 1, "compared nothing", "Reshape", "--input")
    assert not (tmp_path / "out.onnx").exists()
    np.save(tmp_path / "x.npy", noise(77))
    assert "sizes: x=77\n" in graft(*arguments, "--input", f"x={tmp_path / 'x.npy'}").stdout


def test_the_users_inputs_reach_what_seeded_ones_do_not(tmp_path):
    graph = """g (float[1,4] x) => (float[1,4] y) <float step = {4}, int8 zero = {0}, float far = {99}> {
        q = QuantizeLinear(x, step, zero) r = DequantizeLinear(q, step, zero) y = Max(r, far) }"""
    assert lossy(tmp_path, graph, {}, "--check").returncode == 0
    np.savez(tmp_path / "in.npz", x=np.full((1, 4), 202, np.float32))
    assert_refused(lossy(tmp_path, graph, {}, "--input", tmp_path / "in.npz"), 1, "the check failed")


def test_the_file_is_checked_as_written_and_its_copy_is_removed(tmp_path):
    """A library that spoils each write stands for a faulty writer."""
    (tmp_path / "spoil.c").write_text(SPOILER)
    subprocess.run(["gcc", "-shared", "-fPIC", tmp_path / "spoil.c", "-o", tmp_path / "spoil.so"], check=True)
    (tmp_path / "scratch").mkdir()
    source = parsed(tmp_path, 17, "g (float[9] x) => (float[9] y) { i = Identity(x) y = Sin(i) }")
    command = [os.environ["GRAFT"], "opt", source, "-o", tmp_path / "out.onnx", "--check"]
    settings = os.environ | {"LD_PRELOAD": str(tmp_path / "spoil.so"), "TMPDIR": str(tmp_path / "scratch")}
    result = subprocess.run(command, env=settings, capture_output=True, text=True)
    assert_refused(result, 1, "the check failed", "no pass is at fault, but writing")
    assert not [*(tmp_path / "scratch").iterdir()]


def test_only_a_terminal_shows_progress(tmp_path):
    source = parsed(tmp_path, 17, "g (float[9] x) => (float[9] y) { y = Sin(x) }")
    arguments = ["opt", source, "-o", tmp_path / "out.onnx", "--check"]
    assert graft(*arguments).stderr == ""
    screen, terminal = os.openpty()
    subprocess.run([os.environ["GRAFT"], *arguments], stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    assert os.read(screen, 4096).startswith(b"\rcomparing: run 1, 100%")
    os.close(screen)


def test_token_ids_reach_the_whole_table(tmp_path):
    graph = """g (int64[1,64] x) => (float[1,64,4] y) <float step = {2}> {
        e = Gather(w, x) q = QuantizeLinear(e, step) y = DequantizeLinear(q, step) }"""
    table = np.concatenate([np.zeros((2, 4), np.float32), noise(98, 4)])
    assert_refused(lossy(tmp_path, graph, {"w": table}, "--check"), 1, "the check failed")


def test_a_table_of_one_row_is_checked(tmp_path):
    graph = "g (int64[1,8] x) => (float[1,8,4] y) { i = Identity(x) y = Gather(w, i) }"
    assert checked(tmp_path, graph, weights={"w": noise(1, 4)})["complete"]


@pytest.mark.parametrize(
    ("inputs", "first", "second"),
    [
        ("uint8[99] a", "y = Cast<to = 1>(a)", "i = Cast<to = 3>(a) y = Cast<to = 1>(i)"),
        ("bool a, bool b", "c = And(a, b) y = Cast<to = 1>(c)", "c = Or(a, b) y = Cast<to = 1>(c)"),
        ("float[4] a", "y = Add(a, mask)", "n = Neg(a) y = Add(n, mask)"),
    ],
    ids=["bytes", "flags", "mask"],
)
def test_a_difference_that_narrow_inputs_or_a_mask_would_hide_is_found(inputs, first, second, tmp_path):
    weights = {"mask": np.float32([0, 0, -1e9, -1e9])}
    one = parsed(tmp_path, 17, f"g ({inputs}) => (float[] y) {{ {first} }}", weights).rename(
        tmp_path / "1.onnx"
    )
    other = parsed(tmp_path, 17, f"g ({inputs}) => (float[] y) {{ {second} }}", weights)
    assert graft("compare", one, one).returncode == 0
    result = graft("compare", one, other)
    assert (result.returncode, result.stdout.split(":")[0]) == (1, "differ")


@pytest.mark.parametrize(
    ("kind", "ending"),
    [("uint8", "y = Cast<to = 2>(p)"), ("float", "q = QuantizeLinear(p, one) y = DequantizeLinear(q, one)")],
)
def test_a_tie_that_folding_moves_by_one_level_is_no_fault(kind, ending, tmp_path):
    graph = f"""g (float[1,8,128,128] x) => ({kind}[1,8,128,128] y)
        <float one = {{1}}, float top = {{255}}> {{
        c = Conv(x, k) m = Mul(c, gain) p = Clip(m, one, top) {ending} }}"""
    assert checked(tmp_path, graph, weights={"k": noise(8, 8, 1, 1), "gain": np.float32(37.3)})["complete"]


def test_an_unknown_product_gets_the_width_of_its_weights(tmp_path):
    graph = """g (float[2,8] x) => (float[2,4] y) <float step = {2}, int64[2] s = {2,4}> {
        a = acme.Dense(x, w) r = Reshape(a, s) c = Cast<to = 1>(r)
        q = QuantizeLinear(c, step) y = DequantizeLinear(q, step) }"""
    assert_refused(lossy(tmp_path, graph, {"w": noise(8, 4)}, "--check"), 1, "the check failed")


def test_a_check_that_reached_no_output_fails(tmp_path):
    graph = """g (float[2,8] x) => (float[7] y) <int64[1] s = {7}> {
        t = Tanh(x) a = acme.Odd(t) y = Reshape(a, s) }"""
    result = graft("opt", parsed(tmp_path, 17, graph), "-o", tmp_path / "out.onnx", "--check")
    assert_refused(result, 1, "compared nothing", "guessed results")


def assert_runs_alike_at_its_sizes(check, folder):
    assert check["complete"]
    for sizes in check["sizes"]:
        feed = {name: noise(*shape) for name, shape in sizes.items()}
        assert_close(reference(folder / "out.onnx", feed), reference(folder / "model.onnx", feed), 1e-5)


def test_sizes_that_the_original_fails_at_blame_no_pass(tmp_path):
    """The caches can be joined beside a mask of any width, until the Attention joins them."""
    graph = """g (float[1,2,s,4] x, float[1,2,p,4] past_k, float[1,2,p,4] past_v, float[1,1,1,width] mask)
        => (float[1,2,?,4] y, float[1,2,?,4] keys, float[1,2,?,4] values) {
        v = Neg(x)  keys = Concat<axis = 2>(past_k, x)  values = Concat<axis = 2>(past_v, v)
        turned = Transpose<perm = [0,1,3,2]>(keys)  product = MatMul(x, turned)  scores = Add(product, mask)
        weights = Softmax(scores)  y = MatMul(weights, values)
    }"""
    assert_runs_alike_at_its_sizes(checked(tmp_path, graph, opset=23), tmp_path)
    assert onnx.load(tmp_path / "out.onnx").graph.node[-1].output == ["y", "keys", "values"]


def test_only_the_sizes_that_work_for_every_output_are_listed(tmp_path):
    graph = "g (float[n] x) => (float[n] y, float[2,4] z) { y = Neg(x) z = Reshape(x, sizes) }"
    check = checked(tmp_path, graph, weights={"sizes": np.int64([2, 4])})
    assert "the only input size" in check["message"]
    assert check["sizes"] == [{"x": [8]}]


@pytest.mark.parametrize("addend", ["Identity(mask)", "Add(mask, x)"], ids=["any length", "one token"])
def test_a_total_length_is_the_past_and_the_new(addend, tmp_path):
    graph = f"""g (float[length] x, float[past_length] past, float[total_length] mask) => (float[?] y) {{
        joined = Concat<axis = 0>(past, x)  addend = {addend}  y = Add(joined, addend) }}"""
    check = checked(tmp_path, graph)
    assert_runs_alike_at_its_sizes(check, tmp_path)
    assert [sizes["mask"][0] - sizes["past"][0] - sizes["x"][0] for sizes in check["sizes"]] == [0, 0]

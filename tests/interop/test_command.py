"""The command line as scripts see it: output, exit status and error lines."""

import re
import subprocess

import numpy as np
import onnx
import pytest
from judge import assert_refused, graft, graft_json, operators, parsed, run_arguments
from manual import assert_table

GRAPH = """g (float[n,32] x) => (float[n,16] y) <float three = {3}, float zero = {0}, float six = {6},
                                                 float sixth = {FACTOR}> {
    same = Identity(x)
    product = MatMul(same, w)
    shifted = Add(product, three)
    gate = Clip(shifted, zero, six)
    gated = Mul(product, gate)
    y = Mul(gated, sixth)
}"""


def sample(folder, factor="0.16666667", opset=14):
    return parsed(folder, opset, GRAPH.replace("FACTOR", factor), {"w": np.ones((32, 16), np.float32)})


BAD_FILES = {
    "missing": (None, "No such file"),
    "empty": (lambda whole: b"", "empty"),
    "cut off": (lambda whole: whole[: len(whole) // 2], "cut off"),
    "text": (lambda whole: b"<html>Not found</html>\n", "not an ONNX model"),
}


@pytest.mark.parametrize("command", ["opt", "run", "show"])
@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_is_named_and_an_old_output_survives(command, kind, tmp_path):
    damage, cause = BAD_FILES[kind]
    bad, old = tmp_path / "bad.onnx", tmp_path / "old.onnx"
    if damage:
        bad.write_bytes(damage(sample(tmp_path).read_bytes()))
    old.write_text("precious")
    assert_refused(graft(command, bad, *(["-o", old] if command == "opt" else [])), 1, bad, cause)
    assert old.read_text() == "precious"


@pytest.mark.parametrize(
    ("options", "status", "part"),
    [
        (["--passes", "FuseGelu,FuseJello"], 2, "'FuseJello'"),
        (["--disable", "FuseJello"], 2, "'FuseJello'"),
        (["--explain", "FuseJello"], 2, "'FuseJello'"),
        (["--explain", "LiftConstants"], 2, "no pattern"),
        (["--opset", "99"], 2, "--opset"),
        (["--colour"], 2, "--colour"),
        (["--opset", "11"], 1, "cannot be lowered"),
    ],
)
def test_bad_options_leave_an_old_output(options, status, part, tmp_path):
    old = tmp_path / "old.onnx"
    old.write_text("precious")
    assert_refused(graft("opt", sample(tmp_path), "-o", old, *options), status, part)
    assert old.read_text() == "precious"


def test_wrong_usage(tmp_path):
    assert_refused(graft(), 2, "command")
    assert_refused(graft("opt", sample(tmp_path)), 2, "--output")
    assert_refused(graft("opt", sample(tmp_path), "-o", tmp_path / "out.tflite"), 2, "out.tflite", "format")
    assert_refused(graft("run", sample(tmp_path), "--input", "x.npy"), 2, "NAME=FILE")


@pytest.mark.parametrize(
    ("feed", "part"),
    [
        ({"x": np.zeros((2, 31), np.float32)}, "[2,31]"),
        ({"x": np.zeros(32, np.float32)}, "[32]"),
        ({"x": np.zeros((2, 32))}, "f64"),
        ({"z": np.zeros((2, 32), np.float32)}, "inputs are: x"),
    ],
)
def test_a_wrong_input_is_named(feed, part, tmp_path):
    result = graft("run", sample(tmp_path), *run_arguments(feed, tmp_path))
    assert_refused(result, 1, f"input '{next(iter(feed))}'", part)


def test_an_unknown_operator_passes_through_opt_and_its_check_and_stops_run(tmp_path):
    path = parsed(tmp_path, 13, "g (float[2] x) => (float[2] y) { i = Identity(x) y = acme.Twist(i) }")
    assert_refused(graft("run", path), 1, path, "Twist", "'y'")
    result = graft("opt", path, "-o", path, "--check")
    assert result.returncode == 0
    assert result.stderr == "" and "the results of 'acme.Twist' were seeded" in result.stdout
    assert operators(onnx.load(path).graph) == {"Twist": 1}


def test_a_failed_check_writes_nothing(tmp_path):
    # Folding the factor changes the rounding, which the sine of so large a number magnifies.
    graph = "g (float[8,8] x) => (float[8,8] y) { a = Gemm(x, w) b = Mul(a, s) y = Sin(b) }"
    random = np.random.default_rng(0)
    weights = {"w": random.normal(size=(8, 8)).astype(np.float32), "s": np.array(1234567, np.float32)}
    old = tmp_path / "old.onnx"
    old.write_text("precious")
    assert_refused(
        graft("opt", parsed(tmp_path, 13, graph, weights), "-o", old, "--check"),
        1,
        "check",
        "'y'",
        "FoldScale",
    )
    assert old.read_text() == "precious"


@pytest.mark.parametrize(
    ("options", "fired"),
    [
        ([], {"EliminateIdentity": 1, "FuseHardSwish": 1}),
        (["--passes", "none"], {}),
        (["--passes", "FuseHardSwish,FuseGelu"], {"FuseHardSwish": 1}),
        (["--disable", "FuseHardSwish"], {"EliminateIdentity": 1}),
    ],
)
def test_passes_are_chosen_by_name(options, fired, tmp_path):
    assert graft_json("opt", *options, sample(tmp_path), "-o", tmp_path / "out.onnx")["passes"] == fired


def test_the_output_is_the_same_every_time_and_may_replace_the_input(tmp_path):
    path = sample(tmp_path).rename(tmp_path / "mön model.ONNX")
    graft_json("opt", path, "-o", tmp_path / "first.onnx")
    graft_json("opt", path, "-o", path)
    assert path.read_bytes() == (tmp_path / "first.onnx").read_bytes()


def test_explain_and_the_summary_say_why_a_fusion_did_not_fire(tmp_path):
    out = tmp_path / "out.onnx"
    result = graft("opt", sample(tmp_path, "0.17"), "-o", out, "--explain", "FuseHardSwish")
    assert (
        "FuseHardSwish at Mul 'y': `1/6` fails at Constant 'sixth': constant is 0.17, wanted 1/6"
        in result.stdout
    )
    assert "would fire with --opset 14" in graft("opt", sample(tmp_path, opset=13), "-o", out).stdout


def test_the_profile_shows_kernel_and_tile(tmp_path):
    report = graft_json("run", sample(tmp_path), "--profile", "--repeat", 3)
    assert report["load_ms"] > 0 and report["median_ms"] > 0
    kernels = {layer["op"]: layer["kernel"] for layer in report["profile"]}
    assert re.fullmatch(r"\w+ reshaped[a-z-]* \d+x\d+", kernels["MatMul+HardSwish"])


def test_show(tmp_path):
    listing = graft("show", sample(tmp_path)).stdout
    assert "input    x: f32[n,32]" in listing and "%gate = Clip(%shifted, 0, 6) : f32[n,16]" in listing
    assert graft_json("show", sample(tmp_path))["nodes"] == 6
    dot = graft("show", sample(tmp_path), "--dot").stdout
    assert (
        "MatMul"
        in subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True, text=True, check=True).stdout
    )


def test_the_manual_lists_exactly_the_passes():
    listed = graft_json("passes")
    assert [line.split()[0] for line in graft("passes").stdout.splitlines()] == list(listed["passes"])
    rows = [
        [name, description, "yes" if name in listed["default"] else "no"]
        for name, description in listed["passes"].items()
        if name in listed["default"] or name not in listed["catalogue"]
    ]
    assert_table("passes.md", "Table of passes", ["Pass", "Does", "By default"], rows)

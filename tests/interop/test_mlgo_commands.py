"""`graft mlgo` and `graft tune` as scripts see them. Nothing here depends on which kernel is the fastest."""

import csv
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from judge import assert_refused, graft, graft_json, parsed
from nets import Net

ROOT = Path(__file__).parents[2]
CORPUS = ROOT.parent / "shared" / "data" / "mlgo"

TABLE = """<header>
gemm-version, [1,0,0]
ip-type, gpu
</header>
<heuristics-table>
3, my gpu, 4, f16, best-performance, static, gemm-config-native, [m,n,k,b]
</heuristics-table>
<heuristic, 3>
b, 0, var, b, <, num, 4.0, 1, 2
l, 1, gemm-config-native, [1,8,2]
l, 2, gemm-config-native, [6,4,2]
</heuristic>
"""
KEY = ["--ip", "my gpu", "--dtype", "f16", "--type", "gemm-config-native"]
DTYPES = "f32,f16,qasymm8"


def saved(path, text):
    path.write_bytes(text.encode())
    return path


@pytest.fixture
def table(tmp_path):
    return saved(tmp_path / "table.mlgo", TABLE)


@pytest.fixture
def shapes(tmp_path):
    return saved(tmp_path / "shapes.csv", "m,n,k,b,packed\n1,64,32,1,\n24,40,16,2,b\n16,49,27,1,a\n")


def corpus_rows(name):
    if not (CORPUS / name).exists():
        pytest.skip(f"there is no {CORPUS / name}")
    with open(CORPUS / name, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def test_the_corpus_queries_have_their_answers():
    for row in corpus_rows("queries.tsv")[::3]:
        shape = ",".join(row[size] for size in "mnkb")
        key = ["--ip", row["ip"], "--dtype", row["dtype"], "--type", row["heuristic_type"]]
        result = graft("mlgo", "query", CORPUS / row["file"], *key, "--shape", shape)
        assert (result.returncode, result.stdout) == (0, row["expected"] + "\n"), row


def test_the_corpus_invalid_files_are_refused_with_a_place_and_a_cause():
    for row in corpus_rows("invalid.tsv"):
        result = graft("mlgo", "check", "--strict", "--json", CORPUS / row["file"])
        verdict = json.loads(result.stdout)
        assert (result.returncode, verdict["valid"], verdict["fault"]) == (1, False, row["class"])
        assert f"{row['file']}:{verdict['line']}:{verdict['column']}: " in result.stderr


def test_check_lists_the_trees(table):
    assert graft("mlgo", "check", table).stdout.startswith("valid, with 1 tree\nmy gpu")
    tree = {"id": 3, "ip": "my gpu", "dtype": "f16", "type": "gemm-config-native", "nodes": 3}
    assert graft_json("mlgo", "check", table, "--strict") == {"valid": True, "trees": [tree]}


def test_only_strict_checking_refuses_what_an_editor_saves(tmp_path):
    edited = saved(tmp_path / "edited.mlgo", "\ufeff" + TABLE.replace("\n", "\r").replace("4.0", "4"))
    assert graft("mlgo", "check", edited).returncode == 0
    assert_refused(graft("mlgo", "check", edited, "--strict"), 1, f"{edited}:1:1: ")


def test_graphviz_reads_the_drawing(table):
    drawing = graft("mlgo", "check", table, "--dot").stdout
    assert drawing == graft_json("mlgo", "check", table, "--dot")["dot"]
    if not shutil.which("dot"):
        pytest.skip("needs graphviz")
    plain = subprocess.run(
        ["dot", "-Tplain"], input=drawing, capture_output=True, text=True, check=True
    ).stdout
    assert re.findall(r'^node .*"(.*)"', plain, re.MULTILINE) == ["b < 4.0", "[1,8,2]", "[6,4,2]"]


def test_a_query_takes_three_or_four_sizes(table):
    assert graft("mlgo", "query", table, *KEY, "--shape", "9,9,9").stdout == "[1,8,2]\n"
    assert graft_json("mlgo", "query", table, *KEY, "--shape", "0, 9, 4294967295, 4") == {"answer": "[6,4,2]"}
    assert graft_json("mlgo", "query", table, "--ip", "g78", *KEY[2:], "--shape", "1,1,1") == {
        "answer": "none"
    }


@pytest.mark.parametrize(
    "shape", ["1,2", "1,2,3,", "1,2,3,4,5", "1,-2,3", "1,2,4294967296", "1.5,2,3", "m,n,k"]
)
def test_a_bad_shape_is_wrong_usage(table, shape):
    assert_refused(graft("mlgo", "query", table, *KEY, "--shape", shape), 2, shape)


def test_wrong_usage(table, shapes, tmp_path):
    out = tmp_path / "out"
    for arguments, part in [
        (["mlgo"], "subcommand"),
        (["mlgo", "query", table, *KEY], "--shape"),
        (["mlgo", "query", table, *KEY[:4], "--type", "tile", "--shape", "1,1,1"], "gemm-type"),
        (["mlgo", "embed", table, "-o", out, "--name", "my table"], "identifier"),
        (["mlgo", "embed", table, "-o", table], "replace"),
        (["tune"], "--output"),
        (["tune", "-o", shapes, "--shapes", shapes], "replace"),
        (["tune", "-o", out, "--shapes", ""], "--shapes"),
        (["tune", "-o", out, "--shapes", shapes, "--model", shapes], "excludes"),
        (["tune", "-o", out, "--device", "npu"], "npu"),
        (["tune", "-o", out, "--dtype", "f64"], "f32, f16, qasymm8"),
        (["tune", "-o", out, "--dtype", "f32,f32"], "twice"),
        (["tune", "-o", out, "--dim", "n=1"], "--model"),
        (["tune", "-o", out, "--isa", "mmx"], "portable"),
        (["tune", "-o", out, "--device", "opencl", "--threads", "2"], "--threads"),
    ]:
        assert_refused(graft(*arguments), 2, part)
    assert not out.exists()
    assert table.read_text() == TABLE


def test_bad_input_is_named_and_an_old_output_survives(shapes, tmp_path):
    old = saved(tmp_path / "old", "precious")
    bad = saved(tmp_path / "bad.mlgo", TABLE.replace("1, 2\n", "1, 7\n"))
    for command in (["check"], ["query", *KEY, "--shape", "1,1,1"], ["embed", "-o", old]):
        assert_refused(graft("mlgo", *command, bad), 1, f"{bad}:9:1: tree 3 has no node 7")
        assert_refused(graft("mlgo", *command, tmp_path / "missing"), 1, "missing", "No such file")
    assert_refused(graft("tune", "-o", old, "--shapes", bad), 1, f"{bad}:1: ")
    huge = saved(tmp_path / "huge", "8,8,8\n9000000,9000000,9000000\n")
    assert_refused(graft("tune", "-o", old, "--shapes", huge), 1, "memory")
    model = parsed(tmp_path, 17, "g (float[4] x) => (float[4] y) { y = Relu(x) }")
    assert_refused(graft("tune", "-o", old, "--model", model), 1, model, "nothing to tune for")
    assert_refused(graft("tune", "-o", tmp_path / "no" / "out.mlgo", "--shapes", shapes), 1, "No such file")
    assert old.read_text() == "precious"
    assert not list(tmp_path.glob(".graft*"))


def test_an_embedded_table_answers_at_compile_time(tmp_path):
    odd = saved(tmp_path / "odd.mlgo", TABLE.replace("my gpu", 'é)"??/\\'))
    header = tmp_path / "odd.hpp"
    assert graft_json("mlgo", "embed", odd, "-o", header) == {"output": str(header), "name": "mlgo_table"}
    source = f"""#include "{header}"
        using namespace graft::mlgo;
        constexpr auto name = R"-(é)"??/\\)-";
        static_assert(mlgo_table.query(TreeType::config_native, name, DataType::f16, {{}})->n0 == 8);"""
    command = [
        os.environ.get("CXX", "c++"),
        "-std=c++20",
        "-fsyntax-only",
        "-I",
        ROOT / "include",
        "-x",
        "c++",
        "-",
    ]
    result = subprocess.run(command, input=source.encode(), capture_output=True)
    assert result.returncode == 0, result.stderr


def tuned(folder, *options):
    """Tunes, checks what every run must give, and returns the summary."""
    result = graft("tune", "-o", folder / "tuned.mlgo", "--rounds", 2, "--json", *options)
    if "without OpenCL" in result.stderr or "no OpenCL device" in result.stderr:
        assert_refused(result, 1)
        pytest.skip(result.stderr)
    assert result.returncode == 0, result.stderr
    assert re.search(r"measured (\d+) of \1 shapes\n$", result.stderr)
    summary = json.loads(result.stdout)
    assert graft_json("mlgo", "check", "--strict", folder / "tuned.mlgo")["trees"] == summary["trees"]
    for score in summary["scores"].values():
        assert score["held_out"]["shapes"] > 0 == score["held_out"]["unanswered"]
        assert 0 <= score["held_out"]["mean_percent"] <= score["held_out"]["worst_percent"]
    return summary


@pytest.mark.parametrize("device, ip_type", [("cpu", "cpu"), ("opencl", "gpu")])
def test_tuning_gives_four_trees_for_each_data_type(device, ip_type, tmp_path):
    # Larger than any tile, since OpenCL builds another program for each size that it clamps one to.
    shapes = saved(tmp_path / "shapes.csv", "24,128,32\n16,192,48,2,b\n16,128,64,1,a\n")
    # A matrix unit has no native family for bytes.
    options = ["--isa", "portable"] if device == "cpu" else []
    summary = tuned(tmp_path, "--shapes", shapes, "--device", device, "--dtype", DTYPES, *options)
    assert [tree["dtype"] for tree in summary["trees"]] == [
        name for name in DTYPES.split(",") for _ in range(4)
    ]
    assert summary["scores"]["f32"]["trained"]["shapes"] == 3
    assert f"ip-type, {ip_type}\n" in (tmp_path / "tuned.mlgo").read_text()


def test_types_that_arm_compute_library_lacks_are_refused_only_when_strict(shapes, tmp_path):
    table = tmp_path / "tuned.mlgo"
    summary = graft_json("tune", "-o", table, "--shapes", shapes, "--rounds", 1, "--dtype", "bf16,f32-q4")
    assert graft_json("mlgo", "check", table)["trees"] == summary["trees"]
    assert {tree["dtype"] for tree in summary["trees"]} == {"bf16", "f32-q4"}
    assert_refused(graft("mlgo", "check", "--strict", table), 1, "bf16")


def test_tuning_for_a_chosen_instruction_set_and_threads(shapes, tmp_path):
    tuned(tmp_path, "--shapes", shapes, "--isa", "portable", "--threads", 2)
    assert "0, portable, 2, f32" in (tmp_path / "tuned.mlgo").read_text()


def test_opencl_without_a_driver_is_one_clear_line(shapes, tmp_path, monkeypatch):
    (tmp_path / "vendors").mkdir()
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "vendors"))
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    assert_refused(
        graft("tune", "-o", tmp_path / "out", "--shapes", shapes, "--device", "opencl"), 1, "OpenCL"
    )


MODEL = """g (float[2,4,8,8] x, float[2,3,5,6] q, float[3,6,7] keys) => (float[2,10] y, float[2,3,5,7] scores,
                                                                     float[2,3,5,9] z) {
    features = Conv<group = 2>(x, filters)
    flat = Flatten(features)
    y = Gemm<transB = 1>(flat, dense)
    scores = MatMul(q, keys)
    turned = Transpose(projection)
    z = MatMul(q, turned)
}"""


def test_a_table_tuned_on_a_model_serves_that_model(tmp_path):
    sizes = {"filters": (6, 2, 3, 3), "dense": (10, 216), "projection": (9, 6)}
    model = parsed(tmp_path, 17, MODEL, {name: np.ones(size, np.float32) for name, size in sizes.items()})
    assert sorted(tuned(tmp_path, "--model", model)["shapes"]) == [
        "2x10x216 packed b",
        "30x9x6 packed b",
        "5x7x6",
        "72x3x18 batch 2 packed b",
    ]
    result = graft("run", model, "--mlgo", tmp_path / "tuned.mlgo", "--profile")
    assert result.returncode == 0
    assert "tree" not in result.stderr
    assert "not compiled" not in result.stderr


def test_a_tflite_model_gives_the_products_of_its_layers(tmp_path):
    net = Net()
    x = net.call("Conv2D", net.input(1, 8, 8, 2), net.weights(6, 3, 3, 2), net.weights(6), stride_w=1)
    x = net.call("DepthwiseConv2D", x, net.weights(1, 2, 2, 12), net.weights(12), depth_multiplier=2)
    x = net.call("FullyConnected", x, net.weights(10, 60), None)
    model = tmp_path / "model.tflite"
    graft_json("cook", saved(tmp_path / "model.recipe", net.text(x)), "-o", model)
    assert tuned(tmp_path, "--model", model)["shapes"] == [
        "36x6x18 packed b",
        "25x2x4 batch 6 packed b",
        "5x10x60 packed b",
    ]


def test_open_sizes_are_tried_at_several_values(tmp_path):
    graph = "g (float[rows,8] x) => (float[rows,4] y) { y = MatMul(x, w) }"
    model = parsed(tmp_path, 17, graph, {"w": np.ones((8, 4), np.float32)})
    assert tuned(tmp_path, "--model", model)["shapes"] == [f"{m}x4x8 packed b" for m in (1, 4, 16, 64, 256)]


def test_sizes_may_be_given(tmp_path):
    graph = "g (float[batch,length,8] x) => (float[batch,length,4] y) { y = MatMul(x, w) }"
    model = parsed(tmp_path, 17, graph, {"w": np.ones((8, 4), np.float32)})
    assert tuned(tmp_path, "--model", model, "--dim", "batch=2", "--dim", "length=5")["shapes"] == [
        "10x4x8 packed b"
    ]


def test_the_products_are_those_of_the_sessions_methods(tmp_path):
    """Winograd's method multiplies 36 terms of each tile, and a depthwise layer needs no GEMM."""
    graph = """g (float[1,16,16,16] x) => (float[1,32,14,14] y) {
        a = Conv<pads = [1,1,1,1]>(x, w) y = Conv<group = 32>(a, d) }"""
    weights = {"w": np.ones((32, 16, 3, 3), np.float32), "d": np.ones((32, 1, 3, 3), np.float32)}
    assert tuned(tmp_path, "--model", parsed(tmp_path, 17, graph, weights))["shapes"] == [
        "16x32x16 batch 36 packed b"
    ]


def test_a_quantised_model_is_tuned_in_bytes(tmp_path):
    graph = "g (uint8[6,8] x) => (int32[6,4] y) { y = MatMulInteger(x, w) }"
    summary = tuned(tmp_path, "--model", parsed(tmp_path, 17, graph, {"w": np.ones((8, 4), np.int8)}))
    assert (summary["shapes"], list(summary["scores"])) == (["6x4x8 packed b"], ["qasymm8"])

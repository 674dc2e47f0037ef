"""`--input`, `--input-shape` and `--dim`, which `opt`, `run` and `compare` share."""

import numpy as np
import onnx
import pytest
from judge import assert_close, assert_refused, graft, graft_json, parsed, reference
from rewriting import noise

GRAPH = "g (float[n,m] x, float[n,1] k) => (float[n,m] y) { i = Identity(x) y = Sub(i, k) }"
FEED = {"x": noise(4, 6), "k": noise(4, 1)}


@pytest.fixture
def model(tmp_path):
    return parsed(tmp_path, 17, GRAPH)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("are_named", [True, False])
def test_an_archive_gives_the_inputs(save, are_named, model, tmp_path):
    archive = tmp_path / "lr=0.1 ü.npz"
    save(archive, k=FEED["k"], x=np.asfortranarray(FEED["x"])) if are_named else save(archive, *FEED.values())
    graft_json("run", model, "--input", archive, "--output-dir", tmp_path)
    assert_close([np.load(tmp_path / "0.npy")], reference(model, FEED), 0)


def test_other_arrays_in_an_archive_are_named_and_never_read(model, tmp_path):
    np.savez(tmp_path / "in.npz", **FEED, notes=np.array({"any": "object"}))
    result = graft("run", model, "--input", tmp_path / "in.npz")
    assert (result.returncode, "not inputs: notes" in result.stderr) == (0, True)
    np.savez(tmp_path / "in.npz", image=FEED["x"])
    assert_refused(graft("run", model, "--input", tmp_path / "in.npz"), 1, "in.npz", "(image)", "x, k")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_archive_is_refused(save, model, tmp_path):
    archive = tmp_path / "in.npz"
    save(archive, **FEED)
    whole = archive.read_bytes()
    archive.write_bytes(whole[:200] + bytes([whole[200] ^ 1]) + whole[201:])
    assert_refused(graft("run", model, "--input", archive), 1, archive, "array 'x'", "damaged")
    archive.write_bytes(whole[:-30])
    assert_refused(graft("run", model, "--input", archive), 1, archive, "cut off")
    assert_refused(graft("run", model, "--input", tmp_path / "none.npz"), 1, "none.npz", "No such file")


@pytest.mark.parametrize(
    "options", [["--dim", "n=4", "--dim", "m=6"], ["--input-shape", "x=4,6"], ["--input", "in.npz"]]
)
def test_each_command_takes_each_option(options, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("in.npz", **FEED)
    sizes = [{"x": [4, 6], "k": [4, 1]}]
    assert graft_json("run", model, *options)["outputs"] == [{"name": "y", "type": "f32[4,6]"}]
    assert graft_json("compare", model, model, *options)["sizes"] == sizes
    assert graft_json("opt", model, "-o", "out.onnx", "--check", *options)["check"]["sizes"] == sizes


def test_opt_saves_the_sizes_of_dim_but_not_those_of_input(model, tmp_path):
    def saved_sizes(*options):
        summary = graft_json("opt", model, "-o", tmp_path / "out.onnx", *options)
        assert_close(reference(tmp_path / "out.onnx", FEED), reference(model, FEED), 0)
        inputs = onnx.load(tmp_path / "out.onnx").graph.input
        return "check" in summary, [
            [d.dim_param or d.dim_value for d in i.type.tensor_type.shape.dim] for i in inputs
        ]

    np.savez(tmp_path / "in.npz", **FEED)
    assert saved_sizes("--dim", "n=4") == (False, [[4, "m"], [4, 1]])
    assert saved_sizes("--input", tmp_path / "in.npz") == (True, [["n", "m"], ["n", 1]])


def test_run_and_compare_may_change_a_fixed_size(tmp_path):
    path = parsed(tmp_path, 17, "g (float[1,3] x) => (float[1,3] y) { y = Relu(x) }")
    assert graft_json("run", path, "--input-shape", "x=5,3")["outputs"][0]["type"] == "f32[5,3]"
    assert graft_json("compare", path, path, "--input-shape", "x=5,3")["sizes"] == [{"x": [5, 3]}]


@pytest.mark.parametrize(
    ("options", "status", "part"),
    [
        (["--dim", "rows=2"], 1, "no input has a dimension 'rows'; the named ones are: m, n"),
        (["--dim", "n=2,3"], 2, "NAME=SIZE"),
        (["--dim", "n=-1"], 2, "NAME=SIZE"),
        (["--dim", "n=2", "--input-shape", "x=3,3"], 2, "two sizes"),
        (["--input-shape", "z=3"], 1, "there is no input 'z'"),
        (["--input", "in.npz", "--dim", "n=5"], 1, "input 'x'"),
        (["--input", "in.npz", "--input", "in.npz"], 2, "given twice"),
    ],
)
@pytest.mark.parametrize("command", [["run"], ["compare", "model.onnx"], ["opt", "-o", "out.onnx"]])
def test_mistakes_are_named(command, options, status, part, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("in.npz", **FEED)
    assert_refused(graft(*command, model, *options), status, part)

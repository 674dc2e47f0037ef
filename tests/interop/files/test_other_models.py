"""Writing a model changes the results of no other, whoever else is writing."""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess
from pathlib import Path

import flatbuffers
import numpy as np
import onnx
import pytest
from ai_edge_litert import schema_py_generated as schema
from faults import FAULTS, NEW, OLD, old_output
from judge import reference
from specimens import (
    PAIRS,
    SIZE,
    OnnxPair,
    OpenvinoPair,
    assert_one_line,
    compiled_preload,
    copy,
    listing,
    printed,
)


def with_side_file(path, location, nodes="v = Neg(w) y = Sub(x, v)"):
    """It gives OLD, and `opt` changes its weights."""
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["": 17]> g (float[{SIZE}] x) => (float[{SIZE}] y) {{ {nodes} }}'
    )
    weight = onnx.numpy_helper.from_array(np.full(SIZE, 2, np.float32), "w")
    (path.parent / location).write_bytes(weight.raw_data)
    onnx.external_data_helper.set_external_data(weight, location)
    weight.ClearField("raw_data")
    model.graph.initializer.append(weight)
    path.write_bytes(model.SerializeToString())
    return path


def side_file(path):
    (weight,) = onnx.load(path, load_external_data=False).graph.initializer
    return path.with_name(weight.external_data[0].value)


@pytest.mark.parametrize("location", ["model.onnx.data", "model.onnx.1.data", "weights"])
def test_a_backup_keeps_its_weights(location, tmp_path):
    path = with_side_file(tmp_path / "model.onnx", location)
    backup = shutil.copy(path, tmp_path / "backup.onnx")
    printed("opt", path, "-o", path)
    assert OnnxPair.meaning(path) == OnnxPair.meaning(backup) == OLD
    onnx.checker.check_model(path, full_check=True)


def test_renamed_outputs_keep_their_weights(tmp_path):
    target = tmp_path / "o.onnx"
    for weight in range(4):
        printed("opt", OnnxPair.save(tmp_path / str(weight), "Sub", weight), "-o", target)
        target.rename(tmp_path / f"best{weight}.onnx")
    assert [OnnxPair.meaning(tmp_path / f"best{weight}.onnx") for weight in range(4)] == [10, 9, 8, 7]


@pytest.mark.parametrize("source", ["model.onnx", "other.onnx"])
def test_repeating_a_command_changes_no_file(source, tmp_path):
    nodes = "a = Neg(w) b = Exp(w) c = Sqrt(w) p = Max(x, b) q = Mul(p, a) r = Sin(q) y = Sub(r, c)"
    target = with_side_file(tmp_path / "model.onnx", "model.onnx.data", nodes)
    with_side_file(tmp_path / "other.onnx", "weights", nodes)
    feed = {"x": np.arange(SIZE, dtype=np.float32)}
    expected = reference(target, feed)
    printed("opt", tmp_path / source, "-o", target)
    first = listing(tmp_path)
    for _ in range(3):
        printed("opt", tmp_path / source, "-o", target)
        assert listing(tmp_path) == first
    np.testing.assert_allclose(reference(target, feed), expected, atol=1e-4)


def test_a_name_made_from_the_contents_is_not_taken_on_trust(tmp_path):
    source, target = OnnxPair.save(tmp_path / "new", "Sub", 3), OnnxPair.save(tmp_path)
    assert copy(source, target).returncode == 0
    taken = side_file(target)
    other = taken.read_bytes()[:-1] + b"!"
    taken.write_bytes(other)
    assert copy(source, target).returncode == 0
    assert OnnxPair.meaning(target) == NEW and taken.read_bytes() == other


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_equal_weights_behind_a_link_become_a_file_that_onnx_loads(link, tmp_path):
    target = OnnxPair.save(tmp_path)
    link(side_file(target).rename(tmp_path / "blob"), side_file(target))
    assert copy(target, target).returncode == 0
    onnx.load(target)
    assert sorted(os.listdir(tmp_path)) == ["blob", OnnxPair.name, OnnxPair.weights]


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: os.symlink("nowhere", path)])
def test_whatever_has_the_side_files_name_stays(make, tmp_path):
    obstacle = tmp_path / "out.onnx.data"
    make(obstacle)
    before = obstacle.lstat()
    assert copy(OnnxPair.save(tmp_path), tmp_path / "out.onnx").returncode == 0
    assert OnnxPair.meaning(tmp_path / "out.onnx") == OLD
    assert os.path.samestat(obstacle.lstat(), before)


def test_new_weights_are_as_private_as_the_old(tmp_path):
    path = with_side_file(tmp_path / "model.onnx", "model.onnx.data")
    side_file(path).chmod(0o600)
    printed("opt", path, "-o", path)
    assert side_file(path).name != "model.onnx.data" and side_file(path).stat().st_mode & 0o777 == 0o600


def test_an_output_is_not_written_over_the_inputs_weights(tmp_path):
    source = with_side_file(tmp_path / "model.onnx", "weights.onnx")
    assert_one_line(copy(source, tmp_path / "weights.onnx"), "holds the weights")
    assert OnnxPair.meaning(source) == OLD


def copied(name):
    return lambda folder: shutil.copy(folder / "model.xml", folder / name)


def linked(shared, own):
    def make(folder):
        (folder / f"other{shared}").symlink_to(f"model{shared}")
        shutil.copy(folder / f"model{own}", folder / f"other{own}")

    return make


def with_external_buffers(folder):
    model, group, builder = schema.ModelT(), schema.ExternalBufferGroupT(), flatbuffers.Builder()
    group.name, model.externalBufferGroups = "./model.bin", [group]
    builder.Finish(model.Pack(builder), b"TFL3")
    (folder / "net.tflite").write_bytes(builder.Output())


NEIGHBOURS = {
    "capitals": (copied("model.XML"), "the weights of 'model.XML'"),
    "backup": (copied("model.bak"), "the weights of 'model.bak'"),
    "shared weights": (linked(".bin", ".xml"), "the weights of 'other.xml'"),
    "shared graph": (linked(".xml", ".bin"), "the graph of 'other.xml'"),
    "onnx": (lambda folder: with_side_file(folder / "net.onnx", "model.bin"), "the weights of 'net.onnx'"),
    "tflite": (with_external_buffers, "the weights of 'net.tflite'"),
    "unknown": (lambda folder: (folder / "model.xml").unlink(), "'model.bin', which no .xml goes with"),
}


@pytest.mark.parametrize("neighbour", NEIGHBOURS)
def test_a_bin_that_another_model_needs_is_not_replaced(neighbour, tmp_path):
    make, cause = NEIGHBOURS[neighbour]
    target = OpenvinoPair.save(tmp_path / "out")
    make(target.parent)
    before = listing(target.parent)
    assert_one_line(copy(OpenvinoPair.save(tmp_path, "Sub", 3), target), target, cause)
    assert listing(target.parent) == before
    if neighbour != "shared graph":
        assert copy(OpenvinoPair.save(tmp_path, "Sub", 2), target).returncode == 0
        assert OpenvinoPair.meaning(target) == 8


def test_neighbours_that_lose_nothing_are_no_obstacle(tmp_path):
    target = OpenvinoPair.save(tmp_path)
    with_side_file(tmp_path / "model.onnx", "my_model.bin")
    (tmp_path / "model.mapping").write_text("<mapping/>")
    for suffix in [".xml", ".bin"]:
        (tmp_path / f"latest{suffix}").symlink_to(f"model{suffix}")
    assert copy(OpenvinoPair.save(tmp_path / "new", "Sub", 3), target).returncode == 0
    assert OpenvinoPair.meaning(tmp_path / "latest.xml") == NEW


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    return compiled_preload(tmp_path_factory.mktemp("faults"), FAULTS)


def start_copy(source, target, environment=None):
    line = [os.environ["GRAFT"], "opt", source, "-o", target, "--passes", "none"]
    return subprocess.Popen(line, env=os.environ | (environment or {}), stdout=subprocess.DEVNULL)


def is_waiting_for_a_lock(process):
    return any(
        "->" in line and f" {process.pid} " in line for line in Path("/proc/locks").read_text().splitlines()
    )


def race(first, second, call, environment):
    """One copy stops at that call while another goes as far as it can. False if there is no such call."""
    stopped = start_copy(*first, environment | {"SIGNAL": str(int(signal.SIGSTOP)), "FAULT_AT": str(call)})
    if os.waitid(os.P_PID, stopped.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT).si_code != os.CLD_STOPPED:
        assert stopped.wait() == 0
        return False
    other = start_copy(*second)
    while other.poll() is None and not is_waiting_for_a_lock(other):
        with contextlib.suppress(subprocess.TimeoutExpired):
            other.wait(0.005)
    stopped.send_signal(signal.SIGCONT)
    assert (stopped.wait(), other.wait()) == (0, 0)
    return True


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("situation", ["files", "absent"])
@pytest.mark.parametrize("links", [{}, {"NO_LINKS": "1"}])
def test_two_writers_leave_the_whole_model_of_one(pair, situation, links, faults, tmp_path):
    first, second = pair.save(tmp_path / "first", "Sub", 3), pair.save(tmp_path / "second", "Add", 5)
    for call in itertools.count(1):
        target = old_output(pair, situation, tmp_path / "out")
        if not race((first, target), (second, target), call, faults | links):
            break
        assert pair.meaning(target) in (NEW, 15)
        assert not list(target.parent.glob(".graft*")) and not target.is_symlink()
    assert call > 4


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("stopped", ["reader", "writer", "writer without links"])
def test_a_reader_gets_the_old_model_or_the_new(pair, stopped, faults, tmp_path):
    source, seen = pair.save(tmp_path / "new", "Sub", 3), tmp_path / pair.name
    environment = faults | {"reader": {"OPENS": "1"}, "writer": {}}.get(stopped, {"NO_LINKS": "1"})
    outcomes = set()
    for call in itertools.count(1):
        target = old_output(pair, "files", tmp_path / "out")
        reader, writer = (target, seen), (source, target)
        first, second = (reader, writer) if stopped == "reader" else (writer, reader)
        if not race(first, second, call, environment):
            break
        outcomes.add(pair.meaning(seen))
    assert outcomes == {OLD, NEW}

"""Whatever stops a write, the old output or the new one is there whole."""

import itertools
import os
import resource
import signal

import pytest
from faults import FAULTS, NEW, OLD, old_output
from specimens import (
    PAIRS,
    OnnxPair,
    OpenvinoPair,
    assert_one_line,
    cached,
    command,
    compiled_preload,
    copy,
    listing,
    one_of_each,
)


def heed_signals():
    """A job in the background inherits them as ignored."""
    for number in [signal.SIGINT, signal.SIGHUP]:
        signal.signal(number, signal.SIG_DFL)


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    return compiled_preload(tmp_path_factory.mktemp("faults"), FAULTS)


def interrupted_runs(pair, situation, folder, environment):
    """Yields each run and its output, with the fault one call later each time, until it comes too late."""
    source = pair.save(folder / "new", "Sub", 3)
    for call in range(1, 100):
        target = old_output(pair, situation, folder / "old")
        before = listing(folder / "old")
        faulty = environment | {"FAULT_AT": str(call)}
        result = copy(
            target if situation == "input" else source, target, environment=faulty, preexec_fn=heed_signals
        )
        # A link that cannot be made is no failure, so an early success proves nothing.
        if result.returncode == 0 and ("SIGNAL" in environment or call > 20):
            assert pair.meaning(target) == (OLD if situation == "input" else NEW)
            # An ONNX model's old weights stay beside the new ones.
            further = set(os.listdir(target.parent)) ^ {pair.name, pair.weights}
            assert len(further) == (pair is OnnxPair and situation in ("files", "links"))
            return
        yield result, target, before
    pytest.fail("the write never ended")


def sending(number):
    return {"SIGNAL": str(int(number))}


def meaning_if_there(pair, path):
    return pair.meaning(path) if path.exists() else None


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize(
    ("situation", "outcomes"),
    [("files", [OLD, NEW]), ("links", [OLD, NEW]), ("input", [OLD]), ("absent", [None, NEW])],
)
def test_a_kill_at_any_call_leaves_the_old_pair_or_the_new(pair, situation, outcomes, faults, tmp_path):
    seen = []
    for result, target, _ in interrupted_runs(pair, situation, tmp_path, faults | sending(signal.SIGKILL)):
        assert result.returncode == -signal.SIGKILL
        seen.append(meaning_if_there(pair, target))
        if seen[-1] is not None:
            assert copy(target, target).returncode == 0
            assert pair.meaning(target) == seen[-1]
    assert len(seen) > 3
    assert [outcome for outcome, _ in itertools.groupby(seen)] in (outcomes, outcomes[:1])


@pytest.mark.parametrize("pair", PAIRS)
def test_a_kill_where_there_can_be_no_links_never_mixes_two_pairs(pair, faults, tmp_path):
    environment = faults | sending(signal.SIGKILL) | {"NO_LINKS": "1"}
    for _, target, _ in interrupted_runs(pair, "files", tmp_path, environment):
        if pair is OpenvinoPair and not target.exists():
            for kept in target.parent.glob(".graft-*/old/*"):
                kept.replace(target.parent / kept.name)
            assert pair.meaning(target) == OLD
        assert pair.meaning(target) in (OLD, NEW)


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("situation", ["files", "absent"])
@pytest.mark.parametrize("links", [{}, {"NO_LINKS": "1"}])
def test_a_failure_of_any_call_is_an_error_and_leaves_no_litter(pair, situation, links, faults, tmp_path):
    failures = 0
    for result, target, before in interrupted_runs(pair, situation, tmp_path, faults | links):
        assert not list(target.parent.glob(".graft*"))
        if result.returncode != 0:
            failures += 1
            assert_one_line(result, target.parent, "cannot write: No space left")
        if listing(target.parent) != before:
            assert result.returncode == 0
            assert pair.meaning(target) == NEW
    # ONNX has two writes and the model's rename. That of its weights has a second way.
    assert failures >= (3 if pair is OnnxPair else 4)


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize(
    ("number", "situation", "links"),
    [
        (signal.SIGINT, "files", {}),
        (signal.SIGTERM, "absent", {}),
        (signal.SIGHUP, "files", {"NO_LINKS": "1"}),
    ],
)
def test_an_interrupt_at_any_call_cleans_up(pair, number, situation, links, faults, tmp_path):
    environment = faults | sending(number) | links | {"OPENS": "1"}
    outcomes = set()
    for result, target, before in interrupted_runs(pair, situation, tmp_path, environment):
        assert result.returncode == -number
        assert not any(path.name.startswith(".") or path.is_symlink() for path in target.parent.iterdir())
        outcomes.add("untouched" if listing(target.parent) == before else pair.meaning(target))
    assert outcomes == {"untouched", NEW}


def test_an_ignored_signal_stays_ignored(faults, tmp_path):
    path = OnnxPair.save(tmp_path)
    environment = faults | sending(signal.SIGHUP) | {"FAULT_AT": "1"}
    result = copy(
        path, path, environment=environment, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)
    )
    assert result.returncode == 0


def test_if_the_old_pair_cannot_be_put_back_the_error_says_where_it_is(faults, tmp_path):
    pair = OpenvinoPair
    for result, target, _ in interrupted_runs(pair, "files", tmp_path, faults | {"STUCK": "1"}):
        _, _, place = result.stderr.strip().partition("the old model is in ")
        assert pair.meaning(target if target.exists() else f"{place}/{pair.name}") in (OLD, NEW)


WRITERS = {
    "out.onnx": "opt model.onnx --passes none -o out/out.onnx",
    "out.xml": "opt model.xml --passes none -o out/out.xml",
    "out.circle": "opt model.tflite --passes none -o out/out.circle",
    "out.tflite": "cook model.recipe -o out/out.tflite",
    "out.recipe": "uncook model.tflite -o out/out.recipe",
    "out.hpp": "mlgo embed table.mlgo -o out/out.hpp",
    "0.npy": "run model.onnx --output-dir out",
    "out.json": "run model.onnx --trace out/out.json",
    "out.mlgo": "tune --shapes shapes.csv --isa portable --rounds 1 -o out/out.mlgo",
}


@pytest.fixture(params=WRITERS)
def writer(request, tmp_path):
    """An old output, and a function that has the command replace it."""
    old = one_of_each(tmp_path) / "out" / request.param
    old.parent.mkdir()
    old.write_text("precious")
    return old, lambda **options: command(*WRITERS[old.name].split(), cwd=tmp_path, **options)


def assert_refused_without_trace(result, old, cause):
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].endswith(f"cannot write: {cause}")
    assert listing(old.parent) == {old.name: b"precious"}


def test_a_file_that_outgrows_the_space_leaves_the_old_one(writer):
    old, write = writer
    result = write(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64)))
    assert_refused_without_trace(result, old, "File too large")


def test_an_unwritable_folder_leaves_the_old_file(writer):
    old, write = writer
    old.parent.chmod(0o555)
    unprivileged = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    assert_refused_without_trace(write(before=unprivileged), old, "Permission denied")


def test_an_interrupt_leaves_the_old_file(writer, faults):
    old, write = writer
    result = write(environment=faults | sending(signal.SIGTERM) | {"FAULT_AT": "1"})
    assert result.returncode == -signal.SIGTERM
    assert listing(old.parent) == {old.name: b"precious"}


def test_an_output_keeps_its_permissions(writer):
    old, write = writer
    old.chmod(0o640)
    assert write().returncode == 0
    assert old.read_bytes() != b"precious" and old.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("pair", PAIRS)
def test_weights_keep_their_permissions(pair, tmp_path):
    path = pair.save(tmp_path)
    (tmp_path / pair.weights).chmod(0o600)
    assert copy(path, path).returncode == 0
    assert (tmp_path / pair.weights).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("dangling", [False, True])
def test_a_single_file_is_written_through_a_link(dangling, tmp_path):
    real, link = one_of_each(tmp_path) / "real", tmp_path / "link.tflite"
    if not dangling:
        real.write_text("old")
    link.symlink_to("real")
    assert copy(tmp_path / "model.tflite", link).returncode == 0
    assert link.is_symlink() and real.read_bytes()[4:8] == b"TFL3"


@pytest.mark.parametrize("pair", PAIRS)
def test_a_pair_takes_the_place_of_links_and_leaves_what_they_led_to(pair, tmp_path):
    target = cached(pair, tmp_path)
    blobs = listing(target.resolve().parent)
    assert copy(pair.save(tmp_path / "new", "Sub", 3), target).returncode == 0
    assert pair.meaning(target) == NEW and not target.is_symlink()
    assert listing(tmp_path / "models--acme--net" / "blobs") == blobs


def test_an_input_that_stays_keeps_its_weights(tmp_path):
    source = OpenvinoPair.save(tmp_path).rename(tmp_path / "model.XML")
    assert_one_line(copy(source, tmp_path / "model.xml"), "its .bin would replace")


@pytest.mark.parametrize(
    "line",
    [
        "--help",
        "show model.onnx",
        "passes --json",
        "mlgo check table.mlgo --dot",
        "opt model.xml --passes none -o out.xml",
        "uncook model.tflite -o -",
    ],
)
def test_a_full_standard_output_is_an_error(line, tmp_path):
    with open("/dev/full", "w") as full:
        result = command(*line.split(), cwd=one_of_each(tmp_path), stdout=full)
    assert_one_line(result, "cannot write to standard output: No space left")


def test_a_full_standard_error_changes_no_status():
    with open("/dev/full", "w") as full:
        assert command("show", "absent.onnx", stderr=full).returncode == 1


def test_a_device_is_written_to(tmp_path):
    result = command("uncook", one_of_each(tmp_path) / "model.tflite", "-o", "/dev/full")
    assert_one_line(result, "/dev/full: cannot write: No space left")

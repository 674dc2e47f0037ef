"""A redirected output is written to, never replaced or cut short."""

import os
import socket
import subprocess

import onnx
import pytest
from specimens import assert_one_line, command, one_of_each, printed

# The name that a link to the stream needs, the command, and something that its output holds.
WRITERS = {
    "out.onnx": ("opt model.onnx --passes none -o out.onnx", b"Add"),
    "out.tflite": ("opt model.tflite --passes none -o out.tflite", b"TFL3"),
    "out.circle": ("cook model.recipe -o out.circle", b"CIR0"),
    "out.recipe": ("uncook model.tflite -o out.recipe", b"operand {"),
    "out.hpp": ("mlgo embed table.mlgo -o out.hpp", b"gemm-version"),
    "0.npy": ("run model.onnx --output-dir .", b"NUMPY"),
    "out.json": ("run model.onnx --trace out.json", b"traceEvents"),
    "out.mlgo": ("tune --shapes shapes.csv --isa portable --rounds 1 -o out.mlgo", b"<header>"),
}


def logged(folder, run, mode="ab"):
    """What `run` adds to a file that is open, between two other lines."""
    with open(folder / "log", mode, buffering=0) as log:
        log.write(b"earlier\n")
        result = run(log)
        log.write(b"later\n")
    assert result.returncode == 0, result.stderr
    text = (folder / "log").read_bytes()
    assert text.startswith(b"earlier\n") and text.endswith(b"later\n")
    return text.removeprefix(b"earlier\n").removesuffix(b"later\n")


@pytest.mark.parametrize("name", WRITERS)
def test_every_output_may_be_standard_output(name, tmp_path):
    line, mark = WRITERS[name]
    (one_of_each(tmp_path) / name).symlink_to("/dev/stdout")
    assert mark in logged(tmp_path, lambda log: command(*line.split(), cwd=tmp_path, stdout=log))
    assert (tmp_path / name).is_symlink()


@pytest.mark.parametrize("mode", ["ab", "wb"])
@pytest.mark.parametrize(
    ("path", "stream"),
    [
        ("/dev/stdout", "stdout"),
        ("/dev/stderr", "stderr"),
        ("/dev/fd/1", "stdout"),
        ("log", "stdout"),
        ("/dev/fd/{}", None),
        ("/proc/self/fd/{}", None),
        ("/proc/thread-self/fd/{}", None),
    ],
)
def test_a_descriptor_goes_on_where_it_stands(path, stream, mode, tmp_path):
    def run(log):
        options = {stream: log} if stream else {"pass_fds": [log.fileno()]}
        return command("uncook", "model.tflite", "-o", path.format(log.fileno()), cwd=tmp_path, **options)

    recipe = printed("uncook", "model.tflite", "-o", "-", cwd=one_of_each(tmp_path))
    assert logged(tmp_path, run, mode) == recipe.encode()


def test_the_descriptor_of_another_process_is_appended_to(tmp_path):
    def run(log):
        return command("uncook", "model.tflite", "-o", f"/proc/{os.getpid()}/fd/{log.fileno()}", cwd=tmp_path)

    assert b"operand {" in logged(one_of_each(tmp_path), run)


def test_standard_output_may_be_a_socket(tmp_path):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        printed("uncook", "model.tflite", "-o", "/dev/stdout", cwd=one_of_each(tmp_path), stdout=theirs)
        assert b"operand {" in ours.recv(1 << 16)


def test_a_summary_does_not_run_into_the_file(tmp_path):
    (one_of_each(tmp_path) / "out.onnx").symlink_to("/dev/stdout")
    line = ["opt", "model.onnx", "-o", "out.onnx"]
    model = logged(tmp_path, lambda log: command(*line, cwd=tmp_path, stdout=log))
    onnx.checker.check_model(model, full_check=True)
    printed("mlgo", "embed", "table.mlgo", "-o", "table.hpp", cwd=tmp_path)
    header = printed("mlgo", "embed", "table.mlgo", "-o", "/dev/stdout", cwd=tmp_path)
    assert header == (tmp_path / "table.hpp").read_text()


def test_a_pair_cannot_go_to_a_stream(tmp_path):
    (one_of_each(tmp_path) / "out.xml").symlink_to("/dev/stdout")
    with open(tmp_path / "log", "ab") as log:
        result = command("opt", "model.xml", "-o", "out.xml", cwd=tmp_path, stdout=log)
    assert_one_line(result, "out.xml: cannot write: not a regular file")


@pytest.mark.parametrize("path", ["/dev/stdin", "/dev/fd/77"])
def test_a_descriptor_that_is_not_open_for_writing_is_an_error(path, tmp_path):
    (one_of_each(tmp_path) / "input").write_text("precious")
    with open(tmp_path / "input") as file:
        result = command(
            "uncook", "model.tflite", "-o", path, cwd=tmp_path, stdin=file, stdout=subprocess.DEVNULL
        )
    assert_one_line(result, path, "Bad file descriptor")
    assert (tmp_path / "input").read_text() == "precious"

"""Graphs, sizes and errors pass between shared libraries that hide their symbols from each other."""

import ctypes
import shutil

from toolchain import INCLUDE, ROOT, STRICT, built_command, run, run_quietly


def test_one_library_rewrites_what_another_made(tmp_path):
    hidden = ["-shared", "-fPIC", "-fvisibility=hidden", "-fvisibility-inlines-hidden"]
    source, first = ROOT / "tests" / "project" / "library.cpp", tmp_path / "first.so"
    run_quietly("g++", *STRICT, *hidden, f"-I{INCLUDE}", source, "-lpugixml", "-o", first)
    ours, theirs = ctypes.CDLL(first), ctypes.CDLL(shutil.copy(first, tmp_path / "second.so"))
    ours.library.restype = theirs.library.restype = ctypes.c_void_p
    own, other = ctypes.c_void_p(ours.library()), ctypes.c_void_p(theirs.library())

    for claim in ["has_its_own_tables", "rule_fires", "symbols_are_equal", "error_is_caught"]:
        assert ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p)((claim, ours))(other), claim

    for extension in ["onnx", "tflite", "circle", "xml"]:
        before, alone, across = (tmp_path / f"{name}.{extension}" for name in ["before", "alone", "across"])
        ours.write_example(bytes(before))
        ours.rewrite_file(own, bytes(before), bytes(alone))
        ours.rewrite_file(other, bytes(before), bytes(across))
        assert across.read_bytes() == alone.read_bytes(), extension
        assert "Relu" in run(built_command(), "show", across), extension

"""Files as people save them, and files that are not what their names say."""

import gzip
import io
import subprocess

import numpy as np
import pytest
from judge import parsed
from specimens import (
    PAIRS,
    RECIPE,
    assert_one_line,
    command,
    compiled_preload,
    copy,
    listing,
    one_of_each,
    printed,
)

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 2048\n"
# Longer than the weights that it stands in for.
PAGE = b"\n<!DOCTYPE html>\n<html><body>" + b"Not found<br>" * 200 + b"</body></html>"

READERS = [
    ("model.onnx", "show model.onnx"),
    ("model.xml", "show model.xml"),
    ("model.tflite", "show model.tflite"),
    ("model.tflite", "uncook model.tflite -o -"),
    ("model.recipe", "cook model.recipe -o out.tflite"),
    ("table.mlgo", "mlgo check table.mlgo"),
    ("x.npy", "run model.onnx --input x=x.npy"),
    ("shapes.csv", "tune --shapes shapes.csv -o out.mlgo"),
]


@pytest.mark.parametrize(("name", "line"), READERS)
def test_a_file_of_another_kind_is_named_as_what_it_is(name, line, tmp_path):
    sound = listing(one_of_each(tmp_path))
    archive = io.BytesIO()
    np.savez(archive, np.ones(1))
    empty = {"table.mlgo": "the end of the text", "shapes.csv": "no shapes"}.get(name, "the file is empty")
    for contents, cause in [
        (b"", empty),
        (POINTER, "a Git LFS pointer"),
        (PAGE, "an HTML page"),
        (gzip.compress(sound[name]), "a gzip archive"),
        (archive.getvalue(), "a zip archive"),
        (sound["model.onnx"], "an ONNX model"),
        (sound["model.xml"], "OpenVINO IR"),
        (sound["model.tflite"], "a TFLite or Circle model"),
        (sound["x.npy"], "a .npy file"),
    ]:
        is_empty_recipe = (name, contents) == ("model.recipe", b"")
        if contents != sound[name] and not is_empty_recipe:
            (tmp_path / name).write_bytes(contents)
            assert_one_line(command(*line.split(), cwd=tmp_path), name, cause)
    (tmp_path / name).unlink()
    assert_one_line(command(*line.split(), cwd=tmp_path), name, "No such file")
    (tmp_path / name).mkdir()
    assert_one_line(command(*line.split(), cwd=tmp_path), name, "Is a directory")


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize(("contents", "cause"), [(POINTER, "a Git LFS pointer"), (PAGE, "an HTML page")])
def test_what_stands_in_for_weights_is_named(pair, contents, cause, tmp_path):
    path = pair.save(tmp_path)
    (tmp_path / pair.weights).write_bytes(contents)
    assert_one_line(command("show", path), pair.weights, cause)


@pytest.mark.parametrize("pair", PAIRS)
def test_paths_may_have_spaces_accents_and_capitals(pair, tmp_path):
    source = pair.save(tmp_path / "mes modèles")
    target = source.with_name("Été 2 (copie)" + source.suffix.upper())
    assert copy(source, target).returncode == 0
    assert copy(target, tmp_path / pair.name).returncode == 0
    assert pair.meaning(tmp_path / pair.name) == 12


def test_a_recipe_from_windows_or_a_pipe_cooks_to_the_same_model(tmp_path):
    (one_of_each(tmp_path) / "A.RECIPE").write_bytes(RECIPE.replace("\n", "\r\n").encode("utf-8-sig"))
    printed("cook", "A.RECIPE", "-o", "A.TFLITE", cwd=tmp_path)
    printed("cook", "/dev/stdin", "-o", "piped.tflite", cwd=tmp_path, input=RECIPE)
    files = listing(tmp_path)
    assert files["A.TFLITE"] == files["piped.tflite"] == files["model.tflite"]


@pytest.mark.parametrize(("version", "order", "dtype"), [(1, "F", "<f4"), (2, "C", ">f4"), (3, "F", ">f4")])
def test_any_array_that_numpy_saves_is_read(version, order, dtype, tmp_path):
    model = parsed(tmp_path, 17, "g (float[2,3,4] x) => (float[2,3,4] y) { y = Neg(x) }")
    array = np.arange(24).reshape(2, 3, 4).astype(dtype, order=order)
    with open(tmp_path / "x.npy", "wb") as file:
        np.lib.format.write_array(file, array, (version, 0))
    printed("run", model, "--input", "x=x.npy", "--output-dir", ".", cwd=tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "0.npy"), -array)


# Makes the command a program that takes on the user's locale, in C and in C++.
ADOPT_LOCALE = """
#include <clocale>
#include <cstdlib>
#include <locale>

[[gnu::constructor]] static void adopt_locale() {
  std::locale::global(std::locale(""));
  if (*std::localeconv()->decimal_point != ',') std::abort();
}
"""


def test_a_locale_with_a_decimal_comma_and_a_dotless_i_changes_nothing(tmp_path):
    made = subprocess.run(["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", tmp_path / "tr"])
    if made.returncode != 0:
        pytest.skip("the package 'locales' is not installed")
    # glibc leaks its copy of LOCPATH.
    turkish = {"LOCPATH": str(tmp_path), "LC_ALL": "tr", "LSAN_OPTIONS": "detect_leaks=0"}

    def results(name, environment):
        folder = one_of_each(tmp_path / name)
        lines = [
            "cook model.recipe -o out.tflite",
            "uncook out.tflite -o out.recipe",
            "opt out.tflite --passes none -o OUT.CIRCLE",
            "opt model.onnx --passes none --check -o out.onnx --json",
            "opt model.xml --passes none -o out.xml",
            "show out.xml",
            "show out.tflite --dot",
            "mlgo check table.mlgo --dot",
            "mlgo embed table.mlgo -o out.hpp",
        ]
        return [printed(*line.split(), cwd=folder, environment=environment) for line in lines], listing(
            folder
        )

    expected = results("plain", {"LC_ALL": "C"})
    assert results("environment", turkish) == expected
    assert results("program", turkish | compiled_preload(tmp_path, ADOPT_LOCALE)) == expected


def test_an_empty_recipe_is_a_model_of_nothing(tmp_path):
    (tmp_path / "empty.recipe").touch()
    assert command("cook", "empty.recipe", "-o", "empty.tflite", cwd=tmp_path).returncode == 0
    assert (tmp_path / "empty.tflite").read_bytes()[4:8] == b"TFL3"

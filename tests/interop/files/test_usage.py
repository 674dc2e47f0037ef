"""What a new user's slips on the command line get."""

import re

import pytest
from specimens import assert_one_line, command, listing, one_of_each, printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["optimize", "model.onnx"], "there is no command 'optimize'; see 'graft --help'"),
        (["mlgo", "verify"], "there is no command 'verify'; see 'graft mlgo --help'"),
        (["opt", "model.onnx"], "--output is required; see 'graft opt --help'"),
        (["opt", "model.onnx", "-o", "a.onnx", "--max-growth", "1M"], "'1M' is not a whole number"),
        (["cook", "model.recipe", "-o", "a.tflite", "--seed", "-1"], "'-1' is not a whole number"),
        (["run", "model.onnx", "--threads", "0"], "from 1 to 1024"),
        (["run", "model.onnx", "--input", "x="], "'x=' is not NAME=FILE.npy"),
        (["run", "model.onnx", "--trace", "model.onnx"], "would replace the input"),
        (["tune", "-o", ""], "--output: the name is empty"),
    ],
)
def test_wrong_usage_is_explained_and_changes_nothing(arguments, message, tmp_path):
    before = listing(one_of_each(tmp_path))
    assert_one_line(command(*arguments, cwd=tmp_path), message, status=2)
    assert listing(tmp_path) == before


def test_a_folder_is_not_taken_for_a_model(tmp_path):
    assert_one_line(command("show", tmp_path), tmp_path, "this is a folder")


def test_the_version():
    assert re.fullmatch(r"graft \d+\.\d+\.\d+\n", printed("--version"))

"""Runs compilers and build tools for the tests of this folder."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
INCLUDE = ROOT / "include"
STRICT = ["-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def run(*command, cwd=None, **environment):
    """The output of a command that must succeed. The test is skipped if the program is not installed."""
    if isinstance(command[0], str) and not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    # A git hook's variables would point git at the checkout.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    result = subprocess.run(command, cwd=cwd, env=inherited | environment, capture_output=True, text=True)
    assert result.returncode == 0, f"{' '.join(map(str, command))}\n{result.stdout}{result.stderr}"
    return result.stdout


def run_quietly(*command):
    """Some of g++'s remarks, such as those about the ABI, are notes that -Werror lets through."""
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0 or result.stderr:
        raise AssertionError(result.stderr[:6000])


def built_command():
    return Path(os.environ["GRAFT"])

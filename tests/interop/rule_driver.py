"""Runs tests/legalize/driver.cpp, which is built beside the command."""

import os
import subprocess
from pathlib import Path


def drive(*arguments):
    program = Path(os.environ["GRAFT"]).parents[2] / "tests/legalize/rule_driver"
    result = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


def node_types():
    """Whether the legaliser has a rule for each built-in node type."""
    return {name: flag == "1" for name, flag in map(str.split, drive("types").stdout.splitlines())}

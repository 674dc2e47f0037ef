"""A call for each load or multiplication leaves a kernel right, and several times slower."""

import platform
import re
import subprocess

import pytest
from toolchain import built_command


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
def test_no_kernel_calls_an_operation_of_its_instruction_set():
    command = ["objdump", "--disassemble", "--demangle", "--no-show-raw-insn", built_command()]
    functions = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\n\n")
    kernels = [text for text in functions if "Code::run<" in text.partition("\n")[0]]
    assert len(kernels) > 100
    called = {name for text in kernels for name in re.findall(r"\tcall +\w+ <(.*)>", text)}
    assert [name for name in called if re.search(r"::(Avx|Amx|Portable)\w*(<.*>)?::\w+\(", name)] == []

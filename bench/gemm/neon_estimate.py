"""Estimates with llvm-mca how near the NEON inner loops come to their multiply bound, and counts spills.

The bound is what llvm-mca gives for the loop's multiplications alone. Exits with 1 if a loop spills.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
COMPILERS = {"g++": ["aarch64-linux-gnu-g++"], "clang": ["clang++-19", "--target=aarch64-linux-gnu"]}
CORES = ["neoverse-n1", "neoverse-v2"]
MULTIPLY = re.compile(r"fmla|sdot|smmla|smlal")


def output_of(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def disassemble(compiler: list[str]) -> dict[str, dict[int, str]]:
    """Each function's instructions, by address."""
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "loops.o"
        output_of(
            *compiler,
            "-std=c++20",
            "-O2",
            f"-I{HERE.parents[1]}/include",
            "-c",
            HERE / "neon_loops.cpp",
            "-o",
            target,
        )
        listing = output_of("llvm-objdump-19", "-d", "--no-show-raw-insn", target)
    return {
        name: {
            int(address, 16): text for address, text in re.findall(r"^ +(\w+): +\t(.*)", body, re.MULTILINE)
        }
        for name, body in re.findall(r"<(neon_\w+)>:\n(.*?)(?:\n\n|\Z)", listing, re.DOTALL)
    }


def multiplications(loop: list[str]) -> list[str]:
    return [text for text in loop if MULTIPLY.match(text)]


def main_loop(function: dict[int, str]) -> list[str]:
    """Of the loops without inner branches, the one that multiplies most."""
    loops = []
    for end, text in function.items():
        if branch := re.match(r"(b\.\w+|cbn?z)\t.*?0x(\w+) <.*", text):
            body = [other for address, other in function.items() if int(branch[2], 16) <= address < end]
            if not any(re.match(r"b[.\t]|[ct]bn?z|ret", other) for other in body):
                loops.append([*body, re.sub(r"0x\w+ <.*", ".", text)])
    return max(loops, key=lambda loop: len(multiplications(loop)))


def cycles(loop: list[str], core: str) -> int:
    report = output_of(
        "llvm-mca-19", "-mtriple=aarch64", f"-mcpu={core}", "-iterations=200", text="\n".join(loop)
    )
    return int(report.split("Total Cycles:")[1].split()[0])


def share_of_bound(loop: list[str], core: str) -> str:
    if core == "neoverse-n1" and any(text.startswith("smmla") for text in loop):
        return "no i8mm"
    return f"{cycles(multiplications(loop), core) / cycles(loop, core):.0%}"


def main() -> None:
    print("| Kernel | Compiler | Multiplications | Instructions | Spills | Neoverse N1 | Neoverse V2 |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    has_spills = False
    for compiler, command in COMPILERS.items():
        for name, function in disassemble(command).items():
            loop = main_loop(function)
            spills = sum(bool(re.match(r"st|.*\[(sp|x29)", text)) for text in loop)
            has_spills |= spills > 0
            cells = [name.replace("_", " "), compiler, len(multiplications(loop)), len(loop), spills]
            print("|", *(f"{cell} |" for cell in cells + [share_of_bound(loop, core) for core in CORES]))
    sys.exit(int(has_spills))


if __name__ == "__main__":
    main()

"""Estimates with llvm-mca how near each inner loop comes to its multiply bound, and counts spills.

The bound is what llvm-mca gives for the loop's multiplications alone. Exits with 1 if a loop spills.
The loops are those of each main tile on packed operands, at -O2, and every load is taken to hit the cache.
Needs g++-aarch64-linux-gnu, clang-19 and llvm-19.
"""

import re
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
N1, V1, V2 = "neoverse-n1", "neoverse-v1", "neoverse-v2"
# A kernel, part of its function's name, and the cores for which llvm-mca has a model of its instructions.
KERNELS = {
    "aarch64": [
        ("neon f32 5x16", "loop_neon_f32", [N1, V2]),
        ("neon f16 5x16", "loop_neon_f16", [N1, V2]),
        ("neon qasymm8 4x16", "loop_neon_bytes", [N1, V2]),
        ("neon-fp16 5x32", "loop_neon_fp16", [N1, V2]),
        ("neon-dot 5x16", "loop_neon_dot", [N1, V2]),
        ("neon-i8mm 4x16", "loop_neon_i8mm", [V1, V2]),
        ("neon-bf16 8x12", "loop_neon_bf16", [V1, V2]),
        ("sve f32", "SveKernel<float>", [V1, V2]),
        ("sve qasymm8", "SveKernel<unsigned char>", [V1, V2]),
        ("sme f32", "SmeKernel<float>", []),
        ("sme qasymm8", "SmeKernel<unsigned char>", []),
    ],
    "x86_64": [
        ("avx-vnni 6x16", "loop_avx_vnni", ["alderlake"]),
        ("amx bf16", "TileKernel<graft::BFloat16", []),
        ("amx qasymm8", "TileKernel<unsigned char", []),
    ],
}
MULTIPLY = re.compile(r"fmla|sdot|smmla|bfmmla|smlal|[fs]mopa|.*vpdpbusd|tdp")
BRANCH = re.compile(r"(b[.\t]|[ct]bn?z|ret|j|call)")
SPILL = re.compile(r"st[rp1]|.*(\[(sp|x29)|\(%rsp)")


def output_of(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


@cache
def disassemble(architecture: str, compiler: str) -> dict[str, dict[int, str]]:
    """Each function's instructions, by address."""
    triple = f"{architecture}-linux-gnu"
    command = [f"{triple}-g++"] if compiler == "g++" else ["clang++-19", f"--target={triple}"]
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "loops.o"
        output_of(
            *command,
            "-std=c++20",
            "-O2",
            f"-I{HERE.parents[1]}/include",
            "-idirafter/usr/include",
            "-c",
            HERE / "loops.cpp",
            "-o",
            target,
        )
        listing = output_of("llvm-objdump-19", "-dC", "--no-show-raw-insn", target)
    return {
        name: {
            int(address, 16): text for address, text in re.findall(r"^ +(\w+): +\t(.*)", body, re.MULTILINE)
        }
        for name, body in re.findall(r"^\w+ <([^\n]+)>:\n(.*?)(?:\n\n|\Z)", listing, re.DOTALL | re.MULTILINE)
    }


def multiplications(loop: list[str]) -> list[str]:
    return [text for text in loop if MULTIPLY.match(text)]


def loops_in(function: dict[int, str]) -> list[list[str]]:
    """Those without inner branches."""
    loops = []
    for end, text in function.items():
        if branch := re.match(r"(b\.\w+|cbn?z|j\w+)\t.*?0x(\w+) <.*", text):
            body = [other for address, other in function.items() if int(branch[2], 16) <= address < end]
            if not any(BRANCH.match(other) for other in body):
                loops.append([*body, re.sub(r"0x\w+ <.*", ".", text)])
    return loops


def cycles(loop: list[str], architecture: str, core: str) -> int:
    report = output_of(
        "llvm-mca-19", f"-mtriple={architecture}", f"-mcpu={core}", "-iterations=200", text="\n".join(loop)
    )
    return int(report.split("Total Cycles:")[1].split()[0])


def main() -> None:
    print("| Kernel | Compiler | Multiplications | Instructions | Spills | Share of the cycles |")
    print("| --- | --- | ---: | ---: | ---: | --- |")
    has_spills = False
    for architecture, kernels in KERNELS.items():
        for title, symbol, cores in kernels:
            for compiler in ("g++", "clang"):
                functions = [
                    body for name, body in disassemble(architecture, compiler).items() if symbol in name
                ]
                loop = max(
                    (loop for body in functions for loop in loops_in(body)),
                    key=lambda loop: len(multiplications(loop)),
                )
                spills = sum(bool(SPILL.match(text)) for text in loop)
                has_spills |= spills > 0
                bound = multiplications(loop)
                shares = [
                    f"{cycles(bound, architecture, core) / cycles(loop, architecture, core):.0%} on {core}"
                    for core in cores
                ]
                print(
                    "|",
                    *(
                        f"{cell} |"
                        for cell in [
                            title,
                            compiler,
                            len(bound),
                            len(loop),
                            spills,
                            ", ".join(shares) or "no model",
                        ]
                    ),
                )
    sys.exit(int(has_spills))


if __name__ == "__main__":
    main()

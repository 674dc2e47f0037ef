"""Times graft's GEMM beside other libraries, and prints Markdown tables of the speeds.

The arguments are the modules that Meson builds. ONNX Runtime joins in if Python can import it.
`meson compile -C .build compare-gemm` runs this on the peers that are installed, and bench/gemm/run installs
MKL and oneDNN first.

- The libraries take turns on the same operands in one process, with warm caches, and each keeps its best
  time: the better of gemm and gemv, and of oneDNN's gemm and matmul. The first and last rows of each result
  are checked first.
- Each library picks its own kernels, and graft uses its own threads. Eigen is built with `-O3 -march=native`.
- ONNX Runtime always packs a constant B ahead. The time of a 1x1 product is taken off its times, and it is
  left out where too little would remain.
- The 8-bit products are u8 times s8 over their whole range, with a zero point for A. Requantised ones have a
  scale for each column. On AVX2 oneDNN multiplies with VPMADDUBSW, which saturates on such data. graft's sums
  are exact there too, which takes four instructions for oneDNN's three.
"""

import argparse
import json
import sys
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import ml_dtypes
import numpy as np
from contenders import Array, Module, OnnxRuntime, Operands, Timer, aligned, best_seconds
from report import Row, tables

# The ways in which each library can do each kind of product.
WAYS = {
    "f32": {
        "graft": ["f32", "f32-ahead"],
        "openblas": ["gemm", "gemv"],
        "blis": ["gemm", "gemv"],
        "mkl": ["gemm", "gemv"],
        "onednn": ["gemm", "f32", "f32-ahead"],
        "eigen": ["gemm"],
        "onnxruntime": ["matmul"],
        "peak": ["fma"],
    },
    "f16": {"graft": ["f16", "f16-ahead"]},
    "sums": {"graft": ["sums", "sums-ahead"], "onednn": ["gemm-sums", "sums", "sums-ahead"]},
    "bf16": {"graft": ["bf16", "bf16-ahead"], "onednn": ["bf16", "bf16-ahead"]},
    "requantized": {
        "graft": ["requantized", "requantized-ahead"],
        "onednn": ["requantized", "requantized-ahead"],
    },
}

FLOATS = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
# As in contender.hpp.
A_ZERO_POINT, C_ZERO_POINT = 131, 120

Library = Module | OnnxRuntime


def make_operands(kind: str, row: Row) -> Operands:
    random = np.random.default_rng(0)
    a: Array
    b: Array
    if kind in FLOATS:
        element = FLOATS[kind]
        a, b = (
            (random.random(size, np.float32) - 0.5).astype(element)
            for size in ((row.m, row.k), (row.k, row.n))
        )
        c: Array = np.zeros((row.m, row.n), np.float16 if kind == "f16" else np.float32)
    else:
        a = random.integers(0, 256, (row.m, row.k), np.uint8)
        b = random.integers(-128, 128, (row.k, row.n), np.int8)
        c = np.zeros((row.m, row.n), np.int32 if kind == "sums" else np.uint8)
    return Operands(aligned(a), aligned(b), aligned(c), row.threads)


def wrong_share(kind: str, operands: Operands, timer: Timer) -> float:
    """The share of wrong elements in C's first and last rows. Sums of bytes must be exact."""
    operands.c[...] = 0
    timer(1)
    rows = [0, -1]
    a = operands.a[rows].astype(np.float64) - (0 if kind in FLOATS else A_ZERO_POINT)
    expected = np.einsum("ik,kj->ij", a, operands.b.astype(np.float64))
    if kind == "requantized":
        depth, columns = operands.b.shape
        expected = np.clip(expected * (8 + np.arange(columns) % 8) / 2000 / depth + C_ZERO_POINT, 0, 255)
    tolerance = {"f32": 1e-3, "f16": 0.05, "bf16": 1e-3, "sums": 0, "requantized": 1}[kind]
    return float(np.mean(~(np.abs(operands.c[rows] - expected) <= tolerance)))


def measure(row: Row, libraries: dict[str, Library], seconds: float) -> None:
    operands = make_operands(row.kind, row)
    timers: dict[str, Timer] = {}
    for name, ways in WAYS[row.kind].items():
        for way in ways if name in libraries else []:
            if timer := libraries[name].prepare(way, operands):
                timers[f"{name} {way}"] = timer
    for key, timer in timers.items():
        wrong = 0.0 if key == "peak fma" else wrong_share(row.kind, operands, timer)
        if key.startswith("onednn") and row.kind not in FLOATS:
            row.wrong_in_onednn = max(wrong, row.wrong_in_onednn or 0)
        elif wrong > 0:
            sys.exit(f"{key} is wrong at {row.m}x{row.n}x{row.k}")
    for key, best in best_seconds(timers, seconds, row.threads).items():
        name = key.split()[0]
        if key.endswith("-ahead"):
            name = "ahead" if name == "graft" else f"{name} ahead"
        row.speeds[name] = max(row.speeds.get(name, 0), 2e-9 * row.m * row.n * row.k / best)
    for library in libraries.values():
        library.release()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="+", type=Path)
    parser.add_argument("--kinds", default=",".join(WAYS), help="default: %(default)s")
    parser.add_argument("--threads", default="1,2", help="default: %(default)s")
    parser.add_argument("--shapes", type=Path, default=Path(__file__).with_name("shapes.txt"))
    parser.add_argument("--seconds", type=float, default=1, help="for each shape; default: %(default)s")
    parser.add_argument("--json", type=Path, help="also write the results here, for report.py")
    arguments = parser.parse_args()

    libraries: dict[str, Library] = {path.stem.rpartition("_")[2]: Module(path) for path in arguments.modules}
    if find_spec("onnx") and find_spec("onnxruntime"):
        libraries["onnxruntime"] = OnnxRuntime()
    print(*(f"- {library.describe()}" for library in libraries.values()), sep="\n")

    shapes = [
        line.split(maxsplit=3) for line in arguments.shapes.read_text().splitlines() if line[:1].isdigit()
    ]
    rows = [
        Row(kind, int(threads), int(m), int(n), int(k), " ".join(label))
        for kind in arguments.kinds.split(",")
        for threads in arguments.threads.split(",")
        for m, n, k, *label in shapes
    ]
    for row in rows:
        measure(row, libraries, arguments.seconds)
    print("\n" + tables(rows))
    if arguments.json:
        arguments.json.write_text(json.dumps([asdict(row) for row in rows]))


if __name__ == "__main__":
    main()

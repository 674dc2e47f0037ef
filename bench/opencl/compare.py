"""Times an OpenCL device: GEMM beside CLBlast, and models beside graft's CPU path. Prints Markdown tables.

A MODEL.npz beside a model has its inputs, which are otherwise seeded. The two paths take turns, and the best
round of each counts. A decoder's caches are fed back as inputs, so they are copied both ways.
`--device opencl:N` picks another device.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np


def compare_products(arguments: argparse.Namespace) -> None:
    program = arguments.build / "bench/opencl/opencl_bench"
    number = arguments.device.split(":")[1:]
    report = json.loads(subprocess.check_output([program, "--benchmark_format=json", *number]))
    print(report["context"]["Device"], end="\n\n")
    print("| m | n | k | Kernel | graft, GFLOP/s | CLBlast | Ratio, packing timed | Ratio, B packed ahead |")
    print("| ---: | ---: | ---: | --- | ---: | ---: | ---: | ---: |")
    for row in report["benchmarks"]:
        if "error_message" in row:
            raise SystemExit(f"{row['name']}: {row['error_message']}")
        sizes = [part.partition(":")[2] for part in row["name"].split("/")[1:4]]
        figures = [f"{row[key]:.1f}" for key in ("graft", "clblast", "ratio", "ratio_b_ahead")]
        print("|", " | ".join([*sizes, row["label"], *figures]), "|")
    print(
        f"\nGeometric mean: {statistics.geometric_mean(row['ratio'] for row in report['benchmarks']):.1f}\n"
    )


def measure(graft: Path, model: str, folder: Path, repeat: int, *options: str) -> tuple[dict[str, Any], Any]:
    """The report, and the first output."""
    command = [str(graft), "run", model, "--output-dir", str(folder)]
    printed = subprocess.check_output([*command, "--repeat", str(repeat), "--json", "--profile", *options])
    return json.loads(printed), np.load(folder / "0.npy")


def compare(arguments: argparse.Namespace, model: str, folder: Path) -> float:
    sides = [["--device", arguments.device], ["--threads", str(arguments.threads)]]
    if (given := Path(model).with_suffix(".npz")).exists():
        feed = dict(np.load(given))
        feed.pop("output", None)
        np.savez(folder / "inputs.npz", **feed)
        sides = [[*side, "--input", str(folder / "inputs.npz")] for side in sides]
    graft = arguments.build / "examples/cli/graft"
    rounds = [
        [measure(graft, model, folder, arguments.repeat, *options) for options in sides]
        for _ in range(arguments.rounds)
    ]
    device, cpu = (min(one[side][0]["median_ms"] for one in rounds) for side in (0, 1))
    (report, actual), (_, expected) = rounds[0]
    left = sum(not call["kernel"].startswith("opencl ") for call in report["profile"])
    difference = np.abs(actual.astype(float) - expected).max() / np.abs(expected).max()
    print(f"| {Path(model).stem} | {device:.2f} / {cpu:.2f} ({device / cpu:.2f}) |", end="")
    print(f" {len(report['profile']) - left} | {left} | {difference:.0e} |", flush=True)
    return float(device / cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="Meson's build folder")
    parser.add_argument("models", nargs="*")
    parser.add_argument("--device", default="opencl")
    parser.add_argument("--threads", type=int, default=os.cpu_count(), help="of the CPU path")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--repeat", type=int, default=15, help="runs in each round")
    arguments = parser.parse_args()
    compare_products(arguments)
    if not arguments.models:
        return
    print("| Model | Device / CPU, ms | Calls on the device | On the CPU | Difference |")
    print("| --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        ratios = [compare(arguments, model, Path(folder)) for model in arguments.models]
    print(f"| Geometric mean | {statistics.geometric_mean(ratios):.2f} |")


if __name__ == "__main__":
    main()

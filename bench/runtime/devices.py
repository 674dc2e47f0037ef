"""Times `graft run` on an OpenCL device beside graft's own CPU path, and prints a Markdown table.

A MODEL.npz beside a model has its inputs. The two take turns, and the best round of each counts.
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


def measure(graft: str, model: str, folder: Path, repeat: int, *options: str) -> tuple[dict[str, Any], Any]:
    """The report, and the first output."""
    command = [graft, "run", model, "--input", str(folder / "inputs.npz"), "--output-dir", str(folder)]
    printed = subprocess.check_output([*command, "--repeat", str(repeat), "--json", "--profile", *options])
    return json.loads(printed), np.load(folder / "0.npy")


def compare(arguments: argparse.Namespace, model: str, folder: Path) -> float:
    feed = dict(np.load(Path(model).with_suffix(".npz")))
    feed.pop("output", None)
    np.savez(folder / "inputs.npz", **feed)
    sides = ["--device", arguments.device], ["--threads", str(arguments.threads)]
    rounds = [
        [measure(arguments.graft, model, folder, arguments.repeat, *options) for options in sides]
        for _ in range(arguments.rounds)
    ]
    device, cpu = (min(one[side][0]["median_ms"] for one in rounds) for side in (0, 1))
    (report, actual), (_, expected) = rounds[0]
    left = sum(not call["kernel"].startswith("opencl ") for call in report["profile"])
    difference = np.abs(actual - expected).max() / np.abs(expected).max()
    print(f"| {Path(model).stem} | {device:.2f} / {cpu:.2f} ({device / cpu:.2f}) |", end="")
    print(f" {len(report['profile']) - left} | {left} | {difference:.0e} |", flush=True)
    return float(device / cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graft", help="the path of the graft command")
    parser.add_argument("models", nargs="+")
    parser.add_argument("--device", default="opencl")
    parser.add_argument("--threads", type=int, default=os.cpu_count(), help="of the CPU path")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--repeat", type=int, default=15, help="runs in each round")
    arguments = parser.parse_args()
    print("| Model | Device / CPU, ms | Calls on the device | On the CPU | Difference |")
    print("| --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        ratios = [compare(arguments, model, Path(folder)) for model in arguments.models]
    print(f"| Geometric mean | {statistics.geometric_mean(ratios):.2f} |")


if __name__ == "__main__":
    main()

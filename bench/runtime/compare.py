"""Times `graft run` beside ONNX Runtime at its full optimisation, and prints a Markdown table.

Each MODEL.onnx needs a MODEL.npz with its inputs. `MODEL.onnx:N` stretches or cuts their last axis to N.
Each measurement is a fresh process, and the two runtimes take turns. Peak memory comes from Linux's /proc.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

# A child's peak starts at its parent's size, so a bare interpreter stands between graft and this script.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""


@dataclass
class Measurement:
    median_ms: float
    first_result_ms: float
    peak_mib: float


def memory_mib(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def run_peer(model: str, folder: str, threads: str, repeat: str) -> None:
    """Neither the time nor the memory of Python and of importing ONNX Runtime counts."""
    import onnxruntime

    feed = dict(np.load(Path(folder) / "inputs.npz"))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = int(threads)
    options.log_severity_level = 3
    memory_before = memory_mib("VmRSS")
    opened = time.perf_counter()
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    ends = [time.perf_counter()]
    for _ in range(int(repeat)):
        outputs = session.run(None, feed)
        ends.append(time.perf_counter())
    np.save(Path(folder) / "expected.npy", outputs[0])
    median = float(np.median(np.diff(ends)))
    print(json.dumps([median * 1e3, (ends[1] - opened) * 1e3, memory_mib("VmHWM") - memory_before]))


def measure_peer(model: str, folder: Path, threads: int, repeat: int) -> Measurement:
    command = [sys.executable, __file__, "--peer", model, str(folder), str(threads), str(repeat)]
    return Measurement(*json.loads(subprocess.check_output(command)))


def measure_graft(graft: str, model: str, folder: Path, threads: int, repeat: int) -> Measurement:
    command = [
        sys.executable,
        "-S",
        "-c",
        LAUNCHER,
        graft,
        "run",
        model,
        "--json",
        "--output-dir",
        str(folder),
    ]
    command += ["--threads", str(threads), "--repeat", str(repeat)]
    for index, name in enumerate(np.load(folder / "inputs.npz")):
        command += ["--input", f"{name}={folder / f'input{index}.npy'}"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    report = json.loads(result.stdout)
    peak = int(result.stderr.split()[-1]) / 1024
    return Measurement(report["median_ms"], report["load_ms"] + report["first_ms"], peak)


def save_inputs(model: str, length: str, folder: Path) -> None:
    feed = {
        name: value for name, value in np.load(Path(model).with_suffix(".npz")).items() if name != "output"
    }
    if length:
        feed = {name: value.take(range(int(length)), axis=-1, mode="wrap") for name, value in feed.items()}
    np.savez(folder / "inputs.npz", **feed)
    for index, value in enumerate(feed.values()):
        np.save(folder / f"input{index}.npy", value)


def best(rounds: list[Measurement]) -> Measurement:
    return Measurement(
        min(one.median_ms for one in rounds),
        min(one.first_result_ms for one in rounds),
        min(one.peak_mib for one in rounds),
    )


def compare(
    arguments: argparse.Namespace, model: str, folder: Path, threads: int
) -> list[tuple[float, float]]:
    """Pairs of graft's figure and the peer's: latency, time to the first result, and memory."""
    trial = measure_graft(arguments.graft, model, folder, threads, 3)
    repeat = max(7, math.ceil(arguments.seconds * 1e3 / trial.median_ms))
    ours, theirs = [], []
    for _ in range(arguments.rounds):
        theirs.append(measure_peer(model, folder, threads, repeat))
        ours.append(measure_graft(arguments.graft, model, folder, threads, repeat))
    expected = np.load(folder / "expected.npy")
    np.testing.assert_allclose(
        np.load(folder / "0.npy"), expected, rtol=0, atol=1e-4 * np.abs(expected).max()
    )
    return list(zip(vars(best(ours)).values(), vars(best(theirs)).values(), strict=True))


def cell(pair: tuple[float, float], digits: int) -> str:
    return f"{pair[0]:.{digits}f} / {pair[1]:.{digits}f} ({pair[0] / pair[1]:.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graft", help="the path of the graft command")
    parser.add_argument("models", nargs="+")
    parser.add_argument(
        "--rounds", type=int, default=3, help="processes of each runtime, of which the best counts"
    )
    parser.add_argument(
        "--seconds", type=float, default=0.3, help="about how long each process repeats the model"
    )
    arguments = parser.parse_args()
    print("| Model | 1 thread, ms | 2 threads, ms | Open to first result, ms | Peak memory, MiB |")
    print("| --- | ---: | ---: | ---: | ---: |")
    rows = []
    for entry in arguments.models:
        model, _, length = entry.partition(":")
        with tempfile.TemporaryDirectory() as folder:
            save_inputs(model, length, Path(folder))
            one, two = (compare(arguments, model, Path(folder), threads) for threads in (1, 2))
        rows.append([one[0], two[0], one[1], one[2]])
        name = Path(model).stem + (f" at {length}" if length else "")
        print(f"| {name} | {' | '.join(map(cell, rows[-1], (2, 2, 0, 0)))} |", flush=True)
    ratios = [[ours / theirs for ours, theirs in column] for column in zip(*rows, strict=True)]
    print(
        f"| Geometric mean | {' | '.join(f'{statistics.geometric_mean(column):.2f}' for column in ratios)} |"
    )
    print(f"| Worst | {' | '.join(f'{max(column):.2f}' for column in ratios)} |")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--peer"]:
        run_peer(*sys.argv[2:])
    else:
        main()

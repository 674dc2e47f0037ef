"""Times `graft run` beside the runtimes of each model's format, and prints a Markdown table.

The peers are ONNX Runtime at its full optimisation, OpenVINO in f32, and LiteRT with XNNPACK. A MODEL.npz
beside a model has its inputs, and `MODEL.onnx:N` stretches or cuts their last axis to N. A TFLite model
needs none. With `--precision bf16` the only peer is OpenVINO at its default precision, and the difference is
from the format's own runtime in f32. Each measurement is a fresh process, and the runtimes take turns. Peak
memory comes from /proc.

A latency is the median of one process's runs, and the best round counts. Opening and memory are for one
thread, with the file in the page cache. graft's memory is its whole process, with the pages of the mapped
file that it holds; a peer's is what it adds to Python after the import. The difference is that of the first
output from the format's own runtime, over its largest value. In f32 the script fails above 1e-4, unless
`--may-differ` names the model. Needs the packages of tests/requirements.txt.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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


Feed = dict[str, Any]
# Opens a model on that many threads, and gives what runs it for its first output.
Opener = Callable[[str, int, Feed], Callable[[], Any]]


def onnxruntime_opener() -> Opener:
    import onnxruntime

    def opened(model: str, threads: int, feed: Feed) -> Callable[[], Any]:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        return lambda: session.run(None, feed)[0]

    return opened


def openvino_opener(**hints: str) -> Opener:
    os.environ["CI"] = "true"  # or it sends telemetry
    import openvino

    def opened(model: str, threads: int, feed: Feed) -> Callable[[], Any]:
        settings = {"INFERENCE_NUM_THREADS": threads, "ENABLE_HYPER_THREADING": True, **hints}
        request = openvino.Core().compile_model(model, "CPU", settings).create_infer_request()
        return lambda: request.infer(feed, share_inputs=True, share_outputs=True)[0]

    return opened


def litert_opener() -> Opener:
    from ai_edge_litert.interpreter import Interpreter

    def opened(model: str, threads: int, feed: Feed) -> Callable[[], Any]:
        interpreter = Interpreter(model, num_threads=threads)
        interpreter.allocate_tensors()
        inputs, output = interpreter.get_input_details(), interpreter.get_output_details()[0]

        def run() -> Any:
            for port in inputs:
                interpreter.set_tensor(port["index"], feed[port["name"]])
            interpreter.invoke()
            return interpreter.get_tensor(output["index"])

        return run

    return opened


OPENERS: dict[str, Callable[[], Opener]] = {
    "ONNX Runtime": onnxruntime_opener,
    "OpenVINO": lambda: openvino_opener(INFERENCE_PRECISION_HINT="f32"),
    "OpenVINO by default": openvino_opener,
    "LiteRT": litert_opener,
}
TOLERANCES = {"f32": 1e-4, "bf16": 0.1}
# The first is the format's own.
PEERS = {".onnx": ["ONNX Runtime", "OpenVINO"], ".xml": ["OpenVINO"], ".tflite": ["LiteRT"]}


def run_peer(peer: str, model: str, folder: str, threads: str, repeat: str) -> None:
    """Neither the time nor the memory of Python and of importing the peer counts."""
    opener = OPENERS[peer]()
    feed = dict(np.load(Path(folder) / "inputs.npz"))
    memory_before = memory_mib("VmRSS")
    opened = time.perf_counter()
    run = opener(model, int(threads), feed)
    ends = [time.perf_counter()]
    for _ in range(int(repeat)):
        output = run()
        ends.append(time.perf_counter())
    np.save(Path(folder) / f"{peer}.npy", output)
    median = float(np.median(np.diff(ends)))
    print(json.dumps([median * 1e3, (ends[1] - opened) * 1e3, memory_mib("VmHWM") - memory_before]))


def measure_peer(peer: str, model: str, folder: Path, threads: int, repeat: int) -> Measurement | None:
    """Nothing if it cannot run the model."""
    command = [sys.executable, __file__, "--peer", peer, model, str(folder), str(threads), str(repeat)]
    result = subprocess.run(command, capture_output=True, check=False)
    return Measurement(*json.loads(result.stdout)) if result.returncode == 0 else None


def measure_graft(
    arguments: argparse.Namespace, model: str, folder: Path, threads: int, repeat: int
) -> Measurement:
    command = [
        sys.executable,
        "-S",
        "-c",
        LAUNCHER,
        arguments.graft,
        "run",
        model,
        "--json",
        "--output-dir",
        str(folder),
    ]
    command += ["--threads", str(threads), "--repeat", str(repeat), "--precision", arguments.precision]
    for index, name in enumerate(np.load(folder / "inputs.npz")):
        command += ["--input", f"{name}={folder / f'input{index}.npy'}"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    report = json.loads(result.stdout)
    peak = int(result.stderr.split()[-1]) / 1024
    return Measurement(report["median_ms"], report["load_ms"] + report["first_ms"], peak)


def inputs_of(model: Path) -> Feed:
    if model.suffix != ".tflite":
        return {name: value for name, value in np.load(model.with_suffix(".npz")).items() if name != "output"}
    from ai_edge_litert.interpreter import Interpreter

    random = np.random.default_rng(0)
    ports = Interpreter(str(model)).get_input_details()
    return {port["name"]: random.integers(0, 128, port["shape"]).astype(port["dtype"]) for port in ports}


def save_inputs(model: str, length: str, folder: Path) -> None:
    feed = inputs_of(Path(model))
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


@dataclass
class Comparison:
    """Pairs are graft's figure and the least of the peers'."""

    latency: tuple[float, float]
    first_result: tuple[float, float]
    memory: tuple[float, float]
    fastest_peer: str
    difference: float


def difference_in(folder: Path, peer: str) -> float:
    expected, actual = (np.load(folder / f"{name}.npy").astype(np.float64) for name in (peer, "0"))
    return (
        float(np.abs(actual - expected).max() / np.abs(expected).max(initial=1e-30))
        if actual.shape == expected.shape
        else math.inf
    )


def compare(arguments: argparse.Namespace, model: str, folder: Path, threads: int) -> Comparison:
    trial = measure_graft(arguments, model, folder, threads, 2)
    repeat = max(arguments.least_runs, math.ceil(arguments.seconds * 1e3 / trial.median_ms))
    peers = PEERS[Path(model).suffix]
    judge = peers[0]
    if arguments.precision == "bf16":
        measure_peer(judge, model, folder, threads, 1)
        peers = ["OpenVINO by default"]
    rounds: dict[str, list[Measurement]] = {}
    for _ in range(arguments.rounds):
        for peer in peers:
            if measured := measure_peer(peer, model, folder, threads, repeat):
                rounds.setdefault(peer, []).append(measured)
        rounds.setdefault("graft", []).append(measure_graft(arguments, model, folder, threads, repeat))
    difference = difference_in(folder, judge)
    is_close = difference <= TOLERANCES[arguments.precision]
    assert is_close or Path(model).stem in arguments.may_differ, f"{model} differs by {difference}"
    ours, theirs = best(rounds.pop("graft")), best([one for each in rounds.values() for one in each])
    return Comparison(
        (ours.median_ms, theirs.median_ms),
        (ours.first_result_ms, theirs.first_result_ms),
        (ours.peak_mib, theirs.peak_mib),
        min(rounds, key=lambda peer: best(rounds[peer]).median_ms),
        difference,
    )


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
    parser.add_argument("--least-runs", type=int, default=7, help="in each process")
    parser.add_argument(
        "--may-differ", nargs="*", default=[], metavar="NAME", help="models that amplify rounding"
    )
    parser.add_argument("--precision", choices=TOLERANCES, default="f32")
    arguments = parser.parse_args()
    print("| Model | 1 thread, ms | 2 threads, ms | Open to first result, ms | Peak memory, MiB |", end="")
    print(" Faster peer | Difference |")
    print("| --- | ---: | ---: | ---: | ---: | --- | ---: |")
    rows = []
    for entry in arguments.models:
        model, _, length = entry.partition(":")
        with tempfile.TemporaryDirectory() as folder:
            save_inputs(model, length, Path(folder))
            one, two = (compare(arguments, model, Path(folder), threads) for threads in (1, 2))
        rows.append([one.latency, two.latency, one.first_result, one.memory])
        name = Path(model).name.removesuffix(".onnx") + (f" at {length}" if length else "")
        cells = " | ".join(map(cell, rows[-1], (2, 2, 0, 0)))
        print(f"| {name} | {cells} | {one.fastest_peer} | {one.difference:.0e} |", flush=True)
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

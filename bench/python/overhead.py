"""Times one call of `Session.run` in Python beside the same call in C++, and prints a Markdown table.

Each model negates a few inputs of 16 floats, so nearly all of a run is overhead. The C++ time is the median
that `graft run` reports. ONNX Runtime's Python call is the peer. The three take turns, and each figure is the
best of their medians.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import graft
import numpy as np
import onnx
import onnxruntime


def save_model(arrays: int, path: Path) -> None:
    inputs, outputs = (", ".join(f"float[16] {side}{i}" for i in range(arrays)) for side in "xy")
    nodes = " ".join(f"y{i} = Neg(x{i})" for i in range(arrays))
    text = f'<ir_version: 8, opset_import: ["": 17]> g ({inputs}) => ({outputs}) {{ {nodes} }}'
    onnx.save(onnx.parser.parse_model(text), path)


def in_python(call: Callable[[], object], repeat: int) -> float:
    times = []
    for _ in range(repeat):
        start = time.perf_counter_ns()
        call()
        times.append(time.perf_counter_ns() - start)
    return statistics.median(times) / 1e3


def in_cpp(path: Path, repeat: int) -> float:
    command = [sys.executable, "-m", "graft", "run", str(path), "--repeat", str(repeat), "--json"]
    return 1e3 * float(json.loads(subprocess.check_output(command))["median_ms"])


def row(arrays: int, path: Path, repeat: int, rounds: int) -> str:
    save_model(arrays, path)
    feed = {f"x{i}": np.ones(16, np.float32) for i in range(arrays)}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    ours = partial(graft.Session(path).run, feed)
    theirs = partial(onnxruntime.InferenceSession(str(path), options).run, None, feed)
    turns = [
        (in_cpp(path, repeat), in_python(ours, repeat), in_python(theirs, repeat)) for _ in range(rounds)
    ]
    cpp, python, peer = map(min, zip(*turns, strict=True))
    return f"| {arrays} | {cpp:.2f} | {python:.2f} | {python - cpp:.2f} | {peer:.2f} | {peer / python:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    print("| Inputs, and outputs | C++, µs | Python, µs | Added | ONNX Runtime's Python, µs | Its ratio |")
    print("| ---: " * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for arrays in (1, 4, 16, 64):
            print(row(arrays, Path(folder) / "model.onnx", arguments.repeat, arguments.rounds))


if __name__ == "__main__":
    main()

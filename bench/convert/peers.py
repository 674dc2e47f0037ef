"""graft's files beside those of onnx2tf and of `ov.convert_model`.

A converter's time is that of its whole process. The files take turns on one thread, and the best run of each
counts. Beside onnx2tf, which puts the channels of image inputs last, graft is asked to do the same.
"""

import math
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import openvino
from ai_edge_litert.interpreter import Interpreter
from conversion import tflite_operators
from files import Feed, convert, feed_for, print_header, print_row

Run = Callable[[], object]


def seconds(job: Run) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def ratio_of_times(own: Run, peer: Run) -> float:
    end, rounds = time.perf_counter() + 2, list[tuple[float, float]]()
    while time.perf_counter() < end or len(rounds) < 5:
        rounds.append((seconds(own), seconds(peer)))
    return min(first for first, _ in rounds) / min(second for _, second in rounds)


def in_openvino(path: Path, feed: Feed) -> Run:
    settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32"}
    request = openvino.Core().compile_model(path, "CPU", settings).create_infer_request()
    return lambda: request.infer(list(feed.values()))


def in_litert(path: Path, feed: Feed) -> Run:
    session = Interpreter(str(path), num_threads=1)
    ports = list(zip(session.get_input_details(), feed.values(), strict=True))
    for port, value in ports:
        session.resize_tensor_input(port["index"], value.shape)
    session.allocate_tensors()
    for port, value in ports:
        session.set_tensor(port["index"], value.astype(port["dtype"]))
    session.invoke()
    return lambda: session.invoke()


def print_beside_openvino(models: list[Path], folder: Path) -> None:
    print_header("Model", "Time in OpenVINO, over that of `ov.convert_model`'s file")
    ratios = []
    for model in models:
        openvino.save_model(openvino.convert_model(model), folder / "peer.xml", compress_to_fp16=False)
        files = convert(model, folder / "own.xml"), folder / "peer.xml"
        ratios.append(ratio_of_times(*(in_openvino(path, feed_for(model)) for path in files)))
        print_row(model.stem, f"{ratios[-1]:.2f}")
    print_row("Geometric mean", f"{statistics.geometric_mean(ratios):.2f}")


def beside_onnx2tf(model: Path, onnx2tf: Path, folder: Path) -> tuple[list[int], list[float]]:
    """Each one's Transposes, three ratios and graft's seconds. The runs' is NaN if the peer's file fails."""
    feed = feed_for(model)
    options = ["--image-inputs", "channels-last"] if any(x.ndim == 4 for x in feed.values()) else []
    own, peer = folder / "own.tflite", folder / "peer/copy_float32.tflite"
    own_seconds = seconds(lambda: convert(model, own, *options))
    shutil.rmtree(peer.parent, ignore_errors=True)
    copy = shutil.copy(model, folder / "copy.onnx")  # which it overwrites
    environment = os.environ | {"PATH": f"{onnx2tf.parent}{os.pathsep}{os.environ['PATH']}"}
    command = [str(onnx2tf), "-i", str(copy), "-o", str(peer.parent), "-n"]
    if not options:
        command += ["-kat", *feed]
    peer_seconds = seconds(
        lambda: subprocess.run(command, env=environment, cwd=folder, capture_output=True, check=True)
    )
    feed = {
        name: np.ascontiguousarray(x.transpose(0, 2, 3, 1)) if x.ndim == 4 else x for name, x in feed.items()
    }
    counts = [tflite_operators(path) for path in (own, peer)]
    own_run = in_litert(own, feed)
    try:
        speed = ratio_of_times(own_run, in_litert(peer, feed))
    except RuntimeError:
        speed = math.nan
    ratios = [counts[0].total() / counts[1].total(), speed, peer_seconds / own_seconds, own_seconds]
    return [each["TRANSPOSE"] for each in counts], ratios


def print_beside_onnx2tf(models: list[Path], onnx2tf: Path, folder: Path) -> None:
    print_header(
        "Model",
        "TRANSPOSE",
        "onnx2tf's",
        "Operators, over its",
        "Time in LiteRT, over its",
        "Times as fast to convert",
        "graft's seconds",
    )
    rows = []
    for model in models:
        try:
            transposes, ratios = beside_onnx2tf(model, onnx2tf, folder)
        except (subprocess.CalledProcessError, RuntimeError, ValueError) as error:
            print_row(model.stem, " ".join(str(error).split())[-120:], *[""] * 5)
            continue
        rows.append(ratios)
        print_row(
            model.stem, *transposes, *("its file fails" if math.isnan(x) else f"{x:.2f}" for x in ratios)
        )
    means = (
        f"{statistics.geometric_mean(filter(math.isfinite, column)):.2f}"
        for column in zip(*rows, strict=True)
    )
    print_row("Geometric mean", "", "", *means)

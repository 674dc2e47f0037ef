"""Converting a file, and making up its inputs."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from ai_edge_litert.interpreter import Interpreter
from judge import graft

Feed = dict[str, Any]


def convert(source: Path, output: Path, *options: str) -> Path:
    if output.suffix == ".xml":
        output.with_suffix(".bin").unlink(missing_ok=True)
    result = graft("convert", source, "-o", output, *options)
    if result.returncode:
        raise RuntimeError(result.stderr.strip())
    return output


def feed_for(model: Path) -> Feed:
    if model.suffix == ".onnx":
        arrays = np.load(model.with_suffix(".npz"))
        inputs = onnx.load(model, load_external_data=False).graph.input
        return {port.name: arrays[port.name] for port in inputs if port.name in arrays}
    random = np.random.default_rng(0)
    return {
        port["name"]: (
            random.random(port["shape"]) * (1 if np.dtype(port["dtype"]).kind == "f" else 127)
        ).astype(port["dtype"])
        for port in Interpreter(str(model)).get_input_details()
    }


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row("---", *["---:"] * (len(names) - 1))

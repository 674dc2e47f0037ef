"""Runs `graft opt` beside its peers on each NAME.onnx in a folder, judging by the inputs in NAME.npz.

usage: compare.py GRAFT FOLDER [--runs N] [--only NAME ...] [--peers PEER ...]

A result counts only if it has standard operators alone, passes ONNX's full checker, and matches the original
in ONNX Runtime. graft and `cp` are timed as whole processes, and the peers as peers.py says. graft's peak
memory includes the mapped file, and is printed beside twice the file's size plus 30 MB.

Needs onnx, onnxruntime, onnxslim, onnxsim and onnxscript, and GNU time. Prints Markdown tables.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import onnx
import onnxruntime
from peers import PEERS

TOLERANCE = 1e-3  # of each output's largest element


@dataclass
class Outcome:
    seconds: float = float("nan")
    peak_mb: float = float("nan")
    nodes: int = 0
    fault: str = ""
    has_attention: bool = False


def nodes_of(graph: Any) -> list[Any]:
    bodies = [attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g")]
    return [*graph.node, *(node for body in bodies for node in nodes_of(body))]


def results(model: Path, sample: Path) -> list[Any]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(str(model), options)
    arrays = np.load(sample)
    return list(session.run(None, {port.name: arrays[port.name] for port in session.get_inputs()}))


def judge(outcome: Outcome, model: Path, sample: Path, expected: list[Any]) -> None:
    nodes = nodes_of(onnx.load(model, load_external_data=False).graph)
    outcome.nodes = len(nodes)
    outcome.has_attention = any(node.op_type == "Attention" for node in nodes)
    try:
        outcome.fault = "not standard"
        assert all(node.domain in ("", "ai.onnx") for node in nodes)
        outcome.fault = "invalid"
        onnx.checker.check_model(model, full_check=True)
        outcome.fault = "does not run"
        actual = results(model, sample)
        outcome.fault = "wrong"
        for got, wanted in zip(actual, expected, strict=True):
            np.testing.assert_allclose(got, wanted, 0, TOLERANCE * np.abs(wanted).max(), strict=True)
        outcome.fault = ""
    except Exception:  # each tool raises its own kinds, and `fault` says which step it was
        return


def best_of(runs: int, command: list[Any], target: Path, *, times_itself: bool = False) -> Outcome:
    times, peak = [], 0.0
    for _ in range(runs):
        target.unlink(missing_ok=True)
        start = time.perf_counter()
        done = subprocess.run(
            ["/usr/bin/time", "-f%M", *command], capture_output=True, text=True, check=False
        )
        elapsed = time.perf_counter() - start
        if done.returncode != 0:
            return Outcome(fault="fails")
        times.append(float(done.stdout.split()[-1]) if times_itself else elapsed)
        peak = max(peak, int(done.stderr.split()[-1]) * 1024 / 1e6)
    return Outcome(min(times), peak)


def measure(graft: str, model: Path, runs: int, target: Path) -> dict[str, Outcome]:
    sample = model.with_suffix(".npz")
    expected = results(model, sample)
    commands: dict[str, list[Any]] = {
        "graft": [graft, "opt", model, "-o", target],
        "graft 23": [graft, "opt", model, "-o", target, "--opset", "23"],
    }
    commands |= {
        peer: [sys.executable, Path(__file__).with_name("peers.py"), peer, model, target] for peer in PEERS
    }
    row = {"cp": best_of(runs, ["cp", model, target], target)}
    for tool, command in commands.items():
        row[tool] = best_of(runs, command, target, times_itself=tool in PEERS)
        if not row[tool].fault:
            judge(row[tool], target, sample, expected)
    return row


def print_table(head: list[str], rows: list[list[str]]) -> None:
    for cells in [head, ["---"] * len(head), *rows]:
        print("|", " | ".join(cells), "|")
    print()


def report(table: dict[Path, dict[str, Outcome]]) -> None:
    def best_peer(row: dict[str, Outcome]) -> int:
        return min(row[peer].nodes for peer in PEERS if not row[peer].fault)

    tools = ["graft", "graft 23", *PEERS]
    counts = [[m.stem, *(row[t].fault or str(row[t].nodes) for t in tools)] for m, row in table.items()]
    print_table(["Nodes", *tools], counts)

    timed = ["cp", "graft", *PEERS]
    times = [
        [
            model.stem,
            *(f"{row[tool].seconds * 1e3:.0f}" for tool in timed),
            f"{row['graft'].peak_mb:.0f} of {2 * model.stat().st_size / 1e6 + 30:.0f}",
        ]
        for model, row in table.items()
    ]
    print_table(["Milliseconds", *timed, "graft's peak MB"], times)

    rows = list(table.values())
    own = [row["graft"].nodes / best_peer(row) for row in rows]
    print(f"Nodes over the best sound peer's: {geometric_mean(own):.2f}, at worst {max(own):.2f}")
    if fused := [row["graft 23"].nodes / best_peer(row) for row in rows if row["graft 23"].has_attention]:
        print(
            f"{len(fused)} transformers at opset 23: {geometric_mean(fused):.2f}, at worst {max(fused):.2f}"
        )
    for tool in ["cp", *PEERS]:
        ratios = [r[tool].seconds / r["graft"].seconds for r in rows if r[tool].fault != "fails"]
        print(f"Time of {tool} over graft's: {geometric_mean(ratios):.2f} on {len(ratios)} models")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graft")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    arguments = parser.parse_args()
    for peer in set(PEERS) - set(arguments.peers):
        del PEERS[peer]
    table = {}
    with tempfile.TemporaryDirectory() as scratch:
        for sample in sorted(arguments.folder.glob("*.npz")):
            if arguments.only is None or sample.stem in arguments.only:
                model = sample.with_suffix(".onnx")
                table[model] = measure(arguments.graft, model, arguments.runs, Path(scratch) / "out.onnx")
                print(sample.stem, {t: o.fault or o.nodes for t, o in table[model].items()}, file=sys.stderr)
    report(table)
    sys.exit(any(row[tool].fault for row in table.values() for tool in ("graft", "graft 23")))


if __name__ == "__main__":
    main()

"""How the CPU time and peak memory of `graft opt` and `graft run` grow, from N repeats in a graph to 10 N.

Prints a Markdown table, and exits with 1 if a time grows more than 13 times or a peak more than 12. Needs GNU
time.

The first word of a graph's name, after its format if that is not ONNX, says what repeats:

    chain   a link that takes the last one's result: arithmetic, layout changes, casts, layers or bodies
    fan     a user of one value, such as a Gather for each of its rows
    wide    an operand or a result of one node: Concat, Sum or Split
    many    an input, an output, a value that stays alive, or an equal or nearly equal constant

Tensors are small, so the figures show the work on the graph and not the arithmetic. Time is the user plus
system time of the whole process, and memory includes the mapped file. The two sizes take turns. Both include
the start of the process, which lowers the ratios of the cheapest graphs.
"""

import argparse
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import onnx
from onnx_graphs import GRAPHS
from other_graphs import IRS, RECIPES, cook

NAMES = [*GRAPHS, *RECIPES, *IRS]
MOST_TIME, MOST_MEMORY = 13, 12


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def save(graft: str, name: str, repeats: int, folder: Path) -> Path:
    stem = folder / f"{name}_{repeats}"
    if name in GRAPHS:
        onnx.save(GRAPHS[name](repeats), path := stem.with_suffix(".onnx"))
    elif name in RECIPES:
        cook(graft, RECIPES[name](repeats), path := stem.with_suffix(".tflite"))
    else:
        IRS[name](repeats).save(path := stem.with_suffix(".xml"))
    return path


def seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost_of(graft: str, command: str, model: Path) -> Cost:
    """A child of this process would inherit its peak, hence GNU time."""
    output = ["-o", str(model.with_stem("result"))] if command == "opt" else []
    start = seconds_of_children()
    result = subprocess.run(
        ["time", "-f", "%M", graft, command, str(model), *output], capture_output=True, text=True
    )
    if result.returncode != 0:
        sys.exit(f"graft {command} {model.name} failed: {result.stderr}")
    return Cost(seconds_of_children() - start, int(result.stderr.split()[-1]) * 1024 / 1e6)


def least(costs: list[Cost]) -> Cost:
    return Cost(min(cost.seconds for cost in costs), min(cost.megabytes for cost in costs))


def growth_of(graft: str, command: str, models: list[Path], rounds: int) -> tuple[str, bool]:
    """Two cells of the table, and whether they are within the limits."""
    turns = [[cost_of(graft, command, model) for model in models] for _ in range(rounds)]
    small, large = (least(list(costs)) for costs in zip(*turns, strict=True))
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    cells = f"{small.seconds * 1e3:.0f} / {large.seconds * 1e3:.0f} ({time:.1f})"
    cells += f" | {small.megabytes:.0f} / {large.megabytes:.0f} ({memory:.1f})"
    return cells, time <= MOST_TIME and memory <= MOST_MEMORY


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graft", help="the command's path")
    parser.add_argument("--size", type=int, default=2000, metavar="N", help="2000 by default")
    parser.add_argument("--filter", default="", metavar="REGEX", help="only graphs whose names match")
    parser.add_argument(
        "--rounds", type=int, default=3, help="how many runs to take the best of; 3 by default"
    )
    arguments = parser.parse_args()
    names = [name for name in NAMES if re.search(arguments.filter, name)]
    if not names or arguments.size < 1 or arguments.rounds < 1:
        parser.error("there is nothing to measure")

    print("| Graph | `opt`, ms | `opt`, MB | `run`, ms | `run`, MB |\n| --- | ---: | ---: | ---: | ---: |")
    too_steep = []
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            models = [save(arguments.graft, name, arguments.size * k, Path(folder)) for k in (1, 10)]
            row = {c: growth_of(arguments.graft, c, models, arguments.rounds) for c in ("opt", "run")}
        print(f"| {name} | {' | '.join(cells for cells, _ in row.values())} |", flush=True)
        too_steep += [f"{command} of {name}" for command, (_, is_within) in row.items() if not is_within]
    if too_steep:
        sys.exit(f"past {MOST_TIME}x the time or {MOST_MEMORY}x the memory: {', '.join(too_steep)}")


if __name__ == "__main__":
    main()

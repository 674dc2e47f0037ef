"""Turns compare.py's results into Markdown tables and a plot. Of several runs, each speed is the best."""

import argparse
import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

PEERS = {"openblas": "OpenBLAS", "blis": "BLIS", "mkl": "MKL", "onednn": "oneDNN", "eigen": "Eigen"}
PACKING_PEERS = {"onednn ahead": "oneDNN, B ahead", "onnxruntime": "ONNX Runtime"}
NAMES = {**PEERS, **PACKING_PEERS, "graft": "graft", "ahead": "graft, B ahead"}
TITLES = {
    "f32": "f32",
    "f16": "f16",
    "bf16": "bf16",
    "sums": "8-bit to 32-bit sums",
    "requantized": "8-bit, requantised",
}


@dataclass
class Row:
    kind: str
    threads: int
    m: int
    n: int
    k: int
    label: str
    # Billions of operations a second, by library. A multiply-add is two.
    speeds: dict[str, float] = field(default_factory=dict)
    wrong_in_onednn: float | None = None

    def ratio(self, ours: str, theirs: Iterable[str] = PEERS) -> float | None:
        best = max(self.speeds.get(name, 0) for name in theirs)
        return self.speeds[ours] / best if best else None


def title(row: Row) -> str:
    return f"{TITLES[row.kind]}, {row.threads} thread{'s' * (row.threads > 1)}"


def markdown(head: list[str], lines: Iterable[list[str]], text_columns: int) -> str:
    rule = ["---"] * text_columns + ["---:"] * (len(head) - text_columns)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [head, rule, *lines])


def grouped(rows: list[Row], key: Callable[[Row], str]) -> dict[str, list[Row]]:
    return {name: [row for row in rows if key(row) == name] for name in map(key, rows)}


def summary(rows: list[Row]) -> str:
    """graft's speed over the others': the geometric mean, then the worst shape."""

    def cell(group: list[Row], ours: str, theirs: Iterable[str]) -> str:
        ratios = [ratio for row in group if (ratio := row.ratio(ours, theirs))]
        return f"{geometric_mean(ratios):.2f} ({min(ratios):.2f})" if ratios else ""

    columns: dict[str, tuple[str, Iterable[str]]] = {
        "Packing timed": ("graft", PEERS),
        "B packed ahead, by peers too": ("ahead", PEERS | PACKING_PEERS),
        "B packed ahead, over packing timed": ("ahead", ["graft"]),
    }
    lines = [
        [name, *(cell(group, *column) for column in columns.values())]
        for name, group in grouped(rows, title).items()
    ]
    return markdown(["Product", *columns], [line for line in lines if any(line[1:])], 1)


def speeds(rows: Iterable[Row], names: Iterable[str]) -> str:
    return " / ".join(f"{row.speeds[name]:.1f}" for row in rows for name in names if name in row.speeds)


def by_shape(rows: list[Row], columns: Iterable[str], cell: Callable[[list[Row], str], str]) -> str:
    shapes = grouped(rows, lambda row: f"{row.label} | {row.m}x{row.n}x{row.k}")
    lines = ([shape, *(cell(group, column) for column in columns)] for shape, group in shapes.items())
    return markdown(["Product", "m x n x k", *columns], lines, 2) if rows else ""


def f32_table(rows: list[Row]) -> str:
    """A column for each library, and in a cell its speed at each thread count."""
    columns = {words: name for name, words in NAMES.items() if any(name in row.speeds for row in rows)}
    return by_shape(rows, columns, lambda group, column: speeds(group, [columns[column]]))


def narrow_table(rows: list[Row]) -> str:
    """A column for each kind of product, and in a cell the speed of each library."""
    return by_shape(
        rows,
        grouped(rows, title),
        lambda group, column: speeds((row for row in group if title(row) == column), NAMES),
    )


def notes(rows: list[Row]) -> str:
    result = ""
    for row in rows:
        if (row.m, row.n, row.k) == (1024, 1024, 1024) and (peak := row.speeds.get("peak")):
            ours, ahead = (row.speeds[name] / peak for name in ("graft", "ahead"))
            result += f"{title(row)}: at 1024 cubed the FMA peak was {peak:.1f}. "
            result += f"graft reached {ours:.0%} of it, and {ahead:.0%} with B packed ahead.\n"
    if wrong := [row.wrong_in_onednn for row in rows if row.wrong_in_onednn is not None]:
        result += f"Of the sums checked for a shape, oneDNN got {min(wrong):.0%} to {max(wrong):.0%} wrong.\n"
    return result


def tables(rows: list[Row]) -> str:
    f32, narrow = [row for row in rows if row.kind == "f32"], [row for row in rows if row.kind != "f32"]
    return "\n".join(filter(None, [summary(rows), f32_table(f32), narrow_table(narrow), notes(rows)]))


def plot(rows: list[Row]) -> str:
    """A panel for f32 at each thread count and one for 8-bit, with a line for each shape."""
    rows = [
        row
        for row in rows
        if row.ratio("graft") and (row.kind == "f32" or (row.kind, row.threads) == ("sums", 1))
    ]
    panels = list(dict.fromkeys(title(row) for row in rows))
    shapes = list(dict.fromkeys(f"{row.label}, {row.m}x{row.n}x{row.k}" for row in rows))
    left, top, width, step = 330, 70, 230, 18
    bottom = top + step * len(shapes)

    def x_of(panel: int, ratio: float) -> float:
        return left + panel * width + (width - 40) * (min(max(math.log2(ratio), -1), 2) + 1) / 3

    def mark(x: float, y: float, name: str) -> str:
        style = 'fill="#1f5fa8"' if name == "graft" else 'fill="none" stroke="#d9730d" stroke-width="1.5"'
        return f'<circle cx="{x:.1f}" cy="{y}" r="{3.5 if name == "graft" else 5}" {style}/>'

    def text(x: float, y: float, words: str, anchor: str = "start") -> str:
        return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{words}</text>'

    parts = [text(10, 20, "graft's speed over the best other library's")]
    for offset, name, words in ((0, "graft", "packing timed"), (130, "ahead", "B packed ahead")):
        parts += [mark(left + offset, 16, name), text(left + offset + 10, 20, words)]
    for index, shape in enumerate(shapes):
        y = top + index * step
        parts += [
            text(left - 12, y + 4, shape, "end"),
            f'<path d="M{left} {y}h{width * len(panels) - 40}" stroke="#eee"/>',
        ]
    for index, panel in enumerate(panels):
        parts.append(text(x_of(index, 0.5), top - 20, panel))
        for tick, words in ((0.5, "0.5"), (1, "1"), (2, "2"), (4, "4 or more")):
            x, colour = x_of(index, tick), "#444" if tick == 1 else "#ccc"
            parts += [
                f'<path d="M{x:.1f} {top - 10}V{bottom}" stroke="{colour}"/>',
                text(x, bottom + 14, words, "middle"),
            ]
    for row in rows:
        y = top + step * shapes.index(f"{row.label}, {row.m}x{row.n}x{row.k}")
        parts += [
            mark(x_of(panels.index(title(row)), row.ratio(name) or 1), y, name) for name in ("graft", "ahead")
        ]
    size = f'width="{left + width * len(panels)}" height="{bottom + 26}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path)
    parser.add_argument("--plot", type=Path, help="write an SVG file here")
    arguments = parser.parse_args()
    merged: dict[tuple[object, ...], Row] = {}
    for path in arguments.results:
        for row in (Row(**fields) for fields in json.loads(path.read_text())):
            best = merged.setdefault((row.kind, row.threads, row.m, row.n, row.k), row).speeds
            best.update({name: max(speed, best.get(name, 0)) for name, speed in row.speeds.items()})
    print(tables(list(merged.values())), end="")
    if arguments.plot:
        arguments.plot.write_text(plot(list(merged.values())))


if __name__ == "__main__":
    main()

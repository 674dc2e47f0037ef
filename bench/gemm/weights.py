"""Times f32 products with small weights: beside ONNX Runtime's MatMulNBits, and beside a read of memory.

The arguments are the modules of graft and of the peak loops, which Meson builds. graft's and ONNX Runtime's
results are checked against each other first. The read of memory takes turns with a product of one row and as
many bytes of weights; where other machines share the memory, the product's share of its speed can pass 100%.
"""

import argparse
import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from contenders import Array, Module, OnnxRuntime, Operands, Timer, aligned, best_seconds
from report import markdown

# n and k, from SmolLM2-135M, TinyLlama and a model of 7 billion weights.
LAYERS = [(1536, 576), (576, 1536), (5632, 2048), (4096, 4096)]
ROWS = [1, 2, 4, 128]
STREAMED_BYTES, STREAMED_DEPTH = 256 << 20, 4096
RANDOM = np.random.default_rng(0)


@dataclass
class Format:
    bits: int
    block: int
    rounds_a: bool
    has_zero_points: bool = False

    def way(self) -> str:
        return (
            f"q{self.bits}-{self.block}" + "-rounded" * self.rounds_a + "-zero-points" * self.has_zero_points
        )

    def title(self) -> str:
        return (
            f"{self.bits} bits, blocks of {self.block}"
            + ", zero points" * self.has_zero_points
            + (", A rounded" if self.rounds_a else ", exact")
        )


class Weights:
    def __init__(self, form: Format, n: int, k: int) -> None:
        self.form, blocks = form, k // form.block
        self.integers = np.frombuffer(RANDOM.bytes(n * k * form.bits // 8), np.uint8).reshape(n, blocks, -1)
        self.scales = RANDOM.uniform(0.5, 1, (n, blocks)).astype(np.float32) / 2**form.bits
        self.zero_points = RANDOM.integers(0, 2**form.bits, (n, blocks), np.uint8)

    def joined(self) -> Array:
        """As with_graft.cpp takes them."""
        parts = [self.integers, self.scales] + [self.zero_points] * self.form.has_zero_points
        return aligned(np.concatenate([part.ravel().view(np.uint8) for part in parts]))

    def for_onnx(self) -> dict[str, Array]:
        even = np.pad(self.zero_points, [(0, 0), (0, self.zero_points.shape[1] % 2)])
        zero_points = even[:, 0::2] | even[:, 1::2] << 4
        return {"b": self.integers, "scales": self.scales} | (
            {"zeros": zero_points} if self.form.has_zero_points else {}
        )


def operands_for(m: int, n: int, k: int, b: Array, threads: int) -> Operands:
    return Operands(
        aligned(RANDOM.normal(size=(m, k)).astype(np.float32)),
        b,
        aligned(np.zeros((m, n), np.float32)),
        threads,
    )


def timer_of(module: Module, way: str, operands: Operands) -> Timer:
    return module.prepare(way, operands) or sys.exit(f"there is no way {way}")


def speedup(graft: Module, peer: OnnxRuntime, weights: Weights, operands: Operands, seconds: float) -> float:
    form, (k, n) = weights.form, (operands.a.shape[1], operands.c.shape[1])
    theirs = peer.node_timer(
        operands,
        "MatMulNBits",
        weights.for_onnx(),
        domain="com.microsoft",
        K=k,
        N=n,
        bits=4,
        block_size=form.block,
        accuracy_level=4 if form.rounds_a else 1,
    )
    ours = timer_of(graft, form.way(), operands)
    theirs(1)
    expected = operands.c.copy()
    ours(1)
    if not np.allclose(operands.c, expected, 0, 1e-3 * np.abs(expected).max()):
        sys.exit(f"{form.title()}: the results differ at {operands.c.shape}")
    best = best_seconds(
        {"ours": ours, "theirs": lambda count: theirs(count) - count * peer.overhead},
        seconds,
        operands.threads,
    )
    graft.release()
    return best["theirs"] / best["ours"]


def beside_onnx_runtime(graft: Module, threads: list[int], seconds: float) -> str:
    """graft's speed over its: the geometric mean over the layers, then the worst."""
    peer, lines = OnnxRuntime(), []
    formats = [
        Format(4, block, rounds, zeros)
        for rounds in (False, True)
        for block, zeros in [(32, False), (64, True)]
    ]
    for form, count in product(formats, threads):
        layers = [(n, k, Weights(form, n, k)) for n, k in LAYERS]
        ratios = [
            [speedup(graft, peer, b, operands_for(m, n, k, b.joined(), count), seconds) for n, k, b in layers]
            for m in ROWS
        ]
        lines.append(
            [form.title(), str(count), *(f"{geometric_mean(row):.2f} ({min(row):.2f})" for row in ratios)]
        )
    return markdown(["Weights", "Threads", *(f"m = {m}" for m in ROWS)], lines, 1)


def share_of_bandwidth(
    graft: Module, peak: Module, way: str, b: Array, n: int, threads: int, seconds: float
) -> str:
    ours = operands_for(1, n, STREAMED_DEPTH, b, threads)
    floats = aligned(np.ones((STREAMED_DEPTH, b.nbytes // 4 // STREAMED_DEPTH), np.float32))
    plain = operands_for(1, floats.shape[1], STREAMED_DEPTH, floats, threads)
    reads = {read: timer_of(peak, read, plain) for read in ("read-2", "read-4", "read-8")}
    best = best_seconds(reads | {"ours": timer_of(graft, way, ours)}, seconds, threads)
    graft.release()
    peak.release()
    speed, bandwidth = b.nbytes / best["ours"], floats.nbytes / min(best[read] for read in reads)
    return f"{speed / bandwidth:.0%} of {bandwidth / 1e9:.1f} GB/s"


def streaming(graft: Module, peak: Module, threads: list[int], seconds: float) -> str:
    def line(title: str, way: str, b: Array, n: int) -> list[str]:
        return [title, *(share_of_bandwidth(graft, peak, way, b, n, count, seconds) for count in threads)]

    halves = aligned(np.full((STREAMED_DEPTH, STREAMED_BYTES // 2 // STREAMED_DEPTH), 0x3C00, np.uint16))
    lines = [line(name, f"weights-{name}", halves, halves.shape[1]) for name in ("f16", "bf16")]
    for (bits, block, zeros), rounds in product(
        [(8, STREAMED_DEPTH, False), (8, 32, False), (4, 32, False), (4, 128, True)], (False, True)
    ):
        form, n = Format(bits, block, rounds, zeros), STREAMED_BYTES * 8 // bits // STREAMED_DEPTH
        lines.append(line(form.title(), form.way(), Weights(form, n, STREAMED_DEPTH).joined(), n))
    return markdown(["Weights", *(f"{count} thread{'s' * (count > 1)}" for count in threads)], lines, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graft", type=Path)
    parser.add_argument("peak", type=Path)
    parser.add_argument("--threads", default="1,2", help="default: %(default)s")
    parser.add_argument("--seconds", type=float, default=0.3, help="for each case; default: %(default)s")
    arguments = parser.parse_args()
    graft, threads = Module(arguments.graft), [int(count) for count in arguments.threads.split(",")]
    print(beside_onnx_runtime(graft, threads, arguments.seconds), flush=True)
    print(streaming(graft, Module(arguments.peak), threads, arguments.seconds))


if __name__ == "__main__":
    main()

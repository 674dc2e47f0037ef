"""Simplifies one model with one of graft's peers, at its defaults, and prints the seconds from load to save.

usage: peers.py PEER IN.onnx OUT.onnx

Starting Python and importing the peer are not timed, which favours the peer.
"""

import sys
import time
from collections.abc import Callable
from functools import partial

Simplifier = Callable[[str, str], object]


def with_onnxslim() -> Simplifier:
    import onnxslim

    return lambda source, target: onnxslim.slim(source, target)


def with_onnxsim() -> Simplifier:
    import onnx
    import onnxsim

    return lambda source, target: onnx.save(onnxsim.simplify(source)[0], target)


def with_onnxscript() -> Simplifier:
    from onnxscript import ir, optimizer

    return lambda source, target: ir.save(optimizer.optimize(ir.load(source)), target)


def with_onnxruntime(level: str) -> Simplifier:
    import onnxruntime

    def simplify(source: str, target: str) -> object:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
        options.optimized_model_filepath = target
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(source, options)

    return simplify


PEERS: dict[str, Callable[[], Simplifier]] = {
    "onnxslim": with_onnxslim,
    "onnxsim": with_onnxsim,
    "onnxscript": with_onnxscript,
    "ort-basic": partial(with_onnxruntime, "ORT_ENABLE_BASIC"),
    "ort-extended": partial(with_onnxruntime, "ORT_ENABLE_EXTENDED"),
}

if __name__ == "__main__":
    simplifier = PEERS[sys.argv[1]]()
    start = time.perf_counter()
    simplifier(sys.argv[2], sys.argv[3])
    print(time.perf_counter() - start)

"""Runs one product in several libraries, in turns, and keeps the best time of each."""

import ctypes
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
# Repeats the product so many times, and returns the seconds that it took.
Timer = Callable[[int], float]

TURN_SECONDS = 0.004


@dataclass
class Operands:
    a: Array
    b: Array
    c: Array
    threads: int


def aligned(values: Array) -> Array:
    """A copy that starts on a cache line, as every library prefers."""
    memory = np.empty(values.nbytes + 64, np.uint8)
    start = -memory.ctypes.data % 64
    copy = memory[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


class Problem(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int) for name in ("m", "n", "k", "threads")] + [
        (name, ctypes.c_void_p) for name in "abc"
    ]


class Module:
    """A library behind the interface of contender.hpp."""

    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path.resolve()), ctypes.RTLD_LOCAL)
        self.library.contender_prepare.restype = ctypes.c_void_p
        self.library.contender_describe.restype = ctypes.c_char_p
        self.runs: list[ctypes.c_void_p] = []

    def describe(self) -> str:
        return str(self.library.contender_describe().decode())

    def prepare(self, way: str, operands: Operands) -> Timer | None:
        pointers = (matrix.ctypes.data for matrix in (operands.a, operands.b, operands.c))
        problem = Problem(*operands.c.shape, operands.a.shape[1], operands.threads, *pointers)
        run = ctypes.c_void_p(self.library.contender_prepare(way.encode(), ctypes.byref(problem)))
        if not run:
            return None
        self.runs.append(run)

        def timer(count: int) -> float:
            start = time.perf_counter()
            self.library.contender_repeat(run, count)
            return time.perf_counter() - start

        return timer

    def release(self) -> None:
        while self.runs:
            self.library.contender_release(self.runs.pop())


class OnnxRuntime:
    """MatMul on a constant B. The cost of running an empty model is taken off its times."""

    def __init__(self) -> None:
        import onnx
        import onnxruntime

        self.onnx: Any = onnx
        self.runtime: Any = onnxruntime
        one = np.ones((1, 1), np.float32)
        empty = self.timer(Operands(one, one, one.copy(), 1))
        self.overhead = min(empty(200) for _ in range(50)) / 200

    def describe(self) -> str:
        return f"ONNX Runtime {self.runtime.__version__}, less {self.overhead * 1e6:.1f} us a call"

    def prepare(self, way: str, operands: Operands) -> Timer | None:
        timer = self.timer(operands)
        if timer(1) and min(timer(1) for _ in range(2)) < 3 * self.overhead:
            return None  # too little would be left to measure
        return lambda count: timer(count) - count * self.overhead

    def release(self) -> None:
        """Sessions go with their timers."""

    def timer(self, operands: Operands) -> Timer:
        return self.node_timer(operands, "MatMul", {"b": operands.b})

    def node_timer(
        self, operands: Operands, op_type: str, weights: dict[str, Array], **attributes: Any
    ) -> Timer:
        helper, single = self.onnx.helper, self.onnx.TensorProto.FLOAT
        graph = helper.make_graph(
            [helper.make_node(op_type, ["a", *weights], ["c"], **attributes)],
            "product",
            [helper.make_tensor_value_info("a", single, operands.a.shape)],
            [helper.make_tensor_value_info("c", single, operands.c.shape)],
            [self.onnx.numpy_helper.from_array(values, name) for name, values in weights.items()],
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        options = self.runtime.SessionOptions()
        options.intra_op_num_threads = operands.threads
        session = self.runtime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        binding = session.io_binding()
        binding.bind_input("a", "cpu", 0, np.float32, operands.a.shape, operands.a.ctypes.data)
        binding.bind_output("c", "cpu", 0, np.float32, operands.c.shape, operands.c.ctypes.data)

        def timer(count: int) -> float:
            start = time.perf_counter()
            for _ in range(count):
                session.run_with_iobinding(binding)
            return time.perf_counter() - start

        return timer


def wait_until_idle() -> None:
    """Thread pools spin for a while after their work, which would take a core from the next library."""
    for _ in range(100):
        others = time.process_time() - time.thread_time()
        time.sleep(0.005)
        if time.process_time() - time.thread_time() - others < 0.0005:
            return


def best_seconds(timers: dict[str, Timer], seconds: float, threads: int) -> dict[str, float]:
    """Gives each timer equally many turns, at least two. A turn first warms caches and wakes threads."""
    best = dict.fromkeys(timers, float("inf"))
    deadline = time.perf_counter() + seconds
    rounds = 0
    while rounds < 2 or time.perf_counter() < deadline:
        for name, timer in timers.items():
            if threads > 1:
                wait_until_idle()
            once = max(timer(1), 1e-7)
            if once > 10 * TURN_SECONDS:
                best[name] = min(best[name], once)
                continue
            count = 1 + int(TURN_SECONDS / 4 / min(once, best[name]))
            best[name] = min(best[name], *(timer(count) / count for _ in range(3)))
        rounds += 1
    return best

"""What becomes of each of ONNX's node tests that `graft run` runs."""

import multiprocessing
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import onnx
from conversion import in_openvino, run, same_result
from files import convert, print_header, print_row
from judge import graft, run_arguments
from node_tests import node_tests, tensors
from test_conformance import FAULTY, NOISY, feed_of, is_in_scope

OUTCOMES = ["Match", "Refused", "Differ", "Differ, as does the ONNX file in OpenVINO"]


def matches(test: Path, path: Path, by_openvino: bool) -> bool:
    graph = onnx.load(test / "model.onnx").graph
    try:
        outputs = (in_openvino if by_openvino else run)(path, feed_of(test, graph)).values()
    except (RuntimeError, AssertionError):
        return False
    return all(map(same_result, outputs, tensors(test, "output", len(graph.output))))


class Judge:
    """Runs files in another process, which a runtime may crash."""

    def __init__(self) -> None:
        self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

    def matches(self, test: Path, path: Path, by_openvino: bool = False) -> bool:
        try:
            return self.pool.submit(matches, test, path, by_openvino).result()
        except BrokenProcessPool:
            self.pool = Judge().pool
            return False

    def outcome(self, test: Path, output: Path) -> str:
        try:
            convert(test / "model.onnx", output)
        except RuntimeError as error:
            return OUTCOMES[1] if "cannot say" in str(error) else OUTCOMES[2]
        if self.matches(test, output):
            return OUTCOMES[0]
        return OUTCOMES[
            3 if output.suffix == ".xml" and not self.matches(test, test / "model.onnx", True) else 2
        ]


def is_run(test: Path, folder: Path) -> bool:
    graph = onnx.load(test / "model.onnx").graph
    if not is_in_scope(graph) or test.name in FAULTY | NOISY:
        return False
    return not graft("run", test / "model.onnx", *run_arguments(feed_of(test, graph), folder)).returncode


def print_node_counts(folder: Path) -> None:
    tests, judge = [test for test in node_tests() if is_run(test, folder)], Judge()
    print_header(f"Of {len(tests)} node tests", *OUTCOMES, "Share that match")
    differing = []
    for extension in ("tflite", "circle", "xml"):
        outcomes = {test.name: judge.outcome(test, folder / f"node.{extension}") for test in tests}
        counts = Counter(outcomes.values())
        print_row(extension, *(counts[name] for name in OUTCOMES), f"{counts[OUTCOMES[0]] / len(tests):.1%}")
        differing += [f"{name}.{extension}" for name, outcome in outcomes.items() if outcome == OUTCOMES[2]]
    print("\nDiffer:", *differing)

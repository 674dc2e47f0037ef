"""What becomes of each of ONNX's node tests that `graft run` runs."""

from collections import Counter
from pathlib import Path

import onnx
from conversion import in_openvino, run, run_apart, same_result
from files import convert, print_header, print_row
from judge import graft, run_arguments
from node_tests import node_tests, tensors
from test_conformance import FAULTY, NOISY, feed_of, is_in_scope

OUTCOMES = ["Match", "Refused", "Differ", "Differ, as does the ONNX file in OpenVINO"]


def matches(test: Path, path: Path, runtime: object) -> bool:
    graph = onnx.load(test / "model.onnx").graph
    outputs = run_apart(runtime, path, feed_of(test, graph))
    return outputs is not None and all(map(same_result, outputs, tensors(test, "output", len(graph.output))))


def outcome_of(test: Path, output: Path) -> str:
    try:
        convert(test / "model.onnx", output)
    except RuntimeError as error:
        return OUTCOMES[1] if "cannot express" in str(error) else OUTCOMES[2]
    if matches(test, output, run):
        return OUTCOMES[0]
    return OUTCOMES[
        3 if output.suffix == ".xml" and not matches(test, test / "model.onnx", in_openvino) else 2
    ]


def is_run(test: Path, folder: Path) -> bool:
    graph = onnx.load(test / "model.onnx").graph
    if not is_in_scope(graph) or test.name in FAULTY | NOISY:
        return False
    return not graft("run", test / "model.onnx", *run_arguments(feed_of(test, graph), folder)).returncode


def print_node_counts(folder: Path) -> None:
    tests = [test for test in node_tests() if is_run(test, folder)]
    print_header(f"Of {len(tests)} node tests", *OUTCOMES, "Share that match")
    differing = []
    for extension in ("tflite", "circle", "xml"):
        outcomes = {test.name: outcome_of(test, folder / f"node.{extension}") for test in tests}
        counts = Counter(outcomes.values())
        print_row(extension, *(counts[name] for name in OUTCOMES), f"{counts[OUTCOMES[0]] / len(tests):.1%}")
        differing += [f"{name}.{extension}" for name, outcome in outcomes.items() if outcome == OUTCOMES[2]]
    print("\nDiffer:", *differing)

"""The node tests of the onnx package. Making them is slow, so they are kept in .cache."""

import fcntl
import shutil
import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

CACHE = Path(__file__).resolve().parents[2] / ".cache"


def node_tests():
    """A folder for each test, in order of name, that holds model.onnx and its tensors."""
    folder = CACHE / f"onnx-{onnx.__version__}-node-tests"
    CACHE.mkdir(exist_ok=True)
    with open(CACHE / "node-tests.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            draft = CACHE / "node-tests.draft"
            shutil.rmtree(draft, ignore_errors=True)
            write_tests(draft)
            draft.rename(folder)
    return sorted(folder.iterdir())


def tensor(test, kind, index):
    """An "input" or "output" of a test, which must not be a sequence or an optional value."""
    return onnx.load_tensor(test / f"{kind}_{index}.pb")


def tensors(test, kind, count):
    return [numpy_helper.to_array(tensor(test, kind, index)) for index in range(count)]


def write_tests(folder):
    from onnx.backend.test.case.node import collect_testcases

    # Some tests overflow or divide by zero on purpose.
    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases()
    for case in cases:
        test, graph = folder / case.name, case.model.graph
        test.mkdir(parents=True)
        onnx.save(case.model, test / "model.onnx")
        inputs, outputs = case.data_sets[0]
        for kind, declared, values in ("input", graph.input, inputs), ("output", graph.output, outputs):
            for index, (info, value) in enumerate(zip(declared, values, strict=False)):
                if info.type.HasField("tensor_type"):
                    stored = (
                        value
                        if isinstance(value, TensorProto)
                        else numpy_helper.from_array(np.asarray(value))
                    )
                    onnx.save_tensor(stored, test / f"{kind}_{index}.pb")

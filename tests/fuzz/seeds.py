"""Fills FOLDER/TARGET with small inputs for each fuzz target: seeds.py FOLDER GRAFT"""

import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "interop"))
import node_tests

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared" / "data"
LARGEST = 12_000
TESTS = (
    "catalogue test_attention.py test_chains.py test_circle_fusions.py test_pitfalls.py test_qdq.py "
    "test_onnx_f*.py test_onnx_rewrites.py test_openvino_[bfil]*.py test_tflite_[gioprs]*.py"
)

# Stands in for the command: it keeps the model that a test gives it, and then fails to end the test early.
COLLECTOR = """#!/bin/sh
[ -f "$2" ] && cp "$2" "{found}/$$.${{2##*.}}"
[ -f "${{2%.xml}}.bin" ] && cp "${{2%.xml}}.bin" "{found}/$$.bin"
[ "$1" = cook ] && exec "{graft}" "$@"
exit 1
"""


def from_files(folder):
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        if path.suffix == ".xml":
            weights = path.with_suffix(".bin")
            text = re.sub(rb"\t|<rt_info ?/>", b"", path.read_bytes())
            yield "openvino", text + b"\0" + (weights.read_bytes() if weights.exists() else b"")
        elif path.suffix in (".onnx", ".tflite", ".circle", ".recipe", ".mlgo"):
            yield path.suffix[1:].replace("circle", "tflite"), path.read_bytes()


def from_tests(graft):
    """The models that the interoperability tests build, which reach every row and every pass."""
    with tempfile.TemporaryDirectory() as name:
        found = Path(name)
        (found / "graft").write_text(COLLECTOR.format(found=found, graft=graft))
        (found / "graft").chmod(0o755)
        tests = [path for pattern in TESTS.split() for path in (ROOT / "tests" / "interop").glob(pattern)]
        subprocess.run(
            [sys.executable, "-m", "pytest", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", *tests],
            env=os.environ | {"GRAFT": str(found / "graft")},
            stdout=subprocess.DEVNULL,
        )
        yield from from_files(found)


def from_node_tests():
    """A few of ONNX's tests of each operator: as they are, and with constant operands, which get folded."""
    taken = Counter()
    for case in node_tests.node_tests():
        model = onnx.load(case / "model.onnx")
        kind = tuple((node.op_type, *sorted(a.name for a in node.attribute)) for node in model.graph.node)
        taken[kind] += 1
        if taken[kind] > 2 or len(kind) > 24:
            continue
        yield "onnx", model.SerializeToString()
        for index, value in reversed(list(enumerate(model.graph.input))):
            if not value.type.HasField("tensor_type"):
                break
            tensor = node_tests.tensor(case, "input", index)
            tensor.name = value.name
            model.graph.initializer.append(tensor)
            del model.graph.input[index]
            if index < 2:
                yield "onnx", model.SerializeToString()


def with_external_data():
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 18]> g () => (float[2] y) <float[2] w = {1, 2}> { y = Neg(w) }'
    )
    weight = model.graph.initializer[0]
    weight.raw_data = b"\0"
    onnx.external_data_helper.set_external_data(weight, "weights", offset=8, length=8)
    yield "onnx", model.SerializeToString()


def arrays():
    shapes = [(), (3,), (2, 3), (2, 0, 1), (2, 1, 2)]
    for index, kind in enumerate(order + code for code in "?bBhHiIlLefdFD" for order in "<>"):
        file = io.BytesIO()
        array = np.ones(shapes[index % 5], kind, order="CF"[index // 2 % 2])
        np.lib.format.write_array(file, array, version=(1 + index % 3, 0))
        yield "npy", file.getvalue()


def tables():
    yield (
        "mlgo",
        re.search(rb"<header>.*?</heuristic>", (ROOT / "docs" / "mlgo.md").read_bytes(), re.DOTALL)[0],
    )


def main(folder, graft):
    def keep(target, seed):
        if len(seed) <= LARGEST:
            (folder / target).mkdir(parents=True, exist_ok=True)
            (folder / target / hashlib.sha1(seed).hexdigest()).write_bytes(seed)

    for source in (
        from_tests(graft),
        from_node_tests(),
        with_external_data(),
        arrays(),
        tables(),
        from_files(SHARED),
    ):
        for target, seed in source:
            keep(target, seed)
    for recipe in sorted((folder / "recipe").iterdir()):
        for kind in ("tflite", "circle"):
            cooked = subprocess.run([graft, "cook", recipe, "--format", kind, "-o", "-"], capture_output=True)
            if cooked.returncode == 0:
                keep("tflite", cooked.stdout)
                break


if __name__ == "__main__":
    main(
        Path(sys.argv[1]),
        os.path.abspath(shutil.which(sys.argv[2]) or sys.exit(f"{sys.argv[2]} is not built")),
    )

"""Judges `graft convert` by each format's own runtime, and beside its peers. Prints Markdown tables.

An ONNX model goes to TFLite, Circle and OpenVINO IR, and back; a MODEL.npz beside it has its inputs. A TFLite
model goes to ONNX and IR, on seeded inputs. Circle files are run by graft. A difference is a share of the
largest output. Needs the packages of tests/requirements.txt.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

os.environ["CI"] = "true"  # or OpenVINO sends telemetry
sys.path.insert(0, str(Path(__file__).parents[2] / "tests/interop"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graft", type=Path)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--onnx2tf", type=Path, help="its command; it needs an environment of its own")
    parser.add_argument(
        "--circle-reader", type=Path, help="a command that lists a Circle file; see circle.py"
    )
    parser.add_argument("--node-tests", action="store_true", help="also convert ONNX's node tests")
    arguments = parser.parse_args()
    os.environ["GRAFT"] = str(arguments.graft.resolve())

    from accuracy import print_accuracy
    from circle import print_circle_listings
    from node_counts import print_node_counts
    from peers import print_beside_onnx2tf, print_beside_openvino

    sources = [model for model in arguments.models if model.suffix == ".onnx"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if arguments.models:
            print_accuracy(arguments.models, folder)
        if sources and arguments.circle_reader:
            print_circle_listings(sources, arguments.circle_reader.resolve(), folder)
        if sources:
            print_beside_openvino(sources, folder)
        if sources and arguments.onnx2tf:
            print_beside_onnx2tf(sources, arguments.onnx2tf.resolve(), folder)
        if arguments.node_tests:
            print_node_counts(folder)


if __name__ == "__main__":
    main()

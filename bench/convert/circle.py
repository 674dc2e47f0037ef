"""Circle has no runtime to judge it here, so a reader that is not graft's lists each file.

The reader is a command that takes a file and prints a line `SUBGRAPH.operators.NUMBER ...` for each operator.
It must find as many as LiteRT's schema does in the same model as TFLite.
"""

import re
import subprocess
from pathlib import Path

from conversion import tflite_operators
from files import convert, print_header, print_row


def print_circle_listings(models: list[Path], reader: Path, folder: Path) -> None:
    print_header("Model", "Operators that the reader finds in Circle", "In TFLite")
    for model in models:
        listed = subprocess.run([reader, convert(model, folder / "a.circle")], capture_output=True, text=True)
        found = len(re.findall(r"^\d+\.operators\.\d+ ", listed.stdout, re.MULTILINE))
        expected = tflite_operators(convert(model, folder / "a.tflite")).total()
        print_row(model.stem, "fails" if listed.returncode else found, expected)

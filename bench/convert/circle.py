"""Circle has no runtime to judge it here, so a reader that is not graft's lists each file.

The reader is a command that takes a file and prints a line `SUBGRAPH.operators.NUMBER ...` for each operator.
It must find as many as graft says that it wrote.
"""

import re
import subprocess
from pathlib import Path

from files import print_header, print_row
from judge import graft_json


def print_circle_listings(models: list[Path], reader: Path, folder: Path) -> None:
    print_header("Model", "Operators that the reader finds in Circle", "That graft wrote")
    for model in models:
        written = graft_json("convert", model, "-o", folder / "a.circle")["nodes"]
        listed = subprocess.run([reader, folder / "a.circle"], capture_output=True, text=True)
        found = len(re.findall(r"^\d+\.operators\.\d+ ", listed.stdout, re.MULTILINE))
        print_row(model.stem, "fails" if listed.returncode else found, written)

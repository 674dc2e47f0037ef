"""The module is the one that tests/python/install put in .venv. The judges are those of the command."""

import os
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "interop"))

# Importing `openvino` reports usage over the network, unless this package is missing.
sys.modules["openvino_telemetry"] = None
os.environ["GRAFT_OPENCL_CACHE"] = ""

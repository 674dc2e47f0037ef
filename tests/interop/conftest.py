"""Its presence puts this folder on the path, so that tests in folders below it can import `judge`."""

import os
import sys

# Importing `openvino` reports usage over the network, unless this package is missing.
sys.modules["openvino_telemetry"] = None

# Tests leave nothing in the user's cache.
os.environ["GRAFT_OPENCL_CACHE"] = ""

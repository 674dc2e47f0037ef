"""Its presence puts this folder on the path, so that tests in folders below it can import `judge`."""

import sys

# Importing `openvino` reports usage over the network, unless this package is missing.
sys.modules["openvino_telemetry"] = None

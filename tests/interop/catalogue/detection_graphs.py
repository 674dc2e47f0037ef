"""Small detection graphs, for the tests of their rules and evaluators."""

import numpy as np
from harness import constant, parameter
from recurrent_graphs import layer


def suppression(version, limits=(3, 0.4, 0.5), boxes=(2, 12, 4), scores=(2, 3, 12), **attributes):
    """The limits are the count, the two thresholds and sigma. None stands for a parameter."""
    operands = [parameter(list(boxes)), parameter(list(scores))]
    for index, limit in enumerate(limits):
        dtype = np.float32 if index else np.int64
        operands.append(parameter([], dtype) if limit is None else constant(limit, dtype))
    usual = {"box_encoding": "corner", "sort_result_descending": True}
    usual |= {"output_type": "i64"} if version > 1 else {}
    return layer(version, "NonMaxSuppression", operands, **usual | attributes)

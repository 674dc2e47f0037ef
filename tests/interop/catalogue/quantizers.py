"""FakeQuantize layers for the tests of the quantisation passes."""

import numpy as np
import openvino as ov
from harness import constant
from openvino import opset1 as ops


def quantized(x, low=-3.0, high=3.0, out_low=-1.0, out_high=2.0, *, levels=16, dtype=None, **attributes):
    """A limit is a node, or numbers of x's type."""
    dtype = dtype or x.get_element_type().to_dtype()
    limits = [
        limit if isinstance(limit, ov.Node) else constant(limit, dtype)
        for limit in (low, high, out_low, out_high)
    ]
    return ops.fake_quantize(x, *limits, levels, **attributes)


def ramp(*shape, start, stop):
    """Numbers that all differ, so that a mix-up of axes shows."""
    return np.linspace(start, stop, int(np.prod(shape))).reshape(shape)


def limits_of(file):
    """The constant limits of the file's only FakeQuantize."""
    (layer,) = (node for node in file.model().get_ops() if node.get_type_name() == "FakeQuantize")
    return [value.get_node().data.copy() for value in layer.input_values()[1:]]

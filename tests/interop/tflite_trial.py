"""A net that goes through `graft opt`, with LiteRT as the judge."""

from collections import Counter

import numpy as np
from judge import assert_close, graft_json, graft_run
from nets import Net, litert, operators


class Trial(Net):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.before = folder / "before.tflite"

    def optimised(self, outputs, passes, extension, *options):
        (self.folder / "net.recipe").write_text(self.text(outputs))
        graft_json("cook", self.folder / "net.recipe", "-o", self.before)
        after = self.folder / f"after.{extension}"
        chosen = ["--passes", passes] if passes else []
        return after, graft_json("opt", self.before, "-o", after, *chosen, *options)

    def becomes(self, outputs, left, passes=None, extension="tflite", expected=None):
        """`expected` stands in for LiteRT's results, given the inputs, where it cannot run the original."""
        after, summary = self.optimised(outputs, passes, extension, "--check")
        assert summary["check"]["complete"], summary["check"]["message"]
        assert operators(after) == Counter(left.split())
        feed, wanted = litert(after if expected else self.before)
        got = litert(after)[1] if extension == "tflite" else graft_run(after, feed, self.folder)
        assert_close(got, [expected(*feed.values())] if expected else wanted, 1e-5)

    def stays(self, outputs, passes, extension="tflite"):
        after, summary = self.optimised(outputs, passes, extension)
        assert not passes or not summary["passes"]
        assert operators(after) == operators(self.before)


def block(net, x, start, shape, operator="StridedSlice"):
    if operator == "Slice":
        return net.call(operator, x, net.integers(start), net.integers(shape), shape=shape)
    bounds = map(net.integers, (start, np.add(start, shape), [1] * len(shape)))
    return net.call(operator, x, *bounds, shape=shape)

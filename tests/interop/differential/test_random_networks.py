"""Seeded random convolutional networks give the same in `graft run` as in ONNX Runtime.

GRAFT_SEEDS=FIRST:END runs other seeds.
"""

import os
import random

import numpy as np
import pytest
from judge import assert_close, graft_run, parsed, reference


class Network:
    """Values are (name, channels, size), and images are square."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.lines, self.weights = [], {}
        self.values = [("x", self.pick(1, 3, 16, 20), self.pick(5, 14, 23))]

    def pick(self, *choices):
        return self.random.choice(choices)

    def constant(self, value):
        self.weights[name := f"w{len(self.weights)}"] = value
        return name

    def reals(self, *shape, scale=1.0, mean=0.0):
        return self.constant(self.numbers.normal(mean, scale, shape).astype(np.float32))

    def integers(self, *values):
        return self.constant(np.array(values, np.int64))

    def call(self, op, *operands):
        self.lines.append(f"{(name := f'v{len(self.lines)}')} = {op}({', '.join(operands)})")
        return name

    def conv(self, x, channels, size):
        group = self.pick(1, 1, channels, 2 if channels % 2 == 0 else 1)
        filters = channels if self.pick(0, 1) else group * self.pick(1, 8, 17) if group <= 2 else 2 * channels
        kernel, stride = self.pick(1, 3, 3, 5), self.pick(1, 1, 1, 2)
        depth = channels // group
        weights = self.reals(filters, depth, kernel, kernel, scale=1 / kernel / depth**0.5)
        op = f"Conv<group = {group}, strides = {[stride] * 2}, pads = {[kernel // 2] * 4}>"
        return (
            self.call(op, x, weights, *[self.reals(filters)] * self.pick(0, 1)),
            filters,
            -(-size // stride),
        )

    def activation(self, x, channels, size):
        return (
            self.call(self.pick("Relu", "Tanh", "HardSwish", "Elu", "Softmax<axis = 1>"), x),
            channels,
            size,
        )

    def normalization(self, x, channels, size):
        numbers = [self.reals(channels, scale=0.1, mean=1) for _ in range(4)]
        return self.call("BatchNormalization", x, *numbers), channels, size

    def arithmetic(self, x, channels, size):
        others = [
            name for name, *sizes in self.values if sizes in ([channels, size], [channels, 1], [1, size])
        ]
        operands = [x, self.pick(*others, self.reals(*self.pick((channels, 1, 1), (size,), (size, 1), ())))]
        self.random.shuffle(operands)
        return self.call(self.pick("Add", "Add", "Sub", "Mul", "Max"), *operands), channels, size

    def pool(self, x, channels, size):
        if self.pick(0, 0, 1):
            return self.call("GlobalAveragePool", x), channels, 1
        op = self.pick("MaxPool", "AveragePool") + "<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>"
        return self.call(op, x), channels, size

    def concat(self, x, channels, size):
        other, more, _ = self.pick(*(value for value in self.values if value[2] == size))
        return self.call("Concat<axis = 1>", other, x), channels + more, size

    def slice(self, x, channels, size):
        bounds = self.integers(channels // 2), self.integers(channels), self.integers(1)
        return self.call("Slice", x, *bounds), channels - channels // 2, size

    def upsample(self, x, channels, size):
        if size > 14:
            return self.call("Transpose<perm = [0, 1, 3, 2]>", x), channels, size
        if self.pick(0, 1):
            weights = self.reals(channels, 8, 2, 2, scale=channels**-0.5)
            return self.call("ConvTranspose<strides = [2, 2]>", x, weights, self.reals(8)), 8, 2 * size
        scales = self.constant(np.array([1, 1, 2, 2], np.float32))
        return (
            self.call(f'Resize<mode = "{self.pick("nearest", "linear")}">', x, "", scales),
            channels,
            2 * size,
        )

    def grow(self):
        kinds = [self.conv, self.arithmetic] * 3 + [self.activation] * 2
        kinds += [self.normalization, self.pool, self.concat, self.slice, self.upsample]
        self.values.append(self.pick(*kinds)(*self.pick(*self.values[-2:], self.values[-1])))


def random_network(seed, folder):
    """Its file, its input, and the generator."""
    net = Network(seed)
    for _ in range(16):
        net.grow()
    _, channels, size = net.values[0]
    shape = net.pick(f"2,{channels},{size},{size}", f"n,{channels},{size},{size}", f"n,{channels},h,w")
    outputs = ", ".join(
        f"float[?,?,?,?] {name}" for name, *_ in [net.values[-1], net.pick(*net.values[1:-1])]
    )
    graph = f"g (float[{shape}] x) => ({outputs}) {{ {' '.join(net.lines)} }}"
    model = parsed(folder, 17, graph, net.weights)
    feed = {"x": net.numbers.standard_normal((2, channels, size, size), np.float32)}
    return model, feed, net


@pytest.mark.parametrize("seed", range(*map(int, os.environ.get("GRAFT_SEEDS", "0:60").split(":"))))
def test_a_random_network_runs_as_in_onnx_runtime(seed, tmp_path):
    model, feed, net = random_network(seed, tmp_path)
    assert_close(
        graft_run(model, feed, tmp_path, "--threads", net.pick(1, 2, 3)), reference(model, feed), 2e-4
    )

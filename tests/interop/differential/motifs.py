"""Pieces of graphs that rules look for, each with random flaws that a rule must notice."""

import math

import numpy as np
from onnx import TensorProto, helper
from random_graph import Value


def nearly(g, number):
    return number if g.chance(0.9) else number * g.pick(1.05, -1, 0.5)


def broadcasting(g, x):
    """A shape that broadcasts against x, and now and then widens it."""
    sizes = [size if g.chance(0.35) else 1 for size in x.shape[1:]][g.random.integers(x.rank + 1) :]
    return [2, 1, *[1] * (x.rank - 1 - len(sizes)), *sizes] if g.chance(0.08) else sizes


def size_of(g, x, axis):
    shape = g.call("Shape", x)
    if g.chance(0.5):
        return g.call("Gather", shape, g.integers([axis]))
    return g.listed("Unsqueeze", g.call("Gather", shape, g.integers(axis)), "axes", [0])


def arithmetic(g, x):
    operand = g.pick(g.noise(*broadcasting(g, x)), g.constant(np.full(broadcasting(g, x), g.pick(0, 1))))
    return g.call(g.pick("Add", "Sub", "Mul", "Div"), *g.pick((x, operand), (x, operand), (operand, x)))


def joined_with_earlier(g, x):
    other = g.pick(*[v for v in g.values + g.inputs if v.rank == x.rank and v.dtype == x.dtype][-6:])
    if g.chance(0.3):
        return g.call("Concat", x, other, *[x] * g.pick(0, 1), axis=g.axis(x.rank))
    return g.call(g.pick("Add", "Mul", "Max", "Sub"), x, other)


def clipped(g, x, low, high):
    if g.opset >= 11:
        return g.call("Clip", x, low, high)
    return g.call("Clip", x, **{k: float(v) for k, v in {"min": low, "max": high}.items() if v is not None})


def bounds(g, x):
    for _ in range(g.pick(2, 2, 3)):
        kind, low, high = g.pick("Relu", "Min", "Max", "Clip"), g.pick(-1, 0, 0.5, 2), g.pick(-2, 0, 1, 6)
        if kind == "Clip":
            x = clipped(g, x, g.pick(None, low, low), g.pick(None, high, high))
        elif kind == "Relu":
            x = g.call(kind, x)
        else:
            bound = g.constant(
                np.full(g.pick([], [], [1], broadcasting(g, x)), high if kind == "Min" else low)
            )
            x = g.call(kind, *[x, bound][:: g.pick(1, -1)], *[x] * g.chance(0.1))
    return x


def unary(g, x):
    if g.chance(0.2):
        return g.call(g.pick("Softmax", "LogSoftmax"), x, axis=g.axis(x.rank))
    if g.chance(0.2):
        return clipped(g, x, g.pick(None, 0, -1), g.pick(None, 6, 0.5))
    return g.call(g.pick("Relu", "Tanh", "Neg", "Abs", "Sigmoid", "Identity"), x)


def transpose(g, x):
    return g.call(
        "Transpose", x, **({"perm": g.random.permutation(x.rank).tolist()} if g.chance(0.9) else {})
    )


def between_transposes(g, x):
    order = g.random.permutation(x.rank)
    y = g.call("Transpose", x, perm=order.tolist())
    for _ in range(g.pick(0, 1, 2, 3)):
        y = g.pick(arithmetic, unary, joined_with_earlier)(g, y)
    return g.call("Transpose", y, perm=np.argsort(order).tolist()) if g.chance(0.8) else transpose(g, y)


def reshape(g, x):
    kept = int(g.random.integers(x.rank + 1))
    left, sizes = math.prod(x.shape[kept:]), []
    while left > 1 or g.chance(0.2):
        sizes.append(g.pick(*[d for d in range(1, left + 1) if left % d == 0]))
        left //= sizes[-1]
    parts = [g.pick(g.integers([0]), size_of(g, x, axis)) for axis in range(kept)]
    parts += [g.integers([size]) for size in sizes]
    if g.chance(0.3):
        parts.insert(g.random.integers(len(parts) + 1), g.integers([1]))
    if g.chance(0.6):
        parts[g.random.integers(len(parts))] = g.integers([-1])
    return g.call(
        "Reshape", x, g.call("Concat", *parts, axis=0), **({"allowzero": 1} if g.chance(0.15) else {})
    )


def squeeze(g, x):
    if g.chance(0.2):
        return g.call("Flatten", x, axis=g.axis(x.rank))
    if 1 in x.shape and g.chance(0.5):
        return g.listed("Squeeze", x, "axes", [x.shape.index(1) - g.pick(0, x.rank) * (g.opset >= 11)])
    return g.listed("Unsqueeze", x, "axes", [g.axis(x.rank + 1)])


def sliced(g, x, axis, start, end, step=1):
    if g.opset < 10:
        return g.call("Slice", x, starts=[start], ends=[end], axes=[axis % x.rank])
    return g.call("Slice", x, *(g.integers([value]) for value in (start, end, axis, step)))


def cut(g, x):
    axis = g.axis(x.rank)
    if g.chance(0.3):
        index = g.axis(x.shape[axis])
        return g.call("Gather", x, g.integers(g.pick(index, [index], [[index]], [index, 0])), axis=axis)
    start, step = g.pick(0, 0, 1, -1, -2, 9), g.pick(1, 1, 1, 2, -1)
    # Not backward to the largest integer, on which ONNX Runtime and the specification disagree.
    return sliced(g, x, axis, start, g.pick(1, 2, -1, 2**63 - 1 if step > 0 else -(2**63)), step)


def slices(g, x):
    axis = g.axis(x.rank)
    for _ in range(g.pick(2, 2, 3)):
        step = g.pick(1, 1, 1, 2, -1)
        start, end = [g.pick(0, 1, -3, -99), g.pick(2, 3, -1, 99)][:: 1 if step > 0 else -1]
        x = sliced(g, x, axis if g.chance(0.6) else g.axis(x.rank), start, end, step)
    return x


def split_and_join(g, x):
    axis = g.axis(x.rank)
    middle = int(g.random.integers(1, x.shape[axis]))
    if g.chance(0.5):
        parts = g.listed("Split", x, "split", [middle, x.shape[axis] - middle], axis=axis, results=2)
    else:
        parts = [sliced(g, x, axis, 0, middle), sliced(g, x, axis, middle + g.pick(0, 0, 0, 1, -1), 99)]
    parts = [unary(g, part) if g.chance(0.3) else part for part in parts]
    return g.call("Concat", *parts[:: g.pick(1, 1, -1)], axis=axis if g.chance(0.8) else g.axis(x.rank))


def layout_chain(g, x):
    for _ in range(g.pick(2, 3, 4, 5)):
        x = g.grow(g.pick(transpose, transpose, reshape, reshape, squeeze, cut), x) or x
    return x


def casts(g, x):
    kinds = "FLOAT16", "DOUBLE", "INT32", "INT64", "INT16", "BOOL"
    y = g.call("Mul", g.inputs[0], 3)  # not x, since a cast would magnify an earlier rounding
    for _ in range(g.pick(1, 2, 3)):
        y = g.call("Cast", y, to=getattr(TensorProto, g.pick(*kinds)))
    return g.call("Cast", y, to=helper.np_dtype_to_tensor_dtype(np.dtype(g.dtype)))


def masked(g, x):
    mask = g.call("Less", x, 0.123)
    for _ in range(g.pick(0, 1, 2)):
        fixed = g.constant(np.full(broadcasting(g, x), g.chance(0.5)), np.bool_)
        mask = g.pick(g.call("Not", mask), g.call(g.pick("And", "Or"), mask, fixed), fixed)
    return g.call("Where", mask, x, g.noise(*broadcasting(g, x)))


def expand(g, x):
    wide = g.call("Expand", g.noise(*broadcasting(g, x)), g.pick(g.call("Shape", x), g.integers([3, 1, 1])))
    return g.call(g.pick("Add", "Mul"), x, wide)


def linear(g, x):
    width, size = x.shape[-1], g.pick(1, 4, x.shape[-1])
    bias = g.noise(*g.pick([size], [1, size], [1], []))
    if g.chance(0.5):
        return g.call("Add", g.call("MatMul", x, g.noise(width, size)), bias)
    flat = g.call("Reshape", x, g.integers([-1, width]))
    turned = g.chance(0.5)
    weights = g.noise(size, width) if turned else g.noise(width, size)
    y = g.call("Gemm", flat, weights, bias, transB=int(turned), alpha=nearly(g, 1.0), beta=nearly(g, 1.0))
    leading = [size_of(g, x, axis) for axis in range(x.rank - 1)][:: g.pick(1, 1, -1)]
    return g.call("Reshape", y, g.call("Concat", *leading, g.integers([size]), axis=0))


def gemm(g, x):
    x = g.call("Flatten", x, axis=g.pick(1, x.rank - 1))
    turns_a, turns_b, size = g.pick(0, 1), g.pick(0, 1), g.pick(1, 3)
    weights = g.noise(x.shape[1], size) if g.chance(0.6) else g.call("Transpose", g.call("Tanh", x))
    bias = g.pick(None, g.noise(*g.pick([], [1], [size], [1, size], [x.shape[0], 1])))
    if g.chance(0.3):
        y = g.call("MatMul", x, weights)
    else:
        a, b = (g.call("Transpose", v) if turns else v for v, turns in [(x, turns_a), (weights, turns_b)])
        factors = {"alpha": g.pick(1.0, 0.5), "beta": g.pick(1.0, 0.0, 2.0)}
        y = g.call("Gemm", a, b, bias, transA=turns_a, transB=turns_b, **factors)
    return g.pick(batch_norm, arithmetic, arithmetic)(g, y)


def parallel_layers(g, x):
    def layer():
        if not convolves:
            return g.call("MatMul", x, g.noise(x.shape[-1], g.pick(3, 3, 3, 1)))
        ones = [1] * (x.rank - 2)
        pads = g.pick([1, 0], [1, 0], [0, 1]) * len(ones)
        return g.call("Conv", x, g.noise(2, x.shape[1], *ones), g.pick(None, g.noise(2)), pads=pads)

    convolves = g.chance(0.5)
    return g.call(g.pick("Add", "Add", "Sub"), layer(), layer())


def batch_norm(g, x):
    size = x.shape[1]
    return g.call(
        "BatchNormalization", x, g.noise(size), g.noise(size), g.noise(size), g.constant(np.full(size, 2))
    )


def padded(g, x):
    x = g.call("Relu", x) if g.chance(0.4) else x
    amounts = (0, 1, 1) if g.chance(0.7) else (0, 1, 2, -1)
    pads = [g.pick(*amounts) if axis % x.rank >= 2 or g.chance(0.03) else 0 for axis in range(2 * x.rank)]
    fill, mode = g.pick(0, 0, 0, 0, 1, -1), g.pick(*["constant"] * 5, "edge")
    if g.opset < 11:
        return g.call("Pad", x, pads=pads, value=float(fill), mode=mode)
    if g.opset >= 18 and g.chance(0.3):
        return g.call("Pad", x, g.integers(pads[-2:]), None, g.integers([g.pick(-1, 2, 1)]), mode=mode)
    return g.call("Pad", x, g.integers(pads), fill, mode=mode)


def window(g, x):
    spatial = x.rank - 2
    x = padded(g, x) if g.chance(0.7) else x
    kernel = [g.pick(1, 2, 3, 3) for _ in range(spatial)]
    settings = g.pick(
        {},
        {"pads": [g.pick(0, k - 1) for k in kernel * 2]},
        {"auto_pad": g.pick("SAME_UPPER", "SAME_LOWER", "VALID")},
    )
    settings["strides"] = [g.pick(1, 1, 2) for _ in kernel]
    if g.chance(0.2) and "auto_pad" not in settings:
        settings["dilations"] = [g.pick(1, 2) for _ in kernel]
    kind = g.pick("Conv", "ConvTranspose", "MaxPool", "AveragePool")
    if kind == "ConvTranspose" and g.chance(0.3):
        settings["output_padding"] = [stride - 1 for stride in settings["strides"]]
    if "Pool" in kind:
        counts = {"count_include_pad": g.pick(0, 1)} if kind == "AveragePool" else {}
        rounding = {"ceil_mode": 1} if g.chance(0.2) else {}
        return g.call(kind, x, kernel_shape=kernel, **settings, **counts, **rounding)
    channels, group = x.shape[1], g.pick(1, 1, 2, x.shape[1])
    weights = g.noise(*((2 * group, channels // group) if kind == "Conv" else (channels, 2)), *kernel)
    y = g.call(kind, x, weights, g.pick(None, g.noise(2 * group)), group=group, **settings)
    return g.pick(batch_norm, arithmetic, arithmetic, unary)(g, y)


def activation(g, x):
    def gelu():
        gate = g.call("Add", g.call("Erf", g.call("Div", x, nearly(g, math.sqrt(2)))), nearly(g, 1))
        return g.call("Mul", g.call("Mul", x, gate), nearly(g, 0.5))

    def hard_swish():
        ramp = clipped(g, g.call("Add", x, nearly(g, 3)), 0, nearly(g, 6))
        return g.call("Div", g.call("Mul", x, ramp) if g.chance(0.6) else ramp, nearly(g, 6))

    def swish():
        return g.call("Mul", x, g.call("Sigmoid", g.pick(x, g.call("Mul", x, 1.702))))

    def tanh_gelu():
        cube = g.pick(g.call("Pow", x, g.pick(3, 3, 2)), g.call("Mul", x, g.call("Mul", x, x)))
        inner = g.call("Add", x, g.call("Mul", cube, nearly(g, 0.044715)))
        gate = g.call("Tanh", g.call("Mul", inner, nearly(g, math.sqrt(2 / math.pi))))
        return g.call("Mul", g.call("Mul", x, nearly(g, 0.5)), g.call("Add", gate, 1))

    def prelu():
        doubled = g.call("Sub", *[x, g.call("Abs", x)][:: g.pick(1, 1, -1)])
        part = g.pick(g.call("Min", x, g.pick(0, 0, 1)), doubled, g.call("Relu", g.call("Neg", x)))
        part = g.call("Mul", part, g.noise(*broadcasting(g, x)))
        part = g.call("Mul", part, 0.5) if g.chance(0.4) else part
        return g.call(g.pick("Add", "Sub"), *[g.call("Relu", x), part][:: g.pick(1, 1, -1)])

    return g.pick(gelu, tanh_gelu, prelu, hard_swish, swish)()


def normalization(g, x):
    def mean(value):
        chosen = axes if g.chance(0.9) else [g.axis(x.rank)]
        return g.listed("ReduceMean", value, "axes", chosen, keepdims=int(g.chance(0.95)))

    axes = g.pick([-1], [-1], [x.rank - 1], [-2, -1], [1], list(range(2, x.rank)))
    centred = g.call("Sub", x, mean(x)) if g.chance(0.6) else x
    square = g.pick(g.call("Pow", centred, 2), g.call("Mul", centred, centred))
    deviation = g.call("Sqrt", g.call("Add", mean(square), 0.01))
    y = g.pick(g.call("Div", centred, deviation), g.call("Mul", centred, g.call("Reciprocal", deviation)))
    return g.call("Add", g.call("Mul", y, g.noise(*broadcasting(g, y))), g.noise(*broadcasting(g, y)))


def rotary(g, x):
    length, size = x.shape[2:]
    half = g.random.normal(size=(*g.pick([], [1, 1], [1, x.shape[1]]), length, size // 2))
    angles = g.constant(np.concatenate([half, half if g.chance(0.85) else -half], -1))
    first, second = [sliced(g, x, -1, 0, size // 2), sliced(g, x, 3, size // 2, size)][:: g.pick(1, 1, 1, -1)]
    turned = g.call("Concat", g.call("Neg", second), first, axis=-1)
    return g.call(
        "Add", g.call("Mul", x, g.call("Cos", angles)), g.call("Mul", turned, g.call("Sin", angles))
    )


def attention(g, _):
    length, heads, size, shared = g.pick(1, 4, 4), g.pick(1, 4, 4), 4, g.chance(0.4)
    x = g.input(length, 6)

    def by_head(count, rotates):
        y = g.call("Reshape", g.call("MatMul", x, g.noise(6, count * size)), g.integers([0, 0, count, size]))
        y = g.call("Transpose", y, perm=[0, 2, 1, 3] if g.chance(0.93) else [0, 1, 2, 3])
        y = rotary(g, y) if rotates else y
        if count == heads:
            return y
        place = g.pick(2, 2, 2, 1)
        y = g.call("Expand", g.listed("Unsqueeze", y, "axes", [place]), g.integers([2, *[1] * (4 - place)]))
        return g.call("Reshape", y, g.integers([0, heads, length, size]))

    rotates, kv_heads = g.chance(0.5), heads // 2 if shared else heads
    query, key, value = by_head(heads, rotates), by_head(kv_heads, rotates), by_head(kv_heads, False)
    scores = g.call(
        "MatMul", g.call("Mul", query, nearly(g, 0.5)), g.call("Transpose", key, perm=[0, 1, 3, 2])
    )
    scores = g.call(g.pick("Mul", "Div"), scores, g.pick(g.constant(0.7), g.constant([0.7]), g.noise(length)))
    hidden = g.pick(-np.inf, np.finfo(g.dtype).min)
    if g.chance(0.7):
        seen = g.call("Less", g.input(g.pick(1, heads), g.pick(1, length), g.pick(1, length, length)), 0)
        mask = g.call("Where", seen, g.constant(0), g.constant(hidden))
        scores = g.call(
            "Add", scores, g.pick(mask, g.call("Min", mask, 0), g.noise(length), g.noise(3, 1, 1, 1, 1))
        )
    weights = g.call("Softmax", scores, axis=g.pick(-1, -1, 3, 2), may_be_nan=True)
    if hidden == -np.inf or g.chance(0.3):
        weights = g.call("Where", g.call("IsNaN", weights), g.constant(g.pick(0, 0, 0, 1)), weights)
    y = g.call(
        "Transpose", g.call("MatMul", weights, value), perm=g.pick([0, 2, 1, 3], [0, 2, 1, 3], [0, 2, 3, 1])
    )
    return g.call("Reshape", y, g.integers([0, 0, -1]))


def quantized(g, x):
    """Of an input, since quantising would magnify an earlier rounding."""
    scale, zero = g.constant(0.05), g.constant(g.pick(0, 3), g.pick(np.int8, np.uint8))
    y = g.inputs[0]
    for _ in range(g.pick(1, 2, 3)):
        y = g.pick(transpose, reshape, cut, bounds)(g, y)
        y = g.call("DequantizeLinear", g.call("QuantizeLinear", y, scale, zero), scale, zero)
    weights = g.call(
        "DequantizeLinear", g.constant(g.random.integers(-9, 9, (y.shape[-1], 3)), np.int8), scale
    )
    return arithmetic(g, g.call("MatMul", y, weights))


def same_shape(g, x):
    for _ in range(2):
        y = g.grow(g.pick(*MOTIFS), x)
        x = y if y and (y.shape, y.samples[1].shape) == (x.shape, x.samples[1].shape) else x
    return x


def branches(g, x):
    (first, read), (second, more) = (g.body([], lambda: [same_shape(g, x)]) for _ in range(2))
    size = g.call("Gather", g.call("Shape", x), g.integers(g.pick(0, x.rank - 1)))
    condition = g.pick(g.constant(g.chance(0.5), np.bool_), g.call("Equal", size, g.pick(2, 4)))
    return g.call("If", condition, then_branch=first, else_branch=second, captured=read + more)


def loop(g, x):
    """The carried value may grow with each round."""
    step, goes_on = Value(g.name(), [np.array(0)] * 2), Value(g.name(), [np.array(True)] * 2)
    carried = Value(g.name(), x.samples)

    def one_round():
        y = g.call("Tanh", same_shape(g, carried))
        return [goes_on, g.call("Concat", y, x, axis=0) if g.chance(0.3) else y]

    body, read = g.body([step, goes_on, carried], one_round)
    if g.chance(0.5):
        for declared in body.input[2], body.output[1]:
            declared.type.tensor_type.ClearField("shape")
    return g.call(
        "Loop", g.integers(g.pick(0, 1, 2)), g.constant(True, np.bool_), x, body=body, captured=read
    )


MOTIFS = [
    *[arithmetic, joined_with_earlier, unary, transpose, between_transposes, reshape, squeeze, cut],
    *[split_and_join, layout_chain, layout_chain, casts, masked, expand, linear, window, window],
    *[activation, activation, normalization, attention, bounds, slices, gemm, parallel_layers, window],
    *[quantized, branches, loop],
]

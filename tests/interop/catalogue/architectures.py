"""Small models of common architectures, in ONNX and as OpenVINO converts them."""

import numpy as np
import openvino as ov

RESNET = """resnet (float[n,3,16,16] x) => (float[n,5] y) {
    a = Conv<strides=[2,2], pads=[1,1,1,1]>(x, stem)
    b = BatchNormalization(a, scale, bias, mean, variance)
    c = Relu(b)
    d = MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(c)
    e = Conv<pads=[1,1,1,1]>(d, block)
    f = BatchNormalization(e, variance, mean, bias, scale)
    g = Add(f, d)
    h = Relu(g)
    i = GlobalAveragePool(h)
    j = Flatten(i)
    y = Gemm<transB=1>(j, head, shift)
}"""

MOBILENET = """mobilenet (float[n,3,16,16] x) => (float[n,5] y) {
    a = Conv<strides=[2,2], pads=[1,1,1,1]>(x, stem, bias)
    b = HardSwish(a)
    c = Conv<group=8, pads=[1,1,1,1]>(b, depthwise)
    d = BatchNormalization(c, scale, bias, mean, variance)
    e = Relu(d)
    f = GlobalAveragePool(e)
    g = Conv(f, pointwise, mean)
    h = HardSigmoid<alpha=0.16666667>(g)
    i = Mul(h, e)
    j = GlobalAveragePool(i)
    k = Flatten(j)
    y = Gemm<transB=1>(k, head, shift)
}"""

BERT = """bert (int64[n,t] ids, int64[n,t] mask) => (float[n,t,8] y)
    <int64[1] zero = {0}, int64[1] two = {2}, int64[2] inner = {1, 2}, int64[2] heads = {2, 4},
     int64[1] all = {8}, float one = {1}, float half = {0.5}, float root = {1.4142135},
     float far = {-10000}> {
    embedded = Gather(table, ids)
    x = LayerNormalization(embedded, scale, bias)
    sizes = Shape(x)
    leading = Slice(sizes, zero, two)
    split = Concat<axis=0>(leading, heads)
    merged = Concat<axis=0>(leading, all)
    projected = MatMul(x, dense)
    by_head = Reshape(projected, split)
    query = Transpose<perm=[0,2,1,3]>(by_head)
    key = Transpose<perm=[0,2,3,1]>(by_head)
    products = MatMul(query, key)
    scores = Mul(products, half)
    wide = Unsqueeze(mask, inner)
    kept = Cast<to=1>(wide)
    hidden = Sub(one, kept)
    penalty = Mul(hidden, far)
    masked = Add(scores, penalty)
    shares = Softmax(masked)
    mixed = MatMul(shares, query)
    by_token = Transpose<perm=[0,2,1,3]>(mixed)
    context = Reshape(by_token, merged)
    scaled = Div(context, root)
    curve = Erf(scaled)
    gate = Add(curve, one)
    gated = Mul(context, gate)
    activated = Mul(gated, half)
    sum = Add(activated, x)
    y = LayerNormalization(sum, variance, mean)
}"""

LSTM = """lstm (float[n,t,8] x) => (float[n,5] y) <int64[3] rows = {0, 0, -1}, int64 last = {-1}> {
    by_time = Transpose<perm=[1,0,2]>(x)
    states = LSTM<hidden_size=4, direction="bidirectional">(by_time, gates, recurrence, gate_bias)
    by_row = Transpose<perm=[0,2,1,3]>(states)
    joined = Reshape(by_row, rows)
    final = Gather(joined, last)
    y = Gemm<transB=1>(final, head, shift)
}"""

SHAPES = {"stem": (8, 3, 3, 3), "block": (8, 8, 3, 3), "depthwise": (8, 1, 3, 3), "pointwise": (8, 8, 1, 1)}
SHAPES |= {"head": (5, 8), "shift": (5,), "table": (9, 8), "dense": (8, 8), "bias": (8,), "mean": (8,)}
SHAPES |= {"gates": (2, 16, 8), "recurrence": (2, 16, 4), "gate_bias": (2, 32)}


ARCHITECTURES = {"resnet": RESNET, "mobilenet": MOBILENET, "bert": BERT, "lstm": LSTM}


def weights_of(graph):
    random = np.random.default_rng(0)
    weights = {name: random.uniform(-0.5, 0.5, shape) for name, shape in SHAPES.items()}
    weights |= {name: random.uniform(0.5, 2, 8) for name in ("scale", "variance")}
    return {name: value.astype(np.float32) for name, value in weights.items() if name in graph}


def inputs_for(graph):
    """Those that cannot be drawn at random, where dynamic sizes are 3."""
    return [None, np.tri(3)] if graph == BERT else []


def converted(source, is_compressed):
    """Saves the IR beside an ONNX file, and gives its path."""
    ov.save_model(ov.convert_model(source), source.with_suffix(".xml"), is_compressed)
    return source.with_suffix(".xml")

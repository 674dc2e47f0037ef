"""Small models of common architectures, converted by OpenVINO, through the default `graft opt`."""

import numpy as np
import openvino as ov
import pytest
from catalogue.harness import OpenvinoFile, assert_same
from judge import parsed
from openvino_judge import assert_graft_computes, interface, rewritten, versioned_layers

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


def converted(graph, folder, is_compressed):
    random = np.random.default_rng(0)
    weights = {name: random.uniform(-0.5, 0.5, shape) for name, shape in SHAPES.items()}
    weights |= {name: random.uniform(0.5, 2, 8) for name in ("scale", "variance")}
    used = {name: value.astype(np.float32) for name, value in weights.items() if name in graph}
    ov.save_model(ov.convert_model(parsed(folder, 17, graph, used)), folder / "model.xml", is_compressed)
    return OpenvinoFile(folder / "model.xml")


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("graph", [RESNET, MOBILENET, BERT, LSTM], ids=lambda graph: graph.split()[0])
def test_a_converted_model_gives_the_same_results(graph, is_compressed, tmp_path):
    before = converted(graph, tmp_path, is_compressed)
    inputs = [None, np.tri(3)] if graph is BERT else []
    expected = before.run(inputs)
    assert_same(rewritten(before, "--passes", "none")[0].run(inputs), expected, 1e-6)
    after, summary = rewritten(before, "--check")
    assert summary["check"]["complete"], summary["check"]["message"]
    assert summary["nodes_after"] <= summary["nodes_before"] <= versioned_layers(before).total()
    assert interface(after) == interface(before)
    assert (
        after.path.with_suffix(".bin").stat().st_size <= before.path.with_suffix(".bin").stat().st_size + 256
    )
    assert_same(after.run(inputs), expected, 1e-5)
    assert_graft_computes(after, expected, inputs, 1e-4)

"""Each default pass fires on one graph, and declines on one that differs a little.

Those that are in the catalogue too have their graphs there.
"""

import re

import numpy as np
import pytest
from judge import assert_close, graft_json, parsed, reference
from rewriting import noise
from test_circle_fusions import rope
from test_tflite_rewrites import dense, erf_gate, gelu
from tflite_trial import Trial

INPUTS = {
    "x": ("float[2,4,6]", noise(2, 4, 6)),
    "matrix": ("float[4,6]", noise(4, 6)),
    "image": ("float[1,2,5,5]", noise(1, 2, 5, 5)),
    "batch": ("float[n,4,6]", noise(3, 4, 6)),
    "loose": ("float[n,m,6]", noise(3, 4, 6)),
    "mask": ("bool[2,4,6]", noise(2, 4, 6) > 0),
    "flag": ("bool", np.array(True)),
    "half16": ("float16[4,6]", noise(4, 6, dtype=np.float16)),
    "query": ("float[1,4,3,8]", noise(1, 4, 3, 8)),
    "key": ("float[1,2,3,8]", noise(1, 2, 3, 8)),
    "tokens": ("float[1,3,32]", noise(1, 3, 32)),
}

CONSTANTS = {
    "yes": np.array(True),
    "no": np.array(False),
    "row": noise(6),
    "column": noise(4, 1),
    "w": noise(6, 6),
    "v": noise(6, 6) / 3,
    "filters": noise(2, 2, 3, 3),
    "channels": noise(2, 1, 1),
    "pair": np.float32([0.5, 2]),
    "exact": np.float32(range(6)),
    "table": np.tile(noise(1, 1, 3, 4), 2),
    "angles": noise(1, 3, 2),
    "uneven": noise(1, 1, 3, 8),
}

BRANCHES = (
    "then_branch = t () => (float[] p) { p = Neg(x) }, else_branch = e () => (float[] q) { q = Abs(x) }"
)
VARIANCE = "p = Pow(c, #2) s = ReduceMean(p, #[-1]) e = Add(s, #0.01) r = Sqrt(e) y = Div(c, r)"
HEADS = "r = Reshape(tokens, #[1,3,4,8]) h = Transpose<perm = [0,2,1,3]>(r)"

# In «a|b», the pass fires with a and declines with b. #2 is a constant f32, and #[2] a list of int64.
ONNX_GRAPHS = {
    "LiftConstants": "«c = Constant<value_float = 2.0>()|c = Neg(x)» y = Mul(x, c)",
    "EliminateDeadNodes": "a = Neg(x) y = Add(x, «x|a»)",
    "ConstantFolding": "a = Neg(«row|x») y = Add(x, a)",
    "InlineKnownIf": f"a = If<{BRANCHES}>(«yes|flag») y = Exp(a)",
    "EliminateIdentity": "a = Dropout(x, #0«|, flag») y = Exp(a)",
    "EliminateNeutralArithmetic": "a = «Div(x, #1)|Div(#1, x)» y = Tanh(a)",
    "EliminateNoOpCast": "a = Cast<to = «1|6»>(x) y = Neg(a)",
    "EliminateNoOpReshape": "a = Reshape(x, «#[2,-1,6]|#[2,6,-1]») y = Exp(a)",
    "EliminateNoOpMovement": "a = Slice(x, #[0], «#[6]|#[5]», #[2]) y = Exp(a)",
    "CastLikeAsCast": "«|u = SequenceConstruct(half16) t = SequenceAt(u, #[0])» y = CastLike(x, «half16|t»)",
    "MergeCasts": "a = Cast<to = «11|10»>(x) y = Cast<to = 6>(a)",
    "EliminateNeutralLogic": "a = And(mask, «yes|no») y = Not(a)",
    "EliminateNegation": "a = «Not(mask)|Xor(mask, flag)» y = Where(a, x, row)",
    "MergeReshapes": "a = Reshape(loose, #[0,0,2,3]) y = Reshape(a, «#[0,0,3,2]|#[-1,0]»)",
    "FoldReshapeTarget": "s = Shape<«end = 1|start = 1, end = 2»>(loose) t = Concat<axis = 0>(s, #[-1]) "
    "y = Reshape(loose, t)",
    "MergeTransposes": "a = Transpose(x) «|b = Softmax(a)» y = Transpose<perm = [1,0,2]>(«a|b»)",
    "MergeSlices": "a = Slice(batch, #[1], #[-1], «#[1]|#[0]») y = Slice(a, #[-1], #[9], «#[2]|#[0]»)",
    "MergeConcats": "a = Concat<axis = 1>(x, x) y = Concat<axis = «1|2»>(a, «x|a»)",
    "FuseGelu": "d = Div(x, «#1.4142135|#1.4») e = Erf(d) g = Add(e, #1) h = Mul(x, g) y = Mul(h, #0.5)",
    "FuseTanhGelu": "p = Pow(x, «#3|#2») c = Mul(p, #0.044715) s = Add(x, c) a = Mul(s, #0.7978846) "
    "t = Tanh(a) g = Add(t, #1) h = Mul(x, #0.5) y = Mul(h, g)",
    "FuseClip": "a = Max(x, #-1) y = Min(a, «#1|row»)",
    "MergeClips": "a = Relu(x) y = Clip(a, «#-1|#2», #1)",
    "FusePRelu": "p = Relu(x) n = Min(x, «#0|#1») s = Mul(n, row) y = Add(p, s)",
    "FuseHardSwish": "a = Add(x, #3) c = Clip(a, #0, «#6|#5») m = Mul(x, c) y = Div(m, #6)",
    "FuseHardSigmoid": "a = Add(x, «#3|#2») c = Clip(a, #0, #6) y = Div(c, #6)",
    "FuseLayerNorm": f"m = ReduceMean(x, «#[-1]|#[1]») c = Sub(x, m) {VARIANCE}",
    "FuseInstanceNorm": "m = ReduceMean(image, «#[2,3]|#[0,3]») c = Sub(image, m) "
    + VARIANCE.replace("#[-1]", "#[2,3]"),
    "FuseRMSNorm": "c = Neg(x) " + VARIANCE.replace("#2", "«#2|#4»"),
    "FoldCastsIntoRMSNorm": "a = Cast<to = 1>(half16) n = RMSNormalization(a, «exact|row») "
    "y = Cast<to = 10>(n)",
    "FoldBatchNorm": "c = Conv(image, filters) n = BatchNormalization(c, pair, pair, pair, pair) "
    "y = Add(n, «n|c»)",
    "FoldScale": "g = Gemm(matrix, w) y = Mul(g, «row|column»)",
    "FoldBias": "c = Conv(image, filters) y = Add(c, «channels|#5000»)",
    "FuseMatMulAdd": "p = MatMul(«matrix|x», w) y = Add(p, row)",
    "MergeParallelLayers": "a = MatMul(x, w) b = MatMul(«x|matrix», v) y = Add(a, b)",
    "FuseRotaryEmbedding": "a = Slice(query, #[0], #[4], #[3]) b = Slice(query, #[4], #[8], #[3]) n = Neg(b) "
    "t = Concat<axis = 3>(n, a) s = Mul(t, «table|uneven») c = Mul(query, table) y = Add(c, s)",
    "FusePartialRotation": "a = Slice(query, #[0], #[4], #[3]) b = Slice(query, «#[4]|#[3]», #[8], #[3]) "
    "r = RotaryEmbedding(a, angles, angles) y = Concat<axis = 3>(r, b)",
    "FuseAttention": "k = Transpose<perm = [0,1,3,2]>(query) s = MatMul(query, k) "
    "p = Softmax<axis = «3|2»>(s) y = MatMul(p, query)",
    "FuseRepeatedHeads": "u = Unsqueeze(key, «#[2]|#[1]») e = Expand(u, #[1,2,2,3,8]) "
    "k = Reshape(e, #[1,4,3,8]) y = Attention(query, k, k)",
    "FuseHeadSplitting": f"{HEADS} a = Attention(h, h, h) t = Transpose<perm = «[0,2,1,3]|[0,2,3,1]»>(a) "
    "y = Reshape(t, #[1,3,32])",
    "MergeLayoutChain": "a = Reshape(x, #[2,4,2,3]) t = Transpose<perm = «[1,0,2,3]|[3,1,2,0]»>(a) "
    "y = Reshape(t, #[4,2,6])",
    "TransposeAsReshape": "y = Transpose<perm = «[1,0,2,3]|[0,2,1,3]»>(image)",
    "CancelTransposes": "a = Transpose(matrix) b = «Exp(a)|MatMul(w, a)» y = Transpose(b)",
    "FoldTransposeIntoGemm": "t = Transpose(matrix) y = MatMul(«matrix|x», t)",
    "UnflattenGemm": "f = Reshape(x, #[8,6]) g = Gemm«|<alpha = 2.0>»(f, w, row) y = Reshape(g, #[2,4,6])",
    "SinkReshape": "r = Reshape(x, «#[1,8,6]|#[1,12,4]») y = MatMul(r, «w|column»)",
    "ShareSizes": "e = Exp(batch) a = Shape(e) b = Shape(«batch|loose») y = Add(a, b)",
    "EliminateDuplicates": "a = LeakyRelu<alpha = 0.5>(x) b = LeakyRelu<alpha = «0.5|0.25»>(x) y = Add(a, b)",
    "SlicesAsSplit": "a = Slice(x, #[0], #[3], #[2]) b = Slice(x, «#[3]|#[2]», «#[6]|#[5]», #[2]) "
    "y = Mul(a, b)",
}


def folded_gelu(net, fires):
    x, weights = net.input(2, 4), noise(6, 4)
    twin = dense(net, x, net.constant(weights * (0.5**0.5 if fires else 0.7)), net.constant(np.zeros(6)))
    y = dense(net, x, net.constant(weights), net.constant(np.zeros(6))) * erf_gate(net, twin)
    return y, lambda x: 2 * gelu(x @ weights.T)


def activation(net, fires):
    return net.call("ReLU" if fires else "Tanh", net.input(2, 4) + net.weights(4)), None


def before_dense(operator):
    return lambda net, fires: (
        dense(net, net.binary(operator, net.input(4, 4), net.weights(4) if fires else net.weights(4, 1))),
        None,
    )


# Each gives a net's output, and what that should be if LiteRT cannot run the net.
TFLITE_NETS = {
    "FuseFoldedGelu": (folded_gelu, "FULLY_CONNECTED GELU MUL"),
    "FuseRoPE": (lambda net, fires: (rope(net, (4, 0) if fires else (0, 4)), None), "ROPE"),
    "FoldInputScale": (before_dense("Mul"), "FULLY_CONNECTED"),
    "FoldInputBias": (before_dense("Add"), "FULLY_CONNECTED"),
    "FuseActivation": (activation, "ADD"),
}

# No file holds a tuple, so tests/passes has the first one's graphs. The second needs several outputs, and has
# its graphs in test_decoder_fusions.py.
ELSEWHERE = {"EliminateTuples", "FuseCache"}


def saved_graph(folder, text, fires):
    """The file, and values for its inputs."""
    constants = {}

    def name_constant(found):
        name, literal = f"number{len(constants)}", found[1]
        constants[name] = (
            np.int64(literal[1:-1].split(",")) if "[" in literal else np.array(literal, np.float32)
        )
        return name

    body = re.sub(
        r"#(\[.*?\]|[-\d.]+)", name_constant, re.sub(r"«(.*?)\|(.*?)»", r"\1" if fires else r"\2", text)
    )
    words = set(re.findall(r"\w+", body))
    constants |= {name: value for name, value in CONSTANTS.items() if name in words}
    inputs = {name: INPUTS[name] for name in INPUTS if name in words}
    header = ", ".join(f"{kind} {name}" for name, (kind, _) in inputs.items())
    path = parsed(folder, 23, f"g ({header}) => (double[] z) {{ {body} z = Cast<to = 11>(y) }}", constants)
    return path, {name: value for name, (_, value) in inputs.items()}


@pytest.mark.parametrize("name", ONNX_GRAPHS)
@pytest.mark.parametrize("fires", [True, False], ids=["fires", "declines"])
def test_on_onnx(name, fires, tmp_path):
    path, feed = saved_graph(tmp_path, ONNX_GRAPHS[name], fires)
    summary = graft_json("opt", path, "-o", tmp_path / "after.onnx", "--passes", name)
    assert bool(summary["passes"]) == fires
    assert_close(
        reference(tmp_path / "after.onnx", feed), reference(path, feed), 2e-3 if "half16" in feed else 1e-5
    )


@pytest.mark.parametrize("name", TFLITE_NETS)
def test_on_tflite(name, tmp_path):
    build, left = TFLITE_NETS[name]
    extension = "circle" if name == "FuseRoPE" else "tflite"
    net = Trial(tmp_path)
    output, expected = build(net, True)
    net.becomes(output, left, f"{name},ConstantFolding", extension, expected)
    net = Trial(tmp_path)
    net.stays(build(net, False)[0], name, extension)


def test_each_default_pass_has_its_graphs():
    listing = graft_json("passes")
    in_catalogue = set(listing["catalogue"])
    assert set(listing["default"]) - in_catalogue == {*ONNX_GRAPHS, *TFLITE_NETS, *ELSEWHERE}

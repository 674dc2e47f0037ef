"""What the default pipeline leaves of chains of layout changes, casts, slices and size arithmetic."""

import numpy as np
import pytest
from rewriting import left, noise

LISTS = {
    name: np.array(values)
    for name, values in {
        "zero": 0, "one": 1, "two": 2,
        "l0": [0], "l1": [1], "l2": [2], "l3": [3], "l4": [4], "rest": [-1], "end": [2**63 - 1],
    }.items()
}  # fmt: skip

FLATTENED = """a = Reshape(x, flat) b = Gemm<transB = 1>(a, w, c) s = Shape<end = 2>(x)
    t = Concat<axis = 0>(s, l3) y = Reshape(b, t)"""

CHAINS = {
    "two reshapes": (
        "(float[n,12] x) => (float[n,2,6] y) <int64[3] s = {0,3,4}, int64[3] t = {0,2,6}>",
        "a = Reshape(x, s) y = Reshape(a, t)",
        "Reshape",
    ),
    "new axes on dynamic sizes": (
        "(float[n,m] x) => (float[1,n,1,m] y)",
        "a = Unsqueeze(x, l1) y = Unsqueeze(a, l0)",
        "Unsqueeze",
    ),
    "an axis added and dropped": (
        "(float[n,m] x) => (float[n,m] y)",
        "a = Unsqueeze(x, l1) b = Squeeze(a, l1) y = Relu(b)",
        "Relu",
    ),
    "a target made of the operand's own sizes": (
        "(float[n,m,8] x) => (float[n,m,2,4] y)",
        "s = Shape<end = 2>(x) t = Concat<axis = 0>(s, l2, l4) y = Reshape(x, t)",
        "Reshape",
    ),
    "a target that swaps two dynamic sizes": (
        "(float[n,m] x) => (float[m,n] y)",
        """s = Shape(x) n = Gather(s, zero) m = Gather(s, one) a = Unsqueeze(n, l0) b = Unsqueeze(m, l0)
           t = Concat<axis = 0>(b, a) y = Reshape(x, t)""",
        "Gather Reshape Shape",
    ),
    "one size asked of two values": (
        "(float[n,m] x) => (int64[m] y, int64[m] z)",
        """r = Relu(x) s = Shape(x) t = Shape(r) a = Gather(s, one) b = Gather(t, one)
           y = Range(zero, a, one) c = Range(zero, b, one) z = Neg(c)""",
        "Gather Neg Range Shape",
    ),
    "transposes that undo each other": (
        "(float[n,3,4] x) => (float[n,3,4] y)",
        "a = Transpose<perm = [1,2,0]>(x) b = Transpose<perm = [2,0,1]>(a) y = Relu(b)",
        "Relu",
    ),
    "a residual block in another layout": (
        "(float[n,3,4] x, float[n,3,4] z) => (float[n,3,4] y) <float[3] c = {1,2,3}>",
        """a = Transpose<perm = [0,2,1]>(x) b = Transpose<perm = [0,2,1]>(z) d = Mul(a, c) e = Add(d, b)
           f = Softmax<axis = -1>(e) y = Transpose<perm = [0,2,1]>(f)""",
        "Add Mul Softmax",
    ),
    "a layout that an output needs": (
        "(float[n,3,4] x, float[n,4,3] z) => (float[n,3,4] y, float[n,4,3] b)",
        "a = Transpose<perm = [0,2,1]>(x) b = Add(a, z) y = Transpose<perm = [0,2,1]>(b)",
        "Add Transpose Transpose",
    ),
    "a transpose of ones": (
        "(float[1,5,1] x) => (float[5] y)",
        "a = Transpose<perm = [1,0,2]>(x) y = Reshape(a, rest)",
        "Reshape",
    ),
    "reshapes between transposes": (
        "(float[n,6,4] x) => (float[n,2,3,4] y) <int64[4] s = {0,4,2,3}>",
        "a = Transpose<perm = [0,2,1]>(x) b = Reshape(a, s) y = Transpose<perm = [0,2,3,1]>(b)",
        "Reshape",
    ),
    "a reshape that mixes the transposed axes": (
        "(float[2,3] x) => (float[3,2] y) <int64[2] s = {2,3}>",
        "a = Transpose(x) b = Reshape(a, s) y = Transpose(b)",
        "Reshape Transpose Transpose",
    ),
    "a transposed factor": (
        "(float[4,n] x, float[5,4] w) => (float[n,5] y)",
        "a = Transpose(x) b = Transpose(w) y = MatMul(a, b)",
        "Gemm",
    ),
    "a flattened linear layer": (
        "(float[n,5,4] x) => (float[n,5,3] y) <int64[2] flat = {-1,4}, float[3] c = {1,2,3}>",
        FLATTENED,
        "Add MatMul",
    ),
    "a flattened linear layer on sizes that cannot be 0": (
        """(float[n,m,4] x) => (float[n,m,3] y, float[n,m,2,2] z)
           <int64[2] flat = {-1,4}, float[3] c = {1,2,3}, int64[4] heads = {0,0,-1,2}>""",
        FLATTENED + " z = Reshape(x, heads)",
        "Add MatMul Reshape",
    ),
    "a flattened linear layer that gives [0,3,3] if both sizes are 0": (
        "(float[n,m,4] x) => (float[n,m,3] y) <int64[2] flat = {-1,4}, float[3] c = {1,2,3}>",
        FLATTENED,
        "Concat Gemm Reshape Reshape Shape",
    ),
    "a cast through a wider type": (
        "(float16[4] x) => (double[4] y)",
        "a = Cast<to = 1>(x) y = Cast<to = 11>(a)",
        "Cast",
    ),
    "a signed number through an unsigned type": (
        "(int32[4] x) => (float[4] y)",
        "a = Neg(x) b = Cast<to = 13>(a) y = Cast<to = 1>(b)",
        "Cast Cast Neg",
    ),
    "slices of slices": (
        "(float[n,6] x) => (float[?,2] y)",
        "a = Slice(x, l1, end, l1) b = Slice(a, l1, l3, rest) y = Slice(b, l1, end, l0)",
        "Slice",
    ),
    "slices that cover an axis": (
        "(float[n,4] x) => (float[n,1] y, float[n,3] z)",
        "z = Slice(x, l1, end, l1) y = Slice(x, l0, l1, l1)",
        "Split",
    ),
    "slices with a gap": (
        "(float[n,4] x) => (float[n,1] y, float[n,2] z)",
        "z = Slice(x, l2, end, l1) y = Slice(x, l0, l1, l1)",
        "Slice Slice",
    ),
    "a split that is joined again": (
        "(float[n,4] x) => (float[n,4] y)",
        "a, b = Split<axis = 1>(x) c = Concat<axis = -1>(a, b) y = Relu(c)",
        "Relu",
    ),
    "a split that is joined the other way round": (
        "(float[n,4] x) => (float[n,4] y)",
        "a, b = Split<axis = 1>(x) y = Concat<axis = 1>(b, a)",
        "Concat Split",
    ),
    "nested joins": (
        "(float[n,4] x) => (float[n,12] y)",
        "a = Concat<axis = 1>(x, x) e = Slice(x, l0, l0, l1) y = Concat<axis = -1>(a, e, x)",
        "Concat",
    ),
    "a mask that is negated and kept": (
        "(bool[n] m, float[n] x, float[n] z) => (float[n] y) <bool yes = {1}>",
        "a = And(yes, m) b = Not(a) y = Where(b, x, z)",
        "Where",
    ),
    "a true that widens": (
        "(bool[1] m) => (bool[2] y) <bool[2] yes = {1,1}>",
        "y = And(yes, m)",
        "And",
    ),
}


@pytest.mark.parametrize("name", CHAINS)
def test_a_chain(name, tmp_path):
    head, body, expected = CHAINS[name]
    assert (
        left(tmp_path, f"g {head} {{ {body} }}", LISTS | {"w": noise(3, 4)} if "a, w" in body else LISTS)
        == expected
    )


def test_a_folded_target_still_takes_an_empty_tensor(tmp_path):
    graph = """g (float[n,4,m] x) => (float[n,2,2,m] y) {
        s = Shape(x) n = Gather(s, l0) m = Gather(s, l2) t = Concat<axis = 0>(n, l2, l2, m)
        y = Reshape<allowzero = 1>(x, t) }"""
    assert "Reshape" in left(tmp_path, graph, LISTS, feeds=[{"x": noise(0, 4, 3)}, {"x": noise(2, 4, 0)}])


@pytest.mark.parametrize("opset", [11, 17])
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Relu(x)", "Relu(a)", "Relu"),
        ("Relu(x)", "Clip(a, low, high)", "Clip"),
        ("Relu(x)", "Clip(a, low)", "Clip"),
        ("Clip(x, low)", "Relu(a)", "Clip"),
        ('Clip(x, "", low)', "Clip(a, high)", "Clip"),
        ("Clip(x, low, high)", "Relu(a)", "Clip"),
        ("Clip(x, high, low)", "Relu(a)", "Clip Relu"),
        ("Relu(x)", "Clip(a, low, given)", "Clip Relu"),
    ],
)
def test_limits_in_a_row(first, second, expected, opset, tmp_path):
    graph = f"g (float[40] x, float given) => (float[40] y) {{ a = {first} y = {second} }}"
    assert left(tmp_path, graph, {"low": np.float32(-0.5), "high": np.float32(0.7)}, opset=opset) == expected


def test_slices_merge_in_an_opset_without_steps(tmp_path):
    graph = """g (float[9,4] x) => (float[3,2] y) {
        a = Slice<starts = [1], ends = [4], axes = [0]>(x)
        y = Slice<starts = [1], ends = [3], axes = [1]>(a) }"""
    assert left(tmp_path, graph, opset=9) == "Slice"


@pytest.mark.parametrize(("parts", "expected"), [("a, b, c", "Identity"), ("a, b", "Concat Split")])
def test_a_split_is_undone_beside_an_unnamed_size(parts, expected, tmp_path):
    graph = f"""g (float[?,3] x) => (float[?,?] y) {{
        a, b, c = Split<axis = 1>(x) y = Concat<axis = 1>({parts}) }}"""
    assert left(tmp_path, graph) == expected

"""Attention as optimum exports it in decoders, T5 and wav2vec2 becomes one operator, cache and all."""

import re

import numpy as np
import onnx
import pytest
from judge import assert_close, graft_json, graft_run, operators, parsed, profiled_calls, reference
from rewriting import feeds_for, noise, rewritten

WEIGHTS = {
    **{f"l{n}": np.array([n]) for n in range(5)},
    **{f"n{n}": np.array(n) for n in range(3)},
    "end": np.array([2**63 - 1]),
    "any": np.array([-1]),
    "heads": np.array([0, 0, -1, 4]),
    "merged": np.array([0, 0, -1]),
    "for_keys": np.array([1, 2]),
    "for_queries": np.array([0, 1, 3]),
    "twice": np.array([1, 1, 2, 1, 1]),
    "root": np.float32(0.7),
    "one": np.float32(1),
    "zero": np.float32([0]),
    "hidden": np.float32([-np.inf]),
    "lowest": np.finfo(np.float32).min,
    "rates": np.float32([1, 0.1]),
    "slopes": noise(4, 1, 1),
    "wq": noise(16, 16) / 4,
    "wk": noise(16, 8) / 4,
    "wv": noise(8, 16).T.copy() / 4,
}

POSITIONS = """
    sizes = Shape(x_0)  count = Gather(sizes, n1)  batch = Gather(sizes, l0)
    past_sizes = Shape(past_k_0)  past = Gather(past_sizes, n2)  total = Add(past, count)
    new = Range(past, total, n1)  all = Range(n0, total, n1)  rows = Unsqueeze(new, for_queries)
    places = Cast<to = 1>(new)  column = Unsqueeze(places, l1)  half = Mul(column, rates)
    angles = Concat<axis = -1>(half, half)  cos = Cos(angles)  sin = Sin(angles)
    causal = LessOrEqual(all, rows)  wide = Unsqueeze(mask, for_keys)
"""

# What comes before the layers, what each adds to its scores, and the weights that it makes of its softmax.
MASKS = {
    "flags that each layer cuts": (
        "real = Cast<to = 9>(wide)  seen = Slice(real, l0, length, l3)  flags = And(causal, seen)",
        "own@ = Slice(flags, l0, length@, l3)  bias@ = Where(own@, zero, hidden)",
        "nan@ = IsNaN(p@)  w@ = Where(nan@, zero, p@)",
    ),
    "numbers for all layers": (
        "real = Cast<to = 9>(wide)  flags = And(causal, real)  bias = Where(flags, zero, lowest)",
        "bias@ = Identity(bias)",
        "w@ = Identity(p@)",
    ),
    "the last rows of a bias": (
        """gap = Sub(all, rows)  far = Cast<to = 1>(gap)  table = Mul(far, slopes)
        back = Neg(count)  start = Unsqueeze(back, l0)  bias = Slice(table, start, end, l2)""",
        "bias@ = Identity(bias)",
        "w@ = Identity(p@)",
    ),
}


def by_head(name, source):
    return f"""{name}p@ = MatMul({source}, w{name})  {name}s@ = Reshape({name}p@, heads)
        {name}@ = Transpose<perm = [0,2,1,3]>({name}s@)"""


def rotated(name):
    return f"""{name}1@ = Slice({name}@, l0, l2, l3)  {name}2@ = Slice({name}@, l2, end, l3)
        {name}n@ = Neg({name}2@)  {name}t@ = Concat<axis = -1>({name}n@, {name}1@)
        {name}a@ = Mul({name}@, cos)  {name}b@ = Mul({name}t@, sin)  {name}r@ = Add({name}a@, {name}b@)"""


def repeated(name):
    return f"""{name}z@ = Shape(present_{name}@)  {name}l@ = Gather({name}z@, l2)
        {name}u@ = Unsqueeze(present_{name}@, l2)  {name}e@ = Expand({name}u@, twice)
        {name}g@ = Concat<axis = 0>(batch, l4, {name}l@, l4)  {name}4@ = Reshape({name}e@, {name}g@)"""


def layers(mask):
    before, bias, weights = MASKS[mask]
    layer = f"""{by_head("q", "x@")} {by_head("k", "x@")} {by_head("v", "x@")} {rotated("q")} {rotated("k")}
        present_k@ = Concat<axis = -2>(past_k@, kr@)  present_v@ = Concat<axis = -2>(past_v@, v@)
        {repeated("k")} {repeated("v")} length@ = Identity(kl@) {bias}
        turned@ = Transpose<perm = [0,1,3,2]>(k4@)  left@ = Mul(qr@, root)  right@ = Mul(turned@, root)
        product@ = MatMul(left@, right@)  scores@ = Add(product@, bias@)  p@ = Softmax(scores@)  {weights}
        o@ = MatMul(w@, v4@)  t@ = Transpose<perm = [0,2,1,3]>(o@)  m@ = Reshape(t@, merged)  x# = Add(x@, m@)
    """
    stack = "".join(layer.replace("@", f"_{n}").replace("#", f"_{n + 1}") for n in range(2))
    return f"{POSITIONS} length = Unsqueeze(total, l0) {before} {stack}"


CACHES = ["k_0", "v_0", "k_1", "v_1"]
INPUTS = 'float[b,s,16] x_0, int64[b,"p + 1"] mask, ' + ", ".join(f"float[b,2,p,4] past_{c}" for c in CACHES)


def outputs(y="x_2", prefix="present"):
    return f"float[b,s,16] {y}, " + ", ".join(f'float[b,2,"p + 1",4] {prefix}_{c}' for c in CACHES)


def decoder(mask):
    return f"g ({INPUTS}) => ({outputs()}) {{ {layers(mask)} }}"


def step(batch, tokens, past, second_past=None):
    """The second sample is padded on the left."""
    mask = np.ones((batch, past + tokens), np.int64)
    mask[1:, :2] = 0
    lengths = [past] * 2 + [past if second_past is None else second_past] * 2
    pasts = {f"past_{c}": noise(batch, 2, lengths[i], 4) + i / 4 for i, c in enumerate(CACHES)}
    return {"x_0": noise(batch, tokens, 16), "mask": mask} | pasts


STEPS = [step(1, 3, 0), step(2, 4, 0), step(1, 1, 0), step(2, 1, 3), step(2, 3, 4)]


def at_23(folder, graph, feeds, weights=WEIGHTS):
    return rewritten(folder, graph, weights, options=["--opset", 23], feeds=feeds).graph


def session_calls(path, feed, folder):
    results, calls = profiled_calls(path, feed, folder)
    assert_close(results, reference(path, feed), 1e-4)
    return [name for name, _ in calls]


def assert_holds_the_caches(graph):
    """Nothing but its Attention reads the elements of a past or a present."""
    first, second = (node for node in graph.node if node.op_type == "Attention")
    assert [*first.input[4:], *second.input[4:]] == [f"past_{c}" for c in CACHES]
    assert [*first.output[1:], *second.output[1:]] == [value.name for value in graph.output[1:]]
    caches = {*first.input[4:], *second.input[4:], *first.output[1:], *second.output[1:]}
    assert {node.op_type for node in graph.node if caches & set(node.input)} == {"Attention", "Shape"}
    assert not {"Softmax", "Transpose", "Reshape"} & set(operators(graph))


@pytest.mark.parametrize("mask", MASKS)
def test_each_attention_takes_its_cache_and_heads(mask, tmp_path):
    graph = at_23(tmp_path, decoder(mask), STEPS)
    assert_holds_the_caches(graph)
    assert operators(graph)["RotaryEmbedding"] == 4


@pytest.mark.parametrize("mask", MASKS)
def test_a_session_makes_one_mask_for_all_layers(mask, tmp_path):
    path = parsed(tmp_path, 17, decoder(mask), WEIGHTS)
    for feed in STEPS:
        calls = session_calls(path, feed, tmp_path)
        assert (calls.count("Attention"), calls.count("RotaryEmbedding")) == (2, 4)
        between = calls[calls.index("Attention") :]
        assert not {"Concat", "Transpose", "Slice", "Where", "Expand"} & set(between)


def test_layers_that_cut_their_mask_may_have_pasts_of_other_lengths(tmp_path):
    graph = decoder("flags that each layer cuts")
    fused = tmp_path / "fused.onnx"
    graft_json("opt", parsed(tmp_path, 17, graph, WEIGHTS), "-o", fused, "--opset", 23)
    # ONNX Runtime would share buffers among the original's values of one named size.
    (tmp_path / "apart").mkdir()
    apart = parsed(tmp_path / "apart", 17, re.sub(r'(p|"p \+ 1"),4]', "?,4]", graph), WEIGHTS)
    for feed in [step(2, 2, 4, second_past=1), step(1, 1, 0, second_past=3)]:
        expected = reference(apart, feed)
        assert_close(reference(fused, feed), expected, 1e-5)
        assert_close(graft_run(tmp_path / "model.onnx", feed, tmp_path), expected, 1e-4)


def test_the_branch_of_a_merged_decoder_takes_its_cache(tmp_path):
    fresh = by_head("k", "x_0").replace("@", "") + "".join(f" first_{c} = Abs(k)" for c in CACHES)
    graph = f"""g (bool cached, {INPUTS}) => ({outputs("y", "out")}) {{
        y, {", ".join(f"out_{c}" for c in CACHES)} = If(cached) <
            then_branch = later () => ({outputs()}) {{ {layers("flags that each layer cuts")} }},
            else_branch = first () => ({outputs("z", "first")}) {{ z = Relu(x_0) {fresh} }}>
    }}"""
    feeds = [feed | {"cached": np.array(feed["past_k_0"].size > 0)} for feed in STEPS]
    (branching,) = (node for node in at_23(tmp_path, graph, feeds).node if node.op_type == "If")
    assert_holds_the_caches(onnx.helper.get_node_attr_value(branching, "then_branch"))
    assert session_calls(tmp_path / "model.onnx", feeds[-1], tmp_path).count("Attention") == 2


@pytest.mark.parametrize(
    ("attributes", "query", "fuses"),
    [("", "Abs(q)", True), ("<is_causal = 1>", "Abs(q)", False), ("", "Add(q, mean)", False)],
    ids=["plain", "causal", "with a query that needs the keys"],
)
def test_a_cache_stays_outside_where_it_would_change_the_result(attributes, query, fuses, tmp_path):
    parts = ", ".join(f"float[1,2,3,4] {name}" for name in ["q", "k", "v", "past_k", "past_v"])
    graph = f"""g ({parts}) => (float[1,2,3,4] y, float[1,2,6,4] keys, float[1,2,6,4] values) {{
        keys = Concat<axis = 2>(past_k, k)  values = Concat<axis = 2>(past_v, v)
        mean = ReduceMean(keys)  asked = {query}  y = Attention{attributes}(asked, keys, values)
    }}"""
    assert operators(rewritten(tmp_path, graph, opset=23).graph)["Concat"] == (0 if fuses else 2)


def test_a_cache_that_may_gain_nothing_stays_outside(tmp_path):
    graph = """g (float[1,2,3,4] q, float[1,2,n,4] k)
        => (float[1,2,3,4] y, float[1,2,t,4] keys, float[1,2,t,4] values) {
        v = Abs(k)  keys = Concat<axis = 2>(q, k)  values = Concat<axis = 2>(q, v)
        y = Attention(q, keys, values)
    }"""
    feed = {"q": noise(1, 2, 3, 4), "k": noise(1, 2, 0, 4)}
    assert operators(rewritten(tmp_path, graph, opset=23, feeds=[feed]).graph)["Concat"] == 2


def test_cross_attention_adds_no_zeros_for_each_head(tmp_path):
    inputs = "float[b,s,16] x, int64[b,e] mask, float[b,4,e,4] k, float[b,4,e,4] v"
    graph = f"""g ({inputs}) => (float[b,s,16] y) {{
        {by_head("q", "x").replace("@", "")}
        sizes = Shape(x)  count = Gather(sizes, l1)  key_sizes = Shape(k)  length = Gather(key_sizes, l2)
        wide = Unsqueeze(mask, for_keys)  real = Cast<to = 1>(wide)  padding = Sub(one, real)
        numbers = Mul(padding, lowest)  cut = Slice(numbers, l0, length, l3)
        each = Concat<axis = 0>(l1, l4, count, length)  zeros = ConstantOfShape(each)  bias = Add(zeros, cut)
        turned = Transpose<perm = [0,1,3,2]>(k)  product = MatMul(q, turned)  scores = Add(product, bias)
        p = Softmax(scores)  o = MatMul(p, v)  t = Transpose<perm = [0,2,1,3]>(o)  y = Reshape(t, merged)
    }}"""
    given = {"x": noise(2, 3, 16), "k": noise(2, 4, 5, 4), "v": noise(2, 4, 5, 4) + 1}
    feeds = [given | {"mask": np.int64(noise(2, length) > 0)} for length in (5, 7, 1)]
    left = operators(at_23(tmp_path, graph, feeds))
    assert (left["Attention"], left["ConstantOfShape"]) == (1, 0)
    usual, *_ = (session_calls(tmp_path / "model.onnx", feed, tmp_path) for feed in feeds)
    assert (usual.count("Attention"), usual.count("Transpose")) == (1, 0)


def test_attention_after_strided_convolutions(tmp_path):
    split = " ".join(
        f"{name}p = MatMul(x, wq)  {name}s = Reshape({name}p, target) "
        f"{name} = Transpose<perm = {order}>({name}s)"
        for name, order in [("q", [0, 2, 1, 3]), ("k", [0, 2, 3, 1]), ("v", [0, 2, 1, 3])]
    )
    graph = f"""g (float[b,16,n] sound) => (float[b,frames,16] y) {{
        c1 = Conv<strides = [2]>(sound, four)  c2 = Conv<strides = [2]>(c1, two)
        longer = Conv<pads = [1,1]>(c2, two)  places = Slice(longer, l0, any, l2)  sum = Add(c2, places)
        x = Transpose<perm = [0,2,1]>(sum)  sizes = Shape<end = 2>(x)
        target = Concat<axis = 0>(sizes, any, l4)
        {split}  scores = MatMul(q, k)  p = Softmax(scores)  o = MatMul(p, v)
        t = Transpose<perm = [0,2,1,3]>(o)  flat = Concat<axis = 0>(sizes, any)  y = Reshape(t, flat)
    }}"""
    weights = WEIGHTS | {"four": noise(16, 16, 4) / 8, "two": noise(16, 16, 2) / 8}
    left = operators(at_23(tmp_path, graph, [{"sound": noise(2, 16, n)} for n in (6, 7, 8, 9, 21)], weights))
    assert (left["Attention"], left["Transpose"], left["Reshape"]) == (1, 1, 0)


@pytest.mark.parametrize(("heads", "fuses"), [((4, 1, 1), True), ((4, 1, 4), False), ((1, 4, 4), False)])
def test_queries_may_share_one_head_by_broadcasting(heads, fuses, tmp_path):
    inputs = "float[b,{},s,4] q, float[b,{},t,4] k, float[b,{},t,4] v, float[b,1,s,t] bias".format(*heads)
    graph = f"""g ({inputs}) => (float[b,4,s,4] y) {{
        turned = Transpose<perm = [0,1,3,2]>(k)  product = MatMul(q, turned)  scores = Add(product, bias)
        p = Softmax(scores)  y = MatMul(p, v)
    }}"""
    assert operators(at_23(tmp_path, graph, ()))["Attention"] == fuses
    feed = next(feeds_for(onnx.load(tmp_path / "model.onnx")))
    assert session_calls(tmp_path / "model.onnx", feed, tmp_path).count("Attention") == fuses

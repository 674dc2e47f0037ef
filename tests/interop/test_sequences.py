"""Sequences and optionals inside models, which ONNX Runtime judges."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from judge import assert_close, assert_refused, graft, graft_json, graft_run, parsed, reference, run_arguments
from onnx import numpy_helper

RANDOM = np.random.default_rng(11)
NUMBERS = {"zero": np.int64(0), "one": np.int64(1), "two": np.int64(2), "last": np.int64(-1)}
LISTS = {"first": np.int64([0]), "second": np.int64([1]), "parts": np.int64([1, 0, 3])}
ANY_SIZE = "float[a,b]"


def loop(step, start="e", kind="seq(float[])"):
    """`s` is what `n` trips make of `start`, where each makes `next` of `old`."""
    return f"""s = Loop(n, "", {start}) <body = trip (int64 i, bool c, {kind} old)
        => (bool d, {kind} next) {{ d = Identity(c) {step} }}>"""


def branch(name, condition, then, otherwise, kind="seq(float[])"):
    return f"""{name} = If({condition}) <then_branch = yes () => ({kind} p) {{ {then} }},
        else_branch = no () => ({kind} q) {{ {otherwise} }}>"""


SCALED = "f = Cast<to=1>(i) item = Mul(x, f)"
APPEND = "next = SequenceInsert(old, item)"
# Trip i appends the first i columns.
RAGGED = "e = SequenceEmpty() " + loop(f"j = Unsqueeze(i, first) item = Slice(x, first, j, second) {APPEND}")
ALIKE = "e = SequenceEmpty() " + loop(f"{SCALED} {APPEND}")
KNOWN = "m = Neg(x) w = Concat<axis=1>(m, x) s = SequenceConstruct(x, w, m)"
JOIN = "y = ConcatFromSequence<axis=1>(t)"
IS_ODD = "r = Mod(n, two) odd = Equal(r, one)"
NOTHING = "Optional<type = float[]>()"

MODELS = {
    "known positions": f"""{KNOWN} u = SequenceInsert(s, w, last) v = SequenceErase(u, zero)
        t = SequenceErase(v) {JOIN}""",
    "known, at": f"{KNOWN} y = SequenceAt(s, k)",
    "known and alike, at": "m = Neg(x) s = SequenceConstruct(x, m, m) y = SequenceAt(s, k)",
    "of different ranks": "m = ReduceSum<keepdims=0>(x) s = SequenceConstruct(x, m, x) y = SequenceAt(s, k)",
    "known, insert": f"{KNOWN} z = Abs(x) t = SequenceInsert(s, z, k) {JOIN}",
    "known, erase": f"{KNOWN} t = SequenceErase(s, k) {JOIN}",
    "ragged, at": f"{RAGGED} y = SequenceAt(s, k)",
    "ragged, insert": f"{RAGGED} t = SequenceInsert(s, x, k) {JOIN}",
    "ragged, erase": f"{RAGGED} t = SequenceErase(s, k) {JOIN}",
    "ragged, length": f"{RAGGED} l = SequenceLength(s) y = Cast<to=1>(l)",
    "joined": f"{ALIKE} y = ConcatFromSequence<axis=-2>(s)",
    "stacked first": f"{ALIKE} y = ConcatFromSequence<axis=0, new_axis=1>(s)",
    "stacked last": f"{ALIKE} y = ConcatFromSequence<axis=-1, new_axis=1>(s)",
    "read back in the loop": "e = SequenceConstruct(x) "
    + loop(f"before = SequenceAt(old, last) item = Add(before, x) {APPEND}")
    + " y = ConcatFromSequence<axis=1, new_axis=1>(s)",
    "rank grows in the loop": "e = SequenceConstruct(x) "
    + loop(f"before = SequenceAt(old, last) item = Unsqueeze(before, first) {APPEND}")
    + " y = SequenceAt(s, k)",
    "appended to on some trips": "e = SequenceEmpty() "
    + loop(
        f"{SCALED} r = Mod(i, two) even = Equal(r, zero) "
        + branch("next", "even", "p = SequenceInsert(old, item)", "q = Identity(old)")
    )
    + " y = ConcatFromSequence<axis=0>(s)",
    "chosen": f"{KNOWN} {IS_ODD} "
    + branch("t", "odd", "p = SequenceErase(s)", "q = SequenceConstruct(w)")
    + JOIN,
    "a fault in the other branch": "e = SequenceEmpty() never = Less(n, zero) "
    + branch("y", "never", "p = SequenceAt(e, zero)", "q = Neg(x)", "float[]"),
    "rows": "s = SplitToSequence<keepdims=0>(x) y = SequenceAt(s, k)",
    "rows, as PyTorch unbinds": "s = SplitToSequence<keepdims=0>(x, one) y = SequenceAt(s, k)",
    "parts that keep their axis": "s = SplitToSequence<axis=1, keepdims=0>(x, parts) y = SequenceAt(s, zero)",
    "columns": "s = SplitToSequence<axis=-1>(x) t = SequenceErase(s, k) " + JOIN,
    "chunks": "s = SplitToSequence<axis=1>(x, two) y = SequenceAt(s, last)",
    "chunks of a given size": "s = SplitToSequence<axis=1>(x, n) y = SequenceAt(s, last)",
    "parts": "s = SplitToSequence<axis=1>(x, parts) y = SequenceAt(s, k)",
    "a given number of parts": """r = Range(zero, n, one) is = Less(r, two) c = Cast<to=7>(is) z = Mul(c, two)
        s = SplitToSequence<axis=1>(x, z) t = SequenceErase(s, k) """
    + JOIN,
    "rows in a loop": "rows = SplitToSequence<keepdims=0>(x) e = SequenceAt(rows, zero) "
    + loop("row = SequenceAt(rows, i) h = Tanh(old) next = Add(h, row)", kind="float[]")
    + " y = Identity(s)",
    "mapped": f"""{RAGGED} top = ReduceMax<keepdims=0>(x) u, v = SequenceMap(s, top, s)
        <body = each (float[] g, float[] h, float[] l) => (float[] p, float[] q) {{
            p = Add(g, h) q = Concat<axis=1>(p, l, x) }}>
        z = SequenceAt(u, k) t = SequenceInsert(v, z) {JOIN}""",
    "optional tensor": f"{IS_ODD} "
    + branch("o", "odd", "p = Optional(x)", f"q = {NOTHING}", "optional(float[])")
    + " has = OptionalHasElement(o) "
    + branch("y", "has", "p = OptionalGetElement(o)", "q = Neg(x)", "float[]"),
    "optional state": f"e = {NOTHING} "
    + loop(
        "has = OptionalHasElement(old) "
        + branch("h", "has", "g = OptionalGetElement(old) p = Add(g, x)", "q = Abs(x)", "float[]")
        + " next = Optional(h)",
        kind="optional(float[])",
    )
    + " y = OptionalGetElement(s)",
    "optional sequence": "e = Optional<type = seq(float[])>() "
    + loop(
        "has = OptionalHasElement(old) "
        + branch("h", "has", "g = OptionalGetElement(old) p = SequenceInsert(g, x)", "q = SequenceEmpty()")
        + " next = Optional(h)",
        kind="optional(seq(float[]))",
    )
    + f" t = OptionalGetElement(s) {JOIN}",
}


def model(folder, nodes, x=ANY_SIZE, y="float[]"):
    return parsed(folder, 18, f"g ({x} x, int64 n, int64 k) => ({y} y) {{ {nodes} }}", NUMBERS | LISTS)


def feed(n, k):
    return {"x": RANDOM.normal(size=(4, 4)).astype(np.float32), "n": np.array(n), "k": np.array(k)}


@pytest.mark.parametrize("x", [ANY_SIZE, "float[4,4]"])
@pytest.mark.parametrize("name", MODELS)
def test_it_gives_what_onnx_runtime_does(name, x, tmp_path):
    path = model(tmp_path, MODELS[name], x)
    for inputs in feed(3, 1), feed(4, -1), feed(3, -3):
        (actual,), (expected,) = graft_run(path, inputs, tmp_path), reference(path, inputs)
        np.testing.assert_allclose(actual, expected, atol=1e-5, strict=True)


@pytest.mark.parametrize(
    ("name", "n", "k"), [("ragged, length", 0, 0), ("ragged, insert", 0, 0), ("known, insert", 0, 3)]
)
def test_the_ends_of_the_ranges(name, n, k, tmp_path):
    path, inputs = model(tmp_path, MODELS[name]), feed(n, k)
    assert_close(graft_run(path, inputs, tmp_path), reference(path, inputs), 0)


@pytest.mark.parametrize(
    ("name", "n", "k", "operator"),
    [
        ("known, at", 1, 3, "SequenceAt"),
        ("ragged, at", 2, -3, "SequenceAt"),
        ("ragged, insert", 2, 3, "SequenceInsert"),
        ("ragged, insert", 2, -3, "SequenceInsert"),
        ("ragged, erase", 2, 2, "SequenceErase"),
        ("joined", 0, 0, "ConcatFromSequence"),
        ("stacked first", 0, 0, "ConcatFromSequence"),
        ("chunks of a given size", 0, 0, "SplitToSequence"),
        ("a given number of parts", 1, 0, "SplitToSequence"),
        ("optional state", 0, 0, "OptionalGetElement"),
        ("optional sequence", 0, 0, "OptionalGetElement"),
    ],
)
def test_a_run_that_asks_for_what_is_not_there_fails(name, n, k, operator, tmp_path):
    assert_refused(
        graft("run", model(tmp_path, MODELS[name]), *run_arguments(feed(n, k), tmp_path)), 1, operator
    )


def test_items_of_different_sizes_cannot_be_stacked(tmp_path):
    path = model(tmp_path, f"{RAGGED} y = ConcatFromSequence<axis=0, new_axis=1>(s)")
    assert_refused(graft("run", path, *run_arguments(feed(3, 0), tmp_path)), 1, "ConcatFromSequence")


def test_sequences_cannot_enter_or_leave_a_model(tmp_path):
    path = model(tmp_path, "y = SequenceConstruct(x)", y="seq(float[])")
    assert_refused(graft("run", path), 1, "output 'y'", "sequence")
    path = model(tmp_path, "y = SequenceAt(x, k)", x="seq(float[])")
    assert_refused(graft("run", path), 1, "'SequenceAt' on a sequence that")


def test_an_optional_output_is_what_it_holds(tmp_path):
    path, inputs = model(tmp_path, "m = Neg(x) y = Optional(m)", y="optional(float[])"), feed(0, 0)
    assert_close(graft_run(path, inputs, tmp_path), reference(path, inputs), 0)


def test_opt_keeps_them_and_checks_them(tmp_path):
    nodes = (
        f"z = Identity(x) n3 = Add(one, two) {RAGGED.replace('(n,', '(n3,')} t = SequenceInsert(s, z) {JOIN}"
    )
    path, target = model(tmp_path, nodes), tmp_path / "out.onnx"
    check = graft_json("opt", path, "-o", target, "--check")["check"]
    assert check["complete"], check["message"]
    assert "SequenceInsert" in [node.op_type for node in onnx.load(target).graph.node]
    other = model(tmp_path, nodes.replace("(s, z)", "(s, z, zero)"))
    assert graft_json("compare", target, target)["complete"]
    assert graft("compare", other, target).returncode == 1


@pytest.mark.parametrize("number", range(1, 9))
def test_the_onnx_packages_own_models(number, tmp_path):
    folder = Path(onnx.__file__).parent / f"backend/test/data/simple/test_sequence_model{number}"
    graph = onnx.load(folder / "model.onnx").graph

    def stored(kind, index):
        return numpy_helper.to_array(onnx.load_tensor(folder / f"test_data_set_0/{kind}_{index}.pb"))

    defaults = {tensor.name for tensor in graph.initializer}
    names = [value.name for value in graph.input if value.name not in defaults]
    inputs = {name: stored("input", index) for index, name in enumerate(names)}
    assert_close(graft_run(folder / "model.onnx", inputs, tmp_path), [stored("output", 0)], 0)

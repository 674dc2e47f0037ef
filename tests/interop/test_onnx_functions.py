"""Model-local functions, which `graft opt` and `graft run` inline."""

import numpy as np
import onnx
import pytest
from judge import assert_close, graft, graft_json, graft_run, operators, reference

FEED = {"x": np.linspace(-2, 2, 6, dtype=np.float32).reshape(2, 3)}
LEAK = "F<a, b: float = 0.5>(p) => (q) { t = LeakyRelu<alpha: float=@a>(p) q = Elu<alpha: float=@b>(t) }"


def with_functions(folder, nodes, *functions, opset=17, function_opset=17):
    header = f'<domain: "local", opset_import: ["": {function_opset}, "local": 1]>'
    text = f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]>'
    text += f" g (float[n,3] x) => (float[?,?] y) {{ {nodes} }}"
    onnx.save(
        onnx.parser.parse_model(text + "".join(f" {header} {one}" for one in functions)), folder / "in.onnx"
    )
    return folder / "in.onnx"


def optimised(source, *options):
    target = source.with_name("out.onnx")
    graft_json("opt", source, "-o", target, *options)
    return target


@pytest.mark.parametrize(
    ("nodes", "functions"),
    [
        ("t = local.F<a=0.3, b=2.0>(x) y = local.F<a=0.7>(t)", [LEAK]),
        ("y = local.F(x)", [LEAK]),
        ("y = local.G<c=0.4>(x)", [LEAK, "G<c>(q) => (p) { t = local.F<a: float=@c>(q) p = Add(t, q) }"]),
        ("a, b = local.F(x) y = Sub(a, b)", ["F(p) => (q, r) { q = Relu(p) r = Sin(q) }"]),
        ("a, y = local.F(x)", ["F(p) => (q, r) { q = Relu(p) r = Sin(p) }"]),
        (
            'k = Constant<value=float{1}>() a = local.F(x, "", k) y = local.F(a)',
            ["F(p, low, high) => (q) { q = Clip(p, low, high) }"],
        ),
        (
            "y = local.F<w=float[3]{1,2,3}>(x)",
            ["F<w>(p) => (q) { k = Constant<value: tensor=@w>() q = Mul(p, k) }"],
        ),
        (
            "t = local.F<a=0.2>(x) y = local.F<a=0.6>(t)",
            [
                "F<a>(p) => (q) { s = ReduceMax<keepdims=0>(p) c = Cast<to=9>(s) q = If(c) <"
                " then_branch = yes () => (float[?,?] t) { t = LeakyRelu<alpha: float=@a>(p) },"
                " else_branch = no () => (float[?,?] e) { e = Elu<alpha: float=@a>(p) }> }"
            ],
        ),
        (
            'k = Constant<value=int64{2}>() y = Loop(k, "", x) <body = step (int64 i, bool go, float[?,3] v)'
            " => (bool on, float[?,3] w) { on = Identity(go) w = local.F<a=0.5>(v) }>",
            [LEAK],
        ),
    ],
)
def test_a_call_becomes_its_nodes(tmp_path, nodes, functions):
    source = with_functions(tmp_path, nodes, *functions)
    target = optimised(source)
    model = onnx.load(target)
    onnx.checker.check_model(model, full_check=True)
    assert not model.functions
    assert not {"F", "G"} & set(operators(model.graph))
    expected = reference(source, FEED)
    assert_close(reference(target, FEED), expected, 1e-6)
    assert_close(graft_run(source, FEED, tmp_path), expected, 1e-5)


def test_shapes_pass_through_a_call(tmp_path):
    nodes = "t = local.F(x) s = Shape<start=1>(t) k = Cast<to=1>(s) y = Mul(t, k)"
    assert "Shape" not in operators(onnx.load(optimised(with_functions(tmp_path, nodes, LEAK))).graph)


def test_inlined_nodes_are_raised(tmp_path):
    source = with_functions(tmp_path, "y = local.F(x)", "F(p) => (q) { q = ReduceMean<axes=[1]>(p) }")
    target = optimised(source, "--opset", 21)
    onnx.checker.check_model(target, full_check=True)
    assert_close(reference(target, FEED), reference(source, FEED), 1e-6)


def test_overloads_are_told_apart(tmp_path):
    bodies = ["F(p) => (q) { q = Sin(p) }", "F(p) => (q) { q = Cos(p) }"]
    source = with_functions(tmp_path, "y = local.F(x)", *bodies)
    model = onnx.load(source)
    model.functions[1].overload = model.graph.node[0].overload = "second"
    onnx.save(model, source)
    assert operators(onnx.load(optimised(source)).graph) == {"Cos": 1}


def test_a_function_that_would_change_its_meaning_stays(tmp_path):
    function = "F(p) => (q) { q = Softmax<axis=0>(p) }"
    source = with_functions(tmp_path, "y = local.F(x)", function, function_opset=11)
    assert onnx.load(optimised(source)) == onnx.load(source)


def test_a_function_that_calls_itself_is_refused(tmp_path):
    source = with_functions(tmp_path, "y = local.F(x)", "F(p) => (q) { t = local.F(p) q = local.F(t) }")
    result = graft("opt", source, "-o", tmp_path / "out.onnx")
    assert result.returncode == 1
    assert "function 'F' calls itself" in result.stderr


@pytest.mark.parametrize(("opset", "warns"), [(6, True), (29, False), (30, True)])
def test_an_unknown_opset_is_warned_of(tmp_path, opset, warns):
    source = with_functions(tmp_path, "y = Relu(x)", opset=opset)
    result = graft("opt", source, "-o", tmp_path / "out.onnx")
    assert result.returncode == 0
    assert (f"has opset {opset}" in result.stderr) == warns

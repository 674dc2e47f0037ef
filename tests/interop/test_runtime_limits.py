"""What graft knows of the opsets that ONNX Runtime cannot load, held against the installed one."""

import re
from pathlib import Path

import onnx
import onnxruntime
import pytest
from judge import graft, graft_json, parsed
from node_tests import node_tests
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema, get_all_opkernel_def

TABLE = (Path(__file__).parents[2] / "include/graft/formats/onnx/detail/runtime_gaps.hpp").read_text()
GAPS = {name: int(last) for name, last in re.findall(r'\{"(\w+)", (\d+)\}', TABLE)}
NEWEST = int(re.search(r"runtime_newest_opset = (\d+)", TABLE)[1])


def loads(model, opset=None):
    if opset:
        model.opset_import[0].version = opset
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), options)
    except Exception:
        return False
    return True


def last_opsets_with_kernels():
    """Of operators whose newest definition has none. A kernel's open range covers one version."""
    versions, kernels = {}, {}
    for schema in get_all_operator_schema():
        if not schema.domain and not schema.deprecated:
            versions.setdefault(schema.name, []).append(schema.since_version)
    for kernel in get_all_opkernel_def():
        if kernel.provider == "CPUExecutionProvider" and not kernel.domain:
            kernels[kernel.op_name] = max(kernels.get(kernel.op_name, 0), kernel.version_range[0])
    later = {name: [v for v in versions.get(name, []) if v > first] for name, first in kernels.items()}
    return {name: min(newer) - 1 for name, newer in later.items() if newer}


def is_function(name):
    schema = onnx.defs.has(name, NEWEST, "") and onnx.defs.get_schema(name, NEWEST)
    return schema and (schema.has_function or schema.has_context_dependent_function)


def test_the_table_is_that_of_the_installed_runtime(tmp_path):
    assert f'"ONNX Runtime {onnxruntime.__version__.rpartition(".")[0]}"' in TABLE
    relu = onnx.load(parsed(tmp_path, 17, "g (float[2] x) => (float[2] y) { y = Relu(x) }"))
    assert loads(relu, NEWEST) and not loads(relu, NEWEST + 1)

    gaps = {name: last for name, last in last_opsets_with_kernels().items() if not is_function(name)}
    # It may expand a function instead, so only loading one tells.
    tried = set()
    for model in (onnx.load(test / "model.onnx") for test in node_tests()):
        name = model.graph.node[0].op_type
        if len(model.graph.node) == 1 and name not in tried and is_function(name):
            first = min(v for v in range(7, 30) if onnx.defs.has(name, v, ""))
            if opsets := [opset for opset in range(first, NEWEST + 1) if loads(model, opset)]:
                tried.add(name)
                gaps |= {name: opsets[-1]} if opsets[-1] < NEWEST else {}
    assert len(tried) > 30
    assert gaps == GAPS


def raised(path, opset):
    """Whether the result loads, and the warnings."""
    target = path.with_name("out.onnx")
    result = graft("opt", path, "-o", target, "--opset", opset, "--passes", "none")
    assert result.returncode == 0, result.stderr
    return loads(onnx.load(target)), result.stderr.splitlines()


def graph_of(nodes):
    return f"""g (float[2,2] x, bool c) => (float[2,2] y) <float s = {{2}}, int8 z = {{0}}, uint8 u = {{0}}>
        {{ {nodes} }}"""


IN_BODY = """y = If(c) <then_branch = t () => (float[2,2] p) { p = Bernoulli(x) },
                        else_branch = e () => (float[2,2] q) { q = Relu(x) }>"""
FUNCTION = '<domain: "acme", opset_import: ["": 15]> F (p) => (q) { q = RandomUniformLike(p) }'


@pytest.mark.parametrize(
    ("graph", "culprit", "highest"),
    [
        (graph_of("y = RandomNormalLike(x)"), "RandomNormalLike", 21),
        (graph_of(IN_BODY), "Bernoulli", 21),
        (graph_of("y = acme.F(x)") + FUNCTION, "RandomUniformLike", 21),
        (
            graph_of("q = QuantizeLinear(x, s, u) d = DequantizeLinear(q, s, u) y = Transpose(d)"),
            "Quantize",
            27,
        ),
        (graph_of("y = Relu(x)"), "no opset 29", 28),
    ],
    ids=["plain", "body", "function", "quantised", "newest"],
)
def test_raising_too_far_warns(graph, culprit, highest, tmp_path):
    path = parsed(tmp_path, 15, graph)
    assert raised(path, highest) == (True, [])
    is_loadable, (warning,) = raised(path, highest + 1)
    assert not is_loadable and culprit in warning and warning.endswith(f" {highest}")


def test_moving_dequantised_i8_warns_unless_it_is_quantised_again(tmp_path):
    moved = "q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)  t = Transpose(d)"
    path = parsed(tmp_path, 15, graph_of(f"{moved}  y = Relu(t)"))
    assert raised(path, 20) == (True, [])
    # The fault is in a step of the optimiser that only some processors take.
    assert "DequantizeLinear of i8" in raised(path, 21)[1][0]
    path = parsed(
        tmp_path, 15, graph_of(f"{moved}  r = QuantizeLinear(t, s, z)  y = DequantizeLinear(r, s, z)")
    )
    assert raised(path, 21) == (True, [])


def test_the_summary_advises_only_opsets_that_load(tmp_path):
    swish = "g = Sigmoid(r)  w = Mul(r, g)  h = HardSigmoid<alpha = 0.16666667>(w)  y = Mul(w, h)"
    for first, advised in ("Relu", {14, 24}), ("RandomNormalLike", {14}):
        path = parsed(tmp_path, 13, graph_of(f"r = {first}(x)  {swish}"))
        assert set(graft_json("opt", path, "-o", tmp_path / "out.onnx")["needs_opset"].values()) == advised

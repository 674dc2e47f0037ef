"""Runs one catalogue pass over a small graph, and has another runtime judge the result.

    @fires("ClampFusion", layers=["Clamp"])
    def test_a_minimum_of_a_maximum():
        return ops.minimum(ops.maximum(parameter([2, 3]), constant(0)), constant(6))

A test gives its graph as OpenVINO outputs (one or a list), an `openvino.Model`, `Xml`, `Onnx` or `Recipe`.
To let an expectation vary with pytest's parameters, it gives `Case(graph, layers=..., ...)`, which takes
the same keywords as the decorators. Where several passes share a test, the decorator takes a list of names
and the test has an argument `name`.
"""

import functools
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx
import openvino as ov
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from judge import graft_json, operators, parsed, reference
from openvino import opset1

# For each pass: the tests in which it fires, those in which it must not, and why OpenVINO cannot judge one.
FIRING, DECLINING, UNJUDGED = defaultdict(list), defaultdict(list), {}

CORE = ov.Core()
CPU_SETTINGS = {
    "INFERENCE_PRECISION_HINT": "f32",
    "EXECUTION_MODE_HINT": "ACCURACY",
    "INFERENCE_NUM_THREADS": 1,
}


def parameter(shape, dtype=np.float32, name=None):
    """-1 is a dynamic size."""
    return opset1.parameter(shape, dtype, name=name)


def constant(value, dtype=np.float32):
    array = np.array(value, dtype)
    return opset1.constant(array) if array.size else ov.op.Constant(ov.Tensor(array))


def integers(value):
    return constant(value, np.int64)


def weights(*shape, low=-1.0, high=1.0, seed=0, dtype=np.float32):
    return constant(np.random.default_rng([seed, *shape]).uniform(low, high, shape), dtype)


@dataclass
class Xml:
    """IR as text, for what the `openvino` package cannot build."""

    text: str
    weights: bytes = b""


@dataclass
class Onnx:
    """A graph in ONNX's text syntax."""

    text: str
    opset: int = 21
    weights: dict = field(default_factory=dict)


@dataclass
class Recipe:
    text: str


class Case:
    def __init__(self, graph, **expectations):
        self.graph, self.expectations = graph, expectations


def seeded(ports, given):
    """Reals are in -4..4, integers in 1..4, and a dynamic size is 3. `given` holds arrays, or None."""
    random = np.random.default_rng(7)
    feed = []
    for index, (shape, dtype) in enumerate(ports):
        sizes = [3 if size < 0 else size for size in shape]
        real = np.issubdtype(dtype, np.floating)
        drawn = random.uniform(-4, 4, sizes) if real else random.integers(1, 5, sizes)
        chosen = given[index] if index < len(given) else None
        feed.append(
            np.array((drawn % 2 if dtype == np.bool_ else drawn) if chosen is None else chosen, dtype)
        )
    return feed


class OpenvinoFile:
    format = "OpenVINO"

    def __init__(self, path):
        self.path = path

    def layers(self, kind=None):
        """The main graph's `<layer>` elements, or those of one type."""
        found = ElementTree.parse(self.path).findall("layers/layer")
        return [layer for layer in found if kind in (None, layer.get("type"))]

    def attributes(self, kind):
        """Of the only layer of this type."""
        (layer,) = self.layers(kind)
        return {} if layer.find("data") is None else layer.find("data").attrib

    def census(self, expected=()):
        """Types, but "Gather-7" where `expected` names versions of that type."""
        versioned = {name.split("-")[0] for name in expected if "-" in name}
        names = ((layer.get("type"), layer.get("version").removeprefix("opset")) for layer in self.layers())
        return Counter(
            f"{kind}-{version}" if kind in versioned else kind
            for kind, version in names
            if kind not in ("Parameter", "Const", "Result")
        )

    def model(self):
        return CORE.read_model(self.path)

    def run(self, given=(), as_written=False):
        """`as_written` takes OpenVINO's reference kernels, layer by layer, and so none of its own passes."""
        model = self.model()
        ports = [
            (
                [d.get_length() if d.is_static else -1 for d in port.partial_shape],
                port.element_type.to_dtype(),
            )
            for port in model.inputs
        ]
        if as_written:
            results = [ov.Tensor(port.element_type, [0]) for port in model.outputs]
            assert model.evaluate(results, [ov.Tensor(value) for value in seeded(ports, given)])
            return [result.data.copy() for result in results]
        compiled = CORE.compile_model(model, "CPU", CPU_SETTINGS)
        results = compiled(seeded(ports, given))
        return [results[port] for port in compiled.outputs]


class OnnxFile:
    format = "ONNX"

    def __init__(self, path):
        self.path = path

    def model(self):
        return onnx.load(self.path)

    def census(self, expected=()):
        return operators(self.model().graph) - Counter(Constant=10**6)

    def run(self, given=()):
        onnx.checker.check_model(self.path, full_check=True)
        inputs = self.model().graph.input
        kinds = [value.type.tensor_type for value in inputs]
        ports = [
            (
                [d.dim_value or -1 for d in kind.shape.dim],
                onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type),
            )
            for kind in kinds
        ]
        return reference(self.path, dict(zip((v.name for v in inputs), seeded(ports, given), strict=True)))


class TfliteFile:
    format = "TFLite"

    def __init__(self, path):
        self.path = path

    def model(self):
        resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        return Interpreter(model_path=str(self.path), experimental_op_resolver_type=resolver)

    def census(self, expected=()):
        return Counter(operator["op_name"] for operator in self.model()._get_ops_details())

    def run(self, given=()):
        session = self.model()
        session.allocate_tensors()
        inputs = session.get_input_details()
        for port, value in zip(
            inputs, seeded([(p["shape"], p["dtype"]) for p in inputs], given), strict=True
        ):
            session.set_tensor(port["index"], value)
        session.invoke()
        return [session.get_tensor(port["index"]) for port in session.get_output_details()]


def saved(graph, folder):
    if isinstance(graph, Onnx):
        return OnnxFile(parsed(folder, graph.opset, graph.text, graph.weights))
    if isinstance(graph, Recipe):
        (folder / "model.recipe").write_text(graph.text)
        graft_json("cook", folder / "model.recipe", "-o", folder / "model.tflite")
        return TfliteFile(folder / "model.tflite")
    path = folder / "model.xml"
    if isinstance(graph, Xml):
        path.write_text(graph.text)
        path.with_suffix(".bin").write_bytes(graph.weights)
    else:
        ov.serialize(graph if isinstance(graph, ov.Model) else model_of(graph), path)
    return OpenvinoFile(path)


def model_of(outputs):
    """Its parameters are in the order that they were made in."""
    outputs = list(outputs) if isinstance(outputs, list | tuple) else [outputs]
    ports = [port for out in outputs for port in (out.outputs() if isinstance(out, ov.Node) else [out])]
    pending, seen = [port.get_node() for port in ports], {}
    while pending:
        node = pending.pop()
        if node.get_instance_id() not in seen:
            seen[node.get_instance_id()] = node
            pending += [value.get_node() for value in node.input_values()]
    return ov.Model(ports, [node for _, node in sorted(seen.items()) if node.get_type_name() == "Parameter"])


def assert_same(after, before, tolerance):
    for got, wanted in zip(after, before, strict=True):
        if np.issubdtype(wanted.dtype, np.floating):
            assert np.isfinite(wanted).any() or wanted.size == 0, "the original gives no numbers"
            scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
            np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance * float(scale), strict=True)
        else:
            np.testing.assert_array_equal(got, wanted, strict=True)


def optimised(before, passes, options):
    after = type(before)(before.path.with_stem("after"))
    return after, graft_json("opt", before.path, "-o", after.path, "--passes", ",".join(passes), *options)


@functools.cache
def synopses():
    return graft_json("passes")["catalogue"]


def check_firing(
    name,
    before,
    *,
    layers,
    count=None,
    first=(),
    then=(),
    options=(),
    inputs=(),
    tolerance=1e-5,
    compare=None,
    inspect=None,
    evaluated=True,
    unjudged=None,
    as_written=False,
):
    """
    layers: all of the result's layers but Parameter, Const and Result, in any order
    count: how often the pass fires, if that matters
    first, then: passes to run before and after it
    options: more arguments for `graft opt`
    inputs: arrays for the judge, in the parameters' order
    tolerance: as a share of each output's largest element
    compare: replaces the comparison, given the outputs after and before
    inspect: asserts more about the saved file, given its OpenvinoFile, OnnxFile or TfliteFile
    evaluated: False where `--check` must differ, since its random inputs break the pass's assumption
    unjudged: why the runtime cannot run the graph, which leaves `--check` alone
    as_written: where OpenVINO's own version of the pass has the flaw, and would spoil the original
    """
    assert evaluated or not unjudged
    after, summary = optimised(before, [*first, name, *then], [*options, *(["--check"] if evaluated else [])])
    assert name in summary["passes"], "the pass did not fire"
    assert synopses()[name]["formats"] == "all" or before.format in synopses()[name]["formats"]
    assert count in (None, summary["passes"][name])
    assert not evaluated or summary["check"]["complete"], summary["check"]["message"]
    assert after.census(layers) == Counter(layers)
    if inspect:
        inspect(after)
    if unjudged:
        return
    results = after.run(inputs), before.run(inputs, as_written=True) if as_written else before.run(inputs)
    if compare:
        compare(*results)
    else:
        assert_same(*results, tolerance)


def check_declining(name, before, *, first=(), options=(), inspect=None):
    after, summary = optimised(before, [*first, name], options)
    assert name not in summary["passes"]
    assert all(earlier in summary["passes"] for earlier in first), "the graph is not the one that was meant"
    if not first:
        assert after.census() == before.census()
    if inspect:
        inspect(after)


def catalogue_test(check, register, names, **expectations):
    def decorate(build):
        for name in [names] if isinstance(names, str) else names:
            register[name].append(build.__name__)
            if expectations.get("unjudged"):
                UNJUDGED[name] = expectations["unjudged"]

        @functools.wraps(build)
        def test(**arguments):
            case = build(**arguments)
            case = case if isinstance(case, Case) else Case(case)
            name = names if isinstance(names, str) else arguments["name"]
            with tempfile.TemporaryDirectory() as folder:
                check(name, saved(case.graph, Path(folder)), **(expectations | case.expectations))

        return test if isinstance(names, str) else pytest.mark.parametrize("name", names)(test)

    return decorate


def fires(name, **expectations):
    """The keywords are those of `check_firing`."""
    return catalogue_test(check_firing, FIRING, name, **expectations)


def declines(name, **expectations):
    """The keywords are those of `check_declining`."""
    return catalogue_test(check_declining, DECLINING, name, **expectations)

"""How far each converted file is from its source.

In a quantised model one rounding changes all that follows, so each of its layers is cut out, converted by
itself, and given the source's own inputs to it.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import onnx
import onnx.utils
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from catalogue.harness import CORE
from conversion import run
from files import Feed, convert, feed_for, print_header, print_row

Case = tuple[Path, Feed]
FORMATS = {"onnx": "ONNX", "tflite": "TFLite", "circle": "Circle", "xml": "OpenVINO IR"}
LAYERS = {"Conv", "Gemm", "MatMul", "Add", "MaxPool", "AveragePool", "GlobalAveragePool"}


def onnx_layers(source: Path, feed: Feed, folder: Path) -> Iterator[Case]:
    model = onnx.shape_inference.infer_shapes(onnx.load(source))
    giver = {name: node for node in model.graph.node for name in node.output}
    extractor = onnx.utils.Extractor(model)
    layers = []
    for node in model.graph.node:
        layer = giver.get(node.input[0]) if node.op_type == "QuantizeLinear" else None
        if layer and layer.op_type in LAYERS:
            stored = [giver[name].input[0] for name in layer.input if name in giver]
            layers.append((list(dict.fromkeys(name for name in stored if name in giver)), node.output[0]))
    if not layers:
        return
    wanted = sorted({name for inputs, _ in layers for name in inputs})
    onnx.save(extractor.extract_model(list(feed), wanted), folder / "values.onnx")
    values = run(folder / "values.onnx", feed)
    for inputs, output in layers:
        onnx.save(extractor.extract_model(inputs, [output]), folder / "layer.onnx")
        yield folder / "layer.onnx", {name: values[name] for name in inputs}


def tflite_layers(source: Path, feed: Feed, folder: Path) -> Iterator[Case]:
    session = Interpreter(str(source), experimental_preserve_all_tensors=True)
    session.allocate_tensors()
    for port in session.get_input_details():
        session.set_tensor(port["index"], feed[port["name"]])
    session.invoke()
    model = schema.ModelT.InitFromPackedBuf(source.read_bytes())
    graph, model.signatureDefs, model.metadata = model.subgraphs[0], None, None
    computed = {*graph.inputs, *(index for operator in graph.operators for index in operator.outputs)}
    for operator in list(graph.operators):
        if graph.tensors[operator.outputs[0]].type not in (schema.TensorType.INT8, schema.TensorType.UINT8):
            continue
        if any(graph.tensors[index].isVariable for index in operator.inputs if index >= 0):
            continue
        inputs = [index for index in operator.inputs if index in computed]
        graph.operators, graph.inputs, graph.outputs = (
            [operator],
            list(dict.fromkeys(inputs)),
            operator.outputs,
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        (folder / "layer.tflite").write_bytes(builder.Output())
        yield (
            folder / "layer.tflite",
            {graph.tensors[i].name.decode(): session.get_tensor(i) for i in graph.inputs},
        )


def difference(got: Any, wanted: Any) -> float:
    """In levels, or as a share of the largest float."""
    if (got.shape, got.dtype) != (wanted.shape, wanted.dtype):
        return np.inf
    scale = np.abs(wanted).max() if wanted.dtype.kind == "f" else 1
    return float(np.abs(got.astype(float) - wanted).max() / scale)


def first_state(path: Path, feed: Feed) -> Feed:
    """Zeros for the inputs that were a TFLite model's variables. In ONNX those have defaults."""
    if path.suffix == ".tflite":
        details = Interpreter(str(path)).get_input_details()[len(feed) :]
        return {port["name"]: np.zeros(port["shape"], port["dtype"]) for port in details}
    ports = CORE.read_model(path).inputs[len(feed) :] if path.suffix == ".xml" else []
    return {port.any_name: np.zeros(port.shape, port.element_type.to_dtype()) for port in ports}


def differences(source: Path, feed: Feed, folder: Path) -> dict[str, list[float]]:
    """For each other format: there, and back."""
    own = source.suffix[1:]
    expected = list(run(source, feed).values())
    found = {}
    for extension in [each for each in FORMATS if each != own and (own, each) != ("tflite", "circle")]:
        there = convert(source, folder / f"there.{extension}")
        files = [there, convert(there, folder / f"back.{own}")]
        results = [run(path, feed | first_state(path, feed)).values() for path in files]
        found[extension] = [max(map(difference, outputs, expected)) for outputs in results]
    return found


def print_accuracy(models: list[Path], folder: Path) -> None:
    print_header("Difference there / back", *FORMATS.values())
    for model in models:
        try:
            feed = feed_for(model)
            rows = {model.stem: [differences(model, feed, folder)]}
            layers = (onnx_layers if model.suffix == ".onnx" else tflite_layers)(model, feed, folder)
            if results := [differences(*case, folder) for case in layers]:
                rows[f"{model.stem}, the worst of {len(results)} layers, in levels"] = results
        except (RuntimeError, ValueError) as error:
            print_row(model.stem, " ".join(str(error).split())[:200], "", "", "")
            continue
        for name, results in rows.items():
            worst = {key: np.max([each[key] for each in results], axis=0) for key in results[0]}
            print_row(name, *(" / ".join(f"{x:.2g}" for x in worst.get(key, [])) for key in FORMATS))

"""Tiny files of each kind, and ways to run the command on them."""

import os
import subprocess
from xml.sax.saxutils import quoteattr

import numpy as np
import onnx
from judge import reference

SIZE = 512

TABLE = """<header>
gemm-version, [1,0,0]
ip-type, gpu
</header>
<heuristics-table>
0, g78, 4, f32, best-performance, static, gemm-type, [m,n,k,b]
</heuristics-table>
<heuristic, 0>
b, 0, var, r_mn, <, num, 1234.5, 1, 2
l, 1, gemm-type, native
l, 2, gemm-type, reshaped
</heuristic>
"""

RECIPE = """operand { name: "x" shape { dim: 2 } }
operand { name: "w" shape { dim: 2 } filler { tag: "explicit" arg: ["1234.5", "-0.25"] } }
operand { name: "y" shape { dim: 2 } }
operation { type: "Add" input: ["x", "w"] output: "y" add_options { activation: NONE } }
input: "x"
output: "y"
"""


def command(*arguments, before=(), environment=None, **options):
    """Decoding is strict, so whatever is printed must be UTF-8."""
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    line = [*before, os.path.abspath(os.environ["GRAFT"]), *map(str, arguments)]
    return subprocess.run(line, encoding="utf-8", env=os.environ | (environment or {}), **options)


def printed(*arguments, **options):
    result = command(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def copy(source, target, **options):
    return command("opt", source, "-o", target, "--passes", "none", **options)


def assert_one_line(result, *parts, status=1):
    assert result.returncode == status, result.stderr
    (line,) = result.stderr.splitlines()
    for part in parts:
        assert str(part) in line, line


def compiled_preload(folder, source):
    """The environment that loads this C++ into the command before it starts."""
    library = folder / "preload.so"
    line = [os.environ.get("CXX", "c++"), "-shared", "-fPIC", "-x", "c++", "-", "-o", library, "-ldl"]
    subprocess.run(line, input=source.encode(), check=True)
    return {"LD_PRELOAD": str(library)}


def listing(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


class OnnxPair:
    """`operator` of the input and `weight`, which lies in a second file."""

    name, weights = "model.onnx", "model.onnx.data"

    @classmethod
    def save(cls, folder, operator="Add", weight=2):
        model = onnx.parser.parse_model(
            f"""<ir_version: 8, opset_import: ["": 17]>
            g (float[{SIZE}] x) => (float[{SIZE}] y) {{ y = {operator}(x, w) }}"""
        )
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.full(SIZE, weight, np.float32), "w"))
        folder.mkdir(parents=True, exist_ok=True)
        onnx.save(model, folder / cls.name, save_as_external_data=True, location=cls.weights)
        return folder / cls.name

    @staticmethod
    def meaning(path):
        """The result for an input of 10."""
        return reference(path, {"x": np.full(SIZE, 10, np.float32)})[0][-1]


class OpenvinoPair:
    name, weights = "model.xml", "model.bin"

    @classmethod
    def save(cls, folder, operator="Add", weight=2, label="sum"):
        port = '<port id="{}" precision="FP32"><dim>' + str(SIZE) + "</dim></port>"
        data = f'element_type="f32" shape="{SIZE}"'
        text = f"""<?xml version="1.0"?><net name="g" version="11"><layers>
          <layer id="0" name="x" type="Parameter" version="opset1">
            <data {data}/><output>{port.format(0)}</output></layer>
          <layer id="1" name="w" type="Const" version="opset1">
            <data {data} offset="0" size="{4 * SIZE}"/><output>{port.format(0)}</output></layer>
          <layer id="2" name={quoteattr(label)} type="{operator.replace("Sub", "Subtract")}" version="opset1">
            <input>{port.format(0)}{port.format(1)}</input><output>{port.format(2)}</output></layer>
          <layer id="3" name="elu" type="Elu" version="opset1">
            <data alpha="0.25"/><input>{port.format(0)}</input><output>{port.format(1)}</output></layer>
          <layer id="4" name="y" type="Result" version="opset1"><input>{port.format(0)}</input></layer>
        </layers><edges>
          <edge from-layer="0" from-port="0" to-layer="2" to-port="0"/>
          <edge from-layer="1" from-port="0" to-layer="2" to-port="1"/>
          <edge from-layer="2" from-port="2" to-layer="3" to-port="0"/>
          <edge from-layer="3" from-port="1" to-layer="4" to-port="0"/>
        </edges></net>"""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / cls.name).write_bytes(text.encode(errors="surrogateescape"))
        (folder / cls.weights).write_bytes(np.full(SIZE, weight, np.float32).tobytes())
        return folder / cls.name

    @staticmethod
    def operations(path):
        import openvino

        return openvino.Core().read_model(path).get_ordered_ops()

    @classmethod
    def meaning(cls, path):
        operations = {operation.get_type_name(): operation for operation in cls.operations(path)}
        weight = operations["Constant"].data[-1]
        return 10 + weight if "Add" in operations else 10 - weight


PAIRS = [OnnxPair, OpenvinoPair]


def cached(pair, cache, subfolder="", shared=()):
    """A model as huggingface_hub lays it out. The `shared` files lie in the store of all repositories."""
    repository = cache / "models--acme--net"
    snapshot = repository / "snapshots" / "0123" / subfolder
    pair.save(snapshot)
    for number, name in enumerate([pair.name, pair.weights]):
        places = [snapshot / name, repository / "blobs" / f"etag{number}"]
        if name in shared:
            places.append(cache / "blobs" / f"{number}f" / f"hash{number}")
        for link, target in zip(places, places[1:], strict=False):
            target.parent.mkdir(parents=True, exist_ok=True)
            link.rename(target)
            link.symlink_to(os.path.relpath(target, link.parent))
    if shared:
        (cache / "blobs" / ".huggingface-shared-blobs").write_text("1\n")
    return snapshot / pair.name


def one_of_each(folder):
    """Sound inputs for every subcommand."""
    OnnxPair.save(folder)
    OpenvinoPair.save(folder)
    (folder / "model.recipe").write_text(RECIPE)
    (folder / "table.mlgo").write_text(TABLE)
    (folder / "shapes.csv").write_text("4,4,4\n")
    np.save(folder / "x.npy", np.ones(SIZE, np.float32))
    printed("cook", "model.recipe", "-o", "model.tflite", cwd=folder)
    return folder

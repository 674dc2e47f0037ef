"""What follows a TFLite file's FlatBuffer, or lies beside the file, goes with it."""

import io
import os
import shutil
import struct
import subprocess
import zipfile

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.compiled_model import CompiledModel
from flatbuffers import flexbuffers
from judge import assert_refused, graft, graft_json
from tflite_graphs import (
    NEEDLESS,
    add_operator,
    call,
    checked,
    graph,
    integers,
    metadata_of,
    optimized,
    packed,
    saved,
    tensor,
    unpacked,
    with_metadata,
)

# Folding makes this one larger, and NEEDLESS smaller.
GROWING = graph(
    tensor("x", [3000]),
    tensor("k", [3], values=[1, 2, 3]),
    integers("times", [1000]),
    *map(tensor, "ty"),
    call("Tile", "k times", "t"),
    call("Add", "x t", "y", "add_options {}"),
)
RESIZED = pytest.mark.parametrize("recipe", [NEEDLESS, GROWING], ids=["shrinking", "growing"])
PROGRAM = bytes(range(256))
FILES = {"labels.txt": b"cat\ndog\n", "vocabulary.txt": b"a"}


def with_custom_operators(recipe, code, *all_options):
    model = unpacked(recipe)
    for options in all_options:
        add_operator(model, "CUSTOM", [0], []).customOptions = list(options)
        model.operatorCodes[-1].customCode = code
    return packed(model)


def dispatch_options(offset, size, width):
    builder = flexbuffers.Builder()
    with builder.Map():
        for key, value in ("bytecode_offset", offset), ("bytecode_size", size):
            builder.Key(key)
            builder.UInt(value, width)
        builder.Key("name")
        builder.String("partition")
    return builder.Finish()


def programs_in(path):
    listed = [operator.customOptions for operator in unpacked(path).subgraphs[0].operators]
    maps = [flexbuffers.Loads(bytes(options)) for options in listed if options is not None]
    assert all(each["name"] == "partition" and each["bytecode_offset"] % 256 == 0 for each in maps)
    return [path.read_bytes()[each["bytecode_offset"] :][: each["bytecode_size"]] for each in maps]


@RESIZED
@pytest.mark.parametrize("width", [2, 8])
def test_programs_for_an_npu_move_with_their_offsets(tmp_path, recipe, width):
    options = [
        dispatch_options(offset, size, width) for offset, size in [(4096, 256), (4352, 9), (4096, 256)]
    ]
    data = with_custom_operators(recipe, "DISPATCH_OP", *options).ljust(4096, b"\0") + PROGRAM + bytes(9)
    path = saved(tmp_path, data)
    for passes in ["--passes", "none"], []:
        graft_json("opt", path, "-o", path, *passes)
        assert programs_in(path) == [PROGRAM, bytes(9), PROGRAM]
        assert path.read_bytes().count(PROGRAM) == 1
    assert "the program of a DISPATCH_OP" in graft("uncook", path, "-o", "-").stderr
    assert_refused(graft("opt", saved(tmp_path, data[:-1]), "-o", path), 1, "cut short", "DISPATCH_OP")


@RESIZED
def test_unknown_bytes_at_the_end_stay_there(tmp_path, recipe):
    path = saved(tmp_path, packed(unpacked(recipe)) + PROGRAM)
    assert optimized(path, "--passes", "none").read_bytes() == path.read_bytes()
    assert checked(path).read_bytes().endswith(PROGRAM)
    assert "unknown bytes" in graft("uncook", path, "-o", "-").stderr


def test_unknown_bytes_that_an_operator_may_point_to_never_move(tmp_path):
    path = saved(tmp_path, with_custom_operators(NEEDLESS, "acme", b"at 4096").ljust(4096, b"\0") + PROGRAM)
    assert optimized(path).read_bytes()[4096:] == PROGRAM
    path = saved(tmp_path, with_custom_operators(GROWING, "acme", b"at 4096").ljust(4096, b"\0") + PROGRAM)
    assert_refused(graft("opt", path, "-o", path), 1, "unknown bytes", "the options of 'acme'")


def with_archive(data, comment=b""):
    stream = io.BytesIO(data)
    with zipfile.ZipFile(stream, "a") as archive:
        archive.comment = comment
        for name, text in FILES.items():
            archive.writestr(name, text)
    return stream.getvalue()


@RESIZED
@pytest.mark.parametrize("form", ["comment", "padded", "spaced", "joined", "zip64", "after weights"])
def test_an_attached_archive_survives_in_any_form(tmp_path, monkeypatch, recipe, form):
    data = saved(tmp_path, recipe + "ext_offset: true" * (form == "after weights")).read_bytes()
    if form == "zip64":
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 4)
    data = {
        "padded": with_archive(data, b"v1") + bytes(7),
        "spaced": with_archive(data + bytes(100), b"v1"),
        "joined": data + with_archive(b"", b"v1"),
    }.get(form, with_archive(data, b"v1"))
    monkeypatch.undo()
    result = checked(saved(tmp_path, data)).read_bytes()
    with zipfile.ZipFile(io.BytesIO(result)) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == FILES
        assert archive.comment == b"v1"
    # Python's reader forgives offsets that are all wrong alike, and others do not.
    (directory,) = struct.unpack_from("<I", result, result.rindex(b"PK\5\6") + 16)
    assert result[directory:].startswith(b"PK\1\2")
    assert "ZIP archive" in graft("uncook", tmp_path / "model.tflite", "-o", "-").stderr


def test_metadata_stays_inside_when_weights_leave_the_flatbuffer(tmp_path):
    """The weights are a hole in the file, and the output is read only as far as the FlatBuffer goes."""
    size = 1950 << 20
    model = with_metadata(graph(tensor("x"), tensor("w", [size], "UINT8"), outputs="x w"), notes=b"kept")
    model.buffers[model.subgraphs[0].tensors[1].buffer].data = list(b"mark")
    data = bytearray(packed(model))
    # The vector is replaced by one at the end of the file, where it can be as long as it likes.
    buffer = schema.Model.GetRootAs(data).Buffers(model.subgraphs[0].tensors[1].buffer)._tab
    field = buffer.Pos + buffer.Offset(4)
    struct.pack_into("<I", data, field, len(data) - field)
    path = saved(tmp_path, bytes(data) + struct.pack("<I", size) + b"mark")
    os.truncate(path, len(data) + 4 + size)
    (tmp_path / "out.tflite").symlink_to("/dev/stdout")
    command = [os.environ["GRAFT"], "opt", path, "-o", tmp_path / "out.tflite", "--passes", "none"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        head = process.stdout.read(4096)
        process.kill()
    result = saved(tmp_path, head, "head.tflite")
    assert metadata_of(result) == {"notes": b"kept", "buffer_location": b"outside flatbuffers"}
    model = unpacked(result)
    outside = model.buffers[model.subgraphs[0].tensors[1].buffer]
    assert (outside.size, head[outside.offset :][:4]) == (size, b"mark")


def test_cooking_keeps_metadata_inside(tmp_path):
    path = saved(tmp_path, NEEDLESS + 'ext_offset: true metadata { name: "notes" data: "kept" }')
    assert metadata_of(path) == {"notes": b"kept"}


def with_external_weights(folder, name, values):
    """y = x + values"""
    model = unpacked(graph(*(tensor(each, [4]) for each in "xwy"), call("Add", "x w", "y", "add_options {}")))
    model.subgraphs[0].tensors[1].externalBuffer, model.subgraphs[0].tensors[1].buffer = 1, 0
    model.externalBufferGroups = [
        schema.ExternalBufferGroupT(name=""),
        schema.ExternalBufferGroupT(name=name),
    ]
    model.externalBuffers = [schema.ExternalBufferT(id=1, group=1, offset=64, length=16)]
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(bytes(64) + np.float32(values).tobytes())
    return saved(folder, model)


def added_to_zeros(path):
    model = CompiledModel.from_file(str(path))
    inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
    inputs[0].write(np.zeros(4, np.float32))
    model.run_by_index(0, inputs, outputs)
    return list(outputs[0].read(4, np.float32))


@pytest.mark.parametrize("name", ["weights.bin", "data/weights.bin"])
def test_external_buffers_go_with_the_model_and_replace_no_other_s(tmp_path, name):
    (tmp_path / "out").mkdir()
    cases = {"a": [1, 2, 3, 4], "b": [5, 6, 7, 8]}
    for case, values in cases.items():
        path = with_external_weights(tmp_path / case, name, values)
        assert added_to_zeros(optimized(path)) == values
        assert len(list(path.parent.rglob("*.bin"))) == 1
        for _ in range(2):
            graft_json("opt", path, "-o", tmp_path / "out" / f"{case}.tflite")
        shutil.rmtree(path.parent)
    assert {case: added_to_zeros(tmp_path / "out" / f"{case}.tflite") for case in cases} == cases
    assert len(list((tmp_path / "out").iterdir())) == 4

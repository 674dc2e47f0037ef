"""A name stays text wherever it is written."""

import json
import subprocess
from xml.etree import ElementTree

import pytest
from onnx import TensorProto, helper
from specimens import RECIPE, TABLE, OpenvinoPair, assert_one_line, command, copy, printed

# Each with how it is shown to a reader. \udcff stands for the byte 0xff.
NAMES = {
    "markup": ("\"]; <b>&amp; {a|b} ]]> '", None),
    "backslashes": ("\\N \\n \\", None),
    "scripts": ("é 日本語 שלום 👩‍🔧", None),
    "controls": ("a\r\t\x1b[31m\x7f\u2028z", r"a\x0d\x09\x1b[31m\x7f\xe2\x80\xa8z"),
    "not UTF-8": ("é\udcff\udcc3", r"é\xff\xc3"),
    "long": ("é" * 20_000, None),
}
each_name = pytest.mark.parametrize(
    ("name", "shown"), [(name, shown or name) for name, shown in NAMES.values()], ids=NAMES
)


def raw(name):
    return name.encode(errors="surrogateescape")


def named_model(folder, name, operator="Relu"):
    """Its input, that input's size and its node have the name. The protobuf package insists on UTF-8."""
    stand_in = "@" * len(raw(name))
    ports = [[helper.make_tensor_value_info(port, TensorProto.FLOAT, [stand_in])] for port in (stand_in, "y")]
    graph = helper.make_graph([helper.make_node(operator, [stand_in], ["y"], stand_in)], "g", *ports)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    (folder / "model.onnx").write_bytes(model.SerializeToString().replace(stand_in.encode(), raw(name)))
    return folder / "model.onnx"


def type_of(size):
    return 'f32["{}"]'.format(size.replace('"', '""'))


def drawn(source):
    """The text of each node and cluster, as Graphviz draws it."""
    result = subprocess.run(["dot", "-Tsvg"], input=source.encode(), capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")
    groups = ElementTree.fromstring(result.stdout).findall("{*}g/{*}g")
    labels = (group.findall("{*}text") for group in groups if group.get("class") != "edge")
    return ["".join(line.text for line in lines) for lines in labels]


@each_name
def test_graphviz_draws_the_names_in_a_model(name, shown, tmp_path):
    labels = drawn(printed("show", named_model(tmp_path, name), "--dot"))
    assert sorted(labels) == [f"Parameter{shown}{type_of(shown)}", f"Relu{shown}{type_of(shown)}", "return y"]


@pytest.mark.parametrize("kind", ["backslashes", "scripts", "not UTF-8"])
def test_graphviz_draws_the_device_of_a_table(kind, tmp_path):
    name, shown = NAMES[kind]
    (tmp_path / "table.mlgo").write_bytes(raw(TABLE.replace("g78", f'a"&{name}z')))
    assert f'a"&{shown or name}z f32 gemm-type' in drawn(
        printed("mlgo", "check", tmp_path / "table.mlgo", "--dot")
    )


@each_name
def test_a_listing_and_an_error_keep_their_lines(name, shown, tmp_path):
    plain = printed("show", named_model(tmp_path, "plain")).splitlines()
    lines = printed("show", named_model(tmp_path, name + "\n")).splitlines()
    escaped = shown + r"\x0a"
    assert len(lines) == len(plain) and f"input    {escaped}: {type_of(escaped)}" in lines
    assert_one_line(command("run", named_model(tmp_path, name + "\n", "Unknown")), shown[:20])
    assert_one_line(command("show", name[:20] + "\n.onnx"), shown[:10], r"\x0a.onnx: cannot read")


@each_name
def test_json_holds_the_name(name, shown, tmp_path):
    model, text = named_model(tmp_path, name + "\n"), raw(name + "\n").decode(errors="replace")
    assert json.loads(printed("show", model, "--json"))["inputs"][0]["name"] == text
    summary = json.loads(printed("run", model, "--profile", "--json", "--trace", tmp_path / "trace"))
    (event,) = json.loads((tmp_path / "trace").read_bytes())["traceEvents"]
    assert summary["profile"][0]["name"] == event["args"]["node"] == text


@pytest.mark.parametrize("kind", sorted(set(NAMES) - {"not UTF-8"}))
def test_openvino_reads_the_name_back(kind, tmp_path):
    name = NAMES[kind][0] + "\n"
    assert copy(OpenvinoPair.save(tmp_path, label=name), tmp_path / "out.xml").returncode == 0
    assert name in [operation.friendly_name for operation in OpenvinoPair.operations(tmp_path / "out.xml")]


@each_name
def test_a_recipe_gives_the_name_back(name, shown, tmp_path):
    spelled = "".join(f"\\x{byte:02x}" for byte in raw(name + "\0\n#"))
    printed("cook", "-", "-o", "first.tflite", cwd=tmp_path, input=RECIPE.replace('"x"', f'"{spelled}"'))
    recipe = printed("uncook", tmp_path / "first.tflite", "-o", "-")
    printed("cook", "-", "-o", "second.tflite", cwd=tmp_path, input=recipe)
    first = (tmp_path / "first.tflite").read_bytes()
    assert raw(name + "\0\n#") in first and (tmp_path / "second.tflite").read_bytes() == first


@pytest.mark.parametrize("name", ["class", "co_await", "xor", "graft", "main", "__x", "2d", "a;b", "é", ""])
def test_a_header_is_not_written_with_a_name_that_would_not_compile(name, tmp_path):
    (tmp_path / "table.mlgo").write_text(TABLE)
    result = command("mlgo", "embed", "table.mlgo", "-o", "out.hpp", "--name", name, cwd=tmp_path)
    assert_one_line(result, f"--name: '{name}'", status=2)
    assert not (tmp_path / "out.hpp").exists()

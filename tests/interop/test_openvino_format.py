"""IR files that are old, edited, damaged or hard to write, judged by the `openvino` package."""

from xml.etree import ElementTree

import numpy as np
import openvino as ov
import pytest
from catalogue.harness import (
    Xml,
    assert_same,
    integers,
    parameter,
    saved,
    weights,
)
from judge import graft, graft_json, graft_run
from openvino import opset13 as ops
from openvino_judge import (
    assert_graft_computes,
    copied,
    element,
    hard_swish,
    interface,
    rewritten,
    versioned_layers,
)

PORT = '<port id="{}" precision="FP32"><dim>2</dim></port>'
OLD = f"""<?xml version="1.0" ?>
<net name="old" version="10"><layers>
  <layer id="9" name="out" type="Result" version="opset1"><input>{PORT.format(0)}</input></layer>
  <layer id="7" name="sum" type="add" version="opset5"><data PrimitivesPriority="cpu:ref"/>
    <input>{PORT.format(5)}{PORT.format(3)}</input><output>{PORT.format(1)}</output></layer>
  <layer id="3" name="x" type="Parameter" version="opset1"><data shape=" 2" element_type="f32"/>
    <output>{PORT.format(0)}</output></layer>
  <layer id="4" name="c" type="Const" version="opset1">
    <data element_type="f32" shape="2" offset="1" size="8"/>
    <output>{PORT.format(1)}</output></layer>
  <layer id="5" name="sine" type="Sin" version="opset1">
    <input>{PORT.format(0)}</input><output>{PORT.format(1)}</output></layer>
</layers><edges>
  <edge from-layer="3" from-port="0" to-layer="5" to-port="0"/>
  <edge from-layer="5" from-port="1" to-layer="7" to-port="5"/>
  <edge from-layer="4" from-port="1" to-layer="7" to-port="3"/>
  <edge from-layer="7" from-port="1" to-layer="9" to-port="0"/>
</edges>
<meta_data><MO_version value="2021.4"/><cli_parameters><batch value="1"/></cli_parameters></meta_data>
</net>"""


def old_file(folder, text=OLD, addend=(1, 2)):
    return saved(Xml(text, b"?" + np.float32(addend).tobytes()), folder)


def test_version_10_with_layers_out_of_order_and_misaligned_weights(tmp_path):
    before = old_file(tmp_path)
    after, _ = rewritten(before, "--check")
    assert ElementTree.parse(after.path).getroot().get("version") == "10"
    assert element(after, "meta_data") == element(before, "meta_data")
    assert after.attributes("Add")["PrimitivesPriority"] == "cpu:ref"
    assert_same(after.run(), before.run(), 0)
    assert_graft_computes(before, before.run())


def test_in_version_10_an_output_keeps_its_layers_name(tmp_path):
    before = old_file(tmp_path, addend=(0, 0))
    after, _ = rewritten(before)
    assert [layer.get("name") for layer in after.layers() if layer.get("type") in ("Sin", "Add")] == ["sum"]
    assert interface(after) == interface(before)


def test_mean_images_move_with_the_weights(tmp_path):
    mean = '<pre-process><channel id="0"><mean offset="5" size="4"/></channel></pre-process></net>'
    after, _ = rewritten(old_file(tmp_path, OLD.replace("</net>", mean)))
    start = int(ElementTree.parse(after.path).find("pre-process/channel/mean").get("offset"))
    assert after.path.with_suffix(".bin").read_bytes()[start : start + 4] == np.float32(2).tobytes()


def test_a_custom_layer_keeps_all_that_it_has(tmp_path):
    custom = 'type="Twist" version="acme" flavour="mint"><data turns="1, 2"/>'
    custom += '<rt_info><attribute name="k" version="3" a="b"/></rt_info><more x="y"/>'
    before = old_file(tmp_path, OLD.replace('type="Sin" version="opset1">', custom))
    after, _ = rewritten(before)
    (old,), (new,) = before.layers("Twist"), after.layers("Twist")
    assert new.attrib | {"id": ""} == old.attrib | {"id": ""}
    for path in "data", "rt_info/attribute", "more", "output/port":
        assert new.find(path).attrib == old.find(path).attrib


def test_a_layer_that_could_not_be_written_as_its_node_type_is_passed_through(tmp_path):
    before = saved(ops.pad(parameter([4]), [1], [1], "edge"), tmp_path)
    before.path.write_text(before.path.read_text().replace('"edge"', '"wrap"'))
    assert rewritten(before)[0].attributes("Pad") == {"pad_mode": "wrap"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</net>", "", "not XML, or cut off"),
        ("net", "html", "not OpenVINO IR"),
        ('version="10"', 'version="7"', "versions 10 and 11, and this is 7"),
        ('offset="1"', 'offset="2"', "Const 'c': its 8 bytes at offset 2 lie outside the .bin"),
        ('offset="1"', f'offset="{2**63 - 1}"', "lie outside the .bin"),
        ('size="8"', 'size="4"', "Const 'c': a tensor of f32[2] takes 8 bytes"),
        ('shape="2" offset', 'shape="?" offset', "Const 'c': a constant cannot have shape"),
        ('shape=" 2"', 'shape="two"', "Parameter 'x': a size must be an integer"),
        ('shape=" 2"', 'shape="3"', "add 'sum': shapes [3] and [2] do not broadcast"),
        ('layer id="5"', 'layer id="4"', "Sin 'sine': another layer has id 4"),
        ('from-layer="3"', 'from-layer="33"', "no layer has that id"),
        ('to-port="3"', 'to-port="4"', "add 'sum': an edge names input port '4'"),
        ('to-port="3"', 'to-port="5"', "add 'sum': two edges lead to input 0"),
        ('<edge from-layer="4"', '<gone from-layer="4"', "add 'sum': no edge leads to input 1"),
        ('from-layer="3" from-port="0"', 'from-layer="7" from-port="1"', "part of a cycle"),
        ('type="Sin"', 'type="Gather"', "Gather 'sine': input 2 is missing"),
        (
            'type="Sin" version="opset1">',
            'type="Elu" version="opset1"><data alpha="x"/>',
            "alpha must be a number",
        ),
        ('type="Sin" version="opset1"', 'type="If" version="opset8"', "If 'sine': it has no then_body"),
    ],
)
def test_a_bad_file_gets_one_line(old, new, message, tmp_path):
    path = old_file(tmp_path, OLD.replace(old, new)).path
    result = graft("opt", path, "-o", tmp_path / "after.xml")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr and str(path) in result.stderr
    assert sorted(file.name for file in tmp_path.iterdir()) == ["model.bin", "model.xml"]


def test_bodies_nested_too_deep_are_refused(tmp_path):
    graph = "<layers/>"
    for _ in range(70):
        graph = f"""<layers><layer id="0" type="If" version="opset8">
            <then_port_map/><then_body>{graph}</then_body></layer></layers>"""
    result = graft("show", saved(Xml(f'<net version="11">{graph}</net>'), tmp_path).path)
    assert result.returncode == 1 and "nested more than 64 deep" in result.stderr


def test_the_weights_are_needed_only_by_constants(tmp_path):
    for graph, status in (ops.relu(parameter([2])), 0), (ops.add(parameter([2]), weights(2)), 1):
        path = saved(graph, tmp_path).path
        path.with_suffix(".bin").unlink()
        result = graft("show", path)
        assert (result.returncode, "model.bin" in result.stderr) == (status, bool(status))


def test_a_model_can_be_written_over_itself(tmp_path):
    file = saved(ops.matmul(hard_swish(parameter([2, 300])), weights(300, 300), False, False), tmp_path)
    expected = file.run()
    assert graft("opt", file.path, "-o", file.path).returncode == 0
    assert versioned_layers(file) == {"HSwish-4": 1, "MatMul-1": 1}
    assert_same(file.run(), expected, 1e-6)


@pytest.mark.parametrize(("blocked", "other"), [("after.bin", "after.xml"), ("after.xml", "after.bin")])
def test_neither_file_changes_if_one_cannot_be_written(blocked, other, tmp_path):
    (tmp_path / blocked).mkdir()
    (tmp_path / other).write_text("old")
    result = graft("opt", old_file(tmp_path).path, "-o", tmp_path / "after.xml")
    assert result.returncode == 1 and blocked in result.stderr
    assert (tmp_path / other).read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 4


def test_a_long_chain_listed_backwards(tmp_path):
    length = 30_000
    ports = {"Parameter": "<output>{0}</output>", "Result": "<input>{0}</input>"}
    layers, edges = [], []
    for index, kind in enumerate(["Parameter", *["Sin"] * length, "Result"]):
        wiring = ports.get(kind, "<input>{0}</input><output>{0}</output>").format(PORT.format(0))
        layers.append(f'<layer id="{index}" name="n" type="{kind}" version="opset1">{wiring}</layer>')
        edges.append(f'<edge from-layer="{index - 1}" from-port="0" to-layer="{index}" to-port="0"/>')
    text = (
        f"<net version='11'><layers>{''.join(layers[::-1])}</layers><edges>{''.join(edges[1:])}</edges></net>"
    )
    after, summary = rewritten(saved(Xml(text), tmp_path), "--passes", "none")
    assert summary["nodes_after"] == length
    assert len({layer.get("name") for layer in after.layers()}) == length + 2


@pytest.mark.parametrize("opset", [ov.opset1, ov.opset7, ov.opset8])
def test_a_gather_keeps_the_version_that_decides_what_a_negative_index_does(opset, tmp_path):
    before = saved(opset.gather(parameter([3, 2]), integers([-1, 0]), integers(0)), tmp_path)
    assert_same(copied(before).run(), before.run(), 0)


def test_a_fusion_sees_through_compressed_numbers(tmp_path):
    x = parameter([2, 8], name="x")
    model = ov.Model(hard_swish(ops.matmul(x, weights(8, 8), False, False)), [x])
    before = saved(model, tmp_path)
    ov.save_model(model, before.path)
    assert before.census()["Convert"] == 3
    after, _ = rewritten(before)
    assert after.census() == {"Convert": 1, "MatMul": 1, "HSwish": 1}
    assert_same(after.run(), before.run(), 1e-6)


@pytest.mark.parametrize(
    ("sizes", "allowed"), [("1..2", range(1, 3)), ("40..50", range(40, 51)), ("9..", range(9, 99))]
)
def test_made_up_inputs_keep_to_the_declared_range(sizes, allowed, tmp_path):
    """The slices are as long as each other only within the range."""
    x = parameter(ov.PartialShape(f"[{sizes}]"), name="x")
    first, last = (ops.slice(x, [0], [end], [1]) for end in (allowed[0], allowed[-1]))
    fitted = ops.reshape(first, integers([allowed[0]]), False)
    before = saved([fitted, ops.concat([ops.unsqueeze(v, integers([0])) for v in (x, last)], 0)], tmp_path)
    check = rewritten(before, "--check")[1]["check"]
    assert check["complete"] and "at 2 input sizes" in check["message"]
    assert len(graft_run(before.path, {}, tmp_path)[1][0]) in allowed


@pytest.mark.parametrize(
    "encoded",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("<layers>", "<!-- edited --><layers><!-- <layer/> -->").encode(),
    ],
    ids=["byte order mark", "CRLF", "UTF-16", "comments"],
)
def test_a_file_that_an_editor_has_saved_with_markup_in_its_names(encoded, tmp_path):
    x = parameter([2], name='<in> & "put" é')
    y = ops.add(x, weights(2), name="a<b>&amp;'c'")
    y.output(0).set_names({"y, <z> ]]>", "日本"})
    before = saved(y, tmp_path)
    expected = before.run(), interface(before)
    before.path.write_bytes(encoded(before.path.read_text(encoding="utf-8")))
    after, _ = rewritten(before)
    assert_same(after.run(), expected[0], 0)
    assert interface(after) == expected[1]
    assert [layer.get("name") for layer in after.layers("Add")] == ["a<b>&amp;'c'"]


@pytest.mark.parametrize("extension", [".bin", ".BIN"])
def test_upper_case_extensions(extension, tmp_path):
    before = saved(ops.add(parameter([2]), weights(2)), tmp_path)
    expected = before.run()
    before.path.with_suffix(".bin").rename(tmp_path / f"OLD{extension}")
    graft_json("opt", before.path.rename(tmp_path / "OLD.XML"), "-o", before.path)
    assert_same(before.run(), expected, 0)

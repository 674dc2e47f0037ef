"""Whatever an IR file holds is written back or refused, and what it declares is not taken on trust."""

import re
from xml.etree import ElementTree

import numpy as np
import openvino as ov
import pytest
from catalogue.harness import assert_same, constant, integers, parameter, saved, weights
from judge import graft, graft_run
from openvino import opset1 as v1
from openvino import opset13 as ops
from openvino_judge import assert_graft_computes, copied, interface, rewritten, versioned_layers
from test_openvino_bodies import branching, looping


def edited(file, change):
    tree = ElementTree.parse(file.path)
    change(tree.getroot())
    tree.write(file.path)
    return file


def note(element, mark):
    notes = element.find("rt_info")
    notes = ElementTree.SubElement(element, "rt_info") if notes is None else notes
    ElementTree.SubElement(notes, "user_data", name="note", value=mark)


def mark_everything(net):
    """Puts a mark of its own, such as `<mark7>`, in every place that can take one."""
    marks = (f"mark{number}." for number in range(10**6))
    for graph in [net, *(e for e in net.iter() if e.tag.endswith("body"))]:
        graph.set("maker", next(marks))
        note(graph, next(marks))
    for layer in net.iter("layer"):
        layer.attrib |= {"name": next(marks), "vendor": next(marks)}
        layer.attrib.pop("output_names", None)
        data = layer.find("data")
        (ElementTree.SubElement(layer, "data") if data is None else data).set("hint", next(marks))
        ElementTree.SubElement(layer, "extra", value=next(marks))
        note(layer, next(marks))
        for port in layer.findall("*/port"):
            port.set("colour", next(marks))
            note(port, next(marks))
        for port in layer.findall("output/port"):
            port.set("names", f"{next(marks)},{next(marks)}")


def places_of_marks(file):
    """Each mark, with the type of its layer and the path to it from there."""
    found = set()

    def visit(element, path):
        path = (element.get("type"),) if element.tag == "layer" else (*path, element.tag)
        found.update((m, *path, k) for k, v in element.attrib.items() for m in re.findall(r"mark\d+\.", v))
        for child in element:
            visit(child, path)

    visit(ElementTree.parse(file.path).getroot(), ())
    return found


def image():
    return parameter([1, 4, 5, 5])


def if_model():
    inputs = parameter([], bool), parameter([1, 2]), parameter([1, 2])
    return ov.Model(branching(*inputs), list(inputs))


def loop_of(state, step, declared=None):
    """Three trips. It gives the last state, and the sum of each trip's."""
    carried = parameter(declared or state.get_output_partial_shape(0))
    following = step(carried)
    total = ops.unsqueeze(ops.reduce_sum(carried, integers([0, 1])), integers([0]))
    body = ov.Model([constant(True, bool), total, following], [carried])
    loop = ops.loop(integers(3), constant(True, bool))
    loop.set_function(body)
    loop.set_special_body_ports([-1, 0])
    loop.set_merged_input(carried, state.output(0), following.output(0))
    outputs = [
        loop.get_concatenated_slices(total.output(0), 0, 1, 1, -1, 0),
        loop.get_iter_value(following.output(0)),
    ]
    loop.validate_and_infer_types()
    return outputs


GRAPHS = {
    "elementwise": lambda: ops.add(ops.sin(image()), weights(4, 1, 1)),
    "unused outputs": lambda: ops.split(image(), integers(1), 4).output(2),
    "unused indices": lambda: ops.topk(image(), integers(2), 1, "max", "value").output(0),
    "pool": lambda: ov.opset8.max_pool(image(), [1, 1], [1, 1], [0, 0], [0, 0], [2, 2]).output(0),
    "order": lambda: ops.transpose(image(), integers([0, 2, 3, 1])),
    "pads": lambda: ops.pad(image(), integers([0, 0, 1, 1]), integers([0, 0, 2, 2]), "edge"),
    "open length": lambda: ops.variadic_split(image(), integers(1), integers([1, -1])).output(1),
    "groups": lambda: ops.group_convolution(image(), weights(2, 1, 2, 3, 3), [1, 1], [0, 0], [0, 0], [1, 1]),
    "unknown layer": lambda: v1.grn(image(), 0.5),
    "unknown layer's unused output": lambda: ops.unique(image()).output(0),
    "If": if_model,
    "Loop": lambda: loop_of(parameter([1, 2]), ops.sin),
    "Loop's unused output": lambda: loop_of(parameter([1, 2]), ops.sin)[0],
    "Loop that is kept whole": lambda: looping(True),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_every_detail_is_written_back(name, tmp_path):
    before = edited(saved(GRAPHS[name](), tmp_path), mark_everything)
    after = copied(before)
    assert places_of_marks(before) - places_of_marks(after) == set()
    assert_same(after.run(), before.run(), 0)


def test_details_outlast_the_passes(tmp_path):
    x = ops.convolution(image(), weights(2, 4, 3, 3), [1, 1], [0, 0], [0, 0], [1, 1])
    before = edited(
        saved(ops.split(ops.multiply(x, constant(2)), integers(1), 2).output(0), tmp_path), mark_everything
    )
    after, _ = rewritten(before)
    assert versioned_layers(after) == {"Convolution-1": 1, "Split-1": 1}
    assert after.attributes("Convolution")["hint"] == before.attributes("Convolution")["hint"]
    assert {place for place in places_of_marks(before) if place[1] == "Split"} <= places_of_marks(after)


def test_the_precision_of_a_type_that_graft_lacks(tmp_path):
    packed = ov.op.Constant(ov.Type.nf4, ov.Shape([4]), [0.0, 1.0, -1.0, 0.0])
    after = copied(saved(ops.add(parameter([4]), ops.convert(packed, np.float32)), tmp_path))
    assert after.layers("Const")[0].find("output/port").get("precision") == "NF4"


def test_blobs_move_with_the_weights(tmp_path):
    def add_blob(net):
        blobs = ElementTree.SubElement(net.find("layers/layer[@type='GRN']"), "blobs")
        ElementTree.SubElement(blobs, "custom", offset="16", size="4")

    before = edited(saved(v1.grn(ops.add(image(), weights(4, 1, 1)), 0.5), tmp_path), add_blob)
    with open(before.path.with_suffix(".bin"), "ab") as file:
        file.write(b"blob")
    after, _ = rewritten(before)
    start = int(after.layers("GRN")[0].find("blobs/custom").get("offset"))
    assert after.path.with_suffix(".bin").read_bytes()[start : start + 4] == b"blob"


@pytest.mark.parametrize(
    "path", ["edges/edge", "layers", "layers/layer/input", "layers/layer/output/port/dim"]
)
def test_what_cannot_be_kept_is_refused(path, tmp_path):
    before = edited(
        saved(ops.sin(parameter([2], name="x")), tmp_path), lambda net: net.find(path).set("a", "b")
    )
    message = graft("opt", before.path, "-o", tmp_path / "out.xml").stderr
    assert f"the attribute 'a' of <{path.split('/')[-1]}> would be lost" in message
    assert not (tmp_path / "out.xml").exists()
    assert_graft_computes(before, before.run())


@pytest.mark.parametrize("name", ["x", "alias"])
def test_any_tensor_name_names_an_input(name, tmp_path):
    x = parameter([-1], name="x")
    x.output(0).set_names({"x", "alias"})
    before = saved(ops.relu(x), tmp_path)
    assert interface(rewritten(before, f"--input-shape={name}=2")[0])[0][0][2] == "[2]"
    assert graft_run(before.path, {name: np.float32([-1, 2])}, tmp_path)[0].tolist() == [0, 2]


def open_the_batch(net):
    """As people do by hand, which leaves every port as it was."""
    data = net.find("layers/layer[@type='Parameter']/data")
    data.set("shape", "?" + data.get("shape")[1:])


def widen_the_batch(net):
    net.find("layers/layer[@type='Parameter']/data").set("shape", "3,4")


def shrink_the_output(net):
    net.find("layers/layer[@type='GRN']/output/port/dim").text = "1"


def turned(x):
    """With a first size of 1 the Transpose is a Reshape, and the sizes are constants."""
    return [ops.transpose(x, integers([1, 0])), ops.shape_of(x)]


@pytest.mark.parametrize(
    ("batch", "change"), [(1, open_the_batch), (1, widen_the_batch), (3, shrink_the_output)]
)
def test_stale_ports_of_an_unknown_layer_are_no_proof(batch, change, tmp_path):
    before = edited(saved(turned(v1.grn(parameter([batch, 4]), 0.5)), tmp_path), change)
    once, _ = rewritten(before)
    assert_same(once.run(), before.run(), 0)
    assert_same(rewritten(once)[0].run(), before.run(), 0)


def test_ports_that_agree_with_inference_are_believed(tmp_path):
    after, _ = rewritten(saved(turned(v1.grn(parameter([1, 4]), 0.5)), tmp_path))
    assert versioned_layers(after) == {"GRN-1": 1, "Reshape-1": 1}


def test_a_stale_parameter_of_a_body_is_no_proof(tmp_path):
    def scaled_by_batch(x):
        return ops.multiply(x, ops.convert(ops.gather(ops.shape_of(x), integers(0), integers(0)), np.float32))

    before = edited(saved(loop_of(parameter([1, 4], name="x"), scaled_by_batch), tmp_path), widen_the_batch)
    assert_same(rewritten(before)[0].run(), before.run(), 0)
    assert_graft_computes(before, before.run())


def test_a_state_may_outgrow_its_declaration(tmp_path):
    def grown(x):
        return ops.concat([x, ops.convert(ops.unsqueeze(ops.shape_of(x), integers([0])), np.float32)], 0)

    def declare_first_trip(net):
        net.find("layers/layer/body/layers/layer[@type='Parameter']/data").set("shape", "1,2")

    before = saved(loop_of(parameter([1, 2], name="x"), grown, [-1, 2]), tmp_path)
    expected = before.run()
    edited(before, declare_first_trip)
    assert_same(rewritten(before)[0].run(), expected, 0)
    assert_graft_computes(before, expected)


def test_a_refusal_gives_each_cause(tmp_path):
    x = parameter([2, 3], name="x")
    turned_by_input = ops.transpose(x, parameter([2], np.int64, "order"))
    count = parameter([], np.int32, "count")
    counted = ops.range(count, count, count, "f32")
    before = saved(
        [turned_by_input, counted, v1.add(x, x, auto_broadcast="pdpd"), ops.sin(x), v1.grn(x, 0.5)], tmp_path
    )
    edited(before, lambda net: net.find("layers/layer[@type='Sin']").set("version", "opset99"))
    message = graft("run", before.path).stderr
    for cause in (
        "'Transpose' with operand 1 not constant",
        "'Add' with attribute 'auto_broadcast' = 'pdpd'",
        "'Sin' in version 'opset99'",
        "'Range' with an operand that is not of its output_type",
        "'GRN' (",
    ):
        assert cause in message

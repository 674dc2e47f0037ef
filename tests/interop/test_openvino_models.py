"""Small models of common architectures, converted by OpenVINO, through the default `graft opt`."""

import pytest
from catalogue.architectures import ARCHITECTURES, BERT, RESNET, converted, inputs_for, weights_of
from catalogue.harness import OpenvinoFile, assert_same
from judge import parsed
from openvino_judge import assert_graft_computes, interface, rewritten, versioned_layers


def in_ir(graph, folder, is_compressed=True):
    return OpenvinoFile(converted(parsed(folder, 17, graph, weights_of(graph)), is_compressed))


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("graph", ARCHITECTURES.values(), ids=ARCHITECTURES)
def test_a_converted_model_gives_the_same_results(graph, is_compressed, tmp_path):
    before = in_ir(graph, tmp_path, is_compressed)
    inputs = inputs_for(graph)
    expected = before.run(inputs)
    assert_same(rewritten(before, "--passes", "none")[0].run(inputs), expected, 1e-6)
    after, summary = rewritten(before, "--check")
    assert summary["check"]["complete"], summary["check"]["message"]
    assert summary["nodes_after"] <= summary["nodes_before"] <= versioned_layers(before).total()
    assert interface(after) == interface(before)
    assert (
        after.path.with_suffix(".bin").stat().st_size <= before.path.with_suffix(".bin").stat().st_size + 256
    )
    assert_same(after.run(inputs), expected, 1e-5)
    assert_graft_computes(after, expected, inputs, 1e-4)


@pytest.mark.parametrize(
    ("graph", "shapes"), [(RESNET, ["x=3,3,16,16"]), (BERT, ["ids=3,3", "mask=3,3"])], ids=["resnet", "bert"]
)
@pytest.mark.parametrize("batch", ["1", "n"])
def test_a_converted_model_takes_another_batch_size(graph, shapes, batch, tmp_path):
    expected = in_ir(graph, tmp_path).run(inputs_for(graph))
    before = in_ir(graph.replace("[n,", f"[{batch},"), tmp_path)
    after, _ = rewritten(before, *(f"--input-shape={shape}" for shape in shapes))
    assert all(port.partial_shape.is_static for port in after.model().outputs)
    assert_same(after.run(inputs_for(graph)), expected, 1e-5)

"""`graft run` on recurrent and detection layers, judged by OpenVINO and ONNX Runtime."""

import numpy as np
import onnx
import pytest
from detection_graphs import suppression
from harness import Onnx, OpenvinoFile, assert_same, optimised, parameter, saved, seeded
from judge import graft, graft_json, graft_run, run_arguments
from recurrent_graphs import BACKWARDS, FORWARDS, GATES, STEPS, cell, iterator, layer, onnx_layer, sequence


def feed_of(file, given):
    model = file.model()
    if isinstance(model, onnx.ModelProto):
        ports = {
            value.name: ([size.dim_value for size in value.type.tensor_type.shape.dim], np.float32)
            for value in model.graph.input
        }
    else:
        ports = {
            port.get_node().friendly_name: (list(port.shape), port.element_type.to_dtype())
            for port in model.inputs
        }
    return dict(zip(ports, seeded(ports.values(), given), strict=True))


@pytest.fixture
def agrees(tmp_path):
    """Also after graft has read and written the file."""

    def check(graph, given=()):
        file = saved(graph, tmp_path)
        copy = type(file)(file.path.with_stem("copy"))
        graft_json("opt", file.path, "-o", copy.path, "--passes", "none")
        expected = file.run(given)
        assert_same(graft_run(file.path, feed_of(file, given), tmp_path), expected, 1e-5)
        assert_same(copy.run(given), expected, 0)
        return expected

    return check


@pytest.mark.parametrize("kind", GATES)
def test_a_cell(agrees, kind):
    agrees(cell(kind, clip=1.5))


@pytest.mark.parametrize("kind", GATES)
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
def test_a_sequence_with_rows_of_every_length(agrees, kind, direction):
    agrees(sequence(kind, direction, [0, 2, STEPS], (3, STEPS)))


def test_a_gru_that_resets_late(agrees):
    agrees(sequence("GRU", "bidirectional", linear_before_reset=True))


@pytest.mark.parametrize(
    ("axis", "walk"), [(0, FORWARDS), (1, BACKWARDS), (1, (0, 2, 2, -1)), (0, (-1, -2, 2, 0))]
)
def test_an_iterator(agrees, axis, walk):
    agrees(iterator("LSTM", axis, walk, steps=4, back_edges=(1, None), constant_weights=False))


@pytest.mark.parametrize("kind", GATES)
def test_the_default_pipeline_keeps_a_masked_iterator_right(tmp_path, kind):
    before = saved(sequence(kind, "reverse", [1, STEPS]), tmp_path)
    masked, _ = optimised(before, [f"Convert{kind}SequenceToTensorIterator", f"{kind}CellDecomposition"], [])
    after = OpenvinoFile(tmp_path / "simplified.xml")
    assert graft_json("opt", masked.path, "-o", after.path, "--check")["check"]["complete"]
    assert_same(after.run(), before.run(), 1e-5)


def test_a_length_past_the_end_is_an_error(tmp_path):
    file = saved(sequence("RNN", lengths=[1, STEPS + 1]), tmp_path)
    result = graft("run", file.path, *run_arguments(feed_of(file, ()), tmp_path))
    assert result.returncode == 1
    assert "a length of 4 does not fit 3 steps" in result.stderr


@pytest.mark.parametrize("version", [1, 3, 4, 5, 9])
@pytest.mark.parametrize(
    "attributes", [{}, {"box_encoding": "center", "sort_result_descending": False}], ids=str
)
def test_a_suppression(agrees, version, attributes):
    assert len(agrees(suppression(version, (5, 0.1, -1), **attributes))[0]) > 6


@pytest.mark.parametrize("limits", [(), (3,), (3, 0.4)], ids=str)
def test_omitted_limits(agrees, limits):
    agrees(suppression(4, limits))


@pytest.mark.parametrize("version", [5, 9])
def test_a_soft_suppression(agrees, version):
    agrees(suppression(version, (12, 0.1, 0.5, 0.05)))


HALF_COVERED = [[[0, 0, 1, 1], [0, 0, 1, 0.5]]], [[[2, 1]]]


def test_openvino_suppresses_at_the_threshold(agrees):
    assert len(agrees(suppression(5, (2, 0.5), (1, 2, 4), (1, 1, 2)), HALF_COVERED)[0]) == 1


def onnx_suppression(boxes, scores, centred=0, overlap=0.5):
    return Onnx(f"""g (float{boxes} boxes, float{scores} scores) => (int64[n,3] rows) {{
        most = Constant<value_ints=[5]>()
        overlap = Constant<value_floats=[{overlap}]>()
        rows = NonMaxSuppression<center_point_box={centred}>(boxes, scores, most, overlap)
    }}""")


def test_onnx_suppresses_above_the_threshold(agrees):
    assert len(agrees(onnx_suppression([1, 2, 4], [1, 1, 2]), HALF_COVERED)[0]) == 2


@pytest.mark.parametrize("centred", [0, 1])
def test_an_onnx_suppression(agrees, centred):
    boxes = np.random.default_rng(1).uniform(0, 4, [2, 12, 4])
    agrees(onnx_suppression([2, 12, 4], [2, 3, 12], centred, 0.1), [boxes])


@pytest.mark.parametrize(
    ("version", "image", "attributes"),
    [
        (1, [40, 50, 1], {}),
        (1, [40, 50, 1], {"post_nms_topn": 40}),
        (4, [40, 50, 3, 5], {"clip_before_nms": False, "clip_after_nms": True, "normalize": True}),
        (4, [40, 50, 1], {"framework": "tensorflow", "box_size_scale": 5.0, "box_coordinate_scale": 10.0}),
    ],
    ids=str,
)
def test_a_proposal(agrees, version, image, attributes):
    usual = {"base_size": 8, "pre_nms_topn": 30, "post_nms_topn": 5, "nms_thresh": 0.3, "feat_stride": 9}
    usual |= {"min_size": 2, "ratio": [0.5, 2.0], "scale": [1.0, 2.0]}
    shapes = [2, 8, 4, 5], [2, 16, 4, 5]
    random = np.random.default_rng(2)
    given = [random.uniform(0, 1, shapes[0]), random.uniform(-0.5, 0.5, shapes[1]), image]
    operands = [*map(parameter, shapes), parameter([len(image)])]
    agrees(layer(version, "Proposal", operands, **usual | attributes), given)


@pytest.mark.parametrize(
    ("kind", "attributes"),
    [
        *((kind, "") for kind in GATES),
        *((kind, "clip=0.8") for kind in GATES),
        ("GRU", "linear_before_reset=1"),
        ("LSTM", "input_forget=1"),
        ("RNN", 'activations=["Relu", "Softsign"]'),
        (
            "LSTM",
            'activations=["HardSigmoid", "Elu", "ScaledTanh", "Softplus", "Affine", "ThresholdedRelu"], '
            "activation_alpha=[0.3, 0.9, 1.5, 0.2, 0.1], activation_beta=[0.4, 0.7, 0.3]",
        ),
    ],
)
def test_an_onnx_layer(agrees, kind, attributes):
    agrees(onnx_layer(kind, attributes))


def test_a_reverse_onnx_layer(agrees):
    agrees(onnx_layer("LSTM", 'direction="reverse"', bidirectional=False))


def test_batch_first_directions_are_split_on_their_own_axes(tmp_path):
    """ONNX Runtime lacks this layout, so graft's evaluator judges, which ONNX's own cases check."""
    file = saved(onnx_layer("LSTM", layout=1), tmp_path)
    name = "BidirectionalLSTMSequenceDecomposition"
    summary = graft_json("opt", file.path, "-o", tmp_path / "after.onnx", "--passes", name, "--check")
    assert summary["passes"] == {name: 1}
    assert summary["check"]["complete"]

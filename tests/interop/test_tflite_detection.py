"""A Session suppresses boxes as LiteRT does."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers
from judge import assert_refused, graft
from tflite_builder import I32, Subgraph, judged, levels, run_by_both
from tflite_graphs import assert_same, saved

ANCHORS, CLASSES = 60, 4
OPTIONS = {"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0, "num_classes": CLASSES}
OPTIONS |= {"max_detections": 12, "max_classes_per_detection": 1}
OPTIONS |= {"nms_iou_threshold": 0.3, "nms_score_threshold": 0.5}


def detector(options, in_bytes=False, background=1):
    """The model and its inputs."""
    g = Subgraph()
    values = [g.random.integers(0, 256, [1, ANCHORS, size]) for size in (4, CLASSES + background)]
    anchors = g.random.integers(40, 256, [ANCHORS, 4])
    if in_bytes:
        steps = levels(1 / 32, 128), levels(1 / 256)
        inputs = [
            g.input(v.shape, schema.TensorType.UINT8, quantization=q)
            for v, q in zip(values, steps, strict=True)
        ]
        inputs.append(g.constant(anchors, "uint8", quantization=levels(1 / 256)))
        values = [np.uint8(v) for v in values]
    else:
        inputs = [*(g.input(v.shape) for v in values), g.constant(anchors / 256, "float32")]
        values = [np.float32(values[0] / 32 - 4), np.float32(values[1] / 256)]
    outputs = [g.tensor() for _ in range(4)]
    g.call("CUSTOM", inputs, outputs)
    g.model.operatorCodes[0].customCode = "TFLite_Detection_PostProcess"
    g.table.operators[0].customOptions = list(flexbuffers.Dumps(options))
    return g.gives(*outputs), values


@pytest.mark.parametrize("in_bytes", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_classes_per_detection": 2},
        {"nms_score_threshold": 250 / 256},
        {"nms_score_threshold": 2.0},
        {"use_regular_nms": True},
        {"use_regular_nms": True, "detections_per_class": 2, "max_classes_per_detection": 2},
        {"use_regular_nms": True, "max_detections": 300, "nms_iou_threshold": 0.6},
    ],
    ids=str,
)
def test_the_end_of_a_detector(options, in_bytes, tmp_path):
    g, values = detector(OPTIONS | options, in_bytes, background=int(in_bytes))
    actual, expected, _ = run_by_both(g, tmp_path, values)
    # LiteRT leaves the places after the last detection as they were.
    used = int(expected[3][0])
    used *= 1 if "use_regular_nms" in options else options.get("max_classes_per_detection", 1)
    for output in expected[:3]:
        output[:, used:] = 0
    assert_same(actual, expected)


def test_a_detector_without_an_option_is_refused(tmp_path):
    g, _ = detector({name: value for name, value in OPTIONS.items() if name != "w_scale"})
    assert_refused(graft("run", saved(tmp_path, g.model)), 1, "PostProcess' without option 'w_scale'")


def suppression(most, sigma=None):
    g = Subgraph()
    operands = [g.input([30, 4]), g.input([30]), g.constant(most), g.input(), g.constant(0.5, "float32")]
    outputs = [g.tensor((), I32), g.tensor((), I32)]
    if sigma is not None:
        operands.append(g.constant(sigma, "float32"))
        outputs.insert(1, g.tensor())
    g.call("NON_MAX_SUPPRESSION_V4" if sigma is None else "NON_MAX_SUPPRESSION_V5", operands, outputs)
    return g.gives(*outputs)


@pytest.mark.parametrize("sigma", [None, 0])
@pytest.mark.parametrize(("most", "overlap"), [(3, 0.5), (40, 0.25), (5, 0)])
def test_suppression_of_one_class(most, overlap, sigma, tmp_path):
    g = suppression(most, sigma)
    corners = g.random.integers(0, 4, [30, 2])
    boxes = np.float32(
        np.hstack([corners, corners + g.random.integers(1, 3, [30, 2])])
    )  # with ties to the limit
    judged(g, tmp_path, [boxes, np.float32(g.random.permutation(30) / 8), np.float32(overlap)])


def test_soft_suppression_is_refused(tmp_path):
    assert_refused(graft("run", saved(tmp_path, suppression(3, 0.5).model)), 1, "with a sigma other than 0")

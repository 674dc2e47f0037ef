"""What ONNX Runtime's optimisers and quantiser write, other than attention and small weights."""

import json

import numpy as np
import onnx
import pytest
from judge import assert_refused, graft, graft_json, reference
from runtime_operators import Given, assert_agree, integers, judged, one_call, reals

TOKENS = Given(reals(2, 5, 8), "n", "length")
IMAGE = Given(reals(2, 3, 6, 5), "n")
IDS = Given(integers(0, 11, 2, 5), "n", "length")
SEGMENTS = Given(integers(0, 2, 2, 5), "n", "length")
MASK = Given(np.int32([[1, 1, 1, 0, 0], [1, 1, 1, 1, 1]]), "n", "length")
TABLES = [reals(11, 8), reals(9, 8), reals(2, 8), reals(8), reals(8)]
EMBEDDED = {"results": (0, 1), "types": [np.float32, np.int32]}

FLOATS = [
    ("Gelu", [TOKENS], {}),
    ("BiasGelu", [TOKENS, reals(8)], {}),
    ("FastGelu", [TOKENS], {}),
    ("FastGelu", [TOKENS, reals(8)], {}),
    ("QuickGelu", [TOKENS], {}),
    ("QuickGelu", [TOKENS], {"alpha": 1.0}),
    ("FusedConv", [IMAGE, reals(4, 3, 3, 3), reals(4)], {"activation": "Relu", "strides": [2, 1]}),
    ("FusedConv", [IMAGE, reals(3, 1, 3, 3), None, IMAGE],
     {"activation": "Tanh", "group": 3, "pads": [1] * 4}),
    ("FusedConv", [IMAGE, reals(4, 3, 1, 1)], {"activation": "Clip", "activation_params": [-0.5, 1.0]}),
    ("FusedConv", [IMAGE, reals(4, 3, 1, 1)], {"activation": "HardSigmoid", "activation_params": [0.3, 0.4]}),
    ("FusedGemm", [Given(reals(3, 8)), reals(4, 8), reals(4)],
     {"activation": "Sigmoid", "transB": 1, "beta": 2.0}),
    ("FusedGemm", [Given(reals(3, 8)), reals(8, 4)], {"activation": "LeakyRelu", "activation_alpha": 0.3}),
    ("FusedMatMul", [TOKENS, TOKENS], {"transB": 1, "alpha": 0.25}),
    ("FusedMatMul", [Given(reals(4, 2, 3, 5)), reals(2, 3, 4, 6)], {"transA": 1, "transBatchA": 1}),
    ("CausalConvWithState", [TOKENS, reals(5, 1, 3)], {"results": (0, 1)}),
    ("CausalConvWithState", [TOKENS, reals(5, 1, 3), reals(5), Given(reals(2, 5, 4), "n")],
     {"results": (0, 1), "activation": "silu", "dilation": 2, "ndim": 1}),
    ("LayerNormalization", [TOKENS, reals(8), reals(8)], {"at": 14, "epsilon": 0.1}),
    ("SimplifiedLayerNormalization", [TOKENS, reals(8)], {"epsilon": 0.1, "stash_type": 1}),
    ("SkipLayerNormalization", [TOKENS, TOKENS, reals(8), reals(8), reals(8)], {"results": (0, 3)}),
    ("SkipLayerNormalization", [TOKENS, reals(5, 8), reals(8)], {"epsilon": 0.1}),
    ("SkipSimplifiedLayerNormalization", [TOKENS, TOKENS, reals(8), reals(8)], {"results": (0, 3)}),
    ("EmbedLayerNormalization", [IDS, SEGMENTS, *TABLES, MASK], EMBEDDED | {"mask_index_type": 1}),
    ("EmbedLayerNormalization", [IDS, None, *TABLES[:2], None, *TABLES[3:]], EMBEDDED),
    ("EmbedLayerNormalization", [IDS, SEGMENTS, *TABLES, SEGMENTS, integers(0, 9, 1, 5)],
     {"results": (0, 1, 2), "types": [np.float32, np.int32, np.float32]}),
]  # fmt: skip


@pytest.mark.parametrize(("operator", "operands", "settings"), FLOATS)
def test_layers_on_floats(operator, operands, settings, tmp_path):
    judged(*one_call(tmp_path, operator, operands, **settings), tmp_path)


def levels(dtype, *sizes):
    return integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, *sizes, dtype=dtype)


def weights(*sizes):
    """Of 7 bits, since ONNX Runtime's sums of larger ones saturate on AVX2."""
    return integers(-64, 64, *sizes, dtype=np.int8)


def byte_cases(dtype):
    def scale(step, zero=20):
        return [np.float32(step), dtype(zero)]

    x, y = ([Given(levels(dtype, 2, 3, 6, 5), "n"), *scale(step)] for step in (0.02, 0.03))
    window = {"kernel_shape": [3, 3], "strides": [2, 1], "pads": [1, 0, 1, 1]}
    return [
        ("QuantizeLinear", [IMAGE, *scale(0.02)], {}),
        ("QLinearAdd", [*x, *y, *scale(0.05)], {}),
        ("QLinearAdd", [*x, levels(dtype, 5), *scale(0.01), *scale(0.05)], {}),
        ("QLinearMul", [*x, *y, *scale(0.1)], {}),
        ("QLinearSigmoid", [*x, *scale(0.01)], {}),
        ("QLinearLeakyRelu", [*x, *scale(0.02)], {"alpha": 0.3}),
        ("QLinearAveragePool", [*x, *scale(0.02)], window),
        ("QLinearAveragePool", [*x, *scale(0.02)], window | {"channels_last": 1, "count_include_pad": 1}),
        ("QLinearAveragePool", [*x, *scale(0.02)], window | {"ceil_mode": 1}),
        ("QLinearAveragePool", [*x, *scale(0.02)],
         {"kernel_shape": [3, 2], "strides": [2, 2], "ceil_mode": 1, "count_include_pad": 1}),
        ("QLinearConv", [*x, weights(4, 5, 3, 3), np.abs(reals(4)) / 99, np.zeros(4, np.int8), *scale(0.1),
                         integers(-999, 999, 4)], window | {"channels_last": 1}),
        ("QLinearGlobalAveragePool", [*x, *scale(0.015)], {}),
        ("QLinearGlobalAveragePool", [*x, *scale(0.015)], {"channels_last": 1}),
        ("QLinearSoftmax", [*x, *scale(1 / 256, np.iinfo(dtype).min)], {"opset": 13, "axis": 1}),
        ("QLinearSoftmax", [*x, *scale(1 / 256, np.iinfo(dtype).min)], {"opset": 11, "axis": 2}),
        ("QLinearConcat", [*scale(0.025), *x, *y], {"axis": -1}),
        ("QLinearWhere", [reals(6, 5) > 0, *x, *y, *scale(0.025)], {}),
        ("QGemm", [Given(levels(dtype, 3, 8)), *scale(0.02), weights(6, 8), np.abs(reals(6)) / 99,
                   np.zeros(6, np.int8), integers(-999, 999, 6), *scale(0.05)], {"transB": 1, "alpha": 0.5}),
    ]  # fmt: skip


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
@pytest.mark.parametrize("index", range(len(byte_cases(np.uint8))))
def test_layers_on_bytes(dtype, index, tmp_path):
    operator, operands, settings = byte_cases(dtype)[index]
    judged(*one_call(tmp_path, operator, operands, types=[dtype], **settings), tmp_path)


BYTES, STEP, STEPS = Given(levels(np.uint8, 2, 5, 8), "n"), np.float32(0.02), np.abs(reals(6)) / 50
STORED_TABLES = [levels(np.uint8, *table.shape) for table in TABLES]

FROM_BYTES = [
    ("DequantizeLinear", [BYTES, np.abs(reals(8)), levels(np.uint8, 8)], {"axis": 2}),
    ("QGemm", [Given(levels(np.uint8, 8, 3)), STEP, np.uint8(9), weights(8, 6), STEP, np.int8(3)],
     {"transA": 1}),
    ("DynamicQuantizeMatMul", [TOKENS, weights(8, 6), STEP], {}),
    ("DynamicQuantizeMatMul", [TOKENS, levels(np.uint8, 8, 6), STEPS, levels(np.uint8, 6), reals(6)], {}),
    ("MatMulIntegerToFloat", [BYTES, weights(8, 6), STEP, STEPS, np.uint8(7), None, reals(6)], {}),
    ("QEmbedLayerNormalization",
     [IDS, SEGMENTS, *STORED_TABLES, MASK, *np.abs(reals(5)), *levels(np.uint8, 5)], EMBEDDED),
]  # fmt: skip


@pytest.mark.parametrize(("operator", "operands", "settings"), FROM_BYTES)
def test_layers_from_bytes_to_floats(operator, operands, settings, tmp_path):
    judged(*one_call(tmp_path, operator, operands, **settings), tmp_path)


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize("has_more", [False, True])
def test_a_dynamically_quantised_lstm(direction, has_more, tmp_path):
    """Of one sample: ONNX Runtime quantises the states of each thread's share of a batch apart."""
    count = 2 if direction == "bidirectional" else 1
    optional = [reals(count, 24), None, reals(count, 1, 3), reals(count, 1, 3)] if has_more else [None] * 4
    sizes = (count, 12) if has_more else (count,)
    scales = [np.abs(reals(*sizes)) / 99, np.zeros(sizes, np.int8)]
    operands = [
        Given(reals(5, 1, 8), "length"),
        weights(count, 8, 12),
        weights(count, 3, 12),
        *optional,
        None,
    ]
    settings = {"results": (0, 1, 2), "hidden_size": 3, "direction": direction}
    judged(*one_call(tmp_path, "DynamicQuantizeLSTM", operands + 2 * scales, **settings), tmp_path)


@pytest.mark.parametrize(
    ("operator", "operands", "settings", "cause"),
    [
        ("Gelu", [TOKENS], {"sharpness": 2}, "with attribute 'sharpness'"),
        ("Gelu", [TOKENS, TOKENS], {}, "with operand 1"),
        ("BiasGelu", [TOKENS], {}, "without operand 1"),
        ("BiasGelu", [TOKENS, reals(3)], {}, "on these operands"),
        ("QuickGelu", [TOKENS], {"alpha": "steep"}, "with this attribute 'alpha'"),
        ("SkipLayerNormalization", [TOKENS, TOKENS, reals(8)], {"results": (0, 1)}, "with result 1"),
        ("FusedGemm", [Given(reals(3, 8)), reals(8, 4)], {"activation": "Softsign"}, "activation 'Softsign'"),
    ],
)
def test_what_a_definition_does_not_cover_is_refused_and_kept(operator, operands, settings, cause, tmp_path):
    path, _ = one_call(tmp_path, operator, operands, **settings)
    assert_refused(graft("run", path), 1, operator, cause)
    graft_json("opt", path, "-o", tmp_path / "out.onnx", "--opset", 23, "--passes", "ExpandOperators")
    assert onnx.load(tmp_path / "out.onnx").graph.node == onnx.load(path).graph.node


@pytest.mark.parametrize("options", [[], ["--passes", "ExpandOperators"]])
def test_operators_stay_by_default_and_where_the_opset_lacks_their_parts(options, tmp_path):
    path, feed = one_call(tmp_path, "BiasGelu", [TOKENS, reals(8)])
    graft_json("opt", path, "-o", tmp_path / "out.onnx", *options)
    assert onnx.load(tmp_path / "out.onnx").graph.node == onnx.load(path).graph.node
    assert_agree(reference(tmp_path / "out.onnx", feed), reference(path, feed), 0)


@pytest.mark.parametrize("rule", ["linear", "gated", "delta", "gated_delta"])
@pytest.mark.parametrize(("query_heads", "key_heads"), [(2, 2), (4, 2), (1, 1)])
def test_linear_attention(rule, query_heads, key_heads, tmp_path):
    def tokens(width):
        return Given(reals(2, 5, width) / 2, "n", "length")

    operands = [tokens(4 * query_heads), tokens(4 * key_heads), tokens(6), Given(reals(2, 2, 4, 3), "n")]
    operands += [tokens(8) if "gated" in rule else None, tokens(2) if "delta" in rule else None]
    settings = {"q_num_heads": query_heads, "kv_num_heads": 2, "update_rule": rule}
    judged(*one_call(tmp_path, "LinearAttention", operands, results=(0, 1), **settings), tmp_path)


def test_check_and_compare_evaluate_a_definition(tmp_path):
    path, _ = one_call(tmp_path, "BiasGelu", [TOKENS, reals(8)])
    target = tmp_path / "out.onnx"
    summary = graft_json("opt", path, "-o", target, "--opset", 23, "--passes", "ExpandOperators", "--check")
    assert summary["check"]["complete"], summary["check"]["message"]
    assert graft_json("compare", path, target)["complete"]
    other, _ = one_call(tmp_path, "BiasGelu", [TOKENS, reals(8)])
    result = graft("compare", other, target, "--json")
    assert (result.returncode, json.loads(result.stdout)["agree"]) == (1, False)

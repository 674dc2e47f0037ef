"""The example decodes a small language model of the model builder's operators as ONNX Runtime does."""

import runpy
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from runtime_operators import integers, reals
from test_toolkit import EXAMPLES

DECODE = runpy.run_path(str(Path(__file__).resolve().parents[2] / "bench/runtime/decode.py"))

DECODER = """<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
g (int64[n,length] input_ids, int64[n,total] attention_mask,
   float[n,2,past,size] "past_key_values.0.key", float[n,2,past,size] "past_key_values.0.value")
=> (float[n,length,96] logits, float[n,2,total,size] "present.0.key", float[n,2,total,size] "present.0.value")
<int64[1] one = {1}, int64 second = {1}> {
    lengths = ReduceSum<keepdims = 0>(attention_mask, one) ends = Sub(lengths, one) last = Cast<to = 6>(ends)
    sizes = Shape(attention_mask) longest = Gather(sizes, second) total = Cast<to = 6>(longest)
    rows = Flatten(table)
    x = com.microsoft.GatherBlockQuantized<bits = 4, block_size = 32>(rows, input_ids, table_scales)
    normal = SimplifiedLayerNormalization<axis = -1, epsilon = 1e-5>(x, gain)
    qkv = com.microsoft.MatMulNBits<K = 64, N = 128, bits = 4, block_size = 32>(normal, weights, scales)
    heads, "present.0.key", "present.0.value" =
        com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2, do_rotary = 1>(
            qkv, "", "", "past_key_values.0.key", "past_key_values.0.value", last, total, cosines, sines)
    y = com.microsoft.SkipSimplifiedLayerNormalization<epsilon = 1e-5>(x, heads, gain)
    logits = com.microsoft.MatMulNBits<K = 64, N = 96, bits = 4, block_size = 32>(y, table, table_scales)
}"""


def decoder_constants():
    angles = reals(40, 8)
    return {
        "table": integers(0, 256, 96, 2, 16, dtype=np.uint8),
        "weights": integers(0, 256, 128, 2, 16, dtype=np.uint8),
        "table_scales": reals(96, 2) / 40,
        "scales": reals(128, 2) / 20,
        "gain": reals(64),
        "cosines": np.cos(angles),
        "sines": np.sin(angles),
    }


@pytest.mark.parametrize(
    "window", ["", ", local_window_size = 4", ", local_window_size = 4, sliding_window_cache = 1"]
)
def test_greedy_tokens(window, tmp_path):
    model = onnx.parser.parse_model(DECODER.replace("do_rotary = 1", f"do_rotary = 1{window}"))
    model.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in decoder_constants().items())
    # A sliding cache only forgets what the window hides.
    onnx.save(model, tmp_path / "given.onnx")
    for node in model.graph.node:
        for attribute in node.attribute:
            if attribute.name == "sliding_window_cache":
                attribute.i = 0
    onnx.save(model, tmp_path / "model.onnx")
    step = DECODE["onnxruntime_step"](str(tmp_path / "model.onnx"), head_size=16)
    expected = DECODE["decoded"](step, [5, 70, 31], 19).tokens
    printed = subprocess.check_output([EXAMPLES / "generate", tmp_path / "given.onnx", "20", "5", "70", "31"])
    assert list(map(int, printed.split())) == expected and len(set(expected)) > 3

"""What rewriting an IR file keeps: names, notes, stored weights and state."""

import numpy as np
import openvino as ov
import pytest
from catalogue.harness import (
    CORE,
    CPU_SETTINGS,
    assert_same,
    constant,
    parameter,
    saved,
    weights,
)
from openvino import opset13 as ops
from openvino_judge import copied, hard_swish, interface, rewritten, versioned_layers


def test_names_ranges_order_and_notes_survive_rewriting(tmp_path):
    x, anything, unused = (
        parameter(ov.PartialShape("[1..8,3,2..,?]"), name="x"),
        parameter(ov.PartialShape.dynamic(), name="any"),
        parameter([], name="unused"),
    )
    x.output(0).set_names({"x", "a,b"})
    x.set_layout(ov.Layout("NCHW"))
    inner, last = ops.sin(x, name="sine"), ops.relu(anything, name="last")
    inner.output(0).set_names({"inner", "alias"})
    fused = hard_swish(inner)
    fused.set_friendly_name("fused")
    fused.output(0).set_names({"y", "z"})
    model = ov.Model([last, fused], [unused, anything, x], "demo")
    model.results[1].set_layout(ov.Layout("N..."))
    model.set_rt_info("a <b> & c", ["outer", "inner"])
    before = saved(model, tmp_path)
    after, _ = rewritten(before)
    assert interface(after) == interface(before)
    loaded = after.model()
    assert loaded.friendly_name == "demo"
    assert loaded.get_rt_info(["outer", "inner"]).astype(str) == "a <b> & c"
    assert (str(loaded.get_parameters()[2].layout), str(loaded.results[1].layout)) == ("[N,C,H,W]", "[N,...]")
    nodes = {node.friendly_name: node for node in loaded.get_ops()}
    assert (nodes["fused"].get_type_name(), nodes["sine"].output(0).names) == ("HSwish", {"inner", "alias"})


def test_outputs_that_simplify_to_one_value_keep_their_names(tmp_path):
    x = parameter([2], name="x")
    outputs = [ops.multiply(x, constant(1)), ops.relu(x), ops.relu(x), ops.negative(constant([1, 2]))]
    for output, name in zip(outputs, "abcd", strict=True):
        output.output(0).set_names({name})
    before = saved(ov.Model([*outputs, outputs[1]], [x]), tmp_path)
    after, _ = rewritten(before)
    assert versioned_layers(after) == {"ReLU-1": 1, "Convert-1": 2}
    assert interface(after) == interface(before)
    assert_same(after.run(), before.run(), 0)


def test_compressed_weights_stay_compressed_and_share_their_bytes(tmp_path):
    x = parameter([2, 64], name="x")
    model = ov.Model(
        ops.matmul(ops.matmul(x, weights(64, 64), False, False), weights(64, 64), False, True), [x]
    )
    before = saved(model, tmp_path)
    ov.save_model(model, before.path)
    for after in copied(before), rewritten(before)[0]:
        assert after.path.with_suffix(".bin").stat().st_size == 64 * 64 * 2
        assert after.layers("Convert")[0].find("rt_info/attribute").get("name") == "decompression"
        assert_same(after.run(), before.run(), 1e-6)


@pytest.mark.parametrize("kind", ["u1", "u2", "u4", "i4", "nf4", "u8", "f8e4m3", "f4e2m1"])
def test_a_constant_of_few_bits_keeps_its_values(kind, tmp_path):
    x, packed = parameter([9], name="x"), ops.constant([1, 0, 0, 1, 1, 1, 0, 0, 1], getattr(ov.Type, kind))
    scaled = ops.multiply(ops.convert(packed, np.float32), weights(9))
    before = saved(ops.add(ops.add(x, weights(9, seed=1)), scaled), tmp_path)
    for after in copied(before), rewritten(before)[0]:
        (kept,) = (
            node
            for node in after.model().get_ops()
            if node.outputs() and node.get_element_type() == packed.get_element_type()
        )
        assert kept.data.tobytes() == packed.data.tobytes()


def test_a_model_whose_only_constant_is_empty_loads(tmp_path):
    x = parameter([2], name="x")
    no_axes = ov.op.Constant(ov.Type.i64, ov.Shape([0]), [])
    after, _ = rewritten(saved(ops.reduce_sum(x, no_axes), tmp_path), "--passes", "none")
    assert after.model().output().shape == ov.Shape([2])


def test_strings_pass_through(tmp_path):
    after = copied(
        saved(
            ov.Model([ops.constant(np.array(["ab", "c"])), text := parameter([2], ov.Type.string)], [text]),
            tmp_path,
        )
    )
    assert list(after.model().results[0].input_value(0).get_node().get_value_strings()) == ["ab", "c"]


def test_state_is_kept_though_no_result_needs_it(tmp_path):
    x = parameter([2], name="x")
    state = ops.read_value(constant([1, 2]), "state")
    sink = ops.assign(hard_swish(ops.add(state, x)), "state")
    before = saved(ov.Model([ops.result(ops.negative(state))], [sink], [x]), tmp_path)
    after, _ = rewritten(before)
    assert versioned_layers(after)["HSwish-4"] == 1
    assert interface(after) == interface(before)
    histories = []
    for file in before, after:
        request = CORE.compile_model(file.model(), "CPU", CPU_SETTINGS).create_infer_request()
        histories.append([request.infer([np.float32([1, -1])])[0].copy() for _ in range(3)])
    assert not np.array_equal(histories[0][0], histories[0][2])
    assert_same(histories[1], histories[0], 1e-6)

"""The graphs of bench/growth keep their results, at a size past every bound on the work for one call."""

import os
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from catalogue.harness import OpenvinoFile
from judge import assert_close, graft_json, graft_run, operators, reference
from openvino_judge import assert_graft_computes, rewritten
from test_limits import capped
from tflite_graphs import feed_for, litert

sys.path.append(str(Path(__file__).parents[2] / "bench" / "growth"))
import measure  # noqa: E402
from onnx_graphs import GRAPHS, chain, listed, model, noise, numbered, repeated  # noqa: E402
from other_graphs import IRS, RECIPES  # noqa: E402

REPEATS = 140


def saved(name, folder, repeats=REPEATS):
    return measure.save(os.environ["GRAFT"], name, repeats, folder)


def optimised(source, folder):
    """Has ONNX Runtime judge `opt` and `run`, and gives the graph that `opt` wrote."""
    before, after = folder / "before.onnx", folder / "after.onnx"
    onnx.save(source, before)
    random = np.random.default_rng(0)
    feed = {
        port.name: random.standard_normal([d.dim_value or 2 for d in port.type.tensor_type.shape.dim], "f")
        for port in source.graph.input
    }
    graft_json("opt", before, "-o", after)
    expected = reference(before, feed)
    assert_close(reference(after, feed), expected, 1e-4)
    assert_close(graft_run(before, feed, folder), expected, 1e-3)
    return onnx.load(after).graph


@pytest.mark.parametrize("name", GRAPHS)
def test_an_onnx_graph_keeps_its_results(tmp_path, name):
    optimised(GRAPHS[name](REPEATS), tmp_path)


@pytest.mark.parametrize("name", RECIPES)
def test_a_tflite_graph_keeps_its_results(tmp_path, name):
    before, after = saved(name, tmp_path), tmp_path / "after.tflite"
    graft_json("opt", before, "-o", after)
    feed = feed_for(before)
    expected = list(litert(before, feed).values())
    assert_close(list(litert(after, feed).values()), expected, 1e-4)
    assert_close(graft_run(before, feed, tmp_path), expected, 1e-3)


@pytest.mark.parametrize("name", IRS)
def test_an_openvino_graph_keeps_its_results(tmp_path, name):
    before = OpenvinoFile(saved(name, tmp_path))
    expected = before.run()
    assert_close(rewritten(before)[0].run(), expected, 1e-4)
    assert_graft_computes(before, expected, tolerance=1e-3)


@pytest.mark.parametrize(
    ("name", "kind", "count"),
    [
        ("fan_from_a_transpose", "Transpose", 0),
        ("fan_into_transposes", "Transpose", 0),
        ("wide_concat_between_transposes", "Transpose", 0),
        ("wide_split_joined_again", "Split", 0),
        ("fan_of_slices", "Slice", 0),
        ("fan_of_distinct_sizes", "Shape", 1),
    ],
)
def test_a_wide_graph_is_still_simplified(tmp_path, name, kind, count):
    assert operators(optimised(GRAPHS[name](REPEATS), tmp_path))[kind] == count


def test_every_row_of_slices_becomes_a_split(tmp_path):
    body = repeated("a# = Slice(x, zero, i#) b# = Slice(x, i#, end) y# = Concat<axis=0>(b#, a#)", 5)
    bounds = numbered("i", ([i + 1] for i in range(5))) | {"zero": [0], "end": [6]}
    graph = optimised(model("float[6] x", listed("float[6] y#", 5), body, bounds), tmp_path)
    assert operators(graph) == {"Split": 5, "Concat": 5}


@pytest.mark.parametrize("parts", ["b, a, c", "a, c, b", "a, b, b", "a, b"])
def test_a_split_joined_in_another_way_stays(tmp_path, parts):
    body = f"a, b, c = Split(x) y = Concat<axis=0>({parts})"
    assert "Concat" in operators(optimised(model("float[6] x", "float[n] y", body), tmp_path))


def test_twins_are_found_among_weights_with_equal_ends(tmp_path):
    values = np.zeros((12, 1100), np.float32)
    values[:, 400] = np.arange(12) % 4 + 1
    source = chain(12, "1100", "a# = Add(x#, c#) x@ = Tanh(a#)", numbered("c", values))
    assert len(optimised(source, tmp_path).initializer) == 4


def test_a_wide_call_on_inlined_functions_gets_its_type(tmp_path):
    body = repeated("t# = own.Layer(x, c#)", REPEATS)
    body += f" j = Concat<axis=0>({listed('t#', REPEATS)}) y = Shape(j)"
    graph = optimised(model("float[1,8] x", "int64[2] y", body, noise("c", REPEATS, 8)), tmp_path)
    assert "Shape" not in operators(graph)


def test_a_fan_of_convolutions_shares_one_transpose(tmp_path):
    profile = graft_json("run", saved("fan_of_convolutions", tmp_path), "--profile")["profile"]
    assert [step["op"] for step in profile].count("Transpose") == 2


@pytest.mark.parametrize("name", ["chain_of_add_and_tanh", "chain_after_a_layer", "fan_of_gathers"])
def test_a_long_chain_of_stages_runs_within_2_gb(tmp_path, name):
    result = capped("run", saved(name, tmp_path, 12_000))
    assert result.returncode == 0, result.stderr

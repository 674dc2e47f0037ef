"""What `graft run` does with a table, a device and a trace."""

import json

import numpy as np
import pytest
from judge import assert_close, graft, graft_json, graft_run, parsed, reference

GRAPH = """g (float[n,5,9,8] x) => (float[n,24] y) {
    wide = Conv<pads = [1, 0, 1, 2]>(x, filters, bias)
    active = Relu(wide)
    each = Conv<group = 20>(active, taps)
    flat = Flatten(each)
    product = MatMul(flat, dense)
    y = Tanh(product)
}"""

TABLE = """<header>
gemm-version, [1,0,0]
ip-type, cpu
</header>
<heuristics-table>
0, portable, 1, f32, best-performance, static, gemm-type, [m,n,k,b]
1, portable, 1, f32, best-performance, static, gemm-config-reshaped, [m,n,k,b]
</heuristics-table>
<heuristic, 0>
l, 0, gemm-type, reshaped
</heuristic>
<heuristic, 1>
l, 0, gemm-config-reshaped, [1,16,1,1,1,0,0,0,0]
</heuristic>
"""

FEED = {"x": np.random.default_rng(0).standard_normal((3, 5, 9, 8), np.float32)}


@pytest.fixture
def model(tmp_path):
    random = np.random.default_rng(1)
    sizes = {"filters": (20, 5, 3, 3), "bias": (20,), "taps": (20, 1, 2, 2), "dense": (1120, 24)}
    return parsed(
        tmp_path, 17, GRAPH, {k: random.standard_normal(v, np.float32) / 10 for k, v in sizes.items()}
    )


def kernels(model, *options):
    return {
        layer["op"]: layer["kernel"] for layer in graft_json("run", model, "--profile", *options)["profile"]
    }


def test_a_table_changes_the_kernels(model, tmp_path):
    (tmp_path / "table.mlgo").write_text(TABLE)
    options = ["--isa", "portable", "--mlgo", tmp_path / "table.mlgo"]
    assert kernels(model, *options[:2])["Conv+Relu"] == "portable reshaped-only-rhs 4x8"
    assert kernels(model, *options)["Conv+Relu"] == "portable reshaped 1x16"
    assert_close(graft_run(model, FEED, tmp_path, *options), reference(model, FEED), 1e-5)


def test_a_trace_has_the_calls_one_after_another(model, tmp_path):
    report = graft_json("run", model, "--trace", tmp_path / "trace.json", "--repeat", 2)
    assert "profile" not in report
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [event["name"] for event in events] == [
        "Transpose",
        "Conv+Relu",
        "Conv",
        "Transpose",
        "MatMul+Tanh",
    ]
    assert all(a["ts"] < a["ts"] + a["dur"] <= b["ts"] for a, b in zip(events, events[1:], strict=False))


def test_an_unknown_instruction_set_is_wrong_usage(model):
    result = graft("run", model, "--isa", "sse9")
    assert result.returncode == 2 and "there is no instruction set 'sse9'" in result.stderr

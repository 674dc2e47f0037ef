"""graft's ONNX reader and writer, judged by the onnx package and ONNX Runtime."""

import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from node_tests import node_tests
from onnx import TensorProto, helper, numpy_helper, parser

BACKEND_DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
FLOAT = TensorProto.FLOAT


def graft_opt(source, target, opset=None):
    command = [os.environ["GRAFT"], "opt", str(source), "-o", str(target), "--passes", "none"]
    command += ["--opset", str(opset)] if opset else []
    return subprocess.run(command, capture_output=True, text=True, check=False)


def convert(source, target, opset=None):
    result = graft_opt(source, target, opset)
    assert result.returncode == 0, result.stderr
    return onnx.load(target)


def refusal(source, target, opset=None):
    result = graft_opt(source, target, opset)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1, result.stderr
    assert not target.exists()
    return result.stderr


def saved(model, folder):
    onnx.save(model, folder / "in.onnx")
    return folder / "in.onnx"


def parse(opset, graph, ir_version=7):
    return parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["": {opset}, "local": 1]> {graph}')


def results(path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(str(path), options)
    random = np.random.default_rng(0)
    feed = {value.name: random.normal(size=value.shape).astype(np.float32) for value in session.get_inputs()}
    return session.run(None, feed)


def assert_same_results(source, target):
    for expected, actual in zip(results(source), results(target), strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6, strict=True)


def backend_models():
    paths = sorted(BACKEND_DATA.rglob("*.onnx")) + [test / "model.onnx" for test in node_tests()]
    assert len(paths) > 1000
    return paths


def test_the_standards_own_models_come_back_equal(tmp_path):
    changed = [path for path in backend_models() if convert(path, tmp_path / "out.onnx") != onnx.load(path)]
    assert changed == []


def test_the_standards_older_models_stay_valid_when_raised(tmp_path):
    raised = 0
    for path in backend_models():
        versions = {entry.domain: entry.version for entry in onnx.load(path).opset_import}
        # The checker rejects test_mvn as it stands, and Scan's first form has no conversion.
        if 7 <= versions.get("", 0) < 18 and path.parent.name not in ["test_mvn", "test_scan_sum"]:
            onnx.checker.check_model(convert(path, tmp_path / "out.onnx", 29), full_check=True)
            raised += 1
    assert raised > 300


# The opset of each node on x, a float[1,2,4,4], and the rank of its float result y.
OLD_FORMS = [
    (7, 4, "y = Clip<min=-0.5, max=0.25>(x)"),
    (9, 4, "y = Clip<max=0.25>(x)"),
    (9, 4, "e = MeanVarianceNormalization<axes=[2,3]>(x) y = Clip<min=-0.1>(e)"),
    (7, 4, "y = Pad<pads=[0,0,1,2,0,0,2,1], value=1.5>(x)"),
    (9, 4, "e = MeanVarianceNormalization<axes=[2,3]>(x) y = Pad<pads=[0,0,1,2,0,0,2,1], value=0.0>(e)"),
    (10, 4, 'y = Pad<pads=[0,0,1,1,0,0,1,1], mode="reflect">(x)'),
    (9, 4, "y = Slice<starts=[1,-3], ends=[3,100], axes=[2,3]>(x)"),
    (7, 4, "y = Slice<starts=[0,1], ends=[1,2]>(x)"),
    (11, 3, "y = Squeeze<axes=[0]>(x)"),
    (11, 3, "y = Squeeze(x)"),
    (9, 5, "y = Unsqueeze<axes=[2]>(x)"),
    (11, 4, "a, y = Split<axis=2, split=[1,3]>(x)"),
    (13, 4, "a, y = Split<axis=-1>(x)"),
    (9, 4, "y = ReduceMean<axes=[-1]>(x)"),
    (11, 2, "y = ReduceSum<axes=[1,2], keepdims=0>(x)"),
    (17, 4, "y = ReduceMax(x)"),
    (13, 4, "y = ReduceLogSumExp<axes=[2]>(x)"),
    (11, 4, "y = ReduceL1<axes=[3]>(x)"),
    (7, 4, "y = Softmax(x)"),
    (11, 4, "y = Softmax<axis=3>(x)"),
    (11, 4, "y = LogSoftmax<axis=-2>(x)"),
    (11, 4, "m = GlobalMaxPool(x) y = Softmax(m)"),
    (12, 4, "e = MeanVarianceNormalization<axes=[2,3]>(x) y = Softmax<axis=2>(e)"),
    (11, 2, "f = Flatten(x) y = Softmax(f)"),
    (11, 2, "f = Flatten(x) y = Hardmax(f)"),
    (9, 4, "y, unused = Dropout<ratio=0.3>(x)"),
    (9, 4, "y, where = TopK<k=2>(x)"),
    (8, 4, "y, where = MaxPool<kernel_shape=[2,2]>(x)"),
    (7, 4, "k = Constant<value=float[2]{0.5,2}>() y = BatchNormalization<spatial=1>(x, k, k, k, k)"),
    (7, 4, "y = Upsample<scales=[1.0,1.0,2.0,1.5]>(x)"),
    (9, 4, 's = Constant<value=float[4]{1,1,2,3}>() y = Upsample<mode="linear">(x, s)'),
    (10, 4, "s = Constant<value=float[4]{1,1,2,1.5}>() y = Resize(x, s)"),
    (10, 4, "s = Constant<value=float[4]{1,1,0.75,0.6}>() y = Resize(x, s)"),
    (10, 4, 's = Constant<value=float[4]{1,1,0.75,2}>() y = Resize<mode="linear">(x, s)'),
    (
        11,
        4,
        "e = Constant<value=float[0]{}>() s = Constant<value=int64[4]{1,2,5,7}>() y = Resize(x, e, e, s)",
    ),
    (
        9,
        4,
        "i = Constant<value=int64[1,1,1,2]{3,1}>() u = Constant<value=float[1,1,1,2]{7,8}>()"
        " y = Scatter<axis=3>(x, i, u)",
    ),
    (
        10,
        4,
        "r = Constant<value=float[1,4]{0,0,2.5,3}>() b = Constant<value=int64[1]{0}>()"
        " y = RoiAlign<output_height=2, output_width=2>(x, r, b)",
    ),
    (16, 4, 'g = Transpose<perm=[0,2,3,1]>(x) y = GridSample<mode="bicubic">(x, g)'),
    (17, 4, "c = Transpose<perm=[0,2,3,1]>(x) y = DFT(c)"),
    (
        11,
        4,
        "c = Constant<value=bool{1}>() y = If(c) <"
        " then_branch = yes () => (float[1,2,4,4] p) { p = Softmax(x) },"
        " else_branch = no () => (float[1,2,4,1] q) { q = ReduceMin<axes=[3]>(x) }>",
    ),
    (
        11,
        4,
        'n = Constant<value=int64{3}>() y = Loop(n, "", x) <body = step (int64 i, bool go, float[1,2,4,4] v)'
        " => (bool on, float[1,2,4,4] w) { on = Identity(go) m = ReduceSum<axes=[1]>(x) w = Add(v, m) }>",
    ),
]


def old_form(opset, rank, nodes):
    return parse(opset, f"g (float[1,2,4,4] x) => (float[{','.join('?' * rank)}] y) {{ {nodes} }}")


@pytest.mark.parametrize(("opset", "rank", "nodes"), OLD_FORMS)
def test_an_old_form_comes_back_equal_and_means_the_same_when_raised(tmp_path, opset, rank, nodes):
    model = old_form(opset, rank, nodes)
    source, target = saved(model, tmp_path), tmp_path / "out.onnx"
    assert convert(source, target) == model
    needs_cast_like = "MeanVariance" in nodes and "Clip" in nodes
    for newer in [15, 21] if needs_cast_like else [opset + 1, 11, 13, 18, 21]:
        if newer > opset:
            raised = convert(source, target, newer)
            assert raised.opset_import[0].version == newer
            onnx.checker.check_model(raised, full_check=True)
            assert_same_results(source, target)


@pytest.mark.parametrize(
    ("opset", "nodes", "culprit"),
    [
        (11, "y = Hardmax<axis=1>(x)", "Hardmax 'y'"),
        (10, "s = Constant<value=float[4]{1,1,0.5,2}>() y = Resize(x, s)", "Resize 'y'"),
        (9, "d, y = Dropout(x)", "Dropout 'd'"),
    ],
)
def test_a_node_that_cannot_be_raised_is_named(tmp_path, opset, nodes, culprit):
    assert culprit in refusal(saved(old_form(opset, 4, nodes), tmp_path), tmp_path / "out.onnx", 18)


def with_function(body):
    header = '<domain: "local", opset_import: ["": 13]>'
    return parse(
        13,
        f"g (float[2,3] x) => (float[2,?] y) {{ y = local.F<a=0.3>(x) }} {header} F<a>(p) => (q) {body}",
        8,
    )


def test_functions_are_raised_only_where_they_mean_the_same(tmp_path):
    source, target = (
        saved(with_function("{ q = LeakyRelu<alpha: float=@a>(p) }"), tmp_path),
        tmp_path / "out.onnx",
    )
    onnx.checker.check_model(convert(source, target, 21), full_check=True)
    assert_same_results(source, target)
    source = saved(with_function("{ q = ReduceMean<axes=[1]>(p) }"), tmp_path)
    assert "function 'F'" in refusal(source, tmp_path / "refused.onnx", 18)


def test_old_weights_stop_being_inputs_when_the_ir_version_rises(tmp_path):
    model = parse(8, "g (float[2] x, float[2] w = {1, 2}) => (float[2] y) { y = Add(x, w) }", ir_version=3)
    source, target = saved(model, tmp_path), tmp_path / "out.onnx"
    assert convert(source, target) == model
    assert [value.name for value in convert(source, target, 13).graph.input] == ["x"]
    assert_same_results(source, target)


def annotate(message):
    message.doc_string = "a note"
    message.metadata_props.add(key="origin", value="test")
    # Field 1000, which no version of ONNX defines.
    message.MergeFromString(b"\xc0\x3e\x07")


def model_with_everything():
    model = with_function("{ q = LeakyRelu<alpha: float=@a>(p) }")
    graph = model.graph
    graph.node.extend(
        [
            helper.make_node("Gemm", ["x", "w", ""], ["g"], "gemm", transB=0, alpha=1.0, domain="ai.onnx"),
            helper.make_node("Plugin", ["g", "", "sparse"], ["p", "", "r"], domain="local", shapes=[1, 2]),
            helper.make_node("Constant", [], ["words"], value_strings=["a", ""]),
        ]
    )
    graph.initializer.extend(
        [
            helper.make_tensor("w", FLOAT, [3, 1], [1, 2, 3]),
            helper.make_tensor("text", TensorProto.STRING, [2], [b"x", "é".encode()]),
            helper.make_tensor("nibbles", TensorProto.INT4, [3], [1, -2, 3]),
            helper.make_tensor("default", TensorProto.FLOAT16, [2], [1, 2]),
            helper.make_tensor("scale", TensorProto.DOUBLE, [], [0.5]),
        ]
    )
    values = helper.make_tensor("sparse", FLOAT, [1], [5])
    graph.sparse_initializer.append(
        helper.make_sparse_tensor(values, helper.make_tensor("", TensorProto.INT64, [1], [2]), [4])
    )
    graph.input.append(helper.make_tensor_value_info("default", TensorProto.FLOAT16, [-1]))
    graph.input.append(helper.make_tensor_sequence_value_info("list", FLOAT, None))
    graph.output.extend([graph.input[0], graph.output[0]])
    graph.value_info.append(helper.make_tensor_value_info("g", FLOAT, ["stale", 7]))
    graph.quantization_annotation.add(tensor_name="g").quant_parameter_tensor_names.add(
        key="SCALE", value="scale"
    )
    model.training_info.add().update_binding.add(key="w", value="next_w")
    for part in [
        model,
        graph,
        *graph.node,
        *graph.input,
        *graph.initializer,
        *graph.value_info,
        *model.functions,
    ]:
        annotate(part)
    graph.node[1].attribute[0].doc_string = "on an attribute"
    return model


def test_everything_passes_through(tmp_path):
    model = model_with_everything()
    assert convert(saved(model, tmp_path), tmp_path / "out.onnx") == model


@pytest.mark.parametrize("opset", [6, 30])
def test_an_opset_out_of_range_passes_through(tmp_path, opset):
    model = old_form(opset, 4, "r = Relu(x) y = Softmax(r)")
    assert convert(saved(model, tmp_path), tmp_path / "out.onnx") == model


def test_nodes_out_of_order_are_sorted(tmp_path):
    model = old_form(*OLD_FORMS[-1])
    expected = onnx.ModelProto.FromString(model.SerializeToString())
    model.graph.node.reverse()
    assert convert(saved(model, tmp_path), tmp_path / "out.onnx") == expected


def model_with_side_file(folder):
    random = np.random.default_rng(1)
    model = parse(17, "g (float[2,64] x) => (float[2,64] y) { m = MatMul(x, w) y = MatMul(m, k) }")
    weight, constant = (random.normal(size=(64, 64)).astype(np.float32) for _ in range(2))
    model.graph.initializer.append(numpy_helper.from_array(weight, "w"))
    model.graph.node.insert(
        0, helper.make_node("Constant", [], ["k"], value=numpy_helper.from_array(constant))
    )
    folder.mkdir(exist_ok=True)
    onnx.save(
        model, folder / "in.onnx", save_as_external_data=True, location="weights", convert_attribute=True
    )
    return folder / "in.onnx"


def test_external_data_goes_to_one_side_file_and_may_be_overwritten(tmp_path):
    source, target = model_with_side_file(tmp_path / "from"), tmp_path / "out.onnx"
    convert(source, target)
    first = target.read_bytes()
    convert(target, target)
    assert target.read_bytes() == first
    assert len(first) < 1000
    assert sorted(path.name for path in tmp_path.iterdir()) == ["from", "out.onnx", "out.onnx.data"]
    onnx.checker.check_model(target, full_check=True)
    assert_same_results(source, target)


def test_the_side_file_of_a_renamed_input_is_left_alone(tmp_path):
    target, backup = tmp_path / "out.onnx", tmp_path / "backup.onnx"
    convert(model_with_side_file(tmp_path / "from"), target)
    target.rename(backup)
    convert(backup, target)
    assert_same_results(tmp_path / "from" / "in.onnx", backup)
    assert_same_results(backup, target)


def test_a_model_made_of_symbolic_links_loads(tmp_path):
    source = model_with_side_file(tmp_path / "blobs")
    (tmp_path / "snapshot").mkdir()
    for name in ["in.onnx", "weights"]:
        (tmp_path / "snapshot" / name).symlink_to(Path("..") / "blobs" / name)
    convert(tmp_path / "snapshot" / "in.onnx", tmp_path / "out.onnx")
    assert_same_results(source, tmp_path / "out.onnx")


@pytest.mark.parametrize(
    ("location", "cause"),
    [("../elsewhere", "outside"), ("link", "outside"), ("absent", "No such file"), ("short", "cut off")],
)
def test_bad_external_data_is_refused(tmp_path, location, cause):
    source = model_with_side_file(tmp_path / "model")
    (tmp_path / "elsewhere").write_bytes(bytes(1 << 16))
    (source.parent / "link").symlink_to(tmp_path / "elsewhere")
    (source.parent / "short").write_bytes(bytes(100))
    model = onnx.load(source, load_external_data=False)
    model.graph.initializer[0].external_data[0].value = location
    source.write_bytes(model.SerializeToString())
    message = refusal(source, tmp_path / "out.onnx")
    assert "initializer 'w'" in message
    assert cause in message


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ("y = Relu(nowhere)", "Relu 'y': it uses 'nowhere', which nothing defines"),
        ("a = Neg(y) y = Relu(a)", "cycle"),
        ("y = Relu(x) y = Neg(x)", "'y' is defined twice"),
        ("k = Constant<value=float[3]{1,2,3}>() y = Add(x, k)", "Add 'y': shapes"),
    ],
)
def test_a_bad_graph_is_refused_with_its_node(tmp_path, nodes, cause):
    message = refusal(saved(old_form(17, 4, nodes), tmp_path), tmp_path / "out.onnx")
    assert "in.onnx" in message
    assert cause in message

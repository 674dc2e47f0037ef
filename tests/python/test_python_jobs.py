"""Loading, simplifying, converting and comparing give what the command does."""

import copy
import pickle

import conversion
import graft
import judge
import numpy as np
import onnx
import pytest
from samples import RECIPE, layers, proto, reals, saved

FEED = {"x": reals(2, 3, 8, 8)}


@pytest.fixture
def path(tmp_path):
    return saved(layers(), tmp_path)


def by_command(job, path, name, *options):
    summary = judge.graft_json(job, path, "-o", path.with_name(name), *options)
    return path.with_name(name).read_bytes(), summary


def test_each_kind_of_model_gives_the_commands_bytes(path):
    expected, summary = by_command("opt", path, "expected.onnx")
    judge.assert_close(
        judge.reference(path.with_name("expected.onnx"), FEED), judge.reference(path, FEED), 1e-5
    )
    model = graft.load(path)
    assert model.report is None
    assert graft.optimize(model) is model
    assert model.report.passes == summary["passes"] != {}
    assert model.operators == {"Conv": 1, "Relu": 1, "Reshape": 1, "MatMul": 1}
    graft.save(model, str(path.with_name("saved.onnx")))
    graft.optimize(str(path), path.with_name("direct.onnx"))
    given = layers()
    assert graft.optimize(given) == onnx.load_model_from_string(expected) == model.to_onnx()
    assert given == layers()
    assert graft.optimize(path.read_bytes()) == graft.optimize(bytearray(path.read_bytes())) == expected
    assert path.with_name("saved.onnx").read_bytes() == path.with_name("direct.onnx").read_bytes() == expected


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ({"passes": []}, ["--passes", "none"]),
        ({"passes": ["FoldScale"]}, ["--passes", "FoldScale"]),
        ({"disable": ("FoldScale",)}, ["--disable", "FoldScale"]),
        ({"opset": 20}, ["--opset", 20]),
        ({"dims": {"n": 5}}, ["--dim", "n=5"]),
        ({"input_shapes": {"x": (4, 3, 8, 8)}}, ["--input-shape", "x=4,3,8,8"]),
        ({"write_shapes": True}, ["--write-shapes"]),
    ],
)
def test_options_of_optimize(arguments, options, path):
    result = graft.optimize(path, **arguments).to_bytes()
    assert result == by_command("opt", path, "out.onnx", *options)[0] != graft.optimize(path).to_bytes()


def test_checks_and_near_misses_are_reported(path):
    report = graft.optimize(path, inputs=FEED, explain="FuseGelu").report
    assert report.check.complete and report.check.largest_difference < 1e-5
    assert report.near_misses == by_command("opt", path, "o.onnx", "--explain", "FuseGelu")[1]["near_misses"]
    assert "check=Comparison(agree=True" in repr(report)


def test_a_failed_check_changes_and_writes_nothing(tmp_path):
    model = graft.load(proto("g (float[2] x) => (float[2] y) { a = Identity(x) y = acme.Unknown(a) }"))
    before = model.to_bytes()
    with pytest.raises(graft.Error, match="no pass"):
        graft.optimize(model, tmp_path / "out.onnx", passes=["Nothing"])
    strings = graft.load(proto("g (string[2] x) => (string[2] y) { a = Identity(x) y = Identity(a) }"))
    with pytest.raises(graft.CheckError):
        graft.optimize(strings, tmp_path / "out.onnx", check=True)
    assert (model.to_bytes(), strings.operators, list(tmp_path.iterdir())) == (before, {"Identity": 2}, [])


def test_a_copy_is_not_changed_with_its_original():
    model = graft.load(layers())
    copies = [copy.copy(model), copy.deepcopy(model), pickle.loads(pickle.dumps(model))]
    graft.optimize(model)
    assert ["Identity" in each.operators for each in [model, *copies]] == [False, True, True, True]


@pytest.mark.parametrize("extension", [".tflite", ".xml"])
def test_converting_is_judged_by_the_formats_runtime(extension, path):
    target = path.with_suffix(extension)
    model = graft.convert(layers(), target, dims={"n": 2}, check=True)
    assert model.report.check and model.format == {".tflite": "tflite", ".xml": "openvino"}[extension]
    judge.assert_close(conversion.run(target, FEED).values(), judge.reference(path, FEED), 1e-5)
    judge.assert_close(graft.Session(target).run(FEED), judge.reference(path, FEED), 1e-5)
    assert graft.compare(path, target)


def test_converting_in_memory(path):
    model = graft.convert(path, "circle", weights="int8", image_inputs="channels-last")
    expected, summary = by_command(
        "convert", path, "out.circle", "--weights", "int8", "--image-inputs", "channels-last"
    )
    assert model.to_bytes() == expected
    assert model.report.weights.bytes_after == summary["weights"]["bytes_after"]
    assert graft.load(expected).format == "circle"
    assert [(each.name, each.dtype, each.shape[1:]) for each in model.inputs] == [("x", "float32", [8, 8, 3])]


def test_saving_in_another_format_points_to_convert(path):
    with pytest.raises(graft.Error, match="Conv.*'convert' changes that"):
        graft.save(path, path.with_suffix(".tflite"))


def test_comparing(path):
    other = proto(onnx.printer.to_text(layers().graph).replace("Relu", "Abs"))
    found = graft.compare(path, other, inputs=FEED)
    assert not found and "y" in found.message and len(found.first_difference) == 2
    assert graft.compare(path, other, tolerance=100)


def test_cutting(path):
    part = graft.cut(path, inputs=["r"], outputs=["f"])
    assert part.operators == {"Reshape": 1}
    assert [(value.name, value.shape) for value in part.inputs] == [("r", ["n", 4, 8, 8])]


def test_passes_are_the_commands():
    listed = judge.graft_json("passes")
    assert graft.passes() == listed["passes"] | listed["pipelines"]


def test_recipes(tmp_path):
    (tmp_path / "a.recipe").write_text(RECIPE)
    cooked = graft.cook(RECIPE, seed=3)
    assert (
        cooked == by_command("cook", tmp_path / "a.recipe", "a.tflite", "--seed", 3)[0] != graft.cook(RECIPE)
    )
    assert graft.cook(graft.uncook(tmp_path / "a.tflite")) == graft.cook(graft.uncook(cooked)) == cooked
    feed = {"x": reals(1, 4)}
    judge.assert_close(
        graft.Session(cooked).run(feed), conversion.run(tmp_path / "a.tflite", feed).values(), 1e-6
    )
    assert graft.load(graft.cook(RECIPE, format="circle")).format == "circle"


def test_an_error_is_the_commands_line(path):
    unknown = path.with_name("unknown.onnx")
    onnx.save(proto("g (float[2] x) => (float[2] y) { y = acme.Unknown(x) }"), unknown)
    path.write_bytes(path.read_bytes()[:100])
    output = path.with_suffix(".tflite")
    for kind, action, arguments in [
        (graft.Error, lambda: graft.load(path), ["show", path]),
        (graft.Error, lambda: graft.load(path.with_name("no.onnx")), ["show", path.with_name("no.onnx")]),
        (graft.Error, lambda: graft.Session(unknown), ["run", unknown]),
        (graft.ConversionError, lambda: graft.convert(unknown, output), ["convert", unknown, "-o", output]),
    ]:
        with pytest.raises(kind) as raised:
            action()
        assert judge.graft(*arguments).stderr.endswith(f"error: {raised.value}\n")
    assert not output.exists()


@pytest.mark.parametrize(
    ("action", "kind", "words"),
    [
        (lambda: graft.load(3), TypeError, "incompatible"),
        (lambda: graft.load(b""), graft.Error, "empty"),
        (lambda: graft.load("a\0.onnx"), ValueError, "null"),
        (lambda: graft.load(b'<net name="a" version="11"/>'), graft.Error, "two files"),
        (lambda: graft.optimize(layers(), passes="FoldScale"), TypeError, "incompatible"),
        (lambda: graft.optimize(layers(), dims={"n": -1}), graft.UsageError, "cannot be -1"),
        (lambda: graft.optimize(layers(), dims={"m": 1}), graft.Error, "the named ones are: n"),
        (lambda: graft.optimize(layers(), input_shapes={"x": [-1, 3, 8, 8]}), ValueError, "size of -1"),
        (lambda: graft.optimize(layers(), opset=99), graft.Error, "99"),
        (lambda: graft.convert(layers(), "onnx", opset=99), graft.Error, "99"),
        (lambda: graft.convert(layers(), "onnx", opset=0), graft.Error, "0"),
        (lambda: graft.convert(layers(), "tflite", opset=17), graft.UsageError, "opset"),
        (lambda: graft.convert(layers(), "caffe"), graft.Error, "no format 'caffe'"),
        (lambda: graft.convert(layers(), "onnx", weights="int3"), graft.UsageError, "f16, int8, int4"),
        (lambda: graft.convert(layers(), "openvino").to_bytes(), graft.Error, "two files"),
        (lambda: graft.convert(layers(), "tflite").to_onnx(), graft.Error, "convert it"),
        (lambda: graft.compare(layers(), layers(), tolerance=-1), graft.UsageError, "tolerance"),
        (lambda: graft.cook("operand {"), graft.Error, "recipe:1:"),
        (lambda: graft.uncook(layers()), graft.Error, "TFLite"),
    ],
)
def test_misuse(action, kind, words):
    with pytest.raises(kind, match=words):
        action()


def test_warnings_are_issued():
    unknown = proto("g (float[2] x) => (float[2] y) { y = Relu(x) }", opset=99)
    with pytest.warns(UserWarning, match="99") as issued:
        report = graft.optimize(graft.load(unknown)).report
    assert report.warnings == [str(each.message) for each in issued]


@pytest.mark.parametrize("external", [False, True])
def test_a_file_may_be_overwritten_in_place(external, tmp_path):
    path = tmp_path / "model.onnx"
    table = reals(5000, 8)
    lookup = proto("g (int64[1] i) => (float[1,8] y) { y = Gather(table, i) }", table=table)
    onnx.save(lookup, path, save_as_external_data=external)
    model, session = graft.load(path), graft.Session(path)
    for file in tmp_path.iterdir():
        file.write_bytes(b"")
    np.testing.assert_array_equal(session.run([np.array([4999])])[0], table[4999:])
    np.testing.assert_array_equal(onnx.numpy_helper.to_array(model.to_onnx().graph.initializer[0]), table)


def test_names_need_not_be_utf8():
    text = proto("g (float[2] xQQ) => (float[2] y) { y = Neg(xQQ) }").SerializeToString()
    session = graft.Session(text.replace(b"QQ", b"\xff\xfe"))
    [value] = session.inputs
    assert value.name.encode(errors="surrogateescape") == b"x\xff\xfe"
    assert session.run({value.name: np.ones(2, np.float32)})[0].tolist() == [-1, -1]

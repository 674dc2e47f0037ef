"""`graft cook` and `graft uncook`, judged by LiteRT and by listings of what the original cookers made."""

import os
import subprocess
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from judge import graft, graft_json

SHARED = Path(__file__).parents[3] / "shared"
RECIPES = SHARED / "data" / "recipes"
MODELS = SHARED / "data" / "tflite"
needs_corpus = pytest.mark.skipif(not RECIPES.is_dir(), reason="the public recipes are not in ../shared/data")

# Public recipes that LiteRT does not run, besides those with custom ops, which it lacks.
NOT_FOR_LITERT = {
    "no kernel for these types or this sparsity": "Add_STR_000 string_tensor short_int4 short_int_datatype "
    "FullyConnected_004 PadV2_000",
    "state that is not marked is_variable": "BidirectionalSequenceLSTM_000 UnidirectionalSequenceLSTM_000",
    "an omitted bias": "Conv2D_005 Net_Conv_Add_002",
    "shapes or indices that do not fit": "ExpandDims_002 Fill_000 Inf_StridedSlice_001 Net_ZeroDim_001 "
    "Reshape_003 Slice_001",
    "a tensor with no producer and no data": "Net_Dangle_001 explicit_bool",
}

CONVOLUTION = """
operand { name: "x" type: FLOAT32 shape { dim: [1, 3, 5, 1] } }
operand { name: "w" type: FLOAT32 shape { dim: [1, 1, 2, 1] } filler { tag: "explicit" arg: ["1", "-2"] } }
operand { name: "b" type: FLOAT32 shape { dim: 1 } filler { tag: "constant" arg: "8" } }
operand { name: "y" type: FLOAT32 shape { dim: [1, 3, 2, 1] } }
operation {
  type: "Conv2D" input: ["x", "w", "b"] output: "y"
  conv2d_options { stride_w: 2 activation: RELU }
}
input: "x"
output: "y"
signature_def {
  signature_key: "serve" inputs { name: "image" tensor: "x" } outputs { name: "map" tensor: "y" }
}
"""


def piped(data, *arguments):
    result = subprocess.run([os.environ["GRAFT"], *map(str, arguments)], input=data, capture_output=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def cook(recipe, kind="tflite", *options):
    return piped(
        recipe if isinstance(recipe, bytes) else recipe.encode(), "cook", "-", "--format", kind, *options
    )


def uncook(model):
    return piped(model, "uncook", "-")


def interpreter(model):
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    return Interpreter(model_content=model, experimental_op_resolver_type=resolver)


def run(model):
    """LiteRT's outputs for seeded inputs. Integers are 1, which suits a size, an index or a divisor."""
    session = interpreter(model)
    session.allocate_tensors()
    random = np.random.default_rng(1)
    for port in session.get_input_details():
        is_real = port["dtype"] == np.float32 or port["quantization"][0] != 0
        values = random.uniform(1, 9, port["shape"]) if is_real else np.ones(port["shape"])
        session.set_tensor(port["index"], values.astype(port["dtype"]))
    session.invoke()
    return [session.get_tensor(port["index"]) for port in session.get_output_details()]


@pytest.fixture(scope="module")
def dump():
    loader = SourceFileLoader("model_dump", str(SHARED / "tools" / "model-dump"))
    module = module_from_spec(spec_from_loader(loader.name, loader))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "dont_write_bytecode", True)
        loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def corpus():
    return {
        path.parent: cook(path.read_bytes(), path.parts[-3])
        for path in sorted(RECIPES.glob("*/*/test.recipe"))
    }


@pytest.mark.parametrize("prefix", ["", "ext_offset: true"])
def test_litert_computes_what_the_recipe_says(prefix):
    x = np.arange(15, dtype=np.float32).reshape(1, 3, 5, 1)
    y = interpreter(cook(prefix + CONVOLUTION)).get_signature_runner("serve")(image=x)["map"]
    np.testing.assert_array_equal(y, np.maximum(x[:, :, 0:4:2] - 2 * x[:, :, 1:4:2] + 8, 0))


@pytest.mark.parametrize(
    ("kind", "arguments", "expected"),
    [
        ("FLOAT32", '"0.5f", " -1e3"', np.float32([0.5, -1000, 0])),
        ("FLOAT16", '"0.1", "2049", "1e6"', np.float16([0.1, 2048, np.inf])),
        ("INT64", '"-9223372036854775808", "1.9"', np.int64([-(2**63), 1, 0])),
        ("INT8", '"-128", "127", "0x10", "4"', np.int8([-128, 127, 0])),
        ("BOOL", '"T", "false", "1"', np.bool_([1, 0, 1])),
        ("STRING", '"ab", "c"', np.array([b"ab", b"c", b""], dtype=object)),
    ],
)
def test_litert_reads_each_kind_of_constant(kind, arguments, expected):
    filler = f'filler {{ tag: "explicit" arg: [{arguments}] }}'
    session = interpreter(cook(f'operand {{ name: "k" type: {kind} shape {{ dim: 3 }} {filler} }}'))
    session.allocate_tensors()
    np.testing.assert_array_equal(session.get_tensor(0), expected, strict=True)


def test_litert_densifies_a_sparse_constant():
    (dense,) = run(
        cook("""
        operand { name: "s" shape { dim: [2, 3] } make_sparse: true
                  filler { tag: "explicit" arg: ["0", "5", "0", "7", "0", "8"] } }
        operand { name: "d" shape { dim: [2, 3] } }
        operation { type: "Densify" input: "s" output: "d" }
        output: "d"
        """)
    )
    np.testing.assert_array_equal(dense, [[0, 5, 0], [7, 0, 8]])


def test_every_builtin_has_the_code_and_the_table_that_litert_gives_it():
    rows = [
        line.split()
        for line in (Path(__file__).parents[1] / "chef" / "builtins.txt").read_text().splitlines()
    ]
    rows = [row for row in rows if row[0] != "#" and int(row[2]) >= 0]
    recipe = "".join(f'operation {{ type: "{row[0]}" {" ".join(row[5:])} }}' for row in rows)
    model = schema.ModelT.InitFromPackedBuf(cook(recipe), 0)
    for row, operator in zip(rows, model.subgraphs[0].operators, strict=True):
        assert model.operatorCodes[operator.opcodeIndex].builtinCode == getattr(
            schema.BuiltinOperator, row[1]
        )
        assert operator.builtinOptionsType == getattr(schema.BuiltinOptions, row[3])
        for name, value in zip(row[7:-1:2], row[8:-1:2], strict=True):
            name = {"activation:": "fused_activation_function", "squeeze_dim:": "squeeze_dims"}.get(
                name, name[:-1]
            )
            first, *others = name.split("_")
            assert getattr(operator.builtinOptions, first + "".join(map(str.title, others))) == float(
                value
            ), row


def test_files_pipes_and_json(tmp_path):
    recipe = tmp_path / "model.recipe"
    recipe.write_text(CONVOLUTION)
    for kind in ["tflite", "circle"]:
        model = tmp_path / f"model.{kind}"
        summary = graft_json("cook", recipe, "-o", model)
        assert summary == {
            "output": str(model),
            "format": kind,
            "bytes": model.stat().st_size,
            "warnings": [],
        }
        assert model.read_bytes() == cook(CONVOLUTION, kind)
        assert graft_json("uncook", model, "-o", tmp_path / "back.recipe")["warnings"] == []
        assert cook((tmp_path / "back.recipe").read_text(), kind) == model.read_bytes()


def test_the_seed_picks_the_weights():
    recipe = 'operand { name: "w" shape { dim: 9 } filler { tag: "gaussian" arg: ["0", "1"] } }'
    assert cook(recipe, "tflite", "--seed", 7) == cook(recipe, "tflite", "--seed", 7) != cook(recipe)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("cook bad.recipe -o out.tflite", 1, "bad.recipe:2:19: unknown op 'Relu'; did you mean 'ReLU'?"),
        ("cook none.recipe -o out.tflite", 1, "none.recipe: cannot read"),
        ("uncook bad.recipe -o out.recipe", 1, "bad.recipe: not a TFLite or Circle model"),
        ("cook bad.recipe", 2, "--output is required"),
        ("cook bad.recipe -o out.onnx", 2, "give --format"),
        ("cook bad.recipe -o out.tflite --format circle", 2, "contradicts"),
        ("cook bad.recipe -o - --format circle --json", 2, "--json needs standard output"),
        ("cook bad.recipe -o bad.recipe --format circle", 2, "would replace the input"),
    ],
)
def test_a_failure_is_one_line_and_writes_nothing(tmp_path, monkeypatch, arguments, status, message):
    monkeypatch.setenv("GRAFT", os.path.abspath(os.environ["GRAFT"]))
    monkeypatch.chdir(tmp_path)
    Path("bad.recipe").write_text('\noperation { type: "Relu" }')
    result = graft(*arguments.split())
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    assert message in result.stderr
    assert os.listdir() == ["bad.recipe"]


@needs_corpus
def test_public_recipes_agree_with_the_original_cookers(corpus, dump):
    listed = [folder for folder in corpus if (folder / "expected.txt").exists()]
    assert listed
    for folder in listed:
        expected = (folder / "expected.txt").read_text().splitlines()
        assert dump.differences(dump.listing(corpus[folder]), expected) == [], folder.name


@needs_corpus
def test_public_recipes_come_back_byte_for_byte_in_the_original_language(corpus):
    for folder, model in corpus.items():
        back = subprocess.run([os.environ["GRAFT"], "uncook", "-"], input=model, capture_output=True)
        assert (back.returncode, back.stderr) == (0, b""), folder.name
        assert cook(back.stdout, folder.parent.name) == model, folder.name


@needs_corpus
def test_public_tflite_recipes_cook_to_circle(corpus, dump):
    for folder in (folder for folder in corpus if folder.parent.name == "tflite"):
        tflite, circle = (
            dump.meaning(corpus[folder]),
            dump.meaning(cook((folder / "test.recipe").read_bytes(), "circle")),
        )
        assert circle["identifier"] == "CIR0"
        for ours, theirs in zip(circle["subgraphs"], tflite["subgraphs"], strict=True):
            assert ours.get("tensors") == theirs.get("tensors"), folder.name
            assert [op["code"] for op in ours.get("operators", [])] == [
                op["code"] for op in theirs.get("operators", [])
            ]


@needs_corpus
def test_real_models_come_back_the_same(dump):
    paths = sorted(MODELS.glob("*.tflite"))
    assert paths
    for path in paths:
        again = cook(uncook(path.read_bytes()))
        assert dump.listing(again) == dump.listing(path.read_bytes()), path.name
        assert cook(uncook(again)) == again, path.name


@needs_corpus
def test_litert_runs_the_public_recipes(corpus):
    refused = set()
    for folder in (folder for folder in corpus if folder.parent.name == "tflite"):
        try:
            run(corpus[folder])
        except (RuntimeError, ValueError) as error:
            if "unresolved custom op" not in str(error):
                refused.add(folder.name)
    assert refused <= set(" ".join(NOT_FOR_LITERT.values()).split())


@needs_corpus
@pytest.mark.parametrize("name", ["hello_world_float", "pretrainedResnet", "trained_lstm_int8"])
def test_litert_gets_the_same_from_an_uncooked_and_cooked_model(name):
    model = (MODELS / f"{name}.tflite").read_bytes()
    np.testing.assert_array_equal(run(cook(uncook(model))), run(model))

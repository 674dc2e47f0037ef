"""The public recipes and models as graphs, where they are present."""

import pytest
from ai_edge_litert.interpreter import OpResolverType
from judge import assert_close, graft_json, graft_run
from test_recipes import MODELS, RECIPES, cook, dump, needs_corpus  # noqa: F401
from tflite_graphs import assert_same, checked, feed_for, litert, saved, unpacked


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """The public recipes, cooked, and the real models."""
    folder = tmp_path_factory.mktemp("corpus")
    recipes = sorted(RECIPES.glob("*/*/test.recipe"))
    cooked = [
        saved(folder, cook(p.read_bytes(), p.parts[-3]), f"{p.parent.name}.{p.parts[-3]}") for p in recipes
    ]
    return cooked + sorted(MODELS.glob("*.tflite"))


@pytest.fixture(scope="module")
def runnable(corpus):
    """Path, inputs and outputs of each model that LiteRT runs."""
    runs = []
    for path in (path for path in corpus if path.suffix == ".tflite"):
        try:
            feed = feed_for(path)
            runs.append((path, feed, litert(path, feed)))
        except (RuntimeError, ValueError):
            continue
    assert len(runs) > 300
    return runs


@needs_corpus
def test_public_models_survive_a_round_trip(corpus, dump, tmp_path):  # noqa: F811
    for path in corpus:
        result = tmp_path / f"out{path.suffix}"
        graft_json("opt", path, "-o", result, "--passes", "none")
        assert dump.listing(result.read_bytes()) == dump.listing(path.read_bytes()), path.name


@needs_corpus
def test_litert_gets_the_same_from_optimized_public_models(runnable, tmp_path):
    for path, feed, expected in runnable:
        graft_json("opt", path, "-o", tmp_path / "out.tflite", *(["--check"] if expected else []))
        actual = litert(tmp_path / "out.tflite", feed)
        assert list(actual) == list(expected), path.name
        assert_same(actual.values(), expected.values(), message=path.name)


@needs_corpus
def test_graft_runs_public_models_as_litert_does(runnable, tmp_path, monkeypatch):
    compared = set()
    for path, feed, expected in runnable:
        # LiteRT selects a box again and again if the seeded limit on overlaps is above 1.
        if path.stem == "NonMaxSuppressionV4_001":
            continue
        try:
            actual = graft_run(path, feed, tmp_path)[: len(expected)]
        except AssertionError as error:
            assert "there is no evaluator" in str(error), path.name
            continue
        if path.stem == "LocalResponseNormalization_000":  # whose reference kernel leaves out a channel
            with monkeypatch.context() as patch:
                patch.setattr("tflite_graphs.KERNELS", OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
                expected = litert(path, feed)
        if path.stem == "FullyConnected_I4_002":  # whose input LiteRT rounds
            assert_close(actual, expected.values(), 0.01)
        else:
            assert_same(actual, expected.values(), 1, path.name)
        compared.add(path.stem)
    assert {"hello_world_float", "pretrainedResnet", "trained_lstm_int8", "SVDF_000"} < compared
    assert len(compared) > 300


@needs_corpus
def test_person_detect_runs_exactly_as_in_litert(tmp_path):
    """LiteRT takes it only once its biases name an axis that they have. The copy outputs every layer."""
    model = unpacked(MODELS / "person_detect.tflite")
    (main,) = model.subgraphs
    for bias in (entry for entry in main.tensors if len(entry.shape) == 1 and entry.quantization):
        bias.quantization.quantizedDimension = 0
    main.outputs = [operator.outputs[0] for operator in main.operators]
    mended = saved(tmp_path, model)
    feed = feed_for(mended)
    *layers, scores = litert(mended, feed).values()
    assert_same(graft_run(mended, feed, tmp_path)[:-1], layers)
    assert_same(graft_run(MODELS / "person_detect.tflite", feed, tmp_path), [scores], 1)
    checked(mended)

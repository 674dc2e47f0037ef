"""A model cannot have graft read any file but its own."""

import onnx
import pytest
from specimens import PAIRS, OnnxPair, assert_one_line, cached, command, copy


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("subfolder", ["", "onnx/fp16"])
@pytest.mark.parametrize("shared", [[], ["name"], ["weights"], ["name", "weights"]])
def test_a_model_in_the_hugging_face_cache_loads(pair, subfolder, shared, tmp_path):
    source = cached(pair, tmp_path / "hub", subfolder, [getattr(pair, file) for file in shared])
    assert copy(source, tmp_path / pair.name).returncode == 0
    assert pair.meaning(tmp_path / pair.name) == 12


@pytest.mark.parametrize("pair", PAIRS)
def test_links_to_the_folder_and_within_it_are_followed(pair, tmp_path):
    folder = pair.save(tmp_path / "real").parent
    (folder / pair.weights).symlink_to((folder / pair.weights).rename(folder / "shard"))
    (tmp_path / "link").symlink_to(folder)
    assert command("show", f"link/{pair.name}", cwd=tmp_path).returncode == 0
    assert command("show", pair.name, cwd=folder).returncode == 0


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("layout", ["folder", "cache", "shared cache"])
def test_a_link_that_leads_out_is_refused(pair, layout, tmp_path):
    shared = [pair.weights] if layout == "shared cache" else []
    source = pair.save(tmp_path / "m") if layout == "folder" else cached(pair, tmp_path / "m", "", shared)
    weights = (source.parent / pair.weights).resolve()
    # Its folder's name starts like the model's.
    (tmp_path / "more").mkdir()
    weights.symlink_to(weights.rename(tmp_path / "more" / "private"))
    assert_one_line(command("show", source), pair.weights, "outside the model's folder")


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("location", "{folder}/private", "outside"),
        ("location", "sub/../../private", "outside"),
        ("location", "up/private", "outside"),
        ("location", OnnxPair.weights + "\0", "not a file name"),
        ("location", "", "not a file name"),
        ("location", ".", "Is a directory"),
        ("offset", "1", "past the end"),
        ("offset", "-4", "'-4' for an offset or length"),
        ("offset", str(2**64 - 1), "past the end"),
        ("length", str(2**64), "for an offset or length"),
        ("length", "4", "bytes"),
    ],
)
def test_a_bad_reference_is_refused(key, value, cause, tmp_path):
    source = OnnxPair.save(tmp_path / "model")
    (tmp_path / "private").write_bytes(bytes(1 << 16))
    (source.parent / "up").symlink_to("..")
    model = onnx.load(source, load_external_data=False)
    (entry,) = (entry for entry in model.graph.initializer[0].external_data if entry.key == key)
    entry.value = value.format(folder=tmp_path)
    source.write_bytes(model.SerializeToString())
    assert_one_line(command("show", source), source, cause)

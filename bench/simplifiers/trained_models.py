"""Downloads five trained models and saves each as NAME.onnx, with sample inputs in NAME.npz.

usage: trained_models.py FOLDER [NAME ...]

Needs torch, transformers and huggingface_hub. Those not published as ONNX are exported by TorchScript, which
cannot trace the attention masks of transformers 4.57: use 4.49.
"""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download

Feed = dict[str, Any]


class FirstOutput(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """Takes a transformers model's inputs by position, and gives one tensor."""

    def __init__(self, model: Any, names: list[str], **settings: Any) -> None:
        super().__init__()
        self.model, self.names, self.settings = model, names, settings

    def forward(self, *inputs: Any) -> Any:
        return self.model(**dict(zip(self.names, inputs, strict=True)), **self.settings)[0]


def export(path: Path, model: Any, feed: Feed, axes: dict[str, dict[int, str]], **settings: Any) -> Feed:
    torch.onnx.export(
        FirstOutput(model, list(feed), **settings).eval(),
        tuple(torch.from_numpy(value) for value in feed.values()),
        str(path),
        input_names=list(feed),
        output_names=["output"],
        dynamic_axes=axes,
        opset_version=14,
        dynamo=False,
    )
    return feed


def sentences() -> Feed:
    mask = np.ones((2, 16), np.int64)
    mask[1, 12:] = 0
    return {"input_ids": np.random.default_rng(0).integers(1000, 5000, mask.shape), "attention_mask": mask}


def noise(*shape: int) -> Any:
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def minilm(path: Path) -> Feed:
    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)
    return sentences() | {"token_type_ids": np.zeros((2, 16), np.int64)}


def distilgpt2(path: Path) -> Feed:
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    axes = {name: {0: "batch", 1: "sequence"} for name in [*sentences(), "output"]}
    return export(path, model, sentences(), axes, use_cache=False)


def whisper_tiny(path: Path) -> Feed:
    model = transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")
    tokens = {f"decoder_{name}": value[:1, :6] for name, value in sentences().items()}
    feed = {"input_features": noise(1, 80, 3000)} | tokens
    axes = {"input_features": {0: "batch"}} | {
        name: {0: "batch", 1: "sequence"} for name in [*tokens, "output"]
    }
    return export(path, model, feed, axes, use_cache=False)


def vit_base(path: Path) -> Feed:
    model = transformers.AutoModelForImageClassification.from_pretrained("google/vit-base-patch16-224")
    axes = {"pixel_values": {0: "batch"}, "output": {0: "batch"}}
    return export(path, model, {"pixel_values": noise(1, 3, 224, 224)}, axes)


def piper(path: Path) -> Feed:
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    shutil.copyfile(hf_hub_download("rhasspy/piper-voices", voice), path)
    phonemes = np.random.default_rng(0).integers(1, 100, (1, 21))
    # The first and last scales weigh random noise, so with zeros the voice is repeatable.
    return {"input": phonemes, "input_lengths": np.array([21]), "scales": np.array([0, 1, 0], np.float32)}


MODELS: list[Callable[[Path], Feed]] = [minilm, distilgpt2, whisper_tiny, vit_base, piper]


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for make in MODELS:
        if make.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            np.savez(folder / f"{make.__name__}.npz", **make(folder / f"{make.__name__}.onnx"))


if __name__ == "__main__":
    main()

"""Makes speech, detection and segmentation models of the kinds that people ship, for the benchmarks.

Each NAME.onnx or NAME.xml gets a NAME.npz of short inputs. The models of speech and text are downloaded from
Hugging Face, and the others have seeded random weights.
Needs torch, torchvision, onnx, onnxruntime, optimum-onnx and openvino.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from torch import nn

Feed = dict[str, NDArray[Any]]
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
PIPER = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def token_ids(count: int, end: int) -> NDArray[np.int64]:
    return np.random.default_rng(0).integers(16, end, (1, count))


def kokoro(file: str, path: Path) -> Feed:
    shutil.copyfile(hf_hub_download(KOKORO, file), path)
    style = 0.1 * np.random.default_rng(0).standard_normal((1, 256), np.float32)
    return {
        "input_ids": np.pad(token_ids(10, 68), ((0, 0), (1, 1))),
        "style": style,
        "speed": np.ones(1, "f"),
    }


def piper(path: Path) -> Feed:
    shutil.copyfile(hf_hub_download(*PIPER), path)
    without_noise = np.array([0, 1, 0], "f")
    return {"input": token_ids(40, 60), "input_lengths": np.array([40]), "scales": without_noise}


def minilm(file: str, path: Path) -> Feed:
    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", file), path)
    ids = token_ids(128, 30000)
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}


def optimized_minilm(path: Path) -> Feed:
    from onnxruntime.transformers.optimizer import optimize_model

    feed = minilm("onnx/model.onnx", path)
    optimize_model(str(path), num_heads=12, hidden_size=384).save_model_to_file(str(path))
    return feed


def by_optimum(model: str, task: str, file: str, feed: Feed, path: Path) -> Feed:
    with tempfile.TemporaryDirectory() as folder:
        exporter = [sys.executable, "-m", "optimum.exporters.onnx", "--no-post-process"]
        subprocess.run([*exporter, "-m", model, "--task", task, folder], check=True, capture_output=True)
        shutil.copyfile(Path(folder) / file, path)
    return feed


def reals(*sizes: int) -> NDArray[np.float32]:
    return np.random.default_rng(0).standard_normal(sizes, np.float32)


def export(model: Any, inputs: dict[str, Any], path: Path) -> Feed:
    arguments = tuple(inputs.values())
    torch.onnx.export(model.eval(), arguments, path, input_names=list(inputs), opset_version=17, dynamo=False)
    return {name: value.numpy() for name, value in inputs.items()}


def vision(name: str, side: int, path: Path, **options: Any) -> Feed:
    """With the statistics of its own input, and spread scores, a detector finds some boxes."""
    model = torchvision.models.get_model(name, **options).eval()
    images = torch.rand(2, 3, side, side)
    for layer_name, layer in model.named_modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.train()
            layer.momentum = 1.0
        elif layer_name.endswith("cls_score"):
            nn.init.normal_(layer.weight, std=0.3)
    with torch.no_grad():
        model(images)
    return export(model, {"image": images[:1]}, path)


def quantized_resnet(path: Path) -> Feed:
    from onnxruntime.quantization import CalibrationDataReader, quantize_static

    feed = vision("resnet50", 224, path)
    samples = [feed]

    class Reader(CalibrationDataReader):  # type: ignore[misc, unused-ignore]
        def get_next(self) -> Feed | None:
            return samples.pop() if samples else None

    quantize_static(path, path, Reader(), per_channel=True)
    return feed


class Computation(nn.Module):  # type: ignore[misc, unused-ignore]
    """A function of some layers and the inputs."""

    def __init__(self, function: Callable[..., Any], layers: Any) -> None:
        super().__init__()
        self.function = function
        self.layers = layers

    def forward(self, *inputs: Any) -> Any:
        return self.function(self.layers, *inputs)


def optical_flow(path: Path) -> Feed:
    """Warps one frame's features towards the other's, three times over."""

    def refine(layers: Any, first: Any, second: Any) -> Any:
        features, step = layers
        fixed, moving = features(first), features(second)
        line = torch.linspace(-1, 1, 64)
        grid = torch.stack(torch.meshgrid(line, line, indexing="xy"), -1)[None]
        for _ in range(3):
            warped = nn.functional.grid_sample(moving, grid, align_corners=True)
            grid = grid + step(torch.cat([fixed, warped], 1)).permute(0, 2, 3, 1)
        return grid

    def two_layers(channels: int, stride: int, filters: int) -> Any:
        return nn.Sequential(
            nn.Conv2d(channels, 64, 3, stride, 1), nn.ReLU(), nn.Conv2d(64, filters, 3, 1, 1)
        )

    model = Computation(refine, nn.ModuleList([two_layers(3, 2, 32), two_layers(64, 1, 2)]))
    return export(model, {name: torch.rand(1, 3, 128, 128) for name in ("first", "second")}, path)


def spectrogram(path: Path) -> Feed:
    """Five seconds of sound, through a front end and two layers with the sizes of Whisper's."""
    window, bands = torch.hann_window(400), torch.rand(80, 201)

    def listen(layers: Any, sound: Any) -> Any:
        power = torch.stft(sound, 400, 160, window=window, return_complex=False).pow(2).sum(-1)
        return layers((bands @ power).clamp(min=1e-10).log10())

    layers = nn.Sequential(nn.Conv1d(80, 384, 3, 1, 1), nn.GELU(), nn.Conv1d(384, 384, 3, 2, 1), nn.GELU())
    return export(Computation(listen, layers), {"sound": torch.randn(1, 80000)}, path)


SPEECH = "automatic-speech-recognition"
whisper = partial(by_optimum, "openai/whisper-tiny", SPEECH)
MODELS: dict[str, Callable[[Path], Feed]] = {
    "kokoro": partial(kokoro, "onnx/model.onnx"),
    "kokoro_quantized": partial(kokoro, "onnx/model_quantized.onnx"),
    "piper": piper,
    "whisper_encoder": partial(whisper, "encoder_model.onnx", {"input_features": reals(1, 80, 3000)}),
    "whisper_decoder": partial(
        whisper,
        "decoder_model.onnx",
        {"input_ids": token_ids(4, 5000), "encoder_hidden_states": reals(1, 1500, 384)},
    ),
    "wav2vec2": partial(
        by_optimum, "facebook/wav2vec2-base-960h", SPEECH, "model.onnx", {"input_values": reals(1, 32000)}
    ),
    "t5_encoder": partial(
        by_optimum,
        "google-t5/t5-small",
        "text2text-generation",
        "encoder_model.onnx",
        {"input_ids": token_ids(64, 5000), "attention_mask": np.ones((1, 64), np.int64)},
    ),
    "minilm_optimized": optimized_minilm,
    "minilm_quantized": partial(minilm, "onnx/model_quantized.onnx"),
    "faster_rcnn": partial(vision, "fasterrcnn_mobilenet_v3_large_320_fpn", 320, weights_backbone=None),
    "ssdlite": partial(
        vision, "ssdlite320_mobilenet_v3_large", 320, weights_backbone=None, score_thresh=0.04
    ),
    "lraspp": partial(vision, "lraspp_mobilenet_v3_large", 320, weights_backbone=None),
    "resnet50_qdq": quantized_resnet,
    "optical_flow": optical_flow,
    "spectrogram": spectrogram,
}
ALSO_AS_IR = {"piper", "minilm_quantized", "ssdlite", "lraspp", "resnet50_qdq"}


def convert(path: Path) -> None:
    os.environ["CI"] = "true"  # turns OpenVINO's telemetry off
    import openvino

    openvino.save_model(openvino.convert_model(path), path.with_suffix(".xml"), compress_to_fp16=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=MODELS, default=list(MODELS))
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")  # tracing warns of each size that it fixes
    for name in arguments.only:
        torch.manual_seed(0)
        path = arguments.folder / f"{name}.onnx"
        np.savez(path.with_suffix(".npz"), allow_pickle=False, **MODELS[name](path))
        if name in ALSO_AS_IR:
            convert(path)
        print(name, flush=True)


if __name__ == "__main__":
    main()

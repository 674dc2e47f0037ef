"""Exports small models with random weights, of which several have thousands of nodes to fold.

usage: small_models.py FOLDER

Writes each NAME.onnx with its inputs in NAME.npz. Needs torch, torchvision and transformers.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision
import transformers

TEXT = {"vocab_size": 1024, "hidden_size": 64, "num_hidden_layers": 6, "num_attention_heads": 4}
TEXT_MODELS = ["albert", "deberta-v2", "electra", "convbert", "mpnet", "roformer"]
IMAGE_MODELS = ["densenet121", "mnasnet0_5", "regnet_y_400mf", "squeezenet1_1"]


class FirstOutput(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any) -> Any:
        return self.model(input_ids=ids)[0]


def export(model: Any, sample: Any, path: Path, dynamic: dict[int, str]) -> None:
    torch.onnx.export(
        model.eval(),
        (sample,),
        path,
        input_names=["input"],
        dynamic_axes={"input": dynamic},
        opset_version=17,
        do_constant_folding=False,
        dynamo=False,
    )
    np.savez(path.with_suffix(".npz"), input=sample.numpy())


def main(folder: Path) -> None:
    torch.manual_seed(0)
    folder.mkdir(parents=True, exist_ok=True)
    for name in TEXT_MODELS:
        config = transformers.AutoConfig.for_model(name, intermediate_size=128, use_cache=False, **TEXT)
        model = transformers.AutoModel.from_config(config, attn_implementation="eager")
        export(
            FirstOutput(model), torch.randint(1024, (2, 16)), folder / f"{name}.onnx", {0: "n", 1: "length"}
        )
    models = {name: torchvision.models.get_model(name) for name in IMAGE_MODELS}
    models["swin"] = torchvision.models.SwinTransformer([4, 4], 24, [2, 2, 6, 2], [1, 2, 4, 8], [7, 7])
    for name, model in models.items():
        export(model, torch.randn(1, 3, 224, 224), folder / f"{name}.onnx", {})


if __name__ == "__main__":
    main(Path(sys.argv[1]))

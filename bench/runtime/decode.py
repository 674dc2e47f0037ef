"""Times a language model beside ONNX Runtime and llama.cpp: a prompt of 256 tokens, and 32 more.

The runtimes take turns, and the best round of each counts. llama.cpp is the package llama-cpp-python, built
from source so that it is for this processor. graft's time outside its kernels goes to the state and to
reshaping the plan.

With MODEL as HuggingFaceTB/SmolLM2-135M-Instruct, the files come from:

    python -m onnxruntime_genai.models.builder -m MODEL -o smol4 -p int4 -e cpu --extra_options hf_token=false
    optimum-cli export onnx -m MODEL --task text-generation-with-past smol

The GGUF file comes from llama.cpp's converter, and then `llama-quantize --pure` to Q4_0.
"""

import argparse
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnxruntime

PROMPT = [1000 + index % 37 for index in range(256)]
COUNT = 32

# Takes the new tokens and how many came before them, and gives the likeliest next one.
Step = Callable[[list[int], int], int]


@dataclass
class Timing:
    prompt_ms: float
    token_ms: float
    tokens: list[int] = field(default_factory=list)
    fed_back_ms: float = 0
    overhead_ms: float = 0
    reading_ms: float = 0


def onnxruntime_step(model: str, threads: int = 1, head_size: int = 64) -> Step:
    """`head_size` serves where the model leaves it open."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options)
    shapes = {port.name: port.shape for port in session.get_inputs()}
    caches = [port.name.replace("present", "past_key_values") for port in session.get_outputs()[1:]]
    values = {}

    def step(ids: list[int], past: int) -> int:
        for name in caches if past == 0 else []:
            _, heads, _, size = shapes[name]
            values[name] = np.zeros((1, heads, 0, size if isinstance(size, int) else head_size), np.float32)
        feed = values | {
            "input_ids": np.array([ids], np.int64),
            "attention_mask": np.ones((1, past + len(ids)), np.int64),
            "position_ids": np.arange(past, past + len(ids))[None],
        }
        scores, *presents = session.run(None, {name: feed[name] for name in shapes})
        values.update(zip(caches, presents, strict=True))
        return int(scores[0, -1].argmax())

    return step


def llama_step(model: str, threads: int) -> Step:
    import llama_cpp

    llama = llama_cpp.Llama(model, n_ctx=512, n_threads=threads, n_threads_batch=threads, verbose=False)

    def step(ids: list[int], past: int) -> int:
        llama.n_tokens = past
        llama.eval(ids)
        scores = llama_cpp.llama_get_logits_ith(llama.ctx, -1)
        return int(np.ctypeslib.as_array(scores, (llama.n_vocab(),)).argmax())

    return step


def decoded(step: Step, prompt: list[int], count: int) -> Timing:
    """The prompt is read twice, and timed when the memory for it is there."""
    step(prompt, 0)
    tokens, times = list(prompt), []
    for past in [0, *range(len(prompt), len(prompt) + count)]:
        start = time.perf_counter()
        tokens.append(step(tokens[past:], past))
        times.append(1e3 * (time.perf_counter() - start))
    return Timing(times[0], statistics.median(times[1:]), tokens[len(prompt) :])


def compare(arguments: argparse.Namespace, threads: int) -> None:
    model = Path(arguments.model)
    size = sum(file.stat().st_size for file in model.parent.glob(f"{model.name}*"))
    command = [arguments.decode, arguments.model, *map(str, [size, threads, COUNT, *PROMPT])]
    runtimes: dict[str, Callable[[], Timing]] = {
        "graft": lambda: Timing(**json.loads(subprocess.check_output(command))),
        "ONNX Runtime": lambda: decoded(onnxruntime_step(arguments.model, threads), PROMPT, COUNT),
    }
    if arguments.gguf:
        runtimes["llama.cpp"] = lambda: decoded(llama_step(arguments.gguf, threads), PROMPT, COUNT)
    rounds = [{name: run() for name, run in runtimes.items()} for _ in range(arguments.rounds)]

    def best(name: str, figure: str) -> float:
        return float(min(getattr(one[name], figure) for one in rounds))

    for name in runtimes:
        print(f"| {threads} | {name} | {best(name, 'prompt_ms'):.0f} | {best(name, 'token_ms'):.1f} |")
    print(f"| {threads} | graft, caches fed back | | {best('graft', 'fed_back_ms'):.1f} |")
    print(
        f"| {threads} | Only fetching the file's {size / 1e6:.0f} MB | | {best('graft', 'reading_ms'):.1f} |"
    )
    print(f"| {threads} | graft, outside its kernels | | {best('graft', 'overhead_ms'):.2f} |", flush=True)
    if rounds[0]["graft"].tokens != rounds[0]["ONNX Runtime"].tokens:
        print("The tokens are not ONNX Runtime's.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("decode", help="the program that decode.cpp builds")
    parser.add_argument("model")
    parser.add_argument("--gguf", help="the same model for llama.cpp")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print("| Threads | Runtime | Prompt, ms | Token, ms |\n| ---: | --- | ---: | ---: |")
    for threads in 1, 2:
        compare(arguments, threads)


if __name__ == "__main__":
    main()

"""Times examples/generate.cpp beside the same loop on ONNX Runtime, on one thread.

usage: decode.py GENERATE MODEL.onnx HEAD_SIZE

Both feed the caches back as plain inputs, for 32 tokens after a prompt of 256.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import onnxruntime

PROMPT = [1000 + index % 37 for index in range(256)]
COUNT = 33


def with_graft(generate: str, model: str, head_size: int) -> Iterator[int]:
    command = [generate, model, *map(str, [head_size, COUNT, *PROMPT])]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        yield from map(int, process.stdout or [])


def with_onnxruntime(model: str, head_size: int, prompt: list[int], count: int) -> Iterator[int]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    caches = [port.name.replace("present", "past_key_values") for port in session.get_outputs()[1:]]
    values = {
        port.name: np.zeros((1, port.shape[1], 0, head_size), np.float32)
        for port in session.get_inputs()
        if port.name in caches
    }
    ids = prompt
    for length in range(len(prompt), len(prompt) + count):
        whole = {
            "input_ids": np.array([ids], np.int64),
            "attention_mask": np.ones((1, length), np.int64),
            "position_ids": np.arange(length - len(ids), length)[None],
        } | values
        scores, *presents = session.run(None, {port.name: whole[port.name] for port in session.get_inputs()})
        values = dict(zip(caches, presents, strict=True))
        ids = [int(scores[0, -1].argmax())]
        yield ids[0]


def timed(tokens: Iterator[int]) -> tuple[list[int], float, float]:
    """The tokens, and the milliseconds from opening the model to the first, and then for each."""
    start = time.perf_counter()
    ids, times = zip(*((token, 1e3 * (time.perf_counter() - start)) for token in tokens), strict=True)
    return list(ids), times[0], statistics.median(after - before for before, after in pairwise(times))


def main(generate: str, model: str, head_size: int) -> None:
    own, peer = [], []
    for _ in range(3):
        own.append(timed(with_graft(generate, model, head_size)))
        peer.append(timed(with_onnxruntime(model, head_size, PROMPT, COUNT)))
    print("| Milliseconds | Open to first token | Each further token |\n| --- | ---: | ---: |")
    for name, runs in ("graft", own), ("ONNX Runtime", peer):
        print(f"| {name} | {min(run[1] for run in runs):.0f} | {min(run[2] for run in runs):.1f} |")
    print("\nThe tokens are", "the same." if own[0][0] == peer[0][0] else "not the same.")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))

"""Whole-process `graft opt` beside ONNX Runtime's basic offline optimiser, on long chains of nodes.

usage: opt_chain.py GRAFT SMALL.onnx LARGE.onnx

A file that does not exist is made first, with 100,000 or 1,000,000 nodes: blocks of GELU and LayerNorm,
spelled out in 14 nodes at opset 17. ONNX Runtime gets the small one, and only its load and save are timed.
graft's times are the best of seven, and depend on how fast the host hands out fresh pages. Its peak memory
includes the mapped file. Needs onnx, onnxruntime and GNU time.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

BLOCK = """
    a# = Div(x#, root_two)  b# = Erf(a#)  c# = Add(b#, one)  d# = Mul(x#, c#)  gelu# = Mul(d#, half)
    mean# = ReduceMean<axes=[-1]>(gelu#)  e# = Sub(gelu#, mean#)  f# = Pow(e#, two)
    g# = ReduceMean<axes=[-1]>(f#)  h# = Add(g#, epsilon)  i# = Sqrt(h#)  j# = Div(e#, i#)
    k# = Mul(j#, scale#)  x@ = Add(k#, bias#)"""


def save_chain(path: Path, nodes: int) -> None:
    blocks = nodes // 14
    body = "".join(BLOCK.replace("#", str(i)).replace("@", str(i + 1)) for i in range(blocks))
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 17]> chain (float[1,8,32] x0) => (float[1,8,32] x{blocks})
        <float root_two = {{1.4142135}}, float one = {{1}}, float half = {{0.5}}, float two = {{2}},
         float epsilon = {{1e-5}}> {{ {body} }}"""
    )
    random = np.random.default_rng(0)
    for name in (f"{role}{i}" for i in range(blocks) for role in ("scale", "bias")):
        model.graph.initializer.append(onnx.numpy_helper.from_array(random.random(32, np.float32), name))
    onnx.save(model, path)


def time_graft(graft: str, model: Path, output: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes. A child of this process would inherit its peak, hence GNU time."""
    command = ["time", "-f", "%M", graft, "opt", str(model), "-o", str(output)]
    start = time.perf_counter()
    result = subprocess.run(command, check=True, capture_output=True, text=True)
    return time.perf_counter() - start, int(result.stderr.split()[-1]) * 1024 / 1e6


def time_onnxruntime(model: Path, output: Path) -> float:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(output)
    start = time.perf_counter()
    session = onnxruntime.InferenceSession(str(model), options)
    seconds = time.perf_counter() - start
    del session
    return seconds


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    graft, small, large = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    for path, nodes in ((small, 100_000), (large, 1_000_000)):
        if not path.exists():
            save_chain(path, nodes)

    with tempfile.TemporaryDirectory() as folder:
        own, peer, big = (Path(folder) / name for name in ("own.onnx", "peer.onnx", "big.onnx"))
        peer_time = min(time_onnxruntime(small, peer) for _ in range(3))
        # graft's runs are short, so more of them are needed to get past the noise.
        rounds = [(time_graft(graft, small, own)[0], *time_graft(graft, large, big)) for _ in range(7)]
        own_nodes, peer_nodes = (len(onnx.load(path).graph.node) for path in (own, peer))
    own_time, large_time, megabytes = (min(column) for column in zip(*rounds, strict=True))
    print(f"small: graft {own_time:.3f} s, {own_nodes} nodes left")
    print(f"small: ONNX Runtime {onnxruntime.__version__} {peer_time:.2f} s, {peer_nodes} nodes left")
    print(f"small: graft is {peer_time / own_time:.1f}x as fast")
    print(f"large: graft {large_time:.2f} s, {large_time / own_time:.1f}x the small one, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()

"""All headers compile without warnings for other platforms, and the main job runs where it can."""

import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from test_headers import ORDINARY_HEADERS, closure, including
from toolchain import INCLUDE, ROOT, run

# The other libraries' headers, without the C library that lies among them.
LIBRARIES = ["boost", "protozero", "flatbuffers", "pugixml.hpp", "pugiconfig.hpp", "CLI", "fmt", "nlohmann"]
LIBRARIES += ["minizip", "zlib.h", "zconf.h", "CL", "benchmark"]
JOB = ROOT / "tests/project/main_job.cpp"
# A program that includes one of these must link its library, even if it calls nothing.
LINKING = [name for name in ORDINARY_HEADERS if closure(name) & {"CL/opencl.hpp", "benchmark/benchmark.h"}]

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]

MODEL = """<ir_version: 8, opset_import: ["": 17]>
g (float[n,16,12,12] x) => (float[n,10] y) <float half = {0.5}, int64[2] flat = {0,-1}> {
  c = Conv<pads = [1,1,1,1]>(x, k) m = Mul(c, half) r = Relu(m)
  p = MaxPool<kernel_shape = [2,2], strides = [2,2]>(r) f = Reshape(p, flat) d = MatMul(f, w) y = Softmax(d)
}"""


def zig(*arguments):
    return [sys.executable, "-m", "ziglang", *arguments]


def compile_all(compiler, folder, *options, files=(*ORDINARY_HEADERS, JOB)):
    libraries = folder / "libraries"
    if not libraries.exists():
        libraries.mkdir()
        for name, source in [*zip(LIBRARIES, LIBRARIES, strict=True), ("OpenCL", "CL")]:
            (libraries / name).symlink_to(Path("/usr/include") / source)
    (folder / "all.cpp").write_text(including(files))
    paths = [f"-I{INCLUDE}", "-isystem", libraries]
    run(*compiler, *STRICT, "-DFLATBUFFERS_LOCALE_INDEPENDENT=0", *paths, folder / "all.cpp", *options)


@pytest.mark.parametrize(
    ("target", "triple", "standard"),
    [("aarch64-macos", "arm64-apple-macos14", 20), ("aarch64-linux-musl", "aarch64-linux-musl", 23)],
)
def test_the_headers_compile_for(target, triple, standard, tmp_path):
    # Zig knows each platform's headers, but only the clang within it can stop short of making code.
    whole, language = tmp_path / "all.ii", f"-std=c++{standard}"
    compile_all(zig("c++", "-target", target), tmp_path, language, "-E", "-o", whole)
    run(*zig("clang", "-target", triple), language, *STRICT, "-fsyntax-only", whole)


def test_the_headers_compile_with_the_libcxx_that_android_has(tmp_path):
    if not Path("/usr/lib/llvm-19/include/c++/v1").exists():
        pytest.skip("needs libc++-19-dev")
    compile_all(["clang++-19", "-stdlib=libc++"], tmp_path, "-std=c++20", "-fsyntax-only")


def test_the_headers_compile_with_the_newest_gcc(tmp_path):
    compiler = ROOT / ".cache/newest-gcc/bin/x86_64-conda-linux-gnu-g++"
    if not compiler.exists():
        pytest.skip("needs micromamba, with which .ci/setup installs conda-forge's g++")
    compile_all([compiler], tmp_path, "-std=c++23", "-fsyntax-only")


@pytest.mark.parametrize(
    ("triple", "emulator"), [("x86_64-w64-mingw32", "wine"), ("arm-linux-gnueabihf", "qemu-arm")]
)
def test_the_main_job_runs_on(triple, emulator, tmp_path):
    if not shutil.which(f"{triple}-g++"):
        pytest.skip(f"needs the C++ library of {triple}-g++")
    compiler = ["clang++-19", f"--target={triple}", "-pthread"]
    # GNU's linker takes over ten minutes for Windows.
    linking = ["-static", "-fuse-ld=lld"]
    others = [name for name in ORDINARY_HEADERS if name not in LINKING]
    compile_all(compiler, tmp_path, "-std=c++20", *linking, "-o", tmp_path / "job.exe", files=[*others, JOB])
    compile_all([f"{triple}-g++"], tmp_path, "-std=c++20", "-fsyntax-only", files=LINKING)
    if not shutil.which(emulator):
        pytest.skip(f"it compiled, but running it needs {emulator}")
    random = np.random.default_rng(0)
    x, k, w = (
        random.normal(0, 0.2, shape).astype(np.float32)
        for shape in [(2, 16, 12, 12), (16, 16, 3, 3), (576, 10)]
    )
    model = onnx.parser.parse_model(MODEL)
    model.graph.initializer.extend(
        [onnx.numpy_helper.from_array(k, "k"), onnx.numpy_helper.from_array(w, "w")]
    )
    (expected,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})
    folder = tmp_path / "files"
    folder.mkdir()
    onnx.save(model, folder / "m.onnx", save_as_external_data=True, location="m.onnx.data")
    np.save(folder / "x.npy", x)

    quiet_wine = {
        "WINEPREFIX": str(tmp_path / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml=",
    }
    run(emulator, tmp_path / "job.exe", "m.onnx", "x.npy", "y.npy", cwd=folder, **quiet_wine)
    assert "Mul" not in [node.op_type for node in onnx.load(folder / "m.onnx").graph.node]
    (simplified,) = onnxruntime.InferenceSession(str(folder / "m.onnx")).run(None, {"x": x})
    for actual in [simplified, np.load(folder / "y.npy")]:
        np.testing.assert_allclose(actual, expected, atol=1e-5)
    assert not list(folder.glob(".graft*"))

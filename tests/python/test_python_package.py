"""The wheel works outside the checkout, its stubs are true, and the manual's Python runs."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import graft
import onnx
import pytest
from samples import RECIPE, layers, saved
from test_generate import DECODER, decoder_constants

ROOT = Path(__file__).parents[2]
PROJECT = ROOT / "examples" / "python"
EXAMPLES = "".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL))


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Without even NumPy, which the command does not need."""
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--no-deps", "--no-index", *(ROOT / ".build/wheel").glob("*.whl"))
    return folder


def test_the_wheel_has_the_command(environment, tmp_path):
    saved(layers(), tmp_path)
    for arguments in [
        ["--version"],
        ["opt", "model.onnx", "-o", "out.onnx", "--check"],
        ["run", "no.onnx"],
        [],
    ]:
        ours, built = (
            subprocess.run([command, *arguments], cwd=tmp_path, capture_output=True)
            for command in [environment / "bin/graft", os.environ["GRAFT"]]
        )
        assert (ours.returncode, ours.stdout, ours.stderr) == (built.returncode, built.stdout, built.stderr)
    code = (
        "import graft, importlib.metadata as m; print('graft', m.version('graft')); graft.load('model.onnx')"
    )
    assert run(environment / "bin/python", "-c", code, cwd=tmp_path) == run(os.environ["GRAFT"], "--version")


def test_ctrl_c_ends_the_command(environment, tmp_path):
    waiting = subprocess.Popen(
        [environment / "bin/graft", "cook", "-", "-o", tmp_path / "a.tflite"],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    # More than a pipe holds, so the command is reading once this returns.
    waiting.stdin.write(b" " * (1 << 20))
    waiting.send_signal(signal.SIGINT)
    assert waiting.wait(60) == -signal.SIGINT


def test_the_wheel_needs_no_system_package(environment):
    [module] = environment.rglob("graft/__init__.*.so")
    outside = re.findall(rf"(\S+)\.so\S* => (?!{re.escape(str(module.parent))})", run("ldd", module))
    assert set(outside) <= {"libstdc++", "libgcc_s", "libm", "libc"}


def test_pip_alone_would_build_every_unit_of_the_library(tmp_path):
    """Building them takes too long here, so this stops at the plan."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    run("env", f"PATH={path}", "meson", "setup", tmp_path, PROJECT)
    planned = set(re.findall(r"package/compiled/(\w+\.cpp)", run("ninja", "-C", tmp_path, "-t", "commands")))
    assert planned == {unit.name for unit in (ROOT / "examples/package/compiled").glob("*.cpp")}


def test_the_stub_is_the_modules(tmp_path):
    """With GRAFT_WRITE_DOCS=1 this writes it."""
    stub = tmp_path / "__init__.pyi"
    run(
        sys.executable,
        "-m",
        "nanobind.stubgen",
        "-q",
        "-m",
        "graft",
        "-p",
        PROJECT / "stub.patterns",
        "-o",
        stub,
    )
    for arguments in [["check", "--select", "I,F401", "--fix"], ["format"]]:
        run(sys.executable, "-m", "ruff", *arguments, "--config", ROOT / ".ruff.toml", stub)
    if os.environ.get("GRAFT_WRITE_DOCS"):
        (PROJECT / "graft/__init__.pyi").write_text(stub.read_text())
    assert (PROJECT / "graft/__init__.pyi").read_text() == stub.read_text()


def test_each_name_has_a_docstring():
    named = {name: each for name, each in vars(graft).items() if not name.startswith("_") and callable(each)}
    for owner in [each for each in named.values() if isinstance(each, type)]:
        named |= {f"{owner}.{name}": each for name, each in vars(owner).items() if not name.startswith("_")}
    assert len(named) > 50
    assert [name for name, each in named.items() if not (each.__doc__ or "").rstrip().endswith(".")] == []


def test_the_manuals_python_runs_and_has_the_right_types(tmp_path):
    saved(layers(), tmp_path)
    decoder = onnx.parser.parse_model(DECODER)
    decoder.graph.initializer.extend(
        onnx.numpy_helper.from_array(v, k) for k, v in decoder_constants().items()
    )
    onnx.save(decoder, tmp_path / "decoder.onnx")
    (tmp_path / "add.recipe").write_text(RECIPE)
    (tmp_path / "manual.py").write_text(EXAMPLES)
    assert "Conv" in run(sys.executable, "manual.py", cwd=tmp_path)
    run(sys.executable, "-m", "mypy", "--strict", "manual.py", PROJECT / "graft/__init__.pyi", cwd=tmp_path)

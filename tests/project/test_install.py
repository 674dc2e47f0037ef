"""Another project gets graft in each usual way, and rewrites a model with it."""

import json
import shlex
import shutil
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest
from toolchain import INCLUDE, ROOT, built_command, run

MODEL = """<ir_version: 8, opset_import: ["": 17]>
g (float[N, 4] x) => (float[N, 4] y) <float zero = {0}, float[4] bias = {1, -2, 3, -4}> {
  shifted = Add(x, bias)
  positive = Max(zero, shifted)
  y = Tanh(positive)
}"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The tree as it is now, committed afresh, so that the checkout's own state does not matter."""
    copy = tmp_path_factory.mktemp("repository")
    for name in ["include", "examples", "tests", "bench"]:
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ROOT.glob("meson*"):
        shutil.copy(file, copy)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in [["init"], ["add", "."], [*identity, "commit", "-m", "graft"]]:
        run("git", *command, cwd=copy, GIT_CONFIG_GLOBAL="/dev/null")
    return copy


def introspect(build, what):
    return json.loads(run("meson", "introspect", f"--{what}", build))


def install_headers(source, folder, *options):
    run("meson", "setup", folder / "build", source, "-Dcli=disabled", f"--prefix={folder}/first", *options)
    assert introspect(folder / "build", "targets") == []
    run("meson", "install", "-C", folder / "build")
    return folder / "first"


@pytest.fixture(scope="module")
def prefix(repository, tmp_path_factory):
    """Moved after it was installed."""
    folder = tmp_path_factory.mktemp("installed")
    return install_headers(repository, folder).rename(folder / "moved here")


@pytest.fixture
def consumer(tmp_path):
    return shutil.copytree(ROOT / "examples" / "consumer", tmp_path / "consumer")


def assert_rewrites(program, folder):
    """The consumer has a rule for Max, and the default passes one for Identity."""
    simplifiable = MODEL.replace(
        "positive = Max(zero, shifted)", "same = Identity(shifted) positive = Relu(same)"
    )
    before, after = folder / "before.onnx", folder / "after.onnx"
    onnx.save(onnx.parser.parse_model(MODEL if program.name == "consumer" else simplifiable), before)
    run(program, before, after)
    assert [node.op_type for node in onnx.load(after).graph.node] == ["Add", "Relu", "Tanh"]
    feed = {"x": np.linspace(-5, 5, 24, dtype=np.float32).reshape(6, 4)}
    expected, actual = (onnxruntime.InferenceSession(str(path)).run(None, feed) for path in (before, after))
    np.testing.assert_array_equal(actual, expected)


def assert_works_as_subproject(consumer):
    build = consumer / "build"
    run("meson", "setup", build, consumer, "--force-fallback-for=graft", "-Ddebug=false")
    assert [target["name"] for target in introspect(build, "targets")] == ["consumer"]
    assert introspect(build, "tests") == introspect(build, "benchmarks") == []
    assert {found["name"] for found in introspect(build, "dependencies")} == {"boost", "threads"}
    run("ninja", "-C", build)
    assert_rewrites(build / "consumer", build)


def pkg_config(prefix, *options):
    return shlex.split(run("pkg-config", *options, "graft", PKG_CONFIG_PATH=f"{prefix}/share/pkgconfig"))


def test_pkg_config(prefix, consumer):
    flags = pkg_config(prefix, "--cflags", "--libs")
    run("g++", "-std=c++20", "main.cpp", *flags, "-o", "consumer", cwd=consumer)
    assert_rewrites(consumer / "consumer", consumer)


def test_cmake(prefix, consumer):
    run("cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=consumer)
    run("cmake", "--build", "build", cwd=consumer)
    assert_rewrites(consumer / "build" / "consumer", consumer)


def test_meson_wrap(repository, consumer):
    (consumer / "subprojects").mkdir()
    wrap = f"[wrap-git]\nurl = {repository.as_uri()}\nrevision = head\n[provide]\ndependency_names = graft\n"
    (consumer / "subprojects" / "graft.wrap").write_text(wrap)
    assert_works_as_subproject(consumer)


def test_unpacked_archive(repository, consumer, tmp_path):
    run("meson", "setup", tmp_path / "build", repository, "-Dcli=disabled")
    run("meson", "dist", "-C", tmp_path / "build", "--no-tests", "--formats=gztar")
    [archive] = (tmp_path / "build" / "meson-dist").glob("graft-*.tar.gz")
    run("tar", "-xf", archive, "-C", tmp_path)
    shutil.move(tmp_path / archive.name.removesuffix(".tar.gz"), consumer / "subprojects" / "graft")
    assert_works_as_subproject(consumer)


def test_every_header_is_installed(prefix):
    def headers(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.hpp")}

    assert headers(prefix / "include") == headers(INCLUDE)


def cmake_finds(prefix, request, folder):
    """The include folder of the target, or None."""
    (folder / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.19)
        project(probe CXX)
        find_package(graft {request} REQUIRED PATHS "{prefix}" NO_DEFAULT_PATH)
        get_target_property(includes graft::graft INTERFACE_INCLUDE_DIRECTORIES)
        file(WRITE includes.txt "${{includes}}")""")
    result = subprocess.run(["cmake", "-G", "Ninja", "-B", "build"], cwd=folder, capture_output=True)
    return (folder / "includes.txt").read_text() if result.returncode == 0 else None


def test_cmake_checks_the_version(prefix, tmp_path):
    [version] = pkg_config(prefix, "--modversion")
    for request in ["", "0.0.1", f"{version} EXACT", f"0...{version}"]:
        assert cmake_finds(prefix, request, tmp_path) == str(prefix / "include"), request
    for request in ["999", "0.0.1 EXACT", f"0...<{version}"]:
        assert cmake_finds(prefix, request, tmp_path) is None, request


def test_headers_may_go_outside_the_prefix(repository, tmp_path):
    prefix = install_headers(repository, tmp_path, f"--includedir={tmp_path}/elsewhere")
    assert (tmp_path / "elsewhere" / "graft" / "core.hpp").exists()
    assert pkg_config(prefix, "--cflags-only-I") == [f"-I{tmp_path}/elsewhere"]
    assert cmake_finds(prefix, "", tmp_path) == f"{tmp_path}/elsewhere"


def test_a_plain_install_builds_only_the_command(repository, tmp_path):
    run("meson", "setup", tmp_path, repository)
    programs = [target for target in introspect(tmp_path, "targets") if target["type"] == "executable"]
    assert [program["name"] for program in programs if program["build_by_default"]] == ["graft"]
    assert introspect(tmp_path, "tests") == introspect(tmp_path, "benchmarks") == []


@pytest.fixture(scope="module")
def full_prefix(tmp_path_factory):
    """With the compiled library, from the build that the tests run in."""
    builds = [folder for folder in built_command().parents if (folder / "meson-private").exists()]
    if not builds:
        pytest.skip("needs GRAFT to be in a Meson build folder")
    folder = tmp_path_factory.mktemp("everything")
    run("meson", "install", "-C", builds[0], "--no-rebuild", "--destdir", folder)
    [command] = folder.rglob("bin/graft")
    return command.parents[1]


def test_the_installed_command_runs_and_is_small(full_prefix, tmp_path):
    onnx.save(onnx.parser.parse_model(MODEL), tmp_path / "in.onnx")
    summary = run(
        full_prefix / "bin/graft", "opt", "in.onnx", "-o", "out.onnx", "--check", "--json", cwd=tmp_path
    )
    assert json.loads(summary)["check"]["complete"]
    assert (full_prefix / "bin/graft").stat().st_size <= 25e6


def test_the_compiled_library_links_into_a_shared_one_by_pkg_config(full_prefix, tmp_path):
    flags = run(
        "pkg-config", "--cflags", "--libs", "graft-compiled", PKG_CONFIG_PATH=f"{full_prefix}/share/pkgconfig"
    )
    shared = tmp_path / "libmain.so"
    run(
        "g++",
        "-std=c++20",
        "-shared",
        "-fPIC",
        ROOT / "examples/three_lines.cpp",
        *shlex.split(flags),
        "-o",
        shared,
    )
    run("g++", shared, "-o", tmp_path / "three_lines")
    assert_rewrites(tmp_path / "three_lines", tmp_path)


def cmake_project(folder, getting_graft, *options):
    """Builds the consumer on the headers, and the three lines on the compiled library."""
    (folder / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.18)
        project(user CXX)
        {getting_graft}
        add_executable(consumer "{ROOT}/examples/consumer/main.cpp")
        target_link_libraries(consumer PRIVATE graft::graft)
        add_executable(three_lines "{ROOT}/examples/three_lines.cpp")
        target_link_libraries(three_lines PRIVATE graft::compiled)""")
    run("cmake", "-G", "Ninja", "-B", "build", "-DCMAKE_CXX_COMPILER=clang++-19", *options, cwd=folder)
    run("cmake", "--build", "build", "-j2", cwd=folder)
    for program in ["consumer", "three_lines"]:
        assert_rewrites(folder / "build" / program, folder)


def test_cmake_finds_the_compiled_library(full_prefix, tmp_path):
    cmake_project(tmp_path, "find_package(graft REQUIRED)", f"-DCMAKE_PREFIX_PATH={full_prefix}")


def test_cmake_fetches_and_builds_it_without_meson(repository, tmp_path):
    fetch = f"""include(FetchContent)
        FetchContent_Declare(graft GIT_REPOSITORY "{repository.as_uri()}" GIT_TAG HEAD
            SOURCE_SUBDIR examples/package)
        FetchContent_MakeAvailable(graft)"""
    cmake_project(tmp_path, fetch, "-DGRAFT_OPTIMIZATION=-O0")


def test_the_headers_alone_make_a_vendors_whole_command(prefix, tmp_path):
    flags = [*pkg_config(prefix, "--cflags", "--libs"), "-DFMT_HEADER_ONLY", "-lpugixml", "-lminizip"]
    run("clang++-19", "-std=c++20", ROOT / "examples/vendor_command.cpp", *flags, "-o", tmp_path / "acme")
    onnx.save(onnx.parser.parse_model(MODEL), tmp_path / "in.onnx")
    summary = run(tmp_path / "acme", "opt", "in.onnx", "-o", "out.onnx", "--check", "--json", cwd=tmp_path)
    assert json.loads(summary)["check"]["complete"]
    assert "FuseSquash" in run(tmp_path / "acme", "passes")
    assert "y: f32[1,4]" in run(tmp_path / "acme", "run", "out.onnx", cwd=tmp_path)

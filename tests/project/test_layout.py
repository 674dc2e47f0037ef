"""The rules that keep the project's structure from drifting."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LIBRARY = ROOT / "include" / "graft"

DEPENDS_ON = {
    "core": [],
    "mlgo": ["core"],
    "gemm": ["mlgo"],
    "ir": ["core"],
    "ops": ["ir"],
    "eval": ["ops"],
    "pattern": ["ops"],
    "rewrite": ["pattern", "eval"],
    "passes": ["rewrite"],
    "formats": ["ops"],
    "chef": ["formats"],
    "legalize": ["passes"],
    "runtime": ["legalize", "gemm"],
    "testing": ["passes"],
    "toolkit": ["runtime", "testing", "formats"],
    "command": ["toolkit", "chef"],
}


def reach(folder):
    return {folder}.union(*(reach(other) for other in DEPENDS_ON[folder]))


def includes(header):
    return re.findall(r"#include <(.+?)>", header.read_text())


def folder_of(path):
    return re.split(r"[/.]", path)[0]


def closure(name, seen):
    if name not in seen:
        seen.add(name)
        for included in includes(ROOT / "include" / name) if name.startswith("graft/") else []:
            closure(included, seen)
    return seen


def test_each_folder_includes_only_what_it_may():
    for header in LIBRARY.rglob("*.hpp"):
        allowed = reach(folder_of(str(header.relative_to(LIBRARY))))
        for name in includes(header):
            if name.startswith("graft/"):
                assert folder_of(name.removeprefix("graft/")) in allowed, f"{header} includes {name}"


@pytest.mark.parametrize("folder", sorted(set(DEPENDS_ON) - {"formats", "chef", "toolkit", "command"}))
def test_an_umbrella_header_needs_no_further_dependency(folder):
    third_party = [name for name in closure(f"graft/{folder}.hpp", set()) if "/" in name]
    assert {folder_of(name) for name in third_party} <= {"graft", "boost", "fmt", "sys"}


def test_the_command_and_the_examples_use_public_headers_alone():
    for header in (LIBRARY / "command").rglob("*.hpp"):
        assert not [
            name for name in includes(header) if re.search("(?<!command)/detail/(?!system/)", name)
        ], header
    for source in (ROOT / "examples").rglob("*pp"):
        assert "package" in source.parts or "detail" not in source.read_text(), source


def test_the_version_macros_agree_with_the_build():
    macros = dict(re.findall(r"#define GRAFT_VERSION_(\w+) (.+)", (LIBRARY / "core/config.hpp").read_text()))
    version = re.search(r"version: '(.+?)'", (ROOT / "meson.build").read_text())[1]
    assert "{MAJOR}.{MINOR}.{PATCH}".format(**macros) == macros["STRING"].strip('"') == version


def test_the_operating_system_is_known_to_one_folder():
    for header in LIBRARY.rglob("*.hpp"):
        found = re.search(r"_WIN32|__APPLE__|__linux__|<(unistd|fcntl|sys/(?!single))", header.read_text())
        assert not found or header.parent.name == "system", header

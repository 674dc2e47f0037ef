"""Every header compiles alone and from two files, on each compiler, and keeps its macros to itself.

Compiling each header in a run of its own takes too long for CI. GRAFT_TEST_EACH_HEADER asks for that too: it
is a regular expression that picks headers by path, so `.` picks all.
"""

import os
import re
from functools import cache

import pytest
from toolchain import INCLUDE, STRICT, run, run_quietly

COMPILERS = ["g++", "clang++-19", "aarch64-linux-gnu-g++"]
HEADERS = sorted(str(path.relative_to(INCLUDE)) for path in INCLUDE.rglob("*.hpp"))
# The others hold only explicit instantiations for one file of a program, and the build compiles them.
ORDINARY_HEADERS = [name for name in HEADERS if "/instantiate" not in name]
INCLUDE_LINE = re.compile(r"^#include <(.+?)>", re.MULTILINE)

# Each defines macros with short or ordinary names. `slots`, `signals` and `emit` are Qt's.
COMMON_MACROS = """
#include <complex.h>
#include <elf.h>
#include <netdb.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <syslog.h>
#include <termios.h>
#define slots
#define signals public
#define emit
"""


def including(names):
    return "".join(f"#include <{name}>\n" for name in names)


def strict(compiler):
    # The cross compiler has its own C library, but not the header-only libraries.
    borrowed = ["-idirafter", "/usr/include"] if compiler.startswith("aarch64") else []
    return [compiler, *STRICT, f"-I{INCLUDE}", *borrowed]


@cache
def closure(name):
    """The header and all that it includes, as far as the first headers of other libraries."""
    included = INCLUDE_LINE.findall((INCLUDE / name).read_text()) if name in HEADERS else []
    return frozenset([name]).union(*map(closure, included))


def write_modules(folder):
    """Copies the headers, and makes a module of each. What they include from other libraries goes through
    modules too, so that it is parsed once; the processors' own headers stay under their #if."""
    modules = set(ORDINARY_HEADERS)

    def through_module(line):
        if line[1] in HEADERS or re.search(
            r"intrin|neon|cpuid|^CL/|^minizip/|^(windows|io|process|xlocale|sys/sysctl)[.]h", line[1]
        ):
            return line[0]
        wrapper = f"wrapped/{line[1].replace('/', '_')}"
        (folder / wrapper).write_text(f"{line[0]}\n")
        modules.add(wrapper)
        return f"#include <{wrapper}>"

    (folder / "wrapped").mkdir()
    for name in ORDINARY_HEADERS:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(INCLUDE_LINE.sub(through_module, (INCLUDE / name).read_text()))
    listed = (f'module m{i} {{ header "{name}" export * }}\n' for i, name in enumerate(sorted(modules)))
    (folder / "module.modulemap").write_text(f"module graft {{\n{''.join(listed)}}}\n")
    return folder / "module.modulemap"


def test_each_header_includes_what_it_uses(tmp_path):
    """In one run of clang, where each header sees only what it includes itself."""
    run_quietly(
        *["clang++-19", *STRICT, f"-I{tmp_path}", "-Wno-modules-ambiguous-internal-linkage"],
        *["-fmodules", "-fno-implicit-modules", "-fno-implicit-module-maps", "-fmodule-name=graft"],
        *["-Xclang", "-fmodules-local-submodule-visibility", "-Xclang", "-emit-module"],
        *["-x", "c++", "-c", write_modules(tmp_path), "-o", os.devnull],
    )


@pytest.mark.parametrize("compiler", COMPILERS)
def test_all_headers_compile_from_two_files_among_common_macros(compiler, tmp_path):
    (tmp_path / "all.cpp").write_text(COMMON_MACROS + including(ORDINARY_HEADERS) * 2)
    # CMake's default dialect, which has more macros.
    run_quietly(*strict(compiler), "-std=gnu++20", "-c", tmp_path / "all.cpp", "-o", tmp_path / "all.o")
    # Two such files would give this object twice. A partial link refuses duplicates, and needs no libraries.
    run_quietly(compiler, "-r", tmp_path / "all.o", tmp_path / "all.o", "-o", tmp_path / "both.o")


@pytest.mark.parametrize("compiler", ["g++", "aarch64-linux-gnu-g++"])
def test_only_prefixed_macros_outlive_a_header(compiler, tmp_path):
    (tmp_path / "all.cpp").write_text(including(HEADERS))
    preprocess = [*strict(compiler), "-E", tmp_path / "all.cpp"]
    ours, file = set(), ""
    for line in run(*preprocess, "-dD").splitlines():
        if marker := re.match(r'# \d+ "(.+)"', line):
            file = marker[1]
        elif file.startswith(str(INCLUDE)) and (macro := re.match(r"#define (\w+)", line)):
            ours.add(macro[1])
    assert ours, "the preprocessor's output was misread"
    # This also drops what only stands in the text of an OpenCL kernel.
    left = ours & set(re.findall(r"^#define (\w+)", run(*preprocess, "-dM"), re.MULTILINE))
    assert {name for name in left if not name.startswith("GRAFT_")} == set()


def choose_bases(names):
    """For each header, one worth precompiling among those that it includes anyway, which so hides nothing."""
    base_of = dict.fromkeys(names)

    def gain(base, name):
        current = len(closure(base_of[name])) if base_of[name] else 0
        return max(0, len(closure(base)) - current) if base in closure(name) else 0

    def saving(base):
        return sum(gain(base, name) for name in names) - 3 * len(closure(base))

    while saving(best := max(HEADERS, key=saving)) > 0:
        base_of |= {name: best for name in names if gain(best, name)}
    return base_of


@pytest.mark.skipif("GRAFT_TEST_EACH_HEADER" not in os.environ, reason="slow: set GRAFT_TEST_EACH_HEADER=.")
@pytest.mark.parametrize("compiler", COMPILERS)
def test_each_header_compiles_in_a_run_of_its_own(compiler, tmp_path):
    base_of = choose_bases(
        [name for name in HEADERS if re.search(os.environ["GRAFT_TEST_EACH_HEADER"], name)]
    )
    assert base_of, "GRAFT_TEST_EACH_HEADER picks no header"
    prelude, source, failures = tmp_path / "base.hpp", tmp_path / "alone.cpp", {}
    for base in dict.fromkeys(base_of.values()):
        prelude.write_text(including([base] if base else []))
        run_quietly(*strict(compiler), "-x", "c++-header", prelude, "-o", f"{prelude}.gch")
        for name in (name for name in base_of if base_of[name] == base):
            source.write_text(including([name]))
            try:
                run_quietly(*strict(compiler), "-Winvalid-pch", "-include", prelude, "-fsyntax-only", source)
            except AssertionError as failure:
                failures[name] = str(failure)
    assert not failures, "\n".join(f"{name}:\n{message}" for name, message in failures.items())

"""A mistake in a rule or a kernel does not compile, and the compiler's first error says what it is."""

import shutil
import subprocess
from pathlib import Path

import pytest

INCLUDE = Path(__file__).parents[2] / "include"

PRELUDE = """
#include <graft/ops/activation.hpp>
#include <graft/rewrite.hpp>
using namespace graft;
using namespace graft::pattern;
constexpr auto x = any<"x">;
"""


def rule(pattern, rest):
    return f"""
    struct R {{ static constexpr auto pattern = {pattern}; {rest} }};
    void run(Model& model) {{ GraphRewrite<R>{{}}.run(model); }}"""


def declarative(pattern, replacement):
    return rule(pattern, f"static constexpr auto replacement = {replacement};")


def inverses(holder):
    return f"""
    struct Down;
    struct Up {{
      using Inverse = Down;
      static constexpr auto pattern = x + x;
      static constexpr auto replacement = x * 2;
    }};
    struct Down {{ static constexpr auto pattern = x * 2; static constexpr auto replacement = x + x; }};
    {holder}<GraphRewrite<Up>, Pipeline<Down>> both;"""


MISTAKES = {
    "call<Op>(...) lists more operands than Op takes": declarative("call<op::Relu>(x, x)", "x"),
    "call<Op>(...) lists fewer operands than Op needs": declarative("x * 1", "call<op::Add>(x)"),
    "rest<> must be the last operand": declarative("call<op::Clip>(rest<>, x)", "x"),
    "the pattern has no capture of this name": rule(
        "x * 1", 'static bool rewrite(const auto& m, Rewriter& r) { return r.replace(get<"y">(m)); }'
    ),
    "the replacement uses a name that the pattern does not capture": declarative("x * 1", 'x + any<"y">'),
    "a replacement cannot hold a choice": declarative("x * 1", "either(x, x + 0)"),
    "a rule needs a `replacement`": rule("x * 1", ""),
    "a rule has a `replacement` or a `rewrite`, not both": rule(
        "x * 1", "static constexpr auto replacement = x; static bool rewrite(const auto&, Rewriter&);"
    ),
    "a callback returns bool, so end it with": rule("x * 1", "static void rewrite(Node, Rewriter&) {}"),
    "a callback returns bool": rule(
        "x * 1", "static Node rewrite(const auto& m, Rewriter&) { return m.root(); }"
    ),
    "a rule needs a `replacement`, or a `bool rewrite` that takes the match or each capture": rule(
        "x * 1", "static bool rewrite(Node, Node, Node, Rewriter&);"
    ),
    "the function in with(...) must": declarative(
        "call<op::Elu>(x)", "call<op::Elu>(x).with([](const auto&) { return 0.5F; })"
    ),
    "the function in computed(...) must": declarative("x * 1", 'x * computed([](Node) { return "2"; })'),
    "the function in computed(...) must take": declarative("x * 1", "x * computed([](Node) {})"),
    "a predicate returns bool": declarative("(x * 1).where([](Node) {})", "x"),
    "what rest<name> captured is": declarative('call<op::Relu>(rest<"r">)', 'any<"r">'),
    "a node type needs a `Type infer": """
        struct Op { static constexpr Arity arity{0}; };
        void f(Builder& b) { b.call<Op>(); }""",
    "call<Op>(...) makes a pattern": rule(
        "x * 1", "static bool rewrite(Node n, Rewriter& r) { return r.replace(call<op::Relu>(n)); }"
    ),
    "call<Op>(...) makes a pattern; to make a node": rule(
        "x * 1", "static bool rewrite(Rewriter& r) { return r.replace(call<op::Relu>(x)); }"
    ),
    "with, like, computed and attribute belong in a replacement": declarative("like(x)", "x"),
    "the roots of together(...) are found through a value that they share": declarative(
        'together(x * 1, any<"y"> * 1)', "together(x, x)"
    ),
    "a pattern of several roots needs a replacement that is together": declarative(
        "together(x * 1, x + 0)", "x"
    ),
    "a pass and its Inverse are in the same Fixpoint": inverses("Fixpoint"),
    "this node type does not take this number of operands": "void f(Builder& b) { b.call<op::Add>(Node()); }",
    "a node type with fields must list them": """
        struct Op { static constexpr Arity arity{0}; int size = 0; Type infer(Operands) const; };
        void f(Builder& b) { b.call<Op>(); }""",
}


@pytest.fixture(scope="module", params=["g++", "clang++-19"])
def errors_of(request, tmp_path_factory):
    compiler = request.param
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    prelude = tmp_path_factory.mktemp("prelude") / "prelude.hpp"
    prelude.write_text(PRELUDE)
    command = [compiler, "-std=c++20", f"-I{INCLUDE}"]
    subprocess.run([*command, "-x", "c++-header", prelude, "-o", f"{prelude}.gch"], check=True)

    def compile_source(source):
        arguments = [*command, "-include", prelude, "-fsyntax-only", "-x", "c++", "-"]
        result = subprocess.run(arguments, input=source, capture_output=True, text=True)
        return [line for line in result.stderr.splitlines() if "error:" in line]

    return compile_source


def test_the_same_code_without_a_mistake_compiles(errors_of):
    assert errors_of(declarative("x * 1", "x") + inverses("Pipeline")) == []


@pytest.mark.parametrize("message", MISTAKES)
def test_the_first_error_says_what_is_wrong(errors_of, message):
    assert f"graft: {message}" in errors_of(MISTAKES[message])[0]


OWN_KERNEL = """
#include <graft/gemm/kernels.hpp>
using namespace graft::gemm;
struct Kernel {
  using Element = std::uint8_t;
  static constexpr Layout layout{.lanes = 4, .group = 4};
  static constexpr std::array tiles{Registers{4, 2}};
  template <int Rows, int Vectors> static void multiply(const Block<Element>&) {}
};
struct Chip {
  static constexpr std::string_view name = "chip";
  static bool is_available() { return true; }
  using Base = isa::Portable;
  using Kernels = graft::TypeList<Kernel>;
};
const auto kernels = kernels_of<graft::TypeList<Chip>>();
"""

KERNEL_MISTAKES = {
    "a kernel for bytes has std::uint8_t": ("std::uint8_t", "std::int8_t"),
    "a kernel needs `template <int Rows, int Vectors> static": ("static void multiply", "void multiply"),
    "an instruction set needs a `static bool is_available()`": ("static bool", "bool"),
    "an instruction set needs a `using Kernels": ("graft::TypeList<Kernel>", "Kernel"),
}


@pytest.mark.parametrize("message", [None, *KERNEL_MISTAKES])
def test_the_first_error_says_what_a_kernel_lacks(message):
    source = OWN_KERNEL.replace(*KERNEL_MISTAKES[message]) if message else OWN_KERNEL
    command = ["g++", "-std=c++20", f"-I{INCLUDE}", "-fsyntax-only", "-x", "c++", "-"]
    result = subprocess.run(command, input=source, capture_output=True, text=True)
    errors = [line for line in result.stderr.splitlines() if "error:" in line]
    assert f"graft: {message}" in errors[0] if message else errors == []

"""The parts of the site's generator that read text. docs/site/build checks the whole."""

import html
import re
import sys
from pathlib import Path

import onnx
import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "docs" / "site"))

from operands import START, UNLIMITED, Operands, read_operands  # noqa: E402
from signatures import signature  # noqa: E402


def as_html(comment):
    return "<p>" + re.sub(r"`(.*?)`", r"<code>\1</code>", html.escape(comment)) + "</p>"


@pytest.mark.parametrize(
    ("start", "arity"),
    [
        ("() -> y", (0, 0)),
        ("(x, weights, [bias]) -> y", (2, 3)),
        ("(body, [states...], sequences...) -> (states..., scanned...)", (2, UNLIMITED)),
    ],
)
def test_a_comment_gives_its_operands(start, arity):
    found = read_operands("op::Own", as_html(f"`{start}`: The rest."), arity)
    assert (str(found), found.comment) == (start, "<p>The rest.</p>")


@pytest.mark.parametrize(
    ("comment", "error"),
    [
        ("A convolution.", "must begin with its operands"),
        ("`(x, weights, bias?) -> y`: A convolution.", "must begin with its operands"),
        ("`(x, weights, bias) -> y`: A convolution.", "do not fit its arity"),
        ("`(x, weights) -> y`: A convolution.", "do not fit its arity"),
    ],
)
def test_a_comment_without_the_right_operands_is_refused(comment, error):
    with pytest.raises(ValueError, match=f"op::Conv .*{error}"):
        read_operands("op::Conv", as_html(comment), (2, 3))


def namesakes_of_onnx_operators():
    """Without those whose operands include bodies, which ONNX has as attributes."""
    for header in sorted((ROOT / "include" / "graft" / "ops").glob("*.hpp")):
        for comment, name in re.findall(r"((?:^///.*\n)+)(?:struct|using) (\w+)", header.read_text(), re.M):
            start = START.match(as_html(" ".join(line[4:] for line in comment.splitlines())))
            if start and onnx.defs.has(name) and "body" not in start[1] and header.stem != "tflite":
                yield name, Operands(start[1].split(", ") if start[1] else [], start[2], "")


def test_operands_and_results_agree_with_onnx():
    found = dict(namesakes_of_onnx_operators())
    assert len(found) > 150
    differences = {}
    for name, each in found.items():
        schema = onnx.defs.get_schema(name)
        most = UNLIMITED if schema.max_input > 1000 else schema.max_input
        if each.arity != (schema.min_input, most):
            differences[name] = "operands"
        elif len(each.results.split(", ")) != len(schema.outputs):
            differences[name] = "results"
    # Their further results belong to the node types of further_results.hpp.
    assert differences == dict.fromkeys(["BatchNormalization", "LayerNormalization", "MaxPool"], "results")


@pytest.mark.parametrize(
    ("kind", "source", "shown"),
    [
        ("function", "inline int size(Options o = {}) { return 1; }", "int size(Options o = {});"),
        ("function", "explicit Box(int size) : size_(size) {}", "explicit Box(int size);"),
        ("function", "template <class = void>\nModel load(Path p);", "Model load(Path p);"),
        (
            "function",
            "template <class T>\n  requires requires { T::n; }\nint count() {}",
            "template <class T>\n  requires requires { T::n; }\nint count();",
        ),
        ("function", "detail::Handle<T> as() const {}", "/* unspecified */ as() const;"),
        ("struct", "struct LSTM : detail::ops::Layer {};", "struct LSTM;"),
        ("class", "class Rewriter : public Builder {};", "class Rewriter : public Builder;"),
        ("variable", 'const char* end = ";";', 'const char* end = ";";'),
        ("variable", "constexpr int n = [] { return 1; }();", "constexpr int n = /* unspecified */;"),
        ("concept", "concept Sized = requires { T::n; };", "concept Sized = requires { T::n; };"),
    ],
)
def test_a_signature_has_no_body_and_nothing_from_detail(kind, source, shown):
    lines = ["int before;", "/// Its comment.", *source.splitlines(), "int after;"]
    assert signature(lines, len(lines) - 2, kind) == shown

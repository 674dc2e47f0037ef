"""A declaration as its header spells it, without what is no promise: bodies, and names in `detail`.

Doxygen says where a declaration is. Its own rendering would lose clang-format's layout, and parts of C++20.
"""

import re
import textwrap

TOKEN = re.compile(r"""//.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|::|\btry\b|\S""")
DETAIL_NAME = re.compile(r"(?:\w+::)*detail::[\w:]*\w(?:<(?:[^<>]|<[^<>]*>)*>)?")
UNSPECIFIED = "/* unspecified */"
LONGEST_VALUE = 12


def first_line(lines: list[str], line: int) -> int:
    """The index of the line where a declaration begins, given any line of its head."""
    while re.fullmatch(r"\s*(requires\b.*\}|[^\s/#].*(?<![;{}:]))", lines[line - 1].partition("  //")[0]):
        line -= 1
    return line


def until(text: str, ends: set[str]) -> str:
    """The text before the first of `ends` that is outside brackets, strings and comments."""
    depth = 0
    for token in TOKEN.finditer(text):
        before = text[: token.start()]
        if depth == 0 and token[0] in ends and not re.search(r"requires (requires ?(\(.*\) )?)$", before):
            return before.rstrip()
        depth += (token[0] in "([{") - (token[0] in ")]}")
    return text


def without_hidden_bases(head: str) -> str:
    name, *rest = re.split(r"\s:\s", head, maxsplit=1)
    return name if rest and "detail::" in rest[0] else head


def without_hidden_value(declaration: str) -> str:
    """A value that is code, rather than a number or a list, says nothing that the comment does not."""
    start = re.search(r"\s=\s(?![^<\n]*>\n)|(?<=\w)\{", declaration)
    value = declaration[start.end() :] if start else ""
    if start and (re.search(r"detail::|\[[&=]?\] ?[(<{]", value) or value.count("\n") > LONGEST_VALUE):
        return f"{declaration[: start.start()]} = {UNSPECIFIED}"
    return declaration


def signature(lines: list[str], line: int, kind: str) -> str:
    """`line` counts from 0, and `kind` is Doxygen's."""
    if kind == "define":
        return lines[line]
    start = first_line(lines, line)
    text = "\n".join(lines[start : start + 100])
    if kind in ("struct", "class", "union", "enum"):
        head = without_hidden_bases(until(text, {"{", ";"}))
    elif kind in ("function", "friend"):
        head = until(text, {"{", ";", ":", "try"})
    elif kind == "concept":
        head = until(text, {";"})
    else:
        head = without_hidden_value(until(text, {";"}))
    head = re.sub(r"\[\[gnu::.*?\]\]\s*|\binline |  // NOLINT.*| *template <class = void>\n", "", head)
    return DETAIL_NAME.sub(UNSPECIFIED, textwrap.dedent(head)) + ";"

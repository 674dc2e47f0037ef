"""What is outside `detail` is a promise, so it is declared in a public header and says what it is.

The headers are read as text, which relies on clang-format: a namespace opens and closes on a line of its own.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest

LIBRARY = Path(__file__).parents[2] / "include" / "graft"

# Each node type has its own, and the node type's comment says what they do.
CUSTOMIZATION_POINTS = {"evaluate", "enum_names"}


@dataclass
class Declaration:
    line: int
    namespace: str
    text: str
    has_comment: bool

    @property
    def head(self):
        """The text without attributes, template arguments and constraints."""
        head = re.sub(r"\[\[.*?\]\]", "", self.text)
        while (shorter := re.sub(r"<[^<>;{]*>", "", head)) != head:
            head = shorter
        return re.sub(r"(requires|decltype|alignas) ?\(.*?\)", "", head)

    @property
    def name(self):
        if operator := re.match(r"[^({]*?\b((\w+::)*operator[^\w\s(]+)", self.text):
            return operator[1]
        typed = re.match(r"[^({=]*?\b(?:struct|class|enum(?! class)|concept|using) ([\w:]+)", self.head)
        return (typed or re.search(r"([\w:]+) ?[({=;\[]", self.head))[1]

    @property
    def introduces_public_name(self):
        if re.match(r"using namespace|static_assert|(extern )?template (<>|[^<])", self.text):
            return False
        # It defines a function that a public header declares with `template <class = void>`.
        if self.text.startswith("template <class> "):
            return False
        is_forward = re.fullmatch(r"(template +)?(struct|class) \w+;", self.head)
        is_specialization = re.search(rf"\b{re.escape(self.name)}<", self.text.split("{")[0].split("=")[0])
        is_hidden = "detail" in self.namespace.split("::")
        return not (is_hidden or is_forward or is_specialization or "::" in self.name)

    @property
    def is_explained(self):
        """A pass's description or synopsis is its comment, and is what `graft passes` prints."""
        return self.has_comment or bool(
            re.search(r"static constexpr \S+ (description =|synopsis\b)", self.text)
        )


def declarations(source):
    source = re.sub(
        r'R"(\w*)\(.*?\)\1"', lambda raw: '""' + "\n" * raw[0].count("\n"), source, flags=re.DOTALL
    )
    source = re.sub(r"#define(.*\\\n)+.*", lambda macro: "\n" * macro[0].count("\n"), source)
    lines = source.splitlines()
    namespaces, current = [], None
    for index, line in enumerate(lines):
        code = re.sub(r"""//.*|"(\\.|[^"\\])*"|'(\\.|[^'\\])'|^#.*""", "", line).strip()
        if not current and (opened := re.fullmatch(r"(?:inline )?namespace ([\w:]+) \{", code)):
            namespaces.append(opened[1])
        elif not current and code == "}":
            namespaces.pop()
        elif code:
            current = current or Declaration(
                index + 1, "::".join(namespaces), "", lines[index - 1].startswith("///")
            )
            current.text = f"{current.text} {code}".lstrip()
            if code.endswith((";", "}")) and current.text.count("{") == current.text.count("}"):
                yield current
                current = None
    assert not namespaces and not current


def public_declarations(source):
    return [found for found in declarations(source) if found.introduces_public_name]


@pytest.fixture(scope="module")
def library():
    return {
        header.relative_to(LIBRARY): public_declarations(header.read_text())
        for header in sorted(LIBRARY.rglob("*.hpp"))
    }


def test_the_scan_tells_public_names_from_others():
    found = public_declarations(
        """namespace graft {
class Later;
namespace detail {
inline int hidden() { return '}'; }
}  // namespace detail
/// Says what it is.
template <class T = int>
struct Box {
  void open();
};
inline void Box::open() {}
[[nodiscard]] inline std::vector<int> bare(int count = 0) {
  return {count};
}
template <class T>
inline constexpr int limit = 3;
template <class T>
inline constexpr int limit<Box<T>> = 4;
}  // namespace graft
"""
    )
    assert [(each.name, each.is_explained) for each in found] == [
        ("Box", True),
        ("bare", False),
        ("limit", False),
    ]


def test_each_public_name_has_a_comment(library):
    """One comment serves the overloads of a name in one header."""
    explained = defaultdict(bool)
    for header, found in library.items():
        for each in found:
            explained[header, each.name] |= each.is_explained or each.name in CUSTOMIZATION_POINTS
    assert [
        f"{header}: {name}" for (header, name), is_explained in explained.items() if not is_explained
    ] == []


def test_a_detail_header_declares_nothing_public(library):
    leaks = [
        f"{header}:{each.line}: {each.name}"
        for header, found in library.items()
        for each in found
        if "detail" in header.parts
    ]
    assert leaks == []

"""The C++ reference: a page for each public header."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from declarations import CLASSES, TYPES, Declaration, Library, lines_of
from markup import Markup, Targets, front_matter, table
from signatures import UNSPECIFIED

INDEX = "reference/index.md"
LISTED = ("variable", "enumvalue")
PASS_NAMESPACES = ("graft::passes", "graft::legal")
# Users hold these, but the members of the types that they name are no promise.
OPAQUE_ALIASES = ("graft::onnx::Difference", "graft::openvino::Difference")


def page_of(header: str) -> str:
    return f"reference/{header.removesuffix('.hpp')}.md"


def title_of(path: str) -> str:
    return path.removeprefix("graft::")


def anchor_of(path: str) -> str:
    return re.sub(r"[^\w.]", lambda sign: f"-{ord(sign[0]):x}", title_of(path).replace("::", "."))


def by_path(declarations: list[Declaration]) -> dict[str, list[Declaration]]:
    overloads = defaultdict(list)
    for each in declarations:
        overloads[each.path].append(each)
    return overloads


def literals_in(code: str) -> list[str]:
    """Those that stand side by side are one."""
    return [html.escape(text) for text in re.findall(r'"((?:\\.|[^"\\])*)"', re.sub(r'"\s+"', "", code))]


def summary_of_pass(declared: Declaration) -> str:
    """A pass's description and synopsis serve as its comment."""
    members = {each.name: literals_in(each.value) for each in declared.members if each.is_static}
    summary = "".join(f"<p>{text}</p>" for text in members.get("description", []))
    if len(sides := members.get("synopsis", [])) >= 2:
        summary += f"<p>{sides[0]} &rarr; {sides[1]}</p>"
    return summary


class Reference:
    def __init__(self, library: Library, node_pages: dict[str, str]) -> None:
        self.library = library
        self.node_pages = node_pages
        self.targets = Targets()
        #: The paths of all that each header's page shows.
        self.contents: dict[str, set[str]] = {header: set() for header in sorted(library.introductions)}
        # An overload with a comment is the best target for its name.
        everything = [each for header in self.contents for each in library.headers[header]]
        for each in sorted(everything, key=lambda each: not each.comment):
            self.register(each, each.header)
        self.targets.names |= node_pages

    def register(self, declared: Declaration, header: str) -> None:
        self.contents[header].add(declared.path)
        self.targets.names.setdefault(declared.path, f"{page_of(header)}#{anchor_of(declared.path)}")
        if declared.kind in TYPES:
            self.targets.types.add(declared.path)
        for member in self.members(declared):
            self.register(member, header)

    def members(self, owner: Declaration) -> list[Declaration]:
        if owner.kind not in (*CLASSES, "typedef") or owner.path in OPAQUE_ALIASES:
            return owner.members
        members = owner.members
        if owner.path in self.library.types:
            members = self.library.members(owner.path, "", public_bases=False)
        if owner.scope in PASS_NAMESPACES:
            # Its pattern and the functions that the library calls are no promise.
            members = [
                each
                for each in members
                if each.is_field or each.kind in TYPES or (each.comment and not each.is_static)
            ]
        elif owner.scope.startswith("graft::op"):
            # `NodeType` explains the members that all node types have.
            members = [each for each in members if each.kind != "function" or each.comment]
        # A constructor from a type in `detail` is the library's own.
        members = [
            each
            for each in members
            if each.comment or not (each.is_constructor and UNSPECIFIED in each.signature)
        ]
        return [replace(each, path=f"{owner.path}::{each.name}") for each in members]

    def entry(self, markup: Markup, overloads: list[Declaration], level: int) -> Iterator[str]:
        first = overloads[0]
        title = title_of(first.path) if level == 2 else "::".join(first.path.split("::")[1 - level :])
        short = first.name if level > 2 else title
        yield f'{"#" * level} `{title}` {{#{anchor_of(first.path)} data-toc-label="{html.escape(short)}"}}'

        # A comment serves the overloads that follow it.
        groups: list[list[Declaration]] = []
        for each in overloads:
            if each.comment or not groups:
                groups.append([])
            groups[-1].append(each)
        for group in groups:
            yield markup.block("\n".join(dict.fromkeys(each.signature for each in group)), first.path)
            yield markup.comment(summary_of_pass(group[0]) + group[0].comment, first.path)
        if first.path in self.node_pages:
            yield f"<p>{markup.link('Operands, attributes and formats', self.node_pages[first.path])}</p>"

        members = self.members(first)
        # Fields that one declaration names share a row.
        rows = defaultdict(list)
        for each in members:
            if each.kind in LISTED:
                rows[each.name if each.kind == "enumvalue" else " ".join(each.signature[:-1].split())].append(
                    each
                )
        if first.kind == "enum" and not any(each.comment for each in members):
            values = (self.row(markup, code, named)[0] for code, named in rows.items())
            yield f"<p>Its values are {', '.join(values)}.</p>"
        elif rows:
            heads = ["Value" if first.kind == "enum" else "Field", "Meaning"]
            yield table(heads, (self.row(markup, code, named) for code, named in rows.items()))
        for others in by_path([each for each in members if each.kind not in LISTED]).values():
            yield from self.entry(markup, others, level + 1)

    def row(self, markup: Markup, code: str, named: list[Declaration]) -> list[str]:
        anchors = "".join(f'<span id="{anchor_of(each.path)}"></span>' for each in named)
        return [anchors + markup.code(code, named[0].scope), markup.comment(named[0].comment, named[0].scope)]

    def header_page(self, header: str) -> Iterator[str]:
        markup = Markup(page_of(header), self.targets)
        yield front_matter(header.rpartition("/")[2])
        yield f"# `<graft/{header}>`"
        yield markup.comment(self.library.introductions[header], "graft")
        included = re.findall(r"^#include <graft/(.*)>", "\n".join(lines_of(header)), re.MULTILINE)
        links = [
            markup.link(f"<code>{each}</code>", page_of(each)) for each in included if each in self.contents
        ]
        if links and ("/" not in header or not self.contents[header]):
            yield f"<p>It includes {', '.join(links)}.</p>"
        for overloads in by_path(self.library.headers[header]).values():
            yield from self.entry(markup, overloads, 2)

    def folders(self) -> dict[str, list[str]]:
        """Each folder's headers, with the one that is named after it first."""
        folders = defaultdict(list)
        for header in self.contents:
            folders[header.split("/")[0].removesuffix(".hpp")].append(header)
        return folders

    def index_page(self) -> Iterator[str]:
        markup = Markup(INDEX, self.targets)
        yield front_matter("Overview", boost=0)
        yield "# C++ reference"
        yield (
            "Each public header has a page with the signature and the comment of each name that it "
            "declares. All names are in namespace `graft`. Where a signature has `/* unspecified */`, the "
            "library's own code stands, which may change. [The architecture](../docs/architecture.md) "
            "explains the folders, and [the node types](../nodes/index.md) have pages of their own."
        )
        for folder, headers in self.folders().items():
            yield f"## {folder}"
            rows = []
            for header in headers:
                paths = by_path(self.library.headers[header])
                names = [
                    markup.link(html.escape(title_of(path)), f"{page_of(header)}#{anchor_of(path)}")
                    for path in paths
                ]
                rows.append([markup.link(f"<code>{header}</code>", page_of(header)), ", ".join(names)])
            yield table(["Header", "Declares"], rows)

    def pages(self) -> dict[str, Iterator[str]]:
        return {INDEX: self.index_page()} | {page_of(each): self.header_page(each) for each in self.contents}

    def navigation(self) -> list[object]:
        return [INDEX] + [
            {folder: [{each.removeprefix(f"{folder}/"): page_of(each)} for each in headers]}
            for folder, headers in self.folders().items()
        ]

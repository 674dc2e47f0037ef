"""The library's declarations, read from Doxygen's XML."""

import html
import re
import xml.etree.ElementTree as xml
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from signatures import signature

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = ROOT / "include" / "graft"

CLASSES = ("struct", "class", "union")
TYPES = (*CLASSES, "enum", "typedef", "concept")
HTML_TAGS = {
    "computeroutput": "code",
    "emphasis": "em",
    "bold": "strong",
    "itemizedlist": "ul",
    "orderedlist": "ol",
    "listitem": "li",
    "para": "p",
    "table": "table",
    "row": "tr",
    "entry": "td",
}


@dataclass
class Declaration:
    #: With its namespaces and classes, such as `graft::op::Conv::pads`.
    path: str
    #: Doxygen's word: struct, function, variable, typedef and so on.
    kind: str
    #: From include/graft.
    header: str
    line: int
    #: As HTML.
    comment: str
    #: Of a variable, or what an alias stands for.
    type: str = ""
    value: str = ""
    is_static: bool = False
    parameters: list[str] = field(default_factory=list)
    bases: list[str] = field(default_factory=list)
    #: The public members of a class, or the values of an enum.
    members: list["Declaration"] = field(default_factory=list)

    @property
    def scope(self) -> str:
        return self.path.rpartition("::")[0]

    @property
    def name(self) -> str:
        return self.path.rpartition("::")[2]

    @property
    def is_public(self) -> bool:
        return "detail" not in self.path.split("::") and "detail/" not in self.header

    @property
    def is_field(self) -> bool:
        return self.kind == "variable" and not self.is_static

    @property
    def is_constructor(self) -> bool:
        return self.scope.endswith("::" + self.name.removeprefix("~"))

    @property
    def signature(self) -> str:
        lines, line = lines_of(self.header), self.line - 1
        # Doxygen may place a pointer to a function on the line before it.
        if self.kind == "variable" and f"(*{self.name})" in lines[line + 1]:
            line += 1
        return signature(lines, line, self.kind)


@cache
def lines_of(header: str) -> list[str]:
    return (LIBRARY / header).read_text().splitlines()


def code_in(element: xml.Element | None) -> str:
    text = "" if element is None else "".join(element.itertext()).strip()
    return re.sub(r"< ", "<", re.sub(r" >", ">", text)).removeprefix("=").strip()


def html_of(element: xml.Element) -> str:
    if element.tag == "verbatim":
        return f"</p><pre><code>{html.escape((element.text or '').rstrip(), quote=False)}</code></pre><p>"
    inside = html.escape(element.text or "", quote=False) + "".join(
        html_of(child) + html.escape(child.tail or "", quote=False) for child in element
    )
    if tag := "th" if element.get("thead") == "yes" else HTML_TAGS.get(element.tag):
        whole = f"<{tag}>{inside.strip()}</{tag}>"
        # Doxygen nests these in a paragraph, which HTML forbids.
        return f"</p>{whole}<p>" if tag in ("ul", "ol", "table") else whole
    # Doxygen takes these for typography, but in a comment they are code.
    return {"ndash": "--", "mdash": "---", "lsquo": "`", "rsquo": "'"}.get(element.tag, inside.strip(" \n"))


def comment_of(element: xml.Element) -> str:
    parts = element.findall("briefdescription/*") + element.findall("detaileddescription/*")
    return re.sub(r"<p>\s*</p>", "", "".join(map(html_of, parts)))


def declaration_of(element: xml.Element, path: str) -> Declaration:
    (place,) = element.findall("location")
    prefix = "decl" if "declfile" in place.attrib else ""
    return Declaration(
        path=path,
        kind=element.attrib["kind"],
        header=place.attrib[f"{prefix}file"],
        line=int(place.attrib[f"{prefix}line"]),
        comment=comment_of(element),
        type=code_in(element.find("type")),
        value=code_in(element.find("initializer")),
        is_static=element.get("static") == "yes",
        parameters=[
            each.findtext("declname") or code_in(each.find("type")).split()[-1]
            for each in element.findall("templateparamlist/param")
        ],
        bases=[code_in(base) for base in element.findall("basecompoundref[@prot='public']")],
    )


def members_of(compound: xml.Element, scope: str) -> Iterator[Declaration]:
    for element in compound.findall("sectiondef/memberdef[@prot='public']"):
        member = declaration_of(element, f"{scope}::{element.findtext('name')}".removeprefix("::"))
        member.members = [
            replace(
                member,
                path=f"{member.path}::{each.findtext('name')}",
                kind="enumvalue",
                comment=comment_of(each),
            )
            for each in element.findall("enumvalue")
        ]
        is_friend_class = member.kind == "friend" and "(" not in element.findtext("argsstring", "")
        is_specialization = "<" in member.name and not member.name.startswith("operator")
        if not is_friend_class and not is_specialization:
            yield member


class Library:
    def __init__(self, folder: Path) -> None:
        #: The comment at the top of each public header.
        self.introductions: dict[str, str] = {}
        self.types: dict[str, Declaration] = {}
        found: list[Declaration] = []
        for file in sorted(folder.glob("*.xml")):
            for compound in xml.parse(file).findall("compounddef"):
                found += self.read(compound)
        self.types = {each.path: each for each in found if each.kind in TYPES}

        #: What each public header declares at namespace scope, in its order.
        self.headers: dict[str, list[Declaration]] = defaultdict(list)
        for each in sorted(found, key=lambda each: each.line):
            if owner := self.types.get(each.scope):
                owner.members = sorted([*owner.members, each], key=lambda member: member.line)
            elif each.is_public:
                self.headers[each.header].append(each)

    def read(self, compound: xml.Element) -> Iterator[Declaration]:
        kind, path = compound.attrib["kind"], compound.findtext("compoundname", "")
        if kind == "file":
            (place,) = compound.findall("location")
            if "detail/" not in place.attrib["file"]:
                self.introductions[place.attrib["file"]] = comment_of(compound)
            yield from (each for each in members_of(compound, "") if each.kind == "define" and each.comment)
        elif (
            path.split("::")[0] == "graft" and "<" not in path and compound.get("prot", "public") == "public"
        ):
            if kind in TYPES:
                yield declaration_of(compound, path)
            yield from members_of(compound, path)

    def find_type(self, name: str, scope: str) -> Declaration | None:
        return next((self.types[path] for path in candidates(name, scope) if path in self.types), None)

    def members(self, spelled: str, scope: str, *, public_bases: bool) -> list[Declaration]:
        """Those of a type such as `Draw<Shaped>`, after what it inherits from `detail`, or from anywhere."""
        name, _, arguments = spelled.removesuffix(">").partition("<")
        found = self.find_type(name, scope)
        if found is None:
            return []
        given = dict(zip(found.parameters, arguments.split(", ") if arguments else [], strict=False))

        def filled(code: str) -> str:
            return re.sub(r"\w+", lambda word: given.get(word[0], word[0]), code)

        inherited: list[Declaration] = []
        for base in map(filled, [found.type] if found.kind == "typedef" else found.bases):
            target = self.find_type(base.partition("<")[0], found.scope)
            if target and target is not found and (public_bases or not target.is_public):
                inherited += self.members(base, found.scope, public_bases=public_bases)
        own = [replace(each, type=filled(each.type), value=filled(each.value)) for each in found.members]
        hidden = {each.name for each in own}
        return [each for each in inherited if each.name not in hidden and not each.is_constructor] + own


def candidates(name: str, scope: str) -> Iterator[str]:
    """What a name may mean in a scope, innermost first."""
    while scope:
        yield f"{scope}::{name}"
        scope = scope.rpartition("::")[0]
    yield name

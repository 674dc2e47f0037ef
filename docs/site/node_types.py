"""A page for each built-in node type, from its declaration and from what node_formats.cpp prints."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from declarations import Declaration, Library
from markup import Markup, Targets, front_matter, table
from operands import Operands, read_operands
from reference import anchor_of, page_of, title_of

INDEX = "nodes/index.md"
FORMATS = ("ONNX", "TFLite", "Circle", "OpenVINO IR")
FORMATS_NOTE = (
    "A format may have the operator only for some attributes, ranks or element types, or write a variant "
    "of it, such as TFLite's `PADV2` for `PAD`. [A conversion](../docs/convert.md) rewrites what a format "
    "lacks into operators that it has."
)


@dataclass
class NodeType:
    declared: Declaration
    #: The graph's own node types, such as MakeTuple, take any values and so have none.
    operands: Operands | None
    #: Each format's operators, as HTML.
    operators: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def name(self) -> str:
        return self.declared.path.removeprefix("graft::op::")

    @property
    def page(self) -> str:
        return f"nodes/{self.name.replace('::', '/')}.md"


def read_node_types(library: Library, printed: str) -> list[NodeType]:
    found: list[NodeType] = []
    for line in printed.splitlines():
        key, *fields = line.split("\t")
        if key == "node":
            qualified, short, fewest, most = fields
            declared = library.types[qualified.partition("<")[0].rpartition("::")[0] + "::" + short]
            operands = None
            if declared.header.startswith("ops/"):
                operands = read_operands(title_of(declared.path), declared.comment, (int(fewest), int(most)))
            found.append(NodeType(declared, operands))
        else:
            found[-1].operators[key].append(f"<code>{fields[0]}</code> <small>{fields[1]}</small>")
    return sorted(found, key=lambda each: ("::" in each.name, each.name.lower()))


def operand_rows(operands: Operands) -> Iterator[list[str]]:
    follows_list = False
    for index, operand in enumerate(operands.operands):
        is_optional, is_list = operand.startswith("["), "..." in operand
        counts = ("one or more", "any number") if is_list else ("required", "optional")
        place = "then" if follows_list else f"from {index}" if is_list else str(index)
        follows_list |= is_list
        yield [place, f"<code>{operand.strip('[].')}</code>", counts[is_optional]]


def results_text(operands: Operands) -> str:
    names = ", ".join(f"`{name}`" for name in operands.results.strip("()").split(", "))
    if operands.results.startswith("("):
        getter = "[`op::TupleGetItem`](../nodes/TupleGetItem.md)"
        return f"The result is a tuple of {names}. To use one of them, take it with {getter}."
    return f"The result is the tensor {names}."


class NodePages:
    def __init__(self, library: Library, node_types: list[NodeType], targets: Targets) -> None:
        self.library = library
        self.node_types = node_types
        self.targets = targets

    def attribute_row(self, markup: Markup, attribute: Declaration) -> list[str]:
        default = re.sub(r"^true \? (.*) : .*|^false \? .* : (.*)", r"\1\2", attribute.value)
        meaning = markup.comment(attribute.comment, attribute.scope)
        kind = self.library.find_type(attribute.type, attribute.scope)
        if kind and kind.kind == "enum" and kind.scope.startswith("graft::op"):
            meaning += f"<p>One of {', '.join(f'<code>{each.name}</code>' for each in kind.members)}.</p>"
            default = default.rpartition("::")[2]
        return [
            f'<code id="{attribute.name}">{attribute.name}</code>',
            markup.code(attribute.type, attribute.scope),
            markup.code(default, attribute.scope),
            meaning,
        ]

    def page(self, node: NodeType) -> Iterator[str]:
        declared, markup = node.declared, Markup(node.page, self.targets)
        up = "../" * node.page.count("/")
        # A search matches prefixes, so without this Conv would come after ConvInteger.
        yield front_matter(node.name, boost=round(1 + 100 / len(node.name) ** 2, 2), hide_contents=True)
        yield f"# `{title_of(declared.path)}`"
        if node.operands:
            yield markup.block(str(node.operands), "")
        comment = node.operands.comment if node.operands else declared.comment
        if template := self.library.find_type(declared.type.partition("<")[0], declared.scope):
            comment += template.comment
        yield markup.comment(comment, declared.scope)
        header = f"{page_of(declared.header)}#{anchor_of(declared.path)}"
        source = markup.link(f"<code>&lt;graft/{declared.header}&gt;</code>", header)
        introduction = markup.comment(self.library.introductions[declared.header], declared.scope)
        yield f"<p>It is declared in {source}{', which notes:' if introduction else '.'}</p>"
        yield introduction

        if node.operands:
            yield "## Operands and results {data-search-exclude}"
            if node.operands.operands:
                yield table(["Index", "Operand", "Given"], operand_rows(node.operands))
            yield results_text(node.operands).replace("../", up)
        members = self.library.members(declared.path, "", public_bases=True)
        if rows := [self.attribute_row(markup, each) for each in members if each.is_field]:
            yield "## Attributes"
            yield table(["Attribute", "Type", "Default", "Meaning"], rows)
        if node.operators:
            yield "## Formats"
            yield table(
                ["Format", "Operator"],
                ([each, "<br>".join(node.operators.get(each, ["no single operator"]))] for each in FORMATS),
            )
            yield FORMATS_NOTE.replace("../", up) + "\n{data-search-exclude}"

    def index_page(self) -> Iterator[str]:
        markup = Markup(INDEX, self.targets)
        yield front_matter("All node types", boost=0, hide_contents=True)
        yield "# All node types"
        yield (
            f"These are the {len(self.node_types)} [node types](../docs/node-types.md) of namespace "
            "`graft::op`, with the operator that stands for each in each format. Operands in brackets may "
            f"be omitted. {FORMATS_NOTE}"
        )
        rows = []
        for node in self.node_types:
            operands = f"<br><small>{html.escape(str(node.operands))}</small>" if node.operands else ""
            onnx, tflite, circle, openvino = ("<br>".join(node.operators.get(each, [])) for each in FORMATS)
            only = " <small>Circle only</small>" if circle != tflite else ""
            rows.append([markup.link(node.name, node.page) + operands, onnx, circle + only, openvino])
        yield table(["Node type", "ONNX", "TFLite and Circle", "OpenVINO IR"], rows)

    def pages(self) -> dict[str, Iterator[str]]:
        return {INDEX: self.index_page()} | {node.page: self.page(node) for node in self.node_types}

    def navigation(self) -> list[object]:
        return [INDEX, *(node.page for node in self.node_types)]

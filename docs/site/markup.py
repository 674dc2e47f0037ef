"""The HTML that generated pages share. A page is named by its Markdown's path from the site's root."""

import html
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from declarations import candidates
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import CppLexer

LEXER = CppLexer()
FORMATTER = HtmlFormatter(nowrap=True)
CODE_IN_COMMENT = re.compile(r"<pre><code>(?P<example>.*?)</code></pre>|<code>(?P<name>[\w:]+)</code>", re.S)
HIGHLIGHTED_NAME = re.compile(
    r'<span class="n\w?">\w+</span>(<span class="o">::</span><span class="n\w?">\w+</span>)*'
)


def relative(target: str, page: str) -> str:
    return posixpath.relpath(target, posixpath.dirname(page))


def front_matter(title: str, *, boost: float = 1, hide_contents: bool = False) -> str:
    """`boost` weighs the page in searches, and 0 leaves it out."""
    search = f"boost: {boost}" if boost else "exclude: true"
    return f"---\ntitle: '{title}'\nsearch: {{{search}}}\nhide: [{'toc' if hide_contents else ''}]\n---"


def table(heads: list[str], rows: Iterable[list[str]]) -> str:
    head = "".join(f"<th>{cell}</th>" for cell in heads)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>\n" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table>"


@dataclass
class Targets:
    """Where each C++ name is explained, by its full path."""

    names: dict[str, str] = field(default_factory=dict)
    #: Only these are linked in signatures, where other words may be parameters.
    types: set[str] = field(default_factory=set)


@dataclass
class Markup:
    page: str
    targets: Targets

    def link(self, text: str, target: str) -> str:
        return f'<a href="{relative(target, self.page).replace(".md", ".html")}">{text}</a>'

    def linked_type(self, text: str, name: str, scope: str) -> str:
        path = next((path for path in candidates(name, scope) if path in self.targets.types), None)
        return self.link(text, self.targets.names[path]) if path else text

    def highlighted(self, code: str, scope: str) -> str:
        declared = re.findall(r"\b(?:class|struct|concept|using|enum(?! class))(?:\.\.\.)? (\w+)", code)

        def linked(found: re.Match[str]) -> str:
            name = re.sub(r"<.*?>", "", found[0])
            return found[0] if name in declared else self.linked_type(found[0], name, scope)

        return HIGHLIGHTED_NAME.sub(linked, highlight(code, LEXER, FORMATTER).rstrip())

    def code(self, code: str, scope: str) -> str:
        return f'<code class="highlight">{self.highlighted(code, scope)}</code>'

    def block(self, code: str, scope: str, classes: str = "highlight signature") -> str:
        return f'<div class="{classes}"><pre><code>{self.highlighted(code, scope)}</code></pre></div>'

    def comment(self, text: str, scope: str) -> str:
        def shown(found: re.Match[str]) -> str:
            if found["example"]:
                return self.block(html.unescape(found["example"]), scope, "highlight")
            return self.linked_type(found[0], found["name"], scope)

        return f"<div>{CODE_IN_COMMENT.sub(shown, text)}</div>" if text else ""

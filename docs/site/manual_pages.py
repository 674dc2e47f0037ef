"""The hand-written pages, with their links to the repository's files led to pages of the site."""

import posixpath
import re
from collections.abc import Iterator

import node_types
import reference
from declarations import ROOT
from markup import front_matter, relative

PYTHON_STUB = "examples/python/graft/__init__.pyi"
PYTHON_PAGE = "python.md"
SPECIAL_PAGES = {
    "README.md": "index.md",
    "include/graft": reference.INDEX,
    "include/graft/ops": node_types.INDEX,
    PYTHON_STUB: PYTHON_PAGE,
}
# A page of docs/ that is not named here comes last.
SECTIONS = {
    "Guides": "simplify convert running decode python first-rule new-chip kernels devices",
    "Using graft": "install command-line toolkit passes tflite-passes files limits glossary",
    "Formats": "onnx tflite openvino node-types defined-operators recipes conformance",
    "Rewriting": "ir patterns rules new-node-type catalogue name-map",
    "Matrix products": "gemm opencl mlgo tuning",
    "The project": "architecture performance changelog",
}
CODE_OR_LINK = re.compile(
    r"^ *```.*?^ *```|`[^`\n]*`|\[(?P<text>(?:`[^`\n]*`|[^][`])*)\]\((?P<path>[^)#:]+)(?P<anchor>#[^)]*)?\)",
    re.DOTALL | re.MULTILINE,
)
LANGUAGES = {".hpp": "cpp", ".cpp": "cpp", ".py": "python", ".build": "meson", ".toml": "toml", "": "sh"}


class Manual:
    def __init__(self, names: dict[str, str], contents: dict[str, set[str]]) -> None:
        """`names` leads from a C++ name to its entry, and `contents` from a public header to its names."""
        self.names = names
        self.contents = contents
        #: The other files and folders that pages link to.
        self.linked: list[str] = []

    def entry_for(self, text: str, header: str) -> str:
        name = re.fullmatch(r"`([\w:]+)(?:[(<].*)?`", text)
        paths = [path for path in self.contents[header] if name and f"::{path}".endswith(f"::{name[1]}")]
        return (
            self.names[min(paths, key=lambda path: (len(path), path))] if paths else reference.page_of(header)
        )

    def target_for(self, text: str, path: str) -> str:
        if path in SPECIAL_PAGES:
            return SPECIAL_PAGES[path]
        if path.startswith("docs/") and path.endswith((".md", ".svg")):
            return path
        if (header := path.removeprefix("include/graft/")) in self.contents:
            return self.entry_for(text, header)
        if f"{header}.hpp" in self.contents:
            return reference.page_of(f"{header}.hpp")
        if path not in self.linked:
            self.linked.append(path)
        return source_page(path)

    def relinked(self, markdown: str, source: str) -> str:
        def replaced(found: re.Match[str]) -> str:
            if not found["path"]:
                return found[0]
            path = posixpath.normpath(posixpath.join(posixpath.dirname(source), found["path"]))
            if not (ROOT / path).exists():
                raise ValueError(f"{source} links to {path}, which does not exist")
            target = relative(self.target_for(found["text"], path), source)
            return f"[{found['text']}]({target}{found['anchor'] or ''})"

        return CODE_OR_LINK.sub(replaced, markdown)

    def listing(self, path: str) -> Iterator[str]:
        yield front_matter(path, boost=0, hide_contents=True)
        yield f"# `{path}`"
        if (ROOT / path).is_dir():
            files = [
                each.name
                for each in sorted((ROOT / path).iterdir())
                if not each.name.startswith((".", "__pycache__"))
            ]
            targets = {name: self.target_for(name, f"{path}/{name}") for name in files}
            yield "\n".join(
                f"- [`{name}`]({relative(target, source_page(path))})" for name, target in targets.items()
            )
        else:
            language = LANGUAGES.get((ROOT / path).suffix, "text")
            yield f"````{language}\n{(ROOT / path).read_text(errors='replace').rstrip()}\n````"

    def pages(self) -> dict[str, list[str]]:
        pages = {}
        for source in ["README.md", *pages_in("docs"), *pages_in("docs/tables")]:
            markdown = self.relinked((ROOT / source).read_text(), source)
            pages[SPECIAL_PAGES.get(source, source)] = [re.sub(r"(?m)^\|.*", with_plain_bars, markdown)]
        if (ROOT / PYTHON_STUB).exists():
            pages[PYTHON_PAGE] = ["# Python reference", "::: graft"]
        # The list grows as folders are listed.
        for path in self.linked:
            pages[source_page(path)] = list(self.listing(path))
        return pages


def with_plain_bars(row: re.Match[str]) -> str:
    """In a table a git host needs a backslash before a bar in code, and Python-Markdown would show it."""
    return re.sub(r"`.*?`", lambda code: code[0].replace("\\|", "|"), row[0])


def source_page(path: str) -> str:
    """MkDocs leaves out a folder whose name begins with a dot."""
    return "source/" + path.replace(".", "_") + ".md"


def pages_in(folder: str) -> list[str]:
    return [f"{folder}/{page.name}" for page in sorted((ROOT / folder).glob("*.md"))]


def navigation() -> list[object]:
    """Two tabs: the home page with the guides, and the other pages by subject."""
    present = pages_in("docs")
    sections = {
        title: [page for name in names.split() if (page := f"docs/{name}.md") in present]
        for title, names in SECTIONS.items()
    }
    placed = {page for pages in sections.values() for page in pages}
    sections["Tables"] = pages_in("docs/tables")
    sections["Other pages"] = [page for page in present if page not in placed]
    return [
        {"Guides": [{"Home": "index.md"}, *sections.pop("Guides")]},
        {"Manual": [{title: pages} for title, pages in sections.items() if pages]},
    ]

"""Writes the site's pages, and the configuration with which MkDocs builds them, into the given folder."""

import json
import shutil
import sys
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

import manual_pages
from declarations import LIBRARY, ROOT, Library
from node_types import NodePages, read_node_types
from reference import Reference

HERE = Path(__file__).resolve().parent


def require_every_public_name(reference: Reference) -> None:
    """The tests' scanner is a second opinion, since Doxygen drops what it cannot parse without a word."""
    sys.path.append(str(ROOT / "tests" / "project"))
    from test_public_names import public_declarations

    missing = [
        f"{header}: {each.name}"
        for file in sorted(LIBRARY.rglob("*.hpp"))
        for header in [str(file.relative_to(LIBRARY))]
        for each in public_declarations(file.read_text())
        if f"{each.namespace}::{each.name}" not in reference.contents.get(header, ())
    ]
    if missing:
        raise ValueError("the reference lacks " + ", ".join(missing))


def search_from_files() -> str:
    """A browser starts no worker from a file, but does from a string. Material's own remedy needs a CDN."""
    workers = resources.files("material") / "templates/assets/javascripts/workers"
    (source,) = (each.read_text() for each in workers.iterdir() if each.name.endswith(".js"))
    return f"""if (location.protocol === "file:") window.Worker = class extends Worker {{
  constructor() {{ super(URL.createObjectURL(new Blob([{json.dumps(source)}]))); }}
}};
"""


def write_site(build: Path) -> None:
    library = Library(build / "xml")
    node_types = read_node_types(library, (build / "node_formats.tsv").read_text())
    reference = Reference(library, {node.declared.path: node.page for node in node_types})
    require_every_public_name(reference)
    nodes = NodePages(library, node_types, reference.targets)
    written = manual_pages.Manual(reference.targets.names, reference.contents)
    pages: dict[str, Iterable[str]] = {**written.pages(), **nodes.pages(), **reference.pages()}

    folder = build / "pages"
    shutil.rmtree(folder, ignore_errors=True)
    for page, parts in pages.items():
        (folder / page).parent.mkdir(parents=True, exist_ok=True)
        (folder / page).write_text("\n\n".join(part for part in parts if part) + "\n")
    for picture in (ROOT / "docs").glob("*.svg"):
        shutil.copy(picture, folder / "docs")
    shutil.copy(HERE / "style.css", folder)
    # Material loads its remedy unless a polyfill has "iframe-worker" in its name.
    (folder / "instead-of-iframe-worker.js").write_text(search_from_files())

    tabs: list[object] = [
        *manual_pages.navigation(),
        {"Node types": nodes.navigation()},
        {"C++ reference": reference.navigation()},
    ]
    if manual_pages.PYTHON_PAGE in pages:
        tabs.append({"Python reference": manual_pages.PYTHON_PAGE})
    (build / "mkdocs.yml").write_text(
        json.dumps({"INHERIT": str(HERE / "mkdocs.yml"), "nav": tabs}, indent=1)
    )


if __name__ == "__main__":
    try:
        write_site(Path(sys.argv[1]))
    except ValueError as error:
        sys.exit(f"docs/site: {error}")

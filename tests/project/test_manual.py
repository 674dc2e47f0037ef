"""The manual's code comes from examples that are built, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def unindented(code):
    return "\n" + "".join(line.strip() + "\n" for line in code.splitlines())


def built_examples():
    for build_file in set((ROOT / "examples").rglob("meson.build")) - {ROOT / "examples/python/meson.build"}:
        for name in re.findall(r"'([\w/]+\.cpp)'", build_file.read_text()):
            yield build_file.parent / name
        yield from build_file.parent.glob("*.hpp")


def prose(page):
    return CODE_BLOCK.sub("", page.read_text())


def links(page):
    """The file and the anchor of each relative link."""
    for target in re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_each_snippet_stands_in_an_example_that_is_built(page):
    examples = [unindented(source.read_text()) for source in built_examples()]
    for language, code in CODE_BLOCK.findall(page.read_text()):
        assert language, f"a block without a language:\n{code}"
        if language in ("cpp", "c++", "cxx"):
            assert any(unindented(code) in example for example in examples), code


@each_page
def test_each_link_leads_somewhere(page):
    for path, anchor in links(page):
        assert path.exists(), path
        assert not anchor or anchor in anchors(path), f"{path.name}#{anchor}"


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in links(PAGES[0])}

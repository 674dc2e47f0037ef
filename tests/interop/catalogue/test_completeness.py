"""Holds the catalogue's type list against its tests, its table in the docs, and nGraph's list of names."""

import importlib
from pathlib import Path

import pytest
from harness import DECLINING, FIRING, UNJUDGED, synopses
from judge import graft_json
from manual import DOCS, assert_table

HERE = Path(__file__).parent
ROOT = HERE.parents[2]


@pytest.fixture(scope="module")
def catalogue():
    for module in HERE.glob("test_*.py"):
        importlib.import_module(module.stem)
    return synopses()


def test_every_pass_has_a_graph_on_which_it_fires(catalogue):
    assert set(catalogue) - set(FIRING) == set()


def test_every_pass_has_a_near_miss(catalogue):
    assert set(catalogue) - set(DECLINING) == set()


def test_no_upstream_pass_is_missing(catalogue):
    names = ROOT.parent / "shared" / "reference" / "passes.txt"
    if not names.exists():
        pytest.skip(f"no list of nGraph's passes at {names}")
    reductions = {f"ConvertReduce{kind}ToPooling" for kind in ("Mean", "Max", "Sum")}
    assert set(catalogue) == set(names.read_text().split()) - {"ConvertReduceBase"} | reductions


def test_no_lossy_pass_is_on_by_default(catalogue):
    assert not [
        name
        for name in graft_json("passes")["default"]
        if catalogue.get(name, {}).get("exactness") == "lossy"
    ]


def test_the_manual_has_the_table(catalogue):
    columns = ["before", "after", "formats", "exactness"]
    rows = [[name, *(row[column] for column in columns)] for name, row in sorted(catalogue.items())]
    assert_table("catalogue.md", "Table of nGraph's passes", ["Pass", *map(str.title, columns)], rows)
    prose = (DOCS / "catalogue.md").read_text()
    assert [name for name in UNJUDGED if name not in prose] == []

"""ONE's public recipes against their `test.rule` files, with the passes that docs/tflite-passes.md names."""

import operator
import re
from pathlib import Path

import pytest
from judge import assert_close, graft, graft_json
from nets import constant_names, litert, operators

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
RECIPES = SHARED / "data" / "recipes" / "tflite"
UPSTREAM = SHARED / "reference" / "recipes.md"
MANUAL = (ROOT / "docs" / "tflite-passes.md").read_text()

pytestmark = pytest.mark.skipif(
    not (RECIPES.is_dir() and UPSTREAM.is_file()), reason="the public recipes are not in ../shared"
)

COMPARISONS = {"=": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
RULE = re.compile(r"""RULE\s+"(.*)"\s+\$\((\w+)\s*'?(.*?)'?\)\s+'(\S+)'\s+(\S+)""")
# The pass that changes their results on purpose.
UNCHECKED = "EliminateFakeQuantization"


def table(text, heading):
    """The rows of the first table under a heading, each as two lists of the names in its cells."""
    rows = re.search(rf"{heading}.*?\n\| --- .*?\n((?:\|[^\n]*\n)+)", text, re.DOTALL)[1].splitlines()
    return [[re.findall(r"\w+", cell) for cell in row.split("|")[1:3]] for row in rows]


def public_cases():
    """graft's passes for each recipe that has a rule."""
    ours = {name: passes for names, passes in table(MANUAL, "## Coming from") for name in names}
    return {
        recipe: ",".join(each for name in names for each in ours[name])
        for names, recipes in (table(UPSTREAM.read_text(), "## 13") if UPSTREAM.is_file() else [])
        for recipe in recipes
        if recipe.startswith("Net_") and (RECIPES / recipe / "test.rule").is_file()
    }


CASES = public_cases()
MISSES = {recipe for recipes, _ in table(MANUAL, "## The public recipes") for recipe in recipes}


def count_word(word, names):
    return sum(bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", name)) for name in names)


def measured(function, argument, model):
    match function:
        case "verify_file_format":
            return int(graft("show", model).returncode == 0)
        case "op_count":
            return count_word(argument, operators(model).elements())
        case "const_count":
            return count_word(argument, constant_names(model))
    raise ValueError(f"no Net_* rule uses {function}")


def broken_rules(rules, model):
    lines = [line.strip() for line in rules.splitlines()]
    broken = []
    for line in (line for line in lines if line and not line.startswith("#")):
        label, function, argument, comparison, expected = RULE.fullmatch(line).groups()
        value = measured(function, argument, model)
        if not getattr(operator, COMPARISONS[comparison])(value, int(expected)):
            broken.append(f"{label}: {value}")
    return broken


def optimised(recipe, folder, extension, passes=None):
    before, after = folder / f"before.{extension}", folder / f"after.{extension}"
    graft_json("cook", RECIPES / recipe / "test.recipe", "-o", before)
    # A custom operator has no evaluator, so nothing can be compared with the builtin that replaces it.
    is_resolved = "ResolveCustomOps" in (passes or "") and "CUSTOM(AddV2)" in operators(before)
    check = [] if UNCHECKED in (passes or "") or is_resolved else ["--check"]
    summary = graft_json("opt", before, "-o", after, *check, *(["--passes", passes] if passes else []))
    if check:
        assert summary["check"]["complete"], summary["check"]["message"]
    return before, after


@pytest.mark.parametrize("recipe", CASES)
def test_a_recipe_meets_its_rule_unless_the_manual_says_why_not(recipe, tmp_path):
    _, after = optimised(recipe, tmp_path, "circle", CASES[recipe])
    broken = broken_rules((RECIPES / recipe / "test.rule").read_text(), after)
    assert bool(broken) == (recipe in MISSES), broken


def test_the_manual_gives_the_count():
    assert CASES.keys() > MISSES
    assert f"{len(CASES) - len(MISSES)} of {len(CASES)} meet" in MANUAL
    assert len(MISSES) <= len(CASES) / 10


def litert_lacks(recipe, model):
    # Its convolution needs a bias.
    return recipe == "Net_Conv_Add_002" or any(name.startswith("CUSTOM") for name in operators(model))


@pytest.mark.parametrize("recipe", CASES)
def test_litert_agrees_before_and_after(recipe, tmp_path):
    for passes in [None] if UNCHECKED in CASES[recipe] else [None, CASES[recipe]]:
        before, after = optimised(recipe, tmp_path, "tflite", passes)
        if not litert_lacks(recipe, before):
            assert_close(litert(after)[1], litert(before)[1], 1e-5)

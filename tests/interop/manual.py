"""Keeps the manual's generated tables true. With GRAFT_WRITE_DOCS=1, the tests write them."""

import os
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def assert_table(page, heading, head, rows):
    """The page must end with this heading and table. Gives the text before them."""
    lines = [head, ["---"] * len(head), *rows]
    table = "".join(f"| {' | '.join(str(cell).replace('*', '·') for cell in line)} |\n" for line in lines)
    prose, _, listed = (DOCS / page).read_text().partition(f"## {heading}\n\n")
    if os.environ.get("GRAFT_WRITE_DOCS"):
        (DOCS / page).write_text(f"{prose}## {heading}\n\n{table}")
    else:
        assert listed == table
    return prose

"""The start of a node type's comment, which names its operands and results.

In `(x, [bias], parts..., [more...]) -> (y, mask)`, brackets mark what may be omitted, and dots what may be
repeated. Results in parentheses are the members of a tuple.
"""

import re
from dataclasses import dataclass

UNLIMITED = 2**64 - 1
OPERAND = r"(?:\w+(?:\.\.\.)?|\[\w+(?:\.\.\.)?\])"
LIST = rf"(?:{OPERAND}(?:, {OPERAND})*)?"
START = re.compile(rf"<p><code>\(({LIST})\) -&gt; (\w+|\({LIST}\))</code>: ")


@dataclass
class Operands:
    operands: list[str]
    results: str
    #: The rest of the comment.
    comment: str

    def __str__(self) -> str:
        return f"({', '.join(self.operands)}) -> {self.results}"

    @property
    def arity(self) -> tuple[int, int]:
        fewest = sum(not each.startswith("[") for each in self.operands)
        return fewest, UNLIMITED if any("..." in each for each in self.operands) else len(self.operands)


def read_operands(name: str, comment: str, arity: tuple[int, int]) -> Operands:
    """Raises a ValueError unless the comment, which is HTML, names as many operands as `arity` allows."""
    start = START.match(comment)
    if not start:
        raise ValueError(f"the comment of {name} must begin with its operands, as in `(x, [bias]) -> y`: ")
    found = Operands(start[1].split(", ") if start[1] else [], start[2], "<p>" + comment[start.end() :])
    if found.arity != arity:
        raise ValueError(f"the comment of {name} has the operands {found}, which do not fit its arity")
    return found

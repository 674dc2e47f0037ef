"""A stub gives an overloaded function no implementation, so without this extension Griffe leaves it out."""

import copy
from typing import Any

import griffe


class StubOverloads(griffe.Extension):  # type: ignore[misc]
    def on_members(self, *, obj: Any, **_: Any) -> None:
        for name, forms in obj.overloads.items():
            if forms and name not in obj.members:
                whole = copy.copy(forms[0])
                whole.overloads = forms
                if docstrings := [each.docstring for each in forms if each.docstring]:
                    whole.docstring = copy.copy(docstrings[0])
                    whole.docstring.value = "\n\n".join(each.value for each in docstrings)
                obj.set_member(name, whole)

"""One split, from a person's cuts or groups."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from leafwise.engine.splits import Splits
from leafwise.engine.target import label_text
from leafwise.engine.values import FIRST_CATEGORY, as_array
from leafwise.errors import InputError, suggest
from leafwise.tables.column import Column
from leafwise.tables.conform import one_cell
from leafwise.words import quoted


def told_split(node: int, position: int, column: Column, cut: Any, groups: Any) -> Splits:
    """Blanks take the first branch until they are placed."""
    by_category = column.kind == "category"
    if (cut if by_category else groups) is not None:
        holds, needs = ("categories", "groups") if by_category else (f"{column.kind}s", "a cut")
        raise InputError(f"{column.name} holds {holds}, so split it with {needs}.")
    width, tests = _grouped(column, groups) if by_category else _cut(column, cut)
    fields = (np.array([one]) for one in (node, position, width, 0, by_category, len(tests)))
    return Splits._make((*fields, np.array(tests, np.float64)))


def _is_several(given: Any) -> bool:
    return isinstance(given, list | tuple | set | np.ndarray)


def _cut(column: Column, given: Any) -> tuple[int, list[float]]:
    cuts = sorted(
        {
            float(as_array(one_cell(one, column))[0])
            for one in (given if _is_several(given) else [given])
        }
    )
    if not cuts or not np.isfinite(cuts).all():
        raise InputError(f"Give at least one finite cut on {column.name}.")
    return len(cuts) + 1, cuts


def _grouped(column: Column, given: Any) -> tuple[int, list[float]]:
    """The last branch takes every category that is not listed, and unseen ones."""
    given = list(given) if _is_several(given) else [given]
    groups: Sequence[Any] = given if any(map(_is_several, given)) else [given]
    routes: dict[int, int] = {}
    for branch, group in enumerate(groups):
        for name in map(label_text, group if _is_several(group) else [group]):
            if name not in column.category_of:
                hint = suggest(name, column.categories)
                raise InputError(f"{column.name} has no category {quoted(name)}. {hint}")
            if routes.setdefault(FIRST_CATEGORY + column.category_of[name], branch) != branch:
                raise InputError(f"{quoted(name)} is in two groups. Keep it in one.")
    default = len(groups) - (len(routes) == len(column.categories))
    if default < 1 or len(set(routes.values())) < len(groups):
        raise InputError(f"The groups must divide {column.name}'s categories, with none empty.")
    listed = sorted(route for route in routes.items() if route[1] != default)
    return default + 1, [default, *chain.from_iterable(listed)]

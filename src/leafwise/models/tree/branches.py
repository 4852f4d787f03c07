"""Translating between a tree's flat splits and the conditions on its branches."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise

import numpy as np

from leafwise.engine.jit import Floats
from leafwise.engine.splits import Splits, starts_of
from leafwise.engine.values import FIRST_CATEGORY
from leafwise.models.conditions import Among, Condition, Range
from leafwise.tables.column import Column

_YEARS_1_TO_9999 = (-62_135_596_801e6, 253_402_300_800e6)


def branch_conditions(splits: Splits, columns: Sequence[Column]) -> Iterator[Condition]:
    """The condition that leads to each node after the root."""
    fields = (
        splits.column,
        splits.width,
        splits.blank,
        starts_of(splits.test_size),
        splits.test_size,
    )
    for position, width, blank, start, size in zip(*(f.tolist() for f in fields), strict=True):
        column, tests = columns[position], splits.tests[start : start + size]
        if column.kind != "category":
            limits = pairwise([-math.inf, *tests.tolist(), math.inf])
            for branch, (above, up_to) in enumerate(limits):
                yield Condition(column.name, Range.between(above, up_to), branch == blank)
            continue
        default, codes, routes = tests[0], tests[1::2].astype(int) - FIRST_CATEGORY, tests[2::2]
        for branch in range(width):
            listed = codes if branch == default else codes[routes == branch]
            test = Among(
                tuple(column.categories[i] for i in listed), negated=bool(branch == default)
            )
            yield Condition(column.name, test, branch == blank)


def splits_from(branches: Sequence[tuple[int, Condition]], columns: Sequence[Column]) -> Splits:
    """From each later node's parent and condition. Raises ValueError unless they form a tree."""
    position = {column.name: i for i, column in enumerate(columns)}
    rows, tests, next_node = [], [np.empty(0)], 1
    for parent, family in groupby(branches, key=lambda branch: branch[0]):
        conditions = [condition for _, condition in family]
        if (
            not 0 <= parent < next_node
            or len(conditions) < 2
            or conditions[0].column not in position
        ):
            raise ValueError(f"the branches of node {parent} are broken")
        column = columns[position[conditions[0].column]]
        blank = next((i for i, condition in enumerate(conditions) if condition.blank), 0)
        by_category = column.kind == "category"
        tests.append(_routes(conditions, column) if by_category else _cuts(conditions, column))
        rows.append(
            (parent, position[column.name], len(conditions), blank, by_category, len(tests[-1]))
        )
        next_node += len(conditions)
    node, column_of, width, blanks, kinds, sizes = np.array(rows, np.int64).reshape(-1, 6).T.copy()
    splits = Splits(node, column_of, width, blanks, kinds > 0, sizes, np.concatenate(tests))
    same = list(branch_conditions(splits, columns)) == [condition for _, condition in branches]
    if not same or len(set(node)) < len(node):
        raise ValueError("its branches overlap or leave rows out")
    return splits


def _cuts(conditions: list[Condition], column: Column) -> Floats:
    tests = [condition.test for condition in conditions[:-1]]
    tops = [test.up_to if isinstance(test, Range) else None for test in tests]
    cuts = np.array([math.inf if top is None else top for top in tops])
    low, high = (-math.inf, math.inf) if column.kind == "number" else _YEARS_1_TO_9999
    if not all(top is None or low < top < high for top in tops) or (cuts[1:] <= cuts[:-1]).any():
        raise ValueError(f"a cut on {column.name!r} is impossible")
    return cuts


def _routes(conditions: list[Condition], column: Column) -> Floats:
    tests = {i: c.test for i, c in enumerate(conditions) if isinstance(c.test, Among)}
    default = next((branch for branch, test in tests.items() if test.negated), 0)
    routes = {
        FIRST_CATEGORY + column.category_of[name]: branch
        for branch, test in tests.items()
        for name in test.categories
        if branch != default and name in column.category_of
    }
    return np.array([default, *chain.from_iterable(sorted(routes.items()))], np.float64)

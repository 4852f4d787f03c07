"""Slow, plain versions of what the kernels do, and tables to try them on."""

import itertools
import math
from collections import Counter

import numpy as np
import polars as pl

import leafwise as lw
from leafwise.models.conditions import Among

TINY = lw.Tree.cart(min_leaf=1, criterion="entropy")


def impurity(values, criterion):
    """Rows times impurity."""
    if not values:
        return 0.0
    if criterion == "variance":
        return len(values) * float(np.var(values))
    shares = [count / len(values) for count in Counter(values).values()]
    if criterion == "gini":
        return len(values) * (1 - sum(share**2 for share in shares))
    return -len(values) * sum(share * math.log2(share) for share in shares)


def gain(groups, criterion):
    whole = [value for group in groups for value in group]
    return impurity(whole, criterion) - sum(impurity(group, criterion) for group in groups)


def divisions(values):
    """Every set of values that a two-way split may send left. None is a blank."""
    distinct = sorted({value for value in values if value is not None})
    if distinct and isinstance(distinct[0], str):
        units = list(set(values))
        for size in range(1, len(units)):
            yield from map(set, itertools.combinations(units, size))
    else:
        for size in range(1, len(distinct) + 1):
            yield set(distinct[:size])
            yield {None, *distinct[:size]}


def best_gain(frame, target, criterion, min_leaf=1):
    outcomes, best = frame[target].to_list(), None
    for column in frame.drop(target):
        for left in divisions(values := column.to_list()):
            sides = [
                [y for x, y in zip(values, outcomes, strict=True) if (x in left) == side]
                for side in (0, 1)
            ]
            if min(map(len, sides)) >= min_leaf:
                best = max(best or 0.0, gain(sides, criterion))
    return best


def passes(condition, value):
    test = condition.test
    if value is None:
        return condition.blank
    if isinstance(test, Among):
        return (value in test.categories) != test.negated
    if test is None:
        return False
    return (test.above is None or value > test.above) and (
        test.up_to is None or value <= test.up_to
    )


def segments_by_rule(model, frame):
    """For each row, the segments whose simplified rule it meets."""
    leaves = [node for node in model.nodes if node.segment]
    return [
        [leaf.segment for leaf in leaves if all(passes(c, row[c.column]) for c in leaf.rule)]
        for row in frame.to_dicts()
    ]


def mixed_table(seed, rows, classes=2, blanks=0.15, letters="abcde"):
    """Numbers and categories with blanks. `classes=0` gives a numeric target."""
    rng = np.random.default_rng(seed)
    amount, steps = rng.normal(size=rows).round(2), rng.integers(0, 6, rows)
    kind = rng.choice(list(letters), rows)
    signal = amount + (steps > 2) + np.isin(kind, ["a", "d"]) + rng.normal(size=rows)
    ranks = signal.argsort().argsort()
    y = np.array([f"class {k}" for k in ranks * classes // rows]) if classes else signal
    frame = pl.DataFrame({"amount": amount, "steps": steps, "kind": kind})
    holed = [column.scatter(np.flatnonzero(rng.random(rows) < blanks), None) for column in frame]
    return pl.DataFrame([*holed, pl.Series("y", y)])


def from_counts(*groups):
    """A table with a row for each case, from (positives, negatives) for each group."""
    rows = [
        (f"group {number}", outcome)
        for number, counts in enumerate(groups)
        for outcome, count in zip(("yes", "no"), counts, strict=True)
        for _ in range(count)
    ]
    return pl.DataFrame(rows, ["x", "y"], orient="row")

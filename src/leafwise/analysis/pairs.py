"""Two columns against each other, with each row's outcome."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from leafwise.display import Displayable
from leafwise.engine.features import find_column
from leafwise.engine.problem import Question, Schema, pose
from leafwise.engine.sampling import fair_sample
from leafwise.engine.values import as_series
from leafwise.errors import InputError
from leafwise.tables.read import Data, open_table

_MOST_POINTS = 2000
_MOST_CATEGORIES = 12


@dataclass(frozen=True, repr=False, eq=False)
class Pair(Displayable):
    schema: Schema
    x: str
    y: str
    points: pl.DataFrame
    """A sample: `x`, `y` and `outcome`. Rare categories are merged, and blanks are a category."""


def pair(data: Data, target: str, x: str, y: str, **question: Unpack[Question]) -> Pair:
    table = open_table(data)
    problem = pose(table, target, **question | {"columns": [x, y], "ignore": (), "keep": [x, y]})
    schema, rows = problem.schema, problem.rows
    x, y = (find_column(table, name, schema.by_name) for name in (x, y))
    for name in {x, y} - schema.by_name.keys():
        raise InputError(f"{name} has nothing to draw against {schema.target.name}.")
    picks = fair_sample(len(rows.outcome), rows.weight, _MOST_POINTS)
    picks = np.random.default_rng(0).permutation(picks)  # So that no outcome is drawn on top.

    def sampled(name: str) -> pl.Series:
        values = as_series(problem.array(name)[picks], schema.by_name[name])
        if values.dtype != pl.String:
            return values
        values = values.fill_null("(blank)")
        commonest = values.alias("").value_counts(sort=True)[:_MOST_CATEGORIES, 0]
        return values.set(~values.is_in(commonest.implode()), "(others)")

    goal, outcome = schema.target, rows.outcome[picks]
    outcomes = (
        pl.Series(goal.labels)[outcome.astype(int)] if goal.classes else outcome + goal.center
    )
    return Pair(schema, x, y, pl.DataFrame({"x": sampled(x), "y": sampled(y), "outcome": outcomes}))

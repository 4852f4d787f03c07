"""Every test that a model makes, as conditions."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from leafwise.engine.values import FIRST_CATEGORY
from leafwise.export.labels import Labels
from leafwise.models.boosted.model import BoostedModel
from leafwise.models.clusters.model import ClusterModel
from leafwise.models.conditions import Condition, conditions_in
from leafwise.models.fitted import Fitted
from leafwise.models.masks import condition_of
from leafwise.models.rules.model import RulesModel
from leafwise.models.scorecard.model import ScorecardModel
from leafwise.models.tree.branches import branch_conditions
from leafwise.models.tree.model import TreeModel
from leafwise.tables.column import Column, get_reference_day, list_source_columns
from leafwise.tables.reference_day import build_missing_day_error


class Fork(NamedTuple):
    """A booster's inner node."""

    left: Condition
    right: Condition


def forks_of(model: BoostedModel) -> dict[int, Fork]:
    forest, made = model.forest, dict[tuple[int, bytes], Fork]()

    def fork(node: int) -> Fork:
        at, mask = int(forest.column[node]), forest.masks[node]
        if (key := (at, mask.tobytes())) not in made:
            column = model.schema.columns[model.used[at]]
            sides = (condition_of(side, model.coding, at, column) for side in (mask, 1 - mask))
            made[key] = Fork(*sides)
        return made[key]

    return {node: fork(node) for node in np.flatnonzero(forest.is_inner).tolist()}


def list_input_columns(columns: Sequence[Column], as_of: date | None) -> list[Column]:
    """The table's own columns that an export reads. Without `as_of`, one may show the day."""
    reference = None if as_of else get_reference_day(columns)
    if reference and reference.is_stated and reference.anchor is None:
        raise build_missing_day_error(reference, "new rows")
    anchors = [reference.anchor] if reference and reference.anchor else []
    return list_source_columns([*columns, *anchors])


def labels_for(model: Fitted, *, every: bool = False) -> dict[str, Labels]:
    """For each column of categories: those that the model tells apart, or `every` one."""
    columns = [column for column in model.used_columns if column.kind == "category"]
    if every:
        return {column.name: Labels.apart(column, column.categories) for column in columns}
    if isinstance(model, ClusterModel):
        slots = model.positions.space.slots.values()
        return {
            column.name: Labels.apart(
                column,
                (column.categories[c - FIRST_CATEGORY] for c in own.codes if c >= FIRST_CATEGORY),
            )
            for column, own in zip(columns, slots, strict=True)
        }
    tests = defaultdict(list)
    for condition in conditions_of(model):
        tests[condition.column].append(condition)
    return {column.name: Labels.for_tests(column, tests[column.name]) for column in columns}


def conditions_of(model: Fitted) -> list[Condition]:
    if isinstance(model, TreeModel):
        return list(branch_conditions(model.splits, model.schema.columns))
    if isinstance(model, RulesModel):
        return [one for _, when in model.precedence for one in conditions_in(when)]
    if isinstance(model, ScorecardModel):
        return [one for line in model.card for one in line.rule]
    assert isinstance(model, BoostedModel)
    return [fork.left for fork in forks_of(model).values()]

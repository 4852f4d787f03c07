"""Which rows to train on and which to test."""

from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import polars as pl

from leafwise.engine.memory import MemoryRows
from leafwise.engine.problem import Problem, Question, pose
from leafwise.engine.stored import StoredRows
from leafwise.engine.structure.description import Structure
from leafwise.errors import InputError, require_whole
from leafwise.tables.column import get_anchor_column, get_training_day
from leafwise.tables.read import Data, open_table
from leafwise.tables.table import Table
from leafwise.words import listing

FOLDS = 10
HOLD_OUT_ABOVE = 50_000
_TIME_FOLDS = 5
_HOLD_OUT_SHARE = 0.25
_ENOUGH_CASES_TO_HOLD_OUT = 2000

Split = tuple[Any, Any]
"""Training and test rows, from one holder."""


@dataclass(frozen=True)
class Plan:
    folds: int | None = None
    repeats: int = 1
    holdout: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        require_whole("seed", self.seed, least=0)
        require_whole("repeats", self.repeats, least=1)
        if self.folds is not None:
            require_whole("folds", self.folds, least=2)
        if self.holdout is not None and not 0.001 <= self.holdout < 1:
            raise InputError("holdout is the share of rows to test on, such as 0.25.")
        if self.holdout is not None and self.folds is not None:
            raise InputError("Give either --folds or --holdout.")

    def splits(self, problem: Problem, holder: StoredRows | None = None) -> tuple[list[Split], str]:
        """The training and test rows of each fold, and the method in words."""
        rows = holder or problem.rows
        if rows.size < 4:
            raise InputError(f"Validation needs at least 4 rows, and there are {rows.size}.")
        structure = problem.schema.structure
        time = structure.time if problem.rows.times is not None else None
        is_grouped = problem.rows.groups is not None and time is None
        repeats = self.count_repeats(problem)
        fillable, seeds = _fillable_folds(problem.rows), range(self.seed, self.seed + repeats)
        # A rare class needs all its rows to be tested, however large the table.
        fillable *= rows.size // problem.rows.size
        is_many = problem.everyone is not None or len(problem.rows.members) > HOLD_OUT_ABOVE
        large = is_many and fillable >= _ENOUGH_CASES_TO_HOLD_OUT
        is_plain = not (time or is_grouped or holder)
        stratified = "stratified " if rows.classes and is_plain else ""
        if self.holdout or (large and self.folds is None):
            share = self.holdout or _HOLD_OUT_SHARE
            splits: list[Split] = [split for seed in seeds for split in rows.hold_out(share, seed)]
        else:
            folds = max(2, min(self.folds or (_TIME_FOLDS if time else FOLDS), fillable))
            splits = [split for seed in seeds for split in rows.folds(folds, seed)]
        if not splits:
            raise InputError(_describe_too_few(structure, time, is_grouped))
        method = f"{stratified}{len(splits) // repeats}-fold cross-validation"
        if len(splits) <= repeats:
            tested = sum(held.size for _, held in splits) / len(splits) / rows.size
            percentage = f"{tested:.0%}" if tested >= 0.1 else f"{100 * tested:.2g}%"
            method = f"a {stratified}hold-out of {percentage} of the rows"
            method += ", as the table is large" * (large and not self.holdout and not self.folds)
        if repeats > 1:
            method += f", repeated {repeats} times"
        if time:
            method += f", training on the past by {time}"
            method += f" with a gap of {structure.gap:g}" if structure.gap else ""
        elif is_grouped:
            method += f", keeping {_describe_groups(structure)} on one side"
        return splits, method

    def count_repeats(self, problem: Problem) -> int:
        """Folds by time are the same each time."""
        return self.repeats if problem.rows.times is None else 1


def _describe_groups(structure: Structure) -> str:
    if structure.key_column:
        return f"each {structure.key_column}"
    if structure.key_kind == "duplicates":
        return "identical rows"
    return f"rows with the same {listing(structure.key, most=4)}"


def _describe_too_few(structure: Structure, time: str | None, is_grouped: bool) -> str:
    what = f"values of {time or listing(structure.key, most=4)}" if time or is_grouped else "rows"
    advice = " Shorten --gap." if structure.gap else ""
    return f"There are too few different {what} to train on some and test on others.{advice}"


def _fillable_folds(rows: MemoryRows) -> int:
    """With many classes, one very rare class should not cost all the others their folds."""
    if not rows.classes:
        return rows.size
    return int(np.sort(np.bincount(rows.outcome.astype(np.int64), rows.repeats))[-2])


def hold_out(
    data: Data,
    target: str,
    share: float = _HOLD_OUT_SHARE,
    *,
    seed: int = 0,
    **question: Unpack[Question],
) -> tuple[Table, Table]:
    """The rows to work with, and the rows to keep for testing."""
    problem = pose(open_table(data), target, **question)
    [(kept, held)], _ = Plan(holdout=share, seed=seed).splits(
        replace(problem, rows=replace(problem.rows, repeats=None))
    )
    is_held = np.zeros(len(problem.used), bool)
    members, outcome = held.members, problem.rows.outcome
    if problem.rows.classes:  # A model cannot be tested on a class that it has not met.
        members = members[np.isin(outcome[members], outcome[kept.members])]
    is_held[np.flatnonzero(problem.used)[members]] = True
    is_kept = ~is_held
    is_in_gap = ~(kept.repeats | held.repeats)
    is_kept[np.flatnonzero(problem.used)[is_in_gap]] = False
    table = problem.table
    if get_anchor_column(problem.schema.columns):
        table = table.with_as_of(get_training_day(problem.schema.columns))
    return table.only(pl.Series(is_kept)), table.only(pl.Series(is_held))

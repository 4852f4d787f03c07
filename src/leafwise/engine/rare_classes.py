"""A large table's sample keeps every row of a rare class, and weights restore the true shares."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from leafwise import progress
from leafwise.engine.jit import Floats, tally
from leafwise.engine.labelled import outcomes_in
from leafwise.engine.memory import MemoryRows
from leafwise.engine.target import Target
from leafwise.tables.large import fold, joined
from leafwise.tables.table import Table

_MAX_RARE_SHARE = 0.02
_MIN_SAMPLED_CLASS_ROWS = 2000
_MAX_ADDED_SHARE = 0.5
"""Of the sample's size, which the memory limit has set."""


def find_rare_classes(rows: MemoryRows, sampled_share: float) -> list[int]:
    """The rarest classes that the sample has too few rows of, as many as there is room for."""
    if not rows.classes:
        return []
    counts = np.bincount(rows.outcome.astype(np.int64), minlength=rows.classes)
    order = np.argsort(counts, kind="stable")
    is_rare = counts[order] < min(_MIN_SAMPLED_CLASS_ROWS, _MAX_RARE_SHARE * counts.sum())
    fits = np.cumsum(counts[order]) / sampled_share <= _MAX_ADDED_SHARE * counts.sum()
    return list(order[is_rare & fits].tolist())


def add_rare_rows(table: Table, target: Target, classes: Sequence[int]) -> Table:
    """The table, with a sample that has all the rows of these classes."""

    def find_rare_rows(rows: Table) -> pl.Series:
        return pl.Series(np.isin(outcomes_in(rows, target), classes))

    progress.step("Collecting the rows of rare classes")
    rare = fold(table, lambda piece, _: piece.only(find_rare_rows(piece)), lambda *two: joined(two))
    common = table.only(~find_rare_rows(table.sample))
    note = f"The sample has every row of the rarest {target.name}, {len(rare):,} in all."
    cells = joined([common, rare]).cells
    return replace(table, cells=cells, reread=None, source_notes=(*table.source_notes, note))


def weight_classes(sample: MemoryRows, class_totals: Floats) -> MemoryRows:
    """Weights that give each class of the sample its total in the whole table."""
    classes, members = sample.outcome.astype(np.int64), sample.members
    weight = None if sample.weight is None else sample.weight[members]
    sampled_totals = tally(classes[members], weight, sample.classes)
    factors = (class_totals / np.where(sampled_totals > 0, sampled_totals, 1))[classes]
    survey = sample.survey_weight
    return replace(sample, survey_weight=factors if survey is None else factors * survey)

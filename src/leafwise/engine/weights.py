"""Counts, which repeat rows, and survey weights, which only make some rows matter more."""

import math
from typing import NamedTuple

import numpy as np

from leafwise.engine.jit import Flags, Floats, Ints
from leafwise.engine.values import as_array
from leafwise.errors import InputError
from leafwise.tables.table import Table
from leafwise.words import counted, quoted

_MOST_ROWS = 2**53
_MAX_WEIGHT_SHARE = 0.01
_MIN_CAP_RATIO = 10
_MIN_CAP_GAIN = 2
"""A cap biases every estimate, so it must multiply the effective rows by this."""


def read_weights(table: Table, name: str, used: Flags, blank: float = np.nan) -> Floats:
    """A column of amounts of 0 or more, with 0 for the rows that are not used."""
    amounts = np.where(used, as_array(table.typed_as(name, "number")), 0).astype(np.float64)
    amounts[np.isnan(amounts)] = blank
    if len(wrong := np.flatnonzero(~(np.isfinite(amounts) & (amounts >= 0)))):
        cell = table.raw[name][int(wrong[0])]
        raise InputError(
            f"Counts, weights and values must be numbers of 0 or more, but {name!r} is "
            f"{'blank' if cell is None else quoted(cell)} in {table.row_name(wrong[0])}."
        )
    return amounts


def read_counts(table: Table, name: str, used: Flags) -> Ints:
    counts = read_weights(table, name, used)
    if (counts % 1).any() or counts.sum() > _MOST_ROWS:
        raise InputError(
            f"--count needs whole numbers of rows, which {name!r} does not hold. Use --weight."
        )
    return counts.astype(np.int64)


class RowCountNote(str):
    """A note that counts rows. If those are a sample, it must not be shown for the whole table."""


class WeightScaling(NamedTuple):
    """Caps extreme weights, and scales them to add up to Kish's effective sample size."""

    cap: float = math.inf
    scale: float = 1.0
    capped_count: int = 0

    def apply(self, survey: Floats) -> Floats:
        return np.asarray(np.minimum(survey, self.cap) * self.scale)


class WeightSummary(NamedTuple):
    """All that scaling needs of a table's weights, in a form that adds over pieces."""

    heaviest: Floats
    """Indexed [weight or count, row], the heaviest first."""
    other_sums: Floats
    """Of the other rows: their count, their weights and the squares of those."""

    @classmethod
    def from_weights(cls, survey: Floats, repeats: Ints | Floats) -> WeightSummary:
        survey, repeats = survey[repeats > 0], repeats[repeats > 0]
        kept_count = min(len(survey), round(1 / _MAX_WEIGHT_SHARE))
        order = np.argpartition(-survey, np.arange(kept_count))
        kept, others = order[:kept_count], order[kept_count:]
        sums = [repeats[others] @ survey[others] ** power for power in range(3)]
        return cls(np.array([survey[kept], repeats[kept]]), np.array(sums))

    def merge(self, other: WeightSummary) -> WeightSummary:
        merged = self.from_weights(*np.hstack([self.heaviest, other.heaviest]))
        return merged._replace(other_sums=merged.other_sums + self.other_sums + other.other_sums)

    def compute_scaling(self) -> WeightScaling:
        """No row may hold more than a small share of the total, or else ten times the mean."""
        weights, counts = self.heaviest
        other_count, other_total, _ = self.other_sums
        max_share = max(_MAX_WEIGHT_SHARE, _MIN_CAP_RATIO / (other_count + counts.sum()))
        cap = weights[0]
        while (limit := max_share * (other_total + counts @ weights.clip(max=cap))) < cap * 0.999:
            cap = limit
        if self._count_effective_rows(cap) < _MIN_CAP_GAIN * self._count_effective_rows(weights[0]):
            cap = weights[0]
        scale = self._count_effective_rows(cap) / (other_total + counts @ weights.clip(max=cap))
        return WeightScaling(float(cap), float(scale), int(counts[weights > cap].sum()))

    def _count_effective_rows(self, cap: float) -> float:
        weights, counts = self.heaviest
        _, other_total, other_squares = self.other_sums
        capped = weights.clip(max=cap)
        return float((other_total + counts @ capped) ** 2 / (other_squares + counts @ capped**2))


def weights_as_given(
    piece: Table, used: Flags, count: str | None, weight: str | None
) -> tuple[Ints, Floats]:
    """Each row's count and its survey weight, not yet rescaled. Rows not used count 0."""
    repeats = read_counts(piece, count, used) if count else used.astype(np.int64)
    survey = read_weights(piece, weight, used) if weight else np.ones(len(used))
    return repeats * (survey > 0), survey


def describe_cap(weight: str, scaling: WeightScaling) -> list[str]:
    if not scaling.capped_count:
        return []
    rows = counted(scaling.capped_count, "row")
    text = f"Capped {weight} at {scaling.cap:.3g} in {rows}, or they would decide every result."
    return [RowCountNote(text)]


def weighting_note(weight: str, rows: float) -> str:
    text = f"Weighted by {weight}. Numbers of rows are effective ones: {rows:,.0f} in all."
    return RowCountNote(text)


def usable_rows(
    table: Table, target: str | None, used: Flags, count: str | None, weight: str | None
) -> tuple[Flags, Ints | None, Floats | None, list[str]]:
    """Which rows are used, their counts and weights, and notes on the others."""
    notes: list[str] = []
    if not used.any():
        raise InputError(f"The target {target!r} is blank in every row of {table.name}.")
    if blank := len(used) - np.count_nonzero(used):
        notes.append(RowCountNote(f"Left out {counted(int(blank), 'row')} with no {target}."))
    repeats = read_counts(table, count, used) if count else None
    survey = read_weights(table, weight, used) if weight else None
    for name, amounts in ((count, repeats), (weight, survey)):
        if amounts is not None and (zero := used & (amounts == 0)).any():
            notes.append(RowCountNote(f"Left out {counted(zero.sum(), 'row')} where {name} is 0."))
            used = used & ~zero
    if not used.any():
        raise InputError(f"Every row of {table.name} has a count or weight of 0.")
    repeats = None if repeats is None else repeats[used]
    if survey is not None:
        unit = float(survey.max())  # Squares of the weights as given could overflow.
        survey = survey[used] / unit
        counts = np.ones(len(survey)) if repeats is None else repeats
        scaling = WeightSummary.from_weights(survey, counts).compute_scaling()
        survey = scaling.apply(survey)
        notes += describe_cap(weight or "", scaling._replace(cap=scaling.cap * unit))
        total = survey.sum() if repeats is None else survey @ repeats
        notes.append(weighting_note(weight or "", float(total)))
    return used, repeats, survey, notes


def whole_weight(repeats: Ints | None, survey: Floats | None) -> Floats | None:
    """None where every row weighs 1."""
    if repeats is None:
        return survey
    return repeats.astype(np.float64) if survey is None else survey * repeats

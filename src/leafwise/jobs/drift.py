"""How far new rows have moved from those of training."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.jit import Floats, Ints
from leafwise.engine.number_ranges import compare_scales, compute_deciles, compute_magnitudes
from leafwise.engine.values import BLANK, OTHER, as_array
from leafwise.models.clusters.model import ClusterModel
from leafwise.models.fitted import Fitted
from leafwise.models.model import Model
from leafwise.tables.cells import as_text
from leafwise.tables.column import DATED, Column, get_training_day
from leafwise.tables.conform import conform
from leafwise.tables.table import Table

_SAMPLE_ROWS = 100_000
_MOST_CATEGORIES = 20


@dataclass(frozen=True)
class Spread:
    """How one column was spread in training. Bin 0 is for blanks."""

    edges: tuple[float, ...] | None
    """Between a number's bins."""
    codes: tuple[int, ...] | None
    """The commonest categories, whose bins follow one for all the others."""
    counts: tuple[int, ...] = ()
    sizes: tuple[float, ...] = ()
    """The deciles of a number's magnitude, zeros apart."""
    lone: float = 0.0
    """The share of rows with a category of their own, which is how many unseen ones to expect."""

    @classmethod
    def of(cls, values: NDArray[Any], kind: str) -> Self:
        if kind == "category":
            counts = np.bincount(values, minlength=OTHER + 1)
            lone = float(((counts[OTHER + 1 :] == 1).sum() + counts[OTHER]) / len(values))
            counts[: OTHER + 1] = 0
            commonest = np.argsort(-counts, kind="stable")[
                : min(_MOST_CATEGORIES, np.count_nonzero(counts))
            ]
            spread = cls(None, tuple(commonest.tolist()), lone=lone)
        else:
            edges, times = np.unique(
                compute_deciles(values[np.isfinite(values)]), return_counts=True
            )
            # A very common value has a bin of its own, or all below it would share that one.
            edges = np.union1d(edges, np.nextafter(edges[times > 1], -np.inf))
            spread = cls(
                tuple(edges.tolist()),
                None,
                sizes=compute_magnitudes(values) if kind == "number" else (),
            )
        return replace(spread, counts=tuple(spread.tally(values).tolist()))

    def tally(self, values: NDArray[Any]) -> Ints:
        if self.codes is None:
            edges = self.edges or ()
            bins = np.where(np.isnan(values), 0, 1 + np.searchsorted(edges, values))
            return np.bincount(bins, minlength=len(edges) + 2)
        bin_of = np.ones(max(self.codes, default=OTHER) + 2, np.int64)
        bin_of[[BLANK, *self.codes]] = [0, *range(2, len(self.codes) + 2)]
        return np.bincount(bin_of.take(values, mode="clip"), minlength=len(self.codes) + 2)


@dataclass(frozen=True)
class Baseline:
    columns: dict[str, Spread]
    score: Spread


class Shift(NamedTuple):
    column: str | None
    """None for the score."""
    rows: int
    psi: float
    chance: float
    """A stability index that samples of these sizes seldom pass by luck."""
    blanks: float
    training_blanks: float
    unseen: float | None
    usual_unseen: float
    scale: float | None
    """The factor by which every decile has grown or shrunk, at the least."""
    is_unit_change: bool
    """Whether that is a new unit, and not growth."""
    is_wiped: bool
    """Whether a number that often had other values is now 0 throughout."""
    is_dated: bool = False
    """Dates move on by nature, so only their effect on the score counts as drift."""
    example: str | None = None
    """The commonest unseen category."""


def baseline_of(model: Fitted, table: Table) -> Baseline:
    table = table.with_as_of(table.options.as_of or get_training_day(model.used_columns))
    arrays, score = _measured(model, _sample_of(table))
    columns = model.schema.by_name
    spreads = {name: Spread.of(values, columns[name].kind) for name, values in arrays.items()}
    return Baseline(spreads, Spread.of(*score))


def shifts(model: Fitted, baseline: Baseline, table: Table) -> list[Shift]:
    """Raises InputError if the model cannot read these rows."""
    arrays, (score, _) = _measured(model, table := _sample_of(table))
    found = []
    for column in model.used_columns:
        values = arrays[column.name]
        shift = _with_example(
            _shift(column.name, baseline.columns[column.name], values), values, table
        )
        is_unit_change = shift.is_unit_change and column.expression is None
        found.append(
            shift._replace(is_dated=_moves_with_time(column), is_unit_change=is_unit_change)
        )
    return [*found, _shift(None, baseline.score, score)._replace(scale=None, unseen=None)]


def _moves_with_time(column: Column) -> bool:
    return column.kind in DATED or bool(column.expression and not column.expression.is_difference)


def _with_example(shift: Shift, values: NDArray[Any], table: Table) -> Shift:
    if not shift.unseen:
        return shift
    cells = as_text(table.raw[table.find(shift.column or "")]).filter(values == OTHER)
    return shift._replace(example=cells.mode().sort()[0])


def _sample_of(table: Table) -> Table:
    if len(table := table.sample) <= _SAMPLE_ROWS:
        return table
    picks = np.random.default_rng(0).choice(len(table), _SAMPLE_ROWS, replace=False)
    return replace(table, cells=table.raw[np.sort(picks)], reread=None)


def stability_index(before: Floats, after: Floats) -> float:
    """The population stability index of two tallies. Half a row in each bin keeps it finite."""
    filled = (before + after) > 0
    one, other = (
        (counts[filled] + 0.5) / (counts[filled] + 0.5).sum() for counts in (before, after)
    )
    return float((other - one) @ np.log(other / one))


def _measured(
    model: Fitted, table: Table
) -> tuple[dict[str, NDArray[Any]], tuple[NDArray[Any], str]]:
    """Each column that the model uses, and the score with its kind."""
    needed = [model.schema.columns[at] for at in model.needs]
    given = list(map(as_array, conform(table, needed)))
    arrays = dict(zip((column.name for column in needed), given, strict=True))
    if isinstance(model, ClusterModel):
        return arrays, (model.nearest(given, len(table))[0] + OTHER + 1, "category")
    assert isinstance(model, Model)
    estimates, target = model.estimates(given, len(table)), model.schema.target
    if target.classes and target.positive is None:
        return arrays, (estimates.argmax(axis=1) + OTHER + 1, "category")
    return arrays, (estimates[:, target.positive or 0], "score")


def _shift(name: str | None, spread: Spread, values: NDArray[Any]) -> Shift:
    before, after = np.array(spread.counts, float), spread.tally(values).astype(float)
    freedom = max(1, int(np.count_nonzero(before + after)) - 1)
    chance = (freedom + 4 * (2 * freedom) ** 0.5) * (1 / before.sum() + 1 / after.sum())
    change = compare_scales(spread.sizes, values)
    return Shift(
        name,
        len(values),
        stability_index(before, after),
        float(chance),
        float(after[0] / after.sum()),
        float(before[0] / before.sum()),
        None if spread.codes is None else float(np.mean(values == OTHER)),
        spread.lone,
        change.factor if change else None,
        bool(change and change.is_unit_change),
        bool(spread.sizes) and not values.any() and before[after.argmax()] < 0.5 * before.sum(),
    )

"""The one encoding that gives mixed rows a distance. It is learned from training rows only."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.distance.points import Codes, Points, Ruler
from leafwise.engine.jit import Floats, lean_kernel
from leafwise.engine.values import code_count
from leafwise.tables.column import Column
from leafwise.threads import parallel_map, spans

Metric = Literal["euclidean", "manhattan", "cosine", "gower"]

LARGEST = 1e150
"""Beyond this a value's square may overflow, so it counts as blank, as infinity does."""
_PIECE_ROWS = 2**13


@dataclass(frozen=True)
class Axis:
    """How a column of numbers or dates is measured."""

    weight: float
    mean: float = 0.0
    """Of the bent values. A blank stands here."""
    blank: float = 0.0
    """A blank also stands this far off the axis, if training had blanks."""
    deviation: float = 0.0
    low: float | None = None
    high: float | None = None
    """Values are held between these."""
    log_from: float | None = None
    """If given, a value is replaced by the logarithm of how far it is above this."""

    def __post_init__(self) -> None:
        given = (self.weight, self.mean, self.blank, self.low or 0, self.high or 0)
        if not np.isfinite(given).all() or self.weight < 0:
            raise ValueError("a column's scale is impossible")
        if self.log_from is not None and not (self.low is not None and self.low > self.log_from):
            raise ValueError("a column's logarithm is impossible")

    def bent(self, values: NDArray[Any]) -> NDArray[Any]:
        if self.low is None and self.high is None:
            return values
        values = values.astype(np.float64)
        values = np.where(np.abs(values) < LARGEST, np.clip(values, self.low, self.high), np.nan)
        return values if self.log_from is None else np.log(values - self.log_from)


@dataclass(frozen=True)
class Slots:
    """How a column of categories is measured: as a corner for each, with blank as one more."""

    weight: float
    codes: tuple[int, ...]
    """Each has a slot of its own, in this order. All others share the slot after them."""

    def __post_init__(self) -> None:
        if not 0 <= self.weight < np.inf or not min(self.codes, default=-1) >= 0:
            raise ValueError("a column's categories are impossible")

    def of(self, codes: NDArray[Any]) -> Codes:
        return self._table.take(codes, mode="clip")

    @cached_property
    def _table(self) -> Codes:
        table = np.full(max(self.codes) + 2, len(self.codes), np.int32)
        table[list(self.codes)] = np.arange(len(self.codes))
        return table


@dataclass(frozen=True)
class Space:
    measures: tuple[Axis | Slots, ...]
    """One for each of a schema's columns. One with no weight is not needed."""
    metric: Metric = "euclidean"
    centered: bool = False
    """Whether cosines are taken about the means, and not about zero."""

    def checked(self, columns: Sequence[Column]) -> Space:
        """Raises ValueError unless this could have been learned from these columns."""
        if len(columns) != len(self.measures):
            raise ValueError("its scales are incomplete")
        for column, one in zip(columns, self.measures, strict=True):
            is_slots = isinstance(one, Slots) and max(one.codes) < code_count(column)
            if is_slots != (column.kind == "category") or is_slots == isinstance(one, Axis):
                raise ValueError(f"the scale of {column.name!r} does not fit it")
        return self

    @cached_property
    def needs(self) -> tuple[int, ...]:
        return tuple(position for position, one in enumerate(self.measures) if one.weight)

    @cached_property
    def axes(self) -> dict[int, Axis]:
        """By position among the needed columns."""
        needed = (self.measures[position] for position in self.needs)
        return {at: one for at, one in enumerate(needed) if isinstance(one, Axis)}

    @cached_property
    def slots(self) -> dict[int, Slots]:
        needed = (self.measures[position] for position in self.needs)
        return {at: one for at, one in enumerate(needed) if isinstance(one, Slots)}

    @cached_property
    def slot_starts(self) -> NDArray[np.int64]:
        """A point's codes number all columns' slots end to end."""
        return np.cumsum([0, *(len(one.codes) + 1 for one in self.slots.values())])

    @cached_property
    def slot_squares(self) -> Floats:
        """For each slot, its corner's squared length."""
        return np.repeat(self.ruler.costs / 2, np.diff(self.slot_starts))

    @cached_property
    def means(self) -> Floats:
        """For each of a point's values: one for each axis, then one for each that had blanks."""
        axes = self.axes.values()
        return np.array([axis.mean for axis in axes] + [0.0 for axis in axes if axis.blank])

    @cached_property
    def ruler(self) -> Ruler:
        if self.metric != "cosine":
            return self._plain_ruler
        return self._plain_ruler._replace(scales=np.ones(len(self.means) + 2))

    def distances(self, sums: Floats) -> Floats:
        if self.metric == "cosine":
            return sums / 2
        return np.sqrt(sums) if self.ruler.squared else sums

    def place(self, arrays: Sequence[NDArray[Any]], rows: int) -> Points:
        """`arrays` holds the needed columns."""
        points = self.room(rows)
        parallel_map(lambda part: self.fill(arrays, part, points), spans(rows, 2 * _PIECE_ROWS))
        return self._on_a_sphere(points) if self.metric == "cosine" else points

    def room(self, rows: int) -> Points:
        codes = np.empty((rows, len(self.slots)), np.int32)
        return Points(np.empty((rows, len(self.means))), codes, np.ones(rows))

    def fill(self, arrays: Sequence[NDArray[Any]], part: slice, points: Points) -> None:
        bent = [axis.bent(arrays[at][part]) for at, axis in self.axes.items()]
        rows, narrow = part.stop - part.start, all(one.dtype == np.float32 for one in bent)
        padded = (
            min(rows, _PIECE_ROWS) + 16
        )  # Or the columns would crowd one another from the cache.
        columns = np.empty((len(bent), padded), np.float32 if narrow else np.float64)
        for piece in spans(rows, _PIECE_ROWS):
            for column, one in zip(columns, bent, strict=True):
                column[: piece.stop - piece.start] = one[piece]
            _transpose(columns, self.means, self._blanks, points.values[part][piece])
        for j, (at, slots) in enumerate(self.slots.items()):
            points.codes[part, j] = slots.of(arrays[at][part]) + self.slot_starts[j]

    @cached_property
    def _blanks(self) -> Floats:
        return np.array([axis.blank for axis in self.axes.values()])

    @cached_property
    def _plain_ruler(self) -> Ruler:
        axes, squared = self.axes.values(), self.metric in ("euclidean", "cosine")
        scales = np.array([a.weight for a in axes] + [a.weight for a in axes if a.blank], float)
        weights = np.array([slots.weight for slots in self.slots.values()], float)
        return Ruler(scales, 2 * weights**2 if squared else weights, squared)

    def _on_a_sphere(self, points: Points) -> Points:
        """Between rows of length 1, half the squared distance is one less the cosine.

        Two more values hold the length of a row's categories, and mark a row with no length.
        """
        scales, costs, _ = self._plain_ruler
        values = np.zeros((points.size, len(scales) + 2))
        values[:, :-2] = ((points.values - self.means * self.centered) * scales).clip(
            -LARGEST, LARGEST
        )
        values[:, -2] = np.sqrt(costs.sum() / 2)
        values[:, -1] = ~values.any(axis=1)
        gains = 1 / np.sqrt(np.einsum("ij,ij->i", values, values)).clip(1 / LARGEST)
        values *= gains[:, None]
        spilled = values * (2.0**10 + 1)  # Dropping ten bits lets rows that point one way coincide.
        return Points(spilled - (spilled - values), points.codes, gains)


@lean_kernel
def _transpose(columns: NDArray[Any], means: Floats, blanks: Floats, values: Floats) -> None:
    for first in range(0, len(values), 32):
        out, extra = values[first : first + 32], len(blanks)
        for j in range(len(blanks)):
            column, mean, blank = columns[j, first:], means[j], blanks[j]
            for i in range(len(out)):
                out[i, j] = column[i] if abs(column[i]) < LARGEST else mean
            if blank:
                for i in range(len(out)):
                    out[i, extra] = 0.0 if abs(column[i]) < LARGEST else blank
                extra += 1

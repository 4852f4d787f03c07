"""Fitted clusters."""

from dataclasses import dataclass, replace
from operator import add
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from leafwise.engine.distance.assign import assigned, labels_of
from leafwise.engine.distance.blocks import MemoryPoints, PointBlock
from leafwise.engine.distance.centers import Centers
from leafwise.engine.distance.space import LARGEST, Axis, Space
from leafwise.engine.inputs import Inputs, Population
from leafwise.engine.jit import Arrays, Floats, Ints, tally
from leafwise.engine.redaction import redact_schema
from leafwise.engine.stored import Stored
from leafwise.engine.values import as_series
from leafwise.models.clusters.survey import Survey
from leafwise.models.fitted import Fitted
from leafwise.models.plain import from_plain, to_plain
from leafwise.models.row_warnings import BY_DISTANCE, Fallbacks
from leafwise.threads import spans

_ROWS_AT_ONCE = 2**20


@dataclass(frozen=True)
class _StoredCluster:
    rows: float
    middle: tuple[float | None, ...]
    values: tuple[float, ...]
    shares: tuple[float, ...]


@dataclass(frozen=True)
class _Stored:
    space: Space
    clusters: tuple[_StoredCluster, ...]
    inertia: float
    steps: int
    survey: Survey | None


@dataclass(frozen=True, repr=False, eq=False)
class ClusterModel(Fitted):
    kind: ClassVar[str] = "kmeans"
    fallbacks: ClassVar[Fallbacks] = BY_DISTANCE
    positions: Centers
    middles: Floats
    """Indexed [cluster, column]: a number, a moment or a category's code."""
    weights: Floats
    inertia: float
    steps: int
    survey: Survey | None

    @property
    def k(self) -> int:
        return len(self.positions)

    @property
    def sizes(self) -> list[float]:
        """The training rows in each cluster: whole numbers, unless rows have survey weights."""
        return list(self.weights.tolist() if self.schema.weight else map(round, self.weights))

    @property
    def needs(self) -> tuple[int, ...]:
        return self.positions.space.needs

    @property
    def centers(self) -> pl.DataFrame:
        """A row for each cluster from the first, in the data's own units."""
        return pl.DataFrame(list(map(as_series, self.middles.T, self.schema.columns, strict=True)))

    def commonest_shares(self, position: int) -> list[float]:
        """For a column of categories, the share of each cluster that has its commonest one."""
        space = self.positions.space
        j = list(space.slots).index(space.needs.index(position))
        shares = self.positions.shares[:, space.slot_starts[j] : space.slot_starts[j + 1] - 1]
        return list(map(float, shares.max(axis=1).clip(0, 1).round(9)))

    def nearest(self, arrays: Arrays, rows: int) -> tuple[Ints, Floats]:
        """Each row's cluster, counted from 0, and its distance from the center."""

        def of_block(block: PointBlock) -> tuple[Any, Floats]:
            assignment = assigned(block, self.positions)
            return assignment.labels, np.sqrt(assignment.squares())

        found = [(np.empty(0, np.int64), np.empty(0))]
        for part in spans(rows, _ROWS_AT_ONCE):
            some = [array[part] for array in arrays]
            points = MemoryPoints.of(self.positions.space, some, part.stop - part.start, None)
            found += points.each(of_block)
        labels, distances = map(np.concatenate, zip(*found, strict=True))
        return labels, distances

    def _outputs(self, arrays: Arrays, rows: int, *, reasons: bool) -> pl.DataFrame:
        labels, distances = self.nearest(arrays, rows)
        return pl.DataFrame({"cluster": labels + 1, "distance": distances})

    def redact(self) -> Self:
        """Every column describes the centers, even one that has no weight in distances."""
        return replace(self, schema=redact_schema(self.schema, range(len(self.schema.columns))))

    def to_plain(self) -> Any:
        middles = np.where(np.isnan(self.middles), None, self.middles)  # type: ignore[call-overload]
        parts = (middles, self.positions.values, self.positions.shares)
        rows = (map(tuple, part.tolist()) for part in parts)
        clusters = tuple(map(_StoredCluster, self.weights.tolist(), *rows, strict=True))
        stored = _Stored(self.positions.space, clusters, self.inertia, self.steps, self.survey)
        return to_plain(_Stored, stored)

    @classmethod
    def from_plain(cls, schema: Inputs, plain: Any) -> Self:
        stored = from_plain(_Stored, plain)
        space, clusters = stored.space.checked(schema.columns), stored.clusters
        shapes = {(len(one.middle), len(one.values), len(one.shares)) for one in clusters}
        if shapes != {(len(schema.columns), len(space.means), space.slot_starts[-1])}:
            raise ValueError("its centers are incomplete")
        sizes, middles, values, shares = (
            np.array([getattr(one, part) for one in clusters], np.float64)
            for part in ("rows", "middle", "values", "shares")
        )
        possible = (np.abs(values) < LARGEST).all() and (np.abs(shares - 0.5) < 0.6).all()
        if not (possible and (sizes > 0).all() and space.metric == "euclidean"):
            raise ValueError("its centers are impossible")
        centers = Centers.of(space, values, shares)
        return cls(schema, centers, middles, sizes, stored.inertia, stored.steps, stored.survey)


def middles_of(population: Population, centers: Centers, rows: MemoryPoints) -> Floats:
    """Where a column was bent or had blanks, a center's own place is not its rows' mean."""
    space = centers.space
    bent = [
        position
        for position, measure in enumerate(space.measures)
        if isinstance(measure, Axis)
        and (measure.blank or measure.low is not None or not measure.weight)
    ]

    def sums(arrays: Arrays, weight: Floats | None, points: MemoryPoints) -> Floats:
        labels, found = labels_of(points, centers), np.empty((2, len(centers), len(bent)))
        for j, position in enumerate(bent):
            values = arrays[position].astype(np.float64)
            known = np.abs(values) < LARGEST
            own = known * (1.0 if weight is None else weight)
            found[0, :, j] = tally(labels, own, len(centers))
            found[1, :, j] = tally(labels, own * np.where(known, values, 0), len(centers))
        return found

    def of_stored(stored: Stored) -> Floats:
        if not len(stored.outcome):
            return np.zeros((2, len(centers), len(bent)))
        return sums(stored.columns, stored.weight, stored.points(space))

    middles, shelf = np.empty((len(centers), len(space.measures))), population.shelf
    if bent:
        wholes, totals = (
            shelf.fold(of_stored, add)
            if shelf
            else sums(population.arrays, population.weight, rows)
        )
        middles[:, bent] = totals / np.where(wholes > 0, wholes, np.nan)
    for j, (at, axis) in enumerate(space.axes.items()):
        if not axis.blank and axis.low is None:
            middles[:, space.needs[at]] = centers.values[:, j]
    for j, (at, slots) in enumerate(space.slots.items()):
        shares = centers.shares[:, space.slot_starts[j] : space.slot_starts[j + 1] - 1]
        middles[:, space.needs[at]] = np.array(slots.codes)[shares.round(9).argmax(axis=1)]
    return middles

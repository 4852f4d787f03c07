"""The training rows that a neighbours model keeps, and searching them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafwise.engine.distance.nearest import Index
from leafwise.engine.distance.points import Points
from leafwise.engine.distance.shortlist import Ballots, Found
from leafwise.engine.distance.space import Space
from leafwise.engine.jit import Arrays, Floats, Ints
from leafwise.models.neighbors.voting import ballots_of, without_surplus
from leafwise.threads import spans

_FLOATS_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Cases:
    space: Space
    arrays: Arrays
    """The columns that the space needs."""
    outcome: Floats
    """A class position, or a number less the target's center."""
    classes: int
    count: Floats | None
    weight: Floats | None
    """The whole weight, with the count in it."""

    @cached_property
    def points(self) -> Points:
        return self.space.place(self.arrays, len(self.outcome))

    @cached_property
    def ballots(self) -> Ballots:
        ones = np.ones(len(self.outcome))
        count, weight = (ones if part is None else part for part in (self.count, self.weight))
        return ballots_of(self.outcome, self.classes, count, weight)

    def finder(self, most: int) -> Finder:
        """For searches of up to this many neighbours."""
        points, ballots, kept = self.points, self.ballots, None
        if thinned := without_surplus(points, ballots, most):
            (kept, ballots), points = thinned, points.take(thinned[0])
        return Finder(self.space, Index.of(points, ballots, self.space.ruler), kept, most)


@dataclass(frozen=True, eq=False)
class Finder:
    space: Space
    index: Index
    kept: Ints | None
    most: int

    def search(self, arrays: Arrays, rows: int) -> Iterator[tuple[slice, Points, Found]]:
        """A bounded batch of rows at a time; one empty batch if there are none."""
        each = 2 * self.most + 2 * self.index.ballots.width + len(arrays)
        for part in spans(rows, max(1024, _FLOATS_AT_ONCE // each)) or [slice(0, 0)]:
            queries = self.space.place([array[part] for array in arrays], part.stop - part.start)
            yield part, queries, self.index.nearest(queries, self.most)

    def cases_of(self, found: Found) -> Ints:
        return np.asarray(found.points if self.kept is None else self.kept[found.points])

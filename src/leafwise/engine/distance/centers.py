"""Centers of mixed rows: a mean for each value, and a share for each category."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from leafwise.engine.distance.points import Points
from leafwise.engine.distance.space import Space
from leafwise.engine.jit import Floats, Ints


@dataclass(frozen=True, eq=False)
class Centers:
    space: Space
    values: Floats
    shares: Floats
    """Indexed [center, slot]."""
    anchor: Floats
    """Taken off values before they are summed, so that large ones keep their last digits."""

    @classmethod
    def of(cls, space: Space, values: Floats, shares: Floats) -> Self:
        """The anchor is the centers' value nearest zero, which no outlier can drag away."""
        return cls(space, values, shares, values[np.abs(values).argmin(0), range(values.shape[1])])

    @classmethod
    def at(cls, space: Space, points: Points) -> Self:
        shares = np.zeros((points.size, space.slot_starts[-1]))
        np.put_along_axis(shares, points.codes, 1.0, axis=1)
        return cls.of(space, points.values, shares)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def costs(self) -> Floats:
        """What each slot adds to a row's squared distance from each center."""
        if not self.shares.size:
            return self.shares
        starts = self.space.slot_starts
        squares = np.add.reduceat(self.shares**2, starts[:-1], axis=1).repeat(np.diff(starts), 1)
        return np.asarray((1 - 2 * self.shares + squares).clip(0) * self.space.slot_squares)

    def take(self, order: Ints) -> Self:
        return replace(self, values=self.values[order], shares=self.shares[order])

    def moved_to(self, means: Floats) -> Centers:
        """From the values, less the anchor, and then the shares."""
        width = self.values.shape[1]
        return Centers(
            self.space, means[:, :width] + self.anchor, means[:, width:].clip(0), self.anchor
        )

    def replaced(self, center: int, point: Points) -> Centers:
        new, values, shares = self.at(self.space, point), self.values.copy(), self.shares.copy()
        values[center], shares[center] = new.values, new.shares
        return Centers(self.space, values, shares, self.anchor)

    def shift_from(self, other: Self) -> float:
        """The sum of the squared distances between matching centers."""
        gaps = (self.values - other.values) * self.space.ruler.scales
        shares = (self.shares - other.shares) ** 2 * self.space.slot_squares
        return float((gaps * gaps).sum() + shares.sum())

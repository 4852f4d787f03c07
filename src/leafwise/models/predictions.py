"""A model's estimates for rows whose outcome is known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leafwise.engine.jit import Floats, Ints, tally


@dataclass(frozen=True)
class Predictions:
    actual: Floats
    """A class position or a number, for each row."""
    estimates: Floats
    """Indexed [row, class]; a single column for a number."""
    weight: Floats
    rows: Ints
    """Each row's position among those that were used from its table."""
    stated: Ints | None = None
    """Each row's class, for a model that names one whether or not it is the likeliest."""

    @classmethod
    def of(cls, actual: Floats, estimates: Floats, weight: Floats | None = None) -> Predictions:
        weight = np.ones(len(actual)) if weight is None else weight
        return cls(actual, estimates, weight, np.arange(len(actual)))

    @classmethod
    def pooled(cls, parts: Sequence[Predictions]) -> Predictions:
        if len(parts) == 1:
            return parts[0]
        fields = zip(*((p.actual, p.estimates, p.weight, p.rows) for p in parts), strict=True)
        stated = [part.stated for part in parts if part.stated is not None]
        actual, estimates, weight, rows = map(np.concatenate, fields)
        return cls(actual, estimates, weight, rows, np.concatenate(stated) if stated else None)

    @property
    def called(self) -> Ints:
        return self.estimates.argmax(axis=1) if self.stated is None else self.stated

    @property
    def classes(self) -> int:
        return 0 if self.estimates.shape[1] == 1 else int(self.estimates.shape[1])

    def take(self, some: Ints) -> Predictions:
        return Predictions(
            self.actual[some],
            self.estimates[some],
            self.weight[some],
            self.rows[some],
            None if self.stated is None else self.stated[some],
        )

    def reweighted(self, factor: float | Floats) -> Predictions:
        return replace(self, weight=self.weight * factor)

    @property
    def overall(self) -> Floats:
        """The class shares or the mean: the best estimate with no model."""
        if self.classes:
            return tally(self.actual.astype(np.int64), self.weight, self.classes) / float(
                self.weight.sum()
            )
        return np.array([np.average(self.actual, weights=self.weight)])

    def squared_error(self, estimates: Floats | None = None) -> float:
        """The total, of these estimates or else the rows' own. For classes it is Brier's."""
        made = np.broadcast_to(
            self.estimates if estimates is None else estimates, self.estimates.shape
        )
        if not self.classes:
            return float(self.weight @ (made[:, 0] - self.actual) ** 2)
        given = made[np.arange(len(made)), self.actual.astype(np.int64)]
        return float(self.weight @ (np.einsum("ij,ij->i", made, made) - 2 * given + 1))

    @property
    def skill(self) -> float:
        """1 less the squared error as a share of that with no model: Brier skill, or R²."""
        return 1 - self.squared_error() / (self.squared_error(self.overall) or np.nan)

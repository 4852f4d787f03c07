"""Models that add up a score, and so can say what pushed each row toward its action."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import polars as pl

from leafwise.engine.jit import Arrays, Floats, Ints
from leafwise.models.model import Model, prediction_columns
from leafwise.models.reasons import leanings
from leafwise.threads import spans

_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True, repr=False, eq=False)
class ScoredModel(Model):
    average: float
    """Of a numeric target in training."""

    @abstractmethod
    def _reasons(self, arrays: Arrays, leaning: Floats) -> pl.DataFrame: ...

    def _predicted(self, arrays: Arrays, rows: int) -> pl.DataFrame:
        return prediction_columns(self.schema.target, self._true(self.estimates(arrays, rows)))

    def _outputs(self, arrays: Arrays, rows: int, *, reasons: bool) -> pl.DataFrame:
        return self._explained(arrays, rows, None) if reasons else self._predicted(arrays, rows)

    def _explained(self, arrays: Arrays, rows: int, toward: Ints | None) -> pl.DataFrame:
        outputs, target = self._predicted(arrays, rows), self.schema.target
        if toward is None and target.classes:
            toward = outputs[:, 1 : 1 + len(target.classes)].to_numpy().argmax(axis=1)
        elif toward is None:
            toward = (outputs["prediction"] >= self.average).to_numpy().astype(np.int64)
        parts = (
            self._reasons([array[part] for array in arrays], leanings(toward[part], target))
            for part in spans(rows, _CELLS_AT_ONCE // (64 + len(arrays) + len(target.classes)))
            or [slice(0, 0)]
        )
        return outputs.hstack(pl.concat(parts))

"""Predictions for any number of rows, as sums over groups of rows that are nearly alike."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from leafwise.engine.jit import Floats
from leafwise.engine.rows import Block
from leafwise.engine.splits import partition_of
from leafwise.engine.stored import StoredRows
from leafwise.models.predictions import Predictions
from leafwise.models.tree.model import TreeModel

_STEPS_OF_LOG_CHANCE = 512
_STEPS_OF_LOG_AMOUNT = 8


class Condensed(NamedTuple):
    sums: pl.DataFrame
    """Each group's `key` columns, its weight, and its weighted sums."""
    center: float

    @classmethod
    def of(cls, made: Predictions, center: float) -> Condensed:
        if made.classes:
            steps = np.log(made.estimates.clip(1e-30)) * _STEPS_OF_LOG_CHANCE
            keys, values = [made.actual, made.called, *steps.round().T], list(made.estimates.T)
        else:
            parts = made.actual - center, made.actual - made.estimates[:, 0]
            keys, values = list(map(_magnitudes, parts)), [*parts, *(part**2 for part in parts)]
        columns = {f"key {at}": key.astype(np.int32) for at, key in enumerate(keys)}
        columns |= {f"sum {at}": made.weight * own for at, own in enumerate(values)}
        return cls(_summed(pl.DataFrame(columns | {"weight": made.weight})), center)

    def plus(self, other: Condensed) -> Condensed:
        return Condensed(_summed(pl.concat([self.sums, other.sums])), self.center)

    def predictions(self) -> Predictions:
        """Weighted rows that give the same metrics."""
        weight = self.sums["weight"].to_numpy(writable=True)
        sums, weights = pl.col("^sum .*$"), pl.col("weight")
        if not self.is_of_amounts:  # Rows that tie must still tie, whatever their class.
            alike = [name for name in self.sums.columns if name.startswith("key")][1:]
            sums, weights = sums.sum().over(alike), weights.sum().over(alike)
        means = np.ascontiguousarray(self.sums.select(sums / weights).to_numpy(writable=True))
        if not self.is_of_amounts:
            made = Predictions.of(self.sums["key 0"].to_numpy().astype(float), means, weight)
            return replace(made, stated=self.sums["key 1"].to_numpy().astype(np.int64))
        # Two rows, a deviation to either side of a group's means, have its means and its squares.
        spread = np.sqrt((means[:, 2:] - means[:, :2] ** 2).clip(0))
        amounts, errors = np.vstack([means[:, :2] - spread, means[:, :2] + spread]).T
        actual = amounts + self.center
        return Predictions.of(actual, (actual - errors)[:, None], np.tile(weight / 2, 2))

    @property
    def is_of_amounts(self) -> bool:
        return "key 2" not in self.sums


def _magnitudes(values: Floats) -> Floats:
    steps = np.log2(np.abs(values).clip(1e-300)) * _STEPS_OF_LOG_AMOUNT
    return np.asarray(2 * steps.round() + (values < 0))


def _summed(frame: pl.DataFrame) -> pl.DataFrame:
    keys = [name for name in frame.columns if name.startswith("key")]
    return frame.group_by(keys).sum().sort(keys)


def tree_predictions(tree: TreeModel, rows: StoredRows) -> Predictions:
    """For rows with the bins that the tree was grown on."""
    splits, estimates, bins, center = (
        tree.splits,
        tree.node_estimates,
        rows.bins,
        tree.schema.target.center,
    )
    leaves = np.flatnonzero(splits.split_of < 0)

    def of_block(block: Block) -> Condensed:
        where = partition_of(block, bins, splits)
        by_place = leaves[np.argsort(where.spans[leaves, 0])]
        reached = by_place.repeat(np.diff(where.spans[by_place]).ravel())
        weight = block.weight[where.order] if len(block.weight) else None
        made = Predictions.of(block.outcome[where.order] + center, estimates[reached], weight)
        return Condensed.of(made, center)

    return rows.fold(of_block, Condensed.plus).predictions()

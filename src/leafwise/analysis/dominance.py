"""A column that carries so much of a very good model that it may be known only afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from leafwise.analysis.ranking import Ranking
from leafwise.engine.structure.names import PERSONAL_ATTRIBUTE
from leafwise.evaluation.result import Validation
from leafwise.models.model import Model

_MIN_SHARE_RATIO = 1.5
"""How many times as much as the next driver the column must explain."""
_SUSPICIOUS_LEVELS = {"auc": 0.85, "r2": 0.9}
_MATERIAL_LOSSES = {"auc": 0.03, "r2": 0.05}


@dataclass(frozen=True)
class Dominant:
    column: str
    repeated_by: tuple[str, ...]
    with_it: Validation
    """Of the recommended model; on a large table, of the tree, which is quicker."""
    without: Validation
    """Of the same model on the same folds, without the column or those that repeat it."""

    @classmethod
    def from_validations(
        cls, names: Sequence[str], with_it: Validation, without: Validation
    ) -> Self | None:
        """None if the answer would change little."""
        metric = with_it.headline_metric
        if with_it.metrics[metric] - without.metrics[metric] >= _MATERIAL_LOSSES[metric]:
            return cls(names[0], tuple(names[1:]), with_it, without)
        return None


def find_dominant_columns(ranking: Ranking, model: Model, validation: Validation) -> list[str]:
    """The top driver and its repeats, if it far outweighs the rest and the model leans on it."""
    top, *others = ranking.drivers
    metric = validation.headline_metric
    is_suspicious = validation.metrics[metric] >= _SUSPICIOUS_LEVELS[metric]
    if not is_suspicious or not top.informative or PERSONAL_ATTRIBUTE.matches(top.column):
        return []
    names = [top.column, *(driver.column for driver in others if driver.repeats == top.column)]
    rival_shares = [driver.share for driver in others if driver.column not in names]
    dominates = rival_shares and top.share >= _MIN_SHARE_RATIO * max(rival_shares)
    is_used = any(column.name in names for column in model.used_columns)
    return names if dominates and is_used else []

"""The one rule by which `analyze` and `compare` choose among validated models."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from leafwise.engine.jit import Floats
from leafwise.engine.losses import student
from leafwise.engine.problem import Problem
from leafwise.evaluation.context import Context
from leafwise.evaluation.decisions import Stakes
from leafwise.evaluation.metrics import figures
from leafwise.evaluation.plan import Plan
from leafwise.evaluation.result import Validation
from leafwise.models.policy import Policy
from leafwise.models.predictions import Predictions

_PARTS_OF_A_HOLD_OUT = 10
_MATERIAL_SHARE = 0.05
"""Of the best model's gain over no model."""
_DOMINANT_CLASS_SHARE = 0.8
_LOSSES = ("rmse", "brier")


class Shortfall(NamedTuple):
    """How much worse than the best a model is, with a 95% interval."""

    mean: float
    low: float
    high: float


class ModelScores:
    """Each model's score on each fold, where higher is better."""

    def __init__(
        self, validations: Mapping[str, Validation], stakes: Stakes | None, overlap: float
    ) -> None:
        """`overlap` is the ratio of test rows to training rows, where folds share the latter."""
        self._validations, self._overlap = validations, overlap
        self._stakes = stakes if stakes and stakes.policy.has_stakes else None
        self.measure = self._choose_measure()
        self._scores = self._score_folds()
        if self.measure == "auc" and len(next(iter(self._scores.values()))) < 2:
            self.measure = "brier"  # Too few folds hold both classes.
            self._scores = self._score_folds()

    def get_score(self, name: str) -> float:
        validation = self._validations[name]
        if self.measure == "profit" and validation.decisions:
            return validation.decisions.profit
        return validation.metrics[self.measure]

    def compute_shortfall(self, name: str, candidates: Collection[str]) -> Shortfall:
        differences = self._scores[self._find_best(candidates)] - self._scores[name]
        return compute_paired_difference(differences, self._overlap)

    def recommend_model(self, candidates: Sequence[str], readable: Collection[str]) -> str:
        """Of the candidates that are not clearly worse than the best, the first readable one.

        Rare outcomes give wide intervals, so one that is far behind another readable one is passed
        over, even if the difference is not yet certain.
        """
        eligible = [
            name for name in candidates if not self.compute_shortfall(name, candidates).low > 0
        ]
        eligible = [name for name in eligible if name in readable] or eligible
        best = self._find_best(eligible)
        has_signal = not self._validations[best].is_near_chance
        max_loss = _MATERIAL_SHARE * self._compute_gain(best) if has_signal else np.inf
        return next(
            name for name in eligible if self.compute_shortfall(name, eligible).mean <= max_loss
        )

    def _find_best(self, candidates: Collection[str]) -> str:
        return max(candidates, key=lambda name: self._scores[name].sum())

    def _compute_gain(self, name: str) -> float:
        validation = self._validations[name]
        if self.measure == "profit" and (decisions := validation.decisions):
            # Under a limit, acting on every row is not an alternative.
            unlimited = decisions.policy.limit is None
            inaction = decisions.profit_if_always[1 - (validation.schema.target.positive or 0)]
            return abs(
                decisions.profit - (max(decisions.profit_if_always) if unlimited else inaction)
            )
        return abs(self.get_score(name) - validation.baselines[self.measure])

    def _choose_measure(self) -> str:
        """AUC does not depend on a class's rarity. Accuracy says little if one class dominates."""
        target = next(iter(self._validations.values())).schema.target
        if self._stakes is not None:
            return "profit"
        if len(target.classes) > 2:
            return "brier" if max(target.shares) > _DOMINANT_CLASS_SHARE else "accuracy"
        return "auc" if target.classes else "rmse"

    def _score_folds(self) -> dict[str, Floats]:
        """Only the folds on which every model's score is defined."""
        scores = np.array([self._score_validation(result) for result in self._validations.values()])
        return dict(zip(self._validations, scores[:, np.isfinite(scores).all(axis=0)], strict=True))

    def _score_validation(self, validation: Validation) -> Floats:
        folds = _split_hold_out(validation.predictions)
        if (stakes := self._stakes) is not None:
            # The total spends a limit over all folds. How it falls among them is no noise in that.
            pooled = Predictions.pooled(folds)
            period_count = len(stakes.split_periods(pooled))
            profits = np.array([stakes.profit(fold) * len(folds) for fold in folds])
            return np.asarray(profits - profits.mean() + stakes.profit(pooled)) / period_count
        positive = validation.schema.target.positive
        scores = np.array([figures([fold], positive).metrics[self.measure] for fold in folds])
        return -scores if self.measure in _LOSSES else scores


def score_models(
    validations: Mapping[str, Validation], problem: Problem, plan: Plan, policy: Policy | None
) -> ModelScores:
    stakes = Context.of(problem, (policy or Policy()).checked(problem.schema.target), None).stakes
    splits = plan.splits(problem)[0]
    overlap = np.mean([held.size / train.size for train, held in splits]) if len(splits) > 1 else 0
    return ModelScores(validations, stakes, float(overlap))


def compute_paired_difference(differences: Floats, overlap: float) -> Shortfall:
    """With Nadeau and Bengio's allowance for shared training rows."""
    fold_count = len(differences)
    mean = float(differences.sum()) / max(1, fold_count)
    if fold_count < 2:
        return Shortfall(mean, np.nan, np.nan)
    error = np.sqrt(differences.var(ddof=1) * (1 / fold_count + overlap))
    half_width = float(student(np.array(fold_count - 1.0)) * error)
    return Shortfall(mean, mean - half_width, mean + half_width)


def _split_hold_out(folds: Sequence[Predictions]) -> Sequence[Predictions]:
    """One hold-out is cut into parts, so that its noise can be seen."""
    if len(folds) > 1:
        return folds
    order = np.random.default_rng(0).permutation(len(folds[0].actual))
    return [
        folds[0].take(part) for part in np.array_split(order, min(len(order), _PARTS_OF_A_HOLD_OUT))
    ]

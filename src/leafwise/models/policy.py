"""Costs, benefits and limits in the user's terms, and the payoffs that follow from them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any

import numpy as np

from leafwise.engine.jit import Floats
from leafwise.engine.target import Target, find_class
from leafwise.errors import InputError, require_whole
from leafwise.words import listing

_CAMPAIGN = ("contact_cost", "value", "success_rate")


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Either `costs`, or a campaign's `contact_cost`, `value` and `success_rate`; then a limit."""

    costs: Mapping[Any, float] = field(default_factory=dict)
    """By (actual, predicted) or "actual:predicted". A benefit is a negative cost."""
    contact_cost: float | None = None
    value: float | str | None = None
    """What one success is worth, or the column that says so."""
    success_rate: float | None = None
    """The share of contacts with positive cases that succeed."""
    budget: float | None = None
    top: int | None = None
    base_rate: float | None = None
    """The positive class's true share, if the training rows were sampled by class."""

    def __post_init__(self) -> None:
        amounts = {"contact_cost": self.contact_cost, "budget": self.budget}
        for option, amount in (
            amounts | ({} if isinstance(self.value, str) else {"value": self.value})
        ).items():
            if amount is not None and not (isinstance(amount, Real) and 0 <= amount < math.inf):
                raise InputError(f"{option} must be a number of 0 or more, not {amount!r}.")
            object.__setattr__(self, option, None if amount is None else float(amount))
        if self.success_rate is not None and not (
            isinstance(self.success_rate, Real) and 0 < self.success_rate <= 1
        ):
            raise InputError("success_rate must be above 0 and at most 1, such as 0.3 for 30%.")
        if self.base_rate is not None and not (
            isinstance(self.base_rate, Real) and 0 < self.base_rate < 1
        ):
            raise InputError("base_rate must be between 0 and 1, such as 0.02 for 2%.")
        if self.top is not None:
            require_whole("top", self.top, least=0)
        if not isinstance(self.costs, Mapping):
            raise InputError("costs must be a dict, such as {(actual, predicted): cost}.")
        if not all(isinstance(cost, Real) and math.isfinite(cost) for cost in self.costs.values()):
            raise InputError("Every cost must be a number.")
        if self.costs and self.is_campaign:
            raise InputError("Give either --cost, or --contact-cost, --value and --success-rate.")
        if self.budget is not None and self.top is not None:
            raise InputError("Give either --budget or --top.")

    @property
    def is_campaign(self) -> bool:
        return any(getattr(self, name) is not None for name in _CAMPAIGN)

    @property
    def has_stakes(self) -> bool:
        return bool(self.costs) or self.is_campaign

    @property
    def decides(self) -> bool:
        return self.has_stakes or self.top is not None

    @property
    def limit(self) -> int | None:
        """The most rows to act on."""
        if self.budget is None or not self.contact_cost:
            return self.top
        return math.floor(self.budget / self.contact_cost * (1 + 1e-12))

    def updated(self, new: Policy | None) -> Policy:
        """With whatever the new policy states. Its kind of costs or limit displaces the other."""
        if new is None:
            return self
        stated = {f.name: v for f in fields(new) if (v := getattr(new, f.name)) not in (None, {})}
        displaced: dict[str, Any] = dict.fromkeys((*_CAMPAIGN, "budget")) if new.costs else {}
        displaced |= {"costs": {}} if new.is_campaign else {}
        displaced |= {"budget": None, "top": None} if stated.keys() & {"budget", "top"} else {}
        return replace(self, **(displaced | stated))

    def require_complete(self) -> None:
        if self.is_campaign and (absent := [n for n in _CAMPAIGN if getattr(self, n) is None]):
            raise InputError(f"A campaign also needs --{absent[0].replace('_', '-')}.")
        if self.budget is not None and not self.is_campaign:
            raise InputError(
                "--budget needs --contact-cost, --value and --success-rate. Or use --top."
            )

    def checked(self, target: Target) -> Policy:
        """This policy, if it is whole and suits the target, with its classes spelt as there."""
        self.require_complete()
        if self.costs and not target.classes:
            raise InputError(f"--cost needs classes, and {target.name} is an amount. --top works.")
        ranks_many = self.top is not None and len(target.classes) > 2
        if (self.is_campaign or self.base_rate or ranks_many) and target.positive is None:
            raise InputError(
                f"Campaigns, limits and base rates are about one class of {target.name}. "
                "Name it with --positive when training."
            )
        if target.is_positive_uncertain and not self.costs and self.decides:
            raise InputError(
                f"{listing(target.labels)} are about equally common, so it is unclear which "
                "of them to act on. Name it with --positive when training."
            )
        if not self.costs:
            return self
        matrix, labels = self._matrix(target), target.labels
        for k in range(len(labels)):
            if (matrix[:, [k]] <= matrix).all():
                raise InputError(
                    f"With these costs it always pays to predict {labels[k]}. Give the cost of "
                    "each kind of mistake, as --cost ACTUAL:PREDICTED=N."
                )
        if len(labels) == 2 and matrix[0, 0] > matrix[0, 1]:
            raise InputError("With these costs it pays to be wrong. A benefit is a negative cost.")
        named = {f"{labels[a]}:{labels[p]}": float(matrix[a, p]) for a, p in np.argwhere(matrix)}
        return replace(self, costs=named)

    def payoffs(self, target: Target) -> Floats:
        """Indexed [actual, action], where an action is a predicted class. Not for a campaign."""
        return 0 - self._matrix(target)

    def gains(self, target: Target, values: Floats | None = None) -> tuple[Floats | float, float]:
        """What acting gains over not acting, on a positive case and on a negative one."""
        if self.is_campaign:
            cost, worth = self.contact_cost or 0.0, self.value if values is None else values
            return (self.success_rate or 0.0) * np.asarray(worth, np.float64) - cost, -cost
        payoffs, positive = self.payoffs(target), target.positive or 0
        gains = payoffs[:, positive] - payoffs[:, 1 - positive]
        return float(gains[positive]), float(gains[1 - positive])

    def threshold(self, target: Target) -> float | None:
        """The probability above which acting pays, if it is the same for every row."""
        if not self.has_stakes or target.positive is None or isinstance(self.value, str):
            return None
        hit, miss = self.gains(target)
        return min(1.0, -miss / float(hit - miss)) if hit > miss else 1.0

    def _matrix(self, target: Target) -> Floats:
        matrix = np.zeros((len(target.classes), len(target.classes)))
        for pair, cost in self.costs.items():
            matrix[_classes_of(pair, target)] = cost
        return matrix


def _classes_of(pair: Any, target: Target) -> tuple[int, int]:
    """A class may itself hold a colon, so each colon is tried."""
    ways = (
        [(pair[:i], pair[i + 1 :]) for i, c in enumerate(pair) if c == ":"]
        if isinstance(pair, str)
        else [pair]
    )
    error = InputError(
        f"A cost is for ACTUAL:PREDICTED, such as {':'.join(target.labels[:2])}, not {pair!r}."
    )
    for way in ways:
        try:
            if isinstance(way, tuple) and len(way) == 2:
                actual, predicted = (find_class(one, target.classes, target.name) for one in way)
                return actual, predicted
        except InputError as unknown:
            error = unknown
    raise error


def true_probabilities(estimates: Floats, target: Target, base_rate: float | None) -> Floats:
    """Probabilities learned from rows sampled by class, moved to the true base rate."""
    if base_rate is None:
        return estimates
    moved = estimates * class_factors(np.array(target.shares), target, base_rate)
    return np.asarray(moved / moved.sum(axis=1, keepdims=True))


def class_factors(shares: Floats, target: Target, base_rate: float) -> Floats:
    """What to multiply each of two classes by, to go from these shares to the base rate."""
    true = np.where(np.arange(2) == target.positive, base_rate, 1 - base_rate)
    return np.asarray(true / np.where(shares > 0, shares, 1))

"""What a policy does with predictions, and what it would have earned."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from leafwise.engine.jit import Floats, Ints, tally
from leafwise.engine.problem import Schema
from leafwise.engine.target import Target
from leafwise.engine.values import as_array
from leafwise.models.policy import Policy
from leafwise.models.predictions import Predictions
from leafwise.tables.conform import conform
from leafwise.tables.table import Table

TIE = 1e-12


def row_values(table: Table, policy: Policy, schema: Schema) -> Floats | None:
    """From the policy's value column, if it has one; NaN for a blank."""
    if not isinstance(policy.value, str):
        return None
    known = schema.by_name.get(name := table.find(policy.value))
    typed = (
        conform(table, [known])[0]
        if known and known.kind == "number"
        else table.typed_as(name, "number")
    )
    values = as_array(typed)
    return np.where(np.isfinite(values), values, np.nan)


def expected_values(
    policy: Policy, target: Target, estimates: Floats, values: Floats | None
) -> Floats:
    """What acting on each row is expected to gain; with no stakes, simply its score.

    With more than two classes it is the gain of a row's best action over the best for all rows.
    """
    if target.positive is None and not policy.costs:
        return np.asarray(estimates.max(axis=1))
    if target.positive is None:
        payoffs, usual = (
            estimates @ policy.payoffs(target),
            best_actions(policy, target, np.array([target.shares])),
        )
        return np.asarray(payoffs.max(axis=1) - payoffs[:, usual[0]])
    chance = estimates[:, target.positive]
    if not policy.has_stakes:
        return chance
    hit, miss = policy.gains(target, values)
    expected = chance * hit + (1 - chance) * miss
    # At the very threshold, rounding must not decide.
    return np.where(np.abs(expected) <= TIE * abs(miss), 0.0, expected)


def best_actions(policy: Policy, target: Target, estimates: Floats) -> Ints:
    """The class that it pays most to predict."""
    return np.asarray((estimates @ policy.payoffs(target)).argmax(axis=1))


def acted_shares(expected: Floats, weight: Floats, policy: Policy, limit: float | None) -> Floats:
    """How much of each row is acted on. Rows that tie at the limit share what is left of it."""
    worthwhile = expected > 0 if policy.has_stakes else np.ones(len(expected), bool)
    if limit is None:
        return worthwhile.astype(np.float64)
    tie = np.unique(-expected, return_inverse=True)[1]
    rows = tally(tie, weight)
    return np.asarray(((limit - np.cumsum(rows) + rows) / rows).clip(0, 1)[tie] * worthwhile)


class Periods(NamedTuple):
    numbers: Ints
    """For every row that predictions can name."""
    row_shares: Floats
    """Of each period."""


@dataclass(frozen=True)
class Stakes:
    """A policy, with what is needed to apply it to the predictions for one table."""

    policy: Policy
    target: Target
    values: Floats | None
    """From the policy's value column, for every row that predictions can name."""
    table_rows: float
    """The number of rows that the policy's limit is meant for, over all periods."""
    periods: Periods | None = None

    def split_periods(self, made: Predictions) -> list[tuple[Ints, float]]:
        """For each period: the indices of its predictions, and its rows in the whole table."""
        if self.periods is None:
            return [(np.arange(len(made.actual)), self.table_rows)]
        numbers, shares = self.periods.numbers[made.rows], self.periods.row_shares
        return [
            (np.flatnonzero(numbers == number), self.table_rows * shares[number])
            for number in np.unique(numbers)
        ]

    def actions(self, made: Predictions) -> Floats:
        """How much of each row gets each action, indexed [row, predicted class]."""
        if self.target.positive is None:
            return np.eye(made.classes)[best_actions(self.policy, self.target, made.estimates)]
        limit, expected = self.policy.limit, self.expected(made)
        acted = np.zeros(len(expected))
        for rows, row_count in self.split_periods(made):
            weight = made.weight[rows]
            scaled = None if limit is None else limit * float(weight.sum()) / row_count
            acted[rows] = acted_shares(expected[rows], weight, self.policy, scaled)
        return np.where(np.arange(2) == self.target.positive, acted[:, None], 1 - acted[:, None])

    def expected(self, made: Predictions) -> Floats:
        return expected_values(self.policy, self.target, made.estimates, self._values(made))

    def payoffs(self, made: Predictions) -> Floats:
        """What each action would have paid, indexed [row, predicted class] and weighted."""
        if not self.policy.is_campaign:
            each: Floats = self.policy.payoffs(self.target)[made.actual.astype(int)]
            return each * made.weight[:, None]
        hit, miss = self.policy.gains(self.target, self._values(made))
        gain = np.where(made.actual == self.target.positive, hit, miss) * made.weight
        return np.outer(gain, np.arange(2) == self.target.positive)

    def profit(self, made: Predictions) -> float:
        """Over all the periods."""
        return float((self.actions(made) * self.payoffs(made)).sum())

    def _values(self, made: Predictions) -> Floats | None:
        return None if self.values is None else self.values[made.rows]


@dataclass(frozen=True, eq=False)
class Decisions:
    """Totals are over the tested rows, or for snapshots over those of an average period.

    A profit is negative where it is a cost.
    """

    policy: Policy
    threshold: float | None
    matrix: Floats
    """Rows, indexed [actual class, action]."""
    profit: float
    profit_if_always: tuple[float, ...]
    """Of treating every row as each class. For a campaign: contacting everyone, or no one."""
    profit_if_likeliest: float
    """Of ignoring the costs, which for two classes is a threshold of 0.5."""
    break_even: float | None
    """The success rate at which a campaign's contacts just pay for themselves."""
    curve: pl.DataFrame | None
    """The profit from acting on the best rows first."""
    by_threshold: pl.DataFrame | None
    """The profit from acting at or above each probability, highest first."""
    period_profits: tuple[float, ...]
    """Of each tested period, in order. A table that is not of snapshots is one period."""

    @property
    def period_count(self) -> int:
        return len(self.period_profits)


def decide(stakes: Stakes, made: Predictions) -> Decisions:
    policy, positive = stakes.policy, stakes.target.positive
    actions, payoffs = stakes.actions(made), stakes.payoffs(made)
    earnings = (actions * payoffs).sum(axis=1)
    period_profits = tuple(float(earnings[rows].sum()) for rows, _ in stakes.split_periods(made))
    made = made.reweighted(1 / len(period_profits))
    payoffs /= len(period_profits)
    actual, always = made.actual.astype(np.int64), payoffs.sum(axis=0)
    matrix = np.stack(
        [tally(actual, made.weight * part, made.classes) for part in actions.T], axis=1
    )
    profit, break_even, curve, by_threshold = float((actions * payoffs).sum()), None, None, None
    if positive is not None and policy.has_stakes:
        gains = payoffs[:, positive] - payoffs[:, 1 - positive]

        def running(name: str, scores: Floats) -> pl.DataFrame:
            distinct, tie = np.unique(-scores, return_inverse=True)
            rows, gained = (np.append(0, np.cumsum(tally(tie, w))) for w in (made.weight, gains))
            return pl.DataFrame(
                {
                    name: np.append(np.inf, -distinct),
                    "rows": rows,
                    "profit": gained + always[1 - positive],
                }
            )

        curve = running("expected_value", stakes.expected(made))
        by_threshold = running("threshold", made.estimates[:, positive])
        spent = matrix[:, positive].sum() * (policy.contact_cost or 0)
        if policy.success_rate and profit + spent > 0:
            break_even = float(policy.success_rate * spent / (profit + spent))
    likeliest = float(payoffs[np.arange(len(actual)), made.called].sum())
    threshold = policy.threshold(stakes.target)
    return Decisions(
        policy,
        threshold,
        matrix,
        profit,
        tuple(always.tolist()),
        likeliest,
        break_even,
        curve,
        by_threshold,
        period_profits,
    )

"""Figures as people like to read them."""

import math
from typing import NamedTuple

from leafwise.engine.target import Target
from leafwise.models.outcomes import Outcome


class Finding(NamedTuple):
    headline: str
    detail: str


def money(value: float) -> str:
    return f"{value:z,.0f}" if abs(value) >= 1000 else f"{value:z.5g}"


def percent(share: float) -> str:
    """Whole percents, with more digits near the ends, where they matter."""
    if math.isnan(share):
        return "undefined"
    gap = min(abs(share), 5 * abs(1 - share))
    digits = 0 if gap >= 0.0995 or gap < 1e-9 else 1 if gap >= 0.001 else -int(math.log10(gap)) - 1
    return f"{share:.{digits}%}"


def amount(value: float, spread: float = 0.0) -> str:
    """At least three significant digits of the value, and of the spread that it lies in."""
    if not math.isfinite(value):
        return "undefined"
    if value and not 1e-6 <= abs(value) < 1e15:
        return f"{value:.3g}"
    finest = min((size for size in (abs(value), spread) if size > 1e-12), default=100)
    digits = max(0, 2 - math.floor(math.log10(finest)))
    return f"{value:,.{digits}f}"


def rows(count: float) -> str:
    return f"{count:,.0f}" if count >= 0.95 or not count else f"{count:.1g}"


def level(value: float, target: Target) -> str:
    """A rate or a mean, whichever the target has."""
    return percent(value) if target.classes else amount(value, target.spread)


def outcome_text(outcome: Outcome, target: Target) -> str:
    """'27% Yes', or 'mean 206,856'."""
    if not outcome.rows:
        return "no rows"
    if outcome.about is None:
        return f"mean {level(outcome.value, target)}"
    label = target.labels[outcome.about]
    return f"{percent(outcome.value)} {f'are {label}' if label[:1].isdigit() else label}"


def interval(outcome: Outcome, target: Target) -> str:
    if math.isnan(outcome.low):
        return "too few rows"
    return f"{level(outcome.low, target)} to {level(outcome.high, target)}"


def goal(target: Target) -> str:
    """What a result is about, naming the positive class."""
    if target.positive is None:
        return target.name
    return f"{target.name} = {target.labels[target.positive]}"

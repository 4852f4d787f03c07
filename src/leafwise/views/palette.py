"""Colours and scales that all pictures of one result share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from leafwise.engine.target import Target
from leafwise.models.outcomes import Outcome

ABOVE, BELOW, NEUTRAL = "#c8601a", "#2b74ae", "#8b949e"
# Okabe and Ito's set, which colour-blind readers can tell apart.
CLASS_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a900")
_MORE_COLOURS = ("#6f42c1", "#8c564b", "#57606a", "#b3246b", "#3d6b1f", "#17387a")


def group_colour(position: int) -> str:
    colours = CLASS_COLOURS + _MORE_COLOURS
    return colours[position % len(colours)]


@dataclass(frozen=True)
class Scale:
    """Places outcomes on a bar, from 0 to 1, and colours them against the overall outcome."""

    target: Target
    overall: Outcome
    low: float
    high: float

    @classmethod
    def over(cls, target: Target, overall: Outcome, outcomes: Iterable[Outcome]) -> Scale:
        values = [0.0, overall.value, *(outcome.value for outcome in outcomes if outcome.rows)]
        high = 1.0 if target.classes and max(values) > 0.8 else max(values)
        return cls(target, overall, min(values), high)

    @property
    def is_mix(self) -> bool:
        """Whether bars show every class's share, as there is no one rate to show."""
        return bool(self.target.classes) and self.target.positive is None

    def place(self, value: float) -> float:
        return (value - self.low) / ((self.high - self.low) or 1.0)

    def colour(self, outcome: Outcome) -> str:
        if not outcome.rows:
            return NEUTRAL
        if self.is_mix:
            return self.class_colours.get(outcome.about or 0, BELOW)
        if outcome.value == self.overall.value:
            return NEUTRAL
        return ABOVE if outcome.value > self.overall.value else BELOW

    @cached_property
    def class_colours(self) -> dict[int, str]:
        """Commonest class first. Empty if there are more classes than colours."""
        counts = self.overall.counts if len(self.overall.counts) <= len(CLASS_COLOURS) else ()
        commonest = sorted(range(len(counts)), key=lambda k: -counts[k])
        return dict(zip(commonest, CLASS_COLOURS, strict=False))

    def bar(self, outcome: Outcome) -> list[tuple[float, float, str]]:
        """The start, length and colour of each piece."""
        if not outcome.rows:
            return []
        if not self.is_mix:
            ends = sorted((self.place(0.0), self.place(outcome.value)))
            return [(ends[0], ends[1] - ends[0], self.colour(outcome))]
        if not self.class_colours:
            return [(0.0, outcome.value, BELOW)]
        pieces, start = [], 0.0
        for k, colour in self.class_colours.items():
            pieces.append((start, outcome.counts[k] / outcome.rows, colour))
            start += pieces[-1][1]
        return pieces

    @property
    def legend(self) -> list[tuple[str, str]]:
        if not self.is_mix:
            return [("above the overall figure", ABOVE), ("below it", BELOW)]
        if not self.class_colours:
            return [("share of the commonest class in the group", BELOW)]
        return [(self.target.labels[k], colour) for k, colour in self.class_colours.items()]

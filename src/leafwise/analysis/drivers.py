"""One column's groups of rows, and the outcome in each."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafwise.engine.jit import Floats, Ints
from leafwise.engine.losses import averages
from leafwise.engine.problem import Problem
from leafwise.engine.rows import weight_of
from leafwise.engine.splits import starts_of
from leafwise.engine.target import Target
from leafwise.engine.values import BLANK, FIRST_CATEGORY, OTHER
from leafwise.models.conditions import Condition, Range
from leafwise.models.outcomes import Outcome, outcomes_of
from leafwise.models.wording import passing_text, value_text
from leafwise.tables.column import Column

OVERVIEW_GROUPS = 8
_FEWEST_ROWS_TO_CHART = 10


@dataclass(frozen=True)
class Group:
    label: str
    outcome: Outcome


@dataclass(frozen=True, eq=False)
class Grouping:
    """A column's occupied bins, and how they are gathered into groups."""

    column: Column
    classes: int
    codes: Ints
    sums: Floats
    cuts: tuple[tuple[int, float], ...] = ()
    """For numbers: the first code above each cut, and the cut. The most telling come first."""
    blanks_with: int | None = None
    """The interval that blanks join, if they are not a group of their own."""
    values: Floats | None = None
    """Each entry's one value, where bins are exact."""

    def group_of_entry(self, most: int | None = None) -> Ints:
        """Groups are numbered in order, with blanks last. `most` merges the lesser ones."""
        if self.column.kind == "category":
            group = np.arange(len(self.codes))
            if most is not None and len(group) > 1.5 * most:
                weights = weight_of(self.sums, self.classes)
                overall = averages(self.sums.sum(axis=0), self.classes)
                telling = weights * ((averages(self.sums, self.classes) - overall) ** 2).sum(axis=1)
                telling[weights < _FEWEST_ROWS_TO_CHART] = 0
                group[np.argsort(-telling, kind="stable")[most:]] = len(group)
                group[weights < _FEWEST_ROWS_TO_CHART] = len(group)
        else:
            group = np.searchsorted([code for code, _ in self._cuts(most)], self.codes, "right")
        blanks = len(self.codes) + 1 if self.blanks_with is None else self.blanks_with
        return np.unique(np.where(self.codes == BLANK, blanks, group), return_inverse=True)[1]

    def assign_rows(self, problem: Problem, rows: Ints, most: int | None = None) -> Ints:
        """The group of each of these rows of the problem that the grouping was made from."""
        bins, name = problem.rows.bins, self.column.name
        codes = np.empty(len(rows), bins.code_type)
        bins.encode_column(
            list(problem.schema.by_name).index(name), problem.array(name)[rows], codes
        )
        return self.group_of_entry(most).take(np.searchsorted(self.codes, codes), mode="clip")

    def group_sums(self, most: int | None = None) -> Floats:
        group = self.group_of_entry(most)
        order = np.argsort(group, kind="stable")
        return np.add.reduceat(self.sums[order], starts_of(np.bincount(group)))

    def labels(self, most: int | None = None) -> list[str]:
        group, cuts = self.group_of_entry(most), [cut for _, cut in self._cuts(most)]
        limits = [-math.inf, *cuts, math.inf]
        members = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])
        labels = []
        for number, entries in enumerate(members):
            code = int(self.codes[entries[0]])
            if len(entries) == 1 and code == BLANK:
                labels.append("blank")
            elif self.column.kind == "category":
                alone = len(entries) == 1 and code != OTHER
                others = f"one of {len(entries):,} others" if code != OTHER else "rare others"
                labels.append(self.column.categories[code - FIRST_CATEGORY] if alone else others)
            elif len(entries) == 1 and self.values is not None:
                labels.append(value_text(float(self.values[entries[0]]), self.column))
            elif 0 < number < len(cuts) and code != BLANK:
                above, up_to = limits[number : number + 2]
                start = value_text(above + self._step, self.column)
                if not self._step:
                    start = f"{'over' if self.column.kind == 'number' else 'after'} {start}"
                labels.append(f"{start} to {value_text(up_to, self.column)}")
            else:
                interval = Range.between(*limits[number : number + 2])
                blank = code == BLANK or not self.column.has_blanks
                labels.append(passing_text(Condition("", interval, blank), self.column))
        return labels

    @cached_property
    def _step(self) -> float:
        """From one possible value to the next, or 0 if there is no next."""
        if self.column.kind == "date":
            return 86_400e6
        if self.column.kind != "number" or self.values is None:
            return 0.0
        return float(not (self.values[np.isfinite(self.values)] % 1).any())

    def _cuts(self, most: int | None) -> list[tuple[int, float]]:
        return sorted(self.cuts if most is None else self.cuts[: most - 1])


@dataclass(frozen=True, eq=False)
class Driver:
    grouping: Grouping
    target: Target
    gain: float
    """In the ranking's measure."""
    share: float
    """Of all the uncertainty about the target, or all its variance, that the column removes.

    A discounted column is credited only with what is beyond chance.
    """
    chance: float
    """A gain that noise with groups of the same sizes would seldom pass."""
    discounted: bool
    """Whether the column is ranked by its gain beyond chance, for having many rare values."""
    repeats: str | None = None
    """A stronger column that says much the same."""

    @property
    def column(self) -> str:
        return self.grouping.column.name

    @property
    def informative(self) -> bool:
        return self.gain > self.chance

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        return self._groups(None)

    @cached_property
    def overview(self) -> tuple[Group, ...]:
        """Few enough groups to chart, with categories from the highest outcome down."""
        groups = self._groups(OVERVIEW_GROUPS)
        one_scale = self.target.positive is not None or not self.target.classes
        if self.grouping.column.kind == "category" and one_scale:
            return tuple(sorted(groups, key=lambda group: -group.outcome.value))
        return groups

    def _groups(self, most: int | None) -> tuple[Group, ...]:
        sums = self.grouping.group_sums(most)
        all_rows = float(weight_of(sums, self.grouping.classes).sum())
        return tuple(
            map(
                Group,
                self.grouping.labels(most),
                outcomes_of(sums, self.target, all_rows),
                strict=True,
            )
        )

"""Ranking columns by how much each, alone, says about the target."""

from dataclasses import dataclass, replace
from typing import Literal, Unpack, get_args

import numpy as np
import polars as pl

from leafwise import progress
from leafwise.analysis.drivers import Driver, Grouping
from leafwise.analysis.effective_rows import EffectiveRows
from leafwise.analysis.repeats import find_repeats
from leafwise.display import Displayable
from leafwise.engine.chance import chance_gain, excess_kurtosis, gain_of
from leafwise.engine.counts import CountTable, count_nodes
from leafwise.engine.intervals import mdl_boundaries
from leafwise.engine.problem import Problem, Question, Schema, pose
from leafwise.engine.rows import weight_of
from leafwise.engine.scorer import ENTROPY, GINI, VARIANCE, Scoring, best_divisions, impurity
from leafwise.engine.splits import Splits
from leafwise.engine.target import Label
from leafwise.engine.values import BLANK
from leafwise.errors import require_choice
from leafwise.models.outcomes import Outcome, outcome_columns, outcomes_of
from leafwise.tables.read import Data
from leafwise.threads import parallel_map

Measure = Literal["gain", "gain-ratio", "gini"]
Cuts = Literal["mdl", "best"]

_MEASURE_NAMES = {"gain": "information gain", "gain-ratio": "gain ratio", "gini": "Gini gain"}
_CHECKED_FOR_REPEATS = 30
_SAMPLE_ROWS = 50_000


@dataclass(frozen=True, repr=False, eq=False)
class Ranking(Displayable):
    schema: Schema
    measure: str
    impurity: float
    """The target's entropy in bits, its Gini impurity or its variance."""
    overall: Outcome
    drivers: tuple[Driver, ...]
    """Best first."""

    @property
    def positive(self) -> Label | None:
        return self.schema.target.positive_class

    @property
    def leading_drivers(self) -> list[Driver]:
        return [driver for driver in self.drivers if driver.informative and not driver.repeats]

    @property
    def frame(self) -> pl.DataFrame:
        """One row for each column, best first."""
        names = ("column", "gain", "share", "chance", "discounted", "repeats")
        columns = {name: [getattr(driver, name) for driver in self.drivers] for name in names}
        return pl.DataFrame(columns, schema_overrides={"repeats": pl.String})

    @property
    def groups(self) -> pl.DataFrame:
        """One row for each interval or category of each column."""
        pairs = [(driver.column, group) for driver in self.drivers for group in driver.groups]
        names = pl.DataFrame(
            {"column": [c for c, _ in pairs], "group": [g.label for _, g in pairs]}
        )
        return names.hstack(outcome_columns([g.outcome for _, g in pairs], self.schema.target))


def rank(
    data: Data,
    target: str,
    *,
    measure: Measure = "gain",
    cuts: Cuts = "mdl",
    **question: Unpack[Question],
) -> Ranking:
    """Rank the columns by what each says about the target."""
    require_choice("measure", measure, get_args(Measure))
    require_choice("cuts", cuts, get_args(Cuts))
    return rank_problem(pose(data, target, **question), measure, cuts)


def rank_problem(problem: Problem, measure: Measure = "gain", cuts: Cuts = "mdl") -> Ranking:
    progress.step("Ranking the columns")
    rows, schema, classes = problem.all_rows, problem.schema, problem.rows.classes
    criterion = VARIANCE if not classes else GINI if measure == "gini" else ENTROPY
    root = np.zeros(1, np.int64)
    counts, sample = count_nodes(rows, Splits.none(), root), rows.sample(_SAMPLE_ROWS)
    effective_rows = EffectiveRows(problem)
    kurtosis = 0.0 if classes else excess_kurtosis(sample)

    def assess(position: int) -> Driver:
        design_effect = effective_rows.compute_design_effect(position)
        grouping = _group(
            problem, counts.table(root, root + position), cuts, criterion, design_effect
        )
        groups = grouping.group_sums()
        sizes, gain = weight_of(groups, classes), float(gain_of(groups, criterion))
        searched = cuts == "best" and grouping.column.kind != "category"
        tries = len(schema.columns) * (len(grouping.codes) if searched else 1)
        row_weights = design_effect * effective_rows.compute_row_weights(grouping)
        chance = chance_gain(groups, classes, criterion, kurtosis, tries, row_weights)
        unit = float(impurity(sizes, ENTROPY) or np.inf) if by_ratio else float(sizes.sum())
        many_rare = grouping.column.kind == "category" and len(sizes) > min(
            10, max(2, sizes.sum() / 4)
        )
        discounted = bool(many_rare and chance > gain / 10)
        credited = max(0.0, gain - chance) if discounted else gain
        share = credited / (float(impurity(groups.sum(axis=0), criterion)) or np.inf)
        return Driver(grouping, schema.target, gain / unit, share, chance / unit, discounted)

    def merit(position: int) -> tuple[float, bool]:
        driver = drivers[position]
        gain = max(0.0, driver.gain - driver.chance) if driver.discounted else driver.gain
        return -float(f"{gain:.10e}"), driver.discounted  # Rounded, so that ties keep their order.

    by_ratio = measure == "gain-ratio" and classes > 0
    drivers = parallel_map(assess, range(len(schema.columns)))
    order = sorted(range(len(drivers)), key=merit)
    leading = [(i, drivers[i].grouping) for i in order if drivers[i].informative]
    repeats = find_repeats(leading[:_CHECKED_FOR_REPEATS], sample, classes)
    whole = drivers[0].grouping.sums.sum(axis=0, keepdims=True)
    return Ranking(
        schema,
        _MEASURE_NAMES[measure] if classes else "variance reduction",
        float(impurity(whole, criterion)[0] / weight_of(whole, classes)[0]),
        outcomes_of(whole, schema.target)[0],
        tuple(replace(drivers[i], repeats=repeats.get(drivers[i].column)) for i in order),
    )


def _group(
    problem: Problem, table: CountTable, cuts: Cuts, criterion: int, design_effect: float
) -> Grouping:
    """Group the one cell of a count table."""
    bins, classes, position = problem.rows.bins, problem.rows.classes, int(table.column[0])
    codes, sums = table.codes[: table.starts[1]], table.sums[: table.starts[1]]
    values = bins.tops[bins.starts[position] + codes] if bins.exact else None
    grouping = Grouping(problem.schema.columns[position], classes, codes, sums, values=values)
    if grouping.column.kind == "category":
        return grouping
    blanks, blanks_with = int(codes[0] == BLANK), None
    if cuts == "mdl":
        firsts = blanks + np.array(mdl_boundaries(sums[blanks:] / design_effect, classes), np.int64)
    else:
        gain, _, branch = best_divisions(table, bins.is_category, Scoring(criterion))
        firsts = blanks + 1 + np.flatnonzero(np.diff(branch[blanks:]) if gain[0] > -np.inf else [])
        blanks_with = int(branch[0]) if blanks and len(firsts) else None
    places = bins.cuts(np.full(len(firsts), position), codes[firsts - 1], codes[firsts])
    found = tuple(zip(codes[firsts].tolist(), places.tolist(), strict=True))
    return replace(grouping, cuts=found, blanks_with=blanks_with)

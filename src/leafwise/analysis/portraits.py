"""Who each cluster is: what sets it apart, and a short rule that finds it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from leafwise.analysis.traits import Trait
from leafwise.engine.inputs import Population
from leafwise.engine.jit import Ints
from leafwise.engine.memory import Binned, MemoryRows
from leafwise.engine.sampling import fair_sample
from leafwise.engine.scorer import ENTROPY, GINI, Scoring
from leafwise.engine.search import Search
from leafwise.models.conditions import Rule, simplified
from leafwise.models.tree.branches import branch_conditions
from leafwise.models.tree.grow import Limits, grow
from leafwise.tables.column import Column
from leafwise.threads import parallel_map

_RULE_ROWS = 20_000
_DEPTH, _MOST_COLUMNS = 4, 3
_PRICE_OF_A_CONDITION = 0.02
"""What one must add to the rule's fit, which is the harmonic mean of its two shares."""
_NOTABLE_EFFECT = 0.3
_MOST_TRAITS = 4


@dataclass(frozen=True)
class Sketch:
    rule: Rule
    precision: float
    """The share of the rows that fit the rule that are in the cluster."""
    recall: float
    """The share of the cluster that fits the rule."""


@dataclass(frozen=True)
class Portrait:
    cluster: int
    rows: float
    share: float
    traits: tuple[Trait, ...]
    """What sets it apart, the most striking first."""
    sketch: Sketch


def striking(traits: Sequence[Trait], cluster: int) -> tuple[Trait, ...]:
    """One for each column. Of categories, the one that the cluster has more of says the most."""

    def effect(trait: Trait) -> float:
        if trait.value is None:
            return abs(trait.effects[cluster])
        # A rare category can be many deviations up, and still describe few of the cluster.
        return min(trait.effects[cluster], 3 * (trait.by_cluster[cluster] - trait.overall))

    best: dict[str, Trait] = {}
    for trait in sorted(traits, key=effect, reverse=True):
        is_new = all(trait.by_cluster != other.by_cluster for other in best.values())
        if effect(trait) >= _NOTABLE_EFFECT and is_new:
            best.setdefault(trait.column.name, trait)
    return tuple(best.values())[:_MOST_TRAITS]


def sketches(population: Population, labels: Ints) -> list[Sketch]:
    """For each cluster, the best node of two small trees that tell it from the rest."""
    picks, weight = np.arange(population.size), population.weight
    if population.size > _RULE_ROWS:
        picks, weight = fair_sample(population.size, weight, _RULE_ROWS), None
    columns, arrays = population.schema.columns, [array[picks] for array in population.arrays]
    everyone = MemoryRows(Binned(columns, arrays), 2, np.empty(0), survey_weight=weight)

    def sketch(cluster: int) -> Sketch:
        rows = replace(everyone, outcome=(labels[picks] == cluster).astype(np.float64))
        found = [one for criterion in (GINI, ENTROPY) for one in _nodes(rows, columns, criterion)]
        return max((one for one in found if len(one.rule) <= _MOST_COLUMNS), key=_merit)

    return parallel_map(sketch, range(int(labels.max()) + 1))


def _nodes(rows: MemoryRows, columns: Sequence[Column], criterion: int) -> Iterator[Sketch]:
    tree = grow(
        rows,
        Search(rows.bins, Scoring(criterion, 1e-6, min_category=5, rounding=0.01)),
        Limits(_DEPTH),
    )
    rules: list[Rule] = [()]
    conditions = branch_conditions(tree.splits, columns)
    for parent, condition in zip(tree.splits.parent[1:], conditions, strict=True):
        rules.append(simplified((*rules[parent], condition)))
    for rule, (others, hits) in zip(rules, tree.sums.tolist(), strict=True):
        yield Sketch(rule, hits / (others + hits), hits / (float(tree.sums[0, 1]) or 1.0))


def _merit(sketch: Sketch) -> float:
    fit = 2 * sketch.precision * sketch.recall / (sketch.precision + sketch.recall or 1.0)
    return fit - _PRICE_OF_A_CONDITION * len(sketch.rule)

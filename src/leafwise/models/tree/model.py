"""A fitted tree."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from leafwise.engine.jit import Arrays, Floats, Ints
from leafwise.engine.problem import Schema
from leafwise.engine.rows import sums_width, weight_of
from leafwise.engine.splits import Splits, find_leaves
from leafwise.models.conditions import Condition, Every, Rule, simplified
from leafwise.models.model import Model, prediction_columns
from leafwise.models.outcomes import Outcome, outcome_columns, outcomes_of
from leafwise.models.plain import from_plain, to_plain
from leafwise.models.row_warnings import BY_DEFAULT_BRANCH, Fallbacks
from leafwise.models.rules.writing import Line, rules_text
from leafwise.models.tree.branches import branch_conditions, splits_from
from leafwise.models.tree.complexity import PruningStep
from leafwise.models.tree.editable import Editable
from leafwise.models.wording import rule_text


@dataclass(frozen=True)
class Node:
    """One node, for reading. Predictions use the flat arrays."""

    number: int
    depth: int
    rule: Rule
    condition: Condition | None
    """What the rule says of the column that the parent splits on."""
    children: range
    segment: int | None
    outcome: Outcome
    estimate: tuple[float, ...]
    name: str | None
    by_hand: bool
    """Whether a person split it, or pruned it."""


@dataclass(frozen=True)
class _StoredNode:
    parent: int
    when: Condition | None
    sums: tuple[float, ...]
    estimate: tuple[float, ...]


@dataclass(frozen=True)
class Making:
    """How a tree came to be. Nodes are given by number."""

    options: dict[str, Any] = field(default_factory=dict)
    """The learner's."""
    pruning: tuple[PruningStep, ...] = ()
    names: dict[int, str] = field(default_factory=dict)
    by_hand: tuple[int, ...] = ()


@dataclass(frozen=True)
class _Stored:
    nodes: list[_StoredNode]
    making: Making


@dataclass(frozen=True, repr=False, eq=False)
class TreeModel(Editable, Model):
    kind: ClassVar[str] = "tree"
    size_unit: ClassVar[tuple[str, str]] = ("leaf", "leaves")
    noun: ClassVar[str] = "tree"
    fallbacks: ClassVar[Fallbacks] = BY_DEFAULT_BRANCH
    splits: Splits
    sums: Floats
    node_estimates: Floats
    making: Making

    @property
    def size(self) -> int:
        return len(self.sums) - len(self.splits.node)

    @cached_property
    def needs(self) -> tuple[int, ...]:
        return tuple(np.unique(self.splits.column).tolist())

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """Every node, each followed by its descendants."""
        conditions = [None, *branch_conditions(self.splits, self.schema.columns)]
        parents, outcomes = self.splits.parent.tolist(), outcomes_of(self.sums, self.schema.target)
        nodes: dict[int, Node] = {}
        for number in self._reading_order:
            rule: Rule = ()
            depth, condition = 0, conditions[number]
            if condition is not None:
                parent = nodes[parents[number]]
                depth, rule = parent.depth + 1, simplified((*parent.rule, condition))
                condition = next(part for part in rule if part.column == condition.column)
            children, segment = self._children.get(number, range(0)), int(self._segments[number])
            estimate = tuple(self.node_estimates[number].tolist())
            nodes[number] = Node(
                number,
                depth,
                rule,
                condition,
                children,
                segment or None,
                outcomes[number],
                estimate,
                self.making.names.get(number),
                number in self.making.by_hand,
            )
        return tuple(nodes.values())

    @property
    def leaves(self) -> pl.DataFrame:
        """One row for each segment: its rule, its training rows and its prediction."""
        leaves = [node for node in self.nodes if node.segment]
        numbers, target = [leaf.number for leaf in leaves], self.schema.target
        seen = outcome_columns([leaf.outcome for leaf in leaves], target)
        named = self.node_outputs(reasons=True)[numbers].rename({"reason": "rule"})
        first = pl.col("segment", "rule", "rows", "share")
        return named.hstack(seen).select(first, pl.exclude("segment", "rule", "rows", "share"))

    @property
    def outline(self) -> pl.DataFrame:
        """One row for each node in reading order, with the number that edits know it by."""
        nodes, columns = self.nodes, self.schema.by_name
        named = pl.DataFrame(
            [
                (n.number, n.depth, n.segment, n.name, n.by_hand, rule_text(n.rule, columns))
                for n in nodes
            ],
            {"node": int, "depth": int, "segment": int, "name": str, "by_hand": bool, "rule": str},
            orient="row",
        )
        return named.hstack(outcome_columns([node.outcome for node in nodes], self.schema.target))

    @property
    def pruning(self) -> pl.DataFrame:
        """After cost-complexity pruning: each size against its cross-validated error."""
        return pl.DataFrame(map(asdict, self.making.pruning))

    @property
    def saw_rows(self) -> str:
        return "its hand-made splits saw" if self.making.by_hand else super().saw_rows

    def to_rules(self) -> str:
        """A rules file that gives the same segments."""
        leaves = [node for node in self.nodes if node.segment]
        stated = prediction_columns(self.schema.target, self._true(self.node_estimates))[
            "prediction"
        ]
        lines = [
            Line(
                Every(leaf.rule) if leaf.rule else None,
                stated[leaf.number],
                leaf.outcome,
                leaf.name,
            )
            for leaf in leaves
        ]
        return rules_text(lines, self.schema)

    def estimates(self, arrays: Arrays, rows: int) -> Floats:
        return self.node_estimates.take(find_leaves(self.splits, arrays, rows), axis=0)

    def _outputs(self, arrays: Arrays, rows: int, *, reasons: bool) -> pl.DataFrame:
        return self.node_outputs(reasons=reasons)[find_leaves(self.splits, arrays, rows)]

    def node_outputs(self, *, reasons: bool) -> pl.DataFrame:
        """What a row gets that ends at each node, by number."""
        outputs = prediction_columns(self.schema.target, self._true(self.node_estimates))
        outputs = outputs.hstack([pl.Series("segment", self._segments)])
        if self.making.names:
            names: list[str | None] = []
            for node, parent in enumerate(self.splits.parent.tolist()):
                names.append(self.making.names.get(node, names[parent] if node else None))
            outputs = outputs.hstack([pl.Series("segment_name", names, pl.String)])
        return outputs.hstack([self._rules]) if reasons else outputs

    @cached_property
    def _rules(self) -> pl.Series:
        texts: list[str | None] = [None] * len(self.sums)
        for node in self.nodes:
            if node.segment:
                texts[node.number] = rule_text(node.rule, self.schema.by_name)
        return pl.Series("reason", texts, pl.String)

    @cached_property
    def _children(self) -> dict[int, range]:
        firsts = self.splits.first_child
        ranges = map(range, firsts.tolist(), (firsts + self.splits.width).tolist(), strict=True)
        return dict(zip(self.splits.node.tolist(), ranges, strict=True))

    @cached_property
    def _reading_order(self) -> list[int]:
        order, waiting = [], [0]
        while waiting:
            order.append(waiting.pop())
            waiting.extend(reversed(self._children.get(order[-1], ())))
        return order

    @cached_property
    def _segments(self) -> Ints:
        """Leaves are numbered from 1 in reading order; other nodes have 0."""
        leaves = [node for node in self._reading_order if node not in self._children]
        segments = np.zeros(len(self.sums), np.int64)
        segments[leaves] = np.arange(1, len(leaves) + 1)
        return segments

    def to_plain(self) -> Any:
        conditions = [None, *branch_conditions(self.splits, self.schema.columns)]
        arrays = (map(tuple, array.tolist()) for array in (self.sums, self.node_estimates))
        nodes = list(
            map(_StoredNode, self.splits.parent.tolist(), conditions, *arrays, strict=True)
        )
        return to_plain(_Stored, _Stored(nodes, self.making))

    @classmethod
    def from_plain(cls, schema: Schema, plain: Any) -> Self:
        stored = from_plain(_Stored, plain)
        nodes = stored.nodes
        branches = [(node.parent, node.when) for node in nodes[1:] if node.when]
        classes = len(schema.target.classes)
        shapes = {(len(node.sums), len(node.estimate)) for node in nodes}
        if len(branches) != len(nodes) - 1 or shapes != {(sums_width(classes), classes or 1)}:
            raise ValueError("its nodes are incomplete")
        sums, estimates = np.array([n.sums for n in nodes]), np.array([n.estimate for n in nodes])
        possible = bool(np.isfinite(sums).all() and np.isfinite(estimates).all())
        if classes:
            possible = possible and bool(min(sums.min(), estimates.min()) >= 0)
            possible = possible and np.allclose(estimates.sum(axis=1), 1)
        if not possible or weight_of(sums, classes).min() < 0 or weight_of(sums, classes)[0] <= 0:
            raise ValueError("its counts or probabilities are impossible")
        return cls(schema, splits_from(branches, schema.columns), sums, estimates, stored.making)

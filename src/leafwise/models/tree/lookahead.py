"""Growing a small tree with care.

Splits are chosen on a booster's fitted values, which carry the pattern with little of the noise.
At each node a few splits are tried, each is finished greedily, and the best for the leaves that are
available is kept. That repeats down the best tree so far, until all its nodes have been tried.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leafwise.engine.gradients.boosting import estimates_from
from leafwise.engine.gradients.coding import Bytes
from leafwise.engine.gradients.division import Terms, as_bits, offers
from leafwise.engine.gradients.sprout import CHILD, GAIN, Bounds, Grower
from leafwise.engine.jit import Floats, Indices, tally
from leafwise.engine.problem import Problem
from leafwise.engine.scorer import Scoring
from leafwise.engine.splits import Splits
from leafwise.models.boosted.study import Study
from leafwise.models.conditions import Condition
from leafwise.models.masks import condition_of
from leafwise.models.tree.branches import splits_from

_COLUMNS_TRIED, _COLUMNS_CUT_ELSEWHERE = 7, 5
_PRICE_OF_A_LEAF = 2.0
"""In what a useless split of the real outcomes gains."""
_PRICE_OF_A_DETOUR = 1.5
"""In leaves. The greedy split keeps its place unless another is clearly better."""
_ROWS_TO_FILL_TO, _MOST_COPIES = 10_000, 4
_NEGLIGIBLE = 0.002
"""More leaves must add this share to what the tree explains."""


@dataclass(eq=False)
class _Node:
    rows: Indices
    depth: int
    worth: Floats
    """For 1, 2, ... leaves, the most that is known to be gained with no more than those."""
    splits: list[_Split] | None = None
    """None until it has been looked into."""


class _Split(NamedTuple):
    column: int
    mask: Bytes
    sides: tuple[_Node, _Node]
    gain: float


def taught_tree(
    problem: Problem, study: Study, scoring: Scoring, max_leaves: int, max_depth: int | None
) -> tuple[Splits, Floats, Floats]:
    """The splits, each node's real sums, and the teacher's mean in each."""
    planner = _Planner(study, scoring, max_leaves, 64 if max_depth is None else max_depth)
    root = planner.node(np.arange(len(planner.codes), dtype=np.uint32), 0, max_leaves)
    while planner.look_into(root, max_leaves):
        pass
    leaves = 1 + int(np.argmax(root.worth >= root.worth[-1] * (1 - _NEGLIGIBLE)))
    plan, branches = [(root, leaves)], list[tuple[int, Condition]]()
    for number, (node, leaves) in enumerate(plan):
        if best := planner.best(node, leaves):
            split, shares = best
            column, mask = problem.schema.columns[split.column], planner.settled(split)
            branches += [
                (number, condition_of(side, study.coding, split.column, column))
                for side in (mask, 1 - mask)
            ]
            plan += zip(split.sides, shares, strict=True)
    sums = np.array([_real_sums(study, planner.real(node.rows)) for node, _ in plan])
    taught = [
        np.average(planner.taught[node.rows], weights=planner.weight[node.rows]) for node, _ in plan
    ]
    return splits_from(branches, problem.schema.columns), sums, np.array(taught) * study.unit


def _real_sums(study: Study, rows: Indices) -> Floats:
    outcome, weight = study.examples.outcome[rows], study.examples.weight[rows]
    if study.classes:
        return tally(outcome.astype(np.int64), weight, study.classes)
    amounts = outcome * study.unit
    return np.array([weight.sum(), (weight * amounts).sum(), (weight * amounts**2).sum()])


def _with_imagined_rows(study: Study) -> tuple[Bytes, Floats, Floats]:
    """Codes, weights and the teacher's values. A small table is filled out with rows that each mix
    two real ones of similar score, so that the tree learns the teacher and not the sample."""
    (codes, _, weight), scores = study.examples, study.scores
    if (copies := min(_MOST_COPIES, _ROWS_TO_FILL_TO // len(codes) - 1)) > 0:
        rng, order = np.random.default_rng(0), np.argsort(scores[0], kind="stable")
        places, reach = np.tile(np.arange(len(codes)), copies), len(codes) // 50
        partners = (places + rng.integers(-reach, reach + 1, len(places))).clip(0, len(codes) - 1)
        borrowed = rng.random((len(places), codes.shape[1])) < 0.3
        mixed = np.where(borrowed, codes[order[partners]], codes[order[places]])
        codes, scores = np.vstack([codes, mixed]), np.hstack([scores, study.scores_for(mixed)])
        weight = np.append(weight, weight[order[places]]) / (copies + 1)
    return codes, weight, estimates_from(scores, study.classes)[:, -1]


class _Planner:
    def __init__(self, study: Study, scoring: Scoring, max_leaves: int, max_depth: int) -> None:
        self.codes, self.weight, self.taught = _with_imagined_rows(study)
        self.coding, self.real_weight, taught = study.coding, study.examples.weight, self.taught
        self.max_leaves, self.max_depth = max_leaves, max_depth
        self.pulls = self.weight * (taught - np.average(taught, weights=self.weight))
        self.grower = Grower(self.codes, self.coding, max_leaves)
        self.grower.pairs[:, 0], self.grower.pairs[:, 1] = self.pulls, self.weight
        self.floor = _PRICE_OF_A_LEAF * study.noise + 1e-7 * float(self.weight.sum() * taught.var())
        self.terms = Terms(
            scoring.min_leaf,
            0.0,
            scoring.min_category,
            0.5 * study.noise,
            scoring.rounding,
        )
        first, second = np.indices((max_leaves, max_leaves))
        self._others = np.where(second < first, first - 1 - second, max_leaves)
        """By a split's leaves and its first child's, from 0: its second's, or past the end."""

    def real(self, rows: Indices) -> Indices:
        return rows[: np.searchsorted(rows, np.uint32(len(self.real_weight)))]

    def node(self, rows: Indices, depth: int, leaves: int) -> _Node:
        """With the worth of a greedy subtree of up to this many leaves."""
        bounds = Bounds(min(leaves, self.max_leaves), self.max_depth - depth, self.floor / 4)
        tree = self.grower.grow(self.terms, bounds, rows)
        children, gains = tree.links[:, CHILD], np.zeros(self.max_leaves)
        gains[(children[children > 0] + 1) // 2] = tree.sums[children > 0, GAIN] - self.floor
        return _Node(rows, depth, np.maximum.accumulate(gains.cumsum()))

    def look_into(self, node: _Node, leaves: int) -> bool:
        """Try other splits at the first untried nodes of the best subtree. Were there any?"""
        if leaves < 3 or not node.worth[leaves - 1]:
            return False
        found = node.splits is None
        if (best := self.best(node, leaves)) and not found:
            found = any(list(map(self.look_into, best[0].sides, best[1], strict=False)))
        if found and node.splits:
            node.worth = np.max([self._table(one) for one in node.splits], axis=(0, 2)).clip(0)
        return found

    def best(self, node: _Node, leaves: int) -> tuple[_Split, tuple[int, int]] | None:
        """The best split for this many leaves, with its children's, if any is worth making."""
        if node.splits is None and node.worth[leaves - 1]:
            node.splits = list(self._candidates(node, leaves))
        if not node.splits or leaves < 2:
            return None
        worth = np.array([self._table(split, leaves - 1) for split in node.splits])
        split, first = divmod(int(worth.argmax()), self.max_leaves)
        return (node.splits[split], (first + 1, leaves - 1 - first)) if worth.max() > 0 else None

    def _table(self, split: _Split, totals: int | slice = slice(None)) -> Floats:
        first, second = (side.worth for side in split.sides)
        others = np.append(second, -np.inf)[self._others[totals]]
        return np.asarray(split.gain - self.floor + first + others)

    def settled(self, split: _Split) -> Bytes:
        """Codes that the node has not seen join its rare categories, or else its heavier side."""
        rows, mask = (
            np.concatenate([self.real(side.rows) for side in split.sides]),
            split.mask.copy(),
        )
        seen = tally(self.codes[rows, split.column], self.real_weight[rows], len(mask))
        rare = (seen > 0) & (seen < self.terms.min_category) & self.coding.is_category[split.column]
        usual = mask[rare.argmax()] if rare.any() else 2 * (seen * mask).sum() >= seen.sum()
        unseen = seen == 0
        unseen[1:] &= self.coding.is_category[split.column]
        mask[unseen] = usual
        return mask

    def _candidates(self, node: _Node, leaves: int) -> Iterator[_Split]:
        """More of them where more leaves hang on the choice."""
        inside = np.zeros(len(self.codes), bool)
        inside[node.rows] = True
        [gains], [masks] = offers(
            self.codes, self.grower.pairs, as_bits(inside)[None], self.grower.layout, self.terms
        )
        columns = 1 if leaves < 3 else min(_COLUMNS_TRIED, leaves)
        for place, column in enumerate(np.argsort(-gains, kind="stable")[:columns].tolist()):
            if not gains[column]:
                return
            codes, tried = self.codes[node.rows, column], [masks[column]]
            if not self.coding.is_category[column] and place < min(
                _COLUMNS_CUT_ELSEWHERE, leaves // 2 + (leaves > 3) if leaves > 2 else 0
            ):
                tried += self._quartile_masks(column, codes, masks[column])
            for mask in tried:
                if split := self._split(node, leaves, column, mask, mask[codes] > 0):
                    yield split._replace(
                        gain=split.gain
                        - _PRICE_OF_A_DETOUR * self.floor * (mask is not tried[0] or place > 0)
                    )

    def _quartile_masks(self, column: int, codes: Bytes, best: Bytes) -> list[Bytes]:
        """At the roundest cut near each quartile."""
        shares = np.bincount(codes, minlength=self.coding.sizes[column])[1:].cumsum() / len(codes)
        digits, every = (
            self.coding.digits[self.coding.starts[column] + 1 :][: len(shares) - 1],
            np.arange(len(best)),
        )
        lasts = {
            1 + int(np.argmin(abs(shares[:-1] - q) + 0.03 * digits))
            for q in (0.25, 0.5, 0.75)
            if len(digits)
        }
        return [
            np.where(every > 0, every <= last, best[0]).astype(np.uint8)
            for last in sorted(lasts - {int(best[1:].sum())})
        ]

    def _split(
        self, node: _Node, leaves: int, column: int, mask: Bytes, is_left: np.ndarray
    ) -> _Split | None:
        left, right = node.rows[is_left], node.rows[~is_left]
        a, b = float(self.weight[left].sum()), float(self.weight[right].sum())
        real = min(self.real_weight[self.real(side)].sum() for side in (left, right))
        if real < self.terms.min_rows * (1 - 1e-9):
            return None
        gap, depth = self.pulls[left].sum() / a - self.pulls[right].sum() / b, node.depth + 1
        sides = self.node(left, depth, leaves), self.node(right, depth, leaves)
        return _Split(column, mask, sides, float(gap**2 * a * b / (a + b)))

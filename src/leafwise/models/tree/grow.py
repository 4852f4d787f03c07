"""Growing a tree greedily, a whole batch of nodes to each pass over the rows."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from leafwise.engine.counts import Families, batch_size, count_nodes, node_sums
from leafwise.engine.jit import Flags, Floats, Ints
from leafwise.engine.rows import Rows, weight_of
from leafwise.engine.scorer import NO_SPLIT, impurity, is_mixed
from leafwise.engine.search import Search
from leafwise.engine.splits import Splits, starts_of
from leafwise.threads import spans


@dataclass(frozen=True)
class Grown:
    splits: Splits
    sums: Floats
    """For each node."""
    gains: Floats
    """For each split."""

    def subtree(self, kept: Flags) -> Grown:
        splits, nodes = self.splits.subtree(kept)
        return Grown(splits, self.sums[nodes], self.gains[kept])


class Limits(NamedTuple):
    max_depth: int | None = None
    max_leaves: int | None = None
    purity: float | None = None
    """A node is not split once its commonest class has this share."""
    min_gain: float = 0.0
    """For each of the node's rows."""


class Fixed(NamedTuple):
    """Splits that stay, whatever is grown beneath them or pruned."""

    splits: Splits = Splits.none()
    open: Ints | None = None
    """The leaves that may grow; None for all."""

    @property
    def leaves(self) -> int:
        return self.splits.node_count - len(self.splits.node)


def grow(rows: Rows, search: Search, limits: Limits, fixed: Fixed | None = None) -> Grown:
    """With `max_leaves`, the tree that always takes the largest gain next."""
    fixed, scoring, max_leaves = fixed or Fixed(), search.scoring, limits.max_leaves
    search = replace(search, scoring=scoring._replace(winners_only=True))
    sums = node_sums(rows, fixed.splits)
    # Each fixed split is credited with more than all others can gain, so that it is always kept.
    credit = 2 * float(impurity(sums[0], scoring.criterion)) + 1
    tree = Grown(fixed.splits, sums, np.full(len(fixed.splits.node), credit))

    def can_split(sums: Floats) -> Flags:
        weight = weight_of(sums, rows.classes)
        wanted = (weight >= 2 * scoring.min_leaf * (1 - 1e-9)) & is_mixed(sums, rows.classes)
        if limits.purity is not None:
            wanted &= sums.max(axis=1) < limits.purity * weight * (1 - 1e-12)
        return wanted

    batches: list[tuple[int, Ints, Families | None]] = [
        (depth, nodes, None) for depth, nodes in _open_leaves(fixed, batch_size(rows))
    ]
    while batches:
        depth, nodes, families = batches.pop()
        wanted = np.flatnonzero(can_split(tree.sums[nodes]))
        if (limits.max_depth is not None and depth >= limits.max_depth) or not len(wanted):
            continue
        counts, sums = count_nodes(rows, tree.splits, nodes, families), tree.sums[nodes[wanted]]
        merits = search.all_merits(counts, wanted)
        ranks = search.ranks(merits, sums)
        columns = ranks.argmax(axis=1)
        gains, worthwhile = merits[np.arange(len(wanted)), columns, 0], ranks.max(axis=1) > NO_SPLIT
        if limits.min_gain:
            worthwhile &= gains >= limits.min_gain * weight_of(sums, rows.classes)
        if not len(parents := wanted[worthwhile]):
            continue
        table = counts.table(parents, columns[worthwhile])
        splits, sums = replace(search, scoring=scoring).splits(table, nodes[parents])
        children = len(tree.sums) + np.arange(len(sums))
        tree = Grown(
            tree.splits.plus(splits),
            np.concatenate([tree.sums, sums]),
            np.concatenate([tree.gains, gains[worthwhile]]),
        )
        # Only families with a child that may split are worth counting.
        alive = np.logical_or.reduceat(can_split(sums), starts_of(splits.width))
        if max_leaves is not None:
            alive &= best_first(tree, max_leaves)[-len(parents) :]
        batch = starts_of(splits.width * alive) // batch_size(rows)
        for number in np.unique(batch[alive]):
            family = alive & (batch == number)
            members = np.repeat(family, splits.width)
            weights = weight_of(sums[members], rows.classes)
            origin = Families(counts, parents[family], splits.width[family], weights)
            batches.append((depth + 1, children[members], origin))
    return tree if max_leaves is None else tree.subtree(best_first(tree, max_leaves))


def _open_leaves(fixed: Fixed, most: int) -> Iterator[tuple[int, Ints]]:
    """In batches of one depth."""
    if not len(fixed.splits.node):
        yield 0, np.zeros(1, np.int64)
        return
    leaves = np.flatnonzero(fixed.splits.split_of < 0) if fixed.open is None else fixed.open
    depths = fixed.splits.depth[leaves]
    for depth in np.unique(depths).tolist():
        level = leaves[depths == depth]
        yield from ((depth, level[part]) for part in spans(len(level), most))


def best_first(tree: Grown, max_leaves: int) -> Flags:
    """Which splits are made if the largest gain on offer is always taken next."""
    split_of = dict(zip(tree.splits.node.tolist(), range(len(tree.gains)), strict=True))
    gains, firsts = tree.gains.tolist(), tree.splits.first_child.tolist()
    widths, kept = tree.splits.width.tolist(), np.zeros(len(gains), bool)
    on_offer, leaves = [(-gains[0], 0)] if gains else [], 1
    while on_offer and leaves < max_leaves:
        _, split = heapq.heappop(on_offer)
        if leaves + widths[split] - 1 <= max_leaves:
            kept[split], leaves = True, leaves + widths[split] - 1
            for child in range(firsts[split], firsts[split] + widths[split]):
                if child in split_of:
                    heapq.heappush(on_offer, (-gains[split_of[child]], split_of[child]))
    return kept

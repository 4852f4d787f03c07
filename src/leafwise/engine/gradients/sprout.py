"""Growing one small tree, the largest gain first.

Each split is two steps: every block divides its rows and counts the lighter child, and then the
counts are added and the next split is chosen. One kernel runs these steps, and hands back to
Python only for a node that is large enough to share among threads.
"""

from copy import copy, deepcopy
from typing import NamedTuple

import numpy as np

from leafwise.engine.gradients.coding import CODES, Bytes, Coding
from leafwise.engine.gradients.division import Layout, Pairs, Terms, divide, fill_histogram
from leafwise.engine.jit import Floats, Indices, Ints, helper, lean_kernel
from leafwise.threads import parallel_map, spans

_ONE_BLOCK_UP_TO, _MOST_BLOCKS = 2**16, 16
_CELLS_WORTH_THREADS = 300_000
# What `Sprout.links` holds for each node, and `_Bench.state` for the whole.
COLUMN, CHILD, DEPTH, _SLOT = range(4)
_NODES, _SPLITTING, _CHANCE = range(3)
PULL, WEIGHT, GAIN, _LEFT_PULL, _LEFT_WEIGHT = range(5)


class Bounds(NamedTuple):
    max_leaves: int
    max_depth: int = 64
    min_gain: float = 0.0
    row_weight: float = 0.0
    """How many rows one stored row stands for; 0 if the pairs' weights count them exactly."""
    column_share: float = 1.0
    """The chance that a column is tried at a node."""


class Sprout(NamedTuple):
    """A node's children are CHILD and the node after it; 0 for a leaf."""

    links: Ints
    sums: Floats
    masks: Bytes
    """Which codes go to the first child."""


class _Bench(NamedTuple):
    codes: Bytes
    by_column: Bytes
    pairs: Pairs
    order: Indices
    spare: Indices
    spans: Ints
    """Indexed [block, node, start or end in `order`]."""
    parts: Floats
    """Each block's histogram."""
    histograms: Floats
    """Each leaf's."""
    keys: Floats
    state: Ints


class Grower:
    """Keeps its room from one tree to the next. The caller writes `pairs` before each."""

    def __init__(self, codes: Bytes, coding: Coding, max_leaves: int, seed: int = 0) -> None:
        rows, nodes, entries = len(codes), 2 * max_leaves - 1, int(coding.starts[-1])
        count = 1 if rows <= _ONE_BLOCK_UP_TO else min(_MOST_BLOCKS, 2 * -(-rows // 2**18))
        self.blocks, self.layout = spans(rows, -(-rows // count)), Layout.of(coding)
        self.pairs: Pairs = np.empty((rows, 2), np.float32)
        self.tree = Sprout(
            np.zeros((nodes, 4), np.int64), np.zeros((nodes, 5)), np.zeros((nodes, CODES), np.uint8)
        )
        self._ends = np.array([(block.start, block.stop) for block in self.blocks], np.uint32)
        self._everyone = np.arange(rows, dtype=np.uint32)
        self._bench = _Bench(
            codes,
            np.ascontiguousarray(codes.T),
            self.pairs,
            np.empty(rows, np.uint32),
            np.empty(rows, np.uint32),
            np.zeros((count, nodes, 2), np.int64),
            np.empty((count, entries, 2)),
            np.empty((max_leaves, entries, 2)),
            np.empty((2, CODES)),
            np.array([0, 0, seed]),
        )

    def twin(self, seed: int) -> Grower:
        """With the same codes and room of its own, to grow at the same time."""
        twin, bench = copy(self), self._bench
        shared = {id(bench.codes): bench.codes, id(bench.by_column): bench.by_column}
        twin._bench, twin.tree = deepcopy((bench, self.tree), shared)
        twin.pairs, twin._bench.state[_CHANCE] = twin._bench.pairs, seed
        return twin

    def grow(self, terms: Terms, bounds: Bounds, rows: Indices | None = None) -> Sprout:
        """On these rows, in rising order, or on all. The next call overwrites the result."""
        bench, rows = self._bench, self._everyone if rows is None else rows
        bench.order[: len(rows)], bench.state[:_CHANCE] = rows, (1, -1)
        given = bench, self.tree, self.layout, terms, bounds
        bench.spans[:, 0] = (
            self._ends if rows is self._everyone else np.searchsorted(rows, self._ends)
        )
        counted = False
        while _grow(counted, *given):
            parallel_map(
                lambda block: _count(block, bench, self.tree, self.layout, bounds),
                range(len(self.blocks)),
            )
            counted = True
        nodes = bench.state[_NODES]
        return Sprout(self.tree.links[:nodes], self.tree.sums[:nodes], self.tree.masks[:nodes])

    def add_leaves(self, values: Floats, scores: Floats) -> None:
        """Add each leaf's value to the scores of the rows that the last tree grew on."""
        order, links = self._bench.order, self.tree.links
        parallel_map(lambda own: _add_leaves(order, own, links, values, scores), self._bench.spans)


@lean_kernel
def _add_leaves(order: Indices, spans: Ints, links: Ints, values: Floats, scores: Floats) -> None:
    for node in range(len(values)):
        if not links[node, CHILD]:
            for row in order[spans[node, 0] : spans[node, 1]]:
                scores[row] += values[node]


@lean_kernel
def _grow(
    counted: bool, bench: _Bench, tree: Sprout, layout: Layout, terms: Terms, bounds: Bounds
) -> bool:
    """True if it has stopped for the caller to count the blocks, and False at the end."""
    while True:
        if not counted:
            rows = _rows_in(bench, max(0, bench.state[_SPLITTING]))
            if len(bench.spans) > 1 and rows * bench.codes.shape[1] > _CELLS_WORTH_THREADS:
                return True
            for block in range(len(bench.spans)):
                _count(block, bench, tree, layout, bounds)
        if not _choose(bench, tree, layout, terms, bounds):
            return False
        counted = False


@helper
def _rows_in(bench: _Bench, node: int) -> int:
    rows = 0
    for block in range(len(bench.spans)):
        rows += bench.spans[block, node, 1] - bench.spans[block, node, 0]
    return rows


@helper
def _lighter(tree: Sprout, node: int) -> int:
    return int(
        tree.links[node, CHILD] + (2 * tree.sums[node, _LEFT_WEIGHT] > tree.sums[node, WEIGHT])
    )


@lean_kernel
def _count(block: int, bench: _Bench, tree: Sprout, layout: Layout, bounds: Bounds) -> None:
    node, spans, counted = bench.state[_SPLITTING], bench.spans[block], 0
    if node >= 0:
        start, end, child = spans[node, 0], spans[node, 1], tree.links[node, CHILD]
        rows, spare = bench.order[start:end], bench.spare[start:end]
        mask, codes = tree.masks[node], bench.by_column[tree.links[node, COLUMN]]
        left = right = np.uint64(0)
        for i in range(len(rows)):  # No branching on the data.
            row = rows[i]
            rows[left] = spare[right] = row
            goes_left = np.uint64(mask[codes[row]])
            left, right = left + goes_left, right + (np.uint64(1) - goes_left)
        for i in range(right):
            rows[left + np.uint64(i)] = spare[i]
        spans[child, 0], spans[child + 1, 1], counted = start, end, _lighter(tree, node)
        spans[child, 1] = spans[child + 1, 0] = start + np.int64(left)
    if bench.state[_NODES] < 2 * bounds.max_leaves - 1 or node < 0:
        rows = bench.order[spans[counted, 0] : spans[counted, 1]]
        fill_histogram(bench.codes, bench.pairs, rows, layout.starts, bench.parts[block])


@lean_kernel
def _choose(bench: _Bench, tree: Sprout, layout: Layout, terms: Terms, bounds: Bounds) -> bool:
    """Find the best splits of the new leaves, and start on the best of all. False at the end."""
    links, sums, state = tree.links, tree.sums, bench.state
    parent, nodes = state[_SPLITTING], state[_NODES]
    if parent >= 0 and nodes >= 2 * bounds.max_leaves - 1:
        return False
    light = _lighter(tree, parent) if parent >= 0 else 0
    own, links[light, _SLOT] = bench.histograms[nodes // 2], nodes // 2
    for block in range(len(bench.parts)):
        part = bench.parts[block]
        for entry in range(len(own)):
            for side in range(2):
                own[entry, side] = part[entry, side] + (own[entry, side] if block else 0.0)
    if parent >= 0:  # The heavier child is its parent less its sibling.
        links[2 * nodes - 3 - light, _SLOT], rest = (
            links[parent, _SLOT],
            bench.histograms[links[parent, _SLOT]],
        )
        for entry in range(len(own)):
            for side in range(2):
                rest[entry, side] -= own[entry, side]
    else:
        links[0, CHILD] = links[0, DEPTH] = 0
        sums[0, PULL] = sums[0, WEIGHT] = 0.0
        for entry in range(layout.starts[1]):
            sums[0, PULL], sums[0, WEIGHT] = (
                sums[0, PULL] + own[entry, 0],
                sums[0, WEIGHT] + own[entry, 1],
            )
    for node in range(max(0, nodes - 2), nodes):
        _find_split(node, bench, tree, layout, terms, bounds)
    best = -1
    for node in range(nodes if bounds.max_leaves > 1 else 0):
        if not links[node, CHILD] and sums[node, GAIN] > (sums[best, GAIN] if best >= 0 else 0.0):
            best = node
    if best < 0:
        return False
    links[best, CHILD], state[_SPLITTING], state[_NODES] = nodes, best, nodes + 2
    for child in range(nodes, nodes + 2):
        links[child, CHILD], links[child, DEPTH] = 0, links[best, DEPTH] + 1
    sums[nodes, PULL], sums[nodes, WEIGHT] = sums[best, _LEFT_PULL], sums[best, _LEFT_WEIGHT]
    for at in (PULL, WEIGHT):
        sums[nodes + 1, at] = sums[best, at] - sums[nodes, at]
    return True


@helper
def _find_split(
    node: int, bench: _Bench, tree: Sprout, layout: Layout, terms: Terms, bounds: Bounds
) -> None:
    sums, rows = tree.sums[node], _rows_in(bench, node)
    rows_per_weight = rows * bounds.row_weight / sums[WEIGHT] if bounds.row_weight else 1.0
    sums[GAIN], histogram = 0.0, bench.histograms[tree.links[node, _SLOT]]
    if (
        tree.links[node, DEPTH] >= bounds.max_depth
        or not sums[WEIGHT] * rows_per_weight >= 1.999 * terms.min_rows
    ):
        return
    for column in range(len(layout.is_category)):
        bench.state[_CHANCE] = chance = (bench.state[_CHANCE] * 1_103_515_245 + 12_345) & (
            2**31 - 1
        )
        if chance < bounds.column_share * 2**31:
            bar, mask = max(sums[GAIN], bounds.min_gain), tree.masks[node]
            gain, pull, weight = divide(
                histogram, column, layout, terms, rows_per_weight, bar, bench.keys, mask
            )
            if gain:
                sums[GAIN], sums[_LEFT_PULL], sums[_LEFT_WEIGHT] = gain, pull, weight
                tree.links[node, COLUMN] = column

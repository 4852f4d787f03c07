"""A tree's splits as flat arrays, and sending rows down them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.bins import Bins
from leafwise.engine.jit import Flags, Floats, Indices, Ints, helper, kernel
from leafwise.engine.rows import Block
from leafwise.engine.values import BLANK
from leafwise.threads import parallel_map, spans

_CACHE_SIZED = 2**18


class Splits(NamedTuple):
    """Node 0 is the root. Each split adds its children as the next nodes, so a tree only grows."""

    node: Ints
    column: Ints
    width: Ints
    """The number of branches."""
    blank: Ints
    """The branch that a blank takes."""
    by_category: Flags
    test_size: Ints
    tests: Floats
    """End to end, each split's rising cuts. For categories: the default branch, then the code and
    the branch of each category that goes elsewhere, by rising code."""

    @classmethod
    def none(cls) -> Splits:
        whole = np.empty(0, np.int64)
        return cls(whole, whole, whole, whole, np.empty(0, bool), whole, np.empty(0))

    @property
    def node_count(self) -> int:
        return 1 + int(self.width.sum())

    @property
    def first_child(self) -> Ints:
        return 1 + starts_of(self.width)

    @property
    def parent(self) -> Ints:
        """Each node's parent; -1 for the root."""
        return np.append(-1, np.repeat(self.node, self.width))

    @property
    def split_of(self) -> Ints:
        """Each node's split; -1 for a leaf."""
        split_of = np.full(self.node_count, -1)
        split_of[self.node] = np.arange(len(self.node))
        return split_of

    @property
    def tests_by_split(self) -> list[Floats]:
        return np.split(self.tests, starts_of(self.test_size)[1:])

    @property
    def depth(self) -> Ints:
        """Of each node."""
        return _depths(self.parent)

    def sum_leaves(self, values: Floats) -> Floats:
        """For each node, the total of the values of the leaves beneath it."""
        totals = values.astype(np.float64)
        totals[self.node] = 0
        _add_to_parents(self.parent, totals)
        return totals

    def relinked(self, split_of: Ints) -> tuple[Splits, Ints]:
        """The tree in which each node has this split, or none, and each node's old number."""
        nodes = _reached(split_of, self.first_child, self.width)
        inner = np.flatnonzero(split_of[nodes] >= 0)
        chosen = split_of[nodes[inner]]
        sizes = self.test_size[chosen]
        shifts = np.repeat(starts_of(self.test_size)[chosen] - starts_of(sizes), sizes)
        fields = (field[chosen] for field in self[1:-1])
        return Splits._make((inner, *fields, self.tests[np.arange(len(shifts)) + shifts])), nodes

    def plus(self, more: Splits) -> Splits:
        return Splits._make(map(np.concatenate, zip(self, more, strict=True)))

    def subtree(self, kept: Flags) -> tuple[Splits, Ints]:
        """Only the kept splits, whose parents must be kept too, and each node's old number."""
        nodes = np.flatnonzero(np.append(True, np.repeat(kept, self.width)))
        fields = (field[kept] for field in self[1:-1])
        tests = self.tests[np.repeat(kept, self.test_size)]
        return Splits._make((np.searchsorted(nodes, self.node[kept]), *fields, tests)), nodes


def starts_of(sizes: Ints) -> Ints:
    return np.cumsum(sizes) - sizes


@kernel
def _depths(parent: Ints) -> Ints:
    depths = np.zeros_like(parent)
    for node in range(1, len(parent)):
        depths[node] = depths[parent[node]] + 1
    return depths


@kernel
def _add_to_parents(parent: Ints, totals: Floats) -> None:
    for node in range(len(parent) - 1, 0, -1):
        totals[parent[node]] += totals[node]


@kernel
def _reached(split_of: Ints, first_child: Ints, width: Ints) -> Ints:
    nodes, done, count = np.zeros_like(split_of), 0, 1
    while done < count:
        split, done = split_of[nodes[done]], done + 1
        for branch in range(width[split] if split >= 0 else 0):
            nodes[count], count = first_child[split] + branch, count + 1
    return nodes[:count]


@dataclass(eq=False)
class Partition:
    """A block's rows, ordered so that each node's lie together."""

    splits: Splits
    order: Indices
    spans: Ints
    """Each node's start and end in `order`."""


def partition_of(block: Block, bins: Bins, splits: Splits) -> Partition:
    """Where the block's rows stand under these splits. Only splits new to the block cost time."""
    known: Partition | None = block.cache.get("partition")
    if known is not None and known.splits is splits:
        return known
    if known is None or not all(map(_starts_with, splits, known.splits, strict=False)):
        known = Partition(Splits.none(), block.members.copy(), np.array([[0, len(block.members)]]))
    node_spans = np.empty((splits.node_count, 2), np.int64)
    node_spans[: len(known.spans)] = known.spans
    done = len(known.splits.node)
    _divide(block.codes, bins.starts, bins.tops, splits, done, known.order, node_spans)
    block.cache["partition"] = partition = Partition(splits, known.order, node_spans)
    return partition


def _starts_with(whole: Any, part: Any) -> bool:
    return bool(whole[: len(part)].tobytes() == part.tobytes())


def find_leaves(splits: Splits, arrays: Sequence[NDArray[Any]], rows: int) -> Indices:
    """The leaf node of each row. `arrays` holds the values of the columns that are split on."""
    leaves = np.empty(rows, np.uint32)
    local = splits._replace(column=np.unique(splits.column, return_inverse=True)[1])
    leaf_nodes = np.delete(np.arange(splits.node_count), splits.node)

    def route(tile: slice) -> None:
        size = tile.stop - tile.start
        values = np.empty((max(2, len(arrays)), size + 1))  # Padded, for one layout always.
        for column, array in enumerate(arrays):
            values[column, :size] = array[tile]
        order, node_spans = (
            np.arange(size, dtype=np.uint32),
            np.empty((splits.node_count, 2), np.int64),
        )
        node_spans[0] = 0, size
        _divide(values.T, None, None, local, 0, order, node_spans)
        _label(order, node_spans, leaf_nodes, leaves[tile])

    parallel_map(route, spans(rows, max(2**13, _CACHE_SIZED // max(1, len(arrays)))))
    return leaves


@kernel
def _label(order: Indices, node_spans: Ints, nodes: Ints, labels: Indices) -> None:
    for node in nodes:
        for row in order[node_spans[node, 0] : node_spans[node, 1]]:
            labels[row] = node


@kernel
def _divide(
    cells: NDArray[Any],
    bin_starts: Ints | None,
    bin_tops: Floats | None,
    splits: Splits,
    done: int,
    order: Indices,
    node_spans: Ints,
) -> None:
    """Apply the splits after the first `done`. Cells are values, or codes if bins are given."""
    branches, spare = np.empty_like(order), np.empty_like(order)
    child, test, routes, last = 1, 0, np.empty(0, np.int64), 0
    for s in range(len(splits.node)):
        width, column, blank = splits.width[s], splits.column[s], splits.blank[s]
        tests = splits.tests[test : test + splits.test_size[s]]
        child, test = child + width, test + len(tests)
        if s < done:
            continue
        start, end = node_spans[splits.node[s], 0], node_spans[splits.node[s], 1]
        rows, by_category = order[start:end], splits.by_category[s]
        if by_category and len(rows):
            routes = _route_table(tests, blank)
            last = len(routes) - 1
        if bin_tops is not None:
            tops = bin_tops[bin_starts[column] :]  # type: ignore[index]
        for i in range(len(rows)):
            cell = cells[rows[i], column]
            value = cell if bin_tops is None else tops[cell]
            if by_category:
                branch = routes[np.uint32(min(value, last))]
            else:
                branch = int(value > tests[0])
                for cut in range(1, len(tests)):
                    branch += int(value > tests[cut])
                branch = branch if value == value else blank
            branches[i] = branch
        _gather(rows, branches, spare, start, node_spans[child - width : child])


@kernel
def _route_table(tests: Floats, blank: int) -> Ints:
    """The branch of each code up to the last listed, then that of all higher codes."""
    routes = np.full(int(tests[-2]) + 2 if len(tests) > 1 else 2, int(tests[0]))
    routes[BLANK] = blank
    for pair in range(1, len(tests), 2):
        routes[int(tests[pair])] = tests[pair + 1]
    return routes


@helper
def _gather(rows: Indices, branches: Indices, spare: Indices, start: int, out: Ints) -> None:
    """Sort rows by branch, keeping their order within each, and note each branch's span."""
    if len(out) == 2:  # No branching on the data, which a processor could not predict.
        left = right = np.uint64(0)
        for i in range(len(rows)):
            rows[left] = spare[right] = rows[i]
            right += np.uint64(branches[i])
            left += np.uint64(branches[i] == 0)
        for i in range(right):
            rows[left + np.uint64(i)] = spare[i]
        out[0, 0], out[1, 1] = start, start + len(rows)
        out[0, 1] = out[1, 0] = start + np.int64(left)
        return
    out[:, 1] = 0
    for i in range(len(rows)):
        out[branches[i], 1] += 1
        spare[i] = rows[i]
    end = start
    for branch in range(len(out)):
        size = out[branch, 1]
        out[branch, 0] = out[branch, 1] = end
        end += size
    for i in range(len(rows)):
        rows[out[branches[i], 1] - start] = spare[i]
        out[branches[i], 1] += 1

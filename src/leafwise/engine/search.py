"""Finding each node's best split, from its counts."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from leafwise.engine.bins import Bins
from leafwise.engine.counts import CountTable, NodeCounts
from leafwise.engine.cuts import DECIMAL, WHOLE, significant_digits
from leafwise.engine.jit import Floats, Ints, kernel
from leafwise.engine.scorer import (
    NO_SPLIT,
    TIE,
    VARIANCE,
    Divisions,
    Scoring,
    best_divisions,
    impurity,
)
from leafwise.engine.splits import Splits, starts_of
from leafwise.engine.values import BLANK, OTHER
from leafwise.threads import parallel_map

_CACHE_SIZED = 2**16


@dataclass(frozen=True)
class Search:
    """The split with the most gain wins. Textbook algorithms change parts of this."""

    bins: Bins
    scoring: Scoring

    def merits(self, table: CountTable) -> Floats:
        """For each cell, its best split's gain, and then any other figures that `ranks` needs."""
        return best_divisions(table, self.bins.is_category, self.scoring).gain[:, None]

    def ranks(self, merits: Floats, sums: Floats) -> Floats:
        """Indexed [node, column]. The highest wins, and NO_SPLIT rules a column out."""
        gains, tie = merits[..., 0], TIE * impurity(sums, self.scoring.criterion)[:, None]
        # Classes may be split for no gain, since that can uncover an interaction.
        worthwhile = gains > (tie if self.scoring.criterion == VARIANCE else -tie)
        best = gains.max(axis=1, keepdims=True)
        return np.where(worthwhile, np.where(gains >= best - tie, best, gains), NO_SPLIT)

    def splits(self, table: CountTable, nodes: Ints) -> tuple[Splits, Floats]:
        """Each cell's best split, as a split of the node given for it, and the children's sums."""
        bins, scoring = self.bins, self.scoring
        divisions = best_divisions(table, bins.is_category, scoring)
        if scoring.rounding:
            tolls = _rounding_tolls(table, bins, scoring.rounding * divisions.gain.clip(0))
            divisions = best_divisions(table, bins.is_category, scoring, tolls)
        return as_splits(table, divisions, nodes, self)

    def place(self, columns: Ints, below: Ints, above: Ints) -> Floats:
        """Where to cut between the codes of two neighbouring values in a node."""
        return self.bins.cuts(columns, below, above)

    def all_merits(self, counts: NodeCounts, nodes: Ints) -> Floats:
        """Indexed [node, column, figure]."""
        width = len(self.bins.sizes)
        cell_nodes, cell_columns = np.repeat(nodes, width), np.tile(np.arange(width), len(nodes))
        piece = np.cumsum(counts.entries(cell_nodes, cell_columns)) // _CACHE_SIZED
        bounds = [0, *(np.flatnonzero(np.diff(piece)) + 1).tolist(), len(piece)]

        def of_cells(cells: slice) -> Floats:
            return self.merits(counts.table(cell_nodes[cells], cell_columns[cells]))

        pieces = parallel_map(of_cells, (slice(*ends) for ends in pairwise(bounds)))
        return np.concatenate(pieces).reshape(len(nodes), width, -1)


def as_splits(
    table: CountTable, divisions: Divisions, nodes: Ints, search: Search
) -> tuple[Splits, Floats]:
    """Blanks and categories that a node has not seen take its heaviest branch."""
    bins, scoring = search.bins, search.scoring
    columns, by_category = table.column, bins.is_category[table.column]
    width = np.maximum.reduceat(divisions.branch, table.starts[:-1]) + 1
    blank, test_size = np.empty((2, len(nodes)), np.int64)
    tests = np.empty(len(nodes) + 2 * np.diff(table.starts)[by_category].sum())
    splits = Splits(nodes, columns, width, blank, by_category, test_size, tests)
    sums, gaps = np.zeros((width.sum(), table.sums.shape[1])), np.zeros((2, len(nodes)), np.int64)
    _describe(table, divisions, scoring.criterion == VARIANCE, splits, sums, gaps)
    below, above = gaps[:, ~by_category]
    cuts = search.place(columns[~by_category], below, np.maximum(below, above))
    tests[starts_of(test_size)[~by_category]] = np.where(above == BLANK, np.inf, cuts)
    return splits._replace(tests=tests[: test_size.sum()]), sums


def _rounding_tolls(table: CountTable, bins: Bins, per_digit: Floats) -> Floats:
    """What the digits cost of a cut just above each entry."""
    cell = table.cells
    columns, codes = table.column[cell], table.codes[: len(cell)]
    gap = np.append((cell[1:] == cell[:-1]) & (codes[:-1] != BLANK), False)
    gap &= np.isin(bins.grains, (DECIMAL, WHOLE))[columns]
    tolls = np.zeros(len(cell))
    cuts = bins.cuts(columns[gap], codes[gap], codes[1:][gap[:-1]])
    tolls[gap] = per_digit[cell[gap]] * significant_digits(cuts)
    return tolls


@kernel
def _describe(
    table: CountTable, divisions: Divisions, numeric: bool, splits: Splits, sums: Floats, gaps: Ints
) -> None:
    """Fill in the children's sums, the routes, and the codes on both sides of each cut."""
    child = test = 0
    for cell in range(len(table.column)):
        start, end = table.starts[cell], table.starts[cell + 1]
        for entry in range(start, end):
            for k in range(sums.shape[1]):
                sums[child + divisions.branch[entry], k] += table.sums[entry, k]
        default, heaviest = divisions.other[cell], 0.0
        for branch in range(splits.width[cell] if default < 0 else 0):
            weight = 0.0
            for k in range(1 if numeric else sums.shape[1]):
                weight += sums[child + branch, k]
            if weight > heaviest * (1 + 1e-9):
                default, heaviest = branch, weight
        has_blank, size = table.codes[start] == BLANK, 1
        if splits.by_category[cell]:
            if table.codes[start + has_blank] == OTHER:
                default = divisions.branch[start + has_blank]
            splits.tests[test] = default
            for entry in range(start + has_blank, end):
                if divisions.branch[entry] != default:
                    splits.tests[test + size] = table.codes[entry]
                    splits.tests[test + size + 1] = divisions.branch[entry]
                    size += 2
        else:
            for entry in range(start + has_blank, end):
                if divisions.branch[entry] == 0 or gaps[1, cell] == BLANK:
                    gaps[divisions.branch[entry], cell] = table.codes[entry]
        splits.blank[cell] = divisions.branch[start] if has_blank else default
        splits.test_size[cell] = size
        child, test = child + splits.width[cell], test + size

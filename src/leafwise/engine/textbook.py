"""How ID3 and C4.5 choose a split. Both give every category a branch, even one with no rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from leafwise.engine.counts import CountTable, count_nodes
from leafwise.engine.cuts import CATEGORY
from leafwise.engine.intervals import mdl_boundaries
from leafwise.engine.jit import Flags, Floats, Ints, kernel
from leafwise.engine.rows import Rows
from leafwise.engine.scorer import NO_SPLIT, TIE, Divisions, Scoring, best_divisions, impurity
from leafwise.engine.search import Search, as_splits
from leafwise.engine.splits import Splits, starts_of
from leafwise.engine.values import BLANK, FIRST_CATEGORY

MOST_BRANCHES = 2**16
_MOST_PADDED = 64
"""A column with more categories has branches only for those in the node."""
_MANY_VALUES = 0.3
"""C4.5 leaves a column out of the average gain if it has this many categories for each row."""


@dataclass(frozen=True)
class TextbookSearch(Search):
    is_padded: Flags
    """The columns whose values all get a branch. Any that a fixed split limits must not."""


@dataclass(frozen=True)
class IntervalSearch(TextbookSearch):
    """ID3's. Numbers are cut into intervals once, on all the rows, and are then categories."""

    code_of: Ints
    """For every bin, the category that it stands for. Blank numbers follow the last interval."""
    cuts: dict[int, Floats]

    @classmethod
    def on(cls, rows: Rows, scoring: Scoring, is_padded: Flags) -> Self:
        bins, root, cuts = rows.bins, np.zeros(1, np.int64), {}
        counts = count_nodes(rows, Splits.none(), root)
        code_of = np.arange(bins.starts[-1]) - np.repeat(bins.starts[:-1], bins.sizes)
        for column in np.flatnonzero(~bins.is_category).tolist():
            table = counts.table(root, root + column)
            known = slice(int(table.codes[0] == BLANK), table.starts[1])
            codes = table.codes[known]
            # Where no cut pays for itself alone, the best may yet matter beneath another split.
            firsts = mdl_boundaries(table.sums[known], rows.classes, at_least_one=True)
            firsts_in_order = np.sort(np.array(firsts[: _MOST_PADDED - 2], np.int64))
            below, above = codes[firsts_in_order - 1], codes[firsts_in_order]
            cuts[column] = bins.cuts(np.full(len(below), column), below, above)
            own = slice(bins.starts[column], bins.starts[column + 1])
            code_of[own] = FIRST_CATEGORY + np.searchsorted(cuts[column], bins.tops[own])
            code_of[own.start] += 1
        return cls(bins, scoring, is_padded, code_of, cuts)

    def merits(self, table: CountTable) -> Floats:
        every = np.ones_like(self.bins.is_category)
        return best_divisions(self._grouped(table), every, self.scoring).gain[:, None]

    def ranks(self, merits: Floats, sums: Floats) -> Floats:
        useful = merits[..., 0] > TIE * impurity(sums, self.scoring.criterion)[:, None]
        return np.where(useful, super().ranks(merits, sums), NO_SPLIT)

    def splits(self, table: CountTable, nodes: Ints) -> tuple[Splits, Floats]:
        sizes = self.bins.sizes - FIRST_CATEGORY
        sizes[list(self.cuts)] = [len(cuts) + 1 for cuts in self.cuts.values()]
        table = _padded(self._grouped(table), sizes * self.is_padded)
        grouped = replace(self.bins, grains=np.full(len(sizes), CATEGORY))
        divisions = best_divisions(table, grouped.is_category, self.scoring)
        splits, sums = as_splits(table, divisions, nodes, Search(grouped, self.scoring))
        tests = splits.tests_by_split
        for split in np.flatnonzero(~self.bins.is_category[splits.column]):
            cuts, width = self.cuts[splits.column[split]], splits.width[split]
            places = table.codes[table.starts[split] : table.starts[split + 1]] - FIRST_CATEGORY
            tests[split] = np.append(cuts, np.inf)[places[:-1]]
            splits.by_category[split], splits.test_size[split] = False, width - 1
            if places[-1] > len(cuts):
                splits.blank[split], tests[split][-1] = width - 1, np.inf
        return splits._replace(tests=np.concatenate(tests)), sums

    def _grouped(self, table: CountTable) -> CountTable:
        cells, end = table.cells, table.starts[-1]
        codes = self.code_of[self.bins.starts[table.column[cells]] + table.codes[:end]]
        return _merged(table.column, cells, codes, table.sums[:end])


@dataclass(frozen=True)
class RatioSearch(TextbookSearch):
    """C4.5's: the highest gain ratio among the splits of at least average gain."""

    all_rows: float

    def merits(self, table: CountTable) -> Floats:
        """The gain, less the bits that name a cut; and the entropy of the branches' sizes."""
        divisions, choices = self._divide(table)
        information = _split_information(table, divisions.gain, divisions.branch)
        gains = divisions.gain - np.log2(choices.clip(1))
        usable = self.bins.is_category[table.column] | (gains > 1e-6 * information)
        return np.column_stack([np.where(usable, gains, NO_SPLIT), information])

    def ranks(self, merits: Floats, sums: Floats) -> Floats:
        gains, information = merits[..., 0], merits[..., 1]
        many = self.bins.is_category & (
            self.bins.sizes - FIRST_CATEGORY >= _MANY_VALUES * self.all_rows
        )
        averaged = (gains > NO_SPLIT) & (~many | many.all())
        totals, counts = np.where(averaged, gains, 0).sum(axis=1), averaged.sum(axis=1)
        bar = np.where(counts > 0, totals / counts.clip(1) - 1e-3 * sums.sum(axis=1), np.inf)
        ratios = gains / np.where(information > 0, information, 1)
        ratios = np.where((gains >= bar[:, None]) & (ratios > 1e-6), ratios, NO_SPLIT)
        best = ratios.max(axis=1, keepdims=True)
        return np.where(ratios >= best - 1e-6, best, ratios)

    def splits(self, table: CountTable, nodes: Ints) -> tuple[Splits, Floats]:
        table = _padded(
            table, (self.bins.sizes - FIRST_CATEGORY) * self.bins.is_category * self.is_padded
        )
        return as_splits(table, self._divide(table)[0], nodes, self)

    def place(self, columns: Ints, below: Ints, above: Ints) -> Floats:
        """Just above the table's last value up to the midpoint. That matters to raised rows."""
        bins, last = self.bins, below.copy()
        for column in np.unique(columns) if bins.exact else ():
            own, values = (
                columns == column,
                bins.tops[bins.starts[column] : bins.starts[column + 1]],
            )
            ends = values[[below[own], above[own]]].clip(-1e308, 1e308)
            last[own] = np.searchsorted(values[1:], ends[0] / 2 + ends[1] / 2, "right")
        last = last.clip(below, np.maximum(below, above - 1))
        return bins.cuts(columns, last, np.minimum(last + 1, above) if bins.exact else above)

    def _divide(self, table: CountTable) -> tuple[Divisions, Floats]:
        tolls, choices = np.zeros(table.starts[-1]), np.zeros(len(table.column))
        _bar_thin_cuts(table, self.bins.is_category, self.scoring.min_leaf, tolls, choices)
        scoring = self.scoring._replace(winners_only=False)
        return best_divisions(table, self.bins.is_category, scoring, tolls), choices


def _merged(columns: Ints, cells: Ints, codes: Ints, sums: Floats) -> CountTable:
    """From entries in any order, adding up those with the same cell and code."""
    keys = cells * 2 * MOST_BRANCHES + codes
    order = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    starts = np.searchsorted(cells[order[firsts]], np.arange(len(columns) + 1))
    return CountTable(columns, starts, codes[order[firsts]], np.add.reduceat(sums[order], firsts))


def _padded(table: CountTable, categories: Ints) -> CountTable:
    """With an entry for each of a column's categories, whether or not it has rows."""
    sizes = np.where(categories <= _MOST_PADDED, categories, 0)[table.column]
    if not sizes.any():
        return table
    cells, end = np.repeat(np.arange(len(sizes)), sizes), table.starts[-1]
    codes = FIRST_CATEGORY + np.arange(len(cells)) - starts_of(sizes)[cells]
    sums = np.vstack([table.sums[:end], np.zeros((len(cells), table.sums.shape[1]))])
    return _merged(
        table.column, np.append(table.cells, cells), np.append(table.codes[:end], codes), sums
    )


@kernel
def _bar_thin_cuts(
    table: CountTable, is_category: Flags, min_leaf: float, tolls: Floats, choices: Floats
) -> None:
    """Each side of a cut needs a tenth of the rows per class, from `min_leaf` up to 25."""
    classes = table.sums.shape[1]
    for cell in range(len(table.column)):
        start, end = table.starts[cell], table.starts[cell + 1]
        if is_category[table.column[cell]] or start == end:
            continue
        start, whole = start + (table.codes[start] == BLANK), 0.0
        for entry in range(start, end):
            for k in range(classes):
                whole += table.sums[entry, k]
            tolls[entry] = whole
        least = max(min_leaf, min(25.0, 0.1 * whole / classes)) - 1e-6
        for entry in range(start, end - 1):
            allowed = min(tolls[entry], whole - tolls[entry]) >= least
            tolls[entry] = 0.0 if allowed else np.inf
            choices[cell] += allowed
        tolls[end - 1] = 0.0


@kernel
def _split_information(table: CountTable, gains: Floats, branch: Ints) -> Floats:
    out, sizes = np.zeros(len(gains)), np.zeros(MOST_BRANCHES)
    for cell in range(len(gains)):
        if gains[cell] == NO_SPLIT:
            continue
        whole, width = 0.0, 0
        for entry in range(table.starts[cell], table.starts[cell + 1]):
            width = max(width, branch[entry] + 1)
            for k in range(table.sums.shape[1]):
                sizes[branch[entry]] += table.sums[entry, k]
                whole += table.sums[entry, k]
        for at in range(width):
            out[cell] += sizes[at] * np.log2(whole / sizes[at]) if sizes[at] else 0.0
            sizes[at] = 0.0
    return out

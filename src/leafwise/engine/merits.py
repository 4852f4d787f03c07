"""What each column alone says about the target, beyond chance, for learners that weigh columns."""

import numpy as np

from leafwise.engine.chance import chance_gain, excess_kurtosis, gain_of
from leafwise.engine.counts import count_nodes
from leafwise.engine.intervals import mdl_boundaries
from leafwise.engine.jit import Floats
from leafwise.engine.rows import Rows
from leafwise.engine.scorer import ENTROPY, VARIANCE
from leafwise.engine.splits import Splits
from leafwise.engine.values import BLANK

_SAMPLE_ROWS = 50_000


def column_merits(rows: Rows) -> Floats:
    """Information gain, or the variance removed. Numbers are cut as the ranking cuts them."""
    root, classes = np.zeros(1, np.int64), rows.classes
    counts, criterion = count_nodes(rows, Splits.none(), root), ENTROPY if classes else VARIANCE
    kurtosis = 0.0 if classes else excess_kurtosis(rows.sample(_SAMPLE_ROWS))

    def merit(column: int) -> float:
        table = counts.table(root, root + column)
        groups = table.sums[: table.starts[1]]
        if not rows.bins.is_category[column]:
            blanks = int(table.codes[0] == BLANK)
            firsts = blanks + np.array([0, *mdl_boundaries(groups[blanks:], classes)])
            groups = np.add.reduceat(groups, np.union1d(0, firsts[firsts < len(groups)]))
        chance = chance_gain(groups, classes, criterion, kurtosis, tries=1)
        return max(0.0, float(gain_of(groups, criterion)) - chance)

    return np.array([merit(column) for column in range(len(rows.bins.sizes))])

"""From a mask over a column's byte codes to the condition that it stands for."""

import numpy as np

from leafwise.engine.gradients.coding import Bytes, Coding
from leafwise.engine.values import BLANK, FIRST_CATEGORY, OTHER
from leafwise.models.conditions import Among, Condition, Range
from leafwise.tables.column import Column


def condition_of(mask: Bytes, coding: Coding, at: int, column: Column) -> Condition:
    """A number's passing codes must be in one run."""
    cuts, kept, blank = coding.cuts[at], coding.kept[at] or (), bool(mask[BLANK])
    if cuts is None:
        listed = (
            code
            for code, passes in zip(kept, mask[FIRST_CATEGORY:], strict=False)
            if passes != mask[OTHER]
        )
        names = tuple(column.categories[code - FIRST_CATEGORY] for code in listed)
        return Condition(column.name, Among(names, bool(mask[OTHER])), blank)
    passing, ends = np.flatnonzero(mask[1 : len(cuts) + 2]), (-np.inf, *cuts, np.inf)
    test = Range.between(ends[passing[0]], ends[passing[-1] + 1]) if len(passing) else None
    return Condition(column.name, test, blank)

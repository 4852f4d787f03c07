"""Histograms of gradients, and the best way to divide one column's.

This is the scorer's squared-error split with a ridge penalty, in a form that allocates nothing, so
that a whole tree can grow inside one kernel.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

from leafwise.engine.distance.lanes import prefetch
from leafwise.engine.gradients.coding import CODES, Bytes, Coding
from leafwise.engine.jit import Flags, Floats, Indices, Ints, helper, lean_kernel

Pairs = NDArray[np.float32]
"""Indexed [row, 0 or 1]: how hard the row pulls its score, and how much it weighs."""
Bits = NDArray[np.uint64]

_AHEAD = 12


class Terms(NamedTuple):
    min_rows: float
    """In a branch."""
    ridge: float = 0.0
    min_category: float = 0.0
    """Categories with fewer rows move as one."""
    noise: float = 0.0
    """What each further category gains by chance."""
    rounding: float = 0.0
    """The share of its gain that a cut gives up for each digit."""
    most_listed: int = CODES
    """The most categories on the side that does not take the rare ones."""


class Layout(NamedTuple):
    starts: Ints
    is_category: Flags
    digits: Floats

    @classmethod
    def of(cls, coding: Coding) -> Layout:
        return cls(coding.starts, coding.is_category, coding.digits)


def _add_pair(_: Any, sums: Any, entry: Any, pull: Any, weight: Any) -> Any:
    """Add both numbers to a row of a two-column array in one step."""

    def build(context: Any, builder: Any, _: Any, given: Any) -> None:
        pair, whole = ir.VectorType(ir.DoubleType(), 2), ir.IntType(32)
        first = builder.bitcast(
            context.make_array(sums)(context, builder, given[0]).data, pair.as_pointer()
        )
        place, both = (
            builder.gep(first, [given[1]]),
            builder.insert_element(pair(None), given[2], whole(0)),
        )
        both = builder.insert_element(both, given[3], whole(1))
        builder.store(builder.fadd(builder.load(place, align=8), both), place, align=8)

    return types.none(sums, types.int64, types.float64, types.float64), build


add_pair = intrinsic(_add_pair)


@lean_kernel
def fill_histogram(codes: Bytes, pairs: Pairs, rows: Indices, starts: Ints, out: Floats) -> None:
    out[:] = 0.0
    width = codes.shape[1]
    for i in range(len(rows)):
        ahead = np.int64(rows[min(i + _AHEAD, len(rows) - 1)])
        prefetch(codes, ahead * width)
        prefetch(codes, ahead * width + width - 1)
        prefetch(pairs, 2 * ahead)
        row = rows[i]
        own, pull, weight = codes[row], pairs[row, 0], pairs[row, 1]
        for column in range(width):
            add_pair(out, starts[column] + own[column], pull, weight)


@lean_kernel
def divide(
    histogram: Floats, column: int, layout: Layout, terms: Terms, rows_per_weight: float,
    bar: float, keys: Floats, mask: Bytes,
) -> tuple[float, float, float]:  # fmt: skip
    """If the gain is above `bar`: it and the sums on the left, with `mask` set for the left codes.

    Otherwise the gain is 0 and `mask` is left alone. `keys` is two rows to work in.
    """
    sums = histogram[layout.starts[column] : layout.starts[column + 1]]
    pull = weight = 0.0
    for code in range(len(sums)):
        pull, weight = pull + sums[code, 0], weight + sums[code, 1]
    least, whole = (
        max(terms.min_rows / rows_per_weight * (1 - 1e-6), 1e-6),
        _score(pull, weight, terms.ridge),
    )
    best, place, left_pull, left_weight, with_blanks = bar, -1, 0.0, 0.0, False
    if layout.is_category[column]:
        units, pooled = _rank_categories(
            sums, pull / weight, terms.min_category / rows_per_weight, keys
        )
        a = b = 0.0
        charge, past_pool, order = terms.noise * max(0, units - 2), False, keys[1]
        for at in range(len(sums) - 1):
            code = int(order[at])
            a, b, past_pool = (
                a + sums[code, 0],
                b + sums[code, 1],
                past_pool or keys[0, code] == pooled,
            )
            listed = len(sums) - 1 - at if past_pool else at + 1
            if (
                not keys[0, int(order[at + 1])] == keys[0, code] == pooled
                and min(b, weight - b) >= least
            ):
                gain = _score(a, b, terms.ridge) + _score(pull - a, weight - b, terms.ridge) - whole
                if gain - charge > best and listed <= terms.most_listed:
                    best, place, left_pull, left_weight = gain - charge, at, a, b
        for at in range(len(sums) if place >= 0 else 0):
            mask[int(order[at])] = at <= place
        return best if place >= 0 else 0.0, left_pull, left_weight
    digits, has_blanks = layout.digits[layout.starts[column] :], sums[0, 1] > 1e-9 * weight
    for blanks_left in range(1 + has_blanks):
        a, b = sums[0, 0] * blanks_left, sums[0, 1] * blanks_left
        for code in range(1, len(sums)):
            a, b = a + sums[code, 0], b + sums[code, 1]
            if min(b, weight - b) >= least:
                gain = _score(a, b, terms.ridge) + _score(pull - a, weight - b, terms.ridge) - whole
                gain *= 1 - terms.rounding * digits[code]
                if gain > best * (1 + 1e-9):
                    best, place, left_pull, left_weight = gain, code, a, b
                    with_blanks = blanks_left > 0 if has_blanks else 2 * b >= weight
    if place < 0:
        return 0.0, 0.0, 0.0
    for code in range(len(sums)):
        mask[code] = code <= place if code else with_blanks
    return best, left_pull, left_weight


@helper
def _score(pull: float, weight: float, ridge: float) -> float:
    return pull * pull / (weight + ridge)


@helper
def _rank_categories(sums: Floats, mean: float, least: float, keys: Floats) -> tuple[int, float]:
    """Each code's key, then the codes by rising key. Returns the units, and the rare ones' key."""
    pull = weight = 0.0
    units, least = 0, max(least, 1e-6)
    for code in range(len(sums)):
        rare = sums[code, 1] < least
        pull, weight, units = (
            pull + rare * sums[code, 0],
            weight + rare * sums[code, 1],
            units + (not rare),
        )
    pooled = (pull - mean * weight) / (weight + least) if weight > 1e-6 else 0.0
    for code in range(len(sums)):
        own = sums[code, 1]
        key = pooled if own < least else (sums[code, 0] - mean * own) / (own + least)
        keys[0, code], at = key, code
        while at and keys[0, int(keys[1, at - 1])] > key:
            keys[1, at] = keys[1, at - 1]
            at -= 1
        keys[1, at] = code
    return units + (weight > 1e-6), pooled


def offers(
    codes: Bytes, pairs: Pairs, groups: Bits, layout: Layout, terms: Terms
) -> tuple[Floats, Bytes]:
    """For each group of rows and each column, the best division's gain and mask."""
    shape = len(groups), codes.shape[1]
    gains, masks = np.zeros(shape), np.zeros((*shape, CODES), np.uint8)
    work = np.empty(len(codes), np.uint32), np.empty((layout.starts[-1], 2)), np.empty((2, CODES))
    _offers(codes, pairs, groups, layout, terms, *work, gains, masks)
    return gains, masks


@lean_kernel
def _offers(
    codes: Bytes, pairs: Pairs, groups: Bits, layout: Layout, terms: Terms,
    rows: Indices, histogram: Floats, keys: Floats, gains: Floats, masks: Bytes,
) -> None:  # fmt: skip
    for group in range(len(groups)):
        count = 0
        for word in range(groups.shape[1]):
            bits = groups[group, word]
            while bits:
                rows[count], count = 64 * word + np.int64(trailing_zeros(bits)), count + 1
                bits &= bits - np.uint64(1)
        fill_histogram(codes, pairs, rows[:count], layout.starts, histogram)
        for column in range(codes.shape[1] if count else 0):
            mask = masks[group, column]
            gains[group, column] = divide(histogram, column, layout, terms, 1.0, 0.0, keys, mask)[0]


def as_bits(flags: Flags | Bytes) -> Bits:
    packed = np.zeros(-(-len(flags) // 64) * 8, np.uint8)
    packed[: -(-len(flags) // 8)] = np.packbits(flags, bitorder="little")
    return packed.view(np.uint64)

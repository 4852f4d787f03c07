"""The rows that rules cover, as sets of bits, and sums over them."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from leafwise.engine.gradients.coding import CODES, Bytes
from leafwise.engine.gradients.division import Bits, as_bits
from leafwise.engine.jit import Floats, Ints, lean_kernel

Test = tuple[int, int]
"""A column, and a bit for each of its codes that passes."""
Tests = tuple[Test, ...]

MOST_CONDITIONS = 3


def mask_of(test: Test) -> Bytes:
    return np.unpackbits(
        np.frombuffer(test[1].to_bytes(CODES // 8, "little"), np.uint8), bitorder="little"
    )


class Coverage:
    """Which of some rows each rule covers."""

    def __init__(self, codes: Bytes) -> None:
        self.rows, self.by_column = len(codes), np.ascontiguousarray(codes.T)
        self._places: dict[Test, int] = {}
        self._bits = as_bits(np.ones(len(codes), bool))[None].repeat(256, axis=0)
        self._places_of = cache(lambda rule: (*map(self._place, rule), 0, 0, 0)[:MOST_CONDITIONS])

    def bits(self, rules: Sequence[Tests]) -> Bits:
        """Indexed [rule, word]."""
        places = np.array(list(map(self._places_of, rules)), np.int64).reshape(-1, MOST_CONDITIONS)
        out = np.empty((len(rules), self._bits.shape[1]), np.uint64)
        _intersect(self._bits, places, out)
        return out

    def _place(self, test: Test) -> int:
        if test not in self._places:
            self._places[test] = place = len(self._places) + 1
            if place == len(self._bits):
                self._bits = np.vstack([self._bits, self._bits])
            self._bits[place] = as_bits(mask_of(test).take(self.by_column[test[0]]))
        return self._places[test]


@lean_kernel
def _intersect(bits: Bits, places: Ints, out: Bits) -> None:
    for rule in range(len(out)):
        a, b, c, own = (
            bits[places[rule, 0]],
            bits[places[rule, 1]],
            bits[places[rule, 2]],
            out[rule],
        )
        for word in range(len(own)):
            own[word] = a[word] & b[word] & c[word]


def overlaps(bits: Bits, one: Bits) -> Floats:
    """How many rows each rule shares with this one."""
    out = np.empty(len(bits))
    _overlaps(bits, one, out)
    return out


@lean_kernel
def _overlaps(bits: Bits, one: Bits, out: Floats) -> None:
    for rule in range(len(bits)):
        own, count = bits[rule], np.uint64(0)
        for word in range(len(one)):
            x = own[word] & one[word]  # The compiler knows what follows for a count of bits.
            x -= (x >> np.uint64(1)) & np.uint64(0x5555555555555555)
            x = (x & np.uint64(0x3333333333333333)) + (
                (x >> np.uint64(2)) & np.uint64(0x3333333333333333)
            )
            x = (x + (x >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
            count += (x * np.uint64(0x0101010101010101)) >> np.uint64(56)
        out[rule] = count


def totals(bits: Bits, values: Floats) -> Floats:
    """For each rule, the sum over its rows of each column of `values`."""
    out = np.zeros((len(bits), values.shape[1]))
    _totals(bits, values, out)
    return out


@lean_kernel
def _totals(bits: Bits, values: Floats, out: Floats) -> None:
    for rule in range(len(bits)):
        for output in range(values.shape[1]):
            total = 0.0
            for word in range(bits.shape[1]):
                left, own = bits[rule, word], values[64 * word :, output]
                while left:
                    total += own[trailing_zeros(left)]
                    left &= left - np.uint64(1)
            out[rule, output] = total

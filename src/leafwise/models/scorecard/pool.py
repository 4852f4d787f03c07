"""Rules that might earn a line."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations

import numpy as np

from leafwise.engine.gradients.coding import CODES, Bytes, Coding
from leafwise.engine.gradients.division import Layout, Terms, offers
from leafwise.engine.jit import Floats
from leafwise.models.scorecard.coverage import MOST_CONDITIONS, Coverage, Test, Tests

MOST_LISTED = 4
_MOST_EFFORT = 4.3
"""For a line with several lists of categories."""
_PLAIN_CUTS = 12


class Pool:
    def __init__(
        self, codes: Bytes, coding: Coding, terms: Terms, directions: Mapping[int, int]
    ) -> None:
        """`directions` holds 1 or -1 for each column that may push only one way as it rises."""
        self.codes, self.coding, self.terms, self.directions = codes, coding, terms, directions
        self.layout, self.coverage = Layout.of(coding), Coverage(codes)
        self._all = [(1 << size) - 1 for size in coding.sizes.tolist()]
        self._is_category, self._digits = coding.is_category.tolist(), coding.digits.tolist()
        self._starts = coding.starts.tolist()
        self.traits, self._of_test = cache(self._traits), cache(self._test_traits)

    def opposite(self, test: Test) -> Test:
        return test[0], self._all[test[0]] & ~test[1]

    def plain_rules(self) -> list[Tests]:
        """Single cuts all along each number, and single categories."""
        rules: list[Tests] = []
        for column, codes in enumerate(self.coverage.by_column):
            counts = np.bincount(codes, minlength=self.coding.sizes[column])
            if self._is_category[column]:
                rules += [
                    ((column, 1 << code),)
                    for code in np.argsort(-counts)[:_PLAIN_CUTS].tolist()
                    if code != 1
                ]
                continue
            shares, digits = (
                counts[1:].cumsum()[:-1] / len(codes),
                self.coding.digits[self._starts[column] + 1 :],
            )
            wanted = (np.arange(_PLAIN_CUTS)[:, None] + 0.5) / _PLAIN_CUTS
            lasts = (
                np.unique(np.argmin(abs(shares - wanted) + 0.02 * digits[: len(shares)], axis=1))
                if len(shares)
                else ()
            )
            rules += [((column, (4 << int(last)) - 2),) for last in lasts]
        return rules

    def extensions(self, lines: Sequence[Tests], residuals: Floats, most: int) -> list[Tests]:
        """The best further condition, and its opposite, for parts of the lines so far."""
        parents = list(dict.fromkeys([(), *(part for line in lines for part in self._parts(line))]))
        pairs = np.ones((len(residuals), 2), np.float32)
        pairs[:, 0] = residuals
        gains, masks = offers(
            self.codes, pairs, self.coverage.bits(parents), self.layout, self.terms
        )
        best = np.argsort(-gains, axis=None, kind="stable")[: min(most, np.count_nonzero(gains))]
        packed = np.packbits(masks.reshape(-1, CODES)[best], axis=1, bitorder="little")
        rules = parents[1:]
        for at, mask in zip(best.tolist(), packed, strict=True):
            parent, column = divmod(at, gains.shape[1])
            test = column, int.from_bytes(mask.tobytes(), "little")
            rules += (self._joined(parents[parent], one) for one in (test, self.opposite(test)))
        return rules

    def variations(self, lines: Iterable[Tests]) -> Iterator[Tests]:
        """Each line with one cut moved a little, or with its blanks the other way."""
        for line in lines:
            for at, (column, passing) in enumerate(line):
                rest = line[:at] + line[at + 1 :]
                yield self._joined(rest, self.opposite(line[at]))
                if self._is_category[column]:
                    continue
                rising = not passing & 2
                last = ((self._all[column] ^ passing if rising else passing) >> 1).bit_length()
                for step in (-7, -3, -1, 1, 3, 7):
                    if 0 < last + step < self._all[column].bit_length() - 1:
                        below = (2 << last + step) - 2
                        moved = (self._all[column] - 1 - below if rising else below) | passing & 1
                        yield self._joined(rest, (column, moved))

    def _parts(self, line: Tests) -> Iterator[Tests]:
        for size in range(1, MOST_CONDITIONS):
            for part in combinations(line, size):
                yield part
                for at, test in enumerate(part):
                    yield self._joined(part[:at] + part[at + 1 :], self.opposite(test))

    def _joined(self, rule: Tests, test: Test) -> Tests:
        """Two tests on one column become one, unless they are the two ends of a range."""
        column, passing = test
        for other in rule:
            both = other[1] & passing
            if other[0] == column and (
                self._is_category[column] or both | 1 in (other[1] | 1, passing | 1)
            ):
                return self._joined(tuple(one for one in rule if one != other), (column, both))
        return tuple(sorted((*rule, test)))

    def _traits(self, rule: Tests) -> tuple[float, float]:
        """How much reading it takes, and the sign that its points must have, or 0. NaN bars it."""
        effort, sign = 0.0, 0
        for own_effort, own_sign in map(self._of_test, rule):
            effort, sign = effort + own_effort if sign * own_sign >= 0 else np.nan, sign or own_sign
        lists = sum(self._is_category[column] for column, _ in rule)
        return np.nan if lists > 1 and effort > _MOST_EFFORT else effort, sign

    def _test_traits(self, test: Test) -> tuple[float, int]:
        column, known, every = test[0], test[1] >> 1, self._all[test[0]] >> 1
        if self._is_category[column]:
            named = (known >> 1).bit_count()
            listed = min(named, every.bit_length() - 1 - named)
            return 1 + 0.4 * max(0, listed - 1) if listed <= MOST_LISTED else np.nan, 0
        if known in (0, every):
            return 1, 0
        last, way = (known if known & 1 else every ^ known).bit_length(), -1 if known & 1 else 1
        return 1 + 0.3 * self._digits[self._starts[column] + last], way * self.directions.get(
            column, 0
        )

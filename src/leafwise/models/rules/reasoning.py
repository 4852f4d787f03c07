"""Finding the faults in a set of rules from their conditions alone."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Literal

from leafwise.models.conditions import Logic
from leafwise.models.rules.boxes import Atoms, Box, TooMuchWork

Kind = Literal["conflict", "never fires", "redundant", "gap", "misspelt", "undecided"]

WORK_LIMIT = 30_000_000
"""Tests of one box against another."""
_MOST_GAPS, _MOST_CONFLICTS = 5, 100_000


@dataclass(frozen=True)
class Flaw:
    kind: Kind
    rules: tuple[int, ...]
    """Positions. A redundant rule is followed by those that cover it."""
    box: Box | None = None


def _ones(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1


class Reasoner:
    def __init__(
        self,
        atoms: Atoms,
        tests: Sequence[Logic | None],
        outcomes: Sequence[Hashable],
        limit: int = WORK_LIMIT,
    ) -> None:
        self.atoms, self.outcomes, self.work = atoms, outcomes, limit
        self.otherwise = next((at for at, test in enumerate(tests) if test is None), None)
        self.boxes: dict[int, list[Box]] = {}
        self.too_large: list[int] = []
        for at, test in enumerate(tests):
            try:
                self.boxes |= {} if test is None else {at: atoms.boxes(test)}
            except TooMuchWork:
                self.too_large.append(at)
        self.overlaps: dict[int, set[int]] = {at: set() for at in self.boxes}
        """The rules that each meets and agrees with."""
        self.conflicts, self.disjoint = [Flaw("undecided", (at,)) for at in self.too_large], True
        try:
            self._pair_up()
        except TooMuchWork:
            self.conflicts.append(Flaw("undecided", ()))

    def flaws(self) -> list[Flaw]:
        found = self.conflicts + [
            Flaw("never fires", (at,)) for at, own in self.boxes.items() if not own
        ]
        return found if self.work < 0 else [*found, *self._redundancies(), *self._gaps()]

    def _spend(self, work: int, floor: int = 0) -> None:
        self.work -= work
        if self.work < floor:
            raise TooMuchWork

    def _pair_up(self) -> None:
        pairs = [(at, box) for at, boxes in self.boxes.items() for box in boxes]
        seen: set[tuple[int, int]] = set()
        for (at, box), meets in zip(
            pairs, self._earlier_that_meet([box for _, box in pairs]), strict=True
        ):
            self._spend(30 * meets.bit_count())
            for other, theirs in (pairs[place] for place in _ones(meets)):
                self.disjoint = False
                if other != at and self.outcomes[at] == self.outcomes[other]:
                    self.overlaps[at].add(other)
                    self.overlaps[other].add(at)
                elif other != at and (other, at) not in seen and len(seen) < _MOST_CONFLICTS:
                    seen.add((other, at))
                    self.conflicts.append(Flaw("conflict", (other, at), box & theirs))

    def _earlier_that_meet(self, boxes: list[Box]) -> list[int]:
        """For each box, a bit for each one before it that shares an atom in every column."""
        meets = [(1 << place) - 1 for place in range(len(boxes))]
        for mask in self.atoms.masks.values():
            alike, holders = defaultdict[int, int](int), defaultdict[int, int](int)
            for place, box in enumerate(boxes):
                alike[box & mask] |= 1 << place
            self._spend(len(boxes) + 2 * sum(bits.bit_count() for bits in alike))
            for bits, places in alike.items():
                for atom in _ones(bits):
                    holders[atom] |= places
            reach = {bits: reduce(or_, map(holders.__getitem__, _ones(bits))) for bits in alike}
            meets = [so_far & reach[box & mask] for so_far, box in zip(meets, boxes, strict=True)]
        return meets

    def _redundancies(self) -> Iterator[Flaw]:
        """From the last rule up, so that of two equal rules the first stays."""
        dropped, waiting = set[int](), [at for at in reversed(self.boxes) if self.overlaps[at]]
        found = []
        for done, at in enumerate(waiting):
            others = {
                box: other
                for other in sorted(self.overlaps[at] - dropped, reverse=True)
                for box in self.boxes[other]
            }
            # No one question may use more than a few times its share of what is left.
            floor = self.work - min(self.work // 2, 20 * self.work // (len(waiting) - done))
            try:
                used: set[Box] = set()
                if all(
                    self._uncovered(box, list(others), floor, used) is None
                    for box in self.boxes[at]
                ):
                    dropped.add(at)
                    found.append(
                        Flaw(
                            "redundant",
                            (at, *sorted({others[box] for box in used})),
                            self.boxes[at][0],
                        )
                    )
            except TooMuchWork:
                found.append(Flaw("undecided", (at,)))
        return reversed(found)

    def _gaps(self) -> Iterator[Flaw]:
        if self.too_large:
            return
        boxes, gaps = [box for own in self.boxes.values() for box in own], 0
        try:
            for region in (
                self.atoms.ordinary,
                self.atoms.expected if self.otherwise is None else self.atoms.everything,
            ):
                while (
                    gaps < _MOST_GAPS
                    and (gap := self._uncovered(region, boxes, 0, set())) is not None
                ):
                    if self.otherwise is not None:
                        return
                    boxes.append(self._widened(gap, boxes))
                    gaps += 1
                    yield Flaw("gap", (), boxes[-1])
        except TooMuchWork:
            yield from [] if gaps else [Flaw("undecided", ())]
            return
        if self.otherwise is not None:
            yield Flaw("never fires", (self.otherwise,))

    def _uncovered(self, whole: Box, boxes: list[Box], floor: int, used: set[Box]) -> Box | None:
        """A part of the region that no box meets. Adds the boxes that it subtracts to `used`."""
        atoms, waiting = self.atoms, [(whole, boxes)]
        everything, carries = atoms.everything, atoms.carries
        while waiting:
            region, boxes = waiting.pop()
            self._spend(10 + 2 * len(boxes) * (1 + everything.bit_length() // 2000), floor)
            if not (
                live := [box for box in boxes if ((box & region) + everything) & carries == carries]
            ):
                return region
            if self.disjoint:  # Then sizes add up, and show at once whether anything is left.
                self.work -= len(live) * len(atoms.masks) // 2
                if sum(atoms.size(box & region) for box in live) == atoms.size(region):
                    continue
            # The box that limits the fewest columns leaves the fewest pieces.
            limits = [(((region & ~box) + everything) & carries).bit_count() for box in live]
            if min(limits) == 1:  # Those that leave one piece can all be taken away together.
                singles = [box for box, count in zip(live, limits, strict=True) if count == 1]
                cut = reduce(or_, (box & next(atoms.limited(box, region)) for box in singles))
                used.update(singles)
                waiting += [(region & ~cut, live)] * atoms.is_possible(region & ~cut)
                continue
            used.add(best := live[limits.index(min(limits))])
            pieces = []
            for mask in list(atoms.limited(best, region)):
                pieces.append((region & ~(best & mask), live))
                region &= best | ~mask
            waiting += reversed(pieces)
        return None

    def _widened(self, gap: Box, boxes: list[Box]) -> Box:
        """As wide as it can be in each column in turn, so that it is short to describe."""
        atoms = self.atoms
        for only_whole_columns in (True, False):
            for mask in atoms.masks.values():
                taken = 0
                for box in boxes:
                    taken |= box & mask if atoms.is_possible(box & (gap | mask)) else 0
                gap = gap if taken and only_whole_columns else gap | mask & ~taken
        return gap

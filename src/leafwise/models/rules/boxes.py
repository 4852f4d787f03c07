"""Reasoning about conditions. A column's values fall into a few atoms that no rule tells apart.

A box is one whole number with a field of bits for each column, and a bit for each atom that
passes. A spare bit above each field catches a carry, so one addition tests every column at once.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

from leafwise.models.conditions import Among, Condition, Either, Every, Logic, Range, conditions_in
from leafwise.tables.column import Column

Box = int
Example = float | str | None

MOST_BOXES = 1000
"""For one rule, once its ORs across columns are multiplied out."""
_BLANK = 1
_DAY = 86_400e6
_FIRST_DAY, _LAST_DAY = -719_162 * _DAY, 2_932_896 * _DAY


class TooMuchWork(Exception):
    pass


@dataclass(frozen=True)
class _Field:
    column: Column
    shift: int
    examples: tuple[Example, ...]
    """One for each atom. The first is blank; for categories, the second is any other value."""
    ranges: tuple[tuple[float, float], ...] = ()
    fractions: int = 0
    """The atoms that hold no whole number, in a column that holds nothing else."""

    @property
    def mask(self) -> int:
        return (1 << len(self.examples)) - 1 << self.shift

    def bits(self, condition: Condition) -> int:
        test, bits = condition.test, 0
        if isinstance(test, Among):
            bits = sum(4 << self.column.category_of[name] for name in test.categories)
            bits = (1 << len(self.examples)) - 2 - bits if test.negated else bits
        elif isinstance(test, Range):
            lowest = -math.inf if test.above is None else test.above
            highest = math.inf if test.up_to is None else test.up_to
            first = bisect_right(self.ranges, lowest, key=lambda ends: ends[1])
            bits = (
                2 << max(first, bisect_left(self.ranges, highest, key=lambda ends: ends[0]))
            ) - (2 << first)
        return (bits | _BLANK * condition.blank) << self.shift

    def logic(self, box: Box) -> Logic:
        bits, name = (box & self.mask) >> self.shift, self.column.name
        if self.column.kind == "category":
            others = bool(bits & 2)
            listed = (
                own
                for at, own in enumerate(self.column.categories)
                if bool(bits >> at + 2 & 1) != others
            )
            return Condition(name, Among(tuple(listed), others), bool(bits & _BLANK))
        runs: list[list[float]] = []
        for at, (above, up_to) in enumerate(self.ranges):
            if bits >> at + 1 & 1 and at and bits >> at & 1:
                runs[-1][1] = up_to
            elif bits >> at + 1 & 1:
                runs.append([above, up_to])
        parts = [Condition(name, Range.between(*run), blank=False) for run in runs]
        return Either((*parts, *[Condition(name, None, blank=True)] * (bits & _BLANK)))


class Atoms:
    def __init__(
        self, tests: Sequence[Logic], columns: Mapping[str, Column], whole: Collection[str] = ()
    ) -> None:
        """The columns in `whole` hold only whole numbers."""
        cuts: dict[str, set[float | None]] = {name: set() for name in columns}
        for condition in (one for test in tests for one in conditions_in(test)):
            if isinstance(condition.test, Range):
                cuts[condition.column] |= {condition.test.above, condition.test.up_to}
        self.fields, shift = dict[str, _Field](), 0
        for name, column in columns.items():
            own = sorted(cut for cut in cuts[name] if cut is not None)
            self.fields[name] = field = _field(column, shift, own, name in whole)
            shift += len(field.examples) + 1
        self.masks = {1 << f.shift + len(f.examples): f.mask for f in self.fields.values()}
        self.everything, self.carries = sum(self.masks.values()), sum(self.masks)
        odd = (
            (1 + 2 * (f.column.kind == "category" and len(f.examples) > 2)) << f.shift
            for f in self.fields.values()
        )
        self.expected = self.everything - sum(f.fractions << f.shift for f in self.fields.values())
        self.ordinary = self.expected - sum(odd)
        """With no blanks, and no categories that nothing names."""

    def is_possible(self, box: Box) -> bool:
        return (box + self.everything) & self.carries == self.carries

    def limited(self, box: Box, within: Box) -> Iterator[int]:
        """The masks of the columns in which the box leaves out part of the region."""
        carries = ((within & ~box) + self.everything) & self.carries
        while carries:
            yield self.masks[carries & -carries]
            carries &= carries - 1

    def size(self, box: Box) -> int:
        return math.prod((box & mask).bit_count() for mask in self.masks.values())

    def boxes(self, logic: Logic) -> list[Box]:
        """Their union is the rows that pass. None of them is impossible."""
        if isinstance(logic, Condition):
            field = self.fields[logic.column]
            found = [self.everything & ~field.mask | field.bits(logic)]
        elif isinstance(logic, Either):
            found = self._united([box for part in logic.any_of for box in self.boxes(part)])
        else:
            found = [self.everything]
            for part in map(self.boxes, logic.all_of):
                found = [a & b for a, b in product(found, part) if self.is_possible(a & b)]
                if len(found) > MOST_BOXES:
                    raise TooMuchWork
        return list(filter(self.is_possible, found))

    def logic(self, box: Box) -> Logic:
        return Every(tuple(f.logic(box) for f in self.fields.values() if box & f.mask != f.mask))

    def example(self, box: Box) -> dict[str, Example]:
        """An ordinary value for each column that the box limits, where it allows one."""
        row = {}
        for name, field in self.fields.items():
            if (bits := box & field.mask) != field.mask:
                bits = bits & self.ordinary or bits & self.expected or bits
                row[name] = field.examples[(bits & -bits).bit_length() - 1 - field.shift]
        return row

    def _united(self, boxes: list[Box]) -> list[Box]:
        """Boxes that limit the same one column become one."""
        by_column: dict[object, Box] = {}
        for at, box in enumerate(boxes):
            masks = list(self.limited(box, self.everything))
            key = masks[0] if len(masks) == 1 else (at,)
            by_column[key] = by_column.get(key, 0) | box
        if len(by_column) > MOST_BOXES:
            raise TooMuchWork
        return list(by_column.values())


def _field(column: Column, shift: int, cuts: list[float], whole: bool) -> _Field:
    if column.kind == "category":
        other = "(any other value)" if column.categories else "(any value)"
        return _Field(column, shift, (None, other, *column.categories))
    step = _DAY if column.kind == "date" else float(column.kind != "number")
    ends = pairwise([-math.inf, *cuts, math.inf])
    atoms = {pair: value for pair in ends if (value := _inside(*pair, step, column)) is not None}
    fractions = sum(2 << at for at, value in enumerate(atoms.values()) if whole and value % 1)
    return _Field(column, shift, (None, *atoms.values()), tuple(atoms), fractions)


def _inside(above: float, up_to: float, step: float, column: Column) -> float | None:
    """A plain value in the range that is a whole number of steps, if there is one."""
    if column.kind == "time":
        above, up_to = max(above, -1.0), min(up_to, _DAY - 1)
    elif column.kind != "number" and up_to < math.inf:
        above = max(above, _FIRST_DAY - _DAY / 2)
    elif column.kind != "number" and above > -math.inf:
        up_to = min(_LAST_DAY, (above // _DAY + 1) * _DAY)
    plain = (1.0, 0.5, 0.1, 0.01, 0.001) if column.kind == "number" else (_DAY, 3600e6, 60e6, 1.0)
    for size in (size for size in plain if size >= step):
        if up_to < math.inf:
            value = round(up_to // size * size, 3)
        else:
            value = 0.0 if above == -math.inf else (above // size + 1) * size
        if above < value <= up_to:
            return value
    if step:
        return None
    return up_to if up_to < math.inf else math.nextafter(above, math.inf)

"""A fitted booster."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from leafwise.engine.gradients.boosting import estimates_from, outputs_for
from leafwise.engine.gradients.coding import CODES, Coding
from leafwise.engine.gradients.forest import Forest
from leafwise.engine.jit import Arrays, Floats, Ints, tally
from leafwise.engine.problem import Schema
from leafwise.engine.values import code_count
from leafwise.models.plain import from_plain, to_plain
from leafwise.models.reasons import reason_columns, strongest, value_words
from leafwise.models.row_warnings import BY_DEFAULT_BRANCH, Fallbacks
from leafwise.models.scored import ScoredModel


@dataclass(frozen=True)
class _Stored:
    used: tuple[int, ...]
    coding: Coding
    start: list[float]
    trees: list[str]
    """Each is its nodes, with semicolons between. A leaf is its value. Other nodes go on with
    their first child, column, mask in hexadecimal and gain."""


@dataclass(frozen=True, repr=False, eq=False)
class BoostedModel(ScoredModel):
    kind: ClassVar[str] = "boosted"
    is_readable: ClassVar[bool] = False
    noun: ClassVar[str] = "booster"
    size_unit: ClassVar[tuple[str, str]] = ("leaf", "leaves")
    fallbacks: ClassVar[Fallbacks] = BY_DEFAULT_BRANCH
    used: tuple[int, ...]
    coding: Coding
    """Of the used columns, which the forest counts among themselves."""
    start: Floats
    forest: Forest

    @property
    def size(self) -> int:
        return int((~self.forest.is_inner).sum())

    @property
    def trees(self) -> int:
        return len(self.forest.roots)

    @property
    def needs(self) -> tuple[int, ...]:
        return self.used

    @property
    def importance(self) -> pl.DataFrame:
        """Each column's share of all that the splits gained, the largest first."""
        inner, columns = self.forest.is_inner, self.schema.columns
        gains = tally(
            np.array(self.used, np.int64)[self.forest.column[inner]],
            self.forest.gain[inner],
            len(columns),
        )
        frame = pl.DataFrame(
            {"column": [c.name for c in columns], "share": gains / (gains.sum() or 1)}
        )
        return frame.sort("share", descending=True, maintain_order=True)

    def estimates(self, arrays: Arrays, rows: int) -> Floats:
        scores = self.forest.scores(self.start, self.coding.encode(arrays, rows))
        return estimates_from(scores, len(self.schema.target.classes))

    def _reasons(self, arrays: Arrays, leaning: Floats) -> pl.DataFrame:
        def words(at: int, rows: Ints) -> pl.Series:
            return value_words(arrays[at][rows], self.schema.columns[self.used[at]])

        pushes = self.forest.pushes(self.coding.encode(arrays, len(leaning)), leaning)
        return reason_columns(strongest(pushes), words)

    def to_plain(self) -> Any:
        forest = self.forest
        masks = np.packbits(forest.masks, axis=1, bitorder="little")
        fields = (forest.value, forest.child, forest.column, forest.gain, forest.is_inner)
        nodes, sizes = (
            list(zip(*(field.tolist() for field in fields), masks, strict=True)),
            self.coding.sizes.tolist(),
        )

        def node_text(
            root: int, value: float, child: int, column: int, gain: float, is_inner: bool, mask: Any
        ) -> str:
            if not is_inner:
                return repr(value)
            passing = int.from_bytes(mask.tobytes(), "little") & (1 << sizes[column]) - 1
            return f"{value!r} {child - root} {column} {passing:x} {gain:.6g}"

        ends = pairwise([*forest.roots.tolist(), len(nodes)])
        trees = [";".join(node_text(root, *node) for node in nodes[root:end]) for root, end in ends]
        return to_plain(_Stored, _Stored(self.used, self.coding, self.start.tolist(), trees))

    @classmethod
    def from_plain(cls, schema: Schema, plain: Any) -> Self:
        stored, outputs = from_plain(_Stored, plain), outputs_for(len(schema.target.classes))
        used, coding = stored.used, stored.coding
        fits = list(used) == sorted(set(used) & set(range(len(schema.columns)))) and len(
            used
        ) == len(coding.kept)
        if not fits or len(stored.start) != outputs or len(stored.trees) % outputs:
            raise ValueError("its trees are incomplete")
        for at, kept in zip(used, coding.kept, strict=True):
            column = schema.columns[at]
            if (kept is None) == (column.kind == "category") or max(kept or [0]) >= code_count(
                column
            ):
                raise ValueError(f"the codes of {column.name!r} do not fit it")
        forest = Forest.joined([_tree_from(text, len(used)) for text in stored.trees])
        if not np.isfinite([*stored.start, *forest.value, *forest.gain]).all():
            raise ValueError("its scores are impossible")
        return cls(schema, stored.start[0], used, coding, np.array(stored.start), forest)


def _tree_from(text: str, columns: int) -> Forest:
    nodes = [node.split() for node in text.split(";")]
    count = len(nodes)
    child, (column, depth) = np.arange(count), np.zeros((2, count), np.int64)
    masks, (value, gain) = np.ones((count, CODES), np.uint8), np.zeros((2, count))
    for at, fields in enumerate(nodes):
        if len(fields) not in (1, 5):
            raise ValueError("a node is incomplete")
        value[at] = float(fields[0])
        if len(fields) == 5:
            first, tested, passing = int(fields[1]), int(fields[2]), int(fields[3], 16)
            if not (at < first < count - 1 and 0 <= tested < columns and 0 <= passing < 2**CODES):
                raise ValueError("a node is impossible")
            child[at], column[at], gain[at] = first, tested, float(fields[4])
            bits = np.frombuffer(passing.to_bytes(CODES // 8, "little"), np.uint8)
            masks[at], depth[first : first + 2] = (
                np.unpackbits(bits, bitorder="little"),
                depth[at] + 1,
            )
    return Forest(
        np.zeros(1, np.int64), depth.max(keepdims=True), column, child, masks, value, gain
    )

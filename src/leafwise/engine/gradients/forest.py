"""Many small trees end to end, and walking rows down them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leafwise.engine.gradients.coding import CODES, Bytes
from leafwise.engine.gradients.sprout import CHILD, COLUMN, DEPTH, GAIN, Sprout
from leafwise.engine.jit import Floats, Ints, helper, lean_kernel
from leafwise.threads import parallel_map, spans

_TILE = 256


class Forest(NamedTuple):
    """A leaf is its own child and passes every code, so all rows can take equally many steps."""

    roots: Ints
    depths: Ints
    """For each tree."""
    column: Ints
    child: Ints
    masks: Bytes
    value: Floats
    """For each node: what the tree would add to a row's score if it stopped there."""
    gain: Floats

    @classmethod
    def of(cls, tree: Sprout, values: Floats) -> Forest:
        inner, masks = tree.links[:, CHILD] > 0, tree.masks.copy()
        masks[~inner] = 1
        child = np.where(inner, tree.links[:, CHILD], np.arange(len(inner)))
        depths = tree.links[:, DEPTH].max(keepdims=True)
        return cls(
            0 * depths,
            depths,
            tree.links[:, COLUMN] * inner,
            child,
            masks,
            values,
            tree.sums[:, GAIN] * inner,
        )

    @classmethod
    def joined(cls, forests: Sequence[Forest]) -> Forest:
        whole = np.empty(0, np.int64)
        nothing = cls(
            whole, whole, whole, whole, np.empty((0, CODES), np.uint8), np.empty(0), np.empty(0)
        )
        starts = np.cumsum([0, *(len(one.child) for one in forests)]).tolist()
        moved = (
            one._replace(roots=one.roots + at, child=one.child + at)
            for one, at in zip(forests, starts, strict=False)
        )
        return cls._make(map(np.concatenate, zip(nothing, *moved, strict=True)))

    @property
    def is_inner(self) -> np.ndarray:
        return np.asarray(self.child != np.arange(len(self.child)))

    def scores(self, start: Floats, codes: Bytes) -> Floats:
        self.add(codes, scores := np.repeat(start[:, None], len(codes), axis=1))
        return scores

    def add(self, codes: Bytes, scores: Floats) -> None:
        """`scores` is indexed [output, row], and the trees take turns over the outputs."""

        def walk(part: slice) -> None:
            _add(self, codes[part], part.start, np.empty(_TILE, np.uint64), scores)

        parallel_map(walk, spans(len(codes), max(_TILE, 2**20 // max(1, len(self.roots)))))

    def pushes(self, codes: Bytes, signs: Floats) -> Floats:
        """How far each column's splits moved each row's scores, weighed by `signs[row, output]`."""
        out = np.zeros(codes.shape)
        parallel_map(
            lambda part: _push(self, codes[part], signs[part], out[part]), spans(len(codes), 2048)
        )
        return out


@helper
def _next(forest: Forest, node: np.uint64, codes: Bytes) -> np.uint64:
    goes_left = forest.masks[node, codes[np.uint64(forest.column[node])]]
    return np.uint64(forest.child[node] + 1 - goes_left)


@lean_kernel
def _add(forest: Forest, codes: Bytes, first: int, nodes: np.ndarray, scores: Floats) -> None:
    for start in range(0, len(codes), _TILE):
        tile = codes[start : start + _TILE]
        for tree in range(len(forest.roots)):
            nodes[:], out = forest.roots[tree], scores[tree % len(scores), first + start :]
            for _ in range(forest.depths[tree]):
                for row in range(len(tile)):
                    nodes[row] = _next(forest, nodes[row], tile[row])
            for row in range(len(tile)):
                out[row] += forest.value[nodes[row]]


@lean_kernel
def _push(forest: Forest, codes: Bytes, signs: Floats, out: Floats) -> None:
    for tree in range(len(forest.roots)):
        for row in range(len(codes)):
            node, sign = np.uint64(forest.roots[tree]), signs[row, tree % signs.shape[1]]
            for _ in range(forest.depths[tree] if sign else 0):
                parent, node = node, _next(forest, node, codes[row])
                out[row, forest.column[parent]] += sign * (
                    forest.value[node] - forest.value[parent]
                )

"""Ordering points so that each tile holds close ones, with a box around each run of tiles."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.distance.lanes import LANES
from leafwise.engine.distance.points import Points
from leafwise.engine.distance.tiles import Screen, Tiles, held
from leafwise.engine.jit import Floats, Ints, helper, kernel, lean_kernel
from leafwise.threads import parallel_map

MOST_BOXED = 16
"""Boxes in more directions than this cost more than they rule out."""
_SAMPLE_ROWS = 24
_SHARED_FROM = 4  # The first node whose whole subtree goes to one thread.
_ROW_BITS = 2**32 - 1


class KdTree(NamedTuple):
    """Node 1 is the root, the children of n are 2n and 2n + 1, and each leaf is one tile."""

    order: Ints
    """The row in each lane of each tile."""
    tiles: Tiles
    spans: Ints
    """Each node's first tile and end; 0, 0 for a node that does not exist."""
    axis: Ints
    cut: Floats
    boxed: Ints
    """The values that boxes bound."""
    boxes: NDArray[np.float32]
    """Indexed [node, boxed value, low or high]."""

    @classmethod
    def of(cls, points: Points, screen: Screen) -> KdTree:
        count = -(-points.size // LANES)
        nodes = max(2 * _SHARED_FROM, 2 << (count - 1).bit_length())
        spans, axis, cut = np.zeros((nodes, 2), np.int64), np.zeros(nodes, int), np.zeros(nodes)
        spans[1, 1], order = count, np.arange(points.size)
        sample = points.values[:: points.size // 500 + 1]
        widths = np.abs(sample - screen.origin).mean(axis=0) * screen.factors
        boxed = np.sort(np.argsort(-widths, kind="stable")[:MOST_BOXED])

        def divide(root: int, end: int = nodes) -> None:
            _divide(points.values, screen, boxed, root, end, order, spans, axis, cut)

        divide(1, _SHARED_FROM)
        parallel_map(divide, range(_SHARED_FROM, 2 * _SHARED_FROM), points.size)
        order &= _ROW_BITS
        tiles = screen.tiles(points, order)
        boxes = np.empty((nodes, len(boxed), 2), np.float32)
        _bound(points.values, order, screen, spans, boxed, np.empty((2, len(screen.origin))), boxes)
        return cls(order, tiles, spans, axis, cut, boxed, boxes)

    def homes(self, points: Points) -> Ints:
        """The leaf that each point falls in."""
        return _homes(points.values, self.spans, self.axis, self.cut)


@kernel
def _divide(
    values: Floats, screen: Screen, boxed: Ints, root: int, end: int,
    order: Ints, spans: Ints, axis: Ints, cut: Floats,
) -> None:  # fmt: skip
    """Halve `root` and its descendants before `end`. `order` has a sort key above each row."""
    keys = np.empty((spans[root, 1] - spans[root, 0]) * LANES, np.float32)
    bits, waiting = keys.view(np.int32), [root]
    while waiting:
        node = waiting.pop()
        first, last = spans[node, 0], spans[node, 1]
        if last - first < 2 or node >= end:
            continue
        middle, rows = (first + last) // 2, order[first * LANES : last * LANES]
        spans[2 * node, 0], spans[2 * node + 1, 1] = first, last
        spans[2 * node, 1] = spans[2 * node + 1, 0] = middle
        waiting.append(2 * node + 1)
        waiting.append(2 * node)
        if len(boxed):
            axis[node] = j = _widest(values, rows, screen, boxed)
            origin, factor = screen.origin[j], screen.factors[j]
            for i in range(len(rows)):
                keys[i] = (values[np.uint64(rows[i] & _ROW_BITS), j] - origin) * factor
            for i in range(len(rows)):  # Flipping a negative float's bits makes them sort.
                key = np.int64(bits[i])
                rows[i] = (key ^ ((key >> 31) & (2**31 - 1))) << 32 | (rows[i] & _ROW_BITS)
            _select(rows, (middle - first) * LANES)
            cut[node] = values[rows[(middle - first) * LANES] & _ROW_BITS, j]


@helper
def _widest(values: Floats, rows: Ints, screen: Screen, boxed: Ints) -> int:
    best, widest, step = 0, -1.0, len(rows) // _SAMPLE_ROWS + 1
    for j in boxed:
        total = squares = count = 0.0
        for i in range(0, len(rows), step):
            gap = values[rows[i] & _ROW_BITS, j] - values[rows[0] & _ROW_BITS, j]
            total, squares, count = total + gap, squares + gap * gap, count + 1
        variance = (squares - total * total / count) * screen.factors[j] ** 2
        if variance > widest:
            best, widest = j, variance
    return best


@helper
def _select(keys: Ints, place: int) -> None:
    """Put the key of this rank in its place, with the lesser before it. Keys are distinct."""
    start, end, chance = 0, len(keys), 1
    while end - start > 1:
        chance = (chance * 1_103_515_245 + 12_345) & (2**31 - 1)
        part = keys[start:end]
        at = chance * len(part) >> 31
        pivot, part[at] = part[at], part[len(part) - 1]
        below = np.uint64(0)
        for i in range(len(part) - 1):  # No branching on the data.
            key = part[i]
            part[i] = part[below]
            part[below] = key
            below += np.uint64(key < pivot)
        part[len(part) - 1] = part[below]
        part[below] = pivot
        found = start + int(np.int64(below))
        if found == place:
            return
        start, end = (found + 1, end) if found < place else (start, found)


@lean_kernel
def _bound(
    values: Floats, order: Ints, screen: Screen, spans: Ints, boxed: Ints, ends: Floats,
    boxes: NDArray[np.float32],
) -> None:  # fmt: skip
    """Boxes are a little wide, to hold their rows whichever way float32 rounds."""
    lows, highs = ends[0], ends[1]
    for node in range(len(spans) - 1, 0, -1):
        first, size = spans[node, 0], spans[node, 1] - spans[node, 0]
        if size == 1:
            lows[:], highs[:] = np.inf, -np.inf
            for row in order[first * LANES : (first + 1) * LANES]:
                for j in range(len(lows)):
                    lows[j], highs[j] = min(lows[j], values[row, j]), max(highs[j], values[row, j])
        for b, j in enumerate(boxed[: len(boxed) if size else 0]):
            if size > 1:
                low = min(boxes[2 * node, b, 0], boxes[2 * node + 1, b, 0])
                high = max(boxes[2 * node, b, 1], boxes[2 * node + 1, b, 1])
            else:
                low = held((lows[j] - screen.origin[j]) * screen.factors[j])
                high = held((highs[j] - screen.origin[j]) * screen.factors[j])
                low, high = low - abs(low) * 2.0**-21, high + abs(high) * 2.0**-21
            boxes[node, b, 0], boxes[node, b, 1] = low, high


@kernel
def _homes(values: Floats, spans: Ints, axis: Ints, cut: Floats) -> Ints:
    homes = np.ones(len(values), np.int64)
    for row in range(len(values)):
        node = 1
        while spans[node, 1] - spans[node, 0] > 1:
            node = 2 * node + (values.shape[1] > 0 and values[row, axis[node]] >= cut[node])
        homes[row] = node
    return homes

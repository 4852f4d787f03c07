"""A coarse copy of points, LANES rows to a tile, that rules out most pairs at great speed.

A tile has a row for each value, then its offsets, then its gains and codes if it has codes. What
it gives is never above the true sum, however it rounds, so a pair that it rules out is truly out.
The others are measured exactly. Squared sums are halved here, which saves a multiplication.

A packed tile is half the size and twice as quick. It holds each point's direction as int16, two
to a lane, and then its length.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.distance.lanes import (
    HAS_PAIRS,
    LANES,
    Lanes,
    add_pair_products,
    from_wholes,
    load,
    multiply,
    multiply_add,
    negative,
    spread,
)
from leafwise.engine.distance.points import Columns, Points, Ruler, squares_between
from leafwise.engine.jit import Floats, Ints, helper, kernel, lean_kernel
from leafwise.threads import parallel_map, spans

Tiles = NDArray[np.float32]
Four = tuple[Lanes, Lanes, Lanes, Lanes]

UNDERFLOW = 1e-30
"""More than all that float32 can lose near zero."""
TOO_FAR = 1e14
"""A row whose own sum is this large may have a value that was held, and so be further yet."""
_FARTHEST = 1e15  # Holding values here can only shorten distances, and keeps squares finite.
_UNIT_LENGTH = 32766
_PACKED_FROM = 12
_WELL_SPREAD = 0.03
"""Packing is too coarse where rows' nearest neighbours are closer than this, by their squares,
against their distance from the origin."""
_SAMPLE_ROWS = 63
_CACHE_LINE = 64


class Screen(NamedTuple):
    """How tiles are centered, sized and laid out, so that they lose the least."""

    origin: Floats
    factors: Floats
    unit: float
    """What a true sum is multiplied by, to compare it with one from tiles."""
    error: float
    """The most that rounding can lose, as a share of the two rows' own sums from the origin."""
    squared: bool
    packed: bool
    offset_row: int

    @classmethod
    def of(cls, points: Points, ruler: Ruler) -> Screen:
        sample = points.part(slice(None, None, points.size // _SAMPLE_ROWS + 1))
        values, width = np.sort(sample.values, axis=0), len(ruler.scales)
        origin, power = values[len(values) // 2], 1 + ruler.squared
        widths = np.append((values[-1] - values[0]) * ruler.scales, ruler.costs ** (1 / power))
        shrink = 1 / max(float(widths.max(initial=0)) or 1.0, 1e-100)
        packed = HAS_PAIRS and ruler.squared and width >= _PACKED_FROM and len(values) > 1
        if packed:
            nearest = np.sort(squares_between(Columns.of(sample), ruler))[:, 1]
            own = (((sample.values - origin) * ruler.scales) ** 2).sum(axis=1)
            packed = bool((nearest > _WELL_SPREAD * own).mean() > 0.75)
        # Each addition loses 2^-24, as do up to 8 other roundings. Packing moves each value by half
        # a step, and so a direction by the root of the width times that.
        error = 2.0**-24 * (len(widths) + 8) + packed * 0.51 * width**0.5 / _UNIT_LENGTH
        offsets = (width + 1) // 2 + 1 if packed else width
        sizing = ruler.scales * shrink, shrink**power / power, error
        return cls(origin, *sizing, ruler.squared, packed, offsets)

    def tiles(self, points: Points, order: Ints) -> Tiles:
        codes = points.codes.shape[1]
        tiles = aligned(-(-len(order) // LANES), self.offset_row + 1 + codes + (codes > 0))

        def fill_part(part: slice) -> None:
            fill(points, order[part.start * LANES : part.stop * LANES], self, tiles[part])

        parallel_map(fill_part, spans(len(tiles), 2**14 // LANES))
        return tiles


def aligned(count: int, rows: int) -> Tiles:
    """Tiles that start on a cache line, as a load across two lines takes twice as long."""
    size = count * rows * LANES
    room = np.empty(size + _CACHE_LINE, np.float32)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[start : start + size].reshape(count, rows, LANES)


@helper
def held(value: float) -> float:
    return max(-_FARTHEST, min(_FARTHEST, value))


@kernel
def fill(points: Points, order: Ints, screen: Screen, tiles: Tiles) -> None:
    """Spare lanes in the last tile repeat its last row, at an infinite offset."""
    work = np.zeros((len(screen.origin) + 2, LANES))
    _fill(points, order, screen, work, tiles, tiles.view(np.int32))


@lean_kernel
def _fill(
    points: Points, order: Ints, screen: Screen, work: Floats, tiles: Tiles, bits: NDArray[np.int32]
) -> None:
    width, totals = len(screen.origin), work[-1]
    for t in range(len(tiles)):
        tile, rows = tiles[t], order[t * LANES : (t + 1) * LANES]
        for lane in range(LANES):
            values = points.values[rows[min(lane, len(rows) - 1)]]
            for j in range(width):
                work[j, lane] = values[j]
        totals[:] = 0.0
        for j in range(width):
            values, origin, factor = work[j], screen.origin[j], screen.factors[j]
            for lane in range(LANES):
                values[lane] = value = held((values[lane] - origin) * factor)
                totals[lane] += value * value if screen.squared else abs(value)
        for lane in range(LANES):  # A row's share of any sum, less all that rounding could add.
            tile[screen.offset_row, lane] = totals[lane] * (0.5 * screen.squared - screen.error)
        tile[screen.offset_row, len(rows) :] = np.inf
        if screen.packed:
            _pack(work, totals, tile[screen.offset_row - 1], bits[t, : screen.offset_row - 1])
        else:
            for j in range(width):
                for lane in range(LANES):
                    tile[j, lane] = work[j, lane]
        for j in range(len(tile) - screen.offset_row - 1):
            out = tile[screen.offset_row + 1 + j]
            out[:] = 0.0
            for lane, row in enumerate(rows):
                out[lane] = points.codes[row, j - 1] if j else points.gains[row]


@helper
def _pack(values: Floats, totals: Floats, steps: Tiles, pairs: NDArray[np.int32]) -> None:
    for lane in range(LANES):
        length = np.sqrt(totals[lane] + UNDERFLOW * 1e-6)
        steps[lane], totals[lane] = length / _UNIT_LENGTH, _UNIT_LENGTH / length
    for j in range(len(pairs)):
        lows, highs, out = values[2 * j], values[2 * j + 1], pairs[j]
        for lane in range(LANES):
            low = np.int32(np.rint(lows[lane] * totals[lane]))
            out[lane] = (low & 0xFFFF) | np.int32(np.rint(highs[lane] * totals[lane])) << 16


@helper
def less_products(
    tile: Tiles, probes: Tiles, screen: Screen, four: tuple[int, int, int, int], sums: Four
) -> Four:
    """Each of four sums, less the products of the tile's rows with one lane of `probes`."""
    p, q, r, s = np.uint64(four[0]), np.uint64(four[1]), np.uint64(four[2]), np.uint64(four[3])
    if not screen.packed:
        a, b, c, d = sums
        for j in range(screen.offset_row):
            values = negative(load(tile, j))
            a = multiply_add(values, spread(probes[j, p]), a)
            b = multiply_add(values, spread(probes[j, q]), b)
            c = multiply_add(values, spread(probes[j, r]), c)
            d = multiply_add(values, spread(probes[j, s]), d)
        return a, b, c, d
    a = b = c = d = spread(0.0)
    for j in range(screen.offset_row - 1):
        values = load(tile, j)
        a = add_pair_products(values, spread(probes[j, p]), a)
        b = add_pair_products(values, spread(probes[j, q]), b)
        c = add_pair_products(values, spread(probes[j, r]), c)
        d = add_pair_products(values, spread(probes[j, s]), d)
    own, steps = negative(load(tile, screen.offset_row - 1)), probes[screen.offset_row - 1]
    return (
        multiply_add(multiply(from_wholes(a), own), spread(steps[p]), sums[0]),
        multiply_add(multiply(from_wholes(b), own), spread(steps[q]), sums[1]),
        multiply_add(multiply(from_wholes(c), own), spread(steps[r]), sums[2]),
        multiply_add(multiply(from_wholes(d), own), spread(steps[s]), sums[3]),
    )

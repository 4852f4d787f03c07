"""Giving each row of a block its nearest center, exactly."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from leafwise.engine.distance.blocks import MemoryPoints, PointBlock
from leafwise.engine.distance.centers import Centers
from leafwise.engine.distance.lanes import (
    LANES,
    Lanes,
    add,
    if_less,
    lanes_less,
    lanes_unequal,
    least,
    load,
    most,
    multiply_add,
    prefetch,
    spread,
    store,
)
from leafwise.engine.distance.points import Codes, Points, between_values
from leafwise.engine.distance.tiles import (
    TOO_FAR,
    UNDERFLOW,
    Screen,
    Tiles,
    aligned,
    fill,
    less_products,
)
from leafwise.engine.jit import Floats, Ints, helper, kernel, lean_kernel

# A center's sums are these, then its rows' values, then the weight in each category.
MOVES, ROWS, WEIGHT, FIRST_VALUE = range(4)
_AHEAD = 12


class Assignment:
    """Where a block's rows stand. From one step to the next, only rows that move cost much."""

    def __init__(self, block: PointBlock, centers: Centers) -> None:
        self.points, self.scales, self.centers = block.points, block.ruler.scales, centers
        width = FIRST_VALUE + centers.values.shape[1] + centers.shares.shape[1]
        self._labels, self._sums = (
            aligned(1, len(block.tiles))[0],
            np.empty((len(centers) + 1, width)),
        )
        self._peaks = np.empty((len(centers), 2))
        self._forget()
        self.update(block, centers)

    def update(self, block: PointBlock, centers: Centers) -> None:
        self.centers = centers
        self.ties = _assign(
            self.points, block.weight, self.scales, block.screen, block.tiles,
            centers.values, centers.costs, centers.anchor, self._labels, self._sums,
        )  # fmt: skip
        if _has_cancelled(self._sums, len(self.scales), self._peaks):
            self._forget()
            self.update(block, centers)

    def _forget(self) -> None:
        self._labels[:], self._sums[:], self._peaks[:] = len(self.centers), 0.0, 0.0

    @property
    def sums(self) -> Floats:
        """For each center, until the next update."""
        return self._sums[:-1]

    @property
    def labels(self) -> Codes:
        return np.asarray(self._labels.ravel()[: self.points.size], np.int32)

    def squares(self) -> Floats:
        """Each row's squared distance from its center."""
        out, centers = np.empty(self.points.size), self.centers
        _squares(self.points, self.scales, centers.values, centers.costs, self.labels, out)
        return out


def assigned(block: PointBlock, centers: Centers) -> Assignment:
    known: Assignment | None = block.cache.get("assignment")
    if known is None or known.centers.anchor is not centers.anchor:
        known = block.cache["assignment"] = Assignment(block, centers)
    elif known.centers is not centers:
        known.update(block, centers)
    return known


def labels_of(rows: MemoryPoints, centers: Centers) -> Ints:
    return np.concatenate(rows.each(lambda block: assigned(block, centers).labels), dtype=np.int64)


@lean_kernel
def _has_cancelled(sums: Floats, width: int, peaks: Floats) -> bool:
    """Whether a huge row has left a center, and taken the last digits of its sums along."""
    lost = False
    for center in range(len(peaks)):
        size = 0.0
        for j in range(width):
            size += abs(sums[center, FIRST_VALUE + j])
        for at, now in enumerate((size, sums[center, WEIGHT])):
            lost |= now < 1e-5 * peaks[center, at]
            peaks[center, at] = max(peaks[center, at], now)
    return lost


@lean_kernel
def _squares(
    points: Points, scales: Floats, values: Floats, costs: Floats, labels: Codes, out: Floats
) -> None:
    for row, label in enumerate(labels):
        out[row] = between_values(points.values[row], values[label], scales, True)
        for code in points.codes[row]:
            out[row] += costs[label, code]


@kernel
def _assign(
    points: Points, weight: Floats, scales: Floats, screen: Screen, tiles: Tiles,
    values: Floats, costs: Floats, anchor: Floats, labels: Tiles, sums: Floats,
) -> int:  # fmt: skip
    """Returns how many rows tie."""
    k, largest = len(values), 0.0
    probes = np.empty(((k + LANES - 1) // LANES, tiles.shape[1], LANES), np.float32)
    fill(Points(values, points.codes, points.gains), np.arange(k), screen, probes)
    by_code = np.zeros((costs.shape[1], (k + 3) // 4 * 4), np.float32)
    for center in range(k):
        largest = max(largest, probes[center // LANES, screen.offset_row, center % LANES])
        for code in range(len(by_code)):
            by_code[code, center] = costs[center, code] * screen.unit
    work, moves = np.zeros((5, LANES), np.float32), np.empty((len(points.gains), 2), np.int32)
    count = _screen(points.codes, screen, tiles, probes, by_code, largest, labels, work, moves)
    # The centers by column, with a row to work in.
    by_column, moves = np.empty((len(scales) + 1, k)), moves[:count]
    for center in range(k):
        for j in range(len(scales)):
            by_column[j, center] = values[center, j]
    return _move(points, weight, scales, by_column, costs, anchor, moves, labels.ravel(), sums)


@lean_kernel
def _screen(
    codes: Codes, screen: Screen, tiles: Tiles, probes: Tiles, by_code: Tiles, largest: float,
    labels: Tiles, work: Tiles, moves: Codes,
) -> int:  # fmt: skip
    """List each row that may move, with its new center, or -1 if the call is too close."""
    count, relative = np.uint64(0), 2.0**-22 * (codes.shape[1] + 2)  # For adding up the codes.
    share = -(-tiles[0].size // by_code.shape[1] // 4) * 4
    for t in range(len(tiles)):
        tile, first = tiles[t], t * LANES
        size = min(LANES, len(moves) - first)
        ahead = tiles[min(t + 3, len(tiles) - 1)]  # Each center fetches a share of this one.
        lead = spread(np.inf), spread(np.inf), spread(0.0)
        for center in range(0, by_code.shape[1], 4):
            if len(by_code):
                _code_costs(codes[first : first + size], by_code, center, work)
            for at in range(center * share, min((center + 4) * share, tile.size), 16):
                prefetch(ahead, at)
            probe, p = probes[center // LANES], center % LANES
            offsets = probe[screen.offset_row, p:]
            a, b = spread(offsets[0]), spread(offsets[1])
            c, d = spread(offsets[2]), spread(offsets[3])
            a, b, c, d = less_products(tile, probe, screen, (p, p + 1, p + 2, p + 3), (a, b, c, d))
            if len(by_code):
                a, b = add(a, load(work, 0)), add(b, load(work, 1))
                c, d = add(c, load(work, 2)), add(d, load(work, 3))
            lead = _led(_led(lead, a, center), b, center + 1)
            lead = _led(_led(lead, c, center + 2), d, center + 3)
        doubtful = ~_certain(
            lead[0], lead[1], load(tile, screen.offset_row), screen.error, relative, largest
        )
        waiting = doubtful | lanes_unequal(lead[2], load(labels, t))
        waiting &= ~(-2 << (size - 1))
        store(work, 4, lead[2])
        while waiting:
            lane = trailing_zeros(waiting)
            waiting &= waiting - 1
            moves[count, 0] = first + lane
            moves[count, 1] = -1 if doubtful >> lane & 1 else work[4, lane]
            count += np.uint64(1)
    return int(count)


@lean_kernel
def _move(
    points: Points, weight: Floats, scales: Floats, by_column: Floats, costs: Floats,
    anchor: Floats, moves: Codes, labels: Tiles, sums: Floats,
) -> int:  # fmt: skip
    """The last row of `sums` is where rows come from at first."""
    sums[:, MOVES] = ties = 0
    for i in range(len(moves)):
        ahead = points.values[np.uint32(moves[min(i + _AHEAD, len(moves) - 1), 0])]
        for j in range(0, len(ahead) + 7, 8):
            prefetch(ahead, min(j, len(ahead) - 1))
        row, new = np.uint32(moves[i, 0]), moves[i, 1]
        if new < 0:
            new, is_tie = _nearest(points, int(row), scales, by_column[:-1], costs, by_column[-1])
            ties += is_tie
        if new == labels[row]:
            continue
        gaining, losing = sums[np.uint32(new)], sums[np.uint32(labels[row])]
        labels[row], heft = new, weight[row] if len(weight) else 1.0
        gaining[MOVES] += 1
        for at, amount in ((ROWS, 1.0), (WEIGHT, heft)):
            gaining[at], losing[at] = gaining[at] + amount, losing[at] - amount
        gaining, losing, own = gaining[FIRST_VALUE:], losing[FIRST_VALUE:], points.values[row]
        for j in range(len(anchor)):
            amount = heft * (own[j] - anchor[j])
            gaining[j] += amount
            losing[j] -= amount
        for code in points.codes[row]:
            gaining[len(anchor) + code] += heft
            losing[len(anchor) + code] -= heft
    return ties


@helper
def _code_costs(codes: Codes, by_code: Tiles, first: int, work: Tiles) -> None:
    for lane in range(len(codes)):
        a = b = c = d = np.float32(0)
        for code in codes[lane]:
            costs = by_code[np.uint32(code), first:]
            a, b, c, d = a + costs[0], b + costs[1], c + costs[2], d + costs[3]
        work[0, lane], work[1, lane], work[2, lane], work[3, lane] = a, b, c, d


@helper
def _led(lead: tuple[Lanes, Lanes, Lanes], sums: Lanes, center: int) -> tuple[Lanes, Lanes, Lanes]:
    """The least sum, the next least, and the center with the least, after one more center."""
    best, second, label = lead
    label = if_less(sums, best, spread(center), label)
    return least(sums, best), least(most(sums, best), second), label


@helper
def _certain(
    best: Lanes, second: Lanes, own: Lanes, error: float, relative: float, largest: float
) -> int:
    """The lanes whose lead is more than rounding could give.

    The error grows with the row's and the winner's distances from the origin. The winner is no
    further out than the furthest center, nor than its distance from the row allows. Its sum was
    lowered by the error and may have rounded down as far again, and offsets are halves: so 4 times.
    """
    whole = most(add(best, own), spread(0.0))
    winner = least(spread(largest), multiply_add(add(own, whole), spread(2.0), spread(0.0)))
    scale = add(own, winner)
    bar = multiply_add(whole, spread(relative), add(best, spread(UNDERFLOW)))
    bar = multiply_add(scale, spread(4.1 * error), bar)
    return int(lanes_less(bar, second) & lanes_less(scale, spread(TOO_FAR)))


@helper
def _nearest(
    points: Points, row: int, scales: Floats, by_column: Floats, costs: Floats, squares: Floats
) -> tuple[int, bool]:
    """The nearest center, or the first of those that tie, and whether any do."""
    squares[:] = 0.0
    for j in range(len(scales)):
        own, scale, values = points.values[row, j], scales[j], by_column[j]
        for center in range(len(squares)):
            squares[center] += ((own - values[center]) * scale) ** 2
    for code in points.codes[row]:
        for center in range(len(squares)):
            squares[center] += costs[center, code]
    nearest, is_tie = 0, False
    for center in range(1, len(squares)):
        if squares[center] <= squares[nearest]:
            is_tie = squares[center] == squares[nearest]
            nearest = nearest if is_tie else center
    return nearest, is_tie

"""Exact nearest neighbours. A tile of queries walks the tree together, and shares its loads."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from leafwise.engine.distance.kdtree import MOST_BOXED, KdTree
from leafwise.engine.distance.lanes import (
    LANES,
    Lanes,
    absolute,
    add,
    if_equal,
    lanes_less,
    lanes_unequal,
    load,
    most,
    multiply_add,
    spread,
    store,
    subtract,
)
from leafwise.engine.distance.points import Points, Ruler
from leafwise.engine.distance.shortlist import Ballots, Found, consider
from leafwise.engine.distance.tiles import (
    TOO_FAR,
    UNDERFLOW,
    Screen,
    Tiles,
    aligned,
    held,
    less_products,
)
from leafwise.engine.jit import Ints, helper, lean_kernel
from leafwise.threads import parallel_map, spans

_TASKS = 16
_DEEPEST = 64

# The rows of a search's working tile, after the four sums of a scan.
_BOUND, _LIMIT, _HOME, _BOXED = range(4, 8)


class _Desk(NamedTuple):
    """Room to work on one tile of queries. Most candidates are outdone before they are measured."""

    work: Tiles
    stack: Ints
    """A node, the lanes that visit it, and whether it is their own leaf."""
    ceilings: Tiles
    """For each lane, the k least sums that its candidates are sure not to pass."""
    floors: Tiles
    candidates: Ints
    waiting: Ints
    """How many candidates each lane has."""

    @classmethod
    def of(cls, k: int) -> _Desk:
        room = LANES, 8 * k + 2 * LANES
        return cls(
            aligned(1, _BOXED + MOST_BOXED)[0],
            np.empty((LANES + _DEEPEST, 3), np.int64),
            np.empty((LANES, k), np.float32),
            np.empty(room, np.float32),
            np.empty(room, np.int64),
            np.zeros(LANES, np.int64),
        )


@dataclass(frozen=True, eq=False)
class Index:
    points: Points
    ballots: Ballots
    ruler: Ruler
    screen: Screen
    tree: KdTree

    @classmethod
    def of(cls, points: Points, ballots: Ballots, ruler: Ruler) -> Self:
        screen = Screen.of(points, ruler)
        return cls(points, ballots, ruler, screen, KdTree.of(points, screen))

    def nearest(self, queries: Points, k: int) -> Found:
        k = min(k, self.points.size)
        found = Found.nothing(queries.size, k, self.ballots)
        homes = self.tree.homes(queries)
        order = np.argsort(self.tree.spans[homes, 0])

        def search(part: slice) -> None:
            rows = order[part]
            probes = self.screen.tiles(queries, rows)
            _search(
                self.points, self.ballots, self.ruler, self.screen, self.tree,
                queries, rows, homes, probes, _Desk.of(k), found,
            )  # fmt: skip

        size = LANES * min(64, queries.size // (LANES * _TASKS) + 1)
        parallel_map(search, spans(queries.size, size), self.points.size * 8)
        return found


@lean_kernel
def _search(
    points: Points, ballots: Ballots, ruler: Ruler, screen: Screen, tree: KdTree, queries: Points,
    order: Ints, homes: Ints, probes: Tiles, desk: _Desk, found: Found,
) -> None:  # fmt: skip
    work, stack, offsets = desk.work, desk.stack, screen.offset_row
    for batch in range(len(probes)):
        probe, rows = probes[batch], order[batch * LANES : (batch + 1) * LANES]
        work[_BOUND : _HOME + 1] = desk.ceilings[:] = np.inf
        depth = _start(rows, homes, work, stack)
        for b, j in enumerate(tree.boxed):
            for lane in range(LANES):
                value = queries.values[rows[min(lane, len(rows) - 1)], j]
                work[_BOXED + b, lane] = held((value - screen.origin[j]) * screen.factors[j])
        while depth:
            depth -= 1
            node, active, at_home = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            if not at_home:
                reach = _from_box(work[_BOXED:], tree, node, ruler.squared)
                active &= lanes_less(reach, load(work, _BOUND))
                active &= lanes_unequal(load(work, _HOME), spread(node))
            first = tree.spans[node, 0]
            if active and tree.spans[node, 1] - first > 1:
                home = homes[rows[trailing_zeros(active)]]
                nearer = 2 * node + (tree.spans[home, 0] >= tree.spans[2 * node, 1])
                for child in (nearer ^ 1, nearer):
                    stack[depth, 0], stack[depth, 1], stack[depth, 2] = child, active, False
                    depth += 1
                continue
            crowded = 0
            while active:
                four, count, active = _next_four(active)
                if _scan(tree.tiles[first], probe, four, ruler, screen, work):
                    for slot in range(count):
                        lane = four[slot]
                        own = tree.tiles[first, offsets], probe[offsets, lane]
                        crowded |= _note(slot, lane, first, own[0], own[1], screen, desk) << lane
            while crowded:
                lane = trailing_zeros(crowded)
                crowded &= crowded - 1
                still_in = desk.candidates[lane, : _sift(lane, tree.order, desk)]
                last = consider(still_in, points, ballots, ruler, queries, rows[lane], found)
                _tighten(lane, last * screen.unit, probe[offsets, lane], screen.error, work)
        for lane, query in enumerate(rows):
            still_in = desk.candidates[lane, : _sift(lane, tree.order, desk)]
            consider(still_in, points, ballots, ruler, queries, query, found)


@helper
def _note(
    slot: int, lane: int, tile: int, offsets: Tiles, own: float, screen: Screen, desk: _Desk
) -> bool:
    """Keep the rows of a scanned tile that may be near enough. Is the lane running out of room?"""
    work, ceilings, count = desk.work, desk.ceilings[lane], np.uint64(desk.waiting[lane])
    close = lanes_less(load(work, slot), spread(work[_LIMIT, lane]))
    doubt = 2 * screen.error / (0.5 - screen.error) if screen.squared else -2.0
    while close:
        for _ in range(len(ceilings) + 4):  # Then the tighter bound may rule the others out.
            at = trailing_zeros(close)
            floor, slack = work[slot, at] + own, doubt * (offsets[at] + own)
            desk.floors[lane, count], desk.candidates[lane, count] = floor, tile * LANES + at
            count += np.uint64(1)
            _insert(
                np.float32(floor + slack if slack < TOO_FAR * screen.error else np.inf), ceilings
            )
            close &= close - 1
            if not close:
                break
        _tighten(lane, ceilings[-1], own, screen.error, work)
        close &= lanes_less(load(work, slot), spread(work[_LIMIT, lane]))
    desk.waiting[lane] = count
    return bool(desk.waiting[lane] + LANES > desk.floors.shape[1])


@helper
def _insert(value: np.float32, rising: Tiles) -> None:
    """With no branching on the data. The greatest drops out."""
    before = np.float32(-np.inf)
    for i in range(len(rising)):
        here, lifted = rising[i], before if before > value else value
        rising[i], before = here if here < lifted else lifted, here


@helper
def _tighten(lane: int, last: float, own: float, error: float, work: Tiles) -> None:
    """The margin covers the part of the rounding that grows with the sum itself."""
    bound = min(last * (1 + 4 * error) + UNDERFLOW, work[_BOUND, lane])
    work[_BOUND, lane], work[_LIMIT, lane] = bound, bound - own


@helper
def _sift(lane: int, order: Ints, desk: _Desk) -> int:
    """Replace a lane's candidates with the points of those not yet outdone, and count them."""
    candidates, kept = desk.candidates[lane], 0
    for i in range(desk.waiting[lane]):
        candidates[kept] = candidates[i]
        kept += desk.floors[lane, i] <= desk.work[_BOUND, lane]
    for i in range(kept):
        candidates[i] = order[candidates[i]]
    desk.waiting[lane] = 0
    return kept


@helper
def _start(rows: Ints, homes: Ints, work: Tiles, stack: Ints) -> int:
    """Stack the root, and above it each query's own leaf, which gives it a close bound early."""
    stack[0, 0], stack[0, 1], stack[0, 2], depth = 1, 0, False, 1
    for lane, query in enumerate(rows):
        work[_HOME, lane] = homes[query]
        if depth == 1 or stack[depth - 1, 0] != homes[query]:
            stack[depth, 0], stack[depth, 1], stack[depth, 2] = homes[query], 0, True
            depth += 1
        stack[depth - 1, 1] |= 1 << lane
        stack[0, 1] |= 1 << lane
    return depth


@helper
def _next_four(active: int) -> tuple[tuple[int, int, int, int], int, int]:
    """Four lanes, with the first again if there are fewer; how many are real; and the rest."""
    second = active & (active - 1)
    third = second & (second - 1)
    fourth = third & (third - 1)
    four = (
        trailing_zeros(active),
        trailing_zeros(second or active),
        trailing_zeros(third or active),
        trailing_zeros(fourth or active),
    )
    return four, 1 + (second != 0) + (third != 0) + (fourth != 0), fourth & (fourth - 1)


@helper
def _from_box(probe: Tiles, tree: KdTree, node: int, squared: bool) -> Lanes:
    total = zero = spread(0.0)
    for b in range(len(tree.boxed)):
        values, low, high = load(probe, b), tree.boxes[node, b, 0], tree.boxes[node, b, 1]
        gap = most(most(subtract(spread(low), values), subtract(values, spread(high))), zero)
        total = multiply_add(gap, gap, total) if squared else add(gap, total)
    return multiply_add(total, spread(0.5 if squared else 1.0), zero)


@helper
def _scan(
    tile: Tiles,
    probe: Tiles,
    four: tuple[int, int, int, int],
    ruler: Ruler,
    screen: Screen,
    work: Tiles,
) -> bool:
    """Whether any of a tile's rows may be near enough to four queries. If so, store the sums."""
    width, (p, q, r, s) = screen.offset_row, four
    a = b = c = d = load(tile, width)
    if len(ruler.costs):
        a = _plus_mismatches(a, tile, probe, p, ruler, screen)
        b = _plus_mismatches(b, tile, probe, q, ruler, screen)
        c = _plus_mismatches(c, tile, probe, r, ruler, screen)
        d = _plus_mismatches(d, tile, probe, s, ruler, screen)
    if ruler.squared:
        a, b, c, d = less_products(tile, probe, screen, four, (a, b, c, d))
    else:
        for j in range(width):
            values = load(tile, j)
            a = add(a, absolute(subtract(values, spread(probe[j, p]))))
            b = add(b, absolute(subtract(values, spread(probe[j, q]))))
            c = add(c, absolute(subtract(values, spread(probe[j, r]))))
            d = add(d, absolute(subtract(values, spread(probe[j, s]))))
    limits = work[_LIMIT]
    close = lanes_less(a, spread(limits[p])) | lanes_less(b, spread(limits[q]))
    close |= lanes_less(c, spread(limits[r])) | lanes_less(d, spread(limits[s]))
    if close:
        store(work, 0, a)
        store(work, 1, b)
        store(work, 2, c)
        store(work, 3, d)
    return bool(close)


@helper
def _plus_mismatches(
    sums: Lanes, tile: Tiles, probe: Tiles, lane: int, ruler: Ruler, screen: Screen
) -> Lanes:
    gains, total = screen.offset_row + 1, spread(0.0)
    for j in range(len(ruler.costs)):
        codes, own = load(tile, gains + 1 + j), spread(probe[gains + 1 + j, lane])
        cost = spread(ruler.costs[j] * screen.unit * probe[gains, lane])
        total = if_equal(codes, own, total, add(total, cost))
    return multiply_add(total, load(tile, gains), sums)

"""Blocks of rows held in memory, and summed on threads."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.bins import Bins, choose_bins
from leafwise.engine.folds import deal, deal_groups, deal_repeats, plan_time_splits, share_pattern
from leafwise.engine.jit import NO_WEIGHTS, Floats, Ints
from leafwise.engine.rows import BLOCK_ROWS, Block, Pass
from leafwise.tables.column import Column
from leafwise.threads import parallel_map, parallel_stream, spans

_MANY_REQUESTS = 16
_CACHE_SIZED = 2**16


class Binned:
    """Columns as bin codes, worked out on first use, since some learners have no need of them."""

    def __init__(
        self,
        columns: Sequence[Column],
        arrays: Sequence[NDArray[Any]],
        cuts: Mapping[int, Sequence[float]] | None = None,
        *,
        may_be_exact: bool = True,
    ) -> None:
        self._may_be_exact = may_be_exact
        self._columns, self._arrays, self._cuts = columns, arrays, cuts or {}
        self._made: tuple[Bins, list[NDArray[Any]]] | None = None
        self._bins: Bins | None = None
        self._recut: Binned | None = None

    @property
    def bins(self) -> Bins:
        if self._bins is None:
            self._bins = choose_bins(
                self._columns, self._arrays, self._cuts, may_be_exact=self._may_be_exact
            )
        return self._bins

    def made(self) -> tuple[Bins, list[NDArray[Any]]]:
        """The bins, and each block's codes. Threads that race here make the same ones."""
        if self._made is None:
            bins, blocks = self.bins, spans(len(self._arrays[0]), BLOCK_ROWS)
            self._made = bins, parallel_map(lambda rows: bins.encode(self._arrays, rows), blocks)
        return self._made

    def cut_at(self, cuts: Mapping[int, Floats]) -> Binned:
        """With no bin that straddles one of these. The same cuts twice running cost nothing."""
        bins, more = self.bins, {}
        for at, own in sorted(cuts.items()) if not bins.exact else ():
            if len(new := np.setdiff1d(own, bins.tops[bins.starts[at] : bins.starts[at + 1]])):
                more[at] = tuple(new.tolist())
        if not more:
            return self
        if (recut := self._recut) is None or recut._cuts != more:
            recut = self._recut = self._with(more)
        return recut

    def _with(self, cuts: Mapping[int, Sequence[float]]) -> Binned:
        """Only the columns that gain a cut are encoded again."""
        new = Binned(self._columns, self._arrays, cuts)

        def recoded(block: tuple[NDArray[Any], slice]) -> NDArray[Any]:
            codes, rows = block[0].astype(new.bins.code_type), block[1]
            for at in cuts:
                new.bins.encode_column(
                    at, self._arrays[at][rows], out := np.empty_like(codes[:, at])
                )
                codes[:, at] = out
            return codes

        blocks = zip(self.made()[1], spans(len(self._arrays[0]), BLOCK_ROWS), strict=True)
        new._made = new.bins, parallel_map(recoded, blocks)
        return new


@dataclass(frozen=True, eq=False)
class MemoryRows:
    binned: Binned
    classes: int
    outcome: Floats
    repeats: NDArray[Any] | None = None
    """How many times each row counts, 0 if it takes no part; None for once each."""
    survey_weight: Floats | None = None
    groups: Ints | None = None
    """Without `times`, rows of one group are never on both sides of a split."""
    times: Floats | None = None
    """With these, every split trains on the past."""
    gap: float = 0.0
    """In the units of `times`."""
    known_sums = None

    @property
    def bins(self) -> Bins:
        return self.binned.made()[0]

    @property
    def codes(self) -> Sequence[NDArray[Any]]:
        return self.binned.made()[1]

    @cached_property
    def size(self) -> int:
        return len(self.outcome) if self.repeats is None else int(self.repeats.sum())

    @cached_property
    def members(self) -> Ints:
        return (
            np.arange(len(self.outcome)) if self.repeats is None else np.flatnonzero(self.repeats)
        )

    @cached_property
    def weight(self) -> Floats | None:
        """Each row's whole weight; None where the members all weigh 1."""
        if self.repeats is None or self.repeats.dtype == bool:
            return self.survey_weight
        repeats = self.repeats.astype(np.float64)
        return repeats if self.survey_weight is None else repeats * self.survey_weight

    @property
    def total_weight(self) -> float:
        return float(self.size if self.weight is None else self.weight[self.members].sum())

    @cached_property
    def _blocks(self) -> list[Block]:
        blocks = []
        for codes, rows in zip(self.codes, spans(len(self.outcome), BLOCK_ROWS), strict=True):
            if self.repeats is None:
                members = np.arange(len(codes), dtype=np.uint32)
            else:
                members = np.flatnonzero(self.repeats[rows]).astype(np.uint32)
            weight = NO_WEIGHTS if self.weight is None else self.weight[rows]
            blocks.append(Block(codes, self.outcome[rows], weight, members))
        return blocks

    def sum(self, work: Pass) -> Floats:
        requests, blocks = work.shape[0], self._blocks
        total = np.zeros(work.shape)

        def sum_of_block(block: Block) -> Floats:
            work.prepare(block)
            part = total if block is blocks[0] else np.zeros(work.shape)
            work.add(block, slice(0, requests), part)
            return part

        def add_blocks(share: slice) -> None:
            for block in blocks:
                work.add(block, share, total[share])

        if requests < _MANY_REQUESTS:
            for part in parallel_stream(sum_of_block, blocks):
                if part is not total:
                    total += part
        else:  # Sharing out the requests saves each block a large array of its own.
            parallel_map(work.prepare, blocks)
            in_cache = max(1, _CACHE_SIZED // math.prod(work.shape[1:]))
            parallel_map(add_blocks, spans(requests, min(in_cache, requests // 8)))
        return total

    def folds(self, folds: int, seed: int) -> Iterator[tuple[Self, Self]]:
        if self.times is not None:
            return self._by_time(np.arange(1, folds + 1) / (folds + 1))
        return self._at_random(np.arange(folds), range(folds), seed)

    def hold_out(
        self, share: float, seed: int, members: Ints | None = None
    ) -> Iterator[tuple[Self, Self]]:
        """One split, or none if either side would be empty. By time, the latest rows are held.

        `members` lists them in an order to use in place of the table's.
        """
        if self.times is not None:
            return self._by_time(np.array([1 - share]))
        return self._at_random(share_pattern(share), [1], seed, members)

    @property
    def _everyone(self) -> NDArray[Any]:
        return np.ones(len(self.outcome), bool) if self.repeats is None else self.repeats

    def _at_random(
        self, pattern: Ints, parts: Iterable[int], seed: int, members: Ints | None = None
    ) -> Iterator[tuple[Self, Self]]:
        members, everyone = self.members if members is None else members, self._everyone
        strata = self.outcome[members].astype(np.int64) if self.classes else None
        if self.groups is not None:
            dealt = deal_groups(strata, self.groups[members], everyone[members], pattern, seed)
        elif everyone.dtype == bool:
            dealt = deal(strata, len(members), pattern, seed)
        else:
            dealt = deal_repeats(strata, everyone[members], pattern, seed)
        for part in parts:
            held = np.zeros_like(everyone)
            held[members] = (
                dealt[:, part] if dealt.ndim == 2 else everyone[members] * (dealt == part)
            )
            yield from self._split(
                everyone & ~held if held.dtype == bool else everyone - held, held
            )

    def _by_time(self, ends: Floats) -> Iterator[tuple[Self, Self]]:
        assert self.times is not None
        everyone, times = self._everyone, self.times
        for split in plan_time_splits(times[self.members], everyone[self.members], ends, self.gap):
            is_tested = (times >= split.test_start) & (times < split.test_end)
            yield from self._split(everyone * (times < split.train_end), everyone * is_tested)

    def _split(self, train: NDArray[Any], held: NDArray[Any]) -> Iterator[tuple[Self, Self]]:
        if train.any() and held.any():
            yield replace(self, repeats=train), replace(self, repeats=held)

    def sample(self, rows: int) -> Block:
        blocks, rng = self._blocks, np.random.default_rng(0)
        share = rows / len(self.members)
        if len(blocks) == 1 and share >= 1:
            return blocks[0]
        picks = [block.members[rng.random(len(block.members)) < share] for block in blocks]
        parts = [
            (
                block.codes[pick],
                block.outcome[pick],
                block.weight[pick if len(block.weight) else []],
            )
            for block, pick in zip(blocks, picks, strict=True)
        ]
        codes, outcome, weight = (np.concatenate(part)[:rows] for part in zip(*parts, strict=True))
        return Block(codes, outcome, weight, np.arange(len(codes), dtype=np.uint32))

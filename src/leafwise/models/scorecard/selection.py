"""Choosing the lines whose points, fitted together, come closest to a teacher's scores.

Each sweep gathers candidates around the lines so far. Lines are then added and swapped by their
exact effect on the least-squares fit of all the lines.
"""

from collections.abc import Sequence

import numpy as np

from leafwise.engine.jit import Flags, Floats
from leafwise.models.scorecard.coverage import Coverage, Tests, overlaps, totals
from leafwise.models.scorecard.pool import Pool

_RIDGE = 1.0
_SWEEPS, _OUTPUTS_IN_A_SWEEP = 4, 4
_MANY_ROWS = 10_000
"""Beyond these there is more to find, and the search goes on twice as long."""
_EXTENSIONS, _CARRIED = 130, 60
_APPEAL = 0.94
"""A gain is multiplied by this for each unit of reading, so that the plainer of two rules wins."""
_TWINS, _CANCELLING = 0.8, 0.5
"""The most that two lines may correlate, and the most if their points pull opposite ways."""


def covered(pool: Pool, lines: Sequence[Tests]) -> Floats:
    """Indexed [row, line]."""
    flags = np.unpackbits(
        pool.coverage.bits(lines).view(np.uint8), axis=1, bitorder="little", count=len(pool.codes)
    )
    return flags.T.astype(np.float32)


def select(pool: Pool, typical: Coverage, taught: Floats, most: int, floor: float) -> list[Tests]:
    """`taught` is indexed [row, output]. A line must gain `floor` in squared error.

    Whether two lines look alike is judged on the `typical` rows.
    """
    taught = np.ascontiguousarray(taught - taught.mean(axis=0))
    lines, residuals, plain, known = (
        list[Tests](),
        taught,
        pool.plain_rules(),
        dict[Tests, Floats](),
    )
    carried: list[Tests] = []
    for _ in range((_SWEEPS + most // 10) * (1 + (len(taught) > _MANY_ROWS))):
        outputs = np.argsort(-(residuals**2).sum(axis=0))[:_OUTPUTS_IN_A_SWEEP]
        found = (
            rule
            for output in outputs
            for rule in pool.extensions(lines, residuals[:, output], _EXTENSIONS // len(outputs))
        )
        rules = list(dict.fromkeys([*lines, *plain, *carried, *found, *pool.variations(lines)]))
        fit = _Fit(pool, typical, rules, taught, known, list(range(len(lines))))
        room = min(most, len(lines) + max(4, len(lines) * 2 // 3))
        moves = fit.improve(room, floor)
        lines, carried = [rules[at] for at in fit.chosen], fit.runners_up(_CARRIED)
        if not moves or not lines:
            break
        made = covered(pool, lines) @ fit.points.astype(np.float32)
        residuals = taught - (made - made.mean(axis=0))
    return lines


class _Fit:
    def __init__(
        self,
        pool: Pool,
        typical: Coverage,
        rules: list[Tests],
        taught: Floats,
        known: dict[Tests, Floats],
        chosen: list[int],
    ) -> None:
        self.rules, self.bits, self.rows, self.chosen = (
            rules,
            pool.coverage.bits(rules),
            len(taught),
            chosen,
        )
        new = [at for at, rule in enumerate(rules) if rule not in known]
        known.update(zip((rules[at] for at in new), totals(self.bits[new], taught), strict=True))
        self.totals = np.array([known[rule] for rule in rules])
        self.sizes = overlaps(self.bits, pool.coverage.bits([()])[0])
        self.typical_bits, self.typical_rows = typical.bits(rules), typical.rows
        self.shares = overlaps(self.typical_bits, typical.bits([()])[0]) / typical.rows
        self.spreads = self.sizes * (1 - self.sizes / self.rows) + _RIDGE
        effort, self.signs = np.array(list(map(pool.traits, rules))).T
        usable = np.minimum(self.sizes, self.rows - self.sizes) >= pool.terms.min_rows
        self.appeal = np.where(usable & ~np.isnan(effort), _APPEAL**effort, 0.0)
        # A rule and its opposite gain the same but for rounding, so let the earlier one win.
        self.appeal *= 1 - 1e-8 * np.arange(len(rules))
        self.covariances = np.array([self._covariances(at) for at in chosen]).reshape(
            len(chosen), len(rules)
        )
        """The covariance of each chosen line with each rule, times the rows."""
        self.likeness = np.array([self._likeness(at) for at in chosen]).reshape(
            self.covariances.shape
        )
        self._solve()

    def improve(self, room: int, floor: float) -> int:
        """Add lines while there is room, then swap. Returns how many moves were made."""
        for moves in range(4 * room):
            lost = self.losses * self.appeal[self.chosen]
            if (broken := (lost < floor / 2) | self._unfit()).any():
                self._replace(int(np.where(broken, lost, np.inf).argmin()), None)
                continue
            gains = self._additions()
            if len(self.chosen) < room and gains.max() > floor:
                self._replace(None, int(gains.argmax()))
                continue
            if not self.chosen:
                return moves
            hopeful = np.flatnonzero(self.appeal)
            swaps = self._swaps(hopeful) - lost[:, None] * (1 + 0.02)
            line, at = np.unravel_index(swaps.argmax(), swaps.shape)
            if swaps[line, at] <= floor / 10:
                return moves
            self._replace(int(line), int(hopeful[at]))
        return 4 * room

    def runners_up(self, count: int) -> list[Tests]:
        return [self.rules[at] for at in np.argsort(-self._additions(), kind="stable")[:count]]

    def _covariances(self, at: int) -> Floats:
        expected: Floats = self.sizes * self.sizes[at] / self.rows
        return overlaps(self.bits, self.bits[at]) - expected

    def _likeness(self, at: int) -> Floats:
        """Its correlation with each rule."""
        both = overlaps(self.typical_bits, self.typical_bits[at]) / self.typical_rows
        spreads = np.sqrt(self.shares * (1 - self.shares)).clip(1e-9)
        return np.asarray((both - self.shares * self.shares[at]) / (spreads * spreads[at]))

    def _solve(self) -> None:
        chosen = self.chosen
        inverse = np.linalg.inv(self.covariances[:, chosen] + _RIDGE * np.eye(len(chosen)))
        self.points, self.inflation = inverse @ self.totals[chosen], inverse.diagonal()
        self.overlap = inverse @ self.covariances
        self.left = (self.spreads - np.einsum("lr,lr->r", self.overlap, self.covariances)).clip(
            1e-9
        )
        """The part of each rule's spread that the chosen lines do not already span."""
        self.pulls = self.totals - self.covariances.T @ self.points
        self.losses = (self.points**2).sum(axis=1) / self.inflation

    def _unfit(self) -> Flags:
        """Lines that now push a monotone column the wrong way, or cancel a stronger line."""
        unfit: Flags = self.signs[self.chosen] * self.points[:, 0] < 0
        if self.points.shape[1] == 1:
            against = (
                self.likeness[:, self.chosen] * np.sign(self.points * self.points.T)
                < -_CANCELLING - 0.1
            )
            unfit |= (against & (self.losses[:, None] < self.losses)).any(axis=1)
        return unfit

    def _clashes(self) -> Flags:
        """Indexed [line, rule]: near-duplicates, and close pairs that would push opposite ways."""
        clashes: Flags = np.abs(self.likeness) > _TWINS
        if self.points.shape[1] == 1:
            clashes |= self.likeness * np.sign(self.points) * np.sign(self.pulls.T) < -_CANCELLING
        return clashes

    def _additions(self) -> Floats:
        allowed = ~self._clashes().any(axis=0) & (self.signs * self.pulls[:, 0] >= 0)
        return np.asarray((self.pulls**2).sum(axis=1) / self.left * self.appeal * allowed)

    def _swaps(self, some: np.ndarray) -> Floats:
        """Indexed [line, rule]: what the rule would gain once the line is gone."""
        overlap, pulls, clashes = self.overlap[:, some], self.pulls[some], self._clashes()[:, some]
        step = overlap / self.inflation[:, None]
        squares = (pulls**2).sum(axis=1) + step * (
            2 * self.points @ pulls.T + step * (self.points**2).sum(axis=1)[:, None]
        )
        allowed = clashes.sum(axis=0) == clashes
        if self.signs.any():
            allowed &= self.signs[some] * (pulls.T + step * self.points) >= 0
        return np.asarray(
            squares / (self.left[some] + step * overlap) * (self.appeal[some] * allowed)
        )

    def _replace(self, line: int | None, rule: int | None) -> None:
        if line is not None:
            self.appeal[self.chosen.pop(line)] = (
                0.0  # It may come back in a later sweep, but not now.
            )
            self.covariances, self.likeness = (
                np.delete(one, line, 0) for one in (self.covariances, self.likeness)
            )
        if rule is not None:
            self.chosen.append(rule)
            self.covariances = np.vstack([self.covariances, self._covariances(rule)])
            self.likeness = np.vstack([self.likeness, self._likeness(rule)])
        self._solve()

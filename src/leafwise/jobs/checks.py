"""Which shifts are worth an alert, and which stop a run."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from leafwise.jobs.drift import Shift
from leafwise.jobs.settings import Checks
from leafwise.models.batch_checks import count_ids, describe_unit_change
from leafwise.tables.names import match_name
from leafwise.tables.table import Table
from leafwise.words import counted, quoted

_SURE = 4.0
"""In standard errors, so that a few rows do not stop a job by luck."""
_RUNS_TO_COMPARE = 5
_FEWEST_TO_BE_WIPED = 20


class Alert(NamedTuple):
    kind: str
    column_name: str | None
    stops: bool
    message: str


def shift_alerts(shifts: Iterable[Shift], checks: Checks) -> Iterator[Alert]:
    for shift in shifts:
        if not (shift.column and match_name(shift.column, checks.skip)):
            yield from list(_faults(shift, checks)) or _drift(shift, checks)


def _faults(shift: Shift, checks: Checks) -> Iterator[Alert]:
    name, filled = shift.column, 1 - shift.training_blanks
    if checks.blanks and _has_risen(
        shift.training_blanks, shift.blanks, checks.blanks * filled, shift.rows
    ):
        message = (
            f"{name} is blank in {shift.blanks:.0%} of rows, against {1 - filled:.0%} in training."
        )
        yield Alert("blanks", name, True, message)
    if checks.blanks and shift.is_wiped and shift.rows >= _FEWEST_TO_BE_WIPED:
        yield Alert("blanks", name, True, f"{name} is 0 in every row, unlike in training.")
    if checks.unseen and _has_risen(
        shift.usual_unseen, shift.unseen or 0, checks.unseen, shift.rows
    ):
        message = (
            f"{name} has a category that training never saw in {shift.unseen:.0%} of rows, "
            f"such as {quoted(shift.example)}."
        )
        yield Alert("unseen", name, True, message)
    if (
        checks.scale
        and shift.is_unit_change
        and max(shift.scale or 1, 1 / (shift.scale or 1)) >= checks.scale
    ):
        yield Alert("scale", name, True, describe_unit_change(name, shift.scale or 1))


def _has_risen(usual: float, share: float, limit: float, rows: int) -> bool:
    error = (max(usual * (1 - usual), 0.02) / rows) ** 0.5
    return share - usual > max(limit, _SURE * error)


def _drift(shift: Shift, checks: Checks) -> Iterator[Alert]:
    if shift.psi > max(checks.drift, shift.chance) and not shift.is_dated:
        message = (
            f"{shift.column or 'The score'} has drifted: its stability index is {shift.psi:.2f}."
        )
        yield Alert("drift", shift.column, checks.stop_on_drift, message)


def count_alerts(rows: int, earlier: Sequence[int], checks: Checks) -> Iterator[Alert]:
    """`earlier` has the rows of each published run, the latest last."""
    if not rows:
        yield Alert("rows", None, True, "There are no rows to score.")
    elif earlier and checks.rows:
        usual = median(earlier[-_RUNS_TO_COMPARE:])
        message = f"There are {rows:,} rows, and recent runs had about {usual:,.0f}."
        if rows < usual * (1 - checks.rows) and usual - rows > _SURE * usual**0.5:
            yield Alert("rows", None, True, message)
        elif rows * (1 - checks.rows) >= usual:
            yield Alert("rows", None, False, message)


def id_alerts(table: Table, name: str, *, acts: bool) -> Iterator[Alert]:
    """On an action list, a repeat would be acted on twice."""
    ids, distinct = count_ids(table, name)
    if blank := table.height - ids:
        yield Alert("ids", name, False, f"{counted(blank, 'row has', 'rows have')} no {name}.")
    if repeats := ids - distinct:
        message = f"{counted(repeats, 'row repeats', 'rows repeat')} the {name} of another."
        advice = " An action list needs one row for each: check new.data and new.where."
        yield Alert("ids", name, acts, message + advice if acts else message)

"""The action list of a table of any size."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from operator import add
from typing import NamedTuple

import numpy as np
import polars as pl

from leafwise import progress
from leafwise.analysis.listing import ActionList, Control, best_first, cases_in, listed, open_rows
from leafwise.engine.jit import Flags, Floats, Ints
from leafwise.engine.structure import names
from leafwise.errors import InputError
from leafwise.evaluation.decisions import expected_values, row_values
from leafwise.models.batch_checks import check_units, count_ids
from leafwise.models.fitted import Fitted
from leafwise.models.model import Model, with_a_target
from leafwise.models.policy import Policy
from leafwise.tables.identifiers import has_id_name
from leafwise.tables.large import by_piece, fold, joined, pieces_of
from leafwise.tables.names import match_name
from leafwise.tables.pieces import Stream
from leafwise.tables.read import Data
from leafwise.tables.table import Table
from leafwise.words import counted


def action_list(
    model: Fitted,
    data: Data,
    *,
    policy: Policy | None = None,
    include_known: bool = False,
    as_of: date | str | None = None,
    force: bool = False,
) -> ActionList:
    """Score rows and put the best first.

    Args:
        model: A model of a target.
        data: The rows.
        policy: Updates the one saved with the model.
        include_known: Keep rows whose outcome has already happened.
        as_of: The day that the rows describe, for a model that counts the time since a date.
        force: Go on even if ids repeat, or a column seems to have changed its unit.
    """
    model = with_a_target(model, "an action list").with_policy(policy)
    table = model.read_new_rows(data, as_of)
    if not force:
        check_units(table, model.used_columns + model.value_only_columns)
        _check_repeated_ids(model, table)
    progress.step("Ranking the rows")
    if table.whole is None:
        return listed(model, table, include_known)
    if (limit := model.policy.limit) is None:
        return _in_pieces(model, table, include_known)
    few = _shortlist(model, table, include_known, limit)
    best = listed(model, few.table, include_known=True)
    note = "The table is large, so only the chosen rows are listed. A hash of the row breaks ties."
    return replace(
        best,
        frame=best.frame.head(limit if best.acted is None else best.acted),
        rows=few.among,
        left_off=table.height - few.among,
        tied=None,
        notes=(note,),
    )


def _check_repeated_ids(model: Model, table: Table) -> None:
    """A customer who is listed twice would be acted on twice."""
    schema, policy = model.schema, model.policy
    name = schema.id_column if policy.is_campaign or policy.limit is not None else None
    if policy.is_campaign and schema.structure.time is None:
        name = name or schema.structure.key_column
    if name is None or match_name(name, table.names) is None:
        return
    if not (has_id_name(name) or names.ENTITY.matches(name)):  # Two people can share a name.
        return
    is_in_spark = table.whole is not None and not isinstance(table.whole, Stream)
    id_count, distinct_count = count_ids(table.sample if is_in_spark else table, name)
    if repeat_count := id_count - distinct_count:
        period = schema.structure.period
        advice = f"Choose one {period} with --where" if period else "Remove the repeats"
        raise InputError(
            f"{counted(repeat_count, 'row repeats', 'rows repeat')} the {name} of another, and "
            f"would be acted on again. {advice}, or add --force."
        )


def lists_of_all(
    model: Model, table: Table, include_known: bool, control: Control | None
) -> Iterator[ActionList]:
    """Lists that between them have every row. Only those that vie for a limit have a rank."""
    if table.whole is None:
        yield listed(model, table, include_known, control)
        return
    taken = np.empty((0, 2), np.int64)
    if (limit := model.policy.limit) is not None:
        few = _shortlist(model, table, include_known, limit, control)
        yield listed(model, few.table, True, control)
        model, taken = model.with_policy(Policy(top=0)), few.places
        control = control and _nobody  # Or they would be chosen, as they use none of the limit.
    for number, piece in enumerate(pieces_of(table)):
        is_left = np.ones(len(piece), bool)
        is_left[taken[taken[:, 0] == number, 1]] = False
        left = piece.only(pl.Series(is_left))
        rest = listed(model, left, include_known, control, sort=False)
        no_rank = pl.lit(None, pl.Int64).alias(rest.frame.columns[0])
        yield replace(rest, frame=rest.frame.with_columns(no_rank))


def _nobody(rows: Table) -> Flags:
    return np.zeros(len(rows), bool)


def _in_pieces(model: Model, table: Table, include_known: bool) -> ActionList:
    """With no limit, no row's action depends on another's."""

    def of_piece(piece: Table) -> ActionList:
        return listed(model, piece, include_known, sort=False)

    def totals(piece: Table, _: int) -> Floats:
        one = of_piece(piece)
        return np.array([one.rows, one.left_off, one.acted or 0, one.expected_gain or 0])

    some, (rows, left_off, acted, gain) = of_piece(table.sample), fold(table, totals, add).tolist()
    return replace(
        some,
        frame=by_piece(lambda piece: of_piece(piece).frame[:, 1:], table),
        rows=int(rows),
        left_off=int(left_off),
        acted=some.acted if some.acted is None else int(acted),
        expected_gain=some.expected_gain if some.expected_gain is None else gain,
        notes=("The table is too large to sort. Give a limit to have only the best, in order.",),
    )


class _Shortlist(NamedTuple):
    table: Table
    places: Ints
    """Each row's piece, and its place in that."""
    among: int


def _shortlist(
    model: Model, table: Table, include_known: bool, limit: int, control: Control | None = None
) -> _Shortlist:
    """The rows down to the first that misses the limit, found among the best of each piece."""
    target, policy = model.schema.target, model.policy

    def best(rows: Table, places: Ints, among: int) -> _Shortlist:
        is_real = cases_in(rows, model) > 0
        uses_a_place = is_real & ~(control or _nobody)(rows)
        if uses_a_place.sum() <= limit:
            return _Shortlist(rows.only(pl.Series(is_real)), places[is_real], among)
        values = row_values(rows, policy, model.schema)
        expected = expected_values(policy, target, model.read(rows)[0], values)
        is_near = is_real & ~(expected < -np.partition(-expected[uses_a_place], limit)[limit])
        near = rows.only(pl.Series(is_near))
        order = best_first(near, expected[is_near], None if values is None else values[is_near])
        order = order[: np.flatnonzero(uses_a_place[is_near][order])[limit] + 1]
        return _Shortlist(replace(near, cells=near.cells[order]), places[is_near][order], among)

    def of_piece(piece: Table, number: int) -> _Shortlist:
        is_open = open_rows(piece, target, include_known)
        at = np.flatnonzero(is_open)
        places = np.column_stack([np.full(len(at), number), at])
        return best(piece.only(pl.Series(is_open)), places, len(at))

    def of_both(a: _Shortlist, b: _Shortlist) -> _Shortlist:
        return best(joined([a.table, b.table]), np.vstack([a.places, b.places]), a.among + b.among)

    return fold(table, of_piece, progress.hushed(of_both))

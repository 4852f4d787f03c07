"""Reading new rows the way a model's training rows were read."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date
from difflib import get_close_matches

import polars as pl

from leafwise import progress
from leafwise.errors import InputError
from leafwise.tables import dates, numbers
from leafwise.tables.categories import match_categories
from leafwise.tables.cells import as_text, filled_sample, is_plain, without_blanks
from leafwise.tables.column import (
    Column,
    Typed,
    get_anchor_column,
    get_reference_day,
    list_source_columns,
)
from leafwise.tables.expressions import compute_derived_column
from leafwise.tables.large import fold, joined
from leafwise.tables.names import match_name
from leafwise.tables.options import Decimal
from leafwise.tables.quantities import are_fractions, stray_note
from leafwise.tables.reference_day import (
    AnchorStatistics,
    build_missing_day_error,
    infer_reference_day,
)
from leafwise.tables.table import Table
from leafwise.threads import parallel_map
from leafwise.words import listing, quoted


def conform(table: Table, columns: Sequence[Column]) -> list[Typed]:
    """These columns, found by name. Options given for this table overrule the stored formats."""
    sources = list_source_columns(columns)
    require_columns([column.name for column in sources], table.names, table.name)

    def conformed(column: Column) -> Typed:
        cells = table.cells[match := table.find(column.name)]
        if column.kind == "category" and cells.dtype.is_float():  # Its spelling matters.
            cells = table.raw[match]
        return _conform(cells.alias(column.name), column, table)

    typed = {
        values.column.name: values for values in parallel_map(conformed, sources, len(table) // 16)
    }
    as_of = find_reference_day(table, columns)

    def get_values(column: Column) -> Typed:
        if column.expression is None:
            return typed[column.name]
        operands = [typed[operand.name] for operand in column.expression.operands]
        return compute_derived_column(column, operands, as_of)

    return list(map(get_values, columns))


def find_reference_day(table: Table, columns: Sequence[Column]) -> date | None:
    """None if no column needs one."""
    if (reference := get_reference_day(columns)) is None:
        return None
    if table.options.as_of is not None:
        return table.options.as_of
    statistics = None
    if reference.anchor is not None:
        if table.part == "piece" or match_name(reference.anchor.name, table.names) is None:
            raise build_missing_day_error(reference, table.name)
        statistics = read_anchor_statistics(table, reference.anchor)
    return infer_reference_day(reference, statistics, table.name)


def read_anchor_statistics(table: Table, anchor: Column) -> AnchorStatistics | None:
    [typed] = conform(add_latest_rows(table.unfiltered or table, anchor), [anchor])
    return AnchorStatistics.from_values(typed.values)


def add_latest_rows(table: Table, dates: Column) -> Table:
    """A large table's sample gains the latest row of each piece, which it has probably missed."""
    if table.whole is None:
        return table

    def select_latest_row(piece: Table, _: int) -> Table:
        index = conform(piece, [dates])[0].values.arg_max()
        return piece.only(pl.int_range(len(piece), eager=True).eq_missing(index))

    latest_rows = fold(table, select_latest_row, lambda *two: joined(two))
    return replace(table, cells=joined([table.sample, latest_rows]).cells, reread=None)


def pin_reference_day(table: Table, columns: Sequence[Column]) -> Table:
    """Settle the day once, so that every piece and subset of the table counts to the same one."""
    if table.options.as_of is not None or (day := find_reference_day(table, columns)) is None:
        return table
    progress.tell(f"Counted the time from each date to {day} (see --as-of).")
    # Today needs no pinning, and a model that was trained on these rows would take it as stated.
    return table.with_as_of(day) if get_anchor_column(columns) else table


def require_columns(needed: Sequence[str], names: Collection[str], table: str) -> None:
    found = {name: match_name(name, names) for name in needed}
    if absent := [name for name, match in found.items() if match is None]:
        spare = set(names) - set(found.values())
        close = get_close_matches(absent[0], spare, n=1)
        hint = f"If {close[0]!r} is meant, rename it." if close else "Add what is missing."
        raise InputError(
            f"{table} has no column {listing([repr(name) for name in absent], 'or', 8)}, "
            f"which the model needs. {hint}"
        )


def one_cell(value: object, column: Column) -> Typed:
    """A number or moment that a person typed, as this column would hold it."""
    kind = "number" if column.kind == "id" else column.kind
    like = Column(column.name, kind, None if kind == "number" else column.format, zone=column.zone)
    cells = pl.DataFrame({column.name: [value]})
    [typed] = conform(
        Table("the value", cells),
        [
            replace(
                like,
                unit=column.unit if "%" in str(value) else None,
                is_fraction=column.is_fraction,
            )
        ],
    )
    if typed.values[0] is None:
        hint = " To test for a blank, write IS BLANK." * (typed.unread is None)
        raise InputError(f"{quoted(value)} is not a {kind}, as {column.name} needs.{hint}")
    return typed


def _conform(raw: pl.Series, column: Column, table: Table) -> Typed:
    if extra := table.options_for(table.find(column.name)).blank_words:
        column = replace(column, missing=column.missing + extra)
    if not is_plain(raw):
        raise InputError(f"Column {raw.name!r} holds {raw.dtype} values, not {column.kind} ones.")
    if column.kind == "category":
        return match_categories(raw, column)
    read = _conform_numbers if column.kind == "number" else _conform_moments
    values, unread = read(raw, column, table)
    if unread is None or not unread.any():
        return Typed(column, values)
    if values.count() == 0 and unread.sum() > 2 and table.part != "piece":
        raise InputError(
            f"Column {raw.name!r} held {column.kind}s when the model was trained, but in "
            f"{table.name} it holds other things, such as {quoted(raw.filter(unread)[0])}."
        )
    return Typed(column, values, (stray_note(raw, unread, column.kind),), unread)


def _conform_numbers(
    raw: pl.Series, column: Column, table: Table
) -> tuple[pl.Series, pl.Series | None]:
    """No cell's value depends on other cells. Where they cast doubt on it, the file is refused."""
    values, unread = numbers.native_numbers(raw), None
    units: frozenset[str] = frozenset()
    decimal: Decimal = table.options.decimal or column.decimal
    if values is None:
        text, given = as_text(raw), table.options.decimal is not None
        if not given and _in_another_style(table, decimal):
            for cell in filter(numbers.reads_two_ways, filled_sample(text, column.missing)):
                raise numbers.ambiguous(raw.name, cell, "this file's style is not training's")
        read = numbers.read_numbers(text, decimal, column.missing, "keep" if given else "refuse")
        values, unread, units = read.values, read.unread, read.units
    values = numbers.blank_out(values, column.missing, decimal)
    if units == {"%"} and column.is_fraction and column.unit is None:
        return (values / 100).zip_with(text.str.contains("%").fill_null(False), values), unread
    if other := sorted(units - {column.unit} if column.unit else units & {"%"}):
        raise InputError(
            f"Column {raw.name!r} is in {other[0]}, but in training it was "
            f"{f'in {column.unit}' if column.unit else 'plain numbers'}. Convert it first."
        )
    has_lost_signs = column.unit == "%" and not units and table.part != "piece"
    if has_lost_signs and are_fractions(values / 2) and (values != 0).any():
        raise maybe_fractions(raw.name)
    return values, unread


def maybe_fractions(name: str) -> InputError:
    return InputError(
        f"Column {name!r} held percentages such as 5% in training, but here it has no % "
        "signs and only small numbers, which may be fractions. Write them with % signs."
    )


def _in_another_style(table: Table, decimal: Decimal) -> bool:
    if table.habits.decimal is not None:
        return table.habits.decimal != decimal
    delimiters = {table.layout.delimiter, table.options.like.delimiter} - {None}
    return len(delimiters) > 1 and ";" in delimiters


def _conform_moments(
    raw: pl.Series, column: Column, table: Table
) -> tuple[pl.Series, pl.Series | None]:
    unread = None
    if raw.dtype == pl.Time and column.kind == "time":
        return raw, None
    if raw.dtype in (pl.Date, pl.Datetime) and column.kind != "time":
        values = dates.as_datetimes(raw, column.zone)
    else:
        cells = without_blanks(as_text(raw), column.missing)
        values = dates.read_times(cells) if column.kind == "time" else _dates(cells, column, table)
        unread = values.is_null() & cells.is_not_null()
    values = values if column.kind == "time" else dates.blank_out(values, column.missing)
    return values.dt.date() if column.kind == "date" else values, unread


def _dates(cells: pl.Series, column: Column, table: Table) -> pl.Series:
    given = table.options.date_format
    pattern = given or column.format or dates.ISO
    values = dates.read_dates(cells, pattern, column.zone)
    if values.null_count() == cells.null_count():
        return values
    values = values.fill_null(dates.from_day_numbers(cells))
    rest = cells.set(values.is_not_null(), None)
    days = [day for day in map(dates.day_part, filled_sample(rest, ())) if day]
    formats = dates.likely_formats(days) if days else []
    if given and column.format:  # The option may be meant for another column.
        formats = [other for other in formats if other == column.format] or formats
    if len(formats) == 2:
        # The order of day and month is known from training, or else must be proven by this file.
        order = dates.day_first(pattern)
        usual = table.habits.day_first if order is None else order
        proven: set[bool | None] = {*dates.proven_orders(days)} or {usual}
        formats = [other for other in formats if {dates.day_first(other)} == proven]
        if not formats or order not in (None, *proven):
            raise InputError(
                f"Column {cells.name!r} holds dates such as {quoted(days[0])}, but the model "
                f"expects {pattern}. Give their format with --date-format, such as %d/%m/%Y."
            )
    return values.fill_null(dates.read_dates(rest, formats[0], column.zone)) if formats else values

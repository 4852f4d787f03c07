"""Which columns to learn from, and why the others are set aside."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import polars as pl

from leafwise.engine.derived_dates import DerivedColumn
from leafwise.engine.exclusions import ExcludedColumn, ExclusionReason
from leafwise.errors import InputError
from leafwise.tables.column import Typed
from leafwise.tables.identifiers import has_id_name
from leafwise.tables.names import match_name
from leafwise.tables.options import one_or_many
from leafwise.tables.table import Table
from leafwise.words import listing

Names = str | Sequence[str] | None


def choose_features(
    table: Table,
    roles: Sequence[str],
    excluded: Mapping[str, ExclusionReason],
    ignore: Names,
    keep: Names,
    only: Names,
    narrow: Callable[[Typed], Typed],
    rows: int,
    derived: Sequence[DerivedColumn] = (),
    fallbacks: Collection[str] = (),
) -> tuple[list[Typed], tuple[ExcludedColumn, ...]]:
    """`narrow` drops the unused rows; `rows` counts the rest with their repeats.

    `excluded` gives the reason for each column that is a predictor only if it is kept.
    `fallbacks` are kept if there would otherwise be no predictor.
    """
    derived_names = [column.typed.column.name for column in derived]
    ignored, kept, chosen = (
        {find_column(table, name, derived_names) for name in one_or_many(names or ())}
        for names in (ignore, keep, only)
    )
    if both := sorted(ignored & (kept | set(roles))):
        raise InputError(f"Column {both[0]!r} cannot be both used and ignored.")
    # Choosing a date chooses the columns that are derived from it. Keeping it replaces them.
    subjects = {name for column in derived for name in column.subjects}
    kept |= chosen - subjects
    names = [
        name
        for name in table.typed
        if name not in roles and (not chosen or name in kept or name in chosen)
    ]
    available = set(names) - ignored - kept
    features, set_aside = [], []
    for name in names:
        typed = table.typed[name]
        if name in excluded and name not in kept:
            set_aside.append(ExcludedColumn(name, excluded[name]))
            continue
        if name in ignored:
            set_aside.append(ExcludedColumn(name, ExclusionReason.IGNORED))
            continue
        if typed.column.kind == "text" and typed.column.format:  # A date with two readings.
            if name in kept:
                raise InputError(f"{name}: {typed.notes[0]}")
            set_aside.append(ExcludedColumn(name, ExclusionReason.AMBIGUOUS_DATES))
            continue
        if typed.column.kind in ("id", "text") and (
            name in kept or _only_looks_like_an_id(typed, table, len(names), rows)
        ):
            typed = table.typed_as(
                name, "number" if typed.values.dtype.is_numeric() else "category"
            )
        typed = narrow(typed)
        if (reason := _find_exclusion_reason(typed)) and not (
            reason == ExclusionReason.CONSTANT and name in kept
        ):
            set_aside.append(ExcludedColumn(name, reason))
        else:
            features.append(typed)
    for typed, its_subjects, is_default in derived:
        name = typed.column.name
        is_available = its_subjects <= available and name not in ignored
        if name in kept or (is_default and is_available and not _find_exclusion_reason(typed)):
            features.append(typed)
    if not features and (detected := {name for name in names if name in fallbacks} - ignored):
        return choose_features(
            table, roles, excluded, ignore, [*kept, *detected], only, narrow, rows
        )
    if not features:
        why = listing([f"{aside.column} ({aside.reason})" for aside in set_aside], most=8)
        why = f" Set aside: {why}. Bring one back with --keep." if why else ""
        besides = f" besides {listing(roles)}" if roles else ""
        raise InputError(f"{table.name} has no column to learn from{besides}.{why}")
    return list(map(_record_blanks, features)), tuple(set_aside)


def find_column(table: Table, name: str, derived_names: Collection[str]) -> str:
    """One of the table's own columns, or else a derived one."""
    return match_name(name, table.names) or match_name(name, derived_names) or table.find(name)


def _record_blanks(typed: Typed) -> Typed:
    return replace(typed, column=replace(typed.column, has_blanks=typed.values.has_nulls()))


def _only_looks_like_an_id(typed: Typed, table: Table, candidates: int, rows: int) -> bool:
    """A lone column of 1, 2, 3 is a measure, and counted rows repeat their labels."""
    if typed.column.name in table.options.types or has_id_name(typed.column.name):
        return False
    if typed.values.dtype.is_numeric():
        return candidates == 1 or rows >= 2 * len(table)
    return rows >= 2 * len(table)


def _find_exclusion_reason(typed: Typed) -> ExclusionReason | None:
    if typed.column.kind == "id":
        return ExclusionReason.ID
    if typed.column.kind == "text":
        is_text = typed.values.dtype == pl.String
        return ExclusionReason.FREE_TEXT if is_text else ExclusionReason.NESTED_VALUES
    values = typed.values
    if values.null_count() == len(values):
        return ExclusionReason.ALWAYS_MISSING
    if not values.has_nulls() and values.head(50).n_unique() == 1 and values.n_unique() == 1:
        return ExclusionReason.CONSTANT
    return None

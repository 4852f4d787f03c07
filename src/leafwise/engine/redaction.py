"""A stored schema holds no values of the columns that its model does not use."""

from collections.abc import Collection
from dataclasses import replace
from weakref import WeakKeyDictionary

from leafwise.engine.inputs import Inputs
from leafwise.tables.categories import learn_categories
from leafwise.tables.column import Column, ColumnNote
from leafwise.tables.names import match_name
from leafwise.tables.table import Table

_relearned_columns: WeakKeyDictionary[Table, dict[object, Column]] = WeakKeyDictionary()
"""Kept while a table lives, so that successive edits of a tree do not read it again."""


def redact_schema[S: Inputs](schema: S, used_indices: Collection[int]) -> S:
    """Remove the categories of unused columns, and the notes on unused and excluded ones."""
    unused_names = {name for index, name in enumerate(schema.by_name) if index not in used_indices}
    columns = tuple(
        replace(column, categories=(), spellings={}, limits=None)
        if column.name in unused_names and not column.expression
        else column
        for column in schema.columns
    )
    unused_names.update(excluded.column for excluded in schema.set_aside)
    notes = tuple(
        note
        for note in schema.notes
        if not (isinstance(note, ColumnNote) and unused_names.issuperset(note.columns))
    )
    return replace(schema, columns=columns, notes=notes)


def is_redacted(column: Column) -> bool:
    return column.kind == "category" and not column.categories


def restore_categories[S: Inputs](schema: S, table: Table) -> S:
    """Learn the categories of redacted columns from `table`, so that a tree can split on them."""
    cache = _relearned_columns.setdefault(table, {})

    def restore_column(column: Column) -> Column:
        name = match_name(column.name, table.names)
        if name is None or not is_redacted(column):
            return column
        key = name, column.missing, column.exact
        if key not in cache:
            cache[key] = learn_categories(
                table.raw[name], column.missing, exact=column.exact
            ).column
        return replace(column, categories=cache[key].categories, spellings=cache[key].spellings)

    return replace(schema, columns=tuple(map(restore_column, schema.columns)))

"""What was unfamiliar in each row, in the product's own words."""

from collections.abc import Iterable

from leafwise.export.sql import cells
from leafwise.export.sql.inputs import Inputs
from leafwise.export.sql.query import case, chained
from leafwise.models.row_warnings import Fallbacks, Warnings
from leafwise.tables.cells import BLANKS_AMONG_NUMBERS
from leafwise.tables.column import Column


def warning(inputs: Inputs, columns: Iterable[Column], fallbacks: Fallbacks) -> str:
    sql = inputs.sql
    parts = [_of_column(inputs, column, Warnings.of(column, fallbacks)) for column in columns]
    joined = sql.joined.format(chained(parts or ["''"], sql.joiner, sql.joined))
    return f"NULLIF({sql.after('; ', joined)}, '')"


def _of_column(inputs: Inputs, column: Column, said: Warnings) -> str:
    sql, name = inputs.sql, column.name
    value, text = inputs.value[name], inputs.text.get(name) or cells.trimmed(sql, inputs.cell[name])

    def saying(template: str) -> str:
        before, slot, after = template.partition("{}")
        quoting = inputs.words(name) if template == said.not_a_flag else text
        return sql.concat(
            sql.string(f"; {name} {before}"), *[quoting, sql.string(after)] * bool(slot)
        )

    if name in inputs.labels:
        unread = f"{value} = {sql.string(inputs.labels[name].other)}"
    else:
        blank = f"LOWER({text}) NOT IN {sql.strings(sorted(BLANKS_AMONG_NUMBERS))}"
        declared = f" AND {text} NOT IN {sql.strings(column.missing)}" * bool(column.missing)
        unread = f"{value} IS NULL AND NOT ({sql.number_like(text)}) AND {blank}{declared}"
    whens = [(unread, saying(said.unread))]
    if said.blank:
        whens.append((f"{value} IS NULL", saying(said.blank)))
    if said.not_a_flag:
        whens.append((f"{value} NOT IN (0, 1)", saying(said.not_a_flag)))
    if said.out_of_range and column.limits:
        low, high = map(sql.cut, column.limits)
        whens.append((f"{value} NOT BETWEEN {low} AND {high}", saying(said.out_of_range)))
    return case(whens, "''")

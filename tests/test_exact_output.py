"""Databases and workbooks keep the values that they are given."""

from datetime import UTC, date, datetime, time
from decimal import Decimal

import openpyxl
import polars as pl
import pytest
from backends import build_backend_params
from sqlalchemy.dialects import mssql

import leafwise as lw
from leafwise.tables.database.column_types import choose_sql_types
from leafwise.tables.pieces import Frames

# The clocks go back between these two, so both read 02:30 in Paris.
INSTANTS = [datetime(2024, 10, 27, hour, 30, tzinfo=UTC) for hour in (0, 1)]
PARIS = pl.Series(INSTANTS).dt.convert_time_zone("Europe/Paris")
TYPED = pl.DataFrame(
    {
        "n": [-(2**63), 2**63 - 1],
        "unsigned": pl.Series([0, 2**64 - 1], dtype=pl.UInt64),
        "price": pl.Series([Decimal("19.99"), Decimal("-0.05")], dtype=pl.Decimal(10, 2)),
        "total": pl.Series(["12345678901234.5678", "0.1"]).cast(pl.Decimal(30, 4)),
        "ratio": [0.1 + 0.2, 1e-300],
        "flag": [True, False],
        "day": [date(1901, 2, 3), date(2200, 12, 31)],
        "clock": [time(0, 0, 0, 1), time(23, 59, 59, 999999)],
        "stamp": [datetime(1950, 1, 2, 3, 4, 5, 678901), datetime(2100, 1, 1)],
        "instant": PARIS,
        "label": ["Zoë 日本 🙂 007", "x" * 70_000],
        "blob": [b"\x00\xff", b"plain"],
    }
)


def parse_like(value, expected):
    """SQLite returns text and floats for types that it lacks, and MySQL naive UTC."""
    if isinstance(expected, Decimal | int) and not isinstance(expected, bool):
        return Decimal(str(value))
    if isinstance(expected, date | time) and isinstance(value, str):
        value = type(expected).fromisoformat(value)
    if isinstance(expected, datetime) and expected.tzinfo:
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    return value


def assert_same_values(actual):
    expected = TYPED.with_columns(instant=pl.Series(INSTANTS))
    for column in expected:
        values = map(parse_like, actual.sort("n")[column.name], column, strict=True)
        assert list(values) == column.to_list(), column.name


def test_typed_values_round_trip(any_database):
    for options in ({}, {}, {"replace": True}):
        lw.write(TYPED, any_database.url, **options)
        assert_same_values(read_back := lw.read(any_database.url, table="scores").raw)
    lw.write(read_back, any_database.url, table="copy")
    assert_same_values(lw.read(any_database.url, table="copy").raw)
    totals = any_database.run("SELECT price, total FROM scores ORDER BY n")[0]
    assert [Decimal(str(total)) for total in totals] == [TYPED["price"][0], TYPED["total"][0]]


def test_nulls_round_trip(any_database):
    lw.write(pl.concat([TYPED, TYPED.clear(1)]), any_database.url)
    assert set(lw.read(any_database.url, table="scores").raw.null_count().row(0)) == {1}


@pytest.mark.parametrize(
    ("column", "sql_type"), [("price", "INTEGER"), ("total", "DOUBLE PRECISION")]
)
def test_existing_column_that_would_round_is_refused(any_database, column, sql_type):
    any_database.run(f"CREATE TABLE scores ({column} {sql_type})", "INSERT INTO scores VALUES (7)")
    with pytest.raises(lw.InputError, match="would round"):
        lw.write(TYPED[[column]], any_database.url)
    assert any_database.run("SELECT * FROM scores") == [(7,)]


def test_existing_decimal_column_that_would_round_is_refused(server_database):
    server_database.run("CREATE TABLE scores (price DECIMAL(10, 0))")
    with pytest.raises(lw.InputError, match=r"would round 19\.99"):
        lw.write(TYPED[["price"]], server_database.url)


@pytest.mark.parametrize("value", [19.99, "19.99", Decimal("19.99")])
def test_existing_scale_that_would_round_a_typed_value_is_refused(server_database, value):
    lw.write(pl.DataFrame({"price": [Decimal("1.5")]}), server_database.url)
    with pytest.raises(lw.InputError, match=r"would round 19\.99"):
        lw.write(pl.DataFrame({"price": [value]}), server_database.url)
    assert server_database.run("SELECT * FROM scores") == [(Decimal("1.5"),)]


def test_existing_scale_rounds_computed_floats(server_database):
    server_database.run("CREATE TABLE scores (probability DECIMAL(5, 4))")
    lw.write(pl.DataFrame({"probability": [1 / 3]}), server_database.url)
    assert server_database.run("SELECT * FROM scores") == [(Decimal("0.3333"),)]


def test_existing_integer_column_that_would_drop_zeros_is_refused(any_database):
    lw.write(pl.DataFrame({"zip": [10001]}), any_database.url)
    with pytest.raises(lw.InputError, match="would drop zeros from 02134"):
        lw.write(pl.DataFrame({"zip": ["02134"]}), any_database.url)
    assert any_database.run("SELECT * FROM scores") == [(10001,)]


def test_existing_float_column_takes_short_decimals(any_database):
    lw.write(pl.DataFrame({"price": [1.0]}), any_database.url)
    lw.write(TYPED[["price"]].cast(pl.Decimal(38, 2)), any_database.url)
    assert sorted(any_database.run("SELECT * FROM scores")) == [(-0.05,), (19.99,)]


@pytest.mark.parametrize("server_database", build_backend_params("mysql"), indirect=True)
@pytest.mark.parametrize(
    "columns", [{"a": [1.0, float("nan")]}, {"a" * 70: [1]}, {"a": [1], "A": [2]}]
)
def test_failed_replace_keeps_the_mysql_table(server_database, columns):
    lw.write(pl.DataFrame({"n": [1]}), server_database.url)
    with pytest.raises(lw.InputError):
        lw.write(pl.DataFrame(columns), server_database.url, replace=True)
    assert server_database.run("SHOW TABLES") == [("scores",)]
    assert server_database.run("SELECT * FROM scores") == [(1,)]


def test_sql_server_types_are_unicode_and_exact():
    types = choose_sql_types(TYPED[["label", "price", "stamp", "instant"]]).values()
    compiled = [sql_type.compile(mssql.dialect()) for sql_type in types]
    assert compiled == ["NVARCHAR(max)", "NUMERIC(10, 2)", "DATETIME2", "DATETIMEOFFSET"]


def test_decimal_codes_match_the_categories_of_any_numeric_type():
    floats = pl.DataFrame({"code": [1.5, 20.0] * 20, "y": ["a", "b"] * 20})
    decimals = floats.cast({"code": pl.Decimal(10, 2)})
    for training, new in ((floats, decimals), (decimals, floats)):
        model = lw.Tree().fit(lw.read(training, types={"code": "category"}), "y")
        assert model.predict(new)["prediction"].equals(floats["y"])


@pytest.mark.parametrize(
    ("values", "expected", "number_format"),
    [
        (["12345678901234.5678", "1.5"], ["12345678901234.5678", "1.5"], "General"),
        (TYPED["total"], ["12345678901234.5678", "0.1000"], "General"),
        (["250.10", "250.1"], ["250.10", "250.1"], "General"),
        (["250.10", "401.9"], ["250.10", "401.9"], "General"),
        (["250", "250.0"], ["250", "250.0"], "General"),
        (["250.10", "19.99"], [250.1, 19.99], "0.00"),
        (["3.0", "2.25"], [3, 2.25], "General"),
        (TYPED["price"], [19.99, -0.05], "General"),
        (
            PARIS,
            [instant.replace(tzinfo=None) for instant in INSTANTS],
            "yyyy-mm-dd hh:mm:ss",
        ),
    ],
)
def test_workbook_neither_rounds_nor_merges(tmp_path, values, expected, number_format):
    lw.write(pl.DataFrame({"value": values}), tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"][1:]
    assert [cell.value for cell in cells] == expected
    assert cells[0].number_format == number_format


@pytest.mark.parametrize("backend", ["sqlite", "duckdb"])
def test_failed_write_leaves_no_new_database_file(tmp_path, backend):
    def generate_frames():
        yield TYPED
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lw.write(Frames(TYPED.clear(), generate_frames), f"{backend}:///{tmp_path}/new.db")
    assert list(tmp_path.iterdir()) == []

from datetime import date
from pathlib import Path

import polars as pl
import pytest

import leafwise as lw


def test_a_table_or_query_reads_as_a_file_would(database):
    database.run('CREATE TABLE "My Table" (zip TEXT, spend NUMERIC(8, 2), day DATE, n INTEGER)')
    database.run(
        """INSERT INTO "My Table" VALUES ('007', 1.50, '2024-06-25', NULL), ('5:x', 2, NULL, 3)"""
    )
    rows = [("007", 1.5, date(2024, 6, 25), None), ("5:x", 2.0, None, 3)]
    assert lw.read(database.url, table="My Table").frame.rows() == rows
    query = """SELECT * FROM "My Table" WHERE zip LIKE '%:x'"""
    assert lw.read(database.url, query=query).frame.rows() == rows[1:]
    assert lw.read(database.url, query=query + " AND n < 0").frame.shape == (0, 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--table or --query.*'customers'"),
        ({"table": "customer"}, "Did you mean 'customers'"),
        ({"table": "customers; DROP TABLE customers"}, "has no table"),
        ({"query": "SELEC 1"}, "syntax error"),
        ({"query": "DELETE FROM customers RETURNING n"}, "read.?only"),
    ],
)
def test_mistakes_are_named_and_change_nothing(database, options, message):
    database.run("CREATE TABLE customers AS SELECT 1 AS n")
    with pytest.raises(lw.InputError, match=message):
        lw.read(database.url, **options)
    assert database.run("SELECT n FROM customers") == [(1,)]


def test_a_missing_sqlite_file_is_not_created(tmp_path):
    with pytest.raises(lw.InputError, match="no database file"):
        lw.read(f"sqlite:///{tmp_path}/typo.db", table="t")
    assert not list(tmp_path.iterdir())


def test_sqlite_columns_may_mix_types(tmp_path):
    lw.write(pl.DataFrame({"n": [1]}), url := f"sqlite:///{tmp_path}/a.db")
    query = "SELECT 1 AS n UNION ALL SELECT 2.5 UNION ALL SELECT 'N/A'"
    assert lw.read(url, query=query).frame["n"].to_list() == [1, 2.5, None]


def test_train_and_score_within_a_database(cli, database):
    lw.write(lw.example(), database.url, table="customers")
    source = (database.url, "--table", "customers")
    assert cli("train", *source, "--target", "churned", "--out", "m.json").code == 0
    assert lw.load("m.json").leaves.equals(lw.train(lw.example(), "churned").leaves)
    for _ in range(2):
        assert cli("score", "m.json", *source, "--out", database.url).code == 0
    assert database.run("SELECT count(*), count(reason) FROM scores") == [(3000, 3000)]
    assert cli("score", "m.json", "example:churn", "--out", database.url, "--table", "t").code == 0
    assert database.run("SELECT count(*) FROM t") == [(3000,)]
    refused = cli("score", "m.json", *source, "--out", database.url, "--out-table", "customers")
    assert (refused.code, "is an input" in refused.err) == (2, True)


def test_a_failed_write_leaves_the_old_rows(database, monkeypatch):
    database.run("CREATE TABLE scores (n INTEGER CHECK (n < 10))")
    lw.write(pl.DataFrame({"n": [1]}), database.url)
    with pytest.raises(lw.InputError, match=r"(?i)check"):
        lw.write(pl.DataFrame({"n": [2, 99]}), database.url)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("leafwise.tables.database.writing.insert_rows", interrupt)
    with pytest.raises(KeyboardInterrupt):
        lw.write(pl.DataFrame({"other": [2]}), database.url, replace=True)
    assert database.run("SELECT n FROM scores") == [(1,)]


def test_names_and_values_stay_text(database):
    nasty = "x\"; DROP TABLE t; -- 100% 'q' :a %(b)s ?"
    frame = pl.DataFrame({nasty: [nasty, "", None, "\\.", "a\nb"], "n": range(5)})
    lw.write(frame, database.url, table=nasty)
    assert lw.read(database.url, table=nasty).raw.sort("n").equals(frame)


def test_a_password_never_appears(cli, postgres, caplog):
    lw.write(lw.example(), postgres, table="people", replace=True)
    wrong, by_parameter = postgres.replace("s3cr", "s3cr3"), postgres.replace(":s3cr%40t-w0rd", "")
    by_parameter += "?password=s3cr%40t-w0rd"
    job = ("--table", "people", "--target", "churned")
    runs = [cli("analyze", url, *job, "--json") for url in (postgres, by_parameter)]
    model = next(Path().glob("*/model.json"))
    runs += [cli("score", model, postgres, "--table", "people", "--out", postgres, "--replace")]
    assert [run.code for run in runs] == [0, 0, 0]
    mistyped = (wrong, postgres.replace("%40", "@"), postgres.replace("//", "/"), "no" + postgres)
    failures = [cli("analyze", url, *job[2:] if "//" not in url else job) for url in mistyped]
    failures += [cli("rank", "a.csv", postgres, *job), cli("show", postgres)]
    assert {run.code for run in failures} == {2}
    written = [str(path) + path.read_text() for path in Path().rglob("*.*")]
    for text in [caplog.text, *written, *(run.out + run.err for run in runs + failures)]:
        assert "s3cr" not in text
        assert "w0rd" not in text

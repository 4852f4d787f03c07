"""Earlier output survives unless it is the same work, or --overwrite is given."""

import errno
import os
from functools import partial
from itertools import count
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import leafwise as lw

ANALYZE = ("--target", "churned", "--out", "results")


@pytest.fixture
def inputs(cli):
    rows = lw.example()
    lw.write(rows[:80], "c.csv")
    lw.write(rows[80:200], "other/c.csv")
    lw.write(rows.clear(), "header.csv")
    lw.Tree().fit(rows, "churned").save("m.json")


def read_directory(name):
    return {path.name: path.read_bytes() for path in Path(name).iterdir()}


def test_scores_replace_an_ordinary_file(cli, inputs):
    for name in ("scores.csv", "scores.xlsx"):
        assert cli("score", "m.json", "c.csv", "--out", name).code == 0
        assert cli("score", "m.json", "other/c.csv", "--out", name).code == 0
        assert len(lw.read(name)) == 120


def test_workbook_with_other_sheets_needs_overwrite(cli, inputs):
    book = openpyxl.Workbook()
    book.create_sheet("Notes")["A1"] = "keep"
    book.save("team.xlsx")
    Path("job.toml").write_text(
        'target = "churned"\ntraining.data = "c.csv"\nnew.data = "c.csv"\noutput.to = "team.xlsx"\n'
    )
    for arguments in (("score", "m.json", "c.csv", "--out", "team.xlsx"), ("run", "job.toml")):
        result = cli(*arguments)
        assert (result.code, "2 sheets" in result.err) == (2, True)
    assert openpyxl.load_workbook("team.xlsx")["Notes"]["A1"].value == "keep"
    assert cli("score", "m.json", "c.csv", "--out", "team.xlsx", "--overwrite").code == 0
    assert len(lw.read("team.xlsx")) == 80


@pytest.mark.parametrize("backend", ["sqlite", "duckdb"])
def test_database_file_needs_overwrite(cli, inputs, backend):
    lw.write(lw.example(), url := f"{backend}:///crm.db", table="t")
    assert cli("train", "c.csv", "--target", "churned", "--out", "crm.db").code == 2
    assert len(lw.read(url, table="t")) == 3000


def test_analysis_of_another_source_needs_overwrite(cli, inputs):
    assert cli("analyze", "c.csv", *ANALYZE, "--score", "c.csv").code == 0
    Path("results/notes.txt").write_text("mine")
    before = read_directory("results")
    assert cli("analyze", "other/c.csv", *ANALYZE).code == 2
    assert cli("cluster", "c.csv", "--out", "results").code == 2
    with pytest.raises(lw.InputError, match="another source"):
        lw.analyze("other/c.csv", "churned").save("results")
    assert read_directory("results") == before
    assert cli("analyze", "other/c.csv", *ANALYZE, "--overwrite").code == 0
    assert read_directory("results").keys() == before.keys() - {"actions.xlsx"}
    assert lw.load("results/model.json").schema.rows == 120


def test_same_source_is_recognized_after_changes_and_a_move(cli, inputs, monkeypatch):
    assert cli("analyze", "c.csv", *ANALYZE, "--score", "c.csv").code == 0
    lw.write(lw.example()[:90], "c.csv")
    Path("moved").mkdir()
    Path("c.csv").move_into("moved")
    Path("results").move_into("moved")
    monkeypatch.chdir("moved")
    assert cli("analyze", Path("c.csv").absolute(), *ANALYZE).code == 0
    assert lw.load("results/model.json").schema.rows == 90
    assert not Path("results/actions.xlsx").exists()


def test_edited_action_list_is_not_deleted(cli, inputs):
    cli("analyze", "c.csv", *ANALYZE, "--score", "c.csv")
    lw.write(pl.DataFrame({"called": ["yes"]}), "results/actions.xlsx")
    before = read_directory("results")
    assert "may have been edited" in cli("analyze", "c.csv", *ANALYZE, "--seed", "1").err
    assert read_directory("results") == before


def test_directory_without_a_manifest_is_matched_by_its_job(cli, inputs):
    cli("analyze", "c.csv", *ANALYZE)
    Path("results/report.html").write_text(lw.analyze("c.csv", "churned").to_html())
    assert cli("analyze", "other/c.csv", *ANALYZE).code == 2
    assert cli("analyze", "c.csv", *ANALYZE).code == 0


def test_unrelated_report_is_not_replaced(cli, inputs):
    Path("report.html").write_text("mine")
    assert cli("analyze", "c.csv", "--target", "churned", "--out", ".").code == 2
    assert Path("report.html").read_text() == "mine"


@pytest.mark.parametrize("operation", ["os.fsync", "os.replace"])
def test_failure_at_any_step_leaves_the_directory_as_it_was(cli, inputs, monkeypatch, operation):
    cli("analyze", "c.csv", *ANALYZE, "--score", "c.csv")
    before = read_directory("results")
    analysis = lw.analyze("other/c.csv", "churned")
    monkeypatch.setattr(lw.Analysis, "to_html", lambda _: "new report")
    original = getattr(os, operation.removeprefix("os."))
    for failing_call in count():
        calls = count()

        def fail_once(*arguments, failing_call=failing_call, calls=calls):
            if next(calls) == failing_call:
                raise OSError(errno.ENOSPC, "No space left on device")
            return original(*arguments)

        monkeypatch.setattr(operation, fail_once)
        try:
            analysis.save("results", overwrite=True)
        except lw.InputError:
            assert read_directory("results") == before
        else:
            break
    assert failing_call >= 6
    assert Path("results/report.html").read_text().startswith("new report")


def test_failed_action_list_leaves_no_directory(cli, inputs):
    result = cli("analyze", "c.csv", *ANALYZE, "--score", "c.csv", "--score-out", "calls.doc")
    assert (result.code, Path("results").exists()) == (2, False)


def test_header_only_input_does_not_empty_a_file(cli, inputs):
    assert cli("score", "m.json", "header.csv", "--out", "new.csv").code == 0
    cli("score", "m.json", "c.csv", "--out", "scores.csv")
    assert cli("score", "m.json", "header.csv", "--out", "scores.csv").code == 2
    assert len(lw.read("scores.csv")) == 80


@pytest.mark.parametrize("options", [(), ("--replace",)])
def test_header_only_input_does_not_empty_a_table(cli, inputs, any_database, options):
    output = ("--out", any_database.url, *options)
    assert cli("score", "m.json", "c.csv", *output).code == 0
    assert "no rows" in cli("score", "m.json", "header.csv", *output).err
    assert any_database.run("SELECT COUNT(*) FROM scores") == [(80,)]
    assert cli("score", "m.json", "header.csv", *output, "--overwrite").code == 0
    assert any_database.run("SELECT COUNT(*) FROM scores") == [(0,)]


@pytest.mark.parametrize("replace", [False, True])
def test_empty_query_does_not_empty_scores_in_the_database(inputs, database, replace):
    lw.write(lw.example()[:80], database.url, table="customers")
    score = partial(lw.score_in_database, lw.load("m.json"), database.url, replace=replace)
    score(table="customers")
    with pytest.raises(lw.InputError, match="no rows"):
        score(query="SELECT * FROM customers WHERE age < 0")
    assert database.run("SELECT COUNT(*) FROM scores") == [(80,)]


@pytest.mark.parametrize(
    "columns",
    ["city TEXT, storm_warning TEXT", "city TEXT, warning TEXT", "warning TEXT, prediction TEXT"],
)
def test_replace_drops_only_scores_beside_the_source(cli, inputs, database, columns):
    lw.write(lw.example()[:80], database.url, table="customers")
    database.run(f"CREATE TABLE weather ({columns})", "INSERT INTO weather VALUES ('a', 'b')")
    score = ("score", "m.json", database.url, "--table", "customers", "--out-table", "weather")
    for mode in (("--in-database",), ("--out", database.url)):
        assert "more than earlier scores" in cli(*score, *mode, "--replace").err
    assert database.run("SELECT * FROM weather") == [("a", "b")]
    assert cli(*score, "--in-database", "--replace", "--overwrite").code == 0

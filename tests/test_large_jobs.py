"""A job on tables that are read in pieces does what it does in memory."""

from datetime import date
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
from customers import CAMPAIGN, customers, job_in
from polars.testing import assert_frame_equal

import leafwise as lw
from leafwise.jobs import keys, outcomes
from leafwise.tables import pieces
from leafwise.tables.read import open_any

ROWS = 12_000
pytestmark = pytest.mark.usefixtures("small_pieces")


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    monkeypatch.setattr(pieces, "_ROWS_TO_A_PART", 2500)


def two_months(folder, memory, store=None, **settings):
    lw.set_memory(memory)
    job = job_in(folder, store, outcomes={"data": "known.csv", "after_days": 0}, **settings)
    month = customers(1, rows=ROWS)
    job.arrive(month)
    month.clear().write_csv(folder / "known.csv")
    assert (open_any(folder / "new.csv").whole is not None) == (memory == "1MB")
    first = lw.run(job.path, as_of=date(2025, 1, 1))
    published, best = pl.read_csv(job.out), lw.job_scores(job.path, best=50)
    stored = lw.job_scores(job.path).drop("run_id", "position").sort("id")
    late = pl.when(pl.int_range(ROWS) > 5000).then("churned")  # So that some pieces have none.
    month.with_columns(churned=late).write_csv(folder / "known.csv")
    job.arrive(customers(2, rows=ROWS))
    second = lw.run(job.path, as_of=date(2025, 2, 1))
    assert "Joined 6,999 outcomes" in second.message
    return first, published, best, stored, lw.runs(job.path).run(first.run_id).metrics


@pytest.mark.parametrize(
    "decisions",
    [None, CAMPAIGN | {"control": 0.2}, CAMPAIGN | {"budget": 900, "control": 0.2}, {"top": 70}],
    ids=["plain", "no limit", "budget", "top"],
)
def test_the_same_scores_actions_and_outcomes(database, tmp_path, decisions):
    whole = two_months(tmp_path / "whole", "1GB", decisions=decisions)
    run, published, best, stored, metrics = two_months(
        tmp_path / "pieced", "1MB", database.url, decisions=decisions
    )
    facts = ("status", "rows", "acted", "withheld", "fingerprint")
    assert [getattr(run, fact) for fact in facts] == [getattr(whole[0], fact) for fact in facts]
    assert_frame_equal(run.segments, whole[0].segments)
    assert published.columns == whole[1].columns
    assert_frame_equal(
        *(one.drop("rank", strict=False) for one in (published, whole[1])), check_row_order=False
    )
    if decisions and decisions.keys() & {"budget", "top"}:
        assert_frame_equal(published[: run.acted], whole[1][: run.acted])
    assert best["score"].to_list() == whole[2]["score"].to_list()
    assert_frame_equal(stored, whole[3])
    assert_frame_equal(metrics.drop("low", "high"), whole[4].drop("low", "high"))


def test_a_sample_of_outcomes_keeps_all_the_chosen_rows(tmp_path, monkeypatch):
    decisions = CAMPAIGN | {"budget": 900, "control": 0.2}
    whole = two_months(tmp_path / "whole", "1GB", decisions=decisions)[-1]
    monkeypatch.setattr(outcomes, "MOST_MEASURED", 6000)
    some = two_months(tmp_path / "pieced", "1MB", decisions=decisions)[-1]
    assert_frame_equal(some.filter(scope="campaign"), whole.filter(scope="campaign"))
    some, whole = (dict(m.filter(scope="outcomes")["name", "value"].rows()) for m in (some, whole))
    assert some["rows"] < 0.6 * whole["rows"]
    assert some["mean_score"] == pytest.approx(whole["mean_score"], rel=0.04)


def test_a_repeated_id_is_found_however_far_apart(tmp_path):
    job, month = job_in(tmp_path, decisions=CAMPAIGN), customers(1, rows=ROWS)
    job.arrive(pl.concat([month, month[:1]]))
    run = lw.run(job.path)
    assert run.status == "stopped"
    assert run.alerts["message"].to_list() == [
        "1 row repeats the customer_id of another. "
        "An action list needs one row for each: check new.data and new.where."
    ]


@pytest.mark.parametrize("most_keys", [2**22, 3000])
def test_retraining_is_tested_on_new_rows_and_learns_from_all_the_rest(
    tmp_path, monkeypatch, most_keys
):
    monkeypatch.setattr(keys, "_MOST_KEYS", most_keys)
    job = job_in(tmp_path, model={"kind": "cart", "max_depth": 4})
    job.settle(0, customers(0, rows=ROWS))
    lw.run(job.path)
    assert lw.job_model(job.path).schema.rows == ROWS
    assert "with 0 rows that it has not seen" in lw.run(job.path, retrain=True).message
    job.settle(1, customers(5, rows=ROWS, drifted=True))
    assert "Model 2 replaced model 1" in lw.run(job.path, retrain=True).message
    held = 2 * ROWS - lw.job_model(job.path).schema.rows
    assert held == pytest.approx(np.minimum(ROWS, most_keys) / 3, rel=0.1)


def test_from_a_query_to_a_table(database, tmp_path):
    lw.write(customers(1, rows=ROWS).drop("churned"), database.url, table="live", replace=True)
    new = {"data": database.url, "query": "SELECT * FROM live"}
    job = job_in(tmp_path, new=new, output={"to": database.url, "table": "listed"})
    assert lw.run(job.path).rows == ROWS
    assert database.run("SELECT COUNT(DISTINCT customer_id) FROM listed") == [(ROWS,)]


def test_dates_are_read_as_the_whole_file_writes_them(tmp_path):
    day = (pl.date(2025, 1, 2) + pl.duration(days=pl.int_range(ROWS) // 600)).dt.to_string(
        "%d/%m/%Y"
    )
    outcomes = {"data": "known.csv", "after_days": 0, "time": "day"}
    job = job_in(tmp_path, training={"data": "known.csv", "time": "day"}, outcomes=outcomes)
    customers(1, rows=ROWS).with_columns(day=day).write_csv(tmp_path / "known.csv")
    job.arrive(customers(1, rows=ROWS).drop("churned").with_columns(day=day))
    assert lw.run(job.path, as_of=date(2025, 1, 1)).status == "published"
    assert "Joined 12,000 outcomes" in lw.run(job.path, as_of=date(2025, 2, 1)).message


def test_outcomes_with_no_room_on_disk_do_not_hold_the_scores_up(tmp_path, monkeypatch):
    job = job_in(tmp_path, outcomes={"data": "history/*.csv", "after_days": 0})
    lw.run(job.path)
    job.settle(1, customers(1))
    monkeypatch.setattr("leafwise.jobs.store._ROWS_TO_A_PIECE", 100)
    monkeypatch.setattr(pieces.DiskShelf, "add", Mock(side_effect=lw.InputError("No room.")))
    run = lw.run(job.path)
    assert (run.status, run.alerts["message"][0]) == (
        "published",
        "No outcomes were joined. job.toml: outcomes: No room.",
    )

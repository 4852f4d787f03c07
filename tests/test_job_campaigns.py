"""A job's own campaign is neither taken for decay nor learned from."""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from business_tables import generate_last_orders, generate_snapshots
from customers import CAMPAIGN, customers, job_in

import leafwise as lw

OUTCOMES = {"data": "history/*.csv", "after_days": 0}


def run_working_campaign(job, months, **options):
    """Every customer who is contacted stays."""
    runs = []
    for month in months:
        rows = customers(month)
        job.arrive(rows)
        runs.append(lw.run(job.path, as_of=date(2025, month, 1), **options))
        contacted = pl.read_csv(job.out).filter(action="contact")["customer_id"].implode()
        is_saved = pl.col("customer_id").is_in(contacted)
        job.settle(
            month,
            rows.with_columns(churned=pl.when(is_saved).then(pl.lit("no")).otherwise("churned")),
        )
    return runs


def assert_list_has_risky_customers(job):
    listed = pl.read_csv(job.out)
    assert listed.filter(action="contact")["calls"].mean() > listed["calls"].mean() + 0.5


@pytest.mark.parametrize("limit", [{}, {"budget": 200.0}])
def test_working_campaign_is_not_decay(tmp_path, limit):
    job = job_in(tmp_path, outcomes=OUTCOMES, decisions=CAMPAIGN | limit)
    runs = run_working_campaign(job, range(1, 5))
    assert not any("decay" in run.alerts["kind"] for run in runs)
    assert_list_has_risky_customers(job)


def test_real_decay_is_found_among_the_untreated_rows(tmp_path):
    job = job_in(tmp_path, outcomes=OUTCOMES, decisions={"top": 100})
    job.arrive(rows := customers(1, drifted=True))
    lw.run(job.path, as_of=date(2025, 1, 1), force=True)
    job.settle(1, rows)
    assert "decay" in lw.run(job.path, as_of=date(2025, 2, 1), force=True).alerts["kind"]


@pytest.mark.parametrize(
    ("settings", "reason"), [({}, "decisions.control"), ({"id": None}, "give the job an id")]
)
def test_model_is_kept_where_no_fair_contest_is_possible(tmp_path, settings, reason):
    job = job_in(tmp_path, decisions=CAMPAIGN, **settings)
    last = run_working_campaign(job, range(1, 4), retrain=True)[-1]
    assert (last.model, reason in last.message) == (1, True)
    assert_list_has_risky_customers(job)


@pytest.mark.parametrize("control", [0.0, 0.3])
def test_new_model_does_not_learn_from_treated_rows(tmp_path, control):
    job = job_in(tmp_path, decisions=CAMPAIGN | {"control": control})
    acted_count = sum(run.acted for run in run_working_campaign(job, range(1, 4)))
    job.edit(model={"kind": "scorecard"})
    run_working_campaign(job, [4])
    assert lw.job_model(job.path).schema.rows == 4 * 1500 - acted_count
    assert_list_has_risky_customers(job)


def test_only_snapshots_that_a_run_could_change_are_left_out(tmp_path):
    job = job_in(tmp_path, decisions={"top": 50})
    job.settle(0, generate_snapshots(0))
    job.arrive(generate_snapshots(0, [12]))
    lw.run(job.path, as_of=date(2025, 1, 1))
    job.settle(1, generate_snapshots(0, [12]))
    job.edit(model={"kind": "scorecard"})
    lw.run(job.path, as_of=date(2025, 2, 1))
    assert lw.job_model(job.path).schema.rows == 13 * 400 - 50


def test_outcomes_of_only_leavers_are_refused_or_completed(tmp_path):
    outcomes = {"data": "left.csv", "after_days": 0}
    job = job_in(tmp_path, outcomes=outcomes, decisions=CAMPAIGN | {"control": 0.3})
    customers(1).clear().write_csv(tmp_path / "left.csv")
    lw.run(job.path, as_of=date(2025, 1, 1))
    customers(1).filter(churned="yes").write_csv(tmp_path / "left.csv")
    job.arrive(customers(2))
    [message] = lw.run(job.path, as_of=date(2025, 2, 1)).alerts["message"]
    assert 'absent = "no"' in message
    assert lw.runs(job.path).metrics.filter(scope="campaign").is_empty()
    job.edit(outcomes=outcomes | {"absent": "no"})
    lw.run(job.path, as_of=date(2025, 2, 2))
    metrics = lw.runs(job.path).metrics
    effect = metrics.filter(name="effect").row(0, named=True)
    assert effect["low"] < 0 < effect["high"]
    assert metrics.filter(scope="outcomes", name="auc")["value"].item() > 0.75


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (pl.col("orders") * 2 + pl.int_range(1500) % 2, "published"),
        (pl.col("orders") * 1.7 + 25.5, "published"),
        (pl.col("orders") * 2.54, "stopped"),
        (pl.col("orders") * 100, "stopped"),
    ],
    ids=["count grows", "total grows", "inches", "cents"],
)
def test_growth_is_told_from_a_change_of_unit(tmp_path, change, status):
    def add_orders(month):
        noise = np.random.default_rng(month).geometric(0.2, 1500)
        return customers(month).with_columns(orders=10 * pl.col("calls") + noise).drop("calls")

    job = job_in(tmp_path)
    job.settle(0, add_orders(0))
    job.arrive(add_orders(1).with_columns(orders=change))
    assert lw.run(job.path).status == status


def test_run_whose_file_has_not_arrived_is_recorded_as_failed(tmp_path):
    job = job_in(tmp_path)
    Path(tmp_path, "new.csv").unlink()
    with pytest.raises(lw.InputError, match="No file matches"):
        lw.run(job.path)
    assert lw.runs(job.path).frame["status"].to_list() == ["failed"]


def test_job_counts_recency_to_the_day_of_its_rows(tmp_path):
    job = job_in(tmp_path)
    job.settle(0, generate_last_orders(0, date(2023, 1, 1)))
    job.arrive(rows := generate_last_orders(1, date(2025, 1, 1)))
    for as_of, day in ((None, "2025-01-01"), ("2025-01-20", "2025-01-20")):
        assert lw.run(job.path, as_of=as_of).status == "published"
        expected = lw.job_model(job.path).predict(rows, as_of=day)["probability_yes"]
        assert lw.job_scores(job.path)["score"].to_list() == expected.to_list()


def test_ids_that_match_nothing_are_not_taken_as_absent(tmp_path):
    job = job_in(tmp_path, outcomes={"data": "left.csv", "after_days": 1, "absent": "no"})
    customers(1).clear().write_csv(tmp_path / "left.csv")
    lw.run(job.path, as_of=date(2025, 1, 1))
    leavers = customers(1).filter(churned="yes")
    leavers.with_columns(customer_id="x" + pl.col("customer_id")).write_csv(tmp_path / "left.csv")
    [message] = lw.run(job.path, as_of=date(2025, 2, 1)).alerts["message"]
    assert "No outcome has the id" in message
    leavers.write_csv(tmp_path / "left.csv")
    assert "Joined 1,500 outcomes" in lw.run(job.path, as_of=date(2025, 2, 2)).message


def test_value_column_in_another_unit_stops_a_list_and_a_run(tmp_path):
    decisions = CAMPAIGN | {"value": "spend"}
    rows = generate_snapshots(0)
    job = job_in(tmp_path, decisions=decisions, model={"kind": "cart", "max_depth": 1})
    rows.write_csv(tmp_path / "snapshots.csv")
    job.edit(training={"data": "snapshots.csv"})
    job.arrive(latest := generate_snapshots(0, [12]))
    assert lw.run(job.path).status == "published"
    job.arrive(in_cents := latest.with_columns(pl.col("spend") * 100))
    assert lw.run(job.path).alerts.filter("stops")["kind"].to_list() == ["scale"]
    with pytest.raises(lw.InputError, match="spend is at least"):
        lw.action_list(lw.job_model(job.path), in_cents, policy=lw.Policy(**decisions))

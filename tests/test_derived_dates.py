"""Dates become calendar parts, durations and ages, and new rows count to the right day."""

from datetime import date, datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
import test_pmml
from business_tables import draw_outcomes, generate_last_orders
from test_sql import SERVERS, engine, on  # noqa: F401

import leafwise as lw
from leafwise.engine.problem import pose
from leafwise.engine.values import as_series

TRAINING_DAY, LATER_DAY = date(2023, 1, 1), date(2025, 1, 1)
TRAINING, LATER = generate_last_orders(0, TRAINING_DAY), generate_last_orders(1, LATER_DAY)


def generate_bookings(seed, row_count=600):
    """They span the year 1970 and several leap days."""
    rng = np.random.default_rng(seed)
    minutes = rng.integers(0, 5 * 365 * 1440, row_count).tolist()
    booked = [datetime(1968, 1, 1) + timedelta(minutes=minute) for minute in minutes]
    waits = rng.integers(0, 60 * 1440, row_count).tolist()
    table = pl.DataFrame(
        {
            "booked": booked,
            "pickup": [
                start + timedelta(minutes=wait) for start, wait in zip(booked, waits, strict=True)
            ],
            "birth_date": [
                date(1896, 1, 1) + timedelta(days)
                for days in rng.integers(0, 18_000, row_count).tolist()
            ],
            "y": rng.random(row_count),
        }
    )
    return table.with_columns(pl.when(pl.int_range(row_count) % 40 > 0).then("pickup"))


@cache
def train_on_bookings():
    model = lw.Tree.cart(min_leaf=2).fit(generate_bookings(0), "y")
    assert len(model.needs) == 6
    return model


@cache
def train_on_last_orders():
    return lw.Tree.cart(max_depth=5).fit(TRAINING, "churned")


def test_derived_values_equal_a_plain_reference():
    table = generate_bookings(0)
    problem = pose(table, "y")
    references = {
        "weekday of booked": lambda booked, *_: f"{booked:%A}",
        "month of booked": lambda booked, *_: f"{booked:%B}",
        "day of year of booked": lambda booked, *_: (
            (date(2001, booked.month, 1) - date(2001, 1, 1)).days + booked.day
        ),
        "hour of booked": lambda booked, *_: booked.hour,
        "days from booked to pickup": lambda booked, pickup, *_: (
            pickup and (pickup - booked) / timedelta(1)
        ),
        "years since birth_date": lambda booked, _, born, *__: (
            (booked.date() - born).days // 365.25
        ),
    }
    assert list(problem.schema.by_name) == list(references)
    for name, compute_expected in references.items():
        actual = as_series(problem.array(name), problem.schema.by_name[name]).to_list()
        assert actual == [compute_expected(*row) for row in table.rows()], name


def test_calendar_parts_need_a_span_that_supports_them():
    def list_columns(days):
        table = {
            "day": days * 4,
            "x": np.arange(4 * len(days)) / 7,
            "y": np.arange(4 * len(days)) % 3 == 0,
        }
        return list(pose(table, "y").schema.by_name)

    assert list_columns([date(2024, 1, 1) + timedelta(days) for days in range(90)]) == [
        "x",
        "weekday of day",
    ]
    assert list_columns([date(2024, month, 1) for month in range(1, 13)]) == ["x"]
    assert list_columns(
        [date(year, month, 1) for year in (2023, 2024) for month in range(1, 13)]
    ) == ["x", "month of day"]


def test_recency_holds_two_years_later(cli):
    lw.write(TRAINING, "training.csv")
    assert cli("analyze", "training.csv", "--target", "churned", "--out", "out").code == 0
    model = lw.load("out/model.json")
    assert list(model.schema.by_name) == ["fee", "days since last_order"]
    assert lw.evaluate(model, LATER).metrics["auc"] == pytest.approx(0.77, abs=0.04)
    assert model.predict(LATER).equals(model.predict(LATER, as_of=LATER_DAY))


def test_part_of_the_training_rows_counts_to_the_training_day():
    model = train_on_last_orders()
    for rows in (slice(1, 4), slice(1, 400)):
        assert model.predict(TRAINING[rows]).equals(model.predict(TRAINING)[rows])


@pytest.mark.parametrize(
    "rows", [LATER[5:8], LATER.filter(pl.col("last_order") < date(2024, 1, 1))]
)
def test_rows_that_cannot_be_placed_need_as_of(cli, rows):
    train_on_last_orders().save("m.json")
    lw.write(rows, "rows.csv")
    result = cli("score", "m.json", "rows.csv", "--out", "scores.csv")
    assert (result.code, "--as-of" in result.err) == (2, True)
    assert cli("score", "m.json", "rows.csv", "--out", "scores.csv", "--as-of", LATER_DAY).code == 0
    expected = (
        train_on_last_orders().score(LATER).join(rows, "customer_id", "semi", maintain_order="left")
    )
    assert pl.read_csv("scores.csv")["segment"].to_list() == expected["segment"].to_list()


def test_stated_training_day_carries_to_a_later_extract():
    model = lw.Tree.cart(max_depth=5).fit(TRAINING, "churned", as_of="2023-01-08")
    assert model.predict(LATER).equals(model.predict(LATER, as_of="2025-01-08"))


def test_every_piece_and_subset_counts_to_one_day(tmp_path, small_pieces):
    model = train_on_last_orders()
    rows = generate_last_orders(1, LATER_DAY, 12_000).sort("last_order")
    rows = pl.concat([rows, rows.tail(200).with_columns(pl.col("customer_id") + "b")])
    lw.write(rows, tmp_path / "rows.parquet")
    expected = model.predict(rows, as_of=LATER_DAY)
    assert model.predict(tmp_path / "rows.parquet").equals(expected)
    listed = lw.action_list(
        model,
        rows.with_columns(
            churned=pl.when(pl.col("last_order") > date(2024, 6, 1)).then(pl.lit("yes"))
        ),
        policy=lw.Policy(top=5),
    )
    assert listed.frame["probability_yes"][0] == expected["probability_yes"].max()


def test_snapshot_date_is_each_row_s_own_reference():
    frames = [
        generate_last_orders(month, date(2024, month, 1), 200).with_columns(
            as_of=date(2024, month, 1)
        )
        for month in range(1, 7)
    ]
    model = lw.train(pl.concat(frames), "churned")
    row = LATER[5].with_columns(as_of=LATER_DAY)
    shifted = row.with_columns(pl.col("last_order", "as_of") + timedelta(999))
    assert model.schema.structure.time == "as_of"
    assert "days since last_order" in model.score(row)["reason"][0]
    assert model.predict(row).equals(model.predict(shifted))
    fitted = lw.Tree().fit(pl.concat(frames), "churned", as_of="2024-06-01")
    assert fitted.schema.columns == model.schema.columns


@pytest.mark.parametrize("name", ["date_of_birth", "d1"])
def test_birth_date_stays_useful(name):
    rng = np.random.default_rng(0)
    ages = rng.uniform(18, 80, 1000)
    births = [date.today() - timedelta(int(age * 365.25)) for age in ages]
    table = pl.DataFrame({name: births, "y": draw_outcomes(rng, np.where(ages > 60, 2.0, -2.0))})
    analysis = lw.analyze(table, "y")
    assert (list(analysis.schema.by_name), analysis.schema.structure.time) == (
        [f"years since {name}"],
        None,
    )
    assert analysis.validation.metrics["auc"] > 0.8
    assert analysis.model.predict(table[3]).equals(analysis.model.predict(table)[3])


def test_kept_date_is_used_as_it_is_and_an_ignored_one_is_not_used():
    assert list(pose(TRAINING, "churned", keep="last_order").schema.by_name) == [
        "last_order",
        "fee",
    ]
    assert list(pose(TRAINING, "churned", ignore="last_order").schema.by_name) == ["fee"]
    assert list(pose(TRAINING, "churned", ignore="days since last_order").schema.by_name) == ["fee"]
    assert list(pose(TRAINING, "churned", columns="last_order").schema.by_name) == [
        "days since last_order"
    ]


def test_rules_can_name_derived_columns():
    model = train_on_last_orders()
    rules = lw.Rules(model.to_rules()).fit(TRAINING, "churned")
    assert rules.predict(LATER)["prediction"].equals(model.predict(LATER)["prediction"])


def test_model_file_keeps_the_expressions(tmp_path):
    train_on_bookings().save(tmp_path / "m.json")
    rows = generate_bookings(1)
    assert lw.load(tmp_path / "m.json").score(rows).equals(train_on_bookings().score(rows))


@on()
def test_sql_computes_the_derived_columns(engine):  # noqa: F811
    rows = generate_bookings(1).with_columns(pl.when(pl.int_range(600) % 50 > 0).then("booked"))
    expected = train_on_bookings().score(rows)[:, rows.width :]
    engine.check(train_on_bookings(), rows, expected, reasons=True, warnings=True)


@on()
def test_sql_finds_the_reference_day_as_the_product_does(engine):  # noqa: F811
    model = train_on_last_orders()
    for rows in (TRAINING[1:400], TRAINING[1:4], LATER):
        engine.check(model, rows)
    engine.check(model, LATER[5:8], model.predict(LATER)[5:8], as_of=LATER_DAY)
    with pytest.raises(Exception, match="day of these rows is unknown"):
        engine.run(model.to_sql("t", engine.name))


def test_pmml_computes_the_derived_columns(java):
    rows = generate_bookings(1).with_columns(pl.when(pl.int_range(600) % 50 > 0).then("booked"))
    test_pmml.check(train_on_bookings(), rows)


def test_pmml_scores_later_rows_only_with_their_day(java):
    model = train_on_last_orders()
    test_pmml.check(model, TRAINING)
    assert {row["prediction"] for row in test_pmml.run(model, LATER[:20])} == {None}
    actual = [row["segment"] for row in test_pmml.run(model, LATER[:20], as_of=LATER_DAY)]
    assert actual == model.predict(LATER)["segment"][:20].to_list()


def generate_exponential_recency(row_count):
    rng = np.random.default_rng(0)
    recency = np.append(0, rng.exponential(150, row_count - 1).astype(int))
    last_orders = pl.Series([TRAINING_DAY]) - pl.Series(recency * 86_400_000).cast(
        pl.Duration("ms")
    )
    outcomes = draw_outcomes(rng, recency / 100 - 2)
    return pl.DataFrame({"last_order": last_orders.cast(pl.Date), "churned": outcomes})


@on()
def test_lapsed_customers_do_not_pass_for_an_earlier_extract(engine):  # noqa: F811
    table = generate_exponential_recency(1500)
    model = lw.Tree.cart(max_depth=3).fit(table, "churned")
    lapsed = table.filter(pl.col("last_order") < date(2022, 7, 1))
    with pytest.raises(lw.InputError, match="--as-of"):
        model.predict(lapsed)
    engine.check(model, lapsed, model.predict(lapsed, as_of=TRAINING_DAY), as_of=TRAINING_DAY)
    with pytest.raises(Exception, match="day of these rows is unknown"):
        engine.run(model.to_sql("t", engine.name))


def test_one_mistyped_date_does_not_move_the_day():
    table = generate_exponential_recency(1500)
    table[7, "last_order"] = date(2024, 12, 1)
    model = lw.Tree.cart(max_depth=3).fit(table, "churned")
    assert model.used_columns[0].expression.reference.day == TRAINING_DAY
    assert model.predict(table).equals(model.predict(table, as_of=TRAINING_DAY))


def test_large_table_counts_to_a_day_that_its_sample_lacks(tmp_path, small_pieces):
    table = generate_exponential_recency(60_000)
    table[30_001, "last_order"] = latest = TRAINING_DAY + timedelta(20)
    table.write_csv(tmp_path / "rows.csv")
    learner = lw.Tree.cart(max_depth=3)
    for source in (table, tmp_path / "rows.csv"):
        model = learner.fit(source, "churned")
        assert model.used_columns[0].expression.reference.day == latest
    later = table.with_columns(pl.col("last_order") + timedelta(400))
    later.write_csv(tmp_path / "later.csv")
    assert model.predict(tmp_path / "later.csv").equals(model.predict(table))


def test_an_inferred_today_is_not_stored_as_stated():
    table = generate_bookings(0).select("birth_date", y=pl.col("birth_date").dt.year() * 1.5)
    training, held = lw.hold_out(table, "y")
    model = lw.Tree.cart(max_depth=2).fit(training, "y")
    refitted = lw.Tree.cart(max_depth=2).fit(model.read_new_rows(held.raw), "y")
    assert len(model.predict(table)) == len(refitted.predict(table)) == len(table)


def test_filter_does_not_move_the_day():
    table = generate_exponential_recency(1500)
    model = lw.Tree.cart(max_depth=3).fit(table, "churned")
    later = table.with_columns(pl.col("last_order") + timedelta(365))
    lapsed = lw.read(later, where="last_order < '2023-09-01'")
    assert model.predict(lapsed).equals(model.predict(lapsed, as_of=TRAINING_DAY + timedelta(365)))


def test_date_before_the_last_purchase_is_not_the_row_s_time():
    table = TRAINING.drop("customer_id").with_columns(
        created_at=pl.col("last_order") - pl.duration(days=pl.int_range(800))
    )
    schema = pose(table, "churned").schema
    assert (schema.structure.time, "days since last_order" in schema.by_name) == (None, True)

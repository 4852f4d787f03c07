"""Keys, duplicates and time are found with no option given, and decide how a model is tested."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from backends import build_backend_params
from business_tables import draw_outcomes, generate_bursts, generate_panel, generate_snapshots

import leafwise as lw
from leafwise.engine.problem import pose
from leafwise.evaluation.plan import Plan
from leafwise.tables.read import open_any

PANEL = generate_panel(0)
CUSTOMERS = PANEL.drop("customer_id", "calls").unique(maintain_order=True)
CAMPAIGN = lw.Policy(contact_cost=5, value="spend", success_rate=0.2, budget=100)


@pytest.mark.parametrize(
    ("table", "options", "key"),
    [
        (PANEL, {}, {"customer_id"}),
        (PANEL, {"ignore": "customer_id"}, {"customer_id"}),
        (PANEL.rename({"customer_id": "who"}), {}, {"who"}),
        (
            PANEL.select(pl.col("customer_id").rank("dense"), "calls", "churned"),
            {},
            {"customer_id"},
        ),
        (PANEL.drop("customer_id"), {}, {"age", "income", "fee", "plan"}),
        (pl.concat([CUSTOMERS] * 2), {}, {"age", "income", "fee", "plan"}),
        (CUSTOMERS.with_columns(n=6), {"count": "n"}, {"age", "income", "fee", "plan"}),
    ],
    ids=["id", "ignored id", "any name", "only an id", "no id", "duplicated", "counted"],
)
def test_repeated_noise_is_no_better_than_guessing(table, options, key):
    analysis = lw.analyze(table, "churned", **options)
    assert set(analysis.schema.structure.key) == key
    for validation in analysis.validations.values():
        assert validation.metrics["auc"] == pytest.approx(0.5, abs=0.1)
        assert not validation.beats_chance
    assert not analysis.ranking.leading_drivers


def test_oversampled_class_is_kept_together():
    rng = np.random.default_rng(0)
    rows = pl.DataFrame(rng.standard_normal((2000, 4))).with_columns(y=rng.random(2000) < 0.05)
    table = pl.concat([rows, rows.filter("y").sample(400, with_replacement=True, seed=0)])
    assert lw.cross_validate(lw.Tree.cart(), table, "y").metrics["auc"] < 0.56


def test_frequency_table_validates_as_its_rows_written_out():
    rng = np.random.default_rng(0)
    rows = pl.DataFrame({name: rng.choice(list("abcd"), 3000) for name in ("p", "q", "r")})
    rows = rows.with_columns(y=draw_outcomes(rng, 2.0 * (rows["p"] == rows["q"]).to_numpy() - 1))
    counted = rows.group_by(rows.columns).len("n").sort(rows.columns)
    written_out = counted[np.arange(len(counted)).repeat(counted["n"])].drop("n")
    actual = lw.cross_validate(lw.Tree(), counted, "y", count="n")
    assert actual.schema.structure.is_independent
    assert actual.metrics == pytest.approx(lw.cross_validate(lw.Tree(), written_out, "y").metrics)
    assert actual.metrics["auc"] > 0.6


@pytest.mark.parametrize(
    ("name", "value_count"), [("store_id", 25), ("zip_code", 400), ("product", 80)]
)
def test_category_with_many_rows_is_not_a_key(name, value_count):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, value_count, 4000)
    table = {name: [f"S{code}" for code in codes], "x": rng.random(4000)}
    schema = pose(table | {"y": draw_outcomes(rng, codes % 3 - 1.0)}, "y").schema
    assert (name in schema.by_name, schema.structure.is_independent) == (True, True)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("telco-churn.csv", "Churn"),
        ("german-credit.csv", "default"),
        ("ames-housing.txt", "SalePrice"),
        ("california-housing.csv", "median_house_value"),
        ("taiwan-credit-default.csv", "Default"),
        ("hillstrom-email.csv", "visit"),
    ],
)
def test_tidy_table_has_no_structure(public, name, target):
    assert pose(public(name), target).schema.structure.is_independent


@pytest.mark.parametrize("options", [{}, {"time": "as_of", "group": "customer_id"}])
def test_snapshots_are_tested_on_later_periods(options):
    analysis = lw.analyze(generate_snapshots(0), "churned", **options)
    structure, validation = analysis.schema.structure, analysis.validation
    assert (structure.key, structure.time, structure.period) == (("customer_id",), "as_of", "as_of")
    assert list(analysis.schema.by_name) == ["recency", "spend"]
    assert validation.rows == 10 * 400
    assert validation.new_entities.rows == 5 * (40 + 80)
    next_period = lw.evaluate(analysis.model, generate_snapshots(0, [12], 20_000))
    assert validation.metrics["auc"] == pytest.approx(next_period.metrics["auc"], abs=0.03)


def test_profit_is_that_of_one_period():
    table = generate_snapshots(0)
    analysis = lw.analyze(table, "churned", policy=CAMPAIGN)
    decisions = analysis.validation.decisions
    assert (decisions.period_count, decisions.matrix[:, 1].sum()) == (10, pytest.approx(20))
    assert decisions.profit == pytest.approx(np.mean(decisions.period_profits))
    assert np.ptp(analysis.validation.intervals["recall"]) < 0.1  # Each period has 20 actions.

    def compute_profit(rows):
        chosen = lw.action_list(analysis.model, rows, include_known=True).frame.head(20)
        return (0.2 * chosen["spend"] * (chosen["churned"] == "yes") - 5).sum()

    later = generate_snapshots(0, range(12, 24))
    expected = [compute_profit(rows) for rows in later.partition_by("as_of")]
    assert lw.evaluate(analysis.model, later).decisions.period_profits == pytest.approx(expected)
    assert decisions.profit == pytest.approx(np.mean(expected), rel=0.25)


def test_bursts_give_a_claim_that_the_next_period_bears_out():
    analysis = lw.analyze(generate_bursts(0), "fraud")
    assert ("day" in analysis.schema.by_name, analysis.validation.beats_chance) == (False, False)
    low, high = analysis.validation.intervals["auc"]
    assert (
        low
        <= lw.evaluate(analysis.model, generate_bursts(1, date(2026, 4, 11))).metrics["auc"]
        <= high
    )


def test_options_overrule_detection(cli):
    table = generate_snapshots(0)
    by_customer = pose(table, "churned", group="customer_id")
    assert (by_customer.rows.times, by_customer.schema.structure.period) == (None, "as_of")
    assert pose(table, "churned", group=False, time=False).schema.structure.is_independent
    assert {"as_of", "customer_id"} <= pose(
        table, "churned", keep=["as_of", "customer_id"]
    ).schema.by_name.keys()
    lw.write(table, "rows.csv")
    options = ("--target", "churned", "--group", "none", "--time", "none", "--out", "m.json")
    assert cli("train", "rows.csv", *options).code == 0
    assert lw.load("m.json").schema.structure.is_independent
    with pytest.raises(lw.InputError, match="gap needs folds by time"):
        pose(PANEL, "churned", gap=30)


def test_gap_separates_training_from_each_test_period():
    table = generate_snapshots(0)
    for train, test in Plan().splits(pose(table, "churned", gap=45))[0]:
        distance = table["as_of"][test.members].min() - table["as_of"][train.members].max()
        assert timedelta(45) <= distance <= timedelta(62)
    training, held = lw.hold_out(table, "churned", gap=45)
    assert (training.frame["as_of"].max(), held.frame["as_of"].min()) == (
        date(2024, 8, 1),
        date(2024, 10, 1),
    )


@pytest.mark.parametrize("source", build_backend_params("disk", "spark"))
def test_large_tables_are_split_as_small_ones(request, tmp_path, small_pieces, source):
    def open_large(table):
        if source == "spark":
            return open_any(
                request.getfixturevalue("spark").createDataFrame(table.to_arrow()).coalesce(2)
            )
        lw.write(table, path := tmp_path / f"{table.width}.parquet")
        return open_any(path)

    snapshots = generate_snapshots(0, customer_count=1000)
    expected, actual = (
        lw.cross_validate(lw.Tree.cart(max_depth=2), table, "churned", folds=5, gap=40)
        for table in (snapshots, open_large(snapshots))
    )
    assert (actual.schema.structure.time, actual.rows) == ("as_of", expected.rows)
    assert actual.metrics["auc"] == pytest.approx(expected.metrics["auc"], abs=0.01)
    panel = generate_panel(0, 600, 20)
    for table in (panel, panel.drop("customer_id")):
        validation = lw.cross_validate(
            lw.Tree.cart(max_depth=12), open_large(table), "churned", folds=2
        )
        assert validation.metrics["auc"] == pytest.approx(0.5, abs=0.07)


def test_sample_of_a_large_table_keeps_every_rare_row(tmp_path, small_pieces):
    rng = np.random.default_rng(0)
    x = rng.standard_normal(30_000)
    table = pl.DataFrame({"x": x, "y": draw_outcomes(rng, 1.5 * x - 6.5)})
    lw.write(table, tmp_path / "rows.parquet")
    problem = pose(tmp_path / "rows.parquet", "y")
    assert problem.rows.outcome[problem.rows.members].sum() == (table["y"] == "yes").sum()
    assert problem.rows.size < 3000
    analysis = lw.analyze(tmp_path / "rows.parquet", "y")
    chances = analysis.models["boosted"].predict(table)["probability_yes"]
    assert chances.mean() == pytest.approx((table["y"] == "yes").mean(), rel=0.25)
    assert analysis.validation.beats_chance


def test_analysis_stores_no_value_of_a_key(cli):
    rng = np.random.default_rng(0)
    emails = [f"user{number // 5}@example.com" for number in range(400)]
    lw.write(
        pl.DataFrame(
            {"email": emails, "age": rng.integers(18, 70, 400), "y": rng.random(400) < 0.4}
        ),
        "rows.csv",
    )
    result = cli("analyze", "rows.csv", "--target", "y", "--out", "out")
    texts = [result.out, result.err, *(path.read_text() for path in Path("out").iterdir())]
    assert not any("@example.com" in text for text in texts)


@pytest.mark.parametrize(
    ("values", "positive"),
    [
        (("yes", "no"), "yes"),
        (("TRUE", "FALSE"), "TRUE"),
        ((1, 0), 1),
        ((1, 2), 2),
        (("a", "b"), "b"),
    ],
)
def test_affirmative_class_is_positive_whatever_its_share(values, positive):
    table = {"x": range(100), "y": [values[0]] * 80 + [values[1]] * 20}
    assert lw.Tree().fit(table, "y").positive == positive


def test_campaign_asks_for_the_positive_class_of_near_equal_ones():
    table = {"x": [number / 2 for number in range(100)], "y": ["leave"] * 53 + ["stay"] * 47}
    policy = lw.Policy(contact_cost=1, value=10, success_rate=0.5)
    with pytest.raises(lw.InputError, match="--positive"):
        lw.analyze(table, "y", policy=policy)
    assert lw.train(table, "y", policy=policy, positive="leave").positive == "leave"


@pytest.mark.parametrize("options", [{"group": "plan"}, {"group": False, "id": "customer_id"}])
def test_key_is_no_predictor_when_the_folds_do_not_use_it(options):
    assert "customer_id" not in pose(PANEL, "churned", **options).schema.by_name


def test_amount_or_category_that_is_named_like_an_entity_is_a_predictor():
    rng = np.random.default_rng(0)
    columns = {
        "LOAN": 100 * rng.integers(10, 400, 3000),
        "company": [f"firm {number}" for number in rng.integers(0, 25, 3000)],
        "y": rng.random(3000) < 0.3,
    }
    schema = pose(columns, "y").schema
    assert (list(schema.by_name), schema.structure.key) == (["LOAN", "company"], ())


def test_a_few_stray_extract_dates_do_not_order_the_folds():
    days = [date(2025, 1, 1)] * 3 + [date(2025, 1, 2)] * (len(CUSTOMERS) - 3)
    table = CUSTOMERS.with_columns(extract_date=pl.Series(days))
    assert pose(table, "churned").schema.structure.time is None


def test_evaluation_needs_no_key_column_that_was_removed_as_a_leak():
    table = pl.concat([CUSTOMERS.with_columns(reason=pl.col("churned") + " reason")] * 3)
    model = lw.train(table, "churned")
    assert "reason" in model.schema.structure.key
    assert lw.evaluate(model, table).rows == len(table)


@pytest.mark.parametrize(
    ("name", "expression"),
    [
        ("yyyymm", pl.col("as_of").dt.to_string("%Y%m").cast(int)),
        ("order_date", pl.col("as_of").dt.to_string("%Y%m%d").cast(int)),
        ("timestamp", pl.col("as_of").dt.epoch("s") + pl.int_range(pl.len())),
        ("snapshot_week", pl.col("as_of").rank("dense")),
    ],
)
def test_numeric_time_is_detected(tmp_path, name, expression):
    table = generate_snapshots(0).with_columns(expression.alias(name)).drop("as_of")
    table.write_csv(tmp_path / "rows.csv")
    for source in (table, tmp_path / "rows.csv"):
        model = lw.train(source, "churned")
        assert (model.schema.structure.time, list(model.schema.by_name)) == (
            name,
            ["recency", "spend"],
        )
        assert lw.evaluate(model, source).rows == len(table)


def test_snapshots_that_were_loaded_over_minutes_have_one_budget_each():
    seconds = pl.duration(seconds=pl.int_range(pl.len()) % 400)
    table = generate_snapshots(0).with_columns(pl.col("as_of").cast(pl.Datetime) + seconds)
    result = lw.cross_validate(lw.Tree(), table, "churned", policy=CAMPAIGN)
    assert result.decisions.period_count == 10


def test_outcome_that_a_customer_never_changes_is_tested_on_new_customers():
    days = pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(pl.len()) % 300)
    result = lw.cross_validate(lw.Tree.cart(), PANEL.with_columns(order_date=days), "churned")
    assert (result.schema.structure.time, result.beats_chance) == (None, False)


def test_overlapping_outcomes_prompt_for_a_gap():
    events = np.random.default_rng(0).random((200, 24)) < 0.08
    rows = [
        (f"C{customer}", date(2024 + month // 12, 1 + month % 12, 1), customer % 7, window.any())
        for customer in range(200)
        for month, window in enumerate(
            np.lib.stride_tricks.sliding_window_view(events[customer], 6)
        )
    ]
    table = pl.DataFrame(rows, ["customer_id", "as_of", "x", "claim"], orient="row")
    assert pose(table, "claim").schema.structure.may_need_gap
    assert not pose(table, "claim", gap=180).schema.structure.may_need_gap
    assert not pose(generate_snapshots(0), "churned").schema.structure.may_need_gap


def test_stated_time_with_one_blank_is_refused_in_a_large_table(tmp_path, small_pieces):
    table = generate_snapshots(0, customer_count=5000)
    table[31_234, "as_of"] = None
    table.write_csv(tmp_path / "rows.csv")
    with pytest.raises(lw.InputError, match="needs a value in every row"):
        lw.train(tmp_path / "rows.csv", "churned", time="as_of")

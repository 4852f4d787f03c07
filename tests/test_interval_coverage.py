"""Intervals cover the AUC on fresh entities or the next period, and noise is never useful."""

import numpy as np
import polars as pl
import pytest
from business_tables import generate_panel, generate_snapshots
from sklearn.metrics import roc_auc_score

import leafwise as lw

SEEDS = range(40)
LEARNER = lw.Tree.cart(max_depth=2, min_leaf=30)


def generate_case(kind, seed, signal):
    """A training table, and a large table of fresh entities or of the next period."""
    if kind == "periods":
        options = {"signal": signal, "drift": 0.3 * signal}
        return generate_snapshots(seed, **options), generate_snapshots(seed, [12], 8000, **options)
    fresh = generate_panel(1000 + seed, 4000, 1, signal)
    panel = generate_panel(seed, 300, 5, signal)
    if kind == "duplicates":
        panel = pl.concat([panel.unique("customer_id", keep="first", maintain_order=True)] * 3)
    return panel if kind == "panel" else panel.drop("customer_id"), fresh


@pytest.mark.parametrize("kind", ["panel", "panel with no id", "duplicates", "periods"])
def test_interval_covers_the_future_auc(kind):
    covered, widths = [], []
    for seed in SEEDS:
        table, future = generate_case(kind, seed, signal=1.0)
        low, high = lw.cross_validate(LEARNER, table, "churned").intervals["auc"]
        chances = LEARNER.fit(table, "churned").predict(future)["probability_yes"]
        covered.append(low <= roc_auc_score(future["churned"] == "yes", chances) <= high)
        widths.append(high - low)
    # A true rate of 95% gives fewer than 35 of 40 in about one run of a hundred.
    assert sum(covered) >= 35
    assert np.mean(widths) < (0.3 if kind == "periods" else 0.14)


@pytest.mark.parametrize("kind", ["panel", "panel with no id", "duplicates", "periods"])
def test_noise_is_never_useful(kind):
    for seed in SEEDS:
        table, _ = generate_case(kind, seed, signal=0.0)
        assert not lw.cross_validate(lw.Tree.cart(max_depth=6), table, "churned").beats_chance


def test_survey_weights_give_the_stated_chance_level_and_coverage():
    false_alarm_count = covered_count = 0
    training = pl.DataFrame({"x": [0.5, 1.5] * 20, "y": [False, True] * 20, "w": 1.0})
    model = lw.Tree.cart().fit(training, "y", weight="w")
    for seed in range(100):
        rng = np.random.default_rng(seed)
        columns = {"x": rng.uniform(0, 2, 1500), "kind": rng.choice(list("abcdefgh"), 1500)}
        table = pl.DataFrame(columns | {"y": rng.random(1500) < 0.3})
        # Weights that differ by category and by outcome, as after raking.
        table = table.with_columns(
            w=rng.lognormal(0, 0.5, 1500)
            * (1 + 7 * (table["kind"] == "a").to_numpy())
            * (1 + table["y"].to_numpy())
        )
        false_alarm_count += len(lw.rank(table, "y", weight="w").leading_drivers)
        low, high = lw.evaluate(model, table).intervals["auc"]
        covered_count += low <= 0.5 <= high
    assert false_alarm_count <= 8
    assert 88 <= covered_count <= 99


def test_extreme_weights_are_capped():
    rng = np.random.default_rng(0)
    x = rng.random(2000)
    table = pl.DataFrame(
        {"x": x, "y": x + rng.normal(0, 0.1, 2000) > 0.7, "w": [1500] * 3 + [1] * 1997}
    )
    analysis = lw.analyze(table, "y", weight="w")
    assert analysis.ranking.overall.rows > 1000
    assert analysis.validation.metrics["auc"] > 0.9

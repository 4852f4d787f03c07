"""The printed cut is the real cut."""

import math
from datetime import UTC, date, datetime, time

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import TINY

import leafwise as lw
from leafwise.engine import cuts


def stump(low, high, dtype=None):
    return TINY.fit(pl.DataFrame({"x": pl.Series([low, high], dtype=dtype), "y": ["a", "b"]}), "y")


@pytest.mark.parametrize(
    ("low", "high", "rule"),
    [
        (19.8, 20.0, "at most 19.9"),
        (0.06, 0.1, "at most 0.08"),
        (-3.5, 2.5, "at most 0"),
        (49_987, 50_012, "at most 50000"),
        (6, 7, "at most 6"),
        (-7, -6, "at most -7"),
        (1e-12, 3e-12, "at most 2e-12"),
        (5.0, math.inf, "at most 10"),
        (date(2024, 6, 25), date(2024, 6, 26), "on or before 2024-06-25"),
        (
            datetime(2024, 6, 25, 9, 40),
            datetime(2024, 6, 25, 10, 7),
            "at or before 2024-06-25 10:00",
        ),
        (
            datetime(2024, 6, 25, 23, tzinfo=UTC),
            datetime(2024, 6, 26, 5, tzinfo=UTC),
            "at or before 2024-06-26 00:00",
        ),
        (time(8, 20), time(8, 40), "at or before 08:30"),
    ],
)
def test_cuts_are_round_and_in_the_columns_own_terms(low, high, rule):
    model = stump(low, high)
    assert model.leaves["rule"][0] == f"x is {rule}"
    assert model.predict({"x": [low, high]})["prediction"].to_list() == ["a", "b"]


@settings(max_examples=300)
@given(st.floats(allow_nan=False), st.floats(allow_nan=False), st.booleans())
def test_a_cut_always_separates_its_neighbours(a, b, whole):
    low, high = sorted((np.floor(a), np.floor(b)) if whole else (a, b))
    grain = cuts.WHOLE if whole else cuts.DECIMAL
    [cut] = cuts.round_cuts(np.array([low]), np.array([high]), np.array([grain]))
    assert low <= cut < high or low == high


@given(st.integers(-(10**5), 10**5), st.integers(1, 50), st.integers(0, 4))
def test_rows_stored_as_float32_stay_on_their_side(start, gap, places):
    low, high = start / 10**places, (start + gap) / 10**places
    for trained, scored in ((pl.Float32, pl.Float64), (pl.Float64, pl.Float32)):
        rows = {"x": pl.Series([low, high], dtype=scored)}
        assert stump(low, high, trained).predict(rows)["prediction"].to_list() == ["a", "b"]


@pytest.mark.parametrize("rows", [200, 80_000])
def test_prediction_turns_exactly_at_the_printed_cut(tmp_path, rows):
    x = np.random.default_rng(0).lognormal(size=rows)
    lw.Tree.cart(max_depth=1).fit({"x": x, "y": x > 1.2345}, "y").save(tmp_path / "m.json")
    model = lw.load(tmp_path / "m.json")
    printed = model.leaves["rule"][0].removeprefix("x is at most ")
    cut = float(printed)
    around = {"x": [np.nextafter(cut, 0), cut, np.nextafter(cut, 9)]}
    assert len(printed) <= 5
    assert model.predict(around)["segment"].to_list() == [1, 1, 2]
    assert model.leaves["rows"][0] == (x <= cut).sum()


def test_significant_digits():
    numbers = np.array([0, 7000, 0.3, -25, 5.0351, 19.9, 0.07, 1 / 3])
    assert cuts.significant_digits(numbers).tolist() == [0, 1, 1, 1.5, 5, 3, 1, 6]


def test_the_default_tree_gives_up_a_sliver_of_gain_for_a_rounder_cut():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 5000)
    frame = {"x": x, "y": rng.random(5000) < 1 / (1 + np.exp(5 - x))}
    assert lw.Tree(max_leaves=2).fit(frame, "y").leaves["rule"][0] == "x is at most 5.5"
    assert len(lw.Tree.cart(max_leaves=2).fit(frame, "y").leaves["rule"][0]) > len(
        "x is at most 5.1"
    )

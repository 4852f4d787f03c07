"""Targets, counts, weights and the choice of columns."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal
from reference import TINY, mixed_table

import leafwise as lw


@pytest.mark.parametrize(
    ("values", "classes", "positive"),
    [
        (["No", "No", "Yes"], ("No", "Yes"), "Yes"),
        (["stay", "leave", "leave"], ("leave", "stay"), "stay"),
        (["yes", "no"], ("no", "yes"), "yes"),
        ([1, 1, 2], (1, 2), 2),
        ([True, True, False], (False, True), True),
        ([0.0, 0.0, 1.0], (0.0, 1.0), 1.0),
        ([1, 2, 3], (1, 2, 3), None),
        ([1.5, 2.5, 3.5], (), None),
        (list(range(5, 17)), (), None),
    ],
)
def test_the_task_and_positive_class_follow_from_the_target(values, classes, positive):
    frame = pl.DataFrame({"x": range(len(values)), "y": values})
    model = TINY.fit(pl.concat([frame] * 5), "y")
    assert (model.schema.target.classes, model.positive) == (classes, positive)
    assert model.predict(frame)["prediction"].to_list() == values


def test_the_task_and_positive_class_can_be_chosen():
    frame = {"x": [1, 2, 3, 4], "y": [0, 0, 0, 1]}
    assert TINY.fit(frame, "y", positive="0").positive == 0
    assert TINY.fit(frame, "y", task="regression").schema.target.task == "regression"
    amounts = {"x": [1, 2, 3], "y": [0.5, 1.5, 2.5]}
    assert len(TINY.fit(amounts, "y", task="classification").schema.target.classes) == 3


def test_rows_with_no_target_are_left_out_and_counted(file):
    model = TINY.fit(file("x,y\n1,a\n2,\n3,b\n4,?\n"), "y")
    assert model.schema.rows == 2
    assert "Left out 2 rows with no y." in model.notes


def test_ids_free_text_and_constants_are_set_aside_unless_kept():
    frame = mixed_table(0, 60).with_columns(
        row=pl.int_range(1, 61),
        CustomerID=pl.int_range(60) * 37 % 101,
        ticket=pl.format("T-{}", pl.int_range(60)),
        remark=pl.format("called about bill number {} twice", pl.int_range(60)),
        country=pl.lit("NZ"),
        fax=None,
        salary=pl.int_range(60) * 37 % 101 + 1000,
    )
    model = TINY.fit(frame, "y", ignore="steps")
    assert {aside.column: aside.reason for aside in model.schema.set_aside} == {
        "steps": "ignored",
        "row": "id",
        "CustomerID": "id",
        "ticket": "id",
        "remark": "free text",
        "country": "constant",
        "fax": "always blank",
    }
    assert "Set aside row, CustomerID and ticket (id)." in str(model)
    kept = TINY.fit(frame, "y", keep=["row", "ticket"]).schema.by_name
    assert (kept["row"].kind, kept["ticket"].kind) == ("number", "category")
    assert list(TINY.fit(frame, "y", columns=["kind", "row"]).schema.by_name) == ["kind", "row"]


def test_a_count_column_means_repeated_rows(file):
    path = file("plan,outcome,n\nbasic,stay,45\nbasic,leave,5\npro,stay,15\npro,leave,35\n")
    leaves = lw.Tree.cart(min_leaf=20).fit(path, "outcome", count="n").leaves
    assert sorted(leaves["rate"]) == [0.10, 0.70]
    assert leaves["rows"].to_list() == [50, 50]


@pytest.mark.parametrize("classes", [0, 2])
def test_counted_rows_give_the_analysis_of_the_rows_written_out(classes):
    frame = mixed_table(0, 300, classes).with_columns(
        n=np.random.default_rng(0).integers(0, 6, 300)
    )
    written_out = frame[np.repeat(np.arange(300), frame["n"])].drop("n")
    counted, plain = lw.analyze(frame, "y", count="n"), lw.analyze(written_out, "y")
    assert_frame_equal(counted.models["tree"].leaves, plain.models["tree"].leaves)
    assert_frame_equal(counted.models["scorecard"].lines, plain.models["scorecard"].lines)
    assert_frame_equal(*(one.ranking.frame.select("column", "gain") for one in (counted, plain)))
    assert counted.validation.metrics == pytest.approx(plain.validation.metrics)


def test_huge_counts_need_no_room():
    frame = {"plan": list("aabb"), "y": list("ynyn"), "n": [10**11, 9 * 10**11, 10**12, 10**12]}
    analysis = lw.analyze(frame, "y", count="n")
    assert analysis.model.leaves["rate"].to_list() == [0.1, 0.5]


def test_survey_weights_are_rescaled_to_their_effective_number_of_rows():
    weights = np.random.default_rng(0).lognormal(size=400)
    frame = mixed_table(0, 400)
    small, large = (
        lw.Tree().fit(frame.with_columns(w=weights * k), "y", weight="w") for k in (1, 1e6)
    )
    assert_frame_equal(small.leaves, large.leaves)
    assert small.leaves["rows"].sum() == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
    rate = np.average(frame["y"] == small.positive, weights=weights)
    assert small.nodes[0].outcome.value == pytest.approx(rate)


def test_every_kind_of_frame_gives_the_same_tree(tmp_path):
    frame = mixed_table(0, 300).with_columns(day=pl.date(2024, 1, 1) + pl.duration(days="steps"))
    frame.write_parquet(tmp_path / "t.parquet")
    frame.write_csv(tmp_path / "t [1].csv")
    pandas = frame.to_pandas()
    sources = [tmp_path / "t.parquet", str(tmp_path / "t [1].csv"), frame.lazy(), frame.to_arrow()]
    sources += [
        pandas,
        pandas.convert_dtypes(),
        pandas.astype({"kind": "category"}),
        lw.read(frame),
    ]
    expected = TINY.fit(frame, "y")
    for source in sources:
        assert_frame_equal(TINY.fit(source, "y").leaves, expected.leaves)
        assert_frame_equal(expected.predict(source), expected.predict(frame))


def test_awkward_frames():
    mixed = pd.DataFrame({0: [1, "two", None, 1], 1: [True, False, None, True]})
    assert lw.read(mixed).frame.rows()[:3] == [("1", "true"), ("two", "false"), (None, None)]
    nested = pa.table({"tags": [[1], [2]], "x": [1.0, 2.0], "y": ["a", "b"]})
    assert [aside.column for aside in TINY.fit(nested, "y").schema.set_aside] == ["tags"]


@pytest.mark.parametrize(
    ("text", "question", "message"),
    [
        ("x,y\n1,a\n2,b\n", {"target": "yy"}, "no column 'yy'.*Did you mean 'y'"),
        ("", {}, "is empty"),
        ("x,y\n", {}, "no rows"),
        ("x,y\n1,a\n2,a\n", {}, "'a' in every row"),
        ("x,y\n1,\n2,\n", {}, "blank in every row"),
        ("x,y\n1,a\n1,b\n", {}, r"no column to learn from.*x \(constant\)"),
        ("x,y\n1,a\n2,b\n", {"positive": "c"}, "no class 'c'"),
        ("x,y\n1,a\n2,b\n", {"task": "regression"}, "holds no numbers"),
        ("x,y\n1,a\n2,b\n", {"ignore": "y"}, "both used and ignored"),
        ("x,y\n1,a\n2,b\n", {"weigth": "x"}, "Did you mean 'weight'"),
        ("x,y,n\n1,a,1.5\n2,b,1\n", {"count": "n"}, "whole numbers"),
        ("x,y,n\n1,a,1\n2,b,-1\n", {"weight": "n"}, "'-1' in row 2"),
        ("x,y,n\n1,a,1\n2,b,\n", {"weight": "n"}, "blank in row 2"),
    ],
)
def test_mistakes_name_their_cause(file, text, question, message):
    with pytest.raises(lw.InputError, match=message):
        TINY.fit(file(text), **{"target": "y"} | question)


def test_naming_one_of_many_classes_predicts_it_against_the_rest():
    frame = {"x": [1, 2, 3] * 10, "y": ["a", "b", "c"] * 10}
    assert TINY.fit(frame, "y", positive="b").predict(frame)["prediction"][:3].to_list() == [
        *("not b", "b", "not b")
    ]


def test_one_heavy_weight_does_not_stop_the_tree():
    x = np.linspace(-1, 1, 2000)
    model = lw.Tree().fit({"x": x, "y": x > 0, "w": np.append(500, np.ones(1999))}, "y", weight="w")
    assert model.leaves["rule"].to_list() == ["x is at most 0", "x is over 0"]


def test_a_category_seen_only_without_a_target_is_unseen():
    model = TINY.fit({"x": ["a", "b", "c"], "y": ["p", "q", None]}, "y")
    assert "not seen" in model.score({"x": ["c"]})["warning"][0]


def test_pandas_intervals_and_periods():
    frame = pd.DataFrame(
        {
            "band": pd.cut([1, 9, 5], [0, 4, 10]),
            "month": pd.period_range("2024-01", periods=3, freq="M"),
        }
    )
    assert lw.read(frame).frame.row(1) == ("(4, 10]", date(2024, 2, 1))


def test_times_with_a_zone_keep_their_clock():
    moments = pd.date_range("2024-01-01 15:00", periods=2, freq="2h", tz="America/New_York")
    model = TINY.fit(pd.DataFrame({"t": moments, "y": ["a", "b"]}), "y")
    assert model.leaves["rule"][0] == "t is at or before 2024-01-01 16:00"
    elsewhere = ["2024-01-01T20:30:00Z", "2024-01-01T22:30:00+01:00"]
    for same in (moments.tz_localize(None), moments.tz_convert("Asia/Tokyo"), elsewhere):
        assert model.predict(pd.DataFrame({"t": same}))["prediction"].to_list() == ["a", "b"]

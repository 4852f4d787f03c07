"""Generated models, and rows that sit on their cuts or are spelt to trip an export."""

import math
from datetime import date, datetime, time, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest

import leafwise as lw
from leafwise.export.logic import conditions_of
from leafwise.models.conditions import Range

KIND = 'Chef\'s "own" [kind] %s :x'
KINDS = [
    *("Retail, north", "Chef's: own", "Retail", 'say "hi"', "back\\slash\\", "straße", "ÉCOLE"),
    *("ecole", "İzmir", "<30 days", "30-60 & open", "${env:HOME}", "100%", "two  words", "Nan"),
    *("line\nbreak", "'; DROP TABLE t; --", "日本 😀", "(other)", "{0}"),
]
MISSPELT = [
    *("kiosk", "rETAIL", " Retail ", "\tRETAIL\r\n", "\u00a0retail\u200b", "Retail,\u00a0north"),
    *("STRASSE", "école", "E\u0301COLE", "izmir", "two words", "", "  ", "N/A", "null", "NaN"),
    *("Nat", "?", "\\N", "NA", "unknown", "(blank)", None),
]
EPOCH = datetime(1970, 1, 1)
TARGETS = ("two", "three", "truth", "grade", "amount")
LEARNERS = {
    "tree": lw.Tree(max_leaves=12, min_leaf=5, lookahead=False),
    "cart": lw.Tree.cart(),
    "c45": lw.Tree.c45(),
    "id3": lw.Tree.id3(),
    "scorecard": lw.Scorecard(max_lines=14),
    "boosted": lw.Boosted(trees=12, min_leaf=4),
}
RULES = """
IF spend < 19.9 AND zip IN ("004", "010") THEN two = "it's \\ on"
IF spend >= 40.1 AND (calls != 3 OR vip = 1) THEN two = "Off"
IF spend < 30 AND day < 2024-03-01 AND seen >= "2024-02-01 10:30" THEN two = "it's \\ on"
IF spend IS BLANK AND zip NOT IN ("004") AND clock > "12:00" THEN two = "Off"
IF spend > 35 AND calls = 0 AND member IS NOT BLANK AND member != yes THEN two = "Off"
IF spend < 10 AND tiny < 0 THEN two = "it's \\ on"
"""


def features(rng, rows):
    def moments(unit, span):
        return [
            datetime(2024, 1, 1) + timedelta(**{unit: int(n)})
            for n in rng.integers(span, size=rows)
        ]

    frame = pl.DataFrame(
        {
            "spend": (rng.lognormal(3, 1, rows) * 10).round() / 10,
            "tiny": rng.normal(size=rows) * 10.0 ** rng.integers(-12, 12),
            "calls": rng.integers(8, size=rows),
            "vip": rng.integers(2, size=rows),
            "member": rng.random(rows) < 0.5,
            KIND: rng.choice(KINDS, rows),
            "zip": rng.choice(["004", "010", "123", "0456"], rows),
            "day": [moment.date() for moment in moments("days", 120)],
            "seen": moments("microseconds", 10**13),
            "clock": [moment.time() for moment in moments("seconds", 86_400)],
        }
    )
    gappy = rng.choice(frame.columns, 5, replace=False)
    return frame.with_columns(
        pl.when(pl.Series(rng.random(rows) < 0.9)).then(pl.col(name)) for name in gappy
    )


@cache
def training(seed):
    rng = np.random.default_rng(seed)
    frame = features(rng, 500)
    ranks = [column.rank("dense").fill_null(0).to_numpy() for column in frame]
    signal = sum(np.sin(5 * rank / rank.max() + rng.normal()) for rank in ranks)
    signal = signal - np.median(signal) + rng.normal(size=len(frame)) * 0.2
    thirds = np.searchsorted(np.quantile(signal, [0.3, 0.7]), signal)
    return frame, {
        "two": np.where(signal > 0.5, "it's \\ on", "Off"),
        "three": np.array(["<30 days", "30-60 & open", ">60 days"])[thirds],
        "truth": signal > -0.5,
        "grade": thirds * 10,
        "amount": signal * 1000,
    }


@cache
def model_for(kind, target, seed):
    frame, targets = training(seed)
    if kind == "kmeans":
        return lw.KMeans(k=2 + seed % 5, restarts=1).fit(lw.read(frame, missing="unknown"))
    table = lw.read(frame.with_columns(pl.Series(target, targets[target])), missing=["unknown", 7])
    learner = (
        lw.Rules(RULES + 'ELSE two = "Off"' * (seed % 2)) if kind == "rules" else LEARNERS[kind]
    )
    positive = {"positive": "it's \\ on"} if target == "two" else {}
    model = learner.fit(table, target, keep=["day", "seen"], **positive)
    if kind == "tree" and seed % 2:
        model = model.name(1, "The 'first' half")
    return model.with_policy(lw.Policy(base_rate=0.03)) if target == "two" and seed % 2 else model


def models(seed):
    """One of each kind, with the targets taken in turn."""
    for at, kind in enumerate(LEARNERS):
        targets = TARGETS[:-1] if kind in ("id3", "c45") else TARGETS
        yield kind, model_for(kind, targets[(seed + at) % len(targets)], seed)
    yield "rules", model_for("rules", "two", seed)
    yield "kmeans", model_for("kmeans", None, seed)


def _around(cut, kind):
    if kind == "number":
        return [math.nextafter(cut, -math.inf), cut, math.nextafter(cut, math.inf)]
    step = timedelta(days=1) if kind == "date" else timedelta(microseconds=1)
    moments = [EPOCH + timedelta(microseconds=math.floor(cut)) + n * step for n in (-1, 0, 1)]
    return [{"date": m.date(), "time": m.time()}.get(kind, m) for m in moments]


def rows_for(model, seed, *, finite=False, rows=400):
    """Half of the cells are ordinary. The others are on a cut, blank, misspelt or extreme."""
    rng = np.random.default_rng(seed + 1000)
    frame = features(rng, rows).with_columns(pl.col("calls", "vip").cast(float))
    odd = {name: [None] for name in frame.columns}
    odd[KIND] += MISSPELT + [form(kind) for kind in KINDS for form in (str.upper, str.title)]
    odd["zip"] += ["4", "999", " 010"]
    odd["spend"] += [0.0, -1e30, 1e100, 7.0] + [math.nan, math.inf, -math.inf] * (not finite)
    odd["vip"] += [2.0]
    odd["day"] += [date(1999, 12, 31), date(2100, 1, 1)]
    odd["clock"] += [time(0), time(23, 59, 59, 999_999)]
    for condition in conditions_of(model) if model.kind != "kmeans" else ():
        if isinstance(test := condition.test, Range):
            for cut in {test.above, test.up_to} - {None}:
                odd[condition.column] += _around(cut, model.schema.by_name[condition.column].kind)
    columns = (
        pl.Series(c.name, odd[c.name], c.dtype)[rng.integers(len(odd[c.name]), size=rows)].zip_with(
            pl.Series(rng.random(rows) < 0.5), c
        )
        for c in frame
    )
    return pl.DataFrame(list(columns)).with_row_index("id").cast({"id": int})


def as_text(frame):
    """As a file's cells are after a load that types nothing."""
    texts = pl.exclude("id", "clock").cast(str), pl.col("clock").dt.to_string("%H:%M:%S%.f")
    return frame.with_columns(texts).with_columns(
        pl.col("spend").fill_null(" "), pl.col("day").fill_null("N/A")
    )


def assert_agree(given, expected):
    """`given` is rows of values, in the order of the expected frame's columns."""
    for got, row in zip(given, expected.rows(), strict=True):
        close = [pytest.approx(c, rel=1e-9, abs=1e-12) if type(c) is float else c for c in row]
        assert list(got) == close, f"{got} is not {row}"

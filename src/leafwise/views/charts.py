"""The charts of an evaluation, each with its title and how to read it."""

from typing import NamedTuple

import numpy as np
import polars as pl
from markupsafe import Markup

from leafwise.analysis.compare import Comparison
from leafwise.evaluation.curves import ScoreCounts
from leafwise.evaluation.diagnosis import SAMPLE_ROWS, Diagnosis
from leafwise.evaluation.result import Validation
from leafwise.views.formats import Finding, goal, percent
from leafwise.views.palette import ABOVE, BELOW, CLASS_COLOURS, NEUTRAL
from leafwise.views.vega import Spec, axis, draw, guide, layer, line, lines
from leafwise.views.verdicts import fitting_verdict, learning_verdict
from leafwise.words import printable

_MOST_POINTS = 200
_DIAGONAL = ((0.0, 0.0), (1.0, 1.0))


class Chart(NamedTuple):
    key: str
    title: str
    caption: str
    svg: Markup


def _share(title: str) -> Spec:
    return axis(title, share=True, domain=[0, 1])


def _thinned(curve: pl.DataFrame) -> pl.DataFrame:
    return curve[np.unique(np.linspace(0, len(curve) - 1, _MOST_POINTS).round().astype(int))]


def _with_thresholds(curve: pl.DataFrame, x: str, y: str) -> list[Spec]:
    """A curve whose points name their threshold: all on hover, and a few in print."""
    curve = _thinned(curve).drop_nans([x, y])
    points = curve.filter(pl.col("threshold").is_finite())
    tips = [f"Threshold {percent(threshold)}" for threshold in points["threshold"]]
    points = points.select(x, y, tip=pl.Series(tips, dtype=pl.String))
    dots = {
        "type": "circle",
        "color": ABOVE,
        "size": 40,
        "opacity": 0.02 + 0.9 * (len(points) < 40),
    }
    along = (points[x] + points[y]).diff().abs().fill_null(0).cum_sum().to_numpy()
    picks = np.unique(np.searchsorted(along, along.max(initial=0) * np.array([0.2, 0.45, 0.7])))
    named = points[picks[picks < len(points)]].with_columns(
        pl.col("tip").str.strip_prefix("Threshold ")
    )
    text = {
        "type": "text",
        "align": "left",
        "dx": 5,
        "dy": 11 if x != "recall" else -9,
        "fontSize": 10,
        "color": "#59636e",
    }
    labels = layer(named.rename({"tip": "label"}), text, text={"field": "label"})
    return [
        line(curve.select(x, y), ABOVE),
        layer(points, dots),
        layer(named, dots | {"opacity": 1}),
        labels,
    ]


def _roc_axes() -> tuple[Spec, Spec]:
    return _share("False alarms (false positive rate)"), _share("Found (true positive rate)")


def evaluation_charts(validation: Validation) -> list[Chart]:
    if (residuals := validation.residuals) is not None:
        return _amount_charts(residuals, printable(validation.schema.target.name))
    counts = validation.counts
    if counts is None or not counts.positives or not counts.negatives:
        return []
    return _class_charts(counts, goal(validation.schema.target))


def _class_charts(counts: ScoreCounts, about: str) -> list[Chart]:
    rate, gains = counts.positives / (counts.positives + counts.negatives), _thinned(counts.gains)
    acted = _share("Rows acted on, best first")
    roc = _with_thresholds(counts.roc, "false_positive_rate", "true_positive_rate")
    precision = _with_thresholds(counts.precision_recall, "recall", "precision")
    found = pl.concat(
        [pl.DataFrame({"share": [0.0], "found": [0.0]}), gains.select("share", "found")]
    )
    bins = counts.calibration
    top = min(1.0, 1.05 * float(bins.select("predicted", "high").to_numpy().max()))
    ranges = layer(
        bins.select("predicted", "low", "high"),
        {"type": "rule", "color": NEUTRAL},
        y2={"field": "high"},
    )
    dots = layer(
        bins.select("predicted", "actual"),
        {"type": "circle", "color": ABOVE, "opacity": 1, "size": 45},
    )
    return [
        Chart(
            "roc",
            "ROC curve",
            f"A lower threshold finds more rows with {about}, and raises more false alarms. Hover for each threshold. The dashed line is guessing.",
            draw(*_roc_axes(), guide(*_DIAGONAL), *roc),
        ),
        Chart(
            "precision",
            "Precision and recall",
            "The more of them you find, the smaller the share of your picks that are right. Labels give the threshold.",
            draw(_share("Recall"), _share("Precision"), guide((0, rate), (1, rate)), *precision),
        ),
        Chart(
            "calibration",
            "Calibration",
            "If the probabilities can be taken at face value, the dots lie on the dashed line. Bars are 95% intervals.",
            draw(
                axis("Predicted", share=True, domain=[0, top]),
                axis("Actual", share=True, domain=[0, top]),
                guide((0, 0), (top, top)),
                ranges,
                dots,
            ),
        ),
        Chart(
            "gains",
            "Gains",
            f"The share of all rows with {about} that you reach by working down the list.",
            draw(acted, _share("Found"), guide(*_DIAGONAL), line(found, ABOVE)),
        ),
        Chart(
            "lift",
            "Lift",
            "How many times the overall rate you get among the rows that you act on.",
            draw(
                acted,
                axis("Lift"),
                guide((0, 1), (1, 1)),
                line(gains.select("share", "lift"), ABOVE),
            ),
        ),
    ]


def _amount_charts(points: pl.DataFrame, name: str) -> list[Chart]:
    both = points.select("predicted", "actual")
    low, high = float(both.to_numpy().min()), float(both.to_numpy().max())
    dots = {"type": "circle", "color": BELOW, "opacity": 0.25, "size": 20}
    across, zero = axis(f"Predicted {name}", zero=False), guide((low, 0), (high, 0))
    return [
        Chart(
            "fit",
            "Predicted and actual",
            "A sample of the tested rows. Perfect predictions would lie on the dashed line.",
            draw(
                across,
                axis(f"Actual {name}", zero=False),
                layer(both, dots),
                guide((low, low), (high, high)),
            ),
        ),
        Chart(
            "residuals",
            "Residuals",
            "How far each was above its prediction. A fan shape means that large predictions are less sure.",
            draw(
                across,
                axis("Actual less predicted"),
                layer(points.select("predicted", "residual"), dots),
                zero,
            ),
        ),
    ]


def profit_chart(validation: Validation) -> Markup:
    made = validation.decisions
    assert made is not None
    assert made.curve is not None
    curve = _thinned(made.curve).select("rows", "profit")
    (_, nobody), (rows, everyone) = curve.row(0), curve.row(-1)
    acted = made.matrix[:, validation.schema.target.positive].sum()
    marks = pl.DataFrame(
        {
            "x": [0.0, acted, rows],
            "y": [nobody, made.profit, everyone],
            "label": ["no one", "policy", "everyone"],
        }
    )
    text = {
        "type": "text",
        "dy": -12,
        "fontSize": 11,
        "align": {"expr": "datum.x ? (datum.label == 'policy' ? 'center' : 'right') : 'left'"},
    }
    return draw(
        axis("Rows acted on, best first", nice=False),
        axis("Profit"),
        guide((0, nobody), (rows, everyone)),
        line(curve, ABOVE),
        layer(marks, {"type": "circle", "color": "#1f2328", "opacity": 1, "size": 45}),
        layer(marks, text, text={"field": "label"}),
    )


def diagnosis_charts(diagnosis: Diagnosis) -> list[tuple[Chart, Finding]]:
    def curves(frame: pl.DataFrame, title: str, *more: Spec) -> Markup:
        frames = {
            name.replace("_", "-"): frame.select(pl.nth(0), name)
            for name in ("training", "held_out")
        }
        across = axis(title, type="log", base=2, nice=False)
        return draw(
            across,
            axis("Error (no model is 100%)", share=True),
            *more,
            lines(frames, (BELOW, ABOVE), points=True),
        )

    sampled = f" From {SAMPLE_ROWS:,} of the rows." * diagnosis.sampled
    here = guide((diagnosis.size, 0), (diagnosis.size, 1))
    fitting = curves(diagnosis.fitting, diagnosis.size_unit[1].capitalize(), here)
    return [
        (
            Chart(
                "fitting",
                "Fitting curve",
                f"The dashed line is this model's size.{sampled}",
                fitting,
            ),
            fitting_verdict(diagnosis),
        ),
        (
            Chart("learning", "Learning curve", "", curves(diagnosis.learning, "Training rows")),
            learning_verdict(diagnosis),
        ),
    ]


def comparison_chart(comparison: Comparison) -> Markup:
    curves = {
        printable(one.name): _thinned(roc).drop("threshold")
        for one in comparison.contenders
        if (roc := one.validation.roc) is not None
    }
    return draw(*_roc_axes(), guide(*_DIAGONAL), lines(curves, CLASS_COLOURS))

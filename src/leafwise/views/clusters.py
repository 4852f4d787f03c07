"""Clusters in words, tables and charts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl
from markupsafe import Markup

from leafwise.analysis.cluster import Clustering
from leafwise.analysis.flat_map import FlatMap
from leafwise.analysis.portraits import Portrait
from leafwise.analysis.traits import Trait
from leafwise.engine.values import BLANK, FIRST_CATEGORY
from leafwise.models.clusters.model import ClusterModel
from leafwise.models.clusters.survey import Survey
from leafwise.models.wording import value_text
from leafwise.tables.column import Column
from leafwise.views import formats
from leafwise.views.cautions import code_cautions
from leafwise.views.charts import Chart
from leafwise.views.formats import Finding, amount, percent
from leafwise.views.palette import ABOVE, BELOW, NEUTRAL, group_colour
from leafwise.views.vega import axis, draw, guide, layer
from leafwise.words import counted, listing, printable

_DISTINCT = 0.5
_MOST_HEAT_ROWS = 40
_MOST_VALUES = 3
_CLOCK_STEP = 60e6


class HeatRow(NamedTuple):
    name: str
    overall: str
    cells: list[tuple[str, str]]
    """Each cluster's figure and colour."""


def level(value: float, column: Column) -> str:
    """A mean, or a category's code, in the column's own terms."""
    if value != value:
        return "blank"
    if column.kind == "category":
        return "blank" if value == BLANK else column.categories[int(value) - FIRST_CATEGORY]
    if column.kind == "number":
        return amount(value)
    return value_text(round(value / _CLOCK_STEP) * _CLOCK_STEP, column)


def _figure(trait: Trait, value: float) -> str:
    return level(value, trait.column) if trait.value is None else percent(value)


def trait_name(trait: Trait) -> str:
    return trait.column.name + ("" if trait.value is None else f" = {trait.value}")


def _label(trait: Trait, at: int) -> str:
    if trait.value is not None:
        return trait_name(trait)
    words = ("low", "high") if trait.column.kind == "number" else ("early", "late")
    return f"{words[trait.effects[at] > 0]} {trait.column.name}"


def cluster_name(portrait: Portrait) -> str:
    name = ", ".join(_label(trait, portrait.cluster - 1) for trait in portrait.traits[:2])
    return name or "close to the average"


def differences(portrait: Portrait, clustering: Clustering) -> list[list[str]]:
    """A name, the cluster's figure and everyone's. The describing columns come last."""
    at, telling = portrait.cluster - 1, portrait.traits or [own[0] for own in clustering.traits[:2]]
    return [
        [trait_name(trait), _figure(trait, trait.by_cluster[at]), _figure(trait, trait.overall)]
        for trait in (*telling, *(own[0] for own in clustering.described))
    ]


def rule_fit(portrait: Portrait) -> str:
    sketch = portrait.sketch
    return f"Finds {percent(sketch.recall)} of the cluster, and is right {percent(sketch.precision)} of the time."


def structure_cautions(model: ClusterModel) -> list[Finding]:
    survey = model.survey
    if survey is None or survey.structure != "noise":
        return []
    return [
        Finding(
            "These clusters show no more structure than noise would.",
            f" Their silhouette is {survey.silhouette:.2f}, and random data of the same shape reaches {survey.of_noise:.2f}."
            " They divide the rows into similar parts, but are not natural groups.",
        )
    ]


def cluster_cautions(clustering: Clustering) -> list[Finding]:
    return [*structure_cautions(clustering.model), *code_cautions(clustering.used)]


def structure_findings(model: ClusterModel) -> Iterator[Finding]:
    if (survey := model.survey) is None or survey.silhouette is None:
        return
    if survey.chosen and len(survey.trials) > 2:
        yield Finding(
            f"{model.k} clusters fit best,", f" of the 2 to {survey.trials[-1].k} that were tried."
        )
    figures = f" Their silhouette is {survey.silhouette:.2f}, against {survey.of_noise:.2f} for random data of the same shape"
    if survey.structure == "gradual":
        yield Finding(
            "The clusters are real differences, with no clear gaps between them.",
            f"{figures}. One smooth cloud whose columns rise and fall together in the same way reaches {survey.of_one_cloud:.2f}.",
        )
    elif survey.structure == "groups":
        headline = (
            "are distinct groups"
            if survey.silhouette >= _DISTINCT
            else "are real groups that overlap"
        )
        yield Finding(f"The clusters {headline}.", f"{figures}.")


def cluster_findings(clustering: Clustering) -> list[Finding]:
    found, largest = list(structure_findings(clustering.model)), clustering.portraits[0]
    if len(clustering.portraits) < 2:
        return [Finding("There is only one cluster.", "")]
    names = [traits[0].column.name for traits in clustering.traits[:3] if traits[0].strength > 0.1]
    if names:
        found.append(Finding(f"They differ the most in {listing(names)}.", ""))
    found.append(
        Finding(
            f"The largest holds {percent(largest.share)} of the rows:", f" {cluster_name(largest)}."
        )
    )
    for trait, *_ in clustering.described:
        known = [(value, at + 1) for at, value in enumerate(trait.by_cluster) if value == value]
        ends = [
            f"{_figure(trait, value)} in cluster {at}" for value, at in (min(known), max(known))
        ]
        how = "differs little" if trait.strength < 0.01 else "differs"
        how = how if trait.beyond_chance else "differs no more than chance"
        found.append(
            Finding(
                f"{trait_name(trait)} {how} between them,",
                f" from {ends[0]} to {ends[1]}. It was not used to find them.",
            )
        )
    return found


def center_rows(model: ClusterModel) -> list[list[str]]:
    """With a header, and a column for each cluster."""
    rows = [["", *(f"cluster {at + 1}" for at in range(model.k))]]
    rows.append(["rows", *map(formats.rows, model.sizes)])
    for position, column in enumerate(model.schema.columns):
        values = model.middles[:, position].tolist()
        cells = [percent(value) if column.is_flag else level(value, column) for value in values]
        if column.kind == "category":
            cells = [
                f"{cell} ({percent(s)})"
                for cell, s in zip(cells, model.commonest_shares(position), strict=True)
            ]
        rows.append([column.name, *cells])
    return rows


def heat_rows(columns: Sequence[Sequence[Trait]], most_values: int = _MOST_VALUES) -> list[HeatRow]:
    """Of two values, one says it all; and so does one of several that match exactly."""

    def colour(effect: float) -> str:
        return f"{ABOVE if effect > 0 else BELOW}{round(min(1, abs(effect) / 2) * 190):02x}"

    def row(trait: Trait) -> HeatRow:
        pairs = zip(trait.by_cluster, trait.effects, strict=True)
        cells = [(_figure(trait, value), colour(effect)) for value, effect in pairs]
        return HeatRow(trait_name(trait), _figure(trait, trait.overall), cells)

    def is_pair(traits: Sequence[Trait]) -> bool:
        return len(traits) == 2 and all(trait.value is not None for trait in traits)

    shown = [trait for own in columns for trait in own[: 1 if is_pair(own) else most_values]]
    firsts = {trait.by_cluster: trait for trait in reversed(shown)}
    return [row(trait) for trait in shown if firsts[trait.by_cluster] is trait][:_MOST_HEAT_ROWS]


def map_chart(flat: FlatMap, k: int) -> Chart:
    scale = {"domain": list(range(1, k + 1)), "range": list(map(group_colour, range(k)))}
    colour = {"field": "cluster", "type": "nominal", "scale": scale, "legend": None}
    middles = flat.points.group_by("cluster").median().sort("cluster").select("x", "y", "cluster")
    size = 45 if len(flat.points) < 400 else 22
    layers = (
        layer(flat.points, {"type": "circle", "size": size, "opacity": 0.6}, color=colour),
        layer(
            middles, {"type": "circle", "size": 480, "opacity": 1, "stroke": "white"}, color=colour
        ),
        layer(
            middles,
            {"type": "text", "color": "white", "fontWeight": 600},
            text={"field": "cluster"},
        ),
    )
    caption = "Each dot is a row."
    axes = [axis(printable(listing(names)), zero=False) for names in flat.axes]
    if flat.kept is not None:
        caption = f"Each dot is a row, and similar rows lie close. A flat map shows {percent(flat.kept)} of the variation, so clusters may overlap more here than they do. Each axis names the columns that count the most along it."
        axes = [one | {"axis": {"labels": False, "grid": False}} for one in axes]
    return Chart("map", "Map", caption, draw(axes[0], axes[1], *layers, size=(620, 400)))


def survey_charts(survey: Survey, k: int) -> list[Chart]:
    def curve(name: str, title: str, *more: dict[str, object], share: bool = False) -> Markup:
        points = [(trial.k, getattr(trial, name)) for trial in survey.trials]
        frame = pl.DataFrame(points, {"x": float, "y": float}, orient="row").drop_nulls()
        mark = {"type": "line", "color": ABOVE, "point": {"color": ABOVE}, "strokeWidth": 2.2}
        across = axis("Clusters", nice=False, zero=False) | {
            "axis": {"tickMinStep": 1, "tickCount": 10, "format": "d"}
        }
        top = max(frame["y"].to_list(), default=1)
        return draw(
            across, axis(title, share=share), guide((k, 0), (k, top)), layer(frame, mark), *more
        )

    noise = pl.DataFrame({"x": [k], "y": [survey.of_noise], "label": ["noise"]}).drop_nulls()
    marks = (
        layer(
            noise,
            {
                "type": "point",
                "shape": "diamond",
                "filled": True,
                "color": NEUTRAL,
                "size": 70,
                "opacity": 1,
            },
        ),
        layer(
            noise,
            {"type": "text", "align": "left", "dx": 8, "color": "#59636e"},
            text={"field": "label"},
        ),
    )
    return [
        Chart(
            "silhouette",
            "Silhouette",
            f"How much nearer rows are to their own cluster than to the next: 1 at best. From {counted(survey.rows, 'row')}.",
            curve("silhouette", "Silhouette", *marks),
        ),
        Chart(
            "elbow",
            "Elbow",
            "More clusters always leave less unexplained. Look for the bend, after which they gain little.",
            curve("unexplained", "Variation left within clusters", share=True),
        ),
    ]

"""A neighbours model in words and charts."""

import polars as pl

from leafwise.models.neighbors.model import NeighborsModel
from leafwise.views.charts import Chart
from leafwise.views.formats import Finding, percent
from leafwise.views.palette import ABOVE
from leafwise.views.vega import axis, draw, guide, layer
from leafwise.words import counted, listing

_METRICS = {"euclidean": "Euclidean", "manhattan": "Manhattan", "gower": "Gower's"}


def neighbor_findings(model: NeighborsModel) -> list[Finding]:
    metric = model.kept.space.metric
    weighing = ", the nearer counting for more" * (model.votes == "distance")
    found = [
        Finding(
            f"A row is predicted from its {counted(model.k, 'most similar past case')}{weighing}.",
            f" Cases that tie with the last one count too. Similarity is by {_METRICS.get(metric, metric)} distance over {counted(len(model.needs), 'column')}.",
        )
    ]
    if errors := model.errors_by_k:
        detail = f" It leaves {percent(errors[model.k])} of the error of no model, against {percent(errors[1])} with one neighbour."
        found.append(
            Finding(f"k = {model.k} did best when each case was predicted from the others.", detail)
        )
    if (model.importance != 1).any():
        pairs = sorted(zip(model.importance, model.schema.by_name, strict=True), reverse=True)
        names = [f"{name} ({percent(share)})" for share, name in pairs if share]
        found.append(
            Finding(
                "Columns count by what they say about the target:", f" {listing(names, most=8)}."
            )
        )
    holds = f"The model holds {counted(model.size, 'training row')}."
    return [*found, Finding(holds, " Share its file only as you would share the data.")]


def error_chart(model: NeighborsModel) -> Chart:
    errors = model.errors
    tips = [f"k = {k}: {percent(error)}" for k, error in errors.rows()]
    low, high = min(model.errors_by_k.values()), max(model.errors_by_k.values())
    return Chart(
        "errors",
        "Error against k",
        "Few neighbours follow the noise, and many blur real differences. The dashed line is the k that was chosen.",
        draw(
            axis("Neighbours (k)", type="log", nice=False)
            | {"axis": {"values": [1, 2, 5, 10, 20, 50, 100]}},
            axis("Error (no model is 100%)", share=True, zero=False),
            guide((model.k, low), (model.k, high)),
            layer(errors, {"type": "line", "color": ABOVE, "strokeWidth": 2.2}),
            layer(
                errors.with_columns(tip=pl.Series(tips)),
                {"type": "circle", "color": ABOVE, "opacity": 1},
            ),
            size=(420, 240),
        ),
    )

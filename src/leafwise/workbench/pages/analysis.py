"""The analysis, and exploring its columns."""

import json
from dataclasses import replace
from functools import lru_cache
from typing import Any

import leafwise as lw
from leafwise.models.fitted import beside
from leafwise.workbench import work
from leafwise.workbench.study import Study, digest_of
from leafwise.workbench.visit import Visit


def page(visit: Visit) -> dict[str, Any]:
    made, now = visit.study.made_with("analysis"), visit.study.settings
    is_stale = made is not None and (
        (made.reading, made.question) != (now.reading, now.question)
        or made.made_from != digest_of(visit.study.place_of(made.data))
    )
    return {"view": visit.view_of("analysis"), "is_stale": is_stale}


def begin(visit: Visit) -> str:
    study = visit.study
    names = ("target", "positive", "task", "group", "time")
    texts = {name: visit.fields.get(name) or None for name in names}
    numbers = {name: visit.whole(name) for name in ("gap", "k")}
    settings = study.settings.model_copy(update=texts | numbers)
    place, stakes = study.place_of(settings.data), {}
    if settings.aim == study.aim:
        stakes = study.latest.stakes
    made = settings.model_copy(update={"stakes": stakes, "made_from": digest_of(place)})
    study.begin("analysis", work.analyze, place, made)
    study.save(settings)
    return visit.address("analysis")


def with_outcomes(study: Study) -> tuple[lw.Table, str, dict[str, Any]]:
    """The analyzed table, its outcome (which may be the cluster) and the question."""
    made = study.analyzed
    table = study.table(made)
    if made.target is not None:
        return table, made.target, made.question
    clustered, name = _clustered(table, study.model())
    return clustered, name, made.question | {"task": "classification"}


@lru_cache(maxsize=1)
def _clustered(table: lw.Table, model: lw.ClusterModel) -> tuple[lw.Table, str]:
    added = beside(model.predict(table).select("cluster"), table)
    return replace(table, cells=table.raw.hstack(added), reread=None), added.columns[0]


def explore(visit: Visit) -> dict[str, Any]:
    table, target, question = with_outcomes(visit.study)
    ranking = _ranking(table, target, json.dumps(question))
    drivers = {driver.column: driver for driver in ranking.drivers}
    x, y = visit.fields.get("x") or next(iter(drivers)), visit.fields.get("y")
    pair = lw.pair(table, target, x, y, **question) if y else None
    return {
        "ranking": ranking,
        "shown": [drivers[name] for name in dict.fromkeys((x, y)) if name in drivers],
        "x": x,
        "y": y,
        "pair": pair,
    }


@lru_cache(maxsize=1)
def _ranking(table: lw.Table, target: str, question: str) -> lw.Ranking:
    return lw.rank(table, target, **json.loads(question))

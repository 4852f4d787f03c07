"""One case, typed in: its prediction, its reasons and the past cases most like it."""

import json
from dataclasses import replace
from functools import lru_cache
from typing import Any

import polars as pl

import leafwise as lw
from leafwise.errors import InputError
from leafwise.models.model import Model
from leafwise.tables.cells import as_text
from leafwise.tables.column import get_training_day, list_source_columns
from leafwise.tables.names import match_name
from leafwise.tables.read import open_table
from leafwise.workbench.pages.analysis import with_outcomes
from leafwise.workbench.study import as_posed, keep_raw_dates
from leafwise.workbench.visit import Visit

_SIMILAR = 5


def page(visit: Visit) -> dict[str, Any]:
    table, target, question = with_outcomes(visit.study)
    model = visit.study.model().restore_categories(table)
    used = [column.name for column in list_source_columns(model.used_columns)]
    names = [column.name for column in list_source_columns(model.schema.columns)]
    worth = model.policy.value if isinstance(model, Model) else None
    if isinstance(worth, str) and match_name(worth, names) is None:
        names.append(table.find(worth))
    position = (visit.whole("row") or 0) % len(table)
    cells = visit.fields.getlist("cell")
    if len(cells) != len(names):
        cells = [
            as_text(table.raw[name][position : position + 1]).fill_null("")[0] for name in names
        ]
    case = pl.DataFrame([pl.Series(name, [cell]) for name, cell in zip(names, cells, strict=True)])
    training_day = get_training_day(model.schema.columns)
    shown = {
        "model": model,
        "cells": dict(zip(names, cells, strict=True)),
        "used": used,
        "training_day": training_day,
        "next_row": position + 1,
    }
    try:
        question = keep_raw_dates(as_posed(question, model.schema), model.schema)
        rows = open_table(case, like=model.schema.layout, as_of=training_day)
        near = _finder(table, target, json.dumps(question)).neighbors(rows)
        similar = table.raw[near["neighbor"]].select(target, pl.exclude(target))
        return shown | {"scored": _scored(model, rows), "similar": similar, "error": None}
    except InputError as error:
        return shown | {"error": str(error)}


def _scored(model: Any, case: lw.Table) -> dict[str, Any]:
    """A limit is about many rows, so here only the costs decide."""
    if isinstance(model, Model) and model.policy.has_stakes:
        unlimited = replace(model, policy=replace(model.policy, budget=None, top=None))
        scored = lw.action_list(unlimited, case).frame
    else:
        scored = model.score(case)
    ours = scored.drop(*case.names).row(0, named=True)
    return {name.removeprefix("leafwise_"): value for name, value in ours.items()}


@lru_cache(maxsize=1)
def _finder(table: lw.Table, target: str, question: str) -> lw.NeighborsModel:
    return lw.Neighbors(k=_SIMILAR, weigh_columns=True).fit(table, target, **json.loads(question))

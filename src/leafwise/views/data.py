"""Results as JSON, for `--json`. An undefined figure is null."""

import json
import math
from dataclasses import asdict
from functools import singledispatch
from typing import Any

import polars as pl

from leafwise.analysis.analyze import Analysis
from leafwise.analysis.audit import Audit
from leafwise.analysis.cluster import Clustering
from leafwise.analysis.compare import Comparison
from leafwise.analysis.listing import ActionList
from leafwise.analysis.profile import Profile
from leafwise.analysis.ranking import Ranking
from leafwise.analysis.working import Working
from leafwise.engine.inputs import Inputs
from leafwise.engine.problem import Schema
from leafwise.evaluation.decisions import Decisions
from leafwise.evaluation.result import Validation
from leafwise.jobs.results import History, Run, RunComparison
from leafwise.models.boosted.model import BoostedModel
from leafwise.models.clusters.model import ClusterModel
from leafwise.models.neighbors.model import NeighborsModel
from leafwise.models.rules.model import RulesModel
from leafwise.models.scorecard.model import ScorecardModel
from leafwise.models.tree.model import TreeModel
from leafwise.models.wording import passing_text
from leafwise.views.cautions import cautions
from leafwise.views.clusters import cluster_cautions, cluster_findings
from leafwise.views.findings import findings


def as_json(result: object, **extra: Any) -> str:
    schema = getattr(result, "schema", None)
    content = (_about(schema) if schema else {}) | _content(result) | extra
    return json.dumps(_defined(content), indent=2, allow_nan=False, default=str)


def _defined(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _defined(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_defined(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _about(schema: Inputs) -> dict[str, Any]:
    about: dict[str, Any] = {"source": schema.source, "rows": schema.rows}
    if isinstance(schema, Schema):
        target = schema.target
        about |= {"target": target.name, "task": target.task, "classes": target.classes}
        about |= {"positive": target.positive_class}
    return about | {"set_aside": list(map(asdict, schema.set_aside)), "notes": schema.notes}


@singledispatch
def _content(result: object) -> dict[str, Any]:
    return {}


@_content.register
def _(ranking: Ranking) -> dict[str, Any]:
    groups = ranking.groups.rows_by_key("column", named=True)
    drivers = [row | {"groups": groups[row["column"]]} for row in ranking.frame.to_dicts()]
    return {"measure": ranking.measure, "impurity": ranking.impurity, "drivers": drivers}


@_content.register
def _(model: TreeModel) -> dict[str, Any]:
    return {
        "kind": model.kind,
        "leaves": _records(model.leaves),
        "pruning": _records(model.pruning),
    }


@_content.register
def _(model: RulesModel) -> dict[str, Any]:
    return {"kind": model.kind, "leaves": _records(model.leaves)}


@_content.register
def _(model: ScorecardModel) -> dict[str, Any]:
    card = {"start": model.start, "limits": model.limits, "lines": _records(model.lines)}
    return {"kind": model.kind, **card, "table": _records(model.table)}


@_content.register
def _(model: BoostedModel) -> dict[str, Any]:
    return {"kind": model.kind, "trees": model.trees, "importance": _records(model.importance)}


@_content.register
def _(audit: Audit) -> dict[str, Any]:
    names, known = ("source", "rules", "verdict", "notes"), audit.evidence
    rivals = {"rules": known.validation, "tree": known.tree_validation} if known else {}
    return {name: getattr(audit, name) for name in names} | {
        "faults": list(map(asdict, audit.faults)),
        "coverage": _records(audit.coverage),
        "metrics": {name: one.metrics for name, one in rivals.items() if one},
    }


@_content.register
def _(working: Working) -> dict[str, Any]:
    columns = working.schema.by_name
    candidates = [
        {name: getattr(one, name) for name in ("column", "gain", "gain_ratio", "impurities")}
        | {"branches": [passing_text(c, columns[one.column]) for c in one.conditions]}
        | {"sums": one.sums.tolist()}
        for one in working.candidates
    ]
    about = {"node": working.node.number, "children": list(working.node.children)}
    return about | {
        "measure": working.measure,
        "impurity": working.impurity,
        "candidates": candidates,
    }


@_content.register
def _(model: NeighborsModel) -> dict[str, Any]:
    options = {"k": model.k, "metric": model.kept.space.metric, "votes": model.votes}
    weights = dict(zip(model.schema.by_name, model.importance.tolist(), strict=True))
    figures = {"stored_rows": model.size, "weights": weights, "errors": _records(model.errors)}
    return {"kind": model.kind, **options, **figures}


@_content.register
def _(model: ClusterModel) -> dict[str, Any]:
    return {
        "kind": model.kind,
        "k": model.k,
        "inertia": model.inertia,
        "sizes": model.sizes,
        "centers": _records(model.centers),
        "survey": model.survey and asdict(model.survey),
    }


@_content.register
def _(clustering: Clustering) -> dict[str, Any]:
    return _content(clustering.model) | {
        "cautions": ["".join(one) for one in cluster_cautions(clustering)],
        "findings": ["".join(one) for one in cluster_findings(clustering)],
        "clusters": _records(clustering.clusters),
        "profile": _records(clustering.profile),
    }


@_content.register
def _(validation: Validation) -> dict[str, Any]:
    return {
        "validation": validation.method,
        "structure": asdict(validation.schema.structure),
        "new_entities": validation.new_entities and validation.new_entities.metrics,
        "metrics": validation.metrics,
        "baselines": validation.baselines,
        "intervals": validation.intervals,
        "per_class": _records(validation.per_class),
        "breakdown": _records(validation.breakdown),
        "decisions": validation.decisions and _decisions(validation.decisions),
        "confusion": None if validation.matrix is None else validation.matrix.tolist(),
    }


def _records(frame: pl.DataFrame | None) -> list[dict[str, Any]] | None:
    return None if frame is None else frame.to_dicts()


def _decisions(made: Decisions) -> dict[str, Any]:
    names = (
        "threshold",
        "profit",
        "profit_if_always",
        "profit_if_likeliest",
        "break_even",
        "period_profits",
    )
    figures = {name: getattr(made, name) for name in names}
    return {"policy": asdict(made.policy), **figures, "confusion": made.matrix.tolist()}


@_content.register
def _(comparison: Comparison) -> dict[str, Any]:
    names = ("measure", "best", "recommended", "crossings")
    return {name: getattr(comparison, name) for name in names} | {
        "models": _records(comparison.frame)
    }


@_content.register
def _(actions: ActionList) -> dict[str, Any]:
    names = ("positive", "acted", "expected_gain", "left_off", "tied", "notes")
    figures = {name: getattr(actions, name) for name in names}
    return {"rows": actions.rows, "policy": asdict(actions.policy), **figures}


@_content.register
def _(analysis: Analysis) -> dict[str, Any]:
    parts, skills = _content(analysis.ranking), analysis.skills
    for one in (*analysis.models.values(), analysis.model, analysis.validation):
        parts |= _content(one)
    parts["models"] = {
        kind: {
            "size": model.size,
            "skill": skills[kind],
            "metrics": analysis.validations[kind].metrics,
        }
        for kind, model in analysis.models.items()
    }
    dominant, diagnosis = analysis.dominant, analysis.diagnosis
    return {
        "cautions": ["".join(caution) for caution in cautions(analysis)],
        "findings": ["".join(finding) for finding in findings(analysis)],
        **parts,
        "dominant": dominant
        and {"column": dominant.column, "metrics_without": dominant.without.metrics},
        "fitting": diagnosis and {"verdict": diagnosis.fit, "curve": _records(diagnosis.fitting)},
        "learning": diagnosis
        and {"verdict": diagnosis.data, "curve": _records(diagnosis.learning)},
        "profile": _content(analysis.profile),
    }


@_content.register
def _(profile: Profile) -> dict[str, Any]:
    return asdict(profile)


@_content.register
def _(result: Run | History) -> dict[str, Any]:
    return {
        "runs" if name == "frame" else name: _records(part)
        if isinstance(part, pl.DataFrame)
        else part
        for name, part in vars(result).items()
    }


@_content.register
def _(comparison: RunComparison) -> dict[str, Any]:
    return {"runs": list(map(_content, comparison.runs))}

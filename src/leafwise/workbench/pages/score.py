"""Scoring a file."""

from typing import Any

from leafwise.export.sql.dialects import DIALECTS
from leafwise.tables.column import get_training_day
from leafwise.workbench import work
from leafwise.workbench.study import digest_of
from leafwise.workbench.visit import Visit


def page(visit: Visit) -> dict[str, Any]:
    study, settings = visit.study, visit.study.settings
    made = study.made_with("scores")
    is_stale = made is not None and (made.made_from, made.stakes) != (
        digest_of(study.model_files()[study.chosen]),
        study.latest.stakes,
    )
    return {
        "model": study.model(),
        "tables": list(dict.fromkeys([settings.data, *visit.folder.tables()])),
        "new": settings.new or settings.data,
        "include_known": settings.include_known,
        "training_day": get_training_day(study.model().used_columns),
        "is_dropped": settings.model not in (None, study.chosen),
        "view": visit.view_of("scores"),
        "is_stale": is_stale,
        "dialects": DIALECTS,
    }


def begin(visit: Visit) -> str:
    study, new = visit.study, visit.fields.get("data", "")
    asked: dict[str, Any] = {"new": new, "new_as_of": visit.text("as_of") or None}
    asked |= {name: name in visit.fields for name in ("include_known", "force")}
    model_file = study.model_files()[study.chosen]
    changes = {"model": study.chosen, "made_from": digest_of(model_file), **asked}
    settings = study.latest.model_copy(update=changes)
    study.begin("scores", work.score, study.place_of(new), settings, model_file)
    study.change(**asked)
    return visit.address("score")

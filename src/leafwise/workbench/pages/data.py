"""The table's profile, how it was read, and corrections to that."""

from functools import lru_cache
from typing import Any, get_args

import leafwise as lw
from leafwise.errors import InputError
from leafwise.tables.options import Kind
from leafwise.workbench.study import Settings
from leafwise.workbench.visit import Visit

_TEXT_OPTIONS = ("delimiter", "decimal", "date_format", "encoding", "sheet", "where", "as_of")
_profile = lru_cache(maxsize=2)(lw.profile)


def page(visit: Visit) -> dict[str, Any]:
    settings = visit.study.settings
    try:
        profile, error = _profile(visit.study.table(settings)), None
    except InputError as mistake:  # The options that put it right are on this page.
        profile, error = None, str(mistake)
    return {"settings": settings, "profile": profile, "error": error, "kinds": get_args(Kind)}


def change_columns(visit: Visit) -> str:
    settings, column = visit.study.settings, visit.fields.get("column", "")
    visit.study.table(settings).find(column)
    ignore, keep = (
        [name for name in names if name != column] for names in (settings.ignore, settings.keep)
    )
    use, reading = visit.text("use"), settings.reading
    if visit.text("kind") != visit.text("was"):
        reading = reading | {"types": reading.get("types", {}) | {column: visit.text("kind")}}
    changes = {
        "ignore": ignore + [column] * (use == "never"),
        "keep": keep + [column] * (use == "always"),
    }
    return _changed(visit, settings.model_copy(update={"reading": reading, **changes}))


def change_reading(visit: Visit) -> str:
    settings = visit.study.settings
    reading: dict[str, Any] = {name: visit.text(name) for name in _TEXT_OPTIONS}
    reading["missing"] = [word for word in visit.text("missing").splitlines() if word.strip()]
    reading["header"] = {"yes": True, "no": False}.get(visit.text("header"))
    reading |= {"skip": visit.whole("skip"), "types": settings.reading.get("types")}
    given = {name: value for name, value in reading.items() if value not in (None, "", [])}
    plain = settings.model_copy(
        update={"reading": {k: v for k, v in given.items() if k != "types"}}
    )
    names = visit.study.table(plain).names  # Another sheet or header has other columns.
    if types := {name: kind for name, kind in given.pop("types", {}).items() if name in names}:
        given["types"] = types
    lists = {
        key: [name for name in getattr(settings, key) if name in names]
        for key in ("ignore", "keep")
    }
    return _changed(visit, settings.model_copy(update={"reading": given, **lists}))


def _changed(visit: Visit, settings: Settings) -> str:
    """Settings that cannot read the table are not kept."""
    _profile(visit.study.table(settings))
    visit.study.save(settings)
    return visit.address("data")

"""Everything that can be taken away."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import polars as pl
from starlette.responses import Response

import leafwise as lw
from leafwise.errors import InputError, require_choice
from leafwise.examples import PREFIX
from leafwise.files import read_bytes
from leafwise.jobs.writing import has_edited_job, job_text, write_job
from leafwise.models.storage import to_json
from leafwise.workbench.folder import numbered, slug
from leafwise.workbench.script import script_for
from leafwise.workbench.study import BY_HAND, Study
from leafwise.workbench.visit import Visit


def file(visit: Visit) -> Response:
    study, name = visit.study, visit.text("file")
    makers: dict[str, Callable[[], str | bytes]] = {
        "scores.xlsx": lambda: _scores(study, name),
        "scores.csv": lambda: _scores(study, name),
        "report.html": lambda: read_bytes(study.folder / "analysis" / "report.html"),
        "model.json": lambda: to_json(study.model()),
        "model.sql": lambda: _sql(
            study.model(), visit.text("table") or "data", visit.text("dialect")
        ),
        "model.pmml": lambda: study.model().to_pmml(),
        "model.png": lambda: study.model().to_png(),
        "job.toml": lambda: _job(study, study.folder, study.place_of),
        "repeat.py": lambda: script_for(study),
    }
    require_choice("The file", name, makers)
    return attachment(name, makers[name]())


def attachment(name: str, content: str | bytes) -> Response:
    headers = {"content-disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type="application/octet-stream")


def as_file(frame: pl.DataFrame, name: str, beside: Path) -> bytes:
    with tempfile.TemporaryDirectory(dir=beside, prefix=".") as folder:
        lw.write(frame, Path(folder, name))
        return read_bytes(Path(folder, name))


def keep_job(visit: Visit) -> str:
    """With paths from the job's own folder, so that the whole can move."""
    study = visit.study

    def place_of(data: str) -> str:
        return data if data.startswith(PREFIX) else os.path.relpath(study.place_of(data))

    # Each target has its own history, and a job that was edited keeps its model.
    stem = f"job-{slug(study.analyzed.target or 'clusters')}"
    folders = (study.folder / name for name in numbered(stem))
    folder = next(one for one in folders if not has_edited_job(one))
    if study.chosen == BY_HAND:
        study.model().save(folder / "model.json")
    path = write_job(folder, _job(study, folder, place_of))
    return "/results?" + urlencode({"job": path.relative_to(visit.folder.path).as_posix()})


def _scores(study: Study, name: str) -> bytes:
    if study.made_with("scores") is None:
        raise InputError("Score a file first.")
    scores = pl.read_parquet(study.folder / "scores" / "scores.parquet", glob=False)
    return as_file(scores, name, study.folder)


def _sql(model: Any, table: str, dialect: str) -> str:
    return model.to_sql(table, dialect, carry=model.schema.id_column or ())  # type: ignore[no-any-return]


def _job(study: Study, folder: Path, place_of: Callable[[str], str]) -> str:
    made, new = study.analyzed, study.scored.new or study.analyzed.data
    source = {"data": place_of(made.data), **made.reading}
    scored = source | {"as_of": None} if new == made.data else {"data": place_of(new)}
    training, known = source | made.question, study.scored.include_known
    return job_text(folder, study.model(), study.learner(), training, scored, include_known=known)

"""The dashboard of the folder's jobs."""

from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from starlette.responses import Response

import leafwise as lw
from leafwise.errors import InputError
from leafwise.examples import PREFIX
from leafwise.jobs.job import Job
from leafwise.tables.database.connections import parse_url
from leafwise.tables.read import is_url
from leafwise.tables.sources.files import matching_files
from leafwise.words import without_password
from leafwise.workbench import work
from leafwise.workbench.folder import Folder
from leafwise.workbench.pages.downloads import as_file, attachment
from leafwise.workbench.tasks import Task
from leafwise.workbench.visit import Visit

_BEST_SHOWN = 15


def page(visit: Visit) -> dict[str, Any]:
    jobs = {name: _history(visit.folder, name) for name in visit.folder.jobs()}
    name = visit.fields.get("job") or next(iter(jobs), "")
    shown: dict[str, Any] = {"jobs": jobs, "name": name, "history": jobs.get(name)}
    if isinstance(history := jobs.get(name), lw.History) and len(history.frame):
        shown["run"] = history.run(visit.whole("run") or history.frame["run_id"][-1])
        shown["segments"] = history.segments.filter(run_id=history.scores_run or 0)
        best = lw.job_scores(visit.folder.file(name), _BEST_SHOWN).drop(
            "run_id", "treated", "known"
        )
        if Job.at(visit.folder.file(name)).settings.target:  # Clusters have no ranking.
            shown["best"] = best.select(column for column in best if column.count())
    return shown


def download(visit: Visit) -> Response:
    folder, name = visit.folder, visit.fields.get("job", "")
    if isinstance(refusal := _history(folder, name), str):
        raise InputError(refusal)
    scores = lw.job_scores(folder.file(name))
    return attachment("scores.csv", as_file(scores, "scores.csv", folder.path))


def run(visit: Visit) -> str:
    folder, name = visit.folder, visit.fields.get("job", "")
    for place in Job.at(folder.file(name)).places:
        if not _is_within(folder, place):
            raise InputError("This job reaches outside the workbench's folder. Use `leafwise run`.")
    if folder.job_task and folder.job_task.is_running:
        raise InputError("Wait for the run that is under way, or cancel it.")
    folder.job_task = Task("results", work.run_job, (folder.file(name),), lambda _: None)
    return "/results?" + urlencode({"job": name})


def _history(folder: Folder, name: str) -> lw.History | str:
    """Or why it cannot be shown. A job may name a PostgreSQL store, but no file elsewhere."""
    try:
        url = Job.at(folder.file(name)).store_url
        if url.startswith("sqlite") and not _is_within(folder, url):
            return "This job's store is outside the workbench's folder."
        return lw.runs(folder.file(name))
    except InputError as error:
        return without_password(str(error))


def _is_within(folder: Folder, place: str) -> bool:
    if place.startswith("sqlite:///"):
        url = parse_url(place)
        return not url.query and folder.holds(Path(url.database or ""))
    if place.startswith(PREFIX) or is_url(place):
        return not is_url(place)
    return all(map(folder.holds, (Path(place), *matching_files(place))))

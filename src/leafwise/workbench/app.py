"""The workbench's addresses. A form's answer is JSON: an error to show, or where to go next."""

import secrets
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Any
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import ImmutableMultiDict
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from leafwise.atomic_write import write_atomically
from leafwise.errors import InputError
from leafwise.views.html import environment
from leafwise.words import without_password
from leafwise.workbench.folder import Folder
from leafwise.workbench.pages import (
    analysis,
    case,
    data,
    downloads,
    home,
    models,
    results,
    score,
    tree,
)
from leafwise.workbench.visit import Action, Page, Visit
from leafwise.workbench.work import FRONT

_LARGEST_FORM = 4 * 10**6
_STUDY = "/study/{study}"
_PAGES: dict[str, Page] = {
    "/": home.page,
    "/results": results.page,
    "/results/download": results.download,
    f"{_STUDY}/data": data.page,
    f"{_STUDY}/analysis": analysis.page,
    f"{_STUDY}/explore": analysis.explore,
    f"{_STUDY}/tree": tree.page,
    f"{_STUDY}/models": models.page,
    f"{_STUDY}/case": case.page,
    f"{_STUDY}/score": score.page,
    f"{_STUDY}/download": downloads.file,
}
_ACTIONS: dict[str, Action] = {
    "/start": home.start,
    "/results/run": results.run,
    f"{_STUDY}/data/columns": data.change_columns,
    f"{_STUDY}/data/reading": data.change_reading,
    f"{_STUDY}/analysis": analysis.begin,
    f"{_STUDY}/tree": tree.edit,
    f"{_STUDY}/models": models.compare,
    f"{_STUDY}/model": models.choose,
    f"{_STUDY}/score": score.begin,
    f"{_STUDY}/job": downloads.keep_job,
}
Endpoint = Callable[[Request], Awaitable[Response]]


class _TooLarge(InputError):
    pass


def application(folder: Folder) -> Starlette:
    def showing(path: str, page: Page) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            fields = ImmutableMultiDict(request.query_params.multi_items())
            visit = Visit(folder, fields, request.path_params.get("study"))
            return await run_in_threadpool(_shown, path.rpartition("/")[2] or "home", page, visit)

        return endpoint

    def doing(action: Action) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            body = bytearray()
            await _receive(request, body.extend, _LARGEST_FORM)
            fields = ImmutableMultiDict(
                parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
            )
            visit = Visit(folder, fields, request.path_params.get("study"))
            return JSONResponse({"go": await run_in_threadpool(_alone, action, visit)})

        return endpoint

    async def upload(request: Request) -> Response:
        name = request.query_params.get("name", "")
        arrived = folder.name_for_upload(name).with_name(f".{secrets.token_hex(8)}")
        with write_atomically(arrived) as draft, draft.open("wb") as file:
            await _receive(request, file.write, folder.upload_limit)
        path = arrived.rename(folder.name_for_upload(name))  # The name may have been taken since.
        return JSONResponse({"name": path.name})

    def task(request: Request) -> Response:
        """Asked with POST, it cancels."""
        name = request.path_params.get("study")
        if (task := folder.study(name).task if name else folder.job_task) is None:
            return JSONResponse({})
        if request.method == "POST":
            task.cancel()
        task.wait(5 if request.method == "POST" else 0.3)
        return JSONResponse({"step": task.step} if task.is_running else {})

    routes = [
        *(Route(path, showing(path, page)) for path, page in _PAGES.items()),
        *(Route(path, doing(action), methods=["POST"]) for path, action in _ACTIONS.items()),
        *(Route(f"{at}/task", task, methods=["GET", "POST"]) for at in (_STUDY, "/results")),
        Route("/upload", upload, methods=["POST"]),
        Mount(
            "/static", StaticFiles(packages=[(FRONT, "static"), ("leafwise.views", "templates")])
        ),
    ]
    return Starlette(
        routes=routes, exception_handlers={InputError: _refused, ClientDisconnect: _refused}
    )


async def _receive(request: Request, keep: Callable[[bytes], Any], most: int) -> None:
    refusal, size = (
        _TooLarge(f"That is over the limit of {most / 10**6:,g} MB (see --upload-limit)."),
        0,
    )
    if int(request.headers.get("content-length", 0)) > most:
        raise refusal
    async for chunk in request.stream():
        if (size := size + len(chunk)) > most:
            raise refusal
        keep(chunk)


def _refused(_: Request | None, error: Exception) -> Response:
    # A mistake in a form is an ordinary answer, which the browser should not log as a fault.
    status = 413 if isinstance(error, _TooLarge) else 200
    return JSONResponse({"error": without_password(str(error))}, status)


def _alone(work: Callable[[Visit], Any], visit: Visit) -> Any:
    with visit.study.lock if visit.study_name else nullcontext():
        if visit.study_name:
            visit.folder.check_links(visit.study)
        return work(visit)


def _shown(name: str, page: Page, visit: Visit) -> Response:
    def render(template: str, study: Any, **context: Any) -> str:
        task = study.task if study else visit.folder.job_task if name == "results" else None
        return (
            environment(FRONT)
            .get_template(f"pages/{template}.html")
            .render(context, visit=visit, page=name, study=study, task=task)
        )

    def made(visit: Visit) -> Response:
        study = visit.study if visit.study_name else None
        try:
            given = page(visit)
            return (
                given if isinstance(given, Response) else HTMLResponse(render(name, study, **given))
            )
        except InputError as error:
            if name == "download":
                return _refused(None, error)
            return HTMLResponse(render("error", study, message=without_password(str(error))))

    try:
        return _alone(made, visit)  # type: ignore[no-any-return]
    except InputError as error:
        return HTMLResponse(render("error", None, message=str(error)), 404)

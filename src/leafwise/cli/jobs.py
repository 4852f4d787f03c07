"""The commands that run a job and look back on its runs, and the workbench."""

import sys
from datetime import date
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import leafwise as lw
from leafwise.cli.console import present, say, working
from leafwise.cli.options import RUNNING, Overwrite, Running


def run(
    job: Path,
    /,
    *,
    as_of: date | None = None,
    retrain: bool = False,
    force: bool = False,
    redo_outcomes: bool = False,
    running: Running = RUNNING,
) -> int:
    """Check a job's new rows, retrain if need be, score them and publish the scores.

    Args:
        job: A job file, such as analyze and cluster write.
        as_of: The day that the run is for, as 2024-06-25. By default, today.
        retrain: Try a new model now, whatever the job's rule says.
        force: Publish even if a check fails.
        redo_outcomes: Let the outcomes as they now stand replace those joined before.
    """
    with working(running):
        result = lw.run(job, as_of=as_of, retrain=retrain, force=force, redo_outcomes=redo_outcomes)
    present(result, running)
    if result.status == "stopped" and result.rows and not (retrain or force):
        say("If the change is real, add --retrain to learn it, or --force to publish as it is.")
    return 3 if result.status == "stopped" else 0


def runs(
    job: Path,
    /,
    *numbers: Annotated[int, Parameter(name="RUN")],
    model: int | None = None,
    out: Path | None = None,
    overwrite: Overwrite = False,
    running: Running = RUNNING,
) -> None:
    """List a job's runs and models, show one run, or compare several.

    Args:
        job: A job file.
        numbers: The runs to show or compare.
        model: Show this model of the job.
        out: Write that model, or else the current one, to this file.
    """
    if model is None and out is None:
        history = lw.runs(job)
        shown = history.run(numbers[0]) if len(numbers) == 1 else history
        present(history.compare(*numbers) if len(numbers) > 1 else shown, running)
    elif out is None:
        present(lw.job_model(job, model), running)
    else:
        lw.job_model(job, model).save(out, overwrite=overwrite)
        say(f"Wrote the model to {out}")


def rollback(job: Path, /, *, to: int | None = None) -> None:
    """Go back to one of a job's earlier models.

    Args:
        job: A job file.
        to: The model's number. By default, the one that served before the current one.
    """
    with working(RUNNING):
        number = lw.rollback(job, to)
    print(f"Model {number} is now the current one. Run the job to score with it.")


def serve(
    folder: Path = Path(),
    /,
    *,
    port: int | None = None,
    upload_limit: int = 1000,
    browser: Annotated[bool, Parameter(negative="--no-browser")] = True,
) -> None:
    """Open the workbench: the whole job in a browser.

    Args:
        folder: Where the tables are, and where the work is saved. By default, this folder.
        port: By default 8765, or any free port if that is taken.
        upload_limit: The largest file to accept, in megabytes; 1000 by default.
        browser: Open the page in a browser, if this is run from a terminal.
    """
    from leafwise.workbench.server import serve

    serve(folder, port, upload_limit * 10**6, browser=browser and sys.stdout.isatty())

"""Results go to standard output; progress and notes go to standard error."""

import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import leafwise as lw
from leafwise import progress
from leafwise.atomic_write import write_text
from leafwise.cli.options import Running
from leafwise.display import Displayable
from leafwise.views.chart_engine import is_chart_engine_available, start_chart_engine
from leafwise.words import printable

_QUIET_SECONDS = 2.0


def say(message: str) -> None:
    with suppress(OSError):  # A full log must not stop the work.
        print(printable(message), file=sys.stderr)


class _Progress(logging.Handler):
    """A spinner on a terminal. Elsewhere a line now and then, and none for quick work."""

    def __init__(self, spinner: Any) -> None:
        super().__init__()
        self.spinner, self.last_said = spinner, time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno > logging.INFO:
            say(message)
        elif self.spinner:
            self.spinner.update(self.spinner.console.render_str(printable(message)))
        elif time.monotonic() - self.last_said > _QUIET_SECONDS:
            self.last_said = time.monotonic()
            say(f"{message}...")


@contextmanager
def working(running: Running) -> Iterator[None]:
    lw.set_threads(running.threads)
    lw.set_memory(running.memory)
    if running.threads:  # Polars reads this once, when it is first imported.
        os.environ["POLARS_MAX_THREADS"] = str(running.threads)
    with ExitStack() as stack:
        spinner = None
        if sys.stderr.isatty():
            from rich.console import Console

            console = Console(stderr=True, markup=False, emoji=False, highlight=False)
            spinner = stack.enter_context(console.status("Starting"))
        handler = _Progress(spinner)
        progress.logger.setLevel(logging.INFO)
        progress.logger.addHandler(handler)
        stack.callback(progress.logger.removeHandler, handler)
        yield


def present(result: object, running: Running, *more: object, **written: Any) -> None:
    """Print a result and any that follow from it, its notes, and the files that were written."""
    from leafwise.views import data, text

    if running.json:
        print(data.as_json(result, **written))
    else:
        print("\n\n".join(text.describe(one, notes=False) for one in (result, *more)))
    sys.stdout.flush()
    closing = [f"Note: {note}" for one in (result, *more) for note in text.notes_of(one)]
    closing += [
        f"Wrote the {what.removesuffix('_file')} to {path}" for what, path in written.items()
    ]
    for line in ["", *closing] if closing else []:
        say(line)


def report_of(result: Displayable, out: Path | None, overwrite: bool) -> dict[str, Path]:
    if out is None:
        return {}
    write_text(out, result.to_html(), overwrite=overwrite)
    return {"report": out}


def warm_charts() -> None:
    """The chart engine takes a while to start, and can do so beside the real work."""
    if is_chart_engine_available():
        threading.Thread(target=start_chart_engine).start()

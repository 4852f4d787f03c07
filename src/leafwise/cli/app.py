"""The list of commands. Each parses its options, calls the library and prints."""

import errno
import os
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, Parameter

import leafwise as lw
from leafwise.cli import apply, jobs, learn, look, teach
from leafwise.cli.console import say
from leafwise.input_guard import protect_inputs
from leafwise.words import without_password

app = App(
    name="leafwise",
    help="Predictive analytics that people can read.",
    help_format="plaintext",
    version=lambda: lw.__version__,
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_value",
)
_COMMANDS: tuple[Callable[..., int | None], ...] = (
    *(learn.analyze, look.profile, look.rank, learn.train, learn.compare, apply.evaluate),
    *(look.show, apply.score, apply.export, learn.cluster),
    *(jobs.run, jobs.runs, jobs.rollback, jobs.serve),
    *(teach.audit, teach.explain, teach.picture, look.example),
)
for _position, _command in enumerate(_COMMANDS):
    # The workbench runs for long, and rewrites its own studies.
    app.command(
        _command if _command is jobs.serve else protect_inputs()(_command), sort_key=_position
    )


def main(arguments: Sequence[str] | None = None) -> int:
    if hasattr(sys.stdout, "reconfigure"):  # A narrow encoding must not cost the user the result.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        exit_code = int(app(arguments, exit_on_error=False, print_error=False) or 0)
        sys.stdout.flush()
    except (lw.InputError, CycloptsError) as error:
        say(without_password(f"Error: {error}"))
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        _discard_output()
        return 0
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        _discard_output()
        say(f"Error: Cannot write {error.filename or 'the output'}: {error.strerror}.")
        return 2
    return exit_code


def _discard_output() -> None:
    """Or Python would fail again when it flushes standard output at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

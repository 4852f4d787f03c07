"""The commands that show what a table or a model holds."""

import sys
from pathlib import Path
from typing import Literal

import leafwise as lw
from leafwise.cli.console import present, working
from leafwise.cli.options import (
    READING,
    RUNNING,
    Overwrite,
    Question,
    Reading,
    Running,
)
from leafwise.words import counted


def profile(data: str, /, *, reading: Reading = READING, running: Running = RUNNING) -> None:
    """Describe each column, and say how the data was read.

    Args:
        data: The table.
    """
    with working(running):
        result = lw.profile(reading.open(data))
    present(result, running)


def rank(
    data: str,
    /,
    *,
    question: Question,
    measure: Literal["gain", "gain-ratio", "gini"] = "gain",
    cuts: Literal["mdl", "best"] = "mdl",
    reading: Reading = READING,
    running: Running = RUNNING,
) -> None:
    """Rank the columns by what each says about the target.

    Args:
        data: The table.
        measure: For classes; information gain by default. Numbers use variance reduction.
        cuts: Cut numbers into intervals by the MDL rule (the default), or at the one best place.
    """
    with working(running):
        table = reading.open(data)
        ranking = lw.rank(table, measure=measure, cuts=cuts, **question.arguments(table))
    present(ranking, running)


def show(model: Path, /, *, rules: bool = False, running: Running = RUNNING) -> None:
    """Print a saved model.

    Args:
        model: A model file.
        rules: Print a tree as a rules file, which train --rules and audit read.
    """
    with working(running):
        loaded = lw.load(model)
    if not rules:
        present(loaded, running)
    elif hasattr(loaded, "to_rules"):
        sys.stdout.flush()
        sys.stdout.buffer.write(loaded.to_rules().encode())
    else:
        raise lw.InputError("Only trees and rule sets can be written as rules.")


def example(
    name: str | None = None, /, *, out: str | None = None, overwrite: Overwrite = False
) -> None:
    """List the synthetic example tables, or write one.

    Args:
        name: The table to write. Any command also reads it directly, as example:NAME.
        out: The file to write. By default, NAME.csv.
    """
    from leafwise.examples import EXAMPLES

    if name is None:
        for known, make in EXAMPLES.items():
            print(f"{known:<{max(map(len, EXAMPLES))}}  {make.__doc__}")
        return
    table, path = lw.example(name), out or f"{name}.csv"
    if out is None and Path(path).exists() and not overwrite:
        raise lw.InputError(f"{path} already exists. Choose a name with --out, or add --overwrite.")
    lw.write(table, path, overwrite=overwrite)
    print(f"Wrote {counted(len(table), 'synthetic row')} to {path}")

"""The commands that show how a model comes about, and the one that checks written rules."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import leafwise as lw
from leafwise.cli.console import present, report_of, say, working
from leafwise.cli.options import (
    READING,
    RUNNING,
    SELECTING,
    Overwrite,
    Reading,
    Running,
    Selecting,
    column_names,
)
from leafwise.words import printable

FOUND_A_FAULT = 3


def audit(
    rules: Path,
    data: str | None = None,
    /,
    *,
    target: str | None = None,
    positive: str | None = None,
    out: Path | None = None,
    overwrite: Overwrite = False,
    selecting: Selecting = SELECTING,
    reading: Reading = READING,
    running: Running = RUNNING,
) -> int:
    """Check a rules file for contradictions, needless rules and gaps. Exits with 3 if it has any.

    Args:
        rules: The rules file.
        data: Rows with known outcomes, to measure each rule on and to compare with a tree.
        target: The column that the rules predict. By default, the one after THEN.
        positive: The class that rates are about. With three or more, it stands against the rest.
        out: An HTML report to write.
    """
    with working(running):
        table = None if data is None else reading.open(data)
        question: dict[str, Any] = (
            {} if table is None else selecting.arguments(table) | {"positive": positive}
        )
        result = lw.audit(rules, table, target, seed=running.seed, **question)
    present(result, running, **report_of(result, out, overwrite))
    return 0 if result.verdict == "clean" else FOUND_A_FAULT


def explain(
    model: Path,
    data: str,
    /,
    *,
    node: int = 0,
    reading: Reading = READING,
    running: Running = RUNNING,
) -> None:
    """Show the working at one node of a tree: its entropy, and each split's children and gain.

    Args:
        model: A tree's file.
        data: The rows that it was trained on.
        node: The node's number. By default 0, the root. The working names its children.
    """
    with working(running):
        tree = lw.load(model)
        result = lw.explain(tree, reading.open(data, like=tree.schema.layout), node)
    present(result, running)


def picture(
    kind: Literal["entropy", "gain", "split", "regions", "kmeans"],
    data: str | None = None,
    /,
    *,
    out: Path,
    overwrite: Overwrite = False,
    target: str | None = None,
    columns: str = "",
    models: tuple[Path, ...] = (),
    k: Annotated[int, Parameter(alias="-k")] = 3,
    reading: Reading = READING,
    running: Running = RUNNING,
) -> None:
    """Draw a picture to learn from.

    Args:
        kind: What to draw.
        data: The table. Only entropy needs none.
        out: A .svg, .png or .html file.
        target: The column to predict, for gain, split and regions.
        columns: One column for gain and split. Two, as X,Y, for regions and kmeans.
        models: For regions, a model file; may be repeated. By default, two trees and two knn.
        k: For kmeans, how many clusters; 3 by default.
    """
    with working(running):
        if kind == "entropy":
            drawn: lw.pictures.Drawable = lw.pictures.entropy()
        else:
            if data is None or (target is None and kind != "kmeans"):
                raise lw.InputError(
                    f"A picture of {kind} needs DATA{' and --target' * (kind != 'kmeans')}."
                )
            table = reading.open(data)
            names, wanted = column_names(table, columns), 1 if kind in ("gain", "split") else 2
            if len(names) != wanted and (names or kind != "split"):
                raise lw.InputError(
                    f"A picture of {kind} needs --columns {'X,Y' if wanted == 2 else 'COL'}."
                )
            if kind == "kmeans":
                drawn = lw.pictures.kmeans(table, names[0], names[1], k, seed=running.seed)
            elif kind == "regions":
                given = {path.stem: lw.load(path) for path in models} or None
                drawn = lw.pictures.regions(table, str(target), names[0], names[1], given)
            else:
                drawn = getattr(lw.pictures, kind)(table, target, *names)
        drawn.save(out, overwrite=overwrite)
    print(printable(str(drawn)))
    say(f"Wrote the picture to {out}")

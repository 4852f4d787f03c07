"""The commands that put a saved model to work."""

import dataclasses
import json
import sys
from datetime import date
from pathlib import Path
from typing import Any, Literal

import leafwise as lw
from leafwise.atomic_write import write_bytes
from leafwise.cli.console import present, report_of, say, working
from leafwise.cli.options import (
    DECIDING,
    QUERYING,
    READING,
    RUNNING,
    Deciding,
    Overwrite,
    Querying,
    Reading,
    Running,
)
from leafwise.threads import meanwhile
from leafwise.words import counted, printable


def evaluate(
    model: Path,
    data: str,
    /,
    *,
    out: Path | None = None,
    overwrite: Overwrite = False,
    by: str | None = None,
    count: str | None = None,
    weight: str | None = None,
    deciding: Deciding = DECIDING,
    reading: Reading = READING,
    running: Running = RUNNING,
) -> None:
    """Test a saved model on rows whose outcome is known.

    Args:
        model: A model file.
        data: Rows that it was not trained on.
        out: An HTML report to write, with the curves.
        by: Break actions, errors and calibration down by this column.
        count: A column that says how many times each row occurs.
        weight: A column of survey weights.
    """
    with working(running):
        loaded, policy = lw.load(model), deciding.policy()
        table = reading.open(data, like=loaded.schema.layout)
        result = lw.evaluate(loaded, table, policy=policy, by=by, count=count, weight=weight)
    present(result, running, **report_of(result, out, overwrite))


def score(
    model: Path,
    data: str,
    /,
    *,
    out: str | None = None,
    out_table: str = "scores",
    in_database: bool = False,
    replace: bool = False,
    overwrite: Overwrite = False,
    include_known: bool = False,
    ids: bool = False,
    force: bool = False,
    deciding: Deciding = DECIDING,
    reading: Reading = READING,
    running: Running = RUNNING,
) -> None:
    """Add predictions and reasons to new rows; with costs or a limit, write an action list.

    Args:
        model: A model file.
        data: The rows to score. Columns are matched by name.
        out: A .csv, .csv.gz, .tsv, .xlsx, .parquet or .jsonl file, or a database URL.
        out_table: The table to write in that database; by default, scores.
        in_database: Have the database that holds the rows score them, so that none is moved.
        replace: Drop that table if it exists with other columns; with Spark, that folder.
        include_known: Keep rows on an action list even if their outcome has already happened.
        ids: For knn trained with --ids, or saved with them: name the nearest cases by id.
        force: Go on even if ids repeat on an action list, or a column seems to have a new unit.
    """
    if in_database:
        if out not in (None, data):
            raise lw.InputError("--in-database writes beside the rows. Name only an --out-table.")
        _score_in_database(model, data, out_table, replace, overwrite, deciding, reading, running)
        return
    if out is None:
        raise lw.InputError("Say where the scores go with --out, such as --out scored.csv.")
    if reading.table and "://" in out and "://" not in data:  # There is no other table to mean.
        out_table, reading = reading.table, dataclasses.replace(reading, table=None)
    with working(running):
        from leafwise.engine.jit import wake
        from leafwise.models.model import Model
        from leafwise.tables.read import is_spark
        from leafwise.tables.written import check_scores_destination, write_scores

        loaded = _with_decisions(model, deciding)
        if ids:
            loaded = _with_ids(loaded)
        with meanwhile(wake):
            table = reading.open(data, like=loaded.schema.layout)
        check_scores_destination(out, table, overwrite=overwrite)
        actions = (
            lw.action_list(loaded, table, include_known=include_known, force=force)
            if isinstance(loaded, Model) and loaded.policy.decides
            else None
        )
        scored = loaded.scores(table, force=force) if actions is None else actions.frame
        if (is_folder := bool(reading.spark) and out.endswith(".parquet")) and not is_spark(scored):
            from leafwise.tables.spark import to_spark

            scored = to_spark(scored)
        done = write_scores(scored, out, table=out_table, replace=replace, overwrite=overwrite)
    out = f"the table {out_table}" if "://" in out and not is_folder else out
    if done.warnings:
        say(f"Note: {counted(done.warnings, 'row')} with a warning, such as: {done.example}.")
    if actions is not None:
        present(actions, running, actions=out)
        return
    _tell_scored(loaded, done.rows, done.warnings, out, running)


def _score_in_database(
    model: Path,
    url: str,
    into: str,
    replace: bool,
    overwrite: bool,
    deciding: Deciding,
    reading: Reading,
    running: Running,
) -> None:
    if reading != Reading(table=reading.table, query=reading.query, as_of=reading.as_of):
        raise lw.InputError("Of the options for reading, --in-database takes --table or --query.")
    if deciding.budget is not None or deciding.top is not None:
        raise lw.InputError("--in-database scores every row. Leave out --budget and --top.")
    with working(running):
        loaded = _with_decisions(model, deciding)
        done = lw.score_in_database(
            loaded,
            url,
            table=reading.table,
            query=reading.query,
            into=into,
            as_of=reading.as_of,
            replace=replace,
            overwrite=overwrite,
        )
    if done.warnings:
        say(f"Note: {counted(done.warnings, 'row')} with a warning.")
    _tell_scored(loaded, done.rows, done.warnings, f"the table {into}", running)


def _tell_scored(model: object, rows: int, warnings: int, out: str, running: Running) -> None:
    positive = getattr(model, "positive", None)
    summary = {"rows": rows, "warnings": warnings, "positive": positive, "out": out}
    about = "" if positive is None else f" The positive class is {positive}."
    sentence = f"Scored {counted(rows, 'row')} into {out}.{about}"
    print(json.dumps(summary, indent=2) if running.json else printable(sentence))


def _with_ids(model: object) -> lw.NeighborsModel:
    if not isinstance(model, lw.NeighborsModel):
        raise lw.InputError("--ids applies only to a knn model.")
    return model.with_ids()


def _with_decisions(path: Path, deciding: Deciding) -> Any:
    from leafwise.models.model import with_a_target

    loaded, policy = lw.load(path), deciding.policy()
    if policy == lw.Policy():
        return loaded
    return with_a_target(loaded, "a decision").with_policy(policy)


def export(
    model: Path,
    /,
    *,
    to: Literal["sql", "pmml", "svg", "png"],
    out: Path | None = None,
    overwrite: Overwrite = False,
    as_of: date | None = None,
    querying: Querying = QUERYING,
    deciding: Deciding = DECIDING,
) -> None:
    """Write a model as SQL or PMML, or as a picture.

    Args:
        model: A model file.
        to: The format.
        out: The file to write. By default, standard output.
        as_of: The day that ages and recencies count to, in SQL and PMML.
    """
    if to != "sql" and querying != QUERYING:
        raise lw.InputError("The options for SQL need --to sql.")
    if out is not None and out.suffix.lower()[1:] in {"sql", "pmml", "svg", "png"} - {to}:
        raise lw.InputError(f"--to {to} does not go with the name {out.name}.")
    if to == "png" and out is None and sys.stdout.isatty():
        raise lw.InputError("Name a file for the picture with --out.")
    with working(RUNNING):
        loaded = _with_decisions(model, deciding)
        options = querying.arguments() if to == "sql" else {}
        if to in ("sql", "pmml"):
            options["as_of"] = as_of
        made = getattr(loaded, f"to_{to}")(**options)
    content = made if isinstance(made, bytes) else made.encode()
    if out is None:
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
        return
    write_bytes(out, content, overwrite=overwrite)
    say(f"Wrote {out}")

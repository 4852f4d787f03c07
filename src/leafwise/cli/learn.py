"""The commands that learn from a table."""

import re
from dataclasses import replace
from pathlib import Path

import leafwise as lw
from leafwise.cli.console import present, report_of, warm_charts, working
from leafwise.cli.options import (
    DECIDING,
    FOLDING,
    GROUPING,
    LEARNING,
    READING,
    RUNNING,
    SELECTING,
    Deciding,
    Folding,
    Grouping,
    Learning,
    Overwrite,
    Question,
    Reading,
    Running,
    Selecting,
    column_names,
)
from leafwise.overwrite_guard import check_destination
from leafwise.words import without_password
lazy from leafwise.analysis.result_directory import ResultDirectory
lazy from leafwise.jobs.writing import job_text, write_job
lazy from leafwise.tables.written import check_scores_destination


def analyze(
    data: str,
    /,
    *,
    question: Question,
    out: Path | None = None,
    overwrite: Overwrite = False,
    score: str | None = None,
    score_out: str | None = None,
    learning: Learning = LEARNING,
    folding: Folding = FOLDING,
    deciding: Deciding = DECIDING,
    reading: Reading = READING,
    running: Running = RUNNING,
) -> None:
    """Rank the drivers, build and validate a tree, a scorecard and a booster, and write a report.

    Args:
        data: The table to learn from.
        out: The folder for report.html and the models. By default, DATA-TARGET-analysis.
        score: New rows to put in an action list, best first.
        score_out: Where to write that list. By default, actions.xlsx in the folder.
    """
    with working(running):
        warm_charts()
        learner = learning.learner(running.seed)
        policy = deciding.policy()
        table = reading.open(data)
        output_directory = out or _folder_for(table.name, table.find(question.target), "analysis")
        results = ResultDirectory(output_directory, "analysis", table.name, table.origin, overwrite)
        results.check_replaceable()
        arguments = question.arguments(table) | folding.arguments()
        analysis = lw.analyze(table, learner=learner, seed=running.seed, policy=policy, **arguments)
        actions = []
        if score is not None:
            new_reading = Reading(where=reading.where, spark=reading.spark)
            new_rows = new_reading.open(score, like=analysis.schema.layout)
            actions.append(lw.action_list(analysis.model, new_rows))
        source = {"data": data} | reading.arguments()
        job = job_text(
            results.path,
            analysis.model,
            learner or Learning(analysis.recommended).learner(running.seed),
            source | question.arguments(table),
            source | {"as_of": None} if score is None else {"data": score, "where": reading.where},
            score_out,
        )
        with results.replace_results() as directory:
            report = analysis.write_files(directory)
            written: dict[str, object] = {"report": report, "model": directory / "model.json"}
            if reading.spark is None:  # A job runs on one machine.
                written["job"] = write_job(directory, job)
            for listed in actions:
                name = "actions.xlsx" if listed.is_in_memory else "actions.parquet"
                destination = score_out or str(directory / name)
                check_scores_destination(destination, new_rows, overwrite=overwrite)
                lw.write(listed.frame, destination, overwrite=overwrite)
                written["actions"] = without_password(destination)
    present(analysis, running, *actions, **written)


def train(
    data: str,
    /,
    *,
    question: Question,
    out: Path,
    overwrite: Overwrite = False,
    learning: Learning = LEARNING,
    deciding: Deciding = DECIDING,
    reading: Reading = READING,
    running: Running = RUNNING,
) -> None:
    """Fit a model and save it.

    Args:
        data: The table to learn from.
        out: The model file to write, such as model.json.
    """
    with working(running):
        learner = learning.learner(running.seed) or lw.Tree(seed=running.seed)
        table = reading.open(data)
        check_destination(out, overwrite=overwrite)
        model = lw.train(
            table, learner=learner, policy=deciding.policy(), **question.arguments(table)
        )
        model.save(out, overwrite=overwrite)
    present(model, running, model=out)


def compare(
    data: str,
    /,
    *,
    question: Question,
    out: Path | None = None,
    overwrite: Overwrite = False,
    folding: Folding = FOLDING,
    deciding: Deciding = DECIDING,
    reading: Reading = READING,
    running: Running = RUNNING,
) -> None:
    """Validate every kind of model on the same folds, and recommend one.

    Args:
        data: The table to learn from.
        out: An HTML report to write, with the curves.
    """
    with working(running):
        policy, table = deciding.policy(), reading.open(data)
        if out is not None:
            check_destination(out, overwrite=overwrite)
        arguments = question.arguments(table) | folding.arguments()
        comparison = lw.compare(table, seed=running.seed, policy=policy, **arguments)
    present(comparison, running, **report_of(comparison, out, overwrite))


def cluster(
    data: str,
    /,
    *,
    out: Path | None = None,
    overwrite: Overwrite = False,
    describe: tuple[str, ...] = (),
    selecting: Selecting = SELECTING,
    grouping: Grouping = GROUPING,
    reading: Reading = READING,
    running: Running = RUNNING,
) -> None:
    """Find groups of similar rows, and write a report on who each one is.

    Args:
        data: The table.
        out: The folder for report.html, model.json and clusters.csv. By default, DATA-clusters.
        describe: Profile the clusters by this column, and do not use it. May be repeated.
    """
    with working(running):
        warm_charts()
        learner = grouping.learner(running.seed)
        table = reading.open(data)
        output_directory = out or _folder_for(table.name, "clusters")
        results = ResultDirectory(output_directory, "clusters", table.name, table.origin, overwrite)
        results.check_replaceable()
        apart = column_names(table, *describe)
        clustering = lw.cluster(
            table, describe=apart, learner=learner, **selecting.arguments(table)
        )
        source = {"data": data} | reading.arguments()
        chosen = selecting.arguments(table)
        chosen["ignore"] += apart
        chosen["columns"] = [name for name in chosen["columns"] if name not in apart]
        learner = replace(learner, k=clustering.model.k)
        with results.replace_results() as directory:
            report = clustering.write_files(directory)
            written = {
                "model": directory / "model.json",
                "rows_file": directory / clustering.rows_file,
            }
            if reading.spark is None:
                job = job_text(directory, clustering.model, learner, source | chosen, source)
                written["job"] = write_job(directory, job)
    present(clustering, running, report=report, **written)


def _folder_for(source: str, *words: str) -> Path:
    name = " ".join(word[:60] for word in (Path(source).stem, *words))
    return Path("-".join(re.findall(r"\w+", name)))

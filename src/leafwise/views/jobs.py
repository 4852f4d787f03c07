"""A job's runs in words and rows, for the terminal and the page alike."""

from collections.abc import Iterator

import polars as pl

from leafwise.jobs.figures import HEADLINES, headline_of
from leafwise.jobs.results import History, Run, RunComparison
from leafwise.views.formats import Finding, percent
from leafwise.views.text_layout import bullets, figures, grid
from leafwise.words import counted

_MOST_RUNS = 30
_MOST_COLUMNS = 12


def headline(run: Run) -> str:
    opening = f"Run {run.run_id} of {run.job}, for {run.as_of}"
    if run.status == "stopped":
        return (
            f"{opening}: a check stopped it. Nothing was published, and the last good scores stand."
        )
    if run.status != "published":
        return f"{opening}: {run.status}."
    said = f"{opening}: {counted(run.rows or 0, 'row')} came in, and model {run.model}'s scores went to {run.settings['output']['to']}."
    said += f" Act on {run.acted:,}." if run.acted is not None else ""
    return said + (
        f" Another {run.withheld:,} are withheld as a control group." if run.withheld else ""
    )


def alert_findings(alerts: pl.DataFrame) -> list[Finding]:
    worst_first = alerts.sort("stops", descending=True, maintain_order=True)
    return [
        Finding("Failed check: " if stops else "Alert: ", message)
        for stops, message in worst_first.select("stops", "message").rows()
    ]


def drift_rows(run: Run) -> list[list[str]]:
    """With a header. They are against the model that the run began with."""
    drift = run.drift.unique("column_name", keep="first").sort(
        "used", "psi", "column_name", descending=[True, True, False]
    )
    rows = [
        [
            (row["column_name"] or "(the score)") + " (not used)" * (not row["used"]),
            f"{row['psi']:.3f}",
            *(
                percent(row[name]) if row[name] else ""
                for name in ("blanks", "training_blanks", "unseen")
            ),
        ]
        for row in drift.head(_MOST_COLUMNS).iter_rows(named=True)
    ]
    return [["column", "stability index", "blank", "in training", "unseen"], *rows] if rows else []


def outcome_sentences(run: Run) -> Iterator[str]:
    real, campaign = (
        run.metrics.filter(scope=scope)
        .drop_nulls("value")
        .rows_by_key("name", named=True, unique=True)
        for scope in ("outcomes", "campaign")
    )
    if name := headline_of(real):
        yield f"On {counted(real['rows']['value'], 'true outcome')}, {HEADLINES[name]} is {_with_interval(real[name])}."
    if campaign:
        means = (
            f"{campaign[f'{side}_mean']['value']:.3g} in {campaign[f'{side}_rows']['value']:,.0f}"
            for side in ("treated", "control")
        )
        yield (
            "The outcome averaged {} rows that were acted on, and {} withheld. ".format(*means)
            + f"The effect of acting is {_with_interval(campaign['effect'])}."
        )


def _with_interval(row: dict[str, float | None]) -> str:
    interval = "" if row["low"] is None else f" ({row['low']:.3f} to {row['high']:.3f})"
    return f"{row['value']:.3f}{interval}"


def run_rows(history: History) -> list[list[str]]:
    """With a header; the latest runs only."""
    real, effects = history.performance, history.metrics.filter(scope="campaign", name="effect")
    score = history.drift.filter(pl.col("column_name").is_null()).unique("run_id", keep="first")
    qualifier = " without those acted on" if "selection_loss" in history.metrics["name"] else ""
    columns = {
        "score drift": {run: f"{psi:.3f}" for run, psi in score.select("run_id", "psi").rows()},
        "alerts": {
            run: str(count) for run, count in history.alerts.group_by("run_id").len().rows()
        },
        f"real {HEADLINES.get(headline_of(set(real['name'])))}{qualifier}": {
            run: f"{v:.3f}" for run, v in real.select("run_id", "value").rows()
        },
        "effect": {row["run_id"]: _with_interval(row) for row in effects.iter_rows(named=True)},
    }
    columns = {title: by_run for title, by_run in columns.items() if by_run}
    rows = [
        [
            str(run),
            str(day),
            status,
            *("" if n is None else f"{n:,}" for n in counts),
            *(own.get(run, "") for own in columns.values()),
        ]
        for run, day, status, *counts in history.frame.tail(_MOST_RUNS)
        .select("run_id", "as_of", "status", "row_count", "model", "acted")
        .rows()
    ]
    return [["run", "for", "status", "rows", "model", "acted on", *columns], *rows]


def model_rows(history: History) -> list[list[str]]:
    rows = [
        [
            f"{number}{' (current)' * (number == history.current_model)}",
            str(day),
            kind,
            f"{size:,}",
            verdict,
        ]
        for number, day, kind, size, verdict in history.models.tail(_MOST_RUNS)
        .select("model", "as_of", "kind", "row_count", "verdict")
        .rows()
    ]
    return [["model", "made", "kind", "rows", "how it came about"], *rows]


def comparison_rows(comparison: RunComparison) -> list[list[str]]:
    frame = comparison.frame.fill_null("")
    return [["", *frame.columns[1:]], *map(list, frame.rows())]


def run_lines(run: Run) -> Iterator[str]:
    yield from (headline(run), "")
    yield from bullets(alert_findings(run.alerts), "!")
    yield from bullets(
        [Finding(said, "") for said in (run.message, *outcome_sentences(run)) if said], "-"
    )
    yield from figures(rows) if (rows := drift_rows(run)) else ()


def history_lines(history: History) -> Iterator[str]:
    if history.frame.is_empty():
        yield f"{history.job} has not run yet."
        return
    shown = f", of which the last {_MOST_RUNS} are shown" * (len(history.frame) > _MOST_RUNS)
    yield f"{history.job}: {counted(len(history.frame), 'run')}{shown}"
    yield from grid(rows := run_rows(history), "><<" + ">" * (len(rows[0]) - 3))
    if len(history.models):
        yield ""
        yield from grid(model_rows(history), "<<<><")

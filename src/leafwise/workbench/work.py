"""What the tasks do. Each fills a folder with its result, and the settings behind it."""

from pathlib import Path
from typing import Any

import leafwise as lw
from leafwise import progress
from leafwise.atomic_write import write_text
from leafwise.models.model import Model
from leafwise.tables.read import open_table
from leafwise.views.decisions import action_words
from leafwise.views.html import environment, fragment
from leafwise.words import counted
from leafwise.workbench.study import Settings

FRONT = "leafwise.workbench"
_ROWS_SHOWN = 25


def analyze(out: Path, place: str, settings: Settings) -> None:
    table = open_table(place, **settings.reading)
    result: lw.Analysis | lw.Clustering
    if settings.target is None:
        result = lw.cluster(table, settings.k, **settings.question)
        models, chosen = {"kmeans": result.model}, "kmeans"
    else:
        result = lw.analyze(table, settings.target, policy=settings.policy, **settings.question)
        models, chosen = dict[str, Any](result.models), result.recommended
    _keep(out, result, models, settings.model_copy(update={"model": chosen, "options": {}}))


def compare(out: Path, place: str, settings: Settings) -> None:
    table, learners = (
        open_table(place, **settings.reading),
        {kind: settings.learner(kind) for kind in settings.kinds},
    )
    result = lw.compare(
        table, settings.target or "", learners=learners, policy=settings.policy, **settings.question
    )
    _keep(
        out,
        result,
        {one.name: one.model for one in result.contenders},
        settings.model_copy(update={"model": result.recommended}),
    )


def score(out: Path, place: str, settings: Settings, model_file: Path) -> None:
    model = settings.staked(lw.load(model_file))
    reading = settings.reading if settings.new == settings.data else {}
    table = open_table(place, like=model.schema.layout, **reading)
    options = settings.scoring_options
    if isinstance(model, Model) and model.policy.decides:
        actions = lw.action_list(model, table, include_known=settings.include_known, **options)
        frame, said = actions.frame, [*action_words(actions), *actions.notes]
    else:
        frame, said = model.score(table, **options), [f"Scored {counted(len(table), 'row')}."]
    if len(warnings := frame[:, -1].drop_nulls()):
        said.append(f"{counted(len(warnings), 'row')} with a warning, such as: {warnings[0]}.")
    lw.write(frame, out / "scores.parquet")
    theirs = list(table.names)
    first = frame.select(theirs[0], *(name for name in frame.columns if name not in table.names))
    view = (
        environment(FRONT)
        .get_template("scored.html")
        .render(said=said, frame=first.head(_ROWS_SHOWN), rows=len(frame))
    )
    write_text(out / "view.html", view)
    write_text(out / "settings.json", settings.model_dump_json(indent=1))


def run_job(path: Path) -> None:
    lw.run(path)


def _keep(out: Path, result: Any, models: dict[str, Any], settings: Settings) -> None:
    progress.step("Drawing the charts")
    write_text(out / "view.html", fragment(result, FRONT))
    write_text(out / "report.html", result.to_html())
    for kind, model in models.items():
        model.save(out / "models" / f"{kind}.json")
    write_text(out / "settings.json", settings.model_dump_json(indent=1))

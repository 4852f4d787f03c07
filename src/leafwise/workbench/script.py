"""The Python that repeats a study."""

from dataclasses import asdict
from typing import Any

from leafwise.jobs.writing import options_of
from leafwise.models.model import Model
from leafwise.workbench.study import Study

_LEARNERS = {
    "tree": "Tree",
    "id3": "Tree.id3",
    "c45": "Tree.c45",
    "cart": "Tree.cart",
    "scorecard": "Scorecard",
    "boosted": "Boosted",
    "knn": "Neighbors",
    "kmeans": "KMeans",
}


def script_for(study: Study) -> str:
    """Every value is written by repr, so that no text can become code."""
    made, model, learner = study.analyzed, study.model(), study.learner()
    lines = [
        "import leafwise as lw",
        "",
        "table = " + _call("read", study.place_of(made.data), **made.reading),
    ]
    if learner is None:
        lines += [
            "# This tree was made by hand. Download the model, and keep it beside this file.",
            'model = lw.load("model.json")',
        ]
    else:
        options = options_of(learner)
        lines.append("learner = " + _call(_LEARNERS[options.pop("kind")], **options))
        question = "".join(f", {name}={value!r}" for name, value in made.question.items())
        fit = (
            f"lw.train(table, {made.target!r}, learner=learner"
            if made.target
            else "learner.fit(table"
        )
        lines.append(f"model = {fit}{question})")
    scored = study.scored
    new = scored.new or made.data
    rows = "table" if new == made.data else repr(study.place_of(new))
    rows += "".join(f", {name}={value!r}" for name, value in scored.scoring_options.items())
    scores = f"model.score({rows})"
    if isinstance(model, Model) and model.policy.decides:
        stakes = {
            name: value for name, value in asdict(model.policy).items() if value not in (None, {})
        }
        lines.append(f"model = model.with_policy({_call('Policy', **stakes)})")
        known = ", include_known=True" * scored.include_known
        scores = f"lw.action_list(model, {rows}{known}).frame"
    return "\n".join([*lines, "print(model)", f'lw.write({scores}, "scores.csv")', ""])


def _call(function: str, *values: Any, **named: Any) -> str:
    arguments = (*map(repr, values), *(f"{name}={value!r}" for name, value in named.items()))
    return f"lw.{function}({', '.join(arguments)})"

"""Results as HTML: a fragment for a notebook, or a whole page that needs no network."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from leafwise.analysis.analyze import Analysis
from leafwise.analysis.audit import Audit
from leafwise.analysis.cluster import Clustering
from leafwise.analysis.compare import Comparison
from leafwise.analysis.listing import ActionList
from leafwise.analysis.pairs import Pair
from leafwise.analysis.profile import Profile
from leafwise.analysis.ranking import Ranking
from leafwise.analysis.working import Working
from leafwise.atomic_write import write_bytes
from leafwise.display import Drawable
from leafwise.engine.problem import Schema
from leafwise.errors import require_choice
from leafwise.evaluation.result import Validation
from leafwise.files import StrPath
from leafwise.jobs.results import History, Run, RunComparison
from leafwise.models import wording
from leafwise.models.boosted.model import BoostedModel
from leafwise.models.clusters.model import ClusterModel
from leafwise.models.neighbors.model import NeighborsModel
from leafwise.models.rules.model import RulesModel
from leafwise.models.scorecard.model import ScorecardModel
from leafwise.models.tree.model import TreeModel
from leafwise.tables.table import Table
from leafwise.views import (
    audits,
    cautions,
    charts,
    clusters,
    decisions,
    findings,
    formats,
    job_charts,
    jobs,
    metrics,
    model_text,
    neighbors,
    profiles,
    scorecards,
    text,
    tree_layout,
    verdicts,
)
from leafwise.views.chart_engine import require_chart_engine
from leafwise.views.pairs import pair_chart
from leafwise.views.palette import Scale, group_colour
from leafwise.views.pictures import drawing
from leafwise.views.vega import as_png
from leafwise.words import counted, listing, printable

_TEMPLATES = {
    Analysis: "analysis",
    ScorecardModel: "scorecard",
    BoostedModel: "boosted",
    Audit: "audit",
    Working: "working",
    RulesModel: "rules",
    Drawable: "picture",
    Clustering: "clustering",
    ClusterModel: "centers",
    NeighborsModel: "neighbors",
    Ranking: "drivers",
    TreeModel: "tree",
    Validation: "performance",
    ActionList: "actions",
    Comparison: "comparison",
    Profile: "profile",
    Table: "table",
    Pair: "pair",
    Run: "run",
    History: "runs",
    RunComparison: "runs",
}


@cache
def environment(front: str | None = None) -> Environment:
    """A `front` is a package with templates of its own, whose pages bring the style and script."""
    made = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (front, "leafwise.views") if name]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = (files("leafwise.views") / "templates/slider.js").read_text("utf-8")
    made.filters["printable"] = printable
    made.globals.update(
        cautions=cautions.cautions,
        charts=charts,
        duplicates_text=profiles.duplicates_text,
        values_text=profiles.values_text,
        counted=counted,
        card_views=scorecards,
        audit_views=audits,
        model_text=model_text,
        drawing=drawing,
        describe=text.describe,
        cluster_views=clusters,
        neighbor_views=neighbors,
        group_colour=group_colour,
        view_of=_view_of,
        findings=findings.findings,
        job_charts=job_charts,
        job_views=jobs,
        listing=listing,
        metrics=metrics,
        decision_views=decisions,
        verdicts=verdicts,
        leak_cautions=cautions.leak_cautions,
        slider_script=Markup(script),
        script_hash="sha256-" + b64encode(sha256(script.encode()).digest()).decode(),
        notes_of=text.notes_of,
        stands_alone=front is None,
        pair_chart=pair_chart,
        Scale=Scale,
        show=formats,
        tree_layout=tree_layout,
        wording=wording,
    )
    return made


def _view_of(result: object) -> str:
    return next(f"{view}.html" for kind, view in _TEMPLATES.items() if isinstance(result, kind))


def save_picture(picture: Drawable, path: StrPath, *, overwrite: bool) -> None:
    ending = Path(path).suffix.lower()
    require_choice("A picture's file ending", ending, (".svg", ".png", ".html"))
    require_chart_engine()
    content = page(picture) if ending == ".html" else str(drawing(picture).svg)
    write_bytes(
        path, as_png(content) if ending == ".png" else content.encode(), overwrite=overwrite
    )


def fragment(result: object, front: str | None = None) -> Markup:
    template = environment(front).get_template("fragment.html")
    return Markup(template.render(result=result))


def page(result: object) -> str:
    schema = getattr(result, "schema", None)
    title = f"Leafwise: {formats.goal(schema.target)}" if isinstance(schema, Schema) else "Leafwise"
    return environment().get_template("page.html").render(title=title, body=fragment(result))

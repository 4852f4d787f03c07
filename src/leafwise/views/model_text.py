"""Each kind of model as lines of plain text."""

import textwrap
from collections.abc import Iterator

from leafwise.analysis.cluster import Clustering
from leafwise.engine.target import label_text
from leafwise.models.boosted.model import BoostedModel
from leafwise.models.clusters.model import ClusterModel
from leafwise.models.model import Model
from leafwise.models.neighbors.model import NeighborsModel
from leafwise.models.rules.model import RulesModel
from leafwise.models.scorecard.model import ScorecardModel
from leafwise.models.tree.model import TreeModel
from leafwise.models.wording import condition_text, rule_text
from leafwise.views import clusters, formats, scorecards
from leafwise.views.cautions import leak_cautions
from leafwise.views.decisions import policy_words
from leafwise.views.formats import Finding, percent
from leafwise.views.neighbors import neighbor_findings
from leafwise.views.text_layout import bullets, figures, grid
from leafwise.words import counted, printable

_MOST_CENTERS_ACROSS = 12


def heading(name: str, size: str, model: Model) -> Iterator[str]:
    schema, target = model.schema, model.schema.target
    yield f"{name} for {formats.goal(target)}: {size}, from {schema.source}"
    yield ""
    yield from bullets(leak_cautions(schema), "!")
    yield from bullets([Finding(said, "") for said in policy_words(model.policy, target)], "-")


def tree_lines(model: TreeModel) -> Iterator[str]:
    schema, target = model.schema, model.schema.target
    yield from heading("Tree", counted(model.size, "segment"), model)
    for node in model.nodes:
        test = node.condition
        name = "all rows" if test is None else condition_text(test, schema.by_name[test.column], 12)
        seen = f"{counted(node.outcome.rows, 'row')}, {formats.outcome_text(node.outcome, target)}"
        segment = f"  -> segment {node.segment}" if node.segment else ""
        marks = (f' "{node.name}"' if node.name else "") + " [by hand]" * node.by_hand
        seen = seen if node.outcome.rows else "no rows"
        yield f"{'|  ' * node.depth}{name} ({seen}){segment}{marks}"
    if model.making.pruning:
        yield ""
        yield from grid(pruning_rows(model), ">>>>><")


def pruning_rows(model: TreeModel) -> list[list[str]]:
    """With a header."""
    show = "{:.2%}".format if model.schema.target.classes else formats.amount
    rows = [["leaves", "alpha", "training error", "cross-validated error", "standard error", ""]]
    for step in model.making.pruning:
        errors = map(show, (step.training_error, step.error, step.standard_error))
        rows.append([f"{step.leaves:,}", f"{step.alpha:.12g}", *errors, "chosen" * step.chosen])
    return rows


def rule_rows(model: RulesModel) -> list[list[str]]:
    """With a header."""
    target, rows = model.schema.target, [["Segment", "Rows", "Seen", "Says", "Rule"]]
    listed = model.leaves.select("segment", "prediction", "rule").rows()
    for (segment, says, rule), outcome in zip(listed, model.outcomes[1:], strict=False):
        says = label_text(says) if target.classes else formats.level(says, target)
        seen = formats.outcome_text(outcome, target)
        rows.append([str(segment or ""), formats.rows(outcome.rows), seen, says, rule])
    return rows


def rules_lines(model: RulesModel) -> Iterator[str]:
    yield from heading("Rules", counted(model.size, "rule"), model)
    yield from grid(rule_rows(model), ">>><<")


def scorecard_lines(model: ScorecardModel) -> Iterator[str]:
    yield from heading("Scorecard", counted(model.size, "line"), model)
    yield from textwrap.wrap(printable(scorecards.instructions(model)), 100)
    yield ""
    names = model.schema.target.labels if len(model.start) > 1 else ("points",)
    rows = [["", *names, "rows", "if"]]
    rows.append(
        ["", *(scorecards.points_text(own, signed=False) for own in model.start), "", "start"]
    )
    for number, line in enumerate(model.card, 1):
        points, rule = (
            map(scorecards.points_text, line.points),
            rule_text(line.rule, model.schema.by_name),
        )
        rows.append([str(number), *points, percent(line.share), rule])
    yield from grid(rows, ">" * (len(names) + 2) + "<")
    if chances := scorecards.chance_rows(model):
        yield ""
        yield from textwrap.wrap(scorecards.how_to_look_up(model), 100)
        yield from grid(chances, ">" * len(chances[0]))


def boosted_lines(model: BoostedModel) -> Iterator[str]:
    yield from heading("Booster", counted(model.trees, "tree"), model)
    rows = [
        (name, percent(share), "█" * round(40 * share))
        for name, share in model.importance.rows()[:20]
        if share
    ]
    yield from grid([("column", "share of the gain", ""), *rows], "<><")


def neighbor_lines(model: NeighborsModel) -> Iterator[str]:
    yield from heading("Nearest neighbours", f"k = {model.k}", model)
    yield from bullets(neighbor_findings(model), "-")
    if errors := model.errors_by_k:
        longest = max(errors.values()) or 1.0
        rows = [
            (str(k), f"{error:.1%}", "█" * round(40 * error / longest) + " chosen" * (k == model.k))
            for k, error in errors.items()
        ]
        yield from grid([("k", "error", ""), *rows], ">><")


def _verdict(
    model: ClusterModel, cautions: list[Finding], findings: list[Finding]
) -> Iterator[str]:
    schema = model.schema
    yield f"{counted(model.k, 'cluster')} of {counted(schema.rows, 'row')} in {schema.source}"
    yield ""
    yield from bullets(cautions, "!")
    yield from bullets(findings, "-")


def center_lines(model: ClusterModel) -> Iterator[str]:
    yield from _verdict(
        model, clusters.structure_cautions(model), list(clusters.structure_findings(model))
    )
    rows = clusters.center_rows(model)
    yield from figures(rows if model.k <= _MOST_CENTERS_ACROSS else list(zip(*rows, strict=True)))


def clustering_lines(clustering: Clustering) -> Iterator[str]:
    yield from _verdict(
        clustering.model,
        clusters.cluster_cautions(clustering),
        clusters.cluster_findings(clustering),
    )
    for portrait in clustering.portraits:
        size = f"{counted(portrait.rows, 'row')}, {percent(portrait.share)}"
        yield f"Cluster {portrait.cluster}: {clusters.cluster_name(portrait)} ({size})"
        rows = clusters.differences(portrait, clustering)
        yield from grid(
            [(name, own, f"(everyone: {overall})") for name, own, overall in rows], "<><"
        )
        yield f"  Rule: {rule_text(portrait.sketch.rule, clustering.schema.by_name, most=8)}"
        yield f"  {clusters.rule_fit(portrait)}"
        yield ""
    if survey := clustering.model.survey:
        rows = [
            [
                str(t.k),
                "" if t.silhouette is None else f"{t.silhouette:.3f}",
                percent(t.unexplained),
            ]
            for t in survey.trials
        ]
        yield from grid([["clusters", "silhouette", "variation left"], *rows], ">>>")

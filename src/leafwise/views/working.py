"""A node's working as lines of text."""

from collections.abc import Iterator, Sequence

from leafwise.analysis.working import Working
from leafwise.engine.jit import Floats
from leafwise.engine.losses import averages
from leafwise.engine.rows import weight_of
from leafwise.models.tree.candidates import Candidate
from leafwise.models.wording import passing_text, rule_text
from leafwise.views import formats
from leafwise.views.formats import Finding
from leafwise.views.text_layout import bullets, grid
from leafwise.words import counted, listing

_MOST_CANDIDATES = 10
_MOST_TERMS = 8
_MOST_BRANCHES = 12


def working_lines(working: Working) -> Iterator[str]:
    node, outcome, schema = working.node, working.outcome, working.schema
    yield f"Node {node.number} of the tree for {schema.target.name}: {rule_text(node.rule, schema.by_name, 8)}"
    if not outcome.rows:
        yield "No rows reach it."
        return
    mix = _mix(outcome.counts, schema.target.labels) or formats.outcome_text(outcome, schema.target)
    yield f"{counted(outcome.rows, 'row')}: {mix}"
    yield f"{working.measure} = {_formula(working)}{_figure(working.impurity, working)}"
    shown = list(working.candidates[:_MOST_CANDIDATES])
    shown = shown if working.own is None or working.own in shown else [working.own, *shown]
    for candidate in shown if working.impurity else ():
        yield ""
        yield from _candidate_lines(candidate, working)
    offered = {one.column for one in working.candidates}
    if working.impurity and (barred := [name for name in schema.by_name if name not in offered]):
        charge = ", or no cut that gains more than C4.5 charges for choosing it" * working.by_ratio
        yield ""
        yield f"No split within the size limits{charge}: {listing(barred, most=8)}."
    yield ""
    if working.impurity and working.candidates:
        yield from _orders(working)
        yield ""
    yield from bullets([Finding(said, "") for said in _reasons(working)], "-")


def _figure(value: float, working: Working) -> str:
    return f"{value:z.4f}" if working.schema.target.classes else formats.amount(value)


def _mix(counts: Sequence[float], labels: Sequence[str]) -> str:
    parts = [
        f"{formats.rows(n)} {'are ' * label[:1].isdigit()}{label}"
        for n, label in zip(counts, labels, strict=True)
        if n
    ]
    return listing(parts, most=_MOST_TERMS)


def _formula(working: Working) -> str:
    whole = formats.rows(working.outcome.rows)
    shares = [f"{formats.rows(count)}/{whole}" for count in working.outcome.counts if count]
    if not 1 < len(shares) <= _MOST_TERMS:
        return ""
    if working.measure == "entropy":
        return " ".join(f"- {share} × log2({share})" for share in shares) + " = "
    return "1 " + " ".join(f"- ({share})²" for share in shares) + " = "


def _candidate_lines(candidate: Candidate, working: Working) -> Iterator[str]:
    target, column = working.schema.target, working.schema.by_name[candidate.column]
    sizes = weight_of(candidate.sums, len(target.classes)).tolist()
    yield candidate.column + "  <- the tree's split" * (candidate is working.own)

    def seen(sums: Floats) -> str:
        if target.classes:
            return _mix(sums.tolist(), target.labels)
        return f"mean {formats.level(float(averages(sums, 0)[0]) + target.center, target)}"

    branches = list(
        zip(candidate.conditions, sizes, candidate.sums, candidate.impurities, strict=True)
    )
    rows = [
        (
            passing_text(condition, column, 4),
            counted(size, "row"),
            seen(sums),
            f"{working.measure} {_figure(impurity, working)}",
        )
        for condition, size, sums, impurity in branches
        if size
    ]
    yield from grid(rows[:_MOST_BRANCHES], "<><<")
    if len(rows) > _MOST_BRANCHES:
        yield f"  and {counted(len(rows) - _MOST_BRANCHES, 'more branch', 'more branches')}"
    whole = formats.rows(sum(sizes))
    terms = [
        f"{formats.rows(size)}/{whole} × {_figure(one, working)}"
        for _, size, _, one in branches
        if size
    ]
    after = (
        f"({' + '.join(terms)})"
        if len(terms) <= _MOST_TERMS
        else _figure(working.impurity - candidate.gain, working)
    )
    yield f"  gain = {_figure(working.impurity, working)} - {after} = {_figure(candidate.gain, working)}"
    if (credited := _figure(candidate.credited, working)) != _figure(candidate.gain, working):
        choice = "groups" if column.kind == "category" else "cut"
        yield f"  after a charge for the free choice of its {choice}, that leaves {credited}"
    if working.by_ratio:
        barred = "" if candidate.allowed else ", but its gain is below the average"
        yield f"  gain ratio = {credited} / {candidate.split_information:.4f} = {candidate.gain_ratio:.4f}{barred}"


def _orders(working: Working) -> Iterator[str]:
    ranked = {
        driver.column: (place, driver.gain)
        for place, driver in enumerate(working.ranking.drivers, 1)
    }
    rows = [
        (
            one.column,
            str(place),
            _figure(one.gain, working),
            str(ranked[one.column][0]),
            _figure(ranked[one.column][1], working),
        )
        for place, one in enumerate(working.candidates[:_MOST_CANDIDATES], 1)
    ]
    return grid(
        [("column", "place here", "gain here", "place in the ranking", "gain there"), *rows],
        "<>>>>",
    )


def _reasons(working: Working) -> Iterator[str]:
    """Why the tree's order is not the ranking's, and why it did what it did here."""
    offers, node = [one.column for one in working.candidates], working.node
    ranked = [driver.column for driver in working.ranking.drivers]
    if working.impurity and offers != [name for name in ranked if name in offers]:
        causes = []
        if node.number:
            causes.append(
                f"this node holds only {formats.percent(working.outcome.share)} of them, and the splits above it have already used up part of what some columns say"
            )
        if working.by_ratio:
            causes.append("C4.5 divides each gain by the entropy of the branches' sizes")
        widths = {one.column: len(one.conditions) for one in working.candidates}
        if any(
            widths.get(d.column, len(d.groups)) != len(d.groups) for d in working.ranking.drivers
        ):
            causes.append(
                "a split does not group a column's values as the ranking does, which gives each category and interval a group"
            )
        yield f"The order here is not the ranking's. The ranking scores each column alone on all the rows, but {'; and '.join(causes) or 'gains here are adjusted for chance, or tie'}."
    if working.chosen is None:
        why = (
            "its rows all have the same outcome"
            if not working.impurity
            else "no column can split it within the size limits"
            if not offers
            else "a limit stopped the tree here, or pruning took its split away"
        )
        yield f"This node is a leaf: {'it was pruned by hand' if node.by_hand else why}."
        return
    if node.by_hand:
        yield f"The split on {working.chosen} was made by hand."
    elif offers[:1] != [working.chosen]:
        yield f"The tree splits on {working.chosen}, which is not first here: it was chosen for the splits that it leads to, raised from below, or learned from other rows."
    names = [
        f"{child.number} ({passing_text(child.condition, working.schema.by_name[working.chosen], 3)})"
        for child in working.children
        if child.condition
    ]
    yield f"Its children are nodes {listing(names, most=_MOST_BRANCHES)}."

"""What a reader must know before trusting a result."""

import shlex
from collections.abc import Iterable

from leafwise.analysis.analyze import Analysis
from leafwise.analysis.profile import ColumnProfile
from leafwise.engine.exclusions import ExclusionReason
from leafwise.engine.problem import Schema
from leafwise.views.formats import Finding
from leafwise.views.metrics import headline_metric
from leafwise.words import counted, listing

_FEW_CASES = 30


def cautions(analysis: Analysis) -> list[Finding]:
    schema = analysis.schema
    used = [
        c for c in analysis.profile.columns if c.column in (schema.target.name, *schema.by_name)
    ]
    return [
        *leak_cautions(schema),
        *_dominance(analysis),
        *code_cautions(used),
        *_scarcity(analysis),
    ]


def leak_cautions(schema: Schema) -> list[Finding]:
    by_cause: dict[str, list[str]] = {}
    for aside in schema.set_aside:
        if aside.reason == ExclusionReason.LEAK:
            by_cause.setdefault(aside.detail, []).append(aside.column)
    return [
        Finding(
            f"Set aside {listing(names, most=8)}, for giving the answer away:",
            f" {why.replace('it alone', 'each alone') if len(names) > 1 else why}. "
            "Such columns are usually known only afterwards. If not, "
            f"add --keep {shlex.quote(','.join(names[:9]))}.",
        )
        for why, names in by_cause.items()
    ]


def code_cautions(columns: Iterable[ColumnProfile]) -> list[Finding]:
    by_code: dict[str, list[tuple[str, int]]] = {}
    for column in columns:
        for code, rows in column.suspicious:
            by_code.setdefault(code, []).append((column.column, rows))
    found = []
    for code, places in list(by_code.items())[:5]:
        where = listing([f"{name} ({counted(rows, 'row')})" for name, rows in places], most=3)
        option = code if len(places) > 1 else f"{places[0][0]}={code}"
        advice = f" It stands out in {where}. If it is, add --missing {shlex.quote(option)}."
        found.append(Finding(f"Is {code} a code for unknown?", advice))
    return found


def _dominance(analysis: Analysis) -> list[Finding]:
    if (dominant := analysis.dominant) is None:
        return []
    name, with_it = headline_metric(dominant.with_it)
    whose = "" if dominant.with_it is analysis.validation else " of the tree"
    names = [dominant.column, *dominant.repeated_by]
    detail = (
        f" It far outweighs the other columns. Without {listing(['it', *names[1:]], most=4)}, the "
        f"{name}{whose} is {headline_metric(dominant.without)[1]} instead of {with_it}. "
        "If it is known only afterwards, trust that figure, and add "
        f"--ignore {shlex.quote(','.join(names))}."
    )
    return [Finding(f"Is {dominant.column} known at the time of the decision?", detail)]


def _scarcity(analysis: Analysis) -> list[Finding]:
    overall = analysis.ranking.overall
    if (cases := overall.rows - max(overall.counts, default=0)) >= _FEW_CASES:
        return []
    which = " outside the commonest class" if overall.counts else ""
    detail = f" With only {counted(cases, 'row')}{which}, any of these findings may be luck."
    return [Finding("There is too little data to be sure.", detail)]

"""An audit in words and tables."""

from collections import Counter

from leafwise.analysis.audit import Audit, Evidence, Fault
from leafwise.engine.target import label_text
from leafwise.views import formats
from leafwise.views.formats import Finding, percent
from leafwise.views.metrics import metric_name, metric_text
from leafwise.words import counted, listing

_MOST_OF_A_KIND = 20
_NOUNS = {
    "conflict": ("contradiction", "contradictions"),
    "never fires": ("rule that can never fire", "rules that can never fire"),
    "redundant": ("redundant rule", "redundant rules"),
    "misspelt": ("likely misspelling", "likely misspellings"),
    "gap": ("gap", "gaps"),
    "undecided": ("undecided question", "undecided questions"),
}


def audit_headline(audit: Audit) -> str:
    counts = Counter(fault.kind for fault in audit.faults)
    found = listing([counted(n, *_NOUNS[kind]) for kind, n in counts.items()])
    clean = "no faults. No two disagree, none is needless, and every case is covered"
    return f"{audit.source}: {counted(audit.rules, 'rule')}, {found or clean}."


def fault_findings(audit: Audit) -> list[Finding]:
    found: list[Finding] = []
    for kind, nouns in _NOUNS.items():
        own = sorted(
            (f for f in audit.faults if f.kind == kind), key=lambda fault: -(fault.rows or 0)
        )
        found += map(_finding, own[:_MOST_OF_A_KIND])
        if more := len(own[_MOST_OF_A_KIND:]):
            found.append(
                Finding(f"And {more:,} more {nouns[more > 1]}.", " --json lists them all.")
            )
    return found


def _finding(fault: Fault) -> Finding:
    first, *others = [*map(str, fault.lines)] or [""]
    cells = [
        f"{name} {'is blank' if value is None else f'= {value}'}"
        for name, value in fault.example.items()
    ]
    example = f" For example: {', '.join(cells) or 'any row'}."
    seen = "" if fault.rows is None else f" The data has {counted(fault.rows, 'such row')}."
    if fault.kind == "conflict":
        return Finding(f"Lines {first} and {others[0]} contradict each other.", example + seen)
    if fault.kind == "redundant":
        covers = (
            f"Line {others[0]} already covers"
            if len(others) == 1
            else f"Lines {listing(others, most=8)} already cover"
        )
        return Finding(
            f"Line {first} is redundant.",
            f" {covers} all its cases, with the same outcome.{example}",
        )
    if fault.kind == "gap":
        return Finding(f"No rule covers {fault.where or 'any row'}.", example + seen)
    if fault.kind == "never fires":
        return Finding(
            f"Line {first} can never fire.",
            " No row can meet its conditions, or the other rules leave it none.",
        )
    if fault.kind == "misspelt":
        return Finding(
            f"Line {first} names a value that no row has,",
            " which is much like one that rows do have. See the notes.",
        )
    about = f"Line {first} is undecided." if first else "The rule set as a whole is undecided."
    return Finding(about, " Checking it would pass the work limit. Use fewer rules or fewer ORs.")


def coverage_rows(audit: Audit) -> list[list[str]]:
    """With a header."""
    if audit.evidence is None or audit.coverage is None:
        return []
    target = audit.evidence.model.schema.target
    rows = [
        [
            "Line",
            "Rows",
            "Coverage",
            "Precision" if target.classes else "Actual mean",
            "Says",
            "Rule",
        ]
    ]
    for line, rule, says, count, share, figure in audit.coverage.rows():
        seen = "" if figure is None else formats.level(figure, target)
        says = label_text(says) if target.classes else formats.level(says, target)
        rows.append([str(line or ""), formats.rows(count), percent(share), seen, says, rule])
    return rows


def rival_rows(evidence: Evidence) -> list[list[str]]:
    """With a header. Empty if there were too few rows to validate."""
    ours, theirs = evidence.validation, evidence.tree_validation
    if ours is None or theirs is None:
        return []
    keys = [key for key in ("accuracy", "auc", "r2", "mae") if key in ours.metrics]
    named = {
        f"These rules ({evidence.model.size:,})": ours.metrics,
        f"A learned tree ({counted(evidence.tree.size, 'leaf', 'leaves')})": theirs.metrics,
        "No model": ours.baselines,
    }
    rows = [
        [name, *(metric_text(key, figures[key]) for key in keys)] for name, figures in named.items()
    ]
    return [[f"By {theirs.method}", *map(metric_name, keys)], *rows]

"""How a model was tested, and why, in a sentence or two."""

from leafwise.engine.structure.description import Structure
from leafwise.evaluation.result import Validation
from leafwise.views.formats import Finding
from leafwise.views.metrics import metric_name, metric_text
from leafwise.words import counted, listing


def describe_headline(validation: Validation) -> str:
    """The main metric's value, with its interval."""
    name = validation.headline_metric
    low, high = (metric_text(name, end) for end in validation.intervals[name])
    return f"{metric_text(name, validation.metrics[name])} ({low} to {high})"


def describe_testing(validation: Validation) -> list[Finding]:
    structure = validation.schema.structure
    if structure.time is not None:
        return [_describe_time_folds(structure, validation.new_entities)]
    if not structure.key:
        detail = " Each was taken as a separate case, with no order in time (see --group, --time)."
        return [Finding("It was tested on random rows.", detail)]
    reason = "so a test on random rows would reward remembering them (see --group)."
    rows = counted(max(2, round(structure.rows_per_entity)), "row")
    if name := structure.key_column:
        return [
            Finding(
                f"It was tested on unseen values of {name}.",
                f" One value can have {rows} or so, {reason}",
            )
        ]
    if structure.key_kind == "duplicates":
        detail = f" Many rows are identical, far more than by chance, {reason}"
        return [Finding("It was tested with identical rows kept together.", detail)]
    detail = f" Rows with the same {listing(structure.key, most=4)} seem to be one case, {reason}"
    return [Finding("It was tested with the rows of each case kept together.", detail)]


def _describe_time_folds(structure: Structure, new_entities: Validation | None) -> Finding:
    key, time = structure.key_column, structure.time
    situation = (
        f"The same {key} comes again at later values of {time}"
        if key
        else f"The rows run through {time}"
    )
    detail = f" {situation}, so each period was predicted from earlier ones only (see --time)."
    if structure.gap:
        detail += f" A gap of {structure.gap:g} was left before each, for outcomes to settle."
    if structure.may_need_gap:
        detail += (
            f" One {key}'s outcome seldom changes from row to row: if it covers a longer span than"
            " lies between rows, these figures are too high until you give that span as --gap."
        )
    if new_entities is not None:
        name = metric_name(new_entities.headline_metric)
        rows = counted(new_entities.rows, "row")
        detail += f" On the {rows} of a new {key}, the {name} is {describe_headline(new_entities)}."
    return Finding("It was tested on later periods.", detail)

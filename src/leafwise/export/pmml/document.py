"""A whole model as a PMML 4.4 document."""

import re
from datetime import date
from importlib.metadata import version

from leafwise.errors import InputError
from leafwise.export.logic import labels_for
from leafwise.export.pmml import models
from leafwise.export.pmml.elements import element, lines_of
from leafwise.export.pmml.fields import Fields
from leafwise.models.fitted import Fitted, free_names
from leafwise.models.rules.model import RulesModel
from leafwise.models.scorecard.model import ScorecardModel
from leafwise.models.tree.model import TreeModel
from leafwise.tables.column import list_source_columns

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_DEEPEST_TREE = 200
"""XML parsers refuse much more."""


def to_pmml(model: Fitted, as_of: date | None) -> str:
    if not isinstance(model, TreeModel | RulesModel | ScorecardModel):
        raise InputError(
            "PMML is written for trees, rule sets and scorecards. "
            "A booster or clusters can be exported as SQL."
        )
    if isinstance(model, TreeModel) and max(node.depth for node in model.nodes) > _DEEPEST_TREE:
        raise InputError(
            f"PMML can hold a tree of depth {_DEEPEST_TREE}. Limit it with --max-depth."
        )
    target, columns = model.schema.target, model.used_columns
    names = free_names(
        model.output_names,
        [target.name, *(c.name for c in (*columns, *list_source_columns(columns)))],
        "The table",
    )
    fields = Fields(columns, labels_for(model), [target.name, *names.values()], as_of)
    if isinstance(model, TreeModel):
        body = models.tree(model, fields, names)
    elif isinstance(model, RulesModel):
        body = models.rules(model, fields, names)
    else:
        body = models.scorecard(model, fields, names)
    outcome = element(
        "DataField",
        *(element("Value", value=label) for label in target.classes),
        name=target.name,
        optype="categorical" if target.classes else "continuous",
        dataType=models.target_type(model),
    )
    document = element(
        "PMML",
        element("Header", element("Application", name="Leafwise", version=version("leafwise"))),
        element("DataDictionary", *fields.declared, outcome),
        element("TransformationDictionary", *fields.derived),
        body,
        xmlns="http://www.dmg.org/PMML-4_4",
        version="4.4",
    )
    text = "\n".join(lines_of(document))
    if found := _NOT_XML.search(text):
        raise InputError(
            f"XML cannot hold the character {found[0]!r}, which is in a name or a category. "
            "Remove it and train again, or export SQL."
        )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'

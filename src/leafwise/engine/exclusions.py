"""Why a column is not a predictor."""

from dataclasses import dataclass
from enum import StrEnum


class ExclusionReason(StrEnum):
    """The values are stored in model files, and shown in notes."""

    AMBIGUOUS_DATES = "dates in doubt"
    ALWAYS_MISSING = "always blank"
    CONSTANT = "constant"
    ENTITY_KEY = "entity key"
    FOLD_COLUMN = "used for the folds"
    FREE_TEXT = "free text"
    ID = "id"
    IGNORED = "ignored"
    LEAK = "leak"
    NESTED_VALUES = "not plain values"
    RAW_DATE = "raw date"


@dataclass(frozen=True)
class ExcludedColumn:
    column: str
    reason: ExclusionReason
    detail: str = ""

"""What was found or stated about a table's structure. A model stores it."""

from dataclasses import dataclass
from typing import Literal

type KeyKind = Literal["column", "attributes", "duplicates"]


@dataclass(frozen=True)
class Structure:
    key: tuple[str, ...] = ()
    """The columns whose values are equal in all the rows of one entity."""
    key_kind: KeyKind = "column"
    """Whether they are an id column, the entity's fixed attributes, or every predictor."""
    rows_per_entity: float = 1.0
    time: str | None = None
    """The column that orders the folds. With one, the key does not divide them."""
    period: str | None = None
    """A snapshot date. Each of its values has an action list, and a budget, of its own."""
    gap: float = 0.0
    """The days, or units of a numeric `time`, between a training row and the first test row."""
    may_need_gap: bool = False
    """Whether no gap was stated, though an entity's consecutive outcomes are much alike."""

    @property
    def key_column(self) -> str | None:
        return self.key[0] if self.key and self.key_kind == "column" else None

    @property
    def is_independent(self) -> bool:
        return not self.key and self.time is None

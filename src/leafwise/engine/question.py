"""The options that go with a target."""

from datetime import date

from leafwise.engine.inputs import Selection
from leafwise.engine.structure.detection import ColumnOption
from leafwise.engine.target import Label, Task


class Question(Selection, total=False):
    """What may be said beside the target, wherever a target is named."""

    task: Task | None
    positive: Label | None
    id: str | None
    group: ColumnOption
    time: ColumnOption
    gap: float | None
    as_of: date | str | None

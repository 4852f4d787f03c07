"""The keys of a job file."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from leafwise.engine.target import Label, Task
from leafwise.models.batch_checks import DEFAULT_SCALE_LIMIT
from leafwise.tables.options import AskedKind, Decimal, ReadArguments

Texts = Annotated[
    list[str],
    BeforeValidator(lambda given: list(map(str, given if isinstance(given, list) else [given]))),
]
Share = Annotated[float, Field(gt=0, le=1)]
Off = Literal[False]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)

    def given(self, names: Any) -> dict[str, Any]:
        """Those of these keys that the file sets."""
        return {name: getattr(self, name) for name in names if name in self.model_fields_set}


class Source(Section):
    data: str
    table: str | None = None
    query: str | None = None
    where: str | None = None
    as_of: date | str | None = None
    missing: Texts = []
    types: dict[str, AskedKind] = {}
    decimal: Decimal | None = None
    date_format: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None
    names: list[str] | None = None
    all_rows: bool = False
    sheet: str | int | None = None

    @property
    def reading(self) -> dict[str, Any]:
        return self.given(ReadArguments.__annotations__)


class Training(Source):
    ignore: Texts = []
    keep: Texts = []
    columns: Texts = []
    count: str | None = None
    weight: str | None = None
    positive: Label | None = None
    task: Task | None = None
    group: str | Off | None = None
    time: str | Off | None = None
    gap: Annotated[float, Field(ge=0)] | None = None


class Outcomes(Source):
    time: str | None = None
    after_days: Annotated[int, Field(ge=0)]
    wait_days: Annotated[int, Field(ge=0)] = 180
    absent: Label | None = None


class Decisions(Section):
    costs: dict[str, float] = {}
    contact_cost: float | None = None
    value: float | str | None = None
    success_rate: float | None = None
    budget: float | None = None
    top: int | None = None
    base_rate: float | None = None
    control: Annotated[float, Field(ge=0, le=0.5)] = 0.0
    include_known: bool = False


class Output(Section):
    to: str
    table: str = "scores"
    replace: bool = False
    overwrite: bool = False
    names: dict[str, str] = {}


class Retrain(Section):
    on_drift: bool = True
    on_decay: bool = True
    every_days: Annotated[int, Field(ge=0)] | None = None


class Checks(Section):
    drift: Annotated[float, Field(gt=0)] = 0.25
    decay: Annotated[float, Field(ge=0)] = 0.03
    stop_on_drift: bool = False
    blanks: Share | Off = 0.5
    unseen: Share | Off = 0.1
    rows: Share | Off = 0.5
    scale: Annotated[float, Field(gt=1)] | Off = DEFAULT_SCALE_LIMIT
    skip: Texts = []


class StorePlace(Section):
    url: str = "sqlite:///runs.db"
    wait_seconds: Annotated[float, Field(ge=0)] = 600


class Settings(Section):
    name: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    target: str | None = None
    id: str | None = None
    training: Training
    new: Source
    outcomes: Outcomes | None = None
    model: dict[str, Any] = {}
    decisions: Decisions = Field(default_factory=Decisions)
    output: Output
    retrain: Retrain = Field(default_factory=Retrain)
    checks: Checks = Field(default_factory=Checks)
    store: StorePlace = Field(default_factory=StorePlace)


SECTIONS: dict[str, type[Section]] = {
    "": Settings,
    "training": Training,
    "new": Source,
    "outcomes": Outcomes,
    "decisions": Decisions,
    "output": Output,
    "retrain": Retrain,
    "checks": Checks,
    "store": StorePlace,
}

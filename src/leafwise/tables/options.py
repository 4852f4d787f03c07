"""What a user can say about how a table should be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal, TypedDict, get_args

from leafwise.errors import InputError, require_choice, require_whole

Kind = Literal["number", "category", "date", "datetime", "time", "id", "text"]
AskedKind = Kind | Literal["exact"]
"""`exact` is a category taken as written, in which case matters and no word means blank."""
Decimal = Literal[".", ","]


@dataclass(frozen=True)
class Layout:
    """How a file was laid out. A model keeps it, for new files too short to tell by themselves."""

    names: tuple[str, ...] = ()
    header: bool = True
    delimiter: str | None = None
    encoding: str | None = None
    """Only if the user named one."""
    sheet: str | None = None
    target: str | None = None
    """The column that new rows may lack."""


class ReadArguments(TypedDict, total=False):
    missing: str | Sequence[str]
    types: Mapping[str, AskedKind]
    decimal: Decimal | None
    date_format: str | None
    delimiter: str | None
    encoding: str | None
    header: bool | None
    skip: int | None
    names: Sequence[str] | None
    all_rows: bool
    sheet: str | int | None
    table: str | None
    query: str | None
    where: str | None
    as_of: date | None
    like: Layout


@dataclass(frozen=True)
class ReadOptions:
    missing: str | Sequence[str] = ()
    types: Mapping[str, AskedKind] = field(default_factory=dict)
    decimal: Decimal | None = None
    date_format: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None
    names: Sequence[str] | None = None
    all_rows: bool = False
    sheet: str | int | None = None
    table: str | None = None
    query: str | None = None
    where: str | None = None
    as_of: date | None = None
    like: Layout = field(default_factory=Layout)

    def __post_init__(self) -> None:
        for name, kind in self.types.items():
            require_choice(f"The type of {name!r}", kind, (*get_args(Kind), "exact"))
        object.__setattr__(self, "as_of", parse_day("as_of", self.as_of))
        if self.decimal is not None:
            require_choice("decimal", self.decimal, get_args(Decimal))
        if self.skip is not None:
            require_whole("skip", self.skip, least=0)
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (
            len(self.delimiter.encode()) != 1 or self.delimiter in '"\r\n'
        ):
            raise InputError(
                f"The delimiter must be one plain character or 'tab', not {self.delimiter!r}."
            )

    @property
    def blank_words(self) -> tuple[str, ...]:
        return tuple(str(word).strip() for word in one_or_many(self.missing))


def parse_day(option: str, value: date | str | None) -> date | None:
    if value is None:
        return None
    try:
        return datetime.fromisoformat(str(value).strip()).date()
    except ValueError:
        raise InputError(f"{option} must be a day such as 2025-06-30, not {value!r}.") from None


def one_or_many(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str | int | float) else tuple(given)

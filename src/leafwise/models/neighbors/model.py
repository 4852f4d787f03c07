"""A fitted neighbours model: the training rows, and how they vote."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
import polars as pl

from leafwise import progress
from leafwise.engine.distance.points import paired_sums
from leafwise.engine.distance.space import Slots, Space
from leafwise.engine.jit import Arrays, Floats, Ints
from leafwise.engine.problem import Schema
from leafwise.engine.values import BLANK, as_array, as_series, code_count
from leafwise.errors import InputError
from leafwise.files import StrPath
from leafwise.models.model import Model, prediction_columns
from leafwise.models.neighbors.cases import Cases, Finder
from leafwise.models.neighbors.voting import Tally, vote
from leafwise.models.plain import from_plain, to_plain
from leafwise.models.row_warnings import BY_DISTANCE, Fallbacks
from leafwise.tables.read import Data
from leafwise.words import counted

Votes = Literal["equal", "distance"]

MOST_NEIGHBORS = 1000
_NAMED = 3
"""How many cases a reason names."""


@dataclass(frozen=True)
class _Stored:
    k: int
    votes: Votes
    errors: dict[int, float]
    importance: list[float]
    space: Space
    columns: list[list[float | None]]
    outcome: list[float]
    count: list[float] | None
    weight: list[float] | None
    rows: list[int]
    id_column: str | None
    ids: list[str | None] | None
    shows_ids: bool = False


@dataclass(frozen=True, repr=False, eq=False)
class NeighborsModel(Model):
    kind: ClassVar[str] = "knn"
    is_readable: ClassVar[bool] = False
    noun: ClassVar[str] = "model"
    size_unit: ClassVar[tuple[str, str]] = ("stored row", "stored rows")
    fallbacks: ClassVar[Fallbacks] = BY_DISTANCE
    kept: Cases
    k: int
    votes: Votes
    errors_by_k: dict[int, float]
    """Empty if k was given."""
    importance: Floats
    """For each of the schema's columns."""
    rows: Ints
    """Each case's position in the training table."""
    ids: pl.Series | None
    stores_ids: bool = False
    """Whether the model file holds `ids`."""
    shows_ids: bool = False
    """Whether reasons name the nearest cases by id, each with its outcome."""

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def needs(self) -> tuple[int, ...]:
        return self.kept.space.needs

    @property
    def errors(self) -> pl.DataFrame:
        """For each k that was tried, the squared error as a share of that with no model."""
        return pl.DataFrame(
            list(self.errors_by_k.items()), {"k": pl.Int64, "error": pl.Float64}, orient="row"
        )

    @cached_property
    def cases(self) -> pl.DataFrame:
        """The stored rows. The first column is each one's position in the training table."""
        columns = [self.schema.columns[position] for position in self.needs]
        named = [self.ids, *map(as_series, self.kept.arrays, columns, strict=True), self._outcomes]
        return _led_by({"neighbor": self.rows}, [one for one in named if one is not None])

    def neighbors(self, data: Data) -> pl.DataFrame:
        """For each row given, its k most similar training rows, the nearest first."""
        table, typed = self._read(data)
        space, index, cases, sums = self.kept.space, self._finder.index, [], []
        for _, queries, found in self._finder.search(list(map(as_array, typed)), len(table)):
            cases.append(self._finder.cases_of(found))
            sums.append(paired_sums(index.points, found.points, queries, space.ruler))
        rows, each = np.concatenate(cases).ravel(), cases[0].shape[1]
        ours = {
            "row": np.arange(len(table)).repeat(each),
            "rank": np.tile(np.arange(1, each + 1), len(table)),
            "neighbor": self.rows[rows],
            "distance": space.distances(np.concatenate(sums).ravel()),
        }
        return _led_by(ours, [one[rows] for one in (self.ids, self._outcomes) if one is not None])

    def estimates(self, arrays: Arrays, rows: int) -> Floats:
        return self._poll(arrays, rows)[0].estimates

    def with_ids(self) -> Self:
        """The same model, with the training rows' ids in its reasons and in its file."""
        if self.ids is None:
            raise InputError(
                "This model has no ids. Train it with --ids, on a table that has an id column."
            )
        return replace(self, stores_ids=True, shows_ids=True)

    def redact(self) -> Self:
        space = self.kept.space
        measures = tuple(
            replace(measure, codes=(BLANK,))
            if isinstance(measure, Slots) and not measure.weight
            else measure
            for measure in space.measures
        )
        kept = replace(self.kept, space=replace(space, measures=measures))
        return replace(super().redact(), kept=kept, ids=self.ids if self.stores_ids else None)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        super().save(path, overwrite=overwrite)
        ids = "" if self.ids is None or not self.stores_ids else f", each with its {self.ids.name}"
        progress.tell(
            f"{path} holds {counted(self.size, 'training row')}{ids}. "
            "Share it only as you would share the data."
        )

    @cached_property
    def _finder(self) -> Finder:
        return self.kept.finder(self.k)

    @cached_property
    def _outcomes(self) -> pl.Series:
        target, outcome = self.schema.target, self.kept.outcome
        if target.classes:
            return pl.Series(target.name, target.classes)[outcome.astype(np.int64)]
        return pl.Series(target.name, outcome + target.center)

    def _poll(self, arrays: Arrays, rows: int) -> tuple[Tally, Ints]:
        """The votes, and each row's few nearest cases."""
        finder, power, parts = self._finder, power_of(self.votes, self.kept.space), []
        for _, _, found in finder.search(arrays, rows):
            nearest = finder.cases_of(found)[:, :_NAMED].copy()
            parts.append((*vote(found, finder.index.ballots, self.k, power), nearest))
        voters, estimates, nearest = map(np.concatenate, zip(*parts, strict=True))
        return Tally(voters, estimates + self.schema.target.center), nearest

    def _outputs(self, arrays: Arrays, rows: int, *, reasons: bool) -> pl.DataFrame:
        tally, nearest = self._poll(arrays, rows)
        outputs = prediction_columns(self.schema.target, self._true(tally.estimates))
        return outputs.with_columns(reason=self._reasons(tally, nearest)) if reasons else outputs

    def _reasons(self, tally: Tally, nearest: Ints) -> pl.Series:
        target, voters = self.schema.target, pl.Series(tally.voters).cast(pl.Int64)
        names = "row " + pl.Series(self.rows + 1).cast(pl.String)
        if target.classes:
            labels = pl.Series(target.labels)
            about = tally.estimates.argmax(axis=1)
            about[:] = about if target.positive is None else target.positive
            share = pl.Series(100 * tally.estimates[np.arange(len(about)), about]).round()
            figure = (
                share.cast(pl.Int64).cast(pl.String) + f"% had {target.name} = " + labels[about]
            )
            outcomes = labels[self.kept.outcome.astype(np.int64)]
        else:
            figure = f"{target.name} averaged " + _amounts(pl.Series(tally.estimates[:, 0]))
            outcomes = _amounts(self._outcomes)
        if self.shows_ids and self.ids is not None:
            names = (f"{self.ids.name} " + self.ids).fill_null(names) + " (" + outcomes + ")"
        named = [names[rows] for rows in nearest.T]
        alone = pl.when(voters == 1).then(pl.lit("In the most similar past case"))
        among = alone.otherwise(pl.format("Among the {} most similar past cases", voters))
        how = ", weighted by nearness," if self.votes == "distance" else ","
        reason = pl.format(
            "{}{} {}. Nearest: {}", among, pl.lit(how), figure, pl.concat_str(named, separator=", ")
        )
        return pl.select(reason).to_series()

    def to_plain(self) -> Any:
        kept, ids = self.kept, self.ids
        columns = [pl.Series(array).cast(pl.Float64) for array in kept.arrays]
        stored = _Stored(
            self.k,
            self.votes,
            self.errors_by_k,
            self.importance.tolist(),
            kept.space,
            [column.set(~column.is_finite(), None).to_list() for column in columns],
            kept.outcome.tolist(),
            None if kept.count is None else kept.count.tolist(),
            None if kept.weight is None else kept.weight.tolist(),
            rows=self.rows.tolist(),
            id_column=None if ids is None else ids.name,
            ids=None if ids is None else ids.to_list(),
            shows_ids=self.shows_ids,
        )
        return to_plain(_Stored, stored)

    @classmethod
    def from_plain(cls, schema: Schema, plain: Any) -> Self:
        stored, classes = from_plain(_Stored, plain), len(schema.target.classes)
        space = stored.space.checked(schema.columns)
        lists = (*stored.columns, stored.outcome, stored.count, stored.weight, stored.ids)
        whole = all(part is None or len(part) == len(stored.rows) > 0 for part in lists)
        if not whole or (len(stored.columns), len(stored.importance)) != (
            len(space.needs),
            len(space.measures),
        ):
            raise ValueError("its rows are incomplete")
        arrays = [np.array(column, np.float64) for column in stored.columns]
        outcome = np.array(stored.outcome)
        count, weight = (None if p is None else np.array(p) for p in (stored.count, stored.weight))
        checks = [1 <= stored.k <= MOST_NEIGHBORS, np.isfinite(outcome).all()]
        checks += [
            ((part > 0) & (part < np.inf)).all() for part in (count, weight) if part is not None
        ]
        checks += [all(0 <= row < 2**53 for row in stored.rows)]
        checks += [all(0 <= share <= 1 for share in stored.importance)]
        checks += [np.isin(outcome, np.arange(classes)).all()] if classes else []
        checks += [
            np.isin(arrays[at], np.arange(code_count(schema.columns[space.needs[at]]))).all()
            for at in space.slots
        ]
        if not all(checks):
            raise ValueError("its rows are impossible")
        arrays = [a.astype(np.uint32) if at in space.slots else a for at, a in enumerate(arrays)]
        return cls(
            schema,
            Cases(space, arrays, outcome, classes, count, weight),
            stored.k,
            stored.votes,
            stored.errors,
            np.array(stored.importance),
            np.array(stored.rows),
            None if stored.ids is None else pl.Series(stored.id_column, stored.ids, pl.String),
            stores_ids=stored.ids is not None,
            shows_ids=stored.shows_ids,
        )


def power_of(votes: Votes, space: Space) -> float:
    """A vote weighs its sum of differences to the minus this."""
    if votes == "equal":
        return 0.0
    return 0.5 if space.metric == "euclidean" else 1.0


def _amounts(values: pl.Series) -> pl.Series:
    rounded = values.round(0).zip_with(values.abs() >= 1000, values.round_sig_figs(4))
    return rounded.cast(pl.String).str.strip_suffix(".0")


def _led_by(ours: dict[str, Any], theirs: list[pl.Series]) -> pl.DataFrame:
    """The data's own columns keep their names, so one of ours that clashes gains a prefix."""
    taken = {series.name for series in theirs}
    named = {f"leafwise_{name}" if name in taken else name: part for name, part in ours.items()}
    return pl.DataFrame(named).hstack(theirs)

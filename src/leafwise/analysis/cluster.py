"""The clustering job: find the groups, and say who each one is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from leafwise import progress
from leafwise.analysis.flat_map import FlatMap, flat_map
from leafwise.analysis.portraits import Portrait, sketches, striking
from leafwise.analysis.profile import ColumnProfile, profile
from leafwise.analysis.result_directory import ResultDirectory
from leafwise.analysis.traits import Trait, traits_of
from leafwise.atomic_write import write_text
from leafwise.display import Displayable
from leafwise.engine.distance.space import Axis
from leafwise.engine.inputs import Inputs, Selection, gather
from leafwise.engine.values import as_array
from leafwise.errors import InputError
from leafwise.files import StrPath
from leafwise.models.clusters.learner import KMeans
from leafwise.models.clusters.model import ClusterModel
from leafwise.models.wording import rule_text
from leafwise.tables.column import Typed
from leafwise.tables.options import one_or_many
from leafwise.tables.read import Data, open_any
from leafwise.tables.table import Table
from leafwise.tables.write import write
from leafwise.threads import parallel_map

_MOST_TO_DESCRIBE = 100


@dataclass(frozen=True, repr=False, eq=False)
class Clustering(Displayable):
    model: ClusterModel
    table: Table
    portraits: tuple[Portrait, ...]
    traits: tuple[tuple[Trait, ...], ...]
    """For each column that was used, the strongest first."""
    described: tuple[tuple[Trait, ...], ...]
    """For each column that was only to describe the clusters."""
    map: FlatMap | None
    used: tuple[ColumnProfile, ...]

    @property
    def schema(self) -> Inputs:
        return self.model.schema

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The rows as they were given, each with its cluster."""
        return self.model.score(self.table, force=True)

    @property
    def clusters(self) -> pl.DataFrame:
        """One row for each cluster: its size, its rule, and how well that rule fits."""
        return pl.DataFrame(
            {"cluster": one.cluster, "rows": one.rows, "share": one.share}
            | {"rule": rule_text(one.sketch.rule, self.schema.by_name)}
            | {"precision": one.sketch.precision, "recall": one.sketch.recall}
            for one in self.portraits
        )

    @property
    def profile(self) -> pl.DataFrame:
        """Each cluster's mean of each column, or its share of each value, beside everyone's."""
        rows = [
            (at + 1, trait.column.name, trait.value, own, trait.overall, trait.effects[at], used)
            for used, columns in ((True, self.traits), (False, self.described))
            for traits in columns
            for trait in traits
            for at, own in enumerate(trait.by_cluster)
        ]
        names = {"cluster": int, "column": str, "value": str, "mean": float, "overall": float}
        return pl.DataFrame(rows, names | {"effect": float, "used": bool}, orient="row")

    @property
    def rows_file(self) -> str:
        return f"clusters.{'csv' if self.table.whole is None else 'parquet'}"

    def save(self, folder: StrPath, *, overwrite: bool = False) -> Path:
        """Write report.html, model.json and the rows' clusters, all or none.

        Args:
            folder: The output directory.
            overwrite: Replace the results of another source there.

        Returns:
            The report's path.
        """
        table = self.table
        directory = ResultDirectory(folder, "clusters", table.name, table.origin, overwrite)
        with directory.replace_results() as path:
            return self.write_files(path)

    def write_files(self, directory: Path) -> Path:
        """For use inside `ResultDirectory.replace_results`. Returns the report's path."""
        progress.step("Writing the report")
        self.model.save(directory / "model.json")
        write_text(directory / "report.html", self.to_html())
        # Last, because Spark writes its directory outside the transaction.
        write(self.model.scores(self.table, force=True), directory / self.rows_file, replace=True)
        return directory / "report.html"


def cluster(
    data: Data,
    k: int | None = None,
    *,
    describe: str | Sequence[str] = (),
    learner: KMeans | None = None,
    **selection: Unpack[Selection],
) -> Clustering:
    """Find clusters and describe them. The columns in `describe` play no part in finding them."""
    table, learner = open_any(data), learner or KMeans()
    learner = learner if k is None else replace(learner, k=k)
    names = list(dict.fromkeys(map(table.find, one_or_many(describe))))
    population = gather(table, names, **selection)
    apart = {name: _to_describe(population.table, name) for name in names}
    model = learner.learn(population, surveyed=True, most=_MOST_TO_DESCRIBE)
    progress.step("Describing the clusters")
    space, columns = model.positions.space, population.schema.columns
    labels, _ = model.nearest([population.arrays[at] for at in model.needs], population.size)
    weight = np.ones(len(labels)) if population.weight is None else population.weight

    def of_column(at: int) -> tuple[Trait, ...]:
        axis = one if isinstance(one := space.measures[at], Axis) else None
        return tuple(traits_of(columns[at], population.arrays[at], labels, weight, axis))

    traits = sorted(parallel_map(of_column, model.needs), key=lambda own: -own[0].strength)
    described = tuple(
        tuple(traits_of(typed.column, as_array(typed)[population.used], labels, weight))
        for typed in apart.values()
    )
    sizes, every = model.sizes, [trait for own in traits for trait in own]
    portraits = tuple(
        Portrait(at + 1, sizes[at], sizes[at] / sum(sizes), striking(every, at), sketch)
        for at, sketch in enumerate(sketches(population, labels))
    )
    used = tuple(
        c for c in profile(population.table).columns if c.column in population.schema.by_name
    )
    if population.shelf:
        note = "The centers and sizes are of all the rows. The descriptions are of the sample."
        model = replace(model, schema=replace(model.schema, notes=(*model.notes, note)))
    flat = flat_map(population, space, labels)
    return Clustering(model, table, portraits, tuple(traits), described, flat, used)


def _to_describe(table: Table, name: str) -> Typed:
    """Two or three whole numbers, such as 1 and 2, are codes and not amounts."""
    typed = table.typed[name]
    if typed.column.kind in ("id", "text"):
        raise InputError(
            f"{name!r} holds ids or free text, which cannot describe clusters. Choose another "
            "column, or give it a kind with --type."
        )
    is_code = typed.values.dtype.is_integer() and typed.values.n_unique() <= 3
    return table.typed_as(name, "category") if is_code and not typed.column.is_flag else typed

"""A tree's methods for editing. Each returns a new model, and leaves the work to `editing`."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from leafwise.tables.read import Data

if TYPE_CHECKING:
    from leafwise.models.tree.model import Node

type At = "Node | int | str"
"""A node, its number, or its name. The root is 0."""


def _editing() -> Any:
    return import_module("leafwise.models.tree.editing")  # It needs the learner, which needs us.


class Editable:
    """An edit that is given rows takes every node's counts and estimates from them."""

    def candidates(self, data: Data, at: At = 0) -> pl.DataFrame:
        """Each column's best split of a node, in the learner's order."""
        return _editing().candidate_frame(self, data, at)  # type: ignore[no-any-return]

    def split(
        self,
        data: Data,
        at: At,
        column: str,
        *,
        cut: Any = None,
        groups: Sequence[Any] | None = None,
        blanks: int | None = None,
    ) -> Self:
        """Split a node, in place of any split that it has: at the best place, or as told.

        `cut` is a value or several. `groups` lists the categories of each branch, and the rest
        take one more. `blanks` is the branch for them, from 0; by default, the one that fits best.
        """
        return _editing().split(self, data, at, column, cut, groups, blanks)  # type: ignore[no-any-return]

    def prune(self, at: At) -> Self:
        """Make a node a leaf."""
        return _editing().prune(self, at)  # type: ignore[no-any-return]

    def grow(self, data: Data, at: At = 0, **options: Any) -> Self:
        """Let the learner go on beneath a node's leaves. Every split that is there stays."""
        return _editing().grow_beneath(self, data, at, options)  # type: ignore[no-any-return]

    def name(self, at: At, name: str | None) -> Self:
        """Name a segment, or with None take its name away."""
        return _editing().name(self, at, name)  # type: ignore[no-any-return]

    def rows(self, data: Data, at: At) -> pl.DataFrame:
        """The rows that reach a node, as they were given."""
        return _editing().rows_at(self, data, at)  # type: ignore[no-any-return]

    def refresh(self, data: Data) -> Self:
        """The same splits, with counts and estimates from these rows."""
        return _editing().refresh(self, data)  # type: ignore[no-any-return]

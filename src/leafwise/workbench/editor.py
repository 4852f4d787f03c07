"""A tree that is being worked on by hand, with every step saved so that it can be undone."""

import json
from dataclasses import replace
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

import leafwise as lw
from leafwise.atomic_write import write_text
from leafwise.errors import InputError
from leafwise.models.tree.model import Node
from leafwise.tables.conform import conform
from leafwise.workbench.study import (
    Study,
    as_posed,
    digest_of,
    keep_raw_dates,
    key_of,
    model_at,
    stored,
)

_MOST_STEPS = 200


class _Steps(BaseModel):
    first: int = 0
    at: int = -1
    last: int = -1
    folded: list[str] = []


class Editor:
    """Edits see only the `work` rows, so that the `held` ones give an honest figure."""

    def __init__(self, study: Study) -> None:
        made = study.analyzed
        if made.target is None:
            raise InputError("A tree needs a target. Choose one on the Data page.")
        schema = model_at(study.folder / "analysis" / "models" / "tree.json").schema
        self._schema = schema
        self.table, self._target = study.table(made), made.target
        self._question: dict[str, Any] = as_posed(made.question, schema)
        about = json.dumps([made.target, self._question])
        self.work, self.held = _split(self.table, about)
        # Another question has steps of its own, so that going back to this one loses nothing.
        # So has a changed file, whose held rows these steps may have seen.
        key = key_of(about, made.reading, digest_of(study.place_of(made.data)))
        self._folder = study.folder / "trees" / key
        path = self._folder / "steps.json"
        self._state = _Steps()
        if path.exists():
            self._state = stored(_Steps, path)
        else:
            self.add(self.afresh(lw.Tree()))

    def afresh(self, learner: lw.Tree) -> lw.TreeModel:
        """With the usual options, whatever it was grown with."""
        tree = learner.fit(self.work, self._target, **keep_raw_dates(self._question, self._schema))
        return replace(tree, making=replace(tree.making, options={}))

    @property
    def finished(self) -> lw.TreeModel:
        """With rates from all the rows, and knowing the id column as the analysis does."""
        tree = self.tree.refresh(self.table)
        return replace(tree, schema=replace(tree.schema, set_aside=self._schema.set_aside))

    @property
    def hides_other_work(self) -> bool:
        """Whether this is a fresh start beside steps taken with other columns or rows."""
        return not self._state.last and any(self._folder.parent.glob("*/1.json"))

    @property
    def tree(self) -> lw.TreeModel:
        return self._step(self._state.at)

    @property
    def before(self) -> lw.TreeModel | None:
        return self._step(self._state.at - 1) if self.can_move(-1) else None

    def can_move(self, steps: int) -> bool:
        return bool(self._state.first <= self._state.at + steps <= self._state.last)

    def move(self, steps: int) -> None:
        self._save(at=self._state.at + steps * self.can_move(steps))

    def add(self, tree: lw.TreeModel) -> None:
        at = self._state.at + 1
        tree.save(self._folder / f"{at}.json")
        self._save(at=at, last=at, first=max(self._state.first, at - _MOST_STEPS))
        (self._folder / f"{at - _MOST_STEPS - 1}.json").unlink(missing_ok=True)

    def key_of(self, node: Node) -> str:
        """Unlike its number, this stays the same through edits elsewhere."""
        return key_of(repr(node.rule))

    @property
    def folded(self) -> set[int]:
        keys = set(self._state.folded)
        return {
            node.number for node in self.tree.nodes if node.children and self.key_of(node) in keys
        }

    def fold(self, node: Node, is_folded: bool) -> None:
        others = set(self._state.folded) - {self.key_of(node)}
        if is_folded or len(others) < len(self._state.folded):
            self._save(folded=sorted(others) + [self.key_of(node)] * is_folded)

    def _step(self, number: int) -> lw.TreeModel:
        return _restore_categories(model_at(self._folder / f"{number}.json"), self.work)

    def _save(self, **changes: Any) -> None:
        self._state = self._state.model_copy(update=changes)
        write_text(self._folder / "steps.json", self._state.model_dump_json())


@lru_cache(maxsize=1)
def _split(table: lw.Table, about: str) -> tuple[lw.Table, lw.Table]:
    target, question = json.loads(about)
    work, held = lw.hold_out(table, target, **question)
    # The held rows are scored at every step, so their plain numbers are parsed once.
    plain = (table.typed[name].column for name in question["columns"] if name in table.names)
    numbers = conform(held, [one for one in plain if one.kind == "number" and one.unit is None])
    return work, replace(held, cells=held.cells.with_columns(one.values for one in numbers))


@lru_cache(maxsize=8)
def _restore_categories(tree: lw.TreeModel, table: lw.Table) -> lw.TreeModel:
    return tree.restore_categories(table)


@lru_cache(maxsize=8)
def tested(tree: lw.TreeModel, held: lw.Table) -> lw.Validation:
    return lw.evaluate(tree, held)

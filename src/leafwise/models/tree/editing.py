"""Changing a fitted tree by hand."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from leafwise.engine.counts import node_sums
from leafwise.engine.labelled import pose_like
from leafwise.engine.problem import Problem
from leafwise.engine.rows import weight_of
from leafwise.engine.scorer import impurity
from leafwise.engine.splits import Splits, find_leaves
from leafwise.errors import InputError, require_known, require_whole, suggest
from leafwise.models.conditions import Among, Condition, Rule
from leafwise.models.learner import Learner
from leafwise.models.outcomes import outcomes_of
from leafwise.models.tree.branches import branch_conditions
from leafwise.models.tree.candidates import Candidate, candidates_at
from leafwise.models.tree.editable import At
from leafwise.models.tree.grow import Fixed
from leafwise.models.tree.handmade import told_split
from leafwise.models.tree.learner import Tree
from leafwise.models.tree.model import Node, TreeModel
from leafwise.models.wording import condition_text, passing_text
from leafwise.tables.names import match_name
from leafwise.tables.read import Data, open_table
from leafwise.tables.table import Table


@dataclass(frozen=True)
class Refit(Learner[TreeModel]):
    """Keeps a tree's splits, and learns only its estimates."""

    tree: TreeModel

    def _check(self) -> None:
        pass

    def _learn(self, problem: Problem) -> TreeModel:
        splits = self.tree.splits
        return learner_of(self.tree).model(problem, splits, node_sums(problem.rows, splits))


def learner_of(tree: TreeModel, **changes: Any) -> Tree:
    require_known(options := tree.making.options | changes, Tree.__dataclass_fields__)
    return Tree(**options)


def node_at(tree: TreeModel, at: At) -> Node:
    """A node from before an edit is found by its rule, since numbers may have changed."""
    for node in tree.nodes:
        if (
            node.rule == at.rule
            if isinstance(at, Node)
            else at == (node.name if isinstance(at, str) else node.number)
        ):
            return node
    if isinstance(at, str):
        hint = suggest(at, tree.making.names.values())
        raise InputError(f"The tree has no segment named {at!r}. {hint}")
    what = f"node {at}" if isinstance(at, Integral) else "such node"
    raise InputError(f"The tree has no {what}. Its nodes are 0 to {len(tree.nodes) - 1}.")


def open_for_editing(tree: TreeModel, data: Data) -> tuple[TreeModel, Table]:
    """A saved tree lacks the categories of the columns that it does not split on."""
    table = open_table(data, like=tree.schema.layout)
    return tree.restore_categories(table), table


def problem_for(
    tree: TreeModel, data: Data, needs: Collection[int] | None, *more: Splits
) -> Problem:
    """With bins that none of the tree's cuts falls inside."""
    cuts: dict[int, list[float]] = {}
    for splits in (tree.splits, *more):
        tests = splits.tests_by_split
        for split in np.flatnonzero(~splits.by_category):
            cuts.setdefault(int(splits.column[split]), []).extend(filter(np.isfinite, tests[split]))
    return pose_like(tree.schema, data, needs, {at: np.array(own) for at, own in cuts.items()})


def candidates(tree: TreeModel, problem: Problem, node: Node, **changes: Any) -> list[Candidate]:
    search = learner_of(tree, **changes).search(problem.rows, prune(tree, node).splits)
    return candidates_at(problem, search, tree.splits, node.number)


def candidate_frame(tree: TreeModel, data: Data, at: At) -> pl.DataFrame:
    tree, data = open_for_editing(tree, data)
    columns, classes = tree.schema.by_name, len(tree.schema.target.classes)
    rows = [
        (
            one.column,
            [passing_text(condition, columns[one.column]) for condition in one.conditions],
            weight_of(one.sums, classes).tolist(),
            one.gain,
            one.gain_ratio,
            [outcome.value for outcome in outcomes_of(one.sums, tree.schema.target)],
        )
        for one in candidates(tree, problem_for(tree, data, None), node_at(tree, at))
    ]
    names = {"column": str, "branches": list[str], "rows": list[float], "gain": float}
    return pl.DataFrame(rows, names | {"gain_ratio": float, "outcomes": list[float]}, orient="row")


def split(
    tree: TreeModel, data: Data, at: At, name: str, cut: Any, groups: Any, blanks: int | None
) -> TreeModel:
    tree, data = open_for_editing(tree, data)
    node, columns = node_at(tree, at), tree.schema.by_name
    if (found := match_name(name, columns)) is None:
        raise InputError(f"The tree was not trained on a column {name!r}. {suggest(name, columns)}")
    tree, position = prune(tree, node), list(columns).index(found)
    node, needs = node_at(tree, node), sorted({*tree.needs, position})
    if cut is None and groups is None:
        problem = problem_for(tree, data, needs)
        offers = (one for way in ({}, _ANY_SPLIT) for one in candidates(tree, problem, node, **way))
        if (own := next((one for one in offers if one.column == found), None)) is None:
            raise InputError(f"{found} cannot divide the rows of node {node.number}.")
        options = [own.split]
    else:
        told = told_split(node.number, position, columns[found], cut, groups)
        problem = problem_for(tree, data, needs, told)
        options = [told._replace(blank=np.array([branch])) for branch in range(told.width[0])]
    if blanks is not None:
        require_whole("blanks", blanks, least=0, most=int(options[0].width[0]) - 1)
        options = [options[0]._replace(blank=np.array([blanks]))]
    criterion = learner_of(tree).criterion_for(problem.rows)

    def misfit(option: Splits) -> tuple[float, float]:
        """Where the node has no blanks, they follow the most rows."""
        parts = node_sums(problem.rows, tree.splits.plus(option))[len(tree.sums) :]
        cost = float(f"{impurity(parts, criterion).sum():.10e}")
        return cost, -weight_of(parts, problem.rows.classes)[option.blank[0]]

    best = min(options, key=misfit) if options[1:] else options[0]
    for condition in branch_conditions(best, tree.schema.columns):
        if _is_impossible(node.rule, condition):
            says = condition_text(condition, columns[found])
            raise InputError(f"No row of node {node.number} can have: {says}. Split it elsewhere.")
    splits = tree.splits.plus(best)
    made = learner_of(tree).model(problem, splits, node_sums(problem.rows, splits))
    return _in_place_of(tree, made, node)


_ANY_SPLIT: dict[str, Any] = {
    "min_leaf": 1,
    "guarded": False,
    "criterion": "entropy",
    "intervals": False,
}


def _is_impossible(rule: Rule, condition: Condition) -> bool:
    for earlier in rule:
        condition = condition & earlier if earlier.column == condition.column else condition
    return condition.test in (None, Among(())) and not condition.blank


def prune(tree: TreeModel, at: At) -> TreeModel:
    node, split_of = node_at(tree, at), tree.splits.split_of
    if not node.children:
        return tree
    split_of[node.number] = -1
    reached = np.isin(tree.splits.node, tree.splits.relinked(split_of)[1])
    splits, old = tree.splits.subtree(reached & (tree.splits.node != node.number))
    pruned = replace(
        tree, splits=splits, sums=tree.sums[old], node_estimates=tree.node_estimates[old]
    )
    return _in_place_of(tree, pruned, node)


def grow_beneath(tree: TreeModel, data: Data, at: At, options: dict[str, Any]) -> TreeModel:
    """A size limit that the tree has already reached is lifted, unless it is given again."""
    tree, data = open_for_editing(tree, data)
    stored, leaves = learner_of(tree), _leaves_beneath(tree, node_at(tree, at))
    roomier: dict[str, Any] = {}
    if stored.max_leaves is not None and stored.max_leaves <= tree.size:
        roomier["max_leaves"] = min(1024, max(Tree.max_leaves, 2 * tree.size))
    if stored.max_depth is not None and stored.max_depth <= tree.splits.depth[leaves].max():
        roomier["max_depth"] = None
    learner = learner_of(tree, **roomier | options)
    if learner.is_tuned:
        raise InputError("Give each option of grow a single value.")
    grown = learner.learn_beneath(problem_for(tree, data, None), Fixed(tree.splits, leaves))
    return _in_place_of(tree, grown)


def name(tree: TreeModel, at: At, text: str | None) -> TreeModel:
    node = node_at(tree, at)
    names = {number: own for number, own in tree.making.names.items() if number != node.number}
    if text is not None and (
        not isinstance(text, str) or not text.strip() or text in names.values()
    ):
        raise InputError(f"A name must be a text that no other segment has, not {text!r}.")
    names |= {} if text is None else {node.number: text}
    return replace(tree, making=replace(tree.making, names=names))


def rows_at(tree: TreeModel, data: Data, at: At) -> pl.DataFrame:
    table = open_table(data, like=tree.schema.layout)
    leaves = find_leaves(tree.splits, tree.arrays_for(table), len(table))
    return table.raw.filter(pl.Series(np.isin(leaves, _leaves_beneath(tree, node_at(tree, at)))))


def refresh(tree: TreeModel, data: Data) -> TreeModel:
    return _in_place_of(tree, Refit(tree).learn(problem_for(tree, data, tree.needs)))


def _leaves_beneath(tree: TreeModel, top: Node) -> np.ndarray:
    after = tree.nodes[tree.nodes.index(top) + 1 :]
    end = next((at for at, node in enumerate(after) if node.depth <= top.depth), len(after))
    return np.array([node.number for node in (top, *after[:end]) if node.segment])


def _in_place_of(old: TreeModel, new: TreeModel, changed: Node | None = None) -> TreeModel:
    """With the old tree's policy, and its names and marks on the nodes that it still has."""
    number = {node.rule: node.number for node in new.nodes}
    kept = [node for node in old.nodes if node.rule in number]
    names = {number[node.rule]: node.name for node in kept if node.name}
    marked = tuple(number[node.rule] for node in kept if node.by_hand or node is changed)
    making = replace(
        new.making,
        names=names,
        by_hand=marked,
        pruning=new.making.pruning if changed is None else (),
    )
    return replace(new, making=making, policy=old.policy)

"""The arithmetic behind one node of a tree, as a textbook would show it."""

from dataclasses import dataclass

import numpy as np

from leafwise.analysis.ranking import Ranking, rank_problem
from leafwise.display import Displayable
from leafwise.engine.counts import node_sums
from leafwise.engine.problem import Schema
from leafwise.engine.scorer import ENTROPY, GINI
from leafwise.errors import InputError
from leafwise.models.outcomes import Outcome, outcomes_of
from leafwise.models.tree.candidates import Candidate, described, mean_impurity
from leafwise.models.tree.editable import At
from leafwise.models.tree.editing import (
    candidates,
    learner_of,
    node_at,
    open_for_editing,
    problem_for,
)
from leafwise.models.tree.model import Node, TreeModel
from leafwise.tables.read import Data


@dataclass(frozen=True, repr=False, eq=False)
class Working(Displayable):
    model: TreeModel
    schema: Schema
    node: Node
    outcome: Outcome
    measure: str
    """entropy, Gini impurity or variance."""
    impurity: float
    by_ratio: bool
    candidates: tuple[Candidate, ...]
    """In the learner's order."""
    own: Candidate | None
    """The tree's split here, which is one of the candidates unless it was made in another way."""
    ranking: Ranking
    """Of the columns on all the rows."""

    @property
    def children(self) -> list[Node]:
        return [node for node in self.model.nodes if node.number in self.node.children]

    @property
    def chosen(self) -> str | None:
        """The column that the tree splits this node on."""
        return next((child.condition.column for child in self.children if child.condition), None)


def explain(model: TreeModel, data: Data, node: At = 0) -> Working:
    """A node's impurity, and each candidate split's children and gain, on the rows given."""
    if not isinstance(model, TreeModel):
        raise InputError("Only a tree has splits to explain. Train one, and pass that.")
    model, data = open_for_editing(model, data)
    found, problem, learner = (
        node_at(model, node),
        problem_for(model, data, None),
        learner_of(model),
    )
    rows, criterion = problem.rows, learner.search(problem.rows).scoring.criterion
    every, offers, own = node_sums(rows, model.splits), candidates(model, problem, found), None
    sums, split_of = every[[0, found.number]], model.splits.split_of
    if found.children and sums[1].any():
        split_of[:], split_of[0] = -1, split_of[found.number]
        own = described(
            problem, model.splits.relinked(split_of)[0], every[found.children], criterion
        )
        own = next((one for one in offers if one.conditions == own.conditions), own)
    by_gini = criterion == GINI
    return Working(
        model,
        problem.schema,
        found,
        outcomes_of(sums, problem.schema.target)[1],
        {ENTROPY: "entropy", GINI: "Gini impurity"}.get(criterion, "variance"),
        float(np.ravel(mean_impurity(sums[1:], rows.classes, criterion))[0]),
        learner.criterion == "gain-ratio",
        tuple(offers),
        own,
        rank_problem(problem, "gini" if by_gini else "gain"),
    )

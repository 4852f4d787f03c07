"""Every kind of model, by the name that commands and comparisons use."""

from leafwise.models.boosted.learner import Boosted
from leafwise.models.learner import Learner
from leafwise.models.model import Model
from leafwise.models.neighbors.learner import Neighbors
from leafwise.models.scorecard.learner import Scorecard
from leafwise.models.tree.learner import Tree

KINDS: dict[str, Learner[Model]] = {
    "tree": Tree(),
    "id3": Tree.id3(),
    "c45": Tree.c45(),
    "cart": Tree.cart(),
    "scorecard": Scorecard(),
    "boosted": Boosted(),
    "knn": Neighbors(),
}

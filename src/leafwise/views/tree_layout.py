"""Where a tree's boxes go. The root is at the left, and each leaf has a row of its own."""

import math
import textwrap
from collections.abc import Collection
from dataclasses import dataclass, field

from rich.cells import cell_len

from leafwise.models.tree.model import Node, TreeModel
from leafwise.models.wording import condition_text, passing_text
from leafwise.views.formats import level, outcome_text, rows
from leafwise.words import counted, printable

LINE = 15
_MOST_LEAVES = 64
_WIDEST_SPREAD = 1150
_CHARACTER = 7.3
_PADDING, _GAP_ACROSS, _GAP_DOWN, _INDENT = 9, 20, 8, 34

Line = list[tuple[str, str]]
"""Pieces of text, each with its role: label, name, test or figure."""


@dataclass(eq=False)
class Box:
    node: Node
    tooltip: str
    lines: list[Line] = field(default_factory=list)
    children: list[Box] = field(default_factory=list)
    x: float = 1.0
    y: float = 1.0
    width: float = 0.0
    link: str = ""
    """The SVG path from the parent."""

    @property
    def height(self) -> float:
        return LINE * len(self.lines) + _PADDING + 1

    @property
    def middle(self) -> float:
        return self.y + self.height / 2

    def fill(self, lines: list[Line]) -> None:
        self.lines = lines
        longest = max(sum(cell_len(text) + 1 for text, _ in line) - 1 for line in lines)
        self.width = round(longest * _CHARACTER) + 2 * _PADDING


@dataclass(frozen=True)
class Layout:
    boxes: list[Box]

    @property
    def width(self) -> float:
        return max(box.x + box.width for box in self.boxes) + 1

    @property
    def height(self) -> float:
        return max(box.y + box.height for box in self.boxes) + 1


def lay_out(model: TreeModel, folded: Collection[int] | None = None) -> Layout:
    """A deep tree becomes an indented outline. A large one is cut off at a depth that fits.

    For a view that can pan, give the nodes that are `folded`: all else is then spread out.
    """
    depth, hidden = _depth_that_fits(model.nodes) if folded is None else math.inf, set[int]()
    for node in model.nodes:
        if node.depth >= depth or node.number in hidden or node.number in (folded or ()):
            hidden.update(node.children)
    words = {n.number: _words(n, model) for n in model.nodes if n.number not in hidden}
    boxes = {n.number: Box(n, words[n.number][0]) for n in model.nodes if n.number in words}
    for number, box in boxes.items():
        box.children = [boxes[child] for child in box.node.children if child in boxes]
        _, name, test, figure = words[number]
        texts = (printable(box.node.name or ""), "label"), (name, "name"), (test, "test")
        wrapped = [(line, role) for text, role in texts for line in _wrap(text)]
        box.fill([[piece] for piece in (*wrapped, (figure, "figure"))])
    layout = Layout(list(boxes.values()))
    _spread(layout.boxes)
    if layout.width > _WIDEST_SPREAD and folded is None:
        for number, box in boxes.items():
            pieces = zip(words[number][1:], ("name", "test", "figure"), strict=True)
            box.fill(
                [[(textwrap.shorten(text, 50, placeholder=" …"), role) for text, role in pieces]]
            )
        _indent(layout.boxes)
    return layout


def _spread(boxes: list[Box]) -> None:
    """A column for each depth, with each parent level with the middle of its children."""
    widths = [0.0] * (max(box.node.depth for box in boxes) + 1)
    for box in boxes:
        widths[box.node.depth] = max(widths[box.node.depth], box.width)
    free_below, next_row = [1.0] * len(widths), 1.0

    def place(box: Box) -> None:
        nonlocal next_row
        depth = box.node.depth
        box.x, box.width = 1 + sum(widths[:depth]) + _GAP_ACROSS * depth, widths[depth]
        for child in box.children:
            place(child)
        if box.children:
            centered = (box.children[0].middle + box.children[-1].middle - box.height) / 2
            box.y = max(centered, free_below[depth])
        else:
            box.y = max(next_row, *free_below[depth:])
            next_row = box.y + box.height + _GAP_DOWN
        free_below[depth] = box.y + box.height + _GAP_DOWN
        for child in box.children:
            start, bend = box.x + box.width, child.x - _GAP_ACROSS / 2
            curve = f"{bend},{box.middle} {bend},{child.middle} {child.x},{child.middle}"
            child.link = f"M{start},{box.middle} C{curve}"

    place(boxes[0])


def _indent(boxes: list[Box]) -> None:
    for row, box in enumerate(boxes):
        box.x, box.y = 1 + _INDENT * box.node.depth, 1 + row * (box.height + _GAP_DOWN)
    for box in boxes:
        for child in box.children:
            down = f"M{box.x + _INDENT / 2},{box.y + box.height} V{child.middle - 6}"
            child.link = f"{down} q0,6 6,6 H{child.x}"


def _depth_that_fits(nodes: tuple[Node, ...]) -> int:
    ends, deepest = 1, max(node.depth for node in nodes)
    for depth in range(deepest):
        ends += sum(
            len(node.children) - 1 for node in nodes if node.depth == depth and node.children
        )
        if ends > _MOST_LEAVES and depth:
            return depth
    return deepest


def _words(node: Node, model: TreeModel) -> tuple[str, str, str, str]:
    """A box's tooltip, column name, test and figures."""
    target, outcome = model.schema.target, node.outcome
    figure = f"{level(outcome.value, target)} of {rows(outcome.rows)}"
    if target.positive is None:
        value = outcome_text(outcome, target) if target.classes else level(outcome.value, target)
        figure = printable(f"{value} · {counted(outcome.rows, 'row')}")
    figure = figure if outcome.rows else "no rows"
    if node.condition is None:
        return "all rows", "", "All rows", figure
    column = model.schema.by_name[node.condition.column]
    tooltip, test = (
        condition_text(node.condition, column, 50),
        passing_text(node.condition, column, 5),
    )
    return printable(tooltip), printable(column.name), printable(test), figure


def _wrap(text: str) -> list[str]:
    lower, both, upper = text.partition(" and at ")
    if both and len(text) < 70:  # A range reads best with a line for each end.
        return [lower + ",", "at " + upper]
    return textwrap.wrap(text, 20, max_lines=4, placeholder=" …")

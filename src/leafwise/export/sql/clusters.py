"""k-means: place each row, measure to every center, and take the nearest."""

from leafwise.engine.distance.space import LARGEST, Axis
from leafwise.engine.values import BLANK, FIRST_CATEGORY
from leafwise.export.sql.inputs import Inputs
from leafwise.export.sql.query import Query, case, extreme, first_of, total
from leafwise.models.clusters.model import ClusterModel
from leafwise.tables.column import Column


def cluster_outputs(query: Query, inputs: Inputs, model: ClusterModel) -> dict[str, str]:
    sql, centers, columns = query.dialect, model.positions, model.used_columns
    space = centers.space
    query.step("points")
    places = [_place(inputs, columns[at], axis) for at, axis in space.axes.items()]
    values = [
        query.add(f"{columns[at].name}_place", case([(known, bent)], sql.value(axis.mean)))
        for (at, axis), (known, bent) in zip(space.axes.items(), places, strict=True)
    ] + [
        query.add(f"{columns[at].name}_blank", case([(known, "0")], sql.value(axis.blank)))
        for (at, axis), (known, _) in zip(space.axes.items(), places, strict=True)
        if axis.blank
    ]
    query.step("distances")
    squares = []
    for k, own in enumerate(centers.values.tolist()):
        terms = [
            f"POWER(({value} - {sql.value(middle)}) * {sql.value(scale)}, 2)"
            for value, middle, scale in zip(values, own, space.ruler.scales.tolist(), strict=True)
        ]
        for (at, slots), start in zip(space.slots.items(), space.slot_starts, strict=False):
            costs = list(map(sql.value, centers.costs[k, start:][: len(slots.codes) + 1].tolist()))
            by_code = dict(zip(slots.codes, costs, strict=False))
            terms.append(_cost(inputs, columns[at], by_code, costs[-1]))
        squares.append(query.add(f"squared_distance_{k + 1}", total(terms or [sql.value(0.0)])))
    return {
        "cluster": first_of(sql.least, squares, [str(k + 1) for k in range(model.k)]),
        "distance": f"SQRT({extreme(sql.least, squares)})",
    }


def _place(inputs: Inputs, column: Column, axis: Axis) -> tuple[str, str]:
    """Whether the value is known, and where it then stands."""
    sql, value = inputs.sql, inputs.value[column.name]
    if column.kind != "number":
        value = f"CAST({sql.microseconds.format(value)} AS {sql.double})"
    bent = value if axis.low is None else f"{sql.greatest}({value}, {sql.value(axis.low)})"
    bent = bent if axis.high is None else f"{sql.least}({bent}, {sql.value(axis.high)})"
    if axis.log_from is not None:
        bent = f"{sql.log}({bent} - {sql.value(axis.log_from)})"
    return f"ABS({value}) < {sql.cut(LARGEST)}", bent


def _cost(inputs: Inputs, column: Column, by_code: dict[int, str], otherwise: str) -> str:
    value = inputs.value[column.name]
    whens = [
        (inputs.sql.string(column.categories[code - FIRST_CATEGORY]), cost)
        for code, cost in by_code.items()
        if code >= FIRST_CATEGORY
    ]
    filled = case(whens, otherwise, of=value)
    return case([(f"{value} IS NULL", by_code[BLANK])] if BLANK in by_code else [], filled)

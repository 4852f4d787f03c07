"""A row of float32 lanes that kernels keep in the processor's vector registers.

Numba vectorizes simple loops, but will not hold running sums in registers across one, which is
what lets distances run near the processor's peak. LLVM fits these vectors to any processor.
"""

from collections.abc import Callable
from typing import Any

import llvmlite.binding
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

_FEATURES = llvmlite.binding.get_host_cpu_features()

# No result depends on either of these.
LANES = 64 if _FEATURES.get("avx512f") else 16
"""Four running sums and one load must fit in the registers."""
HAS_PAIRS = bool(_FEATURES.get("avx2"))
"""Whether `add_pair_products` is quick."""

Lanes = Any
_VECTOR, _WHOLES = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _LanesType()


def _operation(count: int, build: Callable[..., Any], result: Any = _LANES) -> Any:
    """An operation on this many rows of lanes, from a function that builds its instructions."""
    typed = result(*[_LANES] * count), lambda _, builder, __, given: build(builder, *given)
    by_count = (
        lambda _, a: typed,
        lambda _, a, b: typed,
        lambda _, a, b, c: typed,
        lambda _, a, b, c, d: typed,
    )
    return intrinsic(by_count[count - 1])


def _builtin(name: str) -> Callable[..., Any]:
    def build(builder: Any, *given: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(given))
        function = get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, given)

    return build


def _bits(comparison: str) -> Any:
    def build(builder: Any, a: Any, b: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(comparison, a, b), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return _operation(2, build, types.int64)


def _choice(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b, x, y: builder.select(builder.fcmp_ordered(comparison, a, b), x, y)


def _pair_products(builder: Any, a: Any, b: Any, total: Any) -> Any:
    halves, widened = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(x, halves), widened) for x in (a, b)))
    sides = (_WHOLES(list(range(side, 2 * LANES, 2))) for side in (0, 1))
    pairs = builder.add(*(builder.shuffle_vector(products, products, side) for side in sides))
    return builder.bitcast(builder.add(builder.bitcast(total, _WHOLES), pairs), _VECTOR)


# Here each lane of a and b holds the bits of two int16, and each lane of the total one int32.
add_pair_products = _operation(3, _pair_products)
from_wholes = _operation(1, lambda builder, a: builder.sitofp(builder.bitcast(a, _WHOLES), _VECTOR))
multiply = _operation(2, lambda builder, a, b: builder.fmul(a, b))
add = _operation(2, lambda builder, a, b: builder.fadd(a, b))
subtract = _operation(2, lambda builder, a, b: builder.fsub(a, b))
negative = _operation(1, lambda builder, a: builder.fneg(a))
absolute = _operation(1, _builtin("fabs"))
multiply_add = _operation(3, _builtin("fmuladd"))
least = _operation(2, lambda builder, a, b: _choice("<")(builder, a, b, a, b))
most = _operation(2, lambda builder, a, b: _choice(">")(builder, a, b, a, b))
# (a, b, x, y) gives x in the lanes where the comparison of a and b holds, and y in the others.
if_less, if_equal = _operation(4, _choice("<")), _operation(4, _choice("=="))
# These give a whole number with a bit for each lane.
lanes_less, lanes_unequal = _bits("<"), _bits("!=")


def _address(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, given[0])
    row = builder.gep(array.data, [builder.mul(given[1], given[1].type(LANES))])
    return builder.bitcast(row, _VECTOR.as_pointer())


def _load(_: Any, array: Any, row: Any) -> Any:
    """A row of a contiguous float32 array that is LANES wide."""
    return _LANES(array, types.int64), lambda *call: call[1].load(_address(*call), align=4)


def _store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store(given[2], _address(context, builder, signature, given), align=4)

    return types.none(array, types.int64, _LANES), build


def _spread(_: Any, value: Any) -> Any:
    """One value in every lane."""

    def build(_: Any, builder: Any, __: Any, given: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), given[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _WHOLES(None))

    return _LANES(types.float32), build


def _prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start to bring an item of a contiguous array into the cache."""

    def build(context: Any, builder: Any, _: Any, given: Any) -> None:
        item = builder.gep(context.make_array(array)(context, builder, given[0]).data, [given[1]])
        item, whole = builder.bitcast(item, ir.IntType(8).as_pointer()), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [item.type, whole, whole, whole])
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [item, whole(0), whole(3), whole(1)])  # To read, and keep, as data.

    return types.none(array, types.int64), build


load, store, spread, prefetch = map(intrinsic, (_load, _store, _spread, _prefetch))

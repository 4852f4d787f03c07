"""Compiling kernels: on first use, without the GIL, and once per machine."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, cast

import numpy as np
from numba import njit
from numba.core import event
from numpy.typing import NDArray

from leafwise import progress
from leafwise.engine.jit_cache import PackageCache

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Indices = NDArray[np.uint32]
Flags = NDArray[np.bool_]
Arrays = Sequence[NDArray[Any]]
"""Columns, as `values.as_array` gives them."""

NO_WEIGHTS = np.empty(0)
"""What kernels are given where every row weighs 1."""


def _cached[F: Callable[..., Any]](function: F, **options: Any) -> F:
    dispatcher = njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # No cache directory is writable.
        dispatcher._cache = PackageCache(function)
    return cast(F, dispatcher)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """A compiled function that may allocate arrays."""
    return _cached(function, _nrt=True)


def lean_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel that allocates nothing, and so need not count references to each slice it takes."""
    return _cached(function, _nrt=False)


def summing_kernel[F: Callable[..., Any]](function: F) -> F:
    """A lean kernel that may add in any order, and so in vectors. NaN keeps its meaning."""
    return _cached(function, _nrt=False, fastmath={"reassoc"})


def _inlined[F: Callable[..., Any]](function: F, **options: Any) -> F:
    options |= {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(F, njit(error_model="numpy", _nrt=False, **options)(function))


def helper[F: Callable[..., Any]](function: F) -> F:
    """A small function that allocates nothing, and is compiled into the kernels that call it."""
    return _inlined(function)


def summing_helper[F: Callable[..., Any]](function: F) -> F:
    """A helper that may add in any order."""
    return _inlined(function, fastmath={"reassoc"})


def tally(positions: NDArray[Any], weights: NDArray[Any] | None, size: int = 0) -> Floats:
    """The sum of the weights at each position."""
    return np.asarray(np.bincount(positions, weights, size), np.float64)


class _Announcer(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, compiling: Any) -> None:
        ours = compiling.data["dispatcher"].py_func.__module__.startswith("leafwise.")
        if ours and not self.said:
            self.said = True
            progress.tell(
                "Compiling for this machine. It takes a few seconds and is kept for later."
            )

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


@lean_kernel
def wake() -> None:
    """Numba is slow to load its first kernel, and can do that while a file is read."""

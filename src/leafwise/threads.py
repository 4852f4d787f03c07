"""One thread pool for all parallel work."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from leafwise.errors import require_whole

_ROWS_WORTH_A_THREAD = 8192

_chosen: int | None = None
_here = threading.local()


def set_threads(threads: int | None) -> None:
    """Use this many threads from now on; None uses every core. Results do not depend on it."""
    global _chosen
    if threads is not None:
        require_whole("threads", threads, least=1)
    _chosen = threads


def thread_count() -> int:
    if _chosen is not None:
        return _chosen
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child has none of its parent's threads.
    return ThreadPoolExecutor(threads, "leafwise", lambda: setattr(_here, "in_pool", True))


def parallel_stream[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Results in the order of the items, with only a few held at a time."""
    items, threads = list(items), thread_count()
    if threads == 1 or len(items) < 2 or _in_pool():
        yield from map(work, items)
        return
    pool = _pool(threads, os.getpid())
    running: deque[Future[R]] = deque()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > 4 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


def parallel_map[T, R](
    work: Callable[[T], R], items: Iterable[T], rows: float = math.inf
) -> list[R]:
    """Give the `rows` that each item handles where they may be too few to be worth a thread."""
    items = list(items)
    helpers = min(thread_count(), len(items)) - 1
    if rows < _ROWS_WORTH_A_THREAD or helpers < 1 or _in_pool():
        return list(map(work, items))
    waiting, results, errors = deque(enumerate(items)), dict[int, R](), dict[int, Exception]()

    def take_turns() -> None:
        while not errors:
            try:
                position, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[position] = work(item)
            except Exception as error:
                errors[position] = error

    # The caller works too, since waking a thread can take longer than a small item does.
    running = [_pool(thread_count(), os.getpid()).submit(take_turns) for _ in range(helpers)]
    try:
        _here.in_pool = True
        take_turns()
    finally:
        _here.in_pool = False
        waiting.clear()
    for future in running:
        if not future.cancel():
            future.result()
    if errors:
        raise errors[min(errors)]
    return [results[position] for position in range(len(items))]


def _in_pool() -> bool:
    """A worker that waited for other workers could deadlock the pool."""
    return getattr(_here, "in_pool", False)


def spans(total: int, size: int) -> list[slice]:
    """range(total) in consecutive slices of at most `size`."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


@contextmanager
def meanwhile[R](work: Callable[[], R]) -> Iterator[Callable[[], R]]:
    """Starts work beside the caller's own, and gives a function that waits for its result."""
    with ThreadPoolExecutor(1) as helper:
        yield helper.submit(work).result

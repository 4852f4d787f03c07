"""Progress goes to a standard logger, so that each front shows it in its own way."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

logger = logging.getLogger("leafwise")
_is_hushed = ContextVar("is_hushed", default=False)


def step(doing: str) -> None:
    logger.info(doing)


def tell(note: str) -> None:
    """Something the user must hear even if they set up no logging."""
    if not _is_hushed.get():
        logger.warning(note)


@contextmanager
def hush() -> Iterator[None]:
    token = _is_hushed.set(True)
    try:
        yield
    finally:
        _is_hushed.reset(token)


def hushed[**P, R](work: Callable[P, R]) -> Callable[P, R]:
    """The same work, telling nothing. It can be sent to another process."""
    return partial(_in_a_hush, work)


def _in_a_hush[R](work: Callable[..., R], *arguments: Any) -> R:
    with hush():
        return work(*arguments)

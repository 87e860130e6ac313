"""Room for another library's deep recursion."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from textflock._core.execution.locks import locked

Result = TypeVar("Result")

# Python 3.11 uses the C stack for a call with many arguments, at about 600 bytes a level.
_BYTES_A_LEVEL = 1024
_MOST_LEVELS = 240_000  # as Windows gives a thread under 256 MiB
_SPARE_MIB = 16


class _Settings:
    """The recursion limit and the size of new stacks belong to the whole process."""

    lock = threading.RLock()
    usual: tuple[int, int] | None = None  # while they are raised


def with_deep_stack(function: Callable[[], Result], levels: int) -> Result:
    """Calls `function` on a thread on which it may recurse `levels` deeper than is usual."""
    levels = min(levels, _MOST_LEVELS)

    def call() -> Result:
        limit = sys.getrecursionlimit()
        size = threading.stack_size((_SPARE_MIB + (levels * _BYTES_A_LEVEL >> 20)) << 20)
        _Settings.usual = limit, size
        sys.setrecursionlimit(limit + levels)
        try:
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(function).result()
        finally:
            _restore()

    return locked(_Settings.lock, call)


def _restore() -> None:
    if _Settings.usual is not None:
        (limit, size), _Settings.usual = _Settings.usual, None
        threading.stack_size(size)
        sys.setrecursionlimit(limit)


def _after_fork() -> None:
    """The thread that holds the lock, and would restore the settings, is not in the child."""
    _Settings.lock = threading.RLock()
    with suppress(RecursionError):  # the deep call itself forked
        _restore()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)

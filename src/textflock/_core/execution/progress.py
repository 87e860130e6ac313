"""Progress bars on standard error, silent unless asked for."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from textflock._core.execution.locks import locked

Advance = Callable[[int], None]

_shown = ContextVar("textflock_progress", default=False)
_QUIET_SECONDS = 1


@contextmanager
def show_progress(enabled: bool = True) -> Iterator[None]:
    """Within this block, work that lasts over a second reports to standard error."""
    token = _shown.set(enabled)
    try:
        yield
    finally:
        _shown.reset(token)


@cache
def _own_class(bar: Any, process: int) -> Any:
    """With a lock for this process alone: a child may inherit tqdm's own while it is held."""
    return type("Bar", (bar,), {"_lock": threading.RLock(), "monitor_interval": 0})


def _open_bar(label: str, total: int, started: float) -> Any:
    from tqdm import tqdm

    bar = _own_class(tqdm, os.getpid())(
        desc=label,
        total=total,
        delay=_QUIET_SECONDS,
        leave=False,
        mininterval=0.1 if sys.stderr.isatty() else 5,  # a log file keeps every redraw
        miniters=1,
        bar_format="{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}",
    )
    bar.start_t = bar.last_print_t = started
    return bar


@contextmanager
def progress(label: str, total: int) -> Iterator[Advance]:
    """Yields `advance(steps)`, which any thread may call. Bars nested inside it stay silent.

    Short work makes no bar, which spares it the import of tqdm.
    """
    if not _shown.get():
        yield lambda steps: None
        return
    lock, started, unshown = threading.RLock(), time.time(), 0
    bar: Any = None

    def advance(steps: int) -> None:
        nonlocal bar, unshown
        if bar is not None:
            bar.update(steps)
        elif time.time() - started < _QUIET_SECONDS:
            unshown += steps
        else:
            bar = _open_bar(label, total, started)
            bar.update(unshown + steps)

    try:
        with show_progress(False):
            yield lambda steps: locked(lock, lambda: advance(steps))
    finally:
        if bar is not None:
            bar.close()

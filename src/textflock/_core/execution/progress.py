"""Progress bars on standard error, silent unless asked for."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

Advance = Callable[[int], None]

_shown = ContextVar("textflock_progress", default=False)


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


@contextmanager
def progress(label: str, total: int) -> Iterator[Advance]:
    """Yields `advance(steps)`, which any thread may call. Bars nested inside it stay silent."""
    if not _shown.get():
        yield lambda steps: None
        return
    from tqdm import tqdm

    tqdm_class = _own_class(tqdm, os.getpid())
    lock = threading.Lock()
    interval = 0.1 if sys.stderr.isatty() else 5  # a log file keeps every redraw
    bar = tqdm_class(
        desc=label,
        total=total,
        delay=1,
        leave=False,
        mininterval=interval,
        miniters=1,
        bar_format="{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}",
    )

    def advance(steps: int) -> None:
        with lock:
            bar.update(steps)

    with bar, show_progress(False):
        yield advance

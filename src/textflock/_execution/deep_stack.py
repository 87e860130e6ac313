"""Room for another library's deep recursion."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

# Python 3.11 uses the C stack for a call with many arguments, at about 600 bytes a level.
_BYTES_A_LEVEL = 1024
_MOST_LEVELS = 240_000  # as Windows gives a thread under 256 MiB
_SPARE_MIB = 16
_settings_lock = threading.RLock()


def with_deep_stack(function: Callable[[], Result], levels: int) -> Result:
    """Calls `function` on a thread on which it may recurse `levels` deeper than is usual."""
    levels = min(levels, _MOST_LEVELS)
    with _settings_lock:
        limit = sys.getrecursionlimit()
        size = threading.stack_size((_SPARE_MIB + (levels * _BYTES_A_LEVEL >> 20)) << 20)
        sys.setrecursionlimit(limit + levels)
        try:
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(function).result()
        finally:
            sys.setrecursionlimit(limit)
            threading.stack_size(size)

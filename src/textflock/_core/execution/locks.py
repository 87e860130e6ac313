"""Locks that Ctrl-C cannot leave held."""

from collections.abc import Callable
from contextlib import suppress
from threading import RLock
from typing import TypeVar

Result = TypeVar("Result")


def locked(lock: RLock, action: Callable[[], Result]) -> Result:
    """`with lock: action()`. In Python 3.14 an interrupt can land just after `with` has taken a
    lock, which it then never releases. Only an RLock knows whether that has happened.

    Calls on one lock should not nest: an interrupt could then release the outer hold.
    """
    entered = False
    try:
        with lock:
            entered = True
            return action()
    finally:
        if not entered:
            with suppress(RuntimeError):  # it was still waiting
                lock.release()

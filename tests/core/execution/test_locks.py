"""No interrupt leaves a lock held. Python 3.14's own `with` does so about every other time here."""

import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from textflock._core.execution import blas
from textflock._core.execution.locks import locked


def is_free(lock):
    def take():
        if taken := lock.acquire(blocking=False):
            lock.release()
        return taken

    with ThreadPoolExecutor(1) as other:
        return other.submit(take).result()


def interrupt_often(call):
    usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for attempt in range(300):
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-4 + attempt * 1e-6)
                for _ in range(100_000):
                    call()
                signal.setitimer(signal.ITIMER_REAL, 0)
            except KeyboardInterrupt:
                pass
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)


timed = pytest.mark.skipif(sys.platform == "win32", reason="has no interval timer")


@timed
def test_ctrl_c_leaves_a_lock_free():
    lock = threading.RLock()
    interrupt_often(lambda: locked(lock, int))
    assert is_free(lock)


@timed
def test_ctrl_c_leaves_the_limit_on_blas_usable():
    limit = blas._SharedLimit()

    def use():
        limit.enter("user")
        limit.leave("user")

    use()
    interrupt_often(use)
    use()
    assert is_free(limit.lock)


def test_an_error_releases_only_its_own_hold():
    lock = threading.RLock()
    with lock:
        with pytest.raises(ZeroDivisionError):
            locked(lock, lambda: 1 / 0)
        assert not is_free(lock)
    assert is_free(lock)

"""Holding other libraries' threads back, so that they round alike on every machine."""

import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

from textflock._core.execution.locks import locked
from textflock._core.execution.threads import helpers_starting_with


@cache
def thread_pools(module: str) -> Any:
    """Those of the runtimes that are loaded once `module` is."""
    from threadpoolctl import ThreadpoolController

    import_module(module)
    return ThreadpoolController()


class _BlasPools(NamedTuple):
    shared: list[Any]  # those that have one setting for the whole process
    own: list[Any]  # those that have one for each thread
    to_tell: list[Any]  # those that a new thread must limit again


def _loaded_pools() -> _BlasPools:
    """SciPy has a BLAS of its own, which is slow to load and which few of our jobs use."""
    return _blas_pools("scipy.linalg" if "scipy.linalg" in sys.modules else "numpy")


@cache
def _blas_pools(module: str) -> _BlasPools:
    pools = thread_pools(module).select(user_api="blas")
    to_tell = [
        pool
        for pool in pools.lib_controllers
        if pool.internal_api == "mkl" or getattr(pool, "threading_layer", "") == "openmp"
    ]
    own = list(filter(_is_set_by_thread, to_tell))
    return _BlasPools([pool for pool in pools.lib_controllers if pool not in own], own, to_tell)


def _is_set_by_thread(pool: Any) -> bool:
    """Found by trying, as it depends on the system and on the version of threadpoolctl."""
    before = pool.num_threads
    with ThreadPoolExecutor(1) as thread:
        thread.submit(pool.set_num_threads, 1 if before > 1 else 2).result()
    unmoved = bool(pool.num_threads == before)
    pool.set_num_threads(before)
    return unmoved


def _set_for_all(pool: Any, n_threads: int) -> None:
    """Past threadpoolctl 3.8's guard on OpenBLAS, which heeds only the first thread that asks, and
    has a lock that Ctrl-C can leave held."""
    getattr(pool, "_real_set_num_threads", pool.set_num_threads)(n_threads)


class _SharedLimit:
    """The first of overlapping users sets it, and the last lifts it."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._users: dict[object, int] = {}  # with their threads
        self._before: dict[str, tuple[Any, int]] = {}  # by file. SciPy's may be added later

    def enter(self, user: object) -> _BlasPools:
        def limit() -> _BlasPools:
            self._users[user] = threading.get_ident()
            for pool in (pools := _loaded_pools()).shared:
                n_threads = pool.num_threads
                self._before.setdefault(pool.filepath, (pool, n_threads))
                if n_threads != 1:
                    _set_for_all(pool, 1)
            return pools

        return locked(self.lock, limit)

    def leave(self, user: object) -> None:
        def lift() -> None:
            self._users.pop(user, None)
            for file in [] if self._users else list(self._before):
                _set_for_all(*self._before[file])
                del self._before[file]

        locked(self.lock, lift)

    def after_fork(self) -> None:
        """Only the thread that forked lives on in the child, so the others will never leave."""
        self.lock = threading.RLock()
        for user, thread in list(self._users.items()):
            if thread != threading.get_ident():
                self.leave(user)


_limit = _SharedLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: _limit.lock.acquire(),  # so that the child finds no change half made
        after_in_parent=lambda: _limit.lock.release(),
        after_in_child=_limit.after_fork,
    )


def _to_one_thread(pools: list[Any]) -> None:
    for pool in pools:
        pool.set_num_threads(1)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keeps BLAS on one thread: how it rounds may depend on how it shares out its work.

    That holds for the calling thread, and for the threads of any `run_tasks` in the block. It
    holds for SciPy's BLAS only if scipy.linalg was imported before the block.
    """
    user = object()
    before: list[tuple[Any, int]] = []
    try:
        _, own, to_tell = _limit.enter(user)
        before = [(pool, pool.num_threads) for pool in own]
        _to_one_thread(to_tell)
        with helpers_starting_with(partial(_to_one_thread, to_tell)):
            yield
    finally:
        for pool, n_threads in before:
            pool.set_num_threads(n_threads)
        _limit.leave(user)

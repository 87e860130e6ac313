"""Holding other libraries' threads back, so that they round alike on every machine."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any


class _BlasLimit:
    """BLAS has one setting for the whole process, so overlapping users must share a limit."""

    lock = threading.Lock()
    users = 0
    limiter: Any = None


@cache
def thread_pools(module: str) -> Any:
    """Those of the runtimes that are loaded once `module` is."""
    from threadpoolctl import ThreadpoolController

    import_module(module)
    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keeps BLAS on one thread: how it rounds may depend on how it shares out its work."""
    with _BlasLimit.lock:
        if not _BlasLimit.users:
            pools = thread_pools("scipy.linalg").select(user_api="blas")
            _BlasLimit.limiter = pools.limit(limits=1)
            # threadpoolctl 3.8 ignores all other threads until this one has left a `with`. The
            # last user, who lifts the limit, may be another thread.
            with pools.limit():
                pass
        _BlasLimit.users += 1
    try:
        yield
    finally:
        with _BlasLimit.lock:
            _BlasLimit.users -= 1
            if not _BlasLimit.users:
                with _BlasLimit.limiter:  # leaving it lifts the limit
                    pass

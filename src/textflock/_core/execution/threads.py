"""Python threads over kernels that release the GIL.

Threads last for one call, because a standing pool (or OpenMP's) hangs after fork. Callers fix
their tasks without regard to the thread count, so results never depend on it.
"""

import _thread
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice, pairwise, repeat
from numbers import Integral
from queue import SimpleQueue
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from textflock._core.execution.cores import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

TASKS_PER_WAVE = 4  # for each thread


class _Cancelled(BaseException):
    """Unwinds a task after Ctrl-C, or after another task failed."""


class _Worker(threading.local):
    # Within shared work: the errors of its tasks by index, any of which stops the others.
    errors: dict[int, BaseException] | None = None
    helpers_setup: Callable[[], None] | None = None


_worker = _Worker()


def check_jobs(n_jobs: int | None) -> None:
    if n_jobs is not None and (
        isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0
    ):
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")


def thread_count(n_jobs: int | None) -> int:
    """The number of threads that `n_jobs` stands for, here and now."""
    check_jobs(n_jobs)
    if _worker.errors is not None:
        return 1
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    cores = usable_cores()
    if n_jobs is not None:
        return max(1, cores + 1 + int(n_jobs))
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(cap)) if cap.isdecimal() and int(cap) > 0 else cores


@contextmanager
def single_threaded() -> Iterator[None]:
    """Marks this thread as one of several, so that work nested in the block starts no more."""
    outer, _worker.errors = _worker.errors, {}
    try:
        yield
    finally:
        _worker.errors = outer


@contextmanager
def helpers_starting_with(setup: Callable[[], None]) -> Iterator[None]:
    """Each thread that `run_tasks` starts for this one, within the block, first calls `setup`."""
    outer, _worker.helpers_setup = _worker.helpers_setup, setup
    try:
        yield
    finally:
        _worker.helpers_setup = outer


def stop_if_cancelled() -> None:
    """Signals reach the main thread alone, so long tasks call this between kernel calls."""
    if _worker.errors:
        raise _Cancelled


def run_tasks(
    task: Callable[[Item], Result],
    items: Sequence[Item],
    n_threads: int,
    meanwhile: Callable[[], object] = lambda: None,
) -> list[Result]:
    """`[task(item) for item in items]` on threads, the caller's among them.

    Ctrl-C is felt between tasks: keep each near 0.1 s, or have it call `stop_if_cancelled`.
    If tasks fail, the error of the earliest item is raised, as it would be on one thread.
    The calling thread does `meanwhile` before it joins in, which suits reading and writing.
    """
    if n_threads <= 1 or len(items) <= 1 or _worker.errors is not None:
        meanwhile()
        inline = []
        for item in items:
            stop_if_cancelled()
            inline.append(task(item))
        return inline

    results: list[Result | None] = [None] * len(items)
    errors: dict[int, BaseException] = {}
    pending = iter(range(len(items)))

    def work() -> None:
        _worker.errors, index = errors, len(items)
        try:
            while not errors and (index := next(pending, len(items))) < len(items):
                results[index] = task(items[index])
        except _Cancelled:
            pass
        except BaseException as error:
            errors[index if isinstance(error, Exception) else -1] = error

    helpers = _Helpers(work)
    try:
        helpers.start(min(n_threads, len(items)) - 1)
        meanwhile()
        work()
        helpers.wait()
    except BaseException as error:
        errors[-1] = error
    finally:
        _worker.errors = None
    helpers.wait()
    if errors:
        raise errors[min(errors)]
    return cast(list[Result], results)


def in_waves(
    task: Callable[[Item], Result], items: Iterable[Item], n_threads: int
) -> Iterator[Result]:
    """`map(task, items)` on threads, with only a few items and results held at a time.

    `items` is read by the calling thread alone, so it may be a user's generator.
    """
    if n_threads <= 1:
        yield from map(task, items)
        return
    pending, size = iter(items), TASKS_PER_WAVE * n_threads
    coming = list(islice(pending, size))
    while wave := coming:
        coming = []
        yield from run_tasks(task, wave, n_threads, partial(coming.extend, islice(pending, size)))


class _Helpers:
    """Threads whose start and end Ctrl-C cannot cut in two.

    An interrupt inside `threading.Thread.start` leaves a thread that can never be joined, and one
    inside `join` can mark a running thread as ended. So each step here is one call into C.
    """

    def __init__(self, work: Callable[[], None]) -> None:
        self._work, self._news = work, SimpleQueue[None]()
        self._setup = _worker.helpers_setup
        self._started: list[int] = []
        self._ended: list[None] = []

    def start(self, count: int) -> None:
        with suppress(RuntimeError):  # no room for another thread: those running do its share
            self._started += map(_thread.start_new_thread, repeat(self._run, count), repeat(()))

    def _run(self) -> None:
        try:
            if self._setup:
                self._setup()
            self._work()
        finally:
            self._ended.append(None)
            self._news.put(None)

    def wait(self) -> None:
        while len(self._ended) < len(self._started):
            self._news.get()


def spans(total: int, size: int) -> list[tuple[int, int]]:
    """Consecutive (start, stop) ranges of at most `size` that cover range(total)."""
    return [(start, min(start + size, total)) for start in range(0, total, size)]


def spans_by_cost(costs: NDArray[np.number], size: float) -> list[tuple[int, int]]:
    """Consecutive (start, stop) ranges of items that each cost about `size` in all."""
    before = np.cumsum(costs) - costs
    starts = np.flatnonzero(np.diff(before // max(size, 1), prepend=-1))
    return list(pairwise([*starts.tolist(), len(costs)]))

"""Spreading tasks over a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any, Protocol, TypeVar

from textflock._core.checks.extras import require
from textflock._core.execution.threads import run_tasks, single_threaded

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

_ATTEMPTS = 3
_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 60


class _Client(Protocol):
    """Stands for `distributed.Client`, which need not be installed."""

    def scatter(self, data: Any) -> Any: ...


Scheduler = _Client | str | None


@contextmanager
def connect(scheduler: Scheduler) -> Iterator[Any]:
    """A client: `scheduler` itself, or one for this block if it is an address. None stays None."""
    if scheduler is None:
        yield None
        return
    distributed = require("distributed", "dask")
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    if not isinstance(scheduler, str):
        raise ValueError(f"client must be a Dask client or an address, not {scheduler!r:.60}")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"no Dask scheduler answers at {scheduler}") from error
    with client:
        yield client


class _Parcel:
    """Keeps Dask from taking shared lists and mappings apart."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def __sizeof__(self) -> int:
        """Dask places tasks and spills by size, and looks inside no class that it does not know."""
        sizes: list[int] = []
        # Arrays are handed to the callback, and not copied.
        rest = require("cloudpickle", "dask").dumps(
            self.content, 5, lambda buffer: sizes.append(memoryview(buffer).nbytes)
        )
        return len(rest) + sum(sizes)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Arrays arrive as views into Dask's message, at any address. Kernels need them aligned.
        self.content = deepcopy(state["content"])


def _run(function: Callable[[Any, Item], Result], shared: _Parcel, item: _Parcel) -> Result:
    with single_threaded():  # Dask already runs one task on each core
        return function(shared.content, item.content)


def share_out(
    function: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Sequence[Item],
    keep: Callable[[int, Result], object],
    n_threads: int,
    client: Any,
) -> None:
    """`keep(index, function(shared, items[index]))` for each item, on the cluster or threads."""
    if client is None:
        run_tasks(lambda i: keep(i, function(shared, items[i])), range(len(items)), n_threads)
    else:
        for finished in map_on_cluster(client, function, shared, items):
            keep(*finished)


def _await_worker(client: Any, distributed: Any) -> Any:
    """An adaptive cluster starts a worker only for a task, and keeps it for the result."""
    task = client.submit(int, pure=False)
    with suppress(CancelledError, distributed.KilledWorker):
        try:
            task.result(_PATIENCE_SECONDS)
        except (TimeoutError, distributed.TimeoutError):
            warnings.warn("the Dask cluster has no free worker yet; still waiting", stacklevel=2)
            task.result()
    return task


def map_on_cluster(
    client: Any,
    function: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Sequence[Item],
    *,
    are_large: bool = False,
) -> Iterator[tuple[int, Result]]:
    """Yields (index, function(shared, items[index])) in order of completion.

    `shared` goes to each worker once. Dask reruns the tasks of a worker that dies; if every copy
    of `shared` died too, it is sent again. Items that `are_large` go straight to a worker each.
    """
    distributed = require("distributed", "dask")
    pending = set(range(len(items)))
    for _ in range(_ATTEMPTS):
        if not pending:
            return
        first_task = _await_worker(client, distributed)
        try:
            [parcel] = client.scatter([_Parcel(shared)], broadcast=True, hash=False, timeout=60)
            sent = [_Parcel(items[index]) for index in sorted(pending)]
            sent = client.scatter(sent, hash=False, timeout=60) if are_large else sent
        except distributed.comm.CommClosedError:  # a worker is dead, but still listed
            continue
        futures = {
            client.submit(_run, function, parcel, item, pure=False): index
            for index, item in zip(sorted(pending), sent, strict=True)
        }
        try:
            for future in distributed.as_completed(futures, loop=client.loop):
                try:
                    result = future.result()
                except (CancelledError, distributed.KilledWorker):
                    break
                index = futures.pop(future)
                pending.remove(index)
                yield index, result
        finally:
            client.cancel([*futures, parcel, first_task, *(sent if are_large else ())])
    if pending:
        raise OSError(f"the Dask cluster lost its workers {_ATTEMPTS} times; see their logs")

"""Runs a kernel whose jobs are too short to hand over through Python: see ext/core/crew.h."""

from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np

from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks, stop_if_cancelled
from textflock._kernels import crew
from textflock._kernels.arrays import Bytes, ProgressPoll

Result = TypeVar("Result")

_ENTRIES_A_THREAD = 900  # a shorter share of a row is not worth handing over
_MOST_THREADS = 4


def with_crew(
    lead: Callable[[Bytes, ProgressPoll], Result],
    label: str,
    total: int,
    row_cost: int,
    n_threads: int,
) -> Result:
    """Runs `lead` on one thread, while the others take chunks of its rows.

    It reports how much of the `total` is done, which also lets Ctrl-C in.
    """
    shared, n_done = np.zeros(crew.N_BYTES, np.uint8), 0

    def poll(done: int) -> None:
        nonlocal n_done
        stop_if_cancelled()
        advance(done - n_done)
        n_done = done

    def take_part(leads: bool) -> Result | None:
        try:
            if leads:
                return lead(shared, poll)
            crew.enlist(shared)
            while crew.assist(shared):
                stop_if_cancelled()
            return None
        finally:
            crew.dismiss(shared)

    n_threads = max(1, min(n_threads, _MOST_THREADS, row_cost // _ENTRIES_A_THREAD))
    with progress(label, total) as advance:
        return cast(Result, run_tasks(take_part, [True] + [False] * (n_threads - 1), n_threads)[0])

"""The distances between the original domains, on threads or on a Dask cluster."""

import threading
from typing import Any

import numpy as np

from textflock._core.execution.cluster import share_out
from textflock._core.execution.locks import locked
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import spans_by_cost
from textflock._domains.checkpoint import RunState
from textflock._domains.distances.base import Distance
from textflock._kernels.arrays import Floats

_THREAD_BLOCK_SECONDS = 0.004
_CLUSTER_BLOCKS = 256


def fill_lower(state: RunState, distance: Distance, n_threads: int, client: Any) -> None:
    """Computes the rows of the lower triangle that `state` still lacks."""
    seconds, ranking = distance.seconds, distance.ranking
    in_order = bool((ranking[1:] > ranking[:-1]).all())
    size = _THREAD_BLOCK_SECONDS if client is None else seconds.sum() / _CLUSTER_BLOCKS
    blocks = spans_by_cost(np.ceil(seconds * 1e6), size * 1e6)[::-1]  # the dearest first
    blocks = [block for block in blocks if not state.rows_done[slice(*block)].all()]
    lock = threading.RLock()

    def mark_done(block: tuple[int, int]) -> None:
        state.rows_done[slice(*block)] = True
        if state.is_due():
            state.save()

    with progress("Distances", int(seconds[~state.rows_done].sum() * 1e6)) as advance:

        def store(index: int, rows: list[Floats]) -> None:
            block = blocks[index]
            for r, row in enumerate(rows, block[0]):
                if in_order:
                    state.matrix[r, :r] = row
                else:
                    own, others = ranking[r], ranking[:r]
                    state.matrix[np.maximum(own, others), np.minimum(own, others)] = row
            locked(lock, lambda: mark_done(block))  # so no row is saved half written and marked
            advance(int(seconds[slice(*block)].sum() * 1e6))

        share_out(Distance.first_rows, distance, blocks, store, n_threads, client)

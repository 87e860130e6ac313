"""The distances between the original domains, on threads or on a Dask cluster."""

import threading
from typing import Any

import numpy as np

from textflock._domains.checkpoint import RunState
from textflock._domains.distances.base import Distance
from textflock._execution.cluster import map_on_cluster
from textflock._execution.progress import progress
from textflock._execution.threads import run_tasks, spans, spans_by_cost
from textflock._kernels.arrays import Floats
from textflock._kernels.closest_pair import mirror_lower

_THREAD_BLOCK_SECONDS = 0.004
_CLUSTER_BLOCKS = 256


def first_matrix(distance: Distance, n_threads: int) -> Floats:
    state = RunState(len(distance.ranking))
    fill_lower(state, distance, n_threads)
    return mirror(state.matrix, n_threads)


def fill_lower(state: RunState, distance: Distance, n_threads: int, client: Any = None) -> None:
    """Computes the rows of the lower triangle that `state` still lacks."""
    seconds, ranking = distance.seconds, distance.ranking
    in_order = bool((ranking[1:] > ranking[:-1]).all())
    size = _THREAD_BLOCK_SECONDS if client is None else seconds.sum() / _CLUSTER_BLOCKS
    blocks = spans_by_cost(np.ceil(seconds * 1e6), size * 1e6)[::-1]  # the dearest first
    blocks = [block for block in blocks if not state.rows_done[slice(*block)].all()]
    lock = threading.Lock()

    with progress("Distances", int(seconds[~state.rows_done].sum() * 1e6)) as advance:

        def store(block: tuple[int, int], rows: list[Floats]) -> None:
            with lock:
                for r, row in enumerate(rows, block[0]):
                    if in_order:
                        state.matrix[r, :r] = row
                    else:
                        own, others = ranking[r], ranking[:r]
                        state.matrix[np.maximum(own, others), np.minimum(own, others)] = row
                state.rows_done[slice(*block)] = True
                state.save_if_due()
            advance(int(seconds[slice(*block)].sum() * 1e6))

        if client is None:
            run_tasks(lambda block: store(block, distance.first_rows(block)), blocks, n_threads)
        else:
            for index, rows in map_on_cluster(client, Distance.first_rows, distance, blocks):
                store(blocks[index], rows)


def mirror(matrix: Floats, n_threads: int) -> Floats:
    """Overwrites the upper triangle with the lower."""
    run_tasks(lambda span: mirror_lower(matrix, *span), spans(len(matrix), 256), n_threads)
    return matrix

"""Algorithm 1 of the domain paper."""

import numpy as np

from textflock._domains.checkpoint import RunState
from textflock._domains.distances.base import Distance
from textflock._execution.progress import progress
from textflock._execution.threads import stop_if_cancelled
from textflock._kernels import closest_pair
from textflock._kernels.arrays import Floats


def agglomerate(state: RunState, distance: Distance) -> Floats:
    """Merges on from where `state` stands, until one cluster is left. Returns all the merges."""
    matrix, merges, n = state.matrix, state.merges, len(state.matrix)
    if len(merges) == n - 1:
        return np.array(merges)
    live = np.ones(n, bool)
    least, nearest = np.full(n, np.inf), np.arange(n)
    with progress("Merging", n - 1) as advance:
        for i, j, _ in merges:
            distance.merge(i, j)
            live[j] = False
            advance(1)
        for i in np.flatnonzero(live).tolist():
            closest_pair.scan_row(matrix, least, nearest, i)

        while len(merges) < n - 1:
            stop_if_cancelled()
            i, j = closest_pair.find_closest(matrix, least, nearest)
            merges.append((i, j, float(matrix[i, j])))
            live[i] = live[j] = False
            others = np.flatnonzero(live)
            live[i] = True
            if len(others):
                distance.merge(i, j)
                row = distance.distances_from(i, others)
                closest_pair.store_merge(matrix, least, nearest, i, j, others, row)
                state.save_if_due()
            advance(1)
    return np.array(merges)

"""Algorithm 1 of the domain paper."""

import numpy as np

from textflock._core.execution.progress import progress
from textflock._core.execution.threads import stop_if_cancelled
from textflock._domains.checkpoint import RunState
from textflock._domains.distances.base import Distance
from textflock._kernels.arrays import Floats, Int64s
from textflock._kernels.closest_pair import ClosestPair

_FIRST_MEASURED = 8


def agglomerate(state: RunState, distance: Distance) -> Floats:
    """Merges on from where `state` stands, until one cluster is left. Returns all the merges."""
    merges, n = state.merges, len(state.matrix)
    if len(merges) == n - 1:
        return np.array(merges)
    live = np.ones(n, bool)
    with progress("Merging", n - 1) as advance:
        for i, j, _ in merges:
            distance.merge(i, j)
            live[j] = False
            advance(1)
        queue = _Queue(state.matrix, distance)
        queue.settle(np.flatnonzero(live))

        while len(merges) < n - 1:
            stop_if_cancelled()
            i, j = queue.closest()
            merges.append((i, j, float(state.matrix[i, j])))
            live[i] = live[j] = False
            others = np.flatnonzero(live)
            live[i] = True
            if len(others):
                distance.merge(i, j)
                queue.renew(i, j, others)
                if state.is_due():
                    queue.settle(np.flatnonzero(live))
                    state.save()
            advance(1)
    return np.array(merges)


class _Queue:
    """The distances between the live clusters, above the diagonal of `matrix`.

    If a distance offers lower bounds, they stand in until one of them is the least entry.
    """

    def __init__(self, matrix: Floats, distance: Distance) -> None:
        self._pairs, self._distance = ClosestPair(matrix), distance
        # By merged cluster: those to which its distance is only a bound, the lowest bound first.
        self._bounded: dict[int, Int64s] = {}

    def closest(self) -> tuple[int, int]:
        count = _FIRST_MEASURED
        while True:
            i, j = self._pairs.find()
            unsure = [a for a, b in ((i, j), (j, i)) if b in self._bounded.get(a, ())]
            if not unsure:
                return i, j
            self._measure(unsure[0], count)
            count *= 2

    def renew(self, i: int, j: int, others: Int64s) -> None:
        """Cluster j has joined cluster i."""
        self._bounded = {
            cluster: left
            for cluster, bounded in self._bounded.items()
            if cluster not in (i, j) and len(left := bounded[(bounded != i) & (bounded != j)])
        }
        row = self._distance.bounds_from(i, others)
        if row is None:
            row = self._distance.distances_from(i, others)
        else:
            self._bounded[i] = others[np.argsort(row, kind="stable")]
        self._pairs.store_merge(i, j, others, row)

    def settle(self, live: Int64s) -> None:
        """Makes the `live` rows as a checkpoint has them: exact, and infinite to what is gone."""
        for cluster, bounded in self._bounded.items():
            self._measure(cluster, len(bounded))
        for i in live.tolist():
            self._pairs.scan_row(i)

    def _measure(self, cluster: int, count: int) -> None:
        others, self._bounded[cluster] = np.split(self._bounded[cluster], [count])
        if len(others):
            distances = self._distance.distances_from(cluster, others)
            self._pairs.raise_entries(cluster, others, distances)

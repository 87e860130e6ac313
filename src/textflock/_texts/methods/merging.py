"""The loop that merges the cheapest pair of clusters, whatever their cost is."""

from collections.abc import Callable, Iterator

import numpy as np

from textflock._kernels.arrays import Floats
from textflock._kernels.closest_pair import ClosestPair


def merge_cheapest(n: int, costs_of: Callable[[int], Floats]) -> Iterator[tuple[int, int, float]]:
    """Each next i < j and their cost. The caller adds cluster j to i before it asks for more.

    `costs_of(i)` has an entry for each of the n clusters. Those for i and the merged are not read.
    """
    costs, live = np.array([costs_of(i) for i in range(n)], np.float64, ndmin=2), np.arange(n)
    queue = ClosestPair(costs)
    for i in range(n):
        queue.scan_row(i)
    while len(live) > 1:
        i, j = queue.find()
        if i == j or costs[i, j] == np.inf:
            return
        yield i, j, costs[i, j]
        live = live[live != j]
        others = live[live != i]
        queue.store_merge(i, j, others, costs_of(i)[others])

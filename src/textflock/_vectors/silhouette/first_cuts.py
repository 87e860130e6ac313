"""The top of a tree, whose cuts can all be scored from each point's distances to its leaves."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from textflock._core.checks.trees import MergeTree
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels import cluster_sums
from textflock._kernels.arrays import Floats, Int64s, Labels, ranges
from textflock._vectors.pairwise.checks import OVERFLOW
from textflock._vectors.silhouette.sums import SumsOf, block_height

_SUMS_A_BLOCK = 1 << 23
_MOST_STRIPES = 64


class FirstCuts(NamedTuple):
    """The cuts at 1 to k clusters. A *group* is a cluster of the last of them.

    Points are counted here by their place in `order`. It has the largest group first, and keeps
    the order of the leaves within each, so that points near each other stay together.
    """

    top: MergeTree  # its leaves are the groups, but its sizes and starts count points
    order: Int64s
    groups: Labels  # by place
    by_clusters: bool

    @classmethod
    def of(cls, tree: MergeTree, k: int, by_clusters: bool) -> "FirstCuts":
        n = tree.n
        children, merged = tree.children[n - k :], np.arange(2 * n - k, 2 * n - 1)
        groups = children[children < merged[0]]
        groups = groups[np.lexsort((tree.starts[groups], -tree.sizes[groups]))]
        nodes, numbers = np.append(groups, merged), np.empty(2 * n - 1, np.int64)
        numbers[nodes] = np.arange(len(nodes))
        top = MergeTree(numbers[children], tree.sizes[nodes], tree.starts[nodes])
        order = np.argsort(tree.starts[:n])[ranges(top.starts[:k], top.sizes[:k])]
        return cls(top, order, np.repeat(np.arange(k), top.sizes[:k]), by_clusters)

    @property
    def k(self) -> int:
        return self.top.n

    def height(self, most: int) -> int:
        """The number of points whose sums are held at a time."""
        return block_height(min(most, _SUMS_A_BLOCK / self.k))

    def score(self, start: int, sums: Floats) -> Floats:
        """For each cut, the total of the weighted silhouettes from sums[place - start, group]."""
        totals, groups = np.zeros((self.k, 4)), self.groups[start : start + len(sums)]
        if cluster_sums.score_first_cuts(self.top, self.by_clusters, groups, sums, totals):
            raise ValueError(OVERFLOW)
        return totals[:, 0] + totals[:, 1] + totals[:, 2] + totals[:, 3]

    def score_blocks(
        self,
        sums_of: SumsOf,
        blocks: list[tuple[int, int]],
        n_threads: int,
        advance: Callable[[int], None] = lambda n_points: None,
    ) -> Floats:
        """`score` over ranges of places, added up in an order that no thread count changes."""

        def score_stripe(stripe: tuple[int, int]) -> Floats:
            totals = np.zeros(self.k)
            for start, stop in blocks[slice(*stripe)]:
                stop_if_cancelled()
                totals += self.score(start, sums_of(start, stop))
                advance(stop - start)
            return totals

        stripes = spans(len(blocks), 1 + len(blocks) // _MOST_STRIPES)
        return sum(run_tasks(score_stripe, stripes, n_threads), np.zeros(self.k))

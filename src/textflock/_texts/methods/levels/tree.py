"""The tree over the leaves, whose cuts are the levels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.ram import require_ram
from textflock._kernels.arrays import Floats, Labels
from textflock._kernels.leaf_costs import LeafCosts
from textflock._texts.methods.merging import merge_cheapest
from textflock._texts.methods.space import Space
from textflock._vectors.linkage.cuts import cut
from textflock._vectors.pairwise.rows import dense

_LATER = 1e6  # more than any cost: it puts a merge after all those that lack it


@dataclass(frozen=True)
class LeafTree:
    """`children` are as in a linkage matrix of SciPy's, and `costs` are those of the merges."""

    children: NDArray[np.int64]
    costs: Floats

    def gap(self, k: int) -> float:
        """How many times dearer the merge after k clusters is than the one before."""
        after, before = np.maximum(self.costs[[1 - k, max(-k, -len(self.costs))]], 1e-3)
        return float(after / before)

    def cuts(self, ks: list[int]) -> list[Labels]:
        """For each k, a label from 0 for each leaf."""
        linkage = np.pad(self.children, [(0, 0), (0, 2)])  # `cut` reads no heights or sizes
        return list(cut(linkage, ks).T)


def grow_tree(
    space: Space, leaves: Labels, n_texts: Labels, topics: Labels | None = None, least: int = 1
) -> LeafTree:
    """Merges the pair of least √(ab / (a + b)) (1 - cosine), for a and b rows, again and again.

    Without the root that is much like Ward's cost, which cuts up large topics to keep sizes even.
    `leaves` has the leaf of each row of `space`. `n_texts` and `topics` have an entry for each
    leaf. Topics are made whole first, and in each phase clusters under `least` texts go first.
    """
    m = len(n_texts)
    require_ram(32 * m * m, f"a tree over {m:,} groups of texts")
    sums = space.sums(leaves, m)
    products = dense(sums @ sums.T).astype(np.float64, order="C")
    weights, n_texts = np.maximum(np.bincount(leaves, minlength=m), 1.0), n_texts.astype(np.int64)
    lengths = np.sqrt(products.diagonal()) + 1e-9
    topics = np.zeros(m, np.int64) if topics is None else topics.astype(np.int64)
    costs = LeafCosts(products, weights, lengths, topics, n_texts, least, _LATER)
    children, paid, nodes = np.empty((m - 1, 2), np.int64), np.empty(m - 1), np.arange(m)
    for step, (i, j, cost) in enumerate(merge_cheapest(m, costs.of)):
        children[step], nodes[i] = sorted((nodes[i], nodes[j])), m + step
        paid[step] = cost - _LATER * round(cost / _LATER)
        products[i] += products[j]
        products[i, i] += products[i, j]
        products[:, i], lengths[i] = products[i], np.sqrt(max(products[i, i], 0)) + 1e-9
        weights[i] += weights[j]
        n_texts[i] += n_texts[j]
    return LeafTree(children, paid)

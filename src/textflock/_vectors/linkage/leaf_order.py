"""Flips a tree's branches so that neighbouring leaves are close."""

from functools import partial

import numpy as np

from textflock._core.checks.ram import require_ram
from textflock._core.checks.trees import MergeTree
from textflock._kernels import leaf_order
from textflock._kernels.arrays import Floats
from textflock._vectors.linkage.crew import with_crew
from textflock._vectors.pairwise.matrix import DistanceMatrix


def order_leaves(Z: Floats, matrix: DistanceMatrix, n_threads: int) -> Floats:
    """A copy of `Z`. The `matrix` is finite, and its upper triangle is read."""
    tree, n = MergeTree.of(Z), matrix.n
    require_ram(6 * n * n, f"ordering {n:,} leaves")
    lengths = np.zeros((n, n + leaf_order.PADDING), np.float32)
    flips = np.zeros(2 * n - 1, np.uint8)
    choose = partial(leaf_order.LeafOrder(tree, matrix, lengths).choose, flips)
    with_crew(choose, "Ordering leaves", n * (n - 1) // 2, 4 * n, n_threads)
    return np.where(flips[n:, None], Z[:, [1, 0, 2, 3]], Z).copy(order="C")

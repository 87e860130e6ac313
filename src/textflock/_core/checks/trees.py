"""The shape of a linkage matrix, checked so that kernels can walk it safely."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.arrays import as_numbers
from textflock._kernels import merge_trees
from textflock._kernels.arrays import Int64s, inverse_of


class MergeTree(NamedTuple):
    """Nodes are numbered as in SciPy: the n points, then one for each merge."""

    children: Int64s
    sizes: Int64s
    starts: Int64s  # of each node's points, in the order of the leaves

    @classmethod
    def of(cls, Z: ArrayLike) -> "MergeTree":
        """Reads the first two columns alone: heights and counts may be anything."""
        rows = as_numbers("Z", Z)
        if rows.ndim != 2 or rows.shape[1] != 4:
            raise ValueError(f"Z must be a linkage matrix of shape (n - 1, 4), not {rows.shape}")
        n, children = len(rows) + 1, np.empty((len(rows), 2), np.int64)
        named = np.require(rows, np.float64, ["C", "A"])
        if (bad := merge_trees.read_children(named, children)) >= 0:
            row, child = bad // 2, named[bad // 2, bad % 2]
            if child in children.ravel()[:bad]:
                raise ValueError(f"row {row} of Z merges cluster {child:.0f} a second time")
            raise ValueError(
                f"row {row} of Z merges cluster {child:g}, which does not exist by then"
            )
        sizes, starts = np.empty((2, 2 * n - 1), np.int64)
        merge_trees.lay_out(children, sizes, starts)
        return cls(children, sizes, starts)

    @property
    def n(self) -> int:
        return len(self.children) + 1

    def leaves(self) -> Int64s:
        """The points from left to right."""
        return inverse_of(self.starts[: self.n])

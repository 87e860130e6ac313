"""The shape of a linkage matrix, checked so that kernels can walk it safely."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.arrays import as_numbers
from textflock._kernels import merge_trees
from textflock._kernels.arrays import Int64s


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
        n, named = len(rows) + 1, rows[:, :2].astype(np.float64)
        exists = (named >= 0) & (named < np.arange(n, 2 * n - 1)[:, None])
        exists &= named == np.floor(named)
        if not exists.all():
            row, side = np.argwhere(~exists)[0]
            raise ValueError(
                f"row {row} of Z merges cluster {named[row, side]:g}, which does not exist by then"
            )
        children = np.ascontiguousarray(named, np.int64)
        uses = np.bincount(children.ravel(), minlength=1)
        if uses.max() > 1:
            row = np.argwhere(children == uses.argmax())[1, 0]
            raise ValueError(f"row {row} of Z merges cluster {uses.argmax()} a second time")
        sizes, starts = np.empty((2, 2 * n - 1), np.int64)
        merge_trees.lay_out(children, sizes, starts)
        return cls(children, sizes, starts)

    @property
    def n(self) -> int:
        return len(self.children) + 1

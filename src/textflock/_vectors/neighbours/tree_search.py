"""The k-d tree under metrics that do not reduce to the Euclidean."""

import numpy as np

from textflock._core.checks.arrays import is_sparse
from textflock._kernels.arrays import (
    Floats,
    Int32s,
    Int64s,
)
from textflock._vectors.neighbours.kd_trees import TreeIndex
from textflock._vectors.neighbours.lists import NearLists
from textflock._vectors.neighbours.search import Search
from textflock._vectors.pairwise.copies import first_copies
from textflock._vectors.pairwise.points import is_plain_scale
from textflock._vectors.pairwise.rows import Rows

_FEW_FEATURES, _FEWEST_IN_TREE = 5, 1000


class TreeSearch(Search):
    """Cityblock and Chebyshev distances in few dimensions. Values are those of `TreeIndex`."""

    def __init__(self, points: Floats, n: int, metric: str, n_threads: int) -> None:
        super().__init__(n, len(points) - n, n_threads, None)
        self._index = TreeIndex(points, np.arange(len(points)), n_threads, metric)
        self.firsts = first_copies(points[:n], n_threads)

    @staticmethod
    def suits(X: Rows, n_queries: int) -> bool:
        if (
            is_sparse(X)
            or X.shape[1] > _FEW_FEATURES
            or min(len(X), 8 * n_queries) < _FEWEST_IN_TREE
        ):
            return False
        sizes = np.abs(X[X != 0], dtype=np.float64)  # whose gaps must survive being squared
        return bool(sizes.size) and is_plain_scale(sizes.min()) and is_plain_scale(sizes.max())

    @property
    def is_local(self) -> bool:
        return True

    def fill(
        self,
        lists: NearLists,
        queries: Int64s,
        targets: Int64s,
        tags: Int32s | None = None,
        floors: Floats | None = None,
    ) -> None:
        floors = np.zeros(self.size) if floors is None else floors
        self._index.fill(lists, queries, targets, self._own_tags if tags is None else tags, floors)

    def as_distances(self, values: Floats) -> Floats:
        return np.sqrt(values / self._index.widening)

    def stretch(self, factor: float) -> float:
        return factor * factor

    def as_value(self, distance: float) -> float:
        return distance * distance * self._index.widening * (1 + 1e-12)

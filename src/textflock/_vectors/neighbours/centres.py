"""The centres of clusters, dense or sparse. A cluster has the slot of one of its points."""

import numpy as np

from textflock._core.execution.threads import run_tasks, spans
from textflock._kernels import centre_moves
from textflock._kernels.arrays import Csr, Floats, Int64s, Reals, SparseRows, offsets_of, ranges
from textflock._vectors.pairwise.products import ProductRows

_FEATURES_A_TASK = 1 << 19
_LONE, _PAIR = -1, -2  # as in point_clusters.pxd


class DenseCentres:
    """The input stays where it is. A merged cluster adds a shift: see gap_loops.h.

    The slots of any `added` rows follow the others, and the scales are for all. Those rows are of
    the same type, or float64 beside float16 or int8. Then none may move.
    """

    def __init__(self, rows: ProductRows, added: Reals | None, *, moving: bool) -> None:
        self.points, self.scales = rows
        self.added = self.points[:0] if added is None else added
        n, d = len(self.scales), self.points.shape[1]
        # A pair needs no shift of its own, so at most a third of the points have one. Unused room
        # takes no memory.
        self.shifts = np.empty((n // 3 if moving else 0, d))
        self.places = np.full(n, _LONE, np.int32)
        self._free, self._n_free = np.arange(len(self.shifts), dtype=np.int32)[::-1], n // 3

    def rows(self, slots: Int64s) -> ProductRows:
        """A copy of these points, which ascend."""
        own, added = np.split(slots, [np.searchsorted(slots, len(self.points))])
        points = np.concatenate([self.points[own], self.added[added - len(self.points)]])
        return ProductRows(points, self.scales[slots])

    def move(self, clusters: object, pairs: Int64s, shares: Floats, n_threads: int) -> None:
        """The first of each pair goes its share of the way to the second, which is no larger."""
        is_lone = self.places[pairs[:, 0]] == _LONE
        self.places[pairs[is_lone, 0]] = _PAIR
        pairs, shares = pairs[~is_lone], shares[~is_lone]
        kept, gone = pairs.T
        places = self.places[kept]
        count = int(np.count_nonzero(is_new := places == _PAIR))
        self._n_free -= count
        places[is_new] = self._free[self._n_free : self._n_free + count]

        def move(span: tuple[int, int]) -> None:
            part = slice(*span)
            centre_moves.move_dense(clusters, pairs[part], shares[part], places[part])

        run_tasks(move, spans(len(pairs), 1 + _FEATURES_A_TASK // self.points.shape[1]), n_threads)
        self.places[kept] = places
        freed = self.places[gone]
        freed = freed[freed >= 0]
        self._free[self._n_free : self._n_free + len(freed)] = freed
        self._n_free += len(freed)


class SparseCentres:
    """New centres go after the old. Together, the living have no more entries than the input.

    As with dense centres, an entry is the value in the slot's own row plus a shift.
    """

    def __init__(self, rows: Csr, *, moving: bool) -> None:
        self.width, self._used = rows.shape[1], rows.nnz
        room = (2 if moving else 1) * rows.nnz
        starts = np.repeat(rows.indptr.astype(np.int64), 2)[1:-1].copy()
        self.arena = SparseRows(starts, np.empty(room, np.int64), np.empty(room))
        self.arena.indices[: rows.nnz], self.arena.values[: rows.nnz] = rows.indices, rows.data
        self.shifts = np.zeros(room)
        self.squares: Floats = np.asarray(rows.power(2).sum(axis=1))
        self._spans = starts.reshape(-1, 2)

    def sizes(self, slots: Int64s) -> Int64s:
        return np.asarray(self._spans[slots, 1] - self._spans[slots, 0])

    def rows(self, slots: Int64s) -> SparseRows:
        sizes = self.sizes(slots)
        places = ranges(self._spans[slots, 0], sizes)
        values = self.arena.values[places] + self.shifts[places]
        return SparseRows(offsets_of(sizes), self.arena.indices[places], values)

    def move(self, clusters: object, pairs: Int64s, shares: Floats, n_threads: int) -> None:
        if self._used + self.sizes(pairs.ravel()).sum() > len(self.arena.values):
            self._close_gaps()
        self._used = centre_moves.move_sparse(
            *self.arena, self.shifts, self.squares, self._used, pairs, shares
        )
        self._spans[pairs[:, 1]] = 0

    def _close_gaps(self) -> None:
        sizes = self._spans[:, 1] - self._spans[:, 0]
        places, starts = ranges(self._spans[:, 0], sizes), offsets_of(sizes)
        self._spans[:, 0], self._spans[:, 1], self._used = starts[:-1], starts[1:], len(places)
        for array in (self.arena.indices, self.arena.values, self.shifts):
            array[: self._used] = array[places]

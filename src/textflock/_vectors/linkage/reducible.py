"""Ward, average and complete linkage of rows, with no matrix.

These are the reducible linkages: a merge brings nothing nearer, so merges can come in any order.
"""

from typing import Any

import numpy as np

from textflock._core.checks.arrays import is_sparse
from textflock._kernels.arrays import Floats
from textflock._vectors.linkage.merging import as_linkage
from textflock._vectors.linkage.screening.trees import screen_merges
from textflock._vectors.linkage.spatial import spatial_ward, suits_index
from textflock._vectors.linkage.ties import TieError, TieWatch
from textflock._vectors.pairwise.copies import first_copies
from textflock._vectors.pairwise.points import largest_magnitude
from textflock._vectors.pairwise.rows import Rows

REDUCIBLE = ("ward", "average", "complete")


def has_plain_scale(X: Rows) -> bool:
    """Whether the squares of dense rows neither overflow nor vanish, without being scaled first."""
    return 1e-100 < largest_magnitude(X) < 1e140


def reducible_tree(
    X: Rows,
    method: str,
    metric: str,
    weights: Floats | None,
    n_threads: int,
    client: Any = None,
    *,
    refuse_ties: bool = False,
) -> Floats:
    """`X` is as `checked_vectors` gives it.

    With `refuse_ties` it raises MatrixWantedError at a tie, or once a matrix would be quicker.
    """
    n, firsts = X.shape[0], first_copies(X, n_threads)
    is_first = firsts == np.arange(n)
    distinct, copies = np.flatnonzero(is_first), np.flatnonzero(~is_first)
    if refuse_ties and len(copies):
        raise TieError
    merges = np.zeros((n - 1, 4))
    merges[: len(copies), 0], merges[: len(copies), 1] = firsts[copies], copies
    totals = np.bincount(firsts, weights, n).astype(np.float64)
    if len(distinct) == 1:
        return as_linkage(merges, method)
    if not is_sparse(X) and has_plain_scale(X) and suits_index(X, distinct, method):
        points = X.take(distinct, axis=0).astype(np.float64, copy=False)
        found, tied = spatial_ward(points, totals[distinct], n_threads)
        if refuse_ties and tied:
            raise TieError
        if refuse_ties:
            TieWatch().compare_heights(found[:, 2])
        if len(copies):
            found[:, :2] = distinct[found[:, :2].astype(np.int64)]
    else:
        found = screen_merges(
            X, distinct, totals, method, metric, n_threads, client, refuse_ties=refuse_ties
        )
    if not (finite := np.isfinite(found[:, 2])).all():
        row = int(found[finite.argmin(), 0])
        raise ValueError(
            f"{method} linkage overflowed, in the cluster of row {row}: scale the input down"
        )
    merges[len(copies) :] = found
    return as_linkage(merges, method)

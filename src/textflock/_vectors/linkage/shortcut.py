"""When `linkage` of observations can do without a matrix, and when it has to."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numpy.typing import NDArray

from textflock._core.checks.ram import fits_when_idle
from textflock._kernels.arrays import Floats
from textflock._vectors.linkage.merging import warn_as_scipy
from textflock._vectors.linkage.observations import VECTOR_METRICS
from textflock._vectors.linkage.reducible import REDUCIBLE, reducible_tree
from textflock._vectors.linkage.single import search_edges
from textflock._vectors.linkage.spanning import tree_of_edges
from textflock._vectors.linkage.ties import MatrixWantedError
from textflock._vectors.linkage.vector import linkage_vector
from textflock._vectors.pairwise.condensed import own_metric
from textflock._vectors.pairwise.matrix import contiguous_rows

_FEWEST_POINTS = 5000  # under this a matrix is quick, and its heights have SciPy's last bits too


def tree_of_observations(
    X: NDArray[Any],
    method: Any,
    metric: Any,
    by_matrix: Callable[[], Floats],
    n_bytes: int,
    n_threads: int,
) -> Floats:
    """`by_matrix` takes `n_bytes`. It comes last, so free memory has no say where nothing ties."""
    possible = method == "single" or (method != "weighted" and metric in VECTOR_METRICS)
    if possible and not fits_when_idle(n_bytes):
        return linkage_vector(X, method, metric, n_jobs=n_threads)
    if (tree := _scipys_tree(X, method, metric, n_threads)) is not None:
        return tree
    try:
        return by_matrix()
    except MemoryError:
        if not possible:
            raise
    if method != "single":
        warn_as_scipy(
            f"too little memory is free for the matrix of {len(X):,} points, so merges that tie "
            "may come in another order than SciPy's. The tree is still exact. linkage_vector "
            "gives it whatever memory is free"
        )
    return linkage_vector(X, method, metric, n_jobs=n_threads)


def _scipys_tree(X: NDArray[Any], method: Any, metric: Any, n_threads: int) -> Floats | None:
    """None if a matrix is quicker, or is needed to break a tie as SciPy does."""
    if len(X) < _FEWEST_POINTS or metric not in VECTOR_METRICS:
        return None
    if (ours := own_metric(X, metric)) is None:
        return None
    if method == "single":
        edges = search_edges(X, ours, n_threads, None)
        return None if edges is None else tree_of_edges(*edges)
    if method in REDUCIBLE:
        with suppress(MatrixWantedError):
            rows = contiguous_rows(X)
            return reducible_tree(rows, method, metric, None, n_threads, refuse_ties=True)
    return None

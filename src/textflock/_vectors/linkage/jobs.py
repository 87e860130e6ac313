"""What a tree is asked of, once `linkage`, `linkage_vector` or the estimator has checked it."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textflock._core.execution.threads import thread_count
from textflock._kernels.arrays import Floats
from textflock._vectors.linkage.merging import EUCLIDEAN_METHODS
from textflock._vectors.neighbours.approximation import Approximation
from textflock._vectors.pairwise.condensed import SCIKIT_LEARNS_ALONE
from textflock._vectors.pairwise.rows import Rows


class TreeJob(NamedTuple):
    X: Any  # rows from `as_rows`, or distances if `metric` is "precomputed"
    method: str
    metric: Any
    n_jobs: int | None
    weights: Floats | None = None
    scipys_ties: bool = True  # for which a matrix is built, if need be
    stored: np.dtype[Any] = np.dtype(np.float64)  # the type of that matrix
    expendable: bool = False  # the distances may be overwritten
    ordered: bool = False  # the leaves, as by `optimal_ordering`
    prims_children: bool = False  # see `finish_single`
    metric_arguments: dict[str, Any] | None = None
    client: Any = None
    quiet: bool = False  # without warnings that the peer would not give
    approximation: Approximation | None = None

    @property
    def n_threads(self) -> int:
        """Only on demand: counting the cores would be a tenth of a small tree's time."""
        return thread_count(self.n_jobs)


def instead_of(metric: object) -> str:
    """What to do about a metric that Ward, centroid and median linkage cannot take."""
    if metric == "cosine":
        return (
            'To cluster by angle, call linkage_vector(X, "ward", "cosine"), or scale the rows to '
            'length 1 with sklearn.preprocessing.normalize, and use metric="euclidean"'
        )
    return 'Use metric="euclidean", or average linkage'


def check_observations(points: Rows, method: str, metric: object) -> None:
    if method in EUCLIDEAN_METHODS and metric != "euclidean":
        raise ValueError(
            f"`method={method}` requires the distance metric to be Euclidean. {instead_of(metric)}"
        )
    if metric in SCIKIT_LEARNS_ALONE:
        raise ValueError(
            f"SciPy has no metric {metric!r}: give `linkage` the result of scikit-learn's "
            'pairwise_distances, with metric="precomputed"'
        )
    if points.ndim != 2 or points.shape[0] < 2:
        raise ValueError(
            f"observations must be the rows of a matrix, and at least two: got shape {points.shape}"
        )


def warn_as_scipy(message: str, stacklevel: int = 5) -> None:
    from scipy.cluster.hierarchy import ClusterWarning

    warnings.warn(message, ClusterWarning, stacklevel=stacklevel)


def warn_of_ties(n: int) -> None:
    """The only way in which the RAM that is free just now can change a tree."""
    warn_as_scipy(
        f"too little memory is free for a matrix of {n:,} points, so merges that tie may come in "
        "another order than they would with one. The tree is still exact"
    )


def looks_like_distances(points: NDArray[Any]) -> bool:
    return bool(
        points.shape[0] == points.shape[1]
        and np.allclose(points.diagonal(), 0)
        and points.min() >= 0
        and np.allclose(points, points.T)
    )


def warn_if_distances(points: NDArray[Any], stacklevel: int = 4) -> None:
    if looks_like_distances(points):
        warn_as_scipy(
            "The symmetric non-negative hollow observation matrix looks suspiciously like an "
            'uncondensed distance matrix. If it is one, pass metric="precomputed"',
            stacklevel,
        )

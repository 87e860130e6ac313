"""scikit-learn's AgglomerativeClustering: checks the arguments, and cuts the tree as it does."""

from collections.abc import Callable
from heapq import heappush, heappushpop
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_memory, validate_data

from textflock._core.checks.arguments import Whole, one_of, real_number, whole_number
from textflock._core.checks.arrays import (
    MatrixLike,
    is_sparse,
    plain_doubles,
    row_weights,
    stack_rows,
)
from textflock._core.execution.threads import thread_count
from textflock._core.public import public
from textflock._kernels.arrays import Int64s, Labels
from textflock._kernels.merge_trees import label_groups
from textflock._vectors.linkage.connected import check_graph
from textflock._vectors.linkage.fitting import fit_merges
from textflock._vectors.linkage.jobs import instead_of
from textflock._vectors.pairwise.checks import require_distances
from textflock._vectors.pairwise.condensed import MetricLike, check_metric, scipy_metric
from textflock._vectors.pairwise.rows import (
    Rows,
    as_rows,
    require_defined,
)

EstimatorLinkage = Literal["ward", "complete", "average", "single"]


@public
class AgglomerativeClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """scikit-learn's estimator, which here also takes sparse rows, weights and Ward on distances.

    Parameters
    ----------
    n_clusters : the number of clusters, or None if `distance_threshold` is given.
    metric : a name that SciPy or scikit-learn knows, "precomputed", or a function. The function
        gets all of `X` and returns square distances, but under `connectivity` it gets two rows.
    memory : a folder or a `joblib.Memory`, in which trees are kept for the next fit.
    connectivity : a square matrix, or a function of `X` that returns one. Clusters may merge only
        if an entry between them is not 0.
    compute_full_tree : if False, merging under `connectivity` stops at `n_clusters`. "auto" stops
        there if that is at least 100, and at least 2% of the rows.
    linkage : "ward", "complete", "average" or "single". Ward needs Euclidean distances.
    distance_threshold : clusters this far apart, or further, do not merge.
    compute_distances : whether to keep `distances_` when there is no `distance_threshold`.
    n_jobs : the most threads to use. The result does not depend on it.

    Attributes
    ----------
    labels_ : each row's cluster.
    n_clusters_ : the number of clusters.
    children_ : the two nodes of each merge. The rows are nodes 0 to n - 1, and merge i is n + i.
    distances_ : the height of each merge.
    n_leaves_ : the number of rows.
    n_connected_components_ : the number of pieces that `connectivity` was in.
    """

    def __init__(
        self,
        n_clusters: Whole | None = 2,
        *,
        metric: MetricLike = "euclidean",
        memory: Any = None,
        connectivity: MatrixLike | Callable[[Any], MatrixLike] | None = None,
        compute_full_tree: bool | Literal["auto"] = "auto",
        linkage: EstimatorLinkage = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances
        self.n_jobs = n_jobs

    def fit(self, X: MatrixLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Clusters the rows of `X`: dense, sparse, or a square matrix of distances.

        A weight counts as that many copies of its row. A row of weight 0 shapes nothing, and joins
        its nearest weighted row at height 0.
        """
        metric = self._check_parameters()
        return self._fit_rows(
            self._check_rows(self._validate(X, ensure_min_samples=2)), metric, sample_weight
        )

    def _fit_rows(self, rows: Rows, metric: MetricLike, sample_weight: ArrayLike | None) -> Self:
        n, n_threads = rows.shape[0], thread_count(self.n_jobs)
        weights = row_weights(sample_weight, n, allow_zero=True)
        k = 1 if self.n_clusters is None else int(self.n_clusters)
        if k > n:
            raise ValueError(f"Cannot extract more clusters than samples: {k} from {n} rows")
        graph, whole = None, True
        if (given := self.connectivity) is not None:
            graph = check_graph(given(rows) if callable(given) else given, n)
            auto = self.compute_full_tree == "auto"
            whole = k < max(100, 0.02 * n) if auto else bool(self.compute_full_tree)

        children, heights, self.n_connected_components_ = check_memory(self.memory).cache(
            fit_merges
        )(rows, str(self.linkage), metric, weights, graph, 1 if whole else k, n_threads)
        self.children_, self.n_leaves_ = children, n
        self.__dict__.pop("distances_", None)
        if self.compute_distances or self.distance_threshold is not None:
            self.distances_ = heights
        if self.distance_threshold is not None:
            k += int(np.count_nonzero(heights >= self.distance_threshold))
        self.n_clusters_, self.labels_ = k, _labels(children, n, k, whole)
        return self

    def _check_parameters(self) -> MetricLike:
        """Returns the metric, under SciPy's name."""
        one_of("linkage", self.linkage, get_args(EstimatorLinkage))
        if not _is_flag(self.compute_distances):
            raise ValueError(f"compute_distances must be a bool, not {self.compute_distances!r}")
        if not (_is_flag(full := self.compute_full_tree) or full == "auto"):
            raise ValueError(f'compute_full_tree must be "auto" or a bool, not {full!r}')
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError(
                "Exactly one of n_clusters and distance_threshold has to be set: "
                "pass None for the other"
            )
        if self.n_clusters is not None:
            whole_number("n_clusters", self.n_clusters, 1)
        else:
            real_number("distance_threshold", self.distance_threshold, 0)
            if not full:
                raise ValueError("compute_full_tree must be True if distance_threshold is set")
        metric: MetricLike = scipy_metric(self.metric)
        check_metric(metric)
        if self.linkage == "ward" and metric not in ("euclidean", "precomputed"):
            raise ValueError(
                f"Ward can only work with euclidean distances, not with metric={self.metric!r}. "
                + instead_of(metric)
            )
        return metric

    def _validate(self, X: Any, **demands: Any) -> Rows:
        rows = as_rows(X) if is_sparse(X) else stack_rows(X)
        sparse = self.metric != "precomputed"
        return plain_doubles(
            validate_data(self, rows, accept_sparse=sparse, ensure_all_finite=False, **demands)
        )

    def _check_rows(self, rows: Rows) -> Rows:
        stored = self.metric == "precomputed"
        require_defined(rows, self.metric)
        if stored and rows.shape[0] != rows.shape[1]:
            raise ValueError(f"Distance matrix should be square, got matrix of shape {rows.shape}")
        if stored and self.linkage == "ward":  # the others take whatever scikit-learn takes
            require_distances(rows)
        return rows

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        tags.input_tags.sparse = not tags.input_tags.pairwise
        tags.input_tags.positive_only = tags.input_tags.pairwise and self.linkage == "ward"
        return tags


def _is_flag(value: object) -> bool:
    return isinstance(value, bool | np.bool_)


def _labels(children: Int64s, n: int, k: int, whole: bool) -> Labels:
    """The clusters after n - k merges, under scikit-learn's numbers.

    Those are the clusters' places in a heap of the nodes of a whole tree, as it is undone from the
    root. If the tree was stopped early, they follow the order of the nodes.
    """
    work = np.empty((2, 2 * n), np.int64)
    label_groups(children, np.ones(2 * n, np.int64), n - k, 1, work, np.empty(n, np.int64))
    roots = work[0, :n]  # the node of each row's cluster
    if not whole:
        return np.unique(roots, return_inverse=True)[1]
    heap = [2 - 2 * n]  # negated, so that the latest node is first
    for left, right in children[n - k :][::-1].tolist():
        heappush(heap, -left)
        heappushpop(heap, -right)
    numbers = np.empty(2 * n, np.int64)
    numbers[np.negative(heap)] = np.arange(k)
    return numbers[roots]

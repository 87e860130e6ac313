"""scikit-learn's HDBSCAN, on our search for neighbours."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.cluster import HDBSCAN as PlainHDBSCAN
from sklearn.metrics import DistanceMetric
from sklearn.neighbors import BallTree, KDTree
from sklearn.utils.validation import check_is_fitted, validate_data

from textflock._core.checks.arguments import Seed
from textflock._core.checks.arrays import MatrixLike, is_sparse, plain_doubles, stack_rows
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.cluster import Scheduler, connect
from textflock._core.execution.threads import spans, stop_if_cancelled, thread_count
from textflock._core.public import public
from textflock._kernels.arrays import Floats, Labels, members_of
from textflock._migrations.vectors import upgrade_hdbscan_pickle
from textflock._vectors.density.selection import DenseRegions, select_regions
from textflock._vectors.density.spanning import reach_tree
from textflock._vectors.linkage.single import link_in_order_met
from textflock._vectors.neighbours.approximation import USUAL_RECALL, Approximation
from textflock._vectors.neighbours.estimators import SharedClient, scipy_terms
from textflock._vectors.neighbours.searches import open_search
from textflock._vectors.pairwise.checks import require_distances
from textflock._vectors.pairwise.chosen import distances_between
from textflock._vectors.pairwise.condensed import MetricLike
from textflock._vectors.pairwise.matrix import STORED_TYPES
from textflock._vectors.pairwise.points import largest_magnitude
from textflock._vectors.pairwise.reductions import VECTOR_METRICS
from textflock._vectors.pairwise.rows import Rows, as_rows, dense

_TREE = np.dtype(
    [("left_node", np.intp), ("right_node", np.intp), ("value", float), ("cluster_size", np.intp)]
)
_INFINITE, _MISSING = -2, -3


@public
class HDBSCAN(SharedClient, PlainHDBSCAN):  # type: ignore[misc]
    """scikit-learn's estimator, with its parameters and results, in linear memory.

    It adds `predict`, and `client` for Dask. `n_jobs=None` means every core. The input is never
    changed, whatever `copy` is. `algorithm` and `leaf_size` are checked, but choose nothing.
    `exact`, `recall` and `random_state` are those of `nearest_neighbors`. `predict` is exact.

    Attributes
    ----------
    labels_ : each row's cluster. -1 is noise, -2 a row with infinity, and -3 one with NaN.
    probabilities_ : from 0 to 1, how firmly each row belongs to its cluster.
    centroids_, medoids_ : a row for each cluster, if `store_centers` asks for them.
    recall_ : the share of a sample's true neighbours that the search found. 1 if it was exact.
    """

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: int | None = None,
        cluster_selection_epsilon: float = 0.0,
        max_cluster_size: int | None = None,
        metric: MetricLike = "euclidean",
        metric_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        algorithm: Literal["auto", "brute", "kd_tree", "ball_tree"] = "auto",
        leaf_size: int = 40,
        n_jobs: int | None = None,
        cluster_selection_method: Literal["eom", "leaf"] = "eom",
        allow_single_cluster: bool = False,
        store_centers: Literal["centroid", "medoid", "both"] | None = None,
        copy: bool = True,
        *,
        exact: bool = True,
        recall: float = USUAL_RECALL,
        random_state: Seed = 0,
        client: Scheduler = None,
    ) -> None:
        given = dict(locals())
        super().__init__(**{name: given[name] for name in PlainHDBSCAN._get_param_names()})
        self.exact, self.recall, self.random_state = exact, recall, random_state
        self.client = client

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(upgrade_hdbscan_pickle(state))

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Clusters the rows of `X`: dense, sparse, or a square matrix of distances."""
        self._validate_params()
        approximation = Approximation.of(self.exact, self.recall, self.random_state)
        for stale in ("centroids_", "medoids_", "_fitted"):
            self.__dict__.pop(stale, None)
        rows = self._check_rows(X, reset=True)
        if self._is_left_to_scikit_learn(rows):
            plain = {name: getattr(self, name) for name in PlainHDBSCAN._get_param_names()}
            self.__dict__.update(vars(PlainHDBSCAN(**plain).fit(rows.copy())), recall_=1.0)
            return self
        labels = _flaws(rows)
        usable = np.flatnonzero(labels == 0)
        points = rows if len(usable) == len(labels) else rows[usable]
        min_samples = self.min_cluster_size if self.min_samples is None else self.min_samples
        if len(usable) < 2:
            raise ValueError(f"HDBSCAN needs two finite rows or more, but n_samples={len(usable)}")
        if min_samples > len(usable):
            raise ValueError(
                f"min_samples ({min_samples}) must be at most the number of rows, {len(usable)}"
            )
        metric, arguments = scipy_terms(self.metric, self.metric_params)
        # Where scikit-learn builds a matrix, it divides the core distances by alpha too.
        by_matrix = self.algorithm == "brute" or is_sparse(rows)
        by_matrix |= self.metric not in {*KDTree.valid_metrics, *BallTree.valid_metrics}
        alpha, shrinking = (1, self.alpha) if by_matrix else (self.alpha, 1)
        with connect(self.client) as client:
            means = thread_count(self.n_jobs), client
            search = open_search(points, metric, *means, None, arguments, None, approximation)
            edges, cores = reach_tree(search, min_samples, alpha, by_matrix)
        self.recall_ = 1.0 if approximation is None else approximation.reached
        if approximation is not None:
            approximation.announce("HDBSCAN")
        edges[:, 2] /= shrinking
        # Its sort is not stable, and the order of ties can decide where a row on a border goes.
        tree = link_in_order_met(edges[np.argsort(edges[:, 2])])
        regions = select_regions(
            tree,
            self.min_cluster_size,
            self.max_cluster_size or np.inf,
            self.cluster_selection_method == "leaf",
            self.cluster_selection_epsilon,
            self.allow_single_cluster,
        )
        self.labels_, self.probabilities_ = labels, np.where(labels == _MISSING, np.nan, 0)
        labels[usable] = regions.labels
        self.probabilities_[usable] = regions.strengths(regions.labels, regions.exits)
        self._single_linkage_tree_ = _with_all_rows(tree, usable, len(labels))
        if metric != "precomputed":
            self._fitted = {"rows": points, "cores": cores, "regions": tuple(regions)}
            self._fitted |= {"min_samples": min_samples, "alphas": (alpha, shrinking)}
            self._fitted |= {"metric": metric, "arguments": arguments}
        if self.store_centers:
            self._store_centres(points, regions.labels, self.probabilities_[usable])
        return self

    def predict(self, X: MatrixLike) -> Labels:
        """The cluster of each new row, or -1. The clusters stay as they are.

        A row goes with the fitted row that it reaches most easily, among its 2 `min_samples`
        nearest, if it lies as thickly as that cluster's rows must. A fitted row gets the
        label of its first copy.
        """
        check_is_fitted(self, "labels_")
        if not hasattr(self, "_fitted"):
            raise ValueError(f"predict needs vectors to measure, not metric={self.metric!r}")
        rows, fitted = self._check_rows(X, reset=False), self._fitted
        labels, regions = _flaws(rows), DenseRegions(*fitted["regions"])
        if not len(usable := np.flatnonzero(labels == 0)):
            return labels
        min_samples, (alpha, shrinking) = fitted["min_samples"], fitted["alphas"]
        with connect(self.client) as client:
            queries = rows if len(usable) == len(labels) else rows[usable]
            means = thread_count(self.n_jobs), client
            search = open_search(
                fitted["rows"], fitted["metric"], *means, queries, fitted["arguments"]
            )
            distances, near = search.nearest(min(2 * min_samples, search.n))
        own = distances[:, min_samples - 2, None] if min_samples > 1 else 0
        reaches = np.maximum(np.maximum(distances / alpha, fitted["cores"][near]), own) / shrinking
        is_fitted = distances[:, 0] == 0
        best = np.arange(len(near)), np.where(is_fitted, 0, reaches.argmin(axis=1))
        found = regions.labels[near[best]]
        with np.errstate(divide="ignore"):
            is_thick = 1 / reaches[best] >= np.append(regions.lows, 0)[found]
        labels[usable] = np.where(is_thick | is_fitted, found, -1)
        return labels

    def _check_rows(self, X: Any, reset: bool) -> Rows:
        in_place = self.metric in VECTOR_METRICS and not is_sparse(X)
        rows = validate_data(
            self,
            X if is_sparse(X) else stack_rows(X),
            accept_sparse="csr",
            dtype=[np.dtype(kind) for kind in (STORED_TYPES if in_place else "df")],
            ensure_all_finite=False,
            reset=reset,
        )
        return (
            as_rows(rows) if is_sparse(X) and self.metric != "precomputed" else plain_doubles(rows)
        )

    def _is_left_to_scikit_learn(self, rows: Rows) -> bool:
        """Graphs and missing distances are, and so is all that it refuses, for its messages."""
        trees = {"kd_tree": KDTree, "ball_tree": BallTree}
        tree = trees.get(self.algorithm)
        if tree and (is_sparse(rows) or self.metric not in tree.valid_metrics):
            return True
        if self.metric != "precomputed":
            return isinstance(self.metric, DistanceMetric) or self.metric == "pyfunc"
        if is_sparse(rows) or self.store_centers:
            return True
        try:
            require_distances(rows)
        except ValueError:
            return True
        return False

    def _store_centres(self, points: Rows, labels: Labels, strengths: Floats) -> None:
        groups, shape = members_of(labels + 1)[1:], (labels.max() + 1, points.shape[1])
        if self.store_centers != "medoid":
            means = [strengths[rows] @ points[rows] / strengths[rows].sum() for rows in groups]
            self.centroids_ = np.array(means, float).reshape(shape)
        if self.store_centers != "centroid":
            between = distances_between(points, self._fitted["metric"], **self._fitted["arguments"])
            medoids = []
            for rows in groups:
                totals = np.empty(len(rows))
                for start, stop in spans(len(rows), 1 + (1 << 21) // len(rows)):
                    stop_if_cancelled()
                    with serial_blas():
                        block = between(rows[start:stop], rows)
                    totals[start:stop] = (block * strengths[rows]).sum(axis=1)
                medoids.append(rows[totals.argmin()])
            self.medoids_ = dense(points[np.array(medoids, int)]).astype(float)


def _flaws(rows: Rows) -> Labels:
    """0 for each finite row, and otherwise its label."""
    labels = np.zeros(rows.shape[0], np.int64)
    if not np.isfinite(largest_magnitude(values := rows.data if is_sparse(rows) else rows)):
        for label, is_bad in ((_INFINITE, np.isinf), (_MISSING, np.isnan)):
            bad = is_bad(values)
            labels[rows.tocoo().row[bad] if is_sparse(rows) else bad.any(axis=1)] = label
    return labels


def _with_all_rows(tree: Floats, usable: Labels, n: int) -> Any:
    """In the form that `dbscan_clustering` reads. The other rows join last, infinitely far off."""
    m, out = len(usable), np.empty(n - 1, _TREE)
    nodes = np.append(usable, n + np.arange(m - 1))[tree[:, :2].astype(np.intp)]
    others = np.setdiff1d(np.arange(n), usable, assume_unique=True) if m < n else usable[:0]
    out["left_node"] = np.append(nodes[:, 0], others)
    out["right_node"] = np.append(nodes[:, 1], np.arange(n + m - 2, 2 * n - 2))
    out["value"] = np.append(tree[:, 2], np.full(n - m, np.inf))
    out["cluster_size"] = np.append(tree[:, 3], np.arange(m + 1, n + 1))
    return out

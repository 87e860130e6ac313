"""What our scikit-learn clusterers share."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.metrics import pairwise_distances_chunked
from sklearn.utils.validation import check_is_fitted

from textflock._core.checks.arguments import Seed, generator
from textflock._core.checks.arrays import MatrixLike, is_sparse
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import thread_count
from textflock._kernels.arrays import Labels, Reals
from textflock._texts.estimator import TextEstimator
from textflock._texts.methods.numbering import cluster_count
from textflock._vectors.pairwise.rows import (
    Rows,
    check_rows,
    dense,
    for_scikit_learn,
    membership,
    unit_rows,
)


class Clusterer(ClusterMixin, TextEstimator):  # type: ignore[misc]
    labels_: Labels
    metric: Any
    n_clusters: Any
    n_jobs: int | None
    random_state: Seed

    def predict(self, X: MatrixLike) -> Labels:
        """For each new row, the cluster whose fitted rows are nearest to it on average.

        With metric="precomputed", `X` holds each new row's distances to the fitted rows.
        """
        return np.asarray(self._mean_distances(self._new_rows(X)).argmin(axis=1), np.int64)

    def score(self, X: MatrixLike, y: object = None) -> float:
        """The mean silhouette of new rows, each in the nearest cluster; 0 for one cluster."""
        distances = self._mean_distances(self._new_rows(X))
        if distances.shape[1] < 2:
            return 0.0
        own, next_best = np.partition(np.maximum(distances, 0), 1, axis=1)[:, :2].T
        return float(np.mean((next_best - own) / np.where(next_best > 0, next_best, 1)))

    def _new_rows(self, X: MatrixLike) -> Rows:
        check_is_fitted(self)
        return check_rows(X, self.metric, self, reset=False)

    def _mean_distances(self, rows: Rows) -> Reals:
        """From each of `rows` to each cluster."""
        sizes = np.bincount(self.labels_)
        means = membership(self.labels_, len(sizes), 1 / sizes[self.labels_]).T
        if self.metric == "precomputed":
            return np.asarray(rows @ means)
        if self.rows_ is None:
            raise ValueError("this estimator holds no rows to predict by: fit again")
        if self.metric == "cosine":  # whose mean is one product with the mean of the unit rows
            with serial_blas():
                cosines = dense(unit_rows(rows) @ (means.T @ unit_rows(self.rows_)).T)
            return np.asarray(1 - cosines)
        both = (for_scikit_learn(X) if is_sparse(X) else X for X in (rows, self.rows_))
        blocks = pairwise_distances_chunked(
            *both, reduce_func=lambda block, _: block @ means, metric=self.metric, working_memory=64
        )
        return np.concatenate(list(blocks))

    def _finish(self, rows: Rows) -> Self:
        """Ends a fit, keeping what `predict` needs."""
        self.rows_ = None if self.metric == "precomputed" else rows
        return self

    def _check_input(self, X: MatrixLike) -> tuple[Rows, int, np.random.Generator, int]:
        """The rows, k, a generator and the number of threads."""
        rng, n_threads = generator(self.random_state), thread_count(self.n_jobs)
        rows = check_rows(X, self.metric, self)
        return rows, cluster_count(self.n_clusters, rows.shape[0]), rng, n_threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags

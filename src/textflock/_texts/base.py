"""What our scikit-learn clusterers share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin

from textflock._execution.threads import thread_count
from textflock._kernels.arrays import Labels
from textflock._pairwise.rows import Rows, checked_rows
from textflock._validation.arguments import Seed, generator, whole_number
from textflock._validation.arrays import MatrixLike


class Clusterer(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    metric: str
    n_clusters: Any
    n_jobs: int | None
    random_state: Seed

    def _checked(self, X: MatrixLike) -> tuple[Rows, int, np.random.Generator, int]:
        """The rows, k, a generator and the number of threads."""
        rng, n_threads = generator(self.random_state), thread_count(self.n_jobs)
        rows = checked_rows(X, self.metric, self)
        return rows, cluster_count(self.n_clusters, rows.shape[0]), rng, n_threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags


def cluster_count(n_clusters: object, n_rows: int) -> int:
    k = whole_number("n_clusters", n_clusters, 1)
    if k > n_rows:
        raise ValueError(f"n_clusters={k} is more than there are to cluster (n_samples={n_rows})")
    return k


def by_size(labels: Labels) -> Labels:
    """A new number for each cluster: 0 for the largest, and so on."""
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable")).astype(np.int64)

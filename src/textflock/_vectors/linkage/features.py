"""scikit-learn's FeatureAgglomeration: clusters the columns, and pools each cluster into one."""

from collections.abc import Callable
from typing import Any, Literal, NoReturn, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from textflock._core.checks.arguments import Whole
from textflock._core.checks.arrays import MatrixLike, is_sparse
from textflock._core.execution.threads import run_tasks, spans, thread_count
from textflock._core.public import public
from textflock._kernels.arrays import members_of
from textflock._vectors.linkage.estimator import AgglomerativeClustering, EstimatorLinkage
from textflock._vectors.pairwise.condensed import MetricLike
from textflock._vectors.pairwise.rows import (
    as_rows,
    dense,
    densify,
    membership,
    nonzero_rows,
    require_defined,
)

_VALUES_A_TASK = 1 << 16


@public
class FeatureAgglomeration(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    AgglomerativeClustering,
):
    """`AgglomerativeClustering` of the columns, with its parameters and attributes.

    `pooling_func(columns, axis=1)` turns the columns of one cluster into one.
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
        pooling_func: Callable[..., Any] = np.mean,
        distance_threshold: float | None = None,
        compute_distances: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        given, names = dict(locals()), AgglomerativeClustering._get_param_names()
        super().__init__(**{name: given[name] for name in names})
        self.pooling_func = pooling_func

    def fit(self, X: MatrixLike, y: object = None) -> Self:  # type: ignore[override]
        """Clusters the columns of `X`: dense, sparse, or a square matrix of their distances."""
        metric = self._check_parameters()
        if not callable(self.pooling_func):
            raise ValueError(f"pooling_func must be a function, not {self.pooling_func!r}")
        rows = self._validate(X, ensure_min_features=2)
        require_defined(rows)
        if metric == "cosine" and not (filled := nonzero_rows(rows.T)).all():
            raise ValueError(f"column {filled.argmin()} is all zeros, and so has no cosine")
        self._fit_rows(self._check_rows(as_rows(rows.T)), metric, None)
        self._n_features_out = self.n_clusters_
        return self

    def transform(self, X: MatrixLike) -> NDArray[Any]:
        """A dense column for each cluster."""
        check_is_fitted(self)
        rows, labels = self._validate(X, reset=False), self.labels_
        require_defined(rows)
        if self.pooling_func is not np.mean:
            columns = (densify(rows[:, chosen], "pooling_func") for chosen in members_of(labels))
            return np.array([self.pooling_func(some, axis=1) for some in columns]).T
        summing, sizes = membership(labels, self.n_clusters_).tocsr(), np.bincount(labels)
        if is_sparse(rows):
            return np.asarray(dense(rows @ summing.T) / sizes)
        means = np.empty((len(rows), len(sizes)))

        def pool(span: tuple[int, int]) -> None:
            block = rows[slice(*span)].T.astype(np.float64, order="C")
            np.divide((summing @ block).T, sizes, out=means[slice(*span)])

        parts = spans(len(rows), max(8, _VALUES_A_TASK // len(labels)))
        run_tasks(pool, parts, thread_count(self.n_jobs))
        return means

    def inverse_transform(self, X: MatrixLike) -> NDArray[Any]:
        """Gives each of the original columns the values of its cluster."""
        check_is_fitted(self)
        pooled = dense(X)
        if pooled.shape[-1:] != (self.n_clusters_,):
            raise ValueError(
                f"X must have a column for each of the {self.n_clusters_} clusters, "
                f"not shape {pooled.shape}"
            )
        # Whole columns are copied, so they lie in a row each, as they do in scikit-learn's result.
        columns, labels = np.ascontiguousarray(pooled.T), self.labels_
        out = np.empty((len(labels), *columns.shape[1:]), columns.dtype)
        run_tasks(
            lambda span: columns.take(labels[slice(*span)], 0, out[slice(*span)], "clip"),
            spans(len(labels), 1 + 8 * _VALUES_A_TASK // max(1, columns[0].size)),
            thread_count(self.n_jobs),
        )
        return out.T

    @property
    def fit_predict(self) -> NoReturn:
        """There is none, since the labels are those of columns."""
        raise AttributeError("FeatureAgglomeration labels columns: use fit, and then labels_")

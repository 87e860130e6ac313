"""Stand-ins for scikit-learn. An estimator stays its own, and gets what ours has fitted."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._accelerate.arguments import plain_numbers, require_named
from textflock._accelerate.passing import pass_on_if
from textflock._core.checks.arrays import is_sparse
from textflock._vectors.pairwise.chosen import FITTED_METRICS
from textflock._vectors.silhouette.scores import silhouette_samples

_NOT_ITS = "scikit-learn does not take such input"


def _fit_as(ours: Any, estimator: Any, X: Any, *private: str) -> Any:
    """`private` are the other attributes that its own methods read."""
    estimator._validate_params()
    require_named(estimator.metric)
    if not is_sparse(X):
        plain_numbers(X)
    names = [name for name in ours().get_params(deep=False) if hasattr(estimator, name)]
    fitted = vars(ours(**{name: getattr(estimator, name) for name in names}).fit(X))
    vars(estimator).pop("feature_names_in_", None)
    vars(estimator).update(
        {name: value for name, value in fitted.items() if name.endswith("_") or name in private}
    )
    return estimator


def _check_agglomerative(estimator: Any, X: Any) -> None:
    from sklearn.cluster import AgglomerativeClustering

    is_changed = getattr(type(estimator), "_fit", None) is not getattr(
        AgglomerativeClustering, "_fit", None
    )
    pass_on_if(is_changed, "a subclass fits in its own way")
    pass_on_if(estimator.memory is not None, "it keeps its trees in `memory`")
    pass_on_if(estimator.linkage == "single" and estimator.metric in FITTED_METRICS, _NOT_ITS)
    is_ward = estimator.linkage == "ward"
    pass_on_if(is_sparse(X) or (is_ward and estimator.metric not in ("euclidean", "l2")), _NOT_ITS)


def _fit_agglomerative(self: Any, X: Any, y: Any = None) -> Any:
    from textflock._vectors.linkage.estimator import AgglomerativeClustering

    _check_agglomerative(self, X)
    return _fit_as(AgglomerativeClustering, self, X)


def _fit_features(self: Any, X: Any, y: Any = None) -> Any:
    from textflock._vectors.linkage.features import FeatureAgglomeration

    _check_agglomerative(self, X)
    return _fit_as(FeatureAgglomeration, self, X, "_n_features_out")


def _fit_hdbscan(self: Any, X: Any, y: Any = None) -> Any:
    from sklearn.cluster import HDBSCAN as PlainHDBSCAN

    from textflock._vectors.density.estimator import HDBSCAN

    pass_on_if(self.metric == "precomputed" and is_sparse(X), "the distances are a sparse graph")
    pass_on_if(self.metric == "precomputed" and self.copy is False, "it is to work in the input")
    has_arguments = (
        self.alpha != 1 or self.metric_params or self.metric in (*FITTED_METRICS, "minkowski", "p")
    )
    pass_on_if(has_arguments, "its ties turn on how it rounds with such parameters")
    if not isinstance(self.copy, bool):  # its default, of which each release warns in its own way
        PlainHDBSCAN(2, algorithm="kd_tree", copy=self.copy).fit([[0.0], [1.0]])
    _fit_as(HDBSCAN, self, X, "_single_linkage_tree_")
    del self.recall_
    if self.labels_.min() < -1:  # its type, where some rows are not finite
        self.labels_ = self.labels_.astype(np.int32)
    return self


def _silhouette_samples(X: Any, labels: Any, *, metric: Any = "euclidean", **kwds: Any) -> Any:
    require_named(metric)
    rows = X if is_sparse(X) else plain_numbers(X)
    pass_on_if(rows.ndim != 2, _NOT_ITS)
    scores: NDArray[Any] = silhouette_samples(rows, labels, metric=metric, **kwds)
    keeps_singles = metric in ("euclidean", "l2", "nan_euclidean", "cosine", "precomputed")
    return scores.astype(np.float32) if keeps_singles and rows.dtype == np.float32 else scores


STAND_INS = {
    "AgglomerativeClustering_fit": _fit_agglomerative,
    "FeatureAgglomeration_fit": _fit_features,
    "HDBSCAN_fit": _fit_hdbscan,
    "silhouette_samples": _silhouette_samples,
}

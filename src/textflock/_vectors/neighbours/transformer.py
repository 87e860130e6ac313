"""scikit-learn's KNeighborsTransformer, on our search for neighbours."""

import math
from functools import cache
from typing import Any, Literal, Self

import numpy as np
from scipy.spatial import cKDTree
from sklearn import config_context
from sklearn.neighbors import KNeighborsTransformer as PlainTransformer
from sklearn.utils.validation import check_is_fitted, validate_data

from textflock._core.checks.arguments import Whole
from textflock._core.checks.arrays import MatrixLike, is_sparse, plain_doubles, stack_rows
from textflock._core.execution.cluster import Scheduler, connect
from textflock._core.execution.threads import thread_count
from textflock._core.public import public
from textflock._kernels.arrays import Floats, Int64s
from textflock._vectors.neighbours.estimators import SharedClient, scipy_terms
from textflock._vectors.neighbours.searches import open_search
from textflock._vectors.pairwise.condensed import MetricLike
from textflock._vectors.pairwise.points import largest_magnitude
from textflock._vectors.pairwise.reductions import REDUCIBLE_METRICS
from textflock._vectors.pairwise.rows import Rows, as_rows, is_plain_matrix

_FEW_FEATURES, _ROWS_A_QUERY = 6, 32
_FEW_QUERIES, _MOST_KEPT = 128, 1 << 20  # SciPy's tree takes one thread, and no Ctrl-C
_KEPT = ("_kept_tree", "_largest")  # for searches, but not in a pickle


@public
class KNeighborsTransformer(SharedClient, PlainTransformer):  # type: ignore[misc]
    """scikit-learn's transformer, with its parameters. Equally near rows come in order of index,
    but when all the fitted rows are asked for, each comes first in its own list.

    In many dimensions each call searches anew, so give it all your rows at once.
    It adds `client` for Dask, and `n_jobs=None` means every core. Metrics that do not reduce to
    the Euclidean are left to scikit-learn, and only for those does `algorithm` choose anything.
    """

    def __init__(
        self,
        *,
        mode: Literal["distance", "connectivity"] = "distance",
        n_neighbors: int = 5,
        algorithm: Literal["auto", "ball_tree", "kd_tree", "brute"] = "auto",
        leaf_size: int = 30,
        metric: MetricLike = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        client: Scheduler = None,
    ) -> None:
        given, names = dict(locals()), PlainTransformer._get_param_names()
        super().__init__(**{name: given[name] for name in names})
        self.client = client

    @classmethod
    @cache
    def _get_param_names(cls) -> Any:
        """Reading them from the signature takes a tenth of a small fit."""
        return super()._get_param_names()

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Keeps the rows of `X`, among which neighbours are found."""
        self._validate_params()
        for name in _KEPT:
            self.__dict__.pop(name, None)
        asked: str = vars(self)["algorithm"]
        power = {"p": self.p} if self.metric == "minkowski" else {}
        self._terms = scipy_terms(self.metric, power | (self.metric_params or {}))
        try:
            if self._terms[0] in REDUCIBLE_METRICS:  # its own tree would go unused
                self.algorithm = "brute"
            with config_context(skip_parameter_validation=True):  # which is done
                super().fit(stack_rows(X))
        finally:
            self.algorithm = asked
        if type(self._fit_X) is np.ndarray and self._fit_X.dtype == np.float64:
            self._largest = largest_magnitude(self._fit_X)
        return self

    def kneighbors(
        self,
        X: MatrixLike | None = None,
        n_neighbors: Whole | None = None,
        return_distance: bool = True,
    ) -> Any:
        """The distances and indices of the nearest fitted rows. Without `X`, each one's others."""
        if not hasattr(self, "n_samples_fit_"):
            check_is_fitted(self, "n_samples_fit_")
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        valid = isinstance(k, int | np.integer) and 0 < k <= self.n_samples_fit_ - (X is None)
        if not valid or self._terms[0] not in REDUCIBLE_METRICS:
            return super().kneighbors(X, n_neighbors, return_distance)
        rows, queries = _as_rows(self._fit_X), None
        if X is not None:
            queries = self._check_queries(stack_rows(X))
            if (found := self._by_kept_tree(rows, queries, int(k))) is not None:
                return found if return_distance else found[1]
        # The fitted rows need each pair only once. Each is then put first in its own list.
        own = bool(queries is not None and k > 1 and _are_equal(rows, queries))
        (metric, arguments), n_threads = self._terms, thread_count(self.n_jobs)
        with connect(self.client) as client:
            asked, largest = None if own else queries, vars(self).get("_largest")
            search = open_search(rows, metric, n_threads, client, asked, arguments, largest)
            distances, indices = search.nearest(int(k) - own)
        if own:
            distances = np.column_stack([np.zeros(search.n), distances])
            indices = np.column_stack([np.arange(search.n), indices])
        return (distances, indices) if return_distance else indices

    def _check_queries(self, X: Any) -> Rows:
        """scikit-learn's checks take longer than a small search, and these rows would pass them."""
        is_plain = (
            not is_sparse(X) and is_plain_matrix(X) and not hasattr(self, "feature_names_in_")
        )
        if is_plain and X.shape[1] == self.n_features_in_ and math.isfinite(largest_magnitude(X)):
            return X
        return _as_rows(validate_data(self, X, accept_sparse="csr", reset=False))

    def _by_kept_tree(self, rows: Rows, queries: Rows, k: int) -> tuple[Floats, Int64s] | None:
        """Few queries among many narrow rows, which would not repay a new search.

        None if the order of some neighbours could turn on rounding, or on a tie. The tree is
        made on the second such call, and given up at the first tie.
        """
        (n, d), is_dense = rows.shape, not is_sparse(rows) and not is_sparse(queries)
        is_few = max(queries.shape[0], k) <= min(_FEW_QUERIES, n // _ROWS_A_QUERY)
        if not (is_few and is_dense and d <= _FEW_FEATURES and self._terms == ("euclidean", {})):
            return None
        if (tree := vars(self).get("_kept_tree")) is None:
            self._kept_tree: Any = n <= _MOST_KEPT  # whether the next call is to make one
        if not tree:
            return None
        if tree is True:
            tree = self._kept_tree = cKDTree(rows, balanced_tree=False)
        distances, indices = map(np.asarray, tree.query(queries, k + 1))
        nearer, further = distances[:, :-1], distances[:, 1:]
        is_clear = (further > nearer * (1 + 1e-12) + 1e-100).all() and further.max() < 1e100
        self._kept_tree = is_clear and tree
        return (nearer.copy(), indices[:, :-1].astype(np.int64)) if is_clear else None

    def __getstate__(self) -> dict[str, Any]:
        return {name: x for name, x in super().__getstate__().items() if name not in _KEPT}


def _as_rows(X: Rows) -> Rows:
    return as_rows(X) if is_sparse(X) else plain_doubles(X)


def _are_equal(X: Rows, other: Rows) -> bool:
    if X.shape != other.shape or is_sparse(X) != is_sparse(other):
        return False
    return not (other != X).nnz if is_sparse(X) else X is other or np.array_equal(X, other)

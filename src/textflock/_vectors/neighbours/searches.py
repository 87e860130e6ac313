"""Rows under a metric, ready to be searched. This is the one place that chooses how.

Every way is exact, so the choice is one of time. Only the screen of bytes can approximate instead.
"""

from functools import partial
from typing import Any

import numpy as np

from textflock._core.checks.arrays import is_sparse
from textflock._core.checks.caching import cached_property
from textflock._kernels.arrays import (
    Floats,
    Int32s,
    Int64s,
)
from textflock._vectors.neighbours.approximation import Approximation
from textflock._vectors.neighbours.cell_scans import open_scanner
from textflock._vectors.neighbours.centres import DenseCentres, SparseCentres
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.neighbours.few_queries import fill_few
from textflock._vectors.neighbours.forecast import Forecast
from textflock._vectors.neighbours.kd_trees import TreeIndex, suits_tree
from textflock._vectors.neighbours.lists import NearLists
from textflock._vectors.neighbours.meetings import hold_meetings
from textflock._vectors.neighbours.plain import PlainScreen, measured_block
from textflock._vectors.neighbours.scaling import ScaledRows, scale_dense, scale_sparse
from textflock._vectors.neighbours.scans import Scanner
from textflock._vectors.neighbours.search import Search
from textflock._vectors.neighbours.tree_search import TreeSearch
from textflock._vectors.pairwise.chosen import Between, distances_between
from textflock._vectors.pairwise.condensed import (
    BOOLEAN_METRICS,
    SCIKIT_LEARNS_ALONE,
    fit_arguments,
)
from textflock._vectors.pairwise.copies import first_copies
from textflock._vectors.pairwise.matrix import stored_rows
from textflock._vectors.pairwise.points import largest_magnitude
from textflock._vectors.pairwise.products import ProductRows
from textflock._vectors.pairwise.reductions import VECTOR_METRICS, reduce_metric
from textflock._vectors.pairwise.rows import Rows, densify, stacked

_FEW_QUERIES = 8  # are measured against all in the time that coding those would take
_FEW_ASKED = 128  # queries in all, which meet every row before its code or its copies are found
_WIDEST_IN_BLOCKS = 1024  # for wider rows, a pair takes longer to measure than to list
_FEW_PRODUCTS = 1 << 24
_PRODUCTS_AN_ENTRY = 32  # dense ones, that take as long as an entry of a sparse row
_FEW_POINTS = 200
_MOST_CROWD = 2000


class _SquareSearch(Search):
    """Values are squared Euclidean distances between scaled rows."""

    def __init__(
        self,
        X: Rows,
        added: Rows,
        n: int,
        metric: str,
        divisor: int,
        n_threads: int,
        client: Any,
        largest: float | None = None,
        approximation: Approximation | None = None,
    ) -> None:
        """`X` holds the first `n` rows, and the queries unless those are `added`."""
        super().__init__(
            n, X.shape[0] - n + (0 if added is None else len(added)), n_threads, client
        )
        self._metric, self._divisor, self._X = metric, divisor, X
        self._approximation = approximation
        rows: ScaledRows
        if is_sparse(X):
            rows, self._scale = scale_sparse(X, metric)
        else:
            rows, added, self._scale = _scale_both(X, added, metric, largest)
        everything = np.arange(self.size)
        self._points = PointClusters(rows, everything, np.ones(self.size), "nearest", added)
        self._points.by_angle = metric == "cosine"
        if isinstance(centres := self._points.centres, SparseCentres) and metric == "cosine":
            centres.squares[:] = 1  # exactly, so that rows which share no feature tie
        if not is_sparse(X) and client is None and X.shape[1] <= _WIDEST_IN_BLOCKS:
            self.blocks = partial(measured_block, self._points)

    @cached_property
    def firsts(self) -> Int64s:  # type: ignore[override]
        if 0 < len(self.queries) <= _FEW_ASKED:
            return np.arange(self.n)
        return first_copies(self._X[: self.n] if len(self.queries) else self._X, self.n_threads)

    @cached_property
    def _index(self) -> TreeIndex | Scanner:
        centres, slots = self._points.centres, self._points.alive
        if isinstance(centres, DenseCentres) and self._X.shape[1] <= 16 and centres.scales.all():
            points = np.concatenate([centres.points, centres.added]) * centres.scales[:, None]
            if suits_tree(points, slots, _MOST_CROWD):
                return TreeIndex(points, slots, self.n_threads)
        return open_scanner(self._points, self.n_threads, self._client, self._approximation)

    def become_exact(self) -> None:
        if isinstance(self._index, Scanner):
            self._index.become_exact()

    @property
    def is_local(self) -> bool:
        return self.size > _FEW_POINTS and isinstance(self._index, TreeIndex)

    def fill(
        self,
        lists: NearLists,
        queries: Int64s,
        targets: Int64s,
        tags: Int32s | None = None,
        floors: Floats | None = None,
    ) -> None:
        self._points.floors, n_pairs = floors, len(queries) * len(targets)
        every_tag = self._own_tags if tags is None else tags
        dense = not is_sparse(self._X)
        width = self._X.shape[1] if dense else _PRODUCTS_AN_ENTRY * self._X.nnz // self.size
        few = n_pairs * (width + 256) <= _FEW_PRODUCTS and (dense or self.size <= _FEW_POINTS)
        few |= dense and min(len(queries), len(targets)) <= _FEW_QUERIES
        few |= dense and 0 < len(self.queries) <= _FEW_ASKED and self._client is None
        few &= "_index" not in vars(self)
        if few and dense and 0 < len(queries) <= min(_FEW_ASKED, len(targets) - 1):
            fill_few(self._points, lists, queries, targets, every_tag, self.n_threads)
        elif few:
            screen = PlainScreen(np.concatenate([queries, targets]), len(queries), every_tag)
            n_threads = self.n_threads if dense and n_pairs * width > 1 << 20 else 1
            hold_meetings(screen, lists, self._points, n_threads, None)
        elif isinstance(self._index, TreeIndex):
            floors = np.zeros(self.size) if floors is None else floors
            self._index.fill(lists, queries, targets, every_tag, floors)
        else:
            self._index.fill(lists, queries, targets, tags)

    def as_distances(self, values: Floats) -> Floats:
        if self._metric == "cosine":
            return np.where(values < 1e-28, 0, np.minimum(values / 2, 2))
        with np.errstate(over="ignore"):
            distances = np.sqrt(values) if self._metric == "euclidean" else values / self._scale
            distances /= self._scale * self._divisor
        if distances.size and distances.max() == np.inf:
            raise ValueError("the distances overflow: scale the input down")
        return np.asarray(distances)

    def stretch(self, factor: float) -> float:
        return factor * factor if self._metric == "euclidean" else factor

    def as_value(self, distance: float) -> float:
        if self._metric == "cosine":
            return 2 * distance * (1 + 1e-12) + 1e-28
        scaled = distance * self._divisor * self._scale
        return scaled * (scaled if self._metric == "euclidean" else self._scale) * (1 + 1e-12)


def _scale_both(
    X: Rows, added: Rows, metric: str, largest: float | None = None
) -> tuple[ProductRows, Rows, float]:
    rows, scale = scale_dense(X, metric, 0 if added is None else largest_magnitude(added), largest)
    if added is None:
        return rows, None, scale
    more = (
        ProductRows.on_sphere(added)
        if metric == "cosine"
        else ProductRows(added, np.ones(len(added)))
    )
    if more.points.dtype != rows.points.dtype and rows.points.itemsize < 4:
        more = more._replace(points=more.points.astype(np.float64, copy=False))
    elif more.points.dtype != rows.points.dtype:
        return _scale_both(np.concatenate([X, added]), None, metric)
    scales = np.concatenate([rows.scales, more.scales * scale])
    return ProductRows(rows.points, scales), more.points, scale


class _BlockSearch(Search):
    """Values are distances, all of which are measured."""

    def __init__(self, between: Between, n: int, *means: Any) -> None:
        super().__init__(n, *means)
        self._between, self.firsts = between, np.arange(n)
        self._forecast = Forecast()
        self.blocks = between if self._client is None else None

    def fill(
        self,
        lists: NearLists,
        queries: Int64s,
        targets: Int64s,
        tags: Int32s | None = None,
        floors: Floats | None = None,
    ) -> None:
        slots, tags = np.concatenate([queries, targets]), self._own_tags if tags is None else tags
        screen = PlainScreen(slots, len(queries), tags, self._between, floors)
        hold_meetings(screen, lists, None, self.n_threads, self._client, forecast=self._forecast)


def open_search(
    X: Rows,
    metric: Any,
    n_threads: int,
    client: Any = None,
    queries: Rows = None,
    arguments: dict[str, Any] | None = None,
    largest: float | None = None,
    approximation: Approximation | None = None,
) -> Search:
    """For finite rows of one width, or "precomputed" distances to the rows of X.

    It saves a pass over X to be told the `largest` magnitude there.
    """
    n, arguments = X.shape[0], arguments or {}
    X = X.astype(np.float64, copy=False) if is_sparse(X) else X
    if metric in VECTOR_METRICS and not arguments and not is_sparse(X):
        X = stored_rows(X)
        added = None if queries is None else stored_rows(densify(queries, "the queries"))
        if added is not None and added.dtype != X.dtype:
            with np.errstate(over="ignore", invalid="ignore"):
                converted = added.astype(X.dtype)
            added = converted if (converted == added).all() else added
        return _SquareSearch(X, added, n, metric, 1, n_threads, client, largest, approximation)
    rows = X if queries is None else stacked(X, queries)
    if (reduced := reduce_metric(rows, metric, arguments, n_threads, n)) is not None:
        points = reduced.rows if is_sparse(reduced.rows) else stored_rows(reduced.rows)
        return _SquareSearch(points, None, n, *reduced[1:], n_threads, client, None, approximation)
    if metric in ("seuclidean", "mahalanobis") and not arguments:
        others = "" if metric == "seuclidean" else ", or follows from the others"
        raise ValueError(
            f"the {metric} distance is undefined, as a column of X is constant{others}"
        )
    n_asked = n if queries is None else queries.shape[0]
    if metric in ("cityblock", "chebyshev") and not arguments and TreeSearch.suits(rows, n_asked):
        return TreeSearch(np.ascontiguousarray(rows, np.float64), n, metric, n_threads)
    if metric != "cityblock":
        rows = densify(rows, f"the metric {metric!r}")
    if metric in BOOLEAN_METRICS:
        rows = rows.astype(bool)
    elif isinstance(metric, str) and metric != "precomputed" and not is_sparse(rows):
        arguments = arguments or fit_arguments(rows[:n].astype(float), metric)
    by_scipy = not is_sparse(rows) and metric not in (*SCIKIT_LEARNS_ALONE, "precomputed")
    between = distances_between(rows, metric, by_scipy, **arguments)
    n_threads = 1 if callable(metric) else n_threads  # a user's function may not be thread-safe
    return _BlockSearch(between, n, rows.shape[0] - n, n_threads, client)

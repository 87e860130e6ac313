"""`nearest_neighbors`, `radius_neighbors` and `deduplicate`: their arguments, checked."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from textflock._core.checks.arguments import Seed, Whole, real_number, whole_number
from textflock._core.checks.arrays import MatrixLike
from textflock._core.execution.cluster import Scheduler, connect
from textflock._core.execution.threads import thread_count
from textflock._core.public import public
from textflock._kernels.arrays import Csr, Floats, Int64s
from textflock._vectors.neighbours.approximation import USUAL_RECALL, Approximation
from textflock._vectors.neighbours.duplicates import standing_rows
from textflock._vectors.neighbours.search import Search
from textflock._vectors.neighbours.searches import open_search
from textflock._vectors.pairwise.condensed import MetricLike, check_metric, scipy_metric
from textflock._vectors.pairwise.rows import Rows, as_rows, require_defined


@public
def nearest_neighbors(
    X: MatrixLike,
    k: Whole,
    metric: MetricLike = "euclidean",
    *,
    queries: MatrixLike | None = None,
    exact: bool = True,
    recall: float = USUAL_RECALL,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    client: Scheduler = None,
) -> tuple[Floats, Int64s]:
    """The k nearest rows of `X`, for each of its rows or for each of `queries`.

    Args:
        X: Rows, dense or sparse. Contiguous floats and int8 are read in place, mapped or not.
        k: How many to find. Without `queries`, a row is not its own neighbour, but its copies are.
        metric: A name that SciPy knows, "manhattan", or a function of two rows. Those that reduce
            to the Euclidean are far quicker: see docs/neighbours.md.
        queries: Rows as wide as those of `X`.
        exact: False may miss neighbours, to save time on many dense rows. Distances stay true. It
            logs the recall that it reached: see docs/approximate.md.
        recall: The share of the true neighbours that it must then find, judged on a sample.
        random_state: The seed of that search.
        n_jobs: The most threads to use. The result does not depend on it.
        client: A Dask client or a scheduler's address, whose workers share the comparisons.

    Returns:
        The distances and the rows' indices, k of each for a row. The nearest come first, and
        equally near ones in order of index.
    """
    k, approximation = whole_number("k", k, 1), Approximation.of(exact, recall, random_state)
    rows, asked, *_ = given = _checked(X, queries, metric)
    if k > (most := rows.shape[0] - (asked is None)):
        others = "other rows for each row" if asked is None else "rows"
        raise ValueError(f"k is {k:,}, but X has only {most:,} {others}")
    if asked is not None and not asked.shape[0]:
        return np.empty((0, k)), np.empty((0, k), np.int64)
    with _searching("nearest_neighbors", *given, approximation, n_jobs, client) as search:
        return search.nearest(k)


@public
def radius_neighbors(
    X: MatrixLike,
    radius: float,
    metric: MetricLike = "euclidean",
    *,
    queries: MatrixLike | None = None,
    exact: bool = True,
    recall: float = USUAL_RECALL,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    client: Scheduler = None,
) -> Csr:
    """All the distances that are at most `radius`, from each row or query to the rows of `X`.

    The other arguments are those of `nearest_neighbors`.

    Returns:
        A SciPy CSR array with a column for each row of `X`. A distance of 0 is stored, but a row's
        distance to itself is not. Each row's entries come nearest first, as scikit-learn wants.
    """
    from scipy.sparse import csr_array

    radius = real_number("radius", radius, 0)
    approximation = Approximation.of(exact, recall, random_state)
    rows, asked, *_ = given = _checked(X, queries, metric)
    n = rows.shape[0]
    with _searching("radius_neighbors", *given, approximation, n_jobs, client) as search:
        owners = np.arange(n) if asked is None else search.queries
        starts, columns, distances = search.within(radius, owners, np.arange(n))
    kind = np.int32 if starts[-1] < 2**31 else np.int64  # scikit-learn takes only the first
    starts = starts[len(starts) - len(owners) - 1 :]
    return csr_array((distances, columns.astype(kind), starts.astype(kind)), (len(owners), n))


@public
def deduplicate(
    X: MatrixLike,
    radius: float,
    metric: MetricLike = "cosine",
    *,
    exact: bool = True,
    recall: float = USUAL_RECALL,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    client: Scheduler = None,
) -> Int64s:
    """For each row, the index of the kept row that stands for it. A kept row stands for itself.

    In order, a row is kept unless a kept row lies within `radius`. The first such row then stands
    for it. So no two kept rows are within `radius`, and no row is further than that from its own.
    With `exact=False`, only the second of those is certain.
    The other arguments are those of `nearest_neighbors`.
    """
    radius = real_number("radius", radius, 0)
    approximation, given = Approximation.of(exact, recall, random_state), _checked(X, None, metric)
    with _searching("deduplicate", *given, approximation, n_jobs, client) as search:
        return standing_rows(search, radius)


def _checked(X: Any, queries: Any, metric: Any) -> tuple[Rows, Rows, Any, float]:
    """Those three, and the largest magnitude in X."""
    check_metric(metric := scipy_metric(metric))
    if metric == "precomputed":
        raise ValueError('the neighbours are found from vectors, so metric cannot be "precomputed"')
    rows, largest = _matrix("X", X, metric)
    if not rows.shape[0]:
        raise ValueError("X has no rows")
    asked = None if queries is None else _matrix("queries", queries, metric)[0]
    if asked is not None and asked.shape[1] != rows.shape[1]:
        raise ValueError(f"queries has {asked.shape[1]:,} columns, but X has {rows.shape[1]:,}")
    return rows, asked, metric, largest


def _matrix(name: str, given: Any, metric: Any) -> tuple[Rows, float]:
    rows = as_rows(given, name=name)
    if rows.ndim != 2 or not rows.shape[1]:
        hint = f". For one row, pass [{name}]" if rows.ndim == 1 else ""
        raise ValueError(f"{name} must be a matrix with columns, not of shape {rows.shape}{hint}")
    return rows, require_defined(rows, metric, name)


@contextmanager
def _searching(
    call: str,
    rows: Rows,
    queries: Rows,
    metric: Any,
    largest: float,
    approximation: Approximation | None,
    n_jobs: int | None,
    client: Scheduler,
) -> Iterator[Search]:
    n_threads = thread_count(n_jobs)
    with connect(client) as cluster:
        yield open_search(rows, metric, n_threads, cluster, queries, None, largest, approximation)
    if approximation is not None:
        approximation.announce(call)

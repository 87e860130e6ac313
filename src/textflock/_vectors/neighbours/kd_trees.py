"""The k-d tree, for few dimensions: whether it suits, its order, and lists from it."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np

from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels.arrays import Floats, Int32s, Int64s, Reals
from textflock._kernels.kd_lists import CHEBYSHEV, CITYBLOCK, EUCLIDEAN, PointTree
from textflock._kernels.kd_order import LEAF_SIZE, split_node
from textflock._vectors.neighbours.lists import NearLists

_Part = TypeVar("_Part")

_METRICS = {"euclidean": EUCLIDEAN, "cityblock": CITYBLOCK, "chebyshev": CHEBYSHEV}
_POINTS_A_TASK = 1 << 14
_MOST_POINTS = 2**31 - 2 * LEAF_SIZE  # the kernels number them in 32 bits
_FEW_DIMENSIONS, _MOST_DIMENSIONS = 5, 16
_DOUBLED_AT = 200_000  # points. A crowd may grow with n, as the screen's cost for a point does
_PROBES, _NEIGHBOURS = 24, 16


def suits_tree(X: Reals, slots: Int64s, most_crowd: float) -> bool:
    """Whether a k-d tree of these rows is a better bet than comparing all pairs."""
    n, d = len(slots), X.shape[1]
    if n > _MOST_POINTS or not 1 <= d <= _MOST_DIMENSIONS:
        return False
    most = most_crowd * (1 + n / _DOUBLED_AT)
    return d <= _FEW_DIMENSIONS or n <= most or _crowd(X[slots].astype(np.float64)) <= most


def _crowd(points: Floats) -> float:
    """About how many points a search must look at: those within twice a near neighbour's distance.

    That is few where points form small clusters or lie near a surface, whatever the dimensions.
    """
    from scipy.spatial.distance import cdist

    counts = []
    for probe in points[:: 1 + len(points) // _PROBES]:
        stop_if_cancelled()
        squares = cdist(probe[None], points, "sqeuclidean")[0]
        reach = np.partition(squares, _NEIGHBOURS)[_NEIGHBOURS]
        counts.append(np.count_nonzero(squares / 4 <= reach))
    return float(np.mean(counts))


def number_rows(points: Floats) -> Floats:
    return np.column_stack([points, np.arange(len(points))])


def in_tree_order(rows: Floats, n_threads: int) -> Floats:
    """Reorders `rows` in place: large nodes a level at a time, and then whole subtrees."""

    def split(size: int, final_size: int) -> None:
        nodes = spans(len(rows), size)
        run_tasks(lambda node: split_node(rows, *node, size, final_size), nodes, n_threads)

    size = 1 << (len(rows) - 1).bit_length()
    while size > _POINTS_A_TASK:
        split(size, size // 2)
        size //= 2
    split(size, LEAF_SIZE)
    return rows


def over_leaves(
    step: Callable[[int, int], _Part], n: int, n_threads: int, points_a_task: int = _POINTS_A_TASK
) -> list[_Part]:
    leaves = spans(-(-n // LEAF_SIZE), points_a_task // LEAF_SIZE)
    return run_tasks(lambda span: step(*span), leaves, n_threads)


class TreeIndex:
    """Holds the points in `slots`, which are all that can be queries or targets.

    Its values are squared distances, times `widening`.
    """

    def __init__(
        self, points: Floats, slots: Int64s, n_threads: int, metric: str = "euclidean"
    ) -> None:
        self._metric = _METRICS[metric]
        # A power of two, which changes no digit.
        self.widening = 2.0 ** (points.shape[1] - 1).bit_length() if metric == "chebyshev" else 1.0
        self._n, self._n_threads = len(slots), n_threads
        self._tree = PointTree(in_tree_order(np.column_stack([points[slots], slots]), n_threads))

    def fill(
        self, lists: NearLists, queries: Int64s, targets: Int64s, tags: Int32s, floors: Floats
    ) -> None:
        is_query, reachable = np.zeros(len(tags), np.uint8), np.full(len(tags), np.inf)
        is_query[queries], reachable[targets] = 1, floors[targets]
        self._tree.aim(tags, reachable)
        fill = partial(
            self._tree.fill,
            near_lists=lists,
            is_query=is_query,
            floors=floors,
            metric=self._metric,
            widening=self.widening,
        )
        with progress("Finding neighbours", self._n // LEAF_SIZE + 1) as advance:

            def step(start: int, stop: int) -> None:
                fill(start, stop, poll=stop_if_cancelled)
                advance(stop - start)

            over_leaves(step, self._n, self._n_threads, 2048)

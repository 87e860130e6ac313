"""CHAMELEON: cut a nearest-neighbour graph into small parts, then merge them."""

import heapq
import math
from dataclasses import KW_ONLY, dataclass
from itertools import islice
from typing import Self

import numpy as np
from scipy import sparse

from textflock._core.checks.arguments import Seed, Whole, real_number, whole_number
from textflock._core.checks.arrays import MatrixLike
from textflock._core.checks.ram import require_ram
from textflock._core.public import public
from textflock._kernels.arrays import Floats, Labels, labels_of
from textflock._texts.methods.base import Clusterer
from textflock._texts.methods.graphs import Graph, bisect, neighbour_graph
from textflock._texts.methods.merging import merge_cheapest
from textflock._vectors.pairwise.rows import Metric


@public
@dataclass(eq=False, repr=False)
class Chameleon(Clusterer):
    """The two-phase clustering of Karypis, Han and Kumar.

    It bisects the largest part of the nearest-neighbour graph until all parts are small. Then it
    keeps merging the pair with the greatest RI * RC**alpha: their relative interconnectivity and
    closeness, which set the edges between two parts against those that bisect each.
    If no edge is left between any two parts, the two smallest merge.

    Parameters
    ----------
    n_clusters : the number of clusters, none of which is left empty.
    metric : "cosine", "euclidean", "manhattan" or "precomputed".
    n_neighbors : each row's edges go to this many nearest rows.
    part_size : the most rows in a part before merging. None is a tenth of the rows, at least 8,
        and less if that would not give two parts for each cluster.
    alpha : the weight of closeness against interconnectivity.
    random_state : seeds the bisections. One seed gives one result, whatever `n_jobs` is.
    n_jobs : threads for finding neighbours.

    Attributes
    ----------
    labels_ : each row's cluster.
    part_labels_ : each row's part before merging.
    """

    n_clusters: Whole = 2
    _: KW_ONLY
    metric: Metric = "cosine"
    n_neighbors: int = 10
    part_size: int | None = None
    alpha: float = 2.0
    random_state: Seed = None
    n_jobs: int | None = None

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Clusters the rows of `X`: dense, sparse, or a square matrix of distances."""
        n_neighbors = whole_number("n_neighbors", self.n_neighbors, 1)
        alpha = real_number("alpha", self.alpha, 0, 100)
        rows, k, rng, n_threads = self._check_input(X)
        n = rows.shape[0]
        if self.part_size is None:
            part_size = min(max(8, math.ceil(n / 10)), math.ceil(n / (2 * k)))
        else:
            part_size = whole_number("part_size", self.part_size, 1)
        graph = neighbour_graph(rows, self.metric, n_neighbors, n_threads)
        parts = _partition(graph, part_size, k, rng)
        self.part_labels_ = labels_of(parts)
        self.labels_ = labels_of(_merge(graph, parts, k, alpha, rng))
        return self._finish(rows)


def _partition(graph: Graph, part_size: int, k: int, rng: np.random.Generator) -> list[Labels]:
    """At least k parts of at most `part_size` rows."""
    n = graph.shape[0]
    heap = [(-n, 0, np.arange(n, dtype=np.int64))]
    while len(heap[0][2]) > part_size or len(heap) < k:
        rows = heapq.heappop(heap)[2]
        sides, _ = bisect(graph[rows][:, rows], rng)
        for half in (rows[sides], rows[~sides]):
            heapq.heappush(heap, (-len(half), int(half[0]), half))
    return [rows for _, _, rows in sorted(heap)]


def _bisector(graph: Graph, rows: Labels, rng: np.random.Generator) -> tuple[float, float]:
    """The total and the mean weight of the edges that bisect a part."""
    cut = bisect(graph[rows][:, rows], rng)[1] if len(rows) > 1 else np.empty(0)
    return (float(cut.sum()), float(cut.mean())) if len(cut) else (0.0, 0.0)


def merge_scores(
    weights: Floats, counts: Floats, sizes: Floats, inner: Floats, part: int, alpha: float
) -> Floats:
    """log(RI * RC**alpha) between `part` and every part; -inf where no edge joins them.

    `weights` and `counts` are of the edges from `part`, and `inner` has each part's `_bisector`.
    """
    totals, means = np.maximum(inner, 1e-12).T  # a part may fall in two without any edge cut
    joined = counts > 0
    joined[part] = False
    interconnectivity = weights / ((totals[part] + totals) / 2)
    inner_closeness = (sizes[part] * means[part] + sizes * means) / (sizes[part] + sizes)
    closeness = weights / np.maximum(counts, 1) / inner_closeness
    scores = np.full(len(sizes), -np.inf)
    scores[joined] = np.log(interconnectivity[joined]) + alpha * np.log(closeness[joined])
    return scores


def _merge(
    graph: Graph, parts: list[Labels], k: int, alpha: float, rng: np.random.Generator
) -> list[Labels]:
    n_parts, labels, edges = len(parts), labels_of(parts), graph.tocoo()
    require_ram(32 * n_parts**2, f"merging {n_parts:,} parts", "Raise part_size")
    ends = (labels[edges.row], labels[edges.col])
    weights, counts = (
        sparse.coo_array((values, ends), (n_parts, n_parts)).toarray()
        for values in (edges.data, np.ones(edges.nnz))
    )
    sizes = np.bincount(labels).astype(np.float64)
    inner = np.array([_bisector(graph, rows, rng) for rows in parts])
    alive = dict(enumerate(parts))
    merges = merge_cheapest(
        n_parts, lambda i: -merge_scores(weights[i], counts[i], sizes, inner, i, alpha)
    )
    for i, j, _ in islice(merges, n_parts - k):
        alive[i] = np.concatenate([alive[i], alive.pop(j)])
        sizes[i], inner[i] = len(alive[i]), _bisector(graph, alive[i], rng)
        for table in (weights, counts):
            table[i] = table[:, i] = table[i] + table[j]
    while len(alive) > k:
        i, j = heapq.nsmallest(2, alive, key=lambda part: len(alive[part]))
        alive[i] = np.concatenate([alive[i], alive.pop(j)])
    return list(alive.values())

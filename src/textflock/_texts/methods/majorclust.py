"""MajorClust, held to a given number of clusters."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from textflock._core.checks.arguments import Seed, Whole, whole_number
from textflock._core.checks.arrays import MatrixLike
from textflock._core.execution.threads import stop_if_cancelled
from textflock._core.public import public
from textflock._kernels.arrays import Labels, SparseRows, ranges
from textflock._kernels.graphs import follow_majority, strongest_pulls
from textflock._texts.methods.base import Clusterer
from textflock._texts.methods.graphs import Graph, neighbour_graph
from textflock._vectors.pairwise.rows import Metric


@public
@dataclass(eq=False, repr=False)
class KMajorClust(Clusterer):
    """Stein and Niggemann's MajorClust with exactly k clusters.

    We found no published definition of this variant, so here is ours. Each row starts alone. Sweep
    after sweep, in random order, it moves to the cluster to which its edges weigh most, unless that
    would leave fewer than k clusters. Whenever the rows settle in more than k, the cluster with the
    greatest share of its edges' weight going to one other cluster joins that one, and sweeps go on.
    Rows without any edge join the largest cluster, if the others number at least 2k.

    Parameters
    ----------
    n_clusters : the number of clusters, none of which is left empty.
    metric : "cosine", "euclidean", "manhattan" or "precomputed".
    n_neighbors : each row's edges go to this many nearest rows. None joins all pairs, where the
        largest cluster tends to swallow the rest.
    max_iter : the most sweeps to wait for the rows to settle.
    random_state : one seed gives one result, whatever `n_jobs` is.
    n_jobs : threads for finding neighbours.

    Attributes
    ----------
    labels_ : each row's cluster.
    n_iter_ : the number of sweeps made.
    """

    n_clusters: Whole = 2
    _: KW_ONLY
    metric: Metric = "cosine"
    n_neighbors: int | None = 10
    max_iter: int = 300
    random_state: Seed = None
    n_jobs: int | None = None

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Clusters the rows of `X`: dense, sparse, or a square matrix of distances."""
        max_iter = whole_number("max_iter", self.max_iter, 1)
        rows, k, rng, n_threads = self._check_input(X)
        n = rows.shape[0]
        count = n if self.n_neighbors is None else whole_number("n_neighbors", self.n_neighbors, 1)
        graph = neighbour_graph(rows, self.metric, count, n_threads)
        linked = np.flatnonzero(np.diff(graph.indptr))
        if len(linked) < 2 * k:
            linked = np.arange(n)
        labels, self.n_iter_ = _majorclust(graph[linked][:, linked], k, max_iter, rng)
        self.labels_ = np.full(n, np.bincount(labels).argmax(), np.int64)
        self.labels_[linked] = labels
        return self._finish(rows)


def _majorclust(
    graph: Graph, k: int, max_iter: int, rng: np.random.Generator
) -> tuple[Labels, int]:
    parts, n = SparseRows.of(graph), graph.shape[0]
    labels, sizes, stirred = (
        np.arange(n, dtype=np.int64),
        np.ones(n, np.int64),
        np.ones(n, np.uint8),
    )
    # Each cluster's strongest pull, as it was under the labels `judged`.
    shares, hosts, judged = np.zeros(n), np.zeros(n, np.int64), np.full(n, -1)
    n_sweeps = 0
    while True:
        for _ in range(max_iter):
            stop_if_cancelled()
            n_sweeps += 1
            spare = int(np.count_nonzero(sizes)) - k
            if not follow_majority(*parts, rng.permutation(n), labels, sizes, spare, stirred):
                break
        else:
            message = f"rows were still moving after max_iter={max_iter} sweeps"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        if len(live := np.flatnonzero(sizes > 0)) == k:
            return np.searchsorted(live, labels).astype(np.int64), n_sweeps
        moved, is_stale = np.flatnonzero(labels != judged), np.zeros(n, bool)
        is_stale[judged[moved]] = is_stale[labels[_with_neighbours(graph, moved)]] = True
        nodes, judged = np.flatnonzero(is_stale[labels]), labels.copy()
        nodes = nodes[np.argsort(labels[nodes], kind="stable")].astype(np.int64)
        strongest_pulls(*parts, labels, nodes, shares, hosts)
        leaver = live[shares[live].argmax()]
        host = hosts[leaver]
        if not shares[leaver]:
            leaver, host = live[np.argsort(sizes[live], kind="stable")[:2]]
        labels[leaving := np.flatnonzero(labels == leaver)] = host
        sizes[host], sizes[leaver] = sizes[host] + sizes[leaver], 0
        stirred[_with_neighbours(graph, leaving)] = True


def _with_neighbours(graph: Graph, nodes: Labels) -> Labels:
    starts = graph.indptr[nodes]
    return np.append(nodes, graph.indices[ranges(starts, graph.indptr[nodes + 1] - starts)])

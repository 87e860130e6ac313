"""The paper's two language-model distances (its Section 4.1)."""

from collections.abc import Callable

import numpy as np

from textflock._core.execution.threads import run_tasks
from textflock._domains.distances.base import Distance
from textflock._domains.distances.sparse import SparseDistance, Vector
from textflock._kernels import kneser_ney
from textflock._kernels.arrays import Floats, Int32s, Int64s
from textflock._lm.counts import CountedCorpora
from textflock._lm.joint import JointLosses
from textflock._lm.kneser_ney import Estimate

# Bounds pay if a cluster has this many others, and is this many times their mean size.
_FEWEST_BOUNDED = 16
_LEAST_BOUNDED_RATIO = 12


class _Clusters:
    """The n-gram counts of the live clusters. It takes them over, so that merging frees them."""

    def __init__(self, corpora: CountedCorpora) -> None:
        self.corpora = corpora
        self.counts = dict(enumerate(corpora.counts))
        self.tokens, self.nodes = np.array([kneser_ney.sizes(c) for c in corpora.counts]).T
        corpora.counts = []

    def merge(self, i: int, j: int) -> Int32s:
        counts = self.counts[i] = self.corpora.join(
            sorted([self.counts.pop(i), self.counts.pop(j)], key=len, reverse=True)
        )
        self.tokens[i], self.nodes[i] = kneser_ney.sizes(counts)
        return counts


class CrossPerplexity(SparseDistance):
    """d_PP = exp((L(M_i, D_j) + L(M_j, D_i)) / (n_i + n_j))."""

    def __init__(self, corpora: CountedCorpora, n_threads: int) -> None:
        self._clusters = _Clusters(corpora)
        vectors = run_tasks(self._vector, [*self._clusters.counts.values()], n_threads)
        super().__init__(vectors, corpora.n_ids, n_threads)

    def _vector(self, counts: Int32s) -> Vector:
        model = Estimate(counts, self._clusters.corpora.vocabulary_size)
        return kneser_ney.shared_terms(counts, model.probability, model.backoff)

    def _merge_vectors(self, i: int, j: int) -> tuple[Vector, slice]:
        return self._vector(self._clusters.merge(i, j)), slice(None)

    def _finish(self, i: int, others: Int64s, sums: Floats) -> Floats:
        tokens = self._clusters.tokens
        distances: Floats = np.exp(-sums[others] / (tokens[i] + tokens[others]))
        return distances


class Delta(Distance):
    """d_Delta = exp(L(M_ij, D_ij) / n_ij) - exp((L(M_i, D_i) + L(M_j, D_j)) / n_ij)."""

    def __init__(self, corpora: CountedCorpora, n_threads: int) -> None:
        self._clusters, self._n_threads = _Clusters(corpora), n_threads
        self._newest: dict[int, JointLosses] = {}  # kept ready, for the cluster that merged last
        # A merged cluster's is NaN until it is needed: `bounds` finds it on the way.
        self._own_loss = np.array(
            run_tasks(
                lambda i: self._losses_of(i).own(), range(len(self._clusters.nodes)), n_threads
            )
        )
        # Each domain meets the smaller ones, since the larger side of a pair is the cheaper one.
        ranking = np.argsort(self._clusters.nodes, kind="stable")
        nodes = self._clusters.nodes[ranking]
        super().__init__(1e-9 * (nodes * np.arange(len(nodes)) + 4 * np.cumsum(nodes)), ranking)

    def first_row(self, r: int) -> Floats:
        return self.distances_from(int(self.ranking[r]), self.ranking[:r])

    def merge(self, i: int, j: int) -> None:
        self._newest = {}
        self._clusters.merge(i, j)
        self._newest, self._own_loss[[i, j]] = {i: self._losses_of(i)}, (np.nan, 0)

    def distances_from(self, i: int, others: Int64s) -> Floats:
        return self._from_losses(i, others, self._losses_of(i).exact)

    def bounds_from(self, i: int, others: Int64s) -> Floats | None:
        nodes = self._clusters.nodes
        if len(others) < _FEWEST_BOUNDED or nodes[i] < _LEAST_BOUNDED_RATIO * nodes[others].mean():
            return None
        return self._from_losses(i, others, self._losses_of(i).bounds)

    def _losses_of(self, i: int) -> JointLosses:
        clusters = self._clusters
        return self._newest.get(i) or JointLosses(
            clusters.counts[i], clusters.corpora, self._n_threads
        )

    def _from_losses(
        self, i: int, others: Int64s, losses: Callable[[list[Int32s], Int64s], Floats]
    ) -> Floats:
        clusters, own = self._clusters, self._own_loss
        joint = losses(
            [clusters.counts[other] for other in others.tolist()], clusters.nodes[others]
        )
        for cluster in np.flatnonzero(np.isnan(own)).tolist():
            own[cluster] = self._losses_of(cluster).own()
        apart, tokens = own[i] + own[others], clusters.tokens[i] + clusters.tokens[others]
        distances: Floats = np.exp(apart / tokens) * np.expm1((joint - apart) / tokens)
        return distances

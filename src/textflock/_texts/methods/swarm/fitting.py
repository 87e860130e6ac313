"""A fit of the swarm, without scikit-learn, which takes longer to import than a small fit does."""

import math
import warnings
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy import sparse

from textflock._core.checks.arguments import (
    Seed,
    Whole,
    generator,
    real_number,
    whole_number,
)
from textflock._core.checks.arrays import is_sparse
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import spans, thread_count
from textflock._kernels.arrays import Reals
from textflock._texts.methods.levels.merits import Limits, best_k, trace_merits
from textflock._texts.methods.numbering import by_size, cluster_count
from textflock._texts.methods.space import Space
from textflock._texts.methods.swarm.refining import Assigner, Solution, refine, score_labels
from textflock._texts.methods.swarm.scales import exact_score, finer_scale
from textflock._texts.methods.swarm.search import Search
from textflock._vectors.pairwise.rows import Rows, dense, nonzero_rows, unit_rows

# Beyond so many rows (or so many for each cluster), the swarm flies over a random sample.
_SAMPLE, _SAMPLE_A_CLUSTER = 30_000, 100
_PASSES_OVER_ALL = 3
_LEAST_GAIN = 1e-9
# A cosine distance between clusters that nears the rounding, and an error in the score to warn of.
_TOO_CLOSE, _MISJUDGED = 1e-3, 0.02
SwarmMetric = Literal["cosine", "precomputed"]


@dataclass(eq=False, repr=False)
class Swarm:
    """The work of `SilhouetteSwarm`, which describes these settings and what a fit adds."""

    n_clusters: Whole | None = None
    _: KW_ONLY
    metric: SwarmMetric = "cosine"
    n_particles: int = 8
    n_cycles: int = 12
    n_groups: int | None = None
    min_cluster_size: int | None = None
    balance: float | Literal["auto"] = "auto"
    max_clusters: int = 200
    random_state: Seed = None
    n_jobs: int | None = None

    def _fit_rows(self, rows: Rows, are_units: bool = False) -> Self:
        """For rows that have been checked. If they `are_units`, each has length 1 or 0."""
        max_clusters = whole_number("max_clusters", self.max_clusters, 2)
        n = rows.shape[0]
        k = None if self.n_clusters is None else cluster_count(self.n_clusters, n)
        self.scale_ = (float(rows.max()) or 1) if self.metric == "precomputed" else 1
        self.capped_ = False  # whether the search ran on distances cut off at a finer scale
        space, used = self._space(rows, are_units, fitted=True)
        search, labels = self._search(space), np.zeros(n, np.int64)
        self.curve_: dict[int, float] | None = None
        with serial_blas():
            if k is None:
                limits = Limits(max_clusters, search.min_cluster_size or 1)
                self.curve_ = trace_merits(space, np.ones(len(space)), limits, self.random_state)
                k = best_k(self.curve_)
            if 1 < k <= len(space):
                best = self._solve(search, k)
                if self.metric == "precomputed":
                    best, score = self._at_best_scale(rows, best)
                else:
                    score = self._cosine_score(rows, used, best)
                numbers = by_size(best.labels)
                labels[used], assigner = (
                    numbers[best.labels],
                    best.assigner.reorder(np.argsort(numbers)),
                )
                self.score_, self.objective_ = score, best.objective
            else:
                # One cluster, or so few rows with a direction that each can be alone.
                labels[np.argsort(used, kind="stable")[n - k + 1 :]] = np.arange(1, k)
                assigner = Assigner.of_centroids(space, labels[used], k)
                self.score_ = self.objective_ = math.nan if k == 1 else 0.0
                self.history_ = np.empty(0)
        self.centres_, self.offsets_ = assigner.centres, assigner.offsets
        if is_sparse(space.rows):  # the search may have had them dense
            self.centres_ = sparse.csr_array(self.centres_)
        self.labels_, self.n_clusters_ = labels, k
        return self

    def _space(self, X: Rows, are_units: bool = False, fitted: bool = False) -> tuple[Space, Rows]:
        """The rows that have a direction, and a mask of them."""
        if self.metric == "precomputed":
            return self._similarities(X, self.scale_, fitted), np.ones(len(X), bool)
        used = nonzero_rows(X)
        X = X if used.all() else X[used]
        return Space.of_vectors(X if are_units else unit_rows(X, np.float32), self.n_jobs), used

    def _similarities(self, distances: Reals, scale: float, fitted: bool = True) -> Space:
        similarities = np.empty(distances.shape, np.float32)
        for start, stop in spans(len(distances), 64):  # which stay in the cache
            np.subtract(1, distances[start:stop] / scale, out=similarities[start:stop])
        return Space(similarities, True, thread_count(self.n_jobs), symmetric=fitted)

    def _at_best_scale(self, distances: Reals, best: Solution) -> tuple[Solution, float]:
        """Searches again with long distances cut off, while short ones are too short to see."""
        k, scale, history = len(best.assigner.offsets), self.scale_, self.history_

        def judge(found: Solution) -> tuple[float, float]:
            score = exact_score(distances, found.labels, self.metric, self.n_jobs)
            return found.penalties.value(score, np.bincount(found.labels).astype(float)), score

        merit, score = judge(best)
        while finer := finer_scale(distances, best.labels, scale):
            scale = finer
            capped = self._similarities(np.minimum(distances, scale), scale)
            found = self._solve(self._search(capped), k)
            if (verdict := judge(found))[0] <= merit + _LEAST_GAIN:
                break
            merit, score = verdict
            best, history, self.capped_ = replace(found, objective=merit), self.history_, True
        self.history_ = history
        return best, score

    def _cosine_score(self, rows: Rows, used: Rows, best: Solution) -> float:
        score, means = (
            float(best.silhouettes.mean()),
            best.assigner.centres[:, : best.labels.max() + 1],
        )
        # Only clusters that are close together have a silhouette that rounding can spoil.
        if rows.dtype == np.float32 or np.triu(dense(means.T @ means), 1).max() < 1 - _TOO_CLOSE:
            return score
        exact = exact_score(rows[used], best.labels, "cosine", self.n_jobs)
        if abs(exact - score) > _MISJUDGED:
            warnings.warn(
                "some rows point so nearly the same way that the search cannot tell them "
                'apart: centre them, or pass their distances with metric="precomputed"',
                stacklevel=4,
            )
        return exact

    def _search(self, space: Space) -> Search:
        n_groups, least = self.n_groups, self.min_cluster_size
        return Search(
            space,
            whole_number("n_particles", self.n_particles, 1),
            whole_number("n_cycles", self.n_cycles, 0),
            None if n_groups is None else whole_number("n_groups", n_groups, 1),
            None if least is None else whole_number("min_cluster_size", least, 1),
            None if self.balance == "auto" else real_number("balance", self.balance, -1, 1),
            generator(self.random_state),
        )

    def _solve(self, whole: Search, k: int) -> Solution:
        search = whole.sample(max(_SAMPLE, _SAMPLE_A_CLUSTER * k))
        best, history = search.run(k)
        self.history_ = np.array(history)
        if search is whole:
            return best
        space, penalties = whole.space, whole.penalties(k, best.penalties.balance)
        labels = best.assigner.assign(space)
        for lost in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
            labels[np.argmax(labels == np.bincount(labels).argmax())] = lost
        return refine(space, score_labels(space, labels, k, penalties), _PASSES_OVER_ALL)

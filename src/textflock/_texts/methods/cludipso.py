"""CLUDIPSO as published: a discrete particle swarm with one dimension for each document."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self, get_args

import numpy as np

from textflock._core.checks.arguments import Seed, Whole, one_of, real_number, whole_number
from textflock._core.checks.arrays import MatrixLike
from textflock._core.checks.ram import require_ram
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._core.public import public
from textflock._kernels.arrays import Floats, Labels
from textflock._kernels.cludipso import N_DRAWS, Swarm
from textflock._texts.methods.base import Clusterer
from textflock._vectors.measures import internal
from textflock._vectors.pairwise.blocks import square_distances
from textflock._vectors.pairwise.rows import Metric

_Update = Literal["swap", "copy"]
_Init = Literal["random", "balanced"]
_SILHOUETTES = ("silhouette", "sample_silhouette")
# Each with the sign that makes higher better.
_MEASURES: dict[str, tuple[internal.Measure, int]] = {
    "dunn": (internal.dunn_scorer, 1),
    "davies_bouldin": (internal.davies_bouldin_scorer, -1),
    "expected_density": (internal.expected_density_scorer, 1),
    "lambda_measure": (internal.lambda_scorer, 1),
}


@public
@dataclass(eq=False, repr=False)
class Cludipso(Clusterer):
    """The swarm of Cagnina, Ingaramo, Errecalde and Rosso, with their parameters as defaults.

    It suits corpora of about 50 documents and, as its authors found, fails on larger ones, where
    `SilhouetteSwarm` takes over.

    Parameters
    ----------
    n_clusters : the number of clusters, none of which is left empty.
    metric : "cosine", "euclidean", "manhattan" or "precomputed".
    n_particles, n_cycles : the size of the swarm and the length of its run.
    update : how Eq. 3 reaches pbest's label. "swap", our reading, exchanges it with another
        document and gives the paper's results; "copy" takes the equation literally.
    init : "random" for uniform labels, or "balanced" for clusters of equal size.
    objective : "silhouette" (the paper's, averaged over clusters), "sample_silhouette", an
        internal measure of `textflock.metrics` or its name, or a function of (distances, labels)
        to maximise. Only the silhouettes are incremental; the others are far slower.
    inertia, personal, social : w, gamma 1 and gamma 2 of Eq. 1.
    min_mutation, max_mutation : the ends of Eq. 4's falling mutation rate.
    random_state : one seed gives one result, whatever `n_jobs` is.
    n_jobs : threads for the distances and the particles' first sums. Cycles run on one.

    Attributes
    ----------
    labels_ : gbest.
    score_ : its objective; NaN for one cluster.
    history_ : gbest's objective after each cycle.
    n_evaluations_ : the number of positions that had to be scored.
    """

    n_clusters: Whole = 2
    _: KW_ONLY
    metric: Metric = "cosine"
    n_particles: int = 50
    n_cycles: int = 10_000
    update: _Update = "swap"
    init: _Init = "random"
    objective: str | Callable[..., float] = "silhouette"
    inertia: float = 0.9
    personal: float = 1.0
    social: float = 1.0
    min_mutation: float = 0.4
    max_mutation: float = 0.9
    random_state: Seed = None
    n_jobs: int | None = None

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Clusters the rows of `X`: dense, sparse, or a square matrix of distances."""
        n_particles = whole_number("n_particles", self.n_particles, 1)
        swap = one_of("update", self.update, get_args(_Update)) == "swap"
        balanced = one_of("init", self.init, get_args(_Init)) == "balanced"
        if not callable(self.objective):
            one_of("objective", self.objective, (*_SILHOUETTES, *_MEASURES))
        inertia = real_number("inertia", self.inertia, 0, 1)
        personal = real_number("personal", self.personal, 0, 1e6)
        social = real_number("social", self.social, 0, 1e6)
        rates = self._mutation_rates()
        rows, k, rng, n_threads = self._check_input(X)
        n = rows.shape[0]
        if k == 1:
            self.labels_, self.score_ = np.zeros(n, np.int64), math.nan
            self.history_, self.n_evaluations_ = np.full(len(rates), math.nan), 0
            return self._finish(rows)

        require_ram(
            8 * n * (n + n_particles * (k + 3)),
            f"CLUDIPSO with {n_particles:,} particles on {n:,} rows",
            "SilhouetteSwarm needs no matrix of distances",
        )
        distances = _on_exact_grid(square_distances(rows, self.metric, n_threads))
        scorer, sign = self._scorer(distances)
        positions = np.empty((n_particles, n), np.float32)
        for position in positions:
            position[:] = rng.permutation(n) % k if balanced else random_labels(rng, n, k)
        by_cluster = self.objective == "silhouette"
        swarm = Swarm(distances, positions, k, swap, inertia, personal, social, by_cluster, scorer)
        run_tasks(swarm.place, range(n_particles), n_threads if n > 500 else 1)
        swarm.score_starts()

        history = np.empty(len(rates))
        cycles_a_call = 1 if scorer else max(1, 100_000_000 // (n_particles * (n * k + 1000)))
        with progress("Swarming", len(rates)) as advance:
            for start, stop in spans(len(rates), cycles_a_call):
                stop_if_cancelled()
                draws = rng.random((stop - start, n_particles, N_DRAWS))
                swarm.run(draws, rates[start:stop], history[start:stop])
                advance(stop - start)
        self.labels_, self.score_ = swarm.best_labels(), sign * swarm.best_score
        self.history_, self.n_evaluations_ = sign * history, swarm.n_evaluations
        return self._finish(rows)

    def _mutation_rates(self) -> Floats:
        """Eq. 4, for cycles counted from 0."""
        n_cycles = whole_number("n_cycles", self.n_cycles, 0)
        least = real_number("min_mutation", self.min_mutation, 0, 1)
        most = real_number("max_mutation", self.max_mutation, least, 1)
        require_ram(32 * n_cycles, f"the history of n_cycles={n_cycles:,}")
        return most - (most - least) / max(n_cycles, 1) * np.arange(n_cycles, dtype=np.float64)

    def _scorer(self, distances: Floats) -> tuple[internal.Scorer | None, int]:
        """What the kernel maximises, unless it is a silhouette, and the sign put on it."""
        ours = (name for name in _MEASURES if getattr(internal, name) is self.objective)
        objective = next(ours, self.objective)
        if isinstance(objective, str):
            if objective in _SILHOUETTES:
                return None, 1
            measure, sign = _MEASURES[objective]
            score = measure(distances, self.metric)
            return lambda labels: sign * score(labels), sign

        def own_score(labels: Labels) -> float:
            return real_number("the value of objective", objective(distances, labels))

        return own_score, 1


def random_labels(rng: np.random.Generator, n: int, k: int) -> Labels:
    """Uniform labels, except that k random rows make sure that no cluster is empty."""
    labels = rng.integers(k, size=n)
    labels[rng.choice(n, k, replace=False)] = np.arange(k)
    return labels


def _on_exact_grid(distances: Floats) -> Floats:
    """Rounds distances, in place, to the last bit of the greatest sum that they can make.

    Every sum of them is then exact, so no number of additions and subtractions can drift.
    """
    exponent = math.frexp(distances.sum(axis=0).max())[1] - 52
    np.rint(np.ldexp(distances, -exponent, out=distances), out=distances)
    np.ldexp(distances, exponent, out=distances)
    distances.flags.writeable = False
    return distances

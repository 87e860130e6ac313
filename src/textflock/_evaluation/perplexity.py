"""The losses of test documents from cut to cut, scoring only what a cut changes."""

import numpy as np

from textflock._domains.held_out import HeldOut
from textflock._evaluation.contexts import Cut, Documents
from textflock._execution.threads import run_tasks
from textflock._groupings.models import BACKGROUND_SHARE, ClusterModels
from textflock._kernels.arrays import Floats, ranges
from textflock._lm.estimate import Estimate
from textflock._validation.memory import require_memory


class Losses:
    """`tokens` holds each document's predicted tokens."""

    def __init__(self, held_out: HeldOut, documents: Documents, n_threads: int) -> None:
        self._held_out, self._bounds, self._n_threads = held_out, documents.bounds, n_threads
        self.tokens = held_out.tokens_between(documents.bounds)
        self._models = ClusterModels(held_out.corpora, held_out.vocabulary_size, n_threads)
        self._background = self._probabilities(self._models.background, list(range(len(documents))))
        # For each document, its tokens' probabilities under the clusters that it uses, by serial.
        self._scored: list[dict[int, Floats]] = [{} for _ in range(len(documents))]
        self._views: list[list[int]] = [[] for _ in range(len(documents))]
        self._losses = np.empty((2, len(documents)))

    def _probabilities(self, model: Estimate, documents: list[int]) -> list[Floats]:
        chosen = np.array(documents)
        starts = self._bounds[chosen]
        segments = ranges(starts, self._bounds[chosen + 1] - starts)
        joined = self._held_out.probabilities_of(model, segments)
        stops = np.cumsum(self.tokens[chosen]).tolist()
        # Copies, or one document's part would keep all the others' in memory.
        return [joined[a:b].copy() for a, b in zip([0, *stops], stops, strict=False)]

    def at(self, cut: Cut) -> Floats:
        """Each document's negative log-likelihood: under its own cluster, and under its mixture."""
        size = 8 * int(self.tokens.sum()) * (cut.best.shape[1] + 1)
        require_memory(size, "the mixtures", "Try a smaller top.")
        views = cut.views().tolist()
        changed = [i for i, view in enumerate(views) if view != self._views[i]]
        self._views = views
        self._score_missing(cut, changed)
        for i in changed:
            own, *weighted = (self._scored[i][serial] for serial in views[i] if serial >= 0)
            mixed = self._background[i]
            if weighted:
                adapted = (cut.weights[i, : len(weighted), None] * weighted).sum(axis=0)
                mixed = BACKGROUND_SHARE * mixed + (1 - BACKGROUND_SHARE) * adapted
            self._losses[:, i] = -np.log(own).sum(), -np.log(mixed).sum()
        return self._losses.copy()

    def _score_missing(self, cut: Cut, changed: list[int]) -> None:
        missing: dict[int, list[int]] = {}
        for i in changed:
            before, self._scored[i] = self._scored[i], {}
            for serial in {*self._views[i]} - {-1}:
                if serial in before:
                    self._scored[i][serial] = before[serial]
                else:
                    missing.setdefault(serial, []).append(i)
        models = dict(zip(cut.serials.tolist(), self._models.of(cut.clusters), strict=True))

        def score(serial: int) -> None:
            scored = self._probabilities(models[serial], missing[serial])
            for i, probabilities in zip(missing[serial], scored, strict=True):
                self._scored[i][serial] = probabilities

        run_tasks(score, list(missing), self._n_threads)

"""The losses of test documents at many cuts, scoring only what a cut changes."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise, zip_longest
from operator import call
from typing import NamedTuple

import numpy as np

from textflock._core.checks.ram import require_ram
from textflock._core.execution.threads import run_tasks, spans_by_cost
from textflock._domains.evaluation.contexts import Cut, Documents
from textflock._domains.held_out import HeldOut
from textflock._domains.labels import Members
from textflock._domains.mixtures import BACKGROUND_SHARE, pick_tokens
from textflock._kernels import mixing
from textflock._kernels.arrays import Floats, Int32s, Int64s, Reals, offsets_of
from textflock._lm.pooled import Plan

_HELD_AT_ONCE = 1 << 25  # probabilities, unless a single cut needs more
_COMPARED = 32  # of a document's clusters, to tell roughly how many are new to it
_MIXED_PER_TASK = 1 << 20


class _Side:
    """Some tokens of each document, and their probabilities as `mixing.losses` reads them."""

    def __init__(
        self, held_out: HeldOut, paths: Int32s, spans: Int64s, size: int, dtype: type
    ) -> None:
        self._models, self._paths, self._size = held_out.models(), paths, size
        self.spans, self.tokens = spans, np.diff(spans)
        self.probabilities: Reals = np.empty(0, dtype)
        self.background, self.places = self.probabilities, spans

    def tasks(self, plan: Plan) -> list[Callable[[], None]]:
        self.places = offsets_of(self.tokens[plan.documents])
        if (needed := int(self.places[-1])) > len(self.probabilities):
            require_ram(needed * self.background.itemsize, "the mixtures", "Try a smaller top.")
            self.probabilities = np.empty(needed, self.background.dtype)
        return self._models.tasks(
            plan, self._paths, self.spans, self._size, self.probabilities, self.places
        )


class _Change(NamedTuple):
    """The documents that see a cut otherwise than the one before, and what they see."""

    documents: Int64s
    views: Int64s
    shares: Floats


class Losses:
    """`alone` has each document's loss under one model of all the text."""

    def __init__(
        self, source: HeldOut, target: HeldOut, documents: Documents, n_threads: int
    ) -> None:
        bounds = documents.bounds
        self._n_threads, self._sizes = n_threads, target.models().sizes
        spans, known = offsets_of(source.tokens_between(bounds)).tolist(), source.known_tokens()
        fitted = [start + pick_tokens(known[start:stop]) for start, stop in pairwise(spans)]
        fitted = [fitted[document] for document in documents.context]
        paths, lengths = source.models().paths[np.concatenate(fitted)], list(map(len, fitted))
        # The source side's vocabulary is that of an export, which has seen no test text.
        self._source = _Side(source, paths, offsets_of(lengths), source.training_size, np.float32)
        spans_of_target = offsets_of(target.tokens_between(bounds))
        self._target = _Side(
            target, target.models().paths, spans_of_target, target.vocabulary_size, np.float64
        )
        self._n_documents = n = len(bounds) - 1
        self._score(Plan.of([range(len(self._sizes))], np.array([n]), np.arange(n), self._sizes))
        for side in (self._source, self._target):
            side.background = side.probabilities[: side.spans[-1]].copy()
        self.alone = -np.add.reduceat(np.log(self._target.background), spans_of_target[:-1])

    def _score(self, plan: Plan) -> None:
        tasks = self._target.tasks(plan), self._source.tasks(plan)
        in_turn = chain.from_iterable(zip_longest(*tasks))
        run_tasks(call, list(filter(None, in_turn)), self._n_threads)

    def at(self, cuts: Iterable[Cut]) -> Iterator[Floats]:
        """For each cut, each document's loss under its own cluster, and under the two mixtures.

        Cuts are taken some at a time, in which a cluster is pooled and scores a document only once.
        """
        n, losses = self._n_documents, np.empty((self._n_documents, 3))
        before = np.empty((n, 0), np.int64)
        clusters: dict[int, Members] = {}
        changes: list[_Change] = []
        held = 0
        for cut in cuts:
            views = cut.views()
            same = (
                (views == before).all(axis=1) if views.shape == before.shape else np.zeros(n, bool)
            )
            changed = np.flatnonzero(~same)
            used, tokens = views[changed], self._target.tokens[changed]
            new = used >= 0
            whole = int(new.sum(axis=1) @ tokens)
            for column in before[changed, :_COMPARED].T:
                new &= used != column[:, None]
            held += int(new.sum(axis=1) @ tokens)
            if changes and held > _HELD_AT_ONCE:
                yield from self._apply(changes, clusters, losses)
                changes, clusters, held = [], {}, whole
            clusters.update(zip(cut.serials.tolist(), cut.clusters, strict=True))
            changes.append(_Change(changed, views[changed], cut.weights[changed]))
            before = views
        yield from self._apply(changes, clusters, losses)

    def _keys(self, documents: Int64s, views: Int64s) -> Int64s:
        """A number for each pair of a cluster and a document, negative for no cluster."""
        return (views * self._n_documents + documents[:, None]).ravel()

    def _apply(
        self, changes: list[_Change], clusters: dict[int, Members], losses: Floats
    ) -> Iterator[Floats]:
        keys = np.concatenate([self._keys(change.documents, change.views) for change in changes])
        pairs, pair_of = np.unique(keys[keys >= 0], return_inverse=True)
        serials, counts = np.unique(pairs // self._n_documents, return_counts=True)
        sets = [clusters[serial] for serial in serials.tolist()]
        plan = Plan.of(sets, counts, pairs % self._n_documents, self._sizes)
        self._score(plan)
        keys[keys >= 0] = plan.request_of[pair_of]
        ends = offsets_of([change.views.size for change in changes])
        found = [np.empty((len(change.documents), 3)) for change in changes]

        def mix(task: tuple[int, tuple[int, int]]) -> None:
            c, rows = task[0], slice(*task[1])
            documents, views, shares = changes[c]
            requests = keys[ends[c] : ends[c + 1]].reshape(views.shape)[rows]
            sides = self._source, self._target
            mixing.losses(
                documents[rows], requests, shares[rows], *sides, BACKGROUND_SHARE, found[c][rows]
            )

        tasks = [
            (c, rows)
            for c, (documents, views, _) in enumerate(changes)
            for rows in spans_by_cost(
                self._target.tokens[documents] * views.shape[1], _MIXED_PER_TASK
            )
        ]
        run_tasks(mix, tasks, self._n_threads)
        for change, own in zip(changes, found, strict=True):
            losses[change.documents] = own
            yield losses.T.copy()

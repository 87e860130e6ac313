"""Held-out text, and how well the models of a grouping predict it."""

import math
from collections.abc import Mapping
from itertools import chain
from operator import call

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.inputs import Domains
from textflock._core.checks.origins import Segment
from textflock._core.execution.threads import run_tasks
from textflock._core.tokens.numbering import number_texts, places_in
from textflock._domains.corpus import SIDES, Corpus, Side, as_pair, side_of, take_segments
from textflock._kernels.arrays import (
    Int64s,
    by_first_use,
    first_places,
    linked_groups,
    members_of,
    offsets_of,
)
from textflock._lm.pooled import Plan, PooledModels


def split_off(domains: Domains, share: float, rng: np.random.Generator) -> tuple[Domains, Domains]:
    """(kept, held out): about `share` of each domain is held out, but never its longest segment.

    No source or target is in both parts, since a model that has seen a segment predicts it too
    well. So copies go together, and the first domain that has them draws for all.
    """
    bounds = offsets_of(list(map(len, domains.values())))
    segments, n = list(chain.from_iterable(domains.values())), int(bounds[-1])
    twins = np.concatenate([first_places(map(str.lower, side_of(segments, x)), n) for x in SIDES])
    groups = linked_groups(np.tile(np.arange(n), 2), twins, n)
    spared, decided, taken = np.zeros((3, len(groups)), bool)
    longest = [np.argmax([min(map(len, as_pair(x))) for x in own]) for own in domains.values()]
    spared[groups[bounds[:-1] + longest]] = True
    for own in np.split(groups, bounds[1:-1]):
        # A random rounding gives small domains their share too, on average.
        count = min(int(len(own) * share + rng.random()), len(own) - 1)
        numbers, firsts = by_first_use(own := own[rng.permutation(len(own))])
        drawn, copies = own[firsts], np.bincount(numbers)
        if (wanted := count - taken[own].sum()) > 0:
            small = ~spared[drawn] & (copies <= wanted)
            free = small & ~decided[drawn]
            if wanted == count and not free.any():  # others hold out more, so that this has some
                free, wanted = small, copies[small.argmax()]
            taken[drawn[free][np.cumsum(copies[free]) <= wanted]] = True
        decided[drawn] = True
    return take_segments(domains, ~taken[groups]), take_segments(domains, taken[groups])


class HeldOut:
    """Test segments in the numbering of a training corpus.

    `vocabulary_size` covers both, and `training_size` the training text alone.
    """

    def __init__(self, corpus: Corpus, test: Mapping[str, list[Segment]], side: Side) -> None:
        self._train, self._corpus = corpus.number_side(side), corpus
        segments = [test.get(name, []) for name in corpus.names]
        lines = side_of(list(chain.from_iterable(segments)), side)
        texts = number_texts(lines, corpus.tokenizer, n_jobs=corpus.n_threads)
        known = places_in(self._train.words, texts.words)
        self.training_size = len(self._train.words) + 2  # with </s> and <unk>
        self.vocabulary_size = self.training_size + int((known < 0).sum())
        self._ids, self._offsets = known[texts.ids], texts.offsets
        self.bounds = offsets_of([len(part) for part in segments])
        self.tokens = self.tokens_between(self.bounds)
        self._models: PooledModels | None = None

    def models(self) -> PooledModels:
        """Made on first use, which needs no Python code of the user's."""
        if self._models is None:
            bounds, order = self._corpus.bounds, self._corpus.order
            self._models = PooledModels(self._train, bounds, self._ids, self._offsets, order)
        return self._models

    def tokens_between(self, bounds: Int64s) -> Int64s:
        """The predicted tokens of consecutive runs of test segments."""
        return np.diff(self._offsets[bounds] + bounds)

    def known_tokens(self) -> NDArray[np.bool_]:
        """For each word and </s>, whether the training text has it. A blank line has none."""
        return np.insert(self._ids >= 0, self._offsets[1:], np.diff(self._offsets) > 0)

    def perplexity(self, labels: NDArray[np.integer]) -> float:
        """Pooled over all test tokens, each domain under its own cluster's model alone."""
        models, clusters = self.models(), [x for x in members_of(labels) if len(x)]
        counts = np.array(list(map(len, clusters)))
        plan = Plan.of(
            [x.tolist() for x in clusters], counts, np.concatenate(clusters), models.sizes
        )
        places, spans = offsets_of(self.tokens[plan.documents]), offsets_of(self.tokens)
        found = np.empty(places[-1])
        tasks = models.tasks(plan, models.paths, spans, self.vocabulary_size, found, places)
        run_tasks(call, tasks, self._corpus.n_threads)
        return math.exp(-np.log(found).mean())

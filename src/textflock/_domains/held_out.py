"""Held-out text, and how well the models of a grouping predict it."""

import math
from collections.abc import Mapping
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from textflock._domains.corpus import Corpus, Side, side_of
from textflock._execution.threads import run_tasks
from textflock._kernels.arrays import Floats, Int64s, members_of, offsets_of, ranges
from textflock._lm.estimate import Estimate
from textflock._tokens.numbering import ids_in, number_texts
from textflock._validation.inputs import Domains, Segment


def split_off(domains: Domains, share: float, rng: np.random.Generator) -> tuple[Domains, Domains]:
    """(kept, held out): about `share` of each domain is held out, but never its longest segment."""
    kept, held = {}, {}
    for name, segments in domains.items():
        # A random rounding gives small domains their share too, on average.
        count = min(int(len(segments) * share + rng.random()), len(segments) - 1)
        longest = int(np.argmax([min(map(len, _sides(segment))) for segment in segments]))
        order = rng.permutation(len(segments))
        chosen = set(order[order != longest][:count].tolist())
        kept[name] = [segment for i, segment in enumerate(segments) if i not in chosen]
        held[name] = [segments[i] for i in sorted(chosen)]
    return kept, held


def _sides(segment: Segment) -> tuple[str, ...]:
    return (segment,) if isinstance(segment, str) else segment


class HeldOut:
    """Test segments in the numbering of a training corpus. The vocabulary covers both."""

    def __init__(self, corpus: Corpus, test: Mapping[str, list[Segment]], side: Side) -> None:
        self.corpora = corpus.counted(side)
        self._n_threads = corpus.n_threads
        segments = [test.get(name, []) for name in corpus.names]
        lines = side_of(list(chain.from_iterable(segments)), side)
        texts = number_texts(lines, corpus.tokenizer, n_jobs=corpus.n_threads)
        known = ids_in({word: i for i, word in enumerate(corpus.numbered(side).words)}, texts.words)
        self.vocabulary_size = self.corpora.vocabulary_size + int((known < 0).sum())
        self._ids, self._offsets = known[texts.ids], texts.offsets
        self.bounds = offsets_of([len(part) for part in segments])
        self.tokens = self.tokens_between(self.bounds)

    def probabilities_of(self, model: Estimate, segments: Int64s) -> Floats:
        """Of every token of those test segments."""
        lengths = self._offsets[segments + 1] - self._offsets[segments]
        ids = self._ids[ranges(self._offsets[segments], lengths)]
        return model.token_probabilities(ids, offsets_of(lengths))

    def tokens_between(self, bounds: Int64s) -> Int64s:
        """The predicted tokens of consecutive runs of test segments."""
        return np.diff(self._offsets[bounds] + bounds)

    def perplexity(self, labels: NDArray[np.integer]) -> float:
        """Pooled over all test tokens, each domain under its own cluster's model alone."""

        def cluster_loss(members: Int64s) -> float:
            model = self.corpora.model_of(members, self.vocabulary_size)
            parts = (self._offsets[self.bounds[d] : self.bounds[d + 1] + 1] for d in members)
            return -sum(float(np.log(model.token_probabilities(self._ids, x)).sum()) for x in parts)

        losses = run_tasks(cluster_loss, members_of(labels), self._n_threads)
        return math.exp(sum(losses) / self.tokens.sum())

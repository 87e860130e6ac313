"""One model's probabilities, over token ids."""

from functools import cached_property

import numpy as np

from textflock._execution.threads import run_tasks, spans_by_cost, stop_if_cancelled
from textflock._kernels import kneser_ney
from textflock._kernels.arrays import Floats, Int32s, Int64s

_TOKENS_PER_CALL = 200_000


class Estimate:
    def __init__(self, counts: Int32s, vocabulary_size: int) -> None:
        self.counts = counts
        self.vocabulary_size = vocabulary_size
        self.probability, self.backoff, self.fallback_orders = kneser_ney.estimate(
            counts, vocabulary_size
        )

    @cached_property
    def edges(self) -> Int32s:
        return kneser_ney.index_edges(self.counts, stop_if_cancelled)

    def token_probabilities(self, ids: Int32s, offsets: Int64s, n_threads: int = 1) -> Floats:
        """p of each word and </s> of the sentences between `offsets`. Unknown ids may be -1."""
        places = offsets - offsets[0] + np.arange(len(offsets))
        out = np.empty(places[-1])
        tables = self.counts, self.probability, self.backoff, self.edges

        def fill(span: tuple[int, int]) -> None:
            start, stop = span
            kneser_ney.score(*tables, ids, offsets[start : stop + 1], out[places[start] :])

        run_tasks(fill, spans_by_cost(np.diff(places), _TOKENS_PER_CALL), n_threads)
        return out

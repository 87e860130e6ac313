"""One model's probabilities, over token ids."""

from textflock._core.checks.caching import cached_property
from textflock._core.execution.threads import stop_if_cancelled
from textflock._kernels import kneser_ney
from textflock._kernels.arrays import Int32s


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

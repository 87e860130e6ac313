"""BLEU and chrF by sacrebleu, from statistics that are extracted once for each translation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from textflock._execution.threads import spans
from textflock._kernels.arrays import Floats
from textflock._validation.arguments import one_of
from textflock._validation.extras import require

RESAMPLES = 1000
# Those of sacrebleu's tokenisers that need no download and no further package.
BLEU_TOKENIZERS = ("13a", "intl", "zh", "char", "none")

_RESAMPLES_AT_ONCE = 50


@dataclass(frozen=True, eq=False)
class Scores:
    """One metric at each cut, with a paired bootstrap against one model per domain.

    difference: the score less that of one model per domain.
    low, high: the central 95% of that difference over 1,000 resamples of the segments.
    p_value: two-sided, for the hypothesis that there is no difference.
    signature: sacrebleu's record of its settings.
    """

    score: Floats
    difference: Floats
    low: Floats
    high: Floats
    p_value: Floats
    signature: str


def metrics(bleu_tokenizer: str) -> list[Any]:
    """BLEU and chrF. `force` only silences a hint about text that looks tokenised."""
    sacrebleu = require("sacrebleu", "mt")
    tokenizer = one_of("bleu_tokenizer", bleu_tokenizer, BLEU_TOKENIZERS)
    return [sacrebleu.BLEU(tokenize=tokenizer, force=True), sacrebleu.CHRF()]


class Bootstrap:
    """sacrebleu's public calls would extract every segment's statistics again at every cut."""

    def __init__(self, metric: Any, references: list[str], seed: int) -> None:
        self._metric, self._seed = metric, seed
        self._references = metric._cache_references([references])
        self._known: dict[tuple[int, str], list[int]] = {}

    def _statistics(self, translations: Sequence[str]) -> Floats:
        metric = self._metric
        for i, line in enumerate(translations):
            if (i, line) not in self._known:
                prepared = metric._preprocess_segment(line)
                self._known[i, line] = metric._compute_segment_statistics(
                    prepared, self._references[i]
                )
        return np.array([self._known[key] for key in enumerate(translations)], np.float64)

    def _draws(self) -> Any:
        """How often each resample holds each segment. Row 0 is the test text itself."""
        n, rng = len(self._references), np.random.default_rng(self._seed)
        draws = np.ones((1 + RESAMPLES, n), np.uint8)
        for row in draws[1:]:
            row[:] = np.bincount(rng.integers(n, size=n), minlength=n)
        return draws

    def _resampled(self, translations: Sequence[str], draws: Any) -> list[float]:
        statistics = self._statistics(translations)
        return [
            self._metric._compute_score_from_stats(sums).score
            for start, stop in spans(len(draws), _RESAMPLES_AT_ONCE)
            for sums in (draws[start:stop] @ statistics).astype(np.int64).tolist()
        ]

    def score(self, translations: Sequence[str]) -> float:
        return self._resampled(translations, np.ones((1, len(translations))))[0]

    def compare(self, systems: Sequence[Sequence[str]], baseline: Sequence[str]) -> Scores:
        draws = self._draws()
        scores = np.array([self._resampled(lines, draws) for lines in systems])
        differences = scores - self._resampled(baseline, draws)
        real, resampled = differences[:, 0], differences[:, 1:]
        by_chance = np.abs(resampled - resampled.mean(axis=1, keepdims=True))
        p_value = (1 + (by_chance >= np.abs(real)[:, None]).sum(axis=1)) / (1 + RESAMPLES)
        low, high = np.percentile(resampled, [2.5, 97.5], axis=1)
        return Scores(scores[:, 0], real, low, high, p_value, str(self._metric.get_signature()))

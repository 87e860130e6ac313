"""BLEU and chrF by sacrebleu, from statistics that are extracted once for each translation."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from typing import Any, Literal, get_args

import numpy as np

from textflock._core.checks.arguments import one_of
from textflock._core.checks.extras import require
from textflock._core.execution.threads import spans
from textflock._core.public import public
from textflock._core.tokens.characters import is_unspaced
from textflock._kernels.arrays import Floats

RESAMPLES = 1000
# Those of sacrebleu's tokenisers that need no download and no further package.
BleuTokenizer = Literal["13a", "intl", "zh", "char", "none"]
BLEU_TOKENIZERS = get_args(BleuTokenizer)

_RESAMPLES_AT_ONCE = 50
_TELLING_SHARE = 0.05  # of the letters: software strings in Chinese hold much English


@public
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


class _Bleu:
    def __init__(self, tokenizer: str) -> None:
        # `force` only silences a hint about text that looks tokenised.
        self.metric = require("sacrebleu", "mt").BLEU(tokenize=tokenizer, force=True)

    def statistics(self, translation: str, reference: str) -> list[int]:
        found = self.metric.corpus_score([translation], [[reference]])
        return [found.sys_len, found.ref_len, *found.counts, *found.totals]

    def scores(self, sums: Floats) -> Floats:
        compute, smoothing = self.metric.compute_bleu, self.metric.smooth_method
        rows = sums.astype(np.int64).tolist()
        return np.array([compute(row[2:6], row[6:], *row[:2], smoothing).score for row in rows])


class _Chrf:
    """sacrebleu gives out its character n-grams but not its counts, so we match and sum them."""

    def __init__(self) -> None:
        self.metric = require("sacrebleu", "mt").CHRF()
        extract = require("sacrebleu.metrics.helpers", "mt").extract_all_char_ngrams
        self._ngrams = partial(extract, max_order=self.metric.char_order)
        self._reference_ngrams = cache(self._ngrams)

    def statistics(self, translation: str, reference: str) -> list[int]:
        """For each order: the translation's n-grams, the reference's, and those in both."""
        counts: list[int] = []
        for ours, theirs in zip(
            self._ngrams(translation), self._reference_ngrams(reference), strict=True
        ):
            matches = sum(min(ours[ngram], theirs[ngram]) for ngram in ours.keys() & theirs.keys())
            counts += ours.total() if theirs else 0, theirs.total(), matches
        return counts

    def scores(self, sums: Floats) -> Floats:
        """Popović (2015): the F-score of the mean precision and recall, over the orders present."""
        ours, theirs, matches = sums.T.reshape(-1, 3, len(sums)).swapaxes(0, 1)
        orders, weight = np.maximum(((ours > 0) & (theirs > 0)).sum(axis=0), 1), self.metric.beta**2
        precision, recall = (sum(matches / np.maximum(n, 1)) / orders for n in (ours, theirs))
        both = weight * precision + recall
        scores: Floats = 100 * ((1 + weight) * precision * recall / np.where(both > 0, both, 1))
        return scores


def metrics(bleu_tokenizer: str | None, references: list[str]) -> tuple[_Bleu, _Chrf]:
    name = _tokenizer_for(references) if bleu_tokenizer is None else bleu_tokenizer
    return _Bleu(one_of("bleu_tokenizer", name, BLEU_TOKENIZERS)), _Chrf()


def _tokenizer_for(references: list[str]) -> BleuTokenizer:
    """By their script, since not every memory names its language."""
    letters = Counter(filter(str.isalpha, chain.from_iterable(references)))
    unspaced = Counter({letter: n for letter, n in letters.items() if is_unspaced(letter)})
    if unspaced.total() <= _TELLING_SHARE * letters.total():
        return "13a"
    others = sum(
        n for letter, n in unspaced.items() if "CJK" not in unicodedata.name(letter, "CJK")
    )
    return "char" if others > _TELLING_SHARE * unspaced.total() else "zh"


class Bootstrap:
    """A corpus's score follows from sums over its segments, so each segment is counted once."""

    def __init__(self, metric: _Bleu | _Chrf, references: list[str], seed: int) -> None:
        self._metric, self._references, self._seed = metric, references, seed
        self._statistics = cache(metric.statistics)
        metric.metric.corpus_score([""], [[""]])  # which its signature needs
        self._signature = str(metric.metric.get_signature())

    def _draws(self) -> Any:
        """How often each resample holds each segment. Row 0 is the test text itself."""
        n, rng = len(self._references), np.random.default_rng(self._seed)
        draws = np.ones((1 + RESAMPLES, n), np.uint8)
        for row in draws[1:]:
            row[:] = np.bincount(rng.integers(n, size=n), minlength=n)
        return draws

    def _resample(self, translations: Sequence[str], draws: Any) -> Floats:
        statistics = np.array(list(map(self._statistics, translations, self._references)), float)
        sums = [draws[slice(*span)] @ statistics for span in spans(len(draws), _RESAMPLES_AT_ONCE)]
        return self._metric.scores(np.concatenate(sums))

    def score(self, translations: Sequence[str]) -> float:
        return float(self._resample(translations, np.ones((1, len(translations))))[0])

    def compare(self, systems: Sequence[Sequence[str]], baseline: Sequence[str]) -> Scores:
        draws = self._draws()
        scores = np.array([self._resample(lines, draws) for lines in systems])
        differences = scores - self._resample(baseline, draws)
        real, resampled = differences[:, 0], differences[:, 1:]
        by_chance = np.abs(resampled - resampled.mean(axis=1, keepdims=True))
        p_value = (1 + (by_chance >= np.abs(real)[:, None]).sum(axis=1)) / (1 + RESAMPLES)
        low, high = np.percentile(resampled, [2.5, 97.5], axis=1)
        return Scores(scores[:, 0], real, low, high, p_value, self._signature)

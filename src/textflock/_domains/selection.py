"""Choosing the part of a pool that suits a sample, by cross-entropy difference."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from textflock._core.checks.arguments import one_of, real_number
from textflock._core.checks.inputs import Domains, DomainsLike, as_domains, as_segments
from textflock._core.checks.origins import Segment
from textflock._core.tokens.language import is_word
from textflock._core.tokens.numbering import Tokenizer, number_texts, places_in
from textflock._domains.corpus import SIDES, Corpus, Side, side_of, take_segments
from textflock._kernels.arrays import Floats

DEFAULT_SHARE = 0.05
_SAMPLE_WEIGHT = 0.5  # in the sample's model; the rest is the pool's
_SEGMENT_PRIOR, _DOMAIN_PRIOR = 5, 50  # tokens of neutral evidence, so that little text says little
_DOMAIN_WEIGHT = 2
_LENGTH_WEIGHT = 0.05


class _Evidence(NamedTuple):
    """Each segment's log-likelihood ratio and tokens, and how common the sample's words are."""

    ratios: Floats
    tokens: Floats
    fit: float


def _evidence(corpus: Corpus, sample: list[Segment], side: Side) -> _Evidence:
    pool = corpus.number_side(side)
    wanted = number_texts(side_of(sample, side), corpus.tokenizer, n_jobs=corpus.n_threads)
    ids = places_in(pool.words, wanted.words)[wanted.ids]
    in_sample = np.bincount(ids[ids >= 0], minlength=len(pool.words))
    in_pool = np.bincount(pool.ids) / len(pool.ids)
    ratios = in_sample / max(in_sample.sum(), 1) / in_pool
    logs = np.log(_SAMPLE_WEIGHT * ratios + 1 - _SAMPLE_WEIGHT)
    lengths = np.diff(pool.offsets)
    sums = np.bincount(np.repeat(np.arange(len(lengths)), lengths), logs[pool.ids], len(lengths))
    words = [w for w in np.flatnonzero(in_sample).tolist() if is_word(pool.words[w])]
    fit = float((in_sample[words] * np.log1p(in_pool[words] * len(pool.ids))).sum())
    return _Evidence(sums.astype(float), lengths + 1.0, fit)


def _sample_of(sample: Any) -> list[Segment]:
    if isinstance(sample, str):
        return list(sample.split("\n"))
    if isinstance(sample, Mapping):
        return list(chain.from_iterable(as_domains(sample).values()))
    return as_segments(sample, "sample")


def select(
    pool: DomainsLike,
    sample: str | Iterable[str | Iterable[str]] | DomainsLike,
    share: float = DEFAULT_SHARE,
    *,
    side: Side | None = None,
    tokenizer: Tokenizer = None,
    n_jobs: int | None = None,
) -> Domains:
    """The `share` of the pool's segments that best suits a sample, under their domains' names.

    sample: lines, (source, target) pairs, or domains of either.
    side: the side to compare. By default both if the sample has pairs, and for plain lines the
        side whose words they share.
    """
    share = real_number("share", share, 0, 1)
    sides = SIDES if side is None else [one_of("side", side, SIDES)]
    corpus, wanted = Corpus(pool, tokenizer=tokenizer, n_jobs=n_jobs, least=1), _sample_of(sample)
    found = [_evidence(corpus, wanted, one) for one in sides]
    if not any(x.fit for x in found):
        raise ValueError("the sample shares no word with the pool")
    if tuple not in set(map(type, wanted)):
        found = [max(found, key=lambda x: x.fit)]
    ratios, tokens = np.mean([(x.ratios, x.tokens) for x in found], axis=0)
    # A segment's few words say less of what else it holds than its whole domain does.
    starts = corpus.bounds[:-1]
    of_domains = np.add.reduceat(ratios, starts) / (np.add.reduceat(tokens, starts) + _DOMAIN_PRIOR)
    scores = ratios / (tokens + _SEGMENT_PRIOR) + _LENGTH_WEIGHT * np.log(tokens)
    scores += _DOMAIN_WEIGHT * np.repeat(of_domains, np.diff(corpus.bounds))
    chosen = np.zeros(len(scores), bool)
    chosen[np.argsort(-scores, kind="stable")[: max(round(share * len(scores)), share > 0)]] = True
    return {name: own for name, own in take_segments(corpus.domains, chosen).items() if own}

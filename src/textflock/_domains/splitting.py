"""The paper's finer granularity: a mixed memory becomes parts, by clustering its segments."""

import math

import numpy as np
from numpy.typing import NDArray

from textflock._domains.corpus import Corpus, Side
from textflock._domains.grouping import regroup
from textflock._execution.progress import progress
from textflock._execution.threads import run_tasks
from textflock._kernels.arrays import Csr, Int64s
from textflock._tokens.numbering import Tokenizer
from textflock._tokens.terms import term_counts
from textflock._validation.arguments import Seed, generator, real_number, whole_number
from textflock._validation.inputs import Domains, DomainsLike

_STARTS = 4
_MOST_SWEEPS = 20


def _bisect(
    bags: Csr, least_size: int, rng: np.random.Generator
) -> tuple[float, NDArray[np.bool_]]:
    """The best split in two that was found, and the nats a token that it gains."""
    bags, n = bags[:, np.unique(bags.indices)], bags.shape[0]
    whole = regroup(bags, np.zeros(n, np.int64), 0, 0, 0)
    best = -math.inf, np.zeros(n, bool)
    for _ in range(_STARTS):
        labels = rng.permutation(n) % 2
        gain = (regroup(bags, labels, 0, _MOST_SWEEPS, 0) - whole) / bags.data.sum()
        if gain > best[0] and least_size <= labels.sum() <= n - least_size:
            best = gain, labels == 1
    return best


def split_domains(
    domains: DomainsLike,
    max_parts: int = 4,
    *,
    min_segments: int = 50,
    min_gain: float = 0.4,
    random_state: Seed = 0,
    side: Side = "target",
    tokenizer: Tokenizer = None,
    n_jobs: int | None = None,
) -> Domains:
    """The domains, with each mixed one replaced by its parts "name#1", "name#2" and so on.

    Segments are split in two, again and again, while unigram models of the halves predict their
    text better by `min_gain` nats a token (ln 2 = 0.69 for equal halves with no word in common).
    A part keeps at least `min_segments` segments, in their order.
    """
    max_parts = whole_number("max_parts", max_parts, 1)
    min_segments = whole_number("min_segments", min_segments, 1)
    min_gain = real_number("min_gain", min_gain, 0)
    corpus = Corpus(domains, tokenizer=tokenizer, n_jobs=n_jobs, least=1)
    texts = corpus.numbered(side)
    n_words = len(texts.words)
    bags = term_counts(texts.ids, texts.offsets, np.arange(n_words, dtype=np.int32), n_words)
    streams = generator(random_state).spawn(len(corpus))

    with progress("Splitting", len(corpus)) as advance:

        def parts_of(d: int) -> list[Int64s]:
            own = bags[corpus.bounds[d] : corpus.bounds[d + 1]]
            worded = np.diff(own.indptr) > 0
            done: list[Int64s] = []
            waiting = [np.flatnonzero(worded)]
            while waiting:
                rows = waiting.pop(0)
                gain = -math.inf
                if len(done) + len(waiting) + 2 <= max_parts and len(rows) >= 2 * min_segments:
                    gain, second = _bisect(own[rows], min_segments, streams[d])
                if gain >= min_gain:
                    waiting += [rows[~second], rows[second]]
                else:
                    done.append(rows)
            done.sort(key=lambda rows: rows[0])
            done[0] = np.union1d(done[0], np.flatnonzero(~worded))
            advance(1)
            return done

        found = run_tasks(parts_of, range(len(corpus)), corpus.n_threads)

    result: Domains = {}
    for (name, segments), parts in zip(corpus.domains.items(), found, strict=True):
        for number, rows in enumerate(parts, 1):
            part = name if len(parts) == 1 else f"{name}#{number}"
            if part != name and part in corpus.domains:
                raise ValueError(f"a part of {name!r} would take the name of domain {part!r}")
            result[part] = [segments[row] for row in rows.tolist()]
    return result

"""The paper's finer granularity: a mixed memory becomes parts, by clustering its segments."""

import math
from itertools import chain, compress

import numpy as np
from scipy import sparse

from textflock._core.checks.arguments import Seed, generator, one_of, real_number, whole_number
from textflock._core.checks.inputs import Domains, DomainsLike
from textflock._core.checks.origins import with_origins_of
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks
from textflock._core.tokens.language import Language, choose_language, number_words
from textflock._core.tokens.numbering import NumberedTexts, Tokenizer
from textflock._core.tokens.terms import count_ids, term_counts
from textflock._domains.bisection import Bisection, Words, bisect
from textflock._domains.corpus import SIDES, Corpus, Side, side_of
from textflock._kernels.arrays import Csr, Int64s, offsets_of

_LATER = 1.15  # small parts gain more by chance, so a second split must gain this much more


def _bags(texts: NumberedTexts) -> tuple[Csr, Csr]:
    """Each segment's tokens, and its terms."""
    stems, term_of_word = Language(choose_language(texts), "prose").terms(texts.words)
    tokens = count_ids(texts.ids, texts.offsets, len(texts.words))
    return tokens, term_counts(texts.ids, texts.offsets, term_of_word, len(stems))


def _words_of(sides: list[NumberedTexts]) -> Words:
    tokens, terms = zip(*map(_bags, sides), strict=True)
    bags, first_term = sparse.hstack(tokens + terms, format="csr"), sum(x.shape[1] for x in tokens)
    columns = bags.indices.astype(np.int32, copy=False)
    return Words(bags.indptr.astype(np.int64), columns, first_term, bags.shape[1])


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
    n_parts: int | None = None,
    both_sides: bool = True,
) -> Domains:
    """The domains, with each mixed one replaced by its parts "name#1", "name#2" and so on.

    Segments are split in two, again and again, while a segment's terms tell `min_gain` nats of
    which half it is in (ln 2 = 0.69 is certainty). A part keeps at least `min_segments` segments,
    in their order. The search is approximate.

    n_parts: exactly that many parts of each domain, whatever they gain, and smaller if need be.
    both_sides: if False, only `side` of each pair is read.
    """
    max_parts = whole_number("max_parts", max_parts, 1)
    min_segments = whole_number("min_segments", min_segments, 1)
    min_gain = real_number("min_gain", min_gain, 0)
    corpus = Corpus(domains, tokenizer=tokenizer, n_jobs=n_jobs, least=1)
    if n_parts is not None:
        n_parts = whole_number("n_parts", n_parts, 1)
        if short := [name for name, own in corpus.domains.items() if len(own) < n_parts]:
            raise ValueError(f"domain {short[0]!r} has too few segments for {n_parts:,} parts")
    one_of("side", side, SIDES)
    rng, sizes = generator(random_state), np.diff(corpus.bounds)
    smallest = np.full(len(corpus), min_segments)
    if n_parts is not None:
        smallest = (sizes // (2 * n_parts)).clip(1, min_segments)
    is_read = sizes >= 2 * smallest  # the others cannot be split
    chosen = np.flatnonzero(is_read).tolist()
    streams = dict(zip(chosen, rng.spawn(len(chosen)), strict=True))
    segments = list(chain.from_iterable(compress(corpus.domains.values(), is_read)))
    lines, firsts = [side_of(segments, side)], offsets_of(sizes * is_read)
    if both_sides and tuple in map(type, segments):
        other = 1 - SIDES.index(side)
        lines.append(["" if isinstance(segment, str) else segment[other] for segment in segments])
    words = _words_of([number_words(x, "prose", tokenizer, corpus.n_threads) for x in lines])

    def parts_of(d: int) -> list[Int64s]:
        n, least = int(sizes[d]), int(smallest[d])

        def best_split(rows: Int64s) -> Bisection:
            if len(rows) < 2 * least:
                return Bisection(-math.inf, np.zeros(len(rows), bool))
            wanted = min_gain if n_parts is None else -math.inf
            return bisect(words, firsts[d] + rows, least, wanted, streams[d])

        parts, splits = [np.arange(n)], list[Bisection]()
        while len(parts) < (n_parts or max_parts):
            splits += map(best_split, parts[len(splits) :])
            at = max(range(len(parts)), key=lambda i: (splits[i].gain, len(parts[i])))
            if n_parts is None and splits[at].gain < min_gain * (_LATER if parts[1:] else 1):
                break
            rows, (gain, second) = parts.pop(at), splits.pop(at)
            if gain == -math.inf:  # no word tells these segments apart
                second = np.arange(len(rows)) >= len(rows) // 2
            parts += [rows[~second], rows[second]]
        advance(1)
        return sorted(parts, key=lambda rows: rows[0])

    with progress("Splitting", len(chosen)) as advance, serial_blas():
        found = dict(zip(chosen, run_tasks(parts_of, chosen, corpus.n_threads), strict=True))

    result: Domains = {}
    for d, (name, own_segments) in enumerate(corpus.domains.items()):
        if len(parts := found.get(d, [])) < 2:
            result[name] = own_segments  # which is the corpus's own copy
            continue
        for number, rows in enumerate(parts, 1):
            if (part := f"{name}#{number}") in corpus.domains:
                raise ValueError(f"a part of {name!r} would take the name of domain {part!r}")
            result[part] = with_origins_of(own_segments, [own_segments[i] for i in rows.tolist()])
    return result

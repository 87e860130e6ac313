"""Key words for any group of domains, and so for every node of a tree."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from textflock._core.checks.inputs import Domains
from textflock._core.execution.threads import thread_count
from textflock._core.tokens.counting import find_terms
from textflock._core.tokens.terms import inverse_frequencies, tfidf
from textflock._domains.corpus import Side, side_of
from textflock._kernels.arrays import Floats

N_KEYWORDS = 8
_TERMS_PER_DOMAIN = 100
_UNIT = 1e6  # whole-number weights add up the same in any order
_WORD = re.compile(r"[^\d_]{2,}")


class Keywords:
    """Ranks a group's terms by their TF-IDF weight in it, times its share of that term's weight.

    Each domain counts alike, through its heaviest terms. Like the context analyser, this reads
    the source side unless told otherwise.
    """

    def __init__(
        self, domains: Domains, side: Side | None, language: str | None, n_jobs: int | None = None
    ) -> None:
        texts = [" . ".join(side_of(part, side or "source")) for part in domains.values()]
        terms = find_terms(texts, language, thread_count(n_jobs))
        firsts = {word: j for j, word in reversed(list(enumerate(terms.spellings)))}
        wanted = sorted(j for word, j in firsts.items() if _WORD.fullmatch(word))
        counts = terms.counts[:, wanted]
        weights = tfidf(counts, inverse_frequencies(counts))
        weights.data = np.ceil(weights.data * _UNIT)
        self._words = [terms.spellings[j] for j in wanted]
        self._totals: list[float] = weights.sum(axis=0).tolist()
        self._profiles: list[dict[int, float]] = []
        for start, stop in pairwise(weights.indptr.tolist()):
            best = start + np.argsort(-weights.data[start:stop], kind="stable")[:_TERMS_PER_DOMAIN]
            pairs = zip(weights.indices[best].tolist(), weights.data[best].tolist(), strict=True)
            self._profiles.append(dict(pairs))

    def of(self, members: Iterable[int]) -> list[str]:
        inside: Counter[int] = Counter()
        for domain in members:
            inside.update(self._profiles[domain])
        return [self._words[term] for term in self._best(inside, inside)]

    def of_nodes(self, linkage: Floats) -> list[list[str]]:
        """For each leaf and then each merge, what `of` gives for its members."""
        sums = {node: Counter(profile) for node, profile in enumerate(self._profiles)}
        best = [self._best(inside, inside) for inside in sums.values()]
        for children in linkage[:, :2].astype(int).tolist():
            small, large = sorted(children, key=lambda node: len(sums[node]))
            inside = sums[len(best)] = sums.pop(large)
            inside.update(added := sums.pop(small))
            # Scores only rise, so no other term of the larger side can overtake its best.
            best.append(self._best(inside, {*best[large], *added}))
        return [[self._words[term] for term in terms] for terms in best]

    def _best(self, inside: Counter[int], candidates: Iterable[int]) -> list[int]:
        totals = self._totals
        ranked = [(-(inside[term] ** 2) / totals[term], term) for term in candidates]
        return [term for _, term in heapq.nsmallest(N_KEYWORDS, ranked)]

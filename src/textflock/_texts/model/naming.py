"""A short phrase for each topic."""

from itertools import count

import numpy as np

from textflock._core.tokens.characters import is_unspaced
from textflock._core.tokens.numbering import ids_in
from textflock._kernels.arrays import Labels
from textflock._texts.model.kept import KeptTexts
from textflock._vectors.pairwise.rows import dense, membership

# Shares of the topic's texts, of the phrase's uses, and of the uses of the commonest key word.
_LEAST_COVER, _LEAST_PURITY, _LEAST_USE = 0.08, 0.5, 0.4
_CANDIDATES, _LEADING_WORDS, _LISTED_WORDS = 20, 3, 3
_NAMELESS = "(no words)"


def topic_names(
    kept: KeptTexts, labels: Labels, keywords: list[list[str]], given: dict[int, str]
) -> list[str]:
    """Each topic's `given` name, or else one that no other topic has."""
    k, phrases = len(keywords), kept.phrases.terms
    if not kept.vectorizer.has_words():
        return [given.get(topic, f"Cluster {topic} of {k}") for topic in range(k)]
    summing = membership(labels, k).tocsr()
    inside, word_uses = summing @ phrases.counts, summing @ kept.bags.counts
    column_of = {spelling: column for column, spelling in enumerate(kept.spellings)}
    has_terms = np.diff(kept.bags.counts.indptr) > 0
    totals, sizes = inside.sum(axis=0), np.bincount(labels, kept.phrases.read & has_terms)
    names, taken = dict(given), set(given.values())
    for topic in sorted(set(range(k)) - set(given)):
        span = slice(*inside.indptr[topic : topic + 2])
        columns, uses = inside.indices[span], inside.data[span]
        purity = uses / totals[columns]
        fit = np.flatnonzero((uses >= _LEAST_COVER * sizes[topic]) & (purity >= _LEAST_PURITY))
        best = fit[np.lexsort((columns[fit], -(uses * purity)[fit]))[:_CANDIDATES]]
        common = {phrases.spellings[columns[i]]: float(uses[i] * purity[i]) for i in best}
        words = keywords[topic]
        uses_of = dict(
            zip(words, dense(word_uses[[topic]])[0, ids_in(column_of, words)], strict=True)
        )
        lists = [", ".join(words[:stop]) for stop in range(_LISTED_WORDS, len(words) + 1)]
        lists = lists or [", ".join(words) or _NAMELESS]
        numbered = (f"{lists[0]} ({number})" for number in count(2))
        free = [name for name in (*_apt(common, uses_of), *lists) if name not in taken]
        names[topic] = free[0] if free else next(n for n in numbered if n not in taken)
        taken.add(names[topic])
    return [names[topic] for topic in range(k)]


def _apt(common: dict[str, float], uses_of: dict[str, float]) -> list[str]:
    """The phrases that hold a leading key word, the more of those and the commoner the better.

    One with a far rarer key word would name only a part of the topic.
    """
    least = _LEAST_USE * max(uses_of.values(), default=0)

    def n_leading(phrase: str) -> int:
        words = phrase if is_unspaced(phrase[0]) else phrase.split()
        if any(uses < least for word, uses in uses_of.items() if word in words):
            return 0
        return sum(word in words for word in list(uses_of)[:_LEADING_WORDS])

    apt = [phrase for phrase in common if n_leading(phrase) and phrase not in uses_of]
    return sorted(apt, key=lambda phrase: -common[phrase] * n_leading(phrase))

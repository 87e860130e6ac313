"""The words and phrases that could name a topic, and which of its texts each is true of."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.unicode import normalize
from textflock._core.tokens.characters import is_unspaced
from textflock._kernels.arrays import Floats, Labels, evenly, members_of
from textflock._texts.model.kept import KeptTexts
from textflock._vectors.pairwise.rows import Rows, membership

_MOST_READ = 2000  # texts of a topic
_WORDS, _PHRASES = 20, 40
_LEAST_USE = 0.02  # of a topic's texts must have a phrase word for word


@dataclass(frozen=True)
class Wording:
    """A word or a phrase.

    terms: for each of its columns, the share of the topic's texts that have it.
    holders: which of the topic's texts have all of them, in any form and order.
    use: the share of those texts that have it word for word.
    purity: the share of its uses that are in this topic.
    """

    text: str
    terms: dict[int, float]
    holders: NDArray[np.bool_]
    use: float
    purity: float
    is_phrase: bool

    @property
    def cover(self) -> float:
        return np.count_nonzero(self.holders) / len(self.holders)


def find_wordings(kept: KeptTexts, labels: Labels, topics: list[int]) -> Iterator[list[Wording]]:
    """For each of `topics`, those that most set it apart. A text of -1 is in none."""
    k, phrases = int(labels.max()) + 1, kept.phrases.terms
    counts = kept.bags.counts
    has = type(counts)(
        (np.ones(counts.nnz, np.float32), counts.indices, counts.indptr), counts.shape
    )
    labels = np.where(np.diff(has.indptr) > 0, labels, -1)
    summing = membership(labels + 1, k + 1).tocsr()[1:]
    words, runs = _Uses(summing @ has), _Uses(summing @ phrases.counts)
    members, stems = members_of(labels + 1, k + 1)[1:], list(kept.vectorizer.vocabulary_)
    users = phrases.counts.tocsc()
    for topic in topics:
        if not len(rows := members[topic]):
            yield []
            continue
        own = has[evenly(rows, _MOST_READ)].tocsc()
        found: list[Wording] = []
        purities: dict[int, float] = dict(zip(*words.of(topic)[::2], strict=True))
        for column, uses, purity in words.best(topic, _WORDS):
            holders = _holders(own, [column])
            text, use = kept.spellings[column], uses / len(rows)
            found.append(Wording(text, {column: holders.mean()}, holders, use, purity, False))
        n_read = max(1, int(kept.phrases.read[rows].sum()))
        for column, uses, purity in runs.best(topic, _PHRASES):
            if uses < _LEAST_USE * n_read:
                continue
            text = phrases.spellings[column]
            shared = _shared_terms(has, users.indices[slice(*users.indptr[column : column + 2])])
            terms = [j for j in shared if _holds(text, stems[j], kept.spellings[j])]
            if terms:
                purity = max(purity, *(purities.get(j, 0) for j in terms))
                holders = _holders(own, terms)
                shares = {j: (own.indptr[j + 1] - own.indptr[j]) / len(holders) for j in terms}
                found.append(Wording(text, shares, holders, uses / n_read, purity, True))
        yield found


class _Uses:
    """How many texts of each topic have each column."""

    def __init__(self, counts: Rows) -> None:
        self.counts, self.totals = counts, counts.sum(axis=0)

    def of(self, topic: int) -> tuple[Labels, Floats, Floats]:
        """The topic's columns, with their uses in it and their purities."""
        span = slice(*self.counts.indptr[topic : topic + 2])
        columns, uses = self.counts.indices[span], self.counts.data[span]
        return columns, uses, uses / self.totals[columns]

    def best(self, topic: int, count: int) -> Iterator[tuple[Any, ...]]:
        columns, uses, purity = found = self.of(topic)
        best = np.lexsort((columns, -uses * np.sqrt(purity)))[:count]
        return zip(*(values[best].tolist() for values in found), strict=True)


def _holders(by_column: Rows, terms: list[int]) -> NDArray[np.bool_]:
    starts, n = by_column.indptr, by_column.shape[0]
    rows = np.concatenate([by_column.indices[starts[j] : starts[j + 1]] for j in terms])
    return np.asarray(np.bincount(rows, minlength=n) == len(terms))


def _shared_terms(has: Rows, rows: NDArray[Any]) -> set[int]:
    """A phrase's terms are among those that its texts all have. A few texts tell enough."""
    first, *others = (has.indices[has.indptr[i] : has.indptr[i + 1]].tolist() for i in rows[:4])
    return set(first).intersection(*others)


def _holds(phrase: str, stem: str, spelling: str) -> bool:
    """Whether a word of the phrase begins as this term does, but for what a stemmer rewrites."""
    if not spelling.isascii() and spelling in phrase and is_unspaced(spelling[0]):
        return True
    if spelling in (words := phrase.split()):
        return True
    start = _bare(stem)[: max(3, len(stem) - 2)].removesuffix("e")  # "use" is the stem of "using"
    return len(stem) > 2 and any(_bare(word).startswith(start) for word in words)


def _bare(word: str) -> str:
    return word if word.isascii() else "".join(filter(str.isalnum, normalize("NFD", word)))

"""What each cluster is about: its key words and typical texts; and how well all stand apart."""

import math

import numpy as np
from numpy.typing import NDArray

from textflock._core.tokens.characters import is_unspaced
from textflock._core.tokens.counting import Terms, find_terms
from textflock._core.tokens.terms import inverse_frequencies, tfidf
from textflock._kernels.arrays import Floats, Labels, evenly, members_of, ranges
from textflock._texts.distinct import distinct_texts
from textflock._texts.methods.space import Space, averaging
from textflock._texts.methods.swarm.refining import row_silhouettes
from textflock._vectors.pairwise.rows import Rows, membership, nonzero_rows

N_KEYWORDS = 10
N_TYPICAL = 5
_MOST_CANDIDATES, _RANK_COST = 100, 0.4


def keywords(terms: Terms, labels: Labels, k: int) -> list[list[str]]:
    """The terms whose mean TF-IDF weight in a cluster most exceeds that outside it."""
    weights = tfidf(terms.counts, inverse_frequencies(terms.counts))
    if not (has_topic := labels >= 0).all():
        weights, labels = weights[has_topic], labels[has_topic]
    sums = membership(labels, k).tocsr() @ weights
    totals = sums.sum(axis=0)
    found = []
    for cluster, size in enumerate(np.bincount(labels)):
        span = slice(*sums.indptr[cluster : cluster + 2])
        columns, inside = sums.indices[span], sums.data[span]
        excess = inside / size - (totals[columns] - inside) / max(1, len(labels) - size)
        best = columns[np.lexsort((columns, -excess))[: 4 * N_KEYWORDS]]
        found.append(_without_fragments([terms.spellings[column] for column in best]))
    return found


def _without_fragments(words: list[str]) -> list[str]:
    """Drops a character of an unspaced script if a pair that holds it is there too."""
    in_pairs = {char for word in words if len(word) > 1 for char in word if is_unspaced(char)}
    return [word for word in dict.fromkeys(words) if word not in in_pairs][:N_KEYWORDS]


def typical_rows(
    vectors: Rows, counted: NDArray[np.bool_], counts: Rows, labels: Labels
) -> list[list[int]]:
    """For each cluster, its most central text, and then central ones that are in other words.

    `vectors` are those of the `counted` texts. A cluster with none of those shows its first text.
    """
    places, found = np.cumsum(counted) - 1, []
    for members in members_of(labels + 1)[1:]:
        rows = members[counted[members]]
        if not len(rows):
            found.append(members[:1].tolist())
            continue
        own = vectors[places[rows]]
        central = np.argsort(-(own @ own.sum(axis=0)), kind="stable")
        rows = rows[evenly(central[: max(N_TYPICAL, 2 * len(rows) // 3)], _MOST_CANDIDATES)]
        chosen = rows[_vary(counts, rows)].tolist()
        if 2 * counted[members].sum() < len(members):
            chosen = list(dict.fromkeys(_in_the_majority(counts, members) + chosen))[:N_TYPICAL]
        found.append(chosen)
    return found


def _in_the_majority(counts: Rows, members: Labels) -> list[int]:
    """The text that most members are copies of, if there is one."""
    equal = distinct_texts(counts[members])
    return [int(row) for row in members[equal.rows[2 * equal.copies > len(members)]]]


def find_best_fitting(
    texts: list[str], fits: Floats, labels: Labels, k: int, language: str
) -> list[list[int]]:
    """For each cluster, the text that fits best, and then well-fitting ones in other words."""
    ranked = [
        rows[np.argsort(-fits[rows], kind="stable")[:_MOST_CANDIDATES]]
        for rows in members_of(labels, k)
    ]
    candidates = np.concatenate(ranked)
    counts = find_terms([texts[row] for row in candidates], language, None).counts
    found = []
    for own in members_of(labels[candidates], k):
        own = own[distinct_texts(counts[own]).rows] if counts[own].nnz else own[:1]
        found.append(candidates[own[_vary(counts, own)]].tolist() if len(own) else [])
    return found


def _vary(counts: Rows, rows: Labels) -> list[int]:
    """Each next row has the least sum of its rank's cost and its overlap with an earlier choice."""
    lengths = np.diff(counts.indptr)[rows]
    terms = np.unique(counts.indices[ranges(counts.indptr[rows], lengths)], return_inverse=True)[1]
    held = np.zeros((len(rows), terms.max(initial=0) + 1), np.float32)
    held[np.repeat(np.arange(len(rows)), lengths), terms] = 1
    ranks, overlaps, chosen = _RANK_COST * np.linspace(0, 1, len(rows)), np.zeros(len(rows)), [0]
    while len(chosen) < min(N_TYPICAL, len(rows)):
        last = chosen[-1]
        shared = held @ held[last] / np.sqrt(np.maximum(lengths * lengths[last], 1))
        overlaps, overlaps[last] = np.maximum(overlaps, shared), np.inf
        chosen.append(int((ranks + overlaps).argmin()))
    return chosen


def silhouette(vectors: Rows, labels: Labels, n_jobs: int | None) -> float:
    used = nonzero_rows(vectors)
    names, labels = np.unique(labels[used], return_inverse=True)
    if len(names) < 2:
        return math.nan
    space = Space.of_vectors(vectors if used.all() else vectors[used], n_jobs)
    return float(row_silhouettes(space, labels, averaging(labels, len(names)))[1][:, 0].mean())

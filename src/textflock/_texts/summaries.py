"""What each cluster is about: its key words and typical texts; and how well all stand apart."""

import math

import numpy as np
from numpy.typing import NDArray

from textflock._core.tokens.characters import is_unspaced
from textflock._core.tokens.counting import Terms, find_terms
from textflock._core.tokens.terms import inverse_frequencies, tfidf
from textflock._kernels.arrays import Floats, Labels, evenly, members_of, offsets_of, ranges
from textflock._kernels.variety import choose_varied
from textflock._texts.distinct import distinct_texts
from textflock._texts.methods.numbering import close_up
from textflock._texts.methods.space import Space, averaging
from textflock._texts.methods.swarm.refining import RowScores
from textflock._vectors.pairwise.rows import Rows, membership, nonzero_rows

N_KEYWORDS = 10
N_TYPICAL = 5
_CANDIDATE_WORDS = 4 * N_KEYWORDS
_LEADING_WORDS = 2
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
        if len(excess) > _CANDIDATE_WORDS:  # sorting them all takes longer than the rest
            high = excess >= np.partition(excess, -_CANDIDATE_WORDS)[-_CANDIDATE_WORDS]
            columns, excess = columns[high], excess[high]
        best = columns[np.lexsort((columns, -excess))[:_CANDIDATE_WORDS]].tolist()
        found.append(_without_fragments([terms.spellings[column] for column in best]))
    return found


def _without_fragments(words: list[str]) -> list[str]:
    """Drops a character of an unspaced script if a pair that holds it is there too."""
    pairs = [word for word in words if len(word) > 1 and not word.isascii()]
    in_pairs = {char for word in pairs for char in word if is_unspaced(char)}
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
        central = np.argsort(-(own @ (np.ones(len(rows), own.dtype) @ own)), kind="stable")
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


def best_fitting(fits: Floats, labels: Labels, k: int, least: float) -> list[Labels]:
    """For each cluster, the better half of its texts that fit by `least` or more, best first."""
    found = []
    for rows in members_of(labels + 1, k + 1)[1:]:
        half = min(max(2, (len(rows) + 1) // 2), _MOST_CANDIDATES)
        rows = rows[np.argsort(-fits[rows], kind="stable")[:half]]
        found.append(rows[fits[rows] >= least])
    return found


def choose_examples(
    ranked: list[Labels], texts: list[str], keywords: list[list[str]], language: str
) -> list[list[int]]:
    """Of each cluster's `ranked` rows, varied ones that have a leading key word, if any has.

    `texts` are those of all these rows, in that order.
    """
    leading = [" ; ".join(words[:_LEADING_WORDS]) for words in keywords]
    counts = find_terms([*texts, *leading], language, None).counts
    starts, found = offsets_of(list(map(len, ranked))), []
    for cluster, rows in enumerate(ranked):
        own = counts[starts[cluster] : starts[cluster + 1]]
        places = np.flatnonzero(own[:, counts[[len(texts) + cluster]].indices].sum(axis=1))
        if not len(places):
            found.append(rows[:1].tolist())
            continue
        places = places[distinct_texts(own[places]).rows]
        found.append(rows[places[_vary(own, places)]].tolist())
    return found


def _vary(counts: Rows, rows: Labels) -> list[int]:
    """Places in `rows`, which are ranked."""
    starts, count = counts.indptr[rows], min(N_TYPICAL, len(rows))
    lengths = counts.indptr[rows + 1] - starts
    terms = counts.indices[ranges(starts, lengths)]
    return choose_varied(
        terms.astype(np.int64), offsets_of(lengths), counts.shape[1], count, _RANK_COST
    )


def silhouette(vectors: Rows, labels: Labels, n_jobs: int | None) -> float:
    used = nonzero_rows(vectors)
    labels = close_up(labels[used])
    if (k := int(labels.max(initial=0)) + 1) < 2:
        return math.nan
    space = Space.of_vectors(vectors if used.all() else vectors[used], n_jobs)
    scores = RowScores(labels, np.bincount(labels).astype(np.float64))
    space.map(space.centres(averaging(labels, k)), scores.fill)
    return float(scores.silhouettes.mean())

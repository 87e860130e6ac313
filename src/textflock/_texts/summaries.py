"""What each cluster is about: its key words and its most typical texts."""

import numpy as np

from textflock._kernels.arrays import Labels, members_of
from textflock._pairwise.rows import Rows, dense, membership
from textflock._texts.terms import Terms
from textflock._tokens.characters import is_unspaced
from textflock._tokens.terms import inverse_frequencies, tfidf

N_KEYWORDS = 10
N_TYPICAL = 5


def keywords(terms: Terms, labels: Labels, k: int) -> list[list[str]]:
    """The terms whose mean TF-IDF weight in a cluster most exceeds that outside it."""
    weights = tfidf(terms.counts, inverse_frequencies(terms.counts))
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
    return [word for word in words if word not in in_pairs][:N_KEYWORDS]


def typical_rows(vectors: Rows, labels: Labels, centres: Rows) -> list[Labels]:
    """For each cluster, the rows nearest to its centre, the nearest first."""
    return [
        rows[np.argsort(-(vectors[rows] @ dense(centres[[cluster]])[0]), kind="stable")[:N_TYPICAL]]
        for cluster, rows in enumerate(members_of(labels))
    ]

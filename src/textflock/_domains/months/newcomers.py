"""Placing new domains among clusters that stay as they are."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from textflock._core.checks.arguments import Whole, whole_number
from textflock._core.checks.ram import require_ram
from textflock._core.execution.threads import stop_if_cancelled
from textflock._domains.corpus import Corpus, Side
from textflock._domains.distances.bags import WORD_COST, Information
from textflock._domains.labels import Label, number_labels
from textflock._domains.months.previous import Previous
from textflock._domains.moves import regroup
from textflock._kernels.arrays import Csr, Floats, Int64s, by_first_use
from textflock._kernels.closest_pair import ClosestPair
from textflock._vectors.pairwise.rows import membership

_FREE, _OLD = 0, -1  # kinds of row. Each new subject is a kind of its own, from 1
_BARRED = 1e12  # nats, more than any merge can cost
# Of a domain's words, how many more must be unknown than in more text of the old subjects. Among
# real memories of known subjects it is seldom above 0.15, and for medicine among software 0.4.
_STRANGE_SHARE = 0.2
_LEAST_STRANGE_WORDS = 20
# A domain has this share, at least, as many of another's unknown words as of its own, if they are
# on one subject. Between medicine, banking and insurance it is under 0.1, and within each over 0.4.
_KINDRED_SHARE = 0.15


def place_newcomers(
    corpus: Corpus, side: Side, earlier: Previous, n_clusters: Whole | None
) -> list[Label]:
    """A label for each domain. Those of the `earlier` grouping keep theirs."""
    previous = earlier.labels
    is_old = np.array([name in previous for name in corpus.names])
    ids, old = number_labels([previous[name] for name in corpus.names if name in previous])
    k, n_new = len(ids), len(corpus) - len(old)
    if n_clusters is not None and not k <= whole_number("n_clusters", n_clusters, 1) <= k + n_new:
        raise ValueError(
            f"the previous grouping has {k:,} clusters and there are {n_new:,} new domains, so "
            f"there cannot be {n_clusters:,}: leave the number out, or group anew without previous"
        )
    places = np.empty(len(corpus), np.int64)
    places[is_old] = old
    if n_new:
        counts = corpus.continuations(side)
        pooled = membership(old, k).tocsr() @ counts[np.flatnonzero(is_old)]
        bags = csr_array(vstack([pooled.sorted_indices(), counts[np.flatnonzero(~is_old)]]))
        found = _merge(bags, k, n_clusters, corpus.n_threads)
        regroup(bags, found, k)
        places[~is_old] = by_first_use(found)[0][k:]
    spell, first = str if all(isinstance(x, str) for x in ids) else int, earlier.next_id()
    ids += map(spell, range(first, first + int(places.max()) + 1 - k))
    return [ids[place] for place in places.tolist()]


def _merge(bags: Csr, k: int, n_clusters: Whole | None, n_threads: int) -> Int64s:
    """Goes on with the default tree, in which the first k rows are clusters that may not merge.

    By itself it stops where a merge costs as much as one between those would.
    """
    n = len(kinds := np.append(np.full(k, _OLD), _kinds_of_newcomers(bags, k)))
    require_ram(8 * n * n, f"placing {n - k:,} new domains", "Add them in several steps")
    distance, matrix = Information(bags, n_threads, WORD_COST), np.full((n, n), math.inf)
    for row in range(1, n):
        stop_if_cancelled()
        matrix[:row, row] = distance.first_row(row)
    most = math.inf if n_clusters is not None else _usual_cost(matrix[:k, :k])

    def bars(i: int, others: Int64s | slice) -> Floats:
        """Two old clusters are barred twice, since a given k may leave a stranger no choice."""
        own, theirs = kinds[i], kinds[others]
        times = np.where(theirs == own, 2 * (own == _OLD), theirs * own != _FREE)
        return np.asarray(_BARRED * times)

    pairs, labels = ClosestPair(matrix), np.arange(n)
    for row in range(n):
        matrix[row] += bars(row, slice(None))
        pairs.scan_row(row)
    for _ in range(n - int(n_clusters or k)):
        stop_if_cancelled()
        i, j = pairs.find()
        if matrix[i, j] >= most:
            break
        labels[labels == j], kinds[i] = i, kinds[i] or kinds[j]
        distance.merge(i, j)
        others = np.setdiff1d(labels, i)
        pairs.store_merge(i, j, others, distance.distances_from(i, others) + bars(i, others))
    return by_first_use(labels)[0]


def _usual_cost(between: Floats) -> float:
    """The lower quartile of the clusters' cheapest merges: a person may have parted two alike."""
    if len(between) == 1:
        return _BARRED / 2
    return max(float(np.quantile(np.minimum(between.min(axis=0), between.min(axis=1)), 0.25)), 0)


def _kinds_of_newcomers(bags: Csr, k: int) -> NDArray[np.integer]:
    """A small domain costs any cluster little, however strange it is. Its unknown words tell."""
    held, new = bags[:k], bags[k:]
    old = np.bincount(held.indices, held.data, bags.shape[1])
    expected = np.count_nonzero(old == 1) / old.sum()  # Good and Turing's estimate
    unknown = new @ (old == 0).astype(float)
    strange = unknown > np.maximum(
        (expected + _STRANGE_SHARE) * new.sum(axis=1), _LEAST_STRANGE_WORDS
    )
    kinds = np.full(len(strange), _FREE)
    if strange.any():
        kinds[strange] = 1 + _subjects(new[np.flatnonzero(strange)][:, np.flatnonzero(old == 0)])
    return kinds


def _subjects(unknown: Csr) -> NDArray[np.integer]:
    """Numbers the groups of domains that share the words which no old one has."""
    from scipy.sparse.csgraph import connected_components

    sizes = np.asarray(unknown.sum(axis=1), float)
    known_to_itself = (unknown * (unknown > 1)).sum(axis=1) / sizes
    shared = csr_array(unknown @ (unknown > 0).astype(float).T).toarray()
    covered = shared / sizes[:, None] >= _KINDRED_SHARE * known_to_itself
    return np.asarray(connected_components(covered & covered.T)[1])

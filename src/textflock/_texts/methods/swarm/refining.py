"""The last level of the search, where single rows move."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from textflock._core.checks.arrays import is_sparse
from textflock._kernels.arrays import Floats, Labels, Singles
from textflock._kernels.rivals import choose_rivals, score_rows
from textflock._kernels.swarm import objective
from textflock._texts.methods.space import Rivals, Space, averaging
from textflock._vectors.pairwise.rows import Rows, nonzero_rows

_LEAST_GAIN = 2e-5


@dataclass(frozen=True)
class Penalties:
    """What is taken off the mean silhouette: for small clusters, and for uneven sizes."""

    least_size: float = 1
    balance: float = 0

    def value(self, mean_silhouette: float, sizes: Floats) -> float:
        return objective(mean_silhouette, sizes, self.least_size, self.balance)


@dataclass(frozen=True)
class Assigner:
    """Assigns a row to the cluster where it adds most to the sum of all silhouettes.

    `centres` has each cluster's mean, then the gradient of that sum by each mean. With only one
    column for each cluster, a row goes where its product with that, less the offset, is greatest.
    """

    centres: Rows
    offsets: Singles

    @classmethod
    def of_centroids(cls, space: Space, labels: Labels, k: int) -> "Assigner":
        """By the greatest cosine. No row goes to a cluster that has no direction."""
        centres = space.centroids(labels, k)
        return cls(centres.T, np.where(nonzero_rows(centres), 0, 2).astype(np.float32))

    def reorder(self, order: Labels) -> "Assigner":
        """With cluster `order[i]` as cluster i."""
        k = len(order)
        columns = np.concatenate([order, k + order])[: self.centres.shape[1]]
        return Assigner(self.centres[:, columns], self.offsets[order])

    def assign(self, space: Space, rivals: Rivals | None = None) -> Labels:
        """`rivals` are the rows' two nearest means, if those are known."""
        labels, k = np.empty(len(space), np.int64), len(self.offsets)
        if self.centres.shape[1] == k:
            return space.nearest(self.centres, self.offsets)[0]
        if rivals:
            gaps = space.gaps(self.centres[:, k:], rivals)
        else:
            rivals = found = Rivals.for_rows(len(space))

            def look(rows: slice, similarities: Singles) -> Singles:
                found.fill(rows, similarities[:k])
                return found.gaps_in(rows, similarities[k:])

            gaps = np.concatenate([np.empty(0, np.float32), *space.map(self.centres, look)])
        choose_rivals(*rivals, gaps, np.ascontiguousarray(self.offsets, np.float32), labels)
        return labels


@dataclass(frozen=True)
class Solution:
    labels: Labels
    silhouettes: Floats
    objective: float
    assigner: Assigner
    penalties: Penalties
    rivals: Rivals


class RowScores:
    """What `score_rows` gives, for a block of rows at a time."""

    def __init__(self, labels: Labels, sizes: Floats) -> None:
        n = len(labels)
        self._labels, self._sizes = labels, sizes
        self.rivals, self.silhouettes = Rivals.for_rows(n), np.empty(n)
        self._clusters, self._slopes = np.empty((n, 2), np.int32), np.empty((n, 2), np.float32)

    def fill(self, rows: slice, to_means: Singles) -> Floats:
        """Returns these rows' share of the offsets of an `Assigner`."""
        self.rivals.fill(rows, to_means)
        at_means = np.zeros(len(to_means))
        given = to_means, self.rivals.places[:, rows], self._labels[rows], self._sizes
        found = self.silhouettes[rows], self._clusters[rows], self._slopes[rows], at_means
        score_rows(*given, *found)
        return at_means

    def gradients(self) -> Rows:
        """As weights of the rows, with a line for each cluster."""
        n = len(self._labels)
        parts = self._slopes.ravel(), self._clusters.ravel(), np.arange(0, 2 * n + 1, 2)
        return sparse.csc_array(parts, (len(self._sizes), n))


def score_labels(space: Space, labels: Labels, k: int, penalties: Penalties) -> Solution:
    """In O(nkd): a mean distance is one product with a cluster's mean."""
    sizes, means = np.bincount(labels).astype(np.float64), space.centres(averaging(labels, k))
    scores = RowScores(labels, sizes)
    offsets = sum(space.map(means, scores.fill), penalties.balance * np.log(sizes))
    both = [means.T, space.centres(scores.gradients()).T]
    centres = (sparse.vstack(both, "csr") if is_sparse(means) else np.vstack(both)).T
    value = penalties.value(scores.silhouettes.mean(), sizes)
    assigner = Assigner(centres, offsets.astype(np.float32))
    return Solution(labels, scores.silhouettes, value, assigner, penalties, scores.rivals)


def refine(space: Space, best: Solution, n_passes: int) -> Solution:
    """Applies a solution's own assigner to all rows, again and again while the objective rises."""
    k = len(best.assigner.offsets)
    for _ in range(n_passes):
        labels = _keep_all(best.assigner.assign(space, best.rivals), best.labels, k)
        if np.array_equal(labels, best.labels):
            break
        following = score_labels(space, labels, k, best.penalties)
        gain = following.objective - best.objective
        if gain > 0:
            best = following
        if gain < _LEAST_GAIN:
            break
    return best


def _keep_all(labels: Labels, before: Labels, k: int) -> Labels:
    """Gives every cluster that lost all its rows those that it had `before`."""
    while (lost := np.bincount(labels, minlength=k) == 0).any():
        labels = np.where(lost[before], before, labels)
    return labels

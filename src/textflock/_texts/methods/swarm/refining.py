"""The last level of the search, where single rows move."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from textflock._kernels.arrays import Floats, Labels, Singles
from textflock._kernels.swarm import assign_rows, objective, score_rows
from textflock._texts.methods.space import Space, averaging
from textflock._vectors.pairwise.rows import Rows, membership, nonzero_rows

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

    def assign(self, space: Space) -> Labels:
        labels, k = np.empty(len(space), np.int64), len(self.offsets)
        if self.centres.shape[1] == k:
            return space.nearest(self.centres, self.offsets)[0]

        def assign(rows: slice, similarities: Singles) -> None:
            to_means = np.ascontiguousarray(similarities[:, :k])
            assign_rows(to_means, similarities[:, k:] - self.offsets, labels[rows])

        space.map(self.centres, assign)
        return labels


@dataclass(frozen=True)
class Solution:
    labels: Labels
    silhouettes: Floats
    objective: float
    assigner: Assigner
    penalties: Penalties


def row_silhouettes(space: Space, labels: Labels, means: Rows) -> tuple[Labels, Floats]:
    """What `score_rows` gives, in O(nkd): a mean distance is one product with a cluster's mean."""
    sizes = np.bincount(labels).astype(np.float64)
    near, out = np.empty(len(space), np.int64), np.empty((len(space), 3))
    space.map(
        space.centres(means),
        lambda rows, to_means: score_rows(to_means, labels[rows], sizes, near[rows], out[rows]),
    )
    return near, out


def score_labels(space: Space, labels: Labels, k: int, penalties: Penalties) -> Solution:
    sizes, means = np.bincount(labels).astype(np.float64), averaging(labels, k)
    near, out = row_silhouettes(space, labels, means)
    slopes = membership(labels, k, out[:, 1] / (sizes[labels] + 1), np.float32)
    slopes += membership(near, k, out[:, 2] / (sizes[near] + 1), np.float32)
    centres = space.centres(sparse.vstack([means, slopes], format="csc"))
    offsets = space.products(means, centres[:, k:]).diagonal()
    offsets = offsets + (penalties.balance * np.log(sizes)).astype(np.float32)
    value = penalties.value(out[:, 0].mean(), sizes)
    return Solution(labels, out[:, 0].copy(), value, Assigner(centres, offsets), penalties)


def refine(space: Space, best: Solution, n_passes: int) -> Solution:
    """Applies a solution's own assigner to all rows, again and again while the objective rises."""
    k = len(best.assigner.offsets)
    for _ in range(n_passes):
        labels = _keep_all(best.assigner.assign(space), best.labels, k)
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

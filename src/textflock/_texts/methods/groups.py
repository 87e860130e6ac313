"""Sub-groups of similar rows: the dimensions of a particle."""

from dataclasses import dataclass

import numpy as np

from textflock._kernels.arrays import Floats, Labels, Singles
from textflock._texts.methods.numbering import by_size, close_up
from textflock._texts.methods.space import Space, averaging
from textflock._vectors.pairwise.rows import membership

_PASSES = 3


@dataclass(frozen=True)
class Groups:
    """Each row's sub-group, their numbers of rows, and their mean similarities."""

    of_row: Labels
    weights: Floats
    gram: Singles

    @classmethod
    def of(cls, space: Space, labels: Labels) -> "Groups":
        counts = np.bincount(of_row := close_up(labels))
        means = averaging(of_row, len(counts))
        return cls(of_row, counts.astype(np.float64), space.products(means, space.centres(means)))

    def split_by(self, space: Space, labels: Labels) -> "Groups":
        """Finer sub-groups that cross no cluster. Each cluster's smallest scraps stay together."""
        m, k = len(self.weights), int(labels.max()) + 1
        pieces = close_up(self.of_row * k + labels)
        ranks = by_size(pieces)[pieces]
        return Groups.of(space, np.where(ranks < 2 * m, k + pieces, labels))


def find_groups(space: Space, count: int, least: int, rng: np.random.Generator) -> Labels:
    """About `count` sub-groups, and at least `least`, by a few passes of k-means."""
    n = len(space)
    if count >= n:
        return np.arange(n)
    seeds = rng.choice(n, count, replace=False)
    means = membership(seeds, n, 1, np.float32).T
    for _ in range(_PASSES):
        centres = space.centres(means)
        labels = close_up(space.nearest(centres, space.squares(means, centres) / 2)[0])
        means = averaging(labels, labels.max() + 1)
    if labels.max() + 1 < least:  # equal rows fell together
        labels[seeds[:least]] = count + np.arange(least)
    return labels

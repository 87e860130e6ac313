"""Small groups of similar texts, from which the topics of every level are made."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textflock._core.checks.arrays import is_sparse
from textflock._kernels.arrays import Labels, members_of
from textflock._texts.methods.base import by_size
from textflock._texts.methods.swarm.groups import find_groups
from textflock._texts.methods.swarm.space import Space
from textflock._vectors.pairwise.rows import Rows, dense, membership, unit_rows

_USUAL_COUNT, _MOST_COUNT = 500, 2000


@dataclass(frozen=True)
class Leaves:
    """Each text's leaf, and each leaf's centre, of length 1 or 0."""

    of_text: Labels
    centres: Rows

    def __len__(self) -> int:
        return int(self.centres.shape[0])

    def labels_from(self, text_labels: Labels) -> Labels:
        """A label for each leaf, from labels that cross no leaf."""
        labels = np.empty(len(self), np.int64)
        labels[self.of_text] = text_labels
        return labels

    def nearest_within(self, space: Space, regions: Labels, text_regions: Labels) -> Labels:
        """Each row's nearest leaf in its region. No leaf crosses the fitted texts' regions."""
        found = np.zeros(len(space), np.int64)
        choices = members_of(self.labels_from(text_regions))
        for own, rows in zip(choices, members_of(regions), strict=False):
            if len(rows):
                found[rows] = own[nearest(space.of(rows), self.centres[own])]
        return found

    def replaced(self, rows: Labels, others: "Leaves") -> "Leaves":
        """With `others` in place of the leaves of these rows, which must be whole leaves."""
        of_text = self.of_text.copy()
        of_text[rows] = len(self) + others.of_text
        kept, of_text = np.unique(of_text, return_inverse=True)
        return Leaves(of_text, _stacked([self.centres, others.centres])[kept])


def leaf_count(k: int, a_topic: float = 3) -> int:
    return max(_USUAL_COUNT, min(int(a_topic * k), _MOST_COUNT))


def find_leaves(
    space: Space, telling: NDArray[np.bool_], cells: Labels, count: int, rng: np.random.Generator
) -> Leaves:
    """About `count` leaves that cross no cell. Only the `telling` rows shape them."""
    of_text, all_centres, n_leaves = np.empty(len(space), np.int64), [], 0
    n_telling = max(1, int(telling.sum()))
    for rows in members_of(np.unique(cells, return_inverse=True)[1]):
        shaping = space.of(rows[telling[rows]])
        labels, centres = np.zeros(len(rows), np.int64), space.rows[rows[:1]]
        if len(shaping):
            groups = find_groups(shaping, -(-count * len(shaping) // n_telling), 1, rng)
            groups = by_size(groups)[groups]  # so that a row of zeros joins the largest
            sums = membership(groups, groups.max() + 1, 1, np.float32) @ shaping.rows
            centres = unit_rows(sums, np.float32)
            used, labels = np.unique(nearest(space.of(rows), centres), return_inverse=True)
            centres = centres[used]
        of_text[rows] = n_leaves + labels
        all_centres.append(centres)
        n_leaves += centres.shape[0]
    return Leaves(of_text, _stacked(all_centres))


def nearest(space: Space, centres: Rows) -> Labels:
    return np.concatenate(space.map(centres.T, lambda _, cosines: cosines.argmax(axis=1)))


def _stacked(parts: list[Rows]) -> Rows:
    return sparse.vstack(parts, "csr") if is_sparse(parts[0]) else np.vstack([*map(dense, parts)])

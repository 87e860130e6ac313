"""Small groups of similar texts, from which the topics of every level are made."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textflock._core.checks.arrays import is_sparse
from textflock._kernels.arrays import Labels, labels_by_group, members_of
from textflock._texts.methods.groups import find_groups
from textflock._texts.methods.numbering import by_size
from textflock._texts.methods.space import Space
from textflock._vectors.pairwise.rows import Rows, dense

_USUAL_COUNT, _MOST_COUNT = 500, 2000


@dataclass(frozen=True)
class Leaves:
    """Each text's leaf, and each leaf's centre, of length 1 or 0."""

    of_text: Labels
    centres: Rows

    def __len__(self) -> int:
        return int(self.centres.shape[0])

    def nearest_within(self, space: Space, regions: Labels, text_regions: Labels) -> Labels:
        """Each row's nearest leaf in its region. No leaf crosses the fitted texts' regions."""
        found = np.zeros(len(space), np.int64)
        choices = members_of(labels_by_group(self.of_text, text_regions))
        for own, rows in zip(choices, members_of(regions), strict=False):
            if len(rows):
                found[rows] = own[space.of(rows).nearest(self.centres[own].T)[0]]
        return found

    def replace_rows(self, rows: Labels, others: "Leaves") -> "Leaves":
        """With `others` in place of the leaves of these rows, which must be whole leaves."""
        of_text = self.of_text.copy()
        of_text[rows] = len(self) + others.of_text
        kept, of_text = np.unique(of_text, return_inverse=True)
        return Leaves(of_text, _stack([self.centres, others.centres])[kept])


def leaf_count(k: int, a_topic: float = 3) -> int:
    return max(_USUAL_COUNT, min(int(a_topic * k), _MOST_COUNT))


def find_leaves(
    space: Space, shaping: NDArray[np.bool_], cells: Labels, count: int, rng: np.random.Generator
) -> Leaves:
    """About `count` leaves that cross no cell. Only the `shaping` rows shape them."""
    of_text, all_centres, n_leaves = np.empty(len(space), np.int64), [], 0
    n_telling = max(1, int(shaping.sum()))
    for rows in members_of(np.unique(cells, return_inverse=True)[1]):
        shapers = space.of(rows[shaping[rows]])
        labels, centres = np.zeros(len(rows), np.int64), space.rows[rows[:1]]
        if len(shapers):
            groups = find_groups(shapers, -(-count * len(shapers) // n_telling), 1, rng)
            groups = by_size(groups)[groups]  # so that a row of zeros joins the largest
            centres = shapers.centroids(groups, groups.max() + 1)
            used, labels = np.unique(space.of(rows).nearest(centres.T)[0], return_inverse=True)
            centres = centres[used]
        of_text[rows] = n_leaves + labels
        all_centres.append(centres)
        n_leaves += centres.shape[0]
    return Leaves(of_text, _stack(all_centres))


def _stack(parts: list[Rows]) -> Rows:
    return sparse.vstack(parts, "csr") if is_sparse(parts[0]) else np.vstack([*map(dense, parts)])

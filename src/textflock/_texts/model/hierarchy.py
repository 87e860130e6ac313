"""The levels around one set of topics, and the way from a new text to its leaf."""

from dataclasses import dataclass

import numpy as np

from textflock._kernels.arrays import Labels, evenly, labels_by_group
from textflock._texts.methods.levels.leaves import Leaves
from textflock._texts.methods.levels.merits import Limits, levels_around, merits
from textflock._texts.methods.levels.tree import LeafTree, grow_tree
from textflock._texts.methods.numbering import by_size
from textflock._texts.methods.space import Space
from textflock._texts.methods.swarm.refining import Assigner
from textflock._texts.model.kept import KeptTexts
from textflock._vectors.pairwise.rows import nonzero_rows

_MOST_CHECKED, _STEPS = 20_000, 0.2 / np.arange(2, 14)


def fit_assigner(space: Space, regions: Labels, k: int) -> Assigner:
    """The nearest centre, with offsets under which each region claims about as many rows as it has.

    The swarm's own assigner suits only regions that it found: under it, a small one can claim a
    third of all rows.
    """
    assigner = Assigner.of_centroids(space, regions, k)
    rows = evenly(np.arange(len(space)), _MOST_CHECKED)
    sample, sizes = space.of(rows), np.bincount(regions[rows], minlength=k)
    for step in _STEPS:
        excess = np.log((np.bincount(assigner.assign(sample), minlength=k) + 2) / (sizes + 2))
        assigner = Assigner(assigner.centres, (assigner.offsets + step * excess).astype(np.float32))
    return assigner


@dataclass(frozen=True)
class Regions:
    """A region is a topic as it was fitted. `assigner` gives a text one, and leaves divide them.

    Corrections and other levels only regroup leaves, so all agree on where a text belongs.
    A text with no direction goes with the text `blank`.
    """

    assigner: Assigner
    of_text: Labels
    blank: int

    def assign(self, space: Space) -> Labels:
        regions = np.full(len(space), self.of_text[self.blank])
        if (known := nonzero_rows(space.rows)).any():
            regions[known] = self.assigner.assign(space.of(known))
        return regions


@dataclass(frozen=True)
class Hierarchy:
    """A tree of which one cut is `topics`: that of each leaf, numbered as the user knows it.

    `sizes` has each leaf's texts, without the empty ones.
    """

    leaves: Leaves
    topics: Labels
    tree: LeafTree
    levels: list[int]
    sizes: Labels

    @classmethod
    def around(
        cls,
        labels: Labels,
        leaves: Leaves,
        kept: KeptTexts,
        limits: Limits,
        rng: np.random.Generator,
    ) -> "Hierarchy":
        shaping, topics = kept.shaping, labels_by_group(leaves.of_text, labels)
        space, own = kept.space(shaping), leaves.of_text[shaping]
        n_texts = np.bincount(leaves.of_text[kept.has_direction], minlength=len(leaves))
        tree = grow_tree(space, own, n_texts, topics, limits.least)
        curve = merits(space, own, n_texts, tree, limits, rng)
        curve = {k: merit * tree.gap(k) for k, merit in curve.items()}
        return cls(leaves, topics, tree, levels_around(int(topics.max()) + 1, curve), n_texts)

    def labels_at(self, k: int) -> Labels:
        """Each text's topic. On other levels, topics are numbered from the largest down."""
        if k == self.topics.max() + 1:
            return self.topics[self.leaves.of_text]
        cut = self.tree.cuts([k])[0]
        return by_size(cut, self.sizes)[cut][self.leaves.of_text]

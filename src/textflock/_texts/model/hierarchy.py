"""The levels around one set of topics, and the way from a new text to its leaf."""

from dataclasses import dataclass

import numpy as np

from textflock._kernels.arrays import Labels, evenly
from textflock._texts.methods.base import by_size
from textflock._texts.methods.swarm.refining import Rule
from textflock._texts.methods.swarm.space import Space
from textflock._texts.model.leaves import Leaves
from textflock._texts.model.levels import Limits, levels_around, merits
from textflock._texts.model.memory import TextMemory
from textflock._texts.model.tree import LeafTree, grow_tree
from textflock._vectors.pairwise.rows import nonzero_rows

_MOST_CHECKED, _STEPS = 20_000, 0.2 / np.arange(2, 14)


def rule_for(space: Space, regions: Labels, k: int) -> Rule:
    """The nearest centre, with offsets under which each region claims about as many rows as it has.

    The swarm's own rule suits only regions that it found: under it, a small one can claim a third
    of all rows.
    """
    rule = Rule.of_centroids(space.rows, regions, k)
    rows = evenly(np.arange(len(space)), _MOST_CHECKED)
    sample, sizes = space.of(rows), np.bincount(regions[rows], minlength=k)
    for step in _STEPS:
        excess = np.log((np.bincount(rule.assign(sample), minlength=k) + 2) / (sizes + 2))
        rule = Rule(rule.centres, (rule.offsets + step * excess).astype(np.float32))
    return rule


@dataclass(frozen=True)
class Territory:
    """`rule` gives a text a region, which is a topic as it was fitted. Leaves divide the regions.

    Corrections and other levels only regroup leaves, so all agree on where a text belongs.
    A text with no direction goes with the text `blank`.
    """

    rule: Rule
    regions: Labels  # of the texts
    blank: int

    def regions_of(self, space: Space) -> Labels:
        regions = np.full(len(space), self.regions[self.blank])
        if (known := nonzero_rows(space.rows)).any():
            regions[known] = self.rule.assign(space.of(known))
        return regions

    def leaves_of(self, space: Space, leaves: Leaves) -> Labels:
        return leaves.nearest_within(space, self.regions_of(space), self.regions)


@dataclass(frozen=True)
class Hierarchy:
    """A tree of which one cut is `home`: the topic of each leaf, numbered as the user knows it.

    `sizes` has each leaf's texts, without the empty ones. If it is None, all count.
    """

    leaves: Leaves
    home: Labels
    tree: LeafTree
    levels: list[int]
    sizes: Labels | None = None

    @classmethod
    def around(
        cls,
        labels: Labels,
        leaves: Leaves,
        memory: TextMemory,
        limits: Limits,
        rng: np.random.Generator,
    ) -> "Hierarchy":
        telling, home = memory.telling, leaves.labels_from(labels)
        space, own = memory.space(telling), leaves.of_text[telling]
        n_texts = np.bincount(leaves.of_text[memory.has_direction], minlength=len(leaves))
        tree = grow_tree(space, own, n_texts, home, limits.least)
        curve = merits(space, own, n_texts, tree, limits, rng)
        curve = {k: merit * tree.gap(k) for k, merit in curve.items()}
        return cls(leaves, home, tree, levels_around(int(home.max()) + 1, curve), n_texts)

    def labels_at(self, k: int) -> Labels:
        """Each text's topic. Away from home, topics are numbered from the largest down."""
        if k == self.home.max() + 1:
            return self.home[self.leaves.of_text]
        cut, of_text = self.tree.cuts([k])[0], self.leaves.of_text
        sizes = np.bincount(of_text) if self.sizes is None else self.sizes
        return by_size(cut, sizes)[cut][of_text]

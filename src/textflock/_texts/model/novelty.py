"""Finding new topics among new texts: places that old texts hardly reach.

A new row's `rank` is the share of old texts that fit their own topics worse than it fits any.
On known topics, ranks are spread evenly from 0 to 1.
"""

from itertools import compress

import numpy as np
from numpy.typing import NDArray

from textflock._kernels.arrays import Floats, Labels, members_of
from textflock._texts.methods.levels.leaves import find_leaves, leaf_count
from textflock._texts.methods.levels.tree import grow_tree
from textflock._texts.methods.merging import merge_cheapest
from textflock._texts.methods.space import Space
from textflock._texts.model.hierarchy import fit_assigner
from textflock._vectors.pairwise.rows import Rows, dense, unit_rows

_FEWEST_TEXTS, _FEWEST_TO_JUDGE = 5, 10
_SAME_TOPIC = 0.9  # a cosine between centres
_LEAST_SHARE, _LEAST_SHARE_IF_STRANGE, _LEAST_ODDS_RATIO, _MOST_CHANCE = 0.7, 0.5, 4, 1e-4
_STRANGE = 1.3  # three standard deviations of the familiarity of a text on a known topic
_LEAST_GROWTH = 0.1  # new texts on known topics for each old one, even if there seem to be none
_PASSES, _CROWDING, _CROWDING_IN_A_SURGE = 3, 3, 2
_WITHIN_REACH = 0.7  # a cosine with a new topic, as a share of that with the nearest old one


def place_rows(
    space: Space,
    old_regions: Labels,
    topics: Labels,
    ranks: Floats,
    least: int,
    rng: np.random.Generator,
) -> Labels:
    """A region for every row, of which the first are old and keep theirs.

    `topics` has the topic of each old region. Regions beyond those are new topics.
    """
    n_old, k, least = len(old_regions), len(topics), max(least, _FEWEST_TEXTS)
    regions = np.concatenate([old_regions, np.zeros(len(ranks), np.int64)])
    if not len(ranks):
        return regions
    if n_old:
        known = fit_assigner(space.of(slice(n_old)), old_regions, k)
        regions[n_old:] = known.assign(space.of(slice(n_old, None)))
    familiarity = np.minimum(ranks, 0.5) * 8 / 3  # whose mean on known topics is 1
    groups = _novel_groups(space, topics[regions], familiarity, least, rng)
    if groups and n_old:
        groups = _as_topics(space, groups, topics[old_regions])
        groups = _grow(space, groups, old_regions, _votes(regions, familiarity, groups), least)
    for number, rows in enumerate(sorted(groups, key=len, reverse=True), k):
        regions[rows] = number
    return regions


def _votes(regions: Labels, familiarity: Floats, groups: list[Labels]) -> Floats:
    """1 for a new row. Each old row outweighs the new ones that mere growth would put beside it."""
    n_old = len(regions) - len(familiarity)
    old, known = regions[:n_old], np.concatenate([np.zeros(n_old), familiarity])
    overall = max(_LEAST_GROWTH, _CROWDING * known.sum() / n_old)
    for rows in groups:
        known[rows] = 0
    own = _CROWDING_IN_A_SURGE * np.bincount(regions, known)[old] / np.bincount(old)[old]
    return np.concatenate([-np.maximum(overall, own), np.ones(len(familiarity))])


def _grow(
    space: Space, groups: list[Labels], old_regions: Labels, votes: Floats, least: int
) -> list[Labels]:
    """Each group spreads for as long as new texts crowd in more thickly than on known topics.

    It takes rows by how much nearer they are to it than to any old region, up to the greatest sum
    of their `votes`.
    """
    n_old = len(old_regions)
    old_centres = space.of(slice(n_old)).centroids(old_regions, old_regions.max() + 1)
    fits = space.nearest(old_centres.T)[1]
    for _ in range(_PASSES):
        if not groups:
            break
        choices, cosines = space.nearest(unit_rows(_sums(space, groups), np.float32).T)
        groups = []
        for rows in members_of(choices):
            near = rows[cosines[rows] > _WITHIN_REACH * fits[rows]]
            queue = near[np.argsort(fits[near] - cosines[near], kind="stable")]
            taken = queue[: np.append(0, np.cumsum(votes[queue])).argmax()]
            if len(new := taken[taken >= n_old]) >= least:
                groups.append(new)
    return groups


def _as_topics(space: Space, groups: list[Labels], old_topics: Labels) -> list[Labels]:
    """The groups that repeat no old topic, joined where nearer than any two old topics."""
    old = space.of(slice(len(old_topics))).centroids(old_topics, old_topics.max() + 1)
    nearest_old = (dense(old @ old.T) - 3 * np.eye(old.shape[0])).max()  # off the diagonal
    sums = dense(_sums(space, groups))
    is_new = (unit_rows(sums) @ old.T).max(axis=1) < _SAME_TOPIC
    kept, sums = dict(enumerate(compress(groups, is_new))), sums[is_new]
    centres = unit_rows(sums)
    for i, j, cost in merge_cheapest(len(kept), lambda i: -centres @ centres[i]):
        if -cost <= nearest_old:
            break
        kept[i] = np.concatenate([kept[i], kept.pop(j)])
        sums[i] += sums[j]
        centres[i] = unit_rows(sums[[i]])[0]
    return list(kept.values())


def _sums(space: Space, groups: list[Labels]) -> Rows:
    rows, labels = np.concatenate(groups), np.repeat(range(len(groups)), [*map(len, groups)])
    return space.of(rows).sums(labels, len(groups))


def _novel_groups(
    space: Space, topics: Labels, familiarity: Floats, least: int, rng: np.random.Generator
) -> list[Labels]:
    """The new rows of some branches of a tree of all rows.

    A branch qualifies if it has far more than its share of new texts, and is no old topic that has
    merely grown. It must be no broader than a topic on this level.
    """
    n_old, k = len(space) - len(familiarity), int(topics.max()) + 1
    is_new = np.arange(len(space)) >= n_old
    # Old and new texts shape half of the leaves each, so that a small new topic gets its own.
    shaping = is_new | (rng.random(len(space)) * n_old < max(len(space) - n_old, 2 * leaf_count(k)))
    leaves = find_leaves(space, shaping, np.zeros_like(topics), leaf_count(k), rng).of_text
    m = int(leaves.max()) + 1
    merges = grow_tree(space, leaves, np.bincount(leaves)).children[: max(0, m - k - 1)]
    # For each node and topic: its old texts, the new ones that would join it, and how many of
    # those seem to belong there.
    counts = np.zeros((m + len(merges), 3, k))
    np.add.at(counts, (leaves, is_new.astype(int), topics), 1)
    np.add.at(counts[:, 2], (leaves[n_old:], topics[n_old:]), familiarity)
    totals, members = counts.sum(axis=0), [[leaf] for leaf in range(m)]
    for node, (left, right) in enumerate(merges.tolist(), m):
        counts[node] = counts[left] + counts[right]
        members.append(members[left] + members[right])

    taken, groups = np.zeros(m, bool), []
    for node in np.flatnonzero(_novel(counts, totals, least))[::-1].tolist():  # parents come first
        if not taken[members[node]].any():
            taken[members[node]] = True
            groups.append(np.flatnonzero(is_new & np.isin(leaves, members[node])))
    return groups


def _novel(counts: Floats, totals: Floats, least: int) -> NDArray[np.bool_]:
    """Which nodes have more new texts than the growth of all topics, or of their own, explains."""
    from scipy.special import bdtrc, logit

    (old, new, familiar), (n_old, n_new, n_familiar) = counts.sum(axis=2).T, totals.sum(axis=1)
    n_known = min(n_new, max(n_familiar, _LEAST_GROWTH * n_old, 1))
    usual = n_known / (n_known + n_old)
    # A topic of a few texts is drawn into any crowd beside it, so counts say nothing of it.
    judged = totals[0] >= _FEWEST_TO_JUDGE
    counts, totals = counts * judged, totals * judged
    hosts = counts[:, 1].argmax(axis=1)
    around = totals[:, hosts] - counts[np.arange(len(counts)), :, hosts].T
    growth = around[1:].min(axis=0)
    expected = np.maximum(usual, (growth + usual) / (around[0] + growth + 1))
    share, is_strange = new / (old + new), new - familiar > _STRANGE * np.sqrt(new)
    with np.errstate(divide="ignore", invalid="ignore"):
        novel: NDArray[np.bool_] = logit(share) - logit(expected) >= np.log(_LEAST_ODDS_RATIO)
    novel &= (new >= least) & (share >= np.where(is_strange, _LEAST_SHARE_IF_STRANGE, _LEAST_SHARE))
    novel &= bdtrc(new - 1, (old + new).astype(int), expected) < _MOST_CHANCE
    novel &= (2 * counts[:, 0] <= totals[0]).all(axis=1)
    return novel

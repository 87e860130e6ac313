"""Finding new topics among new texts: places that old texts hardly reach."""

import numpy as np
from scipy.special import bdtrc, logit

from textflock._kernels.arrays import Labels, Reals, members_of
from textflock._pairwise.rows import dense, unit_rows
from textflock._texts.swarm.refining import Aim, Rule, scored
from textflock._texts.swarm.space import Space
from textflock._texts.topics.leaves import find_leaves, leaf_count
from textflock._texts.topics.tree import grow_tree, leaf_sums

_FEWEST_TEXTS, _FEWEST_TO_JUDGE = 5, 10
_SAME_TOPIC = 0.9  # a cosine between centres
_LEAST_SHARE, _LEAST_ODDS_RATIO, _MOST_CHANCE = 0.7, 4, 1e-4
_PASSES = 3
_OLD_CLAIMED, _HANDICAP, _MOST_HANDICAPS = 0.7, 0.05, 10


def placed(
    space: Space, old_regions: Labels, topics: Labels, least: int, rng: np.random.Generator
) -> tuple[Labels, Rule]:
    """A region for every row, of which the first are old and keep theirs; and the rule for more.

    `topics` has the topic of each old region. Regions beyond those are new topics.
    """
    n_old, k = len(old_regions), len(topics)
    old, new = slice(n_old), slice(n_old, None)
    regions = np.concatenate([old_regions, np.zeros(len(space) - n_old, np.int64)])
    if len(space) > n_old > 0:
        regions[new] = rule_for(space.of(old), old_regions, k).assign(space.of(new))
    if len(space) > n_old:
        groups = _novel_groups(space, topics[regions], n_old, least, rng)
        for number, rows in enumerate(_as_topics(space, groups, topics[old_regions]), k):
            regions[rows] = number
    if regions.max(initial=0) < k:
        return regions, rule_for(space, regions, k)
    for _ in range(_PASSES):
        rule = _modest(rule_for(space, regions, regions.max() + 1), space.of(old), regions, k)
        moved = rule.assign(space.of(new))
        if np.bincount(moved, minlength=len(rule.offsets))[k:].min() < max(least, _FEWEST_TEXTS):
            break
        regions[new] = moved
    return regions, rule


def _modest(rule: Rule, old: Space, regions: Labels, k: int) -> Rule:
    """Handicaps a new region until it claims few old texts, and so few new ones of old topics."""
    allowed = _OLD_CLAIMED * np.bincount(regions)
    for _ in range(_MOST_HANDICAPS):
        greedy = np.bincount(rule.assign(old), minlength=len(allowed)) > allowed
        greedy[:k] = False
        if not greedy.any():
            break
        rule = Rule(rule.centres, rule.offsets + (_HANDICAP * greedy).astype(np.float32))
    return rule


def _as_topics(space: Space, groups: list[Labels], old_topics: Labels) -> list[Labels]:
    """The groups that repeat no old topic, from the largest down."""
    if not groups or not len(old_topics):
        return groups
    k = int(old_topics.max()) + 1
    found = _cosines(space, [*members_of(old_topics), *groups])
    nearest_old, to_old = found[:k, :k].max(), found[k:, :k].max(axis=1)
    groups = [rows for rows, cosine in zip(groups, to_old, strict=True) if cosine < _SAME_TOPIC]
    return sorted(_joined(space, groups, nearest_old), key=len, reverse=True)


def _joined(space: Space, groups: list[Labels], most_alike: float) -> list[Labels]:
    while len(groups) > 1 and (found := _cosines(space, groups)).max() > most_alike:
        pair = divmod(int(found.argmax()), len(groups))
        others = [rows for i, rows in enumerate(groups) if i not in pair]
        groups = [*others, np.concatenate([groups[i] for i in pair])]
    return groups


def _cosines(space: Space, groups: list[Labels]) -> Reals:
    """Between the groups' centres. The diagonal is below any cosine."""
    rows, labels = np.concatenate(groups), np.repeat(range(len(groups)), [*map(len, groups)])
    centres = unit_rows(leaf_sums(space.of(rows), labels, len(groups)))
    return np.asarray(dense(centres @ centres.T) - 3 * np.eye(len(groups)))


def rule_for(space: Space, regions: Labels, k: int) -> Rule:
    """The swarm's rule, unless a region has no row, or there is but one."""
    if k < 2 or len(np.unique(regions)) < k:
        return Rule.of_centroids(space.rows, regions, k)
    return scored(space, regions, k, Aim()).rule


def _novel_groups(
    space: Space, topics: Labels, n_old: int, least: int, rng: np.random.Generator
) -> list[Labels]:
    """The new rows of some branches of a tree of all rows.

    A branch qualifies if it has far more than its share of new texts, and is no old topic that has
    merely grown. It must be no broader than a topic on this level.
    """
    is_new, k = np.arange(len(space)) >= n_old, int(topics.max()) + 1
    # Old and new texts shape half of the leaves each, so that a small new topic gets its own.
    shaping = is_new | (rng.random(len(space)) * n_old < max(len(space) - n_old, 2 * leaf_count(k)))
    leaves = find_leaves(space, shaping, np.zeros_like(topics), leaf_count(k), rng).of_text
    m = int(leaves.max()) + 1
    merges = grow_tree(space, leaves, np.bincount(leaves)).children[: max(0, m - k - 1)]
    # For each node and topic: its old texts, and the new ones that would join that topic.
    counts = np.zeros((m + len(merges), 2, k))
    np.add.at(counts, (leaves, is_new.astype(int), topics), 1)
    totals, members = counts.sum(axis=0), [[leaf] for leaf in range(m)]
    for node, (left, right) in enumerate(merges.tolist(), m):
        counts[node] = counts[left] + counts[right]
        members.append(members[left] + members[right])

    old, new = counts.sum(axis=2).T
    # A topic of a few texts is drawn into any crowd beside it, so counts say nothing of it.
    counts[:, :, totals[0] < _FEWEST_TO_JUDGE] = totals[:, totals[0] < _FEWEST_TO_JUDGE] = 0
    hosts = counts[:, 1].argmax(axis=1)
    around = totals[:, hosts] - counts[np.arange(len(counts)), :, hosts].T
    usual = is_new.mean()
    expected = np.maximum(usual, (around[1] + usual) / (around.sum(axis=0) + 1))
    share = new / (old + new)
    with np.errstate(divide="ignore", invalid="ignore"):
        stands_out = logit(share) - logit(expected) >= np.log(_LEAST_ODDS_RATIO)
    qualifies = (new >= max(least, _FEWEST_TEXTS)) & (share >= _LEAST_SHARE) & stands_out
    qualifies &= bdtrc(new - 1, (old + new).astype(int), expected) < _MOST_CHANCE
    qualifies &= (2 * counts[:, 0] <= totals[0]).all(axis=1)

    taken, groups = np.zeros(m, bool), []
    for node in np.flatnonzero(qualifies)[::-1].tolist():  # parents come first
        if not taken[members[node]].any():
            taken[members[node]] = True
            groups.append(np.flatnonzero(is_new & np.isin(leaves, members[node])))
    return groups

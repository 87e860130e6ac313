"""Carrying a tree of topics through an update, so that its other levels keep their names."""

from collections.abc import Iterator

import numpy as np

from textflock._kernels.arrays import Labels, labels_by_group, members_of
from textflock._texts.methods.levels.leaves import Leaves
from textflock._texts.methods.levels.tree import LeafTree
from textflock._texts.methods.space import Space
from textflock._texts.model.hierarchy import Hierarchy
from textflock._vectors.pairwise.rows import dense, nonzero_rows


def graft(old: Hierarchy, space: Space, regions: Labels, labels: Labels) -> Hierarchy:
    """The old tree over all texts, of which the old ones come first.

    A new text joins the nearest leaf of its region. A new topic is one leaf, which joins the
    nearest old topic as soon as the level of `labels` is passed.
    """
    n_old, m = len(old.leaves.of_text), len(old.leaves)
    k, n_topics = int(labels[:n_old].max()) + 1, int(labels.max()) + 1

    before = Leaves(old.leaves.of_text, space.of(slice(n_old)).centroids(old.leaves.of_text, m))
    found = before.nearest_within(space.of(slice(n_old, None)), regions[n_old:], regions[:n_old])
    found = np.where(labels[n_old:] < k, found, m - k + labels[n_old:])
    of_text = np.concatenate([before.of_text, found])
    leaves = Leaves(of_text, space.centroids(of_text, m + n_topics - k))
    topics = space.centroids(labels, n_topics)
    hosts = dense(topics[k:] @ topics[:k].T).argmax(axis=1)
    tree = _with_leaves(old.tree, labels_by_group(before.of_text, labels[:n_old]), hosts)
    levels = [level + len(hosts) * (level >= k) for level in old.levels]
    sizes = np.bincount(leaves.of_text[nonzero_rows(space.rows)], minlength=len(leaves))
    return Hierarchy(leaves, labels_by_group(of_text, labels), tree, levels, sizes)


def _with_leaves(tree: LeafTree, topics: Labels, hosts: Labels) -> LeafTree:
    """`topics` are a cut of the tree, by leaf. Each new leaf joins its host just above that cut."""
    m, cut = len(topics), len(topics) - topics.max() - 1
    node, topic_of = list(range(m)), topics.tolist()  # by old node: its new number, and its topic
    merges: list[list[int]] = []

    def join(*pair: int) -> int:
        merges.append(sorted(pair))
        return m + len(hosts) + len(merges) - 1

    for left, right in tree.children[:cut].tolist():
        node.append(join(node[left], node[right]))
        topic_of.append(topic_of[left])
    roots = {topic: old for old, topic in enumerate(topic_of)}
    for leaf, host in enumerate(hosts.tolist(), m):
        node[roots[host]] = join(node[roots[host]], leaf)
    for left, right in tree.children[cut:].tolist():
        node.append(join(node[left], node[right]))
    costs = np.insert(tree.costs, cut, np.zeros(len(hosts)))
    return LeafTree(np.array(merges, np.int64).reshape(-1, 2), costs)


def branches(hierarchy: Hierarchy) -> Iterator[Labels]:
    """The texts of every topic of every level, each in rising order."""
    rows = dict(enumerate(members_of(hierarchy.leaves.of_text)))
    yield from rows.values()
    for node, children in enumerate(hierarchy.tree.children.tolist(), len(rows)):
        rows[node] = np.sort(np.concatenate([rows.pop(x) for x in children]), kind="stable")
        yield rows[node]

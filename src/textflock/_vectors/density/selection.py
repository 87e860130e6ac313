"""From a tree of mutual reachability to flat clusters, by scikit-learn's rules and numbers."""

from typing import NamedTuple

import numpy as np

from textflock._kernels import condensing
from textflock._kernels.arrays import Floats, Labels


class DenseRegions(NamedTuple):
    """A density is 1 / distance."""

    labels: Labels
    exits: Floats  # the density past which each row is in no cluster
    lows: Floats  # for each label, the density that its rows have at least
    peaks: Floats  # and that past which it splits or ends

    def strengths(self, labels: Labels, densities: Floats) -> Floats:
        peaks = np.append(self.peaks, 0)[labels]
        is_full = (peaks == 0) | (densities >= peaks)
        return np.where(is_full, labels >= 0, densities / np.where(is_full, 1, peaks))


def select_regions(
    tree: Floats, fewest: int, most: float, leaves: bool, epsilon: float, allow_root: bool
) -> DenseRegions:
    """The clusters of most excess of mass, or else the `leaves`, of a linkage matrix."""
    n = len(tree) + 1
    homes, (parents, sizes) = np.empty(n, np.int64), np.empty((2, n), np.int64)
    exits, births = np.empty((2, n))
    count = condensing.condense(tree, fewest, homes, exits, parents, births, sizes)
    parents, births, sizes = parents[:count], births[:count], sizes[:count]
    owners, ends = np.append(homes, parents[1:]), np.append(exits, births[1:])
    peaks = np.zeros(count)
    np.maximum.at(peaks, owners, ends)
    if leaves:
        wanted = np.bincount(parents, minlength=count) == 0
    else:
        with np.errstate(invalid="ignore"):  # a cluster of copies is born at an infinite density
            masses = (ends - births[owners]) * np.append(np.ones(n), sizes[1:])
        stabilities = np.bincount(owners, masses, count)
        sizes[0] = sizes[1:3].sum()  # the root counts as its two children
        wanted = _stable(parents.tolist(), stabilities.tolist(), (sizes <= most).tolist())
        wanted[0] &= allow_root
    tops = _topmost(parents, wanted)
    if epsilon:
        tops = _topmost(parents, _widened(parents, births, tops, epsilon, allow_root))
    chosen = np.unique(tops[tops >= 0])
    labels, lows = np.where(tops < 0, -1, np.searchsorted(chosen, tops))[homes], births[chosen]
    if tops[0] == 0:
        lows[0] = 1 / epsilon if epsilon else peaks[0]
        labels[exits < lows[0]] = -1
    return DenseRegions(labels, exits, lows, peaks[chosen])


def _stable(parents: list[int], stabilities: list[float], allowed: list[bool]) -> Labels:
    """Whether each cluster is as stable as the best choice among those below it."""
    below, wanted = [0.0] * len(parents), np.zeros(len(parents), bool)
    for cluster in range(len(parents) - 1, -1, -1):
        wanted[cluster] = good = allowed[cluster] and not below[cluster] > stabilities[cluster]
        below[parents[cluster]] += stabilities[cluster] if good else below[cluster]
    return wanted


def _topmost(parents: Labels, wanted: Labels) -> Labels:
    """For each cluster, the highest wanted one that holds it, or -1."""
    tops = np.where(wanted, np.arange(len(wanted)), -1).tolist()
    for cluster, parent in enumerate(parents.tolist()):
        if tops[parent] >= 0:
            tops[cluster] = tops[parent]
    return np.array(tops)


def _widened(
    parents: Labels, births: Floats, tops: Labels, epsilon: float, allow_root: bool
) -> Labels:
    """A cluster that split off within `epsilon` gives way to the first above it that did not."""
    with np.errstate(divide="ignore"):
        heights = 1 / births
    hosts = list(range(len(parents)))
    for cluster, parent in enumerate(parents.tolist()):
        if heights[cluster] <= epsilon and (parent or allow_root):
            hosts[cluster] = hosts[parent]
    chosen, wanted = np.unique(tops[tops >= 0]), np.zeros(len(parents), bool)
    wanted[np.where(heights[chosen] < epsilon, np.array(hosts)[chosen], chosen)] = True
    return wanted

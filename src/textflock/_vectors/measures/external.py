"""Agreement between a clustering and the true classes."""

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.arrays import label_codes
from textflock._core.checks.ram import require_ram
from textflock._kernels.arrays import Int64s, Labels
from textflock._kernels.matching import match_rows


def f_measure(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """Each class's best F1 against any one cluster, weighted by the size of the class."""
    classes, clusters, counts = _contingency(labels_true, labels_pred)
    class_sizes, cluster_sizes = np.bincount(classes, counts), np.bincount(clusters, counts)
    best = np.zeros(len(class_sizes))
    np.maximum.at(best, classes, 2 * counts / (class_sizes[classes] + cluster_sizes[clusters]))
    return float((class_sizes * best).sum() / class_sizes.sum())


def accuracy(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """The share of items that the best one-to-one matching of clusters to classes gets right."""
    *sides, counts = _contingency(labels_true, labels_pred)
    fewer, more = sorted(sides, key=np.max)
    shape = int(fewer.max()) + 1, int(more.max()) + 1
    require_ram(8 * shape[0] * shape[1], f"matching {shape[0]:,} labels with {shape[1]:,}")
    gains = np.zeros(shape)
    gains[fewer, more] = counts
    return float(gains[np.arange(len(gains)), match_rows(gains)].sum() / counts.sum())


def _contingency(labels_true: ArrayLike, labels_pred: ArrayLike) -> tuple[Labels, Labels, Int64s]:
    """Each class and cluster that share items, and how many."""
    classes = label_codes(labels_true, "labels_true")
    clusters = label_codes(labels_pred, "labels_pred")
    if len(classes) != len(clusters):
        raise ValueError(
            f"labels_true has {len(classes)} entries, but labels_pred has {len(clusters)}"
        )
    width = int(clusters.max()) + 1
    cells = classes * width + clusters
    if cells.max() < 4 * len(cells):
        counts = np.bincount(cells)
        counts = counts[cells := np.flatnonzero(counts)]
    else:
        cells, counts = np.unique(cells, return_counts=True)
    return cells // width, cells % width, counts

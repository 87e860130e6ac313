"""Agreement between a clustering and the true classes."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from textflock._core.checks.arrays import label_codes


def f_measure(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """Each class's best F1 against any one cluster, weighted by the size of the class."""
    table = _contingency(labels_true, labels_pred)
    class_sizes, cluster_sizes = table.sum(axis=1), table.sum(axis=0)
    best = np.zeros(len(class_sizes))
    np.maximum.at(
        best, table.row, 2 * table.data / (class_sizes[table.row] + cluster_sizes[table.col])
    )
    return float(class_sizes @ best / class_sizes.sum())


def accuracy(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """The share of items that the best one-to-one matching of clusters to classes gets right."""
    from scipy.optimize import linear_sum_assignment

    table = _contingency(labels_true, labels_pred).toarray()
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / table.sum())


def _contingency(labels_true: ArrayLike, labels_pred: ArrayLike) -> "sparse.coo_array[np.int64]":
    classes = label_codes(labels_true, "labels_true")
    clusters = label_codes(labels_pred, "labels_pred")
    if len(classes) != len(clusters):
        raise ValueError(
            f"labels_true has {len(classes)} entries, but labels_pred has {len(clusters)}"
        )
    table = sparse.coo_array((np.ones_like(classes), (classes, clusters)))
    table.sum_duplicates()
    return table

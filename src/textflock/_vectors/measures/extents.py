"""The least distance between clusters and the greatest within one, in linear memory."""

import math

import numpy as np

from textflock._core.checks.arrays import is_sparse
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels.arrays import Floats, Labels, evenly
from textflock._vectors.neighbours.searches import open_search
from textflock._vectors.pairwise.blocks import map_distances
from textflock._vectors.pairwise.points import SparsePoints
from textflock._vectors.pairwise.products import ProductRows
from textflock._vectors.pairwise.rows import Rows, nonzero_rows, unit_rows

_FEWEST_SEARCHED = 600
_PROBES = 256
_SIDE = 512


def extents_of_block(block: Floats, own: Labels, labels: Labels) -> tuple[float, float]:
    """Of the distances from rows with the labels `own` to all."""
    together = own[:, None] == labels
    return float(np.where(together, math.inf, block).min()), float((block * together).max())


def extents(X: Rows, labels: Labels, metric: str, n_threads: int) -> tuple[float, float]:
    searched = metric == "euclidean" or (metric == "cosine" and nonzero_rows(X).all())
    if searched and len(labels) >= _FEWEST_SEARCHED:
        widest = _widest(X, labels, metric == "cosine", n_threads)
        return _least_gap(X, labels, metric, n_threads), widest

    def measure(start: int, block: Floats) -> tuple[float, float]:
        return extents_of_block(block, labels[start : start + len(block)], labels)

    gaps, widths = zip(*map_distances(X, metric, measure, n_threads), strict=True)
    return min(gaps), max(widths)


def _least_gap(X: Rows, labels: Labels, metric: str, n_threads: int) -> float:
    """What a few rows find is a bound that spares the rest nearly all their measuring."""
    search, rows, least = open_search(X, metric, n_threads), np.arange(len(labels)), math.inf
    for queries in (evenly(rows, _PROBES), rows):
        lists = search.new_lists(1, rows)
        lists.bounds[:] = least
        search.fill(lists, queries, rows, labels.astype(np.int32))
        if not (least := lists.listed(queries)["value"].min(initial=least)):
            break
    return float(search.as_distances(np.array([least]))[0])


def _widest(X: Rows, labels: Labels, cosine: bool, n_threads: int) -> float:
    order = labels.argsort(kind="stable")
    ranked, ends = labels[order], np.bincount(labels).cumsum()
    if is_sparse(X):
        measure = SparsePoints.of((unit_rows(X) if cosine else X)[order]).block
    else:
        between = ProductRows.of(X, unit=cosine).distances

        def measure(rows: slice, columns: slice, room: Floats | None = None) -> Floats:
            return between(order[rows], order[columns])

    def farthest(span: tuple[int, int]) -> float:
        """From these rows to all later ones of their clusters."""
        rows, stop, most = slice(*span), int(ends[ranked[span[1] - 1]]), 0.0
        for left in range(span[0], stop, _SIDE):
            stop_if_cancelled()
            block = measure(rows, columns := slice(left, min(left + _SIDE, stop)))
            if ranked[span[0]] != ranked[columns.stop - 1]:  # the block spans several clusters
                block *= ranked[rows, None] == ranked[columns]
            most = max(most, float(block.max()))
        return most

    height = min(_SIDE, max(_SIDE // 4, len(labels) // len(ends) // 4))
    with serial_blas():
        widest = max(run_tasks(farthest, spans(len(labels), height), n_threads))
    # Parallel rows differ by rounding once they have length 1.
    return widest if not cosine else widest**2 / 2 if widest > 1e-14 else 0.0

"""Queries that are too few to repay an index: threads share out the targets. See float_scan.pyx."""

from typing import cast

import numpy as np

from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels import float_scan, list_filling
from textflock._kernels.arrays import Int32s, Int64s
from textflock._vectors.neighbours.centres import DenseCentres
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.neighbours.lists import NearLists
from textflock._vectors.pairwise.products import ProductRows

_PRODUCTS_A_THREAD, _PRODUCTS_A_CALL = 1 << 23, 1 << 27


def fill_few(
    points: PointClusters,
    lists: NearLists,
    queries: Int64s,
    targets: Int64s,
    tags: Int32s,
    n_threads: int,
) -> None:
    """As `Search.fill`, for dense points."""
    centres = cast(DenseCentres, points.centres)
    rows = ProductRows(centres.points, centres.scales)
    origin = rows.middle(points.alive[: len(rows.points)])
    a_target = (len(queries) + 16) * (points.width + 8)
    n_parts = min(n_threads, 1 + a_target * len(targets) // _PRODUCTS_A_THREAD)
    parts = [targets[slice(*span)] for span in spans(len(targets), -(-len(targets) // n_parts))]
    # Lists with a catch hold nothing, so threads can share them.
    apart = [lists, *(lists if lists.catch else _blank_like(lists) for _ in parts[1:])]

    def scan(at: int) -> None:
        for span in spans(len(parts[at]), 1 + _PRODUCTS_A_CALL // a_target):
            stop_if_cancelled()
            float_scan.scan(points, apart[at], queries, parts[at][slice(*span)], tags, origin)

    run_tasks(scan, range(len(parts)), n_threads)
    for found in () if lists.catch else apart[1:]:
        list_filling.absorb(lists, queries, found.of(queries))


def _blank_like(lists: NearLists) -> NearLists:
    entries, lengths = np.empty_like(lists.entries), np.zeros_like(lists.lengths)
    return lists._replace(entries=entries, lengths=lengths, bounds=lists.bounds.copy())

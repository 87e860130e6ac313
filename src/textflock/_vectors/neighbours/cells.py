"""Cells: groups of near clusters, by a few steps of k-means on their bytes."""

from typing import NamedTuple

import numpy as np

from textflock._core.execution.progress import Advance, progress
from textflock._core.execution.threads import run_tasks, spans, spans_by_cost
from textflock._kernels import centre_moves
from textflock._kernels.arrays import Int32s, Int64s, Singles, offsets_of
from textflock._vectors.neighbours.cell_screen import CellScreen
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.neighbours.coder import ByteCoder
from textflock._vectors.neighbours.lists import NearLists
from textflock._vectors.neighbours.meetings import hold_meetings
from textflock._vectors.neighbours.screens import ScanOrder, all_but
from textflock._vectors.pairwise.products import ProductRows

_SAMPLE_A_CELL, _STEPS = 32, 2
_FEATURES_A_TASK, _ROUTED_AT_ONCE = 1 << 21, 1 << 18
# Of the ways that were tried on real embeddings, these needed the fewest pairs for their recall.
_SPREAD_SHARE = 1 / 2  # of a cell's spread, which counts towards the gap to it
_YARDSTICK, _HOME_SHARE = 8, 1 / 4  # a cluster's unit: the gap to that cell, and some of the least


class Cells(NamedTuple):
    centres: PointClusters
    homes: Int32s  # by slot, or -1
    units: Singles  # by slot: the gap that a reach of 1 stands for

    def screen(
        self,
        coder: ByteCoder,
        clusters: PointClusters,
        queries: Int64s,
        targets: Int64s,
        tags: Int32s | None,
    ) -> CellScreen:
        """With a reach of 1, and no blocks yet."""
        centres, homes, units = self
        others = all_but(targets, queries)
        queries, others = (part[order_of(homes[part])] for part in (queries, others))
        order = ScanOrder.of(clusters, queries, others)
        points = coder.screen(order, len(others) < len(targets), tags)
        router = coder.router(queries, centres)
        if tags is not None:  # no query visits a cell that lies within its own part
            shared = np.full(len(centres.alive), -1, np.int32)
            shared[homes[targets]] = tags[targets]
            shared[homes[targets[tags[targets] != shared[homes[targets]]]]] = -1
            router = router._replace(tags=np.append(tags[queries], shared), simple=False)
        cells = np.arange(len(centres.alive) + 1)
        starts = np.stack([np.searchsorted(homes[part], cells) for part in (queries, others)])
        starts[1] += len(queries)
        reaches = np.append(units[queries], np.zeros(len(centres.alive), np.float32))
        return CellScreen(points, router, starts, homes[queries], reaches, [])


def find_cells(
    coder: ByteCoder,
    clusters: PointClusters,
    slots: Int64s,
    seeds: Int64s,
    rng: np.random.Generator,
    n_threads: int,
) -> Cells:
    """One grows from each of the `seeds`, in their order, unless it is left empty."""
    sample = np.sort(rng.choice(slots, min(len(slots), _SAMPLE_A_CELL * len(seeds)), replace=False))
    centres = _centres_of(clusters, seeds, np.arange(len(seeds)), n_threads)
    with progress("Finding cells", _STEPS * len(sample) + len(slots)) as advance:
        for _ in range(_STEPS):
            homes = _nearest_cells(coder, sample, centres, 1, n_threads, advance)[0]
            centres = _centres_of(clusters, sample, homes, n_threads)
        room = min(_YARDSTICK, len(centres.alive))
        homes, units = _nearest_cells(coder, slots, centres, room, n_threads, advance)
    n = len(clusters.weights)
    centres = _centres_of(clusters, slots, homes, n_threads)
    cells = Cells(centres, np.full(n, -1, np.int32), np.zeros(n, np.float32))
    cells.homes[slots] = (np.cumsum(np.bincount(homes) > 0) - 1)[homes]
    cells.units[slots] = units
    return cells


def _nearest_cells(
    coder: ByteCoder,
    slots: Int64s,
    centres: PointClusters,
    room: int,
    n_threads: int,
    advance: Advance,
) -> tuple[Int32s, Singles]:
    """Each one's nearest cell, and its unit by the last of its `room` nearest."""
    homes, units = np.empty(len(slots), np.int32), np.empty(len(slots), np.float32)
    for start, stop in spans(len(slots), _ROUTED_AT_ONCE):
        lists = NearLists.empty(stop - start, room)
        hold_meetings(coder.router(slots[start:stop], centres), lists, None, n_threads, None)
        nearest, last = lists.entries[:, -1], lists.entries[:, 0]
        homes[start:stop] = nearest["slot"] - (stop - start)
        units[start:stop] = np.minimum(last["value"] + _HOME_SHARE * nearest["value"], 1e38)
        advance(stop - start)
    return homes, units


def _centres_of(
    clusters: PointClusters, slots: Int64s, homes: Int32s | Int64s, n_threads: int
) -> PointClusters:
    """Of the cells that have members."""
    sizes = np.bincount(homes)
    sizes, slots = sizes[sizes > 0], slots[order_of(homes)]
    starts, count = offsets_of(sizes), len(sizes)
    means, spreads = np.empty((count, clusters.width)), np.empty(count)

    def average(span: tuple[int, int]) -> None:
        part = slice(*span)
        centre_moves.average_groups(clusters, slots, starts[span[0] :], means[part], spreads[part])

    run_tasks(average, spans_by_cost(sizes, _FEATURES_A_TASK // clusters.width), n_threads)
    centres = PointClusters(ProductRows.of(means), np.arange(count), np.ones(count), "nearest")
    centres.spreads = _SPREAD_SHARE * spreads
    return centres


def order_of(homes: Int32s | Int64s) -> Int64s:
    """A stable one. NumPy sorts numbers of 16 bits several times faster."""
    short = homes.max(initial=0) < 2**15
    return np.argsort(homes.astype(np.int16) if short else homes, kind="stable")

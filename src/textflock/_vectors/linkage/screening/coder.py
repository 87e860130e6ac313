"""Keeps dense centres as bytes. Their error grows with the distance from a chosen origin."""

import math

import numpy as np
from numpy.typing import NDArray

from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels import byte_codes
from textflock._kernels.arrays import Floats, Int32s, Int64s
from textflock._vectors.linkage.screening.centres import DenseCentres
from textflock._vectors.linkage.screening.clusters import PointClusters
from textflock._vectors.linkage.screening.screens import ByteScreen, ScanOrder
from textflock._vectors.pairwise.products import ProductRows

_FEATURES_A_TASK = 1 << 19
_CLUMP_WIDTH = 1 / 4  # squared, as a share of the clump's squared distance from the middle
_MOST_PIVOTS = 256


class ByteCoder:
    def __init__(self, clusters: PointClusters, centres: DenseCentres, n_threads: int) -> None:
        n, d = centres.points.shape
        self._clusters, self._n_threads = clusters, n_threads
        self._rows = ProductRows(centres.points, centres.scales)
        self._origin = self._middle = self._middle_of(clusters.alive)
        self._codes = np.empty((n, 4 * -(-d // 4)), np.uint8)
        self._bases, self._steps = np.empty(n, np.float32), np.empty(n, np.float32)
        self._coded_at = np.zeros(n, np.int32)  # the count of points, or 0 if the codes are void

    def screen(self, queries: Int64s, tags: Int32s | None, local: bool) -> ByteScreen:
        """The origin is the middle of all or, if `local`, that of the queries."""
        order = ScanOrder.of(self._clusters, queries)
        members = order.members
        self._encode(members, self._middle_of(queries) if local else self._middle)
        halves = np.where(order.halves < 1e38, order.halves, np.inf).astype(np.float32)
        tags = members.astype(np.int32) if tags is None else tags[members]
        coded = self._codes, self._bases[members], self._steps[members]
        return ByteScreen(self._clusters.cost, *order[:-1], halves, *coded, tags)

    def clumps(self, slots: Int64s) -> list[Int64s]:
        """Groups that lie far nearer to each other than to the middle of all.

        Coding everything anew pays only for a group with several times more pairs than that.
        """
        fewest = 4 * math.isqrt(len(self._clusters.alive)) + 64
        if len(slots) < fewest:
            return []
        self._encode(slots, self._middle)
        pivots = slots[:: max(fewest // 4, -(-len(slots) // _MOST_PIVOTS))]
        # Of pivots that are near each other, only the first stays.
        pivots = pivots[~np.tril(self._in_reach(pivots, pivots), -1).any(axis=1)]
        chosen = np.empty(len(slots), np.int64)
        for start, stop in spans(len(slots), 1 + _FEATURES_A_TASK // (self._codes.shape[1] + 256)):
            stop_if_cancelled()
            reached = self._in_reach(slots[start:stop], pivots)
            chosen[start:stop] = np.where(reached.any(axis=1), reached.argmax(axis=1), -1)
        large = np.flatnonzero(np.bincount(chosen + 1)[1:] >= fewest)
        return [slots[chosen == at] for at in large]

    def _in_reach(self, slots: Int64s, pivots: Int64s) -> NDArray[np.bool_]:
        """The products are of small whole numbers, so BLAS cannot round them in its own way."""
        (x, x_squares), (y, y_squares) = self._decode(slots), self._decode(pivots)
        with serial_blas():  # or its idle threads would spin against ours
            whole = x @ y.T
        products = np.outer(self._steps[slots].astype(float), self._steps[pivots]) * whole
        return np.asarray(x_squares[:, None] + y_squares - 2 * products < _CLUMP_WIDTH * y_squares)

    def _decode(self, slots: Int64s) -> tuple[Floats, Floats]:
        codes = self._codes[slots] - 128.0
        return codes, np.einsum("ij,ij->i", codes, codes) * self._steps[slots].astype(float) ** 2

    def _middle_of(self, slots: Int64s) -> Floats:
        sample, d = slots[:: 1 + len(slots) // 256].copy(), self._rows.points.shape[1]
        return np.asarray(np.median(self._rows.centre(sample, np.zeros(d)), axis=0))

    def _encode(self, slots: Int64s, origin: Floats) -> None:
        clusters = self._clusters
        if origin is not self._origin:
            self._coded_at[:], self._origin = 0, origin
        versions = clusters.counts[slots] if clusters.by_centres else 1
        stale = slots[self._coded_at[slots] != versions]
        self._coded_at[slots] = versions
        run_tasks(
            lambda part: byte_codes.encode(
                clusters, stale[slice(*part)], origin, self._codes, self._bases, self._steps
            ),
            spans(len(stale), 1 + _FEATURES_A_TASK // self._codes.shape[1]),
            self._n_threads,
        )

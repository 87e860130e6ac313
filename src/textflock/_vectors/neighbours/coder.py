"""Keeps dense centres as bytes. Their error grows with the distance from a chosen origin."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels import byte_codes
from textflock._kernels.arrays import Floats, Int32s, Int64s, Singles
from textflock._vectors.neighbours.byte_screen import ByteScreen, Codes
from textflock._vectors.neighbours.centres import DenseCentres
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.neighbours.pruning import evened, head_width, loud_axes, main_axes
from textflock._vectors.neighbours.screens import ScanOrder, sample_of

_FEATURES_A_TASK = 1 << 19
_CLUMP_WIDTH = 1 / 4  # squared, as a share of the clump's squared distance from the middle
_MOST_PIVOTS = 256
LEAST_CELL = 128  # rows on average. The codes have spare rows for the centres of such cells
_FEWEST_FOR_LOUD = 1200  # rows. Fewer are measured in about the time that finding axes takes
# A head pays for its codes from so many pairs a row, and for its axes from so many times d^2.
_FEWEST_FOR_HEAD, _PAIRS_FOR_AXES = 3000, 1000


class ByteCoder:
    def __init__(self, clusters: PointClusters, centres: DenseCentres, n_threads: int) -> None:
        n, self._d = len(centres.scales), centres.points.shape[1]
        self._clusters, self._n_threads = clusters, n_threads
        self._loud = np.empty((0, self._d))
        self._origin = self._middle = self._middle_of(clusters.alive)
        if len(clusters.alive) >= _FEWEST_FOR_LOUD:
            self._loud = loud_axes(self._quiet(sample_of(clusters.alive, 96), self._middle)[0])
        self._main: Floats | None = None
        self._rows = np.arange(n)  # of the codes, for each slot
        self._codes = np.empty((n + n // LEAST_CELL, 4 * -(-self._d // 4)), np.uint8)
        self._bases, self._steps = np.empty(n, np.float32), np.empty(n, np.float32)
        self._louds = np.empty((n, len(self._loud)), np.float32)
        self._coded_at = np.zeros(n, np.int32)  # the count of points, or 0 if the codes are void

    def screen(
        self, order: ScanOrder, among: bool, tags: Int32s | None = None, local: bool = False
    ) -> ByteScreen:
        """The origin is the middle of all or, if `local`, that of the queries."""
        members = order.members
        origin = self._middle_of(order.slots[: order.n_queries]) if local else self._middle
        self._encode(members, origin)
        halves = np.where(order.halves < 1e38, order.halves, np.inf).astype(np.float32)
        return ByteScreen(
            self._clusters.cost,
            *order[:-1],
            halves,
            Codes(self._codes, self._rows[members], self._bases[members], self._steps[members]),
            self._louds.take(members, axis=0),
            members.astype(np.int32) if tags is None else tags[members],
            tags is None and not len(self._loud) and bool((halves == 0.5).all()),
            among,
            None,
        )

    def router(self, slots: Int64s, centres: PointClusters) -> ByteScreen:
        """A screen of plain gaps from these queries to the centres. Its slots are its places."""
        self._encode(slots, self._middle)
        count, size = len(centres.alive), len(slots) + len(centres.alive)
        rows, (bases, steps) = len(self._rows) + centres.alive, np.empty((2, count), np.float32)
        louds = np.empty((count, len(self._loud)), np.float32)
        coded = rows, self._codes, bases, steps, louds
        byte_codes.encode(centres, centres.alive, self._middle, self._loud, *coded)
        bases, steps = np.append(self._bases[slots], bases), np.append(self._steps[slots], steps)
        codes = Codes(self._codes, np.append(self._rows[slots], rows), bases, steps)
        places, halves = np.arange(size), np.full(size, 0.5, np.float32)
        louds, tags = np.concatenate([self._louds[slots], louds]), places.astype(np.int32)
        order = places, len(slots), places, None, None, halves
        return ByteScreen("nearest", *order, codes, louds, tags, not len(self._loud), False, None)

    def by_slot(self, merged: Int64s) -> tuple[Codes, Singles]:
        """The codes and loud coordinates, once a scan has been made and these have `merged`."""
        self._encode(merged, self._origin)
        return Codes(self._codes, self._rows, self._bases, self._steps), self._louds

    def rearrange(self, ranks: Int64s) -> None:
        """Keeps the codes in this order from now on, so that scans read them in a stream."""
        self._rows, self._coded_at[:] = ranks, 0

    def with_head(self, screen: ByteScreen, limits: Singles) -> ByteScreen:
        """The same screen with a head, if under these `limits` one would pay."""
        slots, n_queries = screen.slots, screen.n_queries
        n_pairs = n_queries * (len(slots) - (n_queries / 2 if screen.among else n_queries))
        if screen.starts is not None or n_pairs < _FEWEST_FOR_HEAD * len(slots):
            return screen
        if self._d < 96 or (self._main is None and n_pairs < _PAIRS_FOR_AXES * self._d**2):
            return screen
        with serial_blas():
            if self._main is None:
                self._main = main_axes(self._quiet(sample_of(slots, 8 * self._d), self._origin)[0])
            if not (width := self._head_width(screen, limits, self._main, n_pairs / len(slots))):
                return screen
            return screen._replace(head=self._head(slots, evened(self._main[:, :width])))

    def _head_width(
        self, screen: ByteScreen, limits: Singles, axes: Floats, pairs_a_row: float
    ) -> int:
        rng, first = np.random.default_rng(0), 0 if screen.among else screen.n_queries
        i, j = rng.integers(screen.n_queries, size=256), rng.integers(first, len(limits), size=256)
        room = np.maximum.outer(limits[i], limits[j]).astype(float)
        room *= np.add.outer(screen.halves[i], screen.halves[j])
        room -= np.add.outer(*(self._clusters.spreads[screen.slots[at]] for at in (i, j)))
        room -= np.square(screen.louds[i, None] - screen.louds[j]).sum(axis=2)
        rows, columns = (self._quiet(screen.slots[at], self._origin)[0] @ axes for at in (i, j))
        return head_width(rows, columns, room, pairs_a_row)

    def _head(self, slots: Int64s, axes: Singles) -> Codes:
        (d, width), n = axes.shape, len(slots)
        head = Codes(np.empty((n, width), np.uint8), np.arange(n), *np.empty((2, n), np.float32))

        def encode(span: tuple[int, int]) -> None:
            part = slice(*span)
            quiet, lengths, errors = self._quiet(slots[part], self._origin, np.float32)
            # Each of the products is off by at most d + 2 roundings of the row's length.
            errors += 6.1e-8 * (d + 2) * math.sqrt(width) * lengths
            coded = head.codes[part], head.bases[part], head.steps[part]
            byte_codes.encode_rows(
                quiet @ axes, errors, self._clusters.spreads[slots[part]], *coded
            )

        run_tasks(encode, spans(n, 256), self._n_threads)
        return head

    def clumps(self, slots: Int64s) -> list[Int64s]:
        """Groups that lie far nearer to each other than to the middle of all.

        Coding everything anew pays only for a group with several times more pairs than that.
        """
        fewest = 4 * math.isqrt(len(self._clusters.alive)) + 64
        if len(slots) < fewest:
            return []
        self._encode(slots, self._middle)
        pivots = sample_of(slots, min(4 * len(slots) // fewest, _MOST_PIVOTS))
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
        codes = self._codes[self._rows[slots]] - 128.0
        return codes, np.einsum("ij,ij->i", codes, codes) * self._steps[slots].astype(float) ** 2

    def _quiet(
        self, slots: Int64s, origin: Floats, dtype: type = float, loud: Floats | None = None
    ) -> tuple[NDArray[Any], Floats, Floats]:
        """Centres less the origin and their loud parts, their lengths, and their errors so far."""
        rows: NDArray[Any] = np.empty((len(slots), self._d), dtype)
        found = rows, np.empty(len(slots)), np.empty(len(slots))
        axes = self._loud if loud is None else loud
        byte_codes.quiet_parts(self._clusters, slots, origin, axes, *found)
        return found

    def _middle_of(self, slots: Int64s) -> Floats:
        sample = self._quiet(sample_of(slots, 255), np.zeros(self._d), loud=self._loud[:0])[0]
        return np.ascontiguousarray(np.sort(sample.T.copy())[:, len(sample) // 2])

    def _encode(self, slots: Int64s, origin: Floats) -> None:
        clusters, coded = self._clusters, (self._codes, self._bases, self._steps, self._louds)
        if origin is not self._origin:
            self._coded_at[:], self._origin = 0, origin
        versions = clusters.counts[slots] if clusters.by_centres else 1
        stale = slots[self._coded_at[slots] != versions]
        self._coded_at[slots] = versions
        run_tasks(
            lambda part: byte_codes.encode(
                clusters, stale[slice(*part)], origin, self._loud, self._rows, *coded
            ),
            spans(len(stale), 1 + _FEATURES_A_TASK // self._codes.shape[1]),
            self._n_threads,
        )

"""Each cluster's nearest clusters. near_lists.pxd says what a list promises."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.ram import require_ram
from textflock._core.execution.threads import run_tasks, spans, spans_by_cost
from textflock._kernels import list_filling
from textflock._kernels.arrays import Floats, Int32s, Int64s, SparseRows, offsets_of

ENTRY = np.dtype([("value", np.float64), ("slot", np.int32), ("stamp", np.int32)])
ROOM = 32  # the most that key_loops.h allows
Entries = NDArray[Any]

_ENTRIES_A_TASK = 1 << 18


class TooManyPairsError(Exception):
    """A catch is over its limit."""


class Catch:
    """Gathers entries from any thread, in no fixed order."""

    def __init__(self, most: float = np.inf) -> None:
        self.most, self._parts = most, list[bytes]()
        self._count, self._checked = 0, 1 << 20

    def __call__(self, raw: bytes) -> None:
        self._parts.append(raw)
        self._count += len(raw) // ENTRY.itemsize
        if self._count > self.most:
            raise TooManyPairsError
        if self._count > self._checked:
            self._checked = self._count * 9 // 8
            what = f"a graph of over {self._count:,} pairs"
            require_ram(48 * self._checked, what, "Try a smaller radius")

    def entries(self) -> Entries:
        """Once, since it lets go of them."""
        raw, self._parts = b"".join(self._parts), []
        return np.frombuffer(raw, ENTRY)


def in_rows(entries: Entries, n: int, n_threads: int) -> SparseRows:
    """Caught entries, in a row for each of the n owners, the nearest first."""
    starts, grouped = offsets_of(np.bincount(entries["stamp"], minlength=n)), np.empty_like(entries)
    rows = SparseRows(starts, np.empty(len(entries), np.int64), np.empty(len(entries)))
    raw, places = grouped.view(np.uint8), starts.copy()

    def read(span: tuple[int, int]) -> None:
        list_filling.read_groups(raw, starts[span[0] : span[1] + 1], rows.values, rows.indices)

    for start, stop in spans(len(entries), 8 * _ENTRIES_A_TASK):
        list_filling.group_caught(entries[start:stop].view(np.uint8), places, raw)
    if len(entries):
        run_tasks(read, spans_by_cost(np.diff(starts), _ENTRIES_A_TASK), n_threads)
    return rows


class NearLists(NamedTuple):
    entries: Entries
    lengths: Int32s
    bounds: Floats
    of_points: bool = False
    catch: Catch | None = None
    first: int = 0  # the slots before this one have no entries

    @classmethod
    def empty(
        cls, n: int, room: int, of_points: bool = False, catch: Catch | None = None, first: int = 0
    ) -> "NearLists":
        entries = np.empty((n - first, room), ENTRY)
        return cls(entries, np.zeros(n, np.int32), np.full(n, np.inf), of_points, catch, first)

    def clear(self, slots: Int64s) -> None:
        self.lengths[slots], self.bounds[slots] = 0, np.inf

    def of(self, slots: Int64s) -> "NearLists":
        entries = self.entries[slots - self.first]
        return NearLists(
            entries, self.lengths[slots], self.bounds[slots], self.of_points, self.catch
        )

    def listed(self, slots: Int64s) -> Entries:
        """The entries of these lists, end to end."""
        used = np.arange(self.entries.shape[1]) < self.lengths[slots, None]
        return np.asarray(self.entries[slots - self.first][used])

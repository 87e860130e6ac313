"""What every way of searching offers.

A search numbers the rows of X from 0, and any queries after them. It works in values, which rise
with the distance.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from textflock._core.checks.ram import require_ram
from textflock._core.execution.threads import run_tasks, spans
from textflock._kernels import list_filling
from textflock._kernels.arrays import (
    Floats,
    Int32s,
    Int64s,
    SparseRows,
    by_first_use,
    inverse_of,
    offsets_of,
)
from textflock._vectors.neighbours.lists import Catch, NearLists, in_rows
from textflock._vectors.neighbours.plain import nearest_in_blocks
from textflock._vectors.pairwise.chosen import Between

_LONG_LIST, _LONG_SHARE = 32, 10  # for lists of a tenth of the rows, heaps cost more than all pairs
_MOST_ROWS = 2**31 - 1


class Search(ABC):
    """`firsts` has the first copy of each row of X, as far as copies are looked for."""

    firsts: Int64s
    blocks: Between | None = None  # of values, where measuring all of them is quick

    def __init__(self, n: int, n_queries: int, n_threads: int, client: Any) -> None:
        if n + n_queries > _MOST_ROWS:
            raise ValueError(f"there can be at most {_MOST_ROWS:,} rows and queries")
        self.n, self.size, self.n_threads, self._client = n, n + n_queries, n_threads, client
        self.queries = np.arange(n, self.size)
        self._own_tags = np.arange(self.size, dtype=np.int32)

    @abstractmethod
    def fill(
        self,
        lists: NearLists,
        queries: Int64s,
        targets: Int64s,
        tags: Int32s | None = None,
        floors: Floats | None = None,
    ) -> None:
        """Lists for each query its nearest targets within its bound, but none with its own tag.

        Both ascend, and either all the queries are among the targets or none is. With `floors`,
        a pair's value is at least the floor of each of the two.
        """

    def as_distances(self, values: Floats) -> Floats:
        return values

    def as_value(self, distance: float) -> float:
        """One that is not below the value of any pair within this distance."""
        return distance

    def stretch(self, factor: float) -> float:
        """By how much a value grows if its distance grows by this factor."""
        return factor

    @property
    def is_local(self) -> bool:
        """Whether a search costs less the nearer it may stop."""
        return False

    def become_exact(self) -> None:  # noqa: B027
        """For all later searches."""

    def stand_ins(self, k: int) -> Int64s:
        """For each row of X itself, unless k + 1 copies precede it: then the last of those.

        Such a row is in no list of k, and its own list is its stand-in's.
        """
        rows = np.arange(self.n)
        if np.count_nonzero(self.firsts != rows) <= k:
            return rows
        copies = np.flatnonzero(np.bincount(self.firsts)[self.firsts] > k + 1)
        groups = by_first_use(self.firsts[copies])[0]
        order, starts = np.argsort(groups, kind="stable"), offsets_of(np.bincount(groups))
        rows[copies] = copies[order[np.minimum(inverse_of(order), starts[groups] + k)]]
        return rows

    def new_lists(self, room: int, queries: Int64s) -> NearLists:
        first, stop = int(queries[0]), int(queries[-1]) + 1
        require_ram(
            16 * room * (stop - first + len(queries)),
            f"{room:,} neighbours for each of {len(queries):,} rows",
        )
        return NearLists.empty(stop, room, True, None, first)

    def nearest_values(self, k: int, queries: Int64s, targets: Int64s) -> tuple[Floats, Int64s]:
        if k >= _LONG_LIST and _LONG_SHARE * k >= len(targets) and self.blocks is not None:
            return nearest_in_blocks(self.blocks, k, queries, targets, self.n_threads)
        lists = self.new_lists(k, queries)
        self.fill(lists, queries, targets)
        values, found = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)

        def read(span: tuple[int, int]) -> None:
            part = slice(*span)
            list_filling.read_out(lists, queries[part], values[part], found[part])

        run_tasks(read, spans(len(queries), 1 + (1 << 17) // k), self.n_threads)
        return values, found

    def nearest(self, k: int) -> tuple[Floats, Int64s]:
        """For the queries, or without any for the rows of X. There must be k to find."""
        stand_ins = self.stand_ins(k)
        targets = np.flatnonzero(stand_ins == np.arange(self.n))
        queries = self.queries if len(self.queries) else targets
        values, found = self.nearest_values(k, queries, targets)
        distances = self.as_distances(values)
        # Two values can round to one distance.
        tied = (distances[:, 1:] == distances[:, :-1]) & (found[:, 1:] < found[:, :-1])
        rows = np.flatnonzero(tied.any(axis=1))
        if len(rows):
            order = np.lexsort((found[rows], distances[rows]))
            found[rows] = np.take_along_axis(found[rows], order, 1)
        if len(self.queries) or len(targets) == self.n:
            return distances, found
        places = np.searchsorted(targets, stand_ins)
        return distances[places], found[places]

    def within(
        self, radius: float, queries: Int64s, targets: Int64s, most: float = np.inf
    ) -> SparseRows:
        """The distances, in a row for each number. Past `most` it raises TooManyPairsError."""
        lists = NearLists.empty(self.size, 1, True, catch := Catch(most))
        lists.bounds[:] = self.as_value(radius)
        if len(queries) and len(targets):
            self.fill(lists, queries, targets)
        pairs = catch.entries()
        distances = self.as_distances(pairs["value"])
        pairs = pairs[close := distances <= radius]
        pairs["value"] = distances[close]
        return in_rows(pairs, self.size, self.n_threads)

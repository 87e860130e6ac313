"""The true neighbours of a sample of queries, by which an approximate scan is judged."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from textflock._kernels.arrays import Floats, Int32s, Int64s, evenly
from textflock._vectors.neighbours.lists import Catch, Entries, NearLists

_MOST_PAIRS = 1 << 20


class Sample(NamedTuple):
    """Its methods give pairs of slots: a query, and a neighbour."""

    queries: Int64s
    targets: Int64s
    fill: Callable[[NearLists, Int64s, Int64s, Int32s | None], None]  # exactly

    def nearest(self, empty: NearLists) -> Int64s:
        """As many as those lists hold, which it borrows. By their queries, the nearest first."""
        self.fill(lists := empty._replace(of_points=True), self.queries, self.targets, None)
        entries = lists.listed(self.queries)
        lists.clear(self.queries)
        return _pairs(entries[np.lexsort((entries["slot"], entries["value"], entries["stamp"]))])

    def shortest_exits(self, tags: Int32s) -> Int64s:
        """To the nearest with another tag, for the quarter that have the least way to go."""
        entries = self._nearest_one(tags).listed(self.queries)
        return _pairs(entries[np.argsort(entries["value"], kind="stable")[: len(entries) // 4]])

    def within(self, bounds: Floats, most: float) -> Int64s:
        """If too few have any, it takes those within a wider bound, which are no easier to find."""
        caught = self._caught(bounds, most)
        if len(np.unique(caught["stamp"])) < (enough := len(self.queries) // 4):
            wider = np.sort(self._nearest_one(None).bounds[self.queries])[enough]
            caught = self._caught(np.full(len(bounds), wider), np.inf)
        return _pairs(caught[evenly(np.lexsort((caught["slot"], caught["stamp"])), _MOST_PAIRS)])

    def _nearest_one(self, tags: Int32s | None) -> NearLists:
        lists = NearLists.empty(int(self.queries[-1]) + 1, 1, True, None, int(self.queries[0]))
        self.fill(lists, self.queries, self.targets, tags)
        return lists

    def _caught(self, bounds: Floats, most: float) -> Entries:
        lists = NearLists.empty(len(bounds), 1, True, catch := Catch(most))
        self.fill(lists._replace(bounds=bounds), self.queries, self.targets, None)
        return catch.entries()


def _pairs(entries: Entries) -> Int64s:
    return np.column_stack([entries["stamp"], entries["slot"]]).astype(np.int64)

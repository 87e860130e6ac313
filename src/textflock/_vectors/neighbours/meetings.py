"""Holds the meetings of a screen, on threads or on Dask."""

from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from textflock._core.execution.cluster import share_out
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks
from textflock._kernels import list_filling
from textflock._kernels.arrays import Floats, Int64s, Singles
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.neighbours.lists import Catch, NearLists
from textflock._vectors.neighbours.screens import Meeting, Screen, Turns

_REMOTE_SIDE = 1 << 15


class _Shared(NamedTuple):
    screen: Screen
    limits: Singles
    exact: PointClusters | None
    bounds: Floats
    like: NearLists  # with no rows


def hold_meetings(
    screen: Screen,
    lists: NearLists,
    exact: PointClusters | None,
    n_threads: int,
    client: Any,
    hasten: Callable[[Any, Singles], Screen] | None = None,
    spend: Callable[[int], None] = lambda n_gaps: None,
) -> None:
    """Fills the queries' lists, within their bounds. `spend` hears of the distances measured here.

    Once the near meetings have lowered the limits, `hasten` may give a quicker screen for the rest.
    """
    queries, (near, far) = screen.slots[: screen.n_queries], screen.turns()
    limits = np.full(len(screen.slots), -np.inf, np.float32)
    bounds = lists.bounds[queries]
    squares = bounds * bounds if exact is not None and exact.cost == "mean" else bounds
    limits[: len(queries)] = np.where(squares < 1e38, squares * (1 + 1e-6) + 1e-30, np.inf)
    with progress("Finding neighbours", sum(map(len, near + far))) as advance:

        def meet(meeting: Meeting) -> None:
            spend(screen.meet(meeting, lists, limits, exact))
            advance(1)

        for turn in near:
            run_tasks(meet, turn, n_threads)
        if hasten is not None:
            screen = hasten(screen, limits)
        for turn in far if client is None else ():
            run_tasks(meet, turn, n_threads)
        if exact is None:
            screen.finish_bounds(lists, queries)
        if client is not None:
            catch = lists.catch and Catch(lists.catch.most)
            like = lists.of(queries[:0])._replace(catch=catch, first=lists.first)
            shared = _Shared(screen, limits, exact, lists.bounds.copy(), like)
            _meet_remotely(shared, far, lists, client, advance)


def _meet_remotely(
    shared: _Shared, turns: Turns, lists: NearLists, client: Any, advance: Callable[[int], None]
) -> None:
    """The same meetings, in batches that each touch few lists."""
    n_queries, batches = shared.screen.n_queries, defaultdict(list)
    side = min(_REMOTE_SIDE, 1 + n_queries // 8)
    for top, bottom, left, right in (meeting for turn in turns for meeting in turn):
        columns = left // side if left < n_queries else -1
        batches[top // side, columns].append((top, bottom, left, right))
    items = list(batches.values())

    def keep(index: int, found: tuple[Int64s, NearLists]) -> None:
        # Dask may hand over read-only arrays, at any address.
        slots, parts = deepcopy(found)
        if lists.catch and parts.catch:
            lists.catch(parts.catch.entries().tobytes())
        elif len(slots):
            list_filling.absorb(lists, slots, parts)
        advance(len(items[index]))

    share_out(_meet_batch, shared, items, keep, 1, client)


def _meet_batch(shared: _Shared, meetings: list[Meeting]) -> tuple[Int64s, NearLists]:
    screen, limits, exact, bounds, like = shared
    catch, limits = like.catch and Catch(like.catch.most), limits.copy()
    lists = NearLists.empty(len(bounds), like.entries.shape[1], like.of_points, catch, like.first)
    lists.bounds[:] = bounds
    for meeting in meetings:
        screen.meet(meeting, lists, limits, exact)
    slots = np.flatnonzero(lists.lengths)
    if exact is None:
        screen.finish_bounds(lists, slots)
    return slots, lists.of(slots)

"""Holds the far meetings of a screen on Dask's workers."""

from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from textflock._core.execution.cluster import map_on_cluster, share_out
from textflock._kernels import list_filling
from textflock._kernels.arrays import Floats, Int64s, Singles
from textflock._vectors.neighbours.cell_screen import CellScreen
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.neighbours.lists import Catch, NearLists
from textflock._vectors.neighbours.screens import Meeting, Screen, Turns, limits_of

_REMOTE_SIDE = 1 << 15


class _Shared(NamedTuple):
    screen: Screen
    limits: Singles
    exact: PointClusters | None
    bounds: Floats
    like: NearLists  # with no rows


def meet_remotely(
    screen: Screen,
    turns: Turns,
    lists: NearLists,
    limits: Singles,
    exact: PointClusters | None,
    client: Any,
    advance: Callable[[int], None],
) -> None:
    if isinstance(screen, CellScreen):
        _meet_in_parts(screen, lists, exact, client, advance)
    else:
        shared = _Shared(screen, limits, exact, lists.bounds.copy(), _like(lists, lists.first))
        _meet_in_batches(shared, turns, lists, client, advance)


def _like(lists: NearLists, first: int) -> NearLists:
    catch = lists.catch and Catch(lists.catch.most)
    return lists.of(np.empty(0, np.int64))._replace(catch=catch, first=first)


def _meet_in_batches(
    shared: _Shared, turns: Turns, lists: NearLists, client: Any, advance: Callable[[int], None]
) -> None:
    """Every worker gets the whole screen, and each batch touches few lists."""
    n_queries, batches = shared.screen.n_queries, defaultdict(list)
    side = min(_REMOTE_SIDE, 1 + n_queries // 8)
    for top, bottom, left, right in (meeting for turn in turns for meeting in turn):
        columns = left // side if left < n_queries else -1
        batches[top // side, columns].append((top, bottom, left, right))
    items = list(batches.values())

    def keep(index: int, found: tuple[Int64s, NearLists]) -> None:
        _absorb(lists, found, None)
        advance(len(items[index]))

    share_out(_meet_batch, shared, items, keep, 1, client)


def _meet_in_parts(
    screen: CellScreen,
    lists: NearLists,
    exact: PointClusters | None,
    client: Any,
    advance: Callable[[int], None],
) -> None:
    """Each task takes along the two blocks that meet, and a turn's tasks hold each block once."""
    for turn in screen.turns()[1]:
        items, names = [], []
        for meeting in turn:
            part, places, there = screen.part(meeting)
            names.append(slots := np.sort(screen.slots[places]))
            queries, bounds = part.slots[: part.n_queries], np.zeros(len(slots))
            bounds[queries] = lists.bounds[slots[queries]]
            limits, points = limits_of(part, bounds[queries], exact), exact and exact.part(slots)
            items.append((_Shared(part, limits, points, bounds, _like(lists, 0)), there))
        for index, found in map_on_cluster(client, _meet_part, None, items, are_large=True):
            _absorb(lists, found, names[index])
            advance(1)


def _absorb(lists: NearLists, found: tuple[Int64s, NearLists], names: Int64s | None) -> None:
    """`names` has the slots that the worker's numbers stand for, if those differ."""
    slots, parts = deepcopy(found)  # Dask may hand over read-only arrays, at any address
    entries = parts.catch.entries().copy() if parts.catch else parts.entries
    if names is not None:
        slots = names[slots]
        for field in ("slot", "stamp") if lists.of_points else ("slot",):
            entries[field] = names.take(entries[field], mode="clip")  # unused ones hold anything
    if lists.catch:
        lists.catch(entries.tobytes())
    elif len(slots):
        list_filling.absorb(lists, slots, parts)


def _meet_part(_: None, item: tuple[_Shared, Meeting]) -> tuple[Int64s, NearLists]:
    return _meet_batch(item[0], [item[1]])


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

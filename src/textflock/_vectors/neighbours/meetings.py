"""Holds the meetings of a screen, on threads or on Dask."""

from collections.abc import Callable
from functools import partial
from typing import Any

from textflock._core.execution.progress import Advance, progress
from textflock._core.execution.threads import run_tasks
from textflock._kernels.arrays import Singles
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.neighbours.forecast import Forecast
from textflock._vectors.neighbours.lists import NearLists
from textflock._vectors.neighbours.remote import meet_remotely
from textflock._vectors.neighbours.screens import Meeting, Screen, limits_of


def hold_meetings(
    screen: Screen,
    lists: NearLists,
    exact: PointClusters | None,
    n_threads: int,
    client: Any,
    hasten: Callable[[Any, Singles], Screen] | None = None,
    spend: Callable[[int], None] = lambda n_gaps: None,
    forecast: Forecast | None = None,
) -> None:
    """Fills the queries' lists, within their bounds. `spend` hears of the distances measured here.

    Once the near meetings have lowered the limits, `hasten` may give a quicker screen for the rest.
    """
    queries, (near, far) = screen.slots[: screen.n_queries], screen.turns()
    limits = limits_of(screen, lists.bounds[queries], exact)

    def meet(advance: Advance, meeting: Meeting) -> None:
        spend(screen.meet(meeting, lists, limits, exact))
        advance(1)

    with progress("Finding neighbours", sum(map(len, near + far))) as advance:
        for turn in near:
            run_tasks(partial(meet, advance), turn, n_threads)
        if hasten is not None:
            screen = hasten(screen, limits)
        if forecast is not None:
            advance = forecast.watch(advance, sum(map(len, far)))
        for turn in far if client is None else ():
            run_tasks(partial(meet, advance), turn, n_threads)
        if exact is None:
            screen.finish_bounds(lists, queries)
        if client is not None:
            meet_remotely(screen, far, lists, limits, exact, client, advance)

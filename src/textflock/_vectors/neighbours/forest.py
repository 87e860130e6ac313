"""A minimum spanning tree by Boruvka's rounds over lists of neighbours.

An edge is a list's entry, from its stamp, and is at least as long as the floors of its ends. Each
point has a bound, under which all its edges to other parts are known.
"""

import numpy as np

from textflock._core.execution.threads import stop_if_cancelled
from textflock._kernels import reach_forest
from textflock._kernels.arrays import Floats, Int32s, Int64s
from textflock._vectors.neighbours.lists import ENTRY, Entries
from textflock._vectors.neighbours.outward import LATER_ROOM, first_to_search, looking_ahead
from textflock._vectors.neighbours.search import Search

FEWEST_LISTED = 14  # through a screen, where longer lists save searching again


def listed_edges(
    points: Int64s, values: Floats, others: Int64s, floors: Floats
) -> tuple[Entries, Floats]:
    """Those from the points to their nearest, and the bounds that go with them."""
    known, bounds = np.empty(values.size, ENTRY), np.full(len(floors), np.inf)
    bounds[points] = np.maximum(values[:, -1], floors[points])
    reach_forest.list_edges(points, others, values, floors, known.view(np.uint8))
    return known, bounds


def span(
    search: Search, points: Int64s, parts: Int32s, known: Entries, bounds: Floats, floors: Floats
) -> Entries:
    """The edges that join the parts of these points. Each part is named by its first point."""
    count, n_wanted = 0, np.count_nonzero(parts[points] == points) - 1
    least, tree = np.empty(search.n), np.empty(n_wanted + 1, ENTRY)
    while count < n_wanted:
        stop_if_cancelled()
        n_left, n_chosen = reach_forest.join_parts(
            known.view(np.uint8), bounds, parts, least, tree[count:].view(np.uint8)
        )
        known, count = known[:n_left], count + n_chosen
        if not n_chosen:
            found = _search_again(search, points, parts, least[parts], bounds, floors)
            known = np.concatenate([known, found])
    return tree[:count]


def _search_again(
    search: Search, points: Int64s, parts: Int32s, least: Floats, bounds: Floats, floors: Floats
) -> Entries:
    """From the points that may have an edge under the `least` of their part. Raises `bounds`."""
    # The others will reach the largest part, which would cost the most to search from.
    unsure = np.flatnonzero((bounds < least) & (parts != np.bincount(parts).argmax()))
    unsure = first_to_search(unsure, parts, least[unsure])
    lists = search.new_lists(1 if search.is_local else LATER_ROOM, unsure)
    lists.bounds[unsure] = most = least[unsure] if search.is_local else looking_ahead(least[unsure])
    search.fill(lists, unsure, points[floors[points] <= most.max()], parts, floors)
    bounds[unsure] = lists.bounds[unsure]
    return lists.listed(unsure)

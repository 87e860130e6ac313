"""The minimum spanning tree under mutual reachability: Boruvka's rounds over lists of neighbours.

A point's floor is its core distance, as a value of the search. An edge is at least as long as the
floors of its ends. Each point has a bound, under which all its edges to other parts are known.
"""

import numpy as np

from textflock._core.execution.threads import stop_if_cancelled
from textflock._kernels import reach_forest
from textflock._kernels.arrays import Floats, Int32s, Int64s
from textflock._vectors.linkage.single import merges_in_prim_order
from textflock._vectors.neighbours.lists import ENTRY, Entries
from textflock._vectors.neighbours.outward import LATER_ROOM, first_to_search, looking_ahead
from textflock._vectors.neighbours.search import Search

_FEWEST_LISTED = 14  # through a screen, where longer lists save searching again


def reach_tree(
    search: Search, min_samples: int, alpha: float, by_matrix: bool
) -> tuple[Floats, Floats]:
    """Rows (source, point, length, _) in the order of Prim's algorithm, and the core distances.

    A length is the greatest of two core distances and the distance over `alpha`. With `by_matrix`,
    the source is the point that joined before, as in scikit-learn's way with a matrix.
    """
    n, n_core = search.n, min_samples - 1
    k = min(n - 1, max(n_core, 1 if search.is_local else _FEWEST_LISTED))
    stand_ins = search.stand_ins(k)
    points = np.flatnonzero(stand_ins == np.arange(n))
    values, others = search.nearest_values(k, points, points)
    cores = np.zeros(n)
    cores[points] = values[:, n_core - 1] if n_core else 0
    cores = cores[stand_ins]
    floors, bounds = cores * search.stretch(alpha), np.full(n, np.inf)
    bounds[points] = np.maximum(values[:, -1], floors[points])
    known = np.empty(values.size, ENTRY)
    reach_forest.list_edges(points, others, values, floors, known.view(np.uint8))
    # A surplus copy has the same nearest as its stand-in: the first copy, or a row as near.
    spare = np.empty(n - len(points), ENTRY)
    spare["stamp"] = np.flatnonzero(stand_ins != np.arange(n))
    listed = known[k * np.searchsorted(points, stand_ins[spare["stamp"]])]
    spare["value"], spare["slot"] = listed["value"], listed["slot"]
    del values

    edges = _span(search, points, known, spare, bounds, floors)
    edges = edges[np.argsort(edges["value"])]
    pairs = np.column_stack([edges["stamp"], edges["slot"]]).astype(np.int64)
    lengths, ties = edges["value"].copy(), np.empty((others.size, 2), np.int64)
    near = np.ascontiguousarray(others[:, : n_core if alpha >= 1 else 0])
    rising = np.argsort(floors[points])
    ties = ties[: reach_forest.list_ties(pairs, lengths, rising, points, near, floors, ties)]
    pairs, lengths = np.concatenate([pairs, ties]), np.append(lengths, floors[ties[:, 0]])
    merges = merges_in_prim_order(np.arange(n), pairs, lengths)
    merges[:, 2] = search.as_distances(merges[:, 2]) / alpha
    if not by_matrix:
        merges[:, 0] = merges[:, 3]
    return merges, search.as_distances(cores)


def _span(
    search: Search, points: Int64s, known: Entries, spare: Entries, bounds: Floats, floors: Floats
) -> Entries:
    n, count = search.n, len(spare)
    parts: Int32s = np.arange(n, dtype=np.int32)
    least, tree = np.empty(n), np.empty(n, ENTRY)
    tree[:count] = spare
    while count < n - 1:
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

"""The minimum spanning tree under mutual reachability.

A point's floor is its core distance, as a value of the search.
"""

import numpy as np

from textflock._kernels import reach_forest
from textflock._kernels.arrays import Floats
from textflock._vectors.linkage.single import merges_in_prim_order
from textflock._vectors.neighbours.forest import FEWEST_LISTED, listed_edges, span
from textflock._vectors.neighbours.lists import ENTRY
from textflock._vectors.neighbours.search import Search


def reach_tree(
    search: Search, min_samples: int, alpha: float, by_matrix: bool
) -> tuple[Floats, Floats]:
    """Rows (source, point, length, _) in the order of Prim's algorithm, and the core distances.

    A length is the greatest of two core distances and the distance over `alpha`. With `by_matrix`,
    the source is the point that joined before, as in scikit-learn's way with a matrix.
    """
    n, n_core = search.n, min_samples - 1
    k = min(n - 1, max(n_core, 1 if search.is_local else FEWEST_LISTED))
    stand_ins = search.stand_ins(k)
    points = np.flatnonzero(stand_ins == np.arange(n))
    values, others = search.nearest_values(k, points, points)
    cores = np.zeros(n)
    cores[points] = values[:, n_core - 1] if n_core else 0
    cores = cores[stand_ins]
    floors = cores * search.stretch(alpha)
    known, bounds = listed_edges(points, values, others, floors)
    # A surplus copy has the same nearest as its stand-in: the first copy, or a row as near.
    spare = np.empty(n - len(points), ENTRY)
    spare["stamp"] = np.flatnonzero(stand_ins != np.arange(n))
    listed = known[k * np.searchsorted(points, stand_ins[spare["stamp"]])]
    spare["value"], spare["slot"] = listed["value"], listed["slot"]
    del values

    edges = span(search, points, np.arange(n, dtype=np.int32), known, bounds, floors)
    edges = np.concatenate([spare, edges])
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

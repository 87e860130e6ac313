"""The edges of approximate single linkage. The longest are found again, by exact searches."""

import numpy as np

from textflock._kernels.arrays import Floats, Int64s, linked_groups
from textflock._vectors.linkage.jobs import TreeJob
from textflock._vectors.neighbours.approximation import Approximation
from textflock._vectors.neighbours.forest import FEWEST_LISTED, listed_edges, span
from textflock._vectors.neighbours.lists import Entries
from textflock._vectors.neighbours.search import Search
from textflock._vectors.neighbours.searches import open_search
from textflock._vectors.pairwise.copies import DistinctRows

_EXACT_MERGES = 100


def approximate_edges(
    job: TreeJob, rows: DistinctRows, approximation: Approximation
) -> tuple[Int64s, Floats]:
    """Pairs of distinct rows that span them all, and their lengths."""
    search = open_search(rows.X, job.metric, job.n_threads, job.client, approximation=approximation)
    points, floors = rows.numbers, np.zeros(search.n)
    k = min(FEWEST_LISTED, len(points) - 1)
    known, bounds = listed_edges(points, *search.nearest_values(k, points, points), floors)
    edges = span(search, points, np.arange(search.n, dtype=np.int32), known, bounds, floors)
    del known
    search.become_exact()
    n_exact, n_redone = 0, _EXACT_MERGES + _EXACT_MERGES // 4
    while approximation.was_used and n_exact < min(_EXACT_MERGES, len(edges)):
        kept, longest = np.split(edges[np.argsort(edges["value"], kind="stable")], [-n_redone])
        top = _joining(search, points, kept, longest)
        n_exact = int(np.count_nonzero(top["value"] >= kept["value"].max(initial=0)))
        edges, n_redone = np.concatenate([kept, top]), 4 * n_redone
    approximation.n_exact_merges = n_exact
    pairs = np.column_stack([edges["stamp"], edges["slot"]]).astype(np.int64)
    return pairs, search.as_distances(edges["value"].copy())


def _joining(search: Search, points: Int64s, kept: Entries, known: Entries) -> Entries:
    """The shortest edges that join the parts which the `kept` ones leave."""
    groups = linked_groups(kept["stamp"], kept["slot"], search.n)
    parts = np.unique(groups, return_index=True)[1].astype(np.int32)[groups]
    bounds = np.full(search.n, np.inf)
    bounds[points] = 0
    return span(search, points, parts, known, bounds, np.zeros(search.n))

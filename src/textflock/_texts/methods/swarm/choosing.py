"""Choosing the number of clusters."""

from dataclasses import replace
from functools import cache

import numpy as np

from textflock._core.execution.progress import progress
from textflock._texts.methods.swarm.search import Search

_STEP = 1.35
_ROWS_A_CLUSTER, _LEAST_SAMPLE = 30, 6000


def merit(objective: float, k: int, n: int) -> float:
    """The objective, discounted for many clusters and for small ones. It is an empirical rule.

    On texts the silhouette keeps rising until clusters are single stories. The discount fades as
    it nears 1, so that clear structure is taken at face value.
    """
    return float(max(objective, 0) * (k**-0.2 * (1 - k / n) ** 6) ** (1 - objective))


def choose_k(search: Search, max_clusters: int) -> tuple[int, dict[int, float]]:
    """The best k (1 if none has any merit), and the merit of each k that a small swarm tried.

    It tries a geometric series, then halves the gaps on either side of the best down to 5%.
    """
    n = len(search.space)
    most = min(max_clusters, n - 1)
    if most < 2:
        return 1, {}
    scout = replace(
        search, n_particles=min(search.n_particles, 4), n_cycles=min(search.n_cycles, 3)
    )
    scout = scout.sampled(max(_LEAST_SAMPLE, _ROWS_A_CLUSTER * most))
    groups = cache(scout.groups_for)
    curve: dict[int, float] = {}
    wanted = sorted(
        {round(k) for k in np.geomspace(2, most, 2 + int(np.log(most) / np.log(_STEP)))}
    )
    with progress("Choosing k", len(wanted) + 6) as advance:
        while wanted:
            for k in wanted:
                # Values of k up to the same multiple of 50 share their sub-groups.
                shared = groups(min(most, -(-k // 50) * 50))
                curve[k] = merit(scout.run(shared, k, 1, advance)[0].objective, k, n)
            tried = sorted(curve)
            best = max(tried, key=curve.__getitem__)
            place = tried.index(best)
            beside = tried[max(0, place - 1) : place + 2]
            wanted = [(k + best) // 2 for k in beside if abs(k - best) > max(1, best // 20)]
    return best if curve[best] else 1, dict(sorted(curve.items()))

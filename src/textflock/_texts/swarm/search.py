"""The search for k clusters, level by level: sub-groups, finer sub-groups, single rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from textflock._kernels.arrays import Labels
from textflock._texts.swarm.flight import fly, seeded_start, tree_starts
from textflock._texts.swarm.groups import Groups, find_groups
from textflock._texts.swarm.refining import Solution, refined, scored
from textflock._texts.swarm.space import Space
from textflock._validation.memory import require_memory

N_LEVELS = 2
MOST_PASSES = 30
_FINALISTS = 4


@dataclass(frozen=True)
class Search:
    space: Space
    n_particles: int
    n_cycles: int
    n_groups: int | None
    min_cluster_size: int | None
    rng: np.random.Generator

    def least_size(self, k: int) -> float:
        return self.min_cluster_size or max(2, len(self.space) / (10 * k))

    def sampled(self, size: int) -> "Search":
        """The same search over at most `size` random rows."""
        n = len(self.space)
        if n <= size or self.space.precomputed:
            return self
        rows = self.space.rows[np.sort(self.rng.choice(n, size, replace=False))]
        least = self.min_cluster_size and math.ceil(self.min_cluster_size * size / n)
        return replace(self, space=replace(self.space, rows=rows), min_cluster_size=least)

    def groups_for(self, k: int) -> Groups:
        wanted = self.n_groups or max(300, min(6 * k, 3000))
        count = min(len(self.space), max(wanted, 2 * k))
        require_memory(48 * count * (count + self.n_particles * k), f"a swarm for {k:,} clusters")
        return Groups.of(self.space, find_groups(self.space, count, k, self.rng))

    def run(
        self, groups: Groups, k: int, n_levels: int, advance: Callable[[int], None]
    ) -> tuple[Solution, list[float]]:
        """The best solution, and the best objective so far after each level."""
        space, least_size = self.space, self.least_size(k)
        starts = tree_starts(groups, k)[: self.n_particles]
        found: list[Solution] = []
        for level in range(n_levels):
            while len(starts) < self.n_particles:
                starts.append(seeded_start(groups, k, self.rng))
            ends = fly(groups, starts, k, least_size, self.n_cycles, self.rng, space.n_threads)
            positions = [position[groups.of_row] for position in ends]
            found.append(best_of([*found, self._best_in_rows(positions[:_FINALISTS], k)]))
            if level + 1 < n_levels:
                groups = groups.split_by(space, found[-1].labels)
                starts = [groups.labels_from(rows) for rows in (found[-1].labels, *positions[1:])]
            advance(1)
        return found[-1], [solution.objective for solution in found]

    def _best_in_rows(self, finalists: list[Labels], k: int) -> Solution:
        """Sub-groups blur the objective, so the best few positions are judged again by rows."""
        space, least_size = self.space, self.least_size(k)
        tried = [
            refined(space, scored(space, rows, k, least_size), least_size, 2) for rows in finalists
        ]
        return refined(space, best_of(tried), least_size, MOST_PASSES)


def best_of(solutions: list[Solution]) -> Solution:
    return max(solutions, key=lambda solution: solution.objective)

"""The search for k clusters, level by level: sub-groups, finer sub-groups, single rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from textflock._core.checks.ram import require_ram
from textflock._kernels.arrays import Labels
from textflock._kernels.swarm import unevenness
from textflock._texts.methods.swarm.flight import fly, seeded_start, tree_starts
from textflock._texts.methods.swarm.groups import Groups, find_groups
from textflock._texts.methods.swarm.refining import Aim, Solution, refined, scored
from textflock._texts.methods.swarm.space import Space

N_LEVELS = 2
MOST_PASSES = 30
_FINALISTS = 4
# The balance that suits clusters of this unevenness, once there are many. The sizes of a few say
# little, and a few are seldom close.
_UNEVENNESS, _BALANCE = (0.3, 0.36, 0.45), (0.6, 0, -0.06)
_FEW_AND_MANY = 20, 40


@dataclass(frozen=True)
class Search:
    space: Space
    n_particles: int
    n_cycles: int
    n_groups: int | None
    min_cluster_size: int | None
    balance: float | None  # None lets the first level decide
    rng: np.random.Generator

    def aim(self, k: int, balance: float) -> Aim:
        """Where sizes are very uneven, small clusters are more likely to be real."""
        usual = len(self.space) / ((30 if balance < 0 else 10) * k)
        return Aim(self.min_cluster_size or max(2, usual), balance)

    def sampled(self, size: int) -> "Search":
        """The same search over at most `size` random rows."""
        n = len(self.space)
        if n <= size or self.space.precomputed:
            return self
        space = self.space.of(np.sort(self.rng.choice(n, size, replace=False)))
        least = self.min_cluster_size and math.ceil(self.min_cluster_size * size / n)
        return replace(self, space=space, min_cluster_size=least)

    def groups_for(self, k: int) -> Groups:
        wanted = self.n_groups or max(300, min(6 * k, 3000))
        count = min(len(self.space), max(wanted, 2 * k))
        require_ram(48 * count * (count + self.n_particles * k), f"a swarm for {k:,} clusters")
        return Groups.of(self.space, find_groups(self.space, count, k, self.rng))

    def run(
        self, groups: Groups, k: int, n_levels: int, advance: Callable[[int], None]
    ) -> tuple[Solution, list[float]]:
        """The best solution, and the best objective so far after each level."""
        aim, trees = self.aim(k, self.balance or 0), tree_starts(groups, k)[: self.n_particles]
        positions = self._flown(groups, trees, k, aim)
        if self.balance is None:
            aim = self.aim(k, _balance_for(positions[0]))
            if aim.balance > 0:
                positions = self._flown(groups, trees[1:], k, aim)
        found = [self._best_in_rows(positions, k, aim)]
        advance(1)
        for _ in range(n_levels - 1):
            groups = groups.split_by(self.space, found[-1].labels)
            starts = [groups.labels_from(rows) for rows in (found[-1].labels, *positions[1:])]
            positions = self._flown(groups, starts, k, aim)
            found.append(best_of([*found, self._best_in_rows(positions, k, aim)]))
            advance(1)
        return found[-1], [solution.objective for solution in found]

    def _flown(self, groups: Groups, starts: list[Labels], k: int, aim: Aim) -> list[Labels]:
        """The particles' distinct last positions, as labels of rows, the best first."""
        seeded = [seeded_start(groups, k, self.rng) for _ in range(len(starts), self.n_particles)]
        ends = fly(groups, starts + seeded, k, aim, self.n_cycles, self.rng, self.space.n_threads)
        return [position[groups.of_row] for position in ends]

    def _best_in_rows(self, positions: list[Labels], k: int, aim: Aim) -> Solution:
        """Sub-groups blur the objective, so the best few positions are judged again by rows."""
        space = self.space
        tried = [scored(space, rows, k, aim) for rows in positions[:_FINALISTS]]
        return refined(space, best_of([refined(space, one, 2) for one in tried]), MOST_PASSES)


def _balance_for(labels: Labels) -> float:
    """Among sizes that are fairly even anyway, a large cluster is likely a merger of close ones.

    Among very uneven sizes, it is more likely that a large one has been cut in two.
    """
    sizes = np.bincount(labels).astype(np.float64)
    balance = np.interp(unevenness(sizes), _UNEVENNESS, _BALANCE)
    return float(balance * np.interp(len(sizes), _FEW_AND_MANY, (0, 1)))


def best_of(solutions: list[Solution]) -> Solution:
    return max(solutions, key=lambda solution: solution.objective)

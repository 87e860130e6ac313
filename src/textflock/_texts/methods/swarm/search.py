"""The search for k clusters, level by level: sub-groups, finer sub-groups, single rows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from textflock._core.checks.ram import require_ram
from textflock._core.execution.progress import progress
from textflock._kernels.arrays import Labels, labels_by_group
from textflock._kernels.swarm import unevenness
from textflock._texts.methods.groups import Groups, find_groups
from textflock._texts.methods.space import Space
from textflock._texts.methods.swarm.flight import draw_start, fly, tree_starts
from textflock._texts.methods.swarm.refining import Penalties, Solution, refine, score_labels

_MOST_PASSES = 30
_FINALISTS = 4
# Degrees of unevenness, and the balance that suits each: for many clusters, and for some in a small
# corpus. The second is in mean silhouettes, since a fixed cost would outweigh faint clusters.
_FOR_MANY = (0.3, 0.36, 0.45), (0.6, 0, -0.06)
_FOR_SOME = (0.1, 0.15, 0.25), (1.5, 0, -0.35)
_FEW, _SOME_AND_MANY = 7, (20, 40)  # clusters
_SMALL_AND_LARGE = 2000, 4000  # rows
_WORTH_A_FLIGHT = 0.01  # a lower cost of uneven sizes is left to the next level


@dataclass(frozen=True)
class Search:
    space: Space
    n_particles: int
    n_cycles: int
    n_groups: int | None
    min_cluster_size: int | None
    balance: float | None  # None lets the first level decide
    rng: np.random.Generator

    def penalties(self, k: int, balance: float) -> Penalties:
        """Where sizes are very uneven, small clusters are more likely to be real."""
        usual = len(self.space) / ((30 if balance < 0 else 10) * k)
        return Penalties(self.min_cluster_size or max(2, usual), balance)

    def sample(self, size: int) -> "Search":
        """The same search over at most `size` random rows."""
        n = len(self.space)
        if n <= size or self.space.precomputed:
            return self
        space = self.space.of(np.sort(self.rng.choice(n, size, replace=False)))
        least = self.min_cluster_size and math.ceil(self.min_cluster_size * size / n)
        return replace(self, space=space, min_cluster_size=least)

    def _groups_for(self, k: int) -> Groups:
        wanted = self.n_groups or max(300, min(6 * k, 3000))
        count = min(len(self.space), max(wanted, 2 * k))
        require_ram(48 * count * (count + self.n_particles * k), f"a swarm for {k:,} clusters")
        return Groups.of(self.space, find_groups(self.space, count, k, self.rng))

    def run(self, k: int) -> tuple[Solution, list[float]]:
        """The best solution, and the best objective so far after each level."""
        with progress("Swarming", 2) as advance:
            groups = self._groups_for(k)
            penalties, trees = (
                self.penalties(k, self.balance or 0),
                tree_starts(groups, k)[: self.n_particles],
            )
            positions = self._fly(groups, trees, k, penalties)
            if self.balance is None:
                penalties = self.penalties(k, self._balance_for(positions[0], k))
                if penalties.balance * _unevenness(positions[0]) > _WORTH_A_FLIGHT:
                    positions = self._fly(groups, trees[1:], k, penalties)
            first = self._best_in_rows(positions, k, penalties)
            advance(1)
            groups = groups.split_by(self.space, first.labels)
            starts = [labels_by_group(groups.of_row, x) for x in (first.labels, *positions[1:])]
            positions = self._fly(groups, starts, k, penalties)
            best = best_of([first, self._best_in_rows(positions, k, penalties)])
            advance(1)
        return best, [first.objective, best.objective]

    def _fly(
        self, groups: Groups, starts: list[Labels], k: int, penalties: Penalties
    ) -> list[Labels]:
        """The particles' distinct last positions, as labels of rows, the best first."""
        seeded = [draw_start(groups, k, self.rng) for _ in range(len(starts), self.n_particles)]
        ends = fly(
            groups, starts + seeded, k, penalties, self.n_cycles, self.rng, self.space.n_threads
        )
        return [position[groups.of_row] for position in ends]

    def _best_in_rows(self, positions: list[Labels], k: int, penalties: Penalties) -> Solution:
        """Sub-groups blur the objective, so the best few positions are judged again by rows."""
        space = self.space
        tried = [score_labels(space, rows, k, penalties) for rows in positions[:_FINALISTS]]
        return refine(space, best_of([refine(space, one, 2) for one in tried]), _MOST_PASSES)

    def _balance_for(self, labels: Labels, k: int) -> float:
        """Among fairly even sizes, a large cluster is likely a merger of close ones.

        Among very uneven sizes, it is more likely that a large one has been cut in two. The sizes
        of a few clusters say little, and those of some count only while rows are scarce.
        """
        uneven, many = _unevenness(labels), np.interp(k, _SOME_AND_MANY, (0, 1))
        balance = many * np.interp(uneven, *_FOR_MANY)
        if k > _FEW and (some := np.interp(len(labels), _SMALL_AND_LARGE, (1 - many, 0))):
            silhouette = score_labels(self.space, labels, k, Penalties()).silhouettes.mean()
            balance += some * max(0, silhouette) * np.interp(uneven, *_FOR_SOME)
        return float(balance)


def _unevenness(labels: Labels) -> float:
    return unevenness(np.bincount(labels).astype(np.float64))


def best_of(solutions: list[Solution]) -> Solution:
    return max(solutions, key=lambda solution: solution.objective)

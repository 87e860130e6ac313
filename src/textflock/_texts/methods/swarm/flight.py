"""The swarm's search over sub-groups."""

import numpy as np

from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels.arrays import Labels
from textflock._kernels.matching import match_rows
from textflock._kernels.swarm import Particle
from textflock._texts.methods.groups import Groups
from textflock._texts.methods.swarm.refining import Penalties
from textflock._vectors.linkage.cuts import cut
from textflock._vectors.linkage.matrix import linkage

_MOVES_A_CALL = 32
# The swarm lands when this many cycles have raised its best objective by less than this.
_PATIENCE, _LEAST_PROGRESS = 3, 2e-4


def align(teacher: Labels, pupil: Labels, groups: Groups, k: int) -> Labels:
    """The teacher's clusters, renamed to share as many rows as possible with the pupil's."""
    shared = np.bincount(teacher * k + pupil, groups.weights, k * k).reshape(k, k)
    return match_rows(np.asarray(shared, np.float64))[teacher]


def tree_starts(groups: Groups, k: int) -> list[Labels]:
    """Average linkage allows clusters of very different sizes; Ward's prefers even ones."""
    lengths, above = groups.gram.diagonal(), ~np.tri(len(groups.gram), dtype=bool)
    apart = np.maximum(1 - groups.gram[above], 0)
    squares = np.maximum((lengths + lengths[:, None] - 2 * groups.gram)[above], 0)
    trees = linkage(apart, "average", n_jobs=1), linkage(np.sqrt(squares), "ward", n_jobs=1)
    return [cut(tree, k) for tree in trees]


def draw_start(groups: Groups, k: int, rng: np.random.Generator) -> Labels:
    """Each sub-group joins the nearest of k seeds, drawn as greedy k-means++ draws them."""
    gram, weights = groups.gram, groups.weights
    lengths = gram.diagonal()
    gaps, labels = np.full(len(gram), 4, np.float32), np.zeros(len(gram), np.int64)
    for cluster, draws in enumerate(rng.random((k, 3))):
        odds = np.cumsum(weights * gaps)
        seeds = np.searchsorted(odds, draws * odds[-1])
        to_seeds = np.clip(lengths + lengths[seeds, None] - 2 * gram[seeds], 0, gaps)
        best = to_seeds[(to_seeds @ weights).argmin()]
        labels[best < gaps] = cluster
        gaps = best
    return labels


def fly(
    groups: Groups,
    starts: list[Labels],
    k: int,
    penalties: Penalties,
    n_cycles: int,
    rng: np.random.Generator,
    n_threads: int,
) -> list[Labels]:
    """The particles' distinct last positions, the best first.

    In a cycle, each particle learns from the better of its two neighbours on a ring, and mutates.
    A ring spreads news slowly, which keeps the particles apart for longer than one gbest would.
    """
    seeds = rng.integers(2**63, size=len(starts)).tolist()
    particles = run_tasks(
        lambda i: Particle(
            groups.gram,
            groups.weights,
            starts[i],
            k,
            penalties.least_size,
            penalties.balance,
            seeds[i],
        ),
        range(len(starts)),
        n_threads,
    )
    n_moves = 2 + k // 4

    def step(lesson: tuple[Particle, Labels]) -> None:
        particle, teacher = lesson
        teacher = align(teacher, particle.position(), groups, k)
        for start, stop in spans(n_moves, _MOVES_A_CALL):
            stop_if_cancelled()
            particle.learn(teacher, stop - start)
            particle.mutate(stop - start)

    history = []
    for _ in range(n_cycles):
        neighbours = zip(particles[-1:] + particles, particles[1:] + particles[:1], strict=False)
        teachers = [max(pair, key=lambda p: p.score).position() for pair in neighbours]
        run_tasks(step, list(zip(particles, teachers, strict=True)), n_threads)
        history.append(max(particle.score for particle in particles))
        if len(history) > _PATIENCE and history[-1] - history[-1 - _PATIENCE] < _LEAST_PROGRESS:
            break
    by_score = {round(particle.score, 9): particle for particle in particles}
    return [by_score[score].position() for score in sorted(by_score, reverse=True)]

"""Which numbers of topics are worth reading."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arguments import Seed
from textflock._core.execution.blas import serial_blas
from textflock._kernels.arrays import Floats, Labels
from textflock._texts.methods.levels.leaves import find_leaves, leaf_count
from textflock._texts.methods.levels.tree import LeafTree, grow_tree
from textflock._texts.methods.numbering import draw_seed
from textflock._texts.methods.space import Rivals, Space
from textflock._texts.methods.swarm.refining import RowScores
from textflock._vectors.multiplying import times
from textflock._vectors.neighbours.searches import open_search
from textflock._vectors.pairwise.rows import dense, membership, unit_rows

MOST_LEVELS, USUAL_MOST = 6, 200
_SAMPLE, _SAMPLE_A_TOPIC, _QUERIES, _NEIGHBOURS = 6000, 30, 1500, 5
_LEAVES_A_TOPIC = 2.5  # at the most topics that may be chosen
_EMBEDDED = 118  # dimensions for precomputed distances
_STEP = 1.07  # between the numbers that are tried
# Other levels come one from each of these bands, as multiples or fractions of the default.
_BANDS = (1.2, 2.2, 5, 15, np.inf)


@dataclass(frozen=True)
class Limits:
    """The most topics on a level, and the fewest texts in a topic."""

    most: int = USUAL_MOST
    least: int = 1


def trace_merits(
    space: Space, copies: NDArray[Any], limits: Limits, random_state: Seed
) -> dict[int, float]:
    """The merit of each k, from a tree of a sample. Each row stands for so many `copies`."""
    if len(space) < 3:
        return {}
    rng = np.random.default_rng(draw_seed(random_state))
    rows = _sample(len(space), limits.most, rng)
    sample = _embed(space, rows) if space.precomputed else space.of(rows)
    copies = copies[rows] * copies.sum() / copies[rows].sum()
    everyone = np.ones(len(rows), bool)
    n_leaves = leaf_count(limits.most, _LEAVES_A_TOPIC)
    leaves = find_leaves(sample, everyone, everyone, n_leaves, rng).of_text
    n_texts = np.bincount(leaves, copies).round().astype(np.int64)
    tree = grow_tree(sample, leaves, n_texts, least=limits.least)
    return merits(sample, leaves, n_texts, tree, limits, rng)


def _embed(space: Space, rows: Labels) -> Space:
    """Classical scaling. Cosine distances give back their vectors, centred as latent ones are."""
    from sklearn.preprocessing import KernelCenterer
    from sklearn.utils.extmath import randomized_svd

    centred = KernelCenterer().fit_transform(space.rows[np.ix_(rows, rows)])
    with serial_blas():  # again, for the BLAS that those imports may have loaded
        left, values, right = randomized_svd(centred, min(len(rows), _EMBEDDED), random_state=0)
    is_real = (left * right.T).sum(axis=0) > 0  # a negative eigenvalue has no direction
    return Space.of_vectors(unit_rows(left * np.sqrt(values * is_real)), space.n_threads)


def merits(
    space: Space,
    leaves: Labels,
    n_texts: Labels,
    tree: LeafTree,
    limits: Limits,
    rng: np.random.Generator,
) -> dict[int, float]:
    """Q S^¼ exp(2S) (1 - k/n)³ k^-a for the cuts within the limits. It is empirical.

    The silhouette S finds narrow topics, and the modularity Q of the graph of nearest neighbours
    finds broad ones. Where S is still rising at the finest cuts, the texts have no natural narrow
    topics, so a is the greater the more it rises there.
    """
    n = len(space)
    most = min(max(limits.most, USUAL_MOST), len(n_texts), max(2, n // 3), n - 1)
    if most < 2:
        return {}
    ks = np.unique(np.geomspace(2, most, 2 + int(np.log(most) / np.log(_STEP))).round()).astype(int)
    cuts, rows = tree.cuts(ks.tolist()), _sample(n, most, rng)
    judge = _Judge(space.of(rows), leaves[rows], len(n_texts))
    scores, modularities = np.maximum([judge(cut) for cut in cuts], 0).T
    values = modularities * scores**0.25 * np.exp(2 * scores) * (1 - ks / n) ** 3
    values *= ks ** -(0.11 + 0.6 * _late_rise(ks, scores, min(USUAL_MOST, n / 6)))
    return {
        k: value
        for k, value, cut in zip(ks.tolist(), values.tolist(), cuts, strict=True)
        if k <= limits.most and np.bincount(cut, n_texts).min() >= limits.least
    }


def _late_rise(ks: Labels, silhouettes: Floats, end: float) -> float:
    """The power of k at which the silhouette grows, over the last two doublings up to `end`."""
    late = (ks >= end / 4) & (ks <= end)
    if late.sum() < 3:
        return 0
    slope = np.polyfit(np.log(ks[late]), np.log(np.maximum(silhouettes[late], 1e-3)), 1)[0]
    return float(np.clip(slope, -0.1, 0.4))


def best_k(curve: dict[int, float]) -> int:
    return max(curve, key=curve.__getitem__) if any(curve.values()) else 1


def levels_around(k: int, curve: dict[int, float]) -> list[int]:
    found = [k]
    for near, far in pairwise(_BANDS):
        for sign in (-1, 1):
            band = {j: merit for j, merit in curve.items() if near <= (j / k) ** sign < far}
            # The last level from this side may lie at the very end of its band.
            band = {
                j: merit for j, merit in band.items() if all(_apart(j, other) for other in found)
            }
            if any(band.values()):
                found.append(best_k(band))
    return sorted(found[:MOST_LEVELS])


def with_level(k: int, levels: list[int]) -> list[int]:
    """If there is no room for k, it replaces the level nearest to it, but never the finest."""
    if k not in levels and len(levels) == MOST_LEVELS:
        nearest = min(levels[:-1], key=lambda level: abs(np.log(level / k)))
        levels = [level for level in levels if level != nearest]
    return sorted({k, *levels})


def _apart(j: int, k: int) -> bool:
    return max(j, k) >= _BANDS[0] * min(j, k)


def _sample(n: int, most: int, rng: np.random.Generator) -> Labels:
    return rng.permutation(n)[: max(_SAMPLE, _SAMPLE_A_TOPIC * min(most, 1000))]


class _Judge:
    """Gives a cut's silhouette and modularity, as the first rows of a random sample show them."""

    def __init__(self, space: Space, leaves: Labels, n_leaves: int) -> None:
        self.leaves, self.n_rows = leaves, np.bincount(leaves, minlength=n_leaves).astype(float)
        sums = space.sums(leaves, n_leaves)
        self.products = dense(sums @ sums.T)
        self.to_sums = np.hstack(space.map(sums.T, lambda _, block: block))
        count = min(_NEIGHBOURS, max(1, len(space) // 12))
        search, everyone = open_search(space.rows, "cosine", space.n_threads), np.arange(len(space))
        self.neighbours = search.nearest_values(count, everyone[:_QUERIES], everyone)[1]

    def __call__(self, cut: Labels) -> tuple[float, float]:
        k, n_queries = int(cut.max()) + 1, len(self.neighbours)
        summing = membership(cut, k, 1, np.float32).tocsr()
        to_sums, sizes = times(summing, self.to_sums), summing @ self.n_rows
        to_means = to_sums[:, :n_queries] / np.maximum(sizes, 1, dtype=np.float32)[:, None]
        scores = RowScores(cut[self.leaves[:n_queries]], sizes)
        scores.fill(slice(None), to_means)
        # Leaves have ragged borders, so each row first moves to its nearest centre.
        squares = ((times(summing, self.products)) * summing.toarray()).sum(axis=1)
        rivals, lengths = Rivals.for_rows(len(self.leaves)), np.sqrt(np.maximum(squares, 1e-9))
        rivals.fill(slice(None), to_sums / lengths[:, None])
        labels = rivals.places[0]
        within = np.mean(labels[self.neighbours] == labels[:n_queries, None])
        by_chance = np.sum((np.bincount(labels) / len(labels)) ** 2)
        return float(scores.silhouettes.mean()), float(within - by_chance)

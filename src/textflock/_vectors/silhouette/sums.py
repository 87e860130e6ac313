"""Labels as the kernels read them, and the two ways to total a point's distances by cluster."""

import warnings
from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.arrays import label_codes
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels import cluster_sums
from textflock._kernels.arrays import Floats, Labels
from textflock._vectors.pairwise.matrix import triangle_spans

Average = Literal["samples", "clusters"]
AVERAGES = get_args(Average)

# sums_of(start, stop) gives the sums of distances as [point - start, cluster].
SumsOf = Callable[[int, int], Floats]

COST_A_CALL = 1 << 22  # in distances read, which makes a few milliseconds
_SUMS_A_CALL = 1 << 17
_SUMS_IN_ALL = 1 << 24


class Clusters(NamedTuple):
    labels: Labels
    sizes: Floats

    @classmethod
    def of(cls, labels: Labels) -> "Clusters":
        sizes = np.bincount(labels)
        if not 1 < len(sizes) < len(labels):
            raise ValueError(
                f"Number of labels is {len(sizes)}. Valid values are 2 to n_samples - 1 (inclusive)"
            )
        return cls(labels, sizes.astype(np.float64))

    def new_sums(self, n_points: int) -> Floats:
        """Zeros for sums[cluster, point], each row an odd number of whole cache lines."""
        shape = len(self.sizes), 8 * (-(-n_points // 8) | 1)
        flat = np.zeros(shape[0] * shape[1] + 8)
        skipped = -flat.ctypes.data % 64 // 8
        return flat[skipped : skipped - 8].reshape(shape)

    def score(self, sums: Floats, start: int, stop: int) -> Floats:
        """Silhouettes from sums[cluster, point - start]; NaN where a sum is not finite."""
        scores = np.empty(stop - start)
        cluster_sums.score_points(sums, self.labels[start:stop], self.sizes, scores)
        return scores

    def score_in_blocks(
        self, sums_of: Callable[[int, int], Floats], most_points: float, n_threads: int
    ) -> Floats:
        """`sums_of(start, stop)` gives the whole sums of those points."""
        height = block_height(min(most_points, _SUMS_A_CALL / len(self.sizes)))
        parts = spans(len(self.labels), height)
        return np.concatenate(
            run_tasks(lambda part: self.score(sums_of(*part), *part), parts, n_threads)
        )

    def can_mirror(self, *, any_size: bool) -> bool:
        """Whether two sets of sums for all the points are small beside the distances."""
        n, k = len(self.labels), len(self.sizes)
        return n * k <= 1 << 18 or (32 * k <= n and (any_size or 2 * n * k <= _SUMS_IN_ALL))

    def score_by_mirroring(
        self, add_rows: Callable[[int, int, Floats], None], cost_a_pair: float, n_threads: int
    ) -> Floats:
        """`add_rows(start, stop, sums)` adds those rows of the upper triangle to both points' sums.

        The stripes do not depend on the number of threads, and so neither does the rounding.
        """
        n, k = len(self.labels), len(self.sizes)
        worthwhile = 1 + int(n * n * cost_a_pair) // (COST_A_CALL // 2)
        affordable = max(2, min(16, n // (64 * k), _SUMS_IN_ALL // (n * k)))
        height = max(64, block_height(COST_A_CALL / (n * cost_a_pair)))

        def add_stripe(stripe: tuple[int, int]) -> Floats:
            sums = self.new_sums(n)
            for start in range(*stripe, height):
                stop_if_cancelled()
                add_rows(start, min(start + height, stripe[1]), sums)
            return sums

        stripes = triangle_spans(n, max(1, min(worthwhile, affordable) & ~1))
        total, *others = run_tasks(add_stripe, stripes, n_threads)
        with np.errstate(over="ignore", invalid="ignore"):
            for sums in others:
                total += sums
        return self.score(total, 0, n)


def block_height(about: float) -> int:
    return 8 * max(1, int(about) // 8)


def as_labels(given: ArrayLike, n: int) -> Labels:
    labels = np.asarray(given)
    if labels.ndim == 2 and labels.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning

        warnings.warn("labels is a column, not a 1d array", DataConversionWarning, stacklevel=4)
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"labels should be a 1d array, not of shape {labels.shape}")
    if len(labels) != n:
        raise ValueError(f"inconsistent numbers of samples: {n} points and {len(labels)} labels")
    if labels.dtype.kind == "f" and not (finite := np.isfinite(labels)).all():
        raise ValueError(f"labels contains NaN or infinity, first at {finite.argmin()}")
    return label_codes(labels)

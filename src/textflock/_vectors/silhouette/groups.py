"""Points in groups, whose sums of distances to each group are scored a block at a time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels.arrays import Floats, Int64s, Labels

_SUMS_A_BLOCK = 1 << 23
_MOST_STRIPES = 64


class PointGroups(NamedTuple):
    """Points are counted here by their place in `order`, which has the largest group first."""

    order: Int64s
    sizes: Int64s
    labels: Labels  # by place
    score: Callable[[int, Floats], Any]  # of a start, and sums[group, place - start]

    def height(self, most: float) -> int:
        """The number of points whose sums are held at a time."""
        return block_height(min(most, _SUMS_A_BLOCK / len(self.sizes)))


def add_blocks(
    task: Callable[[int, int], Any], blocks: list[tuple[int, int]], n_threads: int
) -> Any:
    """The total of `task` over ranges of points, in an order that no thread count changes."""

    def add_stripe(stripe: tuple[int, int]) -> Any:
        total = 0
        for block in blocks[slice(*stripe)]:
            stop_if_cancelled()
            total += task(*block)
        return total

    if len(blocks) == 1:
        return task(*blocks[0])
    stripes = spans(len(blocks), 1 + len(blocks) // _MOST_STRIPES)
    return sum(run_tasks(add_stripe, stripes, n_threads))


def block_height(about: float) -> int:
    return 8 * max(1, int(about) // 8)


def new_sums(k: int, n_points: int) -> Floats:
    """Zeros for sums[cluster, point], each row an odd number of whole cache lines."""
    width = 8 * (-(-n_points // 8) | 1)
    flat = np.zeros(k * width + 8)
    skipped = -flat.ctypes.data % 64 // 8
    return flat[skipped : skipped - 8].reshape(k, width)

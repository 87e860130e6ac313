"""What Algorithm 1 asks of a distance."""

from abc import ABC, abstractmethod
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.execution.threads import run_tasks, spans
from textflock._kernels.arrays import Floats, Int64s


@runtime_checkable
class DomainDistance(Protocol):
    """A distance of your own, for `cluster_domains`. Clusters are numbered as the domains are."""

    def all_pairs(self) -> ArrayLike:
        """The symmetric matrix between the domains. It is called once, before any merge."""

    def merge(self, i: int, j: int) -> None:
        """Joins cluster j into cluster i, where i < j."""

    def distances_from(self, i: int, others: Int64s) -> ArrayLike:
        """The distances from cluster i, just merged, to each of the live clusters `others`."""


class Distance(ABC):
    """A distance of ours. Its first matrix comes row by row, so that it can be shared out.

    Row r runs from domain `ranking[r]` to the domains `ranking[:r]`, and takes about `seconds[r]`.
    The rows fill the lower triangle of `rows` below, and are what a checkpoint keeps.
    """

    def __init__(self, seconds: Floats, ranking: Int64s | None = None) -> None:
        self.seconds = seconds
        self.ranking = np.arange(len(seconds)) if ranking is None else ranking

    @abstractmethod
    def first_row(self, r: int) -> Floats: ...

    @abstractmethod
    def merge(self, i: int, j: int) -> None: ...

    @abstractmethod
    def distances_from(self, i: int, others: Int64s) -> Floats: ...

    def bounds_from(self, i: int, others: Int64s) -> Floats | None:
        """Lower bounds on `distances_from` the cluster just merged, if they are much quicker."""
        return None

    def first_rows(self, span: tuple[int, int]) -> list[Floats]:
        return [self.first_row(r) for r in range(*span)]

    def start_merging(self, rows: Floats, n_threads: int, *, queue: bool) -> None:
        """Fills the upper triangle with distances if `queue`: a resumed run has its own."""
        if queue:
            mirror(rows, n_threads)

    def first_matrix(self, rows: Floats, n_threads: int) -> Floats:
        """Turns `rows` into the square matrix of distances between the original domains."""
        return mirror(rows, n_threads)


def mirror(matrix: Floats, n_threads: int) -> Floats:
    """Overwrites the upper triangle with the lower."""

    def copy(span: tuple[int, int]) -> None:
        start, stop = span
        matrix[:start, start:stop] = matrix[start:stop, :start].T
        corner = matrix[start:stop, start:stop]
        np.copyto(corner, corner.T, where=~np.tri(stop - start, dtype=bool))

    run_tasks(copy, spans(len(matrix), 256), n_threads)
    return matrix

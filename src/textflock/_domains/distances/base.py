"""What Algorithm 1 asks of a distance."""

from abc import ABC, abstractmethod
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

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

    def first_rows(self, span: tuple[int, int]) -> list[Floats]:
        return [self.first_row(r) for r in range(*span)]

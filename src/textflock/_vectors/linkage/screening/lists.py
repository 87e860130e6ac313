"""Each cluster's nearest clusters. near_lists.pxd says what a list promises."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textflock._kernels.arrays import Floats, Int32s, Int64s

ENTRY = np.dtype([("value", np.float64), ("slot", np.int32), ("stamp", np.int32)])
ROOM = 32  # the most that key_loops.h allows


class NearLists(NamedTuple):
    entries: NDArray[Any]
    lengths: Int32s
    bounds: Floats

    @classmethod
    def empty(cls, n: int, room: int) -> "NearLists":
        return cls(np.empty((n, room), ENTRY), np.zeros(n, np.int32), np.full(n, np.inf))

    def clear(self, slots: Int64s) -> None:
        self.lengths[slots], self.bounds[slots] = 0, np.inf

    def of(self, slots: Int64s) -> "NearLists":
        return NearLists(self.entries[slots], self.lengths[slots], self.bounds[slots])

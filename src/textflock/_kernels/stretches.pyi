import numpy as np
from numpy.typing import NDArray

from textflock._kernels.arrays import Int64s, Singles

def choose_stretches(
    scores: Singles, costs: Singles, again: float, offsets: Int64s, kept: NDArray[np.uint8]
) -> None: ...
def find_keys(
    known: NDArray[np.uint64], starts: Int64s, shift: int, keys: NDArray[np.uint64], places: Int64s
) -> None: ...

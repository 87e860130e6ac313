import numpy as np
from numpy.typing import NDArray

from textflock._kernels.arrays import Bytes, Int32s, Int64s, Singles

def score(
    letters: Bytes,
    starts: Int64s,
    moves: NDArray[np.uint32],
    row_of_state: NDArray[np.uint32],
    feature_of_state: Int32s,
    weights: NDArray[np.uint16],
) -> tuple[Singles, Int64s]: ...

import numpy as np
from numpy.typing import NDArray

from textflock._kernels.arrays import Floats

def best_shifts(
    pairs: list[tuple[str, str]], change_cost: float
) -> tuple[NDArray[np.int8], Floats]: ...

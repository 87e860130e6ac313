from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from textflock._kernels.arrays import Int64s, Reals, SparseRows

_Words: TypeAlias = NDArray[np.uint64]

def hash_rows(X: Reals | SparseRows, start: int, stop: int, hashes: _Words) -> None: ...
def match_rows(
    X: Reals | SparseRows, start: int, stop: int, hashes: _Words, slots: _Words, firsts: Int64s
) -> None: ...

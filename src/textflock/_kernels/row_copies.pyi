from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from textflock._kernels.arrays import Int64s, Reals, SparseRows

_Words: TypeAlias = NDArray[np.uint64]

def hash_dense(X: Reals, start: int, stop: int, hashes: _Words) -> None: ...
def hash_sparse(X: SparseRows, start: int, stop: int, hashes: _Words) -> None: ...
def match_dense(
    X: Reals, start: int, stop: int, hashes: _Words, slots: _Words, firsts: Int64s
) -> None: ...
def match_sparse(
    X: SparseRows, start: int, stop: int, hashes: _Words, slots: _Words, firsts: Int64s
) -> None: ...

import numpy as np
from numpy.typing import NDArray

from textflock._kernels.arrays import Int32s, Int64s, Poll, Singles

def pair_bounds(router: object, firsts: Int64s, seconds: Int64s, bounds: Singles) -> None: ...
def mark_visits(
    router: object,
    reaches: Singles,
    homes: Int32s,
    top: int,
    first_cell: int,
    stop_cell: int,
    words: NDArray[np.uint64],
) -> None: ...
def pay_visits(
    cells: object,
    lists: object,
    limits: Singles,
    words: NDArray[np.uint64],
    top: int,
    first_cell: int,
    returned: object,
    exact: object,
    poll: Poll,
) -> int: ...

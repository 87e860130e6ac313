from collections.abc import Callable

from textflock._kernels.arrays import Bytes, Floats, Int64s

LISTED: int

def link(
    rows: object,
    distinct: Int64s,
    origin: Floats,
    weights: Floats,
    median: bool,
    values: Floats,
    nearest: Int64s,
    closeness: float,
    merges: Floats,
    crew: Bytes,
    poll: Callable[[int, int], None],
) -> None: ...

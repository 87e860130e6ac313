from textflock._kernels.arrays import Floats, Int64s, Reals

def scan_rows(
    values: Reals,
    offsets: Int64s,
    start: int,
    stop: int,
    neighbours: Int64s,
    distances: Floats,
    limit: float,
    pairs: Int64s,
    lengths: Floats,
) -> int: ...
def asymmetry(
    values: Reals, offsets: Int64s, start: int, stop: int
) -> tuple[float, int, int, float]: ...

from textflock._kernels.arrays import Floats, Int64s

def move_dense(source: object, pairs: Int64s, shares: Floats) -> None: ...
def move_sparse(
    starts: Int64s,
    indices: Int64s,
    values: Floats,
    shifts: Floats,
    squares: Floats,
    used: int,
    pairs: Int64s,
    shares: Floats,
) -> int: ...

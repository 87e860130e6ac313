from textflock._kernels.arrays import Floats, Int32s, Int64s

def move_dense(source: object, pairs: Int64s, shares: Floats, places: Int32s) -> None: ...
def average_groups(
    source: object, slots: Int64s, starts: Int64s, means: Floats, spreads: Floats
) -> None: ...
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

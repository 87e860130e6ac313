from textflock._kernels.arrays import Floats, Int64s

def condense(
    tree: Floats,
    fewest: int,
    homes: Int64s,
    exits: Floats,
    parents: Int64s,
    births: Floats,
    sizes: Int64s,
) -> int: ...

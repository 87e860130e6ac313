from textflock._kernels.arrays import Floats, Int64s

def fold_block(
    block: Floats,
    top: int,
    left: int,
    owners: Int64s,
    shares: Floats,
    mean: bool,
    out: Floats,
    offsets: Int64s,
) -> None: ...

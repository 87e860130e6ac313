from textflock._kernels.arrays import Floats, Int32s, Int64s

def scan(
    source: object,
    near_lists: object,
    queries: Int64s,
    targets: Int64s,
    tags: Int32s,
    origin: Floats,
) -> None: ...

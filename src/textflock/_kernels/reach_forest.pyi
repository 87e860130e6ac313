from textflock._kernels.arrays import Bytes, Floats, Int32s, Int64s

def list_edges(
    points: Int64s, others: Int64s, values: Floats, floors: Floats, edges: Bytes
) -> None: ...
def join_parts(
    known: Bytes, bounds: Floats, parts: Int32s, least: Floats, chosen: Bytes
) -> tuple[int, int]: ...
def list_ties(
    tree: Int64s,
    lengths: Floats,
    rising: Int64s,
    points: Int64s,
    others: Int64s,
    floors: Floats,
    ties: Int64s,
) -> int: ...

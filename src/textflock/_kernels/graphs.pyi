from textflock._kernels.arrays import Bytes, Floats, Int64s

TRIES: int

def follow_majority(
    starts: Int64s,
    neighbours: Int64s,
    weights: Floats,
    order: Int64s,
    labels: Int64s,
    sizes: Int64s,
    spare: int,
    stirred: Bytes,
) -> int: ...
def strongest_pulls(
    starts: Int64s,
    neighbours: Int64s,
    weights: Floats,
    labels: Int64s,
    nodes: Int64s,
    shares: Floats,
    hosts: Int64s,
) -> None: ...
def diffuse(
    starts: Int64s, neighbours: Int64s, weights: Floats, values: Floats, n_steps: int
) -> None: ...
def improve_cut(
    starts: Int64s, neighbours: Int64s, weights: Floats, sides: Bytes, least_side: int
) -> float: ...
def contract(weights: Floats, n: int, stop: int) -> float: ...

from textflock._kernels.arrays import Int64s, Singles

def add_forces(
    points: Singles,
    tails: Int64s,
    heads: Int64s,
    weights: Singles,
    pulls: Singles,
    pushes: Singles,
    nearness: Singles,
) -> None: ...

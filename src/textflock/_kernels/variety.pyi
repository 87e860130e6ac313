from textflock._kernels.arrays import Int64s

def choose_varied(
    terms: Int64s, starts: Int64s, n_terms: int, count: int, rank_cost: float
) -> list[int]: ...

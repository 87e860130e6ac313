from textflock._kernels.arrays import Floats, Int64s, Singles, SparseRows

def mean_of_best(
    texts: SparseRows,
    postings: SparseRows,
    n_known: int,
    meanings: Singles | None,
    share_of_words: float,
    bounds: Int64s,
    selves: Int64s,
    out: Floats,
) -> None: ...

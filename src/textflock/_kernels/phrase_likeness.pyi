from textflock._kernels.arrays import Floats, SparseRows

def sum_products(
    holders: SparseRows, own_terms: SparseRows, texts: SparseRows, totals: Floats, out: Floats
) -> None: ...

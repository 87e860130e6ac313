from textflock._kernels.arrays import Int64s, Singles

STRIP: int

def add_gram_product(
    starts: Int64s, columns: Int64s, values: Singles, basis: Singles, image: Singles
) -> None: ...

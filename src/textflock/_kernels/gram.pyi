from textflock._kernels.arrays import Int32s, Int64s, Singles

STRIP: int

def add_gram_product(
    starts: Int64s, columns: Int64s, values: Singles, basis: Singles, image: Singles
) -> None: ...
def add_product(
    starts: Int32s | Int64s,
    indices: Int32s | Int64s,
    values: Singles,
    by_column: bool,
    dense: Singles,
    out: Singles,
) -> None: ...

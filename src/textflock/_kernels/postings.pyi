from textflock._kernels.arrays import Floats, Int32s, Int64s

DOT: int
CROSS: int
POOL: int

def invert(
    vectors: list[tuple[Int32s, Floats]], n_columns: int, width: int
) -> tuple[Int64s, Int64s, Int32s, Floats]: ...
def accumulate(
    operation: int,
    start: Int64s,
    stop: Int64s,
    row_at: Int32s,
    value_at: Floats,
    columns: Int32s,
    given: Floats,
    out: Floats,
    bonus: float = 0.0,
) -> None: ...
def replace_pair(
    start: Int64s,
    stop: Int64s,
    row_at: Int32s,
    value_at: Floats,
    i: int,
    j: int,
    columns: Int32s,
    given: Floats,
) -> None: ...
def add_bags(
    columns_a: Int32s, counts_a: Floats, columns_b: Int32s, counts_b: Floats
) -> tuple[Int32s, Floats]: ...

from textflock._kernels.arrays import Bytes, Floats, Int64s, Reals, SparseRows

def largest(raw: Bytes, size: int) -> float: ...
def pack(points: Reals, order: Int64s | None, origin: Floats, panels: Floats) -> None: ...
def fill_dense(
    panels: Floats,
    metric_name: str,
    top: int,
    left: int,
    right: int,
    upper: bool,
    values: Reals,
    offsets: Int64s,
) -> None: ...
def fill_sparse(
    rows: SparseRows,
    columns: SparseRows,
    norms: Floats,
    cityblock: bool,
    top: int,
    left: int,
    right: int,
    out: Floats,
    offsets: Int64s,
) -> None: ...

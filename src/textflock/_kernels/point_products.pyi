from textflock._kernels.arrays import Floats, Int64s, Reals

def centre(points: Reals, scales: Floats, rows: Int64s, origin: Floats, out: Floats) -> None: ...
def finish(
    points: Reals,
    scales: Floats,
    rows: Int64s,
    row_squares: Floats,
    columns: Int64s,
    column_squares: Floats,
    root: bool,
    block: Floats,
) -> None: ...

from textflock._kernels.arrays import Floats, Int64s, Reals

def fill_upper(
    panels: Floats,
    metric_name: str,
    argument: Floats,
    top: int,
    n: int,
    values: Reals,
    offsets: Int64s,
) -> None: ...

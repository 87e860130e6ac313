from collections.abc import Callable

from textflock._kernels.arrays import Floats, Int32s, Int64s, Reals, SparseRows

def read_edges(
    points: Reals,
    metric_name: str,
    near_lists: object,
    slots: Int64s,
    parts: Int32s,
    shortest: Floats,
) -> None: ...
def measure(points: Reals, metric_name: str, pairs: Int64s, out: Floats) -> None: ...
def span_sparse(
    by_row: SparseRows,
    by_feature: SparseRows,
    metric_name: str,
    rounding: float,
    merges: Floats,
    advance: Callable[[int], None],
) -> None: ...

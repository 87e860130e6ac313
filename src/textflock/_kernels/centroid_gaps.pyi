from textflock._kernels.arrays import Floats, Int64s, Reals, SparseRows

def fit_dense(
    points: Reals,
    scales: Floats,
    members: Int64s,
    member_starts: Int64s,
    anchors: Floats,
    shifts: Floats,
    variances: Floats,
    gaps: Floats,
) -> None: ...
def measure_dense(
    points: Floats, anchors: Floats, shifts: Floats, variances: Floats, means: Floats
) -> None: ...
def fit_sparse(
    rows: SparseRows,
    members: Int64s,
    member_starts: Int64s,
    entry_of: Int64s,
    starts: Int64s,
    features: Int64s,
    entries: Floats,
    variances: Floats,
    gaps: Floats,
) -> None: ...
def measure_sparse(
    rows: SparseRows,
    chosen: Int64s,
    by_feature: SparseRows,
    squares: Floats,
    starts: Int64s,
    features: Int64s,
    entries: Floats,
    variances: Floats,
    dense_row: Floats,
    means: Floats,
) -> None: ...

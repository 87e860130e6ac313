"""Observations, dense or sparse, as the kernels read them."""

from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arrays import is_sparse
from textflock._core.checks.ram import require_ram
from textflock._kernels import point_distances
from textflock._kernels.arrays import Csr, Floats, Int64s, SparseRows
from textflock._vectors.pairwise.matrix import convert_array, is_native

# These give SciPy's distances to the bit. The "expanded" ones are quicker Euclidean distances.
_Exact = Literal["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine"]
KernelMetric = Literal[_Exact, "expanded", "expanded32"]
EXACT_METRICS = get_args(_Exact)

MANY_FEATURES = 16  # from here, a dot product saves more than its check for cancellation costs
LARGEST_SQUARED = 1e140  # above this, sums of squares could overflow


def pack(
    points: NDArray[Any],
    metric: KernelMetric,
    *,
    centred: bool = False,
    order: Int64s | None = None,
) -> Floats:
    """Panels of eight points, in `order` if there is one, padded to whole 32s."""
    n, d = points.shape
    n_panels = 4 * -(-n // 32)
    require_ram(64 * n_panels * (d + 1), f"a working copy of {n:,} points")
    if not is_native(points):
        points = convert_array(points, np.float64)
    origin = np.zeros(d)
    if centred:
        # Subtraction is exact within a factor of 2, and a wider range has little offset to lose.
        low, high = points.min(axis=0).astype(float), points.max(axis=0).astype(float)
        origin = np.where(low >= high / 2, low, np.where(high <= low / 2, high, 0))
    panels = np.zeros((n_panels, d + 1, 8))
    point_distances.pack(points, order, origin, panels)
    if metric == "cosine":
        panels[:, d] = np.sqrt(panels[:, d])
    return panels


class SparsePoints(NamedTuple):
    rows: SparseRows
    columns: SparseRows
    squares: Floats

    @classmethod
    def of(cls, points: Csr) -> "SparsePoints":
        squares = np.asarray(points.power(2).sum(axis=1), np.float64).ravel()
        return cls(SparseRows.of(points), SparseRows.of(points.tocsc()), squares)

    def fill(
        self, top: int, left: int, right: int, upper: bool, block: Floats, offsets: Int64s
    ) -> None:
        """As `fill_dense`, for Euclidean distances. It fills the lower triangle too."""
        point_distances.fill_sparse(*self, top, left, right, block, offsets)


def is_plain_scale(largest: float) -> bool:
    """Whether squares of values up to this neither overflow nor vanish, without being scaled."""
    return 1e-100 < largest < LARGEST_SQUARED


def largest_magnitude(values: NDArray[Any]) -> float:
    """NaN or infinity if any value is."""
    if values.size < 1000 and values.dtype.kind == "f":  # a copy costs less than a second call
        return float(abs(values).max(initial=0))
    return max(float(values.max(initial=0)), -float(values.min(initial=0)))


def describe_non_finite(points: Any) -> str:
    """Names the first cell that is NaN or infinite, if there is one."""
    if is_sparse(points):
        cells = points.tocoo()
        bad = ~np.isfinite(cells.data)
        rows, columns, values = cells.row[bad], cells.col[bad], cells.data[bad]
    else:
        rows, columns = np.nonzero(~np.isfinite(points))
        values = points[rows[:1], columns[:1]]
    if not len(rows):
        return ""
    return f"row {rows[0]}, column {columns[0]} is {'NaN' if np.isnan(values[0]) else 'infinity'}"

"""Observations, dense or sparse, as the kernels read them."""

from typing import Any, Literal, NamedTuple, cast, get_args

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arrays import is_sparse
from textflock._core.checks.ram import require_ram
from textflock._core.execution.threads import run_tasks, spans
from textflock._kernels import point_distances
from textflock._kernels.arrays import Csr, Floats, Int64s, SparseRows
from textflock._vectors.pairwise.matrix import convert_array, is_native

# These give SciPy's distances to the bit. The "expanded" ones are quicker Euclidean distances.
_Plain = Literal["euclidean", "sqeuclidean", "cityblock", "chebyshev"]
_OfBits = Literal[
    "hamming", "jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"
]
_Other = Literal["cosine", "correlation", "canberra", "braycurtis"]
# "unequal" is Hamming's distance between rows that are not bits. Under "weighted" and
# "standardised", each row is followed by the weights or the variances of its features.
KernelMetric = Literal[
    _Plain, _OfBits, _Other, "unequal", "weighted", "standardised", "expanded", "expanded32"
]
PLAIN_METRICS, BIT_METRICS = get_args(_Plain), get_args(_OfBits)
EXACT_METRICS = (*PLAIN_METRICS, *BIT_METRICS, *get_args(_Other))

MANY_FEATURES = 16  # from here, a dot product saves more than its check for cancellation costs
LARGEST_SQUARED = 1e140  # above this, sums of squares could overflow
_BYTES_A_TASK = 1 << 27


def pack(
    points: NDArray[Any],
    metric: KernelMetric,
    *,
    centred: bool = False,
    order: Int64s | None = None,
) -> Floats:
    """Panels of eight points, in `order` if there is one, padded to whole 32s."""
    n, d = len(points), packed_width(points.shape[1], metric)
    n_panels = 4 * -(-n // 32)
    require_ram(64 * n_panels * (d + 1), f"a working copy of {n:,} points")
    if metric in BIT_METRICS:
        bits = points != (points.flat[0] if metric == "hamming" else 0)
        return _pack_bits(bits if order is None else bits.take(order, axis=0), n_panels, d)
    if metric == "correlation":
        points = less_own_means(points)
    if not is_native(points):
        points = convert_array(points, np.float64)
    origin = np.zeros(d)
    if centred:
        # Subtraction is exact within a factor of 2, and a wider range has little offset to lose.
        low, high = points.min(axis=0).astype(float), points.max(axis=0).astype(float)
        origin = np.where(low >= high / 2, low, np.where(high <= low / 2, high, 0))
    panels = np.zeros((n_panels, d + 1, 8))
    point_distances.pack(points, order, origin, panels)
    if metric in ("cosine", "correlation"):
        panels[:, d] = np.sqrt(panels[:, d])
    return panels


def packed_width(n_features: int, metric: KernelMetric) -> int:
    return 1 + -(-n_features // 64) if metric in BIT_METRICS else n_features


def _pack_bits(bits: NDArray[np.bool_], n_panels: int, d: int) -> Floats:
    """As bit_loops.h describes."""
    (n, n_bits), rows = bits.shape, np.zeros((8 * n_panels, d + 1))
    packed = np.packbits(bits, axis=1)
    rows.view(np.uint8)[:n, : packed.shape[1]] = packed
    rows[:, d - 1], rows[:n, d] = n_bits, np.bitwise_count(packed).sum(axis=1)
    return rows.view(np.uint64).reshape(n_panels, 8, d + 1).swapaxes(1, 2).copy().view(np.float64)


def less_own_means(points: NDArray[Any]) -> Floats:
    """A copy, whose cosines are the correlations, rounded as SciPy rounds them."""
    rows = cast(Floats, convert_array(points, np.float64))
    rows -= rows.mean(axis=1, keepdims=True)
    return rows


def dense_block(panels: Floats, metric: KernelMetric, rows: slice, columns: slice) -> Floats:
    """The distances between two ranges of packed points."""
    block = np.empty((rows.stop - rows.start, columns.stop - columns.start))
    offsets = np.arange(len(block), dtype=np.int64) * block.shape[1] - columns.start
    if block.size:
        bounds = rows.start, columns.start, columns.stop
        point_distances.fill_dense(panels, metric, *bounds, False, block.ravel(), offsets)
    return block


class SparsePoints(NamedTuple):
    rows: SparseRows
    columns: SparseRows
    norms: Floats
    cityblock: bool

    @classmethod
    def of(cls, points: Csr, cityblock: bool = False) -> "SparsePoints":
        """For Euclidean or cityblock distances between rows whose indices ascend."""
        rows, n = SparseRows.of(points), points.shape[0]
        terms = np.abs(rows.values) if cityblock else np.square(rows.values)
        norms = np.bincount(np.arange(n).repeat(np.diff(rows.starts)), terms, n).astype(np.float64)
        return cls(rows, SparseRows.of(points.tocsc()), norms, cityblock)

    def block(self, rows: slice, columns: slice, room: Floats | None = None) -> Floats:
        """As `dense_block`. `room` is flat, and at least as large."""
        shape = rows.stop - rows.start, columns.stop - columns.start
        block = np.empty(shape) if room is None else room[: shape[0] * shape[1]].reshape(shape)
        offsets = np.arange(len(block), dtype=np.int64) * block.shape[1] - columns.start
        bounds = rows.start, columns.start, columns.stop
        point_distances.fill_sparse(*self, *bounds, block.ravel(), offsets)
        return block


def is_plain_scale(largest: float) -> bool:
    """Whether squares of values up to this neither overflow nor vanish, without being scaled."""
    return 1e-100 < largest < LARGEST_SQUARED


def largest_magnitude(values: NDArray[Any]) -> float:
    """NaN or infinity if any value is."""
    is_plain = is_native(values) or (values.dtype == np.float16 and values.flags.aligned)
    if values.size and is_plain and values.flags.forc:
        raw, size = np.asarray(values).ravel("K").view(np.uint8), values.itemsize
        if len(raw) <= _BYTES_A_TASK:
            return point_distances.largest(raw, size)
        parts = [raw[start:stop] for start, stop in spans(len(raw), _BYTES_A_TASK)]
        return float(np.max(run_tasks(lambda part: point_distances.largest(part, size), parts, 1)))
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

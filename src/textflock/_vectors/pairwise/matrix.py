"""A user's square or condensed distances, as the kernels read them: in place if at all possible."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import DTypeLike, NDArray

from textflock._core.checks.ram import require_ram
from textflock._kernels.arrays import Int64s, Reals

STORED_TYPES = "dfeb"  # NumPy's letters, in the order of stored.h


@dataclass(frozen=True)
class DistanceMatrix:
    """Entry (i, j) is values[offsets[i] + j], with i and j swapped if `by_columns`."""

    values: Reals
    offsets: Int64s
    is_condensed: bool = False
    by_columns: bool = False

    @classmethod
    def of(cls, array: NDArray[Any], copy_as: DTypeLike = np.float64) -> "DistanceMatrix":
        """Copies only what is neither float32 nor float64, or is scattered in memory."""
        if array.ndim == 1:
            offsets = condensed_offsets(points_in_condensed(len(array)))
            if not (is_native(array) and array.flags.c_contiguous):
                array = convert_array(array, copy_as)
            return cls(array, offsets, is_condensed=True)
        require_square(array)
        if not is_native(array) or min(array.strides) != array.itemsize:
            array = convert_array(array, copy_as)
        if by_columns := array.strides[1] != array.itemsize:
            array = array.T
        n, step = len(array), array.strides[0] // array.itemsize
        values = as_strided(array, ((n - 1) * step + n,), (array.itemsize,), writeable=False)
        return cls(values, step * np.arange(n, dtype=np.int64), by_columns=by_columns)

    @classmethod
    def empty(cls, n: int, dtype: DTypeLike, advice: str = "") -> "DistanceMatrix":
        size = n * (n - 1) // 2
        require_ram(size * np.dtype(dtype).itemsize, f"a matrix of {n:,} points", advice)
        return cls(np.empty(size, dtype), condensed_offsets(n), is_condensed=True)

    @property
    def n(self) -> int:
        return len(self.offsets)

    def row(self, i: int, start: int = 0) -> Reals:
        """Stored row i from column `start` on. A condensed one starts at i + 1 or later."""
        return self.values[self.offsets[i] + start : self.offsets[i] + self.n]

    def between(self, i: Int64s, j: Int64s) -> Reals:
        """From the upper triangle as it is stored, for points that differ."""
        return np.asarray(self.values[self.offsets[np.minimum(i, j)] + np.maximum(i, j)])

    def diagonal(self) -> Reals:
        return np.asarray(self.values[self.offsets + np.arange(self.n)])

    def condensed(self, dtype: DTypeLike) -> "DistanceMatrix":
        """A copy of the upper triangle."""
        copy = DistanceMatrix.empty(self.n, dtype)
        for i in range(self.n - 1):
            upper = (
                self.values[self.offsets[i + 1 :] + i] if self.by_columns else self.row(i, i + 1)
            )
            copy.row(i, i + 1)[:] = upper
        return copy


def require_square(array: Any) -> None:
    if array.ndim != 2 or not array.shape[0] == array.shape[1] > 0:
        forms = "square or condensed" if isinstance(array, np.ndarray) else "square"
        raise ValueError(f"precomputed distances must be {forms}, not of shape {array.shape}")


def condensed_offsets(n: int) -> Int64s:
    i = np.arange(n, dtype=np.int64)
    return i * (2 * n - i - 3) // 2 - 1


def triangle_spans(n: int, count: int) -> list[tuple[int, int]]:
    """At most `count` ranges of rows, from multiples of 8, that share the upper triangle."""
    starts = {int(n * (1 - math.sqrt(1 - part / count))) & ~7 for part in range(count)}
    return list(pairwise([*sorted(starts), n]))


def is_native(array: NDArray[Any]) -> bool:
    # By its letter, since long double equals float64 on Windows and Apple's Arm.
    return array.dtype.char in "fd" and array.dtype.isnative and array.flags.aligned


def convert_array(array: NDArray[Any], dtype: DTypeLike) -> Reals:
    """A contiguous copy, if there is room for one."""
    target = np.dtype(dtype)
    require_ram(array.size * target.itemsize, f"a copy of the input as {target}")
    return np.array(array, target, order="C").view(target)


def contiguous_rows(array: NDArray[Any]) -> Reals:
    """The array itself, or else a copy in the narrower of the two floats that holds its values."""
    if is_native(array) and array.flags.c_contiguous:
        return array
    return convert_array(array, np.float32 if np.can_cast(array.dtype, np.float32) else np.float64)


def is_stored(array: NDArray[Any]) -> bool:
    """Whether the search for neighbours reads it where it lies."""
    flags = array.flags
    return (
        array.dtype.char in STORED_TYPES
        and array.dtype.isnative
        and flags.aligned
        and flags.c_contiguous
    )


def stored_rows(array: NDArray[Any]) -> NDArray[Any]:
    return array if is_stored(array) else contiguous_rows(array)


def points_in_condensed(size: int) -> int:
    n = (1 + math.isqrt(1 + 8 * size)) // 2
    if size == 0:
        raise ValueError("the distance matrix is empty: at least two points are needed")
    if n * (n - 1) // 2 != size:
        raise ValueError(
            f"a condensed matrix of n points holds n(n - 1)/2 distances, such as "
            f"{n * (n - 1) // 2} or {n * (n + 1) // 2}, but this one holds {size}"
        )
    return n

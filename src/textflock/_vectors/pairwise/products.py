"""Blocks of Euclidean distances between dense rows, by a matrix product that cannot cancel.

|x - y|^2 is |x|^2 + |y|^2 - 2 x.y, which loses digits when x and y are far nearer to each other
than to the origin. So each block moves the origin in among its rows, and the pairs that would
still lose two digits are measured directly.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textflock._kernels import point_products
from textflock._kernels.arrays import Floats, Int64s, Reals
from textflock._vectors.pairwise.matrix import contiguous_rows, is_native
from textflock._vectors.pairwise.rows import unit_rows

Chosen = slice | NDArray[np.integer[Any]]

_ORIGIN_SAMPLE = 9


class ProductRows(NamedTuple):
    """Point i is `points[i] * scales[i]`, rounded to float64."""

    points: Reals
    scales: Floats

    @classmethod
    def of(cls, X: NDArray[Any], *, unit: bool = False) -> "ProductRows":
        """Finite rows, read in place if they are float32 or float64 and each is contiguous.

        With `unit` they are scaled to length 1, and all-zero rows get a scale of 0. Without it,
        the caller sees to it that their squares neither overflow nor vanish.
        """
        points = np.asarray(X)
        if not is_native(points) or points.strides[1] != points.itemsize:
            points = contiguous_rows(points)
        return cls.on_sphere(points) if unit else cls(points, np.ones(len(points)))

    @classmethod
    def on_sphere(cls, points: NDArray[Any]) -> "ProductRows":
        """Of rows of any type, which stays. `distances` takes only float32 and float64."""
        squares = np.einsum("ij,ij->i", points, points, dtype=np.float64)
        extreme = (squares < 1e-280) | (squares > 1e280)
        if points[extreme].any():
            return cls(unit_rows(points), points.any(axis=1).astype(float))
        return cls(points, 1 / np.sqrt(np.where(extreme, np.inf, squares)))

    def distances(
        self, rows: Chosen, columns: Chosen, *, squared: bool = False, out: Floats | None = None
    ) -> Floats:
        """The block of distances, each to about 1e-13 of itself. Equal points are at exactly 0.

        Under `serial_blas`, the same choice of points always gives the same bits. Another choice,
        or the transposed one, may round differently. About 1,000 by 1,000 is quickest, and more so
        if the `rows` lie near each other. `out` is flat, with room for at least the block.
        """
        down, across = self._numbers(rows), self._numbers(columns)
        shape, size = (len(down), len(across)), len(down) * len(across)
        block = np.empty(shape) if out is None else out[:size].reshape(shape)
        if size:
            origin = self.middle(down)
            left, right = self.centre(down, origin), self.centre(across, origin)
            np.matmul(left, right.T, out=block)
            sides = down, np.vecdot(left, left), across, np.vecdot(right, right)
            point_products.finish(*self, *sides, not squared, block)
        return block

    def middle(self, rows: Int64s) -> Floats:
        """The median of a few of these points. Unlike a mean, it takes no notice of an outlier."""
        sample = rows[:: -(-len(rows) // _ORIGIN_SAMPLE)]
        ranked = np.sort(self.points[sample] * self.scales[sample, None], axis=0)
        return np.ascontiguousarray(ranked[len(sample) // 2])

    def centre(self, rows: Int64s, origin: Floats) -> Floats:
        """These points less `origin`. Trusts `rows` to be in range."""
        values = np.empty((len(rows), len(origin)))
        point_products.centre(*self, rows, origin, values)
        return values

    def _numbers(self, chosen: Chosen) -> Int64s:
        n = len(self.points)
        if isinstance(chosen, slice):
            return np.arange(*chosen.indices(n), dtype=np.int64)
        numbers = np.ascontiguousarray(chosen, np.int64)
        if len(numbers) and not 0 <= numbers.min() <= numbers.max() < n:
            raise IndexError(f"rows must be numbered from 0 to {n - 1}")
        return numbers

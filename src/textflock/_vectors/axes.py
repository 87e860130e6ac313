"""The leading singular vectors of a sparse matrix."""

import numpy as np

from textflock._core.checks.arguments import Seed, generator
from textflock._core.execution.threads import spans, stop_if_cancelled
from textflock._kernels.arrays import Floats, Singles
from textflock._kernels.gram import STRIP, add_gram_product
from textflock._vectors.multiplying import aligned_zeros
from textflock._vectors.pairwise.rows import Rows

_POWER_STEPS = 6  # with fewer, the luck of the start decides several points of accuracy
_ROWS_A_CALL = 1 << 16
_FAINTEST = 1e-5  # as a share of the first, a square below this is rounding noise


def principal_axes(matrix: Rows, count: int, seed: Seed = 0) -> tuple[Singles, Singles]:
    """Right singular vectors as columns, and their values as shares of the first. Approximate.

    This is subspace iteration on the columns' side alone, so no dense matrix has a row per text.
    """
    n, width = matrix.shape
    count = min(count, n, width)
    if not matrix.nnz:
        return np.zeros((width, 1), np.float32), np.zeros(1, np.float32)
    starts, columns = (np.asarray(part, np.int64) for part in (matrix.indptr, matrix.indices))
    values = np.asarray(matrix.data, np.float32)

    def gram_times(basis: Singles) -> Singles:
        image = np.empty(basis.shape, np.float32)
        for left, right in spans(basis.shape[1], STRIP):
            strip, sums = aligned_zeros(2 * width, STRIP).reshape(2, width, STRIP)
            strip[:, : right - left] = basis[:, left:right]
            for top, bottom in spans(n, _ROWS_A_CALL):
                stop_if_cancelled()
                add_gram_product(starts[top : bottom + 1], columns, values, strip, sums)
            image[:, left:right] = sums[:, : right - left]
        return image

    # Spare columns hasten convergence, and those that fill a strip cost little.
    shape = width, min(-(-(count + 10) // STRIP) * STRIP, width)
    basis = generator(seed).random(shape, np.float32) - np.float32(0.5)
    for _ in range(_POWER_STEPS):
        basis = _nearly_orthonormal(gram_times(basis))
    basis = _nearly_orthonormal(basis)
    squares, rotation = np.linalg.eigh((basis.T @ gram_times(basis)).astype(np.float64))
    squares, rotation = squares[::-1][:count], rotation[:, ::-1][:, :count]
    strengths = np.sqrt(np.where(squares > _FAINTEST * squares[0], squares / squares[0], 0))
    return basis @ rotation.astype(np.float32), strengths.astype(np.float32)


def _nearly_orthonormal(columns: Singles) -> Singles:
    """Cholesky's QR, in a fraction of Householder's time. The shift serves dependent columns."""
    products = (columns.T @ columns).astype(np.float64)
    products[np.diag_indices_from(products)] += 1e-6 * products.trace()
    inverse = _inverse_of_lower(np.asarray(np.linalg.cholesky(products), np.float64))
    return np.asarray(columns @ inverse.T.astype(np.float32))


def _inverse_of_lower(lower: Floats) -> Floats:
    """By halves. NumPy does not know that it is triangular, and scipy.linalg is slow to import."""
    if (half := len(lower) // 2) <= 16:
        return np.asarray(np.linalg.inv(lower), np.float64)
    inverse = np.zeros_like(lower)
    top = inverse[:half, :half] = _inverse_of_lower(lower[:half, :half])
    end = inverse[half:, half:] = _inverse_of_lower(lower[half:, half:])
    inverse[half:, :half] = -end @ lower[half:, :half] @ top
    return inverse

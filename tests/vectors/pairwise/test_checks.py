"""Everything that takes a matrix of distances finds the same faults, in the same words."""

import warnings

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import textflock

MATRIX = squareform(pdist(np.random.default_rng(0).random((12, 2))))
LABELS, STORED = np.arange(12) % 3, {"metric": "precomputed"}


class Own:
    def __init__(self, matrix):
        self.all_pairs, self.merge, self.distances_from = lambda: matrix, print, print


USES = {
    "estimator": textflock.KMajorClust(2, **STORED).fit,
    "measure": lambda X: textflock.metrics.dunn(X, LABELS, **STORED),
    "linkage": lambda X: textflock.linkage(X, **STORED),
    "silhouette": lambda X: textflock.silhouette_score(X, LABELS, **STORED),
    "own": lambda X: textflock.domain_distances({str(i): ["a"] for i in range(12)}, Own(X)),
}
# The cells to set, their value, the message, and the uses that docs/switching.md exempts.
FAULTS = [
    ([(2, 5), (5, 2)], -1, "Negative values in data: .* points [25] and [25] is -1", ["own"]),
    ([(2, 5), (5, 2)], np.inf, "inf", []),
    ([(4, 4)], 0.01, r"diagonal, such as 0.01 at \(4, 4\)", ["own"]),
    ([(5, 2)], 3, r"symmetric, but \(2, 5\) and \(5, 2\)", ["silhouette"]),
]


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(("cells", "value", "message", "exempt"), FAULTS)
def test_a_fault_is_named(use, cells, value, message, exempt):
    matrix = MATRIX.copy()
    matrix[*np.transpose(cells)] = value
    with warnings.catch_warnings(action="error"):
        if use in exempt:
            USES[use](matrix)
        else:
            with pytest.raises((ValueError, UserWarning), match=message):
                USES[use](matrix)


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_rounding_is_no_fault(use, scale):
    with warnings.catch_warnings(action="error"):
        USES[use](scale * MATRIX * (1 + 1e-6 * np.tri(12)))

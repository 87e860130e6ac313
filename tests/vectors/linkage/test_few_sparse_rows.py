import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage

from textflock import linkage_vector


@pytest.mark.parametrize(
    ("method", "metric"),
    [("average", "cosine"), ("complete", "cosine"), ("average", "sqeuclidean")]
    + [(method, "euclidean") for method in ("ward", "average", "complete")],
)
@pytest.mark.parametrize("scale", [1, 1e-120])
def test_few_sparse_rows_give_scipys_heights(method, metric, scale):
    rng = np.random.default_rng(0)
    X = rng.random((90, 40)) * (rng.random((90, 40)) < 0.4) * scale
    X[1] = X[0]
    found = linkage_vector(sparse.csr_array(X), method, metric)[:, 2]
    assert found[0] == 0
    np.testing.assert_allclose(found[1:], linkage(X, method, metric)[1:, 2], rtol=1e-10)


def test_near_copies_keep_their_digits():
    X = sparse.csr_array([[1, 0, 0], [1, 1e-9, 0], [0, 0, 1]])
    assert linkage_vector(X, "average", "cosine")[0, 2] == pytest.approx(5e-19, rel=1e-6, abs=0)

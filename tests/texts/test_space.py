"""The products and choices under the swarm, against plain NumPy and SciPy."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import silhouette_samples
from sklearn.preprocessing import normalize

from textflock import SilhouetteSwarm
from textflock._texts.methods.space import Space, averaging
from textflock._texts.methods.swarm.refining import Penalties, score_labels
from textflock._vectors.multiplying import times


def units(n, width, density, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.random((n, width)) * (rng.random((n, width)) < density)
    X[np.arange(n), rng.integers(min(width, 9), size=n)] += 1
    return normalize(X).astype(np.float32)


def spaces(X):
    """The same similarities, in each way that they can be held."""
    return {
        "dense": Space(X, False, 2),
        "sparse": Space(sparse.csr_array(X), False, 2),
        "new rows": Space(X @ X.T, True, 2),
        "fitted rows": Space(X @ X.T, True, 2, symmetric=True),
    }


@pytest.mark.parametrize("form", ["csr", "csc"])
@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("shape", [(1, 1), (7, 30), (40_000, 3), (3, 40_000)])
def test_sparse_times_dense_is_scipys(shape, index, form, simd):
    rng = np.random.default_rng(1)
    left = sparse.csr_array(rng.random(shape, np.float32) * (rng.random(shape) < 0.4))
    left = left.asformat(form)
    left.indices, left.indptr = left.indices.astype(index), left.indptr.astype(index)
    wide = rng.random((shape[1], 50), np.float32)
    for right in (wide, wide[:, 3:22], wide[::-1, ::2], np.asfortranarray(wide)):
        np.testing.assert_allclose(times(left, right), left @ right, rtol=1e-4)


def test_rivals_are_the_best_two_and_ties_go_to_the_lowest(simd):
    rng = np.random.default_rng(2)
    scores, offsets = rng.integers(5, size=(6000, 11)), rng.integers(2, size=11)
    places, values = Space(scores.astype(np.float32), False, 2).rivals(np.eye(11), offsets)
    order = np.argsort(offsets - scores, kind="stable")[:, :2]
    np.testing.assert_array_equal(places.T, order)
    np.testing.assert_array_equal(values.T, np.take_along_axis(scores - offsets, order, axis=1))


@pytest.mark.parametrize(("width", "density", "k"), [(37, 0.5, 5), (900, 0.001, 40)])
@pytest.mark.parametrize("kind", ["dense", "sparse", "new rows", "fitted rows"])
def test_each_kind_of_rows_is_scored_and_assigned_alike(kind, width, density, k, simd):
    X, labels = units(700, width, density), np.arange(700) % k
    space, plain = spaces(X)[kind], spaces(X)["dense"]
    found, expected = (score_labels(one, labels, k, Penalties(1, 0.1)) for one in (space, plain))
    exact = silhouette_samples(X, labels, metric="cosine")
    np.testing.assert_allclose(found.silhouettes, exact, atol=1e-5)
    assigned = found.assigner.assign(space)
    np.testing.assert_array_equal(assigned, found.assigner.assign(space, found.rivals))
    assert np.mean(assigned == expected.assigner.assign(plain)) > 0.99

    means, places = averaging(labels, k), found.rivals.places
    table = X @ (means @ X).T
    gaps = np.diff(np.take_along_axis(table, places.T, axis=1))[:, 0]
    np.testing.assert_allclose(space.gaps(space.centres(means), found.rivals), gaps, atol=1e-6)


def test_sparse_rows_keep_sparse_centres():
    fitted = SilhouetteSwarm(3, random_state=0).fit(sparse.csr_array(units(200, 40, 0.1)))
    assert sparse.issparse(fitted.centres_)


def test_every_instruction_set_gives_one_fit(simd, monkeypatch):
    X = units(900, 41, 0.3)
    found = SilhouetteSwarm(9, random_state=0).fit(X)
    monkeypatch.setenv("TEXTFLOCK_SIMD", "baseline")
    plain = SilhouetteSwarm(9, random_state=0).fit(X)
    assert found.objective_ == plain.objective_
    np.testing.assert_array_equal(found.labels_, plain.labels_)

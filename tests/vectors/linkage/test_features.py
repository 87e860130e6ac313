import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.utils.estimator_checks import check_estimator

from textflock import FeatureAgglomeration

X = np.random.default_rng(0).normal(size=(3000, 48))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"linkage": "average", "metric": "cosine"},
        {"linkage": "single", "pooling_func": np.median},
        {"connectivity": grid_to_graph(6, 8)},
        {"n_clusters": None, "distance_threshold": 78},
    ],
)
def test_it_is_scikit_learns(settings):
    settings = {"n_clusters": 7} | settings
    ours = pickle.loads(pickle.dumps(FeatureAgglomeration(**settings).fit(X)))
    theirs = sklearn.cluster.FeatureAgglomeration(**settings).fit(X)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_array_equal(ours.children_, theirs.children_)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())
    assert_allclose(pooled := ours.transform(X), theirs.transform(X), atol=1e-14)
    assert_allclose(ours.transform(sparse.csr_array(X)), pooled, atol=1e-14)
    for given in (pooled, pooled[0]):
        assert_array_equal(ours.inverse_transform(given), theirs.inverse_transform(given))


def test_sparse_columns_and_frames():
    expected = FeatureAgglomeration(5).fit_transform(X)
    assert_allclose(
        FeatureAgglomeration(5).fit_transform(sparse.csr_array(X)), expected, atol=1e-14
    )
    frame = FeatureAgglomeration(5).set_output(transform="pandas").fit_transform(pd.DataFrame(X))
    assert list(frame.columns) == [f"featureagglomeration{k}" for k in range(5)]


def test_errors_speak_of_columns():
    with pytest.raises(ValueError, match="column 1 is all zeros"):
        FeatureAgglomeration(metric="cosine", linkage="average").fit([[1, 0, 2], [3, 0, 1]])
    with pytest.raises(ValueError, match="row 0, column 1 is NaN"):
        FeatureAgglomeration().fit([[1, np.nan, 2], [3, 0, 1]])
    with pytest.raises(ValueError, match="each of the 2 clusters"):
        FeatureAgglomeration().fit(X).inverse_transform(X)


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
def test_a_stored_pickle_opens():
    stored = Path(__file__).parents[2] / "fixtures" / "feature-pickles-v1" / "estimator.pickle"
    assert pickle.loads(stored.read_bytes()).transform([[1, 3, 10]]).tolist() == [[2, 10]]


def test_scikit_learns_checks():
    check_estimator(FeatureAgglomeration(), on_skip=None)

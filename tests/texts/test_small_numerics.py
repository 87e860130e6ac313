"""What the commands do themselves to spare an import, against the libraries that they spare."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.manifold import TSNE, trustworthiness
from sklearn.metrics import normalized_mutual_info_score

from tests.processor import INSTRUCTION_SETS
from tests.texts.planted import classes, vectors_of
from textflock._kernels.matching import match_rows
from textflock._texts.agreement import measure_agreement
from textflock._texts.model.tsne import tsne


@pytest.mark.parametrize("n_values", [1, 2, 5, 10**6])
@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (7, 7), (9, 30), (60, 60)])
def test_a_matching_gains_as_much_as_scipys(shape, n_values):
    for gains in np.random.default_rng(0).integers(n_values, size=(20, *shape)).astype(float):
        rows, columns = linear_sum_assignment(gains, maximize=True)
        assert len(set(ours := match_rows(gains))) == len(gains)
        assert gains[rows, ours].sum() == gains[rows, columns].sum()


@pytest.mark.parametrize("n_clusters", [0, 1, 3, 200])
@pytest.mark.parametrize("n_classes", [1, 2, 200])
def test_nmi_is_that_of_scikit_learn(n_classes, n_clusters):
    rng = np.random.default_rng(0)
    truth, labels = rng.integers(n_classes, size=300), rng.integers(-1, n_clusters, 300)
    expected = normalized_mutual_info_score(truth, labels)
    assert measure_agreement(truth, labels)["nmi"] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("n", [30, 300])
def test_a_map_keeps_neighbours_as_well_as_scikit_learns_on_every_set(n, monkeypatch):
    rows, maps = vectors_of(classes(n)), []
    start, perplexity = 1e-4 * np.random.default_rng(0).normal(size=(n, 2)), min(20, n / 5)
    for name in INSTRUCTION_SETS:
        monkeypatch.setenv("TEXTFLOCK_SIMD", name)
        maps.append(tsne(cdist(rows, rows, "sqeuclidean"), start, perplexity))
        np.testing.assert_array_equal(maps[0], maps[-1])
    theirs = TSNE(perplexity=perplexity, init=start, max_iter=450).fit_transform(rows)
    assert trustworthiness(rows, maps[0]) > trustworthiness(rows, theirs) - 0.03


def test_points_in_one_place_get_a_finite_map():
    assert np.isfinite(tsne(np.zeros((10, 10)), np.zeros((10, 2)), 2)).all()

"""Distances that single precision cannot hold side by side."""

import numpy as np
import pytest
from sklearn.metrics import silhouette_score

from textflock import SilhouetteSwarm, metrics


@pytest.mark.parametrize("centres", [(0, 1, 1e6), (0, 1, 1e12), (0, 1, 1e5, 1e5 + 1, 1e10)])
@pytest.mark.parametrize("size", [3, 40])
def test_near_clusters_are_found_beside_far_ones(centres, size):
    x = np.add.outer(centres, np.linspace(0, 0.02, size)).ravel()
    distances = abs(x[:, None] - x)
    swarm = SilhouetteSwarm(len(centres), metric="precomputed", random_state=0).fit(distances)
    assert metrics.accuracy(np.repeat(range(len(centres)), size), swarm.labels_) == 1
    assert swarm.score_ == pytest.approx(
        silhouette_score(distances, swarm.labels_, metric="precomputed")
    )
    assert swarm.predict(distances).tolist() == swarm.labels_.tolist()
    assert swarm.score(distances) > 0.98


def test_rows_that_point_almost_one_way_get_their_true_score_and_a_warning():
    angles = np.add.outer([0, 1e-4, 2e-4], np.linspace(0, 1e-5, 5)).ravel()
    X = np.column_stack([np.cos(angles), np.sin(angles)])
    with pytest.warns(UserWarning, match="cannot tell them apart"):
        swarm = SilhouetteSwarm(3, random_state=0).fit(X)
    assert swarm.score_ == pytest.approx(
        silhouette_score(X, swarm.labels_, metric="cosine"), abs=1e-3
    )

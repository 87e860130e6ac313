import numpy as np
import pytest

from textflock._vectors.pairwise.nearest import top_k


@pytest.mark.parametrize("k", [1, 3, 12])
def test_the_greatest_are_chosen_and_ties_go_to_the_lowest_column(k):
    scores = np.random.default_rng(k).integers(5, size=(40, 12)).astype(float)
    expected = np.sort(np.argsort(-scores, axis=1, kind="stable")[:, :k])
    np.testing.assert_array_equal(top_k(scores, k), expected)

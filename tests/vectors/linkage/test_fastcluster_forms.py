"""Calls that fastcluster takes and SciPy does not, or answers in another way."""

import fastcluster
import numpy as np
import pytest

from textflock import linkage, linkage_vector

BOOLEAN = ["dice", "jaccard", "matching", "yule", "rogerstanimoto", "russellrao", "sokalsneath"]


@pytest.mark.parametrize("metric", BOOLEAN)
def test_counts_are_truth_values_under_a_boolean_metric(metric):
    X = np.random.default_rng(0).integers(0, 4, (12, 19))
    expected = fastcluster.linkage_vector(X, "single", metric)
    np.testing.assert_allclose(linkage_vector(X, "single", metric)[:, 2], expected[:, 2])


def test_dice_of_counts_is_not_negative():
    tree = linkage_vector([[0, 2, 1], [0, 5, 3], [4, 0, 0]], "single", "dice")
    assert tree[:, 2].tolist() == [0, 1]


def test_nan_is_no_truth_value():
    with pytest.raises(ValueError, match="finite"):
        linkage_vector([[0, 1], [np.nan, 1]], "single", "dice")


def test_the_input_may_be_called_x():
    X = np.random.default_rng(0).random((9, 2))
    np.testing.assert_allclose(linkage(X=X, method="ward"), fastcluster.linkage(X=X, method="ward"))
    for given in ({}, {"X": X, "y": X}):
        with pytest.raises(TypeError, match="y or X"):
            linkage(**given)


@pytest.mark.parametrize("rows", [[["cat"], ["cart"], ["dog"]], [["1"], ["01"], ["250"]]])
@pytest.mark.parametrize("dtype", [str, object])
def test_a_function_gets_rows_of_strings_as_they_are(rows, dtype):
    def gap(u, v):
        return len(set(u[0]) ^ set(v[0]))

    X = np.array(rows, dtype)
    expected = fastcluster.linkage(X, "average", gap)
    np.testing.assert_allclose(linkage(X, "average", gap), expected)

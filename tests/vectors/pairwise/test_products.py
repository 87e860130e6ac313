"""Blocks of distances by a matrix product, against distances from differences."""

import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from textflock._vectors.pairwise.products import ProductRows


def awkward_points(seed, d, dtype):
    """Far from the origin, in groups of every tightness, with duplicates and an outlier."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(6, d)) + 10.0 ** rng.integers(-1, 4)
    spread = 10.0 ** rng.uniform(-12, 0, (150, 1))
    points = centres[rng.integers(6, size=150)] + spread * rng.normal(size=(150, d))
    points[::7], points[5] = points[1], 50 * points[5].clip(-1e3, 1e3)
    return points.astype(dtype)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f8", "i8"])
@pytest.mark.parametrize("d", [1, 3, 16, 70, 384])
@pytest.mark.parametrize("unit", [False, True])
def test_every_distance_is_accurate(dtype, d, unit):
    for seed in range(4):
        source = ProductRows.of(awkward_points(seed, d, dtype), unit=unit)
        points = source.points * source.scales[:, None]
        rows = np.random.default_rng(seed).integers(150, size=41)
        expected = cdist(points[rows], points[3:])
        np.testing.assert_allclose(source.distances(rows, slice(3, None)), expected, 3e-13, 0)
        squares = source.distances(rows, slice(3, None), squared=True, out=np.empty(9999))
        np.testing.assert_allclose(squares, expected**2, 6e-13, 0)


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_unit_rows_have_length_one_or_zero(scale):
    points = np.array([[3.0, 4], [0, 0], [-6, -8]]) * scale
    block = ProductRows.of(points, unit=True).distances(slice(1), slice(3))
    np.testing.assert_allclose(block, [[0, 1, 2]], 1e-15)


def test_rows_are_read_in_place_and_survive_a_pickle():
    points = awkward_points(0, 40, "f4")[::-2, :33]
    source, everything = ProductRows.of(points), slice(None)
    assert np.shares_memory(source.points, points)
    copy = pickle.loads(pickle.dumps(source))
    block = source.distances(everything, everything)
    np.testing.assert_array_equal(copy.distances(everything, everything), block)
    np.testing.assert_allclose(block, cdist(points, points), 1e-13, 0)


def test_a_choice_may_be_empty_but_not_out_of_range():
    source = ProductRows.of(np.eye(3))
    assert source.distances(slice(0), slice(3)).shape == (0, 3)
    with pytest.raises(IndexError, match="from 0 to 2"):
        source.distances(np.array([3]), slice(3))

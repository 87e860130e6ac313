"""The kernel under `split_domains`, against plain NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.special import expit

from tests.processor import INSTRUCTION_SETS
from textflock import split_domains
from textflock._kernels.arrays import offsets_of
from textflock._kernels.halves import AXES, FEW_SPLITS, MANY_SPLITS, Halves


def sample():
    """The kernel's view of some rows and columns, and which of the shared words those hold."""
    rng = np.random.default_rng(0)
    holds = rng.random((90, 160)) < rng.random((90, 1)) * rng.random(160) ** 2
    holds[:45, 20:50] = holds[7] = False
    bags, rows = csr_array(holds), np.arange(1, 90, 2)
    halves = Halves(bags.indptr.astype(np.int64), bags.indices.astype(np.int32), rows, 10, 160)
    holds = holds[rows, 10:]
    return halves, holds[:, holds.sum(axis=0) > 1] * 1.0


def evidence(holds, second, s):
    own, uses = holds[s] > 0, holds.T @ second
    share = np.clip(uses.sum(axis=0) / holds.sum(), 0.02, 0.98)
    inside = uses[own] - second[s] + 0.3 * share
    outside = holds.sum(axis=0)[own, None] - 0.7 - inside
    return np.log(inside / share / outside * (1 - share)).sum(axis=0) / np.sqrt(max(1, own.sum()))


@pytest.mark.parametrize("width", [FEW_SPLITS, MANY_SPLITS])
def test_sweeps_and_gains(width, simd):
    halves, holds = sample()
    second = np.random.default_rng(1).random((len(holds), width))
    halves.settle(found := second.copy(), np.array([0.7, 2.5]), lambda: None)
    for temperature in (0.7, 2.5):
        by_size = 0.4 * np.log((second.mean(axis=0) + 0.01) / (1.01 - second.mean(axis=0)))
        for s in range(len(holds)):
            second[s] = expit(temperature * evidence(holds, second, s) + by_size)
    assert_allclose(found, second, atol=1e-5)

    second, worded = second.round(), np.flatnonzero(holds.any(axis=1))
    odds = np.array([evidence(holds, second, s) for s in worded])
    losses = np.logaddexp(0, 0.2 * np.where(second[worded], -odds, odds))
    means = [
        [own[chosen].mean() if chosen.any() else np.log(2) for chosen in (half > 0, half == 0)]
        for own, half in zip(losses.T, second[worded].T, strict=True)
    ]
    assert_allclose(halves.gains(second), np.log(2) - np.mean(means, axis=1), atol=1e-7)


def test_splits_that_settle_side_by_side_do_not_touch_each_other():
    rng = np.random.default_rng(0)
    rows = [rng.choice(400, size, replace=False) for size in [0, 300, *rng.integers(40, size=60)]]
    starts, columns = offsets_of(list(map(len, rows))), np.concatenate(rows).astype(np.int32)
    halves = Halves(starts, columns, np.arange(len(rows)), 0, 400)
    together = rng.random((len(rows), MANY_SPLITS))
    apart = [part.copy() for part in np.hsplit(together, MANY_SPLITS // FEW_SPLITS)]
    for second in (together, *apart):
        halves.settle(second, np.linspace(0.7, 2.5, 4), lambda: None)
    assert_array_equal(together, np.hstack(apart))
    gains = halves.gains(together.round())
    assert_array_equal(gains, np.hstack([halves.gains(part.round()) for part in apart]))
    assert np.isfinite(gains).all()


def test_the_main_directions_are_the_graphs(simd):
    halves, holds = sample()
    rows = holds * (1 + np.log((1 + len(holds)) / (1 + holds.sum(axis=0))))
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    degrees = rows @ rows.sum(axis=0)
    rows /= np.sqrt(degrees + degrees.mean())[:, None]
    basis = np.random.default_rng(1).normal(size=(len(rows), AXES))
    image = halves.iterate(basis, 9, lambda: None)
    assert_allclose(basis.T @ basis, np.eye(AXES), atol=1e-9)
    assert_allclose(image, rows @ rows.T @ basis, atol=1e-12)
    assert_allclose(*(np.linalg.eigvalsh(x)[-5:] for x in (basis.T @ image, rows @ rows.T)))


def test_every_instruction_set_gives_the_same_bits(monkeypatch):
    found = []
    for name in INSTRUCTION_SETS:
        monkeypatch.setenv("TEXTFLOCK_SIMD", name)
        (halves, holds), rng = sample(), np.random.default_rng(1)
        halves.settle(second := rng.random((len(holds), MANY_SPLITS)), np.ones(3), lambda: None)
        image = halves.iterate(rng.random((len(holds), AXES)), 2, lambda: None)
        found.append(np.concatenate([second.ravel(), image.ravel(), halves.gains(second.round())]))
        assert_array_equal(found[-1], found[0])


def test_memories_with_little_to_go_by():
    small = {"a": ["one line"], "b": [("two", "due")] * 3}
    assert split_domains(small) == small
    for lines in (["the same words"] * 6, ["the", "the", "of", "of"], ["", ""], ["x", "y", "z"]):
        parts = split_domains({"a": lines}, n_parts=2)
        assert sorted(parts["a#1"] + parts["a#2"]) == sorted(lines)
    lines = ["red apples", "fast cars"] * 3
    assert list(split_domains({"a": lines}, n_parts=2).values()) == [lines[::2], lines[1::2]]

"""Distances that rest on what a user supplies: their own object, or their own KenLM models."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from textflock._core.checks.ram import require_ram
from textflock._core.execution.progress import progress
from textflock._domains.corpus import Corpus, Side
from textflock._domains.distances.base import Distance, DomainDistance
from textflock._kernels.arrays import Floats, Int64s
from textflock._lm.outside import kenlm_lines, kenlm_losses
from textflock._vectors.pairwise.checks import scan_matrix
from textflock._vectors.pairwise.matrix import DistanceMatrix


class CheckedDistance(Distance):
    """A user's distance, whose answers are checked before any kernel sees them."""

    def __init__(self, distance: DomainDistance, names: list[str]) -> None:
        super().__init__(np.zeros(n := len(names)))
        self._distance, self._names = distance, names
        self._matrix = _check_shape("all_pairs", distance.all_pairs(), (n, n))
        np.fill_diagonal(self._matrix, 0)
        for i, row in enumerate(self._matrix):
            self._check_finite(row, i, np.arange(n))
        scan_matrix(DistanceMatrix.of(self._matrix), 1)  # as in `delta`, it may be negative

    def first_row(self, r: int) -> Floats:
        return self._matrix[:r, r]

    def merge(self, i: int, j: int) -> None:
        self._distance.merge(i, j)

    def distances_from(self, i: int, others: Int64s) -> Floats:
        answer = self._distance.distances_from(i, others.copy())
        row = _check_shape("distances_from", answer, others.shape)
        self._check_finite(row, i, others)
        return row

    def _check_finite(self, row: Floats, i: int, others: Int64s) -> None:
        for at in np.flatnonzero(~np.isfinite(row))[:1]:
            pair = f"{self._names[i]!r} and {self._names[others[at]]!r}"
            raise ValueError(f"the distance between {pair} is {row[at]}")


def _check_shape(method: str, answer: Any, shape: tuple[int, ...]) -> Floats:
    array = np.array(answer, dtype=np.float64, order="C")
    if array.shape != shape:
        raise ValueError(f"the distance's {method} gave shape {array.shape}, not {shape}")
    return array


def cross_perplexities(corpus: Corpus, side: Side, models: Mapping[str, Any]) -> Floats:
    """d_PP between the original domains, under the given KenLM models, loaded one at a time."""
    if not isinstance(models, Mapping):
        raise ValueError("models must map each domain's name to a path or a kenlm.Model")
    for name in corpus.names:
        if name not in models:
            raise ValueError(f"there is no model for domain {name!r}")
    warnings.warn(
        "these models may not share a vocabulary size, and one with a smaller vocabulary looks "
        "close to everything; train them all with the same lmplz --vocab_pad",
        stacklevel=2,
    )
    require_ram(24 * len(corpus) ** 2, f"the distance matrix of {len(corpus):,} domains")
    lines = kenlm_lines(corpus.number_side(side))
    losses = np.empty((len(corpus), len(corpus)))
    with progress("Scoring with KenLM", len(corpus)) as advance:
        for row, name in zip(losses, corpus.names, strict=True):
            row[:] = np.add.reduceat(kenlm_losses(models[name], lines), corpus.bounds[:-1])
            if not np.isfinite(row).all():
                raise ValueError(f"the model of domain {name!r} gives some text no probability")
            advance(1)
    tokens = corpus.tokens(side)
    matrix: Floats = np.exp((losses + losses.T) / np.add.outer(tokens, tokens))
    np.fill_diagonal(matrix, 0)
    return matrix


def find_models(folder: Path, names: list[str]) -> Mapping[str, Path]:
    """Each domain's KenLM model: its name under `folder`, with one of the usual endings."""
    endings = (".bin", ".binary", ".klm", ".arpa", ".arpa.gz")
    models = {}
    for name in names:
        found = [path for end in endings if (path := folder / f"{name}{end}").is_file()]
        if not found:
            raise ValueError(f"{folder} has no model for domain {name!r}, such as {name}.arpa")
        models[name] = found[0]
    return models

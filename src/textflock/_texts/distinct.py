"""Which texts count as one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from textflock._core.tokens.terms import document_frequencies
from textflock._kernels.arrays import Labels, by_first_use
from textflock._vectors.pairwise.rows import Rows, nonzero_rows


@dataclass(frozen=True)
class Distinct:
    """`rows` has the first of each set of equal texts, and text t is `rows[places[t]]`.

    Empty texts are left out: their place is -1.
    """

    rows: Labels
    places: Labels

    @property
    def copies(self) -> Labels:
        return np.bincount(self.places[self.places >= 0])

    def only(self, kept: NDArray[np.bool_]) -> "Distinct":
        """With the other rows taken for empty."""
        places = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        return Distinct(self.rows[kept], places[self.places])

    @property
    def n_kinds(self) -> int:
        """Empty texts are one more."""
        return len(self.rows) + bool((self.places < 0).any())


def text_keys(counts: Rows, embedded: NDArray[np.float32] | None = None) -> NDArray[np.uint64]:
    """A 64-bit hash of each text's terms and embedding."""
    rng = np.random.default_rng(0)
    salts = rng.integers(2**63, size=counts.shape[1], dtype=np.uint64) * 2 + 1
    running = np.zeros(counts.nnz + 1, np.uint64)
    np.cumsum(salts[counts.indices] * counts.data.astype(np.uint64), out=running[1:])
    keys: NDArray[np.uint64] = np.diff(running[counts.indptr])
    if embedded is not None:
        salts = rng.integers(2**63, size=embedded.shape[1], dtype=np.uint64) * 2 + 1
        keys += np.einsum("ij,j->i", embedded.view(f"u{embedded.itemsize}"), salts, dtype=np.uint64)
    return keys


def distinct_texts(counts: Rows, embedded: NDArray[np.float32] | None = None) -> Distinct:
    """Texts are equal if their terms and embeddings are, which their keys decide."""
    keys, usable = text_keys(counts, embedded), np.diff(counts.indptr) > 0
    if embedded is not None:
        usable |= nonzero_rows(embedded)
    rows = np.flatnonzero(usable)
    places = np.full(len(keys), -1, np.int64)
    places[rows], firsts = by_first_use(keys[rows])
    return Distinct(rows[firsts], places)


def kinds_by_shared_terms(counts: Rows) -> int:
    """How many of these distinct texts still differ without the terms that only one of them has."""
    return distinct_texts(counts[:, document_frequencies(counts) > 1]).n_kinds

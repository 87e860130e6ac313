"""Texts as vectors, without scikit-learn, which takes longer to import than a small fit does."""

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arguments import whole_number
from textflock._core.checks.arrays import is_sparse
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import thread_count
from textflock._core.tokens.counting import Terms
from textflock._core.tokens.terms import (
    document_frequencies,
    inverse_frequencies,
    tfidf,
)
from textflock._kernels.arrays import Singles, offsets_of
from textflock._texts.features import latent
from textflock._texts.features.reading import Reader
from textflock._vectors.pairwise.rows import Rows, nonzero_rows


class Vectorizer(Reader):
    """The second half of `TextVectorizer`, which learns vectors from what was read."""

    def learn(self, terms: Terms, embedded: Singles | None, has_words: bool = True) -> Rows:
        """The second half of `fit_transform`, which alone depends on `n_clusters`.

        Rows with neither terms nor an embedding change no bit of the others.
        """
        self.language_, filled = terms.language, np.diff(terms.counts.indptr) > 0
        if embedded is not None:
            filled |= nonzero_rows(embedded)
        if filled.all() or not filled.any():
            return self._learn(terms.counts, terms.names, embedded, has_words)
        embedded = None if embedded is None else embedded[filled]
        vectors = self._learn(terms.counts[filled], terms.names, embedded, has_words)
        return _among_zeros(vectors, filled)

    def _learn(
        self, counts: Rows, names: list[str], embedded: Singles | None, has_words: bool
    ) -> Rows:
        k = 50 if self.n_clusters is None else whole_number("n_clusters", self.n_clusters, 1)
        if self.representation == "latent":
            kept = _linking_terms(counts)
            counts, names = counts[:, kept], [names[column] for column in kept.tolist()]
        self.vocabulary_ = {name: column for column, name in enumerate(names)}
        self.idf_ = inverse_frequencies(counts)
        self.embedding_width_ = None if embedded is None else embedded.shape[1]
        self.views_ = []
        weights: Rows = tfidf(counts, self.idf_)
        if self.representation == "latent":
            weights = weights.astype(np.float32)
            with serial_blas():
                self.views_ = self._views(weights, embedded, count_dimensions(k), has_words)
        return self._vectors(weights, embedded)

    def _views(
        self, weights: Rows, embedded: Singles | None, count: int, has_words: bool
    ) -> list[latent.View]:
        n_threads = thread_count(self.n_jobs)
        if embedded is None:
            return latent.word_views(weights, count, n_threads)
        view = latent.embedding_view(embedded, count)
        if not has_words or len(self.languages_) > 1:  # words would part the languages
            return [view]
        of_words = latent.word_views(weights, count, n_threads)
        return [*latent.beside_embeddings(of_words, weights), view]

    def transform_counts(self, counts: Rows, embedded: Singles | None) -> Rows:
        """The second half of `transform`, for counts in the columns of `vocabulary_`."""
        return self._vectors(tfidf(counts, self.idf_), embedded)

    def _vectors(self, weights: Rows, embedded: Singles | None) -> Rows:
        if not self.views_:
            return weights if embedded is None else embedded
        inputs = [weights.astype(np.float32, copy=False)] * len(self.views_)
        if embedded is not None:
            inputs[-1] = embedded
        with serial_blas():
            views = list(zip(self.views_, inputs, strict=True))
            return latent.join_views(views, thread_count(self.n_jobs))


def count_dimensions(k: int) -> int:
    """Two for each cluster while those are few. More than that gained nothing."""
    return min(max(48, min(2 * k, 118), 3 * k // 4), 400)


def _among_zeros(vectors: Rows, filled: NDArray[np.bool_]) -> Rows:
    """With `vectors` as the rows that are `filled`."""
    shape = len(filled), vectors.shape[1]
    if is_sparse(vectors):
        starts = vectors.indptr[offsets_of(filled.view(np.uint8))]
        return type(vectors)((vectors.data, vectors.indices, starts), shape)
    out = np.zeros(shape, vectors.dtype)
    out[filled] = vectors
    return out


def _linking_terms(counts: Rows) -> NDArray[np.intp]:
    """A term that only one text uses links it to no other, but many texts may have no others."""
    shared = document_frequencies(counts) > 1
    linked = np.count_nonzero(counts @ shared)
    enough = counts.shape[0] >= 30 and linked >= 0.9 * np.count_nonzero(nonzero_rows(counts))
    return np.flatnonzero(shared | (not enough))

"""Texts as vectors, without scikit-learn, which takes longer to import than a small fit does."""

import warnings
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arguments import Whole, one_of, whole_number
from textflock._core.checks.caching import cached_property
from textflock._core.checks.inputs import as_texts
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import thread_count
from textflock._core.tokens.counting import STOP_WORD, Terms, WordSequences, read_words
from textflock._core.tokens.language import Language, TermRules
from textflock._core.tokens.terms import (
    document_frequencies,
    inverse_frequencies,
    term_counts,
    tfidf,
)
from textflock._kernels.arrays import Singles
from textflock._texts.choices import REPRESENTATIONS, Representation
from textflock._texts.distinct import Distinct, distinct_texts
from textflock._texts.features import latent
from textflock._texts.features.embeddings import Embeddings, can_encode, embed_texts
from textflock._texts.features.embeddings.records import record_of
from textflock._vectors.pairwise.rows import Rows, nonzero_rows

_LEAST_NEGATED = 0.01  # of the distinct texts


@dataclass(frozen=True)
class ReadTexts:
    """All that is taken from the texts themselves. No later step reads them."""

    terms: Terms
    sequences: WordSequences
    embedded: Singles | None = None

    @cached_property
    def distinct(self) -> Distinct:
        return distinct_texts(self.terms.counts, self.embedded)


@dataclass(eq=False, repr=False)
class Vectorizer:
    """The work of `TextVectorizer`, which describes these settings and what a fit adds."""

    representation: Representation = "latent"
    _: KW_ONLY
    n_clusters: Whole | None = None
    language: str | None = None
    embeddings: Embeddings = None
    stop_words: Collection[str] | None = None
    n_jobs: int | None = None

    def has_words(self) -> bool:
        """False if it was fitted on embeddings that came without texts."""
        bare = not self.vocabulary_ and len(self.views_) == 1 and self.embedding_width_ is not None
        return not bare or can_encode(self.embeddings)

    def read(self, texts: list[str], n_distinct: int = 0) -> ReadTexts:
        """The first half of `fit`, by the first rules under which `n_distinct` texts differ."""
        one_of("representation", self.representation, REPRESENTATIONS)
        if not texts:
            raise ValueError("there are no texts")
        if self.representation == ("embeddings" if self.embeddings is None else "tfidf"):
            verb = "needs" if self.embeddings is None else "cannot use"
            raise ValueError(f"representation={self.representation!r} {verb} embeddings")
        self.rules_: TermRules = "prose"
        if _negations_matter(read := self._read_words(texts, self.language)):
            self.rules_ = "negations"
            read = self._read_words(texts, read.terms.language)
        self.embedding_record_, self.embedding_is_basic_ = record_of(self.embeddings), False
        if self.embeddings is not None:
            return replace(read, embedded=self._embed(texts, self.embeddings, any(texts)))
        if len(read.distinct.rows) >= n_distinct:
            return read
        self.rules_ = "every word"
        if len((read := self._read_words(texts, self.language)).distinct.rows) >= n_distinct:
            return read
        self.rules_ = "folded"
        if len((with_codes := self._read_words(texts, self.language)).distinct.rows) < n_distinct:
            self.rules_ = "every word"  # for the error that follows
            return read
        warnings.warn(
            f"too few texts differ for {n_distinct} clusters, so links, markup and placeholders "
            "count too, and long numbers",
            stacklevel=3,
        )
        return with_codes

    def read_new(self, texts: list[str], embeddings: Embeddings) -> ReadTexts:
        """The first half of `transform`."""
        if embeddings is None and can_encode(self.embeddings):
            embeddings = self.embeddings
        if embeddings is None and self.embedding_width_ is not None:
            own = "embeddings of your own, so pass embeddings for new texts"
            lost = "an embedding model whose folder is not known here"
            raise ValueError(
                f"this model was fitted with {lost if self.embedding_record_ else own}: "
                "give --embeddings (embeddings=)"
            )
        if embeddings is not None and self.embedding_width_ is None:
            raise ValueError("pass embeddings for new texts only if the first had them")
        if embeddings is not None and not texts:  # which an encoder may refuse
            embeddings = np.empty((0, self.embedding_width_ or 0))
        embedded = self._embed(texts, embeddings, self.has_words())
        if embedded is not None and embedded.shape[1] != self.embedding_width_:
            raise ValueError(
                f"embeddings has {embedded.shape[1]} columns, not {self.embedding_width_} as before"
            )
        return replace(self._read_words(texts, self.language_), embedded=embedded)

    def _embed(self, texts: list[str], embeddings: Embeddings, has_words: bool) -> Singles | None:
        """A blank text gets zeros, unless rows that the user gave are all that counts."""
        embedded = embed_texts(
            texts, embeddings, self.n_jobs, self.embedding_is_basic_, self.embedding_record_
        )
        by_words = has_words and self.representation != "embeddings"
        if embedded is not None and (by_words or can_encode(embeddings)):
            embedded[[not text or text.isspace() for text in texts]] = 0
        return embedded

    def _read_words(self, texts: list[str], language: str | None) -> ReadTexts:
        words = () if self.stop_words is None else self.stop_words
        if isinstance(words, str) or not isinstance(words, Collection):
            raise ValueError(f"stop_words must be a list or set of words, not {words!r}")
        unwanted = as_texts(list(words), "stop_words")
        return ReadTexts(*read_words(texts, language, self.n_jobs, self.rules_, unwanted))

    def learn(self, terms: Terms, embedded: Singles | None, has_words: bool = True) -> Rows:
        """The second half of `fit_transform`, which alone depends on `n_clusters`."""
        k = 50 if self.n_clusters is None else whole_number("n_clusters", self.n_clusters, 1)
        counts, names = terms.counts, terms.names
        if self.representation == "latent":
            kept = _linking_terms(counts)
            counts, names = counts[:, kept], [names[column] for column in kept.tolist()]
        self.language_ = terms.language
        self.vocabulary_ = {name: column for column, name in enumerate(names)}
        self.idf_ = inverse_frequencies(counts)
        self.embedding_width_ = None if embedded is None else embedded.shape[1]
        self.views_ = []
        weights: Rows = tfidf(counts, self.idf_)
        if self.representation == "latent":
            weights, count = weights.astype(np.float32), count_dimensions(k)
            with serial_blas():
                if has_words or embedded is None:
                    self.views_ = latent.word_views(weights, count, thread_count(self.n_jobs))
                if embedded is not None:
                    self.views_.append(latent.embedding_view(embedded, count))
        return self._vectors(weights, embedded)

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


def _linking_terms(counts: Rows) -> NDArray[np.intp]:
    """A term that only one text uses links it to no other, but many texts may have no others."""
    shared = document_frequencies(counts) > 1
    linked = np.count_nonzero(counts @ shared)
    enough = counts.shape[0] >= 30 and linked >= 0.9 * np.count_nonzero(nonzero_rows(counts))
    return np.flatnonzero(shared | (not enough))


def _negations_matter(read: ReadTexts) -> bool:
    """Whether enough texts are otherwise equal. Elsewhere, "not" says little of a topic."""
    distinct, numbered, language = read.distinct, read.sequences.numbered, read.terms.language
    least = _LEAST_NEGATED * distinct.n_kinds
    if len(distinct.places) - distinct.n_kinds < least:
        return False
    stops = np.flatnonzero(read.sequences.term_of_word == STOP_WORD)
    words = [numbered.words[word] for word in stops.tolist()]
    if language == "english":
        words = ["not" if word == "t" else word for word in words]  # what is left of n't
    columns = np.full(len(numbered.words), -1, np.int32)
    names, columns[stops] = Language(language, "negations").terms(words)
    negations = term_counts(numbered.ids, numbered.offsets, columns, len(names))
    kinds = (distinct.places + 1) * len(numbered.offsets) + distinct_texts(negations).places
    return len(np.unique(kinds)) - distinct.n_kinds >= least

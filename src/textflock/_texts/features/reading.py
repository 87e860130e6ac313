"""From texts to their terms and embeddings."""

import warnings
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from textflock._core.checks.arguments import Whole, one_of
from textflock._core.checks.caching import cached_property
from textflock._core.checks.inputs import as_texts
from textflock._core.tokens.counting import STOP_WORD, Terms, WordSequences, read_words
from textflock._core.tokens.language import Language, TermRules
from textflock._core.tokens.terms import (
    term_counts,
)
from textflock._kernels.arrays import Singles
from textflock._texts.choices import REPRESENTATIONS, Representation
from textflock._texts.distinct import Distinct, distinct_texts
from textflock._texts.features.embeddings import Embeddings, can_encode, embed_texts
from textflock._texts.features.embeddings.records import record_of
from textflock._texts.features.latent import View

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
class Reader:
    """The first half of `TextVectorizer`, which describes these settings and what a fit adds."""

    representation: Representation = "latent"
    _: KW_ONLY
    n_clusters: Whole | None = None
    language: str | None = None
    embeddings: Embeddings = None
    stop_words: Collection[str] | None = None
    n_jobs: int | None = None

    if TYPE_CHECKING:  # what `Vectorizer.learn` adds
        vocabulary_: dict[str, int] = field(init=False)
        views_: list[View] = field(init=False)
        embedding_width_: int | None = field(init=False)
        language_: str = field(init=False)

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

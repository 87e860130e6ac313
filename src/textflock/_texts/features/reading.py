"""From texts to their terms and embeddings."""

import warnings
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from textflock._core.checks.arguments import Whole, one_of
from textflock._core.checks.caching import cached_property
from textflock._core.checks.inputs import as_texts
from textflock._core.execution.threads import thread_count
from textflock._core.tokens.counting import STOP_WORD, Terms, WordSequences, read_words
from textflock._core.tokens.language import Language, TermRules
from textflock._core.tokens.mixed import Languages
from textflock._core.tokens.terms import term_counts
from textflock._kernels.arrays import Labels, Singles
from textflock._texts.choices import (
    BOILERPLATE_CHOICES,
    REPRESENTATIONS,
    Boilerplate,
    Representation,
)
from textflock._texts.distinct import Distinct, distinct_texts
from textflock._texts.features.boilerplate.removal import (
    find_boilerplate,
    nothing_left_out,
    without_boilerplate,
)
from textflock._texts.features.embeddings import Embeddings, can_encode, embed_texts
from textflock._texts.features.embeddings.records import record_of
from textflock._texts.features.latent import View
from textflock._vectors.pairwise.rows import membership, nonzero_rows, unit_rows

_LEAST_NEGATED = 0.01  # of the distinct texts
_DOUBTED_TEXTS = 3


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
    boilerplate: Boilerplate = "drop"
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

    def read(self, texts: list[str], n_distinct: int = 0, dtype: type = np.float32) -> ReadTexts:
        """The first half of `fit`, by the first rules under which `n_distinct` texts differ.

        Embeddings are held as `dtype`.
        """
        one_of("representation", self.representation, REPRESENTATIONS)
        if not texts:
            raise ValueError("there are no texts")
        if self.representation == ("embeddings" if self.embeddings is None else "tfidf"):
            verb = "needs" if self.embeddings is None else "cannot use"
            raise ValueError(f"representation={self.representation!r} {verb} embeddings")
        self.embedding_record_, self.embedding_is_basic_ = record_of(self.embeddings), False
        self.language_means_: Singles | None = None
        self.boilerplate_ = one_of("boilerplate", self.boilerplate, BOILERPLATE_CHOICES)
        self.wrapping_, own, self.left_out_ = (
            find_boilerplate(texts, thread_count(self.n_jobs))
            if self.boilerplate_ == "drop"
            else (None, texts, nothing_left_out())
        )
        read = self._read_all(own, n_distinct)
        has_few = self.embeddings is None and len(read.distinct.rows) < n_distinct
        if self.left_out_["texts"] and has_few:
            warnings.warn(
                f"too few texts differ for {n_distinct} clusters, so boilerplate counts too",
                stacklevel=4,
            )
            self.boilerplate_, self.wrapping_, self.left_out_ = "keep", None, nothing_left_out()
            read = self._read_all(texts, n_distinct)
        self.languages_ = read.sequences.languages
        if self.embeddings is None:
            return read
        embedded = self._embed(own, self.embeddings, any(texts), dtype)
        if self.wrapping_ and not can_encode(self.embeddings):
            warnings.warn(
                "these texts have boilerplate, which the embeddings that you gave may hold too: "
                "give the model in their place, so that it sees the messages alone",
                stacklevel=4,
            )
        if (spoken := read.sequences.spoken) is not None and embedded is not None:
            self.language_means_ = _language_means(embedded, spoken, len(self.languages_))
        return self._with_embedded(read, embedded)

    def own_words(self, texts: list[str]) -> list[str]:
        """The texts without boilerplate, as they are clustered and embedded."""
        if self.boilerplate_ == "keep":
            return texts
        return without_boilerplate(texts, self.wrapping_, thread_count(self.n_jobs))

    def _read_all(self, texts: list[str], n_distinct: int) -> ReadTexts:
        self.rules_: TermRules = "prose"
        if _negations_matter(read := self._read_words(texts, self.language)):
            self.rules_ = "negations"
            read = self._read_words(texts, read.sequences.languages)
        if self.embeddings is not None or len(read.distinct.rows) >= n_distinct:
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
            stacklevel=5,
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
        embedded = self._embed(texts := self.own_words(texts), embeddings, self.has_words())
        if embedded is not None and embedded.shape[1] != self.embedding_width_:
            raise ValueError(
                f"embeddings has {embedded.shape[1]} columns, not {self.embedding_width_} as before"
            )
        return self._with_embedded(self._read_words(texts, self.languages_), embedded)

    def _with_embedded(self, read: ReadTexts, embedded: Singles | None) -> ReadTexts:
        """Even a multilingual model sets each language a little apart, which this undoes."""
        if self.language_means_ is not None and embedded is not None:
            shifts = self.language_means_[read.sequences.spoken] * nonzero_rows(embedded)[:, None]
            embedded = unit_rows(embedded - shifts, np.float32)
        return replace(read, embedded=embedded)

    def _embed(
        self, texts: list[str], embeddings: Embeddings, has_words: bool, dtype: type = np.float32
    ) -> Singles | None:
        """A blank text gets zeros, unless rows that the user gave are all that counts."""
        embedded = embed_texts(
            texts, embeddings, self.n_jobs, self.embedding_is_basic_, self.embedding_record_, dtype
        )
        by_words = has_words and self.representation != "embeddings"
        if embedded is not None and (by_words or can_encode(embeddings)):
            embedded[[not text or text.isspace() for text in texts]] = 0
        return embedded

    def _read_words(self, texts: list[str], language: str | Languages | None) -> ReadTexts:
        words = () if self.stop_words is None else self.stop_words
        if isinstance(words, str) or not isinstance(words, Collection):
            raise ValueError(f"stop_words must be a list or set of words, not {words!r}")
        unwanted = as_texts(list(words), "stop_words")
        return ReadTexts(*read_words(texts, language, self.n_jobs, self.rules_, unwanted))


def _language_means(embedded: Singles, spoken: Labels, count: int) -> Singles:
    """Less the mean of all, which is no language's. A few texts' mean is partly their subjects'."""
    weights = membership(spoken, count, nonzero_rows(embedded).astype(float), np.float32)
    sums, sizes = weights @ embedded, weights.sum(axis=1)[:, None]
    usual = sums.sum(axis=0) / max(1, sizes.sum())
    return np.asarray((sums - sizes * usual) / (sizes + _DOUBTED_TEXTS), np.float32)


def _negations_matter(read: ReadTexts) -> bool:
    """Whether enough texts are otherwise equal. Elsewhere, "not" says little of a topic."""
    distinct, numbered, languages = read.distinct, read.sequences.numbered, read.sequences.languages
    least = _LEAST_NEGATED * distinct.n_kinds
    if len(distinct.places) - distinct.n_kinds < least:
        return False
    stops = np.flatnonzero(read.sequences.term_of_word == STOP_WORD)
    words = [numbered.words[word] for word in stops.tolist()]
    if "english" in languages:
        words = ["not" if word == "t" else word for word in words]  # what is left of n't
    columns = np.full(len(numbered.words), -1, np.int32)
    spoken = [(Language(name, "prose"), Language(name, "negations")) for name in languages]
    words = [
        x if any(a.is_stop_word(x) > b.is_stop_word(x) for a, b in spoken) else "" for x in words
    ]
    names, columns[stops] = Language("none", "prose").terms(words)
    negations = term_counts(numbered.ids, numbered.offsets, columns, len(names))
    kinds = (distinct.places + 1) * len(numbered.offsets) + distinct_texts(negations).places
    return len(np.unique(kinds)) - distinct.n_kinds >= least

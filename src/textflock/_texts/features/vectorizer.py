"""Texts as vectors."""

import warnings
from collections.abc import Collection
from copy import copy
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from textflock._core.checks.arguments import Whole, one_of, whole_number
from textflock._core.checks.inputs import TextsLike, as_texts
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import thread_count
from textflock._core.tokens.counting import Terms, WordSequences, read_words
from textflock._core.tokens.language import TermRules
from textflock._core.tokens.terms import document_frequencies, inverse_frequencies, tfidf
from textflock._kernels.arrays import Singles
from textflock._texts.distinct import Distinct, distinct_texts
from textflock._texts.features import latent
from textflock._texts.features.embeddings import Embeddings, can_encode, embedded_texts, record_of
from textflock._vectors.pairwise.rows import Rows, nonzero_rows

Representation = Literal["latent", "tfidf", "embeddings"]
REPRESENTATIONS = get_args(Representation)
_LEAST_NEGATED = 0.01  # of the distinct texts
_RULES_TO_TRY: tuple[TermRules, ...] = ("prose", "every word", "folded")


class TextVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns texts into rows of length 1. A text without any known term becomes a row of zeros.

    Terms are stems, without stop words, links, markup, placeholders and long numbers. "Not" is a
    term if it alone tells many of the texts apart. In scripts without spaces, terms are characters
    and their pairs. The same texts always give the same vectors.

    Parameters
    ----------
    representation : "latent" is dense, learned from the texts themselves, and joined with any
        `embeddings`. "tfidf" is sparse, with a column for each term. "embeddings" is those alone.
    n_clusters : about how many clusters the vectors must tell apart, which sets the number of
        latent dimensions. None suits up to about 50.
    language : a name or tag such as "german" or "de", or "none" to keep every word as it is.
        None detects it.
    embeddings : the name or folder of a sentence-embedding model; a function from a list of texts
        to their vectors, or an object whose `encode` is one; or an array with a row for each text
        given to `fit`. In that case `transform` needs an array for its texts too.
    stop_words : words to ignore in all their forms, besides the language's own. An embedding
        model still sees them.
    n_jobs : threads.

    Attributes
    ----------
    language_ : the language in use.
    vocabulary_ : each term's column in the TF-IDF matrix.
    idf_ : each column's inverse document frequency.
    """

    stop_words: Collection[str] | None = None  # for pickles from before it was a parameter
    _rules: TermRules = "unfolded"  # and for those from before there were others
    _record: dict[str, Any] | None = None  # of the embedding model, if it is a name or a folder

    def __init__(
        self,
        representation: Representation = "latent",
        *,
        n_clusters: Whole | None = None,
        language: str | None = None,
        embeddings: Embeddings = None,
        stop_words: Collection[str] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.representation = representation
        self.n_clusters = n_clusters
        self.language = language
        self.embeddings = embeddings
        self.stop_words = stop_words
        self.n_jobs = n_jobs

    def fit(self, X: TextsLike, y: object = None) -> Self:
        """Learns the terms and their weights from the texts `X`. `y` is ignored."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: TextsLike, y: object = None) -> Rows:
        """Fits the texts `X`, and gives a vector for each."""
        terms, embedded, _ = self._read(as_texts(X))
        return self._learn(terms, embedded)

    def transform(self, X: TextsLike, *, embeddings: Embeddings = None) -> Rows:
        """Vectors of new texts. Terms that `fit` did not see are ignored."""
        terms, embedded, _ = self._read_new(as_texts(X), embeddings)
        return self._of_counts(terms.counts_in(self.vocabulary_), embedded)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        if self.representation == "tfidf":
            return np.array(list(self.vocabulary_), object)
        width = sum(view.projection.shape[1] for view in self._views) or self._embedding_width
        return np.array([f"{self.representation}{i}" for i in range(width or 0)], object)

    def __sklearn_clone__(self) -> Self:
        """Clones share the embeddings: a model is large, and may not allow a deep copy."""
        bare = copy(self).set_params(embeddings=None)
        twin: Self = BaseEstimator.__sklearn_clone__(bare).set_params(embeddings=self.embeddings)
        return twin

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _read(
        self, texts: list[str], rules: TermRules = "prose"
    ) -> tuple[Terms, Singles | None, WordSequences]:
        """The half of fitting that does not depend on `n_clusters`."""
        one_of("representation", self.representation, REPRESENTATIONS)
        if not texts:
            raise ValueError("there are no texts")
        if self.representation == ("embeddings" if self.embeddings is None else "tfidf"):
            verb = "needs" if self.embeddings is None else "cannot use"
            raise ValueError(f"representation={self.representation!r} {verb} embeddings")
        self._rules = rules
        terms, wording = self._words(texts, self.language)
        if rules == "prose" and negations_matter(texts, terms):
            self._rules = "negations"
            terms, wording = self._words(texts, terms.language)
        self._record = record_of(self.embeddings)
        return terms, self._embedded(texts, self.embeddings), wording

    def _embedded(self, texts: list[str], embeddings: Embeddings) -> Singles | None:
        """A blank text gets zeros, unless rows that the user gave are all that counts."""
        as_first_released = self._rules == "unfolded"
        embedded = embedded_texts(texts, embeddings, self.n_jobs, as_first_released, self._record)
        if embedded is not None and (self.representation != "embeddings" or can_encode(embeddings)):
            embedded[[not text or text.isspace() for text in texts]] = 0
        return embedded

    def _read_for_clusters(
        self, texts: list[str], k: int
    ) -> tuple[Terms, Singles | None, WordSequences, Distinct]:
        """`_read`, by the first rules for terms under which k of the texts differ."""
        for rules in _RULES_TO_TRY:
            terms, embedded, wording = self._read(texts, rules)
            distinct = distinct_texts(terms.counts, embedded)
            if len(distinct.rows) >= k and rules == "folded":
                message = f"too few texts differ for {k} clusters"
                warnings.warn(
                    f"{message}, so links, markup and placeholders count too, and long numbers",
                    stacklevel=3,
                )
            if len(distinct.rows) >= k or embedded is not None:
                return terms, embedded, wording, distinct
        terms, embedded, wording = self._read(texts, "every word")  # for the error that follows
        return terms, embedded, wording, distinct_texts(terms.counts)

    def _read_new(
        self, texts: list[str], embeddings: Embeddings
    ) -> tuple[Terms, Singles | None, WordSequences]:
        check_is_fitted(self)
        if embeddings is None and can_encode(self.embeddings):
            embeddings = self.embeddings
        if embeddings is None and self._record is not None:
            raise ValueError(
                "this model was fitted with an embedding model whose folder is not known here: "
                "give it as --embeddings (embeddings=)"
            )
        if (embeddings is None) != (self._embedding_width is None):
            raise ValueError(
                "pass embeddings for new texts if, and only if, the first had them: they "
                + ("did" if embeddings is None else "did not")
            )
        if embeddings is not None and not texts:  # which an encoder may refuse
            embeddings = np.empty((0, self._embedding_width or 0))
        embedded = self._embedded(texts, embeddings)
        if embedded is not None and embedded.shape[1] != self._embedding_width:
            raise ValueError(
                f"embeddings has {embedded.shape[1]} columns, not {self._embedding_width} as before"
            )
        terms, wording = self._words(texts, self.language_)
        return terms, embedded, wording

    def _words(self, texts: list[str], language: str | None) -> tuple[Terms, WordSequences]:
        words = () if self.stop_words is None else self.stop_words
        if isinstance(words, str) or not isinstance(words, Collection):
            raise ValueError(f"stop_words must be a list or set of words, not {words!r}")
        unwanted = as_texts(list(words), "stop_words")
        return read_words(texts, language, self.n_jobs, self._rules, unwanted)

    def _learn(self, terms: Terms, embedded: Singles | None) -> Rows:
        k = 50 if self.n_clusters is None else whole_number("n_clusters", self.n_clusters, 1)
        counts, names = terms.counts, terms.names
        if self.representation == "latent":
            kept = _telling_terms(counts)
            counts, names = counts[:, kept], [names[column] for column in kept.tolist()]
        self.language_ = terms.language
        self.vocabulary_ = {name: column for column, name in enumerate(names)}
        self.idf_ = inverse_frequencies(counts)
        self._embedding_width = None if embedded is None else embedded.shape[1]
        self._views: list[latent.View] = []
        weights: Rows = tfidf(counts, self.idf_)
        if self.representation == "latent":
            weights, count = weights.astype(np.float32), _dimensions(k)
            with serial_blas():
                self._views = latent.word_views(weights, count, thread_count(self.n_jobs))
                if embedded is not None:
                    self._views.append(latent.embedding_view(embedded, count))
        return self._vectors(weights, embedded)

    def _of_counts(self, counts: Rows, embedded: Singles | None) -> Rows:
        return self._vectors(tfidf(counts, self.idf_), embedded)

    def _vectors(self, weights: Rows, embedded: Singles | None) -> Rows:
        if not self._views:
            return weights if embedded is None else embedded
        inputs = [weights.astype(np.float32, copy=False)] * len(self._views)
        if embedded is not None:
            inputs[-1] = embedded
        with serial_blas():
            views = list(zip(self._views, inputs, strict=True))
            return latent.joined(views, thread_count(self.n_jobs))


def _dimensions(k: int) -> int:
    """Two for each cluster while those are few. More than that gained nothing."""
    return min(max(48, min(2 * k, 118), 3 * k // 4), 400)


def _telling_terms(counts: Rows) -> NDArray[np.intp]:
    """A term that only one text uses links it to no other, but many texts may have no others."""
    shared = document_frequencies(counts) > 1
    linked = np.count_nonzero(counts @ shared)
    enough = counts.shape[0] >= 30 and linked >= 0.9 * np.count_nonzero(nonzero_rows(counts))
    return np.flatnonzero(shared | (not enough))


def negations_matter(texts: list[str], terms: Terms) -> bool:
    """Whether enough texts are otherwise equal. Elsewhere, "not" says little of a topic."""
    distinct = distinct_texts(terms.counts)
    has_twin = np.append(distinct.copies > 1, True)[distinct.places]
    rows = list({texts[row]: row for row in np.flatnonzero(has_twin).tolist()}.values())
    if len(rows) < max(2, _LEAST_NEGATED * distinct.n_kinds):
        return False
    negated, _ = read_words([texts[row] for row in rows], terms.language, None, "negations")
    gained = distinct_texts(negated.counts).n_kinds - len(np.unique(distinct.places[rows]))
    return gained >= _LEAST_NEGATED * distinct.n_kinds

"""Texts as vectors, as a scikit-learn transformer."""

from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from textflock._core.checks.inputs import TextsLike, as_texts
from textflock._core.public import public
from textflock._texts.estimator import TextEstimator
from textflock._texts.features.embeddings import Embeddings
from textflock._texts.features.vectorizing import Vectorizer
from textflock._vectors.pairwise.rows import Rows


@public
@dataclass(eq=False, repr=False)
class TextVectorizer(Vectorizer, TransformerMixin, TextEstimator):  # type: ignore[misc]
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
        None detects it, and where there are several, each text's own.
    embeddings : the name or folder of a sentence-embedding model; a function from a list of texts
        to their vectors, or an object whose `encode` is one; or an array with a row for each text
        given to `fit`. In that case `transform` needs an array for its texts too.
    stop_words : words to ignore in all their forms, besides the language's own. An embedding
        model still sees them.
    boilerplate : "drop" leaves out greetings, signatures, templates, quoted replies and answers
        such as "No comment", before any embedding too. "keep" leaves the texts whole.
    n_jobs : threads.

    Attributes
    ----------
    language_, languages_ : the commonest language, and a dictionary whose keys are all of them.
    left_out_ : how many `texts` lost boilerplate, or `quotes`, or were `non_answers`; and the
        commonest `phrases`, each with its number of uses.
    boilerplate_, wrapping_, language_means_ : what new texts need, to be treated alike.
    vocabulary_ : each term's column in the TF-IDF matrix.
    idf_ : each column's inverse document frequency.
    rules_, views_ : the name of the rules for terms, and the projections of "latent".
    embedding_width_, embedding_record_, embedding_is_basic_ : the columns of the embeddings, what
        identifies their model, and whether only its length limit and pooling are heeded.
    """

    def fit(self, X: TextsLike, y: object = None) -> Self:
        """Learns the terms and their weights from the texts `X`. `y` is ignored."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: TextsLike, y: object = None) -> Rows:
        """Fits the texts `X`, and gives a vector for each."""
        read = self.read(texts := as_texts(X))
        return self.learn(read.terms, read.embedded, any(texts))

    def transform(self, X: TextsLike, *, embeddings: Embeddings = None) -> Rows:
        """Vectors of new texts. Terms that `fit` did not see are ignored."""
        check_is_fitted(self, "views_")
        read = self.read_new(as_texts(X), embeddings)
        return self.transform_counts(read.terms.counts_in(self.vocabulary_), read.embedded)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        check_is_fitted(self, "views_")
        if self.representation == "tfidf":
            return np.array(list(self.vocabulary_), object)
        width = sum(view["projection"].shape[1] for view in self.views_) or self.embedding_width_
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


def as_transformer(plain: Vectorizer) -> TextVectorizer:
    """It shares all attributes with `plain`, so a change of its settings takes effect there."""
    made = TextVectorizer()
    made.__dict__ = vars(plain)
    return made

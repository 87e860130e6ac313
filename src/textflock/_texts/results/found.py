"""What a clustering of texts holds, on each of its levels."""

import math
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from textflock._core.checks.arguments import Whole, real_number, whole_number
from textflock._core.checks.caching import cached_property
from textflock._core.checks.dates.periods import days_of
from textflock._core.checks.inputs import TextsLike, as_texts
from textflock._core.execution.blas import serial_blas
from textflock._core.frames import RowNames
from textflock._kernels.arrays import Floats, Labels
from textflock._texts.choices import MethodName, Representation
from textflock._texts.methods.levels.merits import with_level
from textflock._texts.model.confidence import own_confidences
from textflock._texts.model.description import describe
from textflock._texts.model.model import TopicModel
from textflock._texts.model.naming import topic_names
from textflock._texts.model.source import check_columns

if TYPE_CHECKING:
    from textflock._texts.features.vectorizer import TextVectorizer

_COSTLY = ("_topic_names", "confidences")


@dataclass(frozen=True, eq=False, repr=False)
class FoundTopics:
    """`TextClusters` describes the fields."""

    labels: Labels
    score: float
    keywords: list[list[str]]
    typical: list[list[int]]
    empty: Labels
    curve: dict[int, float] | None
    method: MethodName
    _model: TopicModel
    _rows: RowNames | None

    @cached_property
    def vectorizer(self) -> "TextVectorizer":
        """How the texts were represented."""
        from textflock._texts.features.vectorizer import as_transformer  # and so scikit-learn

        return as_transformer(self._model.kept.vectorizer)

    @property
    def representation(self) -> Representation:
        """The kind of vectors that were clustered."""
        return self._model.kept.vectorizer.representation

    @property
    def language(self) -> str:
        """The language whose stop words and stems were used, or "none"."""
        return self._model.kept.vectorizer.language_

    @property
    def languages(self) -> list[str]:
        """The languages that the texts were found to be in, the commonest first."""
        return list(self._model.kept.vectorizer.languages_)

    @property
    def left_out(self) -> dict[str, Any]:
        """What the fit took for boilerplate.

        The number of "texts" that lost something, of "quotes" and of "non_answers", and the
        commonest "phrases", each with its number of texts.
        """
        return deepcopy(dict(self._model.kept.vectorizer.left_out_))

    def own_words(self, texts: TextsLike) -> list[str]:
        """The texts without greetings, signatures and quotes. A non-answer is blank."""
        return self._model.kept.vectorizer.own_words(as_texts(texts))

    @property
    def dropped(self) -> Labels:
        """The positions of the texts of the topics that were dropped."""
        return self._model.kept.dropped.copy()

    @property
    def columns(self) -> dict[str, Any]:
        """The names of the input's columns by role, as `remember` took them."""
        return check_columns(self._model.source.columns)

    def remember(
        self,
        columns: dict[str, Any] | None = None,
        *,
        dates: Iterable[Any] | None = None,
        day_first: bool | None = None,
    ) -> Self:
        """With notes on the input, which last through saving and updating.

        Parameters
        ----------
        columns : the names of the "text", "date", "id" and "by" columns, and "day_first", for
            `textflock assign` to use. There may be lists of "text" and "by" columns.
        dates : one for each text, with which `Assignment.trend` compares later texts.
        """
        source = self._model.source
        if columns is not None:
            source = replace(source, columns=check_columns(columns))
        if dates is not None:
            source = replace(source, days=days_of(dates, len(self.labels), day_first))
        made = replace(self, _model=replace(self._model, source=source))
        vars(made).update({x: vars(self)[x] for x in _COSTLY if x in vars(self)})
        return made

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return len(self.keywords)

    @property
    def sizes(self) -> Labels:
        """The number of texts in each cluster."""
        return np.bincount(self.labels + 1)[1:]

    @property
    def names(self) -> list[str]:
        """For each topic, words that most of its texts have, or the name that it was given."""
        return list(self._topic_names)

    @property
    def levels(self) -> list[int]:
        """Up to six numbers of topics that are worth reading, ascending. `n_clusters` is one."""
        with serial_blas():
            return with_level(self.n_clusters, self._model.hierarchy.levels)

    @property
    def has_words(self) -> bool:
        """False for the clusters of `cluster_vectors`."""
        return self._model.kept.vectorizer.has_words()

    @property
    def has_embeddings(self) -> bool:
        """Whether embeddings had a part in the fit."""
        return self._model.kept.bags.embedded is not None

    @cached_property
    def confidences(self) -> Floats:
        """The `confidence` of each fitted text, as if it were new."""
        model = self._model
        model.require_texts()
        with serial_blas():
            found = own_confidences(model.kept, model.labels, np.arange(len(self.labels)))
        return np.where(self.labels < 0, 0, found)

    def outliers(self, share: float = 0.01) -> Labels:
        """The positions of this share of the fitted texts: those of least confidence, worst first.

        Texts with no cluster are left out.
        """
        rows = np.flatnonzero(self.labels >= 0)
        count = math.ceil(real_number("share", share, 0, 1) * len(rows))
        return rows[np.argsort(self.confidences[rows], kind="stable")[:count]]

    def at(self, k: Whole) -> Self:
        """The same texts in k topics, up to `levels[-1]`. Each lies inside one coarser topic."""
        k = whole_number("k", k, 1, self.levels[-1])
        if k == self.n_clusters:
            return self
        found = self._other_levels.get(k) or self._with(self._model.at(k))
        return self._other_levels.setdefault(k, found) if k in self.levels else found

    @property
    def _noun(self) -> str:
        return "text" if self.has_words else "row"

    @cached_property
    def _topic_names(self) -> list[str]:
        model = self._model
        return topic_names(model.kept, self.labels, self.keywords, model.fixed_names)

    @cached_property
    def _other_levels(self) -> dict[int, Self]:
        return {}

    def _id(self, topic: Any) -> int:
        return whole_number("a topic's id", topic, 0, self.n_clusters - 1)

    def _with(self, model: TopicModel, empty: Labels | None = None) -> Self:
        kept = model.kept
        vectors = kept.vectors[kept.counted]
        shown = describe(model, vectors, self.empty if empty is None else empty)
        return type(self)(*shown, None, self.method, model, self._rows)

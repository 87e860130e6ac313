"""Giving new texts a topic, and learning from them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arguments import real_number
from textflock._core.checks.dates.periods import days_of
from textflock._core.checks.inputs import TextsLike, as_texts
from textflock._core.execution.blas import serial_blas
from textflock._core.frames import RowNames, stacked_names
from textflock._kernels.arrays import Floats, Labels
from textflock._texts.assignment import Assignment
from textflock._texts.features.embeddings import Embeddings, can_encode
from textflock._texts.model.batches import bytes_of, marks_of
from textflock._texts.model.confidence import own_confidences
from textflock._texts.model.kept import Bags
from textflock._texts.results.correcting import CorrectableTopics
from textflock._vectors.pairwise.rows import dense_vectors

if TYPE_CHECKING:
    from textflock._texts.result import TextClusters


class AssigningTopics(CorrectableTopics):
    def update(self, texts: TextsLike | None = None, embeddings: Embeddings = None) -> Self:
        """With new texts added, whose labels follow those of the old ones.

        Old texts keep their ids, and topics their names. New texts that gather where there are
        hardly any old ones form new topics.
        """
        model, new_rows = self._model, RowNames.of(embeddings if texts is None else texts)
        texts, embeddings = self._batch(texts, embeddings)
        if not texts:
            return self
        if model.learned.was_update(marks := self._marks(texts, embeddings)):
            raise ValueError(f"an earlier update has already learned from just these {self._noun}s")
        rows = stacked_names(self._rows, len(self.labels), new_rows, len(texts))
        read = self._model.kept.vectorizer.read_new(texts, embeddings)
        with serial_blas():
            new, empty = model.update(read, bytes_of(marks), self.names, self.empty)
            learned = model.learned.with_texts(marks, is_update=True)
            source = model.source.with_days(len(self.labels), len(texts), None)
            new = replace(new, learned=learned, source=source)
            return replace(self._with(new, empty), _rows=rows)

    def predict(
        self,
        texts: TextsLike | None = None,
        *,
        embeddings: Embeddings = None,
        reject: float | None = None,
    ) -> Labels:
        """The cluster of each new text. One with nothing that the model knows gets -1.

        A fitted text keeps its own.
        With `reject=0.05`, a text gets -1 if its `confidence` is below that of 95% of the fitted
        texts, each taken as if it were new.
        """
        if reject is not None:
            return self.assign(texts, embeddings=embeddings, reject=reject).labels
        bags, marks = self._bags_of(*self._batch(texts, embeddings))
        with serial_blas():
            return self._model.predict(bags, marks)

    def confidence(self, texts: TextsLike | None = None, embeddings: Embeddings = None) -> Floats:
        """From 0 to 1 for each new text: its likeness to the nearest texts of its topic."""
        return self.assign(texts, embeddings=embeddings).confidences

    def assign(
        self,
        texts: TextsLike | None = None,
        *,
        embeddings: Embeddings = None,
        reject: float | None = None,
        update: bool = False,
        count_again: bool = False,
        dates: Iterable[Any] | None = None,
        day_first: bool | None = None,
    ) -> Assignment:
        """What `textflock assign` finds: the labels of `predict`, with confidences and tables.

        With `update` they are those of `update`. It refuses a run of rows that the model has
        learned from, unless `count_again` says that they really came again. `dates` are for the
        batch's `trend`, and an update remembers them.
        """
        given, model, topics = (texts, embeddings), self._model, self
        rows = RowNames.of(embeddings if texts is None else texts)
        texts, embeddings = self._batch(texts, embeddings)
        days = None if dates is None else days_of(dates, len(texts), day_first)
        share = None if reject is None else real_number("reject", reject, 0, 1)
        if update and reject is not None:
            raise ValueError("--update (update=) gives every text a topic, so it takes no --reject")
        if (
            update
            and not count_again
            and (seen := model.learned.repeated_rows(self._marks(texts, embeddings)))
        ):
            raise ValueError(
                f"the model has already learned from rows {seen.start + 1:,} to {seen.stop:,}, "
                f"which would count twice: give --update only the new {self._noun}s, or "
                "--count-again (count_again=True) if these really came again"
            )
        if update:
            topics = self.update(*given) if rows else self.update(texts, embeddings)
            if days is not None and texts:
                source = model.source.with_days(len(self.labels), len(texts), days)
                topics = replace(topics, _model=replace(topics._model, source=source))
            new, model = np.arange(len(self.labels), len(topics.labels)), topics._model
            with serial_blas():
                labels, found = topics.labels[new], own_confidences(model.kept, model.labels, new)
        else:
            bags, marks = self._bags_of(texts, embeddings)
            with serial_blas():
                labels, found = model.assign(bags, marks)
                if share and len(usual := model.usual_confidences):
                    labels[(found < np.quantile(usual, share)) | (found == 0)] = -1
        whole, index = cast("TextClusters", topics), rows and rows.held
        return Assignment(whole, labels, found, self.n_clusters, index, len(self.labels), days)

    def _batch(self, texts: TextsLike | None, embeddings: Any) -> tuple[list[str], Any]:
        """The new texts and embeddings. Bare vectors get blank texts, and ignore any others."""
        if self.has_words:
            if texts is None:
                raise ValueError("these topics were found with words, so they need the texts too")
            return as_texts(texts), embeddings
        if embeddings is None or can_encode(embeddings):
            raise ValueError("these clusters are of vectors: pass the new rows as embeddings=")
        return [""] * len(rows := dense_vectors(embeddings, "embeddings")), rows

    def _marks(self, texts: list[str], embeddings: Any) -> list[str]:
        return texts if self.has_words else marks_of(embeddings)

    def _bags_of(self, texts: list[str], embeddings: Embeddings) -> tuple[Bags, NDArray[np.uint8]]:
        read = self._model.kept.vectorizer.read_new(texts, embeddings)
        bags = Bags.of(read.terms, read.embedded, self._model.kept.vectorizer)
        return bags, bytes_of(texts) if self.has_words else np.zeros(len(texts), np.uint8)

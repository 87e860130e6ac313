"""What a model keeps of its texts: enough to place, describe and update topics."""

from copy import copy
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textflock._core.checks.caching import cached_property
from textflock._core.execution.threads import run_tasks, spans, thread_count
from textflock._core.tokens.counting import Terms, WordSequences
from textflock._kernels.arrays import Int32s, Labels, Reals, Singles
from textflock._texts.distinct import distinct_texts
from textflock._texts.features.embeddings import can_encode
from textflock._texts.features.phrases import Phrases, find_phrases
from textflock._texts.features.reading import ReadTexts
from textflock._texts.features.vectorizing import Vectorizer
from textflock._texts.methods.space import Space
from textflock._vectors.pairwise.rows import Rows, nonzero_rows


@dataclass(frozen=True)
class Bags:
    """Texts in a vectorizer's columns. `n_rare` counts each one's terms that have no column."""

    counts: Rows
    n_rare: Int32s
    embedded: Reals | None

    @classmethod
    def of(cls, terms: Terms, embedded: Reals | None, vectorizer: Vectorizer) -> "Bags":
        counts = terms.counts_in(vectorizer.vocabulary_)
        n_rare = np.diff(terms.counts.indptr) - np.diff(counts.indptr)
        return cls(counts, n_rare.astype(np.int32), embedded)

    def __getitem__(self, rows: Any) -> "Bags":
        embedded = None if self.embedded is None else self.embedded[rows]
        return Bags(self.counts[rows], self.n_rare[rows], embedded)

    def vectors(self, vectorizer: Vectorizer) -> Rows:
        embedded = None if self.embedded is None else self.embedded.astype(np.float32, copy=False)
        return vectorizer.transform_counts(self.counts, embedded)


def _halved(rows: Reals, n_threads: int) -> Reals:
    if rows.dtype == np.float16:
        return rows
    halves, blocks = np.empty(rows.shape, np.float16), spans(len(rows), 4096)
    run_tasks(lambda span: np.copyto(halves[slice(*span)], rows[slice(*span)]), blocks, n_threads)
    return halves


@dataclass(eq=False)
class KeptTexts:
    """`counted` marks the first of each set of equal texts, unless they are empty.

    `dropped` has the positions of the texts of dropped topics. They do not count, and their vectors
    are zeros.
    """

    vectorizer: Vectorizer
    bags: Bags
    spellings: list[str]
    counted: NDArray[np.bool_]
    _phrases: Phrases | WordSequences
    dropped: Labels = field(default_factory=lambda: np.empty(0, np.int64))

    @classmethod
    def of(
        cls,
        vectorizer: Vectorizer,
        terms: Terms,
        embedded: Singles | None,
        counted: NDArray[np.bool_],
        phrases: Phrases | WordSequences,
    ) -> "KeptTexts":
        """From the terms and embeddings that `vectorizer` has just learned."""
        halved = None if embedded is None else _halved(embedded, thread_count(vectorizer.n_jobs))
        known = vectorizer.vocabulary_
        spellings = list(compress(terms.spellings, map(known.__contains__, terms.names)))
        return cls(vectorizer, Bags.of(terms, halved, vectorizer), spellings, counted, phrases)

    @property
    def phrases(self) -> Phrases:
        if isinstance(self._phrases, WordSequences):
            self._phrases = find_phrases(self._phrases)
        return self._phrases

    @property
    def terms(self) -> Terms:
        fitted = self.vectorizer
        return Terms(self.bags.counts, list(fitted.vocabulary_), self.spellings, fitted.language_)

    @cached_property
    def vectors(self) -> Rows:
        return self._without_dropped(self.bags.vectors(self.vectorizer))

    def _without_dropped(self, vectors: Rows) -> Rows:
        if len(self.dropped):
            stays = np.ones(len(self.counted), np.float32)
            stays[self.dropped] = 0
            vectors = sparse.diags_array(stays).tocsr() @ vectors
        return vectors.astype(np.float32, copy=False)

    @cached_property
    def has_direction(self) -> NDArray[np.bool_]:
        return nonzero_rows(self.vectors)

    @cached_property
    def shaping(self) -> NDArray[np.bool_]:
        """The texts that shape topics: those that count, and have a direction."""
        return self.counted & self.has_direction

    @property
    def are_alike(self) -> bool:
        """Whether there are texts, and none has a direction."""
        return bool(self.counted.any() and not self.has_direction.any())

    def space(self, rows: Any) -> Space:
        return Space.of_vectors(self.vectors[rows], self.vectorizer.n_jobs)

    def extend(self, new: ReadTexts, k: int, dropped: Labels) -> tuple["KeptTexts", Labels]:
        """The old and the new texts, with vectors learned from both. Some new ones are `dropped`.

        Also, for each new text, the first text that equals it, or -1 if it is empty.
        """
        n_old = len(self.counted)
        both, embedded = self.terms.append(new.terms), new.embedded
        if embedded is not None and self.bags.embedded is not None:
            # Rounded as the old ones are, so that equal texts stay equal.
            embedded = np.vstack(
                [self.bags.embedded, embedded.astype(np.float16)], dtype=np.float32
            )
        vectorizer = copy(self.vectorizer)
        vectorizer.n_clusters = k
        if not can_encode(vectorizer.embeddings):
            vectorizer.embeddings = None  # an array of the old texts alone
        vectors = vectorizer.learn(both, embedded, self.vectorizer.has_words())
        distinct = distinct_texts(both.counts, embedded)
        places = distinct.places[n_old:]
        twins = np.where(places < 0, -1, np.append(distinct.rows, -1)[places])
        counted = np.concatenate([self.counted, twins == n_old + np.arange(len(twins))])
        kept = KeptTexts.of(
            vectorizer, both, embedded, counted, self.phrases.append(find_phrases(new.sequences))
        )
        kept.bags.n_rare[:n_old] += self.bags.n_rare
        kept.dropped = np.concatenate([self.dropped, n_old + dropped])
        kept.vectors = kept._without_dropped(vectors)
        return kept, twins

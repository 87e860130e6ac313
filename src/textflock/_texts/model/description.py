"""What is shown of a model's topics, and that as the JSON values of a stored model."""

import math
from typing import Any, NamedTuple

import numpy as np

from textflock._core.execution.blas import serial_blas
from textflock._kernels.arrays import Labels
from textflock._texts import summaries
from textflock._texts.model.model import TopicModel
from textflock._vectors.pairwise.rows import Rows


class Description(NamedTuple):
    """The first fields of a `TextClusters`."""

    labels: Labels
    score: float
    keywords: list[list[str]]
    typical: list[list[int]]
    empty: Labels

    def pack(self) -> dict[str, Any]:
        return {
            "score": None if math.isnan(self.score) else self.score,
            "keywords": self.keywords,
            "typical": self.typical,
            "empty": self.empty.tolist(),
        }

    @classmethod
    def unpack(cls, model: TopicModel, fields: dict[str, Any]) -> "Description":
        empty = np.array(fields["empty"], np.int64)
        score = math.nan if fields["score"] is None else fields["score"]
        return cls(_show_labels(model, empty), score, fields["keywords"], fields["typical"], empty)


def describe(model: TopicModel, vectors: Rows, empty: Labels) -> Description:
    """`vectors` are those of the texts that count."""
    kept, labels = model.kept, _show_labels(model, empty)
    with serial_blas():
        score = summaries.silhouette(vectors, model.labels[kept.counted], kept.vectorizer.n_jobs)
        keywords = summaries.keywords(kept.terms, labels, model.k)
        typical = summaries.typical_rows(vectors, kept.counted, kept.bags.counts, labels)
    return Description(labels, score, keywords, typical, empty)


def _show_labels(model: TopicModel, empty: Labels) -> Labels:
    """-1 for dropped texts, and for empty ones unless their topic has no other text that counts."""
    labels, counted = model.labels.copy(), model.kept.counted.copy()
    counted[empty] = False
    has_others = np.bincount(labels[counted], minlength=model.k) > 0
    labels[empty[has_others[labels[empty]]]] = -1
    labels[model.kept.dropped] = -1
    return labels

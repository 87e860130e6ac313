"""A batch of new texts in a model's topics."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from textflock._core.checks.dates import Days
from textflock._core.checks.dates.periods import Periods
from textflock._core.checks.inputs import TextsLike, as_texts
from textflock._core.frames import DataFrame, RowNames, chosen_frame
from textflock._core.public import public
from textflock._core.tables import Columns, Tables, pick_columns
from textflock._kernels.arrays import Floats, Labels
from textflock._texts.summaries import N_TYPICAL, best_fitting, choose_examples
from textflock._texts.topic_tables import breakdown_columns, label_columns
from textflock._texts.trends import Shift, recent_rows

if TYPE_CHECKING:
    from textflock._texts.result import TextClusters

_POOR_FIT = 0.1  # this share of the model's own texts fit too badly to be examples


@public
@dataclass(frozen=True, eq=False)
class Assignment:
    """What `TextClusters.assign` found.

    Attributes
    ----------
    topics : the model, which after an update has learned from the batch.
    labels, confidences : one for each text of the batch. -1 is no topic.
    n_known : the number of topics before the batch. Any later ones are new.
    index : that of a pandas input, or None.
    days : each text's date, if `assign` was given dates.
    """

    topics: "TextClusters"
    labels: Labels
    confidences: Floats
    n_known: int
    index: Any
    _n_earlier: int | None = None
    days: Days | None = None

    def tables(self) -> Tables:
        """The "texts" of the batch, and the "clusters" with their sizes in it."""
        names, k = self.topics.names, self.topics.n_clusters
        return Tables(
            texts=lambda: label_columns(self.labels, names, self.confidences),
            clusters=lambda: {
                "cluster": np.arange(k),
                "name": names,
                "size": np.bincount(self.labels + 1, minlength=k + 1)[1:],
                "is_new": [topic >= self.n_known for topic in range(k)],
                "keywords": [list(words) for words in self.topics.keywords],
            },
        )

    def trend(self) -> Columns:
        """The table of each topic's "share" of the batch, beside its "earlier_share".

        That is of the model's texts from the eight weeks before the batch, if both have dates, or
        else of all its texts. "trend" is "up" or "down" if chance cannot explain the change, "new"
        for a new topic, and otherwise "".
        """
        earlier, days = self.earlier()
        if (recent := recent_rows(days, self.days)) is not None:
            earlier = earlier[recent]
        shift = Shift.between(self.labels, earlier, self.topics.n_clusters)
        words = np.array(["", "up", "down"], object)[np.sign(shift.errors).astype(int)]
        words[self.n_known :] = "new"
        return pick_columns(self.tables()["clusters"], "cluster", "name", "size") | {
            "share": shift.share.round(4),
            "earlier_share": shift.other_share.round(4),
            "trend": words.tolist(),
        }

    def earlier(self) -> tuple[Labels, Days | None]:
        """The labels of the texts that the model had before the batch, and any dates of those."""
        days, n = self.topics._model.source.days, self._n_earlier
        return self.topics.labels[:n], None if days is None else days[:n].copy()

    def examples(self, texts: TextsLike) -> list[list[int]]:
        """For each topic, the positions of up to five of the batch's texts that fit it well."""
        topics, texts = self.topics, as_texts(texts)
        if len(texts) != len(self.labels):
            raise ValueError(f"there are {len(texts):,} texts, but {len(self.labels):,} labels")
        usual = topics._model.usual_confidences
        least = np.quantile(usual, _POOR_FIT) if len(usual) else 0
        ranked = best_fitting(self.confidences, self.labels, topics.n_clusters, float(least))
        if not topics.has_words:
            return [rows[:N_TYPICAL].tolist() for rows in ranked]
        own = topics.own_words([texts[row] for row in np.concatenate(ranked)])
        return choose_examples(ranked, own, topics.keywords, topics.language)

    def breakdown(self, values: Iterable[Any]) -> Columns:
        """The table of each topic's size under each value, from one for each text of the batch."""
        return breakdown_columns(values, self.labels, self.topics.names)

    def to_frame(self, table: Literal["texts", "clusters"] = "texts") -> DataFrame:
        """One of `tables` as a pandas frame."""
        named = table == "texts" and self.index is not None
        return chosen_frame(table, self.tables(), RowNames(self.index) if named else None)

    def over_time(self, dates: Iterable[Any], *, day_first: bool | None = None) -> Columns:
        """The table of each topic's size in each period, from a date for each text of the batch."""
        return Periods.of(dates, len(self.labels), day_first).tabulate(
            self.labels, self.topics.names
        )

"""A batch of new texts in a model's topics."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from textflock._core.checks.dates.periods import Periods
from textflock._core.frames import DataFrame, RowNames, chosen_frame
from textflock._core.public import public
from textflock._core.tables import Columns, Tables
from textflock._kernels.arrays import Floats, Labels

if TYPE_CHECKING:
    from textflock._texts.result import TextClusters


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
    """

    topics: "TextClusters"
    labels: Labels
    confidences: Floats
    n_known: int
    index: Any

    def tables(self) -> Tables:
        """The "texts" of the batch, and the "clusters" with their sizes in it."""
        names, k = self.topics.names, self.topics.n_clusters
        return Tables(
            texts=lambda: {
                "cluster": self.labels,
                "topic": np.array([*names, ""], object)[self.labels],
                "confidence": self.confidences.round(4),
            },
            clusters=lambda: {
                "cluster": np.arange(k),
                "name": names,
                "size": np.bincount(self.labels + 1, minlength=k + 1)[1:],
                "is_new": [topic >= self.n_known for topic in range(k)],
                "keywords": [list(words) for words in self.topics.keywords],
            },
        )

    def to_frame(self, table: Literal["texts", "clusters"] = "texts") -> DataFrame:
        """One of `tables` as a pandas frame."""
        named = table == "texts" and self.index is not None
        return chosen_frame(table, self.tables(), RowNames(self.index) if named else None)

    def over_time(self, dates: Iterable[Any], *, day_first: bool | None = None) -> Columns:
        """The table of each topic's size in each period, from a date for each text of the batch."""
        return Periods.of(dates, len(self.labels), day_first).tabulate(
            self.labels, self.topics.names
        )

"""The result of clustering texts, with its tables and its storage. `results/` has the rest."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.dates.periods import Periods
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import check_jobs
from textflock._core.files.ledger import StrPath
from textflock._core.frames import DataFrame, RowNames, chosen_frame
from textflock._core.public import public
from textflock._core.tables import Columns, Tables
from textflock._core.tokens.contacts import term_gap, without_mail
from textflock._kernels.arrays import Floats
from textflock._migrations.topics import upgrade_text_clusters
from textflock._texts.agreement import measure_agreement
from textflock._texts.model.description import Description
from textflock._texts.model.layout import text_map
from textflock._texts.model.model import TopicModel
from textflock._texts.model.storage import load_model, pack_model, save_model, unpack_model
from textflock._texts.results.assigning import AssigningTopics
from textflock._texts.topic_tables import breakdown_columns, notebook_table, topic_tables


@public
@dataclass(frozen=True, eq=False, repr=False)
class TextClusters(AssigningTopics):
    """What `cluster_texts` or `cluster_vectors` found. It numbers clusters from the largest down.

    No method changes this object: those that change the topics return a new one. Clusters of
    vectors have no words, and take new rows as `embeddings=`, with no texts.

    Attributes
    ----------
    labels : each text's cluster, in input order; -1 for those that are `empty` or `dropped`.
    score : the mean cosine silhouette of the distinct texts' vectors; NaN for one cluster.
    keywords : for each cluster, the words that most set it apart.
    typical : for each cluster, the positions of typical texts that differ from each other.
    empty : the positions of the texts that had nothing to cluster by.
    curve : if k was chosen, the merit of each k that was tried; otherwise None.
    method : how the texts were clustered.
    """

    def agreement(self, classes: ArrayLike) -> dict[str, float]:
        """The "f", "accuracy" and "nmi" of the labels against each text's known class."""
        return measure_agreement(classes, self.labels)

    def over_time(self, dates: Iterable[Any], *, day_first: bool | None = None) -> Columns:
        """The table of each topic's size in each period, from a date for each text."""
        return Periods.of(dates, len(self.labels), day_first).tabulate(self.labels, self.names)

    def breakdown(self, values: Iterable[Any]) -> Columns:
        """The table of each topic's size under each value, from a value for each text."""
        return breakdown_columns(values, self.labels, self.names)

    def locate(self, rows: ArrayLike) -> Floats:
        """A point of the map for the texts at these positions. Only nearness counts."""
        places, n = np.asarray(rows), len(self.labels)
        listed = places.ndim == 1 and places.size and places.dtype.kind in "iu"
        if not listed or places.min() < -n or places.max() >= n:
            raise ValueError(f"rows must list one or more positions among the {n:,} texts")
        return text_map(self._model, places)

    def tables(self) -> Tables:
        """The "texts" in input order, the "clusters", the "levels", and the "curve" over k."""
        return topic_tables(self)

    def to_frame(
        self, table: Literal["texts", "clusters", "levels", "curve"] = "texts"
    ) -> DataFrame:
        """One of `tables` as a pandas frame. Texts that came from pandas keep their index."""
        return chosen_frame(table, self.tables(), self._rows if table == "texts" else None)

    def save(self, path: StrPath) -> None:
        """Writes a versioned file without pickle. It holds the texts' words, not their order."""
        described = self._pack(self.names) | {"index": _pack_index(self._rows)}
        with serial_blas():
            save_model(path, self._model, described)

    @classmethod
    def load(cls, path: StrPath, *, n_jobs: int | None = None) -> "TextClusters":
        """What `save` wrote."""
        check_jobs(n_jobs)
        model, described = load_model(path, n_jobs)
        return cls._unpack(model, described, described["index"])

    def __getstate__(self) -> dict[str, Any]:
        header, arrays = pack_model(self._model, self._pack(vars(self).get("_topic_names")))
        index = self._rows and self._rows.held
        return {"header": header, "arrays": arrays, "vectorizer": self.vectorizer, "index": index}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = upgrade_text_clusters(state)
        model = unpack_model(state["header"], state["arrays"], state["vectorizer"])
        vars(self).update(vars(self._unpack(model, state["header"]["described"], state["index"])))

    def _pack(self, names: list[str] | None) -> dict[str, Any]:
        shown = Description(self.labels, self.score, self.keywords, self.typical, self.empty)
        curve = None if self.curve is None else list(self.curve.items())
        return shown.pack() | {"names": names, "curve": curve, "method": self.method}

    @classmethod
    def _unpack(cls, model: TopicModel, fields: dict[str, Any], index: Any) -> "TextClusters":
        curve = None if fields["curve"] is None else dict(fields["curve"])
        rows = None if index is None else RowNames(index)
        made = cls(*Description.unpack(model, fields), curve, fields["method"], model, rows)
        if fields["names"]:
            vars(made)["_topic_names"] = fields["names"]
        return made

    def __repr__(self) -> str:
        return (
            f"<TextClusters: {len(self.labels):,} {self._noun}s in {self.n_clusters} clusters "
            f"by {self.method}, silhouette {self.score:.3f}>"
        )

    def _repr_html_(self) -> str:
        return notebook_table(self, self._noun)


def _pack_index(rows: RowNames | None) -> str | None:
    text = rows.to_json() if rows else None
    if text and without_mail([text], term_gap(told_apart=False)) != [text]:
        warnings.warn("the texts' index holds e-mail addresses, so it is not saved", stacklevel=3)
        return None
    return text

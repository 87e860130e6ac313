"""The result of clustering texts, and all that can be done with it."""

import math
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.arguments import Whole, real_number, whole_number
from textflock._core.checks.caching import cached_property
from textflock._core.checks.dates.periods import Periods
from textflock._core.checks.inputs import TextsLike, as_texts
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import check_jobs
from textflock._core.files.ledger import StrPath
from textflock._core.frames import DataFrame, RowNames, chosen_frame, stacked_names
from textflock._core.public import public
from textflock._core.tables import Columns, Tables
from textflock._core.tokens.contacts import term_gap, without_mail
from textflock._kernels.arrays import Floats, Labels
from textflock._migrations.topics import upgrade_text_clusters
from textflock._texts.agreement import measure_agreement
from textflock._texts.assignment import Assignment
from textflock._texts.choices import MethodName, Representation
from textflock._texts.features.embeddings import Embeddings, can_encode
from textflock._texts.methods.levels.merits import with_level
from textflock._texts.model.batches import marks_of
from textflock._texts.model.confidence import own_confidences
from textflock._texts.model.description import Description, describe
from textflock._texts.model.kept import Bags
from textflock._texts.model.layout import text_map
from textflock._texts.model.model import TopicModel
from textflock._texts.model.naming import topic_names
from textflock._texts.model.storage import load_model, pack_model, save_model, unpack_model
from textflock._texts.topic_tables import notebook_table, topic_tables
from textflock._vectors.pairwise.rows import dense_vectors

if TYPE_CHECKING:
    from textflock._texts.features.vectorizer import TextVectorizer

_NOT_NAMES = "names must map ids to names, as in {0: 'Billing'}"


@public
@dataclass(frozen=True, eq=False, repr=False)
class TextClusters:
    """What `cluster_texts` or `cluster_vectors` found. It numbers clusters from the largest down.

    No method changes this object: those that change the topics return a new one. Clusters of
    vectors have no words, and take new rows as `embeddings=`, with no texts.

    Attributes
    ----------
    labels : each text's cluster, in input order; -1 for those that are `empty`.
    score : the mean cosine silhouette of the distinct texts' vectors; NaN for one cluster.
    keywords : for each cluster, the words that most set it apart.
    typical : for each cluster, the positions of typical texts that differ from each other.
    empty : the positions of the texts that had nothing to cluster by.
    curve : if k was chosen, the merit of each k that was tried; otherwise None.
    method : how the texts were clustered.
    """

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
    def n_clusters(self) -> int:
        """The number of clusters."""
        return len(self.keywords)

    @property
    def sizes(self) -> Labels:
        """The number of texts in each cluster."""
        return np.bincount(self.labels + 1)[1:]

    @property
    def names(self) -> list[str]:
        """A short phrase for each topic, or the name that `rename` gave it."""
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

    def at(self, k: Whole) -> "TextClusters":
        """The same texts in k topics, up to `levels[-1]`. Each lies inside one coarser topic."""
        k = whole_number("k", k, 1, self.levels[-1])
        if k == self.n_clusters:
            return self
        found = self._other_levels.get(k) or self._with(self._model.at(k))
        return self._other_levels.setdefault(k, found) if k in self.levels else found

    def rename(self, names: Mapping[Any, str]) -> "TextClusters":
        """With the names in `{id: name}`."""
        if not isinstance(names, Mapping):
            raise ValueError(_NOT_NAMES)
        for topic, name in names.items():
            if not isinstance(name, str) or not name.strip():
                raise ValueError(f"the name of topic {topic} must be some text, not {name!r}")
        checked = {self._id(topic): str(name) for topic, name in names.items()}
        return replace(self, _model=self._model.rename(checked))

    def merge(self, ids: Iterable[Whole]) -> "TextClusters":
        """With these topics as one, under the lowest of their ids. Later ids close up."""
        topics = list(dict.fromkeys(map(self._id, ids))) if isinstance(ids, Iterable) else []
        if len(topics) < 2:
            raise ValueError(f"merge needs a list of two or more different ids, not {ids!r}")
        with serial_blas():
            return self._with(self._model.merge(topics))

    def split(self, id: Whole, n_parts: Whole = 2) -> "TextClusters":
        """With one topic in parts. The largest keeps the id, and the others take new ones."""
        topic, n_parts = self._id(id), whole_number("n_parts", n_parts, 2)
        with serial_blas():
            return self._with(self._model.split(topic, n_parts))

    def correct(self, names: Mapping[int, str], splits: Iterable[Whole] = ()) -> "TextClusters":
        """With each of `splits` in two, then these `names`, and then topics of one name merged."""
        if not isinstance(names, Mapping):
            raise ValueError(_NOT_NAMES)
        topics = reduce(TextClusters.split, splits, self)
        if not names:
            return topics
        for name in set(names.values()).intersection(topics.names):
            # Ids close up after a merge, so the same names would now merge other topics.
            if (ids := sorted(i for i in names if names[i] == name)) in topics._model.merges:
                raise ValueError(
                    f"this model has already merged {str(ids)[1:-1]} into {name!r}, and its ids "
                    "have changed since: leave out --names, or edit the clusters.csv that came "
                    "with it. To merge the topics that have these ids now, give them another name"
                )
        topics = topics.rename(names)
        for name in dict.fromkeys(names.values()):
            if len(alike := [topic for topic, own in enumerate(topics.names) if own == name]) > 1:
                topics = topics.merge(alike)
        return topics

    def update(
        self, texts: TextsLike | None = None, embeddings: Embeddings = None
    ) -> "TextClusters":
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
            new, empty = model.update(read, self.names, self.empty)
            new = replace(new, learned=model.learned.with_texts(marks, is_update=True))
            return replace(self._with(new, empty), _rows=rows)

    def predict(
        self,
        texts: TextsLike | None = None,
        *,
        embeddings: Embeddings = None,
        reject: float | None = None,
    ) -> Labels:
        """The cluster of each new text. One with nothing that the model knows gets -1.

        With `reject=0.05`, a text gets -1 if its `confidence` is below that of 95% of the fitted
        texts, each taken as if it were new.
        """
        if reject is not None:
            return self.assign(texts, embeddings=embeddings, reject=reject).labels
        bags = self._bags_of(*self._batch(texts, embeddings))
        with serial_blas():
            return self._model.predict(bags)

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
    ) -> Assignment:
        """What `textflock assign` finds: the labels of `predict`, with confidences and tables.

        With `update` they are those of `update`. It refuses a run of rows that the model has
        learned from, unless `count_again` says that they really came again.
        """
        given, model, topics = (texts, embeddings), self._model, self
        rows = RowNames.of(embeddings if texts is None else texts)
        texts, embeddings = self._batch(texts, embeddings)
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
            new, model = np.arange(len(self.labels), len(topics.labels)), topics._model
            with serial_blas():
                labels, found = topics.labels[new], own_confidences(model.kept, model.labels, new)
        else:
            bags = self._bags_of(texts, embeddings)
            with serial_blas():
                labels, found = model.assign(bags)
                if share and len(usual := model.usual_confidences):
                    labels[(found < np.quantile(usual, share)) | (found == 0)] = -1
        return Assignment(topics, labels, found, self.n_clusters, rows and rows.held)

    def agreement(self, classes: ArrayLike) -> dict[str, float]:
        """The "f", "accuracy" and "nmi" of the labels against each text's known class."""
        return measure_agreement(classes, self.labels)

    def over_time(self, dates: Iterable[Any], *, day_first: bool | None = None) -> Columns:
        """The table of each topic's size in each period, from a date for each text."""
        return Periods.of(dates, len(self.labels), day_first).tabulate(self.labels, self.names)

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

    @property
    def _noun(self) -> str:
        return "text" if self.has_words else "row"

    @cached_property
    def _topic_names(self) -> list[str]:
        model = self._model
        return topic_names(model.kept, model.labels, self.keywords, model.fixed_names)

    @cached_property
    def _other_levels(self) -> dict[int, "TextClusters"]:
        return {}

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

    def _bags_of(self, texts: list[str], embeddings: Embeddings) -> Bags:
        read = self._model.kept.vectorizer.read_new(texts, embeddings)
        return Bags.of(read.terms, read.embedded, self._model.kept.vectorizer)

    def _id(self, topic: Any) -> int:
        return whole_number("a topic's id", topic, 0, self.n_clusters - 1)

    def _with(self, model: TopicModel, empty: Labels | None = None) -> "TextClusters":
        kept = model.kept
        vectors = kept.vectors[kept.counted]
        shown = describe(model, vectors, self.empty if empty is None else empty)
        return TextClusters(*shown, None, self.method, model, self._rows)


def _pack_index(rows: RowNames | None) -> str | None:
    text = rows.to_json() if rows else None
    if text and without_mail([text], term_gap(told_apart=False)) != [text]:
        warnings.warn("the texts' index holds e-mail addresses, so it is not saved", stacklevel=3)
        return None
    return text

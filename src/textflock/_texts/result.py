"""The result of clustering texts, and all that can be done with it."""

import html
import math
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from sklearn.exceptions import NotFittedError

from textflock._core.checks.arguments import Whole, real_number, whole_number
from textflock._core.checks.caching import cached_property
from textflock._core.checks.inputs import TextsLike, as_texts
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import check_jobs
from textflock._core.files.escaping import printable
from textflock._core.files.ledger import StrPath
from textflock._core.frames import DataFrame, RowNames, chosen_frame, stacked_names
from textflock._core.tables import Columns
from textflock._core.tokens.contacts import term_gap, without_mail
from textflock._kernels.arrays import Floats, Labels
from textflock._texts import summaries
from textflock._texts.features.embeddings import Embeddings
from textflock._texts.features.vectorizer import TextVectorizer
from textflock._texts.methods.registry import MethodName
from textflock._texts.model.confidence import own_confidences
from textflock._texts.model.levels import with_level
from textflock._texts.model.memory import Bags
from textflock._texts.model.model import TopicModel
from textflock._texts.model.naming import topic_names
from textflock._texts.model.storage import load_model, save_model
from textflock._vectors.pairwise.rows import Rows, nonzero_rows

_SHOWN_TOPICS = 30


@dataclass(frozen=True, eq=False, repr=False)
class TextClusters:
    """What `cluster_texts` found. It numbers clusters from the largest down.

    No method changes this object: those that change the topics return a new one.

    Attributes
    ----------
    labels : each text's cluster, in input order; -1 for those that are `empty`.
    score : the mean cosine silhouette of the distinct texts' vectors; NaN for one cluster.
    keywords : for each cluster, the words that most set it apart.
    typical : for each cluster, the positions of typical texts that differ from each other.
    empty : the positions of the texts that had nothing to cluster by.
    curve : if k was chosen, the merit of each k that was tried; otherwise None.
    method, vectorizer : how the texts were clustered and represented.
    """

    labels: Labels
    score: float
    keywords: list[list[str]]
    typical: list[list[int]]
    empty: Labels
    curve: dict[int, float] | None
    method: MethodName
    vectorizer: TextVectorizer
    # The first release's pickles have the first two, and lack the model.
    _assigner: Any = None
    _names: Any = None
    _model: TopicModel | None = None
    _rows: RowNames | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._model is not None:  # as `load` does
            vars(self)["labels"] = _shown_labels(self._model, self.empty)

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
            return with_level(self.n_clusters, self._needed("levels").hierarchy.levels)

    def at(self, k: Whole) -> "TextClusters":
        """The same texts in k topics, up to `levels[-1]`. Each lies inside one coarser topic."""
        k = whole_number("k", k, 1, self.levels[-1])
        return self if k == self.n_clusters else self._with(self._needed("levels").at(k))

    def rename(self, names: Mapping[Any, str]) -> "TextClusters":
        """With the names in `{id: name}`."""
        if not isinstance(names, Mapping):
            raise ValueError("names must map ids to names, as in {0: 'Billing'}")
        for topic, name in names.items():
            if not isinstance(name, str) or not name.strip():
                raise ValueError(f"the name of topic {topic} must be some text, not {name!r}")
        checked = {self._id(topic): str(name) for topic, name in names.items()}
        return replace(self, _model=self._needed("names").renamed(checked))

    def merge(self, ids: Iterable[Whole]) -> "TextClusters":
        """With these topics as one, under the lowest of their ids. Later ids close up."""
        topics = list(dict.fromkeys(map(self._id, ids))) if isinstance(ids, Iterable) else []
        if len(topics) < 2:
            raise ValueError(f"merge needs a list of two or more different ids, not {ids!r}")
        with serial_blas():
            return self._with(self._needed("corrections").merged(topics))

    def split(self, id: Whole, n_parts: Whole = 2) -> "TextClusters":
        """With one topic in parts. The largest keeps the id, and the others take new ones."""
        topic, n_parts = self._id(id), whole_number("n_parts", n_parts, 2)
        with serial_blas():
            return self._with(self._needed("corrections").split(topic, n_parts))

    def update(self, texts: TextsLike, embeddings: Embeddings = None) -> "TextClusters":
        """With new texts added, whose labels follow those of the old ones.

        Old texts keep their ids, and topics their names. New texts that gather where there are
        hardly any old ones form new topics.
        """
        model = self._needed("updates")
        new_rows = RowNames.of(texts)
        if not (texts := as_texts(texts)):
            return self
        if model.learned.was_update(texts):
            raise ValueError("an earlier update has already learned from just these texts")
        rows = stacked_names(self._rows, len(self.labels), new_rows, len(texts))
        read = self.vectorizer._read_new(texts, embeddings)
        with serial_blas():
            new, empty = model.updated(*read, self.names, self.empty)
            new = replace(new, learned=model.learned.with_texts(texts, is_update=True))
            return replace(self._with(new, empty), _rows=rows)

    def predict(
        self, texts: TextsLike, *, embeddings: Embeddings = None, reject: float | None = None
    ) -> Labels:
        """The cluster of each new text. One with nothing that the model knows gets -1.

        With `reject=0.05`, a text gets -1 if its `confidence` is below that of 95% of the fitted
        texts, each taken as if it were new.
        """
        if reject is not None:
            return self._assign(texts, embeddings, reject)[0]
        if self._model is None:
            return self._predict_as_0_1(self.vectorizer.transform(texts, embeddings=embeddings))
        bags = self._bags_of(texts, embeddings)
        with serial_blas():
            return self._model.predict(bags)

    def confidence(self, texts: TextsLike, embeddings: Embeddings = None) -> Floats:
        """From 0 to 1 for each new text: its likeness to the nearest texts of its topic."""
        return self._assign(texts, embeddings, None)[1]

    def save(self, path: StrPath) -> None:
        """Writes a versioned file without pickle. It holds the texts' words, not their order."""
        fields = {
            "score": None if math.isnan(self.score) else self.score,
            "keywords": self.keywords,
            "typical": self.typical,
            "names": self.names,
            "empty": self.empty.tolist(),
            "curve": None if self.curve is None else list(self.curve.items()),
            "method": self.method,
            "index": _saved_index(self._rows),
        }
        with serial_blas():
            save_model(path, self._needed("saving"), fields)

    @classmethod
    def load(cls, path: StrPath, *, n_jobs: int | None = None) -> "TextClusters":
        """What `save` wrote."""
        check_jobs(n_jobs)
        model, fields = load_model(path, n_jobs)
        loaded = cls(
            _shown_labels(model, empty := np.array(fields["empty"], np.int64)),
            math.nan if fields["score"] is None else fields["score"],
            fields["keywords"],
            fields["typical"],
            empty,
            None if fields["curve"] is None else dict(fields["curve"]),
            fields["method"],
            model.memory.vectorizer,
            _model=model,
            _rows=RowNames(fields["index"]) if fields.get("index") else None,
        )
        vars(loaded)["_topic_names"] = fields["names"]
        return loaded

    def to_frame(self, table: Literal["texts", "clusters", "curve"] = "texts") -> DataFrame:
        """A pandas frame of the "texts" in input order, the "clusters", or the "curve" over k.

        Texts that came from pandas keep their index.
        """
        curve = self.curve or {}
        tables = {
            "texts": self._text_columns,
            "clusters": lambda: {
                "cluster": np.arange(self.n_clusters),
                "size": self.sizes,
                "keywords": [list(words) for words in self.keywords],
                "typical": [list(rows) for rows in self.typical],
                **({"name": self.names} if self._model else {}),
            },
            "curve": lambda: {"k": np.array([*curve], int), "merit": np.array([*curve.values()])},
        }
        return chosen_frame(table, tables, self._rows if table == "texts" else None)

    def __repr__(self) -> str:
        return (
            f"<TextClusters: {len(self.labels):,} texts in {self.n_clusters} clusters "
            f"by {self.method}, silhouette {self.score:.3f}>"
        )

    def _repr_html_(self) -> str | None:
        if self._model is None:
            return None
        sizes, n = self.sizes, len(self.labels)
        rows = [("id", "name", "texts", "share", "key words")] + [
            (
                str(i),
                self.names[i],
                f"{sizes[i]:,}",
                f"{sizes[i] / n:.1%}",
                ", ".join(self.keywords[i]),
            )
            for i in np.argsort(-sizes, kind="stable")[:_SHOWN_TOPICS].tolist()
        ]
        lines = [
            "".join(
                f'<{tag} style="text-align: left">{html.escape(printable(cell))}</{tag}>'
                for cell in row
            )
            for row, tag in zip(rows, ["th"] + ["td"] * len(rows), strict=False)
        ]
        shown = f" The {_SHOWN_TOPICS} largest are shown." if len(sizes) > _SHOWN_TOPICS else ""
        return (
            f"<p>{n:,} texts in {len(sizes):,} topics. Levels: {str(self.levels)[1:-1]}.{shown}</p>"
            f'<table class="tex2jax_ignore"><tr>{"</tr><tr>".join(lines)}</tr></table>'
        )

    @cached_property
    def _topic_names(self) -> list[str]:
        model = self._needed("names")
        return topic_names(model.memory, model.labels, self.keywords, model.fixed_names)

    def _own_confidences(self, first: int) -> Floats:
        """Of the fitted texts from `first` on, each taken as if it were new."""
        model = self._needed("confidence")
        with serial_blas():
            return own_confidences(model.memory, model.labels, np.arange(first, len(self.labels)))

    def _assign(
        self, texts: TextsLike, embeddings: Embeddings, reject: float | None
    ) -> tuple[Labels, Floats]:
        """Labels and confidences, from one reading of the texts."""
        model = self._needed("confidence")
        share = None if reject is None else real_number("reject", reject, 0, 1)
        bags = self._bags_of(texts, embeddings)
        with serial_blas():
            labels, found = model.assign(bags)
            if share and len(usual := model.usual_confidences):
                labels[(found < np.quantile(usual, share)) | (found == 0)] = -1
        return labels, found

    def _bags_of(self, texts: TextsLike, embeddings: Embeddings) -> Bags:
        terms, embedded, _ = self.vectorizer._read_new(as_texts(texts), embeddings)
        return Bags.of(terms, embedded, self.vectorizer)

    def _predict_as_0_1(self, vectors: Rows) -> Labels:
        labels = np.where(known := nonzero_rows(vectors), 0, -1)
        if self.n_clusters > 1 and known.any():
            labels[known] = self._names[self._assigner.predict(vectors[known])]
        return labels

    def _needed(self, feature: str) -> TopicModel:
        if self._model is None:
            raise NotFittedError(  # a ValueError which `hasattr` understands too
                f"these clusters are from a release without {feature}: fit again with cluster_texts"
            )
        return self._model

    def _id(self, topic: Any) -> int:
        return whole_number("a topic's id", topic, 0, self.n_clusters - 1)

    def _with(self, model: TopicModel, empty: Labels | None = None) -> "TextClusters":
        memory = model.memory
        vectors = memory.vectors[memory.counted]
        empty = self.empty if empty is None else empty
        return described(model, vectors, empty, None, self.method, self._rows)

    def _text_columns(self) -> Columns:
        rows = np.arange(len(self.labels))
        topics = np.array([", ".join(words) for words in [*self.keywords, []]], object)
        return {
            "cluster": self.labels,
            "keywords": topics[self.labels],
            "is_typical": np.isin(rows, np.concatenate(self.typical)),
            "is_empty": np.isin(rows, self.empty),
        }


def _saved_index(rows: RowNames | None) -> str | None:
    text = rows.to_json() if rows else None
    if text and without_mail([text], term_gap(told_apart=False)) != [text]:
        warnings.warn("the texts' index holds e-mail addresses, so it is not saved", stacklevel=3)
        return None
    return text


def _shown_labels(model: TopicModel, empty: Labels) -> Labels:
    """-1 for the empty texts, unless a stored model has a topic of those alone."""
    labels = model.labels.copy()
    has_others = np.bincount(np.delete(labels, empty), minlength=model.k) > 0
    labels[empty[has_others[labels[empty]]]] = -1
    return labels


def described(
    model: TopicModel,
    vectors: Rows,
    empty: Labels,
    curve: dict[int, float] | None,
    method: MethodName,
    rows: RowNames | None,
) -> TextClusters:
    """`vectors` are those of the texts that count."""
    memory, labels = model.memory, _shown_labels(model, empty)
    with serial_blas():
        score = summaries.silhouette(
            vectors, model.labels[memory.counted], memory.vectorizer.n_jobs
        )
        keywords = summaries.keywords(memory.terms, labels, model.k)
        typical = summaries.typical_rows(vectors, memory.counted, memory.bags.counts, labels)
    return TextClusters(
        labels,
        score,
        keywords,
        typical,
        empty,
        curve,
        method,
        memory.vectorizer,
        _model=model,
        _rows=rows,
    )

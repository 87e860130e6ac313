"""The corrections that a person can make to topics."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any, Self

import numpy as np

from textflock._core.checks.arguments import Whole, whole_number
from textflock._core.execution.blas import serial_blas
from textflock._texts.model.moving import drop_topic, move_texts
from textflock._texts.results.found import FoundTopics

_NOT_NAMES = "names must map ids to names, as in {0: 'Billing'}"


class CorrectableTopics(FoundTopics):
    def rename(self, names: Mapping[Any, str]) -> Self:
        """With the names in `{id: name}`."""
        if not isinstance(names, Mapping):
            raise ValueError(_NOT_NAMES)
        for topic, name in names.items():
            if not isinstance(name, str) or not name.strip():
                raise ValueError(f"the name of topic {topic} must be some text, not {name!r}")
        checked = {self._id(topic): str(name) for topic, name in names.items()}
        return replace(self, _model=self._model.rename(checked))

    def merge(self, ids: Iterable[Whole]) -> Self:
        """With these topics as one, under the lowest of their ids. Later ids close up."""
        topics = list(dict.fromkeys(map(self._id, ids))) if isinstance(ids, Iterable) else []
        if len(topics) < 2:
            raise ValueError(f"merge needs a list of two or more different ids, not {ids!r}")
        with serial_blas():
            return self._with(self._model.merge(topics))

    def split(self, id: Whole, n_parts: Whole = 2) -> Self:
        """With one topic in parts. The largest keeps the id, and the others take new ones."""
        topic, n_parts = self._id(id), whole_number("n_parts", n_parts, 2)
        with serial_blas():
            return self._with(self._model.split(topic, n_parts))

    def move(self, rows: Whole | Iterable[Whole], id: Whole) -> Self:
        """With the text at this position, or at each of these, and its copies in another topic."""
        topic, last = self._id(id), len(self.labels) - 1
        listed = rows if isinstance(rows, Iterable) else [rows]
        places = np.array([whole_number("a text's position", x, 0, last) for x in listed], np.int64)
        if (self.labels[places] < 0).any():
            raise ValueError(f"a {self._noun} that is empty or was dropped cannot be moved")
        with serial_blas():
            return self._with(move_texts(self._model, places, topic))

    def drop(self, id: Whole) -> Self:
        """Without this topic. Its texts get -1, as will new ones like them. Later ids close up."""
        topic = self._id(id)
        if self.n_clusters == 1:
            raise ValueError("the only topic cannot be dropped")
        with serial_blas():
            return self._with(drop_topic(self._model, topic))

    def correct(
        self,
        names: Mapping[int, str],
        splits: Iterable[Whole] = (),
        *,
        moves: Mapping[int, int] | None = None,
        drops: Iterable[Whole] = (),
    ) -> Self:
        """With each of `splits` in two, and then the other corrections, by the ids after that.

        `moves` is `{position: id}`. Topics that get one of the `names` in common are merged.
        """
        if not isinstance(names, Mapping):
            raise ValueError(_NOT_NAMES)
        if not isinstance(moves, Mapping | None):
            raise ValueError("moves must map the positions of texts to ids, as in {17: 3}")
        topics = reduce(type(self).split, splits, self)
        for topic in dict.fromkeys((moves or {}).values()):
            topics = topics.move([row for row, to in (moves or {}).items() if to == topic], topic)
        unwanted = np.isin(topics.labels, list(map(topics._id, drops)))
        topics = topics._name_and_merge(names) if names else topics
        for topic in np.unique(topics.labels[unwanted])[::-1].tolist():
            if not unwanted[topics.labels == topic].all():
                raise ValueError(
                    f"a topic to drop has the name {topics.names[topic]!r}, which merges it with "
                    "one that stays: give it another name"
                )
            topics = topics.drop(topic)
        return topics

    def _name_and_merge(self, names: Mapping[int, str]) -> Self:
        topics = self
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

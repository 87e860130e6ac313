"""One set of topics over some kept texts, and the sets that can be made from it."""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.caching import cached_property
from textflock._kernels.arrays import Floats, Labels, evenly, labels_by_group, members_of
from textflock._texts.features.reading import ReadTexts
from textflock._texts.methods.levels.leaves import Leaves, find_leaves, leaf_count
from textflock._texts.methods.levels.merits import Limits
from textflock._texts.methods.numbering import by_size
from textflock._texts.methods.registry import text_swarm
from textflock._texts.methods.space import Space
from textflock._texts.model.batches import Learned
from textflock._texts.model.confidence import confidences, own_confidences
from textflock._texts.model.grafting import branches, graft
from textflock._texts.model.hierarchy import Hierarchy, Regions, fit_assigner
from textflock._texts.model.kept import Bags, KeptTexts
from textflock._texts.model.novelty import place_rows
from textflock._texts.model.recall import Recall
from textflock._texts.model.source import Source
from textflock._vectors.pairwise.rows import Rows, nonzero_rows

_MOST_CALIBRATING = 4000
_UNHEARD_OF = 0.05  # the share of old texts that fit worse


@dataclass(eq=False)
class TopicModel:
    """Leaves and levels are found on first use, unless they are known.

    `titles` holds the names that a person gave, by a digest of the topic's texts. So a name finds
    its topic again on any level, whatever has happened to the others. `kept_names` holds, in the
    same way, those that the other topics had before an update, or got from a namer.
    `merges` has the ids of each merge.
    Here every text has a label: one with nothing to cluster by goes with `regions.blank`.
    """

    kept: KeptTexts
    labels: Labels
    regions: Regions
    limits: Limits
    seed: int
    titles: dict[str, str] = field(default_factory=dict)
    kept_names: dict[str, str] = field(default_factory=dict)
    merges: list[list[int]] = field(default_factory=list)
    known_leaves: Leaves | None = None
    known_hierarchy: Hierarchy | None = None
    learned: Learned = field(default_factory=Learned)
    source: Source = field(default_factory=Source)

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def leaves(self) -> Leaves:
        if self.known_leaves is None:
            self.require_texts()
            self.known_leaves = self._leaves_of(slice(None), self.labels, leaf_count(self.k))
        return self.known_leaves

    @property
    def hierarchy(self) -> Hierarchy:
        if self.known_hierarchy is None:
            self.known_hierarchy = Hierarchy.around(
                self.labels, self.leaves, self.kept, self.limits, self._rng()
            )
        return self.known_hierarchy

    @cached_property
    def given_names(self) -> dict[int, str]:
        return self._by_id(self.titles)

    @property
    def fixed_names(self) -> dict[int, str]:
        """Without words a name is only an id, which must follow its topic's."""
        kept_names = self.kept_names if self.kept.vectorizer.has_words() else {}
        return self._by_id(kept_names) | self.given_names

    @cached_property
    def usual_confidences(self) -> Floats:
        """Of a sample of the distinct texts, each taken as if it were new; in rising order."""
        rows = evenly(np.flatnonzero(self.kept.counted), _MOST_CALIBRATING)
        return np.sort(own_confidences(self.kept, self.labels, rows))

    @cached_property
    def recall(self) -> Recall:
        return Recall(self.kept.bags, self.learned)

    def assign(self, texts: Bags, marks: NDArray[np.uint8]) -> tuple[Labels, Floats]:
        """The topics of texts, and their confidences. A fitted text keeps its topic."""
        self.require_texts()
        return self._place(texts, self.recall.find(texts, marks))[:2]

    def predict(self, texts: Bags, marks: NDArray[np.uint8]) -> Labels:
        if len(self.kept.dropped):
            return self.assign(texts, marks)[0]
        if not self.kept.counted.any():
            return self._by_rule(texts)
        return self._topics_of(texts, self.recall.find(texts, marks))

    def _place(self, texts: Bags, recalled: Labels) -> tuple[Labels, Floats, NDArray[np.bool_]]:
        """Topics, confidences, and which texts are more like the dropped ones than their topic."""
        kept, labels = self.kept, self._topics_of(texts, recalled)
        found = confidences(kept, self.labels, texts, np.maximum(labels, 0))
        is_dropped = np.isin(recalled, kept.dropped)
        if len(kept.dropped):
            junk = replace(kept, counted=np.isin(np.arange(len(self.labels)), kept.dropped))
            likeness = confidences(junk, np.zeros_like(self.labels), texts, np.zeros_like(labels))
            # One that is hardly like anything may be of a new topic.
            least = (
                np.quantile(self.usual_confidences, _UNHEARD_OF)
                if len(self.usual_confidences)
                else 0
            )
            is_dropped |= (recalled < 0) & (likeness > np.maximum(found, least))
            labels[is_dropped] = -1
        return labels, np.where(labels < 0, 0, found), is_dropped

    def _topics_of(self, texts: Bags, recalled: Labels) -> Labels:
        labels = self._by_rule(texts)
        return np.where((recalled >= 0) & (labels >= 0), self.labels[recalled], labels)

    def _by_rule(self, texts: Bags) -> Labels:
        """-1 for a text with no direction, unless the fitted texts are too alike to have any."""
        vectors = texts.vectors(self.kept.vectorizer)
        known, has_terms = nonzero_rows(vectors), nonzero_rows(texts.counts)
        if not self.kept.vectorizer.has_words():
            has_terms = nonzero_rows(texts.embedded)
        if (has_terms & ~known).any() and self.kept.are_alike:
            known = has_terms
        return np.where(known, self._nearest_topics(vectors), -1)

    def _nearest_topics(self, vectors: Rows) -> Labels:
        space = Space.of_vectors(vectors, self.kept.vectorizer.n_jobs)
        regions = self.regions.assign(space)
        topics = labels_by_group(self.regions.of_text, self.labels)
        if np.array_equal(topics[self.regions.of_text], self.labels):  # no region is divided
            return topics[regions]
        leaves = self.leaves.nearest_within(space, regions, self.regions.of_text)
        return labels_by_group(self.leaves.of_text, self.labels)[leaves]

    def at(self, k: int) -> "TopicModel":
        return replace(self, labels=self.hierarchy.labels_at(k))

    def keep_names(self, names: list[str]) -> "TopicModel":
        return replace(self, kept_names=dict(zip(_digests(self.labels), names, strict=False)))

    def rename(self, names: dict[int, str]) -> "TopicModel":
        digests = _digests(self.labels)
        titles = self.titles | {digests[topic]: name for topic, name in names.items()}
        return replace(self, titles=titles)

    def merge(self, topics: list[int]) -> "TopicModel":
        """The lowest id stays, with the first name that was given. Later ids close up."""
        targets = np.arange(self.k)
        targets[topics] = min(topics)
        ids = np.unique(targets, return_inverse=True)[1]
        model = replace(
            self,
            labels=ids[self.labels],
            merges=[*self.merges, sorted(topics)],
            known_leaves=self.leaves,
            known_hierarchy=None,
        )
        names = [self.given_names[topic] for topic in topics if topic in self.given_names]
        return model.rename({min(topics): names[0]}) if names else model

    def split(self, topic: int, n_parts: int) -> "TopicModel":
        """The largest part keeps the id and any given name. The others take the next free ids."""
        self.require_texts()
        rows = np.flatnonzero(self.labels == topic)
        shapers = self.kept.space(rows[self.kept.shaping[rows]])
        parts = np.zeros(len(rows), np.int64)
        if len(shapers) >= n_parts:
            swarm = text_swarm(n_parts, self.seed, self.kept.vectorizer.n_jobs)
            swarm._fit_rows(shapers.rows, are_units=True)
            # By nearest centre, so that equal texts stay together.
            parts = self.kept.space(rows).nearest(shapers.centroids(swarm.labels_, n_parts).T)[0]
        if len(np.unique(parts)) < n_parts:
            raise ValueError(f"too few texts of topic {topic} differ to make {n_parts} parts")
        parts = by_size(parts, self.kept.has_direction[rows])[parts]
        labels = self.labels.copy()
        labels[rows] = np.where(parts, self.k - 1 + parts, topic)
        count = max(3 * n_parts, len(np.unique(self.leaves.of_text[rows])))
        leaves = self.leaves.replace_rows(rows, self._leaves_of(rows, parts, count))
        model = replace(self, labels=labels, known_leaves=leaves, known_hierarchy=None)
        return model.rename({topic: self.given_names[topic]} if topic in self.given_names else {})

    def update(
        self, new: ReadTexts, marks: NDArray[np.uint8], names: list[str], empty: Labels
    ) -> tuple["TopicModel", Labels]:
        """The model of all texts, whose old topics have `names`; and those that are `empty` now."""
        self.require_texts()
        n_old, blank = len(self.labels), self.regions.blank
        width = max(self.k, self.kept.vectorizer.n_clusters or 1)
        bags = Bags.of(new.terms, new.embedded, self.kept.vectorizer)
        recalled = self.recall.find(bags, marks)
        _, found, is_dropped = self._place(bags, recalled)
        kept, twins = self.kept.extend(new, int(width), np.flatnonzero(is_dropped))
        is_back = (recalled >= 0) & self.kept.has_direction[recalled]
        twins[is_back], kept.counted[n_old:][is_back] = recalled[is_back], False
        cells, old_regions = np.unique(
            self.regions.of_text * self.k + self.labels, return_inverse=True
        )
        topics, usual = cells % self.k, self.usual_confidences
        is_empty = (twins < 0) | np.isin(twins, empty) | np.isin(twins, kept.dropped) | is_dropped
        is_empty |= ~kept.has_direction[n_old:] & kept.has_direction.any()
        twins[is_empty], kept.counted[n_old:][is_empty] = -1, False
        ranks = np.searchsorted(usual, found) / max(1, len(usual))
        # Equal texts count once, but for a burst of one that is like no old text.
        shapers = kept.shaping.copy()
        shapers[n_old:] |= (twins >= n_old) & shapers[twins] & (ranks < _UNHEARD_OF)
        space = kept.space(shapers)
        of_text = np.concatenate([old_regions, np.full(len(twins), old_regions[blank])])
        of_text[shapers] = place_rows(
            space,
            old_regions[shapers[:n_old]],
            topics,
            ranks[shapers[n_old:]],
            self.limits.least,
            self._rng(),
        )
        of_text[n_old:] = of_text[np.where(twins < 0, blank, twins)]
        topics = np.append(topics, self.k + np.arange(of_text.max() + 1 - len(topics)))
        regions = Regions(fit_assigner(space, of_text[shapers], len(topics)), of_text, blank)
        labels = topics[of_text]
        model = TopicModel(kept, labels, regions, self.limits, self.seed, merges=self.merges)
        model = model.keep_names(names)
        model = self._with_other_levels(model).rename(self.given_names)
        return model, np.concatenate([empty, n_old + np.flatnonzero(is_empty & ~is_dropped)])

    def _with_other_levels(self, new: "TopicModel") -> "TopicModel":
        """If a topic of another level has a name, the `new` model takes over our tree."""
        others = self.titles.keys() - _digests(self.labels)
        if not others or others.isdisjoint(map(digest, branches(self.hierarchy))):
            return new
        space, n_old = new.kept.space(slice(None)), len(self.labels)
        hierarchy = graft(self.hierarchy, space, new.regions.of_text, new.labels)
        titles = {
            digest(rows): self.titles[old]
            for rows in branches(hierarchy)
            if (old := digest(rows[rows < n_old])) in self.titles
        }
        return replace(new, titles=titles, known_leaves=hierarchy.leaves, known_hierarchy=hierarchy)

    def require_texts(self) -> None:
        if not self.kept.counted.any():
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(  # a ValueError which `hasattr` understands too
                "these clusters hold nothing of their texts, so they can only predict: fit again"
            )

    def _by_id(self, names: dict[str, str]) -> dict[int, str]:
        digests = enumerate(_digests(self.labels) if names else ())
        return {topic: names[key] for topic, key in digests if key in names}

    def _leaves_of(self, rows: slice | Labels, topics: Labels, count: int) -> Leaves:
        cells = self.regions.of_text[rows] * (topics.max() + 1) + topics
        kept = self.kept
        return find_leaves(kept.space(rows), kept.shaping[rows], cells, count, self._rng())

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


def digest(rows: Labels) -> str:
    return hashlib.sha256(rows.astype("<i8").tobytes()).hexdigest()[:16]


def _digests(labels: Labels) -> list[str]:
    return list(map(digest, members_of(labels)))

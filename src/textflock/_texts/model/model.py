"""One set of topics over a memory of texts, and the sets that can be made from it."""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np

from textflock._core.checks.caching import cached_property
from textflock._core.execution.threads import thread_count
from textflock._core.tokens.counting import Terms, WordSequences
from textflock._kernels.arrays import Floats, Labels, Singles, evenly, members_of
from textflock._texts.methods.base import by_size
from textflock._texts.methods.registry import text_swarm
from textflock._texts.methods.swarm.space import Space
from textflock._texts.model.batches import Learned
from textflock._texts.model.confidence import confidences, own_confidences
from textflock._texts.model.grafting import branches, grafted
from textflock._texts.model.hierarchy import Hierarchy, Territory, rule_for
from textflock._texts.model.leaves import Leaves, find_leaves, leaf_count, nearest
from textflock._texts.model.levels import Limits
from textflock._texts.model.memory import Bags, TextMemory
from textflock._texts.model.novelty import placed
from textflock._texts.model.tree import leaf_sums
from textflock._vectors.pairwise.rows import Rows, nonzero_rows, unit_rows

_NOTHING_NOTED = Learned()
_MOST_CALIBRATING = 4000
_UNHEARD_OF = 0.05  # the share of old texts that fit worse


@dataclass(frozen=True, eq=False)
class TopicModel:
    """Leaves and levels are found on first use, unless they are given.

    `titles` holds the names that a person gave, by a digest of the topic's texts. So a name finds
    its topic again on any level, whatever has happened to the others. `kept_names` holds, in the
    same way, those that the other topics had before an update. `merges` has the ids of each merge.
    Here every text has a label: one with nothing to cluster by goes with `territory.blank`.
    """

    memory: TextMemory
    labels: Labels
    territory: Territory
    limits: Limits
    seed: int
    titles: dict[str, str] = field(default_factory=dict)
    kept_names: dict[str, str] = field(default_factory=dict)
    merges: list[list[int]] = field(default_factory=list)
    given_leaves: Leaves | None = None
    given_hierarchy: Hierarchy | None = None
    learned: Learned = _NOTHING_NOTED

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1

    @cached_property
    def leaves(self) -> Leaves:
        if self.given_leaves is not None:
            return self.given_leaves
        return self._leaves_of(slice(None), self.labels, leaf_count(self.k))

    @cached_property
    def hierarchy(self) -> Hierarchy:
        if self.given_hierarchy is not None:
            return self.given_hierarchy
        return Hierarchy.around(self.labels, self.leaves, self.memory, self.limits, self._rng())

    @cached_property
    def given_names(self) -> dict[int, str]:
        return self._by_id(self.titles)

    @property
    def fixed_names(self) -> dict[int, str]:
        return self._by_id(self.kept_names) | self.given_names

    @cached_property
    def usual_confidences(self) -> Floats:
        """Of a sample of the distinct texts, each taken as if it were new; in rising order."""
        rows = evenly(np.flatnonzero(self.memory.counted), _MOST_CALIBRATING)
        return np.sort(own_confidences(self.memory, self.labels, rows))

    def assign(self, texts: Bags) -> tuple[Labels, Floats]:
        """The topics of new texts, and their confidences."""
        labels = self.predict(texts)
        found = confidences(self.memory, self.labels, texts, np.maximum(labels, 0))
        return labels, np.where(labels < 0, 0, found)

    def predict(self, texts: Bags) -> Labels:
        """-1 for a text with no direction, unless the fitted texts are too alike to have any."""
        vectors = texts.vectors(self.memory.vectorizer)
        known, has_terms = nonzero_rows(vectors), nonzero_rows(texts.counts)
        if (has_terms & ~known).any() and not self.memory.has_direction.any():
            known = has_terms
        return np.where(known, self._nearest_topics(vectors), -1)

    def _nearest_topics(self, vectors: Rows) -> Labels:
        n_threads = thread_count(self.memory.vectorizer.n_jobs)
        space = Space(vectors.astype(np.float32, copy=False), False, n_threads)
        topics = np.zeros(self.territory.regions.max() + 1, np.int64)
        topics[self.territory.regions] = self.labels
        if np.array_equal(topics[self.territory.regions], self.labels):  # no region is divided
            return topics[self.territory.regions_of(space)]
        return self.leaves.labels_from(self.labels)[self.territory.leaves_of(space, self.leaves)]

    def at(self, k: int) -> "TopicModel":
        labels = self.hierarchy.labels_at(k)
        return replace(
            self, labels=labels, given_leaves=self.leaves, given_hierarchy=self.hierarchy
        )

    def renamed(self, names: dict[int, str]) -> "TopicModel":
        digests = _digests(self.labels)
        titles = self.titles | {digests[topic]: name for topic, name in names.items()}
        known = vars(self)  # which has the leaves and levels, if they were worked out
        return replace(
            self,
            titles=titles,
            given_leaves=known.get("leaves", self.given_leaves),
            given_hierarchy=known.get("hierarchy", self.given_hierarchy),
        )

    def merged(self, topics: list[int]) -> "TopicModel":
        """The lowest id stays, with the first name that was given. Later ids close up."""
        targets = np.arange(self.k)
        targets[topics] = min(topics)
        ids = np.unique(targets, return_inverse=True)[1]
        model = replace(
            self,
            labels=ids[self.labels],
            merges=[*self.merges, sorted(topics)],
            given_leaves=self.leaves,
            given_hierarchy=None,
        )
        names = [self.given_names[topic] for topic in topics if topic in self.given_names]
        return model.renamed({min(topics): names[0]}) if names else model

    def split(self, topic: int, n_parts: int) -> "TopicModel":
        """The largest part keeps the id and any given name. The others take the next free ids."""
        rows = np.flatnonzero(self.labels == topic)
        shaping = self.memory.space(rows[self.memory.telling[rows]])
        parts = np.zeros(len(rows), np.int64)
        if len(shaping) >= n_parts:
            swarm = text_swarm(n_parts, self.seed, self.memory.vectorizer.n_jobs).fit(shaping.rows)
            # By nearest centre, so that equal texts stay together.
            sums = leaf_sums(shaping, swarm.labels_, n_parts)
            parts = nearest(self.memory.space(rows), unit_rows(sums, np.float32))
        if len(np.unique(parts)) < n_parts:
            raise ValueError(f"too few texts of topic {topic} differ to make {n_parts} parts")
        parts = by_size(parts, self.memory.has_direction[rows])[parts]
        labels = self.labels.copy()
        labels[rows] = np.where(parts, self.k - 1 + parts, topic)
        count = max(3 * n_parts, len(np.unique(self.leaves.of_text[rows])))
        leaves = self.leaves.replaced(rows, self._leaves_of(rows, parts, count))
        model = replace(self, labels=labels, given_leaves=leaves, given_hierarchy=None)
        return model.renamed({topic: self.given_names[topic]} if topic in self.given_names else {})

    def updated(
        self,
        terms: Terms,
        embedded: Singles | None,
        wording: WordSequences,
        names: list[str],
        empty: Labels,
    ) -> tuple["TopicModel", Labels]:
        """The model of all texts, whose old topics have `names`; and those that are `empty` now."""
        n_old, blank = len(self.labels), self.territory.blank
        width = max(self.k, self.memory.vectorizer.n_clusters or 1)
        memory, twins = self.memory.joined(terms, embedded, wording, int(width))
        cells, old_regions = np.unique(
            self.territory.regions * self.k + self.labels, return_inverse=True
        )
        topics, usual = cells % self.k, self.usual_confidences
        is_empty = (twins < 0) | np.isin(twins, empty)
        is_empty |= ~memory.has_direction[n_old:] & memory.has_direction.any()
        twins[is_empty], memory.counted[n_old:][is_empty] = -1, False
        found = self.assign(Bags.of(terms, embedded, self.memory.vectorizer))[1]
        ranks = np.searchsorted(usual, found) / max(1, len(usual))
        # Equal texts count once, but for a burst of one that is like no old text.
        shaping = memory.telling.copy()
        shaping[n_old:] |= (twins >= n_old) & shaping[twins] & (ranks < _UNHEARD_OF)
        space = memory.space(shaping)
        regions = np.concatenate([old_regions, np.full(len(twins), old_regions[blank])])
        regions[shaping] = placed(
            space,
            old_regions[shaping[:n_old]],
            topics,
            ranks[shaping[n_old:]],
            self.limits.least,
            self._rng(),
        )
        regions[n_old:] = regions[np.where(twins < 0, blank, twins)]
        topics = np.append(topics, self.k + np.arange(regions.max() + 1 - len(topics)))
        territory = Territory(rule_for(space, regions[shaping], len(topics)), regions, blank)
        labels = topics[regions]
        kept = dict(zip(_digests(labels), names, strict=False))
        model = TopicModel(memory, labels, territory, self.limits, self.seed, {}, kept, self.merges)
        model = self._with_other_levels(model).renamed(self.given_names)
        return model, np.concatenate([empty, n_old + np.flatnonzero(is_empty)])

    def _with_other_levels(self, new: "TopicModel") -> "TopicModel":
        """If a topic of another level has a name, the `new` model takes over our tree."""
        others = self.titles.keys() - _digests(self.labels)
        if not others or others.isdisjoint(map(_digest, branches(self.hierarchy))):
            return new
        space, n_old = new.memory.space(slice(None)), len(self.labels)
        hierarchy = grafted(self.hierarchy, space, new.territory.regions, new.labels)
        titles = {
            _digest(rows): self.titles[digest]
            for rows in branches(hierarchy)
            if (digest := _digest(rows[rows < n_old])) in self.titles
        }
        return replace(new, titles=titles, given_leaves=hierarchy.leaves, given_hierarchy=hierarchy)

    def _by_id(self, names: dict[str, str]) -> dict[int, str]:
        digests = enumerate(_digests(self.labels) if names else ())
        return {topic: names[digest] for topic, digest in digests if digest in names}

    def _leaves_of(self, rows: slice | Labels, topics: Labels, count: int) -> Leaves:
        cells = self.territory.regions[rows] * (topics.max() + 1) + topics
        memory = self.memory
        return find_leaves(memory.space(rows), memory.telling[rows], cells, count, self._rng())

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


def _digest(rows: Labels) -> str:
    return hashlib.sha256(rows.astype("<i8").tobytes()).hexdigest()[:16]


def _digests(labels: Labels) -> list[str]:
    return list(map(_digest, members_of(labels)))

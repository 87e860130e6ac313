"""Test documents, and the weights that the context analyser gives them at each cut."""

from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from textflock._core.checks.inputs import Domains
from textflock._core.checks.ram import require_ram
from textflock._core.execution.threads import run_tasks, spans
from textflock._domains.context_analyser import ContextIndex, ContextTerms, pool_bags
from textflock._domains.corpus import Corpus, Side, side_of
from textflock._domains.distances.sparse import Bag
from textflock._domains.labels import Members
from textflock._kernels import best_matches
from textflock._kernels.arrays import Floats, Int32s, Int64s, labels_of, offsets_of

_RANKED_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Cut:
    """A grouping, and how each document sees it. Clusters are known by their places.

    own: each document's own cluster.
    best, weights: its weighted clusters, best first, ending in -1 and 0 where fewer match.
    serials: for each cluster, a number that stands for the same domains in every cut.
    """

    clusters: list[Members]
    own: Int64s
    best: Int32s
    weights: Floats
    serials: Int64s

    def views(self) -> Int64s:
        """For each document, the serials of all that decides its scores."""
        views: Int64s = np.append(self.serials, -1)[np.column_stack([self.own, self.best])]
        return views


class Documents:
    """Document i holds the test segments `bounds[i]` to `bounds[i + 1]`, of domain `domain[i]`.

    Its weights come from the source side of document `context[i]`. That is itself, unless the
    source side is what is scored: then it is the one before it, or -1 if its domain has no other.
    """

    def __init__(
        self,
        corpus: Corpus,
        test: Domains,
        side: Side,
        top: int | None,
        window: int | None,
        language: str | None,
    ) -> None:
        ends = offsets_of([len(segments) for segments in test.values()]).tolist()
        starts: list[range] = []
        self.context: list[int] = []
        for (a, b), segments in zip(pairwise(ends), test.values(), strict=True):
            is_scored = side == "source" or str in map(type, segments)
            most = max(1, -((a - b) // 2)) if is_scored else ends[-1]
            starts.append(range(a, b, min(window or most, most)))
            own = [len(self.context) + i for i in range(len(starts[-1]))]
            if is_scored:
                own = [-1] if len(own) == 1 else own[-1:] + own[:-1]
            self.context += own
        self.bounds = np.array([*chain.from_iterable(starts), ends[-1]], np.int64)
        self.domain = np.repeat(np.arange(len(corpus)), [len(own) for own in starts])
        self.segments = list(chain.from_iterable(test.values()))
        self.terms, self._bags = ContextTerms.learn(corpus, "source", language)
        sources = side_of(self.segments, "source")
        bags = self.terms.bags_of(sources, np.append(self.bounds, ends[-1]), corpus.tokenizer)
        queries = [bags[document] for document in self.context]  # the last bag is empty
        self._queries = ContextIndex(self.terms, queries, None)
        self._top, self._n_threads = top or len(corpus), corpus.n_threads
        require_ram(8 * len(self) * len(corpus), "the table of contexts", "Try a wider window.")
        self._cosines = np.empty((len(corpus), len(self)))  # a cluster's, under its first domain
        self._live: set[Members] = set()
        self._serials: dict[Members, int] = {}

    def __len__(self) -> int:
        return len(self.domain)

    def cut(self, clusters: list[Members]) -> Cut:
        """`clusters` are in the order of their first domains. Only new ones are compared."""
        live, self._live = self._live, set(clusters)
        new = [members for members in clusters if members not in live]

        def compare(task: tuple[Members, Bag]) -> None:
            self._cosines[task[0][0]] = self._queries.cosines(task[1])

        if new:
            tasks = list(zip(new, pool_bags(self._bags, new), strict=True))
            run_tasks(compare, tasks, self._n_threads)
        best = np.empty((len(self), min(self._top, len(clusters))), np.int32)
        totals = np.empty(len(self))
        weights, firsts = np.empty(best.shape), [members[0] for members in clusters]

        def rank(span: tuple[int, int]) -> None:
            some = slice(*span)
            cosines = np.ascontiguousarray(self._cosines[firsts, some].T)
            best_matches.rank_rows(cosines, best[some], totals[some])
            weights[some] = np.take_along_axis(cosines, best[some], axis=1) * (best[some] >= 0)

        run_tasks(rank, spans(len(self), 1 + _RANKED_AT_ONCE // len(clusters)), self._n_threads)
        weights /= np.where(totals > 0, totals, 1)[:, None]

        serials = [self._serials.setdefault(members, len(self._serials)) for members in clusters]
        return Cut(clusters, labels_of(clusters)[self.domain], best, weights, np.array(serials))

"""Flat groupings of domains: a tree's cut, refined by moving domains."""

import math
from dataclasses import dataclass

import numpy as np

from textflock._domains.clustering import build_tree
from textflock._domains.corpus import Corpus, Side
from textflock._domains.distances.bags import WORD_COST
from textflock._domains.held_out import HeldOut, split_off
from textflock._domains.recipe import Recipe
from textflock._domains.tree import DomainTree
from textflock._execution.progress import progress
from textflock._execution.threads import run_tasks, spans_by_cost
from textflock._kernels.arrays import Csr, Int64s, Labels, by_first_use
from textflock._kernels.regroup import Regrouper
from textflock._lm.counts import DEFAULT_ORDER
from textflock._tokens.numbering import Tokenizer
from textflock._validation.arguments import Seed, Whole, generator, real_number, whole_number
from textflock._validation.inputs import DomainsLike

DEFAULT_TOLERANCE = 0.02
_MOST_SWEEPS = 30
_SETTLED_SHARE = 0.005  # the last few moves cost whole sweeps and gain next to nothing
_ENTRIES_PER_CALL = 50_000
_VALIDATION_SHARE = 0.1
_K_GROWTH = 1.3


def regroup(
    counts: Csr, labels: Labels, word_cost: float, most_sweeps: int, settled: float
) -> float:
    """Changes `labels` in place until a sweep makes at most `settled` moves. Returns the score."""
    starts, k = counts.indptr.astype(np.int64), int(labels.max()) + 1
    words = counts.indices.astype(np.int32, copy=False)
    regrouper = Regrouper(starts, words, counts.data.astype(np.int32), labels, k, word_cost)
    blocks = spans_by_cost(np.diff(starts) + k, _ENTRIES_PER_CALL)
    for _ in range(most_sweeps):
        if sum(run_tasks(lambda block: regrouper.sweep(*block), blocks, 1)) <= settled:
            break
    return regrouper.score()


class Grouper:
    """Refines the cuts of Ward's tree on TF-IDF, and of `tree` if given, and keeps the better."""

    def __init__(self, corpus: Corpus, side: Side, tree: DomainTree | None = None) -> None:
        self._n_threads = corpus.n_threads
        self._counts = corpus.continuations(side)
        self._trees = [build_tree(corpus, Recipe("tfidf", "ward", side))]
        if tree is not None:
            if not isinstance(tree, DomainTree) or tree.names != corpus.names:
                raise ValueError("tree must be a DomainTree of the same domains, in the same order")
            self._trees.append(tree)

    def labels(self, k: int) -> Int64s:
        refined = run_tasks(lambda tree: self._refine(tree, k), self._trees, self._n_threads)
        return by_first_use(max(refined, key=lambda result: result[0])[1])[0]

    def _refine(self, tree: DomainTree, k: int) -> tuple[float, Int64s]:
        labels = tree.cut(k).astype(np.int64)
        settled = _SETTLED_SHARE * len(labels)
        return regroup(self._counts, labels, WORD_COST, _MOST_SWEEPS, settled), labels


@dataclass(frozen=True)
class Choice:
    """The chosen k, and the validation perplexity of each k that was tried."""

    n_clusters: int
    perplexities: dict[int, float]


def choose_k(corpus: Corpus, side: Side, tolerance: float, random_state: Seed) -> Choice:
    """The smallest k whose validation perplexity is within `tolerance` of the best.

    It tries a geometric ladder of k, then bisects the step on which the limit is crossed.
    """
    tolerance = real_number("tolerance", tolerance, 0)
    corpus.numbered(side)  # so that a domain without text is named as the user gave it
    kept, held = split_off(corpus.domains, _VALIDATION_SHARE, generator(random_state))
    if not any(held.values()):
        raise ValueError("there is too little text to choose the number of clusters: name one")
    train = Corpus(kept, corpus.order, corpus.tokenizer, corpus.n_threads)
    grouper, validation = Grouper(train, side), HeldOut(train, held, side)
    n = len(corpus)
    steps = math.ceil(math.log(n, _K_GROWTH))
    ladder = sorted({min(n, round(_K_GROWTH**step)) for step in range(steps)} | {n})

    with progress("Choosing k", len(ladder)) as advance:

        def perplexity(k: int) -> float:
            found = validation.perplexity(grouper.labels(k))
            advance(k in ladder)
            return found

        tried = dict(zip(ladder, run_tasks(perplexity, ladder, corpus.n_threads), strict=True))
        while True:
            limit = min(tried.values()) * (1 + tolerance)
            good = min(k for k, found in tried.items() if found <= limit)
            bad = max((k for k in tried if k < good), default=0)
            if good - bad == 1:
                return Choice(good, dict(sorted(tried.items())))
            tried[(good + bad) // 2] = perplexity((good + bad) // 2)


def group_domains(
    domains: DomainsLike,
    n_clusters: Whole | None = None,
    *,
    random_state: Seed = 0,
    tolerance: float = DEFAULT_TOLERANCE,
    tree: DomainTree | None = None,
    side: Side = "target",
    order: int = DEFAULT_ORDER,
    tokenizer: Tokenizer = None,
    n_jobs: int | None = None,
) -> Int64s:
    """Our best flat grouping: one label for each domain, with exactly `n_clusters` in use.

    With `n_clusters=None`, a tenth of the input is split off with `random_state`, and k is the
    smallest whose models of `order` predict it within `tolerance` (a fraction) of the best
    perplexity. With k given, nothing is random. The cut of `tree` is tried as a second start.
    """
    corpus = Corpus(domains, order, tokenizer, n_jobs)
    if n_clusters is None:
        n_clusters = choose_k(corpus, side, tolerance, random_state).n_clusters
    n_clusters = whole_number("n_clusters", n_clusters, 1, len(corpus))
    return Grouper(corpus, side, tree).labels(n_clusters)

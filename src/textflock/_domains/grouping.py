"""Flat groupings of domains: a tree's cut, refined by moving domains."""

import math
from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arguments import Seed, Whole, generator, real_number, whole_number
from textflock._core.checks.inputs import DomainsLike
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks, spans_by_cost
from textflock._core.tokens.numbering import Tokenizer
from textflock._domains.clustering import build_tree
from textflock._domains.corpus import Corpus, Side
from textflock._domains.distances.bags import WORD_COST
from textflock._domains.held_out import HeldOut, split_off
from textflock._domains.recipe import Recipe
from textflock._domains.tree import DomainTree
from textflock._kernels.arrays import Csr, Int64s, Labels, by_first_use
from textflock._kernels.regroup import Regrouper
from textflock._lm.counts import DEFAULT_ORDER

DEFAULT_TOLERANCE = 0.02
REFINED = "refined"  # the name of a `Grouper`'s labels, beside the cuts of trees
_MOST_SWEEPS = 30
_SETTLED_SHARE = 0.005  # the last few moves cost whole sweeps and gain next to nothing
_ENTRIES_PER_CALL = 50_000
_VALIDATION_SHARE = 0.1
_K_GROWTH = 1.3


def _regrouper(counts: Csr, labels: Labels) -> tuple[Regrouper, list[tuple[int, int]]]:
    """With the runs of domains to give it at a time."""
    starts, k = counts.indptr.astype(np.int64), int(labels.max()) + 1
    words = counts.indices.astype(np.int32, copy=False)
    regrouper = Regrouper(starts, words, counts.data.astype(np.int32), labels, k, WORD_COST)
    return regrouper, spans_by_cost(np.diff(starts) + k, _ENTRIES_PER_CALL)


def measure_firmness(
    corpus: Corpus, side: Side, labels: NDArray[np.integer]
) -> tuple[list[float], list[int | None]]:
    """How much better each domain fits the rest of its cluster than the next best, and that one.

    It is in nats for each of the domain's distinct bigrams, by the score that `Grouper` raises.
    With one cluster it is NaN.
    """
    lead, rival = np.full(len(labels), np.nan), np.full(len(labels), -1)
    if labels.max() > 0:
        regrouper, blocks = _regrouper(corpus.continuations(side), labels.astype(np.int64))
        run_tasks(lambda x: regrouper.margins(x[0], lead[slice(*x)], rival[slice(*x)]), blocks, 1)
    return lead.tolist(), [None if other < 0 else other for other in rival.tolist()]


def _regroup(counts: Csr, labels: Labels) -> float:
    """Changes `labels` in place until a sweep makes few moves. Returns the score."""
    regrouper, blocks = _regrouper(counts, labels)
    settled = _SETTLED_SHARE * len(labels)
    for _ in range(_MOST_SWEEPS):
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
        return _regroup(self._counts, labels), labels


def as_good(perplexities: Mapping[int, float], tolerance: float) -> list[int]:
    """The numbers of clusters whose perplexity is within `tolerance` of the best, rising."""
    limit = min(perplexities.values()) * (1 + tolerance)
    return sorted(k for k, found in perplexities.items() if found <= limit)


def search_k(
    perplexity: Callable[[int], float], n: int, tolerance: float, n_threads: int
) -> dict[int, float]:
    """The perplexities of enough k, up to n, to find the smallest that is `as_good` as the best.

    It tries a geometric ladder of k, then bisects the step on which the limit is crossed.
    """
    steps = math.ceil(math.log(n, _K_GROWTH))
    ladder = sorted({min(n, round(_K_GROWTH**step)) for step in range(steps)} | {n})
    with progress("Choosing k", len(ladder)) as advance:

        def on_ladder(k: int) -> float:
            found = perplexity(k)
            advance(1)
            return found

        tried = dict(zip(ladder, run_tasks(on_ladder, ladder, n_threads), strict=True))
    while True:
        good = as_good(tried, tolerance)[0]
        bad = max((k for k in tried if k < good), default=0)
        if good - bad == 1:
            return dict(sorted(tried.items()))
        tried[(good + bad) // 2] = perplexity((good + bad) // 2)


def validate_k(
    corpus: Corpus, side: Side, tolerance: float, random_state: Seed
) -> dict[int, float]:
    """`search_k` by the perplexity of a tenth that is split off."""
    tolerance = real_number("tolerance", tolerance, 0)
    corpus.number_side(side)  # so that a domain without text is named as the user gave it
    kept, held = split_off(corpus.domains, _VALIDATION_SHARE, generator(random_state))
    if not any(held.values()):
        raise ValueError("there is too little text to choose the number of clusters: name one")
    train = Corpus(kept, corpus.order, corpus.tokenizer, corpus.n_threads)
    grouper = Grouper(train, side)
    validation = HeldOut(train, held, side)
    validation.models()  # now, and not later by several threads at once
    return search_k(
        lambda k: validation.perplexity(grouper.labels(k)), len(corpus), tolerance, corpus.n_threads
    )


def group_domains(
    domains: DomainsLike,
    n_clusters: Whole | Literal["auto"] | None = None,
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

    With None or "auto", a tenth of the input is split off with `random_state`, and k is the
    smallest whose models of `order` predict it within `tolerance` (a fraction) of the best
    perplexity. With k given, nothing is random. The cut of `tree` is tried as a second start.
    """
    corpus = Corpus(domains, order, tokenizer, n_jobs)
    if n_clusters is None or (isinstance(n_clusters, str) and n_clusters == "auto"):
        n_clusters = as_good(validate_k(corpus, side, tolerance, random_state), tolerance)[0]
    n_clusters = whole_number("n_clusters", n_clusters, 1, len(corpus))
    return Grouper(corpus, side, tree).labels(n_clusters)

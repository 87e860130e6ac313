"""Flat groupings of domains: a tree's cut, refined by moving domains."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arguments import Seed, Whole, generator, real_number, whole_number
from textflock._core.checks.inputs import DomainsLike
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks
from textflock._core.tokens.numbering import Tokenizer
from textflock._domains.clustering import build_tree
from textflock._domains.corpus import Corpus, Side
from textflock._domains.held_out import HeldOut, split_off
from textflock._domains.labels import label_array
from textflock._domains.months.newcomers import place_newcomers
from textflock._domains.months.previous import PreviousLike, read_previous
from textflock._domains.moves import regroup
from textflock._domains.recipe import Recipe
from textflock._domains.tree import DomainTree
from textflock._kernels.arrays import Int64s, by_first_use
from textflock._lm.counts import DEFAULT_ORDER

DEFAULT_TOLERANCE = 0.02
REFINED = "refined"  # the name of a `Grouper`'s labels, beside the cuts of trees
_VALIDATION_SHARE = 0.1
_K_GROWTH = 1.3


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
        return regroup(self._counts, labels)[0], labels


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


class Validation(NamedTuple):
    """Groupings of nine tenths of the text, and the other tenth to judge them by."""

    train: Corpus
    grouper: Grouper
    held_out: HeldOut

    @classmethod
    def of(cls, corpus: Corpus, side: Side, random_state: Seed) -> "Validation | None":
        """None if no text can be spared."""
        corpus.number_side(side)  # so that a domain without text is named as the user gave it
        kept, held = split_off(corpus.domains, _VALIDATION_SHARE, generator(random_state))
        if not any(held.values()):
            return None
        train = Corpus(kept, corpus.order, corpus.tokenizer, corpus.n_threads)
        found = cls(train, Grouper(train, side), HeldOut(train, held, side))
        found.held_out.models()  # now, and not later by several threads at once
        return found

    def at(self, k: int) -> float:
        return self.held_out.perplexity(self.grouper.labels(k))

    def search(self, tolerance: float) -> dict[int, float]:
        return search_k(self.at, len(self.train), tolerance, self.train.n_threads)


def validate_k(
    corpus: Corpus, side: Side, tolerance: float, random_state: Seed
) -> dict[int, float]:
    """`search_k` by the perplexity of a tenth that is split off."""
    tolerance = real_number("tolerance", tolerance, 0)
    if (validation := Validation.of(corpus, side, random_state)) is None:
        raise ValueError("there is too little text to choose the number of clusters: name one")
    return validation.search(tolerance)


def given_k(n_clusters: Any) -> Any:
    """None if the choice is ours."""
    return None if isinstance(n_clusters, str) and n_clusters == "auto" else n_clusters


def group_domains(
    domains: DomainsLike,
    n_clusters: Whole | Literal["auto"] | None = None,
    *,
    previous: PreviousLike | None = None,
    random_state: Seed = 0,
    tolerance: float = DEFAULT_TOLERANCE,
    tree: DomainTree | None = None,
    side: Side = "target",
    order: int = DEFAULT_ORDER,
    tokenizer: Tokenizer = None,
    n_jobs: int | None = None,
) -> NDArray[Any]:
    """Our best flat grouping: one label for each domain, with exactly `n_clusters` in use.

    With None or "auto", a tenth of the input is split off with `random_state`, and k is the
    smallest whose models of `order` predict it within `tolerance` (a fraction) of the best
    perplexity. With k given, nothing is random. The cut of `tree` is tried as a second start.

    previous: earlier labels by name, or the folder of `textflock domains`, `evaluate` or `export`.
        Those domains keep their labels. Each other joins a cluster, or founds one if it fits
        none. `update_grouping` also tells what changed.
    """
    corpus, k = (
        Corpus(domains, order, tokenizer, n_jobs, least=1 + (previous is None)),
        given_k(n_clusters),
    )
    if previous is not None:
        if tree is not None:
            raise ValueError("give either previous or tree")
        grouped, earlier = read_previous(previous, corpus.domains)
        if list(grouped) != corpus.names:
            raise ValueError("previous groups parts of memories: use update_grouping")
        return label_array(place_newcomers(corpus, side, earlier, k))
    if k is None:
        k = as_good(validate_k(corpus, side, tolerance, random_state), tolerance)[0]
    return Grouper(corpus, side, tree).labels(whole_number("n_clusters", k, 1, len(corpus)))

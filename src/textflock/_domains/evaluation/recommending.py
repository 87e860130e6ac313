"""Finding the one grouping to recommend, beside any trees to compare it with."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arguments import Whole, real_number
from textflock._core.checks.inputs import DomainsLike, as_domains
from textflock._core.tokens.numbering import Tokenizer
from textflock._domains.clustering import build_trees
from textflock._domains.context_analyser import DEFAULT_TOP
from textflock._domains.corpus import Corpus, Side, digests_of
from textflock._domains.engine.protocol import Engine
from textflock._domains.evaluation.evaluator import DEFAULT_SAMPLE, Conditions, Evaluator
from textflock._domains.evaluation.holding_out import DEFAULT_SHARE, hold_out
from textflock._domains.evaluation.recommendation import Recommendation
from textflock._domains.evaluation.result import Evaluation
from textflock._domains.evaluation.scoring import BleuTokenizer
from textflock._domains.grouping import (
    DEFAULT_TOLERANCE,
    REFINED,
    Grouper,
    search_k,
)
from textflock._domains.labels import (
    Grouping,
    check_labels,
    cut_sizes,
    label_array,
    label_rows,
    named_like,
    number_labels,
)
from textflock._domains.months.newcomers import place_newcomers
from textflock._domains.months.previous import PreviousLike, read_previous
from textflock._domains.months.updating import update_corpus
from textflock._domains.moves import measure_firmness
from textflock._domains.recipe import DEFAULT_DISTANCE, DistanceName, DomainLinkage, Recipe
from textflock._domains.tree import DomainTree
from textflock._lm.counts import DEFAULT_ORDER

EVERY_CUT_UP_TO, SPREAD_CUTS = 200, 50
_UPDATED = "updated"
_PAPER_DISTANCES: tuple[DistanceName, ...] = "delta", "perplexity", DEFAULT_DISTANCE


def recommend_grouping(
    domains: DomainsLike,
    test: DomainsLike | None = None,
    *,
    n_clusters: Whole | Iterable[Whole] | None = None,
    previous: PreviousLike | None = None,
    distances: Iterable[DistanceName] = (),
    linkage: DomainLinkage | None = None,
    paper: bool = False,
    refined: bool = False,
    groupings: Mapping[str, DomainTree | Grouping] | None = None,
    test_share: float | None = None,
    test_every: int | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    engine: Engine | None = None,
    sample: int | None = DEFAULT_SAMPLE,
    bleu_tokenizer: BleuTokenizer | None = None,
    drop_seen: bool = False,
    top: int | None = DEFAULT_TOP,
    window: int | None = None,
    language: str | None = None,
    side: Side | None = None,
    order: int = DEFAULT_ORDER,
    tokenizer: Tokenizer = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Recommendation:
    """Chooses how many clusters to use, and which, as `textflock evaluate` does.

    The choice is the smallest of `group_domains`' groupings whose perplexity on the target side
    is within `tolerance` of the best. If `groupings` are all that is judged, it is from the first.

    test: test text. By default `hold_out` splits it off, with `test_share` or `test_every`.
    n_clusters: the cuts to judge. By default all, or 50 of them above 200 domains.
    previous: an earlier grouping. The choice is then that of `update_grouping`.
    distances, linkage: the trees to build and judge. By default one, unless there are `groupings`.
    paper: add the trees of delta, perplexity and the default distance.
    refined: also judge `group_domains` at every cut, with the `engine` if there is one.
    groupings: trees or flat groupings of your own to judge, by title.
    side: the side to cluster by.

    The other arguments are those of `evaluate`.
    """
    tolerance = real_number("tolerance", tolerance, 0)
    if sum(x is not None for x in (test, test_share, test_every)) > 1:
        raise ValueError(
            "give only one of --test, --test-share and --test-every (test, test_share, test_every)"
        )
    listed: Any = [distances] if isinstance(distances, str) else distances
    names: list[DistanceName] = list(dict.fromkeys([*listed, *_PAPER_DISTANCES * bool(paper)]))
    if not names and (linkage or not groupings):
        names = [DEFAULT_DISTANCE]
    recipes = [Recipe(name, linkage or "refit", side, top, language) for name in names]
    conditions = Conditions(
        "target", top, window, language, drop_seen, engine, sample, bleu_tokenizer, random_state
    )
    settings: dict[str, Any] = {"language": language, "n_jobs": n_jobs, "test_text": "given"}
    domains, earlier = (
        (as_domains(domains), None) if previous is None else read_previous(previous, domains)
    )
    settings["has_parts"] = bool(earlier and earlier.has_parts)
    train = domains
    if test is None:
        drawn = f"split off with seed {random_state}"
        settings["test_text"] = f"one in {test_every}, in order" if test_every else drawn
        share = DEFAULT_SHARE if test_share is None else test_share
        train, test = hold_out(domains, share, every=test_every, random_state=random_state)
        if groupings or earlier:
            warnings.warn(
                "a tree or grouping that was made from all of this text has seen the test "
                "segments; test= or --test gives it fresh ones",
                stacklevel=2,
            )
    corpus = Corpus(train, order, tokenizer, n_jobs)
    whole = corpus if train is domains else Corpus(domains, order, tokenizer, n_jobs)
    spread = n_clusters is None and len(corpus) > EVERY_CUT_UP_TO
    sizes = spread_cuts(len(corpus)) if spread else cut_sizes(n_clusters, len(corpus))
    given = {title: _rows_of(one, corpus.names, sizes) for title, one in (groupings or {}).items()}

    evaluator = Evaluator(corpus, test, conditions)
    trees = build_trees(corpus, recipes)
    rows = {title: label_rows(tree, corpus.names, sizes) for title, tree in trees.items()}
    main_side = recipes[0].chosen_side if recipes else side or "target"
    group = cache(Grouper(corpus, main_side).labels) if trees or refined else None
    if group and refined:
        rows[REFINED] = np.array(list(map(group, sizes)), np.int64)
    update = None
    if earlier is not None:
        update = update_corpus(whole, main_side, earlier, None, tolerance, random_state)
        placed = place_newcomers(corpus, main_side, earlier, len(set(update.labels.tolist())))
        rows = {_UPDATED: named_like(label_array(placed), update.labels)[None]} | rows
    rows |= {f"./{title}" if title in rows else title: labels for title, labels in given.items()}
    evaluations = {title: _judge(evaluator, labels) for title, labels in rows.items()}

    method, judged = next(iter(evaluations.items()))
    if group and not update:
        method, search = REFINED, n_clusters is None or len(sizes) > SPREAD_CUTS
        if search:
            n, n_threads = len(corpus), corpus.n_threads
            sizes = [*search_k(lambda k: evaluator.perplexity(group(k)), n, tolerance, n_threads)]
        if refined and not search:
            judged = evaluations[REFINED]
        else:
            judged = evaluator.run(np.array(list(map(group, sizes)), np.int64), translate=False)

    k = judged.good_range(tolerance)[0]
    labels = judged.labels[row := judged._row(k)]
    if update:
        labels = update.labels
    elif group and whole is not corpus:
        labels = Grouper(whole, main_side).labels(k)
        for one in (judged, evaluations.get(REFINED, judged)):
            one.labels[one.n_clusters == k] = named_like(judged.labels[row], labels)
    measures = "perplexity", "adapted_perplexity", "outvoted_share"
    scores = {name: float(getattr(judged, name)[row]) for name in measures}
    scores["one_model"] = judged.one_model
    scores["outvoted_in_one_cluster"] = evaluator.terms.outvoted_share(np.zeros(len(labels), int))
    firmness, next_best = measure_firmness(whole, main_side, labels)
    conflicts = evaluator.terms.conflicts(labels.tolist())
    choice = k, labels, method, judged, tolerance, scores, firmness, next_best, conflicts
    own = {title: one for title, one in (groupings or {}).items() if isinstance(one, DomainTree)}
    texts = corpus.domains, evaluator.given_test
    return Recommendation(
        *choice,
        evaluations,
        trees,
        *texts,
        own,
        settings,
        evaluator.bleu_gain(judged.labels[row]),
        update,
        digests_of(domains),
    )


def _rows_of(grouping: DomainTree | Grouping, names: list[str], sizes: list[int]) -> NDArray[Any]:
    """A flat grouping keeps its own labels."""
    if isinstance(grouping, DomainTree):
        return label_rows(grouping, names, sizes)
    return label_array(check_labels(grouping, names))[None]


def _judge(evaluator: Evaluator, rows: NDArray[Any]) -> Evaluation:
    numbered = np.array([number_labels(row)[1] for row in rows.tolist()])
    return replace(evaluator.run(numbered), labels=rows)


def spread_cuts(n_domains: int) -> list[int]:
    """Distinct numbers from 1 to `n_domains`, as evenly spaced on a log scale as they can be."""
    sizes = [1]
    for left in range(SPREAD_CUTS - 1, 0, -1):
        sizes.append(max(sizes[-1] + 1, round(sizes[-1] * (n_domains / sizes[-1]) ** (1 / left))))
    return sizes

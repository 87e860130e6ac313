"""The one grouping to recommend, from held-out text, beside any trees to compare it with."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from textflock._core.checks.arguments import Whole, real_number
from textflock._core.checks.inputs import Domains, DomainsLike
from textflock._core.frames import DataFrame, chosen_frame
from textflock._core.public import public
from textflock._core.tables import Columns, Tables
from textflock._core.tokens.numbering import Tokenizer
from textflock._domains.clustering import build_trees
from textflock._domains.context_analyser import DEFAULT_TOP
from textflock._domains.corpus import Corpus, Side
from textflock._domains.engine.protocol import Engine
from textflock._domains.evaluation.evaluator import DEFAULT_SAMPLE, Conditions, Evaluator
from textflock._domains.evaluation.holding_out import DEFAULT_SHARE, hold_out
from textflock._domains.evaluation.result import Evaluation, Loser
from textflock._domains.evaluation.scoring import BleuTokenizer
from textflock._domains.grouping import (
    DEFAULT_TOLERANCE,
    REFINED,
    Grouper,
    measure_firmness,
    search_k,
)
from textflock._domains.labels import Grouping, cut_sizes, label_rows
from textflock._domains.recipe import DEFAULT_DISTANCE, DistanceName, DomainLinkage, Recipe
from textflock._domains.terminology import TermConflict, list_conflicts
from textflock._domains.tree import DomainTree
from textflock._kernels.arrays import Int64s
from textflock._lm.counts import DEFAULT_ORDER

EVERY_CUT_UP_TO, SPREAD_CUTS = 200, 50
_PAPER_DISTANCES: tuple[DistanceName, ...] = "delta", "perplexity", DEFAULT_DISTANCE


@public
@dataclass(frozen=True, eq=False, repr=False)
class Recommendation:
    """What `recommend_grouping` found.

    n_clusters, labels: the grouping to use, with a label for each domain of `train`.
    method, evaluation: the groupings that it was chosen from, and their scores.
    scores: its perplexity, adapted_perplexity and outvoted_share, and beside them one_model and
        outvoted_in_one_cluster, which hold with no clustering at all.
    firmness, next_best: as in `DomainClusters`.
    conflicts: the terms that are translated in more than one way within a cluster.
    evaluations, trees: by method, each tree or grouping that was judged, and each that was built.
    given_trees: by title, the trees among `groupings`.
    settings: language and n_jobs as they were given, and where the "test_text" came from.
    """

    n_clusters: int
    labels: Int64s
    method: str
    evaluation: Evaluation
    tolerance: float
    scores: dict[str, float]
    firmness: list[float]
    next_best: list[int | None]
    conflicts: list[TermConflict]
    evaluations: dict[str, Evaluation]
    trees: dict[str, DomainTree]
    train: Domains
    test: Domains
    given_trees: dict[str, DomainTree]
    settings: dict[str, Any]

    @property
    def good_range(self) -> tuple[int, int]:
        """The fewest and the most clusters whose perplexity is within `tolerance` of the best."""
        return self.evaluation.good_range(self.tolerance)

    @property
    def losers(self) -> list[Loser]:
        """The domains that lose by this grouping, the greatest loss first."""
        return self.evaluation.losers(self.n_clusters)

    def tables(self) -> Tables:
        """The columns of each table, by the name of the command's CSV file."""
        return Tables(
            decision=self._list_domains,
            curves=lambda: self._stack("cuts"),
            domains=lambda: self._stack("domains"),
            terms=lambda: list_conflicts(self.conflicts),
        )

    def to_frame(self, table: str = "decision") -> DataFrame:
        """One of `tables()` as a pandas frame."""
        return chosen_frame(table, self.tables())

    def _list_domains(self) -> Columns:
        judged, row = self.evaluation, self.evaluation._row(self.n_clusters)
        return {
            "domain": judged.names,
            "cluster": self.labels.tolist(),
            "firmness": self.firmness,
            "next_best": self.next_best,
            "one_model": judged.domain_one_model.tolist(),
            "own_cluster": judged.domain_perplexity[row].tolist(),
            "adapted": judged.domain_adapted[row].tolist(),
        }

    def _stack(self, table: str) -> Columns:
        own = {method: one.tables()[table] for method, one in self.evaluations.items()}
        parts = [{"grouping": [method] * len(x["k"]), **x} for method, x in own.items()]
        return {name: list(chain.from_iterable(x[name] for x in parts)) for name in parts[0]}

    def __repr__(self) -> str:
        return f"<Recommendation of {self.n_clusters:,} clusters for {len(self.train):,} domains>"


def recommend_grouping(
    domains: DomainsLike,
    test: DomainsLike | None = None,
    *,
    n_clusters: Whole | Iterable[Whole] | None = None,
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
    if test is None:
        drawn = f"split off with seed {random_state}"
        settings["test_text"] = f"one in {test_every}, in order" if test_every else drawn
        share = DEFAULT_SHARE if test_share is None else test_share
        domains, test = hold_out(domains, share, every=test_every, random_state=random_state)
        if groupings:
            warnings.warn(
                "a tree or grouping that was made from all of this text has seen the test "
                "segments; test= or --test gives it fresh ones",
                stacklevel=2,
            )
    corpus = Corpus(domains, order, tokenizer, n_jobs)
    spread = n_clusters is None and len(corpus) > EVERY_CUT_UP_TO
    sizes = spread_cuts(len(corpus)) if spread else cut_sizes(n_clusters, len(corpus))
    given = {
        title: label_rows(one, corpus.names, sizes if isinstance(one, DomainTree) else None)
        for title, one in (groupings or {}).items()
    }

    evaluator = Evaluator(corpus, test, conditions)
    trees = build_trees(corpus, recipes)
    rows = {title: label_rows(tree, corpus.names, sizes) for title, tree in trees.items()}
    main_side = recipes[0].chosen_side if recipes else side or "target"
    group = cache(Grouper(corpus, main_side).labels) if trees or refined else None
    if group and refined:
        rows[REFINED] = np.array(list(map(group, sizes)), np.int64)
    rows |= {f"./{title}" if title in rows else title: labels for title, labels in given.items()}
    evaluations = {title: evaluator.run(labels) for title, labels in rows.items()}

    method, judged = next(iter(evaluations.items()))
    if group:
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
    measures = "perplexity", "adapted_perplexity", "outvoted_share"
    scores = {name: float(getattr(judged, name)[row]) for name in measures}
    scores["one_model"] = judged.one_model
    scores["outvoted_in_one_cluster"] = evaluator.terms.outvoted_share(np.zeros_like(labels))
    firmness, next_best = measure_firmness(corpus, main_side, labels)
    conflicts = evaluator.terms.conflicts(labels.tolist())
    choice = k, labels, method, judged, tolerance, scores, firmness, next_best, conflicts
    own = {title: one for title, one in (groupings or {}).items() if isinstance(one, DomainTree)}
    texts = corpus.domains, evaluator.given_test
    return Recommendation(*choice, evaluations, trees, *texts, own, settings)


def spread_cuts(n_domains: int) -> list[int]:
    """Distinct numbers from 1 to `n_domains`, as evenly spaced on a log scale as they can be."""
    sizes = [1]
    for left in range(SPREAD_CUTS - 1, 0, -1):
        sizes.append(max(sizes[-1] + 1, round(sizes[-1] * (n_domains / sizes[-1]) ** (1 / left))))
    return sizes

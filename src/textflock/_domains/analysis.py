"""Trees of domains, their cuts and the refined grouping, side by side."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arguments import Seed, Whole, whole_number
from textflock._core.checks.caching import cached_property
from textflock._core.checks.inputs import Domains, DomainsLike, as_domains
from textflock._core.execution.cluster import Scheduler
from textflock._core.files.drafts import try_folder
from textflock._core.files.ledger import StrPath
from textflock._core.frames import DataFrame, chosen_frame
from textflock._core.public import public
from textflock._core.tables import Columns, Tables, list_columns
from textflock._core.tokens.numbering import Tokenizer
from textflock._domains.clustering import build_trees
from textflock._domains.context_analyser import DEFAULT_TOP
from textflock._domains.corpus import Corpus, Side
from textflock._domains.distances.base import DomainDistance
from textflock._domains.distances.outside import find_models
from textflock._domains.grouping import (
    DEFAULT_TOLERANCE,
    REFINED,
    Grouper,
    as_good,
    given_k,
    validate_k,
)
from textflock._domains.keywords import Keywords
from textflock._domains.labels import Label, members_by_label
from textflock._domains.months.previous import PreviousLike, read_previous
from textflock._domains.months.updating import GroupingUpdate, update_corpus
from textflock._domains.moves import measure_firmness
from textflock._domains.recipe import PAPER_METHODS, DistanceName, DomainLinkage, Recipe
from textflock._domains.splitting import split_domains
from textflock._domains.tree import DomainTree
from textflock._kernels.arrays import Floats
from textflock._lm.counts import DEFAULT_ORDER

# In large collections the silhouette peaks at pairs of near-duplicates, which gives no overview.
HIGHEST_USEFUL_PEAK, OVERVIEW = 50, 20


@public
@dataclass(frozen=True, eq=False, repr=False)
class DomainClusters:
    """What `analyse_domains` found.

    domains: those that were clustered. After a split, the parts.
    trees: by method, such as "delta" or "perplexity-single".
    silhouettes: for each tree, as `DomainTree.silhouettes` gives them.
    groupings: a label for each domain, from each tree's cut and perhaps as "refined".
    firmness, next_best: how much better each domain fits the rest of its cluster in `labels`
        than the next best cluster, and which that is.
    validation: with n_clusters="auto", the held-out perplexity of each k that was tried.
    settings: n_clusters, tolerance, split, side, language and n_jobs, as they were given, and
        whether the domains may be parts of memories, as "has_parts".
    update: with `previous`, what has changed since.
    """

    domains: Domains
    trees: dict[str, DomainTree]
    silhouettes: dict[str, Floats]
    groupings: dict[str, NDArray[Any]]
    firmness: list[float]
    next_best: list[Label | None]
    validation: dict[int, float]
    settings: dict[str, Any]
    update: GroupingUpdate | None = None

    @property
    def names(self) -> list[str]:
        """The domains, in the order that all arrays follow."""
        return list(self.domains)

    @property
    def method(self) -> str:
        """The grouping to use: the refined one, or else the first."""
        return _best_of(self.groupings)

    @property
    def labels(self) -> NDArray[Any]:
        """Each domain's cluster in that grouping."""
        return self.groupings[self.method]

    @cached_property
    def keywords(self) -> Keywords:
        """`keywords.of(places)` lists the key words of any domains."""
        return Keywords(self.domains, *(self.settings[x] for x in ("side", "language", "n_jobs")))

    def tables(self) -> Tables:
        """The columns of each table, by its name. Most are the command's CSV files."""
        return Tables(
            assignments=lambda: {"domain": self.names, **self.groupings},
            clusters=self._list_clusters,
            firmness=lambda: {
                "domain": self.names,
                "cluster": self.labels.tolist(),
                "firmness": self.firmness,
                "next_best": self.next_best,
            },
            methods=self._list_methods,
            silhouettes=lambda: {"k": range(1, len(self.domains) + 1), **self.silhouettes},
            validation=lambda: {"k": [*self.validation], "perplexity": [*self.validation.values()]},
        )

    def to_frame(self, table: str = "assignments") -> DataFrame:
        """One of `tables()` as a pandas frame."""
        return chosen_frame(table, self.tables())

    def _list_clusters(self) -> Columns:
        names, sizes = self.names, np.array(list(map(len, self.domains.values())))
        return list_columns(
            {
                "grouping": method,
                "cluster": label,
                "size": len(members),
                "segments": int(sizes[members].sum()),
                "keywords": self.keywords.of(members.tolist()),
                "members": [names[d] for d in members],
            }
            for method, labels in self.groupings.items()
            for label, members in members_by_label(labels).items()
        )

    def _list_methods(self) -> Columns:
        return list_columns(
            {
                "method": method,
                "best_silhouette": float(np.nanmax(curve)),
                "best_k": _peak_of(curve),
                "k": len(sizes := np.bincount(self.groupings[method])),
                "silhouette": float(curve[len(sizes) - 1]),
                "largest_cluster": int(sizes.max()),
            }
            for method, curve in self.silhouettes.items()
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "keywords"}

    def __repr__(self) -> str:
        return f"<DomainClusters of {len(self.domains):,} domains: {', '.join(self.groupings)}>"


def _best_of(groupings: Mapping[str, object]) -> str:
    return REFINED if REFINED in groupings else next(iter(groupings))


def _peak_of(curve: Floats) -> int:
    return int(np.nanargmax(curve)) + 1


def _overview_k(curve: Floats) -> int:
    return peak if (peak := _peak_of(curve)) <= HIGHEST_USEFUL_PEAK else OVERVIEW


def analyse_domains(
    domains: DomainsLike,
    n_clusters: Whole | Literal["auto"] | None = None,
    *,
    previous: PreviousLike | None = None,
    distance: DistanceName | DomainDistance | None = None,
    linkage: DomainLinkage | None = None,
    paper: bool = False,
    tree: DomainTree | None = None,
    refine: bool = True,
    tolerance: float = DEFAULT_TOLERANCE,
    split: int | None = None,
    side: Side | None = None,
    order: int = DEFAULT_ORDER,
    tokenizer: Tokenizer = None,
    top: int | None = DEFAULT_TOP,
    language: str | None = None,
    models: Mapping[str, Any] | StrPath | None = None,
    checkpoint: StrPath | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    client: Scheduler = None,
) -> DomainClusters:
    """Builds a tree, cuts it and describes the clusters, as `textflock domains` does.

    n_clusters: None cuts where the silhouette peaks. "auto" chooses as `group_domains` does.
    previous: an earlier grouping. The refined one is then that of `update_grouping`.
    paper: build the paper's five trees, in place of one `distance` and `linkage`.
    tree: a tree of these domains, to use in place of building one.
    refine: with `n_clusters`, also give the labels of `group_domains`, as "refined".
    split: first split each mixed domain into at most this many parts, with `split_domains`.
    models: as in `cluster_domains`, or a folder that has NAME.arpa or NAME.bin for each domain.
    checkpoint: a folder in which each tree saves its state, and from which it resumes.

    The other arguments are those of `cluster_domains` and `group_domains`.
    """
    if paper + (tree is not None) + any(x is not None for x in (distance, linkage, models)) > 1:
        raise ValueError(
            "give only one of paper, tree, and a distance with its linkage or models"
            + ": --paper takes neither --distance, --linkage nor --models" * bool(paper)
        )
    earlier = None
    if previous is not None:
        if not refine:
            raise ValueError("previous gives the refined grouping, so it cannot go without refine")
        domains, earlier = read_previous(previous, domains)
    if split is not None:
        whole = as_domains(domains)
        # Other parts of an old memory would lose their ids.
        old = {name: own for name, own in whole.items() if earlier and name in earlier.labels}
        if new := {name: own for name, own in whole.items() if name not in old}:
            domains = old | split_domains(
                new, split, random_state=random_state, tokenizer=tokenizer, n_jobs=n_jobs
            )
    if tree is not None:
        domains = as_domains(domains)
        if missing := [name for name in tree.names if name not in domains]:
            raise ValueError(f"the tree has the domain {missing[0]!r}, but the data does not")
        domains = {name: domains[name] for name in tree.names}
    corpus = Corpus(domains, order, tokenizer, n_jobs)
    if isinstance(models, str | os.PathLike):
        models = find_models(Path(models), corpus.names)
    pairs = list(PAPER_METHODS) if paper else [(distance, linkage or "refit")]
    recipes = [Recipe(*pair, side, top, language, models) for pair in pairs]
    main_side = side or (tree.settings.get("side", "target") if tree else recipes[0].chosen_side)
    for one in (main_side, *(recipe.chosen_side for recipe in recipes if tree is None)):
        corpus.number_side(one)  # a missing side should show before any long work
    if checkpoint is not None:
        try_folder(checkpoint := Path(checkpoint))
    k, validation, update = None, {}, None
    if earlier is not None:
        wanted = given_k(n_clusters)
        update = update_corpus(corpus, main_side, earlier, wanted, tolerance, random_state)
        k = len(set(update.labels.tolist()))
    elif isinstance(n_clusters, str) and n_clusters == "auto":
        validation = validate_k(corpus, main_side, tolerance, random_state)
        k = as_good(validation, tolerance)[0]
    elif n_clusters is not None:
        k = whole_number("n_clusters", n_clusters, 1, len(corpus))

    trees = {"tree": tree} if tree else build_trees(corpus, recipes, checkpoint, client)
    curves = {method: one.silhouettes() for method, one in trees.items()}
    groupings = {method: trees[method].cut(k or _overview_k(x)) for method, x in curves.items()}
    if refine and k is not None:
        groupings[REFINED] = update.labels if update else Grouper(corpus, main_side).labels(k)
    firmness = measure_firmness(corpus, main_side, groupings[_best_of(groupings)])
    settings: dict[str, Any] = {"n_clusters": n_clusters, "tolerance": tolerance, "split": split}
    settings |= {"side": side, "language": language, "n_jobs": n_jobs}
    settings["has_parts"] = split is not None or bool(earlier and earlier.has_parts)
    return DomainClusters(
        corpus.domains, trees, curves, groupings, *firmness, validation, settings, update
    )

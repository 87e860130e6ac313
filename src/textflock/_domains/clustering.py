"""From domains to a distance matrix or a tree."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from textflock._domains.agglomerate import agglomerate
from textflock._domains.analyser import ContextTerms, check_top
from textflock._domains.checkpoint import RunState
from textflock._domains.corpus import SIDES, Corpus
from textflock._domains.distances.bags import WORD_COST, Information, Tfidf
from textflock._domains.distances.base import Distance, DomainDistance
from textflock._domains.distances.context import Context
from textflock._domains.distances.language_models import CrossPerplexity, Delta
from textflock._domains.distances.outside import CheckedDistance, cross_perplexities
from textflock._domains.first_matrix import fill_lower, mirror
from textflock._domains.tree import DomainTree, merges_of
from textflock._execution.cluster import connected
from textflock._kernels.arrays import Floats
from textflock._linkage import METHODS
from textflock._linkage import linkage as matrix_linkage
from textflock._output.files import StrPath
from textflock._tokens import Language, Tokenizer
from textflock._validation.arguments import one_of

DISTANCES = ("perplexity", "delta", "context", "tfidf", "information", "continuation")
LINKAGES = ("refit", *METHODS)
DEFAULT_DISTANCE = "continuation"
_SQUARING_LINKAGES = ("ward", "centroid", "median")


@dataclass(frozen=True)
class Recipe:
    """One way to build a tree. `side=None` is the target, or the source for `context`."""

    distance: str | DomainDistance | None = None
    linkage: str = "refit"
    side: str | None = None
    top: int | None = 10
    language: str | None = None
    models: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.distance, DomainDistance | None):
            one_of("distance", self.distance, DISTANCES)
        one_of("linkage", self.linkage, LINKAGES)
        one_of("side", self.chosen_side, SIDES)
        check_top(self.top)
        if self.language is not None:
            Language.named(self.language)
        if self.models is not None and (self.name != "perplexity" or self.linkage == "refit"):
            raise ValueError(
                "given models cannot be refitted: use them with the perplexity distance "
                "and another linkage, such as single or complete"
            )

    @property
    def name(self) -> str:
        if self.distance is None:
            return DEFAULT_DISTANCE
        return self.distance if isinstance(self.distance, str) else "custom"

    @property
    def chosen_side(self) -> str:
        default = "source" if self.name == "context" else "target"
        return default if self.side is None else self.side

    def settings(self, corpus: Corpus) -> dict[str, Any]:
        """Everything but the text that decides the tree."""
        settings = {
            "distance": self.name,
            "linkage": self.linkage,
            "side": self.chosen_side,
            "order": corpus.order,
            "tokenizer": corpus.tokenizer_name,
        }
        if self.name == "context":
            language = Language.of(corpus.numbered(self.chosen_side), self.language)
            settings |= {"top": check_top(self.top), "language": language.name}
        return settings

    def build(self, corpus: Corpus) -> Distance:
        side, n_threads = self.chosen_side, corpus.n_threads
        match self.name:
            case "perplexity":
                return CrossPerplexity(corpus.count(side), n_threads)
            case "delta":
                return Delta(corpus.count(side), n_threads)
            case "context":
                terms, bags = ContextTerms.learn(corpus, side, self.language)
                return Context(bags, terms.weights, self.top, n_threads)
            case "tfidf":
                return Tfidf(corpus.bags(side), n_threads)
            case "information":
                return Information(corpus.bags(side), n_threads)
            case _:
                return Information(corpus.continuations(side), n_threads, WORD_COST)


def _first_stage(
    corpus: Corpus, recipe: Recipe, checkpoint: StrPath | None, client: Any
) -> tuple[RunState, Distance | CheckedDistance | None]:
    """A state whose first matrix is whole, and the distance that can take it further."""
    if recipe.name == "custom" or recipe.models is not None:
        if checkpoint is not None or client is not None:
            raise ValueError("checkpoints and Dask work only with textflock's own distances")
        state = RunState(len(corpus))
        if isinstance(recipe.distance, DomainDistance):
            checked = CheckedDistance(recipe.distance, corpus.names)
            state.matrix = checked.all_pairs()
            return state, checked
        state.matrix = cross_perplexities(corpus, recipe.chosen_side, recipe.models or {})
        return state, None

    settings = None
    if checkpoint is not None:
        settings = {"input": corpus.digest(recipe.chosen_side), **recipe.settings(corpus)}
    state = RunState(len(corpus), checkpoint, settings)
    with connected(client) as cluster:
        distance = recipe.build(corpus)
        fill_lower(state, distance, corpus.n_threads, cluster)
    if not state.merges:
        mirror(state.matrix, corpus.n_threads)
    return state, distance


def build_tree(
    corpus: Corpus, recipe: Recipe, checkpoint: StrPath | None = None, client: Any = None
) -> DomainTree:
    state, distance = _first_stage(corpus, recipe, checkpoint, client)
    if recipe.linkage == "refit" and distance is not None:
        agglomerate(state, distance)
        state.save()
        merges = np.array(state.merges)
        mirror(state.matrix, corpus.n_threads)
    else:
        from scipy.spatial.distance import squareform

        state.save()
        del distance
        condensed = squareform(state.matrix, checks=False)
        if recipe.linkage in _SQUARING_LINKAGES:  # squaring would turn negative into far
            np.maximum(condensed, 0, out=condensed)
        merges = merges_of(
            matrix_linkage(condensed, recipe.linkage, preserve_input=False, n_jobs=corpus.n_threads)
        )
    return DomainTree(corpus.names, state.matrix, merges, recipe.settings(corpus))


def domain_distances(
    domains: Any,
    distance: str | DomainDistance | None = None,
    *,
    side: str | None = None,
    order: int = 3,
    tokenizer: Tokenizer = None,
    n_jobs: int | None = None,
    top: int | None = 10,
    language: str | None = None,
    models: Mapping[str, Any] | None = None,
    checkpoint: StrPath | None = None,
    client: Any = None,
) -> Floats:
    """The square matrix of distances between the domains. See `cluster_domains` for arguments."""
    recipe = Recipe(distance, "single", side, top, language, models)
    state, _ = _first_stage(Corpus(domains, order, tokenizer, n_jobs), recipe, checkpoint, client)
    state.save()
    return state.matrix


def cluster_domains(
    domains: Any,
    distance: str | DomainDistance | None = None,
    linkage: str = "refit",
    *,
    side: str | None = None,
    order: int = 3,
    tokenizer: Tokenizer = None,
    n_jobs: int | None = None,
    top: int | None = 10,
    language: str | None = None,
    models: Mapping[str, Any] | None = None,
    checkpoint: StrPath | None = None,
    client: Any = None,
) -> DomainTree:
    """Merges the closest clusters of domains until one is left, exactly.

    domains: a mapping from name to segments, each a (source, target) pair or a plain string.
    distance: "perplexity", "delta", "context", "tfidf", "information", "continuation" (the
        default), or a `DomainDistance` of your own.
    linkage: "refit" measures a merged cluster anew from its joined text; any of SciPy's methods
        works from the first matrix alone.
    side: "source" or "target". By default the target, or the source for "context".
    order: of the language models.
    tokenizer: None for the default, "whitespace", or a function from a text to its tokens.
    top, language: as in `ContextAnalyser`, for "context".
    models: for "perplexity" without refit, each domain's KenLM model (a path or a `kenlm.Model`).
    checkpoint: a file where the run saves its state, and from which it resumes.
    client: a Dask client or scheduler address, which computes the first matrix.
    """
    recipe = Recipe(distance, linkage, side, top, language, models)
    return build_tree(Corpus(domains, order, tokenizer, n_jobs), recipe, checkpoint, client)

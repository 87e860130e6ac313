"""From domains to a distance matrix or a tree."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np

from textflock._core.checks.arguments import one_of
from textflock._core.checks.inputs import DomainsLike
from textflock._core.execution.cluster import Scheduler, connect
from textflock._core.files.ledger import StrPath
from textflock._core.tokens.numbering import Tokenizer
from textflock._core.tokens.terms import inverse_frequencies, tfidf
from textflock._domains.agglomerate import agglomerate
from textflock._domains.checkpoint import RunState
from textflock._domains.context_analyser import DEFAULT_TOP
from textflock._domains.corpus import Corpus, Side
from textflock._domains.distances.bags import COSINE_ROUNDING, Tfidf
from textflock._domains.distances.base import DomainDistance
from textflock._domains.distances.outside import cross_perplexities
from textflock._domains.first_matrix import fill_lower
from textflock._domains.recipe import LINKAGES, DistanceName, DomainLinkage, NgramDistance, Recipe
from textflock._domains.tree import DomainTree, merges_of
from textflock._kernels.arrays import Csr, Floats
from textflock._lm.counts import DEFAULT_ORDER
from textflock._vectors.linkage.matrix import linkage as matrix_linkage
from textflock._vectors.linkage.merging import EUCLIDEAN_METHODS, Linkage
from textflock._vectors.linkage.vector import linkage_vector


def build_trees(
    corpus: Corpus, recipes: list[Recipe], checkpoints: Path | None = None, client: Scheduler = None
) -> dict[str, DomainTree]:
    """Trees by key, of recipes that differ only in distance and linkage. No work is done twice."""
    trees: dict[str, DomainTree] = {}
    measured: dict[str, DomainTree] = {}
    for recipe in recipes:
        if recipe.name in measured and recipe.linkage != "refit":
            tree = _tree(corpus, recipe, measured[recipe.name].distances, None, client)
        else:
            to_come = {other.name for other in recipes} - {recipe.name, *measured}
            keep_counts = not to_come.isdisjoint(get_args(NgramDistance))
            checkpoint = None if checkpoints is None else checkpoints / f"{recipe.key}.checkpoint"
            tree = build_tree(corpus, recipe, checkpoint, client, keep_counts=keep_counts)
        trees[recipe.key] = measured[recipe.name] = tree
    return trees


def build_tree(
    corpus: Corpus,
    recipe: Recipe,
    checkpoint: StrPath | None = None,
    client: Scheduler = None,
    *,
    keep_counts: bool = False,
) -> DomainTree:
    # A checkpoint is there to hold the matrix.
    if recipe.from_vectors(len(corpus)) and checkpoint is None:
        return _ward_tree(corpus, recipe, None, client)
    return _tree(corpus, recipe, *_measure(corpus, recipe, checkpoint, client, keep_counts), client)


def _measure(
    corpus: Corpus, recipe: Recipe, checkpoint: StrPath | None, client: Scheduler, keep_counts: bool
) -> tuple[Floats, Floats | None]:
    """The first matrix and, under "refit", the merges."""
    refit, n_threads = recipe.linkage == "refit", corpus.n_threads
    if recipe.name == "custom" or recipe.models is not None:
        if checkpoint is not None or client is not None:
            raise ValueError("checkpoints and Dask work only with textflock's own distances")
        if recipe.models is not None:
            return cross_perplexities(corpus, recipe.chosen_side, recipe.models), None
    settings = None
    if checkpoint is not None:
        settings = {"input": corpus.digest(recipe.chosen_side), **recipe.settings(corpus)}
    state = RunState(len(corpus), checkpoint, settings)
    with connect(client) as cluster:
        distance = recipe.build(corpus, keep_counts=keep_counts, rules=state.term_rules)
        fill_lower(state, distance, n_threads, cluster)
    if refit:
        distance.start_merging(state.matrix, n_threads, queue=not state.merges)
    merges = agglomerate(state, distance) if refit else None
    state.save()
    return distance.first_matrix(state.matrix, n_threads), merges


def _tree(
    corpus: Corpus, recipe: Recipe, matrix: Floats, merges: Floats | None, client: Scheduler
) -> DomainTree:
    # Even with a matrix at hand, which would break ties another way.
    if recipe.from_vectors(len(corpus)):
        return _ward_tree(corpus, recipe, matrix, client)
    if merges is None:
        from scipy.spatial.distance import squareform

        condensed = squareform(matrix, checks=False)
        method = cast(Linkage, recipe.linkage)
        if method in EUCLIDEAN_METHODS:  # squaring would turn negative into far
            np.maximum(condensed, 0, out=condensed)
        merges = merges_of(
            matrix_linkage(condensed, method, preserve_input=False, n_jobs=corpus.n_threads)
        )
    return DomainTree(corpus.names, matrix, merges, recipe.settings(corpus))


def _ward_tree(
    corpus: Corpus, recipe: Recipe, matrix: Floats | None, client: Scheduler
) -> DomainTree:
    """From the TF-IDF vectors. Without a `matrix`, the tree keeps the bags to compute one from."""
    bags, n_threads = corpus.bags(recipe.chosen_side), corpus.n_threads
    vectors = tfidf(bags, inverse_frequencies(bags))
    merges = merges_of(linkage_vector(vectors, "ward", n_jobs=n_threads, client=client))
    merges[merges[:, 2] ** 2 <= 2 * COSINE_ROUNDING, 2] = 0
    distances = partial(_tfidf_matrix, bags, n_threads) if matrix is None else matrix
    return DomainTree(corpus.names, distances, merges, recipe.settings(corpus))


def _tfidf_matrix(bags: Csr, n_threads: int) -> Floats:
    state, distance = RunState(bags.shape[0]), Tfidf(bags, n_threads)
    fill_lower(state, distance, n_threads, None)
    return distance.first_matrix(state.matrix, n_threads)


def domain_distances(
    domains: DomainsLike,
    distance: DistanceName | DomainDistance | None = None,
    *,
    side: Side | None = None,
    order: int = DEFAULT_ORDER,
    tokenizer: Tokenizer = None,
    n_jobs: int | None = None,
    top: int | None = DEFAULT_TOP,
    language: str | None = None,
    models: Mapping[str, Any] | None = None,
    checkpoint: StrPath | None = None,
    client: Scheduler = None,
) -> Floats:
    """The square matrix of distances between the domains. See `cluster_domains` for arguments."""
    recipe = Recipe(distance, None, side, top, language, models)
    return _measure(Corpus(domains, order, tokenizer, n_jobs), recipe, checkpoint, client, False)[0]


def cluster_domains(
    domains: DomainsLike,
    distance: DistanceName | DomainDistance | None = None,
    linkage: DomainLinkage = "refit",
    *,
    side: Side | None = None,
    order: int = DEFAULT_ORDER,
    tokenizer: Tokenizer = None,
    n_jobs: int | None = None,
    top: int | None = DEFAULT_TOP,
    language: str | None = None,
    models: Mapping[str, Any] | None = None,
    checkpoint: StrPath | None = None,
    client: Scheduler = None,
) -> DomainTree:
    """Merges the closest clusters of domains until one is left, exactly.

    domains: a mapping from name to segments, each a (source, target) pair or a plain string.
    distance: "perplexity", "delta", "context", "tfidf", "information", "continuation" (the
        default), or a `DomainDistance` of your own.
    linkage: "refit" measures a merged cluster anew from its joined text; any of SciPy's methods
        works from the first matrix alone. "ward" on "tfidf" needs no matrix, and leaves the tree's
        `distances` until their first use.
    side: "source" or "target". By default the target, or the source for "context".
    order: of the language models.
    tokenizer: None for the default, "whitespace", or a function from a text to its tokens.
    top, language: as in `ContextAnalyser`, for "context".
    models: for "perplexity" without refit, each domain's KenLM model (a path or a `kenlm.Model`).
    checkpoint: a file where the run saves its state, and from which it resumes.
    client: a Dask client or scheduler address, which computes the first matrix, or else compares
        the vectors for "ward" on "tfidf".
    """
    recipe = Recipe(distance, one_of("linkage", linkage, LINKAGES), side, top, language, models)
    return build_tree(Corpus(domains, order, tokenizer, n_jobs), recipe, checkpoint, client)

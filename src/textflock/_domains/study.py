"""One run of the `domains` command: its trees and groupings, before anything is printed."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.caching import cached_property
from textflock._domains.clustering import build_trees
from textflock._domains.corpus import Corpus, Side
from textflock._domains.grouping import (
    Choice,
    Grouper,
    as_good,
    firmness,
    gain_in_words,
    range_in_words,
)
from textflock._domains.recipe import DistanceName, DomainLinkage, Recipe
from textflock._domains.tree import DomainTree
from textflock._kernels.arrays import Floats

# (distance, linkage), with the paper's symbol for each.
PAPER_METHODS: dict[tuple[DistanceName, DomainLinkage], str] = {
    ("perplexity", "refit"): "d_PP",
    ("delta", "refit"): "d_Δ",
    ("perplexity", "single"): "d_PPcls",
    ("perplexity", "complete"): "d_PPfar",
    ("context", "refit"): "d_CA",
}
REFINED = "refined"
# In large collections the silhouette peaks at pairs of near-duplicates, which gives no overview.
_HIGHEST_USEFUL_PEAK, _OVERVIEW = 50, 20
_CHAINED_SHARE, _LEAST_CHAINED_K = 0.8, 5


@dataclass(frozen=True)
class Study:
    """`trees` are keyed by method. With k, `labels` has each tree's cut, and perhaps REFINED."""

    corpus: Corpus
    trees: dict[str, DomainTree]
    k: int | None
    labels: dict[str, NDArray[np.integer]]
    choice: Choice | None

    @cached_property
    def curves(self) -> dict[str, Floats]:
        return {key: tree.silhouettes() for key, tree in self.trees.items()}

    def title(self, key: str) -> str:
        settings = self.trees[key].settings
        symbol = PAPER_METHODS.get((settings["distance"], settings["linkage"]))
        name = f"{settings['distance']}, {settings['linkage']} linkage"
        return f"{name} ({symbol})" if symbol else name

    def best_k(self, key: str) -> int:
        """Where the silhouette peaks."""
        return int(np.nanargmax(self.curves[key])) + 1

    def k_of(self, key: str) -> int:
        """Where a tree is cut: as asked, or else at the silhouette's peak, or for an overview."""
        if self.k is not None:
            return self.k
        peak = self.best_k(key)
        return peak if peak <= _HIGHEST_USEFUL_PEAK else _OVERVIEW

    @cached_property
    def groupings(self) -> dict[str, NDArray[np.integer]]:
        return self.labels or {key: tree.cut(self.k_of(key)) for key, tree in self.trees.items()}

    @property
    def shipped(self) -> str:
        """The refined grouping, or else the first."""
        return REFINED if REFINED in self.groupings else next(iter(self.groupings))

    @cached_property
    def firmness(self) -> dict[str, list[Any]]:
        """The columns of a table of the shipped grouping."""
        side: Side = next(iter(self.trees.values())).settings.get("side", "target")
        return firmness(self.corpus, side, self.groupings[self.shipped])

    def scores(self, key: str) -> dict[str, Any]:
        curve, best, k = self.curves[key], self.best_k(key), self.k_of(key)
        return {
            "best_silhouette": float(curve[best - 1]),
            "best_k": best,
            "k": k,
            "silhouette": float(curve[k - 1]),
            "largest_cluster": int(np.bincount(self.groupings[key]).max()),
        }

    def findings(self) -> list[str]:
        """How k was chosen, and what to beware of, in sentences."""
        found = []
        if self.choice is not None:
            tried, k = self.choice.perplexities, self.choice.n_clusters
            most = as_good(tried, self.choice.tolerance)[-1]
            gain = f"{gain_in_words(tried[k], tried[1])}, against {tried[1]:.2f} with one cluster"
            good = range_in_words(k, most, self.choice.tolerance)
            found.append(f"Chose k = {k}: validation perplexity {gain}. {good}")
            if REFINED not in self.labels:
                found.append("Those figures are the refined grouping's, not the plain cut's.")
        elif self.k is None:
            how = "Cut where the silhouette peaks"
            if any(self.k_of(key) != self.best_k(key) for key in self.trees):
                how = f"A tree whose silhouette peaks beyond k = {_HIGHEST_USEFUL_PEAK} "
                how += f"is cut at k = {_OVERVIEW}, for an overview"
            found.append(f"{how}. -k sets the number of clusters; -k auto chooses by perplexity.")
        elif REFINED in self.labels:
            found.append(
                "`textflock export --grouping` ships the refined grouping of these results, and "
                "`textflock evaluate` measures what such a grouping gains."
            )
        if chained := [key for key in self.trees if self._chains(key)]:
            found.append(
                f"One cluster holds over {_CHAINED_SHARE:.0%} of the domains under "
                f"{', '.join(chained)}: near its root, the tree sheds a few domains at a time. "
                "With -k, compare the refined grouping."
            )
        return found

    def _chains(self, key: str) -> bool:
        """Few clusters may well be lopsided, so this looks at a finer cut too."""
        n = len(self.corpus)
        labels = self.trees[key].cut(min(n, max(self.k_of(key), _LEAST_CHAINED_K)))
        return bool(np.bincount(labels).max() > _CHAINED_SHARE * n)


def run_study(
    corpus: Corpus,
    recipes: list[Recipe],
    k: int | Choice | None,
    refine: bool,
    checkpoints: Path | None,
    client: Any,
) -> Study:
    trees = build_trees(corpus, recipes, checkpoints, client)
    choice, k = (k, k.n_clusters) if isinstance(k, Choice) else (None, k)
    labels: dict[str, NDArray[np.integer]] = {}
    if k is not None:
        labels = {key: tree.cut(k) for key, tree in trees.items()}
        if refine:
            start = trees[recipes[0].key]
            labels[REFINED] = Grouper(corpus, recipes[0].chosen_side, start).labels(k)
    return Study(corpus, trees, k, labels, choice)


def find_models(folder: Path, names: list[str]) -> Mapping[str, Path]:
    """Each domain's KenLM model: its name under `folder`, with one of the usual endings."""
    endings = (".bin", ".binary", ".klm", ".arpa", ".arpa.gz")
    models = {}
    for name in names:
        found = [path for end in endings if (path := folder / f"{name}{end}").is_file()]
        if not found:
            raise ValueError(f"{folder} has no model for domain {name!r}, such as {name}.arpa")
        models[name] = found[0]
    return models

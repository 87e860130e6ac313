"""What clusters of domains and their evaluation show, in words for a terminal and a report."""

import numpy as np

from textflock._domains.analysis import HIGHEST_USEFUL_PEAK, OVERVIEW, DomainClusters
from textflock._domains.evaluation.recommendation import Recommendation
from textflock._domains.evaluation.result import TRANSLATION_MEASURES, BleuGain, Evaluation
from textflock._domains.grouping import REFINED, as_good
from textflock._domains.recipe import PAPER_METHODS
from textflock._domains.tree import DomainTree

_CHAINED_SHARE, _LEAST_CHAINED_K = 0.8, 5
_BLEU_VERDICTS = {
    "gain": "BLEU agrees that clusters pay",
    "enough": "By BLEU, one model is enough",
    "unclear": "BLEU cannot tell on this test text whether clusters pay",
}


def title_of(tree: DomainTree) -> str:
    distance, linkage = (tree.settings.get(name, "unknown") for name in ("distance", "linkage"))
    symbol = PAPER_METHODS.get((distance, linkage))
    return f"{distance}, {linkage} linkage" + (f" ({symbol})" if symbol else "")


def cut_of(found: DomainClusters, method: str) -> int:
    return len(set(found.groupings[method].tolist()))


def range_in_words(fewest: int, most: int, tolerance: float) -> str:
    margin = f"within {100 * tolerance:g}% of the best"
    if fewest == most:
        return f"No other k that was tried is {margin}."
    return f"Up to k = {most} is as good, {margin}."


def gain_in_words(perplexity: float, one_model: float) -> str:
    change = perplexity / one_model - 1
    return f"{perplexity:.2f} ({abs(change):.0%} {'higher' if round(change, 2) > 0 else 'lower'})"


def margin_in_words(measure: str, tolerance: float) -> str:
    return f"{tolerance:g} points" if measure in TRANSLATION_MEASURES else f"{100 * tolerance:g}%"


def explain_clusters(found: DomainClusters) -> list[str]:
    """How k was chosen, and what to beware of."""
    sentences = []
    if tried := found.validation:
        good = as_good(tried, tolerance := found.settings["tolerance"])
        gain = f"{gain_in_words(tried[good[0]], tried[1])}, against {tried[1]:.2f} with one cluster"
        others = range_in_words(good[0], good[-1], tolerance)
        sentences.append(f"Chose k = {good[0]}: validation perplexity {gain}. {others}")
        if found.method != REFINED:
            sentences.append("Those figures are the refined grouping's, not the plain cut's.")
    elif found.settings["n_clusters"] is None and found.update is None:
        how, methods = "Cut where the silhouette peaks", found.tables()["methods"]
        if methods["k"] != methods["best_k"]:
            how = f"A tree whose silhouette peaks beyond k = {HIGHEST_USEFUL_PEAK} "
            how += f"is cut at k = {OVERVIEW}, for an overview"
        sentences.append(f"{how}. -k sets the number of clusters; -k auto chooses by perplexity.")
    elif found.method == REFINED:
        sentences.append(
            "`textflock export --grouping` ships the refined grouping of these results, and "
            "`textflock evaluate` measures what such a grouping gains."
        )
    if chained := [key for key, tree in found.trees.items() if _chains(tree, cut_of(found, key))]:
        sentences.append(
            f"One cluster holds over {_CHAINED_SHARE:.0%} of the domains under "
            f"{', '.join(chained)}: near its root, the tree sheds a few domains at a time. "
            "With -k, compare the refined grouping."
        )
    return sentences


def _chains(tree: DomainTree, k: int) -> bool:
    """Few clusters may well be lopsided, so this looks at a finer cut too."""
    n = len(tree.names)
    return bool(np.bincount(tree.cut(min(n, max(k, _LEAST_CHAINED_K)))).max() > _CHAINED_SHARE * n)


def _weigh_bleu(gain: BleuGain, k: int, tolerance: float) -> str:
    verdict = _BLEU_VERDICTS[gain.verdict(tolerance)]
    return (
        f"{verdict}: it is {gain.one_model:.2f} with one model, and {gain.clustered:.2f} at "
        f"k = {k} ({gain.clustered - gain.one_model:+.2f}; "
        f"95% interval {gain.low:+.2f} to {gain.high:+.2f})."
    )


def explain_recommendation(found: Recommendation, bleu_tolerance: float) -> list[str]:
    """Doubts from BLEU come before any promise from perplexity."""
    scores, losers, one_model = found.scores, found.losers, found.scores["one_model"]
    chosen = f"k = {found.n_clusters} ({found.method})"
    gain = found.bleu_gain if found.n_clusters > 1 else None
    in_doubt = gain is not None and gain.verdict(bleu_tolerance) != "gain"
    opening = "By perplexity alone" if in_doubt else "Recommended"
    own, mixed = (gain_in_words(scores[x], one_model) for x in ("perplexity", "adapted_perplexity"))
    sentences = [
        f"{opening}: {chosen}. {range_in_words(*found.good_range, found.tolerance)}"
        if len(found.evaluation.n_clusters) > 1
        else f"Only {chosen} was judged.",
        f"Against {one_model:.2f} with one model, perplexity is {mixed} with fitted mixtures, "
        f"and {own} with each domain's own cluster.",
    ]
    if gain is not None:
        sentences.insert(0 if in_doubt else 1, _weigh_bleu(gain, found.n_clusters, bleu_tolerance))
    if scores["outvoted_in_one_cluster"]:
        sentences.append(
            f"{scores['outvoted_share']:.1%} of the uses of shared terms are outvoted in their "
            f"cluster, against {scores['outvoted_in_one_cluster']:.1%} with one model."
        )
    still = sum(loser.adapted > loser.one_model for loser in losers)
    sentences.append(
        f"Domains that lose by clustering: {len(losers):,} with their cluster's model, "
        f"and {still:,} of those with a mixture too."
        if losers
        else "No domain with test text loses by clustering."
    )
    return sentences


def cut_to_show(evaluation: Evaluation, tolerance: float) -> int:
    """The smallest cut that keeps the perplexity, or else the finest that merges anything."""
    n, tried = len(evaluation.names), evaluation.n_clusters.tolist()
    finest = max((k for k in tried if k < n), default=n)
    return int(min(evaluation.smallest_k("perplexity", tolerance), finest))

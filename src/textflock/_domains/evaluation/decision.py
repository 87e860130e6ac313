"""The one grouping that an evaluation recommends, and what it gains and costs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from textflock._core.checks.caching import cached_property
from textflock._domains.corpus import Corpus, Side
from textflock._domains.evaluation.evaluator import Evaluator
from textflock._domains.evaluation.result import Evaluation, Loser
from textflock._domains.grouping import Grouper, firmness, gain_in_words, range_in_words, search_k
from textflock._domains.terminology import TermConflict, TermUses
from textflock._kernels.arrays import Int64s


def searched(
    evaluator: Evaluator, grouper: Grouper, corpus: Corpus, tolerance: float
) -> Evaluation:
    """The grouper's groupings at the k that `choose_k` would try on this split."""
    tried: dict[int, Int64s] = {}

    def perplexity(k: int) -> float:
        tried[k] = grouper.labels(k)
        return evaluator.perplexity(tried[k])

    search_k(perplexity, len(corpus), tolerance, corpus.n_threads)
    return evaluator.run(np.array([tried[k] for k in sorted(tried)]), translate=False)


@dataclass(frozen=True)
class Decision:
    """`method` is the title of the groupings that `evaluation` judged."""

    method: str
    evaluation: Evaluation
    tolerance: float
    corpus: Corpus
    side: Side
    terms: TermUses

    @cached_property
    def k(self) -> int:
        return self.evaluation.good_range(self.tolerance)[0]

    @cached_property
    def scores(self) -> dict[str, float]:
        """At k."""
        row = self.evaluation._row(self.k)
        names = "perplexity", "adapted_perplexity", "outvoted_share"
        found = {name: float(getattr(self.evaluation, name)[row]) for name in names}
        together = self.terms.outvoted_share(np.zeros(len(self.corpus), np.int64))
        return found | {"one_model": self.evaluation.one_model, "outvoted_in_one_cluster": together}

    @cached_property
    def domains(self) -> dict[str, Any]:
        """The columns of a table."""
        judged, row = self.evaluation, self.evaluation._row(self.k)
        return firmness(self.corpus, self.side, judged.labels[row]) | {
            "one_model": judged.domain_one_model.tolist(),
            "own_cluster": judged.domain_perplexity[row].tolist(),
            "adapted": judged.domain_adapted[row].tolist(),
        }

    @cached_property
    def losers(self) -> list[Loser]:
        return self.evaluation.losers(self.k)

    @cached_property
    def conflicts(self) -> list[TermConflict]:
        return self.terms.conflicts(self.domains["cluster"])

    def sentences(self) -> list[str]:
        scores, judged = self.scores, self.evaluation
        good = range_in_words(*judged.good_range(self.tolerance), self.tolerance)
        one_model = scores["one_model"]
        own, mixed = (
            gain_in_words(scores[x], one_model) for x in ("perplexity", "adapted_perplexity")
        )
        found = [
            f"Recommended: k = {self.k} ({self.method}). {good}"
            if len(judged.n_clusters) > 1
            else f"Only k = {self.k} ({self.method}) was judged.",
            f"Against {one_model:.2f} with one model, perplexity is {mixed} with fitted mixtures, "
            f"and {own} with each domain's own cluster.",
        ]
        if scores["outvoted_in_one_cluster"]:
            found.append(
                f"{scores['outvoted_share']:.1%} of the uses of shared terms are outvoted in their "
                f"cluster, against {scores['outvoted_in_one_cluster']:.1%} with one model."
            )
        still = sum(loser.adapted > loser.one_model for loser in self.losers)
        found.append(
            f"Domains that lose by clustering: {len(self.losers):,} with their cluster's model, "
            f"and {still:,} of those with a mixture too."
            if self.losers
            else "No domain with test text loses by clustering."
        )
        return found

"""The result of an evaluation, and the paper's two questions."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arguments import Whole, one_of, real_number
from textflock._core.frames import DataFrame, chosen_frame
from textflock._core.public import public
from textflock._core.tables import Tables
from textflock._domains.evaluation.holding_out import Overlap
from textflock._domains.evaluation.scoring import Scores
from textflock._domains.grouping import DEFAULT_TOLERANCE, as_good
from textflock._domains.labels import number_labels
from textflock._kernels.arrays import Floats, Int64s

MEASURES = {
    "perplexity": "own-cluster perplexity",
    "mixture_perplexity": "mixture perplexity",
    "adapted_perplexity": "adapted perplexity",
    "bleu": "BLEU",
    "chrf": "chrF",
}
PERPLEXITIES = ("perplexity", "mixture_perplexity", "adapted_perplexity")
TRANSLATION_MEASURES = ("bleu", "chrf")  # of these, more is better
# Fractions of the perplexities, and points of the others: 0.2 is the paper's own margin.
TOLERANCES = dict.fromkeys(PERPLEXITIES, DEFAULT_TOLERANCE) | {"bleu": 0.2, "chrf": 0.2}
_ROUNDING = 1e-9


@public
@dataclass(frozen=True)
class Change:
    """A domain's held-out perplexity with a model of its own, and with its cluster's."""

    name: str
    training_tokens: int
    test_tokens: int
    alone: float
    merged: float


@public
@dataclass(frozen=True)
class Loser:
    """A domain's held-out perplexity with one model of all, its cluster's, and its mixture."""

    name: str
    test_tokens: int
    one_model: float
    cluster: float
    adapted: float


@public
@dataclass(frozen=True, eq=False)
class Translations:
    """The test segments that were translated, and what the engine made of them at each cut."""

    sources: list[str]
    references: list[str]
    by_cut: list[list[str]]
    bleu: Scores
    chrf: Scores


@public
@dataclass(frozen=True, eq=False)
class BleuGain:
    """BLEU with one model of all the text, and with a grouping's clusters.

    low, high: the central 95% of their difference, over 1,000 resamples of the segments.
    translations: columns with each sampled segment's domain, source and reference, and what was
        made of it with "one_model", when "clustered" and with "one_per_domain".
    """

    one_model: float
    clustered: float
    low: float
    high: float
    translations: dict[str, list[str]] = field(repr=False)

    def verdict(
        self, tolerance: float = TOLERANCES["bleu"]
    ) -> Literal["gain", "enough", "unclear"]:
        """One model is "enough" if it loses at most `tolerance` points. More may be chance."""
        if self.clustered - self.one_model <= real_number("tolerance", tolerance, 0):
            return "enough"
        return "gain" if self.low > 0 else "unclear"


@public
@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Held-out scores. Every curve has one value for each entry of `n_clusters`.

    perplexity: each domain under its own cluster's model, pooled over all test tokens.
    mixture_perplexity: each document under the paper's mixture, from the context analyser.
    adapted_perplexity: each document under weights fitted to its source, as by `Router.mixture`.
    outvoted_share: of the uses of shared terms, those that lose a vote within their cluster.
    one_model: the perplexity with no clustering at all.
    bleu, chrf: None without an engine. `translations` has their bootstraps and signatures.
    baseline: the same measures, by name, with one model per domain.
    labels, domain_perplexity, domain_adapted: a row for each cut and a column for each of `names`.
        A domain without test text has the perplexity NaN.
    domain_baseline, domain_one_model, training_tokens, test_tokens: one value for each domain.
    """

    names: list[str]
    n_clusters: Int64s
    labels: NDArray[Any]
    perplexity: Floats
    mixture_perplexity: Floats
    translations: Translations | None
    baseline: dict[str, float]
    domain_perplexity: Floats
    domain_baseline: Floats
    training_tokens: Int64s
    test_tokens: Int64s
    overlap: Overlap
    vocabulary_size: int
    settings: dict[str, Any]
    adapted_perplexity: Floats
    domain_adapted: Floats
    one_model: float
    domain_one_model: Floats
    outvoted_share: Floats

    @property
    def bleu(self) -> Floats | None:
        """BLEU at each cut, or None if there was no engine."""
        return None if self.translations is None else self.translations.bleu.score

    @property
    def chrf(self) -> Floats | None:
        """chrF at each cut, or None if there was no engine."""
        return None if self.translations is None else self.translations.chrf.score

    @property
    def recommended_k(self) -> int:
        """The fewest clusters, of those evaluated, whose `perplexity` is within 2% of the best."""
        return self.good_range()[0]

    def good_range(self, tolerance: float = DEFAULT_TOLERANCE) -> tuple[int, int]:
        """The fewest and the most clusters whose `perplexity` is within `tolerance` of the best."""
        tried = dict(zip(self.n_clusters.tolist(), self.perplexity.tolist(), strict=True))
        good = as_good(tried, real_number("tolerance", tolerance, 0))
        return good[0], good[-1]

    def losers(self, n_clusters: Whole | None = None) -> list[Loser]:
        """The domains that their cluster's model predicts worse than one model of everything does.

        The greatest loss is first. The cut is `recommended_k` unless another is given.
        """
        row = self._row(self.recommended_k if n_clusters is None else n_clusters)
        columns = self.domain_one_model, self.domain_perplexity[row], self.domain_adapted[row]
        found = [
            Loser(self.names[d], int(self.test_tokens[d]), *(float(x[d]) for x in columns))
            for d in np.flatnonzero(columns[1] > columns[0] * (1 + _ROUNDING)).tolist()
        ]
        return sorted(found, key=lambda loser: loser.one_model / loser.cluster)

    def _row(self, n_clusters: Whole) -> int:
        if n_clusters not in self.n_clusters.tolist():
            raise ValueError(f"the cut at {n_clusters!r} clusters was not evaluated")
        return int(self.n_clusters.tolist().index(n_clusters))

    def smallest_k(self, measure: str = "perplexity", tolerance: float | None = None) -> int:
        """The fewest clusters, of those evaluated, within `tolerance` of one model per domain.

        `tolerance` is a fraction for the perplexities (0.02 by default),
        and points for "bleu" and "chrf" (0.2). If no cut is, the answer is the number of domains.
        """
        one_of("measure", measure, TOLERANCES)
        if measure not in self.baseline:
            raise ValueError(f"{measure} was not measured: evaluate with an engine")
        margin = (
            TOLERANCES[measure] if tolerance is None else real_number("tolerance", tolerance, 0)
        )
        curve, baseline = getattr(self, measure), self.baseline[measure]
        if not baseline:
            return len(self.names)  # a score of 0 shows no cut to keep anything
        loss = baseline - curve if measure in TRANSLATION_MEASURES else curve / baseline - 1
        return int(self.n_clusters[loss <= margin].min(initial=len(self.names)))

    def small_domains(self, n_clusters: Whole, *, most_tokens: float | None = None) -> list[Change]:
        """What merging did to the small domains at that cut, the greatest gain first.

        Small means at most `most_tokens` of training text; by default, the median. Domains that
        are still alone, or have no test text, are left out.
        """
        row = self._row(n_clusters)
        if most_tokens is None:
            most_tokens = float(np.median(self.training_tokens))
        small = self.training_tokens <= real_number("most_tokens", most_tokens, 0)
        places = number_labels(self.labels[row].tolist())[1]
        merged = np.bincount(places)[places] > 1
        changes = [
            Change(
                self.names[d],
                int(self.training_tokens[d]),
                int(self.test_tokens[d]),
                float(self.domain_baseline[d]),
                float(self.domain_perplexity[row, d]),
            )
            for d in np.flatnonzero(small & merged & (self.test_tokens > 0)).tolist()
        ]
        return sorted(changes, key=lambda change: change.merged / change.alone)

    def curves(self) -> dict[str, list[float]]:
        """Every curve by name, as the columns of a table."""
        columns: dict[str, Any] = {
            "k": self.n_clusters,
            "perplexity": self.perplexity,
            "mixture_perplexity": self.mixture_perplexity,
        }
        for name in TRANSLATION_MEASURES if self.translations else ():
            scores = getattr(self.translations, name)
            columns[name] = scores.score
            for part in ("difference", "low", "high", "p_value"):
                columns[f"{name}_{part}"] = getattr(scores, part)
        columns["adapted_perplexity"] = self.adapted_perplexity
        columns["outvoted_share"] = self.outvoted_share
        return {name: column.tolist() for name, column in columns.items()}

    def tables(self) -> Tables:
        """The columns of the table of "cuts", and of that of the "domains" at every cut."""
        return Tables(cuts=self.curves, domains=self._domain_columns)

    def to_frame(self, table: Literal["cuts", "domains"] = "cuts") -> DataFrame:
        """One of `tables()` as a pandas frame."""
        return chosen_frame(table, self.tables())

    def _domain_columns(self) -> dict[str, Any]:
        n_cuts = len(self.n_clusters)
        return {
            "k": np.repeat(self.n_clusters, len(self.names)),
            "domain": np.array(self.names * n_cuts, object),
            "cluster": self.labels.ravel(),
            "training_tokens": np.tile(self.training_tokens, n_cuts),
            "test_tokens": np.tile(self.test_tokens, n_cuts),
            "alone": np.tile(self.domain_baseline, n_cuts),
            "merged": self.domain_perplexity.ravel(),
            "adapted": self.domain_adapted.ravel(),
            "one_model": np.tile(self.domain_one_model, n_cuts),
        }

    def __repr__(self) -> str:
        return (
            f"<Evaluation of {len(self.names):,} domains at {len(self.n_clusters):,} cuts: "
            f"{', '.join(self.baseline)}>"
        )

"""The ways to build a tree of domains, and the distance that each one uses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, cast, get_args

from textflock._core.checks.arguments import one_of
from textflock._core.tokens.language import TermRules, name_language
from textflock._domains.context_analyser import DEFAULT_TOP, ContextTerms, check_top
from textflock._domains.corpus import SIDES, Corpus, Side
from textflock._domains.distances.bags import WORD_COST, Information, Tfidf
from textflock._domains.distances.base import Distance, DomainDistance
from textflock._domains.distances.context import Context
from textflock._domains.distances.language_models import CrossPerplexity, Delta
from textflock._domains.distances.outside import CheckedDistance
from textflock._vectors.linkage.merging import Linkage

NgramDistance = Literal["perplexity", "delta"]
DistanceName = Literal[NgramDistance, "context", "tfidf", "information", "continuation"]
DomainLinkage = Literal["refit", Linkage]
DISTANCES: tuple[DistanceName, ...] = get_args(DistanceName)
LINKAGES: tuple[DomainLinkage, ...] = get_args(DomainLinkage)
DEFAULT_DISTANCE: DistanceName = "continuation"

# (distance, linkage), with the paper's symbol for each.
PAPER_METHODS: dict[tuple[DistanceName, DomainLinkage], str] = {
    ("perplexity", "refit"): "d_PP",
    ("delta", "refit"): "d_Δ",
    ("perplexity", "single"): "d_PPcls",
    ("perplexity", "complete"): "d_PPfar",
    ("context", "refit"): "d_CA",
}

_MOST_FOR_MATRIX = 1000  # domains, whose matrix takes 8 MB


@dataclass(frozen=True)
class Recipe:
    """One way to build a tree. `side=None` is the target, or the source for `context`."""

    distance: DistanceName | DomainDistance | None = None
    linkage: DomainLinkage | None = "refit"  # None asks for the first matrix alone
    side: Side | None = None
    top: int | None = DEFAULT_TOP
    language: str | None = None
    models: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.distance, DomainDistance | None):
            one_of("distance", self.distance, DISTANCES)
        one_of("side", self.chosen_side, SIDES)
        if self.linkage is not None:
            one_of("linkage", self.linkage, LINKAGES)
        check_top(self.top)
        if self.language is not None:
            name_language(self.language)
        if self.models is not None and (self.name != "perplexity" or self.linkage == "refit"):
            raise ValueError(
                "given models cannot be refitted: use them with the perplexity distance "
                "and another linkage, such as single or complete"
            )

    @property
    def name(self) -> DistanceName | Literal["custom"]:
        if self.distance is None:
            return DEFAULT_DISTANCE
        return self.distance if isinstance(self.distance, str) else "custom"

    @property
    def chosen_side(self) -> Side:
        default: Side = "source" if self.name == "context" else "target"
        return default if self.side is None else self.side

    def from_vectors(self, n_domains: int) -> bool:
        """Whether the tree does without a matrix. A small one is quicker, and has SciPy's ties."""
        return (self.name, self.linkage) == ("tfidf", "ward") and n_domains > _MOST_FOR_MATRIX

    @property
    def key(self) -> str:
        """Its name in files and columns."""
        return self.name if self.linkage == "refit" else f"{self.name}-{self.linkage}"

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
            language = corpus.language_of(self.chosen_side, self.language)
            settings |= {"top": check_top(self.top), "language": language}
        return {key: value for key, value in settings.items() if key != "linkage" or value}

    def build(self, corpus: Corpus, *, keep_counts: bool, rules: TermRules = "folded") -> Distance:
        side, n_threads = self.chosen_side, corpus.n_threads
        if rules == "unfolded":
            corpus = corpus.with_codes(side)
        elif self.name in get_args(NgramDistance):
            corpus.number_for_bags(side)  # which warns, if codes may decide the tree
        match self.name:  # mypy reports a name that has no case
            case "perplexity":
                return CrossPerplexity(corpus.take_counts(side, keep=keep_counts), n_threads)
            case "delta":
                return Delta(corpus.take_counts(side, keep=keep_counts), n_threads)
            case "context":
                terms, bags = ContextTerms.learn(corpus, side, self.language, rules)
                return Context(bags, terms.weights, self.top, n_threads)
            case "tfidf":
                return Tfidf(corpus.bags(side), n_threads)
            case "information":
                return Information(corpus.bags(side), n_threads)
            case "continuation":
                return Information(corpus.continuations(side), n_threads, WORD_COST)
            case "custom":
                return CheckedDistance(cast(DomainDistance, self.distance), corpus.names)

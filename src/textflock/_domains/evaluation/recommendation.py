"""The grouping that held-out text recommends, and the evidence for it."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

from numpy.typing import NDArray

from textflock._core.checks.inputs import Domains
from textflock._core.frames import DataFrame, chosen_frame
from textflock._core.public import public
from textflock._core.tables import Columns, Tables
from textflock._domains.evaluation.result import BleuGain, Evaluation, Loser
from textflock._domains.labels import Label
from textflock._domains.months.updating import GroupingUpdate
from textflock._domains.terminology import TermConflict, list_conflicts
from textflock._domains.tree import DomainTree


@public
@dataclass(frozen=True, eq=False, repr=False)
class Recommendation:
    """What `recommend_grouping` found.

    n_clusters, labels: the grouping to use, with a label for each domain of `train`. Unless it is
        your own, it is that of `group_domains`, and so made from any test text that was split off.
    method, evaluation: the groupings that it was chosen from, and their scores. Those are made
        from `train` alone.
    scores: its perplexity, adapted_perplexity and outvoted_share, and beside them one_model and
        outvoted_in_one_cluster, which hold with no clustering at all.
    firmness, next_best: as in `DomainClusters`.
    conflicts: the terms that are translated in more than one way within a cluster.
    evaluations, trees: by method, each tree or grouping that was judged, and each that was built.
    given_trees: by title, the trees among `groupings`.
    settings: language and n_jobs as they were given, and where the "test_text" came from.
    bleu_gain: with an engine, what the grouping gains over one model.
    update: with `previous`, what has changed since.
    digests: for each domain, what changes whenever its text does.
    """

    n_clusters: int
    labels: NDArray[Any]
    method: str
    evaluation: Evaluation
    tolerance: float
    scores: dict[str, float]
    firmness: list[float]
    next_best: list[Label | None]
    conflicts: list[TermConflict]
    evaluations: dict[str, Evaluation]
    trees: dict[str, DomainTree]
    train: Domains
    test: Domains
    given_trees: dict[str, DomainTree]
    settings: dict[str, Any]
    bleu_gain: BleuGain | None = None
    update: GroupingUpdate | None = None
    digests: dict[str, str] | None = None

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
        translated = {"translations": self._list_translations} if self.bleu_gain else {}
        return Tables(
            decision=self._list_domains,
            curves=lambda: self._stack("cuts"),
            domains=lambda: self._stack("domains"),
            terms=lambda: list_conflicts(self.conflicts),
            **translated,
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
            "judged_in": judged.labels[row].tolist(),
        }

    def _list_translations(self) -> Columns:
        columns = dict(self.bleu_gain.translations if self.bleu_gain else {})
        for method, one in self.evaluations.items():
            by_cut = one.translations.by_cut if one.translations else []
            columns |= {
                f"{method}, k = {k}": x for k, x in zip(one.n_clusters, by_cut, strict=True)
            }
        return columns

    def _stack(self, table: str) -> Columns:
        own = {method: one.tables()[table] for method, one in self.evaluations.items()}
        parts = [{"grouping": [method] * len(x["k"]), **x} for method, x in own.items()]
        return {name: list(chain.from_iterable(x[name] for x in parts)) for name in parts[0]}

    def __repr__(self) -> str:
        return f"<Recommendation of {self.n_clusters:,} clusters for {len(self.train):,} domains>"

"""Bringing a grouping up to date, and saying what that changed."""

from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from textflock._core.checks.arguments import Seed, Whole, real_number
from textflock._core.checks.inputs import Domains, DomainsLike
from textflock._core.frames import DataFrame, chosen_frame
from textflock._core.public import public
from textflock._core.tables import Columns, Tables
from textflock._core.tokens.numbering import Tokenizer
from textflock._domains.corpus import Corpus, Side, digests_of
from textflock._domains.grouping import DEFAULT_TOLERANCE, Validation, as_good, given_k
from textflock._domains.labels import Label, label_array, number_labels
from textflock._domains.months.newcomers import place_newcomers
from textflock._domains.months.previous import Previous, PreviousLike, read_previous
from textflock._domains.moves import regroup
from textflock._lm.counts import DEFAULT_ORDER

# Held-out text takes as long as grouping anew. So it is asked only once this share of the text is
# new, changed or gone, or once moving old domains would gain this many nats a bigram.
_NOTABLE_SHARE, _NOTABLE_GAIN = 0.05, 0.005


@public
@dataclass(frozen=True)
class Drift:
    """The held-out perplexity of a grouping that was kept, and of a fresh one of `n_clusters`.

    `regroup` tells whether the first is more than the tolerance above the second. `same_k` is the
    perplexity of a fresh grouping with as many clusters as the kept one.
    """

    kept: float
    anew: float
    n_clusters: int
    regroup: bool
    same_k: float


@public
@dataclass(frozen=True, eq=False, repr=False)
class GroupingUpdate:
    """What `update_grouping` found.

    domains, labels: those that were grouped, and each one's cluster.
    added, changed, removed: the cluster of each such domain, by its name. `changed` are those with
        other text than before. It is None if the previous grouping kept no record of that.
    founded, emptied: the clusters that are new, and those that have no domain left.
    drift: None if too little has changed for grouping anew to be worth measuring.
    next_id: the number for the next new cluster. That of one which has gone is not reused.
    """

    domains: Domains
    labels: NDArray[Any]
    added: dict[str, Label]
    changed: dict[str, Label] | None
    removed: dict[str, Label]
    founded: list[Label]
    emptied: list[Label]
    drift: Drift | None
    next_id: int

    @property
    def to_train(self) -> list[Label]:
        """The clusters whose text is not what it was, the `founded` among them."""
        touched = set(self._list_changes()["cluster"])
        return [label for label in number_labels(self.labels.tolist())[0] if label in touched]

    def tables(self) -> Tables:
        """The columns of the table of "changes"."""
        return Tables(changes=self._list_changes)

    def to_frame(self, table: str = "changes") -> DataFrame:
        """One of `tables()` as a pandas frame."""
        return chosen_frame(table, self.tables())

    def _list_changes(self) -> Columns:
        kinds = {"added": self.added, "changed": self.changed or {}, "removed": self.removed}
        return {
            "domain": [name for own in kinds.values() for name in own],
            "change": [kind for kind, own in kinds.items() for _ in own],
            "cluster": [label for own in kinds.values() for label in own.values()],
        }

    def __repr__(self) -> str:
        return f"<GroupingUpdate: {len(self.added):,} added, {len(self.to_train):,} to train>"


def update_grouping(
    domains: DomainsLike,
    previous: PreviousLike,
    n_clusters: Whole | Literal["auto"] | None = None,
    *,
    column: str | None = None,
    random_state: Seed = 0,
    tolerance: float = DEFAULT_TOLERANCE,
    side: Side = "target",
    order: int = DEFAULT_ORDER,
    tokenizer: Tokenizer = None,
    n_jobs: int | None = None,
) -> GroupingUpdate:
    """The labels of `group_domains(previous=)`, with what changed and whether to group anew.

    column: that of the labels, if `previous` is a table, as in `read_grouping`.
    tolerance: how much perplexity, as a fraction, to give up for keeping the ids.
    """
    domains, earlier = read_previous(previous, domains, column)
    corpus = Corpus(domains, order, tokenizer, n_jobs, least=1)
    return update_corpus(corpus, side, earlier, given_k(n_clusters), tolerance, random_state)


def update_corpus(
    corpus: Corpus, side: Side, previous: Previous, k: Whole | None, tolerance: float, seed: Seed
) -> GroupingUpdate:
    tolerance, before = real_number("tolerance", tolerance, 0), previous.labels
    labels = dict(zip(corpus.names, place_newcomers(corpus, side, previous, k), strict=True))
    added, changed = {name: x for name, x in labels.items() if name not in before}, None
    if (then := previous.digests) is not None:
        now = digests_of(corpus.domains)
        changed = {x: labels[x] for x in now if x in before and now[x] != then.get(x)}
    removed = {name: label for name, label in before.items() if name not in labels}
    ids, places = number_labels(list(labels.values()))
    old_ids = number_labels(list(before.values()))[0]

    counts, tokens = corpus.continuations(side), corpus.tokens(side)
    touched = [name in added or name in (changed or ()) for name in labels]
    drift = None
    if (
        tokens[touched].sum() / tokens.sum() + len(removed) / len(before) >= _NOTABLE_SHARE
        or regroup(counts, places.copy())[1] >= _NOTABLE_GAIN * counts.sum()
    ):
        drift = _measure_drift(corpus, side, places, tolerance, seed)
    founded = sorted(set(ids).difference(old_ids), key=ids.index)
    emptied = sorted(set(old_ids).difference(ids), key=old_ids.index)
    array = label_array(list(labels.values()))
    changes = added, changed, removed, founded, emptied
    return GroupingUpdate(corpus.domains, array, *changes, drift, previous.next_id() + len(founded))


def _measure_drift(
    corpus: Corpus, side: Side, places: NDArray[Any], tolerance: float, seed: Seed
) -> Drift | None:
    """Against the better of two fresh groupings: of as many clusters, and of those of "auto"."""
    if len(corpus) < 2 or (validation := Validation.of(corpus, side, seed)) is None:
        return None
    tried, k = validation.search(tolerance), int(places.max()) + 1
    chosen = as_good(tried, tolerance)[0]
    anew, n_clusters = min((tried[chosen], chosen), (same_k := validation.at(k), k))
    kept = validation.held_out.perplexity(places)
    return Drift(kept, anew, n_clusters, kept > anew * (1 + tolerance), same_k)

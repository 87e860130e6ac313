"""Moving domains between clusters, while that makes their pooled counts likelier."""

import numpy as np
from numpy.typing import NDArray

from textflock._core.execution.threads import run_tasks, spans_by_cost
from textflock._domains.corpus import Corpus, Side
from textflock._domains.distances.bags import WORD_COST
from textflock._domains.labels import Label, number_labels
from textflock._kernels.arrays import Csr, Labels
from textflock._kernels.regroup import Regrouper

_MOST_SWEEPS = 30
_SETTLED_SHARE = 0.005  # the last few moves cost whole sweeps and gain next to nothing
_ENTRIES_PER_CALL = 50_000


def _regrouper(counts: Csr, labels: Labels, first: int = 0) -> tuple[Regrouper, list[range]]:
    """With the runs of domains, from `first` on, to give it at a time."""
    starts, k = counts.indptr.astype(np.int64), int(labels.max()) + 1
    words = counts.indices.astype(np.int32, copy=False)
    regrouper = Regrouper(starts, words, counts.data.astype(np.int32), labels, k, WORD_COST)
    runs = spans_by_cost(np.diff(starts[first:]) + k, _ENTRIES_PER_CALL)
    return regrouper, [range(first + start, first + stop) for start, stop in runs]


def measure_firmness(
    corpus: Corpus, side: Side, labels: NDArray[np.generic]
) -> tuple[list[float], list[Label | None]]:
    """How much better each domain fits the rest of its cluster than the next best, and that one.

    It is in nats for each of the domain's distinct bigrams, by the score that `regroup` raises.
    With one cluster it is NaN.
    """
    lead, rival = np.full(len(labels), np.nan), np.full(len(labels), -1)
    ids, places = number_labels(labels.tolist())
    if len(ids) > 1:
        regrouper, runs = _regrouper(corpus.continuations(side), places)
        run_tasks(
            lambda x: regrouper.margins(x.start, lead[x.start : x.stop], rival[x.start : x.stop]),
            runs,
            1,
        )
    return lead.tolist(), [None if other < 0 else ids[other] for other in rival.tolist()]


def regroup(counts: Csr, labels: Labels, first: int = 0) -> tuple[float, float]:
    """Changes `labels[first:]` in place until a sweep makes few moves.

    Returns the score, and how much of it the moves gained.
    """
    regrouper, runs = _regrouper(counts, labels, first)
    settled, before = _SETTLED_SHARE * (len(labels) - first), regrouper.score()
    for _ in range(_MOST_SWEEPS):
        if sum(run_tasks(lambda run: regrouper.sweep(run.start, run.stop), runs, 1)) <= settled:
            break
    return (score := regrouper.score()), score - before

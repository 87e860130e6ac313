"""L(M, D) for a text D that joins two corpora, and the model M of D."""

from collections.abc import Callable
from functools import cache, partial
from operator import call
from typing import Any

import numpy as np

from textflock._core.execution.threads import run_tasks, spans_by_cost, stop_if_cancelled
from textflock._kernels import kneser_ney, ngram_merge
from textflock._kernels.arrays import Floats, Int32s, Int64s, Poll
from textflock._kernels.joint_bounds import Tangent
from textflock._kernels.joint_likelihood import PARTNERS_AT_ONCE, Anchor
from textflock._lm.counts import CountedCorpora
from textflock._lm.spares import borrow

_NODES_PER_CALL = 40_000_000  # about 0.1 s
_NODES_PER_THREAD = 200_000  # less work than this does not pay for starting a thread
_CALLS_PER_THREAD = 4
_PARTNER_COST = 4  # a node of the partner, in nodes of the anchor
_ROUNDING = 1e-9  # of a loss: far more than its sums can be out by


class JointLosses:
    """The losses of one corpus, the anchor, when it is joined with each of some others."""

    def __init__(self, counts: Int32s, corpora: CountedCorpora, n_threads: int) -> None:
        self._arguments = counts, corpora.n_ids, corpora.vocabulary_size
        self._order, self._n_threads = corpora.order, n_threads
        self._nodes = kneser_ney.sizes(counts)[1]
        self._idle: list[Anchor] = []
        self._own: float | None = None

    def own(self) -> float:
        """The anchor's loss alone, which is its joint loss with no text at all."""
        if self._own is None:
            loss = np.empty(1)
            self._sweep([_no_text(self._order)], loss, stop_if_cancelled)
            self._own = float(loss[0])
        return self._own

    def exact(self, others: list[Int32s], nodes: Int64s) -> Floats:
        """`nodes` holds the sizes of the others, by which the work is shared out."""
        return self._share_out(self._sweep, others, nodes, self._nodes)

    def bounds(self, others: list[Int32s], nodes: Int64s) -> Floats:
        """Lower bounds, which take no sweep over the anchor for each of the others."""
        jobs: list[Callable[[], Any]] = [
            partial(Tangent, *self._arguments, stop_if_cancelled),
            self.own,
        ]
        tangent, own = run_tasks(call, jobs, self._n_threads)
        rises = self._share_out(tangent.least_rises, others, nodes, 0)
        least: Floats = own + rises - _ROUNDING * (1 + own + np.abs(rises))
        return least

    def _sweep(self, others: list[Int32s], out: Floats, poll: Poll) -> None:
        with borrow(self._idle, lambda: Anchor(*self._arguments)) as anchor:
            anchor.joint_losses(others, out, poll)

    def _share_out(
        self,
        kernel: Callable[[list[Int32s], Floats, Poll], None],
        others: list[Int32s],
        nodes: Int64s,
        nodes_a_batch: int,
    ) -> Floats:
        out, n_threads = np.empty(len(others)), self._n_threads
        batches = np.add.reduceat(nodes, np.arange(0, len(nodes), PARTNERS_AT_ONCE))
        costs = nodes_a_batch + _PARTNER_COST * batches
        share = costs.sum() / (_CALLS_PER_THREAD * n_threads if n_threads > 1 else 1)

        def fill(span: tuple[int, int]) -> None:
            part = slice(PARTNERS_AT_ONCE * span[0], PARTNERS_AT_ONCE * span[1])
            kernel(others[part], out[part], stop_if_cancelled)

        size = min(max(share, _NODES_PER_THREAD), _NODES_PER_CALL)
        run_tasks(fill, spans_by_cost(costs, size), n_threads)
        return out


@cache
def _no_text(order: int) -> Int32s:
    trie = np.array([[0, 0, 0, 0], [0, 0, 0, 1]], np.int32)  # the root and <s>
    level = np.minimum(np.arange(order + 2, dtype=np.int32), 2)
    return ngram_merge.pack(trie, level, stop_if_cancelled)

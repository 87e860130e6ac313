"""Dense clusters in a scan: their codes, and the order in which blocks of them meet."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textflock._core.execution.threads import spans_by_cost, stop_if_cancelled
from textflock._kernels import byte_scan
from textflock._kernels.arrays import Bytes, Floats, Int32s, Int64s, Singles, inverse_of
from textflock._vectors.neighbours.clusters import MergeCost, PointClusters
from textflock._vectors.neighbours.lists import NearLists
from textflock._vectors.neighbours.screens import Meeting, Turns, paired_off

_BYTES_A_BLOCK = 3 << 18  # of codes, which stay in the second-level cache


class Codes(NamedTuple):
    """Each member of a screen has a base, a step, and one of the `rows` of `codes`."""

    codes: Bytes
    rows: Int64s
    bases: Singles
    steps: Singles


class ByteScreen(NamedTuple):
    cost: MergeCost
    slots: Int64s
    n_queries: int
    members: Int64s
    starts: Int64s | None
    shares: Floats | None
    halves: Singles
    codes: Codes
    louds: Singles
    tags: Int32s  # members with equal tags are not neighbours
    simple: bool  # see byte_loops.h
    among: bool  # the queries meet each other too
    ranks: Int64s | None  # which rise among the queries and among the others. Near ones lie near
    head: Codes | None = None

    def turns(self) -> tuple[Turns, Turns]:
        sizes = np.ones(len(self.slots)) if self.starts is None else np.diff(self.starts)
        # Several blocks even of few queries, so that there is work to share.
        longest = int(np.clip(_BYTES_A_BLOCK // self.codes.codes.shape[1], 256, 2048))
        first = self.n_queries
        blocks = spans_by_cost(sizes[:first], np.clip(sizes[:first].sum() // 8, 192, longest))
        turns = paired_off(blocks if self.among else [])
        near, far = turns[: (n_near := min(4, 1 + len(blocks) * self.among // 16))], turns[n_near:]
        # Each block of queries first meets the others that have its range of ranks.
        ends, ranks = [first, len(sizes)], self.ranks
        if ranks is not None:
            ends[1:1] = first + np.searchsorted(ranks[first:], [ranks[a] for a, _ in blocks[1:]])
        for home, (start, stop) in enumerate(pairwise(ends)):
            pieces = spans_by_cost(sizes[start:stop], 8 * longest)
            for number, (left, right) in enumerate(pieces, n_near):
                far.append([(*block, int(start + left), int(start + right)) for block in blocks])
                if ranks is not None:
                    near += [[]] if number == len(near) else []
                    near[number].append(far[-1].pop(home))
        return near, far

    def meet(
        self, meeting: Meeting, lists: NearLists, limits: Singles, exact: PointClusters | None
    ) -> int:
        return byte_scan.scan_block(self, lists, limits, *meeting, exact, stop_if_cancelled)

    def finish_bounds(self, lists: NearLists, slots: Int64s) -> None:
        byte_scan.unpack_keys(lists, slots)

    def part(self, places: Int64s, n_queries: int) -> "ByteScreen":
        """These places, whose slots are numbered from 0 in the order that they had."""
        codes, rows, bases, steps = self.codes
        slots = inverse_of(np.argsort(self.slots[places]))
        return self._replace(
            slots=slots,
            n_queries=n_queries,
            members=slots,
            halves=self.halves[places],
            codes=Codes(codes, rows[places], bases[places], steps[places]),
            louds=self.louds[places],
            tags=self.tags[places],
        )

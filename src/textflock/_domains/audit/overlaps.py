"""Memories that are copies of each other, or lie inside another."""

import numpy as np

from textflock._core.execution.threads import stop_if_cancelled
from textflock._domains.audit.finding import Finding
from textflock._kernels.arrays import (
    Int64s,
    SparseRows,
    by_first_use,
    inverse_of,
    members_of,
    offsets_of,
    ranges,
)
from textflock._kernels.set_overlaps import Overlaps, least_share

_LEAST_PERCENT = 90
_LEAST_CONTAINED = 5  # distinct segments; a few stock phrases lie inside anything


def _needed(sizes: Int64s) -> Int64s:
    return -(-_LEAST_PERCENT * sizes // 100)


def _distinct_pairs(rows: Int64s, columns: Int64s) -> tuple[Int64s, Int64s]:
    """In order, by row and then by column."""
    width = columns.max(initial=0) + 1
    keys = np.sort(rows * width + columns)
    return np.divmod(keys[np.diff(keys, prepend=-1) > 0], width)


def _as_rows(rows: Int64s, columns: Int64s, n_rows: int) -> SparseRows:
    rows, columns = _distinct_pairs(rows, columns)
    return SparseRows(offsets_of(np.bincount(rows, minlength=n_rows)), columns, np.empty(0))


def _least_share(sets: SparseRows, members: Int64s) -> float:
    """Of one member's segments in another, among those that are copies of each other."""
    n, sizes = len(members), sets.starts[members + 1] - sets.starts[members]
    held = sets.indices[ranges(sets.starts[members], sizes)]
    _, items, n_holders = np.unique(held, return_inverse=True, return_counts=True)
    owners, in_core = np.repeat(np.arange(n), sizes), 2 * n_holders > n
    core, usual = np.flatnonzero(in_core), in_core[items]
    lacks = np.ones((n, len(core)), bool)
    lacks[owners[usual], (np.cumsum(in_core) - 1)[items[usual]]] = False
    lackers, lacked = np.nonzero(lacks)
    extra = ~usual & (n_holders[items] > 1)
    lacking = np.bincount(lackers, minlength=n).astype(np.int64)
    order = np.argsort(-lacking, kind="stable")
    rows = inverse_of(order)[np.append(lackers, owners[extra])]
    quirks = _as_rows(rows, np.append(core[lacked], items[extra]), n)
    sizes = sizes[order]
    return least_share(quirks, sizes, _needed(sizes), lacking[order], len(core), stop_if_cancelled)


def find_overlaps(names: list[str], numbers: list[Int64s]) -> list[Finding]:
    """From the numbers of each memory's segments. Their order and repeats do not count."""
    n = len(names)
    owners = np.repeat(np.arange(n), list(map(len, numbers)))
    owners, items = _distinct_pairs(owners, np.concatenate(numbers))
    sizes, n_holders = np.bincount(owners).astype(np.int64), np.bincount(items)
    by_size = np.argsort(sizes, kind="stable")
    place = inverse_of(by_size)
    owners, items = place[owners], inverse_of(np.argsort(n_holders, kind="stable"))[items]
    sets = _as_rows(owners, items, n)
    overlaps = Overlaps(sets, _as_rows(items, owners, len(n_holders)), _needed(sizes[by_size]))
    for a in range(n):
        overlaps.link(a)

    found = []
    for members in members_of(by_first_use(overlaps.groups()[place])[0]):
        if len(members) > 1:
            share = _least_share(sets, place[members])
            members = members[np.argsort(-sizes[members], kind="stable")]
            detail = f"{len(members):,} memories share {share:.0%} of their segments"
            found.append(Finding("copy", tuple(names[d] for d in members), share, detail))
    names_by_size = [names[d] for d in by_size]
    for d in np.flatnonzero(sizes >= _LEAST_CONTAINED).tolist():
        if holders := sorted(overlaps.containers(place[d]), key=lambda x: (-x[1], x[0])):
            others, size = [names_by_size[b] for b, _ in holders], int(sizes[d])
            share, more = holders[0][1] / size, f" and {len(others) - 1:,} more" * (len(others) > 1)
            detail = f"{share:.0%} of its {size:,} distinct segments are in {others[0]}{more}"
            found.append(Finding("contained", (names[d], *others), share, detail))
    return found

"""Memories that are copies of each other, or lie inside another."""

from itertools import chain

import numpy as np
from scipy import sparse

from textflock._core.checks.inputs import Domains
from textflock._core.checks.origins import Segment
from textflock._core.execution.threads import spans, stop_if_cancelled
from textflock._domains.audit.finding import Finding
from textflock._kernels.arrays import Csr, linked_groups, members_of, offsets_of

_LEAST_SHARE = 0.9
_LEAST_CONTAINED = 5  # distinct segments; a few stock phrases lie inside anything
_DOMAINS_AT_ONCE = 256


def _key(segment: Segment) -> str:
    return " ".join(
        (segment if isinstance(segment, str) else " \0 ".join(segment)).casefold().split()
    )


def _holdings(domains: Domains) -> Csr:
    """A row for each domain, with a 1 for each distinct segment."""
    numbers: dict[str, int] = {}
    rows = [{numbers.setdefault(_key(x), len(numbers)) for x in own} for own in domains.values()]
    columns = np.fromiter(chain.from_iterable(rows), np.int64)
    return sparse.csr_array((np.ones(len(columns)), columns, offsets_of(list(map(len, rows)))))


def find_overlaps(domains: Domains) -> list[Finding]:
    """Letter case, spacing, order and repeats do not count."""
    names, holdings = list(domains), _holdings(domains)
    sizes, holders = np.diff(holdings.indptr), holdings.T.tocsr()
    inside: dict[tuple[int, int], float] = {}  # the share of the first that the second has
    for start, stop in spans(len(names), _DOMAINS_AT_ONCE):
        stop_if_cancelled()
        common = (holdings[start:stop] @ holders).tocoo()
        inner, outer = common.row + start, common.col
        shares = common.data / sizes[inner]
        kept = (shares >= _LEAST_SHARE) & (inner != outer)
        pairs = zip(inner[kept].tolist(), outer[kept].tolist(), strict=True)
        inside.update(zip(pairs, shares[kept].tolist(), strict=True))

    mutual = np.array([pair for pair in inside if pair[::-1] in inside], np.int64).reshape(-1, 2)
    group = linked_groups(mutual[:, 0], mutual[:, 1], len(names))
    least, containers = np.ones(len(names)), dict[int, list[int]]()
    for (a, b), share in inside.items():
        if (b, a) in inside:
            least[group[a]] = min(least[group[a]], share)
        elif group[a] != group[b] and sizes[a] >= _LEAST_CONTAINED:
            containers.setdefault(a, []).append(b)

    found = []
    for members, share in zip(members_of(group), least.tolist(), strict=False):
        if len(members) > 1:
            detail = f"{len(members):,} memories share {share:.0%} of their segments"
            found.append(Finding("copy", tuple(names[d] for d in members), share, detail))
    for a, others in sorted(containers.items()):
        others.sort(key=lambda b: (-inside[a, b], sizes[b], b))
        share, more = inside[a, others[0]], f" and {len(others) - 1:,} more" * (len(others) > 1)
        detail = (
            f"{share:.0%} of its {sizes[a]:,} distinct segments are in {names[others[0]]}{more}"
        )
        found.append(Finding("contained", tuple(names[d] for d in (a, *others)), share, detail))
    return found

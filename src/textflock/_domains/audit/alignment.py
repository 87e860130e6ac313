"""Memories whose targets are shifted against their sources."""

from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np

from textflock._core.checks.inputs import Domains
from textflock._core.checks.origins import Segment, locate
from textflock._domains.audit.finding import Finding
from textflock._kernels.shifts import best_shifts
from textflock._kernels.text_lists import are_pairs

_CHANGE_COST = 12.0  # nats. At 8, lists of like labels look shifted
# Nats a segment. Among unrelated sides some shift always fits a little better, by chance.
_LEAST_GAIN = 0.3


class ShiftedRun(NamedTuple):
    """The translation of source i is target `i + shift`."""

    start: int
    stop: int
    shift: int


def shifted_runs(segments: list[Segment]) -> list[ShiftedRun]:
    if not are_pairs(pairs := cast(list[tuple[str, str]], list(segments))):
        return []
    shifts, gains = best_shifts(pairs, _CHANGE_COST)
    if not shifts.any():
        return []
    edges = [0, *(np.flatnonzero(np.diff(shifts)) + 1).tolist(), len(shifts)]
    runs = [ShiftedRun(a, b, int(shifts[a])) for a, b in pairwise(edges) if shifts[a]]
    needed = _LEAST_GAIN * np.count_nonzero(shifts) + _CHANGE_COST * (len(runs) - 1)
    return runs if gains.sum() >= needed else []


def find_misaligned(domains: Domains) -> list[Finding]:
    found = []
    for name, segments in domains.items():
        if runs := shifted_runs(segments):
            start, stop, shift = max(runs, key=lambda run: run.stop - run.start)
            places = locate(name, segments)
            first, last = (x[1] if (x := places[at]) else at + 1 for at in (start, stop - 1))
            detail = (
                f"from unit {first:,} to {last:,}, each source's translation stands "
                f"{abs(shift)} {'later' if shift > 0 else 'earlier'}"
            )
            detail += f"; in all, {len(runs):,} runs are shifted" * (len(runs) > 1)
            share = sum(run.stop - run.start for run in runs) / len(segments)
            found.append(Finding("misaligned", (name,), share, detail))
    return found

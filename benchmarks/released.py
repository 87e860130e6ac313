"""Timing a call beside the first release, which `make bench-long` builds."""

from pathlib import Path

import pytest

from benchmarks.isolated import isolated
from benchmarks.tables import duration, megabytes, ratio

RELEASED = Path(__file__).parents[1] / "build" / "released" / "site"


def beside_the_release(call, job, table, n_turns=2, warm_up=None):
    """Both results. The sides run in turns, and each one's quickest run counts."""
    if not RELEASED.exists():
        pytest.skip("`make bench-long` builds the first release")
    sites = [{}, {"PYTHONPATH": str(RELEASED)}]
    turns = [
        [isolated(call, warm_up=warm_up, environment=site) for site in sites]
        for _ in range(n_turns)
    ]
    now, then = (min(runs, key=lambda run: run.seconds) for runs in zip(*turns, strict=True))
    row = {"job": job, "time": duration(now.seconds), "memory": megabytes(now.memory)}
    row |= {"first release": duration(then.seconds), "its memory": megabytes(then.memory)}
    table("release", row | {"ratio": ratio(then.seconds / now.seconds)})
    return now.result, then.result

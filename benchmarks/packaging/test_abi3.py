"""What the stable ABI costs: the same jobs on two builds, turn about, on one thread."""

import math
import os
import statistics
import subprocess
import sys
import time
import warnings
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

from benchmarks.tables import duration

ROOT = Path(__file__).parents[2]
SITES = [ROOT / "build" / build / "site" for build in ("abi3", "per-version")]
SECONDS_A_JOB = 2


def serve():
    """Names its jobs, then times each one that is asked for."""
    import numpy as np

    from tests.hardening.jobs import jobs, synthetic_texts
    from textflock import linkage
    from textflock._core.tokens.numbering import number_texts

    warnings.simplefilter("ignore")
    rng = np.random.default_rng(0)
    distances = rng.random(45)
    known = jobs(50, n_jobs=1) | {
        "tokenising": partial(number_texts, synthetic_texts(100_000, rng), n_jobs=1),
        "100 linkages of 10 points": lambda: [linkage(distances, "ward") for _ in range(100)],
    }
    print(*known, sep="\t", flush=True)
    for name in sys.stdin:
        start = time.perf_counter()
        known[name.strip()]()
        print(time.perf_counter() - start, flush=True)


def start_server(site):
    return subprocess.Popen(
        [sys.executable, "-c", "from benchmarks.packaging.test_abi3 import serve; serve()"],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": str(site), "OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "0"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def seconds_for(name, server):
    print(name, file=server.stdin, flush=True)
    return float(server.stdout.readline())


@pytest.mark.long
@pytest.mark.skipif(not all(map(Path.exists, SITES)), reason="`make bench-long` makes the builds")
def test_cost_of_abi3(table):
    def put(name, stable, full, ratio):
        table(
            "abi3", {"Job": name, "abi3": stable, "Per version": full, "Cost": f"{ratio - 1:+.1%}"}
        )

    ratios = []
    with ExitStack() as stack:
        servers = [stack.enter_context(start_server(site)) for site in SITES]
        names, _ = (server.stdout.readline().strip().split("\t") for server in servers)
        for name in names:
            first = sum(seconds_for(name, server) for server in servers)
            rounds = min(100, max(3, math.ceil(SECONDS_A_JOB / first)))
            times = [[seconds_for(name, server) for server in servers] for _ in range(rounds)]
            ratios.append(statistics.median(stable / full for stable, full in times))
            medians = map(statistics.median, zip(*times, strict=True))
            put(name, *map(duration, medians), ratios[-1])
    put("**Geometric mean**", "", "", statistics.geometric_mean(ratios))

"""How many cores this process may use: `joblib.cpu_count`, which takes 30 ms to import."""

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")
# The files that hold a container's quota and its period, in each version of control groups.
_QUOTA_FILES = ("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")


def usable_cores() -> int:
    return _within_limits(_affinity())


def _affinity() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return _windows_affinity() if sys.platform == "win32" else os.cpu_count() or 1


@cache
def _windows_affinity() -> int:
    import psutil

    return len(psutil.Process().cpu_affinity())


@cache
def _within_limits(cores: int) -> int:
    if (cap := os.environ.get("LOKY_MAX_CPU_COUNT", "").strip()).isdecimal():  # joblib's setting
        cores = min(cores, int(cap))
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such file, or the quota is "max"
            words = " ".join((_CGROUPS / name).read_text() for name in names).split()
            quota, period = map(int, words)
            if quota > 0 < period:
                cores = min(cores, -(-quota // period))
    return max(1, cores)

"""Refuses a job that cannot fit in RAM, before it starts."""

import sys
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

# Asking the system costs more than a job this small.
_ALWAYS_FITS = 64 << 20
_FOR_THREADS = 128 << 20  # of address space, for the stacks and heaps that a job's threads reserve
_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")
# What a group holds that the kernel cannot drop to make room, in each version of memory.stat.
_HELD_1 = {"total_rss", "total_shmem", "total_unevictable"}
_HELD_2 = {
    "anon",
    "shmem",
    "unevictable",
    "slab_unreclaimable",
    "kernel_stack",
    "pagetables",
    "sock",
}


def fits_in_ram(n_bytes: int) -> bool:
    return n_bytes <= _ALWAYS_FITS or n_bytes <= available_ram()


def require_ram(n_bytes: int, what: str, advice: str = "") -> None:
    """Raises MemoryError, with the size that `what` needs, if that much cannot be had."""
    if not fits_in_ram(n_bytes):
        raise MemoryError(
            f"{what} needs {_in_units(n_bytes)} of memory, "
            f"and {_in_units(available_ram())} is available" + (f". {advice}" if advice else "")
        )


def fits_when_idle(n_bytes: int) -> bool:
    """Whether this machine's memory could hold that much. The answer is the same on every run."""
    import psutil

    return n_bytes <= _ALWAYS_FITS or n_bytes <= psutil.virtual_memory().total


def available_ram() -> int:
    """Free memory and swap, within the limits of this process and of its container."""
    import psutil

    free = int(psutil.virtual_memory().available)
    with suppress(RuntimeError):  # on Windows, if its performance counters are off
        free += psutil.swap_memory().free
    return max(0, min([free, *_room_in_control_groups(), *_room_under_ulimit()]))


def _room_under_ulimit() -> list[int]:
    """Those of `ulimit -v` and `ulimit -d`, which count what is reserved, used or not."""
    if sys.platform != "linux":  # no other system that we run on enforces them
        return []
    import resource

    import psutil

    used = psutil.Process().memory_info()
    return [
        limit - size - _FOR_THREADS
        for kind, size in ((resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, used.data))
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY
    ]


def _room_in_control_groups() -> list[int]:
    """Linux kills a process at any enclosing group's limit, whatever the machine has free."""
    try:
        memberships = [line.split(":", 2) for line in _MEMBERSHIP.read_text().splitlines()]
    except OSError:
        return []
    room = []
    for _, controllers, path in memberships:
        if controllers == "":
            root, limit_file, held = _CGROUPS, "memory.max", _HELD_2
        elif "memory" in controllers.split(","):
            root, limit_file, held = _CGROUPS / "memory", "memory.limit_in_bytes", _HELD_1
        else:
            continue
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            try:
                limit = int((root / group / limit_file).read_text())
                words = (root / group / "memory.stat").read_text().split()
                room.append(limit - sum(int(n) for name, n in pairwise(words) if name in held))
            except (OSError, ValueError):  # no such group here, or its limit is "max"
                continue
    return room


def _in_units(n_bytes: int) -> str:
    size = n_bytes / 1e6
    for unit in ("MB", "GB"):
        if size < 1000:
            return f"{size:.1f} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"

"""Refuses a job that cannot fit in memory, before it starts."""

from contextlib import suppress
from pathlib import Path

# Asking the system costs more than a job this small.
_ALWAYS_FITS = 64 << 20
_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def fits_in_memory(n_bytes: int) -> bool:
    return n_bytes <= _ALWAYS_FITS or n_bytes <= available_memory()


def require_memory(n_bytes: int, what: str, advice: str = "") -> None:
    """Raises MemoryError, with the size that `what` needs, if that much cannot be had."""
    if not fits_in_memory(n_bytes):
        raise MemoryError(
            f"{what} needs {_in_units(n_bytes)} of memory, "
            f"and {_in_units(available_memory())} is available" + (f". {advice}" if advice else "")
        )


def available_memory() -> int:
    """Free memory and swap, within the limits of this process's container."""
    import psutil

    free = int(psutil.virtual_memory().available)
    with suppress(RuntimeError):  # on Windows, if its performance counters are off
        free += psutil.swap_memory().free
    return min([free, *_room_in_control_groups()])


def _room_in_control_groups() -> list[int]:
    """Linux kills a process at any enclosing group's limit, whatever the machine has free."""
    try:
        memberships = [line.split(":", 2) for line in _MEMBERSHIP.read_text().splitlines()]
    except OSError:
        return []
    room = []
    for _, controllers, path in memberships:
        if controllers == "":
            root, limit_file, used = _CGROUPS, "memory.max", "anon"
        elif "memory" in controllers.split(","):
            root, limit_file, used = _CGROUPS / "memory", "memory.limit_in_bytes", "total_rss"
        else:
            continue
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            try:
                limit = int((root / group / limit_file).read_text())
                words = (root / group / "memory.stat").read_text().split()
                room.append(max(0, limit - int(words[words.index(used) + 1])))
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

"""Measures one call in a fresh process, whose peak memory is that call's alone. Linux only."""

import os
import pickle
import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple


class Run(NamedTuple):
    result: Any
    seconds: float
    memory: int  # growth of the peak resident size in bytes, so without the arguments


def isolated(call, *, warm_up=None, most_seconds=0, most_memory=None, environment=None):
    """`call` and `warm_up` take no arguments, and must pickle. `warm_up` runs first, unmeasured.

    Raises TimeoutError or MemoryError at a limit. `most_memory` limits the address space.
    """
    with tempfile.TemporaryFile() as job:
        pickle.dump((call, warm_up, most_seconds, most_memory), job, protocol=5)
        job.seek(0)
        child = subprocess.run(
            [sys.executable, "-m", __name__],
            stdin=job,
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parents[1],
            env=os.environ | (environment or {}),
        )
    if child.returncode == -signal.SIGALRM:
        raise TimeoutError(f"the call took over {most_seconds} s")
    child.check_returncode()
    if isinstance(answer := pickle.loads(child.stdout), MemoryError):
        raise answer
    return Run(*answer)


def resident(field):
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


def _measure(call, warm_up, most_seconds, most_memory):
    if warm_up is not None:
        warm_up()
    if most_memory is not None:
        resource.setrlimit(resource.RLIMIT_AS, (most_memory, most_memory))
    signal.alarm(most_seconds)  # with no handler, it ends even a call that holds the GIL
    before, start = resident("VmRSS"), time.perf_counter()
    try:
        return call(), time.perf_counter() - start, resident("VmHWM") - before
    except MemoryError as error:
        return MemoryError(str(error))
    finally:
        signal.alarm(0)


if __name__ == "__main__":
    pickle.dump(_measure(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)

"""Running out of memory or threads, and Ctrl-C, at many points of each kind of work."""

import _thread
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest

from tests.hardening.jobs import assert_threads_end, jobs
from tests.packaging.project import ROOT
from textflock._core.execution.threads import run_tasks

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def starve():
    """Gives each job more and more address space, until it ends with the right result."""
    import resource

    # NumPy itself crashes if it cannot allocate a ufunc's buffer, as it has let go of the GIL by
    # then. Buffers this small need no new address space.
    np.setbufsize(16)
    unlimited = resource.getrlimit(resource.RLIMIT_AS)
    for name, job in jobs(20, n_jobs=1).items():
        print(name, flush=True)
        expected, room, failures = job(), 0, 0
        while True:
            limit = psutil.Process().memory_info().vms + room
            resource.setrlimit(resource.RLIMIT_AS, (limit, unlimited[1]))
            try:
                result = job()
                break
            except MemoryError:
                room, failures = int(1.3 * room) + 20_000, failures + 1
            finally:
                resource.setrlimit(resource.RLIMIT_AS, unlimited)
        np.testing.assert_array_equal(result, expected)
        print("failures", failures)


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_a_failed_allocation_raises_memory_error():
    # Freed blocks go back to the system, so that the limit bites.
    settings = {"MALLOC_MMAP_THRESHOLD_": "4096", "MALLOC_TOP_PAD_": "0", "OMP_NUM_THREADS": "1"}
    code = "from tests.hardening.test_exhaustion import starve; starve()"
    run = subprocess.run(
        [sys.executable, "-X", "faulthandler", "-c", code],
        cwd=ROOT,
        env=os.environ | settings,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    counts = [int(line.split()[1]) for line in run.stdout.splitlines() if "failures" in line]
    assert np.count_nonzero(counts) > len(counts) / 2, run.stdout


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="relies on Linux refusing a huge stack")
def test_work_goes_on_when_no_thread_can_start():
    expected = {name: job() for name, job in jobs(8, n_jobs=1).items()}
    usual = threading.stack_size(1 << 50)
    try:
        with pytest.raises(RuntimeError, match="start new thread"):
            threading.Thread().start()
        assert run_tasks(abs, [-1, -2, -3], 2) == [1, 2, 3]
        for name, job in jobs(8, n_jobs=2).items():
            np.testing.assert_array_equal(job(), expected[name], err_msg=name)
    finally:
        threading.stack_size(usual)


@pytest.mark.skipif(sys.platform == "win32", reason="has no interval timer")
# Python itself drops an interrupt that lands in a finaliser.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_at_any_moment_spoils_no_later_call():
    interrupted, known, count = 0, set(threading.enumerate()), _thread._count()
    usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for name, job in jobs(12, n_jobs=2).items():
            expected = job()  # imports must not be interrupted
            start = time.perf_counter()
            job()
            for delay in (time.perf_counter() - start) * np.array([0.1, 0.3, 0.5, 0.7]):
                try:
                    signal.setitimer(signal.ITIMER_REAL, delay)
                    job()
                    signal.setitimer(signal.ITIMER_REAL, 0)
                except KeyboardInterrupt:
                    interrupted += 1
            np.testing.assert_array_equal(job(), expected, err_msg=name)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)
    assert interrupted > 0
    assert all(thread.daemon for thread in set(threading.enumerate()) - known)
    assert_threads_end(count)

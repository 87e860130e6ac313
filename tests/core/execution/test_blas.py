"""The limit on BLAS's threads holds whichever thread sets it, and is always lifted."""

import subprocess
import sys

import pytest

# In a process of its own, since the tests may run with BLAS held to one thread.
PROGRAM = """
from concurrent.futures import ThreadPoolExecutor
from textflock._core.execution.blas import serial_blas, thread_pools

pools = thread_pools("scipy.linalg").select(user_api="blas")
counts = lambda: {{pool["num_threads"] for pool in pools.info()}}
threads = {{name: ThreadPoolExecutor(1) for name in "ab"}}
with ThreadPoolExecutor(1) as thread:
    thread.submit(pools.limit, limits=2).result()
for first, last in {turns}:
    limit = serial_blas()
    threads[first].submit(limit.__enter__).result()
    assert counts() == {{1}}, "not set"
    threads[last].submit(limit.__exit__, None, None, None).result()
    assert counts() == {{2}}, "not lifted"
"""


@pytest.mark.parametrize("turns", [["aa", "bb"], ["ab", "ab", "ba"]])
def test_any_thread_may_set_the_limit_and_any_may_lift_it(turns):
    subprocess.run([sys.executable, "-c", PROGRAM.format(turns=turns)], check=True)


LOADED_LATE = """
from threadpoolctl import threadpool_info
from textflock._core.execution.blas import serial_blas

counts = lambda: {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
with serial_blas():
    import scipy.linalg
    with serial_blas():
        assert counts() == {1}, "not set"
assert counts() == {min(2, max(counts()))}, "not lifted"
"""


def test_the_limit_reaches_a_blas_that_is_loaded_within_it(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    subprocess.run([sys.executable, "-c", LOADED_LATE], check=True)


# As MKL's is, and that of OpenBLAS on OpenMP. Some versions of threadpoolctl set it for all.
BY_THREAD = """
import threading, types
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import ThreadpoolController
from textflock._core.execution import blas
from textflock._core.execution.threads import run_tasks

state = {scope}()
class Pool:
    user_api, internal_api, prefix, filepath = "blas", "mkl", "libmkl", "libmkl.so"
    num_threads = property(lambda self: getattr(state, "n", 4))
    def set_num_threads(self, n): state.n = n
    def info(self, *_, **__):
        return {{key: getattr(self, key) for key in ("user_api", "prefix", "num_threads")}}
pool, together = Pool(), threading.Barrier(3)
blas.thread_pools = lambda _: ThreadpoolController._from_controllers([pool])
def counts():
    return run_tasks(lambda _: (together.wait(60), pool.num_threads)[1], range(3), 3)

first, second = blas.serial_blas(), blas.serial_blas()
with ThreadPoolExecutor(1) as other:
    first.__enter__()
    assert counts() == [1, 1, 1]
    other.submit(second.__enter__).result()
    first.__exit__(None, None, None)
    assert other.submit(counts).result() == [1, 1, 1]
    other.submit(second.__exit__, None, None, None).result()
    assert counts() == other.submit(counts).result() == [4, 4, 4]
"""


@pytest.mark.parametrize("scope", ["threading.local", "types.SimpleNamespace"])
def test_a_limit_for_each_thread_reaches_every_thread_and_is_lifted(scope):
    subprocess.run([sys.executable, "-c", BY_THREAD.format(scope=scope)], check=True)

"""The limit on BLAS's threads holds whichever thread sets it, and is always lifted."""

import subprocess
import sys

import pytest

# In a process of its own, since the tests may run with BLAS held to one thread.
PROGRAM = """
from concurrent.futures import ThreadPoolExecutor
from textflock._execution.blas import serial_blas, thread_pools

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

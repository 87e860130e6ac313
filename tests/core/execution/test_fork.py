"""A child that is forked while another thread is at work finds no lock held, and no setting odd."""

import os
import subprocess
import sys

import pytest

pytestmark = [
    pytest.mark.unsanitized,
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
]

PROGRAM = """
import os, signal, sys, threading
from textflock._core.execution import blas
from textflock._core.execution.deep_stack import with_deep_stack
from textflock._core.checks.caching import cached_property

pools = blas.thread_pools("scipy.linalg").select(user_api="blas")
with pools.limit():
    pools.limit(limits=2)
settings = lambda: (sys.getrecursionlimit(), [pool["num_threads"] for pool in pools.info()])
usual, inside, forked = settings(), threading.Event(), threading.Event()

def limited(wait):
    with blas.serial_blas():
        assert set(settings()[1]) <= {1}
        wait()

def setting_the_limit(wait):
    with blas._limit.lock:
        limited(wait)

class Lazy:
    value = cached_property(lambda self: self.wait())

def cached(wait):
    lazy = Lazy()
    lazy.wait = wait
    lazy.value

# Forking waits for a limit that is being set, so that wait has to end by itself.
for job, patience in (
    (limited, 60),
    (setting_the_limit, 0.2),
    (lambda wait: with_deep_stack(wait, 5000), 60),
    (cached, 60),
):
    inside.clear(), forked.clear()
    thread = threading.Thread(target=job, args=[lambda: (inside.set(), forked.wait(patience))])
    thread.start()
    inside.wait()
    if not (child := os.fork()):
        signal.alarm(30)
        before = settings()
        job(lambda: None)
        os._exit(not before == settings() == usual)
    forked.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0, job
    assert settings() == usual

with blas.serial_blas():  # the thread that forks keeps its own limit, and lifts it
    child = os.fork()
    kept = set(settings()[1]) <= {1}
if not child:
    os._exit(not (kept and settings() == usual))
assert os.waitpid(child, 0)[1] == 0
"""


def test_the_child_can_do_what_another_thread_was_doing():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)

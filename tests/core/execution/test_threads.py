import gc
import itertools
import sys
import threading
import time
from contextlib import suppress

import pytest

from textflock._core.execution.threads import (
    in_waves,
    run_tasks,
    spans,
    stop_if_cancelled,
    thread_count,
)


def test_results_keep_the_order_of_the_items():
    assert run_tasks(lambda x: x * x, range(100), 4) == [x * x for x in range(100)]


def test_thread_counts_follow_joblibs_signs_and_the_openmp_cap(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = thread_count(None)
    assert (thread_count(-1), thread_count(-2), thread_count(7)) == (cores, max(1, cores - 1), 7)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_count(None) == 1


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2", True])
def test_bad_n_jobs_is_named(n_jobs):
    with pytest.raises(ValueError, match="n_jobs"):
        thread_count(n_jobs)


def test_nested_work_takes_one_thread():
    assert run_tasks(lambda _: thread_count(8), range(4), 2) == [1] * 4
    assert thread_count(8) == 8


def test_a_failure_cancels_running_tasks():
    started = threading.Event()

    def task(index):
        if index == 1:
            started.wait()
            raise KeyError("second")
        started.set()
        while True:
            stop_if_cancelled()

    with pytest.raises(KeyError, match="second"):
        run_tasks(task, range(2), 2)


@pytest.mark.parametrize("n_threads", [1, 3])
def test_waves_keep_the_order_and_read_only_a_little_ahead(n_threads):
    items = iter(range(0, -1000, -1))
    results = in_waves(abs, items, n_threads)
    assert [next(results) for _ in range(100)] == list(range(100))
    assert next(items) > -150


def test_spans_cover_the_range():
    assert spans(7, 3) == [(0, 3), (3, 6), (6, 7)]


def test_tasks_run_side_by_side():
    together = threading.Barrier(3, timeout=60)
    assert sorted(run_tasks(lambda _: together.wait(), range(3), 3)) == [0, 1, 2]


def test_ctrl_c_after_any_call_leaves_no_task_running_and_no_thread_half_started(request):
    """Python delivers a signal as a function is entered, or as one in C returns."""
    running, known = set(), set(threading.enumerate())
    gc.disable()  # Python drops an interrupt that lands in the finaliser of another test's garbage
    request.addfinalizer(gc.enable)

    def task(index):
        if threading.get_ident() != threading.main_thread().ident:
            running.add(index)
            time.sleep(0.002)
            running.remove(index)
        time.sleep(0.001)

    for moment in itertools.count():
        events = itertools.count()

        def interrupt(frame, event, argument, events=events, moment=moment):
            if event in ("call", "c_return") and next(events) == moment:
                raise KeyboardInterrupt

        with suppress(KeyboardInterrupt):
            sys.setprofile(interrupt)
            try:
                run_tasks(task, range(6), 3)
            finally:
                sys.setprofile(None)
            break
        assert not running
        assert set(threading.enumerate()) <= known
        assert thread_count(2) == 2
    assert moment > 10

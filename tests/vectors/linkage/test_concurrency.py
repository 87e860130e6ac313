import _thread
import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist

from tests.hardening.jobs import assert_threads_end
from tests.vectors.linkage.samples import points
from textflock import (
    HDBSCAN,
    deduplicate,
    linkage,
    linkage_vector,
    nearest_neighbors,
    silhouette_curve,
    silhouette_samples,
)
from textflock._kernels import crew, row_merges
from textflock._vectors.linkage.merging import Source

SEARCHES = {
    "nearest": partial(nearest_neighbors, k=5),
    "duplicates": partial(deduplicate, radius=0.1),
    "HDBSCAN": lambda X, n_jobs: HDBSCAN(n_jobs=n_jobs).fit(X),
}


def everything(seed, n=300):
    X = points("duplicates", n, seed)
    y = pdist(X)
    tree = linkage(y, "average", n_jobs=2)
    scores = silhouette_samples(X, np.arange(n) % 3, n_jobs=2)
    parts = tree, linkage(y), linkage_vector(X, "median"), silhouette_curve(y, tree), scores
    return np.concatenate([part.ravel() for part in parts])


def test_many_python_threads_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(everything, range(32))), list(map(everything, range(32))))


@pytest.mark.unsanitized
def test_a_child_process_can_use_threads_after_its_parent_has(threaded):
    with threaded("with_crew"):
        expected = everything(0, 2000)
    with multiprocessing.get_context("spawn" if sys.platform == "win32" else "fork").Pool(
        1
    ) as pool:
        assert_array_equal(pool.apply_async(everything, (0, 2000)).get(timeout=300), expected)


def test_python_runs_during_a_single_call_of_the_merging_kernel():
    n = 6000
    panels, merges = np.random.default_rng(0).random((n // 8 + 4, 33, 8)), np.zeros((n - 1, 4))
    source = Source(n, "single", None, panels=panels, metric="euclidean")
    arguments = source, merges, 2 * n, np.zeros(crew.N_BYTES, np.uint8), None  # it never polls
    thread, seen = threading.Thread(target=row_merges.link, args=arguments), set()
    thread.start()
    while thread.is_alive():
        seen.add((bool(merges[0, 2]), bool(merges[-1, 2])))
    assert (True, False) in seen


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    "job", ["single", "ward", "complete", "median", "sparse", "silhouette", *SEARCHES]
)
def test_ctrl_c_stops_a_job_of_many_minutes(job, n_jobs):
    X, threads = points("smooth", 1_000_000), _thread._count()
    if job in ("single", "ward", "complete", *SEARCHES):  # in a plane they take a second
        X = points("wide", 1_000_000)
    timer = threading.Timer(1, _thread.interrupt_main)

    def run():
        timer.start()
        if job == "silhouette":
            silhouette_samples(X, np.arange(len(X)) % 2, n_jobs=n_jobs)
        elif job in SEARCHES:
            SEARCHES[job](X, n_jobs=n_jobs)
        elif job == "sparse":
            linkage_vector(csr_array(X), "average", "cosine", n_jobs=n_jobs)
        else:
            linkage_vector(X, job, n_jobs=n_jobs)

    with pytest.raises(KeyboardInterrupt):
        run()
    timer.join()
    assert_threads_end(threads)

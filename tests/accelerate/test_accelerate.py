import inspect
import os
import pickle
import subprocess
import sys
import threading
import warnings
from functools import partial
from pathlib import Path

import fastcluster
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, FeatureAgglomeration
from sklearn.metrics import silhouette_samples, silhouette_score

import textflock

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 12)) + 4 * RNG.normal(size=(5, 12))[np.arange(400) % 5]
LABELS, TREE, GRID = np.arange(400) % 5, linkage(X, "ward"), RNG.integers(3, size=(400, 12)) * 1.0
LINKAGE = "scipy.cluster.hierarchy.linkage"


def both_ways(call):
    with textflock.accelerate() as acceleration:
        ours = call()
    return ours, call(), acceleration


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("linkage", partial(linkage, X, "average", "correlation")),
        ("linkage", partial(linkage, pd.DataFrame(GRID), "complete", "cityblock", True)),
        ("linkage", partial(linkage, pdist(X) - 3, "average")),  # with no warning of ours
        ("linkage", partial(hierarchy.ward, X)),
        ("linkage", partial(hierarchy.fclusterdata, X, 4, "maxclust")),
        ("optimal_leaf_ordering", partial(hierarchy.optimal_leaf_ordering, TREE, X)),
        ("cut_tree", partial(hierarchy.cut_tree, Z=TREE, n_clusters=[3, 9])),
        ("cophenet", partial(hierarchy.cophenet, TREE)),
        ("pdist", partial(pdist, X > 0, metric="jaccard")),
        ("fastcluster.linkage", partial(fastcluster.linkage, X, method="average", metric="cosine")),
        ("fastcluster.linkage", partial(fastcluster.centroid, pdist(X))),
        ("linkage_vector", partial(fastcluster.linkage_vector, X, "ward")),
        (
            "silhouette_samples",
            partial(silhouette_score, X, LABELS, sample_size=99, random_state=0),
        ),
        ("silhouette_samples", partial(silhouette_samples, np.float32(X), LABELS, metric="cosine")),
        ("silhouette_samples", partial(silhouette_samples, sparse.csr_matrix(X), LABELS)),
    ],
)
def test_a_call_is_taken_over_with_the_same_result(name, call):
    ours, theirs, acceleration = both_ways(call)
    assert any(taken.endswith(name) for taken in acceleration.taken)
    assert not acceleration.passed
    assert type(ours) is type(theirs)
    single = np.asarray(theirs).dtype == np.float32
    assert_allclose(ours, theirs, rtol=1e-10, atol=1e-5 * single, strict=True)


@pytest.mark.parametrize(
    "estimator",
    [
        AgglomerativeClustering(5, metric="cosine", linkage="average"),
        AgglomerativeClustering(None, distance_threshold=9),
        FeatureAgglomeration(3),
        HDBSCAN(10, store_centers="centroid", copy=True),
    ],
)
def test_an_estimator_stays_scikit_learns(estimator):
    frame = pd.DataFrame(X).add_prefix("x")
    ours, theirs, acceleration = both_ways(lambda: clone(estimator).fit(frame))
    assert list(acceleration.taken) == [f"sklearn.cluster.{type(estimator).__name__}.fit"]
    assert b"textflock" not in pickle.dumps(ours)
    fitted = {name for name in vars(theirs) if name.endswith("_") and name[0] != "_"}
    assert fitted == {name for name in vars(ours) if name.endswith("_") and name[0] != "_"}
    for name in fitted - {"feature_names_in_"}:
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-9)


@pytest.mark.parametrize(
    ("reason", "call"),
    [
        ("is a function", partial(linkage, X[:20], metric=lambda a, b: abs(a - b).sum())),
        ("merges tie", partial(fastcluster.linkage, GRID, "average")),
        ("merges tie", partial(fastcluster.linkage_vector, X[np.arange(400) // 3], "ward")),
        ("is small", partial(fastcluster.linkage, X[:30])),
        ("refuses", partial(fastcluster.linkage, np.append(np.inf, pdist(X)[1:]))),
        ("not a plain array", partial(pdist, X.astype(np.longdouble).view(np.recarray))),
    ],
)
def test_what_is_passed_on_is_reported_with_its_reason(reason, call):
    ours, theirs, acceleration = both_ways(call)
    assert_allclose(ours, theirs, rtol=1e-12)
    assert reason in acceleration.report().partition("It passed on:")[2]


@pytest.mark.parametrize(
    "call",
    [
        partial(linkage, [[0, np.nan], [1, 2], [3, 4]]),
        partial(linkage, X, "single", "manhattan"),
        partial(linkage, X, n_jobs=2),
        partial(linkage, np.zeros((3, 3)) + 1, "ward", "precomputed"),
        partial(pdist, X, n_jobs=2),
        partial(hierarchy.cut_tree, TREE, 2, 1.0),
        partial(fastcluster.linkage_vector, X, "average"),
        partial(AgglomerativeClustering().fit, sparse.csr_array(X)),
        partial(AgglomerativeClustering(metric="precomputed").fit, 1 - np.eye(4)),
        partial(AgglomerativeClustering(-1).fit, X),
        partial(AgglomerativeClustering().fit, X, sample_weight=LABELS),
        partial(silhouette_samples, pdist(X), LABELS, metric="precomputed"),
    ],
)
def test_an_error_is_the_originals(call):
    with pytest.raises(Exception, match=r".|^$") as expected:
        call()
    with textflock.accelerate(), pytest.raises(expected.type) as found:
        call()
    assert str(found.value) == str(expected.value)
    assert found.value.__context__ is None or expected.value.__context__ is not None


def test_it_ends_with_the_last_block_and_leaves_no_trace():
    def state():
        functions = linkage, pdist, fastcluster.linkage, HDBSCAN.fit
        return [(f.__code__, f.__kwdefaults__, dict(vars(f))) for f in functions], sys.meta_path[:]

    before, signature = state(), inspect.signature(fastcluster.linkage)
    outer = textflock.accelerate()
    with pytest.raises(KeyError), textflock.accelerate() as inner:  # noqa: PT012
        linkage(X)
        assert inspect.signature(fastcluster.linkage) == signature
        assert pickle.loads(pickle.dumps(linkage)) is linkage
        raise KeyError
    (thread := threading.Thread(target=linkage, args=(X,))).start()
    thread.join()
    outer.undo()
    outer.undo()
    linkage(X)
    assert (inner.taken, outer.taken) == ({LINKAGE: 1}, {LINKAGE: 2})
    assert state() == before


def test_our_own_functions_work_under_it():
    expected = hierarchy.fcluster(TREE, 400, "maxclust")
    with textflock.accelerate():
        assert_array_equal(textflock.hierarchy.fcluster(TREE, 400, "maxclust"), expected)
        assert (
            textflock.HDBSCAN(metric="precomputed")
            .fit(sparse.csr_matrix(2 - np.eye(9)))
            .labels_.size
        )


def run(folder, script, *arguments):
    (folder / "script.py").write_text(script)
    (folder / "beside.py").write_text("WORD = 'found'")
    environment = os.environ | {"PYTHONPATH": str(Path(textflock.__file__).parents[1])}
    command = [sys.executable, "-m", "textflock", "run", *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("how", [["script.py"], ["-m", "script"]])
def test_run_takes_over_what_a_script_imports(how, tmp_path):
    script = """
import sys, beside
assert "numpy" not in sys.modules and __name__ == "__main__"
from scipy.cluster.hierarchy import linkage
import scipy.cluster.hierarchy as module
assert "textflock" not in repr(module.__spec__.loader) and "sklearn" not in sys.modules
print(beside.WORD, sys.argv[1:], linkage([[0], [2]]).tolist())
sys.exit(3)
"""
    done = run(tmp_path, script, "--report", *how, "--help", "--report", "--", "-m")
    assert done.stdout == "found ['--help', '--report', '--', '-m'] [[0.0, 1.0, 2.0, 2.0]]\n"
    assert (done.stderr, done.returncode) == (f"textflock took over:\n  {LINKAGE}: 1 call\n", 3)


@pytest.mark.parametrize("how", [["script.py"], ["-m", "script"], ["folder"], ["-m", "folder"]])
def test_a_script_is_the_main_module_as_under_python(how, tmp_path):
    script = """
import atexit, os, pickle, sys
class Own: pass
atexit.register(lambda: print(pickle.dumps(Own(), 0)))
print(__file__, __package__, __spec__ and __spec__.name, type(__builtins__), sys.argv, sys.path[0])
"""
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "__main__.py").write_text(script)
    done = run(tmp_path, script, *how)
    assert done.stdout == subprocess.check_output([sys.executable, *how], cwd=tmp_path, text=True)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "manhattan"])
def test_hdbscans_ties_between_edges_fall_alike(metric):
    for seed in range(6):
        rows = np.random.default_rng(seed).normal(size=(400, 6))
        ours, theirs, _ = both_ways(partial(HDBSCAN(metric=metric, copy=True).fit_predict, rows))
        assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    "call",
    [
        partial(silhouette_samples, GRID, LABELS, metric="jaccard"),
        partial(linkage, 1 - np.eye(400)),
        partial(fastcluster.linkage, abs(X[:, :1] - X[:, 0])),
        partial(AgglomerativeClustering(metric="precomputed", linkage="average").fit, -X @ X.T),
    ],
)
def test_the_warnings_are_the_originals(call):
    def warned():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            call()
        return [(warning.category, str(warning.message)) for warning in caught]

    ours, theirs, _ = both_ways(warned)
    assert ours == theirs


def test_a_scripts_warnings_and_errors_are_its_own(tmp_path):
    done = run(tmp_path, "import warnings\nwarnings.warn('mind')\nint('x')", "script.py")
    assert done.returncode == 1
    assert "script.py:2: UserWarning: mind" in done.stderr
    assert done.stderr.count("File ") == 1
    assert done.stderr.splitlines()[-1].startswith("ValueError: invalid literal")
    assert "there is no file 'none.py'" in run(tmp_path, "", "none.py").stderr


def test_nothing_happens_unless_it_is_asked_for(tmp_path):
    check = "import sys, textflock._cli; textflock._cli.main(['--help'], standalone_mode=False)\n"
    check += "assert not {'numpy', 'textflock._accelerate'} & set(sys.modules)"
    assert "run  " in subprocess.check_output([sys.executable, "-c", check], text=True)


def test_a_dendrogram_is_taken_over_unless_it_is_truncated():
    for more, taken in (({"color_threshold": -np.inf}, 1), ({"truncate_mode": "level"}, 0)):
        call = partial(hierarchy.dendrogram, TREE, no_plot=True, **more)
        ours, theirs, acceleration = both_ways(call)
        assert ours == theirs
        assert acceleration.taken["scipy.cluster.hierarchy.dendrogram"] == taken

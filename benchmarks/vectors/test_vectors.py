"""Trees of vectors with no matrix, beside a matrix product and the peers."""

from functools import cache, partial

import fastcluster
import numpy as np
import pytest
import quitefastmst
import sklearn.metrics
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn.feature_extraction.text import TfidfVectorizer

import textflock
from benchmarks.isolated import isolated
from benchmarks.tables import PAGES, best_time, duration, megabytes, race, ratio
from benchmarks.vectors import growth
from benchmarks.vectors import inputs as vectors
from textflock import linkage_vector, silhouette_curve
from textflock._core.execution.threads import thread_count

N_COMPARED = 20_000
N_SPARSE = 70_000
MILLION = 1_000_000
N_CUTS = 1_000
TREES = [
    ("ward", "euclidean"),
    ("average", "cosine"),
    ("single", "euclidean"),
    ("single", "cosine"),
    ("complete", "euclidean"),
    ("average", "euclidean"),
]


@pytest.fixture(scope="module")
def tree_run(minilm):
    return cache(lambda method, metric: isolated(partial(linkage_vector, minilm, method, metric)))


@pytest.fixture(scope="module")
def scipy_distances(minilm):
    return cache(partial(pdist, minilm[:N_COMPARED].astype(np.float64)))


def shape_of(X):
    return f"{X.shape[0]:,} x {X.shape[1]:,}"


def cost_of(run, product=None):
    cells = {"Time": duration(run.seconds)}
    if product is not None:
        cells["Products"] = f"{run.seconds / product[0]:.2f}"
    return cells | {"Memory": megabytes(run.memory)}


@pytest.mark.long
def test_product(minilm, product, table):
    (seconds, side, kernel), (n, d) = product, minilm.shape
    row = {"Vectors": shape_of(minilm), "Kernel": kernel, "Block": f"{side:,} x {side:,}"}
    speed = f"{2 * n * n * d / seconds / 1e9:.0f}"
    table("product", row | {"Time": duration(seconds), "GFLOP/s": speed})


@pytest.mark.long
@pytest.mark.parametrize(("method", "metric"), TREES)
def test_tree(method, metric, tree_run, product, table):
    run = tree_run(method, metric)
    assert hierarchy.is_valid_linkage(run.result)
    table("trees", {"Method": method, "Metric": metric} | cost_of(run, product), keys=2)


@pytest.mark.long
@pytest.mark.parametrize(("method", "metric"), TREES[:2])
def test_silhouettes(method, metric, minilm, tree_run, product, table):
    Z = tree_run(method, metric).result
    run = isolated(partial(silhouette_curve, minilm, Z, metric=metric, max_clusters=N_CUTS))
    assert np.isfinite(run.result[1:]).sum() == N_CUTS - 1
    table("silhouettes", {"Tree": method, "Metric": metric} | cost_of(run, product), keys=2)


@pytest.mark.long
@pytest.mark.parametrize(("method", "metric"), TREES)
def test_heights_are_scipys(method, metric, minilm, scipy_distances, table):
    ours = linkage_vector(minilm[:N_COMPARED], method, metric)[:, 2]
    theirs = hierarchy.linkage(scipy_distances(metric), method)[:, 2]
    # SciPy subtracts a cosine from 1, so its own error does not shrink with the distance.
    assert_allclose(ours, theirs, rtol=1e-9, atol=1e-14 if metric == "cosine" else 0)
    row = {"Method": method, "Metric": metric}
    table("heights", row | {"Greatest difference": f"{np.abs(ours - theirs).max():.1g}"}, keys=2)


@pytest.mark.long
def test_against_fastcluster(minilm, table):
    X = minilm[:N_COMPARED]
    ours = best_time(linkage_vector, X, "ward")
    theirs = best_time(fastcluster.linkage_vector, X, "ward", rounds=1)
    row = {"Vectors": shape_of(X), "textflock": duration(ours), "fastcluster": duration(theirs)}
    table("fastcluster", row | {"Times faster": ratio(theirs / ours)})


@pytest.mark.parametrize(
    ("function", "method", "n", "d", "n_jobs"),
    [
        ("linkage", "average", 100, 2, 2),
        ("linkage", "average", 10_000, 2, 1),
        ("linkage", "average", 10_000, 2, 2),
        ("linkage", "average", 10_000, 128, 2),
        ("linkage_vector", "single", 10_000, 2, 2),
        ("linkage_vector", "ward", 10_000, 2, 2),
        ("linkage_vector", "centroid", 10_000, 2, 2),
        ("linkage_vector", "ward", 4_000, 128, 2),
    ],
)
def test_small_inputs(function, method, n, d, n_jobs, table):
    X = vectors.gaussian(n, d)
    ours, theirs = race(
        lambda: getattr(textflock, function)(X, method, n_jobs=n_jobs),
        lambda: getattr(fastcluster, function)(X, method),
        50 if n < 1000 else 1,
    )
    row = {"Call": f"`{function}`, {method}", "Points": f"{n:,} x {d}", "Threads": n_jobs}
    row |= {"textflock": duration(ours), "fastcluster": duration(theirs)}
    table("observations", row | {"Ratio": ratio(theirs / ours)}, keys=3)


@pytest.fixture(scope="module")
def quickest_spanning_tree():
    """The points, and quitefastmst's quickest settings for them."""
    X = vectors.clustered_points(MILLION)
    quitefastmst.omp_set_num_threads(thread_count(None))
    choices = [
        {"algorithm": f"{kind}_kd_tree", "max_leaf_size": size}
        for kind, sizes in {"single": [32], "sesqui": [16, 32, 64], "dual": [8, 16]}.items()
        for size in sizes
    ]
    return X, min(choices, key=lambda c: best_time(quitefastmst.mst_euclid, X, rounds=1, **c))


@pytest.mark.parametrize("method", ["single", "ward"])
def test_plane(method, quickest_spanning_tree, table):
    X, settings = quickest_spanning_tree
    link = partial(linkage_vector, X, method)
    span = partial(quitefastmst.mst_euclid, X, **settings)
    (ours, theirs), run = race(link, span, 3), isolated(link)
    if method == "single":
        assert_allclose(run.result[:, 2], span()[0], rtol=1e-9)
    row = {"Method": method, "textflock": duration(ours), "Memory": megabytes(run.memory)}
    row["quitefastmst"] = duration(theirs)
    row["Its settings"] = "`{algorithm}`, leaves of {max_leaf_size}".format(**settings)
    table("plane", row | {"Share of its time": f"{ours / theirs:.2f}"})


@pytest.mark.long
def test_sparse(data, table):
    X = TfidfVectorizer().fit_transform(vectors.distinct_texts(data)[:N_SPARSE])
    run = isolated(partial(linkage_vector, X, "ward"))
    assert hierarchy.is_valid_linkage(run.result)
    table("sparse", {"Rows": shape_of(X), "Stored values": f"{X.nnz:,}"} | cost_of(run))


@pytest.mark.long
@pytest.mark.parametrize("contender", growth.CONTENDERS)
def test_growth(contender, minilm, table, request):
    name, link = growth.CONTENDERS[contender]
    seconds, memory = growth.measure_growth(link, minilm)
    table("growth-time", {"Seconds": name} | seconds)
    table("growth-memory", {"Megabytes": name} | memory)
    if request.config.getoption("--write-tables"):
        growth.draw_growth((PAGES / "vectors.md").read_text("utf-8"), PAGES / "vectors-growth.png")


@pytest.mark.long
def test_million(table):
    X = vectors.synthetic_embeddings(MILLION)
    run = isolated(partial(linkage_vector, X, "ward"))
    # Half the squared heights add up to the points' sum of squares about their mean.
    mean = X.mean(axis=0, dtype=np.float64)
    total = sum(np.square(part - mean).sum() for part in np.array_split(X, 100))
    assert np.square(run.result[:, 2]).sum() / 2 == pytest.approx(total, rel=1e-9)
    row = {"Vectors": f"{shape_of(X)}, synthetic", "Input": megabytes(X.nbytes)}
    table("million", row | cost_of(run))


@pytest.mark.long
@pytest.mark.parametrize("method", ["centroid", "median"])
def test_centres(method, minilm, table):
    ours, ward = race(
        *(partial(textflock.linkage, minilm[:10_000], x) for x in (method, "ward")), 3
    )
    row = {"Method": method, "Time": duration(ours), "Ward": duration(ward)}
    table("centres", row | {"Times Ward's": ratio(ours / ward)})


@pytest.mark.long
@pytest.mark.parametrize("name", ["davies_bouldin", "calinski_harabasz", "dunn"])
def test_measures(name, minilm, table):
    labels = textflock.cluster_vectors(minilm, 20).labels
    ours = partial(getattr(textflock.metrics, name), minilm, labels)
    run = isolated(ours, warm_up=partial(ours.func, minilm[:1000], labels[:1000]))
    peer = getattr(sklearn.metrics, f"{name}_score", None)
    theirs = duration(best_time(peer, minilm, labels)) if peer else ""
    table("measures", {"Measure": f"`{name}`"} | cost_of(run) | {"scikit-learn": theirs})
